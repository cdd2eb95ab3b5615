"""Resolve the terrain and the worlds of a map document, with all their faults."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from fleetsim.campaign.hex_grid import Hex, format_hex
from fleetsim.campaign.limits import MAX_WORLDS
from fleetsim.campaign.map_generator import generate_map
from fleetsim.campaign.schema import MapSpec, WorldSpec
from fleetsim.campaign.terrain import HexTerrain, TerrainMap, parse_terrain_map
from fleetsim.config.validation import (
    DependencyError,
    FaultCollector,
    parse_table_list,
    parse_valid_keys,
    validate_table,
)
from fleetsim.errors import Fault, InputError
from fleetsim.names import normalize_name

DEFAULT_MAP_SIZE = (40, 30)  # columns and rows


def resolve_layout(
    table: Mapping[str, Any], settings: MapSpec, invalid_keys: set[str], side_count: int, seed: int
) -> tuple[TerrainMap, list[WorldSpec]]:
    """Parse the map or generate one. A world becomes free if its owner's number is above `side_count`.

    `settings` lacks the `invalid_keys` of `table`, and `side_count` is 0 if it is unknown.
    """
    has_unknown_key = not invalid_keys <= MapSpec.model_fields.keys()  # perhaps a misspelled `hexes` or `worlds`
    with FaultCollector() as faults:
        faults.try_call("", parse_table_list, table, "worlds", partial(validate_table, WorldSpec), MAX_WORLDS)
        world_tables = faults.try_call("", parse_table_list, table, "worlds", dict, MAX_WORLDS)
        worlds = [*map(parse_world_keys, world_tables or ())]
        terrain_map = None if settings.hexes is None else faults.try_call("hexes", parse_terrain_map, settings.hexes)
        names = [world.name if "name" in world.model_fields_set else None for world in worlds]
        for fault in (*find_duplicate_names("worlds", names), *_find_position_faults(worlds, terrain_map)):
            faults.add(fault)
        if settings.hexes is None:
            if worlds and not has_unknown_key and "hexes" not in invalid_keys:
                raise InputError(Fault("a generated map cannot list worlds; remove them, or set hexes", "worlds"))
            if has_unknown_key or invalid_keys & {"hexes", "size"} or not side_count:
                raise DependencyError
            return generate_map(settings.size or DEFAULT_MAP_SIZE, side_count, seed)
        if settings.size is not None:
            faults.add(Fault("is only for a generated map, but this map sets hexes", "size"))
        if world_tables is not None and (worlds or not has_unknown_key):
            _check_owners(world_tables, worlds, side_count)
    assert terrain_map is not None
    return terrain_map, [
        world if (world.owner or 0) <= side_count else world.model_copy(update={"owner": None}) for world in worlds
    ]


def parse_world_keys(table: Mapping[str, Any]) -> WorldSpec:
    """Return a world whose `model_fields_set` has only the valid keys of `table`."""
    return parse_valid_keys(WorldSpec, table, name="another world", at=(0, 0))


def find_duplicate_names(section: str, names: Sequence[str | None]) -> Iterator[Fault]:
    """Yield a fault for each entry of `section` that repeats an earlier name. An invalid name is None."""
    seen_names = set()
    for entry_number, name in enumerate(names, 1):
        if name is not None:
            if normalize_name(name) in seen_names:
                yield Fault(f"'{name}' is already the name of an earlier entry", f"{section}[{entry_number}].name")
            seen_names.add(normalize_name(name))


def _find_position_faults(worlds: Sequence[WorldSpec], terrain_map: TerrainMap | None) -> Iterator[Fault]:
    names_by_position: dict[Hex, str] = {}
    for world_number, world in enumerate(worlds, 1):
        if "at" not in world.model_fields_set:
            continue
        key = f"worlds[{world_number}].at"
        terrain = HexTerrain.SPACE if terrain_map is None else terrain_map.get(world.at)
        if terrain is None:
            yield Fault(f"{format_hex(world.at)} is off the map", key)
        elif terrain != HexTerrain.SPACE:
            yield Fault(f"{format_hex(world.at)} has {terrain.name.lower()} terrain, but a world needs open space", key)
        elif world.at in names_by_position:
            yield Fault(f"{names_by_position[world.at]} is already at {format_hex(world.at)}", key)
        names_by_position.setdefault(world.at, world.name)


def _check_owners(world_tables: Sequence[Mapping[str, Any]], worlds: Sequence[WorldSpec], side_count: int) -> None:
    """Require a world for each side, unless some world's `owner` is invalid or may be misspelled."""
    other_keys = WorldSpec.model_fields.keys() - {"owner"}
    for table, world in zip(world_tables, worlds, strict=True):
        if world.owner is None and table.keys() - world.model_fields_set - other_keys:
            raise DependencyError
    if side_numbers := sorted({*range(1, side_count + 1)} - {world.owner or 0 for world in worlds}):
        raise InputError(
            *(Fault(f"side {number} needs a world with owner = {number}", "worlds") for number in side_numbers)
        )
