"""Why a matchup cannot be simulated: the arena's size, the starting positions and the objectives."""

from collections.abc import Iterator

import numpy as np

from fleetsim import limits
from fleetsim.battle.deployment import Deployment
from fleetsim.battle.indexing import BattleIndex
from fleetsim.config.formations import PositionArray
from fleetsim.config.matchup import Refusal, find_limit_faults
from fleetsim.config.scenario import Objective, Scenario
from fleetsim.errors import Fault


def find_refusals(index: BattleIndex, deployment: Deployment) -> Iterator[Refusal]:
    """Yield each reason that the deployed matchup cannot be simulated."""
    radius = deployment.arena_radius
    yield from map(Refusal, find_limit_faults(radius, limits.MAX_ARENA_RADIUS, "meters from its center to its edge"))
    for side in range(len(index.matchup.fleets)):
        yield from _find_start_refusals(index, deployment, side)
    for side, side_spec in enumerate(index.matchup.scenario.sides):
        for objective in side_spec.objectives:
            yield from _find_objective_refusals(index, side, objective)


def _find_start_refusals(index: BattleIndex, deployment: Deployment, side: int) -> Iterator[Refusal]:
    """Refuse starts inside a rock or outside the arena, where nothing could reach a ship."""
    matchup = index.matchup
    scenario = matchup.scenario
    if not (scenario.terrain or scenario.arena_radius):
        return
    all_sides = range(len(matchup.fleets))
    fleet_size = matchup.fleets[side].ship_count
    for spawn_index in [side] if scenario.sides else all_sides:
        positions = (
            deployment.spawn_positions[spawn_index] + deployment.positions[side] * deployment.facings[spawn_index]
        )
        for obstacle, is_rock in _find_obstacles(positions[:fleet_size], scenario, deployment.arena_radius):
            cause = f"some of its ships would start {obstacle}; make it more compact, or move its side"
            # Without `sides`, a larger opponent moves the spawn points outward, perhaps off a rock.
            deciding_sides = all_sides if is_rock and not scenario.sides else [side]
            yield Refusal(Fault(cause, file=matchup.side_names[side]), side, frozenset(deciding_sides), obstacle)
        for obstacle, _ in _find_obstacles(positions[fleet_size:], scenario, deployment.arena_radius):
            cause = f"some of these ships would start {obstacle}"
            yield Refusal(Fault(cause, f"sides[{side + 1}].squadrons", scenario.name or "scenario"))


def _find_obstacles(positions: PositionArray, scenario: Scenario, arena_radius: float) -> Iterator[tuple[str, bool]]:
    """Yield a description of each obstacle at `positions`, and whether it is a rock."""
    if (np.abs(positions) > arena_radius).any():
        yield f"outside the arena (arena_radius = {arena_radius:,.12g})", False
    for ordinal, terrain in enumerate(scenario.terrain, 1):
        if terrain.kind == "rock" and (np.abs(positions - complex(*terrain.position)) < terrain.radius).any():
            yield f"inside a rock (terrain[{ordinal}])", True


def _find_objective_refusals(index: BattleIndex, side: int, objective: Objective) -> Iterator[Refusal]:
    squadrons = index.find_objective_squadrons(side, objective)
    if objective.ships and not objective.has_zone:
        for squadron in squadrons:
            if squadron.spec.arrives and index.is_player_squadron(squadron):
                cause = f"an objective is to {objective.kind} {squadron.spec.name}, so it cannot arrive late"
                fault = Fault(cause, file=index.matchup.side_names[squadron.side])
                yield Refusal(fault, squadron.side, frozenset([squadron.side]))
    ship_count = sum(squadron.spec.count for squadron in squadrons)
    required_count = objective.count or 1
    if ship_count < required_count:
        cause = (
            f"the objective to {objective.kind} needs {required_count} of '{objective.ships or 'any ship'}', "
            f"and there are {ship_count}"
        )
        fault = Fault(cause, f"sides[{side + 1}]", index.matchup.scenario.name or "scenario")
        has_scenario_ships = objective.ships and squadrons and not index.is_player_squadron(squadrons[0])
        deciding_sides = frozenset() if has_scenario_ships else index.find_objective_sides(side, objective)
        yield Refusal(fault, deciding_sides=deciding_sides)
