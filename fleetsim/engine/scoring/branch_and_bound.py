"""Finds the enemy with the highest score. It skips each BVH node whose upper bound cannot beat the best so far."""

import math
from typing import NamedTuple

from fleetsim.constants import LARGE_FINITE, NO_INDEX, ShipStatus
from fleetsim.engine.branch import POSITION_BOX, TraversalFrame
from fleetsim.engine.geometry import dot
from fleetsim.engine.jit import kernel
from fleetsim.engine.leaf import Leaf
from fleetsim.engine.model import Model, ProfileRow, has_fog
from fleetsim.engine.rng import is_preferred
from fleetsim.engine.scoring.interpreter import compute_scores, compute_upper_bounds, prepare_selector
from fleetsim.engine.ship import Ship, is_visible
from fleetsim.engine.simd import (
    extract_lane,
    from_bitmask,
    iterate_bits,
    load,
    reduce_max,
    select,
    store,
    to_bitmask,
    widen,
)
from fleetsim.engine.spatial.bvh import get_first_leaf_id
from fleetsim.engine.spatial.queries import compute_box_distances_squared, find_min_lane
from fleetsim.engine.state import State

DISTANCE_PENALTY = 1e-12  # per m², so that of nodes with equal bounds the nearest is visited first


class BestEnemy(NamedTuple):
    """The best enemy so far."""

    ship_id: int
    score: float
    distance_squared: float  # m²


@kernel
def find_best_enemy(model: Model, state: State, ship: Ship, profile: ProfileRow) -> int:
    """Return the visible enemy with the highest score, or `NO_INDEX`. A tie goes to the nearest.

    The search starts at the leaf of a likely enemy and climbs to the root, since a good early score prunes most nodes.
    """
    prepare_selector(model, state, ship, profile)
    best = BestEnemy(NO_INDEX, -LARGE_FINITE * LARGE_FINITE, 0.0)
    previous = state.ships[ship.last_selected_id]
    hint_index = state.worker.index * len(state.ships) + previous.id
    hint = previous if previous.status == ShipStatus.ALIVE else state.ships[state.search_hints[hint_index]]
    for index in range(hint.side, hint.side + len(model.sides)):
        side = index if index < len(model.sides) else index - len(model.sides)
        if model.sides[side].team != ship.team and state.sides[side].active_count:
            leaf_id = get_first_leaf_id(model, side)
            if leaf_id < hint.leaf_id < leaf_id + state.sides[side].leaf_count:  # any leaf is a valid start
                leaf_id = hint.leaf_id
            _push_ancestors(state, state.leaves[leaf_id])
            while leaf_id != NO_INDEX:
                best = _search_leaf(model, state, ship, profile, state.leaves[leaf_id], best)
                leaf_id = _find_next_leaf(model, state, ship, profile, best)
    state.search_hints[hint_index] = max(best.ship_id, 0)  # any ship is a valid hint
    return best.ship_id


@kernel
def _push_ancestors(state: State, leaf: Leaf) -> None:
    """Fill the stack as if the search had descended straight to `leaf`."""
    state.worker.stack_depth = state.branches[leaf.parent_id].depth + 1
    branch_id = leaf.parent_id
    lane = leaf.parent_lane
    while branch_id != NO_INDEX:
        branch = state.branches[branch_id]
        _open_frame(state.stack[branch.depth], branch_id, branch.live_mask & ~(1 << lane))
        branch_id = branch.parent_id
        lane = branch.parent_lane


@kernel
def _open_frame(frame: TraversalFrame, branch_id: int, open_mask: int) -> None:
    frame.branch_id = branch_id
    frame.open_mask = open_mask
    frame.has_bounds = False


@kernel
def _find_next_leaf(model: Model, state: State, ship: Ship, profile: ProfileRow, best: BestEnemy) -> int:
    """Return the most promising open leaf under the deepest branch that can still beat `best`, or `NO_INDEX`."""
    while state.worker.stack_depth:
        frame = state.stack[state.worker.stack_depth - 1]
        branch = state.branches[frame.branch_id]
        has_choice = frame.open_mask & frame.open_mask - 1  # bounding one child costs as much as visiting it
        if has_choice and not frame.has_bounds:
            distances_squared = compute_box_distances_squared(branch, POSITION_BOX, ship.position)
            store(frame.distances_squared, distances_squared)
            store(frame.upper_bounds, compute_upper_bounds(model, state, ship, profile, branch, distances_squared))
            frame.has_bounds = True
        if frame.has_bounds:
            frame.open_mask &= _find_unpruned_lanes(frame, best)
        if frame.open_mask == 0:
            state.worker.stack_depth -= 1
            continue
        priorities = widen(load(frame.distances_squared)) * DISTANCE_PENALTY - load(frame.upper_bounds)
        lane = find_min_lane(priorities, frame.open_mask)
        frame.open_mask &= ~(1 << lane)
        child_id = branch.first_child_id + lane
        if branch.is_bottom:
            return child_id
        _open_frame(state.stack[state.worker.stack_depth], child_id, state.branches[child_id].live_mask)
        state.worker.stack_depth += 1
    return NO_INDEX


@kernel
def _find_unpruned_lanes(frame: TraversalFrame, best: BestEnemy) -> int:
    upper_bounds = load(frame.upper_bounds)
    is_nearer = load(frame.distances_squared) <= best.distance_squared
    return to_bitmask((upper_bounds > best.score) | (upper_bounds == best.score) & is_nearer)


@kernel
def _search_leaf(model: Model, state: State, ship: Ship, profile: ProfileRow, leaf: Leaf, best: BestEnemy) -> BestEnemy:
    """Return the better of `best` and the ships of a leaf."""
    lane_mask = _find_visible_lanes(state, ship, leaf) if has_fog(model) else leaf.live_mask
    if lane_mask == 0:
        return best
    offsets = load(leaf.position) - ship.position
    scores = select(from_bitmask(lane_mask), compute_scores(model, state, ship, profile, leaf, offsets), -math.inf)
    score = reduce_max(scores)
    if score < best.score:
        return best
    for lane in iterate_bits(to_bitmask(scores == score)):
        best = _prefer_enemy(state, ship, best, leaf.ship_ids[lane], score, extract_lane(dot(offsets, offsets), lane))
    return best


@kernel
def _prefer_enemy(
    state: State, ship: Ship, best: BestEnemy, enemy_id: int, score: float, distance_squared: float
) -> BestEnemy:
    """Return the better of `best` and an enemy whose `score` is at least as high."""
    is_better = score > best.score or is_preferred(
        state.battle.tick_seed, ship.id, enemy_id, distance_squared, best.ship_id, best.distance_squared
    )
    return BestEnemy(enemy_id, score, distance_squared) if is_better else best


@kernel
def _find_visible_lanes(state: State, ship: Ship, leaf: Leaf) -> int:
    visible_mask = 0
    for lane, enemy_id in enumerate(leaf.ship_ids):
        visible_mask |= is_visible(state.ships[enemy_id], ship) << lane
    return visible_mask & leaf.live_mask
