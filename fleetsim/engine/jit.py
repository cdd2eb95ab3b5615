"""The decorators that compile kernels with Numba, and the key of the compile cache."""

import hashlib
import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba
from numba.core import event

from fleetsim import constants
from fleetsim.engine.compiler import bit_iterator, simd_lowering, slices  # noqa: F401 (they register lowerings)
from fleetsim.engine.compiler.cache import ChecksummedCache
from fleetsim.engine.compiler.calls import register_kernel
from fleetsim.engine.compiler.pipeline import KernelCompiler

log = logging.getLogger(__name__)

# Kernels allocate nothing, so they skip reference counting, which would take a third of a small battle's time.
_OPTIONS: Any = {
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "no_rewrites": True,  # shortens the compilation
    "pipeline_class": KernelCompiler,
}


def kernel[F: Callable[..., object]](function: F) -> F:
    """Compile `function` inline in each kernel that calls it. Called from Python, it stays plain Python."""
    register_kernel(function, _OPTIONS | {"forceinline": True})
    return function


def noinline_kernel[F: Callable[..., object]](function: F) -> F:
    """As `kernel`, without forced inlining: for code that most battles never run."""
    register_kernel(function, _OPTIONS)
    return function


def tactics_kernel[F: Callable[..., object]](function: F) -> F:
    """As `noinline_kernel`, for a function of a model that is called only if `model.has_tactics`.

    For any other model it is not compiled, which shortens the first compilation.
    """
    register_kernel(function, _OPTIONS, lambda model, *_: model.get_field_type("has_tactics") != numba.none)
    return function


def inline_kernel[F: Callable[..., object]](function: F) -> F:
    """Inline `function` in Numba's IR. Without reference counting, a kernel that returns an array slice needs this."""
    return cast("F", numba.njit(inline="always")(function))


def entry_point[F: Callable[..., object]](function: F) -> F:
    """Compile `function` for Python to call, without the GIL, and cache the machine code on disk."""
    # Numba checks only the function's own file for changes, but it names the cache file after the function.
    function.__qualname__ += f"_{_hash_sources()}"
    dispatcher: Any = numba.njit(nogil=True, **_OPTIONS)(function)
    if dispatcher is function:  # NUMBA_DISABLE_JIT is set
        return function
    try:
        dispatcher._cache = ChecksummedCache(function)  # in place of `enable_caching`
    except RuntimeError:  # neither the package's directory nor the user's cache directory is writable
        log.warning("Cannot cache the compiled engine. Set NUMBA_CACHE_DIR to a writable directory.")
    event.register("numba:compile", _CompileListener(dispatcher))  # type: ignore[no-untyped-call]
    return cast("F", dispatcher)


def _hash_sources() -> str:
    paths = [*sorted(Path(__file__).parent.rglob("*.py")), Path(constants.__file__)]
    sources = b"".join(path.read_bytes() for path in paths)
    return hashlib.sha256(sources + os.environ.get("NUMBA_BOUNDSCHECK", "").encode()).hexdigest()[:16]


class _CompileListener(event.Listener):
    """Logs a message when one dispatcher starts to compile."""

    def __init__(self, dispatcher: object) -> None:
        self.dispatcher = dispatcher

    def on_start(self, event: event.Event) -> None:
        if event.data["dispatcher"] is self.dispatcher:
            log.warning(
                "Compiling the engine. This takes under a minute, and only the first time for this kind of battle."
            )

    def on_end(self, event: event.Event) -> None:
        pass
