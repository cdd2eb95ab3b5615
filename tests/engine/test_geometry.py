import cmath
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fleetsim.engine.geometry import compute_angle, to_direction


def test_an_angle_matches_the_math_library_to_a_thousandth_of_a_degree():
    for tenths in range(-1800, 1801):
        point = cmath.rect(37, math.radians(tenths / 10))
        assert compute_angle(point.real, point.imag) == pytest.approx(abs(tenths) / 10, abs=0.001)


@given(st.floats(-720, 720))
def test_a_direction_matches_the_math_library(degrees):
    assert to_direction(degrees) == pytest.approx(cmath.rect(1, math.radians(degrees)), abs=1e-14)


def test_right_angles_are_exact():
    assert [to_direction(degrees) for degrees in (0, 90, 180, 270)] == [1, 1j, -1, -1j]
    assert [compute_angle(x, y) for x, y in ((1, 0), (0, 1), (-1, 0), (0, 0))] == [0, 90, 180, 0]
