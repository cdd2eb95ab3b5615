"""Output an experiment's result or a report: as tables or JSON, and as a chart."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import fleetsim
from fleetsim.cli.console import print_json, print_stderr
from fleetsim.errors import InputError

if TYPE_CHECKING:
    from fleetsim import Report
    from fleetsim.experiments.results import ExperimentResult


def validate_chart_path(chart_path: Path | None, *, overwrite: bool) -> None:
    """Raise `InputError` if a chart is requested and cannot be written. Call this before running any battle."""
    if chart_path is not None:
        from fleetsim.rendering.charts.common import validate_figure_path

        validate_figure_path(chart_path, overwrite=overwrite)


def output_result[ResultT: ExperimentResult | Report](
    result: ResultT,
    print_tables: Callable[[ResultT], None],
    chart_path: Path | None,
    *,
    overwrite: bool,
    as_json: bool,
    note: str | None = None,
) -> None:
    """Write the chart of `result` if `chart_path` is given, and print `result` and `note`.

    If the chart cannot be written, the error is raised after `result` is printed.
    """
    chart_error = None
    if chart_path is not None:  # before printing, which a reader such as `head` may cut short
        from fleetsim.rendering.charts.common import save_figure

        try:
            chart_path = save_figure(fleetsim.plot(result), chart_path, overwrite=overwrite)
        except (OSError, InputError) as error:
            chart_error = error
    if as_json:
        print_json(result.to_dict())
    else:
        print_tables(result)
    sys.stdout.flush()  # so that the result precedes the messages if both streams go to one file
    if note:
        print_stderr(note)
    if chart_error is not None:
        raise chart_error
    if chart_path is not None:
        print_stderr(f"Wrote {chart_path}")
