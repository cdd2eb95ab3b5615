"""Lowers `structs.get_rows` to pointer arithmetic."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing import signature
from numba.extending import lower_builtin, type_callable
from numba.np.arrayobj import make_array

from fleetsim.engine.structs import get_rows


@type_callable(get_rows)
def _type_get_rows(_: Any) -> Any:
    return lambda array, first, end: signature(array, array, types.intp, types.intp)


@lower_builtin(get_rows, types.Array, types.intp, types.intp)
def _lower_get_rows(context: Any, builder: ir.IRBuilder, call_signature: Any, values: list[ir.Value]) -> Any:
    array, first, end = values
    rows = make_array(call_signature.return_type)(context, builder, array)
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, end, builder.add(rows.nitems, end.type(1)))
        cgutils.do_boundscheck(context, builder, first, builder.add(end, end.type(1)))
    rows.data = builder.gep(rows.data, [first])
    rows.nitems = builder.sub(end, first)
    rows.shape = cgutils.pack_array(builder, [rows.nitems])
    rows.strides = cgutils.pack_array(builder, [end.type(context.get_abi_sizeof(rows.data.type.pointee))])
    return rows._getvalue()
