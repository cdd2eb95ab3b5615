"""Bisection search for the cost at which one ship class breaks even against another.

A markup is the base-2 logarithm of the factor by which the first class's cost would have to be multiplied for both
sides to cost the same. At a markup of 1, the second side has twice the first's cost.
"""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from fleetsim.config.matchup import Matchup
from fleetsim.experiments.head_to_head import HeadToHead
from fleetsim.experiments.matchup_factory import MatchupFactory

MAX_MARKUP = 3.0  # in either direction
# To match their costs, both sides may deviate from the budget by this share, and by 1 to `MAX_TOLERANCE_SHIPS` ships.
BUDGET_TOLERANCE = 0.1
MAX_TOLERANCE_SHIPS = 10


@dataclass(frozen=True)
class ClassPairing:
    """What two classes fielded at equal cost. Ship counts are integers, so the costs differ from the budget.

    Attributes:
        names: Each class's name.
        ships: Each side's ship count.
        costs: Each side's total cost.
    """

    names: tuple[str, str]
    ships: tuple[int, int]
    costs: tuple[float, float]


class MarkupEstimate(NamedTuple):
    """A class's break-even markup, with bounds. A value beyond the search range is infinite."""

    low: float  # the highest at which it won significantly
    break_even: float  # NaN if draws predominated in every trial
    high: float  # the lowest at which it lost significantly


@dataclass
class BreakEvenSearch:
    """The state of the search for one pair of classes. The caller alternates `build_matchups` and `record_trial`."""

    factory: MatchupFactory
    names: tuple[str, str]
    budget: float
    profile: str
    trials: dict[float, HeadToHead] = field(default_factory=dict)  # by markup; the first is at equal cost

    @property
    def can_narrow(self) -> bool:
        """Whether integer ship counts can give an untried markup inside the bracket."""
        low, high = self._get_bracket()
        markup = self._compute_markup(self._choose_next_counts())
        return low < markup < high and markup not in self.trials

    @property
    def pairing(self) -> ClassPairing:
        """What each class fields at equal cost."""
        first_count, second_count = self._choose_counts(0)
        first_cost, second_cost = self._ship_costs
        return ClassPairing(
            self.names, (first_count, second_count), (first_count * first_cost, second_count * second_cost)
        )

    @property
    def significant_winner(self) -> str | None:
        """The class that won significantly more than half of the battles at equal cost, if there is one."""
        side = self._equal_cost_trial.significant_winner
        return None if side is None else self.names[side]

    def build_matchups(self) -> list[Matchup]:
        """Return the next trial's side orders."""
        fleets = [
            {"name": f"{count} {name[:150]}", "squadrons": [{"ship": name, "count": count, "profile": self.profile}]}
            for name, count in zip(self.names, self._choose_next_counts(), strict=True)
        ]
        return self.factory.build_side_orders(*fleets)

    def record_trial(self, record: HeadToHead) -> None:
        """Store the result of the matchups from `build_matchups`."""
        self.trials[self._compute_markup(self._choose_next_counts())] = record

    def estimate_markup(self, name: str) -> MarkupEstimate:
        """Return the break-even markup of the class `name`, as if it were the first."""
        low = max(
            (markup for markup, record in self.trials.items() if record.significant_winner == 0), default=-math.inf
        )
        high = min(
            (markup for markup, record in self.trials.items() if record.significant_winner == 1), default=math.inf
        )
        break_even = sum(self._get_bracket()) / 2
        if name == self.names[0]:
            return MarkupEstimate(low, break_even, high)
        return MarkupEstimate(-high, -break_even, -low)

    def get_opponent(self, name: str) -> str:
        """Return the name of the other class."""
        return self.names[1 - self.names.index(name)]

    def get_win_rate(self, name: str) -> float:
        """Return the win rate of the class `name` at equal cost."""
        return self._equal_cost_trial.win_rates[self.names.index(name)]

    def get_score(self, name: str) -> float:
        """Return the win rate of the class `name` at equal cost, with a draw as half a win."""
        return self._equal_cost_trial.get_score(self.names.index(name))

    @property
    def _equal_cost_trial(self) -> HeadToHead:
        return next(iter(self.trials.values()))

    @property
    def _ship_costs(self) -> list[float]:
        return [self.factory.catalog.ships[name].cost for name in self.names]

    def _compute_markup(self, ship_counts: tuple[int, ...]) -> float:
        first_cost, second_cost = self._ship_costs
        return round(math.log2(ship_counts[1] / ship_counts[0] * second_cost / first_cost), 9)

    def _get_bracket(self) -> tuple[float, float]:
        """Return the highest markup at which the first class was not behind, and the lowest for the second class."""
        decisive_rates = {markup: record.win_rates for markup, record in self.trials.items() if record.draw_rate < 0.5}
        low = max((markup for markup, (first, second) in decisive_rates.items() if first >= second), default=-math.inf)
        high = min((markup for markup, (first, second) in decisive_rates.items() if first <= second), default=math.inf)
        return low, high

    def _choose_next_counts(self) -> tuple[int, ...]:
        """Return the ship counts whose markup is closest to the midpoint of the bracket."""
        low, high = self._get_bracket()
        return self._choose_counts((max(low, -MAX_MARKUP) + min(high, MAX_MARKUP)) / 2)

    def _choose_counts(self, markup: float) -> tuple[int, ...]:
        """Return the ship counts near the budget whose markup is closest to `markup`."""
        first_cost, second_cost = self._ship_costs
        adjusted_costs = (first_cost * 2 ** (markup / 2), second_cost / 2 ** (markup / 2))
        max_cost = max(adjusted_costs)
        nominal_count = max(round(self.budget / max_cost), 1)  # of the more expensive class
        tolerance = min(max(int(BUDGET_TOLERANCE * nominal_count), 1), MAX_TOLERANCE_SHIPS)
        counts = range(max(nominal_count - tolerance, 1), nominal_count + tolerance + 1)
        side_costs = sorted((count * max_cost for count in counts), key=lambda side_cost: abs(side_cost - self.budget))
        candidates = [tuple(round(side_cost / cost) for cost in adjusted_costs) for side_cost in side_costs]
        return min(candidates, key=lambda ship_counts: round(abs(self._compute_markup(ship_counts) - markup), 2))
