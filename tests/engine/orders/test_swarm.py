from itertools import pairwise

import numpy as np
import pytest
from support.builders import (
    INDESTRUCTIBLE_HULL,
    make_beam,
    make_fleet,
    make_scenario,
    make_single_squadron_fleet,
    make_target_fleet,
)
from support.order_helpers import make_ordered_squadron, measure_first_shot_bearings
from support.stepped_battle import SteppedBattle

import fleetsim


def compute_arc(bearings):
    """Return the size in degrees of the smallest arc that contains all of `bearings`."""
    ordered = sorted(bearings)
    return 360 - max(later - earlier for earlier, later in pairwise([*ordered, ordered[0] + 360]))


def get_slot_offsets(battle, ship_ids):
    """Return the ships' slots, relative to the battle's last ship."""
    return battle.move_commands["slot"][ship_ids] - battle.ships[-1].position


def test_a_swarm_surrounds_a_stationary_target_and_a_chase_does_not():
    swarm, chase = (
        measure_first_shot_bearings(
            SteppedBattle(make_fleet(make_ordered_squadron(order, 24)), make_target_fleet()), 24
        )
        for order in ("swarm", "chase")
    )
    assert (len(swarm), len(chase)) == (24, 24)
    assert compute_arc(swarm.values()) >= 270
    assert compute_arc(chase.values()) < 120


@pytest.mark.parametrize("speed", [120, 150])
def test_behind_a_fleeing_target_a_swarm_keeps_twice_the_spacing_of_a_chase(speed):
    def measure_spacing(order):
        """Return the median distance to the nearest neighbor, until the first shot."""
        target = make_single_squadron_fleet(
            hull=INDESTRUCTIBLE_HULL, speed=100, start_hull=INDESTRUCTIBLE_HULL / 4, profile={"retreat_hull": 0.5}
        )
        battle = SteppedBattle(
            make_fleet(make_ordered_squadron(order, 24, speed=speed)),
            target,
            scenario=make_scenario(separation=1000, arena_radius=20_000),
        )
        distances = []
        while not len(battle.get_latest_events("shots")["ship"]):
            battle.step()
            positions = battle.ships["position"][:24]
            distances += np.sort(abs(positions - positions[:, None]))[:, 1].tolist()
        return np.median(distances)

    assert measure_spacing("swarm") >= 2 * measure_spacing("chase")


def test_slots_are_evenly_spaced_at_half_the_leaders_distance_and_keep_the_ships_order():
    battle = SteppedBattle(make_fleet(make_ordered_squadron("swarm", 7, formation="line")), make_target_fleet())
    offsets = get_slot_offsets(battle, np.arange(7))
    leader_id = battle.squadrons[0].leader_id
    assert leader_id == 3
    assert np.delete(abs(offsets), leader_id) == pytest.approx(500)
    assert np.angle(-offsets, deg=True) == pytest.approx(np.arange(-3, 4) * 360 / 7)


def test_slots_are_reassigned_when_the_leader_is_destroyed():
    enemy = make_single_squadron_fleet(make_beam(damage=100, ammo=1), hull=INDESTRUCTIBLE_HULL)
    battle = SteppedBattle(make_fleet(make_ordered_squadron("swarm", 7, formation="line")), enemy).run(8)
    assert battle.get_event_column("deaths", "ship") == [3]
    bearings = np.angle(get_slot_offsets(battle, [0, 1, 2, 4, 5, 6]), deg=True)
    assert np.diff(np.sort(bearings)) == pytest.approx([60] * 5)


def test_a_swarm_takes_its_leaders_selection_and_explain_reports_that(working_directory):
    swarm = make_fleet(make_ordered_squadron("swarm", 5, profile={"weights": {"random": 1}, "retarget_ticks": 9}))
    enemies = make_single_squadron_fleet(count=9, hull=INDESTRUCTIBLE_HULL)
    replay = fleetsim.open_replay(fleetsim.simulate(swarm, enemies, max_ticks=99, replay="a"))
    assert all(len(set(frame.target[:5])) == 1 for frame in replay.frames())
    explanations = [fleetsim.explain(replay, ship_id, tick=50) for ship_id in range(5)]
    assert {explanation.candidates[0].ship for explanation in explanations} == {replay.frame(50).target[0]}
    assert sum(explanation.follower is None for explanation in explanations) == 1


def test_swarms_that_share_a_target_take_separate_sectors():
    battle = SteppedBattle(make_fleet(*[make_ordered_squadron("swarm", 4)] * 3), make_target_fleet()).run(1200)
    bearings = np.angle(battle.ships["position"][:12] - battle.ships[12].position, deg=True)
    assert np.diff(np.sort(bearings)) == pytest.approx([30] * 11, abs=3)
    assert all(compute_arc(squadron_bearings % 360) < 100 for squadron_bearings in bearings.reshape(3, 4))


def test_the_swarm_drill_beats_the_battleship():
    assert fleetsim.odds("drills/swarm", "drills/battleship", battles=20).win_rate > 0.9
