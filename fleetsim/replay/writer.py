"""Encodes and writes a replay incrementally, while its battle runs."""

from dataclasses import fields
from operator import attrgetter
from typing import Any, BinaryIO, NamedTuple

from fleetsim.replay.events import EVENT_TABLES, EventColumns, QuantizedTable, encode_table, quantize_table
from fleetsim.replay.frames import FrameBatch, encode_frames
from fleetsim.replay.header import Header
from fleetsim.replay.layout import REPLAY_CONTAINER, RecordKind
from fleetsim.result import Result, ShipResult
from fleetsim.storage.container import write_trailer

# The stored keys of a result are its public field names, except those that differ between runs of one battle.
RESULT_KEYS = tuple(field.name for field in fields(Result) if field.name not in ("wall_seconds", "replay"))


class Chunk(NamedTuple):
    """Consecutive frames, and the events since the frame before them."""

    last_tick: int
    frame_batch: FrameBatch
    events: dict[str, EventColumns]  # by table name


class ChunkEncoder:
    """Encodes consecutive chunks. Events can be added ahead of their chunk, and are then buffered in quantized form."""

    def __init__(self) -> None:
        self._batches: dict[str, list[QuantizedTable]] = {}

    def add_events(self, tables: dict[str, EventColumns]) -> None:
        """Quantize `tables` and buffer them for the next chunk."""
        for name, columns in tables.items():
            if len(columns["tick"]):
                self._batches.setdefault(name, []).append(quantize_table(name, columns))

    def encode_chunk(self, chunk: Chunk) -> dict[str, Any]:
        """Encode `chunk`. The events added since the previous call precede `chunk.events`."""
        self.add_events(chunk.events)
        return {
            "last_tick": chunk.last_tick,
            "frames": chunk.frame_batch.frames.shape[-1],
            "columns": encode_frames(chunk.frame_batch),
            "events": {
                name: encode_table(name, self._batches.pop(name)) for name in EVENT_TABLES if name in self._batches
            },
        }


class ReplayWriter:
    """Writes a replay's records in order. The constructor writes the signature and the header."""

    def __init__(self, file: BinaryIO, header: Header) -> None:
        self._file = file
        self._chunk_offsets: list[int] = []
        REPLAY_CONTAINER.write_signature(file)
        REPLAY_CONTAINER.write_record(file, RecordKind.HEADER, header.model_dump())

    def write_chunk(self, encoded_chunk: dict[str, Any]) -> None:
        """Write a result of `ChunkEncoder.encode_chunk`."""
        self._chunk_offsets.append(REPLAY_CONTAINER.write_record(self._file, RecordKind.CHUNK, encoded_chunk))

    def finish(self, result: Result) -> None:
        """Write the index, `result` and the trailer. Without them, the file is a truncated replay."""
        index = {"chunks": self._chunk_offsets, "last_tick": result.ticks}
        index_offset = REPLAY_CONTAINER.write_record(self._file, RecordKind.INDEX, index)
        REPLAY_CONTAINER.write_record(self._file, RecordKind.RESULT, _encode_result(result))
        write_trailer(self._file, index_offset)


def _encode_result(result: Result) -> dict[str, Any]:
    return {key: getattr(result, key) for key in RESULT_KEYS} | {
        "sides": [vars(side) for side in result.sides],
        "ships": {field.name: [*map(attrgetter(field.name), result.ships)] for field in fields(ShipResult)},
    }
