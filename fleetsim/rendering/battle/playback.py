"""The position, speed and direction of a replay's playback."""

import math

from fleetsim.replay.reader import Replay

PLAYBACK_SPEEDS = (0.25, 0.5, 1, 2, 4, 8, 16)


def get_adjacent_speed(speed: float, direction: int) -> float:
    """Return the next of `PLAYBACK_SPEEDS` if `direction` is 1, or the previous if it is -1, stopping at the ends."""
    index = PLAYBACK_SPEEDS.index(speed) + direction
    return PLAYBACK_SPEEDS[min(max(index, 0), len(PLAYBACK_SPEEDS) - 1)]


class Playback:
    """A fractional `tick` that moves between 0 and `end_tick`."""

    def __init__(self, replay: Replay, end_tick: float) -> None:
        self.tick = 0.0
        self.speed = 1.0
        self.is_paused = False
        self.is_reversed = False
        self._replay = replay
        self._end_tick = end_tick
        self._ticks_per_second = replay.header.ticks_per_second

    @property
    def is_playing(self) -> bool:
        """Whether `advance_time` changes `tick`."""
        return not self.is_paused and not self._is_finished

    @property
    def status_text(self) -> str:
        """The speed and direction, and the tick if paused."""
        speed_text = f"{self.speed:g}×{' in reverse' if self.is_reversed else ''}"
        if self.is_paused:
            return f"paused at tick {min(int(self.tick), self._replay.last_tick)} ({speed_text})"
        return speed_text

    @property
    def _is_finished(self) -> bool:
        return self.tick == (0 if self.is_reversed else self._end_tick)

    def advance_time(self, elapsed_seconds: float) -> None:
        """Advance by wall-clock time, so that slow frames skip ticks and fast frames fall between ticks."""
        if self.is_playing:
            self.skip_seconds(elapsed_seconds * self.speed * (-1 if self.is_reversed else 1))

    def seek_tick(self, tick: float) -> None:
        """Move to `tick`, clamped to the valid range."""
        self.tick = min(max(tick, 0), self._end_tick)

    def skip_seconds(self, seconds: float) -> None:
        """Move by `seconds` of battle time, which may be negative."""
        self.seek_tick(self.tick + seconds * self._ticks_per_second)

    def step_ticks(self, tick_count: int) -> None:
        """Pause, and move by `tick_count` to an integer tick."""
        self.is_paused = True
        start_tick = math.floor(self.tick) if tick_count > 0 else math.ceil(self.tick)
        self.seek_tick(start_tick + tick_count)

    def toggle_pause(self) -> None:
        """Pause or resume. If playback has finished in either direction, restart it forward from tick 0."""
        if self._is_finished:
            self.tick = 0
            self.is_paused = False
            self.is_reversed = False
        else:
            self.is_paused = not self.is_paused

    def reverse_direction(self) -> None:
        """Play in the opposite direction."""
        self.is_reversed = not self.is_reversed
        self.is_paused = False

    def seek_kill(self, direction: int) -> None:
        """Seek to the next kill if `direction` is 1, or to the previous if it is -1.

        While playing forward, a kill in the last half second of wall-clock time does not count as the previous.
        """
        departures = self._replay.departures
        kill_ticks = departures.ticks[departures.destroyed]
        if direction > 0:
            candidate_ticks = kill_ticks[kill_ticks > self.tick]
        else:
            grace_ticks = self._ticks_per_second * self.speed / 2 if self.is_playing and not self.is_reversed else 0
            candidate_ticks = kill_ticks[kill_ticks < self.tick - grace_ticks][::-1]
        if len(candidate_ticks):
            self.seek_tick(int(candidate_ticks[0]))
