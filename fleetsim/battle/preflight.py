"""Predicts a battle's refusals for a fleet whose side and opponents are unknown, or for a scenario with no fleets.

Each unknown fleet is a placeholder of one unarmed ship. No fleet is smaller, so a limit that is exceeded with the
placeholder is exceeded with any fleet.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from fleetsim import limits
from fleetsim.battle.capacity import find_capacity_faults
from fleetsim.config.fleet import Fleet
from fleetsim.config.loader import load_fleet
from fleetsim.config.matchup import Matchup, Refusal
from fleetsim.config.scenario import OPEN_SPACE, Scenario
from fleetsim.errors import Fault, InputError

# In open space, the arena's radius is under 7 × a fleet's span + 3 × the largest `position` + 6 km.
SAFE_SPAN = limits.MAX_ARENA_RADIUS / 20  # m


class Prediction(NamedTuple):
    """The refusals that are certain, and those that depend on the side or the opponents."""

    errors: list[Fault]
    warnings: list[Fault]


def predict_fleet_refusals(fleet: Fleet, scenario: Scenario) -> Prediction:
    """Return a fleet's refusals. They are errors only if every side refuses it, even against itself."""
    side_count = len(scenario.sides) or 2
    sides = range(len(scenario.sides) or 1)
    certain_sides: dict[Fault, list[int]] = {}
    for side in sides:
        fleets = [fleet if index == side else _load_placeholder() for index in range(side_count)]
        for refusal in _find_all_refusals(fleets, scenario):
            fault = _describe_for_fleet(refusal)
            if refusal.deciding_sides <= {side}:
                certain_sides.setdefault(fault, []).append(side)
            elif refusal.side == side:  # the placeholder does not widen the gap, so a copy of `fleet` would not either
                certain_sides[replace(fault, cause=f"even against itself, {fault.cause}")] = [side]
    faults = [
        fault
        if len(refusing_sides) == len(sides)
        else replace(fault, cause=f"{_format_sides(refusing_sides)}, {fault.cause}")
        for fault, refusing_sides in certain_sides.items()
    ]
    if {side for refusing_sides in certain_sides.values() for side in refusing_sides} == {*sides}:
        return Prediction(faults, [])
    return Prediction([], faults)


def predict_scenario_refusals(scenario: Scenario) -> Prediction:
    """Return a scenario's refusals. They are errors if it refuses all fleets, or a side refuses a single ship."""
    prediction = Prediction([], [])
    for refusal in _find_all_refusals([_load_placeholder()] * (len(scenario.sides) or 2), scenario):
        if refusal.side is not None:
            key = f"sides[{refusal.side + 1}].position" if scenario.sides else ""
            cause = f"a fleet of one ship would start {refusal.obstacle}"
            if refusal.deciding_sides == {refusal.side} or _is_arena_inside_rock(scenario):
                prediction.errors.append(Fault(cause, key))
            else:  # more fleets, or a longer range, start farther from the center
                prediction.warnings.append(Fault(f"in a duel, {cause}; set gap, or add [[sides]]", key))
        elif not refusal.deciding_sides:
            prediction.errors.append(refusal.fault)
    return prediction


def _is_arena_inside_rock(scenario: Scenario) -> bool:
    return any(
        terrain.kind == "rock" and math.hypot(*terrain.position) + (scenario.arena_radius or math.inf) < terrain.radius
        for terrain in scenario.terrain
    )


def _find_all_refusals(fleets: Sequence[Fleet], scenario: Scenario) -> list[Refusal]:
    try:
        matchup = Matchup(tuple(fleets), scenario.max_ticks, scenario)
    except InputError as error:  # too large to deploy
        return [*map(Refusal, (*error.faults, *find_capacity_faults(fleets)))]
    refusals = [*map(Refusal, find_capacity_faults(matchup.combined_fleets))]
    if scenario is not OPEN_SPACE or max(map(_estimate_span, fleets)) > SAFE_SPAN:
        # These import Numba, which takes longer than the rest of a check.
        from fleetsim.battle.deployment import compute_deployment
        from fleetsim.battle.indexing import BattleIndex
        from fleetsim.battle.refusals import find_refusals

        refusals += find_refusals(BattleIndex.from_matchup(matchup), compute_deployment(matchup))
    return [*dict.fromkeys(refusals)]


def _estimate_span(fleet: Fleet) -> float:
    """Return an upper bound, in meters, on the length of its squadrons laid end to end."""
    return sum(
        fleet.ships[squadron.ship].spacing
        * (3 + (squadron.count if squadron.formation in ("line", "ring") else 2 * math.sqrt(squadron.count)))
        for squadron in fleet.squadrons
    )


def _describe_for_fleet(refusal: Refusal) -> Fault:
    """Return the fault without the names of the battle's sides. A key of the scenario moves into the cause."""
    fault = refusal.fault
    if fault.key:
        return Fault(f"in the scenario's {fault.key}, {fault.cause}")
    return Fault(fault.cause if fault.file else f"even against one unarmed ship, {fault.cause}")


def _format_sides(sides: list[int]) -> str:
    return f"as side {' or '.join(str(side + 1) for side in sides)}"


@cache
def _load_placeholder() -> Fleet:
    ship = {"hull": 1, "speed": 1, "radius": 0.1}
    return load_fleet({"ships": {"placeholder": ship}, "squadrons": [{"ship": "placeholder"}]})
