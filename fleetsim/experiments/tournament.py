"""`tournament`: a round robin of fleets, or of one fleet with several profiles."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from fleetsim import limits
from fleetsim.arguments import Progress, StrPath, to_path
from fleetsim.battle.battle import Battle
from fleetsim.battle.simulation import simulate
from fleetsim.config.catalog import Catalog, CatalogSource
from fleetsim.config.fleet import Fleet
from fleetsim.config.loader import FleetSource, load_fleet, load_fleet_document, resolve_fleet
from fleetsim.config.matchup import Matchup
from fleetsim.config.resources import builtin_fleets
from fleetsim.config.scenario_loader import ScenarioSource
from fleetsim.errors import Fault, InputError
from fleetsim.experiments.confidence_intervals import ConfidenceInterval
from fleetsim.experiments.defaults import DEFAULT_TOURNAMENT_BATTLES
from fleetsim.experiments.estimator import open_estimator
from fleetsim.experiments.executor import derive_battle_seeds
from fleetsim.experiments.matchup_factory import MatchupFactory
from fleetsim.experiments.options import ExperimentOptions
from fleetsim.experiments.ratings import build_pairwise_matrices, find_cycles, fit_bradley_terry
from fleetsim.experiments.results import ExperimentResult, Odds
from fleetsim.names import deduplicate_names
from fleetsim.storage.atomic_write import check_directory_writable


@dataclass(frozen=True)
class TournamentStanding:
    """One entrant's results over all its pairings.

    Attributes:
        name: The entrant's name.
        wins: The number of battles won.
        draws: The number of battles drawn.
        losses: The number of battles lost.
        rating: The Bradley–Terry rating, on the Elo scale. The entrants' mean is 0.
        interval: The 95% interval of `rating`.
    """

    name: str
    wins: int
    draws: int
    losses: int
    rating: float
    interval: ConfidenceInterval


@dataclass(frozen=True)
class ExcludedFleet:
    """A built-in fleet that the scenario refuses.

    Attributes:
        name: The fleet's built-in name.
        reason: The first error.
    """

    name: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class Tournament(ExperimentResult):
    """The results of a round robin, with the fields of `ExperimentResult`.

    Attributes:
        names: The entrants' names, in the order given.
        standings: Each entrant's totals and rating, highest rating first.
        win_rates: The win rate of each row against each column, in the order of `names`. The diagonal is None.
        cycles: Sequences of names in which each significantly beats the next, and the last beats the first.
        pairings: The odds of each pair or, if the scenario has sides, of each side order.
        replays: The path of each pairing's typical battle, if the `replays` argument was given.
        excluded: The built-in fleets that the scenario refused, if no fleets were given.
    """

    names: tuple[str, ...]
    standings: tuple[TournamentStanding, ...]
    win_rates: tuple[tuple[float | None, ...], ...]
    cycles: tuple[tuple[str, ...], ...]
    pairings: tuple[Odds, ...]
    replays: tuple[str, ...]
    excluded: tuple[ExcludedFleet, ...]


def tournament(
    *fleets: FleetSource,
    profiles: Sequence[str] = (),
    replays: StrPath | None = None,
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
) -> Tournament:
    """Simulate battles between every pair of fleets, and rate the fleets.

    Args:
        *fleets: Each is a `Fleet`, a path, a built-in name or a dict. By default the built-in fleets that the scenario
            accepts. There must be from 2 to 64 entrants.
        profiles: Enter each fleet once with each of these profiles on all its squadrons. For a single fleet, the
            default is every profile that it can name.
        replays: A directory in which to record each pairing's typical battle.
        battles: The number of battles in each pairing, by default 200. With `precision`, the maximum.
        precision: Stop a pairing once its win rate's 95% interval is this narrow: 0.02 is ±1 percentage point.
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
        The standings, the odds of every pairing, and any cycles.

    Raises:
        InputError: An argument or file is invalid, the scenario refuses one of `fleets`, or `replays`, `csv` or
            `cluster` is unusable.
        ConnectionError: The cluster failed during the run.
    """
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
    sources, excluded = (fleets, ()) if fleets else _select_legal_builtins(factory)
    entrants = _load_entrants(sources, [profiles] if isinstance(profiles, str) else profiles, factory.catalog)
    names = tuple(entrant.name for entrant in entrants)
    matchups = [matchup for pair in combinations(entrants, 2) for matchup in factory.build_side_orders(*pair)]
    if replays is not None:
        check_directory_writable(to_path(replays, "replays"))
    with open_estimator(matchups[0], DEFAULT_TOURNAMENT_BATTLES, options) as estimator:
        # The ratings treat pairings as independent evidence, so no two may share their seeds.
        batch_seeds = derive_battle_seeds(estimator.seed, 0, len(matchups)).tolist()
        pairings = estimator.estimate_odds(matchups, batch_seeds=batch_seeds)
        totals = estimator.totals
        win_rates, sample_sizes = build_pairwise_matrices(len(entrants), factory.combine_side_orders(pairings))
        ratings, half_widths = fit_bradley_terry(win_rates, sample_sizes)  # inside the block, where BLAS has one thread
    return Tournament(
        names=names,
        standings=_build_standings(names, pairings, ratings, half_widths),
        win_rates=tuple(map(tuple, np.where(sample_sizes > 0, win_rates, np.array(None)).tolist())),
        cycles=tuple(tuple(names[index] for index in cycle) for cycle in find_cycles(win_rates, sample_sizes)),
        pairings=tuple(pairings),
        replays=() if replays is None else _record_typical_battles(matchups, pairings, replays),
        excluded=excluded,
        **totals,
    )


def _select_legal_builtins(factory: MatchupFactory) -> tuple[Sequence[FleetSource], tuple[ExcludedFleet, ...]]:
    """Return the built-in fleets that the scenario accepts on both sides, and those that it refuses."""
    paths = builtin_fleets()
    # An invalid `max_ticks` must raise its error here, rather than exclude every fleet.
    Matchup.from_sources(tuple(paths.values())[:2], max_ticks=factory.max_ticks)
    legal_paths = []
    excluded = []
    faults: list[Fault] = []
    for name, path in paths.items():
        try:
            Battle(factory.build_matchup(path, path))
        except InputError as error:
            excluded.append(ExcludedFleet(name, error.faults[0].cause))
            faults += error.faults
        else:
            legal_paths.append(path)
    if len(legal_paths) < 2:
        raise InputError("the scenario accepts fewer than 2 built-in fleets", *dict.fromkeys(faults))
    return legal_paths, tuple(excluded)


def _load_entrants(sources: Sequence[FleetSource], profiles: Sequence[str], catalog: Catalog) -> list[Fleet]:
    """Return each fleet once for each profile, with unique names."""
    if len(sources) == 1 and not profiles:
        _, fleet_catalog = resolve_fleet(load_fleet_document(sources[0]), catalog)
        profiles = list(fleet_catalog.profiles)
    profile_overrides = list[str | None](profiles) or [None]
    entrant_count = len(sources) * len(profile_overrides)
    if not 2 <= entrant_count <= limits.MAX_ROUND_ROBIN_ENTRIES:
        raise InputError(
            f"a tournament needs from 2 to {limits.MAX_ROUND_ROBIN_ENTRIES} entrants "
            f"(fleets times profiles), not {entrant_count}"
        )
    fleets = [
        load_fleet(source, catalog=catalog, profile=profile) for source in sources for profile in profile_overrides
    ]
    names = deduplicate_names(fleet.name for fleet in fleets)
    return [fleet.with_name(name) for fleet, name in zip(fleets, names, strict=True)]


def _build_standings(
    names: Sequence[str], pairings: Sequence[Odds], ratings: NDArray[np.float64], half_widths: NDArray[np.float64]
) -> tuple[TournamentStanding, ...]:
    wins = Counter[str]()
    draws = Counter[str]()
    losses = Counter[str]()
    for odds in pairings:
        for side, name in enumerate(odds.names):
            wins[name] += odds.wins[side]
            draws[name] += odds.draws
            losses[name] += odds.wins[1 - side]
    standings = []
    for name, rating, half_width in zip(names, ratings.tolist(), half_widths.tolist(), strict=True):
        interval = (round(rating - half_width, 1), round(rating + half_width, 1))
        standings.append(TournamentStanding(name, wins[name], draws[name], losses[name], round(rating, 1), interval))
    return tuple(sorted(standings, key=lambda standing: -standing.rating))


def _record_typical_battles(
    matchups: Sequence[Matchup], pairings: Sequence[Odds], directory: StrPath
) -> tuple[str, ...]:
    """Record each pairing's typical battle in `directory`, and return the replays' paths."""
    destination = os.path.join(directory, "")  # the trailing separator marks it as a directory
    paths = []
    for matchup, odds in zip(matchups, pairings, strict=True):
        result = simulate(
            *matchup.fleets,
            seed=odds.typical.seed,
            max_ticks=matchup.max_ticks,
            scenario=matchup.scenario,
            replay=destination,
        )
        paths.append(str(result.replay))
    return tuple(paths)
