"""Reads, validates and caches the records of a replay file. `reader.Replay` builds the public interface on it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter, ValidationError

from fleetsim import limits
from fleetsim.errors import InputError, ReplayError, add_error_location, format_read_error
from fleetsim.replay.events import EventRows, Events, decode_events, decode_table
from fleetsim.replay.frames import DecodedFrames, decode_frames
from fleetsim.replay.header import Header
from fleetsim.replay.layout import REPLAY_CONTAINER, RecordKind, validate_signature
from fleetsim.replay.writer import RESULT_KEYS
from fleetsim.result import Result, ShipResult

MAX_CACHED_CHUNKS = 8


class ChunkStore:
    """Random access to a replay's chunks by index. Each read opens the file, so there is nothing to close.

    Every method raises `ReplayError` if the file is damaged, unreadable or has been replaced.
    """

    header: Header
    ticks: NDArray[np.int64]  # of each frame

    def __init__(self, path: Path) -> None:
        self._path = path
        self._absolute_path = path.absolute()  # so that a change of the working directory has no effect
        self._fingerprint: bytes | None = None
        self._event_cache: dict[int, Events] = {}
        self.load_frames = lru_cache(MAX_CACHED_CHUNKS)(self._read_frames)
        self.load_selections = lru_cache(MAX_CACHED_CHUNKS)(self._read_selections)
        with self._open_file() as file:
            validate_signature(file)
            self._fingerprint = REPLAY_CONTAINER.read_fingerprint(file)  # the header determines all that follows it
            self._index_offset = REPLAY_CONTAINER.read_trailer(file)
            self._chunk_offsets, last_tick = self._read_index(file)
            self.header = _read_header(file)
            if not 0 <= last_tick <= limits.MAX_TICKS:
                raise ValueError("too many ticks")
            self.ticks = np.append(np.arange(0, last_tick, self.header.frame_stride), last_tick)
            if len(self._chunk_offsets) != self.get_chunk_index(len(self.ticks) - 1) + 1:
                raise ValueError("the chunks do not match the ticks")

    @property
    def is_truncated(self) -> bool:
        """Whether the file ends before its trailer."""
        return self._index_offset is None

    def get_chunk_index(self, frame_index: int) -> int:
        """Return the index of the chunk that holds a frame."""
        return frame_index // self.header.chunk_frames

    def load_events(self, chunk_indices: range) -> list[Events]:
        """Return the events of each chunk.

        Only the latest request's chunks stay cached: playback slides a window, and other readers never seek backward.
        """
        self._event_cache = {index: events for index, events in self._event_cache.items() if index in chunk_indices}
        loaded = [self._event_cache.get(index) or self._read_events(index) for index in chunk_indices]
        self._event_cache = dict(zip(chunk_indices[-MAX_CACHED_CHUNKS:], loaded[-MAX_CACHED_CHUNKS:], strict=True))
        return loaded

    def read_result(self) -> Result | None:
        """Read and validate the result, or return `None` if the file is truncated."""
        if self._index_offset is None:
            return None
        with self._open_file() as file:
            _index_record, (result_offset, _kind) = REPLAY_CONTAINER.scan_records(file, self._index_offset)
            stored = REPLAY_CONTAINER.read_record(file, result_offset, RecordKind.RESULT)
            columns = {field.name: stored["ships"][field.name] for field in fields(ShipResult)}
            ships = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
            values = {key: stored[key] for key in RESULT_KEYS} | {"ships": ships, "replay": str(self._path)}
            result = TypeAdapter(Result).validate_python(values)
            if not _is_consistent(result, self.header, int(self.ticks[-1])):
                raise ValueError("the result does not match the header")
            return result

    def validate_chunks(self) -> None:
        """Check the index against the records, and decode every chunk."""
        with self._open_file() as file:
            if _scan_chunk_offsets(file) != self._chunk_offsets:
                raise ValueError("the index does not match the chunks")
        for chunk_index in range(len(self._chunk_offsets)):
            self.load_frames(chunk_index)
            self._read_events(chunk_index)

    def iterate_encoded_chunks(self) -> Iterator[dict[str, Any]]:
        """Yield each chunk's record, with its columns still encoded."""
        for chunk_index in range(len(self._chunk_offsets)):
            with self._open_file() as file:
                chunk = self._read_chunk(file, chunk_index)
            yield chunk

    def _read_index(self, file: BinaryIO) -> tuple[list[int], int]:
        """Return the chunks' offsets and the last tick. A truncated file has no index record, so it is scanned."""
        if self._index_offset is not None:
            index = REPLAY_CONTAINER.read_record(file, self._index_offset, RecordKind.INDEX)
            return [*index["chunks"]], index["last_tick"]
        offsets = _scan_chunk_offsets(file)
        if not offsets:
            raise ReplayError("the replay is truncated before its first frame")
        return offsets, REPLAY_CONTAINER.read_record(file, offsets[-1], RecordKind.CHUNK)["last_tick"]

    def _read_chunk(self, file: BinaryIO, chunk_index: int) -> Any:
        return REPLAY_CONTAINER.read_record(file, self._chunk_offsets[chunk_index], RecordKind.CHUNK)

    def _read_frames(self, chunk_index: int) -> DecodedFrames:
        ticks = self.ticks[chunk_index * self.header.chunk_frames :][: self.header.chunk_frames]
        with self._open_file() as file:
            chunk = self._read_chunk(file, chunk_index)
            if (chunk["frames"], chunk["last_tick"]) != (len(ticks), ticks[-1]):
                raise REPLAY_CONTAINER.create_corruption_error(self._chunk_offsets[chunk_index])
            return decode_frames(chunk["columns"], len(ticks), self.header)

    def _read_events(self, chunk_index: int) -> Events:
        with self._open_file() as file:
            return decode_events(self._read_chunk(file, chunk_index)["events"], self.header)

    def _read_selections(self, chunk_index: int) -> EventRows:
        with self._open_file() as file:
            return decode_table("picks", self._read_chunk(file, chunk_index)["events"], self.header)

    @contextmanager
    def _open_file(self) -> Iterator[BinaryIO]:
        """Yield the open file, and convert errors in the block to `ReplayError`.

        A record that has a valid checksum but an invalid structure raises a built-in error, and counts as damaged too.
        """
        with add_error_location(file=self._path):
            try:
                with self._absolute_path.open("rb") as file:
                    if self._fingerprint is not None and REPLAY_CONTAINER.read_fingerprint(file) != self._fingerprint:
                        raise ReplayError("the file was replaced after this replay was opened; open it again")
                    yield file
            except InputError:
                raise
            except OSError as error:
                raise ReplayError(format_read_error(error)) from None
            except (ValueError, TypeError, LookupError, AttributeError, OverflowError) as error:
                raise ReplayError(f"the replay is damaged: {_format_decode_error(error)}") from None


def _read_header(file: BinaryIO) -> Header:
    stored = REPLAY_CONTAINER.read_record(file, REPLAY_CONTAINER.first_record_offset, RecordKind.HEADER)
    header = Header.model_validate(stored)
    for key in ("fleets", "max_ticks"):
        if key not in header.inputs and not header.redacted:
            raise KeyError(f"inputs.{key}")
    return header


def _scan_chunk_offsets(file: BinaryIO) -> list[int]:
    return [offset for offset, kind in REPLAY_CONTAINER.scan_records(file) if kind == RecordKind.CHUNK]


def _is_consistent(result: Result, header: Header, last_tick: int) -> bool:
    """Return whether `result` has the header's sides and ships, and every index and tick in it is in range."""
    sides = range(len(header.sides))
    ticks = range(last_tick + 1)
    ship_ids = range(len(header.ships))
    return (
        len(result.sides) == len(sides)
        and result.ticks == last_tick
        and all(side in sides for side in (result.winner_index or 0, *result.winners))
        and [(ship.id, ship.side) for ship in result.ships] == [*enumerate(header.ships.side.tolist())]
        and all((ship.left_at or 0) in ticks and (ship.killed_by or 0) in ship_ids for ship in result.ships)
    )


def _format_decode_error(error: Exception) -> str:
    if isinstance(error, KeyError):
        return f"the key {error} is missing"
    if isinstance(error, ValidationError):
        detail = error.errors()[0]
        key = ".".join(map(str, detail["loc"]))
        return f"the key '{key}' is missing" if detail["type"] == "missing" else f"{key or 'header'}: {detail['msg']}"
    return str(error).partition("\n")[0]
