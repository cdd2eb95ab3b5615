"""`kite`: a ship keeps its target at a set range, and faces it."""

from fleetsim.engine.geometry import clamp_length, cross, dot, length, normalize, rotate, scale, to_direction
from fleetsim.engine.jit import kernel
from fleetsim.engine.model import Model
from fleetsim.engine.ship import Ship
from fleetsim.engine.spatial.terrain import is_line_clear
from fleetsim.engine.state import State, get_heading, get_velocity
from fleetsim.engine.systems.navigation import get_cruise_speed, set_waypoint

DEFAULT_RANGE_SHARE = 0.9  # of its main weapon's range
EDGE_ROTATION = to_direction(35)  # how far it circles its target when the arena's edge is behind it
EDGE_RADIUS_SHARE = 0.7  # of the arena's radius, beyond which it circles


@kernel
def execute_kite(model: Model, state: State, ship: Ship) -> None:
    """Send a ship to its kiting range from its target. With no line of fire it gets no waypoint, and chases."""
    target = state.ships[ship.target_id]
    if not is_line_clear(model, ship.position, target.position, 0.0):
        return
    arena_radius = model.settings.arena_radius
    kite_range = model.orders[ship.squadron_id].kite_range or DEFAULT_RANGE_SHARE * ship.main_weapon_range
    distance = kite_range + ship.excess_radius + target.excess_radius
    direction = normalize(ship.position - target.position, -get_heading(state, ship))
    is_close = length(ship.position - target.position) < 1.1 * distance
    if is_close and dot(direction, ship.position) > 0 and length(ship.position) > EDGE_RADIUS_SHARE * arena_radius:
        direction = rotate(
            direction, EDGE_ROTATION if cross(ship.position, direction) >= 0 else EDGE_ROTATION.conjugate()
        )
    waypoint = clamp_length(target.position + scale(direction, distance), arena_radius)
    speed = ship.speed if is_close else get_cruise_speed(model, state, ship)
    set_waypoint(state, ship, waypoint, get_velocity(state, target), speed, True)
