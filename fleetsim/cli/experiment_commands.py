"""The commands that estimate win rates: `odds`, `tournament`, `sweep` and `balance`."""

import re
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import fleetsim
from fleetsim import limits
from fleetsim.cli.console import format_command, print_stderr
from fleetsim.cli.experiment_options import ClusterOption, CsvOption, PlotOption, PrecisionOption, make_battles_option
from fleetsim.cli.experiment_tables import print_balance, print_odds, print_sweep, print_tournament
from fleetsim.cli.fleet_commands import load_fleets_with_warnings
from fleetsim.cli.options import (
    FLEET_HELP,
    CatalogOption,
    FleetArgument,
    ForceOption,
    JsonOption,
    MaxTicksOption,
    ScenarioOption,
    SeedOption,
    WorkersOption,
)
from fleetsim.cli.progress import show_progress
from fleetsim.cli.result_output import output_result, validate_chart_path
from fleetsim.errors import Fault, InputError
from fleetsim.experiments.defaults import (
    DEFAULT_BALANCE_BATTLES,
    DEFAULT_ODDS_BATTLES,
    DEFAULT_SWEEP_BATTLES,
    DEFAULT_TOURNAMENT_BATTLES,
)

if TYPE_CHECKING:
    from fleetsim import Odds
    from fleetsim.experiments.sweep import SweepPoint

DEFAULT_RANGE_POINT_COUNT = 7

# PATH=VALUES. The path may contain a comparison, such as `distance<=300`.
_ASSIGNMENT_PATTERN = re.compile(r"(.*[^<>=!])=([^=]*)", re.DOTALL)
_RANGE_PATTERN = re.compile(r"([^:]+):([^:]+)(?::\s*(\d{1,9}))?")  # FROM:TO or FROM:TO:COUNT


def run_odds(
    first_source: Annotated[str, Argument(metavar="A", help=FLEET_HELP)],
    second_source: Annotated[str, Argument(metavar="B", help="The opposing fleet.")],
    battle_count: Annotated[int | None, make_battles_option("The number of battles.", DEFAULT_ODDS_BATTLES)] = None,
    seed: SeedOption = 0,
    max_ticks: MaxTicksOption = None,
    catalog: CatalogOption = None,
    scenario: ScenarioOption = None,
    workers: WorkersOption = None,
    cluster: ClusterOption = None,
    chart_path: PlotOption = None,
    overwrite: ForceOption = False,
    as_json: JsonOption = False,
    precision: PrecisionOption = None,
    csv_path: CsvOption = None,
) -> None:
    """Estimate one fleet's win rate against another."""
    validate_chart_path(chart_path, overwrite=overwrite)
    sources = [first_source, second_source]
    first_fleet, second_fleet = load_fleets_with_warnings(sources, catalog, scenario)
    with show_progress("Simulating") as progress:
        odds = fleetsim.odds(
            first_fleet,
            second_fleet,
            battles=battle_count,
            seed=seed,
            max_ticks=max_ticks,
            catalog=catalog,
            scenario=scenario,
            workers=workers,
            cluster=cluster,
            precision=precision,
            csv=csv_path,
            overwrite=overwrite,
            progress=progress,
        )
    _print_duplicate_name_sources(odds.names, sources)
    _warn_if_imprecise([odds], precision)
    simulate_command = _format_simulate_command(sources, catalog, scenario, max_ticks)
    print_tables = partial(print_odds, simulate_command=simulate_command)
    output_result(odds, print_tables, chart_path, overwrite=overwrite, as_json=as_json)


def _format_simulate_command(
    sources: list[str], catalog: Path | None, scenario: str | None, max_ticks: int | None
) -> str:
    arguments = [*sources]
    for flag, value in {"--catalog": catalog, "--scenario": scenario, "--max-ticks": max_ticks}.items():
        if value is not None:
            arguments += [flag, str(value)]
    return format_command("simulate", *arguments)


def _print_duplicate_name_sources(names: Sequence[str], sources: Sequence[str]) -> None:
    """Print the source of each fleet that shares its name with another, and so may have a suffix such as `-2`."""
    duplicate_names = {base_name for name in names if (base_name := name.rpartition("-")[0]) in names}
    if len(names) == len(sources) == len(set(sources)):
        for name, source in zip(names, sources, strict=True):
            if duplicate_names & {name, name.rpartition("-")[0]}:
                print_stderr(f"{name} is {source}")


def _warn_if_imprecise(estimates: Iterable[Odds | SweepPoint], precision: float | None) -> None:
    max_width = max(estimate.interval[1] - estimate.interval[0] for estimate in estimates)
    if precision is not None and max_width > precision + 1e-12:
        print_stderr(
            f"warning: --battles was reached with an interval {max_width:.3g} wide; --precision is {precision:g}"
        )


def run_tournament(
    fleet_sources: Annotated[
        list[str] | None,
        Argument(
            metavar="FLEET",
            help="The fleets; by default the built-in ones. A single fleet is entered once with each profile.",
        ),
    ] = None,
    profiles: Annotated[
        list[str] | None,
        Option("--profile", metavar="NAME", help="Enter each fleet with this profile. Can be repeated."),
    ] = None,
    replay_directory: Annotated[
        Path | None,
        Option("--replays", metavar="DIR", help="Write the replay of each pairing's typical battle to this directory."),
    ] = None,
    battle_count: Annotated[
        int | None, make_battles_option("The number of battles in each pairing.", DEFAULT_TOURNAMENT_BATTLES)
    ] = None,
    seed: SeedOption = 0,
    max_ticks: MaxTicksOption = None,
    catalog: CatalogOption = None,
    scenario: ScenarioOption = None,
    workers: WorkersOption = None,
    cluster: ClusterOption = None,
    chart_path: PlotOption = None,
    overwrite: ForceOption = False,
    as_json: JsonOption = False,
    precision: PrecisionOption = None,
    csv_path: CsvOption = None,
) -> None:
    """Rate fleets or profiles in a round robin."""
    validate_chart_path(chart_path, overwrite=overwrite)
    with show_progress("Simulating") as progress:
        tournament = fleetsim.tournament(
            *fleet_sources or (),
            profiles=profiles or (),
            replays=replay_directory,
            battles=battle_count,
            seed=seed,
            max_ticks=max_ticks,
            catalog=catalog,
            scenario=scenario,
            workers=workers,
            cluster=cluster,
            precision=precision,
            csv=csv_path,
            overwrite=overwrite,
            progress=progress,
        )
    for fleet in tournament.excluded:
        print_stderr(f"{fleet.name} is excluded, because the scenario rejects it: {fleet.reason}")
    _print_duplicate_name_sources(tournament.names, fleet_sources or [])
    _warn_if_imprecise(tournament.pairings, precision)
    output_result(tournament, print_tournament, chart_path, overwrite=overwrite, as_json=as_json)


def run_sweep(
    fleet_source: FleetArgument,
    axis_texts: Annotated[
        list[str],
        Option(
            "--vary",
            metavar="PATH[=VALUES]",
            help="A parameter to vary. Give it once or twice. VALUES is a list, as in ships.raider.speed=100,150,200, "
            "or FROM:TO:COUNT, as in profiles.hunter.weights.damaged=0:4:9. A path alone, as in "
            "squadrons.pack.count, tries values around the current one.",
        ),
    ],
    opponents: Annotated[
        list[str] | None,
        Option("--against", metavar="FLEET", help="The opposing fleet.", show_default="the unedited fleet"),
    ] = None,
    battle_count: Annotated[
        int | None, make_battles_option("The number of battles at each point.", DEFAULT_SWEEP_BATTLES)
    ] = None,
    seed: SeedOption = 0,
    max_ticks: MaxTicksOption = None,
    catalog: CatalogOption = None,
    scenario: ScenarioOption = None,
    workers: WorkersOption = None,
    cluster: ClusterOption = None,
    chart_path: PlotOption = None,
    overwrite: ForceOption = False,
    as_json: JsonOption = False,
    precision: PrecisionOption = None,
    csv_path: CsvOption = None,
) -> None:
    """Estimate win rates as one or two fleet parameters vary."""
    validate_chart_path(chart_path, overwrite=overwrite)
    if opponents and len(opponents) > 1:
        raise InputError(Fault(f"is given {len(opponents)} times, but a sweep has one opponent", "--against"))
    values_by_path = dict(map(_parse_axis, axis_texts))
    if len(values_by_path) < len(axis_texts):
        raise InputError(Fault("the same path is given twice", "--vary"))
    with show_progress("Simulating") as progress:
        sweep = fleetsim.sweep(
            fleet_source,
            values_by_path,
            against=opponents[0] if opponents else None,
            battles=battle_count,
            seed=seed,
            max_ticks=max_ticks,
            catalog=catalog,
            scenario=scenario,
            workers=workers,
            cluster=cluster,
            precision=precision,
            csv=csv_path,
            overwrite=overwrite,
            progress=progress,
        )
    _warn_if_imprecise(sweep.points, precision)
    output_result(sweep, print_sweep, chart_path, overwrite=overwrite, as_json=as_json)


def _parse_axis(text: str) -> tuple[str, list[float] | None]:
    """Parse one `--vary` as a path and its values, which are None if only a path is given."""
    if not (assignment := _ASSIGNMENT_PATTERN.fullmatch(text)):
        return text, None
    path, values_text = assignment.groups()
    try:
        return path, _parse_values(values_text)
    except ValueError, ZeroDivisionError:
        cause = (
            f"the values must be a list such as 1,2,5, or FROM:TO:COUNT with a COUNT of at least 2, not '{values_text}'"
        )
        raise InputError(Fault(cause, "--vary")) from None


def _parse_values(text: str) -> list[float]:
    if not (match := _RANGE_PATTERN.fullmatch(text)):
        return [float(value) for value in text.split(",")]
    first = float(match[1])
    last = float(match[2])
    requested_count = int(match[3] or DEFAULT_RANGE_POINT_COUNT)
    count = min(requested_count, limits.MAX_SWEEP_POINTS + 1)  # bounds the memory; `sweep` still rejects it
    return [float(f"{first + (last - first) * index / (count - 1):.6g}") for index in range(count)]


def run_balance(
    class_names: Annotated[
        list[str] | None,
        Argument(
            metavar="CLASS",
            help="The ship classes; by default the catalog's, or the built-in ones. "
            "A single class is compared with all the others.",
        ),
    ] = None,
    budget: Annotated[
        float | None,
        Option(
            "--budget",
            metavar="COST",
            help="The approximate total cost of each side.",
            show_default="4 times the highest class cost, or 24 times the median if that is more",
        ),
    ] = None,
    profile: Annotated[str, Option("--profile", metavar="NAME", help="The profile of every ship.")] = "balanced",
    battle_count: Annotated[
        int | None, make_battles_option("The number of battles in each pairing at equal cost.", DEFAULT_BALANCE_BATTLES)
    ] = None,
    seed: SeedOption = 0,
    max_ticks: MaxTicksOption = None,
    catalog: CatalogOption = None,
    scenario: ScenarioOption = None,
    workers: WorkersOption = None,
    cluster: ClusterOption = None,
    chart_path: PlotOption = None,
    overwrite: ForceOption = False,
    as_json: JsonOption = False,
    precision: PrecisionOption = None,
    csv_path: CsvOption = None,
) -> None:
    """Compare ship classes, and find their break-even costs."""
    validate_chart_path(chart_path, overwrite=overwrite)
    with show_progress("Simulating") as progress:
        balance = fleetsim.balance(
            *class_names or (),
            budget=budget,
            profile=profile,
            battles=battle_count,
            seed=seed,
            max_ticks=max_ticks,
            catalog=catalog,
            scenario=scenario,
            workers=workers,
            cluster=cluster,
            precision=precision,
            csv=csv_path,
            overwrite=overwrite,
            progress=progress,
        )
    output_result(balance, print_balance, chart_path, overwrite=overwrite, as_json=as_json)
