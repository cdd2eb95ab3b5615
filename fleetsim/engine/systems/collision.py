"""The narrow phase: finds the ships that touched in this tick, and queues their collision damage."""

from fleetsim.constants import NO_INDEX, TICK_SECONDS, ShipStatus
from fleetsim.engine.geometry import dot, find_closest_approach, length, quantize, scale
from fleetsim.engine.jit import kernel, noinline_kernel
from fleetsim.engine.ship import Ship
from fleetsim.engine.sort import sort_in_place
from fleetsim.engine.spatial.broadphase import get_worker_pairs
from fleetsim.engine.state import Hit, State, get_lane_ship, get_velocity
from fleetsim.engine.structs import StructArray
from fleetsim.engine.systems.damage import queue_hit

FULL_DAMAGE_SPEED = 300.0  # m/s; closing at this speed deals both ships the smaller of their full hulls


@kernel
def detect_collisions(state: State) -> None:
    """Queue a hit on both ships of each pair that was apart before this tick's move and touched during it."""
    for worker in state.workers:
        for pair in get_worker_pairs(state, worker):
            _test_pair(state, get_lane_ship(state, pair.first_lane_id), get_lane_ship(state, pair.second_lane_id))
    if state.usage.hit_count > 2:
        _sort_hits(state)


@kernel
def _test_pair(state: State, ship: Ship, other: Ship) -> None:
    relative_velocity = get_velocity(state, other) - get_velocity(state, ship)
    start_offset = other.position - ship.position - scale(relative_velocity, TICK_SECONDS)
    _, closest_offset = find_closest_approach(start_offset, relative_velocity, TICK_SECONDS)
    contact_distance = ship.radius + other.radius
    has_touched = (
        dot(closest_offset, closest_offset) <= contact_distance * contact_distance < dot(start_offset, start_offset)
    )
    if has_touched and ship.status == ShipStatus.ALIVE and other.status == ShipStatus.ALIVE:
        closing_speed = -dot(start_offset, relative_velocity) / length(start_offset)
        damage = quantize(min(ship.max_hull, other.max_hull) * closing_speed / FULL_DAMAGE_SPEED)
        queue_hit(state, ship.id, other.id, NO_INDEX, damage, True)
        queue_hit(state, other.id, ship.id, NO_INDEX, damage, True)


@noinline_kernel
def _sort_hits(state: State) -> None:
    """Sort by target and ship. The pairs' order depends on the worker count, and would affect very large sums."""
    sort_in_place(state.hits, state.usage.hit_count, _compare_and_swap_hits)


@kernel
def _compare_and_swap_hits(hits: StructArray[Hit], earlier: int, later: int) -> bool:
    a = hits[earlier]
    b = hits[later]
    if (a.target_id, a.ship_id) < (b.target_id, b.ship_id):
        return False
    a.target_id, b.target_id = b.target_id, a.target_id
    a.ship_id, b.ship_id = b.ship_id, a.ship_id
    a.damage, b.damage = b.damage, a.damage
    return True
