"""Builds the model's terrain arrays, and the visibility graph by which ships route around rocks."""

from functools import lru_cache
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from fleetsim.battle.deployment import Deployment
from fleetsim.battle.indexing import BattleIndex
from fleetsim.config.formations import PositionArray
from fleetsim.config.scenario import DEFAULT_ASTEROID_SPEED_FACTOR, DEFAULT_NEBULA_SIGHT_RANGE, Terrain
from fleetsim.constants import LARGE_FINITE
from fleetsim.engine.geometry import scale, to_direction
from fleetsim.engine.model import (
    CIRCLES_PER_INDEX,
    INDEX_CELL_COUNT,
    CircleIndex,
    PointRow,
    TerrainCircle,
    WaypointBlock,
)
from fleetsim.engine.simd import LANE_COUNT
from fleetsim.engine.structs import FloatArray, StructArray
from fleetsim.engine.systems.avoidance import compute_avoidance_radius

WAYPOINTS_PER_ROCK = 12  # so that the ring looks the same from each of 2, 3, 4 or 6 spawn points
INDEX_MARGIN = 0.01  # m around each circle in a `CircleIndex`, against rounding
CLEARANCE_MARGIN = 15.0  # m, added to the largest avoidance radius


class TerrainTables(TypedDict):
    """The fields of a `Model` that describe terrain."""

    rocks: StructArray[TerrainCircle]
    terrain_zones: StructArray[TerrainCircle]
    rock_indices: StructArray[CircleIndex]
    terrain_zone_indices: StructArray[CircleIndex]
    waypoint_blocks: StructArray[WaypointBlock]
    waypoints: StructArray[PointRow]
    route_lengths: FloatArray


def compute_rock_clearance(index: BattleIndex) -> float:
    """Return the distance in meters that a route keeps from every rock."""
    radii = [
        compute_avoidance_radius(ship_class.radius) for ship_class in index.ship_classes.values() if ship_class.speed
    ]
    return CLEARANCE_MARGIN + max(radii, default=0.0)


def build_terrain_tables(index: BattleIndex, deployment: Deployment) -> TerrainTables:
    """Return the arrays for the scenario's terrain."""
    rocks = [terrain for terrain in index.matchup.scenario.terrain if terrain.kind == "rock"]
    zones = [terrain for terrain in index.matchup.scenario.terrain if terrain.kind != "rock"]
    circles = tuple((complex(*rock.position), rock.radius) for rock in rocks)
    blocks, waypoints, route_lengths = _build_visibility_graph(
        circles, compute_rock_clearance(index), deployment.arena_radius
    )
    rock_rows = TerrainCircle.from_rows([*map(_build_circle, rocks)])
    zone_rows = TerrainCircle.from_rows([*map(_build_circle, zones)])
    return TerrainTables(
        rocks=rock_rows,
        terrain_zones=zone_rows,
        rock_indices=_build_indices(rock_rows),
        terrain_zone_indices=_build_indices(zone_rows),
        waypoint_blocks=blocks,
        waypoints=PointRow.from_rows([(position,) for position in waypoints.tolist()]),
        route_lengths=route_lengths,
    )


def _build_circle(terrain: Terrain) -> TerrainCircle:
    nebula_range = DEFAULT_NEBULA_SIGHT_RANGE if terrain.sight is None else terrain.sight
    return TerrainCircle.create_row(
        center=complex(*terrain.position),
        radius=terrain.radius,
        speed_factor=(terrain.going or DEFAULT_ASTEROID_SPEED_FACTOR) if terrain.kind == "asteroids" else 1.0,
        visibility_range=nebula_range if terrain.kind == "nebula" else LARGE_FINITE,
    )


def _build_indices(circles: StructArray[TerrainCircle]) -> StructArray[CircleIndex]:
    indices = CircleIndex.allocate_array(-(-len(circles) // CIRCLES_PER_INDEX))
    cells = np.arange(INDEX_CELL_COUNT)[:, None, None]
    for index, first in zip(indices, range(0, len(circles), CIRCLES_PER_INDEX), strict=True):
        rows = circles[first : first + CIRCLES_PER_INDEX]
        centers = np.stack([rows["center"].real, rows["center"].imag])  # [axis, circle]
        lows = centers - rows["radius"] - INDEX_MARGIN
        highs = centers + rows["radius"] + INDEX_MARGIN
        origin = lows.min(axis=1, keepdims=True)
        index.origin = complex(*origin.flat)
        index.cells_per_meter = (INDEX_CELL_COUNT - 2) / (highs - origin).max()
        bits = np.int64(1) << np.arange(len(rows))
        # Cell 0 and the last are empty, and take the queries that lie beyond every circle.
        index.origin -= (1 + 1j) / index.cells_per_meter
        index.starts_before[:] = ((np.floor((lows - origin) * index.cells_per_meter) + 1 <= cells) @ bits).T
        index.ends_after[:] = ((np.floor((highs - origin) * index.cells_per_meter) + 1 >= cells) @ bits).T
    return indices


@lru_cache(maxsize=16)
def _build_visibility_graph(
    rocks: tuple[tuple[complex, float], ...], clearance: float, arena_radius: float
) -> tuple[StructArray[WaypointBlock], PositionArray, FloatArray]:
    """Return the rings of waypoints around the (center, radius) `rocks`, and all path lengths by Floyd–Warshall."""
    circumradius_factor = 1.001 / to_direction(180 / WAYPOINTS_PER_ROCK).real  # the ring's edges keep the clearance too
    corners = [to_direction(360 * corner / WAYPOINTS_PER_ROCK) for corner in range(WAYPOINTS_PER_ROCK)]
    blocks: list[WaypointBlock] = []
    waypoints = np.zeros(0, complex)
    for center, radius in rocks:
        ring_radius = (radius + clearance) * circumradius_factor
        ring = np.array([center + scale(corner, ring_radius) for corner in corners])
        ring = ring[_find_free_points(ring, rocks, clearance, arena_radius)]
        blocks += [
            _build_block(center, ring_radius, len(waypoints) + first, ring[first : first + LANE_COUNT])
            for first in range(0, len(ring), LANE_COUNT)
        ]
        waypoints = np.append(waypoints, ring)
    edges = waypoints - waypoints[:, None]
    lengths_squared = _compute_dots(edges, edges)
    lengths = np.sqrt(lengths_squared)
    for center, radius in rocks:
        starts = (waypoints - center)[:, None]
        closest_shares = (-_compute_dots(starts, edges) / (lengths_squared + 1e-12)).clip(0, 1)
        x = starts.real + closest_shares * edges.real
        y = starts.imag + closest_shares * edges.imag
        lengths[x * x + y * y < (radius + clearance / 2) ** 2] = LARGE_FINITE
    for via in range(len(waypoints)):
        np.minimum(lengths, lengths[:, via, None] + lengths[via], out=lengths)
    return WaypointBlock.from_rows(blocks), waypoints, lengths


def _build_block(center: complex, radius: float, first_waypoint: int, points: PositionArray) -> WaypointBlock:
    lanes = np.resize(points, LANE_COUNT)
    return WaypointBlock.create_row(
        center=center,
        radius=radius,
        first_waypoint=first_waypoint,
        lane_mask=(1 << len(points)) - 1,
        positions=[lanes.real, lanes.imag],
    )


def _find_free_points(
    points: PositionArray, rocks: tuple[tuple[complex, float], ...], clearance: float, arena_radius: float
) -> NDArray[np.bool]:
    """Return a mask of the points that are inside the arena, and over half the clearance from every rock."""
    offsets = points[:, None] - np.array([center for center, _ in rocks])
    min_distances_squared = [(radius + clearance / 2) ** 2 for _, radius in rocks]
    is_clear = (_compute_dots(offsets, offsets) > min_distances_squared).all(axis=1)
    return np.asarray(is_clear & (_compute_dots(points, points) < arena_radius * arena_radius))


def _compute_dots(a: PositionArray, b: PositionArray) -> FloatArray:
    return np.asarray(a.real * b.real + a.imag * b.imag)
