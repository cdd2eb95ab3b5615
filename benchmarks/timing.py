"""Times a function call."""

from collections.abc import Callable
from time import perf_counter


def measure_seconds(function: Callable[[], object], run_count: int = 1) -> float:
    """Return the shortest wall time of `run_count` calls of `function`."""
    durations = []
    for _ in range(run_count):
        start_time = perf_counter()
        function()
        durations.append(perf_counter() - start_time)
    return min(durations)
