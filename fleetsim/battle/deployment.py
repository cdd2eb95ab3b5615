"""Computes each side's spawn point, its ships' positions relative to that, and the arena's radius."""

import math
from typing import NamedTuple

import numpy as np

from fleetsim.config.fleet import Fleet
from fleetsim.config.formations import PositionArray, compute_layout
from fleetsim.config.matchup import Matchup
from fleetsim.config.scenario import Scenario
from fleetsim.engine.geometry import length, normalize, scale, to_direction

# The default gap between two front lines.
GAP_RANGE_FACTOR = 1.25  # times the longest weapon range
MIN_GAP = 1000.0  # m
MAX_GAP = 4000.0  # m


class Deployment(NamedTuple):
    """The starting geometry of a battle. Each list has an item for each side."""

    positions: list[PositionArray]  # of its ships, relative to its spawn point
    origins: list[complex]  # of its fleet's `position` keys, relative to its spawn point
    spawn_positions: list[complex]
    facings: list[complex]
    arena_radius: float  # m


def compute_deployment(matchup: Matchup) -> Deployment:
    """Lay out the fleets, and position them at the scenario's sides or evenly around a circle."""
    scenario = matchup.scenario
    layouts = [compute_layout(fleet, to_direction) for fleet in matchup.fleets]
    origins = [complex(-float(layout.real.max())) for layout in layouts]  # puts the foremost ship on the front line
    layouts = [layout + origin for layout, origin in zip(layouts, origins, strict=True)]
    gap = scenario.gap or _compute_default_gap(matchup.combined_fleets)
    if scenario.sides:
        spawn_positions = [complex(*side.position) for side in scenario.sides]
        facings = [
            normalize(-position, 1 + 0j) if side.facing is None else to_direction(side.facing)
            for position, side in zip(spawn_positions, scenario.sides, strict=True)
        ]
        layouts = [
            np.concatenate([layout, compute_layout(side.squadrons, to_direction)]) if side.squadrons else layout
            for layout, side in zip(layouts, scenario.sides, strict=True)
        ]
        extent = max(
            length(position) + _compute_layout_radius(layout)
            for position, layout in zip(spawn_positions, layouts, strict=True)
        )
    else:
        spawn_positions, facings, extent = _place_on_circle(layouts, gap)
    margin = min(gap, MAX_GAP) if scenario.gap else gap
    arena_radius = scenario.arena_radius or max(extent, _compute_scenario_extent(scenario)) + margin
    return Deployment(layouts, origins, spawn_positions, facings, arena_radius)


def _compute_default_gap(fleets: tuple[Fleet, ...]) -> float:
    max_range = max((weapon.range for fleet in fleets for weapon in fleet.weapons.values()), default=0.0)
    max_spacing = max(ship_class.spacing for fleet in fleets for ship_class in fleet.ships.values())
    return max(min(max(GAP_RANGE_FACTOR * max_range, MIN_GAP), MAX_GAP), 2 * max_spacing)


def _place_on_circle(layouts: list[PositionArray], gap: float) -> tuple[list[complex], list[complex], float]:
    """Return evenly spaced spawn positions, facings toward the center, and the farthest that a ship can be from it."""
    half_width = max(float(np.abs(layout.imag).max()) for layout in layouts)
    depth = max(float(-layout.real.min()) for layout in layouts)
    half_sector = to_direction(180 / len(layouts))
    radius = (gap / 2 + half_width * half_sector.real) / half_sector.imag  # the ends of adjacent fronts are `gap` apart
    facings = [to_direction(360 * side / len(layouts)) for side in range(len(layouts))]
    return [scale(facing, -radius) for facing in facings], facings, length(complex(radius + depth, half_width))


def _compute_scenario_extent(scenario: Scenario) -> float:
    """Return the radius of the circle about the origin that contains all zones and terrain."""
    objectives = [objective for side in scenario.sides for objective in side.objectives]
    circles = [(objective.position, objective.radius) for objective in objectives if objective.position]
    circles += [(terrain.position, terrain.radius) for terrain in scenario.terrain]
    return max((length(complex(*center)) + radius for center, radius in circles), default=0.0)


def _compute_layout_radius(points: PositionArray) -> float:
    return math.sqrt((points.real * points.real + points.imag * points.imag).max())
