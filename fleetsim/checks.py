"""`check`: detect a file's type and run the matching validator."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from fleetsim.battle.preflight import predict_fleet_refusals, predict_scenario_refusals
from fleetsim.config.catalog import Catalog, CatalogSource, extend_catalog, load_catalog, normalize_top_level
from fleetsim.config.entry_rules import compute_entry_cost, find_rule_violations
from fleetsim.config.file_types import detect_file_type
from fleetsim.config.fleet import Fleet
from fleetsim.config.lint import find_warnings
from fleetsim.config.loader import FleetDocument, FleetSource, load_fleet_document, read_fleet_document, resolve_fleet
from fleetsim.config.resources import builtin_scenarios, find_file
from fleetsim.config.scenario import Scenario
from fleetsim.config.scenario_loader import ScenarioSource, get_scenario_catalog, load_scenario, resolve_scenario
from fleetsim.config.validation import validate_table
from fleetsim.errors import Fault, InputError, add_error_location


@dataclass(frozen=True)
class Check:
    """The result of validating one file.

    Attributes:
        file: The file's path or built-in name, or a label for a dict.
        errors: The problems that prevent its use.
        warnings: Valid content that is probably a mistake.
        fleet: The loaded fleet. None if the file could not be loaded, or is not a fleet.
        cost: The fleet's cost as the scenario counts it, or None if `fleet` is None.
    """

    file: str
    errors: tuple[Fault, ...] = ()
    warnings: tuple[Fault, ...] = ()
    fleet: Fleet | None = None
    cost: float | None = None

    @property
    def ok(self) -> bool:
        """Whether there are no errors."""
        return not self.errors

    def to_dict(self) -> dict[str, Any]:
        """Convert the result to JSON-compatible data.

        Returns:
            One entry of the `files` that `fleetsim check --json` prints.
        """
        entry: dict[str, Any] = {"file": self.file, "ok": self.ok}
        if self.fleet is not None:
            entry |= {"name": self.fleet.name, "ships": self.fleet.ship_count, "cost": self.cost}
        return entry | {"errors": [*map(asdict, self.errors)], "warnings": [*map(asdict, self.warnings)]}


def check(source: FleetSource, *, catalog: CatalogSource = None, scenario: ScenarioSource = None) -> Check:
    """Validate a fleet, catalog, scenario, map or personality. Its errors are returned, not raised.

    Args:
        source: A path, a built-in name, a dict or a `Fleet`. Its type is detected from its content.
        catalog: Extra weapon, class and profile definitions: a `Catalog`, a path or a dict.
        scenario: The scenario that a fleet must be able to enter: a `Scenario`, a path, a built-in name or a dict.
            It causes an error only if it would reject the fleet on every side, even against itself.

    Returns:
        The errors and warnings, and for a fleet its cost.

    Raises:
        InputError: `catalog` or `scenario` is invalid.
    """
    loaded_catalog = load_catalog(catalog)
    scenario = load_scenario(scenario, catalog=None if catalog is None else loaded_catalog)
    try:
        document = _load_document(source)
        file_type = detect_file_type(document.content)
        label = file_type if isinstance(source, Mapping) else document.file  # a dict has no file name
        match file_type:
            case "fleet":
                return _check_fleet(document, scenario, get_scenario_catalog(scenario, loaded_catalog))
            case "catalog":
                return _check_catalog(document, get_scenario_catalog(scenario, loaded_catalog))
            case "scenario":
                return check_scenario(resolve_scenario(document.content, label, "", loaded_catalog), label)
            case "map":
                return _check_map(document.content, label, loaded_catalog)
            case "personality":
                return _check_personality(document.content, label, loaded_catalog)
            case "orders":
                raise InputError(Fault("these are orders, which are checked when their turn is played", file=label))
    except InputError as error:
        return Check(error.faults[0].file, errors=error.faults)


def check_scenario(scenario: Scenario, file: str) -> Check:
    """Check that `scenario` accepts some fleet on each side. Errors and warnings are attributed to `file`."""
    errors, warnings = predict_scenario_refusals(scenario)
    return Check(file, _assign_file(errors, file), _assign_file(warnings, file))


def check_entry(document: FleetDocument, scenario: Scenario, catalog: Catalog) -> Check:
    """Check a fleet's file and the scenario's entry rules, which is all that does not depend on the battle."""
    try:
        fleet, fleet_catalog = resolve_fleet(document, catalog)
    except InputError as error:
        return Check(error.faults[0].file, errors=error.faults)
    errors = _assign_file(find_rule_violations(fleet, scenario), document.file)
    warnings = _assign_file(find_warnings(document, fleet, fleet_catalog, scenario), document.file)
    return Check(document.file, errors, warnings, fleet, compute_entry_cost(fleet, scenario))


def _check_fleet(document: FleetDocument, scenario: Scenario, catalog: Catalog) -> Check:
    entry_check = check_entry(document, scenario, catalog)
    if entry_check.fleet is None:
        return entry_check
    errors, warnings = predict_fleet_refusals(entry_check.fleet, scenario)
    return replace(
        entry_check,
        errors=entry_check.errors + _assign_file(errors, document.file),
        warnings=entry_check.warnings + _assign_file(warnings, document.file),
    )


def _check_catalog(document: FleetDocument, base_catalog: Catalog) -> Check:
    extend_catalog(base_catalog, document.content, document.file)
    warning = Fault("has no [[squadrons]], so it can be used only as a catalog", file=document.file)
    return Check(document.file, warnings=(warning,))


def _check_map(content: object, file: str, catalog: Catalog) -> Check:
    from fleetsim.campaign.config_builder import build_config

    try:
        with add_error_location(file=file):
            table = normalize_top_level(content)
        build_config(table, side_count=None, players=[], difficulty=None, catalog=catalog, seed=0, map_overrides={})
    except InputError as error:
        return Check(file, errors=_assign_file(error.faults, file))
    return Check(file)


def _check_personality(content: object, file: str, catalog: Catalog) -> Check:
    """Check a personality. A class that `catalog` lacks is only a warning, since a map can define it."""
    from fleetsim.campaign.config import resolve_personality
    from fleetsim.campaign.config_builder import load_campaign_catalog
    from fleetsim.campaign.schema import Personality

    with add_error_location(file=file):
        table = normalize_top_level(content)
        validate_table(Personality, table)
    try:
        resolve_personality(table, load_campaign_catalog(catalog).ships)
    except InputError as error:
        warnings = [replace(fault, cause=f"unless the map defines it, {fault.cause}") for fault in error.faults]
        return Check(file, warnings=_assign_file(warnings, file))
    return Check(file)


def _load_document(source: FleetSource) -> FleetDocument:
    """Load as `load_fleet_document` does, but also accept the name of a built-in scenario, map or personality."""
    try:
        return load_fleet_document(source)
    except InputError:
        if not isinstance(source, str) or os.path.isfile(source):
            raise
        from fleetsim.campaign.config_builder import list_builtin_maps, list_builtin_personalities

        path = find_file(source, builtin_scenarios() | list_builtin_maps() | list_builtin_personalities())
        if path is None:
            raise
        return read_fleet_document(path, source, None)


def _assign_file(faults: Iterable[Fault], file: str) -> tuple[Fault, ...]:
    """Attribute `faults` to `file`, and remove duplicates."""
    return tuple(dict.fromkeys(replace(fault, file=file) for fault in faults))
