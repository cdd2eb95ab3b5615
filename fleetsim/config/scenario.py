"""Scenario models: the terrain, each side's starting position and objectives, and the entry rules."""

import math
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from fleetsim import limits
from fleetsim.config.definitions import MAX_COST
from fleetsim.config.fields import (
    MAX_DESCRIPTION_LENGTH,
    AnyCase,
    ConfigModel,
    CoordinatePair,
    Name,
    OneOrMore,
    PlainNumber,
    make_number_field,
)
from fleetsim.config.fleet import Fleet
from fleetsim.constants import TICK_SECONDS, TICKS_PER_SECOND
from fleetsim.errors import InputError
from fleetsim.names import normalize_name

DEFAULT_ASTEROID_SPEED_FACTOR = 0.4
DEFAULT_NEBULA_SIGHT_RANGE = 150.0  # m
_ENTRY_RULE_KEYS = {"budget", "max_ships", "deploy_zone", "classes"}


class Terrain(ConfigModel):
    """A circular piece of terrain."""

    kind: Annotated[Literal["rock", "asteroids", "nebula"], AnyCase] = Field(
        description="A `rock` blocks movement, sight and fire. `asteroids` slow ships. A `nebula` hides "
        "the ships in it."
    )
    position: CoordinatePair = Field(description="`[x, y]` of its center, in meters from the arena's center.")
    radius: Annotated[float, PlainNumber] = make_number_field("Its radius in meters.", 1, 1e6)
    going: Annotated[float | None, PlainNumber] = make_number_field(
        f"`asteroids`: the factor by which a ship's speed is multiplied. By default {DEFAULT_ASTEROID_SPEED_FACTOR}.",
        0.01,
        1,
        default=None,
    )
    sight: Annotated[float | None, PlainNumber] = make_number_field(
        "`nebula`: the distance, in meters, within which a ship in it is visible. "
        f"By default {DEFAULT_NEBULA_SIGHT_RANGE:g}.",
        0,
        1e7,
        default=None,
    )

    @model_validator(mode="after")
    def _validate_kind_specific_keys(self) -> Self:
        for key, kind in (("going", "asteroids"), ("sight", "nebula")):
            if getattr(self, key) is not None and self.kind != kind:
                raise ValueError(f'{key} is only for kind = "{kind}"')
        return self


class Objective(ConfigModel):
    """A victory condition for one side, in addition to destroying or routing its enemies."""

    kind: Annotated[Literal["destroy", "hold", "protect", "reach"], AnyCase] = Field(
        description="`destroy` enemy ships; `hold` a zone; `protect` friendly ships, or lose; or `reach` "
        "a zone with friendly ships."
    )
    ships: Name | None = Field(
        None, description="The ships that count: a squadron's name or a class's tag. By default any ship."
    )
    count: Annotated[int | None, PlainNumber] = make_number_field(
        "How many of `ships` must be destroyed or reach the zone. By default all of them, or one for `reach`.",
        1,
        limits.MAX_SHIPS,
        default=None,
    )
    position: CoordinatePair | None = Field(None, description="`hold` and `reach`: `[x, y]` of the zone's center.")
    radius: Annotated[float, PlainNumber] = make_number_field(
        "`hold` and `reach`: the zone's radius in meters.", 1, 1e6, default=200.0
    )
    seconds: Annotated[float, PlainNumber] = make_number_field(
        "`hold`: the total time for which the side must have a ship in the zone while the enemy has none.",
        0.2,
        1e6,
        default=30.0,
    )

    @model_validator(mode="after")
    def _validate_position(self) -> Self:
        if self.has_zone and self.position is None:
            raise ValueError(f"{self.kind} needs a position")
        if not self.has_zone and self.position is not None:
            raise ValueError(f"{self.kind} has no position")
        return self

    @property
    def has_zone(self) -> bool:
        """Whether this kind of objective uses `position` and `radius`."""
        return self.kind in ("hold", "reach")


class ScenarioSide(ConfigModel):
    """The starting position and objectives of one fleet. Fleets are assigned to sides in order."""

    position: CoordinatePair = Field(
        description="`[x, y]` of the middle of the fleet's front, in meters from the arena's center."
    )
    facing: Annotated[float | None, PlainNumber] = make_number_field(
        "The fleet's heading, in degrees counterclockwise from +x. By default toward the arena's center.",
        -360,
        360,
        default=None,
    )
    team: Name | None = Field(
        None, description="A team name. Sides with the same one share visibility and win together."
    )
    objectives: tuple[Objective, ...] = Field(
        (), max_length=limits.MAX_OBJECTIVES, description="Victory conditions. Meeting any one of them wins the battle."
    )
    squadrons: Fleet | None = Field(
        None, description="Squadrons added to the fleet at no cost, positioned relative to the side's `position`."
    )


class Scenario(ConfigModel):
    """A fleetsim scenario: the terrain, sides, objectives and entry rules of a battle."""

    name: str = Field(
        "",
        max_length=limits.MAX_NAME_LENGTH,
        description="The scenario's name. By default the file name without its suffix.",
    )
    description: str = Field("", max_length=MAX_DESCRIPTION_LENGTH, description="Free text, shown by `fleetsim list`.")
    arena_radius: Annotated[float | None, PlainNumber] = make_number_field(
        "The arena's radius in meters. By default large enough for the fleets and the terrain.",
        100,
        limits.MAX_ARENA_RADIUS,
        default=None,
    )
    gap: Annotated[float | None, PlainNumber] = make_number_field(
        "With no `sides`: the distance in meters between the fronts of the fleets, which start on a "
        "circle facing inward.",
        1,
        1e6,
        default=None,
    )
    time_limit: Annotated[float, PlainNumber] = make_number_field(
        "The maximum duration of a battle, in seconds.",
        TICK_SECONDS,
        limits.MAX_TICKS / TICKS_PER_SECOND,
        default=600.0,
    )
    sensor_range: Annotated[float | None, PlainNumber] = make_number_field(
        "An upper limit on every ship's `sensor_range`, in meters. By default unlimited.", 1, 1e7, default=None
    )
    on_timeout: Annotated[Literal["draw", "cost"], AnyCase] = Field(
        "draw",
        description="The result at the time limit or a stalemate: `draw`, or `cost` for a win by the "
        "team with the highest "
        "sum of cost × fraction of hull remaining.",
    )
    terrain: tuple[Terrain, ...] = Field(
        (), max_length=limits.MAX_TERRAIN_PIECES, description="The rocks, asteroid fields and nebulae."
    )
    sides: tuple[ScenarioSide, ...] = Field(
        (),
        max_length=limits.MAX_SIDES,
        description="One entry per fleet, in order. With none, the number of fleets is not fixed.",
    )
    budget: Annotated[float | None, PlainNumber] = make_number_field(
        "The maximum cost of a fleet.", 0, MAX_COST, default=None
    )
    max_ships: Annotated[int | None, PlainNumber] = make_number_field(
        "The maximum number of ships in a fleet.", 1, limits.MAX_SHIPS, default=None
    )
    deploy_zone: CoordinatePair | None = Field(
        None, description="`[depth, width]` of the area that a fleet must start within, in meters."
    )
    classes: Annotated[tuple[Name, ...] | None, OneOrMore] = Field(
        None,
        description="The only ship classes that a fleet may use, unchanged from their definitions in the "
        "scenario or the catalog.",
    )
    definitions: Any = Field(None, exclude=True, repr=False)  # its `Catalog`, set by `load_scenario`
    origin: Any = Field(None, exclude=True, repr=False)  # what it was loaded from, set by `load_scenario`

    @model_validator(mode="after")
    def _validate_consistency(self) -> Self:
        if causes := [*self._find_conflicts()]:
            raise InputError(*causes)
        return self

    def _find_conflicts(self) -> Iterator[str]:
        if (rock_count := sum(piece.kind == "rock" for piece in self.terrain)) > limits.MAX_ROCKS:
            yield f"there are {rock_count} rocks, over the limit of {limits.MAX_ROCKS}"
        if self.sides and len(set(self.get_team_ids(len(self.sides)))) < 2:
            yield "the sides must form at least two teams"
        if len({side.position for side in self.sides}) < len(self.sides):
            yield "two sides have the same position"
        for side in self.sides:
            for objective in side.objectives:
                if reason := self._explain_impossible_objective(objective):
                    yield f"the objective to {objective.kind} can never be met: {reason}"
        if self.sides and self.gap is not None:
            yield "gap is only for a scenario with no sides"

    def _explain_impossible_objective(self, objective: Objective) -> str | None:
        """Return the reason why `objective` can never be met, or None if there is none."""
        if objective.position is None:
            return None
        rocks = [piece for piece in self.terrain if piece.kind == "rock"]
        if any(math.dist(rock.position, objective.position) + objective.radius <= rock.radius for rock in rocks):
            return "its zone is inside a rock"
        if math.hypot(*objective.position) - objective.radius >= (self.arena_radius or math.inf):
            return "its zone is outside the arena"
        if objective.kind == "hold" and objective.seconds > self.time_limit:
            return "it takes longer than time_limit"
        return None

    @property
    def max_ticks(self) -> int:
        """The time limit in ticks."""
        return round(self.time_limit * TICKS_PER_SECOND)

    def get_team_ids(self, side_count: int) -> list[int]:
        """Return the team of each side.

        Args:
            side_count: The number of fleets, used if the scenario has no `sides`.

        Returns:
            For each side, the index of the first side in its team.
        """
        team_names = [side.team and normalize_name(side.team) for side in self.sides] or [None] * side_count
        return [team_names.index(name) if name else side for side, name in enumerate(team_names)]

    def without_entry_rules(self) -> Self:
        """Remove the entry rules.

        Returns:
            The scenario without `budget`, `max_ships`, `deploy_zone` and `classes`.
        """
        return self.model_copy(update=dict.fromkeys(_ENTRY_RULE_KEYS)) if self.definitions else self

    def to_dict(self) -> dict[str, Any]:
        """Convert the scenario to the structure of a scenario file.

        Returns:
            A JSON-compatible dict that `load_scenario` accepts. It omits the entry rules, which a battle does not use.
        """
        return self.model_dump(mode="json", exclude_none=True, exclude=_ENTRY_RULE_KEYS)


OPEN_SPACE = Scenario.model_construct()
