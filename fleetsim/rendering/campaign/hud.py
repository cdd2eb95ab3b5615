"""The heads-up display around the map: rulers, legend, status line, banner, and the panel of sides and charts."""

import numpy as np
from numpy.typing import NDArray

from fleetsim.campaign.terrain import HexTerrain
from fleetsim.rendering import palette
from fleetsim.rendering.campaign.force_layers import draw_fight_icon, draw_force_icon
from fleetsim.rendering.campaign.hex_layout import HexLayout
from fleetsim.rendering.campaign.map_layers import draw_terrain, draw_world_icon
from fleetsim.rendering.campaign.timeline import CampaignTimeline, TurnSnapshot
from fleetsim.rendering.canvas import Box, Canvas, make_segments, measure_text_width

# In reference pixels.
PANEL_WIDTH = 300
RULER_WIDTH = 22
LEGEND_HEIGHT = 52
MARGIN = 16
SIDE_ROW_HEIGHT = 22
MIN_RULER_LABEL_SPACING = 17

RULER_STEPS = (1, 2, 5, 10, 20, 50)  # hexes between labels
MAX_PACT_DOTS = 4


class CampaignHud:
    """The HUD for one image size.

    Attributes:
        viewport: The part of the image that shows the map.
        worlds_chart: The plot area of the upper chart.
        income_chart: The plot area of the lower chart.
    """

    def __init__(self, timeline: CampaignTimeline, image_size: complex, ui_scale: float) -> None:
        self._timeline = timeline
        self._image_size = image_size
        self._ui_scale = ui_scale
        self.viewport = Box(
            ui_scale * complex(RULER_WIDTH, LEGEND_HEIGHT),
            image_size - ui_scale * complex(RULER_WIDTH + PANEL_WIDTH, LEGEND_HEIGHT + RULER_WIDTH),
        )
        self._content_left = image_size.real - ui_scale * (PANEL_WIDTH - MARGIN)  # of the panel, within its margins
        self._content_width = ui_scale * (PANEL_WIDTH - 2 * MARGIN)
        charts_height = image_size.imag - ui_scale * (96 + SIDE_ROW_HEIGHT * len(timeline.config.side_names) + MARGIN)
        axis_label_width = 34 * ui_scale
        chart_corner = complex(self._content_left + axis_label_width, ui_scale * (MARGIN + 14))
        chart_size = complex(self._content_width - axis_label_width, charts_height / 2 - 50 * ui_scale)
        self.worlds_chart = Box(chart_corner + 1j * (charts_height / 2), chart_size)
        self.income_chart = Box(chart_corner, chart_size)

    def is_on_charts(self, point: complex) -> bool:
        """Return whether the pixel `point` is in the part of the panel that has the charts."""
        return point.real >= self._content_left and point.imag <= self.worlds_chart.top_right.imag

    def get_time_at(self, x: float) -> float:
        """Return the time, in turns, at the pixel column `x` of the charts, clamped to the campaign."""
        corner, size = self.income_chart
        return min(max((x - corner.real) / size.real, 0), 1) * self._timeline.last_turn

    def draw_borders(self, canvas: Canvas, layout: HexLayout, columns: range, rows: range, turn: int) -> None:
        """Cover the image outside the viewport with the rulers of `columns` and `rows`, the legend and the panel."""
        image_size = self._image_size
        viewport = self.viewport
        viewport_top = 1j * viewport.top_right.imag
        canvas.fill_rectangle(0j, complex(viewport.corner.real, image_size.imag), palette.SPACE)
        canvas.fill_rectangle(0j, complex(image_size.real, viewport.corner.imag), palette.SPACE)
        canvas.fill_rectangle(viewport_top, image_size - viewport_top, palette.SPACE)
        panel_size = complex(PANEL_WIDTH * self._ui_scale, image_size.imag)
        canvas.fill_rectangle(complex(viewport.top_right.real), panel_size, palette.PANEL)
        self._draw_rulers(canvas, layout, columns, rows)
        self._draw_legend(canvas)
        self._draw_side_table(canvas, turn)
        snapshots = self._timeline.snapshots
        title_suffix = "" if self._timeline.fog_side is None else ", as far as known"
        world_counts = np.array([snapshot.world_counts for snapshot in snapshots])
        incomes = np.array([snapshot.incomes for snapshot in snapshots])
        self._draw_chart(canvas, self.worlds_chart, f"worlds{title_suffix}", world_counts, turn)
        self._draw_chart(canvas, self.income_chart, f"income{title_suffix}", incomes, turn)

    def draw_status(self, canvas: Canvas, text: str) -> None:
        """Draw `text` below the legend."""
        anchor = self._ui_scale * complex(RULER_WIDTH, 9)
        canvas.draw_text(text, anchor, 11.5 * self._ui_scale, palette.DIM_TEXT, max_width=self.viewport.size.real)

    def draw_banner(self, canvas: Canvas, text: str) -> None:
        """Draw `text` across the top of the viewport."""
        corner, size = self.viewport
        ui_scale = self._ui_scale
        anchor = corner + complex(size.real / 2, size.imag - 34 * ui_scale)
        banner_corner = complex(corner.real, anchor.imag - 14 * ui_scale)
        canvas.fill_rectangle(banner_corner, complex(size.real, 44 * ui_scale), palette.PANEL, 0.8)
        canvas.draw_text(text, anchor, 22 * ui_scale, palette.TEXT, "center", max_width=0.95 * size.real)

    def _draw_rulers(self, canvas: Canvas, layout: HexLayout, columns: range, rows: range) -> None:
        corner, size = self.viewport
        ui_scale = self._ui_scale
        min_spacing = MIN_RULER_LABEL_SPACING * ui_scale
        step = next((step for step in RULER_STEPS if step * layout.hex_width >= min_spacing), RULER_STEPS[-1])
        for column in columns:
            x = layout.to_pixel((column, 0)).real
            if column % step == 0 and 0 < x - corner.real < size.real - 8 * ui_scale:
                anchor = complex(x, self.viewport.top_right.imag + 6 * ui_scale)
                canvas.draw_text(str(column), anchor, 10 * ui_scale, palette.DIM_TEXT, "center")
        for row in rows:
            y = layout.to_pixel((0, row)).imag
            if row % step == 0 and 0 < y - corner.imag < size.imag:
                anchor = complex(corner.real - 2 * ui_scale, y - 3.5 * ui_scale)
                canvas.draw_text(str(row), anchor, 10 * ui_scale, palette.DIM_TEXT, "right")

    def _draw_legend(self, canvas: Canvas) -> None:
        ui_scale = self._ui_scale
        center = ui_scale * complex(RULER_WIDTH + 10, LEGEND_HEIGHT - 16)
        for terrain in HexTerrain:
            draw_terrain(canvas, HexLayout(center, 19 * ui_scale), terrain, [(0, 0)])
            center = self._draw_legend_label(canvas, center, terrain.name.lower())
        draw_world_icon(canvas, center - 2j * ui_scale, 22 * ui_scale, palette.DIM_TEXT, income=40, station_count=2)
        center = self._draw_legend_label(canvas, center, "world, with its stations")
        draw_force_icon(canvas, center, 7j * ui_scale, palette.DIM_TEXT)
        center = self._draw_legend_label(canvas, center, "force")
        draw_fight_icon(canvas, center, 9 * ui_scale)
        self._draw_legend_label(canvas, center, "fight")

    def _draw_legend_label(self, canvas: Canvas, icon_center: complex, label: str) -> complex:
        """Draw `label` beside an icon, and return the center of the next icon."""
        ui_scale = self._ui_scale
        canvas.draw_text(label, icon_center + ui_scale * (14 - 4j), 11.5 * ui_scale, palette.DIM_TEXT)
        return icon_center + (measure_text_width(label, 11.5 * ui_scale) + 40 * ui_scale)

    def _draw_side_table(self, canvas: Canvas, turn: int) -> None:
        timeline = self._timeline
        ui_scale = self._ui_scale
        snapshot = timeline.snapshots[turn]
        anchor = complex(self._content_left, self._image_size.imag - 34 * ui_scale)
        canvas.draw_text(f"After turn {turn}" if turn else "At the start", anchor, 20 * ui_scale, palette.TEXT)
        if timeline.fog_side is not None:
            fog_text = f"as {timeline.config.side_names[timeline.fog_side]} sees it"
            canvas.draw_text(
                fog_text, anchor - 20j * ui_scale, 12 * ui_scale, palette.DIM_TEXT, max_width=self._content_width
            )
        anchor -= 44j * ui_scale
        self._draw_table_cells(canvas, anchor, "worlds", "income", 11 * ui_scale, palette.DIM_TEXT)
        if any(snapshot.pact_partners):
            canvas.draw_text("● a pact", anchor, 11 * ui_scale, palette.DIM_TEXT)
        for side in range(len(timeline.config.side_names)):
            anchor -= SIDE_ROW_HEIGHT * 1j * ui_scale
            self._draw_side_row(canvas, anchor, snapshot, side)

    def _draw_side_row(self, canvas: Canvas, anchor: complex, snapshot: TurnSnapshot, side: int) -> None:
        """Draw a side's name, a dot in the color of each pact partner, its world count and its income."""
        ui_scale = self._ui_scale
        spec = self._timeline.config.map.sides[side]
        name = spec.name if spec.handicap == 1 else f"{spec.name} ×{spec.handicap:g}"
        max_name_width = self._content_width - 130 * ui_scale
        canvas.draw_text(name, anchor, 14 * ui_scale, palette.SIDE_COLORS[side], max_width=max_name_width)
        name_end = anchor + measure_text_width(name, 14 * ui_scale, max_name_width)
        for index, partner in enumerate(snapshot.pact_partners[side][:MAX_PACT_DOTS]):
            center = name_end + ui_scale * (9 + 9 * index + 5j)
            canvas.draw_dots(np.array([center]), palette.SIDE_COLORS[partner], 3.2 * ui_scale)
        world_count = snapshot.world_counts[side]
        is_unknown = self._timeline.fog_side not in (None, side) and not world_count
        worlds_text = "?" if is_unknown else f"{world_count:,}"
        income_text = "?" if is_unknown else f"{snapshot.incomes[side]:,}"
        self._draw_table_cells(canvas, anchor, worlds_text, income_text, 13 * ui_scale, palette.TEXT)

    def _draw_table_cells(
        self, canvas: Canvas, row_anchor: complex, worlds_text: str, income_text: str, font_size: float, color: str
    ) -> None:
        canvas.draw_text(
            worlds_text, row_anchor + (self._content_width - 58 * self._ui_scale), font_size, color, "right"
        )
        canvas.draw_text(income_text, row_anchor + self._content_width, font_size, color, "right")

    def _draw_chart(self, canvas: Canvas, box: Box, title: str, values: NDArray[np.int64], turn: int) -> None:
        """Plot [turn, side] `values` up to `turn`, on axes that fit every turn."""
        corner, size = box
        ui_scale = self._ui_scale
        max_turn = max(len(values) - 1, 1)
        max_value = max(int(values.max()), 1)
        canvas.draw_text(
            title, complex(self._content_left, box.top_right.imag + 12 * ui_scale), 12 * ui_scale, palette.TEXT
        )
        grid_starts = corner + 1j * size.imag * np.array([0, 1])
        canvas.draw_lines(make_segments(grid_starts, grid_starts + size.real), palette.TRACK, ui_scale)
        max_label = f"{max_value:,}" if max_value < 10_000 else f"{max_value / 1000:,.0f}k"
        for label, grid_start in zip(("0", max_label), grid_starts, strict=True):
            canvas.draw_text(label, grid_start - ui_scale * (5 + 3.5j), 10 * ui_scale, palette.DIM_TEXT, "right")
        canvas.draw_text("0", corner - 14j * ui_scale, 10 * ui_scale, palette.DIM_TEXT)
        canvas.draw_text(
            f"turn {max_turn}", corner + size.real - 14j * ui_scale, 10 * ui_scale, palette.DIM_TEXT, "right"
        )
        axis_points = corner + size.real * np.arange(turn + 1) / max_turn
        for side, side_values in enumerate(values[: turn + 1].T):
            curve = axis_points + 1j * size.imag * side_values / max_value
            canvas.draw_lines(curve[None], palette.SIDE_COLORS[side], 1.6 * ui_scale)
            canvas.draw_dots(curve[-1:], palette.SIDE_COLORS[side], 2.6 * ui_scale)
