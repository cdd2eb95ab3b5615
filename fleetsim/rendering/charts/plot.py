"""`plot`: draw the chart of an experiment's result or of a report."""

from collections.abc import Callable
from typing import Any

from matplotlib.figure import Figure

from fleetsim.analysis.report import Report
from fleetsim.arguments import StrPath
from fleetsim.errors import InputError
from fleetsim.experiments.balance import Balance
from fleetsim.experiments.results import ExperimentResult, Odds
from fleetsim.experiments.sweep import Sweep
from fleetsim.experiments.tournament import Tournament
from fleetsim.experiments.tuning.results import Tuning
from fleetsim.rendering.charts.common import configure_text, save_figure
from fleetsim.rendering.charts.experiments import (
    draw_balance_chart,
    draw_odds_chart,
    draw_sweep_chart,
    draw_tournament_chart,
)
from fleetsim.rendering.charts.report import draw_report_chart
from fleetsim.rendering.charts.tuning import draw_tuning_chart
from fleetsim.rendering.style import use_default_style

_DRAW_FUNCTION_BY_TYPE: dict[type, Callable[[Any], Figure]] = {
    Odds: draw_odds_chart,
    Tournament: draw_tournament_chart,
    Sweep: draw_sweep_chart,
    Balance: draw_balance_chart,
    Tuning: draw_tuning_chart,
    Report: draw_report_chart,
}


@use_default_style()
def plot(findings: ExperimentResult | Report, out: StrPath | None = None, *, overwrite: bool = False) -> Figure:
    """Draw a result as a chart.

    Args:
        findings: The result of `odds`, `tournament`, `sweep`, `balance`, `tune` or `report`.
        out: A .png, .svg or .pdf file to write. By default none is written.
        overwrite: Whether to replace a file at `out` that fleetsim did not write, or that has been edited.

    Returns:
        The matplotlib figure.

    Raises:
        InputError: `findings` has another type, or `out` has another suffix or cannot be written.
    """
    draw_chart = _DRAW_FUNCTION_BY_TYPE.get(type(findings))
    if draw_chart is None:
        expected = "the result of odds, tournament, sweep, balance, tune or report"
        raise InputError(f"plot takes {expected}, not {type(findings).__name__}")
    figure = draw_chart(findings)
    configure_text(figure)
    if out is not None:
        save_figure(figure, out, overwrite=overwrite)
    return figure
