"""The result types of one battle. Their field names are also keys of the replay format and of the JSON output."""

from dataclasses import astuple, dataclass, field, fields
from typing import Any, Literal

from fleetsim.formatting import format_html_table

type Ending = Literal["annihilation", "rout", "objective", "stalemate", "time_limit"]
type ShipStatusName = Literal["alive", "destroyed", "fled", "due"]


@dataclass(frozen=True)
class ShipResult:
    """One ship's exact final state and totals.

    Attributes:
        id: Its index in `Result.ships`. Ids run through the sides and their squadrons in order.
        name: Its squadron's name and its number in the squadron, such as "strike/3".
        side: The index of its side.
        squadron: The name of its squadron.
        ship: The name of its class.
        status: "alive", "destroyed", "fled", or "due" if it never arrived.
        hull: Its remaining hull.
        shield: Its remaining shield.
        x: Its last x coordinate, in meters.
        y: Its last y coordinate, in meters.
        kills: The number of enemies that it destroyed.
        shots: The number of shots that it fired at ships.
        hits: The number of those shots that hit.
        intercepts: The number of missiles that it shot down.
        collisions: The number of its collisions.
        damage_dealt: The damage from its weapons that shields and hulls absorbed.
        damage_taken: The weapon damage that its shield and hull absorbed.
        left_at: The tick at which it was destroyed or fled, or `None`.
        killed_by: The id of the ship that destroyed it, or `None`.
    """

    id: int
    name: str
    side: int
    squadron: str
    ship: str
    status: ShipStatusName
    hull: float
    shield: float
    x: float
    y: float
    kills: int
    shots: int
    hits: int
    intercepts: int
    collisions: int
    damage_dealt: float
    damage_taken: float
    left_at: int | None
    killed_by: int | None


@dataclass(frozen=True)
class SideResult:
    """One side's totals.

    Attributes:
        name: The name of its fleet, made unique within the battle.
        ships: The number of its ships, whatever their status.
        survivors: The number that are on the field or have yet to arrive, which excludes those that fled.
        fled: The number that fled.
        hull: The total hull of the survivors.
        shots: The number of shots fired at ships.
        hits: The number of those shots that hit.
        intercepts: The number of missiles shot down.
        kills: The sum of its ships' `kills`.
        collisions: The sum of its ships' `collisions`.
        damage_dealt: The damage from its weapons that shields and hulls absorbed.
        damage_taken: The weapon damage that its shields and hulls absorbed.
    """

    name: str
    ships: int
    survivors: int
    fled: int
    hull: float
    shots: int
    hits: int
    intercepts: int
    kills: int
    collisions: int
    damage_dealt: float
    damage_taken: float


@dataclass(frozen=True)
class Result:
    """The result of one battle. Equality ignores `version`, `wall_seconds` and `replay`.

    Attributes:
        seed: The random seed.
        winner: The name of the winning team's first side, or `None` for a draw.
        winner_index: The index of that side, or `None` for a draw.
        winners: The indices of all the sides of the winning team.
        ending: "annihilation", "rout", "objective", "stalemate" or "time_limit".
        ticks: The battle's length in ticks.
        duration: The battle's length in simulated seconds.
        ship_ticks: The number of living ships, summed over the ticks.
        digest: A hash of the exact outcome, as 16 hexadecimal digits.
        version: The version of fleetsim that simulated it.
        rules: The rules version.
        sides: Each side's totals.
        ships: Each ship's final state, indexed by ship id.
        wall_seconds: The real time that deployment, simulation and recording took.
        replay: The path of its replay, or `None` if it was not recorded.
    """

    seed: int
    winner: str | None
    winner_index: int | None
    winners: tuple[int, ...]
    ending: Ending
    ticks: int
    duration: float
    ship_ticks: int
    digest: str
    version: str = field(compare=False)
    rules: int
    sides: tuple[SideResult, ...]
    ships: tuple[ShipResult, ...] = field(repr=False)
    wall_seconds: float = field(default=0.0, compare=False)
    replay: str | None = field(default=None, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """Convert the result to JSON types.

        Returns:
            The object that `fleetsim simulate --json` prints.
        """
        return vars(self) | {
            "winners": [*self.winners],
            "sides": [dict(vars(side)) for side in self.sides],
            "ships": [dict(vars(ship)) for ship in self.ships],
        }

    def _repr_html_(self) -> str:
        """Return a table of the sides, for Jupyter."""
        headings = [column.name.replace("_", " ") for column in fields(SideResult)]
        return format_html_table(f"{self.headline} after {self.duration:g} s", headings, map(astuple, self.sides))

    @property
    def headline(self) -> str:
        """The winner and the ending in one line, such as "Wolfpack wins by rout"."""
        ending = self.ending.replace("_", " ")
        if self.winner is None:
            return f"Draw by {ending}"
        subject = f"{self.winner} and its allies win" if len(self.winners) > 1 else f"{self.winner} wins"
        preposition = "at the" if self.ending in ("stalemate", "time_limit") else "by"
        return f"{subject} {preposition} {ending}"


def convert_tuples_to_lists(table: dict[str, Any]) -> dict[str, Any]:
    """Return a copy of `table` with lists for tuples at every depth, as a JSON round trip would."""
    return {key: _convert_value(value) for key, value in table.items()}


def _convert_value(value: Any) -> Any:
    if isinstance(value, dict):
        return convert_tuples_to_lists(value)
    return [*map(_convert_value, value)] if isinstance(value, list | tuple) else value
