"""The chart of `tune`."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fleetsim.experiments.tuning.results import ParameterWorth, Tuning
from fleetsim.formatting import format_percent, truncate_middle
from fleetsim.rendering.charts.common import (
    FIRST_SIDE_COLOR,
    MAX_LABEL_WIDTH,
    MAX_TITLE_NAME_WIDTH,
    NEUTRAL_COLOR,
    SIDE_COLORS,
    TEXT_COLOR,
    configure_win_rate_axis,
    create_panels,
    draw_error_bars,
    label_rows,
)

MAX_PARAMETER_ROWS = 30


def draw_tuning_chart(tuning: Tuning) -> Figure:
    """Draw the learning curve, and the win rate that each weight and setting adds."""
    if tuning.improved:
        summary = f"win rate {format_percent(tuning.before)} → {format_percent(tuning.after)}"
    else:
        summary = f"no significant gain, win rate {format_percent(tuning.before)}"
    title = f"Tuning {truncate_middle(tuning.name, MAX_TITLE_NAME_WIDTH)}: {summary}"
    worths = sorted(tuning.worths, key=lambda worth: -worth.worth)[:MAX_PARAMETER_ROWS]
    figure, (curve_axes, worth_axes) = create_panels(title, len(worths), (7.5, 7))
    _draw_learning_curve(curve_axes, tuning)
    figure.legend(loc="outside lower left", ncols=3, frameon=False)
    _draw_worths(worth_axes, worths, len(tuning.unmeasured))
    return figure


def _draw_learning_curve(axes: Axes, tuning: Tuning) -> None:
    names = _get_curve_names(tuning)
    for opponent_index, name in enumerate(names):
        generations = [
            generation for generation in tuning.generations if len(names) == 1 or generation.rival == opponent_index
        ]
        battle_counts = [generation.battles for generation in generations]
        win_rates = [generation.win_rate for generation in generations]
        axes.plot(
            battle_counts, win_rates, ".-", color=SIDE_COLORS[opponent_index], linewidth=1, label=f"against {name}"
        )
    holdout_points = (
        ("before", "s", 0, tuning.before, tuning.before_interval),
        ("after", "D", tuning.battles, tuning.after, tuning.interval),
    )
    for label, marker, battle_count, win_rate, interval in holdout_points:
        axes.vlines(battle_count, *interval, color=TEXT_COLOR)
        axes.plot(battle_count, win_rate, marker, color=TEXT_COLOR, markersize=5, label=f"{label}, on test seeds")
    configure_win_rate_axis(axes)
    axes.set(title="Mean win rate of each generation's candidates", xlabel="battles")
    axes.xaxis.set_major_formatter("{x:,.0f}")


def _get_curve_names(tuning: Tuning) -> list[str]:
    """Return one name for each opponent, or a single name if they share one curve."""
    if tuning.self_play:
        return ["its earlier versions"]
    if len(tuning.rivals) > len(SIDE_COLORS):
        return ["all opponents"]
    return [truncate_middle(opponent.name, MAX_LABEL_WIDTH) for opponent in tuning.rivals]


def _draw_worths(axes: Axes, worths: Sequence[ParameterWorth], unmeasured_count: int) -> None:
    gains = [100 * worth.worth for worth in worths]
    draw_error_bars(axes, gains, 100 * np.array([worth.interval for worth in worths]), FIRST_SIDE_COLOR)
    labels = [
        f"{truncate_middle(worth.profile, 14)}: {truncate_middle(worth.key, 24)} = {worth.after:g}" for worth in worths
    ]
    label_rows(axes, labels, 52)
    axes.axvline(0, color=NEUTRAL_COLOR)
    title = "Win rate gain of each parameter"
    if unmeasured_count:
        title += f"\n({unmeasured_count:,} not measured)"
    axes.set(title=title, xlabel="percentage points, with 95% interval")
