"""Accumulates totals of a replay's events, in one pass."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fleetsim.replay.events import Events
from fleetsim.replay.header import Header

DAMAGE_COMPONENTS = ("shield", "hull", "armor", "overkill")  # columns of the `hits` table
COLLISION_COLUMN = -1  # of `EventTotals.death_counts`


class EventTotals:
    """Shots, damage and deaths, by weapon, squadron and class.

    A class id is an index into `classes`, in which each side has separate entries.
    """

    def __init__(self, header: Header) -> None:
        squadron_classes = [(squadron.side, squadron.ship) for squadron in header.squadrons]
        self.classes = [*dict.fromkeys(squadron_classes)]  # the side and name of each
        class_id_by_key = {key: class_id for class_id, key in enumerate(self.classes)}
        self._squadron_ids = header.ships.squadron  # [ship]
        self.class_ids = np.array([class_id_by_key[key] for key in squadron_classes])[self._squadron_ids]  # [ship]

        weapon_count = len(header.weapons)
        squadron_count = len(header.squadrons)
        class_count = len(self.classes)
        self.shot_counts = np.zeros(weapon_count, np.int64)
        self.hit_counts = np.zeros(weapon_count, np.int64)
        self.intercept_counts = np.zeros(weapon_count, np.int64)
        self.weapon_damage = {component: np.zeros(weapon_count) for component in DAMAGE_COMPONENTS}
        self.class_damage = np.zeros((class_count, class_count))  # [attacker's class, target's class]
        self.squadron_damage = np.zeros(squadron_count)  # dealt
        self.death_counts = np.zeros((squadron_count, class_count + 1), np.int64)  # [squadron, killer's class]

    def add_events(self, events: Events) -> None:
        """Add the events of a range of whole ticks."""
        np.add.at(self.shot_counts, events.shots["weapon"], 1)
        np.add.at(self.hit_counts, events.hits["weapon"], 1)
        np.add.at(self.intercept_counts, events.intercepts["weapon"][events.intercepts["hit"]], 1)
        self._add_damage(events)
        self._add_deaths(events)

    def _add_damage(self, events: Events) -> None:
        hits = events.hits
        for component, totals in self.weapon_damage.items():
            np.add.at(totals, hits["weapon"], hits[component].astype(float))
        absorbed_damage = hits["shield"].astype(float) + hits["hull"]
        np.add.at(self.class_damage, (self.class_ids[hits["ship"]], self.class_ids[hits["target"]]), absorbed_damage)
        np.add.at(self.squadron_damage, self._squadron_ids[hits["ship"]], absorbed_damage)

    def _add_deaths(self, events: Events) -> None:
        """Count each death under its killer's class or, if the killer did not hit it in that tick, as a collision."""
        deaths = events.deaths
        hits = events.hits
        is_weapon_kill = np.isin(
            self._encode_attack_keys(deaths["tick"], deaths["killer"], deaths["ship"]),
            self._encode_attack_keys(hits["tick"], hits["ship"], hits["target"]),
        )
        columns = np.where(is_weapon_kill, self.class_ids[deaths["killer"]], COLLISION_COLUMN)
        np.add.at(self.death_counts, (self._squadron_ids[deaths["ship"]], columns), 1)

    def _encode_attack_keys(
        self, ticks: NDArray[Any], attacker_ids: NDArray[Any], target_ids: NDArray[Any]
    ) -> NDArray[np.int64]:
        """Return a distinct integer for each distinct combination of a tick, an attacker and a target."""
        ship_count = len(self.class_ids)
        return np.array((ticks.astype(np.int64) * ship_count + attacker_ids) * ship_count + target_ids)
