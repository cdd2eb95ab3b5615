"""Fog of war: which ships each team sees, and where it last saw them."""

from fleetsim.constants import NO_INDEX, TICKS_PER_SECOND, ShipStatus
from fleetsim.engine.branch import POSITION_BOX
from fleetsim.engine.geometry import dot
from fleetsim.engine.jit import kernel, tactics_kernel
from fleetsim.engine.leaf import Leaf
from fleetsim.engine.model import Model, has_fog
from fleetsim.engine.rng import is_preferred
from fleetsim.engine.ship import Ship, is_visible
from fleetsim.engine.simd import (
    FLOAT32_TOLERANCE,
    Float32x8,
    Vector64x8,
    broadcast,
    count_trailing_zeros,
    iterate_bits,
    load,
    load_lane,
    minimum,
    narrow,
    store_lane,
    to_bitmask,
)
from fleetsim.engine.spatial.queries import advance_radius_query, get_query_leaf, start_radius_query
from fleetsim.engine.spatial.target_lanes import clear_target
from fleetsim.engine.spatial.terrain import find_clear_lines
from fleetsim.engine.state import State, get_active_ids, get_live_leaf_ids, get_sighting

REVEAL_TICKS = 3 * TICKS_PER_SECOND


@tactics_kernel
def update_visibility(model: Model, state: State) -> None:
    """Update `seen_by_mask`, and drop targets that are out of sight.

    A ship with no target selects in this tick if its team sees any enemy, and otherwise waits until it does.
    """
    for side_state in state.sides:
        side_state.new_contact_id = NO_INDEX
    contact_team_mask = 0
    for leaf_id in get_live_leaf_ids(state):
        leaf = state.leaves[leaf_id]
        seen_by_mask = _update_seen_by_masks(model, state, leaf) if has_fog(model) else -1
        contact_team_mask |= seen_by_mask & ~state.sides[leaf.side].team_bit
    for ship_id in get_active_ids(state):
        ship = state.ships[ship_id]
        if ship.target_id != NO_INDEX and not is_visible(state.ships[ship.target_id], ship):
            clear_target(state, ship)
        if ship.target_id == NO_INDEX:
            ship.countdown = 0 if contact_team_mask >> ship.team & 1 else 2 * model.settings.max_ticks + 2


@kernel
def reveal_ship(state: State, ship: Ship, team: int) -> None:
    """Make a ship that has fired visible to `team` for `REVEAL_TICKS`."""
    command = state.move_commands[ship.id]
    if state.battle.tick >= command.reveal_expiry_tick:
        command.revealed_team_mask = 0
    command.revealed_team_mask |= 1 << team
    command.reveal_expiry_tick = state.battle.tick + REVEAL_TICKS


@kernel
def _update_seen_by_masks(model: Model, state: State, leaf: Leaf) -> int:
    """Find which teams see each ship of a leaf, and return those that see any."""
    observed_mask = _find_lanes_seen_by_last_observer(model, state, leaf)
    team_mask = 0
    for lane in iterate_bits(leaf.live_mask):
        ship = state.ships[leaf.ship_ids[lane]]
        command = state.move_commands[ship.id]
        seen_by_mask = 1 << ship.team | (observed_mask >> lane & 1) << state.ships[command.observer_id].team
        seen_by_mask |= command.revealed_team_mask * (state.battle.tick < command.reveal_expiry_tick)
        for side in iterate_bits(model.sides[ship.side].enemy_side_mask):
            team_bit = state.sides[side].team_bit
            if seen_by_mask & team_bit or _find_observer(model, state, ship, side):
                seen_by_mask |= team_bit
        for side in iterate_bits(model.sides[ship.side].enemy_side_mask):
            if seen_by_mask & state.sides[side].team_bit:
                _update_sighting(state, side, ship)
        ship.seen_by_mask = seen_by_mask
        team_mask |= seen_by_mask
    return team_mask


@kernel
def _find_lanes_seen_by_last_observer(model: Model, state: State, leaf: Leaf) -> int:
    """Return the ships of a leaf whose last observer still sees them. Most do, which saves a query."""
    batch = state.observer_batch
    lane_mask = 0
    for lane in iterate_bits(leaf.live_mask):
        observer = state.ships[state.move_commands[leaf.ship_ids[lane]].observer_id]
        lane_mask |= (observer.status == ShipStatus.ALIVE) << lane
        store_lane(batch.position, lane, observer.position)
        store_lane(batch.sensor_range, lane, model.orders[observer.squadron_id].sensor_range)
        store_lane(batch.excess_radius, lane, observer.excess_radius)
    sensor_ranges = minimum(load(batch.sensor_range), load(leaf.visibility_range))
    excess_radii = load(batch.excess_radius) + load(leaf.excess_radius)
    return _find_sight_lines(model, load(leaf.position), load(batch.position), sensor_ranges + excess_radii, lane_mask)


@kernel
def _find_sight_lines(
    model: Model, positions: Vector64x8, observers: Vector64x8, ranges: Float32x8, lane_mask: int
) -> int:
    """Return the lanes of `lane_mask` in which a position is within range of its observer, and behind no rock."""
    offsets = narrow(observers - positions)
    lane_mask &= to_bitmask(dot(offsets, offsets) <= ranges * ranges)
    return lane_mask and find_clear_lines(model, positions, observers, narrow(broadcast(0.0)), lane_mask)


@kernel
def _update_sighting(state: State, side: int, ship: Ship) -> None:
    """Store where `side` sees `ship`. Of the ships that it sees for the first time, a random one is its new contact."""
    sighting = get_sighting(state, side, ship.id)
    side_state = state.sides[side]
    if not sighting.was_seen and is_preferred(
        state.battle.tick_seed, side, ship.id, 0.0, side_state.new_contact_id, 0.0
    ):
        side_state.new_contact_id = ship.id
    sighting.position = ship.position
    sighting.is_unchecked = True
    sighting.was_seen = True


@kernel
def _find_observer(model: Model, state: State, ship: Ship, side: int) -> bool:
    """Return whether a ship of `side` sees `ship`. If so, one that does becomes its `observer_id`."""
    visibility_range = load_lane(state.leaves[ship.leaf_id].visibility_range, ship.lane)
    max_range = min(model.sides[side].sensor_range, visibility_range)
    radius = (max_range + ship.excess_radius + model.settings.max_excess_radius) * (1 + FLOAT32_TOLERANCE)
    query = start_radius_query(model, state, side, POSITION_BOX, ship.position, radius)
    while query.open_mask:
        leaf = get_query_leaf(state, query)
        ranges = minimum(load(leaf.sensor_range), visibility_range) + (load(leaf.excess_radius) + ship.excess_radius)
        lane_mask = _find_sight_lines(model, broadcast(ship.position), load(leaf.position), ranges, leaf.live_mask)
        if lane_mask:
            state.move_commands[ship.id].observer_id = leaf.ship_ids[count_trailing_zeros(lane_mask)]
            return True
        query = advance_radius_query(state, query, radius)
    return False
