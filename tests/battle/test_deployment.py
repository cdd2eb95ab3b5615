import numpy as np
import pytest
from support.builders import make_beam, make_fleet, make_single_squadron_fleet, make_squadron
from support.stepped_battle import SteppedBattle


def get_initial_positions(*fleets, seed=0):
    return SteppedBattle(*fleets, seed=seed).ships["position"]


def compute_min_distance(positions):
    return (abs(positions[:, None] - positions) + np.diag(np.full(len(positions), np.inf))).min()


@pytest.mark.parametrize(("weapon_range", "separation"), [(100, 1000), (2000, 2500), (9000, 4000)])
def test_the_fronts_are_a_quarter_more_than_the_longest_range_apart_within_limits(weapon_range, separation):
    armed = make_single_squadron_fleet(make_beam(range=weapon_range), count=9, position=(700, 0))
    x = get_initial_positions(armed, make_single_squadron_fleet(count=4)).real
    assert (x[:9].max(), x[9:].min()) == (-separation / 2, separation / 2)


def test_the_second_side_is_the_first_rotated_and_not_reflected():
    fleet = make_fleet(
        make_squadron(count=7, formation="wedge", position=(0, 200)), make_squadron(count=3, position=(-150, -40))
    )
    positions = get_initial_positions(fleet, fleet)
    assert (positions[10:] == -positions[:10]).all()
    assert positions[:7].imag.mean() > 0


@pytest.mark.parametrize("count", [1, 2, 7, 50])
@pytest.mark.parametrize("formation", ["block", "line", "wedge", "ring"])
def test_a_formation_keeps_its_ships_one_spacing_apart(formation, count):
    fleet = make_single_squadron_fleet(count=count, formation=formation, speed=50, radius=5)
    positions = get_initial_positions(fleet, make_single_squadron_fleet())[:count]
    assert count == 1 or compute_min_distance(positions) == pytest.approx(40)


def test_squadrons_without_a_position_overlap_no_other_squadron():
    fleet = make_fleet(
        make_squadron(count=9, radius=30),
        make_squadron(count=20, position=(0, 0)),
        make_squadron(count=5, formation="line"),
    )
    assert compute_min_distance(get_initial_positions(fleet, make_single_squadron_fleet())) > 100


@pytest.mark.parametrize("side_count", range(3, 9))
def test_wide_fleets_of_many_sides_start_apart(side_count):
    fleets = [make_single_squadron_fleet(count=60, formation="line", speed=50)] * side_count
    positions = get_initial_positions(*fleets).reshape(side_count, -1)
    assert abs(positions[0][:, None] - positions[1:].ravel()).min() == pytest.approx(1000)


def test_with_more_than_two_sides_the_seed_assigns_the_spawn_points():
    fleets = [make_single_squadron_fleet()] * 4
    assert len({complex(get_initial_positions(*fleets, seed=seed)[0]) for seed in range(20)}) == 4
