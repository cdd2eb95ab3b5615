"""Per-turn records, from which a campaign is displayed and a fight is re-simulated. The field names are public."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from fleetsim.campaign.hex_grid import Hex
from fleetsim.campaign.orders import TurnOrders
from fleetsim.campaign.ship_classes import CampaignShips


class Combatant(NamedTuple):
    """The attacker or the defender in a fight."""

    side: int | None  # None for a free world
    name: str  # of its force, or of its world if it has no force
    ships: CampaignShips  # before the fight, including stations
    left: CampaignShips  # the survivors

    def to_dict(self, side_names: list[str]) -> dict[str, Any]:
        """Return JSON-compatible values, with the side's name and the ship count of each class."""
        return {
            "side": None if self.side is None else side_names[self.side],
            "ships": dict(Counter(ship.kind for ship in self.ships)),
            "left": dict(Counter(ship.kind for ship in self.left)),
        }


class FightRecord(NamedTuple):
    """The participants and the outcome of one fight."""

    turn: int
    at: Hex
    attacker: Combatant
    defender: Combatant
    won: bool  # whether the attacker won
    seed: int
    digest: str | None  # of the battle's result; None for a quick fight

    def to_dict(self, side_names: list[str]) -> dict[str, Any]:
        """Return JSON-compatible values, with the sides identified by name."""
        return {
            "turn": self.turn,
            "at": list(self.at),
            "attacker": self.attacker.to_dict(side_names),
            "defender": self.defender.to_dict(side_names),
            "won": self.won,
            "digest": self.digest,
        }


class ForceTrack(NamedTuple):
    """A force's path during one turn, and its state at the end of that turn."""

    side: int
    name: str
    path: tuple[Hex, ...]
    ships: int  # the ship count; 0 if the force was destroyed or merged into another
    strength: float
    seen_by: int  # a bitmask of the sides that see it


class WorldOwnership(NamedTuple):
    """A world's owner and station count."""

    world: str
    owner: int | None
    defence: int  # the number of stations


class ClassAmount(NamedTuple):
    """A number of credits or ships, for one side and one ship class."""

    side: int
    kind: str  # the class name
    amount: int


@dataclass
class TurnRecord:
    """The events of one turn.

    Attributes:
        number: The turn's number. Turn 0 records the initial state.
        orders: Each side's accepted orders.
        payments: The credits paid for construction.
        ships: The ships gained, and as negative amounts the ships lost outside a fight.
        fights: The fights, in order.
        tracks: The path of every force.
        holdings: The worlds whose owner or stations changed.
        charted: For each side, the hexes that it explored in this turn.
        sightings: For each side, the changes to worlds that it observed.
        partners: For each side, the indices of its pact partners.
    """

    number: int
    orders: list[TurnOrders] = field(default_factory=list)
    payments: list[ClassAmount] = field(default_factory=list)
    ships: list[ClassAmount] = field(default_factory=list)
    fights: list[FightRecord] = field(default_factory=list)
    tracks: list[ForceTrack] = field(default_factory=list)
    holdings: list[WorldOwnership] = field(default_factory=list)
    charted: list[list[Hex]] = field(default_factory=list)
    sightings: list[list[WorldOwnership]] = field(default_factory=list)
    partners: list[list[int]] = field(default_factory=list)
