"""The schema of a side's orders, and their parser.

The error message of a rejected order is saved in `CampaignSideState.order_errors`, so it affects `Summary.digest`.
"""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, Self

import tomlkit
from pydantic import Field, model_validator

from fleetsim.campaign.limits import MAX_SHIPS_PER_FORCE
from fleetsim.campaign.schema import FloatField, HexField, IntField
from fleetsim.config.catalog import normalize_top_level
from fleetsim.config.fields import AnyCase, ConfigModel, Name, PlainNumber, make_number_field
from fleetsim.config.validation import validate_table
from fleetsim.errors import Fault, InputError, add_error_location
from fleetsim.formatting import quote_key
from fleetsim.names import normalize_keys, normalize_name, require_table

STOP_BUILDING = "stop"  # given instead of a class name in a `BuildOrder`

_COMMON_ORDER_KEYS = ("kind", "only", "rest", "autopilot")
_KEYS_BY_ORDER_KIND = {
    "sentry": (),
    "wander": ("engage", "odds"),
    "goto": ("to", "world", "limit", "direct", "merge", "engage", "odds"),
}


class ForceOrder(ConfigModel):
    """A task force's standing order."""

    kind: Annotated[Literal["sentry", "wander", "goto"], AnyCase] = Field(
        default="goto",
        description="`sentry` holds position. `wander` moves in a random direction each turn. `goto` needs `to`.",
    )
    to: HexField | None = Field(
        default=None, description="The destination: a hex or a world's name. The force attacks any enemy there."
    )
    world: Name | None = Field(default=None, exclude=True)  # holds `to` if that was a name, until it is resolved
    limit: IntField = make_number_field("Number of steps after which the order is canceled.", 1, 10**6, default=200)
    direct: bool = Field(
        default=False, description="Whether it tries only the three directions toward its destination."
    )
    merge: bool = Field(default=True, description="Whether it joins a force that is waiting at its destination.")
    engage: bool = Field(
        default=False, description="Whether it attacks enemy forces and worlds that it does not own along the route."
    )
    odds: FloatField = make_number_field(
        "Minimum ratio of its strength to the enemy's strength for an attack.", 0, 1000, default=0.0
    )
    only: dict[str, Annotated[int, Field(ge=1, le=MAX_SHIPS_PER_FORCE), PlainNumber]] | None = Field(
        default=None, description="Ships to split off as a new force with this order, as in `{ fighter = 2 }`."
    )
    rest: ForceOrder | None = Field(default=None, description="With `only`, the order for the remaining ships.")
    autopilot: bool = Field(default=False, description="Whether the autopilot may replace this order.")

    @model_validator(mode="after")
    def _validate_keys(self) -> Self:
        if unexpected_keys := self.model_fields_set - {*_COMMON_ORDER_KEYS, *_KEYS_BY_ORDER_KIND[self.kind]}:
            key = min(unexpected_keys)
            raise ValueError(f"{self.kind} takes no {'to' if key == 'world' else key}")
        if self.kind == "goto" and self.to is None and self.world is None:
            raise ValueError('goto needs a hex or a world, as in { to = [12, 7] } or { to = "Vega" }')
        if self.rest is not None and self.only is None:
            raise ValueError("rest is for the ships that stay, so it needs only")
        return self


class BuildOrder(ConfigModel):
    """An order for a world's yard."""

    build: Name = Field(
        description=f"A class, which is paid for immediately, or `{STOP_BUILDING}`. Either cancels an earlier `repeat`."
    )
    repeat: bool = Field(
        default=False, description="Whether to build it again whenever the yard is idle and the side has the credits."
    )


class PactOrder(ConfigModel):
    """An order to offer a pact to one side, or to end it."""

    word: Annotated[Literal["offer", "end"], AnyCase]


class TurnOrders(ConfigModel):
    """A side's orders for one turn. Forces and yards that are not listed keep their current orders."""

    turn: Annotated[int | None, PlainNumber] = Field(default=None, description="The turn that the orders are for.")
    autopilot: bool = Field(
        default=False, description="Whether an admiral commands the forces and yards that have no orders."
    )
    forces: dict[str, ForceOrder] = Field(default_factory=dict, description="By force name: an order kind, or a table.")
    worlds: dict[str, BuildOrder] = Field(
        default_factory=dict, description="By world name: a class to build, or a table."
    )
    pacts: dict[str, Literal["offer", "end"]] = Field(
        default_factory=dict, description="By side name: `offer`, which also accepts that side's offer, or `end`."
    )

    def to_dict(self) -> dict[str, Any]:
        """Return a dict with the structure of an orders file, which a player can edit and return."""
        return {"forces": {}, "worlds": {}, "pacts": {}} | self.model_dump(exclude_defaults=True)


def parse_orders(document: object) -> tuple[TurnOrders, list[Fault]]:
    """Return the well-formed orders in `document`, and the errors of the others.

    Raises:
        InputError: The top level of `document` is invalid.
    """
    if isinstance(document, TurnOrders):
        return document, []
    table = normalize_top_level(document)
    faults: list[Fault] = []

    def parse_section[Parsed](key: str, parse_entry: Callable[[object], Parsed]) -> dict[str, Parsed]:
        with add_error_location(key):
            entries = require_table(table.get(key, {}))
        parsed_entries = {}
        for name, entry in entries.items():
            try:
                with add_error_location(f"{key}.{quote_key(name)}"):
                    parsed_entries[name] = parse_entry(entry)
            except InputError as error:
                faults.extend(error.faults)
        return parsed_entries

    sections = {
        "forces": parse_section("forces", _parse_force_order),
        "worlds": parse_section("worlds", lambda entry: _parse_shorthand(BuildOrder, "build", entry)),
        "pacts": parse_section("pacts", lambda entry: _parse_shorthand(PactOrder, "word", entry).word),
    }
    return validate_table(TurnOrders, table | sections), faults


def _parse_force_order(entry: object) -> ForceOrder:
    if isinstance(entry, Mapping):
        entry = normalize_keys(entry)
        if isinstance(entry.get("to"), str):
            entry["world"] = entry.pop("to")
        if entry.get("rest") is not None:
            with add_error_location("rest"):
                entry["rest"] = _parse_force_order(entry["rest"])
    elif isinstance(entry, list | tuple) or (
        isinstance(entry, str) and normalize_name(entry) not in _KEYS_BY_ORDER_KIND
    ):
        destination = tomlkit.item(entry).as_string() if isinstance(entry, str) else "[12, 7]"
        raise InputError(f'must be "sentry", "wander" or a table; to go somewhere, write {{ to = {destination} }}')
    return _parse_shorthand(ForceOrder, "kind", entry)


def _parse_shorthand[Parsed: ConfigModel](model: type[Parsed], key: str, entry: Any) -> Parsed:
    """Validate `entry` as `model`. A value that is not a table is shorthand for `{key: entry}`."""
    if isinstance(entry, model):
        return entry
    if isinstance(entry, Mapping):
        return validate_table(model, normalize_keys(entry))
    try:
        return validate_table(model, {key: entry})
    except InputError as error:
        raise InputError(*(fault.cause for fault in error.faults)) from None  # without `key`, which the user omitted
