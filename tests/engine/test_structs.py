import numpy as np
import pytest
from numba import njit

from fleetsim.engine.ship import Ship
from fleetsim.engine.structs import get_rows


def number_rows(ships, first, end):
    """Number the ships in a range from 1, negate the number of its last one, and return its length."""
    rows = get_rows(ships, first, end)
    for index, ship in enumerate(rows):
        ship.countdown = index + 1
    for ship in get_rows(rows, max(len(rows) - 1, 0), len(rows)):
        ship.countdown = -ship.countdown
    return len(rows)


# As in a kernel, there is no reference counting.
@pytest.mark.parametrize("function", [number_rows, njit(_nrt=False)(number_rows)], ids=["python", "compiled"])
@pytest.mark.parametrize(
    ("first", "end", "expected"),
    [(0, 4, [1, 2, 3, -4]), (1, 3, [0, 1, -2, 0]), (3, 4, [0, 0, 0, -1]), (4, 4, [0, 0, 0, 0])],
)
def test_get_rows_returns_a_writable_view_of_the_range(function, first, end, expected):
    ships = Ship.allocate_array(4)
    assert function(ships, first, end) == np.count_nonzero(expected)
    assert ships["countdown"].tolist() == expected
