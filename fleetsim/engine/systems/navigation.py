"""What orders build on: waypoints, formation slots and free space."""

from fleetsim.constants import LARGE_FINITE
from fleetsim.engine.geometry import clamp_length, length, normalize, rotate, scale
from fleetsim.engine.jit import kernel
from fleetsim.engine.model import Model
from fleetsim.engine.ship import Ship
from fleetsim.engine.simd import load_lane, store_lane
from fleetsim.engine.spatial.terrain import is_inside_rock
from fleetsim.engine.state import State, get_velocity


@kernel
def set_waypoint(state: State, ship: Ship, position: complex, velocity: complex, max_speed: float, stops: bool) -> None:
    """Send a ship to a `position` that moves at `velocity`. With `stops`, it brakes to arrive there."""
    command = state.move_commands[ship.id]
    command.slot = position
    command.max_speed = max_speed
    leaf = state.leaves[ship.leaf_id]
    leaf.waypoint_mask |= 1 << ship.lane
    leaf.stopping_mask = leaf.stopping_mask & ~(1 << ship.lane) | stops << ship.lane
    store_lane(leaf.waypoint, ship.lane, position)
    store_lane(leaf.waypoint_velocity, ship.lane, velocity)
    store_lane(leaf.waypoint_speed, ship.lane, max_speed)


@kernel
def clear_waypoint(state: State, ship: Ship) -> None:
    """Make a ship chase or retreat, rather than follow a waypoint."""
    state.leaves[ship.leaf_id].waypoint_mask &= ~(1 << ship.lane)


@kernel
def get_cruise_speed(model: Model, state: State, ship: Ship) -> float:
    """Return the squadron's approach speed until the ship's side is engaged, and then its maximum speed."""
    return ship.speed if state.sides[ship.side].is_engaged else model.squadrons[ship.squadron_id].approach_speed


@kernel
def to_arena_position(state: State, side: int, position: complex) -> complex:
    """Convert a position that is relative to a side's spawn point to arena coordinates."""
    return state.sides[side].spawn_position + rotate(position, -state.sides[side].retreat_course)


@kernel
def get_formation_slot(model: Model, state: State, ship: Ship, center: complex, max_radius: float) -> complex:
    """Return the ship's position in its starting formation, moved to `center` and limited to `max_radius` from it."""
    offset = model.ships[ship.id].position - state.squadrons[ship.squadron_id].initial_centroid
    return center + rotate(clamp_length(offset, max_radius), -state.sides[ship.side].retreat_course)


@kernel
def clamp_to_free_space(model: Model, state: State, side: int, position: complex) -> complex:
    """Return a nearby position that is inside the arena and outside every rock."""
    requested = clamp_length(position, 0.97 * model.settings.arena_radius)
    position = requested
    for rock in model.rocks:
        min_distance = rock.radius + model.settings.rock_clearance
        if length(position - rock.center) < min_distance:
            outward = normalize(position - rock.center, state.sides[side].retreat_course)
            position = rock.center + scale(outward, min_distance)
    if is_inside_rock(model, position, 0.0):  # rocks overlap here, so use the nearest waypoint
        best_distance = LARGE_FINITE
        for waypoint in model.waypoints:
            tie_break = 1e-6 * length(waypoint.position - state.sides[side].spawn_position)
            distance = length(waypoint.position - requested) + tie_break
            if distance < best_distance:
                position = waypoint.position
                best_distance = distance
    return position


@kernel
def mark_travel_progress(state: State, ship: Ship) -> None:
    """Restart the stalemate timer if a ship on a finite journey is still moving."""
    speed_factor = load_lane(state.leaves[ship.leaf_id].terrain_speed_factor, ship.lane)
    if length(get_velocity(state, ship)) > 0.2 * state.move_commands[ship.id].max_speed * speed_factor:
        state.battle.last_progress_tick = state.battle.tick
