"""Find a fleet's file, parse it and resolve its names."""

import os
from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import Field

from fleetsim import limits
from fleetsim.arguments import StrPath
from fleetsim.config.catalog import (
    Catalog,
    CatalogSource,
    CatalogTopLevel,
    load_catalog,
    normalize_top_level,
    reject_unknown_sections,
)
from fleetsim.config.definition_table import DefinitionTable
from fleetsim.config.definitions import Definition, Profile
from fleetsim.config.document import read_document_and_text
from fleetsim.config.fields import MAX_DESCRIPTION_LENGTH
from fleetsim.config.file_types import CAMPAIGN_FILE_TYPES, detect_file_type
from fleetsim.config.fleet import Fleet, Squadron
from fleetsim.config.orders import CHASE_ORDER, SquadronOrder
from fleetsim.config.resources import builtin_fleets, find_file, list_builtin_drills, require_file
from fleetsim.config.validation import DependencyError, FaultCollector, check_length, validate_table
from fleetsim.errors import Fault, InputError, add_error_location
from fleetsim.names import deduplicate_names, format_names, normalize_keys, normalize_name

type FleetSource = Fleet | StrPath | Mapping[str, Any]

_PROFILE_ONLY_KEYS = Profile.model_fields.keys() - Definition.model_fields.keys()


class FleetDocument(NamedTuple):
    """A fleet that has been parsed but not validated."""

    content: object
    file: str  # labels its faults
    default_name: str
    profile: str | None = None  # replaces the profile of every squadron
    toml_text: str | None = None  # set if it was read from a TOML file


class FleetTopLevel(CatalogTopLevel):
    """The top-level keys of a fleet file. Its sections and squadrons are validated separately."""

    description: str = Field("", max_length=MAX_DESCRIPTION_LENGTH)
    squadrons: Any = Field(default_factory=list)


def load_fleet(source: FleetSource, *, catalog: CatalogSource = None, profile: str | None = None) -> Fleet:
    """Load and validate a fleet.

    Args:
        source: The path of a TOML or JSON file, a built-in name, a dict with the structure of a file, or a `Fleet`.
            A path or a name can end in `@profile`, which has the effect of `profile`.
        catalog: Extra weapon, class and profile definitions: a `Catalog`, a path or a dict. A `Fleet` already holds
            every definition that it uses, so a catalog changes none of them.
        profile: The name of a profile to assign to every squadron.

    Returns:
        An immutable fleet that holds every definition that its squadrons use.

    Raises:
        InputError: A file cannot be read or is invalid. `faults` lists every independent error.
    """
    if isinstance(source, Fleet) and profile is None:
        return source
    fleet_document = load_fleet_document(source)
    fleet_document = fleet_document._replace(profile=profile or fleet_document.profile)
    return resolve_fleet(fleet_document, load_catalog(catalog))[0]


def load_fleet_document(source: FleetSource) -> FleetDocument:
    """Find and parse `source`. An `@` in it introduces a profile, unless the whole of it names a file."""
    if isinstance(source, Fleet):
        source = source.to_dict()
    if isinstance(source, Mapping):
        return FleetDocument(source, "fleet", "Fleet")
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"a fleet is a path, a built-in name or a dict, not {type(source).__name__}")
    argument = os.fspath(source)
    name, _, profile = argument.rpartition("@")
    builtins = builtin_fleets() | list_builtin_drills()
    if not name or find_file(argument, builtins):
        return read_fleet_document(require_file(argument, builtins, "fleet"), argument, None)
    return read_fleet_document(require_file(name, builtins, "fleet"), name, profile)


def read_fleet_document(path: Path, file: str, profile: str | None) -> FleetDocument:
    """Parse the file at `path`. `file` is the name by which the user gave it."""
    content, toml_text = read_document_and_text(path)
    return FleetDocument(content, file, path.stem, profile, toml_text)


def resolve_fleet(fleet_document: FleetDocument, outer: Catalog) -> tuple[Fleet, Catalog]:
    """Validate a fleet and resolve its names. Return it, and `outer` with the fleet's definitions added."""
    with add_error_location(file=fleet_document.file):
        top_level = normalize_top_level(fleet_document.content)
        if detect_file_type(top_level) in CAMPAIGN_FILE_TYPES:
            raise InputError("this is not a fleet, but a campaign file")
        reject_unknown_sections(top_level, FleetTopLevel)
        with FaultCollector() as faults:
            header = faults.try_call("", validate_table, FleetTopLevel, top_level)
            catalog = outer.add_layer(top_level, faults)
            profile = fleet_document.profile
            if profile is not None:
                profile = faults.try_call(f"@{profile}", catalog.profiles.resolve_name, profile, "profile")
            if header is None and "squadrons" not in top_level:  # probably misspelled, and so already reported
                raise DependencyError
            squadrons = _parse_squadrons(top_level.get("squadrons", ()), catalog)
        assert header is not None
        name = header.name.strip() or fleet_document.default_name
        if profile is not None:
            squadrons = [squadron.model_copy(update={"profile": profile}) for squadron in squadrons]
            name = f"{name}@{profile}"[-limits.MAX_NAME_LENGTH :]
        table = {"name": name, "description": header.description, "squadrons": squadrons}
        return validate_table(Fleet, table | _select_definitions(squadrons, catalog)), catalog


def _select_definitions(squadrons: list[Squadron], catalog: Catalog) -> dict[str, Any]:
    """Return the sections of a fleet, with only the definitions that `squadrons` use."""
    ships = _select_section("ships", catalog.ships, [squadron.ship for squadron in squadrons])
    weapons = _select_section("weapons", catalog.weapons, [name for ship in ships.values() for name in ship.weapons])
    profiles = _select_section("profiles", catalog.profiles, [squadron.profile for squadron in squadrons])
    return {"weapons": weapons, "ships": ships, "profiles": profiles}


def _select_section[Value](section: str, table: DefinitionTable[Value], names: list[str]) -> dict[str, Value]:
    unique_names = dict.fromkeys(names)
    if len(unique_names) > limits.MAX_DEFINITIONS:
        cause = f"the squadrons use {len(unique_names):,} definitions, over the limit of {limits.MAX_DEFINITIONS:,}"
        raise InputError(Fault(cause, section))
    try:
        return {name: table[name] for name in unique_names}
    except KeyError:  # the scenario that these squadrons belong to has an invalid definition
        raise DependencyError from None


def _parse_squadrons(tables: object, catalog: Catalog) -> list[Squadron]:
    with add_error_location("squadrons"):
        if not isinstance(tables, list | tuple):
            raise InputError("must be a list; start each squadron with [[squadrons]], in double brackets")
        if not tables:
            raise InputError('a fleet needs at least one, such as [[squadrons]] with ship = "corvette" and count = 12')
        check_length(tables, limits.MAX_SQUADRONS)
    with FaultCollector() as faults:
        squadrons: dict[str, Squadron] = {}  # the valid ones, by dotted key
        invalid_names: list[str | None] = []
        for index, table in enumerate(tables):
            key = f"squadrons[{index + 1}]"
            if squadron := faults.try_call(key, _parse_squadron, table, catalog):
                squadrons[key] = squadron
            else:
                invalid_names.append(_get_raw_name(table, "name"))
        if (ship_count := sum(squadron.count for squadron in squadrons.values())) > limits.MAX_SHIPS:
            faults.add(Fault(f"{ship_count:,} ships are over the limit of {limits.MAX_SHIPS:,}", "squadrons"))
        squadrons = _assign_names(squadrons, faults)
        if None in invalid_names:  # an escort may refer to the default name of an invalid squadron
            raise DependencyError
        return _resolve_escorts(squadrons, [*filter(None, invalid_names)], faults)


def _assign_names(squadrons: dict[str, Squadron], faults: FaultCollector) -> dict[str, Squadron]:
    """Name each unnamed squadron after its class. A repeated name is a fault."""
    used_names: set[str] = set()
    for key, squadron in squadrons.items():
        if squadron.name and normalize_name(squadron.name) in used_names:
            faults.add(Fault(f"an earlier squadron is also named '{squadron.name}'", f"{key}.name"))
        used_names.add(normalize_name(squadron.name))
    class_names = [squadron.ship for squadron in squadrons.values() if not squadron.name]
    default_names = iter(deduplicate_names(class_names, used_names))
    return {
        key: squadron.model_copy(update={"name": squadron.name or next(default_names)})
        for key, squadron in squadrons.items()
    }


def _resolve_escorts(
    squadrons: dict[str, Squadron], invalid_names: list[str], faults: FaultCollector
) -> list[Squadron]:
    """Spell the name of each escorted squadron as that squadron does. A cycle of escorts is a fault."""
    valid_names = [squadron.name for squadron in squadrons.values()]
    names = DefinitionTable[Squadron](dict.fromkeys([*invalid_names, *valid_names]))
    resolved_squadrons = []
    for key, squadron in squadrons.items():
        order_key = f"{key}.order.squadron"
        escorted_name = squadron.order.squadron
        spelling = escorted_name and faults.try_call(order_key, names.resolve_name, escorted_name, "other squadron")
        if spelling == squadron.name:
            faults.add(Fault(f"there is no other squadron '{escorted_name}'", order_key))
        elif escorted_name and spelling:
            resolved_squadrons.append(squadron.rename_squadrons({escorted_name: spelling}))
        else:
            resolved_squadrons.append(squadron)
    escort_graph = {
        squadron.name: [squadron.order.squadron] for squadron in resolved_squadrons if squadron.order.squadron
    }
    try:
        TopologicalSorter(escort_graph).prepare()
    except CycleError as error:
        faults.add(Fault(f"the escorts form a cycle: {format_names(error.args[1][::-1], ' → ')}", "squadrons"))
    return resolved_squadrons


def _parse_squadron(raw_table: object, catalog: Catalog) -> Squadron:
    table = normalize_keys(raw_table)
    with FaultCollector() as faults:
        for key in sorted(table.keys() & _PROFILE_ONLY_KEYS):
            faults.add(Fault("belongs in a profile; move it there, and name that profile in the squadron", key))
            del table[key]
        if "order" in table:
            table["order"] = faults.try_call("order", _parse_order, table["order"]) or CHASE_ORDER
        squadron = faults.try_call("", validate_table, Squadron, table)
        resolved_names = {}
        for key, definitions, noun in (("ship", catalog.ships, "ship class"), ("profile", catalog.profiles, "profile")):
            name = getattr(squadron, key) if squadron else _get_raw_name(table, key)
            if name:
                resolved_names[key] = faults.try_call(key, definitions.resolve_name, name, noun)
        if squadron and squadron.start_hull and (class_name := resolved_names["ship"]):
            faults.try_call("start_hull", _check_start_hull, max(squadron.start_hull), class_name, catalog)
    assert squadron is not None
    return squadron.model_copy(update=resolved_names)


def _check_start_hull(start_hull: float, class_name: str, catalog: Catalog) -> None:
    ship = catalog.ships.get(class_name)  # None if its definition is invalid
    if ship and start_hull > ship.hull:
        raise InputError(f"must be at most {ship.hull:g}, the hull of '{class_name}', not {start_hull:g}")


def _parse_order(order: object) -> SquadronOrder:
    return validate_table(SquadronOrder, normalize_keys(order) if isinstance(order, Mapping) else {"kind": order})


def _get_raw_name(table: object, key: str) -> str | None:
    """Return the name under `key` in a table that failed validation, if it has one."""
    items = table.items() if isinstance(table, Mapping) else ()
    names = (
        value.strip() for raw_key, value in items if normalize_name(str(raw_key)) == key and isinstance(value, str)
    )
    return next(names, "") or None
