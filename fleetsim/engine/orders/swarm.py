"""`swarm`: a squadron fans out into a ring of slots around its leader's target, and closes from all sides."""

from fleetsim.constants import OrderKind
from fleetsim.engine.geometry import (
    DEGREES_PER_RADIAN,
    clamp,
    compute_angle,
    cross,
    dot,
    length,
    normalize,
    rotate,
    scale,
    to_direction,
)
from fleetsim.engine.jit import kernel, noinline_kernel
from fleetsim.engine.model import Model
from fleetsim.engine.order_state import SquadronState
from fleetsim.engine.orders.search import compute_expiry_tick
from fleetsim.engine.ship import Ship
from fleetsim.engine.sort import sort_in_place
from fleetsim.engine.spatial.terrain import is_inside_rock, is_line_clear
from fleetsim.engine.state import State, get_heading, get_velocity
from fleetsim.engine.structs import FloatArray, IntArray, get_rows
from fleetsim.engine.systems.lifecycle import is_available
from fleetsim.engine.systems.navigation import clear_waypoint, set_waypoint

MAX_ORBIT_STEP = 35.0  # degrees around the target from a ship to its waypoint, so that it never crosses the ring
MIN_FAN_RADIUS_SHARE = 0.9  # of its ships' mean distance from the target
MIN_SPACING_RADII = 6.0  # avoidance radii between neighbors
CROWDING_FACTOR = 3.0  # a swarm with this many times too many ships for one row keeps its depth
MIN_LEADER_SPEED_SHARE = 0.05
MAX_LAG_DEGREES = 60.0  # with this much of the fan still to open, the leader is at its slowest
ORBIT_RADIUS_SHARE = 0.5  # of the distance from the ring to the leader, at which it circles to its sector

_MAX_ORBIT_ROTATION = to_direction(MAX_ORBIT_STEP)


@noinline_kernel
def execute_swarm(model: Model, state: State, squadron_id: int) -> None:
    """Set the waypoints of a swarm whose leader has a target. Swarms with the same target each take one sector."""
    squadron = state.squadrons[squadron_id]
    order = model.orders[squadron_id]
    target = state.ships[state.ships[squadron.leader_id].target_id]
    swarm_count, sector, mean_direction = _assign_sector(model, state, squadron_id, target)
    if (target.id, swarm_count) != (squadron.target_id, squadron.swarm_count):
        squadron.target_id = target.id
        squadron.swarm_count = swarm_count
        squadron.swarm_axis = rotate(mean_direction, to_direction(360 * (sector - (swarm_count - 1) / 2) / swarm_count))
        squadron.fan_expiry_tick = compute_expiry_tick(model, state, squadron, target.position)
        _assign_slots(model, state, squadron_id, target)
    _compact_slots(state, squadron, get_rows(state.swarm_slots, order.first_ship, order.end_ship))
    ship_ids = get_rows(state.swarm_slots, order.first_ship, order.first_ship + squadron.slot_count)
    leader = state.ships[squadron.leader_id]
    distance = length(leader.position - target.position)
    sector_error = (
        _compute_signed_angle(squadron.swarm_axis, leader.position - target.position) if swarm_count > 1 else 0.0
    )
    axis = rotate(
        squadron.swarm_axis, to_direction(sector_error - clamp(sector_error, -MAX_ORBIT_STEP, MAX_ORBIT_STEP))
    )
    ring_radius = order.swarm_ring_share * distance
    lag = _expand_fan(
        model, state, squadron, ship_ids, axis, ring_radius, model.squadrons[squadron_id].avoidance_radius
    )
    if state.battle.tick >= squadron.fan_expiry_tick:  # rocks or neighbors can stop the fan from opening
        lag = 0.0
    if abs(sector_error) > MAX_ORBIT_STEP:
        orbit_radius = distance * (order.swarm_ring_share + ORBIT_RADIUS_SHARE * (1 - order.swarm_ring_share))
        _set_orbit_waypoint(
            state, leader, target, squadron.swarm_axis, max(orbit_radius, 2 * leader.standoff), leader.speed
        )
    else:
        receding_speed = max(dot(get_velocity(state, target), normalize(target.position - leader.position, 0j)), 0.0)
        speed = leader.speed * clamp(1 - lag / MAX_LAG_DEGREES, MIN_LEADER_SPEED_SHARE, 1.0) + receding_speed
        _set_orbit_waypoint(state, leader, target, squadron.swarm_axis, leader.standoff, min(speed, leader.speed))
    for ship_id in ship_ids:  # a ship whose slot is blocked by a rock chases instead
        slot = state.move_commands[ship_id].slot
        if is_inside_rock(model, slot, model.settings.rock_clearance) or not is_line_clear(
            model, slot, target.position, 0.0
        ):
            clear_waypoint(state, state.ships[ship_id])


@kernel
def _expand_fan(
    model: Model,
    state: State,
    squadron: SquadronState,
    ship_ids: IntArray,
    axis: complex,
    ring_radius: float,
    avoidance_radius: float,
) -> float:
    """Space the ships evenly on an arc about `axis`, which opens as fast as its ends fly until it is the ring of slots.

    Return the degrees by which each end has still to open.
    """
    target = state.ships[squadron.target_id]
    leader = state.ships[squadron.leader_id]
    middle = len(ship_ids) // 2
    first_angle = abs(_compute_signed_angle(axis, state.ships[ship_ids[0]].position - target.position))
    last_angle = abs(_compute_signed_angle(axis, state.ships[ship_ids[-1]].position - target.position))
    final_half_angle = 360 * middle / (len(ship_ids) * squadron.swarm_count)
    half_angle = min((first_angle + last_angle) / 2 + MAX_ORBIT_STEP / 2, final_half_angle)
    mean_distance = 0.0
    for ship_id in ship_ids:
        mean_distance += length(state.ships[ship_id].position - target.position) / len(ship_ids)
    is_ring_blocked = is_inside_rock(model, target.position, max(ring_radius, leader.standoff))
    if is_ring_blocked or _is_fan_blocked(model, target, scale(axis, mean_distance), half_angle):
        half_angle = final_half_angle  # or the leader would wait forever for an end that a rock blocks
    spaced_radius = MIN_SPACING_RADII * avoidance_radius * middle * DEGREES_PER_RADIAN / max(half_angle, 1e-9)
    fan_radius = clamp(spaced_radius, MIN_FAN_RADIUS_SHARE * mean_distance, mean_distance)
    fan_radius = min(fan_radius, 1.3 * length(leader.position - target.position))
    depth_share = 1.0 if spaced_radius > CROWDING_FACTOR * mean_distance else 0.0
    direction = rotate(axis, to_direction(-half_angle))
    direction_step = to_direction(half_angle / max(middle, 1))
    slot_direction = rotate(squadron.swarm_axis, to_direction(-final_half_angle))
    slot_step = to_direction(final_half_angle / max(middle, 1))
    for ship_id in ship_ids:
        ship = state.ships[ship_id]
        slot_radius = max(ring_radius, ship.standoff)
        row_radius = fan_radius + depth_share * (length(ship.position - target.position) - mean_distance)
        radius = slot_radius if half_angle == final_half_angle else max(slot_radius, row_radius)
        _set_orbit_waypoint(state, ship, target, direction, radius, ship.speed)
        state.move_commands[ship_id].slot = target.position + scale(slot_direction, slot_radius)
        direction = rotate(direction, direction_step)
        slot_direction = rotate(slot_direction, slot_step)
    return final_half_angle - half_angle


@kernel
def _is_fan_blocked(model: Model, target: Ship, middle_offset: complex, half_angle: float) -> bool:
    """Return whether either end of an arc around `target` is in a rock."""
    rotation = to_direction(half_angle)
    left_end = target.position + rotate(middle_offset, rotation)
    right_end = target.position + rotate(middle_offset, rotation.conjugate())
    clearance = model.settings.rock_clearance
    return is_inside_rock(model, left_end, clearance) or is_inside_rock(model, right_end, clearance)


@kernel
def _set_orbit_waypoint(
    state: State, ship: Ship, target: Ship, direction: complex, radius: float, speed: float
) -> None:
    """Send a ship toward `radius` meters from the target along `direction`, by at most `MAX_ORBIT_STEP` around it."""
    current = normalize(ship.position - target.position, direction)
    if dot(current, direction) < _MAX_ORBIT_ROTATION.real:
        direction = rotate(
            current, _MAX_ORBIT_ROTATION if cross(current, direction) > 0 else _MAX_ORBIT_ROTATION.conjugate()
        )
    set_waypoint(state, ship, target.position + scale(direction, radius), get_velocity(state, target), speed, True)


@kernel
def _assign_sector(model: Model, state: State, squadron_id: int, target: Ship) -> tuple[int, int, complex]:
    """Return the number of the side's swarms on `target`, this one's index by angle, and their mean direction."""
    side = model.sides[model.squadrons[squadron_id].side]
    first_id = state.ships[side.first_ship].squadron_id
    end_id = state.ships[side.end_ship - 1].squadron_id + 1
    swarm_count = 0
    direction_sum = 0j
    for other in get_rows(state.squadrons, first_id, end_id):
        if _is_swarming(state, other, target):
            swarm_count += 1
            direction_sum += normalize(other.centroid - target.position, 0j)
    mean_direction = normalize(direction_sum, -get_heading(state, target))
    sector = 0
    if swarm_count > 1:
        angle = _compute_signed_angle(mean_direction, state.squadrons[squadron_id].centroid - target.position)
        for other_id in range(first_id, end_id):
            if _is_swarming(state, state.squadrons[other_id], target):
                other_angle = _compute_signed_angle(
                    mean_direction, state.squadrons[other_id].centroid - target.position
                )
                sector += (other_angle, other_id) < (angle, squadron_id)
    return swarm_count, sector, mean_direction


@kernel
def _is_swarming(state: State, squadron: SquadronState, target: Ship) -> bool:
    is_swarm = squadron.order == OrderKind.SWARM and squadron.available_count > 0
    return is_swarm and state.ships[squadron.leader_id].target_id == target.id


@kernel
def _compute_signed_angle(axis: complex, offset: complex) -> float:
    """Return the counterclockwise angle from `axis` to `offset`, from -180 to 180 degrees."""
    degrees = compute_angle(dot(axis, offset), cross(axis, offset))
    return degrees if cross(axis, offset) >= 0 else -degrees


@kernel
def _assign_slots(model: Model, state: State, squadron_id: int, target: Ship) -> None:
    """Give the ships slots in the order of their angles around the target, so that no two paths cross."""
    squadron = state.squadrons[squadron_id]
    order = model.orders[squadron_id]
    ship_ids = get_rows(state.swarm_slots, order.first_ship, order.end_ship)
    axis = normalize(squadron.centroid - target.position, squadron.swarm_axis)
    squadron.slot_count = 0
    for ship in get_rows(state.ships, order.first_ship, order.end_ship):
        if is_available(ship):
            ship_ids[squadron.slot_count] = ship.id
            state.sort_keys[ship.id] = _compute_signed_angle(axis, ship.position - target.position)
            squadron.slot_count += 1
    sort_in_place((ship_ids, state.sort_keys), squadron.slot_count, _compare_and_swap_by_key)


@kernel
def _compact_slots(state: State, squadron: SquadronState, ship_ids: IntArray) -> None:
    """Drop the ships that are no longer available, keeping the order. The one in the middle becomes the leader."""
    kept_count = 0
    for ship_id in get_rows(ship_ids, 0, squadron.slot_count):
        ship_ids[kept_count] = ship_id
        kept_count += is_available(state.ships[ship_id])
    squadron.slot_count = kept_count
    squadron.leader_id = ship_ids[kept_count // 2]


@kernel
def _compare_and_swap_by_key(arrays: tuple[IntArray, FloatArray], earlier: int, later: int) -> bool:
    ids, keys = arrays
    if keys[ids[earlier]] <= keys[ids[later]]:
        return False
    ids[earlier], ids[later] = ids[later], ids[earlier]
    return True
