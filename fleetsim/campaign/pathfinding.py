"""A* pathfinding over the terrain that one side has explored."""

from collections.abc import Container
from heapq import heappop, heappush

from fleetsim.campaign.hex_grid import Hex, compute_distance, get_neighbors
from fleetsim.campaign.terrain import MOVEMENT_POINTS_PER_TURN, HexTerrain, TerrainSpeeds, compute_step_cost

AVOIDANCE_PENALTY = 3 * MOVEMENT_POINTS_PER_TURN  # the extra cost of an avoided hex, and so of the longest detour


class Pathfinder:
    """Finds routes on a map of `size` columns and rows. Hexes not in `explored_terrain` count as open space."""

    def __init__(self, size: tuple[int, int]) -> None:
        self.size = size
        self.explored_terrain: dict[Hex, HexTerrain] = {}
        # The hexes that each failed search reached, keyed by which terrains were passable. Exploration only adds
        # obstacles, so a region with no exit never gains one.
        self._closed_regions: dict[tuple[bool, ...], list[Container[Hex]]] = {}

    def find_route(self, speeds: TerrainSpeeds, start: Hex, goal: Hex, avoided: Container[Hex]) -> list[Hex] | None:
        """Return the fastest route in reverse order, from `goal` to the first step, or None if there is no route.

        Each `avoided` hex other than `goal` costs an extra `AVOIDANCE_PENALTY`.
        """
        closed_regions = self._closed_regions.setdefault(tuple(map(bool, speeds)), [])
        is_goal_passable = speeds[self.explored_terrain.get(goal, HexTerrain.SPACE)] > 0
        if not is_goal_passable or any(start in region and goal not in region for region in closed_regions):
            return None
        predecessors = self._run_a_star(speeds, start, goal, avoided)
        if goal not in predecessors:
            closed_regions.append(predecessors)
            return None
        route = []
        position = goal
        while position != start:
            route.append(position)
            position = predecessors[position]
        return route

    def _run_a_star(self, speeds: TerrainSpeeds, start: Hex, goal: Hex, avoided: Container[Hex]) -> dict[Hex, Hex]:
        """Return the predecessor of every hex that the search reached."""
        column_count, row_count = self.size
        get_terrain = self.explored_terrain.get
        default_terrain = HexTerrain.SPACE.value
        step_costs = [compute_step_cost(speed) if speed else 0 for speed in speeds]  # 0 means impassable
        min_step_cost = compute_step_cost(max(speeds))
        path_costs = {start: 0}
        predecessors = {start: start}
        frontier = [(0, 0, start)]  # the estimated total cost, the negated cost so far, and the hex
        while frontier:
            _, negated_cost, position = heappop(frontier)  # of equal estimates, the one with the longer path so far
            if position == goal:
                break
            if -negated_cost > path_costs[position]:  # a stale heap entry
                continue
            for neighbor in get_neighbors(position):
                step_cost = step_costs[get_terrain(neighbor, default_terrain)]
                if not (step_cost and 0 <= neighbor[0] < column_count and 0 <= neighbor[1] < row_count):
                    continue
                cost = step_cost - negated_cost
                if neighbor in avoided and neighbor != goal:
                    cost += AVOIDANCE_PENALTY
                if neighbor not in path_costs or cost < path_costs[neighbor]:
                    path_costs[neighbor] = cost
                    predecessors[neighbor] = position
                    heappush(frontier, (cost + min_step_cost * compute_distance(neighbor, goal), -cost, neighbor))
        return predecessors
