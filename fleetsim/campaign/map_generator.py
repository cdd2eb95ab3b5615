"""Procedural maps. Every side gets the same set of free worlds, at about the same distances from its home world."""

import math
from collections import deque
from collections.abc import Iterator
from itertools import product
from random import Random

from fleetsim.campaign.hex_grid import DIRECTION_COUNT, Hex, compute_distance, get_hexes_within, get_neighbors
from fleetsim.campaign.schema import WorldSpec
from fleetsim.campaign.terrain import HexTerrain
from fleetsim.errors import InputError

HEXES_PER_WORLD = 32
MIN_HEXES_PER_SIDE = 64
HOME_ELLIPSE_SCALE = 0.62  # a home's distance from the map's center, as a share of the distance to the edge
HOME_CLEAR_RADIUS = 3  # hexes of open space around a home
HOME_INCOME = 100
HOME_STATION_COUNT = 5
WORLD_SPACING = 3  # the minimum distance between worlds in hexes, where there is enough space
NEAREST_WORLD_DISTANCES = (3, 4)  # steps from each home to its first free worlds
# For each terrain: the share of the map that it covers, and the length of the random walk that draws one patch.
TERRAIN_PATCHES = {
    HexTerrain.NEBULA: (0.12, 16),
    HexTerrain.ASTEROIDS: (0.1, 9),
    HexTerrain.RIFT: (0.08, 18),
    HexTerrain.STAR: (0.012, 1),
}
_NAME_PREFIXES = (
    "Al",
    "Bel",
    "Cor",
    "Dra",
    "Eri",
    "Fom",
    "Gem",
    "Hal",
    "Ith",
    "Jun",
    "Kes",
    "Lyr",
    "Mir",
    "Nov",
    "Oph",
    "Pol",
)
_NAME_INFIXES = ("", "a", "e", "i", "o", "an", "el", "ir", "os", "ul")
_NAME_SUFFIXES = ("ba", "da", "dis", "ga", "kar", "lon", "mir", "na", "phe", "ris", "tak", "ven", "xa", "zed")

type Territory = dict[Hex, int]  # the number of steps from a home to each hex, nearest first


def generate_map(size: tuple[int, int], side_count: int, seed: int) -> tuple[dict[Hex, HexTerrain], list[WorldSpec]]:
    """Generate the terrain and the worlds of a map of `size` columns and rows."""
    if size[0] * size[1] < MIN_HEXES_PER_SIDE * side_count:
        raise InputError(f"{side_count} sides need a map of at least {MIN_HEXES_PER_SIDE * side_count} hexes")
    rng = Random(f"map {seed}")
    homes = _compute_home_positions(size, side_count)
    terrain_map = _generate_terrain(size, homes, rng)
    names = _generate_world_names(len(terrain_map) // HEXES_PER_WORLD, rng)
    owners = rng.sample(range(1, side_count + 1), side_count)  # nothing else depends on the order of the sides
    worlds = [
        WorldSpec(name=names.pop(), at=home, owner=owner, income=HOME_INCOME, defence=HOME_STATION_COUNT)
        for owner, home in zip(owners, homes, strict=True)
    ]
    free_worlds = _generate_free_worlds(_compute_territories(terrain_map, homes), len(names) // side_count, rng)
    worlds += [
        WorldSpec(name=names.pop(), at=position, income=income, defence=station_count)
        for position, income, station_count in free_worlds
    ]
    terrain_map |= {world.at: HexTerrain.SPACE for world in worlds}
    return terrain_map, sorted(worlds, key=lambda world: world.name)  # so that their order reveals nothing


def _generate_world_names(count: int, rng: Random) -> list[str]:
    all_names = {"".join(parts) for parts in product(_NAME_PREFIXES, _NAME_INFIXES, _NAME_SUFFIXES)}
    return rng.sample(sorted(all_names), k=count)


def _compute_home_positions(size: tuple[int, int], side_count: int) -> list[Hex]:
    """Space the homes at equal angles around an ellipse."""
    half_width = (size[0] - 1) / 2
    half_height = (size[1] - 1) / 2
    phase = 0.5 if side_count > 2 else 0.06
    angles = [math.tau * (side_index + phase) / side_count for side_index in range(side_count)]
    return [
        (
            round(half_width * (1 + HOME_ELLIPSE_SCALE * round(math.cos(angle), 6))),
            round(half_height * (1 + HOME_ELLIPSE_SCALE * round(math.sin(angle), 6))),
        )
        for angle in angles
    ]


def _generate_terrain(size: tuple[int, int], homes: list[Hex], rng: Random) -> dict[Hex, HexTerrain]:
    terrain_map = {(column, row): HexTerrain.SPACE for row in range(size[1]) for column in range(size[0])}
    positions = list(terrain_map)
    for terrain, (share, walk_length) in TERRAIN_PATCHES.items():
        for _ in range(round(share * len(terrain_map) / walk_length)):
            _draw_patch(terrain_map, terrain, rng.choice(positions), walk_length, rng)
    for home in homes:
        for position in get_hexes_within(home, HOME_CLEAR_RADIUS):
            if position in terrain_map:
                terrain_map[position] = HexTerrain.SPACE
    for home in homes[1:]:
        _ensure_connected(terrain_map, home, homes[0])
    return terrain_map


def _draw_patch(
    terrain_map: dict[Hex, HexTerrain], terrain: HexTerrain, start: Hex, walk_length: int, rng: Random
) -> None:
    """Set `terrain` along a random walk. A rift's walk keeps close to one direction, so that the rift is long."""
    position = start
    direction = rng.randrange(DIRECTION_COUNT)
    for _ in range(walk_length):
        if position in terrain_map:
            terrain_map[position] = terrain
        deviation = rng.choice((-1, 0, 1)) if terrain == HexTerrain.RIFT else rng.randrange(DIRECTION_COUNT)
        position = get_neighbors(position)[(direction + deviation) % DIRECTION_COUNT]


def _ensure_connected(terrain_map: dict[Hex, HexTerrain], start: Hex, end: Hex) -> None:
    """Clear a direct path from `start` to `end`, unless there already is a path that every class can use."""
    if end in _compute_territories(terrain_map, [start])[0]:
        return
    position = start
    while position != end:
        neighbors = (neighbor for neighbor in get_neighbors(position) if neighbor in terrain_map)
        position = min(neighbors, key=lambda neighbor: compute_distance(neighbor, end))
        terrain_map[position] = HexTerrain.SPACE


def _compute_territories(terrain_map: dict[Hex, HexTerrain], homes: list[Hex]) -> list[Territory]:
    """Assign each hex to its nearest home, by breadth-first search through terrain that every class can enter."""
    territories: list[Territory] = [{home: 0} for home in homes]
    frontier = deque(zip(homes, territories, strict=True))
    visited = set(homes)
    while frontier:
        position, territory = frontier.popleft()
        for neighbor in get_neighbors(position):
            if neighbor not in visited and terrain_map.get(neighbor) in (HexTerrain.SPACE, HexTerrain.NEBULA):
                visited.add(neighbor)
                territory[neighbor] = territory[position] + 1
                frontier.append((neighbor, territory))
    return territories


def _generate_free_worlds(
    territories: list[Territory], worlds_per_side: int, rng: Random
) -> Iterator[tuple[Hex, int, int]]:
    """Yield each free world's position, income and station count. Each round adds an equal world to every territory."""
    homes = [next(iter(territory)) for territory in territories]
    reserved = {position for home in homes for position in get_hexes_within(home, WORLD_SPACING - 1)}
    for round_index in range(worlds_per_side):
        available_regions = [
            {position: distance for position, distance in territory.items() if position not in reserved}
            for territory in territories
        ]
        if not all(available_regions):
            return
        is_near_home = round_index < len(NEAREST_WORLD_DISTANCES)
        if is_near_home:
            target_distance = NEAREST_WORLD_DISTANCES[round_index]
        else:
            target_distance = rng.choice(list(min(available_regions, key=len).values()))
        income = rng.randrange(20, 70, 10)
        station_count = 1 if is_near_home else rng.randint(1, income // 20)
        for region in available_regions:
            position = _choose_world_position(region, reserved, target_distance, rng)
            reserved.update(get_hexes_within(position, WORLD_SPACING - 1))
            yield position, income, station_count


def _choose_world_position(region: Territory, reserved: set[Hex], target_distance: int, rng: Random) -> Hex:
    """Choose a hex as near as possible to `target_distance` from the home, and not `reserved` unless all are."""
    candidates = [position for position in region if position not in reserved] or list(region)
    min_error = min(abs(region[position] - target_distance) for position in candidates)
    return rng.choice([position for position in candidates if abs(region[position] - target_distance) == min_error])
