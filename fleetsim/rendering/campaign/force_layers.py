"""The map layers that are animated during a turn: forces, their destinations and their fights."""

from collections import Counter

import numpy as np

from fleetsim.campaign.hex_grid import Hex
from fleetsim.campaign.history import FightRecord, ForceTrack
from fleetsim.rendering import palette
from fleetsim.rendering.campaign.hex_layout import HexLayout
from fleetsim.rendering.campaign.map_layers import HEX_FILL_SCALE, make_star_polygon
from fleetsim.rendering.canvas import Canvas, Points, make_circle

MOVEMENT_FRACTION = 0.7  # of a turn's animation, after which every force has arrived
MIN_LABELED_HEX_WIDTH = 17  # reference pixels
MAX_STACK_DEPTH = 4  # forces on one hex that are offset from each other and labeled
_ARROWHEAD = np.array([1, -0.75 + 0.7j, -0.35, -0.75 - 0.7j, 1])


def draw_forces(
    canvas: Canvas,
    layout: HexLayout,
    tracks: list[ForceTrack],
    turn_fraction: float,
    ui_scale: float,
    *,
    show_labels: bool,
) -> None:
    """Draw each force after `turn_fraction` of its turn, as a trail and an arrowhead that grows with its strength."""
    hex_width = max(layout.hex_width, 11 * ui_scale)
    has_labels = show_labels and layout.hex_width >= MIN_LABELED_HEX_WIDTH * ui_scale
    force_counts = Counter[Hex]()
    for track in tracks:
        if not track.ships and turn_fraction >= 1:
            continue
        stack_index = force_counts[track.path[-1]]
        force_counts[track.path[-1]] += 1
        color = palette.SIDE_COLORS[track.side]
        trail = _compute_trail(layout, track, min(turn_fraction / MOVEMENT_FRACTION, 1))
        canvas.draw_lines(trail[None], color, 0.07 * hex_width, 0.4)
        stack_offset = 0.3 - 0.08j + (0.06 + 0.2j) * min(stack_index, MAX_STACK_DEPTH - 1)
        center = trail[-1] + hex_width * stack_offset * min(turn_fraction, 1)
        radius = hex_width * min(0.16 + 0.035 * max(track.strength, 60) ** 0.25, 0.5)
        last_step = trail[-1] - trail[-2] if len(trail) > 1 else 0
        draw_force_icon(canvas, center, radius * (last_step / abs(last_step) if last_step else 1j), color)
        if has_labels and stack_index < MAX_STACK_DEPTH:
            font_size = min(max(0.24 * hex_width, 9 * ui_scale), 14 * ui_scale)
            label = track.name.rpartition("/")[2] or f"({track.strength:,.0f})"  # fog hides other sides' force names
            anchor = center + 0.85 * radius - 0.35j * font_size
            canvas.draw_text(label, anchor, font_size, palette.TEXT if track.name else color)


def draw_force_icon(canvas: Canvas, center: complex, tip_offset: complex, color: str) -> None:
    """Draw an arrowhead whose tip is `tip_offset` from `center`."""
    outline = (center + tip_offset * _ARROWHEAD)[None]
    canvas.draw_lines(outline, palette.SPACE, 0.35 * abs(tip_offset))
    canvas.fill_polygons(outline, palette.blend_colors(color, "white", 0.25))


def draw_planned_moves(
    canvas: Canvas, layout: HexLayout, moves: list[tuple[Hex, Hex]], color: str, ui_scale: float
) -> None:
    """Draw a dotted line from each move's start to its outlined destination."""
    for start, destination in moves:
        start_pixel = layout.to_pixel(start)
        end_pixel = layout.to_pixel(destination)
        dot_count = int(abs(end_pixel - start_pixel) / (7 * ui_scale)) + 1
        canvas.draw_dots(np.linspace(start_pixel, end_pixel, dot_count)[2:], color, 1.1 * ui_scale)
        canvas.draw_lines(layout.make_hexagons([destination], HEX_FILL_SCALE), color, 1.3 * ui_scale)


def draw_fights(
    canvas: Canvas, layout: HexLayout, fights: list[FightRecord], turn_fraction: float, ui_scale: float
) -> None:
    """Draw one icon on each hex that has a fight. It appears halfway through the movement, and then grows."""
    growth = min((turn_fraction - MOVEMENT_FRACTION / 2) / (1 - MOVEMENT_FRACTION), 1)
    if growth <= 0:
        return
    for position in dict.fromkeys(fight.at for fight in fights):
        draw_fight_icon(canvas, layout.to_pixel(position), growth * max(0.62 * layout.hex_width, 8 * ui_scale))


def draw_fight_icon(canvas: Canvas, center: complex, radius: float) -> None:
    """Draw an eight-pointed star on a translucent circle."""
    vertices = center + radius * make_star_polygon(8, 0.68)
    canvas.fill_polygons(make_circle(center, radius), palette.EMBER, 0.18)
    canvas.draw_lines(np.append(vertices, vertices[0])[None], palette.EMBER, max(0.12 * radius, 1))


def _compute_trail(layout: HexLayout, track: ForceTrack, path_fraction: float) -> Points:
    """Return the pixels of the first `path_fraction` of a force's path."""
    path = layout.to_pixels(track.path)
    step_count, step_fraction = divmod(path_fraction * (len(path) - 1), 1)
    trail = path[: int(step_count) + 1]
    if not step_fraction:
        return trail
    return np.append(trail, trail[-1] + (path[len(trail)] - trail[-1]) * step_fraction)
