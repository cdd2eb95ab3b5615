"""The strip along the bottom: each side's strength over time, its deaths, and the playhead."""

from bisect import bisect_left

import numpy as np
from numpy.typing import NDArray

from fleetsim.rendering import palette
from fleetsim.rendering.canvas import Box, Canvas, make_segments
from fleetsim.replay.reader import Replay
from fleetsim.strength import compute_strength

SAMPLE_COUNT = 401  # from tick 0 to the last tick, inclusive
DEATH_MARKS_FRACTION = 0.24  # of the strip's height


class TimelineStrip:
    """A chart of the whole replay, drawn in `box`."""

    def __init__(self, replay: Replay, box: Box, ui_scale: float) -> None:
        self._replay = replay
        self._box = box
        self._ui_scale = ui_scale

    def get_tick_at(self, x: float) -> float:
        """Return the tick at the pixel column `x`, clamped to the replay."""
        return min(max((x - self._box.corner.real) / self._box.size.real, 0), 1) * self._replay.last_tick

    def draw_chart(self, canvas: Canvas) -> None:
        """Draw each side's strength curve and death marks, which are the same in every frame."""
        corner, size = self._box
        side_count = len(self._replay.header.sides)
        canvas.fill_rectangle(corner, size, palette.PANEL)
        origin = corner + 1j * size.imag * (DEATH_MARKS_FRACTION + 0.06)
        height = size.imag * (0.9 - DEATH_MARKS_FRACTION)
        x = np.linspace(0, size.real, SAMPLE_COUNT)
        for side, strengths in enumerate(_sample_strengths(self._replay).T):
            color = palette.SIDE_COLORS[side]
            curve = origin + x + 1j * height * strengths
            canvas.fill_polygons(np.array([[origin, *curve, origin + size.real]]), color, 0.3 / side_count)
            canvas.draw_lines(curve[None], color, 1.4 * self._ui_scale, 0.9)
            self._draw_death_marks(canvas, side)

    def draw_playhead(self, canvas: Canvas, tick: float) -> None:
        """Draw a vertical line at `tick`."""
        corner, size = self._box
        ui_scale = self._ui_scale
        x = size.real * min(tick / max(self._replay.last_tick, 1), 1)
        line = corner + x + np.array([[-3j * ui_scale, 1j * (size.imag + 3 * ui_scale)]])
        canvas.draw_lines(line, palette.TEXT, 2 * ui_scale)

    def _draw_death_marks(self, canvas: Canvas, side: int) -> None:
        corner, size = self._box
        replay = self._replay
        side_count = len(replay.header.sides)
        ticks, ship_ids, is_destroyed = replay.departures
        death_ticks = ticks[is_destroyed & (replay.ships.side[ship_ids] == side)]
        x = np.unique(np.round(death_ticks / max(replay.last_tick, 1) * size.real))
        row_height = 1j * size.imag * DEATH_MARKS_FRACTION / side_count
        starts = corner + x + row_height * (side_count - 1 - side)
        canvas.draw_lines(
            make_segments(starts, starts + row_height), palette.SIDE_COLORS[side], 1.3 * self._ui_scale, 0.85
        )


def find_arrival_ticks(replay: Replay) -> NDArray[np.int64]:
    """Return the first recorded tick at which each ship has arrived, or one past the last tick if it never does."""

    def has_arrived(tick: int) -> NDArray[np.bool]:
        frame = replay.frame(tick)
        return frame.alive | frame.destroyed | frame.fled

    arrival_ticks = np.zeros(len(replay.ships), np.int64)
    is_pending = ~has_arrived(0)
    ticks = range(replay.last_tick + 1)
    while is_pending.any():
        tick = bisect_left(ticks, True, key=lambda tick: bool(has_arrived(tick)[is_pending].any()))
        arrival_ticks[is_pending] = tick
        if tick not in ticks:
            break
        is_pending[has_arrived(tick)] = False
    return arrival_ticks


def _sample_strengths(replay: Replay) -> NDArray[np.float64]:
    """Return [sample, side] strengths that count each ship on the field as undamaged, so that few frames are read."""
    ships = replay.ships
    departure_ticks, departed_ids, _ = replay.departures
    _, first_ship_ids = np.unique(ships.squadron, return_index=True)

    def count_by_sample(ticks: NDArray[np.int64], squadron_ids: NDArray[np.int64]) -> NDArray[np.int64]:
        """Return the [sample, squadron] number of `ticks` at or before each sample."""
        sample_indices = np.ceil(ticks / max(replay.last_tick, 1) * (SAMPLE_COUNT - 1)).astype(int)
        is_sampled = sample_indices < SAMPLE_COUNT
        counts = np.zeros((SAMPLE_COUNT, len(first_ship_ids)), np.int64)
        np.add.at(counts, (sample_indices[is_sampled], squadron_ids[is_sampled]), 1)
        return counts.cumsum(axis=0)

    arrived_counts = count_by_sample(find_arrival_ticks(replay), ships.squadron)
    departed_counts = count_by_sample(departure_ticks, ships.squadron[departed_ids])
    hull_shares = (arrived_counts - departed_counts).astype(np.float64)
    return compute_strength(ships.side[first_ship_ids], ships.cost_share[first_ship_ids], hull_shares)
