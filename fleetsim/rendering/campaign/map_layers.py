"""The map layers that are static during a turn: terrain, territories, fog and worlds."""

import cmath

import numpy as np

from fleetsim.campaign.hex_grid import Hex, compute_distance, get_hexes_within
from fleetsim.campaign.history import WorldOwnership
from fleetsim.campaign.terrain import HexTerrain
from fleetsim.rendering import palette
from fleetsim.rendering.campaign.hex_layout import HexLayout
from fleetsim.rendering.campaign.timeline import CampaignTimeline
from fleetsim.rendering.canvas import Canvas, Points, make_circle

TERRAIN_COLORS = {
    HexTerrain.SPACE: "#1b2542",
    HexTerrain.NEBULA: "#3a2659",
    HexTerrain.ASTEROIDS: "#33323a",
    HexTerrain.RIFT: "#03222b",
    HexTerrain.STAR: "#2c2418",
}
HEX_FILL_SCALE = 0.94  # below 1, so that neighbors have a visible border
TERRITORY_RADIUS = 2  # hexes around a world that are tinted with its owner's color
MIN_HEX_WIDTH_FOR_COORDINATES = 32  # pixels
MIN_HEX_WIDTH_FOR_NAMES = 15  # reference pixels
_ASTEROID_OFFSETS = np.array([-0.2 + 0.16j, 0.18 + 0.2j, 0.03 - 0.04j, -0.16 - 0.2j, 0.24 - 0.14j])
_RIFT_VERTICES = np.array([-0.32 - 0.05j, -0.12 + 0.1j, 0.1 - 0.1j, 0.32 + 0.05j])


def draw_map(
    canvas: Canvas, layout: HexLayout, timeline: CampaignTimeline, turn: int, hexes: list[Hex], ui_scale: float
) -> None:
    """Draw `hexes`, which are those in the viewport, as they are known after `turn`."""
    explored = {
        position: timeline.config.terrain_map[position] for position in hexes if timeline.is_explored(position, turn)
    }
    unexplored = [position for position in hexes if position not in explored]
    canvas.draw_lines(layout.make_hexagons(unexplored, HEX_FILL_SCALE), palette.TRACK, 0.6 * ui_scale, 0.45)
    for terrain in HexTerrain:
        draw_terrain(canvas, layout, terrain, [position for position in explored if explored[position] == terrain])
    ownerships = [
        ownership
        for ownership in timeline.snapshots[turn].ownerships.values()
        if timeline.worlds[ownership.world].at in explored
    ]
    for side, territory in _compute_territories(timeline, ownerships).items():
        hexagons = layout.make_hexagons((position for position in territory if position in explored), HEX_FILL_SCALE)
        canvas.fill_polygons(hexagons, palette.SIDE_COLORS[side], 0.17)
    if timeline.fog_side is not None:
        fogged_hexes = explored.keys() - timeline.compute_visible_hexes(turn).keys()
        canvas.fill_polygons(layout.make_hexagons(fogged_hexes), palette.SPACE, 0.4)
    if layout.hex_width >= MIN_HEX_WIDTH_FOR_COORDINATES:
        _draw_coordinates(canvas, layout, hexes)
    for ownership in ownerships:
        _draw_world(canvas, layout, timeline, ownership, ui_scale)


def draw_terrain(canvas: Canvas, layout: HexLayout, terrain: HexTerrain, hexes: list[Hex]) -> None:
    """Draw `hexes` with the color and the symbol of `terrain`."""
    canvas.fill_polygons(layout.make_hexagons(hexes, HEX_FILL_SCALE), TERRAIN_COLORS[terrain])
    centers = layout.to_pixels(hexes)
    hex_width = layout.hex_width
    match terrain:
        case HexTerrain.NEBULA:
            canvas.draw_dots(centers, palette.NEBULA, 0.3 * hex_width, 0.16)
        case HexTerrain.ASTEROIDS:
            canvas.draw_dots(
                np.add.outer(centers, hex_width * _ASTEROID_OFFSETS).ravel(), "#8a8794", 0.05 * hex_width, 0.8
            )
        case HexTerrain.RIFT:
            canvas.draw_lines(np.add.outer(centers, hex_width * _RIFT_VERTICES), "#1f8aa0", 0.05 * hex_width, 0.8)
        case HexTerrain.STAR:
            canvas.draw_dots(centers, palette.FIRE, 0.34 * hex_width, 0.25)
            canvas.fill_polygons(np.add.outer(centers, 0.36 * hex_width * make_star_polygon(4, 0.25)), palette.FLASH)


def draw_world_icon(
    canvas: Canvas, center: complex, hex_width: float, color: str, income: int, station_count: int
) -> None:
    """Draw a sphere that grows with `income`, with a dot for each station."""
    radius = hex_width * (0.17 + 0.016 * min(income, 120) ** 0.5)
    canvas.fill_polygons(make_circle(center, radius), color)
    canvas.fill_polygons(make_circle(center + radius * (-0.3 + 0.3j), 0.45 * radius), "white", 0.25)
    centered_indices = np.arange(station_count) - (station_count - 1) / 2
    angles = np.pi / 2 + np.pi / max(station_count, 5) * 2 * centered_indices / 1.4
    station_centers = center + (radius + 0.11 * hex_width) * np.exp(1j * angles)
    canvas.draw_dots(station_centers, palette.TEXT, max(0.055 * hex_width, 0.8))


def make_star_polygon(tip_count: int, inner_radius: float) -> Points:
    """Return the vertices of a star whose tips are at radius 1."""
    return np.array(
        [cmath.rect(inner_radius if index % 2 else 1, np.pi * index / tip_count) for index in range(2 * tip_count)]
    )


def _draw_coordinates(canvas: Canvas, layout: HexLayout, hexes: list[Hex]) -> None:
    font_size = max(0.17 * layout.hex_width, 9)
    for column, row in hexes:
        anchor = layout.to_pixel((column, row)) + 0.29j * layout.hex_width
        canvas.draw_text(f"{column},{row}", anchor, font_size, "#6b7694", "center")


def _compute_territories(timeline: CampaignTimeline, ownerships: list[WorldOwnership]) -> dict[int, list[Hex]]:
    """Return, by side, the hexes whose nearest owned world is that side's. The lower side index wins a tie."""
    nearest_owners: dict[Hex, tuple[int, int]] = {}  # the distance and the side
    for world_name, owner, _ in ownerships:
        if owner is None:
            continue
        world_position = timeline.worlds[world_name].at
        for position in get_hexes_within(world_position, TERRITORY_RADIUS):
            candidate = (compute_distance(position, world_position), owner)
            nearest_owners[position] = min(nearest_owners.get(position, candidate), candidate)
    territories: dict[int, list[Hex]] = {}
    for position, (_, side) in nearest_owners.items():
        territories.setdefault(side, []).append(position)
    return territories


def _draw_world(
    canvas: Canvas, layout: HexLayout, timeline: CampaignTimeline, ownership: WorldOwnership, ui_scale: float
) -> None:
    world = timeline.worlds[ownership.world]
    color = palette.DIM_TEXT if ownership.owner is None else palette.SIDE_COLORS[ownership.owner]
    center = layout.to_pixel(world.at)
    hex_width = max(layout.hex_width, 9 * ui_scale)
    draw_world_icon(canvas, center, hex_width, color, world.income, ownership.defence)
    if layout.hex_width >= MIN_HEX_WIDTH_FOR_NAMES * ui_scale:
        font_size = min(max(0.27 * hex_width, 9.5 * ui_scale), 14 * ui_scale)
        anchor = center - 1j * (0.46 * hex_width + 0.8 * font_size)
        canvas.draw_text(world.name, anchor, font_size, palette.TEXT, "center", max_width=9 * font_size)
