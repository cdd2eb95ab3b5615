"""Arrival, retreat and removal of ships, and the list of those on the field."""

from fleetsim.constants import MAX_TIME, TICK_MICROSECONDS, ShipStatus
from fleetsim.engine.events import EventKind
from fleetsim.engine.geometry import dot
from fleetsim.engine.jit import kernel, tactics_kernel
from fleetsim.engine.model import Model, get_profile, has_fog
from fleetsim.engine.recording import append_event, is_recording
from fleetsim.engine.ship import Ship
from fleetsim.engine.simd import store_lane
from fleetsim.engine.spatial.bvh import remove_from_bvh
from fleetsim.engine.spatial.packing import save_lane
from fleetsim.engine.state import State, get_active_ids, get_sighting
from fleetsim.engine.structs import get_rows
from fleetsim.engine.systems.navigation import clear_waypoint


@kernel
def activate_ship(model: Model, state: State, ship: Ship) -> None:
    """Put a ship on the field. `rebuild_active_ids` must follow."""
    ship.status = ShipStatus.ALIVE.value
    state.sides[ship.side].active_count += 1
    state.squadron_active_counts[ship.squadron_id] += 1
    check_retreat(model, state, ship)


@tactics_kernel
def spawn_reinforcements(model: Model, state: State) -> None:
    """Activate the squadrons whose arrival tick has come."""
    has_arrivals = False
    for order in model.orders:
        if state.battle.tick >= order.arrival_tick and state.ships[order.first_ship].status == ShipStatus.DUE:
            has_arrivals = True
            for ship in get_rows(state.ships, order.first_ship, order.end_ship):
                state.sides[ship.side].pending_count -= 1
                activate_ship(model, state, ship)
    if has_arrivals:
        rebuild_active_ids(model, state)
        state.battle.last_arrival_tick = state.battle.tick
        for ship in state.ships:
            ship.aim_time = 0
        for mount in state.mounts:  # a weapon that found no enemy near must scan again
            if mount.scan_time != MAX_TIME:
                mount.scan_time = min(mount.scan_time, state.battle.tick * TICK_MICROSECONDS)


@kernel
def rebuild_active_ids(model: Model, state: State) -> None:
    """List the ships on the field in order of spawn point, so that the order of the sides has no effect."""
    state.usage.active_count = 0
    for spawn_point in model.spawn_points:
        for side, side_state in enumerate(state.sides):
            if side_state.spawn_position == spawn_point.position:
                for ship_id in range(model.sides[side].first_ship, model.sides[side].end_ship):
                    if state.ships[ship_id].status == ShipStatus.ALIVE:
                        state.active_ids[state.usage.active_count] = ship_id
                        state.usage.active_count += 1


@kernel
def check_retreat(model: Model, state: State, ship: Ship) -> None:
    """Start a retreat if the ship's hull is below its profile's `retreat_hull`."""
    if ship.hull < get_profile(model, ship).retreat_hull * ship.max_hull:
        start_retreat(state, ship)


@kernel
def start_retreat(state: State, ship: Ship) -> None:
    """Make a ship retreat, unless it cannot move."""
    if ship.speed > 0 and not ship.is_retreating:
        ship.is_retreating = True
        leaf = state.leaves[ship.leaf_id]
        leaf.retreat_mask |= 1 << ship.lane
        store_lane(leaf.breakaway_ticks, ship.lane, 0.0)
        clear_waypoint(state, ship)
        state.sides[ship.side].retreating_count += 1


@kernel
def mark_loss(state: State) -> None:
    """Restart the stalemate timer, because a ship has lost health or left the field."""
    state.battle.last_progress_tick = state.battle.tick
    state.battle.has_new_loss = True


@kernel
def remove_ship(model: Model, state: State, ship: Ship, status: ShipStatus) -> None:
    """Take a ship off the field as `DESTROYED` or `FLED`. It stays in `active_ids` until `compact_active_ids`."""
    side_state = state.sides[ship.side]
    ship.status = status.value
    save_lane(state, ship)
    remove_from_bvh(state, ship)
    state.battle.has_departures = True
    side_state.active_count -= 1
    if model.has_tactics:
        state.squadrons[ship.squadron_id].destroyed_count += status == ShipStatus.DESTROYED
    side_state.retreating_count -= ship.is_retreating
    if status == ShipStatus.FLED:
        side_state.fled_count += 1
    state.squadron_active_counts[ship.squadron_id] -= 1
    state.stats[ship.id].departure_tick = state.battle.tick
    mark_loss(state)
    if has_fog(model):
        for side in range(len(state.sides)):
            if state.sides[side].team_bit & ship.seen_by_mask:  # a side that saw it go need not search for it
                get_sighting(state, side, ship.id).is_unchecked = False
    if is_recording(state):
        if status == ShipStatus.FLED:
            append_event(state, EventKind.ESCAPE, ship.id)
        else:
            append_event(state, EventKind.DEATH, ship.id).killer_id = state.stats[ship.id].killer_id


@kernel
def compact_active_ids(model: Model, state: State) -> None:
    """Remove the retreating ships that have crossed the arena's edge, and drop all removed ships from the list."""
    staying_count = 0
    for side_state in state.sides:
        staying_count += side_state.active_count - side_state.retreating_count
    if staying_count == state.usage.active_count:
        return
    kept_count = 0
    arena_radius = model.settings.arena_radius
    for ship_id in get_active_ids(state):
        ship = state.ships[ship_id]
        is_fleeing = ship.is_retreating and ship.status == ShipStatus.ALIVE
        if is_fleeing and dot(ship.position, ship.position) > arena_radius * arena_radius:
            remove_ship(model, state, ship, ShipStatus.FLED)
        state.active_ids[kept_count] = ship_id
        kept_count += ship.status == ShipStatus.ALIVE
    state.usage.active_count = kept_count


@kernel
def is_available(ship: Ship) -> bool:
    """Return whether a ship can take orders: it is on the field and not retreating."""
    return ship.status == ShipStatus.ALIVE and not ship.is_retreating
