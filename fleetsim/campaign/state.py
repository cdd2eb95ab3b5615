"""A campaign's mutable state. A save stores all of it, under the keys in save/schema.py."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from fleetsim.campaign.hex_grid import Hex
from fleetsim.campaign.orders import ForceOrder
from fleetsim.campaign.ship_classes import CampaignShips

type CampaignEnding = Literal["conquest", "turn_limit"]


@dataclass(slots=True, eq=False)
class ForceState:
    """A task force: ships that move and fight together."""

    side: int
    governor: str  # the name of the world that created it
    serial_number: int  # unique within its side
    position: Hex
    ships: CampaignShips
    order: ForceOrder | None = None
    move_count: int = 0  # steps taken under `order`
    route: list[Hex] = field(default_factory=list)  # in reverse order, so the next step is last

    @property
    def name(self) -> str:
        """The name that orders use, as in "Vega/3"."""
        return f"{self.governor}/{self.serial_number}"

    @property
    def is_waiting(self) -> bool:
        """Whether the force has no order to move."""
        return self.order is None or self.order.kind == "sentry"


class BuildJob(NamedTuple):
    """The batch that a world's yard is building."""

    kind: str  # its class name
    turns_left: int


@dataclass(slots=True, eq=False)
class WorldState:
    """A world, with its stations and its yard."""

    name: str
    position: Hex
    income: int  # credits per turn, before the owner's handicap
    owner: int | None  # a side index, or None for a free world
    stations: CampaignShips
    job: BuildJob | None = None
    repeat_class: str | None = None  # the class that the yard starts again whenever it is idle


class WorldSighting(NamedTuple):
    """A world as one side last saw it."""

    name: str
    at: Hex
    income: int
    owner: int | None
    defence: int  # the number of stations
    strength: float  # of the stations
    garrison: float  # the combined strength of the forces at the world
    seen: int  # the turn of the sighting


@dataclass(slots=True)
class ClassStats:
    """One side's running totals for one ship class."""

    built_count: int = 0  # including its starting ships, and stations gained by a capture
    lost_count: int = 0
    credits_spent: int = 0
    cost_destroyed: float = 0.0  # the total cost of the enemy ships that this class destroyed


@dataclass(slots=True, eq=False)
class CampaignSideState:
    """One side's economy, knowledge and diplomacy."""

    credits: int
    credits_earned: int = 0  # since the start
    created_force_count: int = 0
    fight_count: int = 0
    class_stats: dict[str, ClassStats] = field(default_factory=dict)  # by class name
    explored_mask: bytes = b""  # one byte per hex in row-major order, 1 if explored by the end of the last turn
    sightings: dict[str, WorldSighting] = field(default_factory=dict)  # by world name
    pact_partners: list[int] = field(default_factory=list)
    pact_offers: list[int] = field(default_factory=list)  # the sides to which it has offered a pact
    turns_without_world: int = 0
    elimination_turn: int | None = None
    packed_memory: bytes = b"\x80"  # its player's `View.memory` as msgpack; initially an empty dict
    news: list[str] = field(default_factory=list)  # messages about the last turn
    order_errors: list[str] = field(default_factory=list)  # why orders for the last turn were rejected


@dataclass(slots=True, eq=False)
class CampaignState:
    """Everything that changes during a campaign."""

    sides: list[CampaignSideState]
    worlds: list[WorldState]
    forces: list[ForceState] = field(default_factory=list)
    turn: int = 0  # the last turn played
    battle_count: int = 0
    winner: int | None = None  # a side index; None until the end, and for a draw
    ending: CampaignEnding | None = None
