"""Open a window with matplotlib's backend, or diagnose why none can open."""

import asyncio
import logging
import os
import sys
from importlib import import_module

import matplotlib as mpl
from matplotlib.backends.registry import BackendFilter, backend_registry
from matplotlib.figure import Figure

from fleetsim.formatting import escape_control_characters
from fleetsim.rendering.window import close_figure, create_window_figure

logger = logging.getLogger(__name__)

_NOTEBOOK_BACKENDS = ("inline", "ipympl", "nbagg", "notebook", "widget")  # substrings of a backend's name


def is_notebook_backend() -> bool:
    """Return whether the selected backend draws inside a Jupyter notebook."""
    backend = _get_selected_backend()
    return any(name in backend for name in _NOTEBOOK_BACKENDS)


def open_window(title: str) -> Figure | None:
    """Return the figure of a new window. If none can open, log the cause and the fix, and return None."""
    selected_backend = _get_selected_backend()
    try:
        figure = create_window_figure(title)
    except Exception as error:  # each toolkit has its own exception types
        cause = _describe_backend_error(error)
    else:
        if _get_selected_backend() == "webagg":
            _ensure_event_loop()
            return figure
        if figure.canvas.required_interactive_framework is not None:
            return figure
        close_figure(figure)
        cause = _describe_headless_backend(selected_backend)
    logger.warning("Cannot open a window: %s", escape_control_characters(cause))
    return None


def _get_selected_backend() -> str:
    """Return the backend's name in lower case, or "" if pyplot has yet to choose one."""
    return (mpl.get_backend(auto_select=False) or "").lower()


def _ensure_event_loop() -> None:
    """Set a current event loop, which WebAgg's timers need before its server starts."""
    try:
        asyncio.get_event_loop()
    except RuntimeError:
        asyncio.set_event_loop(asyncio.new_event_loop())


def _describe_backend_error(error: Exception) -> str:
    if isinstance(error, ImportError) and error.name in ("tkinter", "_tkinter"):
        return (
            f"this Python cannot import tkinter ({error}). "
            "Install it (on Debian and Ubuntu, the package python3-tk), or run: pip install PySide6"
        )
    if type(error).__name__ == "TclError" and os.environ.get("WAYLAND_DISPLAY"):
        return (
            f"Tk needs an X server, and this Wayland session has none ({error}). "
            "Enable XWayland, or run: pip install PySide6"
        )
    return (
        f"matplotlib's backend {_get_selected_backend()!r} failed to start ({error}). "
        "Install its toolkit, or select another backend, as with MPLBACKEND=TkAgg"
    )


def _describe_headless_backend(selected_backend: str) -> str:
    """Return the cause and the fix. `selected_backend` is the name from before pyplot's silent fallback to Agg."""
    displays = [f"{name}={os.environ[name]}" for name in ("DISPLAY", "WAYLAND_DISPLAY") if os.environ.get(name)]
    if not displays and sys.platform not in ("darwin", "win32"):
        return "there is no display (neither DISPLAY nor WAYLAND_DISPLAY is set). Use a desktop session, or ssh -X"
    interactive_backends = backend_registry.list_builtin(BackendFilter.INTERACTIVE)  # type: ignore[no-untyped-call]
    if selected_backend and selected_backend not in interactive_backends:
        return (
            f"matplotlib's backend {selected_backend!r} has no windows. "
            "Select an interactive backend, as with MPLBACKEND=TkAgg"
        )
    try:
        import_module("matplotlib.backends.backend_tkagg")
    except ImportError as error:
        return _describe_backend_error(error)
    return f"the display does not accept connections ({', '.join(displays)}). Start it, or correct the variable"
