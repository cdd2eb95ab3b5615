"""2-D vector math that uses only `+ - * /` and `sqrt`, which give the same bits on every CPU.

Most functions take either one vector, as a complex number, or one in each SIMD lane.
"""

import math
from typing import Any, NamedTuple, Protocol

from fleetsim.constants import LARGE_FINITE
from fleetsim.engine.jit import kernel
from fleetsim.engine.simd import (
    Float32x8,
    Vector32x8,
    from_bitmask,
    maximum,
    minimum,
    reduce_max,
    reduce_min,
    rint,
    select,
    sqrt,
    to_vector,
)

DEGREES_PER_RADIAN = 180 / math.pi
FAR_CORNER = complex(LARGE_FINITE, LARGE_FINITE)
MIN_LENGTH = 1e-15  # of a vector that has a direction; the square of a much shorter one underflows in float32
QUANTUM = 2.0**-16
FULL_ARC = -2.0  # in place of the cosine of half an arc, if that includes every direction


class Vector2[Real](Protocol):
    """A 2-D vector, or one in each SIMD lane."""

    @property
    def real(self) -> Real:
        """The x component."""

    @property
    def imag(self) -> Real:
        """The y component."""


class Box(NamedTuple):
    """An axis-aligned box."""

    low: complex
    high: complex


@kernel
def bound_lanes(lows: Vector32x8, highs: Vector32x8, lane_mask: int) -> Box:
    """Return the union of the boxes from `lows` to `highs` in `lane_mask`. An empty one is reversed, and far away."""
    lows = select(from_bitmask(lane_mask), lows, FAR_CORNER)
    highs = select(from_bitmask(lane_mask), highs, -FAR_CORNER)
    return Box(
        complex(reduce_min(lows.real), reduce_min(lows.imag)), complex(reduce_max(highs.real), reduce_max(highs.imag))
    )


@kernel
def dot[Real: (float, Float32x8)](a: Vector2[Real], b: Vector2[Real] | complex) -> Real:
    """Return the dot product."""
    return a.real * b.real + a.imag * b.imag


@kernel
def cross[Real: (float, Float32x8)](a: Vector2[Real], b: Vector2[Real] | complex) -> Real:
    """Return the 2-D cross product, which is positive if `b` points to the left of `a`."""
    return a.real * b.imag - a.imag * b.real


@kernel
def length[Real: (float, Float32x8)](vector: Vector2[Real]) -> Real:
    """Return the Euclidean length."""
    return sqrt(dot(vector, vector))


@kernel
def scale[Vector: (complex, Vector32x8)](vector: Vector, factor: float | Float32x8) -> Vector:
    """Return `vector * factor` without promoting `factor` to complex, which would double the work."""
    return to_vector(vector.real * factor, vector.imag * factor)


@kernel
def rotate[Vector: (complex, Vector32x8)](vector: Vector, rotation: Vector | complex) -> Vector:
    """Return `vector * rotation`, written out because Python's complex product may use a fused multiply-add."""
    x = vector.real
    y = vector.imag
    return to_vector(x * rotation.real - y * rotation.imag, x * rotation.imag + y * rotation.real)


@kernel
def rotate_toward(vector: Vector32x8, goal: Vector32x8, rotation: Vector32x8) -> Vector32x8:
    """Return `vector`, turned by the angle of `rotation` to the side on which `goal` lies."""
    sine = select(cross(vector, goal) >= 0, rotation.imag, -rotation.imag)
    return rotate(vector, to_vector(rotation.real, sine))


@kernel
def clamp_length[Vector: (complex, Vector32x8)](vector: Vector, max_length: float | Float32x8) -> Vector:
    """Return `vector`, shortened to `max_length` if it is longer."""
    return scale(vector, minimum(1.0, max_length / (length(vector) + MIN_LENGTH)))


@kernel
def normalize[Vector: (complex, Vector32x8)](vector: Vector, default: Vector) -> Vector:
    """Return the unit vector along `vector`, or `default` if it is zero."""
    magnitude = length(vector)
    return select(magnitude > MIN_LENGTH, scale(vector, 1 / (magnitude + MIN_LENGTH * MIN_LENGTH)), default)


@kernel
def clamp[Real: (float, Float32x8)](value: Real | float, low: Real | float, high: Real | float) -> Real:
    """Return `value`, limited to [`low`, `high`]."""
    return minimum(high, maximum(low, value))


@kernel
def quantize[Real: (float, Float32x8)](value: Real) -> Real:
    """Round to a multiple of `QUANTUM`. Below 2**37, a sum of such values is exact, so their order has no effect."""
    return rint(value / QUANTUM) * QUANTUM


@kernel
def find_closest_approach[Vector: (complex, Vector32x8)](
    offset: Vector, velocity: Vector, max_time: Any
) -> tuple[Any, Vector]:
    """Return the time in [0, `max_time`] at which `offset + velocity * time` is shortest, and that vector."""
    time = clamp(-dot(offset, velocity) / (dot(velocity, velocity) + 1e-12), 0.0, max_time)
    return time, offset + scale(velocity, time)


@kernel
def compute_angle[Real: (float, Float32x8)](x: Real, y: Real) -> Real:
    """Return the unsigned angle between (`x`, `y`) and the x axis, from 0 to 180 degrees, to within 0.001."""
    abs_x = abs(x)
    abs_y = abs(y)
    is_steep = abs_y > abs_x
    ratio = select(is_steep, abs_x, abs_y) / (select(is_steep, abs_y, abs_x) + 1e-30)
    # The arctangent series of Abramowitz and Stegun, 4.4.47.
    square = ratio * ratio
    series = 0.999866 + square * (-0.3302995 + square * (0.180141 + square * (-0.085133 + square * 0.0208351)))
    degrees = ratio * series * DEGREES_PER_RADIAN
    degrees = select(is_steep, 90 - degrees, degrees)
    return select(x < 0, 180 - degrees, degrees)


@kernel
def to_direction(degrees: float) -> complex:
    """Return the unit vector at an angle from the x axis. Multiples of 90 degrees are exact."""
    quarter_turns = math.floor(degrees / 90 + 0.5)
    radians = (degrees - 90 * quarter_turns) / DEGREES_PER_RADIAN
    total = 1 + 0j
    term = 1 + 0j
    for power in range(1, 18):  # the Taylor series of exp(i × radians)
        term = rotate(term, complex(0, radians / power))
        total += term
    for _ in range(quarter_turns % 4):
        total = rotate(total, 1j)
    return total
