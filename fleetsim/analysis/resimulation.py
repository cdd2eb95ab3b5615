"""Simulates a replay's battle again, to recover the scores that the replay does not store."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fleetsim.battle.battle import Battle
from fleetsim.battle.recorder import build_header
from fleetsim.config.matchup import Matchup
from fleetsim.engine.driver import Driver
from fleetsim.engine.events import EventKind
from fleetsim.engine.structs import FloatArray, IntArray
from fleetsim.errors import add_error_location
from fleetsim.replay.header import Header
from fleetsim.replay.reader import Replay
from fleetsim.version import RULES

_MISMATCH_MESSAGE = "simulating it again gives a different battle"


class ReplayMismatchError(Exception):
    """A replay's battle cannot be reproduced. The message is a clause that can follow "because"."""


def find_resimulation_blocker(header: Header) -> str | None:
    """Return the reason that the battle of `header` cannot be simulated again, or `None` if it can."""
    if header.redacted:
        return "the replay was redacted, so it has no weights"
    if header.rules != RULES:
        return f"the rules differ: the replay has rules version {header.rules}, and this fleetsim has {RULES}"
    return None


def rebuild_battle(replay: Replay) -> Battle | None:
    """Build the battle from the replay's inputs, or return `None` if its sides, weapons or squadrons differ."""
    header = replay.header
    with add_error_location("inputs", file=replay.path):
        battle = Battle(Matchup.from_dict(header.inputs))
    expected = build_header(battle.index, battle.model, header.seed, header.frame_stride)
    is_same = all(getattr(expected, key) == getattr(header, key) for key in ("sides", "weapons", "squadrons"))
    return battle if is_same else None


class EnemyRanking(NamedTuple):
    """Every visible enemy at one target selection, as parallel arrays with the highest score first."""

    enemy_ids: IntArray
    scores: FloatArray
    distances: FloatArray  # m
    contributions: FloatArray  # [enemy, weight]


class Resimulator:
    """Steps forward through a replay's battle. It raises `ReplayMismatchError` if that cannot be reproduced."""

    def __init__(self, replay: Replay) -> None:
        if blocker := find_resimulation_blocker(replay.header):
            raise ReplayMismatchError(blocker)
        battle = rebuild_battle(replay)
        if battle is None:
            raise ReplayMismatchError(_MISMATCH_MESSAGE)
        self._header = replay.header
        self._driver = Driver(battle.model, [replay.header.seed], frame_capacity=1)

    def rank_enemies(
        self, tick: int, expected_targets: Mapping[int, int], on_tick: Callable[[int], None]
    ) -> list[EnemyRanking]:
        """Simulate up to `tick`, which must increase between calls, and return a ranking for each selecting ship.

        `expected_targets` maps each ship's id to the target that the replay records for it at `tick`. `on_tick` is
        called periodically with the number of ticks completed.
        """
        recording = self._driver.record_all_scores(tick, [*expected_targets], on_tick)
        events = recording.events[recording.events["kind"] == EventKind.SELECTION]
        actual_targets = dict(events[["ship_id", "target_id"]][events["is_selected"]].tolist())
        if not expected_targets.items() <= actual_targets.items():
            raise ReplayMismatchError(_MISMATCH_MESSAGE)
        contributions = recording.contributions.reshape(len(events), self._header.max_term_count)
        rankings = []
        for ship_id in expected_targets:
            row_mask = events["ship_id"] == ship_id
            term_count = len(self._header.get_squadron(ship_id).terms)
            rankings.append(_build_ranking(events[row_mask], contributions[row_mask, :term_count]))
        return rankings


def _build_ranking(events: NDArray[np.void], contributions: FloatArray) -> EnemyRanking:
    """Sort one ship's selection events by descending score, then with the target first, then by distance."""
    distances = np.abs(events["offset"])
    order = np.lexsort([distances, ~events["is_selected"], -events["score"]])
    return EnemyRanking(events["target_id"][order], events["score"][order], distances[order], contributions[order])
