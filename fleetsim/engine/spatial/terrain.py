"""Point and line-of-sight tests against rocks, asteroid fields and nebulae.

A set of rocks is a bitmask of their ids, which the limit of 64 rocks allows.
"""

from typing import Any, NamedTuple

from fleetsim.constants import LARGE_FINITE
from fleetsim.engine.geometry import Box, bound_lanes, clamp, cross, dot, scale
from fleetsim.engine.jit import kernel
from fleetsim.engine.model import CIRCLES_PER_INDEX, INDEX_CELL_COUNT, CircleIndex, Model, TerrainCircle
from fleetsim.engine.simd import (
    FLOAT32_TOLERANCE,
    Float32x8,
    Vector32x8,
    Vector64x8,
    broadcast,
    iterate_bits,
    maximum,
    minimum,
    narrow,
    select,
    to_bitmask,
    to_vector,
)


class ZoneEffects(NamedTuple):
    """What terrain does to the ship in each lane."""

    speed_factor: Float32x8  # the share of its speed that it keeps
    visibility_range: Float32x8  # m, from which it can be seen


@kernel
def contains_point(circle: TerrainCircle, point: complex, margin: float) -> bool:
    """Return whether `point` is inside `circle`, enlarged by `margin` meters."""
    offset = point - circle.center
    radius = circle.radius + margin
    return dot(offset, offset) < radius * radius


@kernel
def _query_index(index: CircleIndex, box: Box, margin: float) -> int:
    """Return a bitmask that includes each of the index's circles that is within `margin` meters of `box`."""
    low_cell = scale(box.low - (index.origin + complex(margin, margin)), index.cells_per_meter)
    high_cell = scale(box.high - (index.origin - complex(margin, margin)), index.cells_per_meter)
    x_mask = index.ends_after[0, _to_cell(low_cell.real)] & index.starts_before[0, _to_cell(high_cell.real)]
    y_mask = index.ends_after[1, _to_cell(low_cell.imag)] & index.starts_before[1, _to_cell(high_cell.imag)]
    return int(x_mask & y_mask)


@kernel
def _to_cell(coordinate: float) -> int:
    return int(clamp(coordinate, 0.0, INDEX_CELL_COUNT - 1.0))


@kernel
def find_rocks_in_box(model: Model, box: Box, margin: float) -> int:
    """Return a set that includes every rock whose surface is within `margin` meters of `box`."""
    if not model.has_tactics or not len(model.rocks):
        return 0
    return _query_index(model.rock_indices[0], box, margin)


@kernel
def is_inside_rock(model: Model, point: complex, margin: float) -> bool:
    """Return whether `point` is inside any rock, enlarged by `margin` meters."""
    for rock_id in iterate_bits(find_rocks_in_box(model, Box(point, point), margin)):
        if contains_point(model.rocks[rock_id], point, margin):
            return True
    return False


@kernel
def sample_zones(model: Model, points: Vector64x8, box: Box) -> ZoneEffects:
    """Return the strongest effects of the asteroid fields and nebulae at those `points` that are inside `box`."""
    speed_factor = narrow(broadcast(1.0))
    visibility_range = narrow(broadcast(LARGE_FINITE))
    for index_id, index in enumerate(model.terrain_zone_indices):
        for bit in iterate_bits(_query_index(index, box, 0.0)):
            zone = model.terrain_zones[index_id * CIRCLES_PER_INDEX + bit]
            offsets = narrow(points - zone.center)
            is_inside = dot(offsets, offsets) < zone.radius * zone.radius
            speed_factor = select(is_inside, minimum(speed_factor, zone.speed_factor), speed_factor)
            visibility_range = select(is_inside, minimum(visibility_range, zone.visibility_range), visibility_range)
    return ZoneEffects(speed_factor, visibility_range)


@kernel
def is_line_clear(model: Model, start: complex, end: complex, margin: float) -> bool:
    """Return whether a segment misses every rock by `margin` meters, or at least comes no nearer than its ends are."""
    low, high = _get_corners(start, end)
    for rock_id in iterate_bits(find_rocks_in_box(model, Box(low, high), margin)):
        rock = model.rocks[rock_id]
        if _is_line_blocked(start - rock.center, end - start, rock.radius + margin):
            return False
    return True


@kernel
def find_clear_lines(model: Model, starts: Vector64x8, ends: Vector64x8, margins: Float32x8, lane_mask: int) -> int:
    """Return the lanes of `lane_mask` for which `is_line_clear` holds, in float32."""
    if not len(model.rocks):
        return lane_mask
    segments = narrow(ends - starts)
    lows, highs = _get_corners(narrow(starts), narrow(ends))
    padding = margins + (abs(lows.real) + abs(lows.imag) + abs(highs.real) + abs(highs.imag)) * FLOAT32_TOLERANCE
    box = bound_lanes(lows - to_vector(padding, padding), highs + to_vector(padding, padding), lane_mask)
    for rock_id in iterate_bits(find_rocks_in_box(model, box, 0.0)):
        rock = model.rocks[rock_id]
        lane_mask &= ~to_bitmask(_is_line_blocked(narrow(starts - rock.center), segments, margins + rock.radius))
        if lane_mask == 0:
            break
    return lane_mask


@kernel
def _get_corners[Vector: (complex, Vector32x8)](a: Vector, b: Vector) -> tuple[Vector, Vector]:
    low = to_vector(minimum(a.real, b.real), minimum(a.imag, b.imag))
    return low, to_vector(maximum(a.real, b.real), maximum(a.imag, b.imag))


@kernel
def _is_line_blocked[Vector: (complex, Vector32x8)](start: Vector, segment: Vector, radius: Any) -> Any:
    """Return whether a segment, whose `start` is relative to a circle's center, cuts that circle between its ends."""
    end = start + segment
    area = cross(start, segment)
    limit = minimum(radius * radius, 0.999 * minimum(dot(start, start), dot(end, end)))
    return (area * area < limit * dot(segment, segment)) & (dot(start, segment) < 0) & (dot(end, segment) > 0)
