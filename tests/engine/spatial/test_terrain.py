"""The terrain index and the route search give the answers of a full scan."""

import numpy as np
import pytest
from support.builders import make_single_squadron_fleet
from support.stepped_battle import SteppedBattle

from fleetsim import limits
from fleetsim.constants import LARGE_FINITE
from fleetsim.engine.geometry import Box
from fleetsim.engine.simd import LANE_COUNT, broadcast, narrow, to_vector
from fleetsim.engine.spatial.terrain import find_clear_lines, is_inside_rock, is_line_clear, sample_zones
from fleetsim.engine.systems.routing import LEFT_ROUTE_PENALTY, _find_next_waypoint


def make_terrain_battle(rock_count, zone_count):
    rng = np.random.default_rng(rock_count)
    kinds = ["rock"] * rock_count + ["nebula", "asteroids"] * (zone_count // 2)
    terrain = [
        {"kind": kind, "position": rng.uniform(-1500, 1500, 2).tolist(), "radius": rng.uniform(10, 120)}
        | {"rock": {}, "nebula": {"sight": rng.uniform(10, 500)}, "asteroids": {"going": rng.uniform(0.1, 0.9)}}[kind]
        for kind in kinds
    ]
    scenario = {"terrain": terrain, "sides": [{"position": [-2500, 0]}, {"position": [2500, 0]}]}
    return SteppedBattle(make_single_squadron_fleet(), make_single_squadron_fleet(), scenario=scenario)


def draw_points(count, seed):
    """Some lie beyond all the terrain."""
    return np.random.default_rng(seed).uniform(-1900, 1900, (count, 2)).view(complex).ravel().tolist()


def is_line_clear_by_scan(rocks, start, end, margin):
    segment = end - start
    shares = (((rocks["center"] - start) * np.conj(segment)).real / abs(segment) ** 2).clip(0, 1)
    end_distances = np.minimum(abs(start - rocks["center"]), abs(end - rocks["center"]))
    limits = np.minimum(rocks["radius"] + margin, np.sqrt(0.999) * end_distances)
    return not (abs(start + shares * segment - rocks["center"]) < limits).any()


@pytest.mark.parametrize(("rock_count", "zone_count"), [(1, 2), (limits.MAX_ROCKS, 200)])
def test_point_and_line_queries_equal_a_full_scan(rock_count, zone_count):
    model = make_terrain_battle(rock_count, zone_count).model
    rocks = model.rocks
    zones = model.terrain_zones
    points = [*rocks["center"].tolist(), *zones["center"].tolist(), *draw_points(300, 0)]
    for point, end in zip(points, draw_points(len(points), 1), strict=True):
        is_in_zone = abs(point - zones["center"]) < zones["radius"]
        speed_factors, visibility_ranges = sample_zones(model, broadcast(point), Box(point, point))
        assert speed_factors[0] == np.float32(zones["speed_factor"][is_in_zone].min(initial=1))
        assert visibility_ranges[0] == np.float32(zones["visibility_range"][is_in_zone].min(initial=LARGE_FINITE))
        assert is_inside_rock(model, point, 30.0) == (abs(point - rocks["center"]) < rocks["radius"] + 30).any()
        assert is_line_clear(model, point + 1, end, 5.0) == is_line_clear_by_scan(rocks, point + 1, end, 5)


def test_the_clear_lines_in_lanes_equal_a_full_scan():
    model = make_terrain_battle(20, 0).model
    rng = np.random.default_rng(0)
    outcomes = []
    for seed in range(100):
        starts, ends = np.reshape(draw_points(2 * LANE_COUNT, seed), (2, LANE_COUNT))
        margins = rng.uniform(0, 40, LANE_COUNT)
        lane_mask = int(rng.integers(1, 2**LANE_COUNT))
        expected = {
            lane: is_line_clear_by_scan(model.rocks, starts[lane], ends[lane], margins[lane])
            for lane in range(LANE_COUNT)
            if lane_mask >> lane & 1
        }
        lines = to_vector(starts.real, starts.imag), to_vector(ends.real, ends.imag)
        clear_mask = find_clear_lines(model, *lines, narrow(margins), lane_mask)
        assert clear_mask == sum(is_clear << lane for lane, is_clear in expected.items())
        outcomes += expected.values()
    assert min(outcomes.count(True), outcomes.count(False)) > 100


def test_the_next_waypoint_starts_the_shortest_of_all_routes():
    battle = make_terrain_battle(30, 0)
    model = battle.model
    waypoints = model.waypoints["position"]
    margin = 12.0
    for start, goal in zip(draw_points(12, 2), draw_points(12, 3), strict=True):
        is_left = ((waypoints - start) * np.conj(goal - start)).imag > 0
        first_legs = abs(waypoints - start) + LEFT_ROUTE_PENALTY * is_left
        is_entry = [is_line_clear_by_scan(model.rocks, start, point, margin) for point in waypoints]
        is_exit = [is_line_clear_by_scan(model.rocks, point, goal, margin) for point in waypoints]
        first_legs = np.where(is_entry & (first_legs > margin), first_legs, np.inf)
        lengths = first_legs + (model.route_lengths + np.where(is_exit, abs(goal - waypoints), np.inf)).min(axis=1)
        assert _find_next_waypoint(model, battle.state, start, goal, margin) == waypoints[lengths.argmin()]
