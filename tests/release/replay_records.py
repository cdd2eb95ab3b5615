"""Decode replays without fleetsim's reader, and record the stored battles again."""

from compression import zstd

import msgpack
import numpy as np

import fleetsim


def read_records(path):
    """Return the decoded payload of each record in the replay at `path`: header, chunks, index and result."""
    with open(path, "rb") as file:
        _signature, *records, _trailer = msgpack.Unpacker(file)
    payloads = [msgpack.unpackb(zstd.decompress(payload)) for _kind, _size, _checksum, payload in records]
    for chunk in payloads[1:-2]:
        if picks := chunk["events"].get("picks"):  # compared as floats, because the sign of a zero may differ
            picks["terms"] = np.frombuffer(picks["terms"], "<f4").tolist()
    return payloads


def record_again(path):
    """Simulate the inputs that the replay at `path` stores, and return the records of the new replay."""
    header = read_records(path)[0]
    inputs = header["inputs"]
    fleetsim.simulate(
        *inputs["fleets"],
        scenario=inputs.get("scenario"),
        max_ticks=inputs["max_ticks"],
        seed=header["seed"],
        frame_stride=header["frame_stride"],
        replay="new.msgpack",
    )
    return read_records("new.msgpack")
