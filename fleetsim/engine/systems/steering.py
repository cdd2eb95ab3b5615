"""Rule 3: set each ship's desired velocity and heading, to chase, break away or retreat."""

from fleetsim.constants import SCAN_INTERVAL_TICKS, TICK_SECONDS
from fleetsim.engine.geometry import cross, dot, length, normalize, rotate, rotate_toward, scale, to_direction
from fleetsim.engine.jit import kernel
from fleetsim.engine.leaf import Leaf
from fleetsim.engine.model import Model, get_profile
from fleetsim.engine.partition import get_worker_leaf_ids
from fleetsim.engine.rng import RandomStream, draw_uniform
from fleetsim.engine.ship import Ship
from fleetsim.engine.simd import (
    Float32x8,
    Mask8,
    Vector32x8,
    broadcast,
    from_bitmask,
    iterate_bits,
    load,
    load_lane,
    maximum,
    minimum,
    narrow,
    select,
    sqrt,
    store,
    store_lane,
    store_masked,
    to_bitmask,
)
from fleetsim.engine.spatial.target_lanes import gather_target_positions
from fleetsim.engine.state import State, get_velocity

TURN_AROUND_ROTATION = to_direction(30)  # from a ship's velocity to its desired velocity, while it turns around
MIN_TURN_AROUND_SPEED_SHARE = 0.1  # of its maximum; a ship that recedes more slowly just reverses
MAX_BLOCKED_TICKS = 40
DETOUR_TICKS = 80
DETOUR_ROTATION = to_direction(-100)  # to the right and slightly backward
FORMATION_COSINE = to_direction(35).real  # a ship whose target is farther off the formation's course leaves it
MAX_AIMING_TURN_SHARE = 0.5  # of the turn rate: how fast a ship's own motion may swing a target outside its arc


@kernel
def steer_ships(model: Model, state: State) -> None:
    """Steer every ship that has no waypoint."""
    if state.battle.tick % SCAN_INTERVAL_TICKS == 0:
        _mark_ships_near_edge(model, state)
    # In short loops, the CPU overlaps the loads and square roots of several leaves.
    leaf_ids = get_worker_leaf_ids(state)
    for leaf_id in leaf_ids:
        gather_target_positions(state, state.leaves[leaf_id])
    for leaf_id in leaf_ids:
        _measure_targets(state.leaves[leaf_id])
    for leaf_id in leaf_ids:
        _steer_leaf(model, state, state.leaves[leaf_id])


@kernel
def _steer_leaf(model: Model, state: State, leaf: Leaf) -> None:
    """Chasing writes the commands of every lane, so the others, and then the waypoints, must come after it."""
    free_mask = leaf.live_mask & ~leaf.waypoint_mask
    chasing_mask = free_mask & leaf.target_mask & ~leaf.retreat_mask
    store(leaf.breakaway_ticks, maximum(load(leaf.breakaway_ticks) - 1, 0.0))
    if chasing_mask:
        _start_breakaways(model, state, leaf, chasing_mask)
        _chase_targets(model, state, leaf, chasing_mask)
        _keep_inside_arena(model, state, leaf, chasing_mask)
    if free_mask != chasing_mask:
        _stop_or_retreat(state, leaf, free_mask & ~chasing_mask)


@kernel
def _measure_targets(leaf: Leaf) -> None:
    offset = narrow(load(leaf.target_position) - load(leaf.position))
    store(leaf.target_direction, normalize(offset, load(leaf.heading)))
    store(leaf.target_distance, length(offset))


@kernel
def _start_breakaways(model: Model, state: State, leaf: Leaf, lane_mask: int) -> None:
    """Nudge each ship of `lane_mask` that has come too close to its target. `set_target` sets that distance."""
    is_too_close = load(leaf.target_distance) < load(leaf.breakaway_distance)
    for lane in iterate_bits(to_bitmask(is_too_close & (load(leaf.breakaway_ticks) == 0)) & lane_mask):
        _nudge_ship(model, state, state.ships[leaf.ship_ids[lane]], leaf)


@kernel
def _nudge_ship(model: Model, state: State, ship: Ship, leaf: Leaf) -> None:
    """Turn away from the target, to the side that the ship is already moving toward."""
    profile = get_profile(model, ship)
    direction = load_lane(leaf.target_direction, ship.lane)
    lateral_speed = cross(direction, get_velocity(state, ship) - get_velocity(state, state.ships[ship.target_id]))
    if abs(lateral_speed) < 1:  # m/s
        turns_left = draw_uniform(state.battle.tick_seed, ship.id, RandomStream.BREAKAWAY, 0) > 0.5
    else:
        turns_left = lateral_speed > 0
    rotation = profile.nudge_rotation if turns_left else profile.nudge_rotation.conjugate()
    store_lane(leaf.breakaway_course, ship.lane, rotate(direction, rotation))
    store_lane(leaf.breakaway_ticks, ship.lane, profile.breakaway_ticks)


@kernel
def _chase_targets(model: Model, state: State, leaf: Leaf, lane_mask: int) -> None:
    """Fly at the target, or continue a breakaway."""
    course, speed = _get_approach_course(state, leaf)
    is_receding = dot(load(leaf.velocity), course) < -MIN_TURN_AROUND_SPEED_SHARE * load(leaf.speed)
    approach_velocity = select(is_receding, _turn_around(leaf, course), scale(course, speed))
    breakaway_velocity, breakaway_heading = _continue_breakaway(leaf)
    is_breaking_away = load(leaf.breakaway_ticks) > 0
    store(leaf.desired_velocity, select(is_breaking_away, breakaway_velocity, approach_velocity))
    store(leaf.desired_heading, select(is_breaking_away, breakaway_heading, course))
    _brake_near_targets(model, state, leaf, lane_mask, ~(is_breaking_away | is_receding))
    _detour_if_blocked(state, leaf, lane_mask, course, speed)


@kernel
def _get_approach_course(state: State, leaf: Leaf) -> tuple[Vector32x8, Float32x8]:
    """Return the direction and speed at which each ship flies at its target: in formation until its side is engaged."""
    direction = load(leaf.target_direction)
    if state.sides[leaf.side].is_engaged:
        return direction, load(leaf.speed)
    formation_course = load(leaf.formation_course)
    is_in_formation = dot(formation_course, direction) > FORMATION_COSINE
    return select(is_in_formation, formation_course, direction), load(leaf.approach_speed)


@kernel
def _turn_around(leaf: Leaf, course: Vector32x8) -> Vector32x8:
    """Return the velocity that curves a ship back toward `course`, so that it does not stop and reverse."""
    return rotate_toward(load(leaf.velocity), course, narrow(broadcast(TURN_AROUND_ROTATION)))


@kernel
def _brake_near_targets(model: Model, state: State, leaf: Leaf, lane_mask: int, is_approaching: Mask8) -> None:
    is_near = load(leaf.target_distance) < load(leaf.braking_distance)
    for lane in iterate_bits(to_bitmask(is_near & is_approaching) & lane_mask):
        _limit_speed_to_stop(model, state, state.ships[leaf.ship_ids[lane]], leaf)


@kernel
def _limit_speed_to_stop(model: Model, state: State, ship: Ship, leaf: Leaf) -> None:
    """Slow a ship that approaches its target, so that it could stop short of that."""
    squadron = model.squadrons[ship.squadron_id]
    target = state.ships[ship.target_id]
    course = load_lane(leaf.desired_heading, ship.lane)
    distance = max(load_lane(leaf.target_distance, ship.lane) - squadron.avoidance_radius - target.radius, 0.0)
    max_speed = sqrt(2 * squadron.acceleration * distance) + max(dot(get_velocity(state, target), course), 0.0)
    if dot(load_lane(leaf.desired_velocity, ship.lane), course) > max_speed:
        store_lane(leaf.desired_velocity, ship.lane, scale(course, max_speed))


@kernel
def _continue_breakaway(leaf: Leaf) -> tuple[Vector32x8, Vector32x8]:
    """Return the velocity on the breakaway course, and a heading that stays on the target if a weapon needs that."""
    course = load(leaf.breakaway_course)
    direction = load(leaf.target_direction)
    distance = load(leaf.target_distance)
    speed = load(leaf.speed)
    is_aiming = distance <= load(leaf.aiming_range)
    # At full speed, a ship that turns slowly would never bring its arc onto the target.
    is_outside_arc = dot(load(leaf.heading), direction) < load(leaf.arc_cosine)
    aiming_speed = minimum(speed, MAX_AIMING_TURN_SHARE * load(leaf.turn_rate) * distance)
    return scale(course, select(is_aiming & is_outside_arc, aiming_speed, speed)), select(is_aiming, direction, course)


@kernel
def _detour_if_blocked(state: State, leaf: Leaf, lane_mask: int, course: Vector32x8, speed: Float32x8) -> None:
    """Break away if avoidance has slowed a ship for too long. It always turns right, so it works along a wall."""
    if state.battle.tick % SCAN_INTERVAL_TICKS:
        return
    velocity = load(leaf.velocity)
    half_speed = speed * 0.5
    is_blocked = (load(leaf.steering_thrust_share) < 1) & (dot(velocity, velocity) < half_speed * half_speed)
    ticks = load(leaf.blocked_ticks)
    ticks = select(dot(velocity, course) > half_speed, 0.0, select(is_blocked, ticks + SCAN_INTERVAL_TICKS, ticks))
    is_on_course = from_bitmask(lane_mask) & (load(leaf.breakaway_ticks) == 0)
    store_masked(leaf.blocked_ticks, is_on_course, ticks)
    starts_detour = is_on_course & (ticks >= MAX_BLOCKED_TICKS)
    if to_bitmask(starts_detour):
        store_masked(leaf.blocked_ticks, starts_detour, 0.0)
        store_masked(leaf.breakaway_course, starts_detour, rotate(course, DETOUR_ROTATION))
        store_masked(leaf.breakaway_ticks, starts_detour, DETOUR_TICKS)


@kernel
def follow_course(state: State, leaf: Leaf, lane_mask: int, course: Vector32x8, speed: Float32x8) -> None:
    """Fly along the unit vector `course` at `speed` m/s, with a detour if the ship is blocked."""
    heading = select(load(leaf.breakaway_ticks) > 0, load(leaf.breakaway_course), course)
    store_masked(leaf.desired_velocity, from_bitmask(lane_mask), scale(heading, speed))
    store_masked(leaf.desired_heading, from_bitmask(lane_mask), heading)
    _detour_if_blocked(state, leaf, lane_mask, course, speed)


@kernel
def _stop_or_retreat(state: State, leaf: Leaf, lane_mask: int) -> None:
    store_masked(leaf.desired_velocity, from_bitmask(lane_mask), 0j)
    store_masked(leaf.desired_heading, from_bitmask(lane_mask), load(leaf.heading))
    if lane_mask & leaf.retreat_mask:
        course = narrow(broadcast(state.sides[leaf.side].retreat_course))
        follow_course(state, leaf, lane_mask & leaf.retreat_mask, course, load(leaf.speed))


@kernel
def _keep_inside_arena(model: Model, state: State, leaf: Leaf, lane_mask: int) -> None:
    arena_radius = model.settings.arena_radius
    for lane in iterate_bits(lane_mask & leaf.near_edge_mask):
        ship = state.ships[leaf.ship_ids[lane]]
        if dot(ship.position, ship.position) > arena_radius * arena_radius:
            store_lane(leaf.desired_velocity, lane, scale(ship.position, -ship.speed / length(ship.position)))
            store_lane(leaf.breakaway_ticks, lane, 0.0)


@kernel
def _mark_ships_near_edge(model: Model, state: State) -> None:
    """Find the ships that could be outside the arena before the next scan."""
    max_travel = model.settings.max_speed * SCAN_INTERVAL_TICKS * TICK_SECONDS
    safe_radius = max(0.999 * model.settings.arena_radius - max_travel, 0.0)
    for leaf_id in get_worker_leaf_ids(state):
        leaf = state.leaves[leaf_id]
        position = load(leaf.scan_position)
        leaf.near_edge_mask = to_bitmask(dot(position, position) >= safe_radius * safe_radius)
