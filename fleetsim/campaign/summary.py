"""`Summary`: a campaign's result so far, with totals for each side and ship class."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any

from fleetsim.campaign.context import CampaignContext
from fleetsim.campaign.rules.economy import compute_income
from fleetsim.campaign.state import CampaignEnding
from fleetsim.result import convert_tuples_to_lists
from fleetsim.version import RULES, VERSION


@dataclass(frozen=True)
class ClassSummary:
    """One side's totals for one ship class.

    Attributes:
        ship: The class name.
        built: Ships built or otherwise gained. It equals `lost` plus `afloat`.
        lost: Ships lost.
        afloat: Ships that still exist.
        spent: Credits spent on the class.
        cost_lost: The total cost of the ships lost.
        cost_destroyed: The total cost of the enemy ships that the class destroyed.
    """

    ship: str
    built: int
    lost: int
    afloat: int
    spent: int
    cost_lost: float
    cost_destroyed: float


@dataclass(frozen=True)
class SideSummary:
    """One side's settings and totals.

    Attributes:
        name: The side's name.
        player: "admiral", "colony", "human" or "custom".
        profile: The profile that its ships use in battle.
        handicap: The multiplier of its income.
        out: The turn in which it was eliminated, or None.
        worlds: The number of worlds that it owns.
        income: Its credits per turn.
        credits: Its unspent credits.
        earned: Credits earned since the start.
        spent: Credits spent since the start.
        ships: The number of its ships, excluding stations.
        pacts: The names of its pact partners.
        classes: Totals for each class that it has had or ordered, in ascending order of cost.
    """

    name: str
    player: str
    profile: str
    handicap: float
    out: int | None
    worlds: int
    income: int
    credits: int
    earned: int
    spent: int
    ships: int
    pacts: tuple[str, ...]
    classes: tuple[ClassSummary, ...] = field(repr=False)


@dataclass(frozen=True)
class Summary:
    """A campaign's result so far.

    Attributes:
        turn: The last turn played.
        winner: The winning side's name. None until the campaign ends, and for a draw.
        ending: "conquest" or "turn_limit", or None until the campaign ends.
        battles: The number of fights.
        digest: A hash of the campaign's whole state.
        sides: Each side's totals.
    """

    turn: int
    winner: str | None
    ending: CampaignEnding | None
    battles: int
    digest: str
    sides: tuple[SideSummary, ...]

    @property
    def headline(self) -> str:
        """The result as one sentence."""
        if self.ending is None:
            return f"The campaign continues after turn {self.turn}"
        reason = (
            f"by conquest on turn {self.turn}" if self.ending == "conquest" else f"at the turn limit of {self.turn}"
        )
        return f"Draw {reason}" if self.winner is None else f"{self.winner} wins {reason}"

    def to_dict(self) -> dict[str, Any]:
        """Convert the summary to JSON-compatible values.

        Returns:
            The fields, with `version` and `rules`. `fleetsim campaign run --json` prints the same.
        """
        return convert_tuples_to_lists(asdict(self)) | {"version": VERSION, "rules": RULES}


def build_summary(context: CampaignContext, digest: str) -> Summary:
    """Summarize the current state, whose hash is `digest`."""
    state = context.state
    side_names = context.config.side_names
    return Summary(
        turn=state.turn,
        winner=None if state.winner is None else side_names[state.winner],
        ending=state.ending,
        battles=state.battle_count,
        digest=digest,
        sides=tuple(_build_side_summary(context, side_index) for side_index in range(len(side_names))),
    )


def _build_side_summary(context: CampaignContext, side_index: int) -> SideSummary:
    config = context.config
    spec = config.map.sides[side_index]
    side = context.state.sides[side_index]
    worlds = [world for world in context.state.worlds if world.owner == side_index]
    ships = [ship for force in context.state.forces if force.side == side_index for ship in force.ships]
    stations = [station for world in worlds for station in world.stations]
    ship_counts = Counter(ship.kind for ship in ships + stations)
    classes = tuple(
        ClassSummary(
            ship=class_name,
            built=stats.built_count,
            lost=stats.lost_count,
            afloat=ship_counts[class_name],
            spent=stats.credits_spent,
            cost_lost=stats.lost_count * design.cost,
            cost_destroyed=stats.cost_destroyed,
        )
        for class_name, design in config.ship_classes.designs.items()
        if (stats := side.class_stats.get(class_name))
    )
    return SideSummary(
        name=spec.name,
        player=spec.player,
        profile=spec.profile,
        handicap=spec.handicap,
        out=side.elimination_turn,
        worlds=len(worlds),
        income=compute_income(context, side_index),
        credits=side.credits,
        earned=side.credits_earned,
        spent=sum(stats.credits_spent for stats in side.class_stats.values()),
        ships=len(ships),
        pacts=tuple(config.side_names[partner] for partner in side.pact_partners),
        classes=classes,
    )
