"""Radius queries: depth-first traversals of the BVH that return one leaf at a time, from the nearest branches first."""

import math
from typing import NamedTuple

from fleetsim.constants import LARGE_FINITE, NO_INDEX, TICK_SECONDS
from fleetsim.engine.branch import HIGH, LOW, POSITION_BOX, Branch
from fleetsim.engine.geometry import dot
from fleetsim.engine.jit import kernel
from fleetsim.engine.leaf import Leaf
from fleetsim.engine.model import Model
from fleetsim.engine.simd import (
    FLOAT32_TOLERANCE,
    Float32x8,
    Float64x8,
    Vector32x8,
    count_trailing_zeros,
    from_bitmask,
    load,
    maximum,
    minimum,
    narrow,
    reduce_min,
    select,
    store,
    to_bitmask,
    to_vector,
)
from fleetsim.engine.spatial.bvh import get_root_id
from fleetsim.engine.state import State


class RadiusQuery(NamedTuple):
    """A query in progress. It is finished when `open_mask` is 0."""

    kind: int  # of the boxes that it tests
    center: complex
    margin: float  # m that ships may have moved since those were refitted
    first_leaf_id: int  # of the bottom branch that it has reached
    open_mask: int  # that branch's remaining leaves; the lowest is the current one
    skipped_distance_squared: float  # m², to the nearest box that was outside the radius


@kernel
def compute_offsets(leaf: Leaf, point: complex) -> Vector32x8:
    """Return the vector from `point` to each ship of a leaf."""
    return narrow(load(leaf.position) - point)


@kernel
def compute_box_distances_squared(branch: Branch, kind: int, point: complex) -> Float32x8:
    """Return a lower bound on the squared distance from `point` to each child's box of one kind."""
    below = load(branch.boxes[kind, LOW]) - point
    above = point - load(branch.boxes[kind, HIGH])
    gaps = to_vector(maximum(maximum(below.real, above.real), 0.0), maximum(maximum(below.imag, above.imag), 0.0))
    return dot(gaps, gaps) * (1 - FLOAT32_TOLERANCE)


@kernel
def find_min_lane[Lanes: (Float32x8, Float64x8)](values: Lanes, lane_mask: int) -> int:
    """Return the lane of `lane_mask`, which must not be 0, with the smallest value."""
    if lane_mask & lane_mask - 1:
        values = select(from_bitmask(lane_mask), values, math.inf)
        lane_mask &= ~to_bitmask(values > reduce_min(values))
    return count_trailing_zeros(lane_mask)


@kernel
def start_radius_query(model: Model, state: State, side: int, kind: int, center: complex, radius: float) -> RadiusQuery:
    """Start a query for a side's leaves whose box of one kind may have a ship within `radius` of `center`."""
    lag_ticks = state.battle.tick + 1 - state.sides[side].refit_tick if kind == POSITION_BOX else 0
    margin = model.settings.max_speed * lag_ticks * (1.001 * TICK_SECONDS) + 0.001
    state.worker.stack_depth = 0
    query = RadiusQuery(kind, center, margin, 0, 0, LARGE_FINITE * LARGE_FINITE)
    return _find_next_bottom_branch(state, query, get_root_id(model, side), radius)


@kernel
def get_query_leaf(state: State, query: RadiusQuery) -> Leaf:
    """Return the current leaf of a query that is not finished."""
    return state.leaves[query.first_leaf_id + count_trailing_zeros(query.open_mask)]


@kernel
def advance_radius_query(state: State, query: RadiusQuery, radius: float) -> RadiusQuery:
    """Move on to the next leaf. `radius` may shrink from one call to the next."""
    open_mask = query.open_mask & query.open_mask - 1
    if open_mask or state.worker.stack_depth == 0:
        return _replace_open_leaves(query, query.first_leaf_id, open_mask, query.skipped_distance_squared)
    return _find_next_bottom_branch(state, query, _pop_nearest_branch(state, radius + query.margin), radius)


@kernel
def _replace_open_leaves(
    query: RadiusQuery, first_leaf_id: int, open_mask: int, skipped_distance_squared: float
) -> RadiusQuery:
    return RadiusQuery(query.kind, query.center, query.margin, first_leaf_id, open_mask, skipped_distance_squared)


@kernel
def _find_next_bottom_branch(state: State, query: RadiusQuery, branch_id: int, radius: float) -> RadiusQuery:
    """Continue from a branch, or `NO_INDEX`, to the next bottom branch that has a leaf within `radius`."""
    radius += query.margin
    skipped_distance_squared = query.skipped_distance_squared
    while branch_id != NO_INDEX:
        branch = state.branches[branch_id]
        distances_squared = compute_box_distances_squared(branch, query.kind, query.center)
        open_mask = to_bitmask(distances_squared <= radius * radius) & branch.live_mask
        is_skipped = from_bitmask(branch.live_mask & ~open_mask)
        skipped_distance_squared = minimum(
            skipped_distance_squared, reduce_min(select(is_skipped, distances_squared, math.inf))
        )
        if open_mask and branch.is_bottom:
            return _replace_open_leaves(query, branch.first_child_id, open_mask, skipped_distance_squared)
        if open_mask:
            frame = state.stack[state.worker.stack_depth]
            frame.branch_id = branch_id
            frame.open_mask = open_mask
            store(frame.distances_squared, distances_squared)
            state.worker.stack_depth += 1
        branch_id = _pop_nearest_branch(state, radius)
    return _replace_open_leaves(query, 0, 0, skipped_distance_squared)


@kernel
def _pop_nearest_branch(state: State, radius: float) -> int:
    """Return the nearest open child of the deepest branch that has one within `radius`, or `NO_INDEX`."""
    while state.worker.stack_depth:
        frame = state.stack[state.worker.stack_depth - 1]
        distances_squared = load(frame.distances_squared)
        frame.open_mask &= to_bitmask(distances_squared <= radius * radius)
        if frame.open_mask:
            lane = find_min_lane(distances_squared, frame.open_mask)
            frame.open_mask &= ~(1 << lane)
            return state.branches[frame.branch_id].first_child_id + lane
        state.worker.stack_depth -= 1
    return NO_INDEX
