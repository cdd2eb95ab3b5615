"""The win rates of two entrants against each other, combined over a scenario's side orders."""

from collections.abc import Sequence
from statistics import fmean, harmonic_mean
from typing import NamedTuple, Self

from fleetsim.experiments.confidence_intervals import is_significant_majority
from fleetsim.experiments.results import Odds


class HeadToHead(NamedTuple):
    """Win rates in which each side order counts equally, however many battles it had."""

    win_rates: tuple[float, float]
    sample_size: float  # the effective one: the number of battles that would give equally precise rates

    @classmethod
    def from_odds(cls, side_orders: Sequence[Odds]) -> Self:
        """Combine the odds of one side order and, if there are two, of the reverse order."""
        first_rate, second_rate = (
            fmean(odds.wins[entrant ^ is_reversed] / odds.battles for is_reversed, odds in enumerate(side_orders))
            for entrant in (0, 1)
        )
        return cls((first_rate, second_rate), len(side_orders) * harmonic_mean([odds.battles for odds in side_orders]))

    @property
    def draw_rate(self) -> float:
        """The share of battles that neither entrant won."""
        return 1 - sum(self.win_rates)

    @property
    def significant_winner(self) -> int | None:
        """The index of the entrant whose win rate has a 95% interval above 0.5, if there is one."""
        leader = int(self.win_rates[1] > self.win_rates[0])
        return leader if is_significant_majority(self.win_rates[leader] * self.sample_size, self.sample_size) else None

    def get_score(self, entrant: int) -> float:
        """Return the win rate of entrant 0 or 1, with a draw as half a win."""
        return (1 + self.win_rates[entrant] - self.win_rates[1 - entrant]) / 2
