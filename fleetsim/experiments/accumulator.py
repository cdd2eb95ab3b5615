"""Accumulates the statistics of one pairing's battles in constant memory."""

import numpy as np
from numpy.typing import NDArray

from fleetsim.battle.battle import Battle
from fleetsim.experiments.confidence_intervals import compute_wilson_interval
from fleetsim.experiments.executor import BatchOutput
from fleetsim.experiments.results import ClassLosses, NotableBattle, Odds
from fleetsim.strength import compute_cost_shares, compute_strength

STRENGTH_SCALE = 1000  # strengths and margins are integer thousandths, so sums do not depend on how battles are batched
_MARGIN_BIN_COUNT = 2 * STRENGTH_SCALE + 1  # a margin's bin is `margin + STRENGTH_SCALE`
_OUTCOME_COUNT = 3  # a win for either side, or a draw, whose `winner` of -1 indexes the last row


def compute_final_strengths(battle: Battle, output: BatchOutput) -> NDArray[np.int64]:
    """Return the [battle, side] strengths at the end of each battle, multiplied by `STRENGTH_SCALE`."""
    squadrons = battle.index.squadrons
    sides = np.array([squadron.side for squadron in squadrons])
    costs = [squadron.ship_class.cost for squadron in squadrons]
    ship_counts = [squadron.spec.count for squadron in squadrons]
    max_hulls = [squadron.ship_class.hull for squadron in squadrons]
    hull_shares = output.totals["hull_on_field"].reshape(-1, len(squadrons)) / max_hulls
    strengths = compute_strength(sides, compute_cost_shares(sides, costs, ship_counts), hull_shares)
    return np.array(np.rint(strengths * STRENGTH_SCALE), np.int64)


class OutcomeAccumulator:
    """Running totals of the battles of a two-sided `battle`, with a histogram of their margins."""

    def __init__(self, battle: Battle) -> None:
        self.battle = battle
        self.battle_count = 0
        self.win_count = 0  # of the first side
        self._ship_ticks = 0
        self._survivor_counts = np.zeros(len(battle.index.squadrons), np.int64)
        self._fled_counts = np.zeros(len(battle.index.squadrons), np.int64)
        self._histogram = np.zeros((_OUTCOME_COUNT, _MARGIN_BIN_COUNT), np.int64)  # [winner, margin bin]
        self._first_seeds = np.zeros(self._histogram.shape, np.int64)  # of the first battle in each bin
        self._min_total_strength = 2 * STRENGTH_SCALE + 1  # above any real total
        self._closest_battle = self._build_notable_battle(seed=0, winner=0, margin=0)

    def add_output(self, output: BatchOutput) -> None:
        """Add a batch of battles to the totals."""
        winners = output.outcomes["winner"]
        seeds = output.outcomes["seed"]
        strengths = compute_final_strengths(self.battle, output)
        margins = strengths[:, 0] - strengths[:, 1]
        self._update_histogram(seeds, winners, margins)
        total_strengths = strengths.sum(axis=1)
        closest = int(total_strengths.argmin())
        if total_strengths[closest] < self._min_total_strength:
            self._min_total_strength = int(total_strengths[closest])
            self._closest_battle = self._build_notable_battle(
                int(seeds[closest]), int(winners[closest]), int(margins[closest])
            )
        self._survivor_counts += output.totals["survivors"].reshape(len(seeds), -1).sum(axis=0)
        self._fled_counts += output.totals["fled"].reshape(len(seeds), -1).sum(axis=0)
        self._ship_ticks += int(output.outcomes["ship_ticks"].sum())
        self.battle_count += len(seeds)
        self.win_count += int(np.count_nonzero(winners == 0))

    def build_odds(self, seed: int, wall_seconds: float) -> Odds:
        """Return the statistics of the battles added so far, labeled with `seed` and `wall_seconds`."""
        wins, losses, draws = self._histogram.sum(axis=1).tolist()
        first_name, second_name = self.battle.index.matchup.side_names
        first_fleet, second_fleet = self.battle.index.matchup.fleets
        margins = np.arange(-STRENGTH_SCALE, STRENGTH_SCALE + 1)
        return Odds(
            seed=seed,
            battles=self.battle_count,
            ship_ticks=self._ship_ticks,
            wall_seconds=wall_seconds,
            names=(first_name, second_name),
            costs=(first_fleet.cost, second_fleet.cost),
            wins=(wins, losses),
            draws=draws,
            win_rate=wins / self.battle_count,
            interval=compute_wilson_interval(wins, self.battle_count),
            score=(wins + draws / 2) / self.battle_count,
            margin=int((self._histogram * margins).sum()) / STRENGTH_SCALE / self.battle_count,
            losses=(self._compute_losses(0), self._compute_losses(1)),
            typical=self._find_typical_battle(),
            closest=self._closest_battle,
            upset=self._find_biggest_upset(weaker_side=int(losses <= wins)),
        )

    def _update_histogram(
        self, seeds: NDArray[np.uint64], winners: NDArray[np.int64], margins: NDArray[np.int64]
    ) -> None:
        margin_bins = margins + STRENGTH_SCALE
        flat_bins, first_indices = np.unique(
            winners % _OUTCOME_COUNT * _MARGIN_BIN_COUNT + margin_bins, return_index=True
        )
        is_empty = self._histogram.flat[flat_bins] == 0
        self._first_seeds.flat[flat_bins[is_empty]] = seeds[first_indices[is_empty]]
        np.add.at(self._histogram, (winners, margin_bins), 1)

    def _find_typical_battle(self) -> NotableBattle:
        winner = int(self._histogram.sum(axis=1).argmax())
        cumulative_counts = self._histogram[winner].cumsum()
        median_bin = int(cumulative_counts.searchsorted(cumulative_counts[-1] / 2))
        return self._get_first_battle(winner, median_bin)

    def _find_biggest_upset(self, weaker_side: int) -> NotableBattle | None:
        margin_bins = np.flatnonzero(self._histogram[weaker_side])
        if not len(margin_bins):
            return None
        widest_bin = margin_bins[-1] if weaker_side == 0 else margin_bins[0]
        return self._get_first_battle(weaker_side, int(widest_bin))

    def _get_first_battle(self, winner: int, margin_bin: int) -> NotableBattle:
        return self._build_notable_battle(
            int(self._first_seeds[winner, margin_bin]), winner, margin_bin - STRENGTH_SCALE
        )

    def _build_notable_battle(self, seed: int, winner: int, margin: int) -> NotableBattle:
        winner_names = [*self.battle.index.matchup.side_names, None]
        return NotableBattle(seed, winner_names[winner], margin / STRENGTH_SCALE)

    def _compute_losses(self, side: int) -> tuple[ClassLosses, ...]:
        sums_by_class: dict[str, NDArray[np.int64]] = {}  # ships in one battle, destroyed, fled
        for squadron, survivors, fled in zip(
            self.battle.index.squadrons, self._survivor_counts, self._fled_counts, strict=True
        ):
            if squadron.side == side:
                ship_count = squadron.spec.count
                destroyed = ship_count * self.battle_count - survivors - fled
                sums = sums_by_class.setdefault(squadron.spec.ship, np.zeros(3, np.int64))
                sums += np.array([ship_count, destroyed, fled])
        return tuple(
            ClassLosses(name, int(sums[0]), *(sums[1:] / self.battle_count).tolist())
            for name, sums in sums_by_class.items()
        )
