"""The `tune` command."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import fleetsim
from fleetsim.cli.console import print_stderr
from fleetsim.cli.experiment_options import ClusterOption, PlotOption
from fleetsim.cli.experiment_tables import print_tuning
from fleetsim.cli.options import (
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
from fleetsim.experiments.defaults import DEFAULT_TUNE_BATTLES
from fleetsim.formatting import format_percent, to_slug
from fleetsim.storage.atomic_write import find_unused_path

if TYPE_CHECKING:
    from fleetsim.experiments.tuning.results import Generation

_COMMA_OUTSIDE_PARENTHESES = re.compile(r",(?![^()]*\))")


def run_tune(
    fleet_source: FleetArgument,
    opponents: Annotated[
        list[str] | None,
        Option(
            "--against",
            metavar="FLEET",
            help="An opposing fleet. Can be repeated.",
            show_default="earlier versions of the tuned fleet",
        ),
    ] = None,
    battle_budget: Annotated[
        int, Option("--battles", metavar="N", help="The number of battles that the search may use.")
    ] = DEFAULT_TUNE_BATTLES,
    freeze_texts: Annotated[
        list[str] | None,
        Option(
            "--freeze",
            metavar="NAME",
            help="Do not change this: weights, flight, new (add no conditions), a profile, a setting, a term, or "
            "one of those in one profile, as in hunter.nudge. Can be repeated.",
        ),
    ] = None,
    output_path: Annotated[
        Path | None,
        Option("--out", metavar="FILE", help="The tuned fleet file to write.", show_default="FLEET-tuned.toml"),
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
) -> None:
    """Search for better weights and flight settings.

    After an interruption, run the same command to resume.
    """
    validate_chart_path(chart_path, overwrite=overwrite)
    frozen_names = [name for text in freeze_texts or () for name in _COMMA_OUTSIDE_PARENTHESES.split(text)]
    with _print_resume_hint_on_interrupt(), show_progress("Tuning") as progress:

        def update_label(generation: Generation) -> None:
            progress.label = f"Tuning (candidates win {format_percent(generation.win_rate)})"

        tuning = fleetsim.tune(
            fleet_source,
            opponents or (),
            battles=battle_budget,
            freeze=frozen_names,
            out=output_path or _choose_output_path(fleet_source, overwrite=overwrite),
            on_generation=update_label,
            seed=seed,
            max_ticks=max_ticks,
            catalog=catalog,
            scenario=scenario,
            workers=workers,
            cluster=cluster,
            overwrite=overwrite,
            progress=progress,
        )
    note = None
    if unmeasured_count := len(tuning.unmeasured):
        parameter_count = len(tuning.worths) + unmeasured_count
        note = (
            f"Weights and settings not measured: {unmeasured_count:,} of {parameter_count:,}. "
            "Increase --battles to measure more."
        )
    output_result(tuning, print_tuning, chart_path, overwrite=overwrite, as_json=as_json, note=note)


@contextmanager
def _print_resume_hint_on_interrupt() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt, ConnectionError:
        print_stderr("Stopped. Run the same command to resume.")
        raise


def _choose_output_path(fleet_source: str, *, overwrite: bool) -> Path:
    """Return a path next to the fleet's file, or in the working directory. It is unused, unless `overwrite` is set."""
    if os.path.isfile(fleet_source) or "@" not in fleet_source:
        fleet_path = Path(fleet_source)
        profile_slug = ""
    else:
        file, _, profile = fleet_source.rpartition("@")
        fleet_path = Path(file)
        profile_slug = to_slug(profile) if profile else ""
    stem = "-".join(filter(None, (fleet_path.stem, profile_slug, "tuned")))
    path = fleet_path.parent / f"{stem}.toml"
    return path if overwrite else find_unused_path(path)
