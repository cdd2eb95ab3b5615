"""Overlays of target lines, weapon ranges and the inspected ship."""

import numpy as np
from numpy.typing import NDArray

from fleetsim.rendering import palette
from fleetsim.rendering.battle.interpolation import ShipIdArray
from fleetsim.rendering.battle.render_context import RenderContext, subsample_ids
from fleetsim.rendering.canvas import make_circles, make_segments
from fleetsim.replay.header import Header

# With more ships visible, only a sample of them has the overlay.
MAX_TARGET_LINES = 1000
MAX_RANGE_CIRCLES = 120

DIAMOND = np.array([1, 1j, -1, -1j, 1])
CORNER_BRACKETS = np.outer([1, 1j, -1, -1j], [1 + 0.45j, 1 + 1j, 0.45 + 1j])


def draw_target_lines(context: RenderContext) -> None:
    """Draw a line from each ship to its target."""
    target_ids = context.state.frame.target
    ship_ids = _sample_visible_ships(context, target_ids >= 0, MAX_TARGET_LINES)
    lines = make_segments(context.screen_positions[ship_ids], context.screen_positions[target_ids[ship_ids]])
    context.draw_lines_by_side(lines, ship_ids, 0.7, 0.3)


def draw_ranges(context: RenderContext, header: Header) -> None:
    """Draw a circle at each ship's longest weapon range."""
    squadron_ranges = np.array([max(header.get_weapon_ranges(squadron), default=0.0) for squadron in header.squadrons])
    ship_ids = _sample_visible_ships(context, context.state.frame.alive, MAX_RANGE_CIRCLES)
    radii = squadron_ranges[context.ships.squadron[ship_ids]] * context.camera.scale
    context.draw_lines_by_side(make_circles(context.screen_positions[ship_ids], radii), ship_ids, 0.7, 0.22)


def draw_inspected_ship(context: RenderContext, header: Header, ship_id: int) -> None:
    """Mark one ship, its weapon ranges, its order's destination and its target."""
    position = context.screen_positions[ship_id]
    if context.state.frame.alive[ship_id]:
        squadron = header.get_squadron(ship_id)
        color = palette.SIDE_COLORS[squadron.side]
        radii = np.unique(header.get_weapon_ranges(squadron)) * context.camera.scale
        context.canvas.draw_lines(make_circles(np.full(len(radii), position), radii), color, context.ui_scale, 0.55)
        _draw_destination(context, ship_id, color)
    target_id = int(context.state.frame.target[ship_id])
    if target_id >= 0:
        line = np.array([[position, context.screen_positions[target_id]]])
        context.canvas.draw_lines(line, palette.TEXT, 1.2 * context.ui_scale, 0.75)
        _draw_brackets(context, target_id, palette.NEGATIVE)
    _draw_brackets(context, ship_id, palette.TEXT)


def _draw_destination(context: RenderContext, ship_id: int, color: str) -> None:
    [destination] = context.camera.to_pixels(context.state.frame.slot[[ship_id]])
    if np.isnan(destination):
        return
    line = np.array([[context.screen_positions[ship_id], destination]])
    context.canvas.draw_lines(line, color, context.ui_scale, 0.6)
    context.canvas.draw_lines(destination + 6 * context.ui_scale * DIAMOND[None], color, 1.4 * context.ui_scale)


def _draw_brackets(context: RenderContext, ship_id: int, color: str) -> None:
    radius = context.screen_radii[ship_id] + 6 * context.ui_scale
    brackets = context.screen_positions[ship_id] + CORNER_BRACKETS * radius
    context.canvas.draw_lines(brackets, color, 1.4 * context.ui_scale)


def _sample_visible_ships(context: RenderContext, is_eligible: NDArray[np.bool], max_count: int) -> ShipIdArray:
    ship_ids = np.flatnonzero(is_eligible & context.is_visible)
    return ship_ids[subsample_ids(ship_ids, max_count)]
