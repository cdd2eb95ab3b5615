"""The chart of `report`."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle
from matplotlib.ticker import EngFormatter, PercentFormatter

from fleetsim.analysis.event_totals import DAMAGE_COMPONENTS
from fleetsim.analysis.report import AmountByClass, ClassReport, Report, SquadronReport, WeaponReport
from fleetsim.formatting import format_duration, format_percent, truncate_middle
from fleetsim.rendering.charts.common import NEUTRAL_COLOR, SIDE_COLORS, TEXT_COLOR, ChartFigure, label_rows

MAX_ROWS = 16  # also of columns; a panel shows the largest
MAX_ROW_LABEL_WIDTH = 22  # characters
MAX_DEATH_MARKERS = 3000
TERRAIN_COLORS = {"rock": "#9a9da5", "asteroids": "#b59b6a40", "nebula": "#a06cd530"}

_LABEL_AND_COLOR_BY_COMPONENT = {
    "shield": ("shield damage", "#9ecfee"),
    "hull": ("hull damage", "#2f4b7c"),
    "armor": ("lost to armor", "#b5b9c0"),
    "overkill": ("overkill", "#e9a23b"),
}
_AMOUNT_COLORMAP = LinearSegmentedColormap.from_list("amount", ["#f6f7f9", "#2f4b7c"])

type SideLabel = tuple[int | None, str]  # the index of the side that gives the color, if any, and the text


def draw_report_chart(report: Report) -> Figure:
    """Draw a report as three rows of panels: the whole battle, its squadrons, and its damage."""
    squadrons = _select_largest_per_side(report.squadrons, [squadron.cost for squadron in report.squadrons])
    row_count = max(len(squadrons), min(len(report.weapons), MAX_ROWS), 7)
    figure = ChartFigure((18, 9.5 + 0.56 * row_count), dpi=100, layout="constrained")
    title = f"{truncate_middle(report.headline, 100)}, after {format_duration(report.duration)}"
    figure.suptitle(title, fontsize=17, color=TEXT_COLOR)
    heights = [4.8, 2 + 0.28 * row_count, 2 + 0.28 * row_count]
    top, middle, bottom = figure.subfigures(3, 1, squeeze=False, height_ratios=heights, hspace=0.03).flat
    _draw_overview_panels(top, report)
    _draw_squadron_panels(middle, squadrons, len(report.squadrons))
    _draw_damage_panels(bottom, report)
    return figure


def _draw_overview_panels(subfigure: SubFigure, report: Report) -> None:
    strength_axes, track_axes, influence_axes = subfigure.subplots(1, 3)
    handles = [Line2D([], [], color=color, linewidth=4) for color in SIDE_COLORS[: len(report.sides)]]
    labels = [f" {truncate_middle(name, 30)}" for name in report.sides]  # a leading underscore would hide a label
    subfigure.legend(handles, labels, loc="outside upper center", ncols=4, frameon=False)
    _draw_strengths(strength_axes, report)
    _draw_tracks(track_axes, report)
    _draw_weight_influence(influence_axes, report)


def _draw_squadron_panels(subfigure: SubFigure, squadrons: Sequence[SquadronReport], total_count: int) -> None:
    target_axes, loss_axes, idle_axes = subfigure.subplots(1, 3, width_ratios=[3, 3, 1.3])
    labels = [(squadron.side, f"{squadron.name} ({squadron.ships:,})") for squadron in squadrons]
    title = f"Share of time chasing each class{_format_subset_size(len(squadrons), total_count)}"
    _draw_class_matrix(target_axes, title, labels, [squadron.chased for squadron in squadrons], format_percent)
    _draw_class_matrix(
        loss_axes, "Ships lost to each class", labels, [squadron.killed_by for squadron in squadrons], "{:,.0f}".format
    )
    _draw_share_bars(idle_axes, "Time with no enemy in range", labels, [squadron.idle for squadron in squadrons])
    idle_axes.set_yticks([])


def _draw_damage_panels(subfigure: SubFigure, report: Report) -> None:
    damage_axes, accuracy_axes, component_axes = subfigure.subplots(1, 3, width_ratios=[3, 1.7, 2.2])
    damage_totals = [sum(entry.amount for entry in ship_class.damaged) for ship_class in report.classes]
    classes = _select_largest_per_side(report.classes, damage_totals)
    _draw_class_matrix(
        damage_axes,
        f"Damage dealt by the row to the column{_format_subset_size(len(classes), len(report.classes))}",
        [(ship_class.side, ship_class.ship) for ship_class in classes],
        [ship_class.damaged for ship_class in classes],
        _format_damage,
    )
    fired_weapons = [weapon for weapon in report.weapons if weapon.shots]
    weapons = _select_largest_per_side(fired_weapons, [weapon.shield + weapon.hull for weapon in fired_weapons])
    _draw_share_bars(
        accuracy_axes,
        f"Hit rate{_format_subset_size(len(weapons), len(fired_weapons))}",
        [(weapon.side, weapon.name) for weapon in weapons],
        [weapon.accuracy for weapon in weapons],
    )
    _draw_damage_components(component_axes, weapons)
    component_axes.set_ylim(accuracy_axes.get_ylim())
    if not weapons:
        _draw_placeholder(accuracy_axes, "none")
        _draw_placeholder(component_axes, "none")


def _sort_indices_descending(sizes: Sequence[float]) -> list[int]:
    return sorted(range(len(sizes)), key=lambda index: -sizes[index])


def _select_largest[RowT](rows: Sequence[RowT], sizes: Sequence[float]) -> list[RowT]:
    """Return the `MAX_ROWS` rows with the largest `sizes`, in their original order."""
    return [rows[index] for index in sorted(_sort_indices_descending(sizes)[:MAX_ROWS])]


def _select_largest_per_side[RowT: (SquadronReport, ClassReport, WeaponReport)](
    rows: Sequence[RowT], sizes: Sequence[float]
) -> list[RowT]:
    """Select each side's largest row, then each side's second largest, and so on, up to `MAX_ROWS`."""
    ranks = [0] * len(rows)  # within the row's side
    row_count_by_side = Counter[int]()
    for index in _sort_indices_descending(sizes):
        ranks[index] = row_count_by_side[rows[index].side]
        row_count_by_side[rows[index].side] += 1
    return _select_largest(rows, [-rank for rank in ranks])


def _format_subset_size(shown_count: int, total_count: int) -> str:
    return f" ({shown_count} of {total_count:,})" if shown_count < total_count else ""


def _format_damage(amount: float) -> str:
    if amount < 1:
        return "<1"
    return f"{amount:,.0f}" if amount < 1e4 else EngFormatter(sep="").format_eng(float(f"{amount:.2g}"))


def _get_side_color(side_index: int | None) -> str:
    return TEXT_COLOR if side_index is None else SIDE_COLORS[side_index]


def _label_rows_by_side(axes: Axes, labels: Sequence[SideLabel], max_width: int = MAX_ROW_LABEL_WIDTH) -> None:
    label_rows(axes, [text for _, text in labels], max_width)
    for tick_label, (side_index, _) in zip(axes.get_yticklabels(), labels, strict=True):
        tick_label.set_color(_get_side_color(side_index))


def _draw_placeholder(axes: Axes, text: str) -> None:
    axes.text(0.5, 0.5, text, color=NEUTRAL_COLOR, ha="center", transform=axes.transAxes)


def _draw_strengths(axes: Axes, report: Report) -> None:
    for strengths, color in zip(report.strengths, SIDE_COLORS, strict=False):
        axes.plot(report.times, strengths, color=color, linewidth=2)
    axes.set(
        title="Strength (cost × share of hull left)", xlabel="seconds", xlim=(0, report.duration or 1), ylim=(0, 1.02)
    )
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)


def _draw_tracks(axes: Axes, report: Report) -> None:
    tracks = report.tracks
    for circle in tracks.terrain:
        color = TERRAIN_COLORS.get(circle.kind, NEUTRAL_COLOR)
        axes.add_patch(Circle((circle.x, circle.y), circle.radius, color=color, linewidth=0))
    death_count = len(tracks.death_positions)
    death_stride = death_count // MAX_DEATH_MARKERS + 1
    alpha = min(0.12 + 8 / len(tracks.sides), 0.8)
    for side_index, color in enumerate(SIDE_COLORS[: len(report.sides)]):
        positions = tracks.positions[:, tracks.sides == side_index]
        deaths = tracks.death_positions[tracks.death_sides == side_index][::death_stride]
        axes.plot(positions.real, positions.imag, color=color, linewidth=0.6, alpha=alpha)
        axes.plot(positions[0].real, positions[0].imag, ".", color=color, markersize=3)
        axes.plot(deaths.real, deaths.imag, "x", color=color, markersize=5 if death_count < 300 else 2, zorder=3)
    axes.set(title="Ship tracks (· start, × destroyed)", xlabel="meters")
    axes.set_aspect("equal", "datalim")


def _draw_weight_influence(axes: Axes, report: Report) -> None:
    all_rows = [
        (influence, term, share) for influence in report.deciders for term, share in influence.shares.items() if share
    ]
    rows = _select_largest(all_rows, [share for *_, share in all_rows])
    rows.sort(key=lambda row: (report.deciders.index(row[0]), -row[2]))  # by profile, then by descending share
    labels = [
        (influence.side, f"{truncate_middle(influence.profile, 12)}: {truncate_middle(term, 24)}")
        for influence, term, _ in rows
    ]
    title = f"Target selections decided by each weight{_format_subset_size(len(rows), len(all_rows))}"
    _draw_share_bars(axes, title, labels, [share for *_, share in rows], max_label_width=40)
    axes.set_xlabel("without the weight, the target would have tied or lost")
    if not rows:
        _draw_placeholder(axes, "unknown" if report.note else "none")


def _draw_share_bars(
    axes: Axes,
    title: str,
    labels: Sequence[SideLabel],
    shares: Sequence[float | None],
    max_label_width: int = MAX_ROW_LABEL_WIDTH,
) -> None:
    colors = [_get_side_color(side_index) for side_index, _ in labels]
    bars = axes.barh(range(len(labels)), [share or 0 for share in shares], 0.65, color=colors, alpha=0.8)
    axes.bar_label(bars, ["" if share is None else format_percent(share) for share in shares], padding=3, fontsize=9)
    _label_rows_by_side(axes, labels, max_label_width)
    axes.set(title=title, xlim=(0, 1.22), xticks=[])
    axes.spines[["top", "right", "bottom"]].set_visible(False)


def _build_class_matrix(rows: Sequence[Sequence[AmountByClass]]) -> tuple[list[SideLabel], np.ndarray]:
    """Return the column labels and the amounts. Classes beyond the `MAX_ROWS` largest are summed in one column."""
    row_amounts = [{(entry.side, entry.ship): entry.amount for entry in row} for row in rows]
    classes = sorted({key for amounts in row_amounts for key in amounts}, key=lambda key: (key[0] is None, key))
    columns = _select_largest(classes, [sum(amounts.get(key, 0) for amounts in row_amounts) for key in classes])
    matrix = np.array([[amounts.get(key, 0.0) for key in columns] for amounts in row_amounts], float)
    if len(columns) == len(classes):
        return columns, matrix
    remainders = [sum(amount for key, amount in amounts.items() if key not in columns) for amounts in row_amounts]
    return [*columns, (None, "others")], np.column_stack([matrix, remainders])


def _draw_class_matrix(
    axes: Axes,
    title: str,
    row_labels: Sequence[SideLabel],
    rows: Sequence[Sequence[AmountByClass]],
    format_amount: Callable[[float], str],
) -> None:
    """Draw a column for each class that `rows` name. Each row is shaded relative to its maximum."""
    column_labels, matrix = _build_class_matrix(rows)
    if column_labels:
        shades = matrix / matrix.max(axis=1, keepdims=True).clip(min=1e-30)
        axes.imshow(shades, cmap=_AMOUNT_COLORMAP, vmin=0, vmax=1, aspect="auto")
        for row, column in np.argwhere(matrix).tolist():
            color = "white" if shades[row, column] > 0.5 else TEXT_COLOR
            axes.text(
                column, row, format_amount(matrix[row, column]), ha="center", va="center", fontsize=8, color=color
            )
    else:
        _draw_placeholder(axes, "none")
    column_texts = [truncate_middle(text, 16) for _, text in column_labels]
    axes.set_xticks(range(len(column_texts)), column_texts, rotation=35, rotation_mode="xtick")
    for tick_label, (side_index, _) in zip(axes.get_xticklabels(), column_labels, strict=True):
        tick_label.set_color(_get_side_color(side_index))
    _label_rows_by_side(axes, row_labels)
    axes.set_title(title)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)


def _draw_damage_components(axes: Axes, weapons: Sequence[WeaponReport]) -> None:
    totals = np.zeros(len(weapons))
    for component in DAMAGE_COMPONENTS:
        label, color = _LABEL_AND_COLOR_BY_COMPONENT[component]
        amounts = [getattr(weapon, component) for weapon in weapons]
        axes.barh(range(len(weapons)), amounts, 0.65, left=totals, color=color, label=label)
        totals = totals + amounts
    axes.set(title="Damage of each weapon's hits", yticks=[], xlim=(0, 1.03 * totals.max(initial=1)))
    axes.spines[["top", "right"]].set_visible(False)
    if weapons:
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.08), ncols=2, frameon=False)
