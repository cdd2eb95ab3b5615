"""The heads-up display: scoreboard, clock, scale bar, timeline, result banner and help."""

import math
from collections.abc import Mapping

import numpy as np

from fleetsim.formatting import format_duration
from fleetsim.rendering import palette
from fleetsim.rendering.battle.render_context import RenderContext
from fleetsim.rendering.battle.timeline import TimelineStrip
from fleetsim.rendering.canvas import Box, Canvas, fit_text, measure_text_width
from fleetsim.replay.reader import Replay

# In reference pixels.
MARGIN = 18
SCORE_ROW_HEIGHT = 40
MIN_SCORE_WIDTH = 190
TIMELINE_HEIGHT = 34
TIMELINE_MARGIN = 10
CLOCK_WIDTH = 150
MAX_SCALE_BAR_WIDTH = 110
HELP_ROW_HEIGHT = 22

MAX_SCORE_COLUMNS = 4


class BattleHud:
    """The HUD for one image size.

    Attributes:
        timeline: The strip along the bottom.
        viewport: The part of the image between the timeline and the scoreboard.
        footer: The opaque part of the image that `draw_footer` covers.
    """

    def __init__(self, replay: Replay, image_size: complex, ui_scale: float) -> None:
        self._replay = replay
        self._image_size = image_size
        self._ui_scale = ui_scale
        width = image_size.real
        side_count = len(replay.header.sides)
        fitting_column_count = int((width / ui_scale - CLOCK_WIDTH) // MIN_SCORE_WIDTH)
        self._column_count = max(min(side_count, MAX_SCORE_COLUMNS, fitting_column_count), 1)
        row_count = math.ceil(side_count / self._column_count)
        self._viewport_top = image_size.imag - ui_scale * (10 + SCORE_ROW_HEIGHT * row_count)
        viewport_bottom = ui_scale * (TIMELINE_HEIGHT + 2 * TIMELINE_MARGIN)
        self._status_baseline = viewport_bottom + 3 * ui_scale
        self.viewport = Box(1j * viewport_bottom, complex(width, max(self._viewport_top - viewport_bottom, 1)))
        self.footer = Box(0j, complex(width, viewport_bottom - 4 * ui_scale))
        timeline_size = complex(width - 2 * MARGIN * ui_scale, TIMELINE_HEIGHT * ui_scale)
        self.timeline = TimelineStrip(replay, Box(ui_scale * complex(MARGIN, TIMELINE_MARGIN), timeline_size), ui_scale)

    def draw_footer(self, canvas: Canvas) -> None:
        """Draw the parts that are the same in every frame."""
        canvas.fill_rectangle(*self.footer, palette.SPACE)
        self.timeline.draw_chart(canvas)

    def draw_indicators(self, context: RenderContext, status_text: str) -> None:
        """Draw the scoreboard, the clock, `status_text`, the scale bar and the playhead."""
        canvas = context.canvas
        ui_scale = self._ui_scale
        frame = context.state.frame
        canvas.fill_rectangle(1j * self._viewport_top, self._image_size - 1j * self._viewport_top, palette.SPACE, 0.88)
        for side, strength in enumerate(context.ships.compute_strengths(frame.alive * frame.hull).tolist()):
            self._draw_score(context, side, strength)
        seconds = frame.tick / self._replay.header.ticks_per_second
        clock_text = f"{format_duration(seconds)} / {format_duration(self._replay.duration)}"
        canvas.draw_text(clock_text, self._image_size - ui_scale * (MARGIN + 26j), 16 * ui_scale, palette.TEXT, "right")
        status_anchor = complex(ui_scale * MARGIN, self._status_baseline)
        max_width = self._image_size.real - ui_scale * (2 * MARGIN + MAX_SCALE_BAR_WIDTH + 80)
        canvas.draw_text(status_text, status_anchor, 12 * ui_scale, palette.DIM_TEXT, max_width=max_width)
        self._draw_scale_bar(context)
        self.timeline.draw_playhead(canvas, context.state.tick)

    def draw_banner(self, canvas: Canvas, width: float) -> None:
        """Draw the battle's result across the leftmost `width` pixels."""
        ui_scale = self._ui_scale
        result = self._replay.result
        text = self._replay.headline
        color = (
            palette.TEXT if result is None or result.winner_index is None else palette.SIDE_COLORS[result.winner_index]
        )
        font_size = min(30 * ui_scale, max(0.9 * width / measure_text_width(text, 1), 14 * ui_scale))
        if result is not None and result.winner is not None:  # truncate only the winner's name
            suffix = text.removeprefix(result.winner)
            text = fit_text(result.winner, font_size, 0.9 * width - measure_text_width(suffix, font_size)) + suffix
        anchor = complex(width / 2, self._viewport_top - 62 * ui_scale)
        canvas.fill_rectangle(
            complex(0, anchor.imag - 20 * ui_scale), complex(width, 60 * ui_scale), palette.PANEL, 0.8
        )
        canvas.draw_text(text, anchor, font_size, color, "center", max_width=0.96 * width)

    def draw_help(self, canvas: Canvas, entries: Mapping[str, str]) -> None:
        """Draw a panel that lists each control of `entries` with its description, shrunk to fit the viewport."""
        text_height = HELP_ROW_HEIGHT * len(entries)
        scale = min(self._ui_scale, self.viewport.size.imag / (text_height + 40), self._image_size.real / 560)
        size = scale * complex(540, text_height + 26)
        corner = self.viewport.corner + (self.viewport.size - size) / 2
        canvas.fill_rectangle(corner, size, palette.PANEL, 0.96)
        for row, (control, description) in enumerate(entries.items()):
            row_start = corner + 1j * (size.imag - scale * (29 + HELP_ROW_HEIGHT * row))
            canvas.draw_text(control, row_start + 170 * scale, 14 * scale, palette.TEXT, "right")
            canvas.draw_text(description, row_start + 190 * scale, 14 * scale, palette.DIM_TEXT)

    def _draw_score(self, context: RenderContext, side: int, strength: float) -> None:
        """Draw one side's name, ship count and strength bar."""
        canvas = context.canvas
        ui_scale = self._ui_scale
        color = palette.SIDE_COLORS[side]
        row, column = divmod(side, self._column_count)
        column_width = min(
            (self._image_size.real - (CLOCK_WIDTH + MARGIN) * ui_scale) / self._column_count, 340 * ui_scale
        )
        baseline = self._image_size.imag - ui_scale * (26 + SCORE_ROW_HEIGHT * row)
        anchor = complex(MARGIN * ui_scale + column * column_width, baseline)
        width = column_width - 22 * ui_scale

        start_id, stop_id = context.ships.side.searchsorted([side, side + 1])
        ship_count = stop_id - start_id
        alive_count = np.count_nonzero(context.state.frame.alive[start_id:stop_id])
        max_name_width = width - measure_text_width(f"{ship_count:,} / {ship_count:,}", 13 * ui_scale) - 12 * ui_scale
        canvas.draw_text(self._replay.header.sides[side], anchor, 16 * ui_scale, color, max_width=max_name_width)
        canvas.draw_text(f"{alive_count:,} / {ship_count:,}", anchor + width, 13 * ui_scale, palette.TEXT, "right")

        bar_corner = anchor - 11j * ui_scale
        canvas.fill_rectangle(bar_corner, complex(width, 4 * ui_scale), palette.TRACK)
        canvas.fill_rectangle(bar_corner, complex(width * strength, 4 * ui_scale), color)

    def _draw_scale_bar(self, context: RenderContext) -> None:
        """Draw the longest bar that fits and whose length in meters is 1, 2 or 5 times a power of ten."""
        ui_scale = self._ui_scale
        max_meters = MAX_SCALE_BAR_WIDTH * ui_scale / context.camera.scale
        power_of_ten = 10.0 ** math.floor(math.log10(max_meters))
        meters = power_of_ten * max(digit for digit in (1, 2, 5) if digit == 1 or digit * power_of_ten <= max_meters)
        end = complex(self._image_size.real - MARGIN * ui_scale, self._status_baseline)
        start = end - meters * context.camera.scale
        bar = np.array([[start + 6j * ui_scale, start, end, end + 6j * ui_scale]])
        context.canvas.draw_lines(bar, palette.DIM_TEXT, ui_scale)
        label = f"{meters / 1000:,g} km" if meters >= 1000 else f"{meters:g} m"
        context.canvas.draw_text(label, start - 8 * ui_scale, 12 * ui_scale, palette.DIM_TEXT, "right")
