"""The prices and map speeds of a campaign's ship classes, and the strength and speed of a group of ships."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fleetsim.campaign.schema import MAX_BUILD_TURNS, MAX_UNLOCK_CREDITS, CampaignClassSpec
from fleetsim.campaign.terrain import MAX_HEXES_PER_TURN, HexTerrain, TerrainSpeeds
from fleetsim.config.definitions import ShipClass
from fleetsim.config.fields import FrozenDict

SMALL_CRAFT_TAG = "small_craft"

# These determine the defaults of `CampaignClassSpec`.
BASIC_CLASS_COST = 60  # credits; a class up to this cost starts unlocked, and is built in batches of about this price
UNLOCK_COST_FACTOR = 20  # a more expensive class unlocks when a side has earned this multiple of its cost
ONE_TURN_PRICE = 40  # credits that take one turn to build; the time grows with the square root of the price
ONE_HEX_SPEED = 15  # m/s that give one hex per turn; hexes per turn grow with the square root of the speed
MAX_ASTEROID_SHIP_RADIUS = 30  # m; a larger ship cannot enter asteroids


class CampaignShip(NamedTuple):
    """One ship on the campaign map."""

    kind: str  # its class name
    hull: float  # hull points left


type CampaignShips = tuple[CampaignShip, ...]


class ShipDesign(NamedTuple):
    """The properties of a ship class that the campaign rules use."""

    name: str
    cost: float  # credits per ship
    price: int  # credits per batch
    batch: int  # ships built at once
    turns: int  # to build a batch
    unlock: int  # total credits that a side must have earned
    hull: float
    shield: float
    speeds: TerrainSpeeds
    berths: int  # small craft that it can carry
    is_small_craft: bool


class DesignColumns(NamedTuple):
    """`ShipClassTable.mobile_designs` as arrays, so that a choice among thousands of classes needs no Python loop."""

    indices: Mapping[str, int]  # by class name
    prices: NDArray[np.int64]
    unlocks: NDArray[np.int64]
    berths: NDArray[np.int64]


class ShipClassTable:
    """A campaign's ship designs.

    Attributes:
        designs: Every design by class name, in ascending order of cost.
        station: The design that defends worlds.
        mobile_designs: Every other design, in ascending order of cost.
    """

    def __init__(self, designs: Iterable[ShipDesign], station_name: str) -> None:
        sorted_designs = sorted(designs, key=attrgetter("cost"))
        self.designs: Mapping[str, ShipDesign] = FrozenDict({design.name: design for design in sorted_designs})
        self.station = self.designs[station_name]
        self.mobile_designs = tuple(design for design in self.designs.values() if design is not self.station)

    @cached_property
    def columns(self) -> DesignColumns:
        """The mobile designs as read-only arrays."""
        indices = FrozenDict({design.name: index for index, design in enumerate(self.mobile_designs)})
        rows = [(design.price, design.unlock, design.berths) for design in self.mobile_designs]
        arrays = np.array(rows, np.int64).T.copy()
        arrays.flags.writeable = False
        return DesignColumns(indices, *arrays)

    def create_ships(self, class_name: str, count: int) -> CampaignShips:
        """Return `count` undamaged ships of one class."""
        return (CampaignShip(class_name, self.designs[class_name].hull),) * count

    def compute_lanchester_strength(self, ships: Iterable[CampaignShip]) -> float:
        """Sum each ship's cost times the square root of its share of hull and shield left (Lanchester's square law)."""
        total = 0.0
        for class_name, hull in ships:
            design = self.designs[class_name]
            total += design.cost * math.sqrt((hull + design.shield) / (design.hull + design.shield))
        return total

    def compute_speeds(self, ships: CampaignShips) -> TerrainSpeeds:
        """Return the slowest ship's speed in each terrain. Small craft are ignored if they all have a berth."""
        designs = [self.designs[class_name] for class_name, _ in ships]
        large_designs = [design for design in designs if not design.is_small_craft]
        if len(designs) - len(large_designs) <= sum(design.berths for design in large_designs):
            designs = large_designs
        return tuple(map(min, zip(*{design.speeds for design in designs}, strict=True)))

    def filter_passable(self, ships: CampaignShips, terrain: HexTerrain) -> CampaignShips:
        """Return the ships that can enter `terrain`, either by themselves or in a berth of a ship that can."""
        designs = [self.designs[class_name] for class_name, _ in ships]
        free_berths = sum(design.berths for design in designs if design.speeds[terrain])
        passable_ships = []
        for ship, design in zip(ships, designs, strict=True):
            if design.speeds[terrain]:
                passable_ships.append(ship)
            elif design.is_small_craft and free_berths > 0:
                free_berths -= 1
                passable_ships.append(ship)
        return tuple(passable_ships)


def compute_class_defaults(ship_class: ShipClass, force_limit: int) -> dict[str, int]:
    """Return default values for the fields of `CampaignClassSpec`, from the class's cost, speed and radius."""
    cost = ship_class.cost
    is_small_craft = SMALL_CRAFT_TAG in ship_class.tags
    batch = _clamp_count(int(BASIC_CLASS_COST // max(cost, 1)), force_limit)
    speed = _clamp_count(round(math.sqrt(ship_class.speed / ONE_HEX_SPEED)), MAX_HEXES_PER_TURN)
    half_speed = (speed + 1) // 2
    asteroid_speed = speed if is_small_craft else half_speed
    return {
        "batch": batch,
        "turns": _clamp_count(round(math.sqrt(batch * cost / ONE_TURN_PRICE)), MAX_BUILD_TURNS),
        "unlock": 0 if cost <= BASIC_CLASS_COST else min(round(UNLOCK_COST_FACTOR * cost), MAX_UNLOCK_CREDITS),
        "space": speed,
        "nebula": half_speed,
        "asteroids": 0 if ship_class.radius > MAX_ASTEROID_SHIP_RADIUS else asteroid_speed,
        "rift": 0 if is_small_craft else speed,
    }


def _clamp_count(count: int, maximum: int) -> int:
    return max(min(count, maximum), 1)


def build_design(name: str, ship_class: ShipClass, spec: CampaignClassSpec) -> ShipDesign:
    """Combine a class's battle definition with its campaign settings."""
    return ShipDesign(
        name=name,
        cost=ship_class.cost,
        price=max(round(ship_class.cost * spec.batch), 1),
        batch=spec.batch,
        turns=spec.turns,
        unlock=spec.unlock,
        hull=ship_class.hull,
        shield=ship_class.shield,
        speeds=(spec.space, spec.nebula, spec.asteroids, spec.rift, 0),  # a star is always impassable
        berths=spec.berths,
        is_small_craft=SMALL_CRAFT_TAG in ship_class.tags,
    )


def combine_strengths(strengths: Iterable[float]) -> float:
    """Return the total strength of forces that fight one after another: by the square law, the root sum of squares."""
    return math.sqrt(sum(strength * strength for strength in strengths))


def split_ships(ships: CampaignShips, counts: Mapping[str, int]) -> tuple[CampaignShips, CampaignShips]:
    """Return the `counts[class_name]` least damaged ships of each class, and the remaining ships."""
    needed_counts = Counter(counts)
    selected_ships = []
    remaining_ships = []
    for ship in sorted(ships, key=lambda ship: -ship.hull):
        if needed_counts[ship.kind] > 0:
            needed_counts[ship.kind] -= 1
            selected_ships.append(ship)
        else:
            remaining_ships.append(ship)
    return tuple(selected_ships), tuple(remaining_ships)


def format_ships(ships: Iterable[CampaignShip]) -> str:
    """Format the count of each class, as in "2 fighter, 1 corvette", or "nothing" if there are no ships."""
    counts = Counter(ship.kind for ship in ships)
    return ", ".join(f"{count} {class_name}" for class_name, count in counts.items()) or "nothing"
