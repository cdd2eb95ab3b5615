"""Find a scenario's file, parse it and resolve its names."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from fleetsim import limits
from fleetsim.arguments import StrPath, to_path
from fleetsim.config.catalog import (
    Catalog,
    CatalogSource,
    load_catalog,
    normalize_top_level,
    reject_fleet,
    reject_unknown_sections,
)
from fleetsim.config.document import read_document
from fleetsim.config.file_types import DEFINITION_SECTIONS
from fleetsim.config.fleet import Fleet
from fleetsim.config.loader import FleetDocument, resolve_fleet
from fleetsim.config.resources import builtin_scenarios, require_file
from fleetsim.config.scenario import OPEN_SPACE, Objective, Scenario, ScenarioSide, Terrain
from fleetsim.config.validation import FaultCollector, parse_table_list, validate_table
from fleetsim.errors import Fault, InputError, add_error_location

type ScenarioSource = Scenario | StrPath | Mapping[str, Any] | None

_INTERNAL_KEYS = {"definitions", "origin"}  # fields of `Scenario` that a file cannot set
_SIDE_FLEET_NAME = "own"  # of the squadrons that a scenario adds to a side; replays store it


@dataclass(frozen=True)
class _ScenarioOrigin:
    """What a scenario was loaded from, for applying another catalog. It does not affect the scenario's equality."""

    file: str = field(compare=False)
    outer: Catalog = field(compare=False)
    tables: dict[str, Any] = field(compare=False)  # its definitions and sides, with their names unresolved


def load_scenario(source: ScenarioSource, *, catalog: CatalogSource = None) -> Scenario:
    """Load and validate a scenario.

    Args:
        source: The path of a TOML or JSON file, a built-in name, a dict with the structure of a file, or a
            `Scenario`. None is open space.
        catalog: Extra weapon, class and profile definitions: a `Catalog`, a path or a dict. For a `Scenario`, it
            replaces the catalog that the scenario was loaded with.

    Returns:
        An immutable scenario.

    Raises:
        InputError: A file cannot be read or is invalid. `faults` lists every independent error.
    """
    if source is None or source is OPEN_SPACE:
        return OPEN_SPACE
    if isinstance(source, Scenario):
        return source if catalog is None else _apply_catalog(source, load_catalog(catalog))
    if isinstance(source, Mapping):
        return resolve_scenario(source, "scenario", "", load_catalog(catalog))
    name = os.fspath(to_path(source, "scenario"))
    path = require_file(name, builtin_scenarios(), "scenario")
    return resolve_scenario(read_document(path), name, path.stem, load_catalog(catalog))


def get_scenario_catalog(scenario: Scenario, catalog: CatalogSource) -> Catalog:
    """Return the definitions that a fleet can use in a scenario that `load_scenario` returned for `catalog`."""
    return load_catalog(scenario.definitions or catalog)


def resolve_scenario(document: object, file: str, default_name: str, outer: Catalog) -> Scenario:
    """Validate a parsed scenario, and resolve its names in its definitions and `outer`. `file` labels the faults."""
    with add_error_location(file=file), FaultCollector() as faults:
        top_level = normalize_top_level(document)
        reject_fleet(top_level, "this is a fleet; a scenario's own ships go in [[sides.squadrons]]")
        reject_unknown_sections(top_level, Scenario)
        if internal_keys := top_level.keys() & _INTERNAL_KEYS:
            raise InputError(Fault("unknown key", min(internal_keys)))
        catalog = outer.add_layer(top_level, faults)
        parse_terrain = partial(validate_table, Terrain)
        terrain = faults.try_call("", parse_table_list, top_level, "terrain", parse_terrain, limits.MAX_TERRAIN_PIECES)
        sides = faults.try_call(
            "", parse_table_list, top_level, "sides", partial(_parse_side, catalog), limits.MAX_SIDES
        )
        settings = {key: value for key, value in top_level.items() if key not in DEFINITION_SECTIONS}
        scenario = validate_table(
            Scenario, {"name": default_name, **settings, "terrain": terrain or (), "sides": sides or ()}
        )
        class_names = [
            faults.try_call("classes", catalog.ships.resolve_name, name, "ship class")
            for name in scenario.classes or ()
        ]
    classes = None if scenario.classes is None else tuple(class_names)
    tables = {key: _copy_containers(top_level[key]) for key in (*DEFINITION_SECTIONS, "sides") if key in top_level}
    origin = _ScenarioOrigin(file, outer, tables)
    return scenario.model_copy(update={"classes": classes, "definitions": catalog, "origin": origin})


def _apply_catalog(scenario: Scenario, catalog: Catalog) -> Scenario:
    origin = scenario.origin or _ScenarioOrigin("scenario", Catalog(), {})
    if catalog is origin.outer or catalog is scenario.definitions:
        return scenario
    return resolve_scenario(scenario.model_dump(exclude_none=True) | origin.tables, origin.file, "", catalog)


def _copy_containers(value: object) -> object:
    """Copy nested tables and lists, which the caller may change later. `deepcopy` rejects some mappings."""
    if isinstance(value, Mapping):
        return {key: _copy_containers(item) for key, item in value.items()}
    return [*map(_copy_containers, value)] if isinstance(value, list | tuple) else value


def _parse_side(catalog: Catalog, table: dict[str, Any]) -> ScenarioSide:
    with FaultCollector() as faults:
        if table.get("squadrons") is not None:
            table["squadrons"] = faults.try_call("", _parse_side_squadrons, table["squadrons"], catalog)
        parse_objective = partial(validate_table, Objective)
        objectives = faults.try_call("", parse_table_list, table, "objectives", parse_objective, limits.MAX_OBJECTIVES)
        return validate_table(ScenarioSide, table | {"objectives": objectives or ()})


def _parse_side_squadrons(value: object, catalog: Catalog) -> Fleet:
    """Parse a list of squadrons, as a file has, or a whole fleet, as `Scenario.to_dict` writes."""
    is_whole_fleet = isinstance(value, Mapping) and "squadrons" in value
    content = value if is_whole_fleet else {"squadrons": value}
    return resolve_fleet(FleetDocument(content, "", _SIDE_FLEET_NAME), catalog)[0]
