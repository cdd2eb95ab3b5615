"""The commands that simulate one battle: `demo` and `simulate`."""

import os
from operator import attrgetter
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import fleetsim
from fleetsim.cli.console import format_command, print_json, print_stderr, print_stdout, print_table
from fleetsim.cli.fleet_commands import load_fleets_with_warnings
from fleetsim.cli.options import (
    FLEET_HELP,
    CatalogOption,
    ForceOption,
    JsonOption,
    MaxTicksOption,
    ScenarioOption,
    SeedOption,
    WorkersOption,
)
from fleetsim.cli.progress import show_progress
from fleetsim.cli.replay_commands import run_watch
from fleetsim.errors import InputError
from fleetsim.result import Result

REPLAY_DIRECTORY = f"replays{os.sep}"
DEMO_FLEETS = ["vanguard", "hammer"]
_SIDE_ATTRIBUTE_BY_HEADING = {
    "side": "name",
    ">ships": "ships",
    ">survivors": "survivors",
    ">fled": "fled",
    ">hull left": "hull",
    ">shots": "shots",
    ">hits": "hits",
    ">damage dealt": "damage_dealt",
    ">damage taken": "damage_taken",
}


def run_demo(seed: SeedOption = 0) -> None:
    """Simulate an example battle and play its replay."""
    print_stderr(f"Running: {format_command('simulate', *DEMO_FLEETS, '--seed', seed, '--watch')}")
    run_simulate(DEMO_FLEETS, seed=seed, should_watch=True)


def run_simulate(
    fleet_sources: Annotated[list[str], Argument(metavar="FLEET", help=f"2 to 8 fleets. {FLEET_HELP}")],
    seed: SeedOption = 0,
    max_ticks: MaxTicksOption = None,
    catalog: CatalogOption = None,
    scenario: ScenarioOption = None,
    output_path: Annotated[
        str | None,
        Option(
            "--out",
            metavar="FILE",
            help="The replay file to write, or a directory for it.",
            show_default=REPLAY_DIRECTORY,
        ),
    ] = None,
    skip_replay: Annotated[bool, Option("--no-replay", help="Do not record a replay.")] = False,
    frame_stride: Annotated[
        int | None,
        Option(
            "--frame-stride", metavar="N", help="Ticks between recorded frames.", show_default="1 for up to 2,000 ships"
        ),
    ] = None,
    should_watch: Annotated[bool, Option("--watch", help="Play the replay afterward.")] = False,
    workers: WorkersOption = None,
    overwrite: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Simulate one battle and record its replay."""
    if skip_replay and (output_path or should_watch):
        flag = "--out" if output_path else "--watch"
        raise InputError(f"{flag} needs a replay, so it cannot be used with --no-replay")
    with show_progress("Simulating") as progress:
        result = fleetsim.simulate(
            *load_fleets_with_warnings(fleet_sources, catalog, scenario),
            catalog=catalog,
            scenario=scenario,
            seed=seed,
            max_ticks=max_ticks,
            replay=None if skip_replay else output_path or REPLAY_DIRECTORY,
            overwrite=overwrite,
            frame_stride=frame_stride,
            workers=workers,
            progress=progress,
        )
    if as_json:
        print_json(result.to_dict())
    else:
        _print_result(result)
    if should_watch and result.replay:
        run_watch(Path(result.replay))


def _print_result(result: Result) -> None:
    print_stdout(f"{result.headline} after {result.duration:g} s (seed {result.seed}, digest {result.digest}).")
    print_stdout()
    get_row = attrgetter(*_SIDE_ATTRIBUTE_BY_HEADING.values())
    print_table(_SIDE_ATTRIBUTE_BY_HEADING, map(get_row, result.sides))
    if result.replay:
        print_stdout()
        print_stdout(f"To watch it: {format_command('watch', result.replay)}")
