"""Keeps what steering needs to know of each ship's target in that ship's lane."""

from fleetsim.constants import LARGE_FINITE, NO_INDEX
from fleetsim.engine.geometry import FULL_ARC
from fleetsim.engine.jit import kernel
from fleetsim.engine.leaf import Leaf
from fleetsim.engine.model import Model
from fleetsim.engine.ship import Ship
from fleetsim.engine.simd import LANE_COUNT, store_lane
from fleetsim.engine.state import State

FACING_RANGE_FACTOR = 1.3  # on the way to a waypoint, a ship faces a target that is within this multiple of its range
NO_AIMING_RANGE = -1.0  # of a ship whose main weapon fires in every direction


@kernel
def clear_target(state: State, ship: Ship) -> None:
    """Leave a ship on the field with no target."""
    ship.target_id = NO_INDEX
    ship.selected_id = NO_INDEX
    state.leaves[ship.leaf_id].target_mask &= ~(1 << ship.lane)


@kernel
def set_target(model: Model, state: State, ship: Ship, target_id: int) -> None:
    """Set a ship's target, or `NO_INDEX`, and the distances in its lane that depend on that and its main weapon."""
    if target_id == NO_INDEX:
        clear_target(state, ship)
        return
    leaf = state.leaves[ship.leaf_id]
    target = state.ships[target_id]
    squadron = model.squadrons[ship.squadron_id]
    ship.target_id = target_id
    leaf.target_ids[ship.lane] = target_id
    leaf.target_mask |= 1 << ship.lane
    clearance = squadron.avoidance_radius + target.radius
    excess_radius = ship.excess_radius + target.excess_radius
    aiming_range = NO_AIMING_RANGE if ship.arc_cosine == FULL_ARC else ship.range + excess_radius
    store_lane(leaf.braking_distance, ship.lane, clearance + squadron.stopping_distance)
    store_lane(leaf.breakaway_distance, ship.lane, max(ship.standoff, clearance))
    store_lane(leaf.aiming_range, ship.lane, aiming_range if ship.speed > 0 else LARGE_FINITE)
    store_lane(leaf.arc_cosine, ship.lane, ship.arc_cosine)
    if model.has_tactics:
        store_lane(leaf.facing_range, ship.lane, FACING_RANGE_FACTOR * ship.range + excess_radius)


@kernel
def gather_target_positions(state: State, leaf: Leaf) -> None:
    """Set a leaf's `target_position`."""
    for lane in range(LANE_COUNT):
        store_lane(leaf.target_position, lane, state.ships[leaf.target_ids[lane]].position)
