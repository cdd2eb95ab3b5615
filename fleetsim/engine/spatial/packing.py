"""Copies ships to and from the lanes of their leaves."""

from fleetsim.constants import MAX_TIME, TICK_SECONDS
from fleetsim.engine.columns import CLASS_COLUMN, SHIELD_COLUMN, SHIP_COLUMN_MASK
from fleetsim.engine.jit import kernel
from fleetsim.engine.leaf import Leaf
from fleetsim.engine.model import Model, SquadronRow
from fleetsim.engine.ship import LaneSnapshot, Ship
from fleetsim.engine.simd import iterate_bits, load_lane, store_lane
from fleetsim.engine.spatial.target_lanes import set_target
from fleetsim.engine.state import State


@kernel
def save_lane(state: State, ship: Ship) -> None:
    """Update the snapshot of a ship that is about to leave its leaf."""
    leaf = state.leaves[ship.leaf_id]
    snapshot = state.snapshots[ship.id]
    snapshot.velocity = load_lane(leaf.velocity, ship.lane)
    snapshot.heading = load_lane(leaf.heading, ship.lane)
    snapshot.shield = load_lane(leaf.columns[SHIELD_COLUMN], ship.lane)
    snapshot.breakaway_course = load_lane(leaf.breakaway_course, ship.lane)
    snapshot.breakaway_ticks = load_lane(leaf.breakaway_ticks, ship.lane)
    snapshot.blocked_ticks = load_lane(leaf.blocked_ticks, ship.lane)
    snapshot.steering_thrust_share = load_lane(leaf.steering_thrust_share, ship.lane)


@kernel
def _restore_lane(snapshot: LaneSnapshot, leaf: Leaf, lane: int) -> None:
    store_lane(leaf.velocity, lane, snapshot.velocity)
    store_lane(leaf.heading, lane, snapshot.heading)
    store_lane(leaf.columns[SHIELD_COLUMN], lane, snapshot.shield)
    store_lane(leaf.breakaway_course, lane, snapshot.breakaway_course)
    store_lane(leaf.breakaway_ticks, lane, snapshot.breakaway_ticks)
    store_lane(leaf.blocked_ticks, lane, snapshot.blocked_ticks)
    store_lane(leaf.steering_thrust_share, lane, snapshot.steering_thrust_share)


@kernel
def pack_leaf(model: Model, state: State, leaf: Leaf) -> None:
    """Fill a new leaf from the ships in its `ship_ids`.

    The other fields keep stale values until their system writes them: most in this scan, the target load and
    `current_speed` before a selection, `defender_mask` before an interception, and a waypoint's when it is set.
    """
    leaf.retreat_mask = 0
    leaf.has_shield_regen = False
    leaf.point_defense_mask = 0
    for lane in iterate_bits(leaf.live_mask):
        _pack_ship(model, state, state.ships[leaf.ship_ids[lane]], leaf, lane)


@kernel
def _pack_ship(model: Model, state: State, ship: Ship, leaf: Leaf, lane: int) -> None:
    squadron = model.squadrons[ship.squadron_id]
    ship.leaf_id = leaf.id
    ship.lane = lane
    leaf.retreat_mask |= ship.is_retreating << lane
    leaf.point_defense_mask |= (ship.point_defense_ready_time != MAX_TIME) << lane
    leaf.has_shield_regen |= squadron.shield_regen > 0
    leaf.class_ids[lane] = ship.class_id
    leaf.columns[CLASS_COLUMN, lane] = ship.class_id
    for column in iterate_bits(model.settings.column_mask & SHIP_COLUMN_MASK):
        leaf.columns[column, lane] = ship.columns[column]
    store_lane(leaf.position, lane, ship.position)
    _restore_lane(state.snapshots[ship.id], leaf, lane)
    store_lane(leaf.excess_radius, lane, ship.excess_radius)
    store_lane(leaf.avoidance_gain, lane, model.profiles[squadron.profile_id].avoidance_gain)
    _pack_constants(squadron, leaf, lane)
    if model.has_tactics:
        store_lane(leaf.sensor_range, lane, model.orders[ship.squadron_id].sensor_range)
        store_lane(leaf.route_margin, lane, squadron.route_margin)
    set_target(model, state, ship, ship.target_id)


@kernel
def _pack_constants(squadron: SquadronRow, leaf: Leaf, lane: int) -> None:
    store_lane(leaf.speed, lane, squadron.speed)
    store_lane(leaf.approach_speed, lane, squadron.approach_speed)
    store_lane(leaf.acceleration, lane, squadron.acceleration)
    store_lane(leaf.turn_rate, lane, squadron.turn_rate)
    store_lane(leaf.max_tick_rotation, lane, squadron.max_tick_rotation)
    store_lane(leaf.max_tick_chord_squared, lane, squadron.max_tick_chord_squared)
    store_lane(leaf.avoidance_horizon, lane, squadron.avoidance_horizon)
    store_lane(leaf.avoidance_radius, lane, squadron.avoidance_radius)
    store_lane(leaf.contact_radius, lane, squadron.contact_radius)
    store_lane(leaf.mass, lane, squadron.mass)
    store_lane(leaf.max_shield, lane, squadron.max_shield)
    store_lane(leaf.shield_regen, lane, squadron.shield_regen * TICK_SECONDS)
