"""8-wide SIMD operations: one lane for each ship of a BVH leaf, or for each child of a branch.

The NumPy bodies define each operation and run when a kernel is called from Python. In compiled code,
`compiler/simd_lowering.py` replaces them, and the arithmetic and comparison operators, with vector instructions.

Lanes hold float32 or float64, and only `narrow` and `widen` convert between them. A scalar operand is broadcast, and
takes the precision of the lanes. A bitmask is an integer with bit `i` set for lane `i`.
"""

from typing import Annotated, Any, cast, overload

import numpy as np
from numpy.typing import NDArray

LANE_COUNT = 8
FLOAT32_TOLERANCE = 1e-6  # bounds the relative error of a few float32 operations

# Numba checks the precisions, and mypy only the kinds.
type Float32x8 = NDArray[np.floating[Any]]
type Float64x8 = NDArray[np.floating[Any]]
type Vector32x8 = NDArray[np.complexfloating[Any, Any]]  # a 2-D vector in each lane
type Vector64x8 = NDArray[np.complexfloating[Any, Any]]
type Mask8 = NDArray[np.bool]

# The same as fields of a `Struct`, for `load` and `store`. A vector field has all the x, and then all the y.
type Float32Row = Annotated[Float32x8, np.dtype((np.float32, LANE_COUNT))]
type Float64Row = Annotated[Float64x8, np.dtype((np.float64, LANE_COUNT))]
type Vector32Row = Annotated[Vector32x8, np.dtype((np.float32, (2, LANE_COUNT)))]
type Vector64Row = Annotated[Vector64x8, np.dtype((np.float64, (2, LANE_COUNT)))]
type Int32Row = Annotated[NDArray[np.int32], np.dtype((np.int32, LANE_COUNT))]


class _Lanes(np.ndarray):
    """An array that a NumPy scalar does not promote to float64."""

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        options.pop("out", None)  # lanes are values, so `+=` makes a new one
        return _to_lanes(getattr(ufunc, method)(*map(_to_operand, operands), **options))


def _to_operand(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else np.asarray(value) if np.ndim(value) else value


def _to_lanes(values: Any) -> Any:
    return values.view(_Lanes) if np.ndim(values) else values.item()


def load[Lanes: NDArray[Any]](row: Lanes) -> Lanes:
    """Return the 8 values of a row."""
    return cast("Lanes", to_vector(*row) if row.ndim == 2 else _to_lanes(row.copy()))


def store[Lanes: NDArray[Any]](row: Lanes, values: Lanes | complex) -> None:
    """Write `values` to the 8 lanes of a row."""
    if row.ndim == 2:
        row[0] = values.real
        row[1] = values.imag
    else:
        row[:] = values


def store_masked[Lanes: NDArray[Any]](row: Lanes, mask: Mask8, values: Lanes | complex) -> None:
    """Write `values` to the lanes of a row for which `mask` holds."""
    store(row, select(mask, values, load(row)))


@overload
def load_lane(row: Float32x8 | Float64x8, lane: int) -> float: ...
@overload
def load_lane(row: Vector32x8 | Vector64x8, lane: int) -> complex: ...
def load_lane(row: NDArray[Any], lane: int) -> complex:
    """Return one lane of a row, in double precision."""
    return complex(*row[:, lane]) if row.ndim == 2 else float(row[lane])


def store_lane(row: NDArray[Any], lane: int, value: complex) -> None:
    """Write one lane of a row."""
    row[..., lane] = (value.real, value.imag) if row.ndim == 2 else value


def extract_lane(values: Float32x8 | Float64x8, lane: int) -> float:
    """Return the value in one lane, in double precision."""
    return float(values[lane])


def gather(table: NDArray[np.float64], indices: Int32Row) -> Float64x8:
    """Return the element of `table` at each lane's index."""
    return cast("Float64x8", _to_lanes(table[indices]))


@overload
def broadcast(value: float) -> Float64x8: ...
@overload
def broadcast(value: complex) -> Vector64x8: ...
def broadcast(value: complex) -> Any:
    """Return `value` in every lane, in double precision."""
    return _to_lanes(np.full(LANE_COUNT, value + 0.0))


def to_vector(x: Any, y: Any) -> Any:
    """Return the vector with these components: a complex number for scalars, and otherwise one in each lane."""
    if not isinstance(x, np.ndarray):
        return complex(x, y)
    vectors = x.astype(np.result_type(x, 0j))
    vectors.imag = y
    return _to_lanes(vectors)


def narrow[Lanes: (Float64x8, Vector64x8)](values: Lanes) -> Lanes:
    """Round to single precision."""
    return cast("Lanes", values.astype(np.complex64 if np.iscomplexobj(values) else np.float32))


def widen[Lanes: (Float32x8, Vector32x8)](values: Lanes) -> Lanes:
    """Convert to double precision."""
    return cast("Lanes", values.astype(np.complex128 if np.iscomplexobj(values) else np.float64))


def select[Value](condition: Mask8 | bool, if_true: Value | complex, if_false: Value | complex) -> Value:
    """Return `if_true` where `condition` holds and `if_false` elsewhere, without a branch."""
    if not isinstance(condition, np.ndarray):
        return cast("Value", if_true if condition else if_false)
    return cast("Value", _to_lanes(np.where(condition, _to_operand(if_true), _to_operand(if_false))))


def minimum[Real: (float, Float32x8)](a: Real | float, b: Real | float) -> Real:
    """Return the smaller of two scalars, or of each lane's two values."""
    return select(b < a, b, a)


def maximum[Real: (float, Float32x8)](a: Real | float, b: Real | float) -> Real:
    """Return the larger of two scalars, or of each lane's two values."""
    return select(b > a, b, a)


def multiply_add(a: Float32x8, b: Float32x8, c: Float32x8 | float) -> Float32x8:
    """Return `a * b + c`. Some CPUs round once and others twice, so use it only in tests that have a margin."""
    return a * b + c


def roll_lanes[Lanes: NDArray[Any]](values: Lanes) -> Lanes:
    """Return the values with each lane replaced by the next, and the last by the first."""
    return cast("Lanes", np.roll(values, -1))


def sqrt[Real: (float, Float32x8)](values: Real) -> Real:
    """Return the square root of a scalar, or of each lane."""
    return cast("Real", _to_lanes(np.sqrt(values)))


def rint[Real: (float, Float32x8)](values: Real) -> Real:
    """Round a scalar, or each lane, to the nearest integer. A tie goes to the even one."""
    return cast("Real", _to_lanes(np.rint(values)))


def reduce_min(values: Float32x8 | Float64x8) -> float:
    """Return the minimum over the lanes."""
    return float(np.asarray(values).min())


def reduce_max(values: Float32x8 | Float64x8) -> float:
    """Return the maximum over the lanes."""
    return float(np.asarray(values).max())


def to_bitmask(mask: Mask8) -> int:
    """Return the bitmask of the lanes that are true."""
    return int(np.packbits(mask, bitorder="little")[0])


def from_bitmask(bitmask: int) -> Mask8:
    """Return a mask that is true in the lanes of `bitmask`."""
    return np.asarray(bitmask >> np.arange(LANE_COUNT) & 1 == 1)


def iterate_bits(bitmask: int) -> list[int]:
    """Return the indices of the set bits of a 64-bit mask, lowest first, for a `for` loop."""
    return [index for index in range(64) if int(bitmask) >> index & 1]


def count_set_bits(bitmask: int) -> int:
    """Return the number of lanes in a bitmask."""
    return int(bitmask).bit_count()


def count_trailing_zeros(bitmask: int) -> int:
    """Return the index of the lowest set bit. `bitmask` must not be 0."""
    return int(bitmask & -bitmask).bit_length() - 1
