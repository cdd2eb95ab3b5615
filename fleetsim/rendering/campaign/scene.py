"""Compose the layers of a campaign into one frame, for windows, images and videos."""

import math
from typing import Any

from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from fleetsim.campaign.history import FightRecord
from fleetsim.campaign.terrain import get_map_size
from fleetsim.rendering import palette
from fleetsim.rendering.campaign.force_layers import MOVEMENT_FRACTION, draw_fights, draw_forces, draw_planned_moves
from fleetsim.rendering.campaign.hex_layout import HexLayout
from fleetsim.rendering.campaign.hud import CampaignHud
from fleetsim.rendering.campaign.map_layers import draw_map
from fleetsim.rendering.campaign.timeline import CampaignTimeline
from fleetsim.rendering.canvas import REFERENCE_HEIGHT, REFERENCE_WIDTH, Canvas
from fleetsim.rendering.style import use_default_style

# Hexes shown around the explored area.
WIDE_MARGIN = 2  # while under half of the map is explored
NARROW_MARGIN = 0.6


class CampaignScene:
    """Draws a timeline on a figure with an Agg canvas. Static content is drawn once a turn, and then blitted.

    Time is in turns: at 3.5, turn 4 is half played.
    """

    def __init__(self, timeline: CampaignTimeline, figure: Figure) -> None:
        self.timeline = timeline
        self.figure = figure
        self.last_turn = timeline.last_turn
        self.status_text = ""
        self._agg_canvas: Any = figure.canvas
        self._background_key: tuple[int, HexLayout, complex] | None = None  # what the cached regions show
        self._background_region: Any = None
        self._border_regions: list[Any] = []
        self.fit_view(self.last_turn)

    def fit_view(self, turn: int) -> None:
        """Lay out the scene for the figure's current size, to show all that is explored by `turn`."""
        timeline = self.timeline
        self._fitted_turn = turn
        self._image_size = complex(*self.figure.bbox.size)
        self._ui_scale = min(self._image_size.real / REFERENCE_WIDTH, self._image_size.imag / REFERENCE_HEIGHT)
        self.hud = CampaignHud(timeline, self._image_size, self._ui_scale)
        all_hexes = [*timeline.config.terrain_map]
        hexes = [position for position in all_hexes if timeline.is_explored(position, turn)] or all_hexes
        margin = WIDE_MARGIN if len(hexes) < len(all_hexes) / 2 else NARROW_MARGIN
        self.layout = HexLayout.from_hexes(hexes, margin, self.hud.viewport, self._ui_scale)

    def find_fights_at(self, point: complex, time: float) -> list[FightRecord]:
        """Return the fights at `time` on the hex whose fight icon is at or near the pixel `point`."""
        fights = self.timeline.snapshots[math.ceil(time)].fights
        distances = {fight.at: abs(self.layout.to_pixel(fight.at) - point) for fight in fights}
        nearest = min(distances, key=distances.__getitem__, default=None)
        if nearest is None or distances[nearest] > max(0.7 * self.layout.hex_width, 10 * self._ui_scale):
            return []
        return [fight for fight in fights if fight.at == nearest]

    @use_default_style()
    def draw_frame(self, time: float) -> None:
        """Draw the campaign at `time`."""
        if self._image_size != complex(*self.figure.bbox.size):
            self.fit_view(self._fitted_turn)
        timeline = self.timeline
        canvas = Canvas(self._agg_canvas.get_renderer())
        turn = math.ceil(time)
        turn_fraction = 1 - (turn - time)
        snapshot = timeline.snapshots[turn]
        self._draw_background(canvas, turn if turn_fraction >= MOVEMENT_FRACTION else turn - 1)
        if time == self.last_turn and timeline.fog_side is not None:
            color = palette.SIDE_COLORS[timeline.fog_side]
            draw_planned_moves(canvas, self.layout, timeline.planned_moves, color, self._ui_scale)
        draw_fights(canvas, self.layout, snapshot.fights, turn_fraction, self._ui_scale)
        show_labels = timeline.fog_side is not None and turn_fraction == 1
        draw_forces(canvas, self.layout, snapshot.tracks, turn_fraction, self._ui_scale, show_labels=show_labels)
        for region in self._border_regions:  # this clips the animated layers to the viewport
            self._agg_canvas.restore_region(region)
        self.hud.draw_status(canvas, self.status_text)
        if time == self.last_turn and timeline.headline:
            self.hud.draw_banner(canvas, timeline.headline)

    def _draw_background(self, canvas: Canvas, turn: int) -> None:
        key = (turn, self.layout, self._image_size)
        if key == self._background_key:
            self._agg_canvas.restore_region(self._background_region)
            return
        columns, rows = self.layout.get_visible_ranges(
            get_map_size(self.timeline.config.terrain_map), self.hud.viewport
        )
        hexes = [(column, row) for row in rows for column in columns]
        canvas.fill_rectangle(0j, self._image_size, palette.SPACE)
        draw_map(canvas, self.layout, self.timeline, turn, hexes, self._ui_scale)
        self.hud.draw_borders(canvas, self.layout, columns, rows, turn)
        self._border_regions = self._copy_border_regions()
        self._background_region = self._agg_canvas.copy_from_bbox(self.figure.bbox)
        self._background_key = key

    def _copy_border_regions(self) -> list[Any]:
        """Copy the pixels to the left of, below, above and to the right of the viewport."""
        viewport = self.hud.viewport
        width = self._image_size.real
        height = self._image_size.imag
        borders = (
            Bbox.from_extents(0, 0, viewport.corner.real, height),
            Bbox.from_extents(0, 0, width, viewport.corner.imag),
            Bbox.from_extents(0, viewport.top_right.imag, width, height),
            Bbox.from_extents(viewport.top_right.real, 0, width, height),
        )
        return [self._agg_canvas.copy_from_bbox(border) for border in borders]
