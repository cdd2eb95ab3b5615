"""Compose the layers of a battle into one frame, for windows, images and videos."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from fleetsim.rendering.battle import overlays
from fleetsim.rendering.battle.camera import Camera
from fleetsim.rendering.battle.effects import EffectLayer
from fleetsim.rendering.battle.hud import BattleHud
from fleetsim.rendering.battle.inspector import ShipInspector, compute_panel_box
from fleetsim.rendering.battle.interpolation import InterpolatedFrame
from fleetsim.rendering.battle.render_context import RenderContext
from fleetsim.rendering.battle.ships import ShipLayer
from fleetsim.rendering.battle.starfield import Starfield
from fleetsim.rendering.battle.terrain import TerrainLayer
from fleetsim.rendering.canvas import REFERENCE_HEIGHT, REFERENCE_WIDTH, Box, Canvas
from fleetsim.rendering.style import use_default_style
from fleetsim.replay.reader import Replay

FADE_OUT_SECONDS = 2.0  # playback continues this long after the last tick
CLICK_TOLERANCE = 14  # reference pixels
OPTIONAL_LAYERS = ("targets", "ranges")  # disabled by default


class BattleScene:
    """Draws a replay on a figure with an Agg canvas. Static content is drawn once for each size, and then blitted.

    Attributes:
        end_tick: The tick at which playback ends.
        enabled_layers: Which of "trails" and `OPTIONAL_LAYERS` are drawn.
        status_text: The line above the timeline.
        fog_side: The index of the side whose fog of war is shown, if any.
        help_entries: The controls and descriptions in the help panel, which is hidden if there are none.
        inspector: The panel of the inspected ship, if any.
        last_context: The render context of the latest frame.
    """

    def __init__(self, replay: Replay, figure: Figure) -> None:
        self.replay = replay
        self.figure = figure
        self.camera = Camera(replay.header)
        self.end_tick = replay.last_tick + FADE_OUT_SECONDS * replay.header.ticks_per_second
        self.enabled_layers = {"trails"}
        self.status_text = ""
        self.fog_side: int | None = None
        self.help_entries: Mapping[str, str] = {}
        self.inspector: ShipInspector | None = None
        self.last_context: RenderContext | None = None
        self._terrain_layer = TerrainLayer(replay.header)
        self._ship_layer = ShipLayer(replay)
        self._effect_layer = EffectLayer(replay)
        self._agg_canvas: Any = figure.canvas
        self._rebuild_layout()

    @property
    def viewport(self) -> Box:
        """The part of the image that neither the HUD nor the inspector covers."""
        viewport = self.hud.viewport
        if self.inspector is None:
            return viewport
        return Box(viewport.corner, viewport.size - self._inspector_box.size.real)

    def inspect_ship(self, ship_id: int | None) -> None:
        """Open the panel of a ship, or with None close it."""
        self.inspector = None if ship_id is None else ShipInspector(self.replay, ship_id)

    def find_ship_at(self, point: complex) -> int | None:
        """Return the id of the living ship that the latest frame shows at or near the pixel `point`."""
        context = self.last_context
        if context is None:
            return None
        is_clickable = context.state.frame.alive & context.is_revealed
        distances = np.where(is_clickable, np.abs(context.screen_positions - point), np.inf)
        candidate_ids = np.flatnonzero(distances <= context.screen_radii + CLICK_TOLERANCE * self._ui_scale)
        if not len(candidate_ids):
            return None
        return int(candidate_ids[(distances - context.screen_radii / 2)[candidate_ids].argmin()])

    @use_default_style()
    def draw_frame(self, tick: float, elapsed_seconds: float = math.inf) -> None:
        """Draw the battle at `tick`. The camera moves smoothly for `elapsed_seconds`, or by default jumps."""
        if self._image_size != complex(*self.figure.bbox.size):
            self._rebuild_layout()
            elapsed_seconds = math.inf
        state = InterpolatedFrame.from_replay(self.replay, tick)
        canvas = Canvas(self._agg_canvas.get_renderer())
        self.camera.update_framing(state, self.viewport, elapsed_seconds)
        fog_team = None if self.fog_side is None else self.replay.header.teams[self.fog_side]
        context = RenderContext.from_state(
            canvas, state, self.camera, self.replay.ships, self._image_size, self._ui_scale, fog_team
        )
        self.last_context = context
        self._agg_canvas.restore_region(self._background_region)
        self._starfield.draw_parallax_stars(canvas, self.camera)
        self._draw_battle(context)
        self._agg_canvas.restore_region(self._footer_region)
        self._draw_interface(context)

    def _draw_battle(self, context: RenderContext) -> None:
        if self.fog_side is not None:
            self._terrain_layer.draw_sensor_ranges(context, self.fog_side)
        self._terrain_layer.draw_arena(context)
        self._ship_layer.draw_wrecks(context)
        if "ranges" in self.enabled_layers:
            overlays.draw_ranges(context, self.replay.header)
        if "targets" in self.enabled_layers:
            overlays.draw_target_lines(context)
        self._ship_layer.draw_ships(context, show_trails="trails" in self.enabled_layers)
        self._effect_layer.draw_effects(context)
        if self.inspector is not None:
            overlays.draw_inspected_ship(context, self.replay.header, self.inspector.ship_id)

    def _draw_interface(self, context: RenderContext) -> None:
        fog_text = "" if self.fog_side is None else f"as {self.replay.header.sides[self.fog_side]} sees it      "
        self.hud.draw_indicators(context, fog_text + self.status_text)
        if context.state.tick >= self.replay.last_tick:
            self.hud.draw_banner(context.canvas, self.viewport.size.real)
        if self.inspector is not None:
            self.inspector.draw_panel(context, self._inspector_box)
        if self.help_entries:
            self.hud.draw_help(context.canvas, self.help_entries)

    @use_default_style()
    def _rebuild_layout(self) -> None:
        """Lay out the scene for the figure's current size, and cache its static content."""
        self._image_size = complex(*self.figure.bbox.size)
        self._ui_scale = _compute_ui_scale(self._image_size)
        self.hud = BattleHud(self.replay, self._image_size, self._ui_scale)
        self._inspector_box = compute_panel_box(self.hud.viewport, self._ui_scale)
        self._starfield = Starfield(self._image_size, self._ui_scale)
        canvas = Canvas(self._agg_canvas.get_renderer())
        self._starfield.draw_background(canvas)
        self._background_region = self._agg_canvas.copy_from_bbox(self.figure.bbox)
        self.hud.draw_footer(canvas)
        footer_size = self.hud.footer.size
        self._footer_region = self._agg_canvas.copy_from_bbox(
            Bbox.from_bounds(0, 0, footer_size.real, footer_size.imag)
        )


def _compute_ui_scale(image_size: complex) -> float:
    """Return pixels per reference pixel. It shrinks more slowly than a small image does, so that text stays legible."""
    ratio = min(image_size.real / REFERENCE_WIDTH, image_size.imag / REFERENCE_HEIGHT)
    return max(ratio, math.sqrt(ratio) * min(3 * ratio, 1) ** 0.5)
