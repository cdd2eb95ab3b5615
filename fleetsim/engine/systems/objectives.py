"""Scenario objectives, and the winner of a battle that would otherwise be a draw. Sets of teams are bitmasks."""

from fleetsim.constants import SCAN_INTERVAL_TICKS, ObjectiveKind
from fleetsim.engine.geometry import dot, quantize
from fleetsim.engine.jit import kernel, noinline_kernel, tactics_kernel
from fleetsim.engine.model import Model, ObjectiveRow
from fleetsim.engine.simd import count_set_bits, iterate_bits, to_bitmask
from fleetsim.engine.spatial.queries import compute_offsets
from fleetsim.engine.state import State, get_active_ids, get_live_leaf_ids
from fleetsim.engine.systems.lifecycle import start_retreat


@tactics_kernel
def update_objectives(model: Model, state: State) -> int:
    """Advance the objectives, and return the teams that have met one. A team that fails `protect` is defeated."""
    achieved_mask = 0
    for objective_id, objective in enumerate(model.objectives):
        team = model.sides[objective.side].team
        if objective.kind == ObjectiveKind.PROTECT:
            if _count_destroyed(model, state, objective_id) >= objective.required_ship_count:
                _mark_defeated(state, team)
        elif not state.battle.defeated_team_mask >> team & 1 and _update_objective(
            model, state, objective_id, objective
        ):
            achieved_mask |= 1 << team
    return achieved_mask & ~state.battle.defeated_team_mask


@kernel
def _update_objective(model: Model, state: State, objective_id: int, objective: ObjectiveRow) -> bool:
    """Return whether a `destroy`, `reach` or `hold` objective is met, after adding any time held."""
    if objective.kind == ObjectiveKind.DESTROY:
        return _count_destroyed(model, state, objective_id) >= objective.required_ship_count
    team = model.sides[objective.side].team
    counted_in_zone = 0
    enemies_in_zone = 0
    for leaf_id in get_live_leaf_ids(state):
        leaf = state.leaves[leaf_id]
        offsets = compute_offsets(leaf, objective.center)
        inside_mask = to_bitmask(dot(offsets, offsets) <= objective.radius * objective.radius)
        inside_mask &= leaf.live_mask & ~leaf.retreat_mask
        if model.sides[leaf.side].team != team:
            enemies_in_zone += count_set_bits(inside_mask)
            continue
        for lane in iterate_bits(inside_mask):
            counted_in_zone += (
                model.orders[state.ships[leaf.ship_ids[lane]].squadron_id].objective_mask >> objective_id & 1
            )
    if objective.kind == ObjectiveKind.REACH:
        return counted_in_zone >= objective.required_ship_count
    if counted_in_zone and not enemies_in_zone and state.battle.tick % SCAN_INTERVAL_TICKS == 0:
        state.hold_ticks[objective_id] += SCAN_INTERVAL_TICKS
        state.battle.last_progress_tick = state.battle.tick
    return bool(state.hold_ticks[objective_id] >= objective.required_hold_ticks)


@kernel
def _count_destroyed(model: Model, state: State, objective_id: int) -> int:
    """Return how many of the ships that an objective counts have been destroyed."""
    count = 0
    for squadron_id, order in enumerate(model.orders):
        count += state.squadrons[squadron_id].destroyed_count * (order.objective_mask >> objective_id & 1)
    return count


@kernel
def _mark_defeated(state: State, team: int) -> None:
    state.battle.defeated_team_mask |= 1 << team
    for ship_id in get_active_ids(state):
        if state.ships[ship_id].team == team:
            start_retreat(state, state.ships[ship_id])


@noinline_kernel
def get_timeout_winner_mask(model: Model, state: State, team_mask: int) -> int:
    """Return the teams of `team_mask` that win a time limit or stalemate: protectors first, and then by cost."""
    protector_mask = 0
    for objective in model.objectives:
        protector_mask |= (objective.kind == ObjectiveKind.PROTECT) << model.sides[objective.side].team
    team_mask = team_mask & protector_mask or team_mask
    return _get_highest_cost_teams(model, state, team_mask) if model.settings.decides_timeout_by_cost else team_mask


@kernel
def _get_highest_cost_teams(model: Model, state: State, team_mask: int) -> int:
    """Compare cost × share of hull. A ship that arrived late counts for the share of the battle that it was present."""
    best_mask = 0
    best_cost = -1.0
    for team in range(len(model.sides)):
        cost = 0.0
        for ship_id in get_active_ids(state):
            ship = state.ships[ship_id]
            time_share = 1 - model.orders[ship.squadron_id].arrival_tick / max(state.battle.tick, 1)
            cost += quantize(time_share * ship.cost * ship.hull / ship.max_hull) if ship.team == team else 0.0
        if team_mask >> team & 1 and cost >= best_cost:
            best_mask = (best_mask if cost == best_cost else 0) | 1 << team
            best_cost = cost
    return best_mask
