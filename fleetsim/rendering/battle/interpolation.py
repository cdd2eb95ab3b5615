"""The state of a battle at a fractional tick."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fleetsim.rendering.canvas import Points
from fleetsim.replay.frames import Frame
from fleetsim.replay.reader import Replay

type ShipIdArray = NDArray[np.intp]


@dataclass(frozen=True)
class InterpolatedFrame:
    """Ship motion, by ship id, interpolated linearly between two recorded frames."""

    tick: float  # may exceed the replay's last tick while the final explosions fade
    frame: Frame  # the latest at or before `tick`
    positions: Points  # m
    headings: NDArray[np.float64]  # degrees
    speeds: NDArray[np.float64]  # m/s

    @classmethod
    def from_replay(cls, replay: Replay, tick: float) -> Self:
        """Interpolate between the recorded frames on either side of `tick`."""
        stride = replay.header.frame_stride
        frame = replay.read_state(min(int(tick), replay.last_tick))
        start_tick = frame.tick if frame.tick == replay.last_tick else frame.tick - frame.tick % stride
        next_frame = replay.frame(min(start_tick + stride, replay.last_tick))
        interval_ticks = max(next_frame.tick - start_tick, 1)
        fraction = (tick - start_tick) / interval_ticks
        positions = frame.x + 1j * frame.y
        displacements = next_frame.x + 1j * next_frame.y - positions
        rotations = (next_frame.heading - frame.heading + 180) % 360 - 180
        speeds = np.abs(displacements) * (replay.header.ticks_per_second / interval_ticks)
        return cls(tick, frame, positions + fraction * displacements, frame.heading + fraction * rotations, speeds)

    def compute_heading_vectors(self, ship_ids: ShipIdArray) -> Points:
        """Return those ships' headings as unit vectors."""
        return np.exp(1j * np.radians(self.headings[ship_ids]))
