"""The CMA-ES search over a fleet's parameters, against a pool of opponents or a hall of fame of earlier results."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from cmaes import CMA
from numpy.typing import NDArray

from fleetsim.experiments.tuning.evaluator import CandidateEvaluator, Evaluation, sum_stats
from fleetsim.experiments.tuning.parameters import ParameterOverrides, TunableParameter, apply_overrides
from fleetsim.experiments.tuning.results import Generation

INITIAL_SIGMA = 1.5  # in the steps of `TunableParameter.decode_value`
MIN_POPULATION_SIZE = 4
HALL_OF_FAME_SIZE = 8  # fleets added to the opponents in self-play, at even intervals
MIN_PRIORITY_INCREMENT = 0.1  # so that an opponent that always loses is still scheduled


def run_cma_es(
    evaluator: CandidateEvaluator,
    parameters: Sequence[TunableParameter],
    budget: int,
    seed: int,
    *,
    self_play: bool,
    on_generation: Callable[[Generation], None],
) -> ParameterOverrides:
    """Optimize `parameters` with at most `budget` battles.

    Return the final mean of the distribution, rather than the best candidate, whose score is inflated by noise.
    """
    battles_per_candidate = max(min(evaluator.battles_per_evaluation, math.isqrt(budget) // 8), 1)
    population_size = max(math.isqrt(budget // battles_per_candidate), MIN_POPULATION_SIZE)
    generation_count = budget // (population_size * battles_per_candidate)
    dimension_count = max(len(parameters), 2)  # CMA needs two, so a single parameter gets an unused second one
    optimizer = CMA(np.zeros(dimension_count), INITIAL_SIGMA, seed=seed % 2**32, population_size=population_size)
    scheduler = OpponentScheduler()
    for generation in range(1, generation_count + 1):
        points = [optimizer.ask() for _ in range(population_size)]
        opponent_index = scheduler.select_opponent(evaluator.opponent_count)
        seed_indices = evaluator.allocate_seed_indices(battles_per_candidate)
        stats = evaluator.run_round(
            [Evaluation(_decode_point(parameters, point), opponent_index, seed_indices) for point in points]
        )
        ranking = sorted(range(population_size), key=lambda index: stats[index].sort_key, reverse=True)
        optimizer.tell([(points[index], rank) for rank, index in enumerate(ranking)])
        win_rate = sum_stats(stats).win_rate
        scheduler.record_win_rate(opponent_index, win_rate)
        on_generation(Generation(evaluator.total_stats.battles, opponent_index, win_rate, stats[ranking[0]].win_rate))
        if self_play and generation * (HALL_OF_FAME_SIZE + 1) // (generation_count + 1) >= evaluator.opponent_count:
            evaluator.add_opponent(apply_overrides(evaluator.fleet, _decode_point(parameters, optimizer.mean)))
    return _decode_point(parameters, optimizer.mean)


def _decode_point(parameters: Sequence[TunableParameter], point: NDArray[np.float64]) -> ParameterOverrides:
    return {
        parameter: parameter.decode_value(steps) for parameter, steps in zip(parameters, point.tolist(), strict=False)
    }


class OpponentScheduler:
    """Selects one opponent for each generation. The lower the win rate against one, the more often it is selected."""

    def __init__(self) -> None:
        self._win_rates: dict[int, float] = {}
        self._priorities: dict[int, float] = {}

    def select_opponent(self, opponent_count: int) -> int:
        """Raise every opponent's priority, and return the index of the highest, whose priority is reset."""
        for index in range(opponent_count):
            self._priorities[index] = (
                self._priorities.get(index, 0.0) + 1 - self._win_rates.get(index, 0.0) + MIN_PRIORITY_INCREMENT
            )
        selected_index = max(self._priorities, key=self._priorities.__getitem__)
        self._priorities[selected_index] = 0.0
        return selected_index

    def record_win_rate(self, opponent_index: int, win_rate: float) -> None:
        """Store the latest generation's win rate against an opponent."""
        self._win_rates[opponent_index] = win_rate
