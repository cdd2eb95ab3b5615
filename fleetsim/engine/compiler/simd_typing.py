"""The signatures of the SIMD operations. A typer returns `None` if the argument types do not fit."""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.core.typing import signature

from fleetsim.engine.compiler.simd_types import FLOAT64X8, MASK8, SimdType

type Typer = Callable[..., Any]  # takes the Numba types of the arguments

_COMPLEX_TYPES = {types.float32: types.complex64, types.float64: types.complex128}


def _unify_operands(*operand_types: Any) -> SimdType | None:
    """Return the one SIMD type among the operands, to which scalars are broadcast."""
    simd_types = {kind for kind in operand_types if isinstance(kind, SimdType)}
    return simd_types.pop() if len(simd_types) == 1 else None


def type_arithmetic(a: Any, b: Any) -> Any:
    """Type an operation on two floats, vectors or masks in each lane."""
    return (kind := _unify_operands(a, b)) and signature(kind, kind, kind)


def type_real_arithmetic(a: Any, b: Any) -> Any:
    """Type an operation that vectors do not have."""
    kind = _unify_operands(a, b)
    return signature(kind, kind, kind) if kind and not kind.is_vector else None


def type_comparison(a: Any, b: Any) -> Any:
    """Type a comparison, which gives a mask."""
    return (kind := _unify_operands(a, b)) and signature(MASK8, kind, kind)


def type_unary(values: Any) -> Any:
    """Type an operation whose result has the type of its operand."""
    return signature(values, values) if isinstance(values, SimdType) else None


def type_real_function(values: Any) -> Any:
    """Type a function of a scalar or of each lane."""
    return type_unary(values) or signature(types.float64, types.float64)


def type_extremum(a: Any, b: Any) -> Any:
    """Type `minimum` or `maximum`."""
    return type_real_arithmetic(a, b) or signature(types.float64, types.float64, types.float64)


def type_select(condition: Any, if_true: Any, if_false: Any) -> Any:
    """Type `select`."""
    if condition == MASK8:
        return (kind := _unify_operands(if_true, if_false)) and signature(kind, MASK8, kind, kind)
    scalar = types.complex128 if isinstance(if_true, types.Complex) else types.float64
    return signature(scalar, types.boolean, scalar, scalar)


def type_to_vector(x: Any, y: Any) -> Any:
    """Type `to_vector`."""
    if kind := _unify_operands(x, y):
        return signature(SimdType(_COMPLEX_TYPES[kind.element]), kind, kind)
    return signature(types.complex128, types.float64, types.float64)


def type_conversion(element: Any) -> Typer:
    """Return the typer of a conversion to the precision of `element`."""
    return lambda values: signature(SimdType(_COMPLEX_TYPES[element] if values.is_vector else element), values)


def get_row_type(row: Any) -> SimdType:
    """Return the type of the lanes that a row holds."""
    return SimdType(_COMPLEX_TYPES[row.dtype] if row.ndim == 2 else row.dtype)


def get_lane_type(row: Any) -> Any:
    """Return the double-precision type of one lane of a row."""
    return types.complex128 if row.ndim == 2 else types.float64


def type_broadcast(value: Any) -> Any:
    """Type `broadcast`. Numba itself then converts the argument."""
    kind = SimdType(types.complex128) if isinstance(value, types.Complex) else FLOAT64X8
    return signature(kind, kind)


def type_reduction(values: Any) -> Any:
    """Type a reduction over the lanes."""
    return signature(types.float64, values)
