"""Show the progress of a long operation on standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

from rich.console import Console

from fleetsim.cli.console import print_stderr

BAR_DELAY_SECONDS = 0.5  # an operation that ends sooner shows no bar
LOG_INTERVAL_SECONDS = 5.0  # between progress lines, if standard error is not a terminal


@contextmanager
def show_progress(label: str) -> Iterator[ProgressReporter]:
    """Yield a progress callback, which draws a bar on a terminal and prints lines elsewhere."""
    reporter = _ProgressBar(label) if sys.stderr.isatty() else ProgressReporter(label)
    try:
        yield reporter
    finally:
        reporter.close()


class ProgressReporter:
    """A progress callback that prints `label` and a percentage every `LOG_INTERVAL_SECONDS`."""

    def __init__(self, label: str) -> None:
        self.label = label
        self._next_output_time: float | None = None  # set by the first call

    def __call__(self, completed: int, total: int) -> None:
        """Report that `completed` of `total` units of work are done."""
        if self._next_output_time is None:
            self._next_output_time = monotonic() + LOG_INTERVAL_SECONDS / 2
        if monotonic() > self._next_output_time:
            self._next_output_time = monotonic() + LOG_INTERVAL_SECONDS
            print_stderr(f"{self.label}: {completed / total:.0%}")

    def close(self) -> None:
        """Remove the progress display. Printed lines need no cleanup."""


class _ProgressBar(ProgressReporter):
    def __init__(self, label: str) -> None:
        from rich import progress  # slow to import

        super().__init__(label)
        self._bar = progress.Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
        self._task_id = self._bar.add_task(label)

    def __call__(self, completed: int, total: int) -> None:
        if self._next_output_time is None:
            self._next_output_time = monotonic() + BAR_DELAY_SECONDS
        self._bar.update(self._task_id, completed=completed, total=total, description=self.label)
        if monotonic() > self._next_output_time:
            self._bar.start()

    def close(self) -> None:
        if self._bar.live.is_started:
            self._bar.stop()
