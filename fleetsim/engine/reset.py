"""Resets the state to the start of a battle. Rows are copied from templates, so nothing survives from the last one."""

from fleetsim.constants import LARGE_FINITE, MAX_TIME, NO_INDEX, EndingKind, ShipStatus
from fleetsim.engine.geometry import rotate
from fleetsim.engine.jit import kernel, tactics_kernel
from fleetsim.engine.model import Model, SpawnPoint, get_profile
from fleetsim.engine.order_state import MoveCommand, Sighting, SquadronState
from fleetsim.engine.rng import RandomStream, draw_uniform
from fleetsim.engine.ship import Ship, ShipStats
from fleetsim.engine.state import SideState, State
from fleetsim.engine.systems.lifecycle import activate_ship, rebuild_active_ids
from fleetsim.engine.systems.point_defense import update_point_defense_time
from fleetsim.engine.weapons import update_weapon_totals

MAX_DETOUR_SLOWDOWN = 0.35  # of its speed, when a ship chases around a rock

# Numba can compile a constant array but not a constant record, so each template is an array of one row.
_SIDE_TEMPLATE = SideState.from_rows([SideState.create_row(new_contact_id=NO_INDEX)])
_STATS_TEMPLATE = ShipStats.from_rows(
    [ShipStats.create_row(departure_tick=NO_INDEX, killer_id=NO_INDEX, min_goal_distance=LARGE_FINITE)]
)
_SQUADRON_TEMPLATE = SquadronState.from_rows([SquadronState.create_row(leader_id=NO_INDEX, target_id=NO_INDEX)])
_SIGHTING_TEMPLATE = Sighting.from_rows([Sighting.create_row()])
_MOVE_COMMAND_TEMPLATE = MoveCommand.from_rows(
    [
        MoveCommand.create_row(
            hex_center=complex(LARGE_FINITE, LARGE_FINITE),
            hex_entry_tick=NO_INDEX,
            min_enemy_distance=LARGE_FINITE,
            min_enemy_distance_tick=-MAX_TIME,
            visited_hexes=LARGE_FINITE,
        )
    ]
)


@kernel
def reset_battle(model: Model, state: State) -> None:
    """Deploy every side for the seed in `battle.tick_seed`."""
    battle = state.battle
    battle.ship_ticks = 0
    battle.last_progress_tick = 0
    battle.has_new_loss = False
    battle.has_goal_distances = False
    battle.last_arrival_tick = 0
    battle.shot_count = 0
    battle.has_departures = False
    battle.ending = EndingKind.UNDECIDED.value
    battle.winner = NO_INDEX
    battle.defeated_team_mask = 0
    state.usage.projectile_count = 0
    for squadron_id in range(len(state.squadron_active_counts)):
        state.squadron_active_counts[squadron_id] = 0
    for side in range(len(model.sides)):
        _spawn_side(model, state, side, model.spawn_points[_get_spawn_index(model, state, side)])
    rebuild_active_ids(model, state)
    if model.has_tactics:
        _reset_tactics(model, state)


@kernel
def _get_spawn_index(model: Model, state: State, side: int) -> int:
    """Return the side's own index or, with `shuffles_spawn_points`, its rank by a random draw."""
    if not model.settings.shuffles_spawn_points:
        return side
    draw = draw_uniform(state.battle.tick_seed, side, RandomStream.SPAWN_POINT, 0)
    rank = 0
    for other in range(len(model.sides)):
        rank += (draw_uniform(state.battle.tick_seed, other, RandomStream.SPAWN_POINT, 0), other) < (draw, side)
    return rank


@kernel
def _spawn_side(model: Model, state: State, side: int, spawn_point: SpawnPoint) -> None:
    side_row = model.sides[side]
    state.sides[side] = _SIDE_TEMPLATE[0]
    side_state = state.sides[side]
    side_state.spawn_position = spawn_point.position
    side_state.retreat_course = -spawn_point.facing
    side_state.team_bit = 1 << side_row.team
    for ship_id in range(side_row.first_ship, side_row.end_ship):
        state.ships[ship_id] = model.ships[ship_id]
        ship = state.ships[ship_id]
        ship.position = spawn_point.position + rotate(ship.position, spawn_point.facing)
        state.snapshots[ship_id] = model.snapshots[ship_id]
        state.snapshots[ship_id].heading = spawn_point.facing
        ship.target_id = NO_INDEX
        ship.selected_id = NO_INDEX
        _reset_mounts(model, state, ship)
        _reset_stats(state, ship)
        if ship.status == ShipStatus.DUE:
            side_state.pending_count += model.orders[ship.squadron_id].arrival_tick <= model.settings.max_ticks
        else:
            activate_ship(model, state, ship)


@kernel
def _reset_mounts(model: Model, state: State, ship: Ship) -> None:
    opportunism = get_profile(model, ship).opportunism
    for mount_id in range(ship.first_mount, ship.end_mount):
        state.mounts[mount_id] = model.mounts[mount_id]
        mount = state.mounts[mount_id]
        mount.ready_time = 0 if mount.ammo else MAX_TIME
        mount.scan_time = 0 if opportunism else MAX_TIME
    update_weapon_totals(model, state, ship)
    update_point_defense_time(model, state, ship)


@kernel
def _reset_stats(state: State, ship: Ship) -> None:
    records_all_scores = state.stats[ship.id].records_all_scores  # the driver sets it, perhaps before tick 0
    state.stats[ship.id] = _STATS_TEMPLATE[0]
    state.stats[ship.id].records_all_scores = records_all_scores
    state.stats[ship.id].min_health = ship.hull + state.snapshots[ship.id].shield


@tactics_kernel
def _reset_tactics(model: Model, state: State) -> None:
    for squadron_id in range(len(state.squadrons)):
        state.squadrons[squadron_id] = _SQUADRON_TEMPLATE[0]
        state.squadrons[squadron_id].order = model.orders[squadron_id].kind
    for ship_id in range(len(state.move_commands)):
        slowdown = MAX_DETOUR_SLOWDOWN * draw_uniform(state.battle.tick_seed, ship_id, RandomStream.DETOUR_SPEED, 0)
        state.move_commands[ship_id] = _MOVE_COMMAND_TEMPLATE[0]
        state.move_commands[ship_id].observer_id = ship_id
        state.move_commands[ship_id].detour_speed_factor = 1 - slowdown
    for index in range(len(state.sightings)):
        state.sightings[index] = _SIGHTING_TEMPLATE[0]
    for objective_id in range(len(state.hold_ticks)):
        state.hold_ticks[objective_id] = 0
