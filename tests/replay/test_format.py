"""Decodes a version 1 replay as `docs/replay-format.md` specifies, without fleetsim's decoder."""

import struct
import zlib
from compression import zstd
from itertools import accumulate
from pathlib import Path

import msgpack
import pytest

import fleetsim

VERSION_1_PATH = Path(__file__).parent / "version_1.msgpack"  # every later release must open this


def unpack_integers(packed, count):
    planes = [packed[start : start + count] for start in range(0, len(packed), count)]
    zigzags = [sum(plane[index] << 8 * byte for byte, plane in enumerate(planes)) for index in range(count)]
    return [-(value + 1) // 2 if value % 2 else value // 2 for value in zigzags]


@pytest.fixture(scope="module")
def records():
    with VERSION_1_PATH.open("rb") as file:
        signature, *raw_records, trailer = msgpack.Unpacker(file)
    assert signature == ["fleetsim-replay", 1]
    assert trailer[0] == "end"
    for kind, size, checksum, payload in raw_records:
        assert zlib.crc32(struct.pack(">BI", kind, size) + payload) == checksum
    return [msgpack.unpackb(zstd.decompress(payload)) for *_, payload in raw_records]


def test_frames_decode_as_documented(records):
    header, _, chunk, *_ = records
    replay = fleetsim.open_replay(VERSION_1_PATH)
    ship_count = sum(squadron["count"] for squadron in header["squadrons"])
    delta_count = chunk["frames"] - 1
    frames = [replay.frame(header["chunk_frames"] + index) for index in range(chunk["frames"])]
    ship_id = 3

    def decode_column(key, delta_order):
        packed_first_frame, packed_deltas = chunk["columns"][key]
        first_value = unpack_integers(packed_first_frame, ship_count)[ship_id]
        all_deltas = unpack_integers(packed_deltas, ship_count * delta_count)
        deltas = all_deltas[ship_id * delta_count : (ship_id + 1) * delta_count]
        return list(accumulate(accumulate(deltas) if delta_order == 2 else deltas, initial=first_value))

    assert [steps / 10 for steps in decode_column("x", 2)] == [frame.x[ship_id] for frame in frames]
    headings = [steps % 256 * 360 / 256 for steps in decode_column("heading", 2)]
    assert headings == [frame.heading[ship_id] for frame in frames]
    assert decode_column("target", 1) == [frame.target[ship_id] for frame in frames]


def test_events_decode_as_documented(records):
    header, _, chunk, *_ = records
    hits = chunk["events"]["hits"]
    ticks = accumulate(unpack_integers(hits["tick"], hits["rows"]))
    targets = accumulate(unpack_integers(hits["target"], hits["rows"]))
    expected = zip(ticks, targets, struct.unpack(f"<{hits['rows']}f", hits["hull"]), strict=True)
    actual = fleetsim.open_replay(VERSION_1_PATH).events(header["chunk_frames"], chunk["last_tick"] + 1).hits
    assert sorted(actual[["tick", "target", "hull"]].tolist()) == sorted(expected)


def test_every_record_of_a_version_1_replay_is_readable(records):
    *_, index, result = records
    replay = fleetsim.open_replay(VERSION_1_PATH)
    replay.validate_records()
    assert replay.result.digest == result["digest"]
    assert replay.last_tick == index["last_tick"]
    assert all(len(table) for table in replay.events())
