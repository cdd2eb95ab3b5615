"""The schemas of a map file and a personality file. Validation and docs/reference.md read these fields."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal

from pydantic import Field

from fleetsim.campaign.limits import (
    MAX_MAP_DIMENSION,
    MAX_SHIPS_PER_FORCE,
    MAX_STATIONS_PER_WORLD,
    MAX_TURNS,
    MAX_WORLDS,
)
from fleetsim.campaign.terrain import MAX_HEXES_PER_TURN
from fleetsim.config.fields import AnyCase, ConfigModel, Name, PlainNumber, ReadOnly, TwoNumbers, make_number_field
from fleetsim.limits import MAX_SIDES

MAX_CREDITS = 10**9
MAX_UNLOCK_CREDITS = 1000 * MAX_CREDITS
MAX_BUILD_TURNS = 1000
MAX_PERSONALITY_WEIGHT = 1000

HexCoordinate = Annotated[int, Field(ge=0, lt=MAX_MAP_DIMENSION), PlainNumber]
HexField = Annotated[tuple[HexCoordinate, HexCoordinate], TwoNumbers]
MapDimension = Annotated[int, Field(ge=12, le=MAX_MAP_DIMENSION), PlainNumber]
PersonalityWeight = Annotated[float, Field(ge=0, le=MAX_PERSONALITY_WEIGHT), PlainNumber]
IntField = Annotated[int, PlainNumber]
FloatField = Annotated[float, PlainNumber]


def _make_weight_field(description: str, default: float) -> Any:
    return make_number_field(description, 0, MAX_PERSONALITY_WEIGHT, default=default)


class Personality(ConfigModel):
    """The weights and thresholds of an admiral's decisions."""

    description: str = Field(default="", max_length=1000, description="Free text about the personality.")
    hunt: FloatField = _make_weight_field(
        "Goal weight of enemy forces. Goals are ranked by distance divided by weight; 0 disables the goal.", 1.0
    )
    conquer: FloatField = _make_weight_field("Goal weight of enemy worlds.", 1.5)
    settle: FloatField = _make_weight_field("Goal weight of free worlds. Unexplored space gets half of it.", 2.0)
    passers_by: FloatField = make_number_field(
        "Share of its orders that also attack weaker enemies along the route.", 0, 1, default=0.8
    )
    fortify: FloatField = _make_weight_field(
        "Policy weight of building a station at a world near the enemy. Each yard draws a policy by these weights.", 0.3
    )
    save: FloatField = _make_weight_field(
        "Policy weight of building an expensive class, even if it must wait for the credits.", 3.0
    )
    rush: FloatField = _make_weight_field(
        "Policy weight of building a cheap class at once. Divided by 10 when no free world is left to find or take.",
        3.0,
    )
    caution: FloatField = make_number_field(
        "Minimum ratio of a force's strength to its goal's strength.", 0.1, 10, default=1.3
    )
    diplomacy: FloatField = make_number_field(
        "Probability per turn of seeking a pact, while it has at least two enemies.", 0, 1, default=0.1
    )
    classes: Annotated[dict[str, PersonalityWeight], ReadOnly] = Field(
        default_factory=dict, description="Build weight of each class. An unlisted class has weight 1."
    )


class CampaignSideSpec(ConfigModel):
    """One side of a campaign."""

    name: Name = Field(description="The side's name. By default Hegemony, League and so on.")
    player: Annotated[Literal["admiral", "colony", "human", "custom"], AnyCase] = Field(
        default="admiral", description="`admiral`, `colony`, `human`, or `custom` for a Python object."
    )
    personality: Personality = Field(
        default_factory=lambda: Personality(), description="The personality of its admiral, or of a human's autopilot."
    )
    profile: Name = Field(default="balanced", description="The profile that its ships use in battle.")
    handicap: FloatField = make_number_field("Multiplier of its income. Every side can see it.", 0.1, 10, default=1.0)

    def compute_income(self, world_incomes: Iterable[int]) -> int:
        """Return the side's credits per turn: the sum of `world_incomes` times its handicap."""
        return round(sum(world_incomes) * self.handicap)


class WorldSpec(ConfigModel):
    """A world at the start of a campaign."""

    name: Name = Field(description="The world's name, which its governor and its forces also use.")
    at: HexField = Field(description="Its column and row, from 0. The hex must be open space.")
    income: IntField = make_number_field("Credits per turn.", 0, MAX_CREDITS, default=40)
    defence: IntField = make_number_field("Number of stations.", 0, MAX_STATIONS_PER_WORLD, default=1)
    owner: Annotated[int | None, PlainNumber] = make_number_field(
        "The number of the side that owns it, from 1. By default the world is free.", 1, MAX_SIDES, default=None
    )


class CampaignClassSpec(ConfigModel):
    """The construction and movement settings of a class. The defaults derive from its cost, speed and radius."""

    batch: IntField = make_number_field(
        "Ships built at once. By default as many as 60 credits buy.", 1, MAX_SHIPS_PER_FORCE
    )
    turns: IntField = make_number_field("Turns to build a batch. By default √(batch price / 40).", 1, MAX_BUILD_TURNS)
    unlock: IntField = make_number_field(
        "Total credits that a side must earn to unlock it. By default 20 × its cost, or 0 for a cost of up to 60.",
        0,
        MAX_UNLOCK_CREDITS,
    )
    berths: IntField = make_number_field(
        "Number of ships with the tag `small_craft` that it can carry.", 0, MAX_SHIPS_PER_FORCE, default=0
    )
    space: IntField = make_number_field(
        "Hexes per turn in open space. By default √(speed / 15).", 1, MAX_HEXES_PER_TURN
    )
    nebula: IntField = make_number_field(
        "Hexes per turn in a nebula; 0 is impassable. The [defaults](campaign.md#rules) derive from its speed.",
        0,
        MAX_HEXES_PER_TURN,
    )
    asteroids: IntField = make_number_field("Hexes per turn in asteroids; 0 is impassable.", 0, MAX_HEXES_PER_TURN)
    rift: IntField = make_number_field("Hexes per turn in a rift; 0 is impassable.", 0, MAX_HEXES_PER_TURN)


class MapSpec(ConfigModel):
    """A map file for fleetsim."""

    name: str = Field(default="", max_length=200, description="The map's name. By default the file's name.")
    description: str = Field(default="", max_length=1000, description="Free text about the map.")
    hexes: str | None = Field(default=None, description="The terrain, one line per row. By default it is generated.")
    size: Annotated[tuple[MapDimension, MapDimension], TwoNumbers] | None = Field(
        default=None, description="Columns and rows of a generated map. By default 40 and 30."
    )
    worlds: tuple[WorldSpec, ...] = Field(
        default=(), max_length=MAX_WORLDS, description="The worlds. Required with `hexes`."
    )
    sides: tuple[CampaignSideSpec, ...] = Field(
        default=(), max_length=MAX_SIDES, description="The sides. By default all are admirals."
    )
    classes: Annotated[dict[str, CampaignClassSpec], ReadOnly] = Field(
        default_factory=dict, description="Overrides of each class's construction and movement settings."
    )
    builtin_classes: bool = Field(
        default=True, description="Whether built-in classes that `classes` omits can be built."
    )
    station: Name = Field(default="station", description="The class that defends a world.")
    credits: IntField = make_number_field("Each side's starting credits.", 0, MAX_CREDITS, default=200)
    force_limit: IntField = make_number_field("Maximum ships in a task force.", 1, MAX_SHIPS_PER_FORCE, default=16)
    defence_limit: IntField = make_number_field(
        "Maximum stations that a world can build.", 1, MAX_STATIONS_PER_WORLD, default=8
    )
    turn_limit: IntField = make_number_field("The number of the last turn.", 1, MAX_TURNS, default=400)
    fights: Annotated[Literal["engine", "quick"], AnyCase] = Field(
        default="engine",
        description="`engine` simulates each fight. `quick` resolves it by random duels, from probability tables.",
    )
