"""The stored form of every saved type.

Each keyword is a Python attribute, and may be renamed with it. The strings, the order and the sparse defaults define
the file formats and `Summary.digest`, and must not change.
"""

from collections.abc import Callable
from functools import partial
from hashlib import blake2b
from typing import Any

import msgpack
from pydantic import BaseModel
from pydantic_core import core_schema

from fleetsim.campaign.duel_tables import DuelProbability
from fleetsim.campaign.history import ClassAmount, Combatant, FightRecord, ForceTrack, TurnRecord, WorldOwnership
from fleetsim.campaign.orders import BuildOrder, ForceOrder, TurnOrders
from fleetsim.campaign.save.codecs import (
    SaveCodec,
    StoredKey,
    define_dict,
    define_list,
    define_map,
    define_optional,
    define_reference,
    define_row,
    define_scalar,
    define_tuple,
)
from fleetsim.campaign.ship_classes import CampaignShip
from fleetsim.campaign.state import (
    BuildJob,
    CampaignSideState,
    CampaignState,
    ClassStats,
    ForceState,
    WorldSighting,
    WorldState,
)


def _create_model_factory(model: type[BaseModel]) -> Callable[..., BaseModel]:
    """Return a factory that omits default values, because `ForceOrder` rejects set fields that its `kind` lacks."""

    def create_model(defaults: dict[str, Any], **values: Any) -> BaseModel:
        return model(**{name: value for name, value in values.items() if value != defaults[name]})

    return partial(create_model, {name: field.default for name, field in model.model_fields.items()})


INT = define_scalar(core_schema.int_schema())
FLOAT = define_scalar(core_schema.float_schema(allow_inf_nan=False))
BOOL = define_scalar(core_schema.bool_schema())
STR = define_scalar(core_schema.str_schema())
BYTES = define_scalar(core_schema.bytes_schema())
ANY = define_scalar(core_schema.any_schema())
HEX = define_scalar(core_schema.tuple_schema([core_schema.int_schema()] * 2))
OPTIONAL_INT = define_optional(INT)
OPTIONAL_STR = define_optional(STR)
ENDING = define_scalar(core_schema.literal_schema(["conquest", "turn_limit"]))
SHIPS = define_tuple(define_row(CampaignShip, kind=STR, hull=FLOAT))

FORCE_ORDER: SaveCodec = define_map(
    _create_model_factory(ForceOrder),
    kind=StoredKey("kind", STR, "goto"),
    to=StoredKey("to", define_optional(HEX), None),
    limit=StoredKey("limit", INT, 200),
    direct=StoredKey("direct", BOOL, False),
    merge=StoredKey("merge", BOOL, True),
    engage=StoredKey("engage", BOOL, False),
    odds=StoredKey("odds", FLOAT, 0.0),
    only=StoredKey("only", define_optional(define_dict(INT)), None),
    rest=StoredKey("rest", define_optional(define_reference(lambda: FORCE_ORDER)), None),
    autopilot=StoredKey("autopilot", BOOL, False),
)
BUILD_ORDER = define_map(
    _create_model_factory(BuildOrder), build=StoredKey("build", STR), repeat=StoredKey("repeat", BOOL, False)
)
TURN_ORDERS = define_map(
    _create_model_factory(TurnOrders),
    turn=StoredKey("turn", OPTIONAL_INT, None),
    autopilot=StoredKey("autopilot", BOOL, False),
    forces=StoredKey("forces", define_dict(FORCE_ORDER), {}),
    worlds=StoredKey("worlds", define_dict(BUILD_ORDER), {}),
    pacts=StoredKey("pacts", define_dict(STR), {}),
)

FORCE = define_map(
    ForceState,
    side=StoredKey("side", INT),
    governor=StoredKey("governor", STR),
    serial_number=StoredKey("unit", INT),
    position=StoredKey("at", HEX),
    ships=StoredKey("ships", SHIPS),
    order=StoredKey("order", define_optional(FORCE_ORDER), None),
    move_count=StoredKey("moves", INT, 0),
    route=StoredKey("route", define_list(HEX), []),
)
WORLD = define_map(
    WorldState,
    name=StoredKey("name", STR),
    position=StoredKey("at", HEX),
    income=StoredKey("income", INT),
    owner=StoredKey("owner", OPTIONAL_INT),
    stations=StoredKey("stations", SHIPS),
    job=StoredKey("job", define_optional(define_row(BuildJob, kind=STR, turns_left=INT)), None),
    repeat_class=StoredKey("repeats", OPTIONAL_STR, None),
)
SIGHTING = define_row(
    WorldSighting,
    name=STR,
    at=HEX,
    income=INT,
    owner=OPTIONAL_INT,
    defence=INT,
    strength=FLOAT,
    garrison=FLOAT,
    seen=INT,
)
CLASS_STATS = define_map(
    ClassStats,
    built_count=StoredKey("built", INT, 0),
    lost_count=StoredKey("lost", INT, 0),
    credits_spent=StoredKey("spent", INT, 0),
    cost_destroyed=StoredKey("destroyed", FLOAT, 0.0),
)
SIDE = define_map(
    CampaignSideState,
    credits=StoredKey("credits", INT),
    credits_earned=StoredKey("earned", INT, 0),
    created_force_count=StoredKey("units", INT, 0),
    fight_count=StoredKey("fights", INT, 0),
    class_stats=StoredKey("books", define_dict(CLASS_STATS), {}),
    explored_mask=StoredKey("charted", BYTES, b""),
    sightings=StoredKey("sightings", define_dict(SIGHTING), {}),
    pact_partners=StoredKey("partners", define_list(INT), []),
    pact_offers=StoredKey("offers", define_list(INT), []),
    turns_without_world=StoredKey("homeless", INT, 0),
    elimination_turn=StoredKey("out", OPTIONAL_INT, None),
    packed_memory=StoredKey("memory", BYTES, b"\x80"),
    news=StoredKey("news", define_list(STR), []),
    order_errors=StoredKey("refused", define_list(STR), []),
)
STATE = define_map(
    CampaignState,
    sides=StoredKey("sides", define_list(SIDE)),
    worlds=StoredKey("worlds", define_list(WORLD)),
    forces=StoredKey("forces", define_list(FORCE), []),
    turn=StoredKey("turn", INT, 0),
    battle_count=StoredKey("battles", INT, 0),
    winner=StoredKey("winner", OPTIONAL_INT, None),
    ending=StoredKey("ending", define_optional(ENDING), None),
)

COMBATANT = define_row(Combatant, side=OPTIONAL_INT, name=STR, ships=SHIPS, left=SHIPS)
FIGHT = define_row(
    FightRecord, turn=INT, at=HEX, attacker=COMBATANT, defender=COMBATANT, won=BOOL, seed=INT, digest=OPTIONAL_STR
)
TRACK = define_row(ForceTrack, side=INT, name=STR, path=define_tuple(HEX), ships=INT, strength=FLOAT, seen_by=INT)
WORLD_OWNERSHIPS = define_list(define_row(WorldOwnership, world=STR, owner=OPTIONAL_INT, defence=INT))
CLASS_AMOUNTS = define_list(define_row(ClassAmount, side=INT, kind=STR, amount=INT))
TURN = define_map(
    TurnRecord,
    number=StoredKey("number", INT),
    orders=StoredKey("orders", define_list(TURN_ORDERS), []),
    payments=StoredKey("payments", CLASS_AMOUNTS, []),
    ships=StoredKey("ships", CLASS_AMOUNTS, []),
    fights=StoredKey("fights", define_list(FIGHT), []),
    tracks=StoredKey("tracks", define_list(TRACK), []),
    holdings=StoredKey("holdings", WORLD_OWNERSHIPS, []),
    charted=StoredKey("charted", define_list(define_list(HEX)), []),
    sightings=StoredKey("sightings", define_list(WORLD_OWNERSHIPS), []),
    partners=StoredKey("partners", define_list(define_list(INT)), []),
)

DUEL_PROBABILITIES = define_list(
    define_row(DuelProbability, attacker=STR, defender=STR, defender_count=INT, probability=FLOAT)
)


def compute_state_digest(state: CampaignState) -> str:
    """Hash the sparse encoding, so that the digest is the same in every save format."""
    return blake2b(msgpack.packb(STATE.encode(state, True)), digest_size=8).hexdigest()
