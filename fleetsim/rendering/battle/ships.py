"""The layer of ships and wrecks, whose level of detail falls as more are visible."""

import numpy as np
from numpy.typing import NDArray

from fleetsim.rendering import palette
from fleetsim.rendering.battle.interpolation import ShipIdArray
from fleetsim.rendering.battle.render_context import RenderContext
from fleetsim.rendering.battle.silhouettes import get_half_outline
from fleetsim.rendering.canvas import Points, make_rectangles
from fleetsim.replay.reader import Replay

MAX_DETAILED_SHIPS = 500  # with more visible, ships have no shading, flames, trails or bars
MAX_OUTLINED_SHIPS = 2500  # with more visible, small ships are dots
MAX_DOT_RADIUS = 5.0  # reference pixels
TRAIL_AGE_TICKS = np.arange(0, 25, 4)  # of each vertex of a trail

# In ship radii.
NOZZLE_VERTICES = np.array([-0.62 + 0.14j, -0.62, -0.62 - 0.14j])
MAX_FLAME_LENGTH = 1.0  # at top speed
WRECK_HALF_OFFSET = 0.16j


class ShipLayer:
    """Draws ships as their squadrons' silhouettes."""

    def __init__(self, replay: Replay) -> None:
        squadrons = replay.header.squadrons
        self._replay = replay
        # These are indexed by squadron.
        self._half_outlines = np.array([get_half_outline(squadron) for squadron in squadrons])
        self._outlines = np.hstack([self._half_outlines, self._half_outlines[:, -2:0:-1].conj()])
        self._top_speeds = np.array([squadron.speed or np.inf for squadron in squadrons])

    def draw_wrecks(self, context: RenderContext) -> None:
        """Draw each visible destroyed ship as two separated halves, or as a dot if there are many."""
        wreck_ids = np.flatnonzero(context.is_visible & context.state.frame.destroyed)
        if len(wreck_ids) > MAX_DETAILED_SHIPS:
            radius = 0.5 * float(np.median(context.screen_radii[wreck_ids]))
            context.canvas.draw_dots(context.screen_positions[wreck_ids], palette.WRECK, radius)
            return
        halves = 0.8 * self._half_outlines[context.ships.squadron[wreck_ids]]
        port_halves = halves + WRECK_HALF_OFFSET
        starboard_halves = (halves.conj() - WRECK_HALF_OFFSET) * (0.96 + 0.28j)
        context.canvas.fill_polygons(_transform_shapes(context, wreck_ids, port_halves), palette.WRECK)
        context.canvas.fill_polygons(_transform_shapes(context, wreck_ids, starboard_halves), palette.WRECK)

    def draw_ships(self, context: RenderContext, *, show_trails: bool) -> None:
        """Draw the visible living ships."""
        ship_ids = np.flatnonzero(context.is_visible & context.state.frame.alive)
        if len(ship_ids) > MAX_DETAILED_SHIPS:
            self._draw_low_detail_ships(context, ship_ids)
            return
        if show_trails:
            self._draw_trails(context, ship_ids)
        squadron_ids = context.ships.squadron[ship_ids]
        throttles = (context.state.speeds[ship_ids] / self._top_speeds[squadron_ids]).clip(max=1)
        flames = NOZZLE_VERTICES + np.outer(throttles, [0, -MAX_FLAME_LENGTH, 0])
        context.canvas.fill_polygons(_transform_shapes(context, ship_ids, flames), palette.FLASH, 0.8)
        outlines = _transform_shapes(context, ship_ids, self._outlines[squadron_ids])
        lit_halves = _transform_shapes(context, ship_ids, self._half_outlines[squadron_ids])
        for color, is_on_side in context.group_by_side(ship_ids):
            context.canvas.fill_polygons(outlines[is_on_side], palette.blend_colors(color, palette.SPACE, 0.3))
            context.canvas.fill_polygons(lit_halves[is_on_side], color)
        _draw_health_bars(context, ship_ids)

    def _draw_low_detail_ships(self, context: RenderContext, ship_ids: ShipIdArray) -> None:
        radii = np.ceil(2 * context.screen_radii[ship_ids]) / 2  # quantized, since one call draws dots of one radius
        is_dot = (radii <= MAX_DOT_RADIUS * context.ui_scale) & (len(ship_ids) > MAX_OUTLINED_SHIPS)
        for color, is_on_side in context.group_by_side(ship_ids):
            for radius in np.unique(radii[is_on_side & is_dot]).tolist():
                dot_ids = ship_ids[is_on_side & (radii == radius)]
                context.canvas.draw_dots(context.screen_positions[dot_ids], color, 0.6 * radius)
            outlined_ids = ship_ids[is_on_side & ~is_dot]
            outlines = self._outlines[context.ships.squadron[outlined_ids]]
            context.canvas.fill_polygons(_transform_shapes(context, outlined_ids, outlines), color)

    def _draw_trails(self, context: RenderContext, ship_ids: ShipIdArray) -> None:
        positions = self._replay.interpolate_positions(context.state.frame.tick - TRAIL_AGE_TICKS, ship_ids[:, None])
        positions[:, 0] = context.state.positions[ship_ids]
        trails = context.camera.to_pixels(positions)
        middle_index = len(TRAIL_AGE_TICKS) // 2
        context.draw_lines_by_side(trails[:, middle_index:], ship_ids, 1.2, 0.13)
        context.draw_lines_by_side(trails[:, : middle_index + 1], ship_ids, 1.2, 0.3)


def _draw_health_bars(context: RenderContext, ship_ids: ShipIdArray) -> None:
    """Draw a hull bar, and a shield bar above it, on each ship that has lost some of either."""
    frame = context.state.frame
    ships = context.ships
    is_damaged = (frame.hull[ship_ids] < ships.max_hull[ship_ids]) | (
        frame.shield[ship_ids] < ships.max_shield[ship_ids]
    )
    _draw_bar_row(context, ship_ids[is_damaged], 0, frame.hull, ships.max_hull, palette.TEXT)
    _draw_bar_row(context, ship_ids[is_damaged], 1, frame.shield, ships.max_shield, palette.SHIELD)


def _draw_bar_row(
    context: RenderContext,
    ship_ids: ShipIdArray,
    row: int,
    values: NDArray[np.float64],
    max_values: NDArray[np.float64],
    color: str,
) -> None:
    ui_scale = context.ui_scale
    ship_ids = ship_ids[max_values[ship_ids] > 0]
    radii = context.screen_radii[ship_ids]
    widths = (2 * radii).clip(max=60 * ui_scale)
    filled_widths = widths * values[ship_ids] / max_values[ship_ids]
    height = 1.5j * ui_scale
    corners = context.screen_positions[ship_ids] - widths / 2 + 1j * (radii + (2 + 2.4 * row) * ui_scale)
    context.canvas.fill_polygons(make_rectangles(corners, widths + height), palette.TRACK)
    context.canvas.fill_polygons(make_rectangles(corners, filled_widths + height), color, 0.8)


def _transform_shapes(context: RenderContext, ship_ids: ShipIdArray, shapes: Points) -> Points:
    """Scale, rotate and translate [ship, vertex] `shapes` of radius 1 to each ship's size, heading and position."""
    transforms = context.state.compute_heading_vectors(ship_ids) * context.screen_radii[ship_ids]
    return np.add(context.screen_positions[ship_ids, None], shapes * transforms[:, None])
