"""Evaluates candidate parameter values against opponents, in rounds that the checkpoint stores."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fleetsim.battle.battle import Battle
from fleetsim.config.fleet import Fleet
from fleetsim.config.matchup import Matchup
from fleetsim.experiments.accumulator import STRENGTH_SCALE, compute_final_strengths
from fleetsim.experiments.confidence_intervals import ConfidenceInterval, compute_wilson_interval
from fleetsim.experiments.executor import BatchOutput, BattleExecutor, BattleJob
from fleetsim.experiments.tuning.checkpoint import COLUMNS, CheckpointRow, TuningCheckpoint
from fleetsim.experiments.tuning.parameters import ParameterOverrides, apply_overrides

SEED_SALT = 0x7475_6E65_7475_6E65  # so that a tuning shares no battles with an `odds` run of the same seed
SHIPS_PER_EVALUATION = 480  # summed over its battles: enough to make the cost of building the candidate negligible
MIN_BATTLES_PER_EVALUATION = 8


class Evaluation(NamedTuple):
    """A request to run one candidate against one opponent, once for each seed index."""

    overrides: ParameterOverrides
    opponent_index: int
    seed_indices: range


class MatchStats(NamedTuple):
    """A candidate's totals over some battles."""

    battles: int = 0
    wins: int = 0
    losses: int = 0
    margin: int = 0  # summed, and multiplied by `STRENGTH_SCALE`
    ship_ticks: int = 0

    @property
    def sort_key(self) -> tuple[int, int, int]:
        """A key that is higher for a better result. The margin comes last, so prolonging a battle gains nothing."""
        return self.wins, -self.losses, self.margin

    @property
    def win_rate(self) -> float:
        """The wins, as a share of the battles."""
        return self.wins / self.battles

    @property
    def mean_margin(self) -> float:
        """The mean share of its strength that the candidate has left, minus its opponent's."""
        return self.margin / STRENGTH_SCALE / self.battles

    @property
    def interval(self) -> ConfidenceInterval:
        """The 95% interval of `win_rate`."""
        return compute_wilson_interval(self.wins, self.battles)


def sum_stats(stats: Iterable[MatchStats]) -> MatchStats:
    """Return the sum of each field."""
    return MatchStats(*map(sum, zip(*stats, strict=True)))


class CandidateEvaluator:
    """Runs variants of one fleet against a list of opponents, and counts the battles.

    Args:
        fleet: The fleet to vary. It must list every term that a candidate may give a weight.
        executor: Runs the battles.
        checkpoint: Supplies the rounds of an interrupted run, and stores new ones.
        seed: The tuning's seed.
        template_matchup: Supplies the scenario and the time limit.
        on_progress: Called with the total battle count after each job.
    """

    def __init__(
        self,
        fleet: Fleet,
        executor: BattleExecutor,
        checkpoint: TuningCheckpoint,
        seed: int,
        template_matchup: Matchup,
        on_progress: Callable[[int], None],
    ) -> None:
        self.fleet = fleet
        self.total_stats = MatchStats()
        self.opponent_battles: list[Battle] = []  # `fleet` against each opponent
        self._executor = executor
        self._checkpoint = checkpoint
        self._batch_seed = seed ^ SEED_SALT
        self._template_matchup = template_matchup
        self._on_progress = on_progress
        self._next_seed_index = 0

    @property
    def opponent_count(self) -> int:
        """The number of opponents added so far."""
        return len(self.opponent_battles)

    @property
    def battles_per_evaluation(self) -> int:
        """The recommended number of battles in an `Evaluation`."""
        return max(SHIPS_PER_EVALUATION // self.opponent_battles[0].index.ship_count, MIN_BATTLES_PER_EVALUATION)

    def add_opponent(self, opponent: Fleet) -> None:
        """Append `opponent` to the list of opponents."""
        self.opponent_battles.append(Battle(self._template_matchup.with_fleets(self.fleet, opponent)))

    def allocate_seed_indices(self, count: int) -> range:
        """Return `count` seed indices that no earlier call has returned."""
        start = self._next_seed_index
        self._next_seed_index += count
        return range(start, self._next_seed_index)

    def run_round(self, evaluations: Sequence[Evaluation]) -> list[MatchStats]:
        """Return the result of each evaluation, from the checkpoint if it has this round."""
        key = _compute_round_key(evaluations)
        rows = self._checkpoint.pop_round(key, [len(evaluation.seed_indices) for evaluation in evaluations])
        if rows is None:
            rows = [_encode_stats(stats) for stats in self._run_evaluations(evaluations)]
            self._checkpoint.append_round(key, rows)
        round_stats = [_decode_stats(row) for row in rows]
        self.total_stats = sum_stats([self.total_stats, *round_stats])
        return round_stats

    def evaluate_candidates(
        self, candidates: Sequence[ParameterOverrides], opponent_count: int, battle_count: int
    ) -> list[list[MatchStats]]:
        """Return [candidate][opponent] results against the first `opponent_count` opponents.

        Each candidate gets about `battle_count` battles in total. All candidates get the same new seeds.
        """
        battles_per_opponent = max(battle_count // opponent_count, 1)
        seed_ranges = [self.allocate_seed_indices(battles_per_opponent) for _ in range(opponent_count)]
        evaluations = [
            Evaluation(overrides, opponent_index, seed_indices)
            for overrides in candidates
            for opponent_index, seed_indices in enumerate(seed_ranges)
        ]
        stats = self.run_round(evaluations)
        return [stats[start : start + opponent_count] for start in range(0, len(stats), opponent_count)]

    def _run_evaluations(self, evaluations: Sequence[Evaluation]) -> list[MatchStats]:
        stats = [MatchStats()] * len(evaluations)
        battle_count = self.total_stats.battles
        for job, output in self._executor.run_jobs(self._create_jobs(evaluations)):
            stats[job.request_index] = sum_stats([stats[job.request_index], _summarize_output(job.battle, output)])
            battle_count += len(job.seeds)
            self._on_progress(battle_count)
        return stats

    def _create_jobs(self, evaluations: Sequence[Evaluation]) -> Iterator[BattleJob]:
        for index, evaluation in enumerate(evaluations):
            candidate = apply_overrides(self.fleet, evaluation.overrides)
            battle = self.opponent_battles[evaluation.opponent_index].replace_profiles(candidate)
            yield from self._executor.create_jobs(battle, self._batch_seed, evaluation.seed_indices, index)


def _compute_round_key(evaluations: Sequence[Evaluation]) -> str:
    """Return the key of a round in a checkpoint. The hashed `repr` is part of the file format."""
    inputs = [
        ([(parameter.key, value) for parameter, value in overrides.items()], opponent_index, seed_indices)
        for overrides, opponent_index, seed_indices in evaluations
    ]
    return hashlib.blake2b(repr(inputs).encode(), digest_size=8).hexdigest()


def _encode_stats(stats: MatchStats) -> CheckpointRow:
    values = {
        "battles": stats.battles,
        "wins": stats.wins,
        "losses": stats.losses,
        "margin": stats.margin,
        "ship_ticks": stats.ship_ticks,
    }
    return [values[column] for column in COLUMNS]


def _decode_stats(row: CheckpointRow) -> MatchStats:
    values = dict(zip(COLUMNS, row, strict=True))
    return MatchStats(
        battles=values["battles"],
        wins=values["wins"],
        losses=values["losses"],
        margin=values["margin"],
        ship_ticks=values["ship_ticks"],
    )


def _summarize_output(battle: Battle, output: BatchOutput) -> MatchStats:
    winners = output.outcomes["winner"]
    candidate_strength, opponent_strength = compute_final_strengths(battle, output).sum(axis=0).tolist()
    return MatchStats(
        battles=len(winners),
        wins=int(np.count_nonzero(winners == 0)),
        losses=int(np.count_nonzero(winners == 1)),
        margin=candidate_strength - opponent_strength,
        ship_ticks=int(output.outcomes["ship_ticks"].sum()),
    )
