"""A Numba compiler pipeline for many small kernels that index arrays constantly."""

from copy import copy
from typing import Any

from numba import types
from numba.core import ir
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.typed_passes import NoPythonSupportedFeatureValidation


@register_pass(mutates_CFG=False, analysis_only=False)
class _UnsignedIndexPass(FunctionPass):
    """Makes array indices unsigned, which removes the wraparound test. Only a literal can then count from the end."""

    _name = "fleetsim_unsigned_indices"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
        for node, signature in list(state.calltypes.items()):
            is_subscript = isinstance(node, ir.SetItem) or (isinstance(node, ir.Expr) and node.op == "getitem")
            if is_subscript and isinstance(signature.args[0], types.Array) and not _is_negative_literal(state, node):
                array_type, index_type, *value_type = signature.args
                del state.calltypes[node]
                state.calltypes[node] = signature.replace(args=(array_type, _to_unsigned(index_type), *value_type))
        return True


def _is_negative_literal(state: Any, subscript: Any) -> bool:
    index_type = state.typemap[subscript.index.name]
    return isinstance(index_type, types.IntegerLiteral) and index_type.literal_value < 0


def _to_unsigned(index_type: Any) -> Any:
    if isinstance(index_type, types.BaseTuple):
        return types.BaseTuple.from_types([*map(_to_unsigned, index_type.types)])
    return types.uintp if isinstance(index_type, types.Integer) else index_type


class _KernelLibrary(JITCodeLibrary):
    """Holds code that only other kernels call. It is optimized and emitted once, as part of the entry point."""

    def __init__(self, codegen: Any, name: str) -> None:
        codegen = copy(codegen)
        codegen.set_env = lambda name, environment: None  # there is no machine code to attach an environment to
        super().__init__(codegen, name)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0


class KernelCompiler(CompilerBase):
    """Numba's nopython pipeline, with unsigned indices and one optimization of the whole program."""

    def define_pipelines(self) -> list[Any]:
        """Return the passes to run, and choose the code library by whether Python calls the function."""
        state = self.state
        if state.flags.no_cpython_wrapper:
            state.library = _KernelLibrary(state.targetctx.codegen(), "fleetsim")
        pipeline = DefaultPassBuilder.define_nopython_pipeline(state)
        pipeline.add_pass_after(_UnsignedIndexPass, NoPythonSupportedFeatureValidation)
        pipeline.finalize()
        return [pipeline]
