"""`sweep`: a fleet's win rate over a grid of values of one or two of its parameters."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, product
from typing import Literal

from fleetsim import limits
from fleetsim.arguments import Progress, StrPath, validate_float
from fleetsim.config.catalog import Catalog, CatalogSource
from fleetsim.config.fleet import Fleet
from fleetsim.config.loader import FleetDocument, FleetSource, load_fleet, load_fleet_document, resolve_fleet
from fleetsim.config.scenario_loader import ScenarioSource
from fleetsim.errors import Fault, InputError, add_error_location
from fleetsim.experiments.confidence_intervals import ConfidenceInterval, compute_p_value, find_significant_indices
from fleetsim.experiments.defaults import DEFAULT_SWEEP_BATTLES
from fleetsim.experiments.estimator import open_estimator
from fleetsim.experiments.matchup_factory import MatchupFactory
from fleetsim.experiments.options import ExperimentOptions
from fleetsim.experiments.parameter_path import FleetParameter, find_parameter
from fleetsim.experiments.results import ExperimentResult, Odds
from fleetsim.names import normalize_keys

_DEFAULT_FACTORS = (0.5, 0.65, 0.8, 1, 1.25, 1.5, 2)  # of a parameter's current value
_DEFAULT_WEIGHT_FACTORS = (-1, 0, 0.25, 0.5, 1, 2, 4)

type SweepVerdict = Literal["better", "worse"] | None


@dataclass(frozen=True)
class SweepPoint:
    """The results at one point of the grid.

    Attributes:
        values: The value of each path.
        cost: The fleet's cost with those values.
        battles: The number of battles.
        wins: The number of wins of the fleet and of its opponent.
        draws: The number of draws.
        win_rate: The fleet's wins, as a share of the battles.
        interval: The 95% Wilson interval of `win_rate`.
        margin: The mean share of its strength that the fleet has left, minus its opponent's.
        verdict: "better" or "worse" if `win_rate` differs significantly from the baseline's, and otherwise None.
    """

    values: tuple[float, ...]
    cost: float
    battles: int
    wins: tuple[int, int]
    draws: int
    win_rate: float
    interval: ConfidenceInterval
    margin: float
    verdict: SweepVerdict


@dataclass(frozen=True, kw_only=True)
class Sweep(ExperimentResult):
    """The results of a parameter sweep, with the fields of `ExperimentResult`.

    Attributes:
        names: The names of the fleet and its opponent.
        paths: The normalized path of each parameter.
        present: Each parameter's value in the unedited fleet, or None if it is unset.
        values: The values tried for each parameter, in ascending order.
        points: One for each combination of values, with the last path changing fastest.
        baseline: The odds of the unedited fleet.
    """

    names: tuple[str, str]
    paths: tuple[str, ...]
    present: tuple[float | None, ...]
    values: tuple[tuple[float, ...], ...]
    points: tuple[SweepPoint, ...]
    baseline: Odds


def sweep(
    fleet: FleetSource,
    vary: Mapping[str, Iterable[float] | None],
    *,
    against: FleetSource | None = None,
    battles: int | None = None,
    precision: float | None = None,
    seed: int = 0,
    max_ticks: int | None = None,
    catalog: CatalogSource = None,
    scenario: ScenarioSource = None,
    workers: int | None = None,
    cluster: str | None = None,
    csv: StrPath | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Sweep:
    """Estimate a fleet's win rate for each value of one or two parameters, as if its file were edited.

    Args:
        fleet: A `Fleet`, a path, a built-in name or a dict.
        vary: Maps one or two dotted paths, such as "ships.raider.speed", to the values to try, or to None for seven
            multiples of the current value. The grid may have at most 2,500 points.
        against: The opponent, in any of the same forms. By default the unedited fleet.
        battles: The number of battles at each point, by default 200. With `precision`, the maximum.
        precision: Stop a point once its win rate's 95% interval is this narrow: 0.02 is ±1 percentage point.
        seed: The seed from which each battle's seed is derived, from 0 to 2**64 - 1.
        max_ticks: Each battle's time limit, at 20 ticks a second. By default the scenario's, or 12,000.
        catalog: Extra weapon, class and profile definitions: a `Catalog`, a path or a dict.
        scenario: A `Scenario`, a path, a built-in name or a dict. By default open space.
        workers: The number of threads or local processes, which never changes the result. By default one per core.
        cluster: A Dask scheduler's address, or "local" to use processes on this machine. By default threads.
        csv: A CSV file to write, with one row for each battle.
        overwrite: Whether to replace a file at `csv` that fleetsim did not write, or that has been edited.
        progress: Called with the number of battles done and the estimated total.

    Returns:
        The win rate at each point, and whether it differs significantly from the unedited fleet's.

    Raises:
        InputError: An argument, file, path or value is invalid, the scenario refuses a fleet, or `csv` or `cluster` is
            unusable.
        ConnectionError: The cluster failed during the run.
    """
    if len(vary) not in (1, 2):
        raise InputError(f"a sweep varies one or two parameters, not {len(vary)}")
    options = ExperimentOptions(
        battles=battles,
        precision=precision,
        seed=seed,
        max_ticks=max_ticks,
        catalog=catalog,
        scenario=scenario,
        workers=workers,
        cluster=cluster,
        csv=csv,
        overwrite=overwrite,
        progress=progress,
    )
    factory = MatchupFactory.from_options(options)
    document = load_fleet_document(fleet)
    original, _ = resolve_fleet(document, factory.catalog)
    opponent = original if against is None else load_fleet(against, catalog=factory.catalog)
    parameters = _find_parameters(original, vary)
    axes = [_build_axis(parameter, values) for parameter, values in zip(parameters, vary.values(), strict=True)]
    grid = _build_grid(axes)
    variants = [_build_variant(document, factory.catalog, parameters, values) for values in grid]
    current_values = tuple(parameter.value for parameter in parameters)
    baseline_index = next((index for index, values in enumerate(grid) if values == current_values), len(grid))
    if baseline_index == len(grid):
        variants.append(original)
    matchups = [factory.build_matchup(variant, opponent) for variant in variants]
    with open_estimator(matchups[0], DEFAULT_SWEEP_BATTLES, options) as estimator:
        pairings = estimator.estimate_odds(matchups)
        baseline = pairings[baseline_index]
        grid_pairings = pairings[: len(grid)]
        verdicts = _compare_with_baseline(grid_pairings, baseline)
        return Sweep(
            names=(original.name, opponent.name),
            paths=tuple(parameter.path for parameter in parameters),
            present=current_values,
            values=tuple(axes),
            points=tuple(map(_build_point, grid, grid_pairings, verdicts, strict=True)),
            baseline=baseline,
            **estimator.totals,
        )


def _find_parameters(fleet: Fleet, paths: Iterable[str]) -> list[FleetParameter]:
    parameters = [find_parameter(fleet, path) for path in paths]
    if len({parameter.path for parameter in parameters}) < len(parameters):
        raise InputError(f"{parameters[0].path} is given twice")
    return parameters


def _build_axis(parameter: FleetParameter, given_values: Iterable[float] | None) -> tuple[float, ...]:
    """Return the distinct values to try, in ascending order."""
    if given_values is None:
        values = _choose_default_values(parameter)
    elif isinstance(given_values, Iterable):
        values = [
            validate_float(value, parameter.path, -1e18, 1e18)
            for value in islice(given_values, limits.MAX_SWEEP_POINTS + 1)
        ]
    else:
        raise InputError(Fault(f"needs a list of values to try, not {type(given_values).__name__}", parameter.path))
    if not values:
        raise InputError(Fault("has no values to try", parameter.path))
    return tuple(sorted({round(value) if parameter.is_integer else value for value in values}))


def _choose_default_values(parameter: FleetParameter) -> list[float]:
    if not parameter.value:
        raise InputError(Fault("is 0 or unset, so it has no default values; specify the values to try", parameter.path))
    factors = _DEFAULT_FACTORS if parameter.term is None else _DEFAULT_WEIGHT_FACTORS
    values = [parameter.value if factor == 1 else float(f"{factor * parameter.value:.3g}") for factor in factors]
    return [min(max(value, parameter.minimum), parameter.maximum) for value in values]


def _build_grid(axes: Sequence[tuple[float, ...]]) -> list[tuple[float, ...]]:
    grid = list(islice(product(*axes), limits.MAX_SWEEP_POINTS + 1))
    if len(grid) > limits.MAX_SWEEP_POINTS:
        raise InputError(f"a sweep may have at most {limits.MAX_SWEEP_POINTS:,} points")
    return grid


def _build_variant(
    document: FleetDocument, catalog: Catalog, parameters: Sequence[FleetParameter], values: Sequence[float]
) -> Fleet:
    """Return the fleet with each parameter set to its value, and without any squadron whose count is then 0."""
    label = ", ".join(f"{value:g}" for value in values)
    file = f"{document.file} swept to {label}"
    content = document.content
    with add_error_location(file=file):
        for parameter, value in zip(parameters, values, strict=True):
            content, catalog = parameter.apply_value(content, catalog, value)
    top_level = normalize_keys(content)
    top_level["squadrons"] = [table for table in top_level["squadrons"] if normalize_keys(table).get("count") != 0]
    fleet, _ = resolve_fleet(document._replace(content=top_level, file=file), catalog)
    return fleet.with_name(f"{fleet.name[:150]} ({label})")


def _compare_with_baseline(pairings: Sequence[Odds], baseline: Odds) -> list[SweepVerdict]:
    """Return a verdict for each pairing. If no true win rate differs, the chance of any verdict is at most 5%."""
    tested_indices = [index for index, odds in enumerate(pairings) if odds is not baseline]
    p_values = [
        compute_p_value(pairings[index].wins[0], pairings[index].battles, baseline.wins[0], baseline.battles)
        for index in tested_indices
    ]
    verdicts: list[SweepVerdict] = [None] * len(pairings)
    for test_index in find_significant_indices(p_values):
        index = tested_indices[test_index]
        verdicts[index] = "better" if pairings[index].win_rate > baseline.win_rate else "worse"
    return verdicts


def _build_point(values: tuple[float, ...], odds: Odds, verdict: SweepVerdict) -> SweepPoint:
    return SweepPoint(
        values=values,
        cost=odds.costs[0],
        battles=odds.battles,
        wins=odds.wins,
        draws=odds.draws,
        win_rate=odds.win_rate,
        interval=odds.interval,
        margin=odds.margin,
        verdict=verdict,
    )
