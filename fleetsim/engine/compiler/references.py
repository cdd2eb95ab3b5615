"""Passes a named tuple to kernels by reference.

Numba passes a tuple by value, and an array is seven words, so each call would otherwise have hundreds of arguments.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, lower_builtin, lower_getattr_generic, models, register_model, type_callable


def to_reference[Fields](fields: Fields) -> Fields:
    """Return `fields`. In compiled code the result is a pointer to a copy, which is valid until the caller returns."""
    return fields


class TupleReference(types.Type):
    """The Numba type of a pointer to an immutable named tuple."""

    def __init__(self, tuple_type: types.BaseNamedTuple) -> None:
        super().__init__(f"{tuple_type.instance_class.__name__}&")
        self.tuple_type = tuple_type

    @property
    def key(self) -> Any:
        """What makes two such types equal."""
        return self.tuple_type

    def get_field_type(self, name: str) -> Any:
        """Return the Numba type of one field."""
        return self.tuple_type[self.tuple_type.fields.index(name)]


@register_model(TupleReference)
class _ReferenceModel(models.PrimitiveModel):
    def __init__(self, manager: Any, reference_type: TupleReference) -> None:
        super().__init__(manager, reference_type, manager[reference_type.tuple_type].get_value_type().as_pointer())


@type_callable(to_reference)
def _type_to_reference(_: Any) -> Any:
    return lambda fields: TupleReference(fields)


@lower_builtin(to_reference, types.BaseNamedTuple)
def _lower_to_reference(context: Any, builder: ir.IRBuilder, signature: Any, values: list[ir.Value]) -> ir.Value:
    pointer = cgutils.alloca_once_value(builder, values[0])
    # An empty instruction hides where the pointer came from, so no invariant load can move above the copy.
    identity_type = ir.FunctionType(pointer.type, [pointer.type])
    return builder.asm(identity_type, "", "=r,0,~{memory}", [pointer], side_effect=True)


@infer_getattr
class _ReferenceAttributes(AttributeTemplate):
    key = TupleReference

    def generic_resolve(self, reference_type: TupleReference, name: str) -> Any:  # type: ignore[override]
        return reference_type.get_field_type(name) if name in reference_type.tuple_type.fields else None


@lower_getattr_generic(TupleReference)
def _lower_getattr(context: Any, builder: ir.IRBuilder, reference_type: Any, pointer: ir.Value, name: str) -> Any:
    index = reference_type.tuple_type.fields.index(name)
    value = builder.load(cgutils.gep_inbounds(builder, pointer, 0, index))
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value
