from functools import cache
from types import SimpleNamespace

import pytest
from support.builders import make_skirmish_fleet
from support.stepped_battle import SteppedBattle

import fleetsim
from fleetsim.constants import SCAN_INTERVAL_TICKS
from fleetsim.engine.partition import Phase
from fleetsim.engine.simd import LANE_COUNT
from fleetsim.engine.spatial import build
from fleetsim.engine.spatial.bvh import compute_branch_capacity, compute_leaf_capacity

MAX_SHIP_COUNT = 500_000


@cache
def count_nodes(ship_count):
    """Return the numbers of leaves and of branches into which the build splits `ship_count` ships."""
    ranges = [SimpleNamespace() for _ in range(LANE_COUNT)]
    child_count = build._split_branch(None, SimpleNamespace(first_item=0, item_count=ship_count), ranges)
    if ship_count <= LANE_COUNT**2:
        return child_count, 1
    leaf_counts, branch_counts = zip(*(count_nodes(child.item_count) for child in ranges[:child_count]), strict=True)
    return sum(leaf_counts), 1 + sum(branch_counts)


def test_a_side_of_any_size_has_enough_leaves_and_branches(monkeypatch):
    battle = SteppedBattle(make_skirmish_fleet(65), make_skirmish_fleet(700))
    monkeypatch.setattr(build, "_partition_items", lambda *_: None)  # the order of the ships changes no count
    assert battle.state.sides[["leaf_count", "branch_count"]].tolist() == [count_nodes(65), count_nodes(700)]
    for ship_count in [*range(5000), *range(5000, MAX_SHIP_COUNT, 97), 8**5 + 1, 8**6 + 1, MAX_SHIP_COUNT]:
        leaf_count, branch_count = count_nodes(ship_count)
        for first_ship in (0, 6, 31):
            end_ship = first_ship + ship_count
            assert leaf_count <= compute_leaf_capacity(end_ship, 2) - compute_leaf_capacity(first_ship, 1)
            assert branch_count <= compute_branch_capacity(end_ship, 2) - compute_branch_capacity(first_ship, 1)


def rebuild_bvh(battle):
    """Rebuild every side's BVH before a scan tick, as an arrival does."""
    state = battle.state.battle
    last_arrival_tick = state.last_arrival_tick
    state.last_arrival_tick = state.tick
    battle.run_phase(Phase.UPDATE_BVH)
    state.last_arrival_tick = last_arrival_tick


@pytest.mark.parametrize(
    ("fleets", "scenario"),
    [
        pytest.param([make_skirmish_fleet(150)] * 2, None, id="skirmish"),
        pytest.param(["longbow", "vanguard", "hornets"], None, id="missiles"),
        pytest.param(["wolfpack", "vanguard"], "badlands", id="terrain"),
        pytest.param(["drills/cover", "drills/kite"], "badlands", id="cover"),
        pytest.param(["drills/escort", "drills/flank"], "convoy_raid", id="escort"),
        pytest.param(["drills/swarm", "hornets", "drills/corvettes"], "free_for_all", id="swarm"),
    ],
)
def test_rebuilding_at_every_scan_changes_no_result(fleets, scenario):
    options = {"scenario": scenario, "max_ticks": 1200}
    battle = SteppedBattle(*fleets, **options)
    moved_count = 0
    while not battle.fast_forward(battle.tick + SCAN_INTERVAL_TICKS - (battle.tick + 1) % SCAN_INTERVAL_TICKS).is_over:
        old_lanes = battle.ships["lane"].copy()
        rebuild_bvh(battle)
        moved_count += (battle.ships["lane"] != old_lanes).sum()
    assert moved_count > 100
    assert battle.result.digest == fleetsim.simulate(*fleets, seed=0, **options).digest
