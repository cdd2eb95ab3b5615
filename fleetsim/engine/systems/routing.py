"""Routes ships around rocks, along the shortest path through a visibility graph of waypoints."""

from fleetsim.constants import LARGE_FINITE, NO_INDEX, SCAN_INTERVAL_TICKS, TICKS_PER_SECOND
from fleetsim.engine.geometry import cross, length, scale
from fleetsim.engine.jit import kernel, noinline_kernel, tactics_kernel
from fleetsim.engine.leaf import Leaf
from fleetsim.engine.model import Model, WaypointBlock
from fleetsim.engine.order_state import RouteEnd
from fleetsim.engine.ship import Ship
from fleetsim.engine.simd import (
    Float64x8,
    Vector64x8,
    broadcast,
    extract_lane,
    from_bitmask,
    iterate_bits,
    load,
    load_lane,
    minimum,
    narrow,
    select,
    to_bitmask,
)
from fleetsim.engine.spatial.target_lanes import gather_target_positions
from fleetsim.engine.spatial.terrain import find_clear_lines
from fleetsim.engine.state import State, get_live_leaf_ids, get_velocity, has_waypoint
from fleetsim.engine.structs import StructArray, get_rows
from fleetsim.engine.systems.navigation import get_cruise_speed, mark_travel_progress, set_waypoint

ROCK_MARGIN = 8.0  # m between a route and a rock, besides the ship's radius
INITIAL_DETOUR_LIMIT = 40.0  # m that a route may exceed the straight line, in the first search for one
LEFT_ROUTE_PENALTY = 0.01  # m, so that list order never decides between two equal routes


@tactics_kernel
def route_around_rocks(model: Model, state: State) -> None:
    """If a rock lies between a ship and its destination, set its waypoint to the next corner of the shortest route."""
    if not len(model.rocks):
        return
    for leaf_id in get_live_leaf_ids(state):
        leaf = state.leaves[leaf_id]
        gather_target_positions(state, leaf)
        goals = _get_goals(model, state, leaf)
        has_goal_mask = leaf.waypoint_mask | leaf.target_mask | leaf.retreat_mask
        lane_mask = has_goal_mask & leaf.live_mask & to_bitmask(load(leaf.speed) > 0)
        clear_mask = find_clear_lines(model, load(leaf.position), goals, load(leaf.route_margin), lane_mask)
        for lane in iterate_bits(lane_mask & ~clear_mask):
            goal = complex(extract_lane(goals.real, lane), extract_lane(goals.imag, lane))
            _take_detour(model, state, state.ships[leaf.ship_ids[lane]], goal, load_lane(leaf.route_margin, lane))


@kernel
def _get_goals(model: Model, state: State, leaf: Leaf) -> Vector64x8:
    """Return where each ship is flying: away in a retreat, or else to its waypoint, or else to its target."""
    retreat_goals = load(leaf.position) + scale(state.sides[leaf.side].retreat_course, model.settings.arena_radius)
    goals = select(from_bitmask(leaf.waypoint_mask), load(leaf.waypoint), load(leaf.target_position))
    return select(from_bitmask(leaf.retreat_mask), retreat_goals, goals)


@kernel
def _take_detour(model: Model, state: State, ship: Ship, goal: complex, margin: float) -> None:
    command = state.move_commands[ship.id]
    tick = state.battle.tick
    is_new = tick != command.last_detour_tick + SCAN_INTERVAL_TICKS
    has_reached_detour = length(command.detour - ship.position) < margin + length(get_velocity(state, ship)) / 2
    if is_new or tick >= command.detour_expiry_tick or has_reached_detour:
        command.detour = _find_next_waypoint(model, state, ship.position, goal, margin)
        command.detour_expiry_tick = tick + TICKS_PER_SECOND
    command.last_detour_tick = tick
    set_waypoint(state, ship, command.detour, 0j, _get_detour_speed(model, state, ship), False)
    command.slot = goal
    mark_travel_progress(state, ship)


@kernel
def _get_detour_speed(model: Model, state: State, ship: Ship) -> float:
    command = state.move_commands[ship.id]
    if ship.is_retreating:
        return ship.speed
    if has_waypoint(state, ship):
        return command.max_speed
    # At equal speeds, two ships would chase each other around one rock forever.
    is_target_moving = get_velocity(state, state.ships[ship.target_id]) != 0
    return get_cruise_speed(model, state, ship) * (command.detour_speed_factor if is_target_moving else 1.0)


@noinline_kernel
def _find_next_waypoint(model: Model, state: State, start: complex, goal: complex, margin: float) -> complex:
    """Return the first waypoint of the shortest route through the visibility graph, or `goal` if there is none.

    It deepens iteratively: a route under a length limit stays inside an ellipse, which has few of the waypoints.
    """
    straight_length = length(goal - start)
    detour_limit = INITIAL_DETOUR_LIMIT
    while True:
        is_last = detour_limit > 4 * model.settings.arena_radius  # the ellipse contains the whole arena
        max_length = LARGE_FINITE if is_last else straight_length + detour_limit
        waypoint_id = _find_route_entry(model, state, start, goal, margin, max_length)
        if waypoint_id != NO_INDEX:
            return model.waypoints[waypoint_id].position
        if is_last:
            return goal
        detour_limit *= 4


@kernel
def _find_route_entry(
    model: Model, state: State, start: complex, goal: complex, margin: float, max_length: float
) -> int:
    """Return the id of the first waypoint of the shortest route that is under `max_length`, or `NO_INDEX`."""
    entry_count, exit_count = _list_route_ends(model, state, start, goal, margin, max_length)
    best_id = NO_INDEX
    best_length = max_length
    for entry in get_rows(state.route_entries, 0, entry_count):
        route_length = LARGE_FINITE
        for route_exit in get_rows(state.route_exits, 0, exit_count):
            middle_length = model.route_lengths[entry.waypoint_id, route_exit.waypoint_id]
            route_length = minimum(route_length, entry.distance + middle_length + route_exit.distance)
        if route_length < best_length:
            best_id = entry.waypoint_id
            best_length = route_length
    return best_id


@kernel
def _list_route_ends(
    model: Model, state: State, start: complex, goal: complex, margin: float, max_length: float
) -> tuple[int, int]:
    """List the waypoints at which a route under `max_length` could begin and end. Return their numbers."""
    margins = narrow(broadcast(margin))
    entry_count = 0
    exit_count = 0
    for block in model.waypoint_blocks:
        if length(block.center - start) + length(block.center - goal) > max_length + 2 * block.radius:
            continue
        positions = load(block.positions)
        first_legs = length(positions - start)
        last_legs = length(positions - goal)
        lane_mask = to_bitmask(first_legs + last_legs < max_length) & block.lane_mask
        if lane_mask:
            first_legs += select(cross(positions - start, goal - start) < 0, broadcast(LEFT_ROUTE_PENALTY), 0.0)
            entry_mask = find_clear_lines(
                model, broadcast(start), positions, margins, lane_mask & to_bitmask(first_legs > margin)
            )
            exit_mask = find_clear_lines(model, positions, broadcast(goal), margins, lane_mask)
            entry_count = _append_route_ends(state.route_entries, entry_count, block, first_legs, entry_mask)
            exit_count = _append_route_ends(state.route_exits, exit_count, block, last_legs, exit_mask)
    return entry_count, exit_count


@kernel
def _append_route_ends(
    ends: StructArray[RouteEnd], count: int, block: WaypointBlock, distances: Float64x8, lane_mask: int
) -> int:
    for lane in iterate_bits(lane_mask):
        ends[count].waypoint_id = block.first_waypoint + lane
        ends[count].distance = extract_lane(distances, lane)
        count += 1
    return count
