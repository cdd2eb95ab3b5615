"""Compute the starting positions of a fleet's ships, relative to the fleet's origin."""

import cmath
import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from fleetsim.config.fleet import Fleet, Squadron

type PositionArray = NDArray[np.complex128]  # x + yj in meters, with +x toward the enemy
type UnitVectorFunction = Callable[[float], complex]  # of an angle in degrees; a battle's is the same on every CPU
type FormationOffsets = tuple[NDArray[np.floating], NDArray[np.floating]]  # x and y, in multiples of the spacing

SQUADRON_SPACING = 30.0  # m between adjacent squadrons, in addition to the spacing of their ships


def compute_extent(fleet: Fleet) -> tuple[float, float]:
    """Return the fleet's starting depth and width in meters. The width is twice its largest distance from y = 0."""
    positions = compute_layout(fleet, lambda degrees: cmath.rect(1, math.radians(degrees)))
    depth = float(np.ptp(positions.real))
    width = 2 * float(np.abs(positions.imag).max())
    return round(depth, 6), round(width, 6)


def compute_layout(fleet: Fleet, get_unit_vector: UnitVectorFunction) -> PositionArray:
    """Return the position of each ship relative to the fleet's origin, in squadron order."""
    formations = [_compute_formation(fleet, squadron, get_unit_vector) for squadron in fleet.squadrons]
    margins = [fleet.ships[squadron.ship].spacing / 2 + SQUADRON_SPACING / 2 for squadron in fleet.squadrons]
    positioned = {
        index: formations[index] + complex(*squadron.position)
        for index, squadron in enumerate(fleet.squadrons)
        if squadron.position
    }
    unpositioned = {index: formation for index, formation in enumerate(formations) if index not in positioned}
    row = _place_side_by_side(unpositioned, margins)
    if row and positioned:
        row = _move_behind_obstacles(row, np.concatenate([*positioned.values()]), 2 * max(margins))
    return np.concatenate([positions for _, positions in sorted((positioned | row).items())])


def _place_side_by_side(formations: dict[int, PositionArray], margins: list[float]) -> dict[int, PositionArray]:
    """Place `formations`, keyed by squadron index, from left to right with their fronts at x = 0."""
    row = {}
    right_edge = 0.0
    for index, formation in formations.items():
        half_width = float(formation.imag.max()) + margins[index]
        row[index] = formation + complex(-formation.real.max(), right_edge - half_width)
        right_edge -= 2 * half_width
    return {index: positions - complex(0, right_edge / 2) for index, positions in row.items()}


def _move_behind_obstacles(
    row: dict[int, PositionArray], obstacles: PositionArray, margin: float
) -> dict[int, PositionArray]:
    """Move `row` behind all `obstacles` if any of them is within `margin` of its bounding box."""
    row_positions = np.concatenate([*row.values()])
    overlaps_in_x = (row_positions.real.min() - margin < obstacles.real) & (obstacles.real < margin)
    overlaps_in_y = np.abs(obstacles.imag) < np.abs(row_positions.imag).max() + margin
    if not (overlaps_in_x & overlaps_in_y).any():
        return row
    return {index: positions + (float(obstacles.real.min()) - margin) for index, positions in row.items()}


def _compute_formation(fleet: Fleet, squadron: Squadron, get_unit_vector: UnitVectorFunction) -> PositionArray:
    """Return the positions of the squadron's ships, centered on the origin."""
    match squadron.formation:
        case "block":
            x, y = _compute_block_offsets(squadron.count)
        case "line":
            x, y = _compute_line_offsets(squadron.count)
        case "wedge":
            x, y = _compute_wedge_offsets(squadron.count)
        case "ring":
            x, y = _compute_ring_offsets(squadron.count, get_unit_vector)
    spacing = fleet.ships[squadron.ship].spacing
    positions = np.empty(squadron.count, complex)
    positions.real = spacing * (x - (x.min() + x.max()) / 2)
    positions.imag = spacing * (y - (y.min() + y.max()) / 2)
    return positions


def _compute_block_offsets(ship_count: int) -> FormationOffsets:
    width = math.isqrt(ship_count - 1) + 1
    rows, columns = np.divmod(np.arange(ship_count), width)
    row_lengths = np.minimum(ship_count - rows * width, width)
    return -1.0 * rows, (row_lengths - 1) / 2 - columns


def _compute_line_offsets(ship_count: int) -> FormationOffsets:
    return np.zeros(ship_count), -1.0 * np.arange(ship_count)


def _compute_wedge_offsets(ship_count: int) -> FormationOffsets:
    indices = np.arange(ship_count)
    rows = ((np.sqrt(8 * indices + 1) - 1) // 2).astype(np.int64)  # row r has r + 1 ships
    row_starts = rows * (rows + 1) // 2
    row_lengths = np.minimum(ship_count - row_starts, rows + 1)
    return -1.0 * rows, (row_lengths - 1) / 2 - (indices - row_starts)


def _compute_ring_offsets(ship_count: int, get_unit_vector: UnitVectorFunction) -> FormationOffsets:
    radius = 0.5 / get_unit_vector(180 / max(ship_count, 2)).imag
    directions = np.array([get_unit_vector(360 * index / ship_count) for index in range(ship_count)])
    return radius * directions.real, radius * directions.imag
