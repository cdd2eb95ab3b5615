"""The branch of the bounding volume hierarchy (BVH), and the structs that build and traverse the tree."""

from typing import Annotated

import numpy as np

from fleetsim.engine.columns import COLUMN_COUNT
from fleetsim.engine.simd import Float32Row, Float64Row, Vector32Row
from fleetsim.engine.structs import Int32, Struct

# A box is a row of low corners and a row of high ones, rounded outward. An empty box has them far apart and reversed.
LOW = 0
HIGH = 1

# The kinds of box that a branch has for each child.
POSITION_BOX = 0  # around its ships
SWEPT_BOX = 1  # around their swept boxes
DEFENDER_BOX = 2  # around those that have loaded point defense, while missiles are being intercepted


class Branch(Struct, cache_aligned=True):
    """Up to 8 children, with one lane for each. They are consecutive branches or, at the bottom level, leaves."""

    boxes: Annotated[Vector32Row, (3, 2)]  # [kind, corner]
    low: Annotated[Float64Row, COLUMN_COUNT]  # each child's minimum of each column
    high: Annotated[Float64Row, COLUMN_COUNT]
    id: Int32
    parent_id: Int32
    parent_lane: Int32
    depth: Int32  # 0 for the root
    first_child_id: Int32
    live_mask: Int32  # the lanes that contain a ship on the field
    stale_column_mask: Int32  # the columns that have changed since its parent bounded them
    first_item: Int32  # in `State.build_items`
    item_count: Int32
    is_bottom: bool


class BuildItem(Struct):
    """A ship, while the BVH build partitions it."""

    x: np.float32
    y: np.float32
    ship_id: Int32


class BuildRange(Struct):
    """The build items of one child."""

    first_item: int
    item_count: int


class TraversalFrame(Struct, cache_aligned=True):
    """One level of the stack of a depth-first traversal."""

    upper_bounds: Float64Row  # on the score in each lane
    distances_squared: Float32Row  # m², to the nearest point of each lane
    branch_id: int
    open_mask: int  # the lanes that have yet to be visited
    has_bounds: bool  # whether the two rows have been computed
