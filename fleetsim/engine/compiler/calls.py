"""Lets compiled code call a Python function, which is compiled once for each kind of argument."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numba
from numba import types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin


def register_kernel(
    function: Callable[..., object], options: Any, is_needed: Callable[..., bool] = lambda *_: True
) -> None:
    """Make calls to `function` compile it with Numba's `options`. Every signed integer argument becomes an int64.

    If `is_needed` is false for the arguments' types, nothing is compiled, and the call returns 0.
    """

    @cache
    def get_dispatcher() -> Any:
        return numba.njit(**options | {"no_cpython_wrapper": True})(function)

    class CallTemplate(AbstractTemplate):
        key = function

        def generic(self, argument_types: Any, _: Any) -> Any:
            parameter_types = tuple(map(_to_parameter_type, argument_types))
            if not is_needed(*parameter_types):
                return types.int64(*parameter_types)
            get_dispatcher().compile(parameter_types)
            return get_dispatcher().overloads[parameter_types].signature

    infer_global(function, types.Function(CallTemplate))

    @lower_builtin(function, types.VarArg(types.Any))
    def lower_call(context: Any, builder: Any, signature: Any, values: list[Any]) -> Any:
        if not is_needed(*signature.args):
            return context.get_constant(types.int64, 0)
        compiled = get_dispatcher().overloads[signature.args]
        context.add_linking_libs([compiled.library])
        return context.call_internal(builder, compiled.fndesc, signature, values)


def _to_parameter_type(argument_type: Any) -> Any:
    if isinstance(argument_type, types.Integer) and argument_type.signed:
        return types.int64
    return types.unliteral(argument_type)
