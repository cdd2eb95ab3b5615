"""Chooses where a squadron searches when its team sees no enemy."""

import math

from fleetsim.constants import LARGE_FINITE, NO_INDEX, TICKS_PER_SECOND
from fleetsim.engine.geometry import length, rotate, scale, to_direction
from fleetsim.engine.jit import kernel
from fleetsim.engine.model import Model, has_fog
from fleetsim.engine.order_state import SquadronState
from fleetsim.engine.rng import RandomStream, draw_uniform
from fleetsim.engine.ship import Ship
from fleetsim.engine.state import State, get_sighting
from fleetsim.engine.systems.navigation import clamp_to_free_space

ARRIVAL_DISTANCE = 120.0  # m between a squadron's centroid and its goal
TRAVEL_TIMEOUT_FACTOR = 3.0  # times the duration of a straight flight


@kernel
def get_default_goal(model: Model, state: State, side: int) -> complex:
    """Return the center of the side's objective zone, or else the mean of its enemies' spawn points."""
    if model.sides[side].has_zone:
        return model.sides[side].zone_center
    position_sum = 0j
    enemy_count = 0
    for other_side, side_state in enumerate(state.sides):
        if model.sides[other_side].team != model.sides[side].team:
            position_sum += side_state.spawn_position
            enemy_count += 1
    return scale(position_sum, 1 / enemy_count)


@kernel
def has_arrived(squadron: SquadronState, position: complex) -> bool:
    """Return whether the squadron's centroid is within `ARRIVAL_DISTANCE` of `position`."""
    return length(position - squadron.centroid) < ARRIVAL_DISTANCE


@kernel
def compute_expiry_tick(model: Model, state: State, squadron: SquadronState, position: complex) -> int:
    """Return the tick at which the squadron's flight to `position` times out."""
    speed = model.squadrons[state.ships[squadron.leader_id].squadron_id].approach_speed
    seconds = length(position - squadron.centroid) / max(speed, 1e-3)
    return state.battle.tick + int(min(TRAVEL_TIMEOUT_FACTOR * seconds + 10, 1e7) * TICKS_PER_SECOND)


@kernel
def update_search_goal(model: Model, state: State, squadron: SquadronState) -> None:
    """If a new goal is needed, use the nearest last known enemy position, then the default goal, then random ones."""
    leader = state.ships[squadron.leader_id]
    is_finished = has_arrived(squadron, squadron.goal) or state.battle.tick >= squadron.search_expiry_tick
    if squadron.is_searching and not is_finished:
        return
    sighted_id = _find_nearest_sighting(model, state, squadron, leader.side) if has_fog(model) else NO_INDEX
    if sighted_id != NO_INDEX:
        goal = get_sighting(state, leader.side, sighted_id).position
    elif squadron.search_count == 0 or (squadron.search_count % 3 == 0 and model.sides[leader.side].has_zone):
        goal = get_default_goal(model, state, leader.side)
    else:
        goal = _draw_random_goal(model, state, leader)
    if sighted_id == NO_INDEX:
        squadron.search_count += 1
    squadron.goal = clamp_to_free_space(model, state, leader.side, goal)
    squadron.is_searching = True
    squadron.search_expiry_tick = compute_expiry_tick(model, state, squadron, squadron.goal)


@kernel
def _draw_random_goal(model: Model, state: State, leader: Ship) -> complex:
    """Return a point in a nebula half the time, if there is one, and otherwise one that is biased to the center."""
    radius_draw = draw_uniform(state.battle.tick_seed, leader.id, RandomStream.SEARCH, 0)
    angle_draw = draw_uniform(state.battle.tick_seed, leader.id, RandomStream.SEARCH, 1)
    nebula_draw = draw_uniform(state.battle.tick_seed, leader.id, RandomStream.SEARCH, 2)
    direction = rotate(to_direction(360 * angle_draw), state.sides[leader.side].retreat_course)
    nebula_count = 0
    for zone in model.terrain_zones:
        nebula_count += zone.visibility_range < LARGE_FINITE
    nebulae_to_skip = int(2 * nebula_count * nebula_draw)
    for zone in model.terrain_zones:
        if zone.visibility_range < LARGE_FINITE:
            if nebulae_to_skip == 0:
                return zone.center + scale(direction, zone.radius * math.sqrt(radius_draw))
            nebulae_to_skip -= 1
    return scale(direction, model.settings.arena_radius * radius_draw * radius_draw)


@kernel
def _find_nearest_sighting(model: Model, state: State, squadron: SquadronState, side: int) -> int:
    """Mark the sightings at the goal just searched as checked. Return the nearest other's ship id, or `NO_INDEX`."""
    best_id = NO_INDEX
    best_distance = LARGE_FINITE
    for ship_id in range(len(state.ships)):
        sighting = get_sighting(state, side, ship_id)
        if sighting.is_unchecked and squadron.is_searching:
            goal_distance = length(clamp_to_free_space(model, state, side, sighting.position) - squadron.goal)
            sighting.is_unchecked = goal_distance >= 2 * ARRIVAL_DISTANCE
        if sighting.is_unchecked and length(sighting.position - squadron.centroid) < best_distance:
            best_id = ship_id
            best_distance = length(sighting.position - squadron.centroid)
    return best_id
