"""The layer of the arena's boundary, terrain, objective zones and sensor ranges."""

import numpy as np

from fleetsim.rendering import palette
from fleetsim.rendering.battle.render_context import RenderContext, subsample_ids
from fleetsim.rendering.canvas import Canvas, Points, make_circle, make_circles
from fleetsim.replay.header import Circle, Header

CLOUDS_PER_NEBULA = 9
ASTEROIDS_PER_FIELD = 70
CRATERS_PER_ROCK = 5
MAX_SENSOR_CIRCLES = 60
DASHED_CIRCLE = np.exp(2j * np.pi * (np.arange(36)[:, None] + [0, 0.3, 0.6]) / 36)
ASTEROID_VERTICES = np.exp(1j * np.array([0, 1.4, 2.4, 3.9, 5.1]))


class TerrainLayer:
    """Draws the scenario. Its decorative details (clouds, asteroids and craters) have a fixed seed."""

    def __init__(self, header: Header) -> None:
        self._header = header
        rng = np.random.default_rng(1)
        shape = (len(header.terrain), ASTEROIDS_PER_FIELD)
        # [terrain piece, detail] points, uniform in the unit disk.
        self._detail_offsets = np.sqrt(rng.random(shape)) * np.exp(2j * np.pi * rng.random(shape))
        self._detail_sizes = rng.random(ASTEROIDS_PER_FIELD)
        self._sensor_ranges = np.array([squadron.sensor_range or np.nan for squadron in header.squadrons])

    def draw_arena(self, context: RenderContext) -> None:
        """Draw the boundary, the terrain and the objective zones."""
        header = self._header
        if header.scenario:
            center = context.camera.to_pixels(np.zeros(1, complex))
            boundary = make_circles(center, np.array([header.arena_radius * context.camera.scale]))
            context.canvas.draw_lines(boundary, palette.TRACK, context.ui_scale)
        draw_functions = {"nebula": self._draw_nebula, "asteroids": self._draw_asteroids, "rock": self._draw_rock}
        for kind, draw_piece in draw_functions.items():
            for piece, detail_offsets in zip(header.terrain, self._detail_offsets, strict=True):
                if piece.kind == kind:
                    draw_piece(context.canvas, *_project_circle(context, piece), detail_offsets)
        for zone in header.zones:
            self._draw_zone(context, zone)

    def draw_sensor_ranges(self, context: RenderContext, side: int) -> None:
        """Tint the area that is within sensor range of the team of `side`."""
        teams = np.array(self._header.teams)
        ranges = self._sensor_ranges[context.ships.squadron]
        is_on_team = teams[context.ships.side] == teams[side]
        ship_ids = np.flatnonzero(context.state.frame.alive & is_on_team & ~np.isnan(ranges))
        ship_ids = ship_ids[subsample_ids(ship_ids, MAX_SENSOR_CIRCLES)]
        circles = make_circles(context.screen_positions[ship_ids], ranges[ship_ids] * context.camera.scale)
        context.canvas.fill_polygons(circles, palette.SIDE_COLORS[side], 0.07)

    def _draw_zone(self, context: RenderContext, zone: Circle) -> None:
        ui_scale = context.ui_scale
        center, radius = _project_circle(context, zone)
        is_shared = len({other.side for other in self._header.zones if (other.x, other.y) == (zone.x, zone.y)}) > 1
        color = palette.TEXT if is_shared or zone.side is None else palette.SIDE_COLORS[zone.side]
        context.canvas.draw_lines(center + radius * DASHED_CIRCLE, color, 1.4 * ui_scale, 0.6)
        max_width = 1.8 * radius + 40 * ui_scale
        context.canvas.draw_text(zone.kind, center - 4j * ui_scale, 12 * ui_scale, color, "center", max_width)

    def _draw_nebula(self, canvas: Canvas, center: complex, radius: float, detail_offsets: Points) -> None:
        canvas.fill_polygons(make_circle(center, radius), palette.NEBULA, 0.16)
        for offsets in np.array_split(detail_offsets[:CLOUDS_PER_NEBULA] * 0.6, 3):
            clouds = make_circles(center + radius * offsets, radius * (0.97 - np.abs(offsets)) * 0.8)
            canvas.fill_polygons(clouds, palette.NEBULA, 0.07)

    def _draw_asteroids(self, canvas: Canvas, center: complex, radius: float, detail_offsets: Points) -> None:
        canvas.fill_polygons(make_circle(center, radius), palette.ROCK, 0.16)
        transforms = np.exp(9j * self._detail_sizes) * (0.012 + 0.022 * self._detail_sizes)
        asteroids = center + radius * (0.96 * detail_offsets[:, None] + ASTEROID_VERTICES * transforms[:, None])
        canvas.fill_polygons(asteroids, palette.blend_colors(palette.ROCK, "white", 0.12))

    def _draw_rock(self, canvas: Canvas, center: complex, radius: float, detail_offsets: Points) -> None:
        canvas.fill_polygons(make_circle(center, radius), palette.blend_colors(palette.ROCK, palette.SPACE, 0.35))
        canvas.fill_polygons(make_circle(center + radius * (-0.07 + 0.07j), 0.9 * radius), palette.ROCK)
        crater_centers = center + 0.65 * radius * detail_offsets[:CRATERS_PER_ROCK]
        crater_radii = radius * (0.06 + 0.12 * self._detail_sizes[:CRATERS_PER_ROCK])
        crater_color = palette.blend_colors(palette.ROCK, palette.SPACE, 0.25)
        canvas.fill_polygons(make_circles(crater_centers, crater_radii), crater_color)


def _project_circle(context: RenderContext, circle: Circle) -> tuple[complex, float]:
    """Return the center and radius in pixels."""
    [center] = context.camera.to_pixels(np.array([complex(circle.x, circle.y)]))
    return complex(center), circle.radius * context.camera.scale
