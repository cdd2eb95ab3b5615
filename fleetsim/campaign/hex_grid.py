"""Hex grid geometry in odd-r offset coordinates: rows run downward, and odd rows are shifted half a hex right."""

from functools import cache

type Hex = tuple[int, int]  # column and row

DIRECTION_COUNT = 6
ROW_PITCH = 0.75**0.5  # the vertical distance between rows, in hex widths

_NEIGHBOR_OFFSETS = (  # counterclockwise from the east, for even rows and for odd rows
    ((1, 0), (0, -1), (-1, -1), (-1, 0), (-1, 1), (0, 1)),
    ((1, 0), (1, -1), (0, -1), (-1, 0), (0, 1), (1, 1)),
)


@cache
def get_neighbors(position: Hex) -> tuple[Hex, ...]:
    """Return the six adjacent hexes, counterclockwise from the east. Some may be off the map."""
    column, row = position
    return tuple((column + column_offset, row + row_offset) for column_offset, row_offset in _NEIGHBOR_OFFSETS[row % 2])


@cache
def get_hexes_within(center: Hex, radius: int) -> tuple[Hex, ...]:
    """Return the hexes at most `radius` steps from `center`, nearest first. Some may be off the map."""
    if radius == 0:
        return (center,)
    inner_hexes = get_hexes_within(center, radius - 1)
    neighbors = (neighbor for position in inner_hexes for neighbor in get_neighbors(position))
    return tuple(dict.fromkeys([*inner_hexes, *neighbors]))


def compute_distance(start: Hex, end: Hex) -> int:
    """Return the number of steps between two hexes, ignoring terrain."""
    row_delta = end[1] - start[1]
    axial_column_delta = end[0] - start[0] - end[1] // 2 + start[1] // 2
    return (abs(axial_column_delta) + abs(row_delta) + abs(axial_column_delta + row_delta)) // 2


def compute_center(position: Hex) -> complex:
    """Return the Cartesian center of a hex, in hex widths, with y upward."""
    column, row = position
    return complex(column + row % 2 / 2, -row * ROW_PITCH)


def get_steps_toward(start: Hex, end: Hex) -> list[Hex]:
    """Return the three neighbors of `start` that are nearest to `end` in a straight line, nearest first."""

    def compute_distance_squared(position: Hex) -> int:
        """Return it in half hex widths, in which it is an integer."""
        column, row = position
        return (2 * (end[0] - column) + end[1] % 2 - row % 2) ** 2 + 3 * (end[1] - row) ** 2

    return sorted(get_neighbors(start), key=compute_distance_squared)[:3]


def format_hex(position: Hex) -> str:
    """Format a hex as in an orders file: `[column, row]`."""
    return f"[{position[0]}, {position[1]}]"
