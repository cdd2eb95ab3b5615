"""`open_replay` and `Replay`: random access to a replay's frames and events by tick."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import pairwise, starmap
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fleetsim.arguments import StrPath, to_path, validate_float, validate_int
from fleetsim.constants import NO_INDEX, STEPS_PER_METER
from fleetsim.errors import Fault, InputError, ReplayError
from fleetsim.replay.chunk_store import ChunkStore
from fleetsim.replay.events import Events, slice_events
from fleetsim.replay.frames import Frame, build_frame
from fleetsim.replay.header import ShipArrays
from fleetsim.result import Result

MAX_SPAN_EVENTS = 2**16  # a span holds at most this many events, plus those of one tick


class TargetSelection(NamedTuple):
    """One selection of a target by a ship.

    Attributes:
        tick: The tick of the selection.
        target: The id of the selected enemy.
        leader: The id of the ship that scored the enemies. It differs from the ship's id only in a swarm.
        countdown: Ticks until the next selection, unless the target leaves the field first.
        terms: Each weight's contribution to the target's score.
    """

    tick: int
    target: int
    leader: int
    countdown: int
    terms: dict[str, float]


class Departures(NamedTuple):
    """The ships that left the field, as parallel arrays sorted by tick."""

    ticks: NDArray[np.int64]
    ships: NDArray[np.int64]  # ids
    destroyed: NDArray[np.bool]  # false for a ship that fled


type ReplaySource = Replay | Result | StrPath


def open_replay(path: ReplaySource) -> Replay:
    """Open a replay. It keeps no file open, so there is nothing to close.

    Args:
        path: The path of a replay file, the `Result` of a recorded battle, or a `Replay`, which is returned as it is.

    Returns:
        The replay, which reads its frames and events on demand.

    Raises:
        ReplayError: The file is unreadable, damaged or not a replay, or does not hold the battle of the `Result`.
        InputError: `path` has another type, or is the `Result` of a battle that was not recorded.
    """
    if isinstance(path, Result):
        return _open_result_replay(path)
    return path if isinstance(path, Replay) else Replay(to_path(path, "replay"))


def _open_result_replay(result: Result) -> Replay:
    if result.replay is None:
        raise InputError("this battle was not recorded; simulate it with `replay` set to a path")
    replay = Replay(Path(result.replay))
    if replay.result != result:
        found = "a truncated replay" if replay.result is None else f"another battle (digest {replay.result.digest})"
        cause = (
            f"the file holds {found}, not the battle of this result (digest {result.digest}): "
            "the file was replaced, or the working directory has changed"
        )
        raise ReplayError(Fault(cause, file=result.replay))
    return replay


class Replay:
    """A recorded battle, as `open_replay` returns it.

    Any member that reads the file raises `ReplayError` if the file is damaged or has been replaced.

    Attributes:
        path: The path of the file.
        header: The sides, squadrons, weapons, terrain and inputs of the battle. See `docs/replay-format.md`.
        ticks: The ticks that have a frame, in ascending order.
        cut: Whether the file is truncated. Its complete chunks can be read, but it has no `result`.
    """

    def __init__(self, path: Path) -> None:
        self._store = ChunkStore(path)
        self.path = path
        self.header = self._store.header
        self.ticks = self._store.ticks
        self.cut = self._store.is_truncated

    def __repr__(self) -> str:
        return f"<Replay of {' vs '.join(self.header.sides)}, {self.duration:g} s, in {str(self.path)!r}>"

    def _repr_html_(self) -> str:
        """Return an inline video, for Jupyter."""
        from fleetsim.rendering.notebook import render_html_video

        return render_html_video(self)

    @property
    def ships(self) -> ShipArrays:
        """Arrays indexed by ship id: `side`, `squadron`, `radius`, `max_hull`, `max_shield` and `cost`."""
        return self.header.ships

    @property
    def last_tick(self) -> int:
        """The tick of the last frame."""
        return int(self.ticks[-1])

    @property
    def duration(self) -> float:
        """The time of the last frame, in seconds."""
        return self.last_tick / self.header.ticks_per_second

    @property
    def headline(self) -> str:
        """The winner and the ending in one line."""
        return "The replay is truncated" if self.result is None else self.result.headline

    @cached_property
    def result(self) -> Result | None:
        """The battle's exact result, or `None` if the file is truncated."""
        return self._store.read_result()

    @cached_property
    def departures(self) -> Departures:
        """The ships that were destroyed or fled. Unless the file is truncated, this reads no chunk."""
        rows: list[tuple[int, int, bool]] = []
        if self.result is not None:
            rows += [
                (ship.left_at, ship.id, ship.status == "destroyed")
                for ship in self.result.ships
                if ship.left_at is not None
            ]
        else:
            for span in self.iterate_spans():
                events = self.events(span.start, span.stop)
                rows += [(tick, ship_id, True) for tick, ship_id in events.deaths[["tick", "ship"]].tolist()]
                rows += [(tick, ship_id, False) for tick, ship_id in events.escapes[["tick", "ship"]].tolist()]
        ticks, ship_ids, destroyed = np.array(sorted(rows), int).reshape(-1, 3).T
        return Departures(ticks, ship_ids, destroyed == 1)

    def frame(self, tick: int) -> Frame:
        """Read one frame.

        Args:
            tick: A tick from 0 to `last_tick`.

        Returns:
            The last frame at or before `tick`.

        Raises:
            InputError: `tick` is out of range.
        """
        if not 0 <= tick <= self.last_tick:
            raise InputError(f"there is no tick {tick} in this replay, which runs from 0 to {self.last_tick}")
        frame_index = int(self.ticks.searchsorted(tick, side="right")) - 1
        chunk_index, row = divmod(frame_index, self.header.chunk_frames)
        return build_frame(self._store.load_frames(chunk_index), row, int(self.ticks[frame_index]), self.ships)

    def read_state(self, tick: int) -> Frame:
        """Read the state at a tick that may have no frame.

        Args:
            tick: A tick from 0 to `last_tick`.

        Returns:
            The last frame at or before `tick`, updated with the ships that have since been destroyed or have fled.

        Raises:
            InputError: `tick` is out of range.
        """
        frame = self.frame(tick)
        if frame.tick == tick:
            return frame
        since_frame = slice(*self.departures.ticks.searchsorted([frame.tick, tick], side="right"))
        departed_ids = self.departures.ships[since_frame]
        is_destroyed = self.departures.destroyed[since_frame]
        frame.alive[departed_ids] = False
        frame.fled[departed_ids] = ~is_destroyed
        frame.target[departed_ids] = NO_INDEX
        frame.hull[departed_ids[is_destroyed]] = 0
        frame.destroyed[departed_ids[is_destroyed]] = True
        return replace(frame, tick=tick)

    def frames(self) -> Iterator[Frame]:
        """Read all the frames lazily.

        Returns:
            An iterator over the frames, in order of tick.
        """
        return map(self.frame, self.ticks.tolist())

    def interpolate_positions(
        self, ticks: NDArray[np.integer], ship_ids: NDArray[np.integer]
    ) -> NDArray[np.complex128]:
        """Read ships' positions, with linear interpolation between frames.

        Args:
            ticks: The tick of each position. One outside the replay gives the first or last frame.
            ship_ids: The ship of each position. It is broadcast against `ticks`.

        Returns:
            Positions as x + yj, in meters, in the broadcast shape.
        """
        frame_indices = (self.ticks.searchsorted(ticks, side="right") - 1).clip(min=0)
        positions = self._gather_positions(frame_indices, ship_ids)
        if self.header.frame_stride > 1:
            next_indices = np.minimum(frame_indices + 1, len(self.ticks) - 1)
            intervals = np.maximum(self.ticks[next_indices] - self.ticks[frame_indices], 1)
            fractions = ((ticks - self.ticks[frame_indices]) / intervals).clip(0, 1)
            positions += fractions * (self._gather_positions(next_indices, ship_ids) - positions)
        return positions

    def _gather_positions(
        self, frame_indices: NDArray[np.integer], ship_ids: NDArray[np.integer]
    ) -> NDArray[np.complex128]:
        chunk_indices, rows, ship_ids = np.broadcast_arrays(
            *np.divmod(frame_indices, self.header.chunk_frames), ship_ids
        )
        positions = np.empty(chunk_indices.shape, complex)
        for chunk_index in np.unique(frame_indices // self.header.chunk_frames).tolist():
            in_chunk = chunk_indices == chunk_index
            columns = self._store.load_frames(chunk_index)
            cells = (rows[in_chunk], ship_ids[in_chunk])
            positions[in_chunk] = columns["x"][cells] + 1j * columns["y"][cells]
        positions /= STEPS_PER_METER
        return positions

    def events(self, start: int = 0, stop: int | None = None) -> Events:
        """Read the events of a range of ticks.

        Args:
            start: The first tick.
            stop: The tick after the last. By default the range extends to the end of the battle.

        Returns:
            A structured array for each kind of event.
        """
        stop = max(start, self.last_tick + 1 if stop is None else stop)
        frame_indices = self.ticks.searchsorted([start, max(start, stop - 1)]).clip(max=len(self.ticks) - 1)
        first_chunk, last_chunk = map(self._store.get_chunk_index, frame_indices.tolist())
        return slice_events(self._store.load_events(range(first_chunk, last_chunk + 1)), start, stop)

    def iterate_spans(self, start: int = 0, stop: int | None = None) -> Iterator[range]:
        """Split a range of ticks, so that its events can be read in bounded memory.

        Args:
            start: The first tick.
            stop: The tick after the last. By default the range extends to the end of the battle.

        Yields:
            Consecutive ranges of ticks, each within one chunk and with at most about `MAX_SPAN_EVENTS` events.
        """
        for chunk_index, span in self._split_by_chunk(start, stop):
            yield from _split_by_event_count(span, self._store.load_events(range(chunk_index, chunk_index + 1))[0])

    def _split_by_chunk(self, start: int, stop: int | None) -> list[tuple[int, range]]:
        """Return the index of each chunk that holds events of those ticks, with the ticks that it covers."""
        stop = self.last_tick + 1 if stop is None else min(stop, self.last_tick + 1)
        if start >= stop:
            return []
        chunk_stops = self.ticks[self.header.chunk_frames - 1 :: self.header.chunk_frames] + 1
        boundaries = [start, *chunk_stops[(start < chunk_stops) & (chunk_stops < stop)].tolist(), stop]
        first_chunk = self._store.get_chunk_index(int(self.ticks.searchsorted(start)))
        return [*enumerate(starmap(range, pairwise(boundaries)), first_chunk)]

    def pick(self, ship: int | str, tick: int, since: int = 0) -> TargetSelection | None:
        """Find a ship's last target selection at or before a tick.

        Args:
            ship: A ship id, or a name such as "strike/3" or "Wolfpack/strike/3".
            tick: The last tick to search.
            since: Chunks that end before this tick are not searched.

        Returns:
            The selection's `tick`, `target`, `leader`, `countdown` and `terms`, or `None` if there is none.

        Raises:
            InputError: `ship` does not identify exactly one ship.
        """
        ship_id = self.header.resolve_ship(ship)
        for chunk_index, _ in reversed(self._split_by_chunk(since, tick + 1)):
            selections = self._store.load_selections(chunk_index)
            matches = selections[(selections["ship"] == ship_id) & (selections["tick"] <= tick)]
            if len(matches):
                return self._build_selection(ship_id, matches[-1])
        return None

    def _build_selection(self, ship_id: int, row: np.void) -> TargetSelection:
        return TargetSelection(
            tick=int(row["tick"]),
            target=int(row["target"]),
            leader=self.header.resolve_ship(ship_id + int(row["leader"])),  # stored relative to the ship
            countdown=int(row["countdown"]),
            terms=dict(zip(self.header.get_squadron(ship_id).terms, row["terms"].tolist(), strict=False)),
        )

    def resolve_tick(self, tick: int | None, time: float | None) -> int:
        """Validate an instant that is given as either a tick or a time.

        Args:
            tick: A tick from 0 to `last_tick`, or `None`.
            time: Seconds from 0 to `duration`, or `None`.

        Returns:
            `tick`, or the tick nearest to `time`.

        Raises:
            InputError: Both or neither are given, or the value is out of range.
        """
        if (tick is None) == (time is None):
            raise InputError("give exactly one of `tick` and `time`")
        if tick is None:
            return round(validate_float(time, "time", 0, self.duration) * self.header.ticks_per_second)
        return validate_int(tick, "tick", 0, self.last_tick)

    def validate_records(self) -> None:
        """Read and decode every record of the file.

        Raises:
            ReplayError: A record is damaged.
        """
        self._store.validate_chunks()
        _ = self.result

    def iterate_encoded_chunks(self) -> Iterator[dict[str, Any]]:
        """Read the chunks lazily, without decoding their columns.

        Returns:
            An iterator over the chunk records, as `docs/replay-format.md` specifies them.
        """
        return self._store.iterate_encoded_chunks()


def _split_by_event_count(span: range, events: Events) -> list[range]:
    ticks = np.arange(span.start, span.stop)
    earlier_event_counts = np.sum([table["tick"].searchsorted(ticks) for table in events], axis=0)
    starts = ticks[np.unique(earlier_event_counts // MAX_SPAN_EVENTS, return_index=True)[1]]
    return [*starmap(range, pairwise([*starts.tolist(), span.stop]))]
