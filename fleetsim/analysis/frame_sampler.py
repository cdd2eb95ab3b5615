"""Accumulates statistics of a sample of a replay's frames."""

import numpy as np
from numpy.typing import NDArray

from fleetsim.replay.frames import Frame
from fleetsim.replay.header import Header

MAX_TRACKED_SHIPS = 300
MAX_SHIP_PAIRS = 500_000  # distances computed in one frame; a larger battle's ships are sampled


class FrameSampler:
    """Strengths, positions, targets and idle time. `class_ids` is `EventTotals.class_ids`."""

    def __init__(self, header: Header, class_ids: NDArray[np.int64]) -> None:
        self._ships = header.ships
        self._class_ids = class_ids
        self._rng = np.random.default_rng(0)
        max_ranges = [max(header.get_weapon_ranges(squadron), default=-np.inf) for squadron in header.squadrons]
        self._max_ranges = np.array(max_ranges)[self._ships.squadron]  # [ship]
        self._teams = np.array(header.teams)[self._ships.side]  # [ship]

        squadron_count = len(header.squadrons)
        self.tracked_ids = np.sort(self._rng.permutation(len(self._ships))[:MAX_TRACKED_SHIPS])
        self.target_counts = np.zeros((squadron_count, class_ids.max() + 1))  # ship-frames: [squadron, target's class]
        self.sample_counts = np.zeros(squadron_count)  # ship-frames tested for an enemy in range
        self.idle_counts = np.zeros(squadron_count)  # those with none
        self.strengths: list[NDArray[np.float64]] = []  # [frame][side]
        self.positions: list[NDArray[np.complex128]] = []  # [frame][index in `tracked_ids`]

    def add_frame(self, frame: Frame) -> None:
        """Add the next sampled frame."""
        positions = frame.x + 1j * frame.y
        self.strengths.append(self._ships.compute_strengths(frame.alive * frame.hull))
        self.positions.append(positions[self.tracked_ids])
        attacker_ids = np.flatnonzero(frame.target >= 0)
        np.add.at(
            self.target_counts, (self._ships.squadron[attacker_ids], self._class_ids[frame.target[attacker_ids]]), 1
        )
        self._count_idle_ships(np.flatnonzero(frame.alive), positions)

    def _count_idle_ships(self, alive_ids: NDArray[np.intp], positions: NDArray[np.complex128]) -> None:
        """Count the ships, in a random sample, that have no enemy within their longest range."""
        sampled_ids = self._rng.permutation(alive_ids)[: MAX_SHIP_PAIRS // (len(alive_ids) + 1) + 1]
        offsets = positions[sampled_ids, None] - positions[alive_ids]  # [sampled ship, living ship]
        ranges = (self._max_ranges[sampled_ids, None] + self._ships.bulk[alive_ids]).clip(min=0)
        is_in_range = offsets.real**2 + offsets.imag**2 < ranges**2
        is_enemy = self._teams[sampled_ids, None] != self._teams[alive_ids]
        squadron_ids = self._ships.squadron[sampled_ids]
        np.add.at(self.sample_counts, squadron_ids, 1)
        np.add.at(self.idle_counts, squadron_ids, ~(is_in_range & is_enemy).any(axis=1))
