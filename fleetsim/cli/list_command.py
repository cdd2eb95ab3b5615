"""The `list` command, which prints the built-in definitions."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

import fleetsim
from fleetsim.cli.console import print_json, print_stdout, print_table
from fleetsim.cli.options import CatalogOption, JsonOption

if TYPE_CHECKING:
    from fleetsim.config.catalog import Catalog

type EntryTable = dict[str, dict[str, Any]]  # each entry's attributes, by the entry's name

# The headings of each section's table, after the name column. Each is also the key of an attribute.
_HEADINGS_BY_SECTION = {
    "fleets": [">ships", ">cost", "description"],
    "scenarios": ["sides", "description"],
    "ships": [">cost", ">hull", ">shield", ">armor", ">speed", "weapons", "description"],
    "weapons": ["kind", ">damage", ">range", ">reload", ">arc", ">tracking", ">ammo", "description"],
    "profiles": ["weights", "description"],
    "terms": ["description", "when"],
}


def run_list(
    section_name: Annotated[
        str | None, Argument(metavar="SECTION", help=f"One of {', '.join(_HEADINGS_BY_SECTION)}. By default all.")
    ] = None,
    catalog_path: CatalogOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the built-in fleets, scenarios, definitions and terms."""
    from fleetsim.names import resolve_name

    catalog = fleetsim.load_catalog(catalog_path)
    sections = (
        [resolve_name(section_name, _HEADINGS_BY_SECTION, "section")] if section_name else [*_HEADINGS_BY_SECTION]
    )
    listers = _LISTER_BY_SECTION if as_json else _LISTER_BY_SECTION | {"ships": _list_ships_without_inherited_tags}
    entries_by_section = {section: listers[section](catalog) for section in sections}
    if as_json:
        print_json(entries_by_section)
        return
    for section, entries in entries_by_section.items():
        headings = _HEADINGS_BY_SECTION[section]
        keys = [heading.removeprefix(">") for heading in headings]
        rows = [[name, *(_format_attribute(entry.get(key)) for key in keys)] for name, entry in entries.items()]
        print_table([section.upper(), *headings], rows)
        print_stdout()


def _format_attribute(value: Any) -> Any:
    """Format a weight table or a weapon list as text. Return any other value unchanged."""
    if isinstance(value, dict):
        return ", ".join(f"{term} = {weight:g}" for term, weight in value.items())
    if isinstance(value, list):
        return ", ".join(name if count == 1 else f"{count} {name}" for name, count in Counter(value).items())
    return value


def _list_fleets(catalog: Catalog) -> EntryTable:
    fleets = {name: fleetsim.load_fleet(path, catalog=catalog) for name, path in fleetsim.builtin_fleets().items()}
    return {
        name: {"ships": fleet.ship_count, "cost": fleet.cost, "description": fleet.description}
        for name, fleet in fleets.items()
    }


def _list_scenarios(catalog: Catalog) -> EntryTable:
    paths = fleetsim.builtin_scenarios()
    scenarios = {name: fleetsim.load_scenario(path, catalog=catalog) for name, path in paths.items()}
    return {
        name: {"sides": str(len(scenario.sides) or "2 to 8"), "description": scenario.description}
        for name, scenario in scenarios.items()
    }


def _dump_definitions(definitions: Iterable[tuple[str, Any]]) -> EntryTable:
    return {name: definition.model_dump(mode="json", exclude_none=True) for name, definition in definitions}


def _list_ships_without_inherited_tags(catalog: Catalog) -> EntryTable:
    """Skip the tags, which the table does not show: their total is quadratic in the length of a chain of bases."""
    return _dump_definitions((name, catalog.ships.get_stored(name)) for name in catalog.ships)


def _list_terms(_catalog: Catalog) -> EntryTable:
    from fleetsim.config.terms import CONDITIONS, QUANTITIES

    quantities = {name: {"description": description} for name, description in QUANTITIES.items()}
    conditions = {
        name: {"description": condition.description, "when": condition.expression}
        for name, condition in CONDITIONS.items()
    }
    return quantities | conditions


_LISTER_BY_SECTION: dict[str, Callable[[Catalog], EntryTable]] = {
    "fleets": _list_fleets,
    "scenarios": _list_scenarios,
    "ships": lambda catalog: _dump_definitions(catalog.ships.items()),
    "weapons": lambda catalog: _dump_definitions(catalog.weapons.items()),
    "profiles": lambda catalog: _dump_definitions(catalog.profiles.items()),
    "terms": _list_terms,
}
