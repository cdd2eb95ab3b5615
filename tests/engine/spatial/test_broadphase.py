import numpy as np
import pytest
from support.builders import draw_vectors, make_beam, make_fleet, make_largest_arena, make_squadron
from support.stepped_battle import SteppedBattle

from fleetsim.constants import SCAN_INTERVAL_TICKS, TICK_SECONDS
from fleetsim.engine.partition import Phase
from fleetsim.engine.simd import LANE_COUNT

SHIP_CLASSES = [
    {"speed": 300, "acceleration": 5000, "radius": 0.1},
    {"speed": 120, "radius": 8},
    {"speed": 60, "acceleration": 10, "radius": 70},
    {"speed": 0, "radius": 20},
]


def start_crowded_battle(side_count, ship_count, center, max_offset):
    """Return a battle of `ship_count` ships a side, mixed within `max_offset` m of `center` on each axis."""
    fleet = make_fleet(
        *(make_squadron(make_beam(range=50), count=ship_count // len(SHIP_CLASSES), **keys) for keys in SHIP_CLASSES)
    )
    speeds = np.tile(np.repeat([keys["speed"] for keys in SHIP_CLASSES], ship_count // len(SHIP_CLASSES)), side_count)
    return SteppedBattle(
        *[fleet] * side_count,
        scenario=make_largest_arena(side_count),
        positions=dict(enumerate(center + draw_vectors(len(speeds), max_offset, seed=1))),
        velocities=dict(enumerate(speeds * draw_vectors(len(speeds), 0.7, seed=2))),
    )


def list_candidate_pairs(battle):
    """Run the broad phase of the next tick, and return its pairs of ship ids, each with the lower id first."""
    battle.driver.state = battle.state._replace(pairs=np.zeros(len(battle.ships) ** 2, battle.state.pairs.dtype))
    battle.run_phase(Phase.UPDATE_BVH)
    battle.run_phase(Phase.FIND_PAIRS)
    pairs = battle.state.pairs[: battle.state.worker.pair_count]
    leaf_ids, lanes = np.divmod(np.array(pairs.tolist(), int), LANE_COUNT)
    return [*map(tuple, np.sort(battle.state.leaves["ship_ids"][leaf_ids, lanes]).tolist())]


def find_close_pairs(battle, margin):
    """Return the pairs that come within their avoidance or contact radii, plus `margin` m, by a float64 full scan."""
    ship_ids = np.flatnonzero(battle.alive_mask)
    first_ids, second_ids = ship_ids[np.array(np.triu_indices(len(ship_ids), 1))]
    squadrons = battle.model.squadrons[battle.ships["squadron_id"]]
    radii = np.maximum(squadrons["avoidance_radius"], squadrons["contact_radius"])
    horizons = np.maximum(squadrons["avoidance_horizon"], SCAN_INTERVAL_TICKS * TICK_SECONDS)
    offsets = battle.ships["position"][second_ids] - battle.ships["position"][first_ids]
    velocities = battle.velocities[second_ids] - battle.velocities[first_ids]
    times = -(offsets * velocities.conj()).real / np.maximum(abs(velocities) ** 2, 1e-30)
    times = times.clip(0, np.minimum(horizons[first_ids], horizons[second_ids]))
    is_close = abs(offsets + velocities * times) <= radii[first_ids] + radii[second_ids] + margin
    return {*zip(first_ids[is_close].tolist(), second_ids[is_close].tolist(), strict=True)}


@pytest.mark.parametrize("center", [0j, 7e6 - 7e6j])
@pytest.mark.parametrize(
    ("side_count", "ship_count", "max_offset"), [(2, 8, 100), (2, 64, 10), (2, 68, 600), (5, 28, 600), (2, 520, 2000)]
)
def test_each_pair_that_a_full_scan_finds_is_listed_exactly_once(side_count, ship_count, max_offset, center):
    battle = start_crowded_battle(side_count, ship_count, center, max_offset)
    rounding_margin = 0.1 + 4e-6 * abs(center)  # m
    expected_count = 0
    for scan_index in (1, 6):
        pairs = list_candidate_pairs(battle.run(scan_index * SCAN_INTERVAL_TICKS - 1))
        expected = find_close_pairs(battle, 0)
        assert len(pairs) == len({*pairs})
        assert expected <= {*pairs} <= find_close_pairs(battle, rounding_margin)
        expected_count += len(expected)
    assert expected_count > ship_count
