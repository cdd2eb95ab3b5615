"""Builds a side's 8-wide bounding volume hierarchy (BVH), and moves its ships to their new leaves.

The tree's shape affects only speed: every query gives the same answer as a full scan.
"""

import math

import numpy as np

from fleetsim.constants import NO_INDEX, SCAN_INTERVAL_TICKS, ShipStatus
from fleetsim.engine.branch import Branch, BuildRange
from fleetsim.engine.jit import kernel
from fleetsim.engine.model import Model
from fleetsim.engine.partition import get_worker_range
from fleetsim.engine.simd import LANE_COUNT, iterate_bits
from fleetsim.engine.spatial.bvh import ALL_COLUMNS, get_first_leaf_id, get_root_id
from fleetsim.engine.spatial.packing import pack_leaf, save_lane
from fleetsim.engine.state import State
from fleetsim.engine.structs import StructArray, get_rows

REBUILD_INTERVAL_TICKS = 16 * SCAN_INTERVAL_TICKS  # a shorter one gives tighter leaves, and a longer one saves sorting


@kernel
def rebuild_trees_if_due(model: Model, state: State) -> None:
    """Rebuild this worker's share of the trees, periodically and when ships arrive. Every ship may change its lane."""
    if state.battle.tick % REBUILD_INTERVAL_TICKS == 0 or state.battle.tick == state.battle.last_arrival_tick:
        first_side, end_side = get_worker_range(state, len(model.sides))
        for side in range(first_side, end_side):
            _build_tree(model, state, side)


@kernel
def _build_tree(model: Model, state: State, side: int) -> None:
    """Build a side's tree top-down, by median splits along the longer axis. Its bounds must then be refitted."""
    side_state = state.sides[side]
    first_leaf_id = get_first_leaf_id(model, side)
    for leaf in get_rows(state.leaves, first_leaf_id, first_leaf_id + side_state.leaf_count):
        for lane in iterate_bits(leaf.live_mask):
            save_lane(state, state.ships[leaf.ship_ids[lane]])
    root_id = get_root_id(model, side)
    _init_branch(state, root_id, model.sides[side].first_ship, _list_items(model, state, side))
    state.branches[root_id].parent_id = NO_INDEX
    state.branches[root_id].depth = 0
    side_state.branch_count = 1
    side_state.leaf_count = 0
    side_state.refit_tick = NO_INDEX
    branch_id = root_id
    while branch_id < root_id + side_state.branch_count:
        branch = state.branches[branch_id]
        ranges = get_rows(state.build_ranges, side * LANE_COUNT, (side + 1) * LANE_COUNT)
        child_count = _split_branch(state, branch, ranges)
        branch.live_mask = (1 << child_count) - 1
        if branch.is_bottom:
            branch.first_child_id = first_leaf_id + side_state.leaf_count
            side_state.leaf_count += child_count
            _add_leaves(model, state, side, branch, get_rows(ranges, 0, child_count))
        else:
            branch.first_child_id = root_id + side_state.branch_count
            side_state.branch_count += child_count
            _add_branches(state, branch, get_rows(ranges, 0, child_count))
        branch_id += 1


@kernel
def _list_items(model: Model, state: State, side: int) -> int:
    """Write a build item for each of a side's ships on the field, and return their number."""
    first = model.sides[side].first_ship
    count = 0
    for ship in get_rows(state.ships, first, model.sides[side].end_ship):
        item = state.build_items[first + count]
        item.ship_id = ship.id
        item.x = np.float32(ship.position.real)
        item.y = np.float32(ship.position.imag)
        count += ship.status == ShipStatus.ALIVE
    return count


@kernel
def _init_branch(state: State, branch_id: int, first_item: int, item_count: int) -> None:
    branch = state.branches[branch_id]
    branch.id = branch_id
    branch.first_item = first_item
    branch.item_count = item_count
    branch.is_bottom = item_count <= LANE_COUNT * LANE_COUNT
    branch.stale_column_mask = ALL_COLUMNS


@kernel
def _add_branches(state: State, parent: Branch, ranges: StructArray[BuildRange]) -> None:
    for lane, child_range in enumerate(ranges):
        _init_branch(state, parent.first_child_id + lane, child_range.first_item, child_range.item_count)
        branch = state.branches[parent.first_child_id + lane]
        branch.parent_id = parent.id
        branch.parent_lane = lane
        branch.depth = parent.depth + 1


@kernel
def _add_leaves(model: Model, state: State, side: int, parent: Branch, ranges: StructArray[BuildRange]) -> None:
    for lane, child_range in enumerate(ranges):
        leaf = state.leaves[parent.first_child_id + lane]
        leaf.id = parent.first_child_id + lane
        leaf.side = side
        leaf.parent_id = parent.id
        leaf.parent_lane = lane
        leaf.stale_column_mask = ALL_COLUMNS
        leaf.live_mask = (1 << child_range.item_count) - 1
        for index in range(child_range.item_count):
            leaf.ship_ids[index] = state.build_items[child_range.first_item + index].ship_id
        pack_leaf(model, state, leaf)


@kernel
def _split_branch(state: State, branch: Branch, ranges: StructArray[BuildRange]) -> int:
    """Halve a branch's ships until each part fits a tree that is one level shallower. Return the number of parts."""
    child_capacity = LANE_COUNT
    while child_capacity * LANE_COUNT < branch.item_count:
        child_capacity *= LANE_COUNT
    ranges[0].first_item = branch.first_item
    ranges[0].item_count = branch.item_count
    lane = 0
    child_count = min(branch.item_count, 1)
    while lane < child_count:
        child = ranges[lane]
        if child.item_count <= child_capacity:
            lane += 1
            continue
        part_count = (child.item_count + child_capacity - 1) // child_capacity
        left_count = child.item_count * (part_count // 2) // part_count
        middle = child.first_item + left_count
        _partition_items(state, child.first_item, child.first_item + child.item_count, middle)
        ranges[child_count].first_item = middle
        ranges[child_count].item_count = child.item_count - left_count
        child.item_count = left_count
        child_count += 1
    return child_count


@kernel
def _partition_items(state: State, first: int, end: int, middle: int) -> None:
    """Quickselect: reorder a range of build items so that those before `middle` are lowest on the longer axis."""
    splits_x = _is_x_longer(state, first, end)
    while first < middle:
        pivot = _get_split_key(state, middle, splits_x)
        boundary = first
        _swap_items(state, middle, end - 1)
        for index in range(first, end - 1):
            # A branch-free Lomuto partition. Equal keys alternate sides, or a line of ships would take quadratic time.
            key = _get_split_key(state, index, splits_x)
            _swap_items(state, index, boundary)
            boundary += int((key < pivot) | ((key == pivot) & (index % 2 == 1)))
        _swap_items(state, boundary, end - 1)
        if boundary < middle:
            first = boundary + 1
        elif boundary > middle:
            end = boundary
        else:
            return


@kernel
def _is_x_longer(state: State, first: int, end: int) -> bool:
    min_x = min_y = np.float32(math.inf)
    max_x = max_y = np.float32(-math.inf)
    for item in get_rows(state.build_items, first, end):
        min_x = min(min_x, item.x)
        max_x = max(max_x, item.x)
        min_y = min(min_y, item.y)
        max_y = max(max_y, item.y)
    return bool(max_x - min_x > max_y - min_y)


@kernel
def _get_split_key(state: State, index: int, splits_x: bool) -> np.float32:
    return state.build_items[index].x if splits_x else state.build_items[index].y


@kernel
def _swap_items(state: State, index: int, other_index: int) -> None:
    item = state.build_items[index]
    other = state.build_items[other_index]
    item.ship_id, other.ship_id = other.ship_id, item.ship_id
    item.x, other.x = other.x, item.x
    item.y, other.y = other.y, item.y
