"""Estimates the share of target selections that each weight decided.

A weight decides a selection if the target needed it to outscore another enemy.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fleetsim.analysis.resimulation import EnemyRanking, Resimulator
from fleetsim.replay.events import EventRows
from fleetsim.replay.reader import Replay

SAMPLE_SIZE = 200  # selections of each profile
MAX_SCORES_PER_TICK = 200_000  # which bounds the memory


@dataclass(frozen=True)
class WeightInfluence:
    """How often each weight of one profile decided a target selection.

    Attributes:
        side: The index of the profile's side.
        profile: The name of the profile.
        picks: The number of sampled selections that had at least two candidates.
        shares: For each weight, the share of those selections that it decided.
    """

    side: int
    profile: str
    picks: int
    shares: dict[str, float]


class ProfileKey(NamedTuple):
    """Identifies one side's profile in a replay."""

    side: int
    name: str
    terms: tuple[str, ...]


class DecisionSample(NamedTuple):
    """The weights that decided one sampled selection."""

    is_decisive: NDArray[np.bool]  # [weight]
    multiplicity: float  # the number of sampled selections that this one represents


class SelectionSampler:
    """A uniform reservoir sample of each profile's selections: those with the lowest random keys."""

    def __init__(self, replay: Replay) -> None:
        self._replay = replay
        self._rng = np.random.default_rng(0)
        keys = [ProfileKey(squadron.side, squadron.profile, squadron.terms) for squadron in replay.header.squadrons]
        self._profiles = [*dict.fromkeys(keys)]
        profile_id_by_key = {key: profile_id for profile_id, key in enumerate(self._profiles)}
        self._profile_ids = np.array([profile_id_by_key[key] for key in keys])[replay.ships.squadron]  # [ship]
        self._rows = np.zeros((0, 3), np.int64)  # tick, ship id and target id
        self._random_keys = np.zeros(0)  # [row]

    def add_selections(self, selections: EventRows) -> None:
        """Add rows of the `picks` table to the population, except those that a swarm copied from its leader."""
        selections = selections[selections["leader"] == 0]
        new_rows = np.column_stack([selections["tick"], selections["ship"], selections["target"]])
        rows = np.vstack([self._rows, new_rows])
        random_keys = np.append(self._random_keys, self._rng.random(len(selections)))
        profile_ids = self._profile_ids[rows[:, 1]]
        order = np.lexsort([random_keys, profile_ids])
        sorted_profile_ids = profile_ids[order]
        ranks_in_profile = np.arange(len(order)) - sorted_profile_ids.searchsorted(sorted_profile_ids)
        kept_indices = order[ranks_in_profile < SAMPLE_SIZE]
        self._rows = rows[kept_indices]
        self._random_keys = random_keys[kept_indices]

    def compute_influences(self, on_tick: Callable[[int], None]) -> tuple[WeightInfluence, ...]:
        """Simulate the battle again to score the sample. Raise `ReplayMismatchError` if it cannot be reproduced."""
        return tuple(
            _summarize_samples(profile, samples)
            for profile, samples in zip(self._profiles, self._collect_samples(on_tick), strict=True)
            if samples
        )

    def _collect_samples(self, on_tick: Callable[[int], None]) -> list[list[DecisionSample]]:
        """Return each profile's sampled selections that had at least two candidates."""
        resimulator = Resimulator(self._replay)
        max_ships_per_tick = MAX_SCORES_PER_TICK // len(self._replay.ships) + 1
        samples: list[list[DecisionSample]] = [[] for _ in self._profiles]
        rows_by_tick = self._rows[np.lexsort([self._random_keys, self._rows[:, 0]])].tolist()
        for tick, group in groupby(rows_by_tick, itemgetter(0)):
            rows = [*group]
            targets = {ship_id: target_id for _, ship_id, target_id in rows[:max_ships_per_tick]}
            multiplicity = len(rows) / len(targets)  # so that a subsampled tick keeps its share
            for ship_id, ranking in zip(targets, resimulator.rank_enemies(tick, targets, on_tick), strict=True):
                if len(ranking.enemy_ids) > 1:
                    sample = DecisionSample(_find_decisive_weights(ranking), multiplicity)
                    samples[self._profile_ids[ship_id]].append(sample)
        return samples


def _summarize_samples(profile: ProfileKey, samples: list[DecisionSample]) -> WeightInfluence:
    is_decisive, multiplicities = zip(*samples, strict=True)
    shares = np.array(multiplicities) @ np.array(is_decisive) / sum(multiplicities)
    shares_by_key = dict(zip(profile.terms, shares.round(4).tolist(), strict=True))
    return WeightInfluence(profile.side, profile.name, len(samples), shares_by_key)


def _find_decisive_weights(ranking: EnemyRanking) -> NDArray[np.bool]:
    """Return, for each weight, whether it favors the target over an enemy that would otherwise tie or outscore it.

    The tie-break is ignored: it selects the nearest enemy, and so would hide any weight that agrees with it.
    """
    advantages = ranking.contributions[0] - ranking.contributions  # [enemy, weight]: of the target over that enemy
    advantages_without_weight = advantages @ (1 - np.eye(advantages.shape[1]))
    return np.array(((advantages > 0) & (advantages_without_weight <= 0)).any(axis=0))
