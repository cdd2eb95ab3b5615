"""Terrain types, and the text form of a terrain map."""

from collections.abc import Mapping
from enum import IntEnum

from fleetsim.campaign.hex_grid import Hex
from fleetsim.campaign.limits import MAX_MAP_DIMENSION
from fleetsim.errors import InputError

type TerrainMap = Mapping[Hex, HexTerrain]
type TerrainSpeeds = tuple[int, ...]  # hexes per turn, indexed by `HexTerrain`; 0 means impassable

MAX_HEXES_PER_TURN = 6
MOVEMENT_POINTS_PER_TURN = 60  # divisible by every speed


class HexTerrain(IntEnum):
    """The terrain of one hex. `View.terrain` and error messages expose the names."""

    SPACE = 0
    NEBULA = 1
    ASTEROIDS = 2
    RIFT = 3
    STAR = 4


TERRAIN_SYMBOLS = ".~:=*"  # indexed by `HexTerrain`

_TERRAIN_BY_SYMBOL = dict(zip(TERRAIN_SYMBOLS, HexTerrain, strict=True))


def compute_step_cost(speed: int) -> int:
    """Return the movement points that one step costs at a positive `speed`, in hexes per turn."""
    return MOVEMENT_POINTS_PER_TURN // speed


def parse_terrain_map(text: str) -> dict[Hex, HexTerrain]:
    """Parse one row of `TERRAIN_SYMBOLS` from each non-blank line, ignoring whitespace."""
    rows = [row for line in text.splitlines() if (row := "".join(line.split()))]
    if not rows or max(len(rows), len(rows[0])) > MAX_MAP_DIMENSION:
        raise InputError(f"a map needs from 1 to {MAX_MAP_DIMENSION} rows and columns")
    causes = []
    for row_index, row in enumerate(rows):
        if len(row) != len(rows[0]):
            causes.append(f"row {row_index} has {len(row)} hexes, but row 0 has {len(rows[0])}")
        if unknown_symbols := set(row) - set(TERRAIN_SYMBOLS):
            choices = ", ".join(f"{symbol} {terrain.name.lower()}" for symbol, terrain in _TERRAIN_BY_SYMBOL.items())
            causes.append(
                f"row {row_index} has the unknown terrain symbol '{min(unknown_symbols)}'; choose from {choices}"
            )
    if causes:
        raise InputError(*causes)
    return {
        (column, row_index): _TERRAIN_BY_SYMBOL[symbol]
        for row_index, row in enumerate(rows)
        for column, symbol in enumerate(row)
    }


def format_terrain_map(terrain_map: TerrainMap) -> str:
    """Format a complete map as the text that `parse_terrain_map` reads."""
    column_count, row_count = get_map_size(terrain_map)
    return "\n".join(
        "".join(TERRAIN_SYMBOLS[terrain_map[column, row]] for column in range(column_count)) for row in range(row_count)
    )


def get_map_size(terrain_map: TerrainMap) -> tuple[int, int]:
    """Return the column count and the row count of a complete map."""
    last_column, last_row = max(terrain_map)
    return last_column + 1, last_row + 1
