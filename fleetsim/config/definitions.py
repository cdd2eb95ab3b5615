"""Weapon, ship class and profile models. Validation, the JSON Schema and the reference page all read these fields."""

from dataclasses import dataclass, field
from typing import Annotated, Literal, Self

from pydantic import Field, PrivateAttr, model_validator

from fleetsim import limits
from fleetsim.config.fields import (
    MAX_DESCRIPTION_LENGTH,
    AnyCase,
    ConfigModel,
    Name,
    OneOrMore,
    PlainNumber,
    ReadOnly,
    Tags,
    make_number_field,
)
from fleetsim.constants import LARGE_SHIP_RADIUS, TICKS_PER_SECOND

MAX_MAGNITUDE = 1e12  # of hull, shield, armor and damage
MAX_COST = 1e15
MAX_WEIGHT = 1e9
DEFAULT_PROJECTILE_SPEEDS = {"gun": 900.0, "missile": 300.0}  # m/s, by weapon kind


@dataclass(frozen=True)
class TuningRange:
    """Field metadata that marks a profile setting as tunable, with the range that `tune` searches."""

    low: float
    high: float
    is_logarithmic: bool = False
    required_setting: str | None = None  # a setting without which this one has no effect


_HEX_SCORE_RANGE = TuningRange(-16, 16, required_setting="takes_cover")


class Definition(ConfigModel):
    """The keys that weapons, ship classes and profiles share."""

    base: Name | None = Field(None, description="The name of a definition of the same kind to inherit keys from.")
    description: str = Field("", max_length=MAX_DESCRIPTION_LENGTH, description="Free text, shown by `fleetsim list`.")


class Weapon(Definition):
    """A weapon, which any class can carry."""

    kind: Annotated[Literal["beam", "gun", "missile", "point_defense"], AnyCase] = Field(
        "beam",
        description="A `beam` hits instantly. A `gun` fires a shell at the target's predicted position. A `missile` "
        "homes. `point_defense` intercepts missiles, and acts as a beam when there are none.",
    )
    damage: Annotated[float, PlainNumber] = make_number_field("Damage per hit.", 0, MAX_MAGNITUDE)
    range: Annotated[float, PlainNumber] = make_number_field(
        "Maximum firing distance in meters, from center to center. "
        f"Any ship radius beyond {LARGE_SHIP_RADIUS:g} m is added to it.",
        0.1,
        1e6,
    )
    reload: Annotated[float, PlainNumber] = make_number_field("Seconds between shots.", 0.001, 1e9)
    accuracy: Annotated[float, PlainNumber] = make_number_field(
        "The probability that a shot is on target, before `tracking` reduces it.", 0, 1, default=1.0
    )
    speed: Annotated[float | None, PlainNumber] = make_number_field(
        "Projectile speed in meters per second. By default {gun:g} for a gun and {missile:g} for a missile.".format(
            **DEFAULT_PROJECTILE_SPEEDS
        ),
        1,
        1e9,
        default=None,
    )
    arc: Annotated[float, PlainNumber] = make_number_field(
        "The firing arc in degrees, centered on the ship's heading.", 0.1, 360, default=360.0
    )
    tracking: Annotated[float | None, PlainNumber] = make_number_field(
        "The angular speed, in degrees per second, at which a crossing target of radius 10 m halves `accuracy`. "
        "By default the target's motion has no effect.",
        0.001,
        1e6,
        default=None,
    )
    ammo: Annotated[int | None, PlainNumber] = make_number_field(
        "The number of shots it can fire. By default unlimited.", 0, 10**9, default=None
    )
    targets: Tags = Field((), description="Fire only at ships that have one of these tags. By default at any ship.")

    @model_validator(mode="after")
    def _validate_speed(self) -> Self:
        if self.speed is not None and self.kind not in DEFAULT_PROJECTILE_SPEEDS:
            raise ValueError(f'a {self.kind} hits instantly, so it has no speed; remove speed, or set kind = "gun"')
        return self

    @property
    def projectile_speed(self) -> float | None:
        """The projectile's speed in m/s, or None for a weapon that hits instantly."""
        return self.speed or DEFAULT_PROJECTILE_SPEEDS.get(self.kind)

    @property
    def dps(self) -> float:
        """The expected damage per second against a stationary, unarmored target."""
        return self.damage * self.accuracy / self.reload


@dataclass(frozen=True)
class _CostOrigin:
    """The ancestor from whose stated cost a class's cost derives. It does not affect the class's equality."""

    ancestor: ShipClass | None = field(default=None, compare=False)


class ShipClass(Definition):
    """A class of ship."""

    hull: Annotated[float, PlainNumber] = make_number_field(
        "Hit points. The ship is destroyed when they reach 0.", 0.001, MAX_MAGNITUDE
    )
    speed: Annotated[float, PlainNumber] = make_number_field(
        "Maximum speed in meters per second. 0 makes it a station.", 0, 10_000
    )
    weapons: Annotated[tuple[Name, ...], OneOrMore] = Field(
        (),
        max_length=limits.MAX_WEAPONS_PER_SHIP,
        description="The names of its weapons. Repeat a name to carry several.",
    )
    shield: Annotated[float, PlainNumber] = make_number_field(
        "Shield points, which absorb damage before the hull does.", 0, MAX_MAGNITUDE, default=0.0
    )
    shield_regen: Annotated[float, PlainNumber] = make_number_field(
        "Shield points regained per second.", 0, MAX_MAGNITUDE, default=0.0
    )
    armor: Annotated[float, PlainNumber] = make_number_field(
        "Subtracted from the damage of each hit on the hull. At least 10% of the damage remains.",
        0,
        MAX_MAGNITUDE,
        default=0.0,
    )
    acceleration: Annotated[float, PlainNumber] = make_number_field(
        "Maximum acceleration in meters per second squared, in any direction. By default equal to `speed`.",
        0,
        1e6,
        default_factory=lambda validated_fields: validated_fields.get("speed"),
    )
    turn_rate: Annotated[float, PlainNumber] = make_number_field(
        "Maximum change of heading, in degrees per second.", 0, 1e6, default=120.0
    )
    radius: Annotated[float, PlainNumber] = make_number_field("The ship's radius in meters.", 0.1, 10_000, default=10.0)
    sensor_range: Annotated[float | None, PlainNumber] = make_number_field(
        "The distance in meters within which it detects enemies for its whole team. By default unlimited.",
        1,
        1e7,
        default=None,
    )
    tags: Tags = Field(
        (),
        description="Labels that weights, a weapon's `targets` and objectives can match. "
        "The names of the class and its bases are tags too.",
    )
    cost: Annotated[float, PlainNumber] = make_number_field(
        "The cost of one ship. By default computed from its other keys.", 0, MAX_COST, default_factory=float
    )
    _cost_origin: _CostOrigin = PrivateAttr(default_factory=_CostOrigin)

    @model_validator(mode="after")
    def _validate_acceleration(self) -> Self:
        if self.speed and not self.acceleration:
            raise ValueError("acceleration is 0, so the ship can never move; for a station, set speed = 0")
        return self

    @property
    def spacing(self) -> float:
        """The distance in meters between neighbors in a formation.

        It is just beyond their avoidance radii, and doubled for stations so that a ship fits between them.
        """
        return (3 * self.radius + 25) * (1 if self.speed else 2)

    @property
    def has_stated_cost(self) -> bool:
        """Whether a user's file states `cost`. False if it is computed or built in."""
        return "cost" in self.model_fields_set

    @property
    def stated_cost_class(self) -> ShipClass | None:
        """The class whose stated cost determines `cost`: this one, an ancestor, or None if there is none."""
        return self if self.has_stated_cost else self._cost_origin.ancestor

    def replace_cost(self, cost: float, stated_cost_class: ShipClass | None = None) -> Self:
        """Return a copy with a `cost` that does not count as stated, but may derive from `stated_cost_class`."""
        ship = self.model_copy(update={"cost": cost})
        ship.model_fields_set.discard("cost")
        ship._cost_origin = _CostOrigin(stated_cost_class)
        return ship


class Profile(Definition):
    """How a ship selects its target and approaches it."""

    weights: Annotated[dict[str, Annotated[float, Field(ge=-MAX_WEIGHT, le=MAX_WEIGHT), PlainNumber]], ReadOnly] = (
        Field(
            default_factory=dict,
            max_length=limits.MAX_WEIGHTS,
            description="The weight of each term. A ship selects the enemy with the highest sum of weight × term. "
            "A term that is not listed has weight 0.",
        )
    )
    retarget_ticks: Annotated[int, PlainNumber, TuningRange(5, 400, is_logarithmic=True)] = make_number_field(
        f"Ticks between target selections, at {TICKS_PER_SECOND} ticks per second.", 1, 10**9, default=200
    )
    standoff: Annotated[float | None, PlainNumber, TuningRange(20, 1500, is_logarithmic=True)] = make_number_field(
        "The distance from its target, in meters, at which a ship breaks away. By default set by `standoff_share`.",
        0,
        1e6,
        default=None,
    )
    standoff_share: Annotated[float, PlainNumber, TuningRange(0.1, 1)] = make_number_field(
        "The standoff, as a fraction of the range of the ship's best weapon against the target.", 0, 1, default=0.6
    )
    nudge: Annotated[float, PlainNumber, TuningRange(0, 1)] = make_number_field(
        "The breakaway angle from the direction of the target, as a fraction of 90°. At 0 the ship flies straight on.",
        0,
        1,
        default=1.0,
    )
    breakaway: Annotated[float, PlainNumber, TuningRange(0.2, 10, is_logarithmic=True)] = make_number_field(
        "Seconds for which a ship holds its breakaway course.", 0.05, 60, default=3.0
    )
    avoidance: Annotated[float, PlainNumber, TuningRange(0.05, 2, is_logarithmic=True)] = make_number_field(
        "The strength of collision avoidance. With less, ships fly closer together and straighter; "
        "near 0.1 they start to collide.",
        0,
        4,
        default=1.0,
    )
    opportunism: Annotated[float, PlainNumber, TuningRange(0, 1)] = make_number_field(
        "The probability that a weapon that cannot reach the target fires at another enemy that it can reach.",
        0,
        1,
        default=1.0,
    )
    retreat_hull: Annotated[float, PlainNumber, TuningRange(0, 0.4)] = make_number_field(
        "A ship retreats from the arena once its hull is below this fraction of its maximum. 0 disables retreat.",
        0,
        1,
        default=0.0,
    )
    takes_cover: bool = Field(
        False, description="Whether a ship moves to the adjacent hex with the highest score, instead of chasing."
    )
    hex_size: Annotated[
        float, PlainNumber, TuningRange(40, 400, is_logarithmic=True, required_setting="takes_cover")
    ] = make_number_field("The distance between adjacent hexes, in meters.", 5, 1e5, default=120.0)
    hex_cover: Annotated[float, PlainNumber, _HEX_SCORE_RANGE] = make_number_field(
        "Added to the score of a hex that is hidden from the target.", -1e6, 1e6, default=8.0
    )
    hex_easy: Annotated[float, PlainNumber, _HEX_SCORE_RANGE] = make_number_field(
        "Added to the score of an adjacent hex with no asteroids.", -1e6, 1e6, default=2.0
    )
    hex_nearer: Annotated[float, PlainNumber, _HEX_SCORE_RANGE] = make_number_field(
        "Added to the score of a hex that is nearer to the enemy.", -1e6, 1e6, default=6.0
    )
    hex_further: Annotated[float, PlainNumber, _HEX_SCORE_RANGE] = make_number_field(
        "Added to the score of a hex that is farther from the enemy.", -1e6, 1e6, default=-6.0
    )
    hex_visited: Annotated[float, PlainNumber, _HEX_SCORE_RANGE] = make_number_field(
        "Added to the score of a hex that the ship visited recently.", -1e6, 1e6, default=-4.0
    )
