"""Evaluates a tuned fleet on held-out seeds, and measures each parameter's worth by ablation."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from fleetsim.experiments.confidence_intervals import compute_newcombe_interval, compute_wilson_interval
from fleetsim.experiments.tuning.evaluator import CandidateEvaluator, MatchStats, sum_stats
from fleetsim.experiments.tuning.parameters import ParameterOverrides, TunableParameter, WeightParameter
from fleetsim.experiments.tuning.results import ParameterWorth, UnmeasuredParameter

TEST_BUDGET_SHARE = 0.1  # for each of the original and the tuned fleet, in addition to the budget
ABLATION_BUDGET_SHARE = 0.3  # for all the ablations and the probe battles together, likewise
MIN_ABLATION_BATTLES = 20  # below this, a worth's 95% interval spans most of its range


class HoldoutPlan(NamedTuple):
    """The rounds of a holdout evaluation. Each battle count is per candidate, and a multiple of `opponent_count`."""

    overrides: ParameterOverrides
    opponent_count: int
    test_candidates: list[ParameterOverrides]
    test_battles: int
    ablation_candidates: list[ParameterOverrides]  # empty, or `overrides` and then one for each measured parameter
    ablation_battles: int
    measured_parameters: list[TunableParameter]
    unmeasured_parameters: list[TunableParameter]

    @property
    def battle_count(self) -> int:
        """The number of battles in both rounds."""
        return len(self.test_candidates) * self.test_battles + len(self.ablation_candidates) * self.ablation_battles


class HoldoutResult(NamedTuple):
    """The measurements that a `HoldoutPlan` describes."""

    original_stats: list[MatchStats]  # against each opponent
    tuned_stats: list[MatchStats]
    worths: tuple[ParameterWorth, ...]
    unmeasured: tuple[UnmeasuredParameter, ...]


def compute_battle_limit(budget: int) -> int:
    """Return the maximum number of battles in a whole tuning, the holdout evaluation included."""
    return budget + 2 * int(TEST_BUDGET_SHARE * budget) + int(ABLATION_BUDGET_SHARE * budget)


def plan_holdout(
    parameters: Sequence[TunableParameter],
    overrides: ParameterOverrides,
    opponent_count: int,
    budget: int,
    probe_battles: int,
) -> HoldoutPlan:
    """Allocate the holdout's battles. If they cannot cover every ablation, changed parameters have priority."""
    values = {parameter: overrides.get(parameter, parameter.original_value) for parameter in parameters}
    active_parameters = [parameter for parameter in parameters if values[parameter] != parameter.neutral_value]

    def get_priority(parameter: TunableParameter) -> tuple[bool, float]:
        return values[parameter] == parameter.original_value, -parameter.estimate_influence(values[parameter])

    # A batch is one battle against each opponent.
    test_batches = int(TEST_BUDGET_SHARE * budget) // opponent_count
    available_batches = (int(ABLATION_BUDGET_SHARE * budget) - probe_battles) // opponent_count
    min_batches = math.ceil(MIN_ABLATION_BATTLES / opponent_count)
    ablation_batches = max(min(available_batches // (len(active_parameters) + 1), test_batches), min_batches)
    measured_count = max(available_batches // ablation_batches - 1, 0)  # the baseline is a candidate too
    selected = set(sorted(active_parameters, key=get_priority)[:measured_count])
    measured_parameters = [parameter for parameter in active_parameters if parameter in selected]
    ablations = [{**overrides, parameter: parameter.neutral_value} for parameter in measured_parameters]
    return HoldoutPlan(
        overrides=overrides,
        opponent_count=opponent_count,
        test_candidates=[{}, overrides] if overrides else [{}],
        test_battles=test_batches * opponent_count,
        ablation_candidates=[overrides, *ablations] if ablations else [],
        ablation_battles=ablation_batches * opponent_count,
        measured_parameters=measured_parameters,
        unmeasured_parameters=[parameter for parameter in active_parameters if parameter not in selected],
    )


def evaluate_holdout(evaluator: CandidateEvaluator, plan: HoldoutPlan) -> HoldoutResult:
    """Run the rounds of `plan`."""
    test_stats = evaluator.evaluate_candidates(plan.test_candidates, plan.opponent_count, plan.test_battles)
    unmeasured = tuple(
        UnmeasuredParameter(
            parameter.profile_name,
            parameter.key,
            is_weight=isinstance(parameter, WeightParameter),
            before=parameter.original_value,
            after=plan.overrides.get(parameter, parameter.original_value),
        )
        for parameter in plan.unmeasured_parameters
    )
    return HoldoutResult(test_stats[0], test_stats[-1], _measure_worths(evaluator, plan), unmeasured)


def _measure_worths(evaluator: CandidateEvaluator, plan: HoldoutPlan) -> tuple[ParameterWorth, ...]:
    if not plan.ablation_candidates:
        return ()
    stats = evaluator.evaluate_candidates(plan.ablation_candidates, plan.opponent_count, plan.ablation_battles)
    baseline, *ablations = map(sum_stats, stats)
    return tuple(
        _compute_worth(parameter, plan.overrides, baseline, ablation)
        for parameter, ablation in zip(plan.measured_parameters, ablations, strict=True)
    )


def _compute_worth(
    parameter: TunableParameter, overrides: ParameterOverrides, baseline: MatchStats, ablation: MatchStats
) -> ParameterWorth:
    if baseline == ablation:  # the seeds are shared, so no battle changed: the worth is bounded by the rate of changes
        _, max_change_rate = compute_wilson_interval(0, baseline.battles)
        interval = (-max_change_rate, max_change_rate)
    else:
        interval = compute_newcombe_interval(baseline.wins, baseline.battles, ablation.wins, ablation.battles)
    return ParameterWorth(
        parameter.profile_name,
        parameter.key,
        is_weight=isinstance(parameter, WeightParameter),
        before=parameter.original_value,
        after=overrides.get(parameter, parameter.original_value),
        worth=baseline.win_rate - ablation.win_rate,
        interval=interval,
        margin=baseline.mean_margin - ablation.mean_margin,
    )
