"""The charts of `odds`, `tournament`, `sweep` and `balance`."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from fleetsim.experiments.balance import Balance, ClassPrice
from fleetsim.experiments.confidence_intervals import compute_wilson_interval
from fleetsim.experiments.results import ClassLosses, Odds
from fleetsim.experiments.sweep import Sweep
from fleetsim.experiments.tournament import Tournament
from fleetsim.formatting import format_percent, truncate_middle
from fleetsim.rendering.charts.common import (
    FIRST_SIDE_COLOR,
    MAX_ANNOTATED_SIZE,
    MAX_LABEL_WIDTH,
    MAX_TICK_LABELS,
    MAX_TITLE_NAME_WIDTH,
    NEUTRAL_COLOR,
    SECOND_SIDE_COLOR,
    SIDE_COLORS,
    configure_win_rate_axis,
    create_panels,
    draw_error_bars,
    draw_heat_map,
    format_labels,
    label_rows,
)

MAX_CLASSES_PER_SIDE = 20
MAX_SWEEP_CURVES = 5
WIN_RATE_MATRIX_TITLE = "Win rate of the row against the column"


def draw_odds_chart(odds: Odds) -> Figure:
    """Draw the share of each outcome, and each class's mean losses."""
    first_name, second_name = format_labels(odds.names, MAX_TITLE_NAME_WIDTH)
    first_losses, second_losses = (side_losses[:MAX_CLASSES_PER_SIDE] for side_losses in odds.losses)
    losses = first_losses + second_losses
    colors = [FIRST_SIDE_COLOR] * len(first_losses) + [SECOND_SIDE_COLOR] * len(second_losses)
    subtitle = f"{odds.battles:,} battles; the fleets cost {odds.costs[0]:,.12g} and {odds.costs[1]:,.12g}"
    figure, (outcome_axes, loss_axes) = create_panels(
        f"{first_name} against {second_name}\n{subtitle}", len(losses), (6, 7)
    )
    _draw_outcomes(outcome_axes, odds)
    _draw_losses(loss_axes, losses, colors)
    for axes in (outcome_axes, loss_axes):
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure


def _draw_outcomes(axes: Axes, odds: Odds) -> None:
    counts = (odds.wins[0], odds.draws, odds.wins[1])
    shares = np.divide(counts, odds.battles)
    axes.barh(range(3), shares, 0.6, color=(FIRST_SIDE_COLOR, NEUTRAL_COLOR, SECOND_SIDE_COLOR), alpha=0.8)
    draw_error_bars(axes, shares, [compute_wilson_interval(count, odds.battles) for count in counts])
    first_name, second_name = format_labels(odds.names)
    outcomes = (first_name, "draw", second_name)
    axes.set_yticks(
        range(3), [f"{outcome}\n{format_percent(share, 1)}" for outcome, share in zip(outcomes, shares, strict=True)]
    )
    axes.set(xlim=(0, 1), ylim=(2.5, -0.5), title="Wins and draws, with 95% intervals")


def _draw_losses(axes: Axes, losses: Sequence[ClassLosses], colors: Sequence[str]) -> None:
    destroyed_shares = [entry.destroyed / entry.ships for entry in losses]
    fled_shares = [entry.fled / entry.ships for entry in losses]
    axes.barh(range(len(losses)), destroyed_shares, 0.6, color=colors, alpha=0.8)
    axes.barh(range(len(losses)), fled_shares, 0.6, left=destroyed_shares, color=colors, alpha=0.3)
    label_rows(axes, [f"{entry.ships:,} × {entry.ship}" for entry in losses])
    for label, color in zip(axes.get_yticklabels(), colors, strict=True):
        label.set_color(color)
    title = "Mean share destroyed (dark) and fled (light)" if any(fled_shares) else "Mean share destroyed"
    axes.set(xlim=(0, 1), title=title)


def draw_tournament_chart(tournament: Tournament) -> Figure:
    """Draw the ratings and the matrix of win rates, both in order of rank."""
    standings = tournament.standings
    names = [standing.name for standing in standings]
    title = f"Round robin of {tournament.battles:,} battles"
    if tournament.cycles:
        cycle = [truncate_middle(name, MAX_LABEL_WIDTH) for name in tournament.cycles[0]]
        title += f"\n{truncate_middle(' beats '.join([*cycle, cycle[0]]), 120)}"
    figure, (rating_axes, matrix_axes) = create_panels(title, len(names) + 3, (6, _compute_matrix_width(len(names))))
    ratings = [standing.rating for standing in standings]
    draw_error_bars(rating_axes, ratings, [standing.interval for standing in standings], FIRST_SIDE_COLOR)
    label_rows(rating_axes, names)
    rating_axes.set(title="Rating, with 95% interval", xlabel="Bradley–Terry rating, on the Elo scale")
    indices = [tournament.names.index(name) for name in names]
    draw_heat_map(matrix_axes, np.array(tournament.win_rates, float)[np.ix_(indices, indices)], names, names)
    matrix_axes.set_title(WIN_RATE_MATRIX_TITLE)
    return figure


def draw_balance_chart(balance: Balance) -> Figure:
    """Draw the win rates at equal cost, and each class's break-even cost relative to its cost."""
    prices = balance.classes
    title = f"Ship classes, at a total cost of {balance.describe_fielded_costs()} per side"
    widths = (_compute_matrix_width(len(balance.names)), 6.5)
    figure, (matrix_axes, cost_axes) = create_panels(title, len(prices) + 3, widths)
    draw_heat_map(matrix_axes, np.array(balance.win_rates, float), [price.ship for price in prices], balance.names)
    matrix_axes.set_title(WIN_RATE_MATRIX_TITLE)
    _draw_break_even_costs(cost_axes, prices)
    return figure


def _draw_break_even_costs(axes: Axes, prices: Sequence[ClassPrice]) -> None:
    costs = np.array([[price.break_even, *price.interval] for price in prices], float)  # None becomes NaN
    ratios = costs / [[price.cost] for price in prices]
    max_ratio = 2 ** max(float(np.nan_to_num(np.abs(np.log2(ratios))).max()) * 1.15, 1.1)
    x_limits = (1 / max_ratio, max_ratio)
    intervals = ratios[:, 1:]
    # An interval with one unknown end extends to the edge of the axes. One with two is not drawn.
    is_open_end = np.isnan(intervals) & ~np.isnan(intervals).all(axis=1, keepdims=True)
    draw_error_bars(axes, ratios[:, 0], np.where(is_open_end, x_limits, intervals), FIRST_SIDE_COLOR)
    labels = []
    for name, price in zip(format_labels([price.ship for price in prices], 18), prices, strict=True):
        break_even = f"{price.break_even:g}" if price.break_even else "unknown"
        labels.append(f"{name}: {price.cost:g} → {break_even}")
    label_rows(axes, labels, 52)
    axes.axvline(1, color=NEUTRAL_COLOR)
    axes.set_xscale("log", base=2)
    axes.set(
        xlim=x_limits,
        title="Break-even cost ÷ current cost\nBars are the costs not ruled out",
        xlabel="← overpriced        underpriced →",
    )
    axes.xaxis.set_major_formatter("×{x:g}")


def _compute_matrix_width(column_count: int) -> float:
    """Return the width in inches of a heat map's panel."""
    extra_label_count = max(min(column_count, MAX_TICK_LABELS) - MAX_ANNOTATED_SIZE, 0)
    return 4.5 + min(0.45 * column_count, 7.2) + 0.1 * extra_label_count


def draw_sweep_chart(sweep: Sweep) -> Figure:
    """Draw the win rate against the first parameter. With a second parameter, draw several curves and a heat map."""
    first_name, second_name = (truncate_middle(name, MAX_LABEL_WIDTH) for name in sweep.names)
    title = f"{first_name} against {second_name}\nBands are 95% intervals"
    # Indexed by the first parameter's value, the second's, and (win rate, interval low, interval high).
    estimates = np.reshape([[point.win_rate, *point.interval] for point in sweep.points], (len(sweep.values[0]), -1, 3))
    second_value_count = estimates.shape[1]
    curve_indices = np.unique(np.linspace(0, second_value_count - 1, MAX_SWEEP_CURVES).round().astype(int)).tolist()
    if len(sweep.paths) == 1:
        figure, (curve_axes,) = create_panels(title, 0, (8,))
    else:
        figure, (curve_axes, matrix_axes) = create_panels(title, min(second_value_count, 50) + 3, (8, 7.5))
        _add_sweep_legend(figure, sweep, curve_indices)
        _draw_sweep_heat_map(matrix_axes, sweep, estimates[:, :, 0])
    _draw_sweep_curves(curve_axes, sweep, estimates[:, curve_indices])
    return figure


def _format_parameter_path(path: str) -> str:
    return truncate_middle(path, 56)


def _draw_sweep_curves(axes: Axes, sweep: Sweep, estimates: np.ndarray) -> None:
    for curve_index in range(estimates.shape[1]):
        win_rates, lows, highs = estimates[:, curve_index].T
        axes.fill_between(sweep.values[0], lows, highs, color=SIDE_COLORS[curve_index], alpha=0.2, linewidth=0)
        axes.plot(sweep.values[0], win_rates, "o-", color=SIDE_COLORS[curve_index], markersize=4)
    configure_win_rate_axis(axes)
    axes.set_xlabel(_format_parameter_path(sweep.paths[0]))
    if (current_value := sweep.present[0]) is not None:
        axes.axvline(current_value, color=NEUTRAL_COLOR, linestyle=":")
        axes.annotate("current", (current_value, 1), xycoords=("data", "axes fraction"), ha="center", va="bottom")


def _add_sweep_legend(figure: Figure, sweep: Sweep, curve_indices: Sequence[int]) -> None:
    values = sweep.values[1]
    handles = [
        Patch(color=color, label=f"{values[index]:g}") for index, color in zip(curve_indices, SIDE_COLORS, strict=False)
    ]
    title = _format_parameter_path(sweep.paths[1])
    if len(curve_indices) < len(values):
        title += f" ({len(curve_indices)} of {len(values)} values)"
    figure.legend(handles=handles, title=title, loc="outside lower left", ncols=len(handles), frameon=False)


def _draw_sweep_heat_map(axes: Axes, sweep: Sweep, win_rates: np.ndarray) -> None:
    column_names, row_names = ([f"{value:g}" for value in values] for values in sweep.values)
    draw_heat_map(axes, win_rates[:, ::-1].T, row_names[::-1], column_names)  # the first row is drawn at the top
    axes.set(
        title="Win rate", xlabel=_format_parameter_path(sweep.paths[0]), ylabel=truncate_middle(sweep.paths[1], 40)
    )
