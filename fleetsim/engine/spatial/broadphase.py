"""The broad phase: lists the pairs of ships that may come close on their present courses.

It works in float32 with a margin, so the list includes every pair that avoidance or collision detection needs.
"""

from typing import NamedTuple

from fleetsim.constants import NO_INDEX, SCAN_INTERVAL_TICKS, TICK_SECONDS
from fleetsim.engine.branch import HIGH, LOW, SWEPT_BOX, Branch
from fleetsim.engine.geometry import Box, clamp, scale
from fleetsim.engine.jit import inline_kernel, kernel
from fleetsim.engine.leaf import Leaf
from fleetsim.engine.model import Model
from fleetsim.engine.partition import get_worker_range
from fleetsim.engine.scratch import ShipPair
from fleetsim.engine.simd import (
    FLOAT32_TOLERANCE,
    LANE_COUNT,
    Float32x8,
    Vector32Row,
    Vector32x8,
    broadcast,
    count_set_bits,
    iterate_bits,
    load,
    load_lane,
    maximum,
    minimum,
    multiply_add,
    narrow,
    roll_lanes,
    store,
    to_bitmask,
    to_vector,
)
from fleetsim.engine.spatial.bvh import (
    get_leaf_box,
    get_root_id,
    get_side_leaves,
    refit_branch_boxes,
    refit_position_boxes,
    set_box,
)
from fleetsim.engine.state import State, WorkerState
from fleetsim.engine.structs import StructArray, get_rows

DISTINCT_PAIRS_MASK = (1 << 36) - 1  # of a matrix within one leaf, whose row 4 has each of its pairs twice


class Paths(NamedTuple):
    """The straight path of a ship in each lane."""

    position: Vector32x8
    velocity: Vector32x8
    horizon: Float32x8  # s
    radius: Float32x8  # m that it keeps clear


def compute_max_deviation(speed: float, acceleration: float) -> float:
    """Return the farthest, in meters, that a ship can deviate from a straight course between two scans."""
    per_tick = min(acceleration * TICK_SECONDS, 2 * speed) * TICK_SECONDS
    rounding_margin = 0.001 + speed * FLOAT32_TOLERANCE
    return per_tick * (SCAN_INTERVAL_TICKS * (SCAN_INTERVAL_TICKS + 1) / 2) + rounding_margin


@inline_kernel
def get_worker_pairs(state: State, worker: WorkerState) -> StructArray[ShipPair]:
    """Return the pairs that `worker` has listed."""
    first = worker.index * (len(state.pairs) // len(state.workers))
    return get_rows(state.pairs, first, first + worker.pair_count)


@kernel
def update_swept_boxes(model: Model, state: State) -> None:
    """Refit the BVH with each ship's position, and the box that it sweeps within its avoidance horizon."""
    first_side, end_side = get_worker_range(state, len(model.sides))
    for side in range(first_side, end_side):
        refit_position_boxes(model, state, side)
        for leaf in get_side_leaves(model, state, side):
            _sweep_leaf(state, leaf)
        refit_branch_boxes(model, state, side, SWEPT_BOX)


@kernel
def _sweep_leaf(state: State, leaf: Leaf) -> None:
    start = narrow(load(leaf.position))
    travel = scale(load(leaf.velocity), load(leaf.avoidance_horizon))
    end = start + travel
    radius = maximum(load(leaf.avoidance_radius), load(leaf.contact_radius))
    radius += (abs(start.real) + abs(start.imag) + abs(travel.real) + abs(travel.imag) + radius) * FLOAT32_TOLERANCE
    lows = to_vector(minimum(start.real, end.real) - radius, minimum(start.imag, end.imag) - radius)
    highs = to_vector(maximum(start.real, end.real) + radius, maximum(start.imag, end.imag) + radius)
    store(leaf.scan_position, start)
    store(leaf.scan_radius, radius)
    store(leaf.swept_box[LOW], lows)
    store(leaf.swept_box[HIGH], highs)
    set_box(state.branches[leaf.parent_id], leaf.parent_lane, SWEPT_BOX, lows, highs, leaf.live_mask)


@kernel
def find_candidate_pairs(model: Model, state: State) -> None:
    """List the pairs that may come close. If the buffer is too small, `pair_count` exceeds its capacity."""
    state.worker.pair_count = 0
    for side in range(len(model.sides)):
        first, end = get_worker_range(state, state.sides[side].leaf_count)
        for leaf in get_rows(get_side_leaves(model, state, side), first, end):
            if leaf.live_mask:
                _test_within_leaf(state, leaf)
                _find_leaf_pairs(model, state, leaf)
    _flush_pair_matrices(state)


@kernel
def _find_leaf_pairs(model: Model, state: State, leaf: Leaf) -> None:
    """List a leaf's pairs with the leaves after it, in its own tree and in those of later sides."""
    branch = state.branches[leaf.parent_id]
    box = get_leaf_box(state, leaf, SWEPT_BOX)
    depth = _push_overlaps(state, 0, branch, -2 << leaf.parent_lane, box)
    while branch.parent_id != NO_INDEX:
        later_mask = -2 << branch.parent_lane
        branch = state.branches[branch.parent_id]
        depth = _push_overlaps(state, depth, branch, later_mask, box)
    for side in range(leaf.side + 1, len(model.sides)):
        depth = _push_overlaps(state, depth, state.branches[get_root_id(model, side)], -1, box)
    while depth:
        depth -= 1
        branch = state.branches[state.stack[depth].branch_id]
        open_mask = state.stack[depth].open_mask
        if branch.is_bottom:
            for lane in iterate_bits(open_mask):
                _test_leaves(state, leaf, state.leaves[branch.first_child_id + lane], box)
        else:
            for lane in iterate_bits(open_mask):
                depth = _push_overlaps(state, depth, state.branches[branch.first_child_id + lane], -1, box)


@kernel
def _push_overlaps(state: State, depth: int, branch: Branch, lane_mask: int, box: Box) -> int:
    """Push a branch if a child in `lane_mask` overlaps `box`. Return the stack's new depth."""
    open_mask = _find_overlapping_lanes(branch.boxes[SWEPT_BOX], box) & branch.live_mask & lane_mask
    state.stack[depth].branch_id = branch.id
    state.stack[depth].open_mask = open_mask
    return depth + (open_mask != 0)


@kernel
def _find_overlapping_lanes(boxes: Vector32Row, box: Box) -> int:
    lows = load(boxes[LOW])
    highs = load(boxes[HIGH])
    overlaps_x = (lows.real <= box.high.real) & (highs.real >= box.low.real)
    overlaps_y = (lows.imag <= box.high.imag) & (highs.imag >= box.low.imag)
    return to_bitmask(overlaps_x & overlaps_y)


@kernel
def _test_within_leaf(state: State, leaf: Leaf) -> None:
    """Test each ship of a leaf against those 1 to 4 lanes after it, cyclically, which covers every pair."""
    paths = _load_paths(leaf)
    others = paths
    live_mask = leaf.live_mask
    pair_matrix = 0
    for step in range(1, LANE_COUNT // 2 + 1):
        others = Paths(
            roll_lanes(others.position),
            roll_lanes(others.velocity),
            roll_lanes(others.horizon),
            roll_lanes(others.radius),
        )
        other_live_mask = (live_mask | live_mask << LANE_COUNT) >> step
        lane_mask = _find_close_paths(paths, others) & live_mask & other_live_mask
        pair_matrix |= lane_mask << step * LANE_COUNT
    _buffer_matrix(state, leaf, leaf, pair_matrix & DISTINCT_PAIRS_MASK)


@kernel
def _test_leaves(state: State, leaf: Leaf, other: Leaf, box: Box) -> None:
    """Test the ships of one leaf that are near the other against all of that. `box` is `leaf`'s swept box."""
    other_mask = _find_overlapping_lanes(other.swept_box, box) & other.live_mask
    lane_mask = _find_overlapping_lanes(leaf.swept_box, get_leaf_box(state, other, SWEPT_BOX)) & leaf.live_mask
    if count_set_bits(lane_mask) < count_set_bits(other_mask):
        leaf, other = other, leaf
        other_mask = lane_mask
    paths = _load_paths(leaf)
    pair_matrix = 0
    for lane in iterate_bits(other_mask):
        pair_matrix |= (_find_close_paths(paths, _broadcast_path(other, lane)) & leaf.live_mask) << lane * LANE_COUNT
    _buffer_matrix(state, other, leaf, pair_matrix)


@kernel
def _buffer_matrix(state: State, row_leaf: Leaf, column_leaf: Leaf, pair_matrix: int) -> None:
    # Listing the pairs now would stall the next tests until these have finished.
    matrix = state.pair_matrices[state.worker.matrix_count]
    matrix.row_leaf_id = row_leaf.id
    matrix.column_leaf_id = column_leaf.id
    matrix.bits = pair_matrix
    state.worker.matrix_count += pair_matrix != 0
    if state.worker.matrix_count == len(state.pair_matrices):
        _flush_pair_matrices(state)


@kernel
def _flush_pair_matrices(state: State) -> None:
    """List a pair for each bit of the buffered matrices."""
    capacity = len(state.pairs) // len(state.workers)
    first = state.worker.index * capacity
    count = state.worker.pair_count
    for matrix in get_rows(state.pair_matrices, 0, state.worker.matrix_count):
        for bit in iterate_bits(matrix.bits):
            pair = state.pairs[first + min(count, capacity - 1)]
            row = bit // LANE_COUNT
            column = bit % LANE_COUNT
            row_lane = (column + row) % LANE_COUNT if matrix.row_leaf_id == matrix.column_leaf_id else row
            pair.first_lane_id = matrix.row_leaf_id * LANE_COUNT + row_lane
            pair.second_lane_id = matrix.column_leaf_id * LANE_COUNT + column
            count += 1
    state.worker.pair_count = count
    state.worker.matrix_count = 0


@kernel
def _load_paths(leaf: Leaf) -> Paths:
    return Paths(load(leaf.scan_position), load(leaf.velocity), load(leaf.avoidance_horizon), load(leaf.scan_radius))


@kernel
def _broadcast_path(leaf: Leaf, lane: int) -> Paths:
    return Paths(
        narrow(broadcast(load_lane(leaf.scan_position, lane))),
        narrow(broadcast(load_lane(leaf.velocity, lane))),
        narrow(broadcast(load_lane(leaf.avoidance_horizon, lane))),
        narrow(broadcast(load_lane(leaf.scan_radius, lane))),
    )


@kernel
def _find_close_paths(paths: Paths, others: Paths) -> int:
    """Return the bitmask of the lanes whose two ships will come within their radii."""
    # As `find_closest_approach`, with fused operations.
    offset = paths.position - others.position
    velocity = others.velocity - paths.velocity
    speed_squared = multiply_add(velocity.real, velocity.real, multiply_add(velocity.imag, velocity.imag, 1e-12))
    projection = multiply_add(offset.real, velocity.real, offset.imag * velocity.imag)
    time = clamp(projection / speed_squared, 0.0, minimum(paths.horizon, others.horizon))
    x = multiply_add(-time, velocity.real, offset.real)
    y = multiply_add(-time, velocity.imag, offset.imag)
    distance = paths.radius + others.radius
    return to_bitmask(multiply_add(x, x, y * y) <= distance * distance)
