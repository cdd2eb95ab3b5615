"""The model of a squadron's order, and the arguments of each kind."""

from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from fleetsim import limits
from fleetsim.config.fields import AnyCase, ConfigModel, CoordinatePair, Name, PlainNumber, make_number_field

# The arguments of each kind, with their defaults. `constants.OrderKind` has a member for each key.
ORDER_ARGUMENTS: dict[str, dict[str, Any]] = {
    "chase": {},
    "swarm": {"share": 0.5},
    "flank": {"side": None, "width": 0.8},
    "escort": {"squadron": None, "leash": 400.0},
    "hold": {"leash": 0.0},
    "patrol": {"points": None, "leash": 400.0},
    "goto": {"point": None, "leash": 0.0, "limit": 120.0},
    "kite": {"range": None},
}

if TYPE_CHECKING:
    OrderKindName = str
else:
    OrderKindName = Literal[*ORDER_ARGUMENTS]


def _describe_default(key: str) -> str:
    """Return the sentence of a field description that gives the default of the argument `key`."""
    defaults = {kind: arguments[key] for kind, arguments in ORDER_ARGUMENTS.items() if key in arguments}
    phrases = [f"{value:g} for `{kind}`" if len(defaults) > 1 else f"{value:g}" for kind, value in defaults.items()]
    return f"By default {', '.join(phrases)}."


class SquadronOrder(ConfigModel):
    """How a squadron moves toward its targets."""

    kind: Annotated[OrderKindName, AnyCase] = Field(
        description=f"One of {', '.join(f'`{kind}`' for kind in ORDER_ARGUMENTS)}."
    )
    share: Annotated[float | None, PlainNumber] = make_number_field(
        "`swarm`: the radius of the ring around the target, as a fraction of the leader's distance to it. "
        + _describe_default("share"),
        0,
        1,
        default=None,
    )
    side: Annotated[Literal["left", "right"] | None, AnyCase] = Field(
        None, description="`flank`: `left` or `right`. By default the left half of a side's flanking squadrons go left."
    )
    width: Annotated[float | None, PlainNumber] = make_number_field(
        "`flank`: the sideways offset of the turning point, as a fraction of the distance to the enemy. "
        + _describe_default("width"),
        0.01,
        5,
        default=None,
    )
    squadron: Name | None = Field(
        None,
        description="`escort`: the name of the squadron to escort. "
        "By default the ships of the side's objective, or else the most expensive squadron.",
    )
    leash: Annotated[float | None, PlainNumber] = make_number_field(
        "The maximum distance, in meters, that a ship moves from its post to attack. " + _describe_default("leash"),
        0,
        1e7,
        default=None,
    )
    points: tuple[CoordinatePair, ...] | None = Field(
        None,
        min_length=1,
        max_length=limits.MAX_PATROL_POINTS,
        description="`patrol`: the points to visit in order, in the coordinates of a squadron's `position`.",
    )
    point: CoordinatePair | None = Field(
        None,
        description="`goto`: the destination, in the coordinates of a squadron's `position`. By default "
        "the side's objective.",
    )
    limit: Annotated[float | None, PlainNumber] = make_number_field(
        "`goto`: the timeout in seconds, after which a squadron that has not arrived chases instead. "
        + _describe_default("limit"),
        0,
        1e9,
        default=None,
    )
    range: Annotated[float | None, PlainNumber] = make_number_field(
        "`kite`: the distance to keep from the target, in meters. By default 0.9 × the range of the "
        "ship's best weapon.",
        0.1,
        1e6,
        default=None,
    )

    @model_validator(mode="after")
    def _validate_arguments(self) -> Self:
        allowed_keys = ORDER_ARGUMENTS[self.kind]
        if unexpected_keys := self.model_fields_set - {"kind", *allowed_keys}:
            raise ValueError(
                f"{self.kind} takes {' and '.join(allowed_keys) or 'no arguments'}, and not {min(unexpected_keys)}"
            )
        if self.kind == "patrol" and self.points is None:
            raise ValueError('a patrol needs points, as in { kind = "patrol", points = [[0, 300], [0, -300]] }')
        return self

    def get_argument(self, key: str) -> Any:
        """Return the argument `key`, or its default, or None if this kind of order has no such argument."""
        value = getattr(self, key)
        return ORDER_ARGUMENTS[self.kind].get(key) if value is None else value


CHASE_ORDER = SquadronOrder.model_construct(kind="chase")
