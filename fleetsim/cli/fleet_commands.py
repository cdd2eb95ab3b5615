"""The commands that help to write a fleet file: `new`, `check` and `schema`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

import fleetsim
from fleetsim.cli.console import format_command, print_json, print_stderr, print_stdout
from fleetsim.cli.error_hints import format_fault
from fleetsim.cli.options import CatalogOption, ForceNewFileOption, JsonOption, ScenarioOption
from fleetsim.formatting import pluralize

if TYPE_CHECKING:
    from fleetsim.checks import Check


def run_new(
    output_path: Annotated[Path, Argument(metavar="FILE", help="The file to write.")] = Path("fleet.toml"),
    builtin_name: Annotated[
        str | None, Option("--like", metavar="FLEET", help="Start from a copy of this built-in fleet.")
    ] = None,
    overwrite: ForceNewFileOption = False,
) -> None:
    """Write a commented fleet file to edit."""
    path = fleetsim.new_fleet(output_path, like=builtin_name, overwrite=overwrite)
    print_stdout(f"Wrote {path}. Edit it, then try: {format_command('simulate', path, 'wolfpack', '--watch')}")


def run_check(
    files: Annotated[list[str], Argument(metavar="FILE", help="Fleets, catalogs, scenarios, maps or personalities.")],
    catalog_path: CatalogOption = None,
    scenario_source: ScenarioOption = None,
    as_json: JsonOption = False,
) -> None:
    """Validate files, and print each fleet's cost.

    The exit code is 2 if a file has an error, or the scenario rejects a fleet.
    """
    from fleetsim.checks import check_scenario

    catalog = fleetsim.load_catalog(catalog_path)
    scenario = fleetsim.load_scenario(scenario_source, catalog=catalog)
    checks = {file: fleetsim.check(file, catalog=catalog, scenario=scenario) for file in dict.fromkeys(files)}
    if scenario_source is not None and not (scenario_check := check_scenario(scenario, scenario_source)).ok:
        checks.setdefault(scenario_source, scenario_check)
    all_passed = all(check.ok for check in checks.values())
    for check in checks.values():
        for error in check.errors:
            print_stderr(f"error: {format_fault(error)}")
        if not as_json and (check.ok or check.fleet):
            _print_check(check)
    if as_json:
        print_json({"ok": all_passed, "files": [check.to_dict() for check in checks.values()]})
    raise Exit(0 if all_passed else 2)


def _print_check(check: Check) -> None:
    line = f"{check.file}: {'ok' if check.ok else 'rejected'}"
    if check.fleet:
        line += f" ({check.fleet.name}, {pluralize(check.fleet.ship_count, 'ship')}, cost {check.cost:,.12g})"
    print_stdout(line)
    for warning in check.warnings:
        print_stdout(f"warning: {format_fault(warning)}")


def load_fleets_with_warnings(
    sources: list[str], catalog_path: Path | None, scenario_source: str | None
) -> list[fleetsim.Fleet]:
    """Load fleets and print their warnings. The battle reports the errors that depend on sides and opponents."""
    from fleetsim.checks import check_entry
    from fleetsim.config.loader import load_fleet_document
    from fleetsim.config.scenario_loader import get_scenario_catalog
    from fleetsim.config.validation import FaultCollector

    scenario = fleetsim.load_scenario(scenario_source, catalog=catalog_path)
    catalog = get_scenario_catalog(scenario, catalog_path)
    checks = {}
    with FaultCollector() as faults:
        for source in dict.fromkeys(sources):
            if document := faults.try_call("", load_fleet_document, source):
                checks[source] = check_entry(document, scenario, catalog)
                for error in checks[source].errors:
                    faults.add(error)
    for check in checks.values():
        for warning in check.warnings:
            print_stderr(f"warning: {format_fault(warning)}")
    return [fleet for source in sources if (fleet := checks[source].fleet)]


def run_schema() -> None:
    """Print the JSON Schema of fleet files, for editors."""
    print(json.dumps(fleetsim.schema(), indent=2))
