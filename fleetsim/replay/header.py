"""The schema of a replay's header, which has everything that playback needs besides the frames and events."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, model_validator

from fleetsim import limits
from fleetsim.arguments import validate_int
from fleetsim.errors import Fault, InputError
from fleetsim.names import format_suggestion, normalize_name, resolve_name
from fleetsim.strength import compute_cost_shares, compute_strength

MAX_CHUNK_SHIP_FRAMES = 2**22  # ships × frames in a chunk
MAX_STORED_MAGNITUDE = 1e18

Magnitude = Annotated[float, Field(ge=0, le=MAX_STORED_MAGNITUDE)]
EntryIndex = Annotated[int, Field(ge=0)]


class HeaderModel(BaseModel):
    """The base of the header's models. A field's `alias` is its key in the file, and no field has a default."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True, serialize_by_alias=True)


class WeaponEntry(HeaderModel):
    """One weapon definition of one side."""

    name: str = Field(alias="name")
    side: EntryIndex = Field(alias="side")
    kind: str = Field(alias="kind")
    range: Magnitude = Field(alias="range")
    speed: Magnitude | None = Field(alias="speed")  # of its projectiles; `None` if it hits instantly


class Circle(HeaderModel):
    """A piece of terrain, or the zone of a side's objective."""

    kind: str = Field(alias="kind")
    x: float = Field(alias="x", ge=-MAX_STORED_MAGNITUDE, le=MAX_STORED_MAGNITUDE)
    y: float = Field(alias="y", ge=-MAX_STORED_MAGNITUDE, le=MAX_STORED_MAGNITUDE)
    radius: Magnitude = Field(alias="radius")
    side: Annotated[int, Field(ge=0, lt=limits.MAX_SIDES)] | None = Field(alias="side")


class SquadronEntry(HeaderModel):
    """One squadron, with the properties of its ship class and profile. Its ships have consecutive ids."""

    name: str = Field(alias="name")
    side: EntryIndex = Field(alias="side")
    count: int = Field(alias="count", ge=1)
    ship: str = Field(alias="ship")  # the name of its class
    tags: tuple[str, ...] = Field(alias="tags")
    radius: Annotated[Magnitude, Field(gt=0)] = Field(alias="radius")
    bulk: Magnitude = Field(alias="bulk")  # the radius in excess of `LARGE_SHIP_RADIUS`, which is added to ranges
    speed: Magnitude = Field(alias="speed")
    max_hull: Annotated[Magnitude, Field(gt=0)] = Field(alias="max_hull")
    max_shield: Magnitude = Field(alias="max_shield")
    cost: Magnitude = Field(alias="cost")
    weapons: tuple[EntryIndex, ...] = Field(alias="weapons")  # indices into `Header.weapons`
    sensor_range: Magnitude | None = Field(alias="sensor_range")
    order: str = Field(alias="order")
    profile: str = Field(alias="profile")
    retarget_ticks: int = Field(alias="retarget_ticks", ge=0)
    terms: tuple[str, ...] = Field(alias="terms", max_length=limits.MAX_WEIGHTS)  # the keys of its weights


@dataclass(frozen=True)
class ShipArrays:
    """The constant properties of every ship, as arrays indexed by ship id. See `SquadronEntry`."""

    side: NDArray[np.int64]
    squadron: NDArray[np.int64]  # an index into `Header.squadrons`
    radius: NDArray[np.float64]
    bulk: NDArray[np.float64]
    max_hull: NDArray[np.float64]
    max_shield: NDArray[np.float64]
    cost: NDArray[np.float64]

    def __len__(self) -> int:
        return len(self.side)

    @cached_property
    def cost_share(self) -> NDArray[np.float64]:
        """Each ship's share of its side's cost. If all of a side's ships are free, they have equal shares."""
        return compute_cost_shares(self.side, self.cost)

    def compute_strengths(self, hull_on_field: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return each side's strength, given each ship's hull, or 0 if it is not on the field."""
        return compute_strength(self.side, self.cost_share, hull_on_field / self.max_hull)


class Header(HeaderModel):
    """The first record of a replay. `docs/replay-format.md` describes each field."""

    version: str = Field(alias="version")
    rules: int = Field(alias="rules")
    seed: int = Field(alias="seed", ge=0, le=limits.MAX_SEED)
    inputs: dict[str, Any] = Field(alias="inputs")
    redacted: bool = Field(alias="redacted")  # whether the inputs and all profile data have been removed
    ticks_per_second: int = Field(alias="ticks_per_second", ge=1, le=1000)
    frame_stride: int = Field(alias="frame_stride", ge=1, le=limits.MAX_FRAME_STRIDE)
    chunk_frames: int = Field(alias="chunk_frames", ge=1)
    arena_radius: Annotated[Magnitude, Field(gt=0)] = Field(alias="arena_radius")
    sides: tuple[str, ...] = Field(alias="sides", min_length=2, max_length=limits.MAX_SIDES)
    teams: tuple[EntryIndex, ...] = Field(alias="teams")  # for each side, the index of its team's first side
    scenario: str = Field(alias="scenario")
    terrain: tuple[Circle, ...] = Field(alias="terrain", max_length=limits.MAX_TERRAIN_PIECES)
    zones: tuple[Circle, ...] = Field(alias="zones", max_length=limits.MAX_SIDES * limits.MAX_OBJECTIVES)
    has_tactics: bool = Field(alias="has_tactics")  # whether frames have the visibility and waypoint columns
    weapons: tuple[WeaponEntry, ...] = Field(alias="weapons")
    squadrons: tuple[SquadronEntry, ...] = Field(alias="squadrons", min_length=2)

    @model_validator(mode="after")
    def _validate_consistency(self) -> Self:
        ship_count = sum(squadron.count for squadron in self.squadrons)
        if ship_count > limits.MAX_SHIPS or ship_count * self.chunk_frames > MAX_CHUNK_SHIP_FRAMES:
            raise ValueError("too many ships")
        if {squadron.side for squadron in self.squadrons} != set(range(len(self.sides))):
            raise ValueError("the squadrons do not match the sides")
        if len(self.teams) != len(self.sides) or max(self.teams) >= len(self.sides):
            raise ValueError("the teams do not match the sides")
        if any(weapon_id >= len(self.weapons) for squadron in self.squadrons for weapon_id in squadron.weapons):
            raise ValueError("there is no such weapon")
        return self

    @cached_property
    def ships(self) -> ShipArrays:
        """The squadrons' properties, repeated for each ship."""
        squadron_ids = np.repeat(np.arange(len(self.squadrons)), [squadron.count for squadron in self.squadrons])
        columns = {
            field: np.array([getattr(squadron, field) for squadron in self.squadrons])[squadron_ids]
            for field in ("side", "radius", "bulk", "max_hull", "max_shield", "cost")
        }
        return ShipArrays(squadron=squadron_ids, **columns)

    @cached_property
    def ship_names(self) -> list[str]:
        """Each ship's name, such as "strike/3", indexed by ship id."""
        return [f"{squadron.name}/{rank + 1}" for squadron in self.squadrons for rank in range(squadron.count)]

    @cached_property
    def max_term_count(self) -> int:
        """The largest number of weights in any squadron's profile."""
        return max(len(squadron.terms) for squadron in self.squadrons)

    def get_squadron(self, ship_id: int) -> SquadronEntry:
        """Return the squadron of a ship."""
        return self.squadrons[int(self.ships.squadron[ship_id])]

    def get_weapon_ranges(self, squadron: SquadronEntry) -> list[float]:
        """Return the range of each of the squadron's weapons, in meters from a ship's center."""
        return [self.weapons[weapon_id].range + squadron.bulk for weapon_id in squadron.weapons]

    def resolve_side(self, side: int | str, parameter: str = "side") -> int:
        """Return the index of a side given by name or index. An index out of range is a fault of `parameter`."""
        if isinstance(side, str):
            if side in self.sides or not side.isdecimal():
                return self.sides.index(resolve_name(side, self.sides, "side"))
            side = int(side)
        return validate_int(side, parameter, 0, len(self.sides) - 1)

    def resolve_ship(self, ship: int | str) -> int:
        """Return the id of a ship that is given as an id, "strike/3" or "Wolfpack/strike/3", or raise `InputError`."""
        if isinstance(ship, str):
            if not re.fullmatch(r"#?-?[0-9]{1,9}", ship):
                return self._resolve_ship_name(ship)
            ship = int(ship.lstrip("#"))
        return validate_int(ship, "ship", 0, len(self.ships) - 1)

    def _resolve_ship_name(self, name: str) -> int:
        matches = self._find_ships(name)
        if len(matches) > 1:
            raise InputError(Fault(f"more than one side has a '{name}'; choose from {', '.join(matches)}", "ship"))
        if not matches:
            choices = [f"{squadron.name}/1 to {squadron.count}" for squadron in self.squadrons]
            raise InputError(Fault(f"there is no '{name}'{format_suggestion(name + ' to', choices)}", "ship"))
        return next(iter(matches.values()))

    def _find_ships(self, name: str) -> dict[str, int]:
        """Return the id of each ship that `name` matches, keyed by its name with its side."""
        squadron_name, _, digits = normalize_name(name).rpartition("/")
        if not re.fullmatch(r"[0-9]{1,9}", digits):
            return {}
        rank = int(digits) - 1
        matches = {}
        first_ship_id = 0
        for squadron in self.squadrons:
            qualified_name = f"{self.sides[squadron.side]}/{squadron.name}"
            is_match = squadron_name in (normalize_name(squadron.name), normalize_name(qualified_name))
            if is_match and 0 <= rank < squadron.count:
                matches[f"{qualified_name}/{digits}"] = first_ship_id + rank
            first_ship_id += squadron.count
        return matches
