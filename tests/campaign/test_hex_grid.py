"""Hex geometry and pathfinding."""

import heapq

from hypothesis import given
from hypothesis import strategies as st

from fleetsim.campaign.ai.goals import HexArray
from fleetsim.campaign.hex_grid import (
    compute_center,
    compute_distance,
    get_hexes_within,
    get_neighbors,
    get_steps_toward,
)
from fleetsim.campaign.pathfinding import Pathfinder
from fleetsim.campaign.terrain import MOVEMENT_POINTS_PER_TURN, HexTerrain

hexes = st.tuples(st.integers(0, 7), st.integers(0, 7))


@given(hexes, hexes)
def test_distance_counts_steps(start, end):
    step_count = next(radius for radius in range(20) if end in get_hexes_within(start, radius))
    assert compute_distance(start, end) == HexArray([end]).compute_distances(start)[0] == step_count


@given(hexes)
def test_neighbors_are_one_hex_width_away(position):
    center = compute_center(position)
    assert {round(abs(compute_center(neighbor) - center), 9) for neighbor in get_neighbors(position)} == {1}


def test_steps_toward_the_east_start_with_the_eastern_neighbor():
    assert get_steps_toward((2, 2), (9, 2)) == [(3, 2), (2, 1), (2, 3)]


def compute_dijkstra_cost(terrain_map, speeds, start, goal):
    frontier = [(0, start)]
    visited = set()
    while frontier:
        cost, position = heapq.heappop(frontier)
        if position == goal:
            return cost
        if position not in visited:
            visited.add(position)
            for neighbor in get_neighbors(position):
                if neighbor in terrain_map and (speed := speeds[terrain_map[neighbor]]):
                    heapq.heappush(frontier, (cost + MOVEMENT_POINTS_PER_TURN // speed, neighbor))
    return None


@given(
    st.lists(st.sampled_from(HexTerrain), min_size=64, max_size=64),
    st.tuples(st.integers(1, 6), *[st.integers(0, 6)] * 3, st.just(0)),
    st.lists(st.tuples(hexes, hexes), min_size=4, max_size=4),
)
def test_route_cost_matches_dijkstra(terrains, speeds, queries):
    terrain_map = {divmod(index, 8): terrain for index, terrain in enumerate(terrains)}
    pathfinder = Pathfinder((8, 8))
    pathfinder.explored_terrain |= terrain_map
    for start, goal in queries:
        if speeds[terrain_map[start]]:
            route = pathfinder.find_route(speeds, start, goal, ())
            cost = (
                None if route is None else sum(MOVEMENT_POINTS_PER_TURN // speeds[terrain_map[step]] for step in route)
            )
            assert cost == compute_dijkstra_cost(terrain_map, speeds, start, goal)
