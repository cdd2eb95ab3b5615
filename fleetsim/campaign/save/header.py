"""A save's header, which stores the campaign's configuration."""

from collections.abc import Iterator
from itertools import batched
from typing import Any, NamedTuple, Self

from fleetsim import limits, version
from fleetsim.campaign.config import CampaignConfig, resolve_config
from fleetsim.campaign.save.codecs import StoredKey, decode_value, define_dict, define_map
from fleetsim.campaign.save.schema import ANY, INT, STR
from fleetsim.config.catalog import extend_catalog, load_catalog
from fleetsim.config.file_types import DEFINITION_SECTIONS
from fleetsim.errors import InputError, add_error_location

# A map file may omit these keys, but a save always has them. Keys whose value can be None are not listed.
_REQUIRED_KEYS = {
    "map": "name description hexes worlds sides classes builtin_classes station credits force_limit defence_limit "
    "turn_limit fights weapons ships profiles",
    "worlds": "name at income defence",
    "sides": "name player personality profile handicap",
    "personality": "description hunt conquer settle passers_by fortify save rush caution diplomacy classes",
    "classes": "batch turns unlock berths space nebula asteroids rift",
    "weapons": "description kind damage range reload accuracy arc targets",
    "ships": "description hull speed weapons shield shield_regen armor acceleration turn_rate radius tags cost",
    "profiles": "description weights retarget_ticks standoff_share nudge breakaway avoidance opportunism retreat_hull "
    "takes_cover hex_size hex_cover hex_easy hex_nearer hex_further hex_visited",
}


class SaveHeader(NamedTuple):
    """The stored form of a `CampaignConfig`, with the versions that created it."""

    version: str  # of the fleetsim that started the campaign
    rules: int  # the battle rules version at that time
    seed: int
    map_document: dict[str, Any]

    @classmethod
    def from_config(cls, config: CampaignConfig) -> Self:
        """Create the header of a new campaign."""
        return cls(version.VERSION, version.RULES, config.seed, config.to_dict())

    def to_config(self) -> CampaignConfig:
        """Rebuild the configuration, or raise `InputError` if `map_document` is incomplete or invalid."""
        _check_required_keys(self.map_document)
        document = dict(self.map_document)
        catalog = load_catalog()
        with add_error_location("map"):
            # A save merges the built-in, catalog and map definitions, so it can exceed the limit for one file.
            for section in DEFINITION_SECTIONS:
                for definitions in batched(document.pop(section).items(), limits.MAX_FILE_DEFINITIONS, strict=False):
                    catalog = extend_catalog(catalog, {section: dict(definitions)}, "")
            return resolve_config(document, catalog, self.seed)


HEADER = define_map(
    SaveHeader,
    version=StoredKey("version", STR),
    rules=StoredKey("rules", INT),
    seed=StoredKey("seed", INT),
    map_document=StoredKey("map", define_dict(ANY)),
)


def decode_header(stored: object) -> SaveHeader:
    """Convert an unpacked header record to a `SaveHeader`."""
    header: SaveHeader = decode_value(HEADER, stored)
    return header


def _check_required_keys(document: dict[str, Any]) -> None:
    try:
        for section, table in _iterate_tables(document):
            if missing_keys := [key for key in _REQUIRED_KEYS[section].split() if key not in table]:
                raise InputError(f"the save is damaged: `{section}.{missing_keys[0]}` is missing")
    except TypeError, AttributeError:
        raise InputError("the save is damaged: `map` does not have the structure of a map file") from None


def _iterate_tables(document: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Yield each table with its section's name, parents before their children."""
    yield "map", document
    for section in ("worlds", "sides"):
        yield from ((section, table) for table in document[section])
    yield from (("personality", side["personality"]) for side in document["sides"])
    for section in ("classes", "weapons", "ships", "profiles"):
        yield from ((section, table) for table in document[section].values())
