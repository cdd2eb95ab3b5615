"""`odds`: estimate the win rate of one fleet against another."""

from fleetsim.arguments import Progress, StrPath
from fleetsim.config.catalog import CatalogSource
from fleetsim.config.loader import FleetSource
from fleetsim.config.scenario_loader import ScenarioSource
from fleetsim.experiments.defaults import DEFAULT_ODDS_BATTLES
from fleetsim.experiments.estimator import open_estimator
from fleetsim.experiments.matchup_factory import MatchupFactory
from fleetsim.experiments.options import ExperimentOptions
from fleetsim.experiments.results import Odds


def odds(
    a: FleetSource,
    b: FleetSource,
    *,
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
) -> Odds:
    """Simulate many battles between two fleets. `simulate` reproduces any of them from its seed.

    Args:
        a: The first fleet: a `Fleet`, a path, a built-in name or a dict.
        b: Its opponent, in any of the same forms.
        battles: The number of battles, by default 1,000. With `precision`, the maximum, by default 1,000,000,000.
        precision: Stop once the win rate's 95% interval is this narrow: 0.02 is ±1 percentage point.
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
        The first fleet's win rate with its interval, each side's mean losses, and three battles to replay.

    Raises:
        InputError: An argument or file is invalid, the scenario refuses a fleet, or `csv` or `cluster` is unusable.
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
    matchup = MatchupFactory.from_options(options).build_matchup(a, b)
    with open_estimator(matchup, DEFAULT_ODDS_BATTLES, options) as estimator:
        return estimator.estimate_odds([matchup])[0]
