"""`takes_cover`: a ship scores its hex and the six around it by tactical value, and moves to the best."""

import math

from fleetsim.constants import NO_INDEX, TICKS_PER_SECOND
from fleetsim.engine.geometry import Box, length, rotate, scale, to_direction
from fleetsim.engine.jit import kernel, noinline_kernel
from fleetsim.engine.model import Model, ProfileRow, get_profile
from fleetsim.engine.order_state import HEX_HISTORY_LENGTH, MoveCommand
from fleetsim.engine.rng import RandomStream, draw_uniform
from fleetsim.engine.ship import Ship
from fleetsim.engine.simd import broadcast, extract_lane
from fleetsim.engine.spatial.terrain import is_inside_rock, is_line_clear, sample_zones
from fleetsim.engine.state import State
from fleetsim.engine.systems.navigation import get_cruise_speed, mark_travel_progress, set_waypoint

HEX_ROTATION = to_direction(60)
MIN_DISTANCE_CHANGE = 0.3  # hexes; a smaller change counts as neither nearer nor further
STALL_TIMEOUT_TICKS = 15 * TICKS_PER_SECOND  # without coming nearer to the enemy
COVER_SUSPENSION_TICKS = 8 * TICKS_PER_SECOND  # for which a stalled ship ignores cover
HEX_ARRIVAL_DISTANCE = 0.4  # hexes from the center
HEX_TIMEOUT_TICKS = 6 * TICKS_PER_SECOND  # after which its own hex counts as visited, or an unreached one is abandoned
TIE_BREAK_SCORE = 1e-3


@noinline_kernel
def move_by_cover(model: Model, state: State, ship: Ship, enemy_position: complex) -> bool:
    """Set the ship's waypoint to a hex, and return whether it did. `enemy_position` is its target or search goal."""
    command = state.move_commands[ship.id]
    profile = get_profile(model, ship)
    tick = state.battle.tick
    enemy_distance = length(enemy_position - ship.position)
    is_in_range = ship.target_id != NO_INDEX and enemy_distance < ship.range
    is_fighting = is_in_range and is_line_clear(model, ship.position, enemy_position, 0.0)
    if _check_stall(command, is_fighting, enemy_distance, tick):
        return False
    hex_distance = length(command.hex_center - ship.position)
    has_arrived = hex_distance <= HEX_ARRIVAL_DISTANCE * profile.hex_size
    timeout_ticks = HEX_TIMEOUT_TICKS + 2 * TICKS_PER_SECOND * profile.hex_size / max(ship.speed, 1e-3)
    is_overdue = not has_arrived and tick - command.hex_entry_tick > timeout_ticks
    if command.hex_entry_tick == NO_INDEX or hex_distance > 2 * profile.hex_size or is_overdue:
        _enter_hex(command, ship.position, tick)
        has_arrived = True
    if has_arrived:
        best_center = _find_best_hex(model, state, ship, profile, enemy_position)
        if best_center != command.hex_center:
            _enter_hex(command, best_center, tick)
    max_turning_speed = math.sqrt(model.squadrons[ship.squadron_id].acceleration * profile.hex_size)
    speed = min(get_cruise_speed(model, state, ship), max_turning_speed)
    set_waypoint(state, ship, command.hex_center, 0j, speed, has_arrived and command.hex_entry_tick != tick)
    if ship.target_id == NO_INDEX:
        mark_travel_progress(state, ship)
    return True


@kernel
def _check_stall(command: MoveCommand, is_fighting: bool, enemy_distance: float, tick: int) -> bool:
    """Update the stall timer, and return whether cover is suspended. Greedy moves can trap a ship behind a rock."""
    stalled_ticks = tick - command.min_enemy_distance_tick
    has_suspension_ended = stalled_ticks > STALL_TIMEOUT_TICKS + COVER_SUSPENSION_TICKS
    if stalled_ticks >= STALL_TIMEOUT_TICKS and not has_suspension_ended:
        return True
    if is_fighting or enemy_distance < command.min_enemy_distance - 1 or has_suspension_ended:
        command.min_enemy_distance = enemy_distance
        command.min_enemy_distance_tick = tick
    return False


@kernel
def _enter_hex(command: MoveCommand, center: complex, tick: int) -> None:
    """Push the current hex onto the visited list, and make `center` the current one."""
    for index in range(2 * HEX_HISTORY_LENGTH - 1, 1, -1):
        command.visited_hexes[index] = command.visited_hexes[index - 2]
    command.visited_hexes[0] = command.hex_center.real
    command.visited_hexes[1] = command.hex_center.imag
    command.hex_center = center
    command.hex_entry_tick = tick


@kernel
def _find_best_hex(model: Model, state: State, ship: Ship, profile: ProfileRow, enemy_position: complex) -> complex:
    """Return the center of the best hex. The current one wins a tie, and a random draw decides between others."""
    command = state.move_commands[ship.id]
    best_center = command.hex_center
    best_score = profile.hex_cover * _is_hidden(model, command.hex_center, enemy_position) + TIE_BREAK_SCORE
    if state.battle.tick - command.hex_entry_tick > HEX_TIMEOUT_TICKS:
        best_score += profile.hex_visited
    step = scale(state.sides[ship.side].retreat_course, profile.hex_size)
    for neighbor in range(6):
        center = command.hex_center + step
        step = rotate(step, HEX_ROTATION)
        is_free = length(center) < model.settings.arena_radius and not is_inside_rock(model, center, ship.radius)
        if is_free and is_line_clear(model, command.hex_center, center, ship.radius):
            score = _score_hex(model, command, ship, profile, center, enemy_position)
            score += TIE_BREAK_SCORE * draw_uniform(state.battle.tick_seed, ship.id, RandomStream.HEX, neighbor)
            if score > best_score:
                best_center = center
                best_score = score
    return best_center


@kernel
def _score_hex(
    model: Model, command: MoveCommand, ship: Ship, profile: ProfileRow, center: complex, enemy_position: complex
) -> float:
    """Return the tactical value of moving to `center`. Inside the standoff, no hex is nearer or further."""
    standoff = 0.0 if ship.target_id == NO_INDEX else ship.standoff
    old_distance = max(length(enemy_position - command.hex_center), standoff)
    new_distance = max(length(enemy_position - center), standoff)
    gain = (old_distance - new_distance) / profile.hex_size
    score = (
        profile.hex_nearer
        if gain > MIN_DISTANCE_CHANGE
        else profile.hex_further
        if gain < -MIN_DISTANCE_CHANGE
        else 0.0
    )
    speed_factor, _ = _sample_point(model, center)
    is_full_speed = speed_factor == 1
    score += profile.hex_cover * _is_hidden(model, center, enemy_position) + profile.hex_easy * is_full_speed
    for index in range(HEX_HISTORY_LENGTH):
        visited = complex(command.visited_hexes[2 * index], command.visited_hexes[2 * index + 1])
        if length(visited - center) < profile.hex_size / 2:
            return score + profile.hex_visited
    return score


@kernel
def _sample_point(model: Model, point: complex) -> tuple[float, float]:
    """Return the terrain's speed factor and visibility range at `point`."""
    effects = sample_zones(model, broadcast(point), Box(point, point))
    return extract_lane(effects.speed_factor, 0), extract_lane(effects.visibility_range, 0)


@kernel
def _is_hidden(model: Model, position: complex, enemy_position: complex) -> bool:
    _, visibility_range = _sample_point(model, position)
    is_in_nebula = visibility_range < length(enemy_position - position)
    return is_in_nebula or not is_line_clear(model, position, enemy_position, 0.0)
