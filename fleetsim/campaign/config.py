"""A campaign's immutable configuration: its map, sides and classes, with every name resolved."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic import BaseModel

from fleetsim.campaign.limits import MAX_SHIPS_PER_FORCE
from fleetsim.campaign.map_layout import find_duplicate_names, resolve_layout
from fleetsim.campaign.schema import CampaignClassSpec, CampaignSideSpec, MapSpec, Personality
from fleetsim.campaign.ship_classes import ShipClassTable, build_design, compute_class_defaults
from fleetsim.campaign.terrain import TerrainMap, format_terrain_map, parse_terrain_map
from fleetsim.config.catalog import Catalog, load_catalog, normalize_top_level, reject_unknown_sections
from fleetsim.config.definitions import ShipClass
from fleetsim.config.file_types import DEFINITION_SECTIONS
from fleetsim.config.validation import (
    DependencyError,
    FaultCollector,
    find_key_faults,
    parse_table_list,
    parse_valid_keys,
    validate_table,
)
from fleetsim.errors import Fault, InputError
from fleetsim.formatting import quote_key
from fleetsim.limits import MAX_SIDES
from fleetsim.names import normalize_keys, normalize_name, require_table, resolve_name

DEFAULT_SIDE_NAMES = ("Hegemony", "League", "Syndicate", "Concord", "Dominion", "Collective", "Republic", "Freehold")
DEFAULT_CARRIER_BERTHS = 12
FREE_WORLD_PROFILE = "balanced"  # used in battle by ships that belong to no side


@dataclass(frozen=True)
class CampaignConfig:
    """Everything that stays constant during a campaign."""

    map: MapSpec  # with explicit hexes, worlds, sides and classes
    catalog: Catalog
    seed: int

    @cached_property
    def terrain_map(self) -> TerrainMap:
        """The terrain of every hex, in row-major order."""
        return parse_terrain_map(self.map.hexes or "")

    @cached_property
    def ship_classes(self) -> ShipClassTable:
        """The design of every class in the campaign."""
        designs = [build_design(name, self.catalog.ships[name], spec) for name, spec in self.map.classes.items()]
        return ShipClassTable(designs, self.map.station)

    @cached_property
    def max_station_count(self) -> int:
        """The largest number of stations that a world can have. A world may start with more than it could build."""
        return max(self.map.defence_limit, *(world.defence for world in self.map.worlds))

    @property
    def side_names(self) -> list[str]:
        """The name of each side."""
        return [side.name for side in self.map.sides]

    def get_side_index(self, side: int | str) -> int:
        """Return the index of a side, given its name or its zero-based index. An exact name has priority."""
        names = self.side_names
        if str(side) in map(str, range(len(names))) and side not in names:
            return int(side)
        return names.index(resolve_name(str(side), names, "side"))

    def to_dict(self) -> dict[str, Any]:
        """Return a self-contained map document, with every class, weapon and profile that the campaign uses."""
        ships = {name: self.catalog.ships[name] for name in self.map.classes}
        profile_names = [FREE_WORLD_PROFILE, *(side.profile for side in self.map.sides)]
        sections: dict[str, Mapping[str, BaseModel]] = {
            "weapons": {name: self.catalog.weapons[name] for ship in ships.values() for name in ship.weapons},
            "ships": ships,
            "profiles": {name: self.catalog.profiles[name] for name in profile_names},
        }
        document = _dump_model(self.map)
        for section, definitions in sections.items():
            document[section] = {name: _dump_model(definition) for name, definition in definitions.items()}
        return document


def _dump_model(model: BaseModel) -> dict[str, Any]:
    return dict(model.model_dump(mode="json", exclude_none=True))


def resolve_config(document: object, base_catalog: Catalog, seed: int) -> CampaignConfig:
    """Validate a map document and resolve its names, generating the terrain and worlds from `seed` if it has none.

    The document may be untrusted, so no value in it is ever used as a path.
    """
    table = normalize_top_level(document)
    if "squadrons" in table:
        cause = "this is a fleet, not a map; pass its classes as catalog, without the squadrons"
        raise InputError(Fault(cause, "squadrons"))
    reject_unknown_sections(table, MapSpec)
    # The sections are validated separately, once their names and defaults are resolved.
    settings_table = {
        key: table[key] for key in table if key not in (*DEFINITION_SECTIONS, "worlds", "sides", "classes")
    }
    with FaultCollector() as faults:
        faults.try_call("", validate_table, MapSpec, settings_table)
        settings = parse_valid_keys(MapSpec, settings_table)
        invalid_keys = settings_table.keys() - settings.model_fields_set
        if "force_limit" in invalid_keys:  # so that no `batch` is compared with the default limit
            settings = settings.model_copy(update={"force_limit": MAX_SHIPS_PER_FORCE})
        catalog = base_catalog.add_layer(table, faults)
        station_name = None
        if "station" not in invalid_keys:
            station_name = faults.try_call("station", _resolve_station, settings.station, catalog)
        classes = faults.try_call(
            "classes", _resolve_classes, table.get("classes", {}), settings, station_name, catalog
        )
        side_tables = faults.try_call("", _read_side_tables, table) or []
        sides = faults.try_call("", _resolve_sides, side_tables, catalog, classes or catalog.ships)
        terrain_map, worlds = resolve_layout(table, settings, invalid_keys, len(side_tables), seed)
    resolved_fields = {
        "hexes": format_terrain_map(terrain_map),
        "size": None,
        "builtin_classes": False,
        "station": station_name,
        "worlds": worlds,
        "sides": sides,
        "classes": classes,
    }
    return CampaignConfig(validate_table(MapSpec, dict(settings) | resolved_fields), catalog, seed)


def _resolve_station(name: str, catalog: Catalog) -> str:
    station_name = resolve_name(name, catalog.ships, "ship class")
    ship_class = catalog.ships.get(station_name)  # None if its definition is invalid
    if ship_class and ship_class.speed:
        raise InputError(f"class '{station_name}' can move; a station needs speed = 0")
    return station_name


def _resolve_classes(
    section: object, settings: MapSpec, station_name: str | None, catalog: Catalog
) -> dict[str, CampaignClassSpec]:
    """Select the classes in `section`, the station, and the catalog's mobile classes, built-in ones only if enabled.

    `station_name` is None if `station` is invalid. Any class that cannot move may then be the station.
    """
    builtin_names = {*map(normalize_name, load_catalog().ships), "carrier"}
    overrides: dict[str, object] = {}
    classes = {}

    def add_class(name: str) -> None:
        ship_class = catalog.ships.get(name)
        if ship_class is None:
            raise DependencyError(*find_key_faults(CampaignClassSpec, normalize_keys(overrides.get(name, {}))))
        is_station = name == station_name if station_name else not ship_class.speed
        is_included_by_default = ship_class.speed and (
            settings.builtin_classes or normalize_name(name) not in builtin_names
        )
        if name in overrides or is_station or is_included_by_default:
            classes[name] = _resolve_class(
                ship_class, overrides.get(name, {}), settings.force_limit, is_station=is_station
            )

    with FaultCollector() as faults:
        for raw_name, table in require_table(section).items():
            if name := faults.try_call("", catalog.ships.resolve_name, raw_name, "ship class"):
                overrides[name] = table
        for name in catalog.ships:
            faults.try_call(quote_key(name), add_class, name)
    if all(spec.unlock for name, spec in classes.items() if catalog.ships[name].speed):
        raise InputError("at least one class that can move needs unlock = 0")
    return classes


def _resolve_class(
    ship_class: ShipClass, overrides: object, force_limit: int, *, is_station: bool
) -> CampaignClassSpec:
    defaults = compute_class_defaults(ship_class, force_limit)
    if is_station:
        defaults |= {"batch": 1, "unlock": 0}
    elif "carrier" in ship_class.tags:
        defaults |= {"berths": DEFAULT_CARRIER_BERTHS, "unlock": 0}
    with FaultCollector() as faults:
        if not ship_class.speed and not is_station:
            faults.add(Fault("this class has speed = 0, so it can only be the map's station"))
        table = defaults | normalize_keys(overrides)
        spec = faults.try_call("", validate_table, CampaignClassSpec, table)
        spec = spec or parse_valid_keys(CampaignClassSpec, table, **defaults)
        if is_station and spec.batch > 1:
            raise InputError(Fault(f"is {spec.batch}, but must be 1 for a station", "batch"))
        if spec.batch > force_limit:
            raise InputError(Fault(f"is {spec.batch}, which exceeds force_limit = {force_limit}", "batch"))
        return spec


def _read_side_tables(table: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Return the unvalidated table of each side, with a default name."""
    side_tables = parse_table_list(table, "sides", dict, MAX_SIDES)
    if len(side_tables) < 2:
        raise InputError(Fault(f"a campaign needs at least 2 sides, not {len(side_tables)}", "sides"))
    return [{"name": name} | side_table for name, side_table in zip(DEFAULT_SIDE_NAMES, side_tables, strict=False)]


def _resolve_sides(
    side_tables: list[dict[str, Any]], catalog: Catalog, class_names: Collection[str]
) -> list[CampaignSideSpec]:
    sides = []
    with FaultCollector() as faults:
        for side_number, table in enumerate(side_tables, 1):
            sides.append(_resolve_side(table, catalog, class_names, faults, f"sides[{side_number}]"))
        names = [side.name if "name" in side.model_fields_set else None for side in sides]
        for fault in find_duplicate_names("sides", names):
            faults.add(fault)
    return sides


def _resolve_side(
    table: dict[str, Any], catalog: Catalog, class_names: Collection[str], faults: FaultCollector, key: str
) -> CampaignSideSpec:
    """Return a side with only the valid keys of `table`, and add the faults of the others to `faults`, under `key`."""
    personality = faults.try_call(f"{key}.personality", resolve_personality, table.get("personality", {}), class_names)
    table = table | {"personality": personality or {}}
    faults.try_call(key, validate_table, CampaignSideSpec, table)
    side = parse_valid_keys(CampaignSideSpec, table, name="side")
    profile = faults.try_call(f"{key}.profile", resolve_name, side.profile, catalog.profiles, "profile")
    return side.model_copy(update={"profile": profile})


def resolve_personality(raw_table: object, class_names: Collection[str]) -> Personality:
    """Validate a personality's table, and spell the keys of its `classes` as in `class_names`."""
    table = normalize_keys(raw_table)
    with FaultCollector() as faults:
        personality = faults.try_call("", validate_table, Personality, table)
        raw_weights = table.get("classes")
        spellings = {
            name: faults.try_call("classes", resolve_name, name, class_names, "class to build")
            for name in (map(str, raw_weights) if isinstance(raw_weights, Mapping) else ())
        }
    assert personality is not None
    weights = {spellings[name]: weight for name, weight in personality.classes.items()}
    return validate_table(Personality, dict(personality) | {"classes": weights})
