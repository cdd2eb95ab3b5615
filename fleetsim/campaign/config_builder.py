"""Build a `CampaignConfig` from a map file and the arguments of `new_campaign`."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from fleetsim.arguments import StrPath, to_path, validate_int
from fleetsim.campaign.config import CampaignConfig, resolve_config
from fleetsim.campaign.map_layout import parse_world_keys
from fleetsim.campaign.schema import CampaignSideSpec, Personality
from fleetsim.config.catalog import Catalog, CatalogSource, load_catalog, normalize_top_level
from fleetsim.config.document import read_document
from fleetsim.config.resources import DATA_DIRECTORY, require_file
from fleetsim.config.validation import FaultCollector, parse_table_list, validate_table
from fleetsim.errors import Fault, InputError, add_error_location
from fleetsim.limits import MAX_SEED, MAX_SIDES
from fleetsim.names import normalize_keys, normalize_name, resolve_name

type MapSource = StrPath | Mapping[str, Any] | None  # a path, a built-in name, a document, or None to generate a map
type PlayerSource = StrPath | Mapping[str, Any]  # a player kind, a personality's path or name, or a `[[sides]]` table

CAMPAIGN_CATALOG_PATH = DATA_DIRECTORY / "campaign" / "classes.toml"  # the classes that only campaigns have
DEFAULT_SIDE_COUNT = 4  # on a generated map
PLAYER_KINDS = ("admiral", "colony", "human", "custom")
HANDICAP_BY_DIFFICULTY = {"easy": 0.7, "normal": 1.0, "hard": 1.4, "brutal": 2.0}  # for every side that is not human

_DIMENSION_BY_KEY = {"size[1]": "width", "size[2]": "height"}


def list_builtin_maps() -> dict[str, Path]:
    """Return the path of each built-in map, by name."""
    return {path.stem: path for path in sorted(DATA_DIRECTORY.glob("campaign/maps/*.toml"))}


def list_builtin_personalities() -> dict[str, Path]:
    """Return the path of each built-in personality, by name."""
    return {path.stem: path for path in sorted(DATA_DIRECTORY.glob("campaign/personalities/*.toml"))}


def load_campaign_catalog(catalog: CatalogSource) -> Catalog:
    """Load `catalog`, with the classes that only campaigns have."""
    return load_catalog(catalog).with_fallback(load_catalog(CAMPAIGN_CATALOG_PATH))


def read_personality(path: Path) -> Personality:
    """Read and validate a personality file."""
    with add_error_location(file=path):
        return validate_table(Personality, normalize_top_level(read_document(path)))


def build_config(
    map_source: MapSource,
    *,
    side_count: int | None,
    players: Sequence[PlayerSource],
    difficulty: str | None,
    catalog: CatalogSource,
    seed: int,
    map_overrides: Mapping[str, object],
) -> CampaignConfig:
    """Load the map, assign `players` to its first sides, replace the keys in `map_overrides`, and resolve it."""
    document, file = _read_map(map_source)
    with FaultCollector() as faults:
        player_tables = [faults.try_call("", _parse_player, player) or {} for player in players]
    base_catalog = load_campaign_catalog(catalog)
    if side_count is not None:
        side_count = validate_int(side_count, "sides", 2, MAX_SIDES)
    if len(player_tables) > (side_count or MAX_SIDES):
        raise InputError(f"there are {len(player_tables)} players for {side_count or MAX_SIDES} sides")
    handicap = None
    if difficulty is not None:
        handicap = HANDICAP_BY_DIFFICULTY[resolve_name(difficulty, HANDICAP_BY_DIFFICULTY, "difficulty")]
    with _remap_argument_errors(players, map_overrides), add_error_location(file=file):
        table = normalize_top_level(document) | dict(map_overrides)
        with suppress(InputError):  # `resolve_config` reports a malformed `sides`, with the map's other faults
            table["sides"] = _build_side_tables(table, side_count, player_tables, handicap)
        return resolve_config(table, base_catalog, validate_int(seed, "seed", 0, MAX_SEED))


@contextmanager
def _remap_argument_errors(players: Sequence[PlayerSource], map_overrides: Mapping[str, object]) -> Iterator[None]:
    """Locate an error in a player's personality or in `size` in that argument, not in the map that includes it."""

    def remap_fault(fault: Fault) -> Fault:
        if "size" in map_overrides and fault.key in _DIMENSION_BY_KEY:
            return Fault(fault.cause, _DIMENSION_BY_KEY[fault.key])
        match = re.fullmatch(r"sides\[(?P<side_number>\d)\]\.personality\.(?P<key>.*)", fault.key)
        if match is None or int(match["side_number"]) > len(players):
            return fault
        source = players[int(match["side_number"]) - 1]
        return Fault(fault.cause, match["key"], "players" if isinstance(source, Mapping) else str(source))

    try:
        yield
    except InputError as error:
        raise InputError(*map(remap_fault, error.faults)) from None


def _read_map(source: MapSource) -> tuple[object, str]:
    """Return the map document, and the file name for its errors."""
    if source is None or isinstance(source, Mapping):
        return (source, "map") if source else ({}, "")
    name = os.fspath(to_path(source, "map"))
    path = require_file(name, list_builtin_maps(), "map")
    with add_error_location(file=name):
        return {"name": path.stem} | normalize_top_level(read_document(path)), name


def _build_side_tables(
    map_table: Mapping[str, Any], side_count: int | None, player_tables: list[dict[str, Any]], handicap: float | None
) -> list[dict[str, Any]]:
    """Return a `[[sides]]` table for each side: the map's table, updated with the keys of the side's player."""
    side_tables = parse_table_list(map_table, "sides", dict)
    worlds = []
    with suppress(InputError):  # `resolve_config` reports a malformed `worlds`
        worlds = parse_table_list(map_table, "worlds", parse_world_keys)
    if side_count is None:
        is_count_implied = side_tables or worlds or len(player_tables) > 1
        min_side_count = 2 if is_count_implied else DEFAULT_SIDE_COUNT
        side_count = max(min_side_count, len(side_tables), len(player_tables), *(world.owner or 0 for world in worlds))
    merged_tables: list[dict[str, Any]] = [{} for _ in range(side_count)]
    for tables in (side_tables, player_tables):
        for merged_table, table in zip(merged_tables, tables, strict=False):
            merged_table.update(table)
    for merged_table in merged_tables:
        if handicap is not None and normalize_name(str(merged_table.get("player"))) != "human":
            merged_table["handicap"] = handicap
    return merged_tables


def _parse_player(source: PlayerSource) -> dict[str, Any]:
    """Convert a player to a partial `[[sides]]` table. `NAME@PROFILE` also sets the profile."""
    if isinstance(source, Mapping):
        with add_error_location(file="players"):
            table = normalize_keys(source)
            validate_table(
                CampaignSideSpec, {"name": "side"} | {key: table[key] for key in table.keys() - {"personality"}}
            )
            return table
    name = os.fspath(to_path(source, "players"))
    profile = ""
    if "@" in name and not os.path.isfile(name):
        name, _, profile = name.rpartition("@")
    profile_table = {"profile": profile} if profile else {}
    if normalize_name(name) in PLAYER_KINDS:
        return {"player": normalize_name(name)} | profile_table
    path = require_file(name, list_builtin_personalities(), "player", PLAYER_KINDS)
    return {"player": "admiral", "personality": read_personality(path).model_dump()} | profile_table
