"""Rule 3 for squadrons with orders: in each scan, update their state and run the behavior of each one's order."""

from fleetsim.constants import LARGE_FINITE, NO_INDEX, OrderKind
from fleetsim.engine.geometry import scale
from fleetsim.engine.jit import kernel, tactics_kernel
from fleetsim.engine.model import Model, get_profile
from fleetsim.engine.order_state import SquadronState
from fleetsim.engine.orders.cover import move_by_cover
from fleetsim.engine.orders.flank import execute_flank
from fleetsim.engine.orders.guard import execute_guard, has_order_expired, is_guard_order
from fleetsim.engine.orders.kite import execute_kite
from fleetsim.engine.orders.search import update_search_goal
from fleetsim.engine.orders.swarm import execute_swarm
from fleetsim.engine.ship import Ship
from fleetsim.engine.state import State, get_live_leaf_ids, get_velocity
from fleetsim.engine.structs import get_rows
from fleetsim.engine.systems.lifecycle import is_available
from fleetsim.engine.systems.navigation import get_cruise_speed, get_formation_slot, mark_travel_progress, set_waypoint


@tactics_kernel
def update_squadrons(model: Model, state: State) -> None:
    """Replace each squadron's leader if it is no longer available, and measure those that an order reads."""
    for squadron_id, squadron in enumerate(state.squadrons):
        order = model.orders[squadron_id]
        if squadron.leader_id == NO_INDEX and not state.squadron_active_counts[squadron_id]:
            continue
        if not _has_leader(state, squadron) or squadron.order != OrderKind.CHASE or order.is_escorted:
            _measure_squadron(model, state, squadron_id)


@kernel
def _has_leader(state: State, squadron: SquadronState) -> bool:
    return squadron.leader_id != NO_INDEX and is_available(state.ships[squadron.leader_id])


@kernel
def _measure_squadron(model: Model, state: State, squadron_id: int) -> None:
    """Recompute a squadron's count, centroids, mean velocity and leader from its available ships."""
    squadron = state.squadrons[squadron_id]
    order = model.orders[squadron_id]
    first_id = NO_INDEX
    count = 0
    position_sum = 0j
    initial_position_sum = 0j
    velocity_sum = 0j
    for ship in get_rows(state.ships, order.first_ship, order.end_ship):
        if is_available(ship):
            first_id = ship.id if first_id == NO_INDEX else first_id
            count += 1
            position_sum += ship.position
            initial_position_sum += model.ships[ship.id].position
            velocity_sum += get_velocity(state, ship)
    squadron.available_count = count
    if not _has_leader(state, squadron):
        squadron.leader_id = first_id
    if count:
        squadron.centroid = scale(position_sum, 1 / count)
        squadron.initial_centroid = scale(initial_position_sum, 1 / count)
        squadron.velocity = scale(velocity_sum, 1 / count)


@tactics_kernel
def execute_orders(model: Model, state: State) -> None:
    """Replace every ship's waypoint with the one that its order sets, if any."""
    for leaf_id in get_live_leaf_ids(state):
        state.leaves[leaf_id].waypoint_mask = 0
    for squadron_id, squadron in enumerate(state.squadrons):
        if squadron.leader_id != NO_INDEX and model.squadrons[squadron_id].speed > 0:
            _execute_squadron_order(model, state, squadron_id, squadron)


@kernel
def _execute_squadron_order(model: Model, state: State, squadron_id: int, squadron: SquadronState) -> None:
    leader = state.ships[squadron.leader_id]
    has_target = leader.target_id != NO_INDEX
    squadron.is_searching &= not has_target
    if has_order_expired(model, state, squadron_id):
        squadron.order = OrderKind.CHASE.value
    if squadron.order == OrderKind.CHASE and has_target and not get_profile(model, leader).takes_cover:
        return
    if is_guard_order(squadron.order):
        execute_guard(model, state, squadron_id)
    elif squadron.order == OrderKind.SWARM and has_target:
        execute_swarm(model, state, squadron_id)
    elif not (squadron.order == OrderKind.FLANK and execute_flank(model, state, squadron_id)):
        if not has_target:
            _measure_squadron(model, state, squadron_id)
            update_search_goal(model, state, squadron)
        order = model.orders[squadron_id]
        for ship in get_rows(state.ships, order.first_ship, order.end_ship):
            if is_available(ship):
                _execute_ship_order(model, state, ship, squadron)


@kernel
def _execute_ship_order(model: Model, state: State, ship: Ship, squadron: SquadronState) -> None:
    """Kite, move by cover or search. A ship that gets no waypoint chases."""
    if squadron.order == OrderKind.KITE and ship.target_id != NO_INDEX:
        execute_kite(model, state, ship)
        return
    enemy_position = squadron.goal if ship.target_id == NO_INDEX else state.ships[ship.target_id].position
    if get_profile(model, ship).takes_cover and move_by_cover(model, state, ship, enemy_position):
        return
    if ship.target_id == NO_INDEX:
        slot = get_formation_slot(model, state, ship, squadron.goal, LARGE_FINITE)
        set_waypoint(state, ship, slot, 0j, get_cruise_speed(model, state, ship), False)
        mark_travel_progress(state, ship)
