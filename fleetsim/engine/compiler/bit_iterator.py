"""Lowers `simd.iterate_bits` to a loop that clears the lowest set bit."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.core.types.common import SimpleIteratorType
from numba.core.typing import signature
from numba.extending import lower_builtin, models, register_model, type_callable

from fleetsim.engine.simd import iterate_bits


class _BitIterator(SimpleIteratorType):
    """A pointer to the bits that remain."""


@register_model(_BitIterator)
class _BitIteratorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, iterator_type: _BitIterator) -> None:
        super().__init__(manager, iterator_type, ir.IntType(64).as_pointer())


@type_callable(iterate_bits)
def _type_iterate_bits(_: Any) -> Any:
    return lambda bitmask: signature(_BitIterator("bit_iterator", types.int64), types.int64)


@lower_builtin(iterate_bits, types.int64)
def _lower_iterate_bits(context: Any, builder: ir.IRBuilder, _: Any, values: list[ir.Value]) -> ir.Value:
    return cgutils.alloca_once_value(builder, values[0])


@lower_builtin("iternext", _BitIterator)
@iternext_impl(RefType.UNTRACKED)
def _lower_next_bit(context: Any, builder: ir.IRBuilder, _: Any, values: list[ir.Value], result: Any) -> None:
    bits = builder.load(values[0])
    result.set_valid(cgutils.is_true(builder, bits))
    result.yield_(builder.cttz(bits, cgutils.false_bit))
    builder.store(builder.and_(bits, builder.sub(bits, bits.type(1))), values[0])
