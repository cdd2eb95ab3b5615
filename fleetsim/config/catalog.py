"""Load layered weapon, class and profile definitions: the built-in ones, then a catalog file's, then a fleet's."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache, partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from fleetsim import limits
from fleetsim.arguments import StrPath, to_path
from fleetsim.config.cost import compute_formula_cost
from fleetsim.config.definition_table import DefinitionTable
from fleetsim.config.definitions import DEFAULT_PROJECTILE_SPEEDS, MAX_COST, Definition, Profile, ShipClass, Weapon
from fleetsim.config.document import parse_content, read_content, read_document
from fleetsim.config.fields import ConfigModel
from fleetsim.config.file_types import DEFINITION_SECTIONS, detect_file_type
from fleetsim.config.inheritance import ResolvedBase, build_definitions
from fleetsim.config.resources import STANDARD_CATALOG_PATH
from fleetsim.config.validation import DependencyError, FaultCollector, check_length, find_key_faults, validate_table
from fleetsim.config.weights import merge_weights
from fleetsim.errors import Fault, InputError, add_error_location
from fleetsim.names import normalize_keys, normalize_name, require_table

type CatalogSource = Catalog | StrPath | Mapping[str, Any] | None


@dataclass(frozen=True)
class Catalog:
    """Read-only definitions by name, with inheritance resolved. `load_catalog` creates one.

    Attributes:
        weapons: The weapons.
        ships: The ship classes.
        profiles: The profiles.
        user_ship_layers: The names in the `ships` section of each layer above the built-in one.
    """

    weapons: DefinitionTable[Weapon] = field(default_factory=DefinitionTable)
    ships: DefinitionTable[ShipClass] = field(default_factory=DefinitionTable)
    profiles: DefinitionTable[Profile] = field(default_factory=DefinitionTable)
    user_ship_layers: tuple[frozenset[str], ...] = field(default=(), compare=False, repr=False)

    @cached_property
    def user_ship_names(self) -> tuple[str, ...]:
        """The classes that layers above the built-in one define or redefine, in the order of `ships`."""
        return tuple(name for name in self.ships if any(name in layer for layer in self.user_ship_layers))

    def add_layer(self, top_level: Mapping[str, object], faults: FaultCollector) -> Catalog:
        """Return a copy with a file's definitions added, replacing those of the same name.

        Args:
            top_level: The file's top-level table, with normalized keys.
            faults: Receives the faults of each invalid definition.

        Returns:
            The extended catalog. If a fault was added, it is usable only for finding more faults.

        Raises:
            InputError: A section is not a table, or has too many definitions.
        """
        with FaultCollector() as section_faults:
            sections = {
                key: section_faults.try_call(key, _read_section, top_level.get(key, {})) or {}
                for key in DEFINITION_SECTIONS
            }

        new_weapons = build_definitions(
            sections["weapons"], self.weapons, "weapon", _build_weapon, faults.nest("weapons")
        )
        weapons = DefinitionTable(new_weapons, self.weapons) if new_weapons else self.weapons

        ships = self.ships
        if any(map(self.weapons.find_name, new_weapons)):
            ships = DefinitionTable(outer=ships, transform=partial(_apply_redefined_weapons, self.weapons, weapons))
        build_ship = partial(_build_ship_class, weapons)
        new_ships = build_definitions(sections["ships"], ships, "ship class", build_ship, faults.nest("ships"))
        if new_ships:
            ships = DefinitionTable(new_ships, ships, partial(_add_inherited_tags, new_ships))

        new_profiles = build_definitions(
            sections["profiles"], self.profiles, "profile", _build_profile, faults.nest("profiles")
        )
        profiles = DefinitionTable(new_profiles, self.profiles) if new_profiles else self.profiles
        return Catalog(weapons, ships, profiles, (*self.user_ship_layers, frozenset(new_ships)))

    def with_fallback(self, fallback: Catalog) -> Catalog:
        """Return a copy that also has the definitions of another catalog.

        Args:
            fallback: Supplies each definition whose name this catalog lacks.

        Returns:
            The combined catalog.
        """
        weapons = DefinitionTable(_select_missing(self.weapons, fallback.weapons), self.weapons)
        missing_ships = _select_missing(self.ships, fallback.ships)
        added_ships = {name: _resolve_weapon_names(ship, weapons) for name, ship in missing_ships.items()}
        profiles = DefinitionTable(_select_missing(self.profiles, fallback.profiles), self.profiles)
        return Catalog(weapons, DefinitionTable(added_ships, self.ships), profiles, self.user_ship_layers)


class CatalogTopLevel(ConfigModel):
    """The top-level keys of a catalog file. Its sections are validated separately."""

    name: str = ""
    description: str = ""
    weapons: Any = Field(default_factory=dict)
    ships: Any = Field(default_factory=dict)
    profiles: Any = Field(default_factory=dict)


def normalize_top_level(document: object) -> dict[str, Any]:
    """Return the top-level table of `document`, with normalized keys and without `$schema`."""
    return {key: value for key, value in normalize_keys(document).items() if key != "$schema"}


def load_catalog(source: CatalogSource = None) -> Catalog:
    """Load weapon, class and profile definitions on top of the built-in ones.

    Args:
        source: The path of a TOML or JSON file, or a dict with the same structure. A `Catalog` is returned unchanged.
            By default there are only the built-in definitions.

    Returns:
        The built-in definitions and those of `source`, which replace any of the same name.

    Raises:
        InputError: The file cannot be read, or a definition is invalid.
    """
    if source is None:
        return _load_standard_catalog()
    if isinstance(source, Catalog):
        return source
    if isinstance(source, Mapping):
        return extend_catalog(_load_standard_catalog(), source, "catalog")
    path = to_path(source, "catalog")
    return _parse_catalog(read_content(path), path)


@lru_cache(maxsize=2)
def _parse_catalog(content: bytes, path: Path) -> Catalog:
    """Parse a catalog file. The cache key includes `content`, so an edit to the file is never missed."""
    return extend_catalog(_load_standard_catalog(), parse_content(content, path)[0], path)


@cache
def _load_standard_catalog() -> Catalog:
    """Load the built-in definitions. Their classes are not user classes, and their costs do not count as stated."""
    catalog = extend_catalog(Catalog(), read_document(STANDARD_CATALOG_PATH), STANDARD_CATALOG_PATH)
    ships = {name: ship.replace_cost(ship.cost) for name, ship in catalog.ships.items()}
    return Catalog(catalog.weapons, DefinitionTable(ships), catalog.profiles)


def extend_catalog(outer: Catalog, document: object, file: object) -> Catalog:
    """Validate the catalog `document` and return `outer` with its definitions added. `file` labels the faults."""
    with add_error_location(file=file), FaultCollector() as faults:
        top_level = normalize_top_level(document)
        reject_fleet(top_level, "a catalog has only weapons, ships and profiles; this is a fleet")
        reject_unknown_sections(top_level, CatalogTopLevel)
        faults.try_call("", validate_table, CatalogTopLevel, top_level)
        return outer.add_layer(top_level, faults)


def edit_weapon(catalog: Catalog, name: str, changes: Mapping[str, object]) -> Catalog:
    """Return `catalog` with `changes` to a weapon's keys, and the costs that this edit to its file would give.

    A layer that redefines the weapon differs: it also reprices the classes that state their cost.
    """
    with FaultCollector() as faults:
        weapons = catalog.add_layer({"weapons": {name: {"base": name, **changes}}}, faults).weapons
    ships = DefinitionTable(outer=catalog.ships, transform=partial(_apply_edited_weapons, catalog.weapons, weapons))
    return replace(catalog, weapons=weapons, ships=ships)


def reject_fleet(top_level: Mapping[str, object], cause: str) -> None:
    """Raise `InputError` with `cause` if the file is a fleet."""
    if detect_file_type(top_level, default="catalog") == "fleet":
        raise InputError(Fault(cause, "squadrons"))


def reject_unknown_sections(top_level: Mapping[str, object], model: type[BaseModel]) -> None:
    """Raise at a misspelled section such as `[ship.NAME]`, since every use of its definitions would be a fault too."""
    unknown_entries = {
        key: value
        for key, value in top_level.items()
        if key not in model.model_fields and key not in DEFINITION_SECTIONS
    }
    if any(isinstance(value, Mapping) for value in unknown_entries.values()):
        validate_table(model, unknown_entries)


def _read_section(section: object) -> Mapping[str, object]:
    if isinstance(section, Mapping):
        check_length(section, limits.MAX_FILE_DEFINITIONS)
    return require_table(section)


def _select_missing[Value](table: DefinitionTable[Value], fallback: DefinitionTable[Value]) -> dict[str, Value]:
    return {name: fallback[name] for name in fallback if table.find_name(name) is None}


def _get_inherited_keys(base: Definition | None) -> dict[str, Any]:
    """Return the keys that were set explicitly on `base`. Defaults are recomputed for the derived definition."""
    return base.model_dump(exclude_unset=True, exclude={"base", "description", "cost", "tags"}) if base else {}


def _validate_definition[Model: Definition](
    model: type[Model], table: dict[str, Any], base: ResolvedBase[Model]
) -> Model:
    """Validate `table`. If `base` is invalid, report only the faults that do not depend on inherited keys."""
    if base.is_invalid:
        raise DependencyError(*find_key_faults(model, table))
    return validate_table(model, table)


def _build_weapon(_name: str, table: dict[str, Any], base: ResolvedBase[Weapon]) -> Weapon:
    inherited_keys = _get_inherited_keys(base.definition)
    if "kind" in table and normalize_name(str(table["kind"])) not in DEFAULT_PROJECTILE_SPEEDS:
        inherited_keys.pop("speed", None)
    return _validate_definition(Weapon, inherited_keys | table, base)


def _build_ship_class(
    weapons: DefinitionTable[Weapon], name: str, table: dict[str, Any], base: ResolvedBase[ShipClass]
) -> ShipClass:
    """Build a class. If the same file defines its base, that name stays in `base`, for `_add_inherited_tags`."""
    parent = base.definition
    with FaultCollector() as faults:
        ship = faults.try_call("", _validate_definition, ShipClass, _get_inherited_keys(parent) | table, base)
        weapon_names = ship.weapons if ship else _extract_weapon_names(table.get("weapons"))
        for weapon_name in weapon_names:
            faults.try_call("weapons", weapons.resolve_name, weapon_name, "weapon")
    assert ship is not None
    outer_tags = parent.tags if parent and base.local_name is None else ()
    tags = tuple(dict.fromkeys((normalize_name(name), *ship.tags, *outer_tags)))
    ship = _resolve_weapon_names(ship, weapons).model_copy(update={"tags": tags, "base": base.local_name})
    if any(weapons.get(weapon_name) is None for weapon_name in ship.weapons):
        raise DependencyError
    if "cost" in table:
        return ship
    # A derived class keeps its base's markup, so an unchanged copy costs the same and an upgrade is never free.
    markup = parent.cost / compute_formula_cost(parent, weapons) if parent else 1.0
    return _apply_formula_cost(ship, weapons, markup, parent.stated_cost_class if parent else None)


def _extract_weapon_names(value: object) -> list[str]:
    """Return the names in a `weapons` value that may be malformed."""
    items = value[: limits.MAX_WEAPONS_PER_SHIP] if isinstance(value, list | tuple) else [value]
    return [item for item in items if isinstance(item, str) and item.strip()]


def _add_inherited_tags(local_ships: Mapping[str, ShipClass | None], ship: ShipClass) -> ShipClass:
    """Add the tags of the bases in the same file. Storing them would take memory quadratic in the chain's length."""
    if ship.base is None:
        return ship
    tags: list[str] = []
    ancestor: ShipClass | None = ship
    while ancestor is not None:
        tags += ancestor.tags
        ancestor = local_ships.get(ancestor.base or "")
    return ship.model_copy(update={"base": None, "tags": tuple(dict.fromkeys(tags))})


def _apply_redefined_weapons(
    old_weapons: DefinitionTable[Weapon], weapons: DefinitionTable[Weapon], ship: ShipClass
) -> ShipClass:
    """Return `ship` with any of its weapons that `weapons` redefines, repriced at the same markup."""
    if not any(map(weapons.has_local_entry, ship.weapons)):
        return ship
    markup = ship.cost / compute_formula_cost(ship, old_weapons)
    return _apply_formula_cost(_resolve_weapon_names(ship, weapons), weapons, markup)


def _apply_edited_weapons(
    old_weapons: DefinitionTable[Weapon], weapons: DefinitionTable[Weapon], ship: ShipClass
) -> ShipClass:
    """Reprice `ship` as if its own file defined `weapons`: a stated cost is kept, and sets its variants' markup."""
    ancestor = ship.stated_cost_class
    if ancestor is None:
        return _apply_redefined_weapons(old_weapons, weapons, ship)
    if ancestor is ship or not any(map(weapons.has_local_entry, (*ship.weapons, *ancestor.weapons))):
        return ship
    markup = ancestor.cost / compute_formula_cost(_resolve_weapon_names(ancestor, weapons), weapons)
    return _apply_formula_cost(ship, weapons, markup, ancestor)


def _apply_formula_cost(
    ship: ShipClass, weapons: Mapping[str, Weapon], markup: float, stated_cost_class: ShipClass | None = None
) -> ShipClass:
    return ship.replace_cost(min(round(markup * compute_formula_cost(ship, weapons), 2), MAX_COST), stated_cost_class)


def _resolve_weapon_names(ship: ShipClass, weapons: DefinitionTable[Weapon]) -> ShipClass:
    """Return `ship` with its weapon names spelled as in `weapons`."""
    return ship.model_copy(update={"weapons": tuple(weapons.resolve_name(name, "weapon") for name in ship.weapons)})


def _build_profile(_name: str, table: dict[str, Any], base: ResolvedBase[Profile]) -> Profile:
    inherited_keys = _get_inherited_keys(base.definition)
    if "standoff_share" in table:
        inherited_keys.pop("standoff", None)
    with FaultCollector() as faults:
        weights = faults.try_call("weights", merge_weights, inherited_keys.get("weights", {}), table.get("weights", {}))
        return _validate_definition(Profile, inherited_keys | table | {"weights": weights or {}}, base)
