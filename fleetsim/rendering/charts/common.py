"""Colors, axes helpers and file output that all charts share."""

import math
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import PercentFormatter
from matplotlib.transforms import Bbox
from numpy.typing import ArrayLike

from fleetsim.arguments import StrPath, to_path
from fleetsim.errors import Fault, InputError
from fleetsim.formatting import format_percent, truncate_middle
from fleetsim.rendering.fonts import get_font_families, suppress_missing_glyph_warnings
from fleetsim.rendering.style import use_default_style
from fleetsim.storage.atomic_write import check_writable, write_with_checksum
from fleetsim.storage.checksum import has_valid_checksum

# The viewer's side colors, darkened for a white background.
SIDE_COLORS = ("#0072b2", "#d97a00", "#009e73", "#cc79a7", "#948a00", "#b83200", "#6b4c9a", "#000000")
FIRST_SIDE_COLOR = SIDE_COLORS[0]
SECOND_SIDE_COLOR = SIDE_COLORS[1]
NEUTRAL_COLOR = "#8a8f98"
TEXT_COLOR = "#22262e"
GRID_COLOR = "#e6e8eb"

FIGURE_SUFFIXES = (".png", ".svg", ".pdf")
MAX_LABEL_WIDTH = 26  # characters of a name on an axis
MAX_TITLE_NAME_WIDTH = 44  # characters of a name in a title
MAX_TICK_LABELS = 64  # along one axis of a heat map
MAX_ANNOTATED_SIZE = 16  # rows or columns of a heat map that prints its values
ROW_HEIGHT_INCHES = 0.34

_WIN_RATE_COLORMAP = LinearSegmentedColormap.from_list(
    "win_rate", [SECOND_SIDE_COLOR, "#f7f7f7", FIRST_SIDE_COLOR]
).with_extremes(bad="#d9dbdf")


class ChartFigure(Figure):
    """A figure that keeps the default style when a caller or a notebook renders it: artists read `rcParams` lazily."""

    def draw(self, renderer: RendererBase) -> None:
        """Draw the figure in the default style."""
        with use_default_style():
            super().draw(renderer)

    def get_tightbbox(self, *args: Any, **kwargs: Any) -> Bbox:
        """Measure the figure in the default style."""
        with use_default_style():
            return super().get_tightbbox(*args, **kwargs)


def create_panels(title: str, row_count: int, widths: Sequence[float]) -> tuple[Figure, list[Axes]]:
    """Create a figure with side-by-side panels of `widths` inches, tall enough for `row_count` labeled rows."""
    height = max(1.9 + ROW_HEIGHT_INCHES * row_count, 4.8)
    figure = ChartFigure((sum(widths), height), dpi=110, layout="constrained")
    figure.suptitle(title, fontsize=13, color=TEXT_COLOR)
    panels: list[Axes] = [*figure.subplots(1, len(widths), squeeze=False, width_ratios=widths)[0]]
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
        axes.set_axisbelow(True)
    return figure, panels


def format_labels(names: Sequence[str], max_width: int = MAX_LABEL_WIDTH) -> list[str]:
    """Truncate `names` to `max_width`, and number them if truncation makes two of them equal."""
    labels = [truncate_middle(name, max_width) for name in names]
    if len(set(labels)) == len(set(names)):
        return labels
    return [f"{index + 1}. {label}" for index, label in enumerate(labels)]


def label_rows(axes: Axes, names: Sequence[str], max_width: int = MAX_LABEL_WIDTH) -> None:
    """Label the y axis with one row for each name, from the top down."""
    axes.set_yticks(range(len(names)), format_labels(names, max_width))
    axes.set_ylim(max(len(names), 1) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


def draw_error_bars(axes: Axes, values: ArrayLike, intervals: ArrayLike, color: str = TEXT_COLOR) -> None:
    """Draw one value and its horizontal interval in each row."""
    lows, highs = np.reshape(intervals, (-1, 2)).T
    rows = np.arange(len(lows))
    axes.hlines(rows, lows, highs, color=color, linewidth=1.6)
    axes.plot(values, rows, "o", color=color, markersize=5, clip_on=False)
    axes.grid(axis="x", color=GRID_COLOR)


def configure_win_rate_axis(axes: Axes) -> None:
    """Make the y axis a win rate from 0% to 100%, with a line at 50%."""
    axes.set(ylim=(-0.02, 1.02), ylabel="win rate")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y", color=GRID_COLOR)
    axes.axhline(0.5, color=NEUTRAL_COLOR, linewidth=0.8)


def draw_heat_map(axes: Axes, win_rates: ArrayLike, row_names: Sequence[str], column_names: Sequence[str]) -> None:
    """Draw a matrix of win rates, with its values if it is small and with a color bar otherwise. NaN is gray."""
    matrix = np.array(win_rates, float)
    image = axes.imshow(matrix, cmap=_WIN_RATE_COLORMAP, vmin=0, vmax=1, aspect="auto")
    row_step = math.ceil(len(row_names) / MAX_TICK_LABELS)
    column_step = math.ceil(len(column_names) / MAX_TICK_LABELS)
    axes.set_yticks(range(len(row_names))[::row_step], format_labels(row_names)[::row_step])
    axes.set_xticks(
        range(len(column_names))[::column_step],
        format_labels(column_names)[::column_step],
        rotation=_choose_label_rotation(column_names),
        rotation_mode="xtick",
    )
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    if max(matrix.shape) > MAX_ANNOTATED_SIZE:
        axes.figure.colorbar(image, format=PercentFormatter(1))
        return
    for row, column in np.argwhere(~np.isnan(matrix)).tolist():
        color = "white" if abs(matrix[row, column] - 0.5) > 0.38 else TEXT_COLOR
        axes.text(column, row, format_percent(matrix[row, column]), ha="center", va="center", color=color, fontsize=9)


def _choose_label_rotation(names: Sequence[str]) -> int:
    """Return the angle in degrees at which column labels do not overlap."""
    if sum(map(len, names)) < 36:
        return 0
    return 35 if len(names) <= MAX_ANNOTATED_SIZE else 90


def configure_text(figure: Figure) -> None:
    """Give all text fallback fonts for any script, and disable math parsing, so that names are drawn literally."""
    for text in figure.findobj(Text):
        text.set(fontfamily=get_font_families(), parse_math=False)


def validate_figure_path(output_path: StrPath, *, overwrite: bool) -> Path:
    """Return `output_path` as a `Path`. Raise `InputError` if its suffix is unsupported or it cannot be written."""
    path = to_path(output_path, "out")
    if path.suffix.lower() not in FIGURE_SUFFIXES:
        raise InputError(Fault(f"the suffix must be one of {', '.join(FIGURE_SUFFIXES)}", file=str(path)))
    check_writable(path, overwrite=overwrite, can_overwrite=has_valid_checksum)
    return path


def save_figure(figure: Figure, output_path: StrPath, *, overwrite: bool) -> Path:
    """Write `figure` in the format that the suffix of `output_path` names, and return the path written."""
    path = validate_figure_path(output_path, overwrite=overwrite)
    content = BytesIO()  # matplotlib's PDF writer masks a write error with an unrelated exception
    with use_default_style(), suppress_missing_glyph_warnings():
        figure.savefig(content, format=path.suffix[1:].lower())
    with write_with_checksum(path, overwrite=overwrite) as pending_file:
        pending_file.temporary_path.write_bytes(content.getvalue())
    return pending_file.path
