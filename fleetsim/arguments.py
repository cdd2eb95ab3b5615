"""Types and validators of the arguments of API calls."""

import operator
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fleetsim import limits
from fleetsim.errors import Fault, InputError
from fleetsim.formatting import format_value

type StrPath = str | os.PathLike[str]
type Progress = Callable[[int, int], None]  # called with the work done, and an upper bound on the total


def to_path(value: StrPath, name: str) -> Path:
    """Convert `value` to a `Path`, or raise an `InputError` for the parameter `name`."""
    if not isinstance(value, str | os.PathLike):
        raise InputError(Fault(f"must be a path, not {type(value).__name__}", name))
    return Path(value)


def validate_int(value: Any, name: str, minimum: int, maximum: int) -> int:
    """Return `value` as an `int` within the inclusive bounds, or raise an `InputError` for the parameter `name`."""
    if not (hasattr(value, "__index__") and minimum <= value <= maximum):
        raise InputError(Fault(f"must be an integer from {minimum:,} to {maximum:,}, not {format_value(value)}", name))
    return operator.index(value)


def validate_float(value: Any, name: str, minimum: float, maximum: float) -> float:
    """Return `value` as a `float` within the inclusive bounds, or raise an `InputError` for the parameter `name`."""
    if not (hasattr(value, "__float__") and minimum <= value <= maximum):
        raise InputError(Fault(f"must be a number from {minimum:g} to {maximum:g}, not {format_value(value)}", name))
    return float(value)


def resolve_worker_count(workers: int | None) -> int:
    """Validate `workers`. If it is `None`, return the number of available cores."""
    if workers is None:
        return os.process_cpu_count() or 1
    return validate_int(workers, "workers", 1, limits.MAX_WORKERS)
