"""`flank`: a squadron approaches by way of a turning point that is halfway to its goal and off to one side."""

from enum import IntEnum

from fleetsim.constants import LARGE_FINITE, NO_INDEX, OrderKind, ShipStatus
from fleetsim.engine.geometry import clamp_length, cross, dot, length, normalize, rotate
from fleetsim.engine.jit import kernel, noinline_kernel
from fleetsim.engine.model import Model
from fleetsim.engine.order_state import SquadronState
from fleetsim.engine.orders.search import compute_expiry_tick, get_default_goal, has_arrived
from fleetsim.engine.ship import Ship, is_visible
from fleetsim.engine.state import State
from fleetsim.engine.structs import get_rows
from fleetsim.engine.systems.lifecycle import is_available
from fleetsim.engine.systems.navigation import (
    clamp_to_free_space,
    get_cruise_speed,
    get_formation_slot,
    mark_travel_progress,
    set_waypoint,
)

MIN_TURNING_POINT_RANGES = 1.5  # its distance from the goal, as a multiple of the leader's range
MIN_NEW_FORCE_DISTANCE = 600.0  # m from the current goal, at which a new contact is a different force


class FlankStage(IntEnum):
    """What a squadron is flanking."""

    NOT_STARTED = 0
    DEFAULT_GOAL = 1
    ENEMY_SHIP = 2


@noinline_kernel
def execute_flank(model: Model, state: State, squadron_id: int) -> bool:
    """Send a squadron to its turning point, and return whether it did. Once the flank is complete, it chases."""
    squadron = state.squadrons[squadron_id]
    order = model.orders[squadron_id]
    leader = state.ships[squadron.leader_id]
    _update_flank_target(model, state, squadron_id)
    if squadron.is_flank_complete:
        return False
    squadron.goal = _get_goal(state, squadron)
    turning_point = clamp_to_free_space(
        model, state, leader.side, _get_turning_point(squadron, leader, order.flank_width)
    )
    squadron.is_flank_complete = (
        has_arrived(squadron, turning_point)
        or _has_passed_turning_point(squadron, order.flank_width)
        or state.battle.tick >= squadron.flank_expiry_tick
        or _is_within_standoff(state, leader)
    )
    if squadron.is_flank_complete:
        return False
    for ship in get_rows(state.ships, order.first_ship, order.end_ship):
        if is_available(ship):
            slot = get_formation_slot(model, state, ship, turning_point, LARGE_FINITE)
            set_waypoint(state, ship, slot, 0j, get_cruise_speed(model, state, ship), False)
    mark_travel_progress(state, leader)
    return True


@kernel
def _get_goal(state: State, squadron: SquadronState) -> complex:
    return squadron.goal if squadron.target_id == NO_INDEX else state.ships[squadron.target_id].position


@kernel
def _get_turning_point(squadron: SquadronState, leader: Ship, width: float) -> complex:
    """The point stays halfway from the flank's origin, so it moves inward as the enemy advances."""
    distance = length(squadron.goal - squadron.flank_origin) * length(complex(0.5, width))
    return squadron.goal + clamp_length(squadron.flank_offset, max(distance, MIN_TURNING_POINT_RANGES * leader.range))


@kernel
def _has_passed_turning_point(squadron: SquadronState, width: float) -> bool:
    """Return whether the squadron has circled its goal by as large an angle as the turning point."""
    offset = squadron.centroid - squadron.goal
    return dot(offset, squadron.flank_offset) > 0 and cross(offset, squadron.flank_offset) * width >= 0


@kernel
def _is_within_standoff(state: State, ship: Ship) -> bool:
    return ship.target_id != NO_INDEX and length(state.ships[ship.target_id].position - ship.position) < ship.standoff


@kernel
def _update_flank_target(model: Model, state: State, squadron_id: int) -> None:
    """Replace a lost target, and start a new flank at the first contact or at that of a different force."""
    squadron = state.squadrons[squadron_id]
    leader = state.ships[squadron.leader_id]
    contact_id = state.sides[leader.side].new_contact_id
    if squadron.target_id != NO_INDEX:
        target = state.ships[squadron.target_id]
        if target.status != ShipStatus.ALIVE or not is_visible(target, leader):
            squadron.target_id = leader.target_id
    if squadron.flank_stage != FlankStage.ENEMY_SHIP and leader.target_id != NO_INDEX:
        _start_flank(model, state, squadron_id, leader.target_id)
    elif squadron.flank_stage == FlankStage.NOT_STARTED:
        _start_flank(model, state, squadron_id, NO_INDEX)
    elif contact_id != NO_INDEX and _should_divert(model, state, squadron_id, state.ships[contact_id].position):
        _start_flank(model, state, squadron_id, contact_id)


@kernel
def _should_divert(model: Model, state: State, squadron_id: int, position: complex) -> bool:
    """Return whether `position` is a different force, and the squadron is in the nearer half of the flankers."""
    squadron = state.squadrons[squadron_id]
    flanker_count = 0
    nearer_count = 0
    for other_id, other in enumerate(state.squadrons):
        is_same_side = model.squadrons[other_id].side == model.squadrons[squadron_id].side
        if other.order == OrderKind.FLANK and other.available_count and is_same_side:
            flanker_count += 1
            nearer_count += (length(other.centroid - position), other_id) < (
                length(squadron.centroid - position),
                squadron_id,
            )
    is_new_force = length(position - _get_goal(state, squadron)) > MIN_NEW_FORCE_DISTANCE
    return nearer_count < max(flanker_count // 2, 1) and is_new_force


@kernel
def _start_flank(model: Model, state: State, squadron_id: int, target_id: int) -> None:
    """Plan a flank of `target_id`, or of the default goal. Left and right are as seen from the side's spawn point."""
    squadron = state.squadrons[squadron_id]
    side = model.squadrons[squadron_id].side
    squadron.goal = get_default_goal(model, state, side) if target_id == NO_INDEX else state.ships[target_id].position
    backward = normalize(state.sides[side].spawn_position - squadron.goal, state.sides[side].retreat_course)
    half_distance = length(squadron.centroid - squadron.goal) / 2
    lateral_distance = -2 * half_distance * model.orders[squadron_id].flank_width
    squadron.flank_offset = rotate(backward, complex(half_distance, lateral_distance))
    squadron.flank_origin = squadron.centroid
    squadron.flank_stage = FlankStage.DEFAULT_GOAL.value if target_id == NO_INDEX else FlankStage.ENEMY_SHIP.value
    squadron.target_id = target_id
    squadron.flank_expiry_tick = compute_expiry_tick(model, state, squadron, squadron.goal + squadron.flank_offset)
    squadron.is_flank_complete = False
