"""Fleet and squadron models. A fleet is self-contained: it holds every definition that its squadrons use."""

import math
from collections.abc import Collection, Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from fleetsim import limits
from fleetsim.config.definitions import Profile, ShipClass, Weapon
from fleetsim.config.fields import (
    MAX_DESCRIPTION_LENGTH,
    AnyCase,
    ConfigModel,
    CoordinatePair,
    FrozenDict,
    Name,
    OneOrMore,
    PlainNumber,
    ReadOnly,
    make_number_field,
)
from fleetsim.config.orders import CHASE_ORDER, SquadronOrder
from fleetsim.names import deduplicate_names


class Squadron(ConfigModel):
    """Ships of one class that share a profile."""

    ship: Name = Field(description="The name of its ship class.")
    count: Annotated[int, PlainNumber] = make_number_field("The number of ships.", 1, limits.MAX_SHIPS, default=1)
    name: Name = Field(
        default_factory=str,
        description="Its name, by default that of its class. Its ships are `name/1`, `name/2` and so on.",
    )
    profile: Name = Field(
        default="balanced", description="The name of the profile with which its ships select targets and fly."
    )
    formation: Annotated[Literal["block", "line", "wedge", "ring"], AnyCase] = Field(
        default="block", description="Its starting formation: `block`, `line`, `wedge` or `ring`."
    )
    position: CoordinatePair | None = Field(
        default=None,
        description="`[x, y]` of its center, in meters from the fleet's origin: +x is toward the enemy, and +y is to "
        "the left. By default squadrons start side by side.",
    )
    order: SquadronOrder = Field(
        default_factory=lambda: CHASE_ORDER,
        description="The kind of [order](#order), or a table with `kind` and its arguments. By default `chase`.",
    )
    arrives: Annotated[float, PlainNumber] = make_number_field(
        "The time, in seconds, at which it appears at its starting position.", 0, 1e6, default=0.0
    )
    keep_pace: bool = Field(
        default=True, description="Whether it is limited to the speed of the fleet's slowest ship until the first shot."
    )
    start_hull: Annotated[tuple[Annotated[float, Field(gt=0), PlainNumber], ...] | None, OneOrMore] = Field(
        default=None,
        description="Starting hull, for ships that are already damaged: one number for all, or a list "
        "with one per ship.",
    )

    @model_validator(mode="after")
    def _validate_start_hull_length(self) -> Self:
        if self.start_hull is not None and len(self.start_hull) not in (1, self.count):
            raise ValueError(f"start_hull has {len(self.start_hull)} numbers, but count is {self.count}")
        return self

    def rename_squadrons(self, new_names: dict[str, str]) -> Self:
        """Return a copy with its name, and that of the squadron that it escorts, mapped through `new_names`."""
        escorted_name = new_names.get(self.order.squadron or "", self.order.squadron)
        order = self.order.model_copy(update={"squadron": escorted_name})
        return self.model_copy(update={"name": new_names.get(self.name, self.name), "order": order})


class Fleet(ConfigModel):
    """A fleetsim fleet: squadrons, and the weapons, ship classes and profiles that they use."""

    name: Name = Field(
        default_factory=str, description="The fleet's name. By default the file name without its suffix."
    )
    description: str = Field(
        default="", max_length=MAX_DESCRIPTION_LENGTH, description="Free text, shown by `fleetsim list`."
    )
    weapons: Annotated[dict[str, Weapon], ReadOnly] = Field(
        default_factory=dict, description="Weapon definitions, by name."
    )
    ships: Annotated[dict[str, ShipClass], ReadOnly] = Field(
        default_factory=dict, description="Ship class definitions, by name."
    )
    profiles: Annotated[dict[str, Profile], ReadOnly] = Field(
        default_factory=dict, description="Profile definitions, by name."
    )
    squadrons: tuple[Squadron, ...] = Field(description="The fleet's squadrons.", max_length=limits.MAX_SQUADRONS)

    @model_validator(mode="after")
    def _validate_references(self) -> Self:
        for squadron in self.squadrons:
            if not (squadron.name and squadron.ship in self.ships and squadron.profile in self.profiles):
                raise ValueError("create a fleet with load_fleet, which accepts a dict and resolves its names")
        return self

    @property
    def weapon_count(self) -> int:
        """The number of weapons on all its ships."""
        return sum(squadron.count * len(self.ships[squadron.ship].weapons) for squadron in self.squadrons)

    @property
    def ship_count(self) -> int:
        """The number of ships in all its squadrons."""
        return sum(squadron.count for squadron in self.squadrons)

    @property
    def cost(self) -> float:
        """The total cost of its ships, rounded to two decimals."""
        return round(math.fsum(squadron.count * self.ships[squadron.ship].cost for squadron in self.squadrons), 2)

    def with_name(self, name: str) -> Self:
        """Return a renamed copy.

        Args:
            name: The new name. If it is over the length limit, only its end is kept.

        Returns:
            The same fleet with that name.
        """
        return self.model_copy(update={"name": name[-limits.MAX_NAME_LENGTH :]})

    def merge_fleet(self, other: Fleet) -> Self:
        """Return a copy with another fleet's squadrons appended.

        Args:
            other: The fleet to add. Its squadrons keep their names, since an objective may refer to them.

        Returns:
            The merged fleet. Where names collide, the definitions of `other` and the squadrons of this fleet are
            renamed.
        """
        weapon_names = _map_to_unique_names(other.weapons, self.weapons)
        ship_names = _map_to_unique_names(other.ships, self.ships)
        profile_names = _map_to_unique_names(other.profiles, self.profiles)
        squadron_names = _map_to_unique_names(
            [squadron.name for squadron in self.squadrons], [squadron.name for squadron in other.squadrons]
        )
        added_weapons = {weapon_names[name]: weapon for name, weapon in other.weapons.items()}
        added_ships = {
            ship_names[name]: ship.model_copy(
                update={"weapons": tuple(weapon_names[weapon] for weapon in ship.weapons)}
            )
            for name, ship in other.ships.items()
        }
        added_profiles = {profile_names[name]: profile for name, profile in other.profiles.items()}
        squadrons = [squadron.rename_squadrons(squadron_names) for squadron in self.squadrons]
        squadrons += [
            squadron.model_copy(update={"ship": ship_names[squadron.ship], "profile": profile_names[squadron.profile]})
            for squadron in other.squadrons
        ]
        return self.model_copy(
            update={
                "weapons": FrozenDict(self.weapons | added_weapons),
                "ships": FrozenDict(self.ships | added_ships),
                "profiles": FrozenDict(self.profiles | added_profiles),
                "squadrons": tuple(squadrons),
            }
        )

    def to_dict(self) -> dict[str, Any]:
        """Convert the fleet to the structure of a fleet file.

        Returns:
            A JSON-compatible dict that `load_fleet` accepts, with inherited and default values written out.
        """
        return self.model_dump(mode="json", exclude_none=True)


def _map_to_unique_names(names: Collection[str], reserved_names: Iterable[str]) -> dict[str, str]:
    return dict(zip(names, deduplicate_names(names, reserved_names), strict=True))
