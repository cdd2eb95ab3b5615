"""`tune`: search for better parameters, prune them, validate the gain, and measure the result on held-out seeds."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from fleetsim.arguments import Progress, StrPath, to_path
from fleetsim.battle.battle import Battle
from fleetsim.config.catalog import CatalogSource
from fleetsim.config.loader import FleetSource, load_fleet_document, resolve_fleet
from fleetsim.config.scenario_loader import ScenarioSource
from fleetsim.config.terms import CONDITIONS
from fleetsim.errors import InputError
from fleetsim.experiments.backends import open_executor
from fleetsim.experiments.confidence_intervals import compute_newcombe_interval
from fleetsim.experiments.executor import BattleExecutor
from fleetsim.experiments.matchup_factory import MatchupFactory
from fleetsim.experiments.options import ExperimentOptions
from fleetsim.experiments.tuning.checkpoint import TuningCheckpoint, open_checkpoint, warn_about_earlier_checkpoints
from fleetsim.experiments.tuning.cma_es import run_cma_es
from fleetsim.experiments.tuning.evaluator import CandidateEvaluator, sum_stats
from fleetsim.experiments.tuning.fleet_editor import apply_profile_changes
from fleetsim.experiments.tuning.fleet_writer import check_output_path, write_tuned_fleet
from fleetsim.experiments.tuning.holdout import HoldoutResult, compute_battle_limit, evaluate_holdout, plan_holdout
from fleetsim.experiments.tuning.overwriting import OverwritePolicy
from fleetsim.experiments.tuning.parameters import (
    ParameterOverrides,
    WeightParameter,
    apply_overrides,
    create_parameters,
    filter_unfrozen,
    rescale_weights,
)
from fleetsim.experiments.tuning.pruning import prune_overrides
from fleetsim.experiments.tuning.request import TuningRequest
from fleetsim.experiments.tuning.results import DroppedWeight, Generation, OpponentResult, Tuning
from fleetsim.experiments.tuning.term_scales import estimate_term_deviations
from fleetsim.names import deduplicate_names
from fleetsim.storage.atomic_write import find_unused_path

SEARCH_BUDGET_SHARE = 0.65
PRUNING_BUDGET_SHARE = 0.25  # validation gets the remainder


def tune(
    fleet: FleetSource,
    against: FleetSource | Sequence[FleetSource] = (),
    *,
    freeze: Sequence[str] = (),
    out: StrPath | None = None,
    on_generation: Callable[[Generation], None] | None = None,
    battles: int | None = None,
    seed: int = 0,
    max_ticks: int | None = None,
    catalog: CatalogSource = None,
    scenario: ScenarioSource = None,
    workers: int | None = None,
    cluster: str | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Tuning:
    """Optimize the weights and flight settings of every profile in a fleet.

    Args:
        fleet: A `Fleet`, a path, a built-in name or a dict.
        against: One opponent or up to 64, in any of the same forms. By default earlier versions of the fleet.
        freeze: What to leave unchanged: "weights", "flight", "new" (add no conditions), a profile, a setting, a term,
            or one of those in one profile, as in "hunter.nudge".
        out: A `.toml` or `.json` file for the tuned fleet. A checkpoint beside it lets the same call resume.
        on_generation: Called with the results of each generation of the search.
        battles: The budget, by default 20,000. It must be at least 100, and 20 for each opponent. Measuring the result
            takes up to half as many again.
        seed: The seed from which each battle's seed is derived, from 0 to 2**64 - 1.
        max_ticks: Each battle's time limit, at 20 ticks a second. By default the scenario's, or 12,000.
        catalog: Extra weapon, class and profile definitions: a `Catalog`, a path or a dict.
        scenario: A `Scenario`, a path, a built-in name or a dict. By default open space.
        workers: The number of threads or local processes, which never changes the result. By default one per core.
        cluster: A Dask scheduler's address, or "local" to use processes on this machine. By default threads.
        overwrite: Whether to replace a file at `out` that is not an unedited tuning of this fleet and opponents.
        progress: Called with the number of battles done and the estimated total.

    Returns:
        The tuned fleet, its win rate before and after, and the effect of each weight and changed setting.

    Raises:
        InputError: An argument, file or checkpoint is invalid, the scenario refuses a fleet, everything is frozen, or
            `out` or `cluster` is unusable.
        ConnectionError: The cluster failed during the run.
    """
    options = ExperimentOptions(
        battles=battles,
        seed=seed,
        max_ticks=max_ticks,
        catalog=catalog,
        scenario=scenario,
        workers=workers,
        cluster=cluster,
        overwrite=overwrite,
        progress=progress,
    )
    factory = MatchupFactory.from_options(options)
    document = load_fleet_document(fleet)
    original, _ = resolve_fleet(document, factory.catalog)
    request = TuningRequest.from_arguments(original, against, freeze, factory, options)
    policy = OverwritePolicy(request, document, factory.catalog)
    path = None if out is None else to_path(out, "out")
    if path is not None:
        check_output_path(path, policy, overwrite=overwrite)
        warn_about_earlier_checkpoints(partial(request.get_checkpoint_path, path))
    must_create_file = path is not None and not overwrite and not path.exists()
    with open_executor(Battle(request.matchups[0]), workers, cluster) as executor:
        tuner = Tuner(request, executor, progress, on_generation)
        with open_checkpoint(None if path is None else request.get_checkpoint_path(path)) as checkpoint:
            tuning = tuner.run_stages(checkpoint)
            tuned_document = apply_profile_changes(document, request.fleet, tuning.fleet)
            tuned_fleet, _ = resolve_fleet(tuned_document, factory.catalog)
            tuning = replace(tuning, fleet=tuned_fleet)
            if path is None:
                return tuning
            if must_create_file:
                path = find_unused_path(path)  # another run may have taken the name during the search
            return replace(
                tuning, out=str(write_tuned_fleet(tuned_document, tuning, path, policy, overwrite=overwrite))
            )


class Tuner:
    """Runs the stages of one tuning. The constructor runs the probe battles that define the search space."""

    def __init__(
        self,
        request: TuningRequest,
        executor: BattleExecutor,
        progress: Progress | None,
        on_generation: Callable[[Generation], None] | None,
    ) -> None:
        self._request = request
        self._executor = executor
        self._progress = progress
        self._on_generation = on_generation
        self._generations: list[Generation] = []
        self._probe_battles = len(request.matchups)  # `estimate_term_deviations` runs one against each opponent
        self._progress_total = compute_battle_limit(request.budget)  # an upper bound until the holdout is planned
        deviations = estimate_term_deviations(request.matchups)
        self._parameters = [
            parameter
            for name, profile in request.fleet.profiles.items()
            for parameter in create_parameters(name, profile, deviations[name])
        ]
        self._free_parameters = filter_unfrozen(self._parameters, request.freeze, ["weights", "new", *CONDITIONS])
        if not self._free_parameters:
            raise InputError("everything is frozen, so there is nothing to tune")

    def run_stages(self, checkpoint: TuningCheckpoint) -> Tuning:
        """Return the result, in whose fleet a dropped weight is still listed, as 0."""
        evaluator = self._create_evaluator(checkpoint)
        overrides = self._search_parameters(evaluator)
        overrides = self._prune_parameters(evaluator, overrides)
        overrides = self._validate_improvement(evaluator, overrides)
        return self._measure_result(evaluator, overrides)

    def _create_evaluator(self, checkpoint: TuningCheckpoint) -> CandidateEvaluator:
        request = self._request
        original_values = {parameter: parameter.original_value for parameter in self._free_parameters}
        fleet = apply_overrides(request.fleet, original_values)  # lists each new term, with a weight of 0
        evaluator = CandidateEvaluator(
            fleet, self._executor, checkpoint, request.seed, request.matchups[0], self._report_progress
        )
        for opponent in request.opponents:
            evaluator.add_opponent(opponent)
        return evaluator

    def _search_parameters(self, evaluator: CandidateEvaluator) -> ParameterOverrides:
        return run_cma_es(
            evaluator,
            self._free_parameters,
            int(SEARCH_BUDGET_SHARE * self._request.budget),
            self._request.seed,
            self_play=self._request.self_play,
            on_generation=self._record_generation,
        )

    def _prune_parameters(self, evaluator: CandidateEvaluator, overrides: ParameterOverrides) -> ParameterOverrides:
        fleet = self._request.fleet
        budget = int(PRUNING_BUDGET_SHARE * self._request.budget)
        pruned_overrides = prune_overrides(evaluator, rescale_weights(fleet, overrides), budget, self._request.seed)
        return rescale_weights(fleet, pruned_overrides, normalize_unanchored=True)

    def _validate_improvement(self, evaluator: CandidateEvaluator, overrides: ParameterOverrides) -> ParameterOverrides:
        """Return `overrides` if they win significantly more than the original fleet, and otherwise no overrides."""
        remaining_battles = self._request.budget - evaluator.total_stats.battles
        stats = evaluator.evaluate_candidates([{}, overrides], len(self._request.opponents), remaining_battles // 2)
        original, tuned = map(sum_stats, stats)
        min_gain, _ = compute_newcombe_interval(tuned.wins, tuned.battles, original.wins, original.battles)
        return overrides if min_gain > 0 else {}

    def _measure_result(self, evaluator: CandidateEvaluator, overrides: ParameterOverrides) -> Tuning:
        request = self._request
        selection_battles = evaluator.total_stats.battles
        plan = plan_holdout(self._parameters, overrides, len(request.opponents), request.budget, self._probe_battles)
        self._progress_total = self._probe_battles + selection_battles + plan.battle_count
        holdout = evaluate_holdout(evaluator, plan)
        original = sum_stats(holdout.original_stats)
        tuned = sum_stats(holdout.tuned_stats)
        changes = {parameter: value for parameter, value in overrides.items() if value != parameter.original_value}
        dropped_weights = tuple(
            DroppedWeight(parameter.profile_name, parameter.key, parameter.original_value)
            for parameter, value in changes.items()
            if isinstance(parameter, WeightParameter) and not value
        )
        return Tuning(
            seed=request.seed,
            battles=selection_battles,
            all_battles=self._probe_battles + evaluator.total_stats.battles,
            ship_ticks=evaluator.total_stats.ship_ticks,
            wall_seconds=self._executor.elapsed_seconds,
            name=request.fleet.name,
            improved=bool(overrides),
            before=original.win_rate,
            before_interval=original.interval,
            after=tuned.win_rate,
            interval=tuned.interval,
            test_battles=tuned.battles,
            rivals=self._build_opponent_results(holdout),
            worths=holdout.worths,
            unmeasured=holdout.unmeasured,
            dropped=dropped_weights,
            generations=tuple(self._generations),
            self_play=request.self_play,
            fleet=apply_overrides(request.fleet, changes),
        )

    def _build_opponent_results(self, holdout: HoldoutResult) -> tuple[OpponentResult, ...]:
        names = deduplicate_names(opponent.name for opponent in self._request.opponents)
        return tuple(
            OpponentResult(name, original.win_rate, original.interval, tuned.win_rate, tuned.interval)
            for name, original, tuned in zip(names, holdout.original_stats, holdout.tuned_stats, strict=True)
        )

    def _report_progress(self, battle_count: int) -> None:
        if self._progress is not None:
            self._progress(self._probe_battles + battle_count, self._progress_total)

    def _record_generation(self, generation: Generation) -> None:
        self._generations.append(generation)
        if self._on_generation is not None:
            self._on_generation(generation)
