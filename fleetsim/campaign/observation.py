"""The `View` that a player receives, which contains only what its side has observed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from random import Random
from typing import Any, NamedTuple, Protocol

from fleetsim.campaign.hex_grid import Hex
from fleetsim.campaign.orders import ForceOrder, TurnOrders
from fleetsim.campaign.pathfinding import Pathfinder
from fleetsim.campaign.ship_classes import CampaignShips, ShipClassTable, ShipDesign
from fleetsim.campaign.state import BuildJob, WorldSighting
from fleetsim.campaign.terrain import TerrainMap, TerrainSpeeds


class Player(Protocol):
    """An AI that controls one side."""

    def orders(self, view: View) -> TurnOrders | Mapping[str, Any]:
        """Return the orders for `view.turn`. A mapping has the structure of an orders file."""


class TaskForce(NamedTuple):
    """One of the viewing side's forces.

    Attributes:
        name: The governor and a serial number, as in "Vega/1".
        governor: The name of the world that created it.
        at: Its hex.
        ships: Each ship's class and remaining hull.
        strength: The estimated combat strength of `ships`.
        speeds: Hexes per turn, indexed by terrain. 0 is impassable.
        order: Its standing order, if any.
    """

    name: str
    governor: str
    at: Hex
    ships: CampaignShips
    strength: float
    speeds: TerrainSpeeds
    order: ForceOrder | None


class Contact(NamedTuple):
    """A visible force of another side.

    Attributes:
        side: The index of its side.
        at: Its hex.
        ships: Each ship's class and remaining hull.
        strength: The estimated combat strength of `ships`.
    """

    side: int
    at: Hex
    ships: CampaignShips
    strength: float


class Yard(NamedTuple):
    """The shipyard of one of the viewing side's worlds.

    Attributes:
        job: The build in progress, if any.
        repeats: The class that it builds again whenever it can, if any.
    """

    job: BuildJob | None
    repeats: str | None


class SideInfo(NamedTuple):
    """The public facts about a side, and its diplomatic status with the viewing side.

    Attributes:
        name: The side's name.
        handicap: The factor by which its income is multiplied.
        is_out: Whether it has been eliminated.
        has_pact: Whether it has a pact with the viewing side.
        offers_pact: Whether it has offered the viewing side a pact.
        is_offered_pact: Whether the viewing side has offered it a pact.
    """

    name: str
    handicap: float
    is_out: bool
    has_pact: bool
    offers_pact: bool
    is_offered_pact: bool


@dataclass(frozen=True)
class View:
    """What one side knows at the start of a turn.

    Attributes:
        side: The index of the viewing side, from 0.
        turn: The turn to be played.
        turn_limit: The campaign's last turn.
        force_limit: The maximum number of ships in a force.
        defence_limit: The maximum number of stations that a world can build.
        size: The map's columns and rows.
        credits: The credits available to spend.
        earned: The total credits earned, which unlock classes.
        income: Credits per turn.
        sides: Every side, by index.
        terrain: The terrain of each explored hex.
        worlds: Each known world as last seen, by name, including the side's worlds.
        yards: The shipyard of each of the side's worlds, by name.
        forces: The side's forces, by name.
        contacts: The visible forces of other sides.
        news: Messages about the last turn.
        refused: The reason for each order that was refused in the last turn.
        memory: A dict that the player may modify. It is saved, so it may hold only scalars, lists, tuples and dicts.
        navy: The table of ship classes. `navy.designs` has them by name.
        dice: A random generator, seeded by the campaign's seed, the side and the turn.
    """

    side: int
    turn: int
    turn_limit: int
    force_limit: int
    defence_limit: int
    size: tuple[int, int]
    credits: int
    earned: int
    income: int
    sides: tuple[SideInfo, ...]
    terrain: TerrainMap = field(repr=False)
    worlds: Mapping[str, WorldSighting]
    yards: Mapping[str, Yard]
    forces: Mapping[str, TaskForce]
    contacts: tuple[Contact, ...]
    news: tuple[str, ...]
    refused: tuple[str, ...]
    memory: dict[str, Any]
    navy: ShipClassTable = field(repr=False, compare=False)
    dice: Random = field(repr=False, compare=False)
    _pathfinder: Pathfinder = field(repr=False, compare=False)
    _route_cache: dict[tuple[TerrainSpeeds, Hex, Hex], list[Hex] | None] = field(
        default_factory=dict, repr=False, compare=False
    )

    @property
    def unlocked(self) -> list[ShipDesign]:
        """The classes that the side can build, except the station, in ascending order of cost per ship."""
        return [design for design in self.navy.mobile_designs if design.unlock <= self.earned]

    def is_hostile(self, owner: int | None) -> bool:
        """Test whether the viewing side may attack an owner's forces and worlds.

        Args:
            owner: A side's index, or None for a free world.

        Returns:
            False for the viewing side and its pact partners, and otherwise True.
        """
        return owner is None or (owner != self.side and not self.sides[owner].has_pact)

    def route(self, force: TaskForce | str, goal: Sequence[int] | str) -> list[Hex] | None:
        """Find the fastest known route, avoiding other sides' forces and worlds where possible.

        Args:
            force: One of `forces`, or its name.
            goal: A hex, or the name of one of `worlds`.

        Returns:
            The hexes from the first step to `goal`, or None if there is no route.

        Raises:
            KeyError: `force` or `goal` is an unknown name.
        """
        force = self.forces[force] if isinstance(force, str) else force
        destination = self.worlds[goal].at if isinstance(goal, str) else (goal[0], goal[1])
        key = force.speeds, force.at, destination
        if key not in self._route_cache:
            self._route_cache[key] = self._pathfinder.find_route(
                force.speeds, force.at, destination, self._blocked_hexes
            )
        reversed_route = self._route_cache[key]
        return None if reversed_route is None else reversed_route[::-1]

    @cached_property
    def _blocked_hexes(self) -> set[Hex]:
        world_hexes = {world.at for world in self.worlds.values() if world.owner != self.side}
        return world_hexes | {contact.at for contact in self.contacts}
