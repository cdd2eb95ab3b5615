"""Rules 1 and 2: each ship counts down, and at zero selects the enemy with the highest score."""

from fleetsim.constants import NO_INDEX, OrderKind, ShipStatus
from fleetsim.engine.columns import CURRENT_SPEED_COLUMN
from fleetsim.engine.geometry import length
from fleetsim.engine.jit import kernel, noinline_kernel, tactics_kernel
from fleetsim.engine.model import Model, get_profile
from fleetsim.engine.partition import get_worker_range
from fleetsim.engine.recording import is_recording, record_selection
from fleetsim.engine.rng import RandomStream, draw_uniform
from fleetsim.engine.scoring.branch_and_bound import find_best_enemy
from fleetsim.engine.scoring.target_load import adjust_target_load, recompute_target_load
from fleetsim.engine.ship import Ship
from fleetsim.engine.simd import FLOAT32_TOLERANCE, iterate_bits
from fleetsim.engine.spatial.bvh import get_side_leaves, refit_columns, refit_position_boxes, set_column
from fleetsim.engine.spatial.target_lanes import clear_target, set_target
from fleetsim.engine.state import State, get_active_ids, get_velocity
from fleetsim.engine.structs import get_rows
from fleetsim.engine.systems.lifecycle import is_available
from fleetsim.engine.weapons import select_main_weapon

CHUNK_SIZE = 64  # consecutive selections for one worker: neighbors share search hints, and small chunks balance load


@kernel
def decrement_countdowns(state: State) -> None:
    """Decrement each ship's countdown, and queue those that reach zero or whose target has left the field."""
    has_departures = state.battle.has_departures
    state.battle.has_departures = False
    queued_count = 0
    for ship_id in get_active_ids(state):
        ship = state.ships[ship_id]
        if has_departures and ship.target_id != NO_INDEX and state.ships[ship.target_id].status != ShipStatus.ALIVE:
            clear_target(state, ship)
            ship.countdown = 0
        ship.countdown -= 1
        is_due = ship.countdown <= 0
        state.retarget_queue[queued_count] = ship_id
        queued_count += is_due
    state.usage.retarget_count = queued_count


@tactics_kernel
def queue_swarm_followers(model: Model, state: State) -> None:
    """Move swarm followers to the end of the retarget queue, since they copy their leader's selection."""
    if not model.settings.has_swarms:
        return
    queued_count = 0
    for ship_id in get_rows(state.retarget_queue, 0, state.usage.retarget_count):
        state.retarget_queue[queued_count] = ship_id
        queued_count += _get_leader_id(state, state.ships[ship_id]) == ship_id
    for ship_id in get_active_ids(state):
        ship = state.ships[ship_id]
        leader = state.ships[_get_leader_id(state, ship)]
        if leader.id != ship_id and (leader.countdown <= 0 or leader.target_id != ship.target_id):
            state.retarget_queue[queued_count] = ship_id
            queued_count += 1
    state.usage.retarget_count = queued_count


@kernel
def _get_leader_id(state: State, ship: Ship) -> int:
    """Return the ship that selects for `ship`: its swarm's leader, or else itself."""
    squadron = state.squadrons[ship.squadron_id]
    is_follower = squadron.order == OrderKind.SWARM and not ship.is_retreating and squadron.leader_id != NO_INDEX
    return squadron.leader_id if is_follower and is_available(state.ships[squadron.leader_id]) else ship.id


@kernel
def refit_scored_columns(model: Model, state: State) -> None:
    """Refit the columns that scores read, in the BVH of each side that has an enemy in the retarget queue."""
    team_mask = 0
    for ship_id in get_rows(state.retarget_queue, 0, state.usage.retarget_count):
        team_mask |= 1 << state.ships[ship_id].team
    first_side, end_side = get_worker_range(state, len(model.sides))
    for side in range(first_side, end_side):
        if team_mask and model.settings.column_mask >> CURRENT_SPEED_COLUMN & 1:
            _update_current_speeds(model, state, side)
        if team_mask & ~state.sides[side].team_bit:
            refit_position_boxes(model, state, side)
            refit_columns(model, state, side, model.settings.bounded_column_mask)


@noinline_kernel
def _update_current_speeds(model: Model, state: State, side: int) -> None:
    """Set the column `current_speed`. Within rounding of a ship's maximum, it is exactly that."""
    for leaf in get_side_leaves(model, state, side):
        for lane in iterate_bits(leaf.live_mask):
            ship = state.ships[leaf.ship_ids[lane]]
            speed = length(get_velocity(state, ship))
            set_column(
                state, ship, CURRENT_SPEED_COLUMN, ship.speed if speed > ship.speed * (1 - FLOAT32_TOLERANCE) else speed
            )


@kernel
def select_independent_targets(model: Model, state: State) -> None:
    """Select for the queued ships whose scores depend on no other selection. These can run in any order."""
    queued_count = state.usage.retarget_count
    for chunk_start in range(state.worker.index * CHUNK_SIZE, queued_count, len(state.workers) * CHUNK_SIZE):
        for index in range(chunk_start, min(chunk_start + CHUNK_SIZE, queued_count)):
            ship = state.ships[state.retarget_queue[index]]
            if not model.sides[ship.side].target_load_column_mask and _get_leader_id(state, ship) == ship.id:
                _set_selection(model, state, ship, find_best_enemy(model, state, ship, get_profile(model, ship)))


@kernel
def finish_selections(model: Model, state: State) -> None:
    """Make the remaining selections in queue order, restart the countdowns, and set the new targets."""
    previous_side = NO_INDEX
    for ship_id in get_rows(state.retarget_queue, 0, state.usage.retarget_count):
        ship = state.ships[ship_id]
        if ship.side != previous_side and model.sides[ship.side].target_load_column_mask:
            recompute_target_load(model, state, ship)
        previous_side = ship.side
        _finish_selection(model, state, ship)
    # Targets change only now, so that no side gains by selecting later.
    for ship_id in get_rows(state.retarget_queue, 0, state.usage.retarget_count):
        ship = state.ships[ship_id]
        ship.aim_time = 0
        set_target(model, state, ship, ship.selected_id)


@kernel
def _finish_selection(model: Model, state: State, ship: Ship) -> None:
    profile = get_profile(model, ship)
    leader = state.ships[_get_leader_id(state, ship)]
    is_follower = leader.id != ship.id
    ship.countdown = profile.retarget_ticks
    if is_follower:
        ship.countdown = leader.countdown
    elif state.battle.tick == 0:
        share = draw_uniform(state.battle.tick_seed, ship.id, RandomStream.FIRST_COUNTDOWN, 0)
        ship.countdown = 1 + int(share * profile.retarget_ticks)
    reads_target_load = model.sides[ship.side].target_load_column_mask != 0
    if reads_target_load:
        adjust_target_load(model, state, ship, ship.target_id, -1)
    if is_follower:
        _set_selection(model, state, ship, leader.selected_id)
    elif reads_target_load:
        _set_selection(model, state, ship, find_best_enemy(model, state, ship, profile))
    if is_recording(state) and ship.selected_id != NO_INDEX:
        record_selection(model, state, ship, profile, leader.id)
    if reads_target_load:
        adjust_target_load(model, state, ship, ship.selected_id, 1)


@kernel
def _set_selection(model: Model, state: State, ship: Ship, enemy_id: int) -> None:
    ship.selected_id = enemy_id
    if enemy_id != NO_INDEX:
        ship.last_selected_id = enemy_id
        select_main_weapon(model, state, ship, state.ships[enemy_id])
