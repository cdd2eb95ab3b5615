"""Rule 3 for ships that have a waypoint: steer toward it, within the terrain's speed limit."""

from fleetsim.constants import TICK_SECONDS
from fleetsim.engine.geometry import clamp_length, dot, length, normalize, scale
from fleetsim.engine.jit import kernel, tactics_kernel
from fleetsim.engine.leaf import Leaf
from fleetsim.engine.model import Model
from fleetsim.engine.partition import get_worker_leaf_ids
from fleetsim.engine.simd import (
    Float32x8,
    Mask8,
    Vector32x8,
    from_bitmask,
    load,
    minimum,
    narrow,
    select,
    sqrt,
    store,
    store_masked,
    to_bitmask,
    widen,
)
from fleetsim.engine.state import State
from fleetsim.engine.systems.steering import follow_course

BRAKING_SHARE = 0.7  # of its acceleration, which leaves some for avoidance
ARRIVAL_GAIN = 1.5  # 1/s; near its waypoint, a ship's speed is this times its distance
MIN_TURNING_SPEED_SHARE = 0.1  # of its maximum; a slower ship keeps its heading


@tactics_kernel
def follow_waypoints(model: Model, state: State) -> None:
    """Steer every ship that has a waypoint, and apply the terrain's speed limit to all ships."""
    for leaf_id in get_worker_leaf_ids(state):
        leaf = state.leaves[leaf_id]
        if leaf.waypoint_mask:
            _steer_to_waypoints(state, leaf)
            _turn_to_targets(leaf)
        if leaf.is_slowed:
            speed_factor = load(leaf.terrain_speed_factor)
            slow_velocity = clamp_length(load(leaf.desired_velocity), load(leaf.speed) * speed_factor)
            store_masked(leaf.desired_velocity, speed_factor < 1, slow_velocity)


@kernel
def _steer_to_waypoints(state: State, leaf: Leaf) -> None:
    offset = narrow(load(leaf.waypoint) - load(leaf.position))
    direction = normalize(offset, load(leaf.heading))
    distance = length(offset)
    max_speed = load(leaf.waypoint_speed)
    waypoint_velocity = load(leaf.waypoint_velocity)
    arriving_mask = leaf.waypoint_mask & leaf.stopping_mask
    if arriving_mask:
        closing_speed = minimum(sqrt(2 * BRAKING_SHARE * load(leaf.acceleration) * distance), ARRIVAL_GAIN * distance)
        arriving_mask &= to_bitmask((closing_speed < max_speed) | (dot(waypoint_velocity, waypoint_velocity) > 0))
        _set_arrival_commands(leaf, from_bitmask(arriving_mask), direction, closing_speed)
    if arriving_mask != leaf.waypoint_mask:
        follow_course(state, leaf, leaf.waypoint_mask & ~arriving_mask, direction, max_speed)
    store(leaf.waypoint, load(leaf.waypoint) + widen(scale(waypoint_velocity, TICK_SECONDS)))


@kernel
def _set_arrival_commands(leaf: Leaf, is_arriving: Mask8, direction: Vector32x8, closing_speed: Float32x8) -> None:
    """Match the waypoint's velocity, and close on it at `closing_speed`."""
    max_speed = load(leaf.waypoint_speed)
    velocity = load(leaf.waypoint_velocity) + scale(direction, minimum(closing_speed, 2 * max_speed))
    course = normalize(velocity, velocity)
    speed = minimum(length(velocity), max_speed)
    is_turning = speed > MIN_TURNING_SPEED_SHARE * load(leaf.speed)
    store_masked(leaf.desired_velocity, is_arriving, scale(course, speed))
    store_masked(leaf.desired_heading, is_arriving, select(is_turning, course, load(leaf.heading)))


@kernel
def _turn_to_targets(leaf: Leaf) -> None:
    """Set the desired heading toward the target, if that is nearly in range."""
    is_near = load(leaf.target_distance) < load(leaf.facing_range)
    has_target = from_bitmask(leaf.waypoint_mask & leaf.target_mask)
    store_masked(leaf.desired_heading, has_target & is_near, load(leaf.target_direction))
