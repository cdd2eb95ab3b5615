"""Assigns the integer ids by which the engine and the replay refer to definitions, squadrons and ships."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

from fleetsim.config.definitions import Profile, ShipClass, Weapon
from fleetsim.config.fleet import Squadron
from fleetsim.config.matchup import Matchup
from fleetsim.config.scenario import Objective
from fleetsim.constants import LARGE_FINITE
from fleetsim.names import normalize_name

type DefinitionKey = tuple[int, str]  # a side, and a name in its fleet


class IndexedSquadron(NamedTuple):
    """A squadron with its resolved definitions and their ids."""

    side: int
    spec: Squadron
    ship_class: ShipClass
    profile: Profile
    first_ship: int
    class_id: int
    profile_id: int
    weapon_ids: list[int]  # one for each mount

    @property
    def ship_ids(self) -> range:
        """The ids of its ships."""
        return range(self.first_ship, self.first_ship + self.spec.count)


@dataclass(frozen=True)
class BattleIndex:
    """A matchup's definitions and squadrons. An id is an item's position: by side, and then in its fleet's order."""

    matchup: Matchup
    weapons: dict[DefinitionKey, Weapon]
    ship_classes: dict[DefinitionKey, ShipClass]
    profiles: dict[DefinitionKey, Profile]
    squadrons: list[IndexedSquadron]

    @classmethod
    def from_matchup(cls, matchup: Matchup) -> Self:
        """Index the fleets of `matchup`, including the squadrons that its scenario adds."""
        fleets = list(enumerate(matchup.combined_fleets))
        weapons = {(side, name): weapon for side, fleet in fleets for name, weapon in fleet.weapons.items()}
        classes = {(side, name): ship_class for side, fleet in fleets for name, ship_class in fleet.ships.items()}
        profiles = {(side, name): profile for side, fleet in fleets for name, profile in fleet.profiles.items()}
        weapon_ids = {key: index for index, key in enumerate(weapons)}
        class_ids = {key: index for index, key in enumerate(classes)}
        profile_ids = {key: index for index, key in enumerate(profiles)}
        squadrons = []
        ship_count = 0
        for side, fleet in fleets:
            for spec in fleet.squadrons:
                squadrons.append(
                    IndexedSquadron(
                        side=side,
                        spec=spec,
                        ship_class=classes[side, spec.ship],
                        profile=profiles[side, spec.profile],
                        first_ship=ship_count,
                        class_id=class_ids[side, spec.ship],
                        profile_id=profile_ids[side, spec.profile],
                        weapon_ids=[weapon_ids[side, name] for name in classes[side, spec.ship].weapons],
                    )
                )
                ship_count += spec.count
        return cls(matchup, weapons, classes, profiles, squadrons)

    @property
    def ship_count(self) -> int:
        """The number of ships on all sides."""
        return self.squadrons[-1].ship_ids.stop

    @property
    def sides(self) -> range:
        """The sides' indices."""
        return range(len(self.matchup.fleets))

    @cached_property
    def first_ships(self) -> dict[int, int]:
        """Each side's first ship id."""
        return {squadron.side: squadron.first_ship for squadron in reversed(self.squadrons)}

    @cached_property
    def teams(self) -> list[int]:
        """Each side's team, which is the index of the team's first side."""
        return self.matchup.scenario.get_team_ids(len(self.sides))

    @cached_property
    def _player_ship_counts(self) -> list[int]:
        return [fleet.ship_count for fleet in self.matchup.fleets]

    def get_sensor_range(self, squadron: IndexedSquadron) -> float:
        """Return the shorter of the class's and the scenario's sensor ranges in meters, or `LARGE_FINITE`."""
        return min(squadron.ship_class.sensor_range or LARGE_FINITE, self.matchup.scenario.sensor_range or LARGE_FINITE)

    def get_side_squadrons(self, side: int) -> list[IndexedSquadron]:
        """Return the squadrons of one side."""
        return [squadron for squadron in self.squadrons if squadron.side == side]

    def is_player_squadron(self, squadron: IndexedSquadron) -> bool:
        """Return whether a squadron comes from a player's fleet, and not from the scenario."""
        return squadron.first_ship - self.first_ships[squadron.side] < self._player_ship_counts[squadron.side]

    def find_objective_sides(self, side: int, objective: Objective) -> frozenset[int]:
        """Return the sides whose ships can count for an objective of `side`: its enemies or its team."""
        counts_enemies = objective.kind == "destroy"
        return frozenset(other for other, team in enumerate(self.teams) if (team != self.teams[side]) == counts_enemies)

    def find_objective_squadrons(self, side: int, objective: Objective) -> list[IndexedSquadron]:
        """Return the squadrons that an objective counts. If the scenario has ships of its name, only those count."""
        sides = self.find_objective_sides(side, objective)
        squadrons = [squadron for squadron in self.squadrons if squadron.side in sides]
        if not (name := normalize_name(objective.ships or "")):
            return squadrons
        matches = [
            squadron
            for squadron in squadrons
            if name in (normalize_name(squadron.spec.name), *squadron.ship_class.tags)
        ]
        return [squadron for squadron in matches if not self.is_player_squadron(squadron)] or matches
