"""Resets the parameters that do not affect the result to their neutral values.

It ranks the parameters by dropping random subsets and fitting a linear regression to the results. It then removes the
lowest ranked in groups and tests each removal, because small effects add up, and two weights can each appear redundant
only because the other substitutes for it.
"""

import math
from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from fleetsim.experiments.tuning.evaluator import (
    MIN_BATTLES_PER_EVALUATION,
    CandidateEvaluator,
    Evaluation,
    MatchStats,
    sum_stats,
)
from fleetsim.experiments.tuning.parameters import ParameterOverrides, TunableParameter, WeightParameter

RANKING_BUDGET_SHARE = 0.35
MAX_RANKING_EVALUATIONS = 2000
MIN_REMOVAL_TRIALS = 10
DROPOUT_PROBABILITY = 0.15  # of each parameter, in each evaluation of the ranking
MARGIN_COEFFICIENT = 0.25  # in the fitness. If nearly every battle is won, only the margin distinguishes candidates
FITNESS_TOLERANCE = 0.015  # a loss of fitness that is accepted even if it is statistically significant


def prune_overrides(
    evaluator: CandidateEvaluator, overrides: ParameterOverrides, budget: int, seed: int
) -> ParameterOverrides:
    """Return `overrides` with neutral values for the parameters that have no effect, using about `budget` battles."""
    queue = _rank_removable_parameters(evaluator, overrides, int(RANKING_BUDGET_SHARE * budget), seed)
    trial_count = max(len(queue) // 4, MIN_REMOVAL_TRIALS)
    trial_battles = int((1 - RANKING_BUDGET_SHARE) * budget) // (trial_count + 2)  # the baseline counts as two trials
    if trial_battles < evaluator.opponent_count:
        return _reset_parameters(
            overrides, [parameter for parameter in queue if not parameter.estimate_influence(overrides[parameter])]
        )
    min_fitness = _measure_min_fitness(evaluator, overrides, trial_battles)
    group_size = len(queue) // 3 + 1
    for _ in range(trial_count):
        if not queue:
            break
        group = queue[:group_size]
        remainder = queue[group_size:]
        candidate = _reset_parameters(overrides, group)
        if _compute_fitness(_evaluate_candidate(evaluator, candidate, trial_battles)) >= min_fitness:
            overrides = candidate
            queue = remainder
            group_size = len(group) + 1
        elif len(group) == 1:
            queue = remainder
            group_size = 1
        else:  # the necessary parameter is more likely in the higher-ranked half, which is retried last
            group_size = len(group) // 2
            queue = group[:group_size] + remainder + group[group_size:]
    return overrides


def _measure_min_fitness(evaluator: CandidateEvaluator, overrides: ParameterOverrides, trial_battles: int) -> float:
    """Return the fitness that a trial must reach: that of `overrides`, minus the tolerance and one standard error."""
    baseline = _evaluate_candidate(evaluator, overrides, 2 * trial_battles)
    rate = (baseline.wins + 1) / (baseline.battles + 2)
    standard_error = math.sqrt(rate * (1 - rate) * 1.5 / trial_battles)  # of a trial's win rate minus the baseline's
    return _compute_fitness(baseline) - FITNESS_TOLERANCE - standard_error


def _rank_removable_parameters(
    evaluator: CandidateEvaluator, overrides: ParameterOverrides, budget: int, seed: int
) -> list[TunableParameter]:
    """Return the parameters that may be removed, least important first.

    Each profile's most important weight is excluded, so that the profile still states which targets it prefers.
    """
    parameters = [parameter for parameter, value in overrides.items() if value != parameter.neutral_value]
    effects = _estimate_effects(evaluator, overrides, parameters, budget, seed)
    # The regression is noisy, so it is multiplied by a prior: a weight too small to change a selection has no effect.
    influences = [parameter.estimate_influence(overrides[parameter]) for parameter in parameters]
    importances = (effects.clip(min=0) + FITNESS_TOLERANCE) * influences
    ranking = [parameters[index] for index in importances.argsort(kind="stable")]
    protected_weights = {
        parameter.profile_name: parameter for parameter in ranking if isinstance(parameter, WeightParameter)
    }
    return [parameter for parameter in ranking if parameter not in protected_weights.values()]


def _estimate_effects(
    evaluator: CandidateEvaluator,
    overrides: ParameterOverrides,
    parameters: list[TunableParameter],
    budget: int,
    seed: int,
) -> NDArray[np.float64]:
    """Return the fitness lost without each parameter, by least squares over candidates with random dropout."""
    preferred_battles = min(budget // (8 * len(parameters) + 1), MIN_BATTLES_PER_EVALUATION)
    battles_per_candidate = max(preferred_battles, budget // MAX_RANKING_EVALUATIONS, 1)
    candidate_count = budget // battles_per_candidate
    dropout_masks = np.random.default_rng(seed).random((candidate_count, len(parameters))) < DROPOUT_PROBABILITY
    opponent_indices = np.arange(candidate_count) % evaluator.opponent_count
    evaluations = []
    for mask, opponent_index in zip(dropout_masks, opponent_indices.tolist(), strict=True):
        candidate = _reset_parameters(overrides, [parameters[index] for index in np.flatnonzero(mask)])
        evaluations.append(
            Evaluation(candidate, opponent_index, evaluator.allocate_seed_indices(battles_per_candidate))
        )
    fitnesses = [_compute_fitness(stats) for stats in evaluator.run_round(evaluations)]
    design_matrix = np.hstack([dropout_masks, np.eye(evaluator.opponent_count)[opponent_indices]])
    coefficients = np.linalg.lstsq(design_matrix, fitnesses)[0]
    return np.asarray(-coefficients[: len(parameters)].round(9))


def _evaluate_candidate(evaluator: CandidateEvaluator, overrides: ParameterOverrides, battle_count: int) -> MatchStats:
    return sum_stats(evaluator.evaluate_candidates([overrides], evaluator.opponent_count, battle_count)[0])


def _reset_parameters(overrides: ParameterOverrides, parameters: Collection[TunableParameter]) -> ParameterOverrides:
    return {**overrides, **{parameter: parameter.neutral_value for parameter in parameters}}


def _compute_fitness(stats: MatchStats) -> float:
    return stats.win_rate + MARGIN_COEFFICIENT * stats.mean_margin
