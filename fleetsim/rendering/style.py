"""Isolate drawing from the user's matplotlibrc and `rcParams`."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from threading import RLock
from typing import Any, cast

import matplotlib as mpl

_RC_LOCK = RLock()  # `rcParams` is global, so one thread at a time may override it
_DEFAULT_RC = {key: mpl.rcParamsDefault[key] for key in mpl.rcParamsDefault if not key.startswith("backend")}
_DEFAULT_RC["svg.hashsalt"] = "fleetsim"  # element ids are otherwise random


@contextmanager
def use_default_style(overrides: Mapping[str, object] | None = None) -> Iterator[None]:
    """Apply matplotlib's default `rcParams` and `overrides`, keeping the backend. Also works as a decorator."""
    with _RC_LOCK:
        # Validating every key, as `matplotlib.style.context` does, is too slow to do for each frame.
        changes = {key: value for key, value in _DEFAULT_RC.items() if mpl.rcParams[key] != value}
        with mpl.rc_context(cast("Any", {**changes, **(overrides or {})})):
            yield
