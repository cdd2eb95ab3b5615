"""Quantization, delta, zigzag and byte-plane coding, which turn columns of numbers into bytes that compress well."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fleetsim.constants import MAX_QUANTIZED_MAGNITUDE

MIN_ROW_LOOP_WIDTH = 200  # the column count from which adding row to row is faster than `np.cumsum`


def pack_columns(columns: NDArray[np.int32]) -> list[bytes]:
    """Return the byte planes of each column, lowest first. Zigzag encoding gives small values zero high bytes."""
    return [planes.tobytes() for planes in _split_byte_planes(columns)]


def pack_sparse_columns(columns: NDArray[np.int32], row_indices: NDArray[np.int64], row_count: int) -> list[bytes]:
    """Pack 2-D columns of `row_count` rows. Each has the given rows at `row_indices`, and is otherwise zero."""
    packed = []
    for planes in _split_byte_planes(columns):
        dense_planes = np.zeros((len(planes), row_count, planes.shape[-1]), np.uint8)
        dense_planes[:, row_indices] = planes
        packed.append(dense_planes.tobytes())
    return packed


def _split_byte_planes(columns: NDArray[np.int32]) -> Iterator[NDArray[np.uint8]]:
    """Yield the byte planes of each zigzag-encoded column, without the high planes that are all zero."""
    zigzag = columns << 1
    zigzag ^= columns >> 31
    maxima = zigzag.view(np.uint32).reshape(len(columns), -1).max(axis=1, initial=0).tolist()
    planes = np.empty((-(-max(maxima).bit_length() // 8), *columns.shape), np.uint8)
    for plane in planes:
        plane[:] = zigzag  # keeps the low byte
        zigzag >>= 8
    for index, maximum in enumerate(maxima):
        yield planes[: -(-maximum.bit_length() // 8), index]


def unpack_integers(packed: bytes, count: int) -> NDArray[np.int32]:
    """Unpack a column of `pack_columns`. Raise `ValueError` unless it is 0 to 4 byte planes of `count` values."""
    if len(packed) not in range(0, 4 * count + 1, count or 1):
        raise ValueError("a column has the wrong length")
    zigzag = np.zeros(count, np.uint32)
    for plane_index, plane in enumerate(np.frombuffer(packed, np.uint8).reshape(-1, count or 1)):
        zigzag |= plane.astype(np.uint32) << 8 * plane_index
    return ((zigzag >> 1) ^ -(zigzag & 1)).view(np.int32)


def quantize_values(values: NDArray[Any], steps_per_unit: float) -> NDArray[np.int32]:
    """Scale `values`, round them to integers and clamp them to ±`MAX_QUANTIZED_MAGNITUDE`."""
    scaled: NDArray[np.float64] = values * steps_per_unit
    np.rint(scaled, out=scaled).clip(-MAX_QUANTIZED_MAGNITUDE, MAX_QUANTIZED_MAGNITUDE, out=scaled)
    return scaled.astype(np.int32)


def encode_deltas(values: NDArray[np.int32]) -> NDArray[np.int32]:
    """Return the first value and then the successive differences, along the last axis."""
    deltas = np.empty_like(values)
    np.subtract(values.ravel()[1:], values.ravel()[:-1], out=deltas.ravel()[1:])  # one long loop is the fastest
    deltas[..., :1] = values[..., :1]
    return deltas


def decode_deltas(deltas: NDArray[np.int32]) -> NDArray[np.int32]:
    """Return the cumulative sums along the first axis."""
    if deltas.size < MIN_ROW_LOOP_WIDTH * len(deltas) or deltas.ndim == 1:
        return np.cumsum(deltas, axis=0, dtype=np.int32)
    values = deltas.copy()
    for previous_row, row in pairwise(values):
        row += previous_row
    return values
