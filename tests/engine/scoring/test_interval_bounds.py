from itertools import pairwise

import numpy as np
import pytest
from support.builders import make_beam, make_fleet, make_single_squadron_fleet, make_squadron
from support.stepped_battle import SteppedBattle

import fleetsim
from fleetsim.battle.profile_tables import MAX_LOOSE_TERM_DISTANCE
from fleetsim.constants import NO_INDEX
from fleetsim.engine.branch import POSITION_BOX
from fleetsim.engine.bytecode import Opcode
from fleetsim.engine.partition import Phase
from fleetsim.engine.scoring.interpreter import compute_scores, compute_upper_bounds, prepare_selector
from fleetsim.engine.simd import from_bitmask
from fleetsim.engine.spatial.queries import compute_box_distances_squared, compute_offsets

ENEMY_SIDE = 1
# Each neighboring pair is tested, in both orders.
SIGNED_OPERANDS = [
    "(enemy.hull - 200)",
    "(distance - 700)",
    "(bearing - 30)",
    "closing",
    "(firepower - 9)",
    "(-2)",
    "(distance - 900)",
    "self.dps",
    "(enemy.hull - 90)",
    "self.shield",
    "closing",
    "3",
    "(bearing - 9)",
]


@pytest.fixture(scope="module")
def large_mixed_fleet():
    """A fleet with enough ships, of several classes, for a deep BVH."""
    fleet = fleetsim.load_fleet("vanguard").to_dict()
    for squadron in fleet["squadrons"]:
        squadron["count"] *= 5
    return fleet


def assert_scores_within_upper_bounds(weights, enemies):
    """Assert that no enemy's score exceeds the upper bound that any of its BVH ancestors gives it. Return the model."""
    weapon = make_beam(damage=30, range=900, tracking=20)
    attackers = make_single_squadron_fleet(
        weapon, count=4, hull=5000, speed=90, profile={"weights": weights, "retarget_ticks": 1}
    )
    battle = SteppedBattle(attackers, enemies, positions={0: 800 + 0j, 1: 850 + 400j, 2: 900 - 900j}).run(8)
    model = battle.model
    state = battle.state
    profile = model.profiles[0]
    for phase in (Phase.COUNT_DOWN, Phase.REFIT_SCORED_COLUMNS, Phase.SELECT_INDEPENDENT, Phase.SELECT_SEQUENTIAL):
        battle.run_phase(phase)  # these refit the bounds that the attackers read
    leaves = state.leaves[np.unique(battle.ships["leaf_id"][battle.alive_mask & (battle.ships["side"] == ENEMY_SIDE)])]
    assert state.sides[ENEMY_SIDE].branch_count > 1
    for ship in state.ships[:4]:
        prepare_selector(model, state, ship, profile)
        upper_bounds = {}  # by branch id
        for leaf in leaves:
            scores = compute_scores(model, state, ship, profile, leaf, compute_offsets(leaf, ship.position))
            best_score = max(scores[from_bitmask(leaf.live_mask)])
            for branch, lane in iterate_ancestors(state, leaf):
                if branch.id not in upper_bounds:
                    distances_squared = compute_box_distances_squared(branch, POSITION_BOX, ship.position)
                    upper_bounds[branch.id] = compute_upper_bounds(
                        model, state, ship, profile, branch, distances_squared
                    )
                assert best_score <= upper_bounds[branch.id][lane]
    return model


def iterate_ancestors(state, node):
    """Yield each ancestor of `node`, with the lane that contains `node`."""
    while node.parent_id != NO_INDEX:
        parent = state.branches[node.parent_id]
        yield parent, node.parent_lane
        node = parent


@pytest.mark.parametrize("template", ["{} * {}", "{} / {}", "{} - {}", "{} == {}", "{} < {}", "abs({}) * {}"])
@pytest.mark.parametrize("sign", [1, -1])
def test_bounds_hold_for_arithmetic_on_operands_that_change_sign(large_mixed_fleet, template, sign):
    for pair in [*pairwise(SIGNED_OPERANDS), *pairwise(reversed(SIGNED_OPERANDS))]:
        assert_scores_within_upper_bounds({template.format(*pair): sign}, large_mixed_fleet)


@pytest.mark.parametrize("sign", [1, -1])
def test_bounds_hold_for_bearing(large_mixed_fleet, sign):
    assert_scores_within_upper_bounds({"bearing": sign}, large_mixed_fleet)


@pytest.mark.parametrize("condition", ["bearing < 30", "bearing >= 100", "bearing * enemy.hull <= 9000"])
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("weight_share", "is_loose"), [(0.9, True), (1.1, False)])
def test_bounds_hold_for_a_bearing_condition_that_is_loose_or_tight(
    large_mixed_fleet, condition, sign, weight_share, is_loose
):
    weights = {"distance": -0.01, condition: sign * weight_share * 0.01 * MAX_LOOSE_TERM_DISTANCE}
    model = assert_scores_within_upper_bounds(weights, large_mixed_fleet)
    routine = model.routines[model.profiles[0].bound_routine]
    opcodes = model.instructions["opcode"][routine.first_instruction : routine.end_instruction].tolist()
    assert (Opcode.BEARING_BOUND not in opcodes) == is_loose


@pytest.mark.parametrize("sign", [1, -1])
def test_bounds_hold_for_firepower_against_many_classes(sign):
    enemies = make_fleet(*(make_squadron(armor=index * 7 % 30, count=2) for index in range(90)))
    assert_scores_within_upper_bounds({"firepower": sign}, enemies)


def test_a_joint_bound_allows_for_rounding_in_a_reordered_sum(large_mixed_fleet):
    weights = {"enemy.hull > -self.hull": 0.1, "enemy.attackers >= 0": 0.2, "enemy.hull > 0": 0.3, "distance": 1e-30}
    assert_scores_within_upper_bounds(weights, large_mixed_fleet)
