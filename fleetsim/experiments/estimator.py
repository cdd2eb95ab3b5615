"""Estimates the odds of many pairings in one run, for `odds`, `tournament`, `sweep` and `balance`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile
from typing import NamedTuple, TypedDict

import numpy as np

from fleetsim import limits
from fleetsim.arguments import Progress
from fleetsim.battle.battle import Battle
from fleetsim.config.matchup import Matchup
from fleetsim.experiments.accumulator import OutcomeAccumulator
from fleetsim.experiments.backends import open_executor
from fleetsim.experiments.confidence_intervals import Z_95, compute_wilson_width
from fleetsim.experiments.csv_log import BattleLogger, open_csv_log
from fleetsim.experiments.executor import BatchOutput, BattleExecutor, BattleJob
from fleetsim.experiments.options import ExperimentOptions
from fleetsim.experiments.results import Odds


class ExperimentTotals(TypedDict):
    """The required fields of `ExperimentResult`."""

    seed: int
    battles: int
    ship_ticks: int
    wall_seconds: float


class StoppingRule(NamedTuple):
    """Stops a pairing after `max_battles`, or once its win rate's 95% interval is no wider than `precision`."""

    max_battles: int
    precision: float | None = None

    def count_battles_to_stop(self, accumulator: OutcomeAccumulator, output: BatchOutput) -> int | None:
        """Return how many of `output`'s battles must be added to satisfy the rule, or None if all are too few."""
        battle_counts = accumulator.battle_count + np.arange(1, len(output.outcomes) + 1)
        is_satisfied = battle_counts == self.max_battles
        if self.precision is not None:
            win_counts = accumulator.win_count + np.cumsum(output.outcomes["winner"] == 0)
            is_satisfied |= compute_wilson_width(win_counts, battle_counts) <= self.precision
        return int(is_satisfied.argmax()) + 1 if is_satisfied.any() else None

    def estimate_total_battles(self, accumulator: OutcomeAccumulator) -> int:
        """Return the approximate battle count at which the rule will be satisfied."""
        if self.precision is None:
            return self.max_battles
        rate = (accumulator.win_count + 2) / (accumulator.battle_count + 4)  # the Agresti–Coull estimate
        return min(self.max_battles, int(4 * Z_95**2 * rate * (1 - rate) / self.precision**2) + 1)


class OddsEstimator:
    """Runs pairings until a stopping rule is satisfied, logs their battles and reports progress.

    Attributes:
        seed: The experiment's seed.
        future_battle_count: The battles that later calls of `estimate_odds` will run, for the progress total.
    """

    def __init__(
        self,
        executor: BattleExecutor,
        log_battles: BattleLogger,
        seed: int,
        default_rule: StoppingRule,
        progress: Progress | None,
    ) -> None:
        self.seed = seed
        self.future_battle_count = 0
        self._executor = executor
        self._log_battles = log_battles
        self._default_rule = default_rule
        self._progress = progress
        self._battle_count = 0
        self._ship_ticks = 0

    @property
    def totals(self) -> ExperimentTotals:
        """The seed, and the work done so far."""
        return ExperimentTotals(
            seed=self.seed,
            battles=self._battle_count,
            ship_ticks=self._ship_ticks,
            wall_seconds=self._executor.elapsed_seconds,
        )

    def estimate_odds(
        self, matchups: Sequence[Matchup], rule: StoppingRule | None = None, batch_seeds: Sequence[int] | None = None
    ) -> list[Odds]:
        """Return the odds of each matchup. By default all use the experiment's stopping rule and seed."""
        rule = rule or self._default_rule
        batch_seeds = batch_seeds or [self.seed] * len(matchups)
        results: list[Odds] = []
        accumulators: dict[int, OutcomeAccumulator] = {}  # by matchup index, for those started and not yet stopped
        jobs = self._create_jobs(matchups, batch_seeds, rule.max_battles, accumulators)
        for job, output in self._executor.run_jobs(jobs):
            if (accumulator := accumulators.get(job.request_index)) is None:
                continue  # the job was submitted before its pairing stopped
            stop_count = rule.count_battles_to_stop(accumulator, output)
            self._record_output(accumulator, output if stop_count is None else output.take_first(stop_count))
            unfinished_count = len(matchups) - len(results)
            remaining_battles = rule.estimate_total_battles(accumulator) * unfinished_count - accumulator.battle_count
            if stop_count is not None:
                del accumulators[job.request_index]
                results.append(accumulator.build_odds(batch_seeds[job.request_index], self._executor.elapsed_seconds))
            self._report_progress(max(remaining_battles, 0))
        return results

    def _create_jobs(
        self,
        matchups: Sequence[Matchup],
        batch_seeds: Sequence[int],
        max_battles: int,
        accumulators: dict[int, OutcomeAccumulator],
    ) -> Iterator[BattleJob]:
        """Add each matchup to `accumulators` in turn, and yield its jobs until the caller removes it."""
        for index, matchup in enumerate(matchups):
            battle = Battle(matchup)
            accumulators[index] = OutcomeAccumulator(battle)
            jobs = self._executor.create_jobs(battle, batch_seeds[index], range(max_battles), index)
            yield from takewhile(lambda job: job.request_index in accumulators, jobs)

    def _record_output(self, accumulator: OutcomeAccumulator, output: BatchOutput) -> None:
        accumulator.add_output(output)
        self._log_battles(accumulator.battle, output)
        self._battle_count += len(output.outcomes)
        self._ship_ticks += int(output.outcomes["ship_ticks"].sum())

    def _report_progress(self, remaining_battles: int) -> None:
        if self._progress is not None:
            self._progress(self._battle_count, self._battle_count + remaining_battles + self.future_battle_count)


@contextmanager
def open_estimator(
    sample_matchup: Matchup, default_battles: int, options: ExperimentOptions
) -> Iterator[OddsEstimator]:
    """Validate `options`, and yield an estimator with an open CSV log and executor.

    `sample_matchup`, any matchup, loads the engine. `default_battles` applies if `options` has neither `battles` nor
    `precision`.
    """
    precision = options.validate_precision()
    max_battles = options.validate_battles(default_battles if precision is None else limits.MAX_BATTLES)
    seed = options.validate_seed()
    with (
        open_csv_log(options.csv, overwrite=options.overwrite) as log_battles,
        open_executor(Battle(sample_matchup), options.workers, options.cluster) as executor,
    ):
        yield OddsEstimator(executor, log_battles, seed, StoppingRule(max_battles, precision), options.progress)
