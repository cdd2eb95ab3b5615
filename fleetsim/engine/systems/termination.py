"""Rule 7: decide whether the battle is over, and who has won. Sets of teams are bitmasks."""

from fleetsim.constants import LARGE_FINITE, NO_INDEX, SCAN_INTERVAL_TICKS, TICKS_PER_SECOND, EndingKind, ShipStatus
from fleetsim.engine.geometry import dot, length
from fleetsim.engine.jit import kernel
from fleetsim.engine.model import Model
from fleetsim.engine.ship import Mount, Ship
from fleetsim.engine.state import State, get_active_ids
from fleetsim.engine.structs import get_rows
from fleetsim.engine.systems.lifecycle import compact_active_ids
from fleetsim.engine.systems.objectives import get_timeout_winner_mask, update_objectives
from fleetsim.engine.systems.opportunity import find_nearest_target_in_range
from fleetsim.engine.weapons import can_target_class

MIN_PROGRESS_DISTANCE = 1.0  # m that a ship must come nearer to its goal to restart the stalemate timer


@kernel
def check_termination(model: Model, state: State) -> None:
    """Drop the ships that have left, and set `battle.ending` and `battle.winner` if the battle is over."""
    battle = state.battle
    previous_count = state.usage.active_count
    compact_active_ids(model, state)
    has_lost_ships = state.usage.active_count < previous_count
    is_timeout = battle.tick >= model.settings.max_ticks
    checks_objectives = battle.tick % SCAN_INTERVAL_TICKS == 0 or has_lost_ships or is_timeout
    checks_stalemate = battle.tick % TICKS_PER_SECOND == 0 or has_lost_ships
    achieved_mask = update_objectives(model, state) if len(model.objectives) and checks_objectives else 0
    remaining_mask = 0
    for side in state.sides:
        remaining_mask |= side.team_bit if side.active_count + side.pending_count else 0
    undefeated_mask = remaining_mask & ~battle.defeated_team_mask
    if achieved_mask or (battle.defeated_team_mask and _has_at_most_one_bit(undefeated_mask)):
        _end_battle(state, EndingKind.OBJECTIVE, achieved_mask or undefeated_mask)
    elif _has_at_most_one_bit(remaining_mask):
        if is_timeout or not _has_live_projectiles(state):
            _end_with_last_team(state, remaining_mask)
    elif is_timeout or (checks_stalemate and _check_stalemate(model, state)):
        ending = EndingKind.TIME_LIMIT if is_timeout else EndingKind.STALEMATE
        _end_battle(state, ending, get_timeout_winner_mask(model, state, undefeated_mask))


@kernel
def _has_at_most_one_bit(mask: int) -> bool:
    return mask & (mask - 1) == 0


@kernel
def _end_battle(state: State, ending: EndingKind, winner_mask: int) -> None:
    """Set the ending. It is a draw unless `winner_mask` has exactly one team."""
    state.battle.ending = ending.value
    for side in range(len(state.sides) - 1, -1, -1):
        if state.sides[side].team_bit == winner_mask:
            state.battle.winner = side


@kernel
def _end_with_last_team(state: State, remaining_mask: int) -> None:
    """End by annihilation or rout. The remaining team wins, unless it is a rout and all its ships are retreating."""
    is_rout = False
    staying_count = 0
    for side in state.sides:
        is_rout |= side.team_bit != remaining_mask and side.fled_count > 0
        staying_count += side.active_count + side.pending_count - side.retreating_count
    winner_mask = 0 if is_rout and not staying_count else remaining_mask
    _end_battle(state, EndingKind.ROUT if is_rout else EndingKind.ANNIHILATION, winner_mask)


@kernel
def _has_live_projectiles(state: State) -> bool:
    """Return whether any projectile's target is still on the field."""
    for projectile in get_rows(state.projectiles, 0, state.usage.projectile_count):
        if state.ships[projectile.target_id].status == ShipStatus.ALIVE:
            return True
    return False


@kernel
def _check_stalemate(model: Model, state: State) -> bool:
    """Update the stalemate timer. Return whether it has expired, or nothing can ever change the outcome."""
    _update_goal_distances(state)
    for side in state.sides:
        if side.pending_count:
            state.battle.last_progress_tick = state.battle.tick
            return False
    if state.battle.tick - state.battle.last_progress_tick >= model.settings.stalemate_timeout_ticks:
        return True
    for ship_id in get_active_ids(state):
        ship = state.ships[ship_id]
        if ship.is_retreating or model.sides[ship.side].has_zone:
            return False
        for mount in get_rows(state.mounts, ship.first_mount, ship.end_mount):
            if mount.ammo and model.weapons[mount.weapon_id].dps > 0 and _can_ever_fire(model, state, ship, mount):
                return False
    return not _has_live_projectiles(state)


@kernel
def _update_goal_distances(state: State) -> None:
    """Restart the stalemate timer if a ship is nearer to its goal than at any time since the last loss."""
    battle = state.battle
    if not battle.has_new_loss:
        for ship_id in get_active_ids(state):
            stats = state.stats[ship_id]
            distance = _get_goal_distance(state, state.ships[ship_id])
            if not battle.has_goal_distances:
                stats.min_goal_distance = LARGE_FINITE
            if distance < stats.min_goal_distance - MIN_PROGRESS_DISTANCE:
                stats.min_goal_distance = distance
                battle.last_progress_tick = battle.tick
    battle.has_goal_distances = not battle.has_new_loss
    battle.has_new_loss = False


@kernel
def _get_goal_distance(state: State, ship: Ship) -> float:
    """Return the distance to the ship's target or, in a retreat, a value that falls as it nears the edge."""
    if ship.is_retreating:
        return -dot(ship.position, state.sides[ship.side].retreat_course)
    return LARGE_FINITE if ship.target_id == NO_INDEX else length(state.ships[ship.target_id].position - ship.position)


@kernel
def _can_ever_fire(model: Model, state: State, ship: Ship, mount: Mount) -> bool:
    """Return whether an enemy of an allowed class is in range, or either ship could move into range."""
    has_stationary_target = False
    for squadron_id, squadron in enumerate(model.squadrons):
        is_enemy = model.sides[squadron.side].team != ship.team and state.squadron_active_counts[squadron_id] > 0
        if is_enemy and can_target_class(model, mount.weapon_id, squadron.class_id):
            if ship.speed > 0 or squadron.speed > 0:
                return True
            has_stationary_target = True
    return has_stationary_target and find_nearest_target_in_range(model, state, ship, mount).distance_beyond_range <= 0
