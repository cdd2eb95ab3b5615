"""Detect the type of a file from its top-level keys."""

from collections import Counter
from collections.abc import Mapping
from typing import Literal

from fleetsim.names import normalize_name

type FileType = Literal["fleet", "catalog", "scenario", "map", "personality", "orders"]

DEFINITION_SECTIONS = ("weapons", "ships", "profiles")
CAMPAIGN_FILE_TYPES = ("map", "personality", "orders")

# The keys that identify a type, in order of precedence. They are literals so that detection imports no campaign code.
_TYPE_KEYS: dict[FileType, str] = {
    "orders": "turn autopilot forces pacts",
    "map": "hexes size worlds builtin_classes station credits force_limit defence_limit turn_limit fights",
    "personality": "hunt conquer settle passers_by fortify save rush caution diplomacy",
    "scenario": "arena_radius gap time_limit sensor_range on_timeout terrain budget max_ships deploy_zone",
}
_MAP_SIDE_KEYS = {"name", "player", "personality", "profile", "handicap"}


def detect_file_type(document: object, default: FileType = "fleet") -> FileType:
    """Return "fleet" if `document` has squadrons, or else the type that the most keys identify, or else `default`."""
    top_level = _normalize_unvalidated_keys(document)
    if any(key.startswith("squad") for key in top_level):
        return "fleet"
    key_counts = Counter({file_type: len(top_level.keys() & keys.split()) for file_type, keys in _TYPE_KEYS.items()})
    if "sides" in top_level:
        key_counts[_classify_sides(top_level["sides"])] += 1
    if "classes" in top_level:
        key_counts[_classify_classes(top_level["classes"])] += 1
    if key_counts.total():
        return key_counts.most_common(1)[0][0]
    return "catalog" if top_level.keys() & DEFINITION_SECTIONS else default


def _classify_sides(sides: object) -> FileType:
    """Classify a `sides` value: a scenario's side has a position, and a map's side describes a player."""
    tables = sides if isinstance(sides, list | tuple) else [sides]
    keys = {key for table in tables for key in _normalize_unvalidated_keys(table)}
    return "map" if keys & _MAP_SIDE_KEYS and "position" not in keys else "scenario"


def _classify_classes(classes: object) -> FileType:
    """Classify a `classes` value: a scenario lists names, a map gives each a table, and a personality a weight."""
    if not isinstance(classes, Mapping):
        return "scenario"
    return "map" if any(isinstance(value, Mapping) for value in classes.values()) else "personality"


def _normalize_unvalidated_keys(table: object) -> dict[str, object]:
    """Normalize keys like `normalize_keys`, but accept any value, since validation comes after detection."""
    return {normalize_name(str(key)): value for key, value in table.items()} if isinstance(table, Mapping) else {}
