"""Lowers the functions of `simd` to LLVM vectors. All but `multiply_add` give the same bits on every CPU."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing import signature
from numba.extending import lower_builtin, type_callable
from numba.np.arrayobj import make_array

from fleetsim.engine import simd
from fleetsim.engine.compiler.simd_types import (
    FLOAT64X8,
    MASK8,
    SimdType,
    emit_broadcast,
    join_components,
    split_components,
)
from fleetsim.engine.compiler.simd_typing import (
    Typer,
    get_lane_type,
    get_row_type,
    type_arithmetic,
    type_broadcast,
    type_comparison,
    type_conversion,
    type_extremum,
    type_real_arithmetic,
    type_real_function,
    type_reduction,
    type_select,
    type_to_vector,
    type_unary,
)
from fleetsim.engine.simd import LANE_COUNT

type Emitter = Callable[..., ir.Value]  # takes an IR builder and the operands

_FINITE_FLAGS = ("nnan", "nsz")  # no lane is NaN, and no result depends on the sign of a zero
_LANE_BITS = ir.VectorType(ir.IntType(32), LANE_COUNT)([1 << lane for lane in range(LANE_COUNT)])


def _define_operation(function: Callable[..., object], typer: Typer, emit: Emitter, *, splits: bool = False) -> None:
    """Register `function`. With `splits`, `emit` handles the x and then the y of vectors.

    An array operand reaches `emit` as a pointer to its data.
    """

    def lower_call(context: Any, builder: ir.IRBuilder, call_signature: Any, values: list[ir.Value]) -> Any:
        operands = [
            make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value
            for kind, value in zip(call_signature.args, values, strict=True)
        ]
        result = _emit_by_component(builder, emit, operands) if splits else emit(builder, *operands)
        return context.get_dummy_value() if call_signature.return_type is types.none else result

    type_callable(function)(lambda _: typer)
    parameter_type = types.Any if function.__module__ == simd.__name__ else SimdType
    lower_builtin(function, types.VarArg(parameter_type))(lower_call)


def _emit_by_component(builder: ir.IRBuilder, emit: Emitter, operands: list[ir.Value]) -> ir.Value:
    parts = [split_components(builder, operand) for operand in operands]
    results = [emit(builder, *(part[axis % len(part)] for part in parts)) for axis in range(max(map(len, parts)))]
    return join_components(builder, results)


def _emit_intrinsic(name: str, builder: ir.IRBuilder, *operands: ir.Value) -> ir.Value:
    values = operands[0]
    is_scalar = not isinstance(values.type, ir.VectorType)
    element = values.type if is_scalar else values.type.element
    function_type = ir.FunctionType(element if "reduce" in name else values.type, [values.type] * len(operands))
    full_name = f"llvm.{name}.{'' if is_scalar else f'v{LANE_COUNT}'}{element.intrinsic_name}"
    function = cgutils.get_or_insert_function(builder.module, function_type, full_name)
    return builder.call(function, operands, fastmath=_FINITE_FLAGS if "min" in name or "max" in name else ())


def _emit_conversion(element: ir.Type, builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    target = ir.VectorType(element, LANE_COUNT) if isinstance(value.type, ir.VectorType) else element
    return builder.fpext(value, target) if element == ir.DoubleType() else builder.fptrunc(value, target)


_emit_widen = partial(_emit_conversion, ir.DoubleType())


def _get_lane_pointer(builder: ir.IRBuilder, row: ir.Value, axis: int, lane: ir.Value) -> ir.Value:
    return builder.gep(builder.gep(row, [lane.type(axis * LANE_COUNT)], inbounds=True), [lane], inbounds=True)


def _get_row_pointer(builder: ir.IRBuilder, row: ir.Value, axis: int) -> ir.Value:
    pointer = _get_lane_pointer(builder, row, axis, ir.IntType(64)(0))
    return builder.bitcast(pointer, ir.VectorType(row.type.pointee, LANE_COUNT).as_pointer())


def _emit_store(builder: ir.IRBuilder, row: ir.Value, values: ir.Value) -> None:
    for axis, component in enumerate(split_components(builder, values)):
        builder.store(component, _get_row_pointer(builder, row, axis), align=4)


def _emit_store_masked(builder: ir.IRBuilder, row: ir.Value, mask: ir.Value, values: ir.Value) -> None:
    for axis, component in enumerate(split_components(builder, values)):
        pointer = _get_row_pointer(builder, row, axis)
        builder.store(builder.select(mask, component, builder.load(pointer, align=4)), pointer, align=4)


def _emit_store_lane(builder: ir.IRBuilder, row: ir.Value, lane: ir.Value, value: ir.Value) -> None:
    for axis, component in enumerate(split_components(builder, value)):
        builder.store(
            _emit_conversion(row.type.pointee, builder, component), _get_lane_pointer(builder, row, axis, lane)
        )


def _define_load(function: Callable[..., object], typer: Typer, emit_component: Emitter) -> None:
    """Register a function that reads each axis of the row that is its first argument."""

    def lower_call(context: Any, builder: ir.IRBuilder, call_signature: Any, values: list[ir.Value]) -> ir.Value:
        row_type = call_signature.args[0]
        row = make_array(row_type)(context, builder, values[0]).data
        return join_components(
            builder, [emit_component(builder, row, axis, *values[1:]) for axis in range(row_type.ndim)]
        )

    type_callable(function)(lambda _: typer)
    lower_builtin(function, types.VarArg(types.Any))(lower_call)


def _emit_gather(builder: ir.IRBuilder, table: ir.Value, indices: ir.Value) -> ir.Value:
    values = ir.VectorType(table.type.pointee, LANE_COUNT)(None)
    for lane in map(ir.IntType(32), range(LANE_COUNT)):
        index = builder.load(builder.gep(indices, [lane]))
        values = builder.insert_element(values, builder.load(builder.gep(table, [index])), lane)
    return values


def _emit_to_bitmask(builder: ir.IRBuilder, mask: ir.Value) -> ir.Value:
    """Sum the lanes' bits, because on Arm a bitcast of a mask goes through memory."""
    lane_bits = builder.trunc(_LANE_BITS, ir.VectorType(ir.IntType(16), LANE_COUNT))
    selected_bits = builder.select(mask, lane_bits, lane_bits.type(None))
    return builder.zext(_emit_intrinsic("vector.reduce.add", builder, selected_bits), ir.IntType(64))


def _emit_from_bitmask(builder: ir.IRBuilder, bitmask: ir.Value) -> ir.Value:
    selected_bits = builder.and_(emit_broadcast(builder, builder.trunc(bitmask, ir.IntType(32))), _LANE_BITS)
    return builder.icmp_unsigned("!=", selected_bits, _LANE_BITS.type(None))


def _emit_roll(builder: ir.IRBuilder, values: ir.Value) -> ir.Value:
    return builder.shuffle_vector(values, values, _LANE_BITS.type([*range(1, LANE_COUNT), 0]))


def _emit_comparison(predicate: str, builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    return builder.fcmp_ordered(predicate, a, b)


def _emit_reduction(name: str, builder: ir.IRBuilder, values: ir.Value) -> ir.Value:
    return _emit_widen(builder, _emit_intrinsic(f"vector.reduce.{name}", builder, values))


def _define_operators() -> None:
    define = _define_operation
    builder_type = ir.IRBuilder
    for name, instruction in {"add": "fadd", "sub": "fsub"}.items():
        for function in (getattr(operator, name), getattr(operator, f"i{name}")):
            define(function, type_arithmetic, getattr(builder_type, instruction), splits=True)
    define(operator.mul, type_real_arithmetic, builder_type.fmul)
    define(operator.truediv, type_real_arithmetic, builder_type.fdiv)
    define(operator.neg, type_unary, builder_type.fneg, splits=True)
    define(abs, type_unary, partial(_emit_intrinsic, "fabs"))
    for name, predicate in {"lt": "<", "le": "<=", "eq": "==", "ge": ">=", "gt": ">"}.items():
        define(getattr(operator, name), type_comparison, partial(_emit_comparison, predicate))
    define(operator.and_, type_arithmetic, builder_type.and_)
    define(operator.or_, type_arithmetic, builder_type.or_)
    define(operator.invert, type_unary, lambda builder, mask: builder.xor(mask, mask.type([1] * LANE_COUNT)))


def _define_memory_functions() -> None:
    index = types.int64
    _define_load(
        simd.load,
        lambda row: signature(get_row_type(row), row),
        lambda builder, row, axis: builder.load(_get_row_pointer(builder, row, axis), align=4),
    )
    _define_load(
        simd.load_lane,
        lambda row, lane: signature(get_lane_type(row), row, index),
        lambda builder, row, axis, lane: _emit_widen(
            builder, builder.load(_get_lane_pointer(builder, row, axis, lane))
        ),
    )
    define = _define_operation
    define(simd.store, lambda row, values: signature(types.none, row, get_row_type(row)), _emit_store)
    define(
        simd.store_masked,
        lambda row, mask, values: signature(types.none, row, MASK8, get_row_type(row)),
        _emit_store_masked,
    )
    define(
        simd.store_lane,
        lambda row, lane, value: signature(types.none, row, index, get_lane_type(row)),
        _emit_store_lane,
    )
    define(simd.gather, lambda table, indices: signature(FLOAT64X8, table, indices), _emit_gather)


def _define_lane_functions() -> None:
    define = _define_operation
    integer = types.int64

    define(simd.broadcast, type_broadcast, lambda _, values: values)
    define(simd.to_vector, type_to_vector, lambda builder, x, y: join_components(builder, [x, y]))
    define(simd.narrow, type_conversion(types.float32), partial(_emit_conversion, ir.FloatType()), splits=True)
    define(simd.widen, type_conversion(types.float64), _emit_widen, splits=True)
    define(simd.select, type_select, ir.IRBuilder.select, splits=True)
    define(simd.roll_lanes, type_unary, _emit_roll, splits=True)
    define(simd.multiply_add, lambda a, b, c: signature(a, a, a, a), partial(_emit_intrinsic, "fmuladd"))
    define(simd.sqrt, type_real_function, partial(_emit_intrinsic, "sqrt"))
    define(simd.minimum, type_extremum, partial(_emit_intrinsic, "minnum"))
    define(simd.maximum, type_extremum, partial(_emit_intrinsic, "maxnum"))
    define(simd.rint, type_real_function, partial(_emit_intrinsic, "rint"))
    define(simd.reduce_min, type_reduction, partial(_emit_reduction, "fmin"))
    define(simd.reduce_max, type_reduction, partial(_emit_reduction, "fmax"))
    define(
        simd.extract_lane,
        lambda values, lane: signature(types.float64, values, integer),
        lambda builder, values, lane: _emit_widen(builder, builder.extract_element(values, lane)),
    )
    define(simd.to_bitmask, lambda mask: signature(integer, MASK8), _emit_to_bitmask)
    define(simd.count_set_bits, lambda bitmask: signature(integer, integer), ir.IRBuilder.ctpop)
    define(simd.from_bitmask, lambda bitmask: signature(MASK8, integer), _emit_from_bitmask)
    define(
        simd.count_trailing_zeros,
        lambda bitmask: signature(integer, integer),
        lambda builder, bitmask: builder.cttz(bitmask, cgutils.true_bit),
    )


_define_operators()
_define_memory_functions()
_define_lane_functions()
