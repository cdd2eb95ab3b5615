"""The Numba types of SIMD values, and the conversions to them."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core.typeconv import Conversion
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, lower_cast, lower_getattr_generic, models, register_model

from fleetsim.engine.simd import LANE_COUNT

COMPONENT_NAMES = ("real", "imag")


class SimdType(types.Type):
    """A Numba type that has a value of `element` in each lane. A complex one is a pair of LLVM vectors."""

    def __init__(self, element: Any) -> None:
        super().__init__(f"{element}x{LANE_COUNT}")
        self.element = element
        self.is_vector = isinstance(element, types.Complex)

    @property
    def component(self) -> SimdType:
        """The type of `real` and `imag`, or this type if it is not a vector."""
        return SimdType(self.element.underlying_float) if self.is_vector else self

    def can_convert_from(self, context: Any, other: types.Type) -> Conversion | None:
        """Allow a scalar to be broadcast implicitly."""
        return Conversion.safe if self != MASK8 and isinstance(other, types.Number) else None


MASK8 = SimdType(types.boolean)
FLOAT64X8 = SimdType(types.float64)


@register_model(SimdType)
class _SimdModel(models.PrimitiveModel):
    def __init__(self, manager: Any, simd_type: SimdType) -> None:
        lanes = ir.VectorType(manager[simd_type.component.element].get_value_type(), LANE_COUNT)
        super().__init__(manager, simd_type, ir.LiteralStructType([lanes, lanes]) if simd_type.is_vector else lanes)


@infer_getattr
class _VectorAttributes(AttributeTemplate):
    key = SimdType

    def generic_resolve(self, simd_type: SimdType, name: str) -> Any:  # type: ignore[override]
        return simd_type.component if simd_type.is_vector and name in COMPONENT_NAMES else None


@lower_getattr_generic(SimdType)
def _lower_component(context: Any, builder: ir.IRBuilder, _: SimdType, value: ir.Value, name: str) -> ir.Value:
    return builder.extract_value(value, COMPONENT_NAMES.index(name))


def split_components(builder: ir.IRBuilder, value: ir.Value) -> list[ir.Value]:
    """Return the x and y of a vector, or else only `value`."""
    is_vector = isinstance(value.type, ir.LiteralStructType)
    return [builder.extract_value(value, index) for index in range(2)] if is_vector else [value]


def join_components(builder: ir.IRBuilder, components: list[ir.Value]) -> ir.Value:
    """The inverse of `split_components`."""
    if len(components) == 1:
        return components[0]
    vector = ir.LiteralStructType([component.type for component in components])(ir.Undefined)
    for index, component in enumerate(components):
        vector = builder.insert_value(vector, component, index)
    return vector


def emit_broadcast(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    """Return an LLVM vector with a scalar in every lane."""
    index_type = ir.IntType(32)
    vector = builder.insert_element(ir.VectorType(value.type, LANE_COUNT)(None), value, index_type(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(index_type, LANE_COUNT)(None))


@lower_cast(types.Number, SimdType)
def _cast_scalar(context: Any, builder: ir.IRBuilder, scalar_type: Any, simd_type: SimdType, value: ir.Value) -> Any:
    element = context.cast(builder, value, scalar_type, simd_type.element)
    return join_components(builder, [emit_broadcast(builder, part) for part in split_components(builder, element)])
