"""Keeps the bounds of each side's bounding volume hierarchy (BVH) up to date. `build.py` gives the tree its shape."""

from fleetsim.constants import LARGE_FINITE, NO_INDEX
from fleetsim.engine.branch import HIGH, LOW, POSITION_BOX, Branch
from fleetsim.engine.columns import COLUMN_COUNT
from fleetsim.engine.geometry import Box, bound_lanes
from fleetsim.engine.jit import inline_kernel, kernel
from fleetsim.engine.leaf import Leaf
from fleetsim.engine.model import Model
from fleetsim.engine.ship import Ship
from fleetsim.engine.simd import (
    FLOAT32_TOLERANCE,
    Float64x8,
    Vector32x8,
    from_bitmask,
    iterate_bits,
    load,
    load_lane,
    narrow,
    reduce_max,
    reduce_min,
    select,
    store_lane,
    to_vector,
)
from fleetsim.engine.state import State
from fleetsim.engine.structs import StructArray, get_rows

ALL_COLUMNS = (1 << COLUMN_COUNT) - 1


@kernel
def compute_leaf_capacity(ship_count: int, side_count: int) -> int:
    """Return the number of leaves that so many ships and sides can need. Leaf 0 is for ships that are in no tree."""
    return 1 + ship_count // 7 + 2 * side_count


@kernel
def compute_branch_capacity(ship_count: int, side_count: int) -> int:
    """Return the number of branches that so many ships and sides can need. Even splits keep it low."""
    return ship_count // 32 + 2 * side_count


@kernel
def get_first_leaf_id(model: Model, side: int) -> int:
    """Return the id of a side's first leaf. Its other leaves follow it."""
    return compute_leaf_capacity(model.sides[side].first_ship, side)


@kernel
def get_root_id(model: Model, side: int) -> int:
    """Return the id of a side's root. Its other branches follow it, each after its parent."""
    return compute_branch_capacity(model.sides[side].first_ship, side)


@inline_kernel
def get_side_leaves(model: Model, state: State, side: int) -> StructArray[Leaf]:
    """Return a side's leaves, including any that have become empty."""
    first_id = get_first_leaf_id(model, side)
    return get_rows(state.leaves, first_id, first_id + state.sides[side].leaf_count)


@kernel
def refit_position_boxes(model: Model, state: State, side: int) -> None:
    """Bound the current positions of a side's ships, unless that has been done in this tick."""
    if state.sides[side].refit_tick != state.battle.tick:
        state.sides[side].refit_tick = state.battle.tick
        for leaf in get_side_leaves(model, state, side):
            bound_positions(state, leaf, POSITION_BOX, leaf.live_mask)
        refit_branch_boxes(model, state, side, POSITION_BOX)


@kernel
def bound_positions(state: State, leaf: Leaf, kind: int, lane_mask: int) -> None:
    """Set one kind of a leaf's box, in its parent, around its ships in `lane_mask`."""
    positions = narrow(load(leaf.position))
    margins = to_vector(abs(positions.real) * FLOAT32_TOLERANCE, abs(positions.imag) * FLOAT32_TOLERANCE)
    set_box(state.branches[leaf.parent_id], leaf.parent_lane, kind, positions - margins, positions + margins, lane_mask)


@kernel
def set_box(parent: Branch, lane: int, kind: int, lows: Vector32x8, highs: Vector32x8, lane_mask: int) -> None:
    """Set one child's box to the union of the boxes from `lows` to `highs` in `lane_mask`."""
    box = bound_lanes(lows, highs, lane_mask)
    store_lane(parent.boxes[kind, LOW], lane, box.low)
    store_lane(parent.boxes[kind, HIGH], lane, box.high)


@kernel
def get_leaf_box(state: State, leaf: Leaf, kind: int) -> Box:
    """Return one kind of a leaf's box."""
    boxes = state.branches[leaf.parent_id].boxes[kind]
    return Box(load_lane(boxes[LOW], leaf.parent_lane), load_lane(boxes[HIGH], leaf.parent_lane))


@kernel
def refit_branch_boxes(model: Model, state: State, side: int, kind: int) -> None:
    """Recompute one kind of box for all of a side's branches, bottom-up, from those of its leaves."""
    root_id = get_root_id(model, side)
    for branch_id in range(root_id + state.sides[side].branch_count - 1, root_id, -1):
        propagate_box(state, state.branches[branch_id], kind)


@kernel
def propagate_box(state: State, branch: Branch, kind: int) -> None:
    """Set one kind of a branch's box, in its parent, from those of its children."""
    lows = load(branch.boxes[kind, LOW])
    highs = load(branch.boxes[kind, HIGH])
    set_box(state.branches[branch.parent_id], branch.parent_lane, kind, lows, highs, branch.live_mask)


@kernel
def set_column(state: State, ship: Ship, column: int, value: float) -> None:
    """Write one of a ship's columns in its leaf. The bounds follow at the next `refit_columns`."""
    leaf = state.leaves[ship.leaf_id]
    leaf.columns[column, ship.lane] = value
    leaf.stale_column_mask |= 1 << column


@kernel
def refit_columns(model: Model, state: State, side: int, column_mask: int) -> None:
    """Recompute, bottom-up, the stale bounds of the columns in `column_mask`."""
    for leaf in get_side_leaves(model, state, side):
        for column in iterate_bits(leaf.stale_column_mask & column_mask):
            _bound_leaf_column(state, leaf, column)
        state.branches[leaf.parent_id].stale_column_mask |= leaf.stale_column_mask & column_mask
        leaf.stale_column_mask &= ~column_mask
    root_id = get_root_id(model, side)
    for branch_id in range(root_id + state.sides[side].branch_count - 1, root_id, -1):
        branch = state.branches[branch_id]
        for column in iterate_bits(branch.stale_column_mask & column_mask):
            _bound_branch_column(state, branch, column)
        state.branches[branch.parent_id].stale_column_mask |= branch.stale_column_mask & column_mask
        branch.stale_column_mask &= ~column_mask


@kernel
def refit_ancestors(state: State, leaf: Leaf, column: int) -> None:
    """Recompute one column's bounds in all of a leaf's ancestors."""
    _bound_leaf_column(state, leaf, column)
    branch = state.branches[leaf.parent_id]
    while branch.parent_id != NO_INDEX:
        _bound_branch_column(state, branch, column)
        branch = state.branches[branch.parent_id]


@kernel
def _bound_leaf_column(state: State, leaf: Leaf, column: int) -> None:
    values = load(leaf.columns[column])
    _set_interval(state.branches[leaf.parent_id], leaf.parent_lane, column, values, values, leaf.live_mask)


@kernel
def _bound_branch_column(state: State, branch: Branch, column: int) -> None:
    lows = load(branch.low[column])
    highs = load(branch.high[column])
    _set_interval(state.branches[branch.parent_id], branch.parent_lane, column, lows, highs, branch.live_mask)


@kernel
def _set_interval(parent: Branch, lane: int, column: int, lows: Float64x8, highs: Float64x8, lane_mask: int) -> None:
    parent.low[column, lane] = reduce_min(select(from_bitmask(lane_mask), lows, LARGE_FINITE))
    parent.high[column, lane] = reduce_max(select(from_bitmask(lane_mask), highs, -LARGE_FINITE))


@kernel
def remove_from_bvh(state: State, ship: Ship) -> None:
    """Clear a ship's lane, and the lanes of any ancestors that become empty."""
    leaf = state.leaves[ship.leaf_id]
    leaf.live_mask &= ~(1 << ship.lane)
    leaf.stale_column_mask = ALL_COLUMNS
    if leaf.live_mask == 0:
        branch = state.branches[leaf.parent_id]
        branch.live_mask &= ~(1 << leaf.parent_lane)
        while branch.live_mask == 0 and branch.parent_id != NO_INDEX:
            state.branches[branch.parent_id].live_mask &= ~(1 << branch.parent_lane)
            branch = state.branches[branch.parent_id]


@kernel
def list_live_leaves(model: Model, state: State) -> None:
    """List the leaves that have a ship on the field."""
    count = 0
    for side in range(len(model.sides)):
        for leaf in get_side_leaves(model, state, side):
            state.live_leaf_ids[count] = leaf.id
            count += leaf.live_mask != 0
    state.usage.live_leaf_count = count
