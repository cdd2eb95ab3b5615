"""Per-turn snapshots of a campaign, either complete or limited to what one side knew."""

from typing import NamedTuple

from fleetsim.campaign.hex_grid import Hex
from fleetsim.campaign.history import FightRecord, ForceTrack, TurnRecord, WorldOwnership
from fleetsim.campaign.rules.visibility import FORCE_SIGHT_RADIUS, WORLD_SIGHT_RADIUS, get_visible_hexes
from fleetsim.campaign.session import Campaign, SideKey


class TurnSnapshot(NamedTuple):
    """The moves and fights of one turn, and the state after it."""

    ownerships: dict[str, WorldOwnership]  # by world name
    tracks: list[ForceTrack]
    fights: list[FightRecord]
    world_counts: list[int]  # by side
    incomes: list[int]  # by side
    pact_partners: list[list[int]]  # by side


class CampaignTimeline:
    """A campaign's history. With `fog`, it holds only what that side has seen.

    Attributes:
        fog_side: The index of the side `fog`, if any.
        headline: The campaign's result, or None if it is not over.
        worlds: The map's worlds, by name.
        exploration_turns: The turn on which each explored hex was first seen.
        snapshots: One for each turn, from turn 0.
        planned_moves: The position and destination of each of the fog side's forces that now has a destination.
    """

    def __init__(self, campaign: Campaign, fog: SideKey | None) -> None:
        self.config = campaign.config
        self.fog_side = None if fog is None else self.config.get_side_index(fog)
        self.headline = campaign.summary().headline if campaign.is_over else None
        self.worlds = {world.name: world for world in self.config.map.worlds}
        self.exploration_turns: dict[Hex, int] = dict.fromkeys(self.config.terrain_map, 0) if fog is None else {}
        self.snapshots: list[TurnSnapshot] = []
        for record in campaign.history():
            self.snapshots.append(self._build_snapshot(record, self.snapshots[-1].ownerships if self.snapshots else {}))
            if self.fog_side is not None:
                self.exploration_turns |= dict.fromkeys(record.charted[self.fog_side], record.number)
        forces = () if fog is None else campaign.view(fog).forces.values()
        self.planned_moves = [(force.at, force.order.to) for force in forces if force.order and force.order.to]

    @property
    def last_turn(self) -> int:
        """The number of the latest turn played."""
        return len(self.snapshots) - 1

    def is_explored(self, position: Hex, turn: int) -> bool:
        """Return whether the hex had been seen by the end of `turn`."""
        return position in self.exploration_turns and self.exploration_turns[position] <= turn

    def compute_visible_hexes(self, turn: int) -> dict[Hex, None]:
        """Return the hexes that the fog side could see at the end of `turn`."""
        snapshot = self.snapshots[turn]
        world_sensors = [
            (self.worlds[ownership.world].at, WORLD_SIGHT_RADIUS)
            for ownership in snapshot.ownerships.values()
            if ownership.owner == self.fog_side
        ]
        force_sensors = [
            (track.path[-1], FORCE_SIGHT_RADIUS)
            for track in snapshot.tracks
            if track.side == self.fog_side and track.ships
        ]
        return get_visible_hexes(world_sensors + force_sensors)

    def _build_snapshot(self, record: TurnRecord, previous_ownerships: dict[str, WorldOwnership]) -> TurnSnapshot:
        changes = record.holdings if self.fog_side is None else record.sightings[self.fog_side]
        ownerships = previous_ownerships | {ownership.world: ownership for ownership in changes}
        world_counts = []
        incomes = []
        for side, spec in enumerate(self.config.map.sides):
            worlds = [self.worlds[name] for name, ownership in ownerships.items() if ownership.owner == side]
            world_counts.append(len(worlds))
            incomes.append(spec.compute_income(world.income for world in worlds))
        snapshot = TurnSnapshot(ownerships, record.tracks, record.fights, world_counts, incomes, record.partners)
        return snapshot if self.fog_side is None else _apply_fog(snapshot, self.fog_side)


def _apply_fog(snapshot: TurnSnapshot, fog_side: int) -> TurnSnapshot:
    """Keep the side's fights and pacts, and the forces that it sees, without other sides' names and paths."""
    tracks = [
        track if track.side == fog_side else track._replace(name="", path=track.path[-1:])
        for track in snapshot.tracks
        if (track.seen_by >> fog_side) & 1
    ]
    fights = [fight for fight in snapshot.fights if fog_side in (fight.attacker.side, fight.defender.side)]
    pact_partners = [
        [partner for partner in partners if fog_side in (side, partner)]
        for side, partners in enumerate(snapshot.pact_partners)
    ]
    return snapshot._replace(tracks=tracks, fights=fights, pact_partners=pact_partners)
