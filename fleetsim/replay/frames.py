"""Encodes and decodes frames: every ship's state at a tick, quantized and delta-coded within a chunk."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fleetsim.constants import (
    HEADING_STEPS,
    HULL_STEPS,
    METERS_PER_SLOT_STEP,
    NO_INDEX,
    RETREATING_FLAG,
    SHIELD_STEPS,
    STEPS_PER_METER,
    ShipStatus,
)
from fleetsim.replay.codec import (
    decode_deltas,
    encode_deltas,
    pack_columns,
    pack_sparse_columns,
    unpack_integers,
)
from fleetsim.replay.header import Header, ShipArrays

type DecodedFrames = dict[str, NDArray[np.int32]]  # a quantized [frame, ship] array for each stored key

ALL_TEAMS_MASK = -1

# How many times each stored column is differenced. Ships move smoothly, so second differences are the smallest.
_DELTA_ORDERS = {"x": 2, "y": 2, "heading": 2, "hull": 1, "shield": 1, "target": 1, "status": 1}
_TACTICS_DELTA_ORDERS = {"seen_by": 1, "sent": 1, "slot_x": 1, "slot_y": 1}  # only with `Header.has_tactics`


@dataclass(frozen=True)
class Frame:
    """Every ship's quantized state at one tick, as arrays indexed by ship id.

    A ship that has left the field keeps its last position.

    Attributes:
        tick: The tick of the frame.
        x: The x coordinate, in meters.
        y: The y coordinate, in meters.
        heading: Degrees counterclockwise from the +x axis.
        hull: The remaining hull.
        shield: The remaining shield.
        alive: Whether the ship is on the field.
        destroyed: Whether it has been destroyed.
        fled: Whether it has fled the arena.
        retreating: Whether it is retreating.
        target: The id of its target, or -1.
        seen_by: A bitmask of the teams that can see it.
        slot: The position to which its order sends it, as x + yj in meters, or NaN.
    """

    tick: int
    x: NDArray[np.float64]
    y: NDArray[np.float64]
    heading: NDArray[np.float64]
    hull: NDArray[np.float64]
    shield: NDArray[np.float64]
    alive: NDArray[np.bool]
    destroyed: NDArray[np.bool]
    fled: NDArray[np.bool]
    retreating: NDArray[np.bool]
    target: NDArray[np.int32]
    seen_by: NDArray[np.int32]
    slot: NDArray[np.complex128]


class FrameBatch(NamedTuple):
    """The quantized frames of one chunk."""

    keys: Sequence[str]  # the stored key of each column
    first_frame: NDArray[np.int32]  # [column, ship]
    changing_ship_ids: NDArray[np.int64]  # the ships that can change after the first frame
    frames: NDArray[np.int32]  # [column, index in `changing_ship_ids`, frame], the first frame included


def encode_frames(batch: FrameBatch) -> dict[str, list[bytes]]:
    """Return the packed first frame and the packed deltas of each column."""
    deltas = np.diff(batch.frames)
    for key, column in zip(batch.keys, deltas, strict=True):
        if _DELTA_ORDERS.get(key) == 2:
            column[:] = encode_deltas(column)
        if key == "heading":
            column[:] = column.astype(np.int8)  # wrap to the smaller angle
    packed_first_frames = pack_columns(batch.first_frame)
    packed_deltas = pack_sparse_columns(deltas, batch.changing_ship_ids, batch.first_frame.shape[1])
    return {key: packed for key, *packed in zip(batch.keys, packed_first_frames, packed_deltas, strict=True)}


def decode_frames(encoded: dict[str, Any], frame_count: int, header: Header) -> DecodedFrames:
    """Decode a chunk's `columns`. Raise `ValueError` if a length or a target id is invalid."""
    ship_count = len(header.ships)
    delta_orders = _DELTA_ORDERS | _TACTICS_DELTA_ORDERS if header.has_tactics else _DELTA_ORDERS
    columns = {}
    for key, delta_order in delta_orders.items():
        packed_first_frame, packed_deltas = encoded[key]
        values = np.empty((frame_count, ship_count), np.int32)
        values[0] = unpack_integers(packed_first_frame, ship_count)
        deltas = unpack_integers(packed_deltas, ship_count * (frame_count - 1)).reshape(ship_count, frame_count - 1).T
        values[1:] = decode_deltas(deltas) if delta_order == 2 else deltas
        columns[key] = decode_deltas(values)
    if columns["target"].min() < NO_INDEX or columns["target"].max() >= ship_count:
        raise ValueError("there is no such target")
    return columns


def build_frame(columns: DecodedFrames, row: int, tick: int, ships: ShipArrays) -> Frame:
    """Dequantize one `row` of a chunk's columns."""
    retreating, status = np.divmod(columns["status"][row], RETREATING_FLAG)
    seen_by = np.full(len(ships), ALL_TEAMS_MASK, np.int32)
    slot = np.full(len(ships), np.nan, complex)
    if "sent" in columns:
        seen_by = columns["seen_by"][row].copy()
        has_slot = columns["sent"][row] > 0
        slot[has_slot] = METERS_PER_SLOT_STEP * (
            columns["slot_x"][row, has_slot] + 1j * columns["slot_y"][row, has_slot]
        )
    return Frame(
        tick=tick,
        x=columns["x"][row] / STEPS_PER_METER,
        y=columns["y"][row] / STEPS_PER_METER,
        heading=columns["heading"][row] % HEADING_STEPS * (360 / HEADING_STEPS),
        hull=columns["hull"][row] / HULL_STEPS * ships.max_hull,
        shield=columns["shield"][row] / SHIELD_STEPS * ships.max_shield,
        alive=status == ShipStatus.ALIVE.value,
        destroyed=status == ShipStatus.DESTROYED.value,
        fled=status == ShipStatus.FLED.value,
        retreating=retreating > 0,
        target=columns["target"][row].copy(),
        seen_by=seen_by,
        slot=slot,
    )
