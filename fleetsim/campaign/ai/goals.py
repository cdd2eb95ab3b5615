"""Find and rank the hexes that an admiral could send a force to."""

from collections import defaultdict
from collections.abc import Iterator
from enum import Enum, auto
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fleetsim.campaign.ai.governors import Governor, GovernorMode
from fleetsim.campaign.hex_grid import Hex
from fleetsim.campaign.observation import View
from fleetsim.campaign.rules.visibility import FORCE_SIGHT_RADIUS
from fleetsim.campaign.schema import Personality
from fleetsim.campaign.ship_classes import combine_strengths

GARRISON_DECAY_TURNS = 8  # the age of a sighting at which its garrison counts half
REINFORCE_WEIGHT = 4.0
NEARBY_RADIUS = 8  # hexes; it hunts and reinforces only within this, since an enemy force soon moves
EXPLORATION_GRID_SPACING = 2 * FORCE_SIGHT_RADIUS  # hexes between points from which the whole map is visible
WORLDS_PER_SCOUT = 2
UNLIMITED_DISTANCE = 10_000  # hexes; more than any map spans


class GoalKind(Enum):
    """What a force does at a goal."""

    HUNT = auto()  # attack enemy forces
    CONQUER = auto()  # capture an enemy world
    SETTLE = auto()  # capture a free world
    EXPLORE = auto()
    REINFORCE = auto()  # defend a threatened world


class StrategicGoal(NamedTuple):
    """A hex that is worth sending a force to."""

    kind: GoalKind
    position: Hex
    defense_strength: float  # the enemy strength that a force must beat
    weight: float  # divides its distance when goals are ranked
    max_distance: int = UNLIMITED_DISTANCE  # hexes from which a force may be sent


class HexArray:
    """Hexes in axial coordinates, for vectorized distance queries."""

    def __init__(self, hexes: list[Hex]) -> None:
        columns, self._rows = np.array(hexes, int).reshape(-1, 2).T
        self._axial_columns = columns - self._rows // 2

    def compute_distances(self, start: Hex) -> NDArray[np.int64]:
        """Return the number of steps from `start` to each hex."""
        row_offsets = self._rows - start[1]
        column_offsets = self._axial_columns - (start[0] - start[1] // 2)
        return np.asarray((abs(row_offsets) + abs(column_offsets) + abs(row_offsets + column_offsets)) // 2)


class GoalSet:
    """One turn's goals, at most one per hex. A goal is open until a force claims it.

    Attributes:
        all: Every goal, open or claimed.
    """

    def __init__(self, view: View, personality: Personality, governors: list[Governor]) -> None:
        candidates = [  # a later goal replaces an earlier one on the same hex
            *_find_exploration_goals(view, personality),
            *_find_hunting_goals(view, personality),
            *_find_world_goals(view, personality),
            *_find_reinforcement_goals(governors),
        ]
        self.all = [*{goal.position: goal for goal in candidates if goal.weight > 0}.values()]
        self._indices_by_hex = {goal.position: index for index, goal in enumerate(self.all)}
        self._positions = HexArray([*self._indices_by_hex])
        self._required_strengths = np.array([goal.defense_strength for goal in self.all], float) * personality.caution
        self._weights = np.array([goal.weight for goal in self.all], float)
        self._max_distances = np.array([goal.max_distance for goal in self.all], float)
        self._is_open = np.ones(len(self.all), bool)
        self._is_world = np.array([goal.kind in (GoalKind.CONQUER, GoalKind.SETTLE) for goal in self.all], bool)
        self._is_exploration = np.array([goal.kind == GoalKind.EXPLORE for goal in self.all], bool)
        self._remaining_scout_count = 1 + len(view.yards) // WORLDS_PER_SCOUT

    def get_goal(self, position: Hex | None) -> StrategicGoal | None:
        """Return the goal at `position`, open or claimed, if there is one."""
        return self.all[self._indices_by_hex[position]] if position in self._indices_by_hex else None

    def claim_goal(self, goal: StrategicGoal) -> None:
        """Close `goal`. The last scout closes every exploration goal, if other forces have a world to attack."""
        self._is_open[self._indices_by_hex[goal.position]] = False
        if goal.kind == GoalKind.EXPLORE:
            self._remaining_scout_count -= 1
        if self._remaining_scout_count == 0 and self._is_world.any():
            self._is_open &= ~self._is_exploration

    def get_open_goals(self) -> list[StrategicGoal]:
        """Return the goals that can still be claimed."""
        return [self.all[index] for index in np.flatnonzero(self._is_open).tolist()]

    def rank_feasible_goals(self, start: Hex, strength: float) -> Iterator[StrategicGoal]:
        """Iterate over the open goals in range that `strength` can beat, by ascending weighted distance."""
        distances = self._positions.compute_distances(start)
        is_feasible = self._is_open & (self._required_strengths <= strength) & (distances <= self._max_distances)
        return self._rank_goals(distances, is_feasible)

    def rank_world_goals(self, start: Hex) -> Iterator[StrategicGoal]:
        """Iterate over the worlds to capture, open or claimed, by ascending weighted distance."""
        return self._rank_goals(self._positions.compute_distances(start), self._is_world)

    def _rank_goals(self, distances: NDArray[np.int64], mask: NDArray[np.bool]) -> Iterator[StrategicGoal]:
        indices = np.flatnonzero(mask)
        ranking = np.argsort((distances[indices] + 1) / self._weights[indices], kind="stable")
        return (self.all[index] for index in indices[ranking])


def _find_exploration_goals(view: View, personality: Personality) -> Iterator[StrategicGoal]:
    """Return the unexplored points of a coarse grid, or every unexplored hex once the grid is explored."""
    column_count, row_count = view.size
    columns, rows = ([*range(1, length, EXPLORATION_GRID_SPACING), length - 1] for length in view.size)
    hexes = [(column, row) for row in rows for column in columns if (column, row) not in view.terrain]
    if not hexes and len(view.terrain) < column_count * row_count:
        hexes = [
            position for position in product(range(column_count), range(row_count)) if position not in view.terrain
        ]
    weight = personality.settle / 2 or personality.conquer / 4
    return (StrategicGoal(GoalKind.EXPLORE, position, 0.0, weight) for position in hexes)


def _find_hunting_goals(view: View, personality: Personality) -> Iterator[StrategicGoal]:
    """Yield the hexes that have visible hostile forces. Forces at a world count as its garrison instead."""
    strengths_by_hex = defaultdict(list)
    for contact in view.contacts:
        if view.is_hostile(contact.side):
            strengths_by_hex[contact.at].append(contact.strength)
    world_hexes = {world.at for world in view.worlds.values()}
    for position, strengths in strengths_by_hex.items():
        if position not in world_hexes:
            yield StrategicGoal(GoalKind.HUNT, position, combine_strengths(strengths), personality.hunt, NEARBY_RADIUS)


def _find_world_goals(view: View, personality: Personality) -> Iterator[StrategicGoal]:
    """Yield the known free and hostile worlds. A garrison's estimated strength decays with the sighting's age."""
    for world in view.worlds.values():
        if view.is_hostile(world.owner):
            sighting_age = view.turn - 1 - world.seen
            strength = world.strength + world.garrison * GARRISON_DECAY_TURNS / (GARRISON_DECAY_TURNS + sighting_age)
            if world.owner is None:
                yield StrategicGoal(GoalKind.SETTLE, world.at, strength, personality.settle)
            else:
                yield StrategicGoal(GoalKind.CONQUER, world.at, strength, personality.conquer)


def _find_reinforcement_goals(governors: list[Governor]) -> Iterator[StrategicGoal]:
    """Yield the side's worlds whose stations are weaker than the enemy forces in sight of them."""
    for governor in governors:
        strength_deficit = combine_strengths(threat.strength for threat in governor.threats) - governor.world.strength
        if governor.mode == GovernorMode.DEFEND and strength_deficit > 0:
            yield StrategicGoal(
                GoalKind.REINFORCE, governor.world.at, strength_deficit / 2, REINFORCE_WEIGHT, NEARBY_RADIUS
            )
