"""`escort`, `hold`, `patrol` and `goto`: a squadron keeps to an anchor, and fights only within its leash of that."""

from fleetsim.constants import LARGE_FINITE, NO_INDEX, OrderKind, ShipStatus
from fleetsim.engine.geometry import clamp_length, find_closest_approach, length
from fleetsim.engine.jit import kernel, noinline_kernel
from fleetsim.engine.model import Model, OrderRow
from fleetsim.engine.order_state import SquadronState
from fleetsim.engine.orders.search import compute_expiry_tick, get_default_goal, has_arrived
from fleetsim.engine.ship import Ship
from fleetsim.engine.state import State
from fleetsim.engine.structs import get_rows
from fleetsim.engine.systems.lifecycle import is_available
from fleetsim.engine.systems.navigation import (
    clamp_to_free_space,
    get_cruise_speed,
    get_formation_slot,
    mark_travel_progress,
    set_waypoint,
    to_arena_position,
)

ZONE_FORMATION_SHARE = 0.7  # of a zone's radius, that a formation must fit in


@kernel
def is_guard_order(order: int) -> bool:
    """Return whether `execute_guard` handles that `OrderKind`."""
    return order in (OrderKind.ESCORT.value, OrderKind.HOLD.value, OrderKind.PATROL.value, OrderKind.GOTO.value)


@noinline_kernel
def execute_guard(model: Model, state: State, squadron_id: int) -> None:
    """Send each ship to its formation slot, unless it has a target to fight within its leash of the anchor."""
    squadron = state.squadrons[squadron_id]
    order = model.orders[squadron_id]
    side = model.squadrons[squadron_id].side
    anchor = to_arena_position(state, side, squadron.initial_centroid)
    center = anchor
    velocity = 0j
    leash = order.leash
    max_radius = LARGE_FINITE
    is_traveling = False
    if squadron.order == OrderKind.ESCORT and state.squadrons[order.escorted_squadron_id].available_count:
        anchor = state.squadrons[order.escorted_squadron_id].centroid
        center = anchor + _get_escort_offset(model, state, squadron_id)
        velocity = state.squadrons[order.escorted_squadron_id].velocity
    elif squadron.order == OrderKind.PATROL:
        anchor, center = _advance_patrol(model, state, squadron, order, anchor)
        is_traveling = squadron.patrol_leg < max(order.end_point - order.first_point, 1)  # on its first lap
    elif squadron.order == OrderKind.GOTO:
        anchor = _get_order_point(model, state, order, side, 0)
        center = anchor
        max_radius = ZONE_FORMATION_SHARE * order.zone_radius if order.zone_radius else LARGE_FINITE
        squadron.has_reached_destination |= has_arrived(squadron, center)
        is_traveling = not squadron.has_reached_destination
        leash = 0.0 if is_traveling else leash
    for ship in get_rows(state.ships, order.first_ship, order.end_ship):
        if is_available(ship) and not _can_engage(state, ship, anchor, leash):
            speed = ship.speed if squadron.order == OrderKind.ESCORT else get_cruise_speed(model, state, ship)
            set_waypoint(state, ship, get_formation_slot(model, state, ship, center, max_radius), velocity, speed, True)
    if is_traveling:
        mark_travel_progress(state, state.ships[squadron.leader_id])


@kernel
def _advance_patrol(
    model: Model, state: State, squadron: SquadronState, order: OrderRow, origin: complex
) -> tuple[complex, complex]:
    """Return the nearest point on the current leg, and its end. Start the next leg on arrival or on a timeout."""
    side = state.ships[squadron.leader_id].side
    end = _get_order_point(model, state, order, side, squadron.patrol_leg)
    start = _get_order_point(model, state, order, side, squadron.patrol_leg - 1) if squadron.patrol_leg else origin
    squadron.patrol_expiry_tick = squadron.patrol_expiry_tick or compute_expiry_tick(model, state, squadron, end)
    if has_arrived(squadron, end) or state.battle.tick >= squadron.patrol_expiry_tick:
        squadron.patrol_leg += 1
        squadron.patrol_expiry_tick = 0
    _, offset = find_closest_approach(start - squadron.centroid, end - start, 1.0)
    return squadron.centroid + offset, end


@kernel
def has_order_expired(model: Model, state: State, squadron_id: int) -> bool:
    """Return whether this is an `escort` with no ships left to escort, or a `goto` that has timed out."""
    squadron = state.squadrons[squadron_id]
    order = model.orders[squadron_id]
    if squadron.order == OrderKind.ESCORT:
        return order.escorted_squadron_id == NO_INDEX or _is_squadron_lost(model, state, order.escorted_squadron_id)
    is_traveling = squadron.order == OrderKind.GOTO and not squadron.has_reached_destination
    return is_traveling and state.battle.tick >= order.arrival_tick + order.timeout_ticks


@kernel
def _is_squadron_lost(model: Model, state: State, squadron_id: int) -> bool:
    is_pending = state.ships[model.orders[squadron_id].first_ship].status == ShipStatus.DUE
    return state.squadrons[squadron_id].available_count == 0 and not is_pending


@kernel
def _get_escort_offset(model: Model, state: State, squadron_id: int) -> complex:
    """Return the escort's initial offset from the escorted squadron, limited to half its leash."""
    order = model.orders[squadron_id]
    side = model.squadrons[squadron_id].side
    start = to_arena_position(state, side, order.initial_centroid)
    escorted_start = to_arena_position(state, side, model.orders[order.escorted_squadron_id].initial_centroid)
    return clamp_length(start - escorted_start, order.leash / 2)


@kernel
def _get_order_point(model: Model, state: State, order: OrderRow, side: int, index: int) -> complex:
    """Return the order's point at a cyclic `index` or, if it has none, its zone or the side's default goal."""
    point_count = order.end_point - order.first_point
    if point_count:
        point = to_arena_position(state, side, model.order_points[order.first_point + index % point_count].position)
    else:
        point = order.zone_center if order.zone_radius else get_default_goal(model, state, side)
    return clamp_to_free_space(model, state, side, point)


@kernel
def _can_engage(state: State, ship: Ship, anchor: complex, leash: float) -> bool:
    """Return whether the ship is within its leash, and could reach its standoff from its target without leaving it."""
    if ship.target_id == NO_INDEX or length(ship.position - anchor) >= leash:
        return False
    return length(state.ships[ship.target_id].position - anchor) < leash + ship.standoff
