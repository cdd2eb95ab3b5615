"""Encodes and decodes events: one table for each kind of event, stored by column."""

from collections.abc import Mapping, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fleetsim.constants import STEPS_PER_METER
from fleetsim.errors import InputError
from fleetsim.replay.codec import decode_deltas, encode_deltas, pack_columns, quantize_values, unpack_integers
from fleetsim.replay.header import Header
from fleetsim.replay.layout import TOO_MANY_EVENTS_MESSAGE

type EventRows = NDArray[np.void]  # one table, as a structured array
type EventColumns = dict[str, NDArray[Any]]  # one table, by stored key

MAX_TABLE_ROWS = 2**24  # in one chunk


class ColumnType(Enum):
    """The type of an event column, which sets its encoding and validation."""

    INTEGER = auto()
    SHIP_ID = auto()
    WEAPON_ID = auto()  # an index into `Header.weapons`
    BOOLEAN = auto()
    METERS = auto()
    FLOAT = auto()  # 32 bits
    TERMS = auto()  # `Header.max_term_count` floats in each row


_COMMON_COLUMNS = {"tick": ColumnType.INTEGER, "ship": ColumnType.SHIP_ID}
_ATTACK_COLUMNS = _COMMON_COLUMNS | {"target": ColumnType.SHIP_ID, "weapon": ColumnType.WEAPON_ID}
_MISSILE_COLUMNS = _COMMON_COLUMNS | {
    "missile": ColumnType.INTEGER,
    "weapon": ColumnType.WEAPON_ID,
    "x": ColumnType.METERS,
    "y": ColumnType.METERS,
}
_DAMAGE_COLUMNS = dict.fromkeys(("shield", "armor", "hull", "overkill"), ColumnType.FLOAT)

# The file stores these table names and column keys.
EVENT_TABLES: dict[str, dict[str, ColumnType]] = {
    "picks": {
        **_COMMON_COLUMNS,
        "target": ColumnType.SHIP_ID,
        "countdown": ColumnType.INTEGER,
        "leader": ColumnType.INTEGER,
        "terms": ColumnType.TERMS,
    },
    "shots": {
        **_ATTACK_COLUMNS,
        "flight": ColumnType.INTEGER,
        "aimed_true": ColumnType.BOOLEAN,
        "dx": ColumnType.METERS,
        "dy": ColumnType.METERS,
    },
    "missiles": {**_MISSILE_COLUMNS, "spent": ColumnType.BOOLEAN},
    "intercepts": {**_MISSILE_COLUMNS, "hit": ColumnType.BOOLEAN},
    "hits": {**_ATTACK_COLUMNS, **_DAMAGE_COLUMNS},
    "collisions": {**_COMMON_COLUMNS, "target": ColumnType.SHIP_ID, **_DAMAGE_COLUMNS},
    "deaths": {**_COMMON_COLUMNS, "killer": ColumnType.SHIP_ID},
    "escapes": _COMMON_COLUMNS,
}


class Events(NamedTuple):
    """A NumPy structured array for each kind of event, sorted by tick. `docs/replay-format.md` lists the columns.

    Attributes:
        picks: Target selections, with each weight's contribution to the target's score.
        shots: Shots fired at ships.
        missiles: Samples of each missile's position in flight.
        intercepts: Shots fired at missiles.
        hits: Weapon hits, with the components of their damage.
        collisions: Collisions, with the components of their damage.
        deaths: Ships destroyed, with the id of the killer.
        escapes: Ships that fled the arena.
    """

    picks: EventRows
    shots: EventRows
    missiles: EventRows
    intercepts: EventRows
    hits: EventRows
    collisions: EventRows
    deaths: EventRows
    escapes: EventRows


class QuantizedTable(NamedTuple):
    """Rows of one table at their stored precision, which is 32 bits a value."""

    integers: NDArray[np.int32]  # [column, row], for the columns that are not floats
    floats: NDArray[np.float32]  # [column, row]; `TERMS` has a column for each term


_FLOAT_TYPES = (ColumnType.FLOAT, ColumnType.TERMS)
_INTEGER_KEYS = {name: [key for key in table if table[key] not in _FLOAT_TYPES] for name, table in EVENT_TABLES.items()}
_FLOAT_KEYS = {name: [key for key in table if table[key] in _FLOAT_TYPES] for name, table in EVENT_TABLES.items()}


def quantize_table(name: str, columns: EventColumns) -> QuantizedTable:
    """Convert the columns of the table `name` to their stored precision."""
    column_types = EVENT_TABLES[name]
    integers = np.empty((len(_INTEGER_KEYS[name]), len(columns["tick"])), np.int32)
    for row, key in zip(integers, _INTEGER_KEYS[name], strict=True):
        is_length = column_types[key] == ColumnType.METERS
        row[:] = quantize_values(columns[key], STEPS_PER_METER) if is_length else columns[key]
    floats = columns["terms"].T if "terms" in column_types else np.array([columns[key] for key in _FLOAT_KEYS[name]])
    floats = floats.reshape(len(floats), integers.shape[1]) + 0.0  # normalizes the sign of a zero, in which CPUs differ
    return QuantizedTable(integers, floats.astype("<f4"))


def encode_table(name: str, batches: list[QuantizedTable]) -> dict[str, Any]:
    """Concatenate and pack consecutive results of `quantize_table`. It empties `batches`, to free their memory.

    Rows are sorted by ship, since one ship's rows are similar, and so the order does not depend on the spatial index.
    """
    if sum(batch.integers.shape[1] for batch in batches) > MAX_TABLE_ROWS:
        raise InputError(TOO_MANY_EVENTS_MESSAGE)
    integers, floats = (np.concatenate(arrays, axis=1) for arrays in zip(*batches, strict=True))
    batches.clear()
    column_types = EVENT_TABLES[name]
    keys = _INTEGER_KEYS[name]
    sort_keys = (integers[keys.index(key)] for key in ("target", "tick", "missile", "ship") if key in keys)
    order = np.lexsort([key.astype(np.min_scalar_type(key.max())) for key in sort_keys])  # narrow types use radix sort
    integers = integers.take(order, axis=1)
    floats = floats.take(order, axis=1)
    del order
    is_delta_coded = [[column_types[key] != ColumnType.BOOLEAN] for key in keys]
    np.copyto(integers, encode_deltas(integers), where=is_delta_coded)
    columns = dict(zip(keys, pack_columns(integers), strict=True))
    for index, key in enumerate(_FLOAT_KEYS[name]):
        columns[key] = (floats if column_types[key] == ColumnType.TERMS else floats[index]).tobytes()
    return {"rows": integers.shape[1]} | {key: columns[key] for key in column_types}


def decode_events(encoded_events: Mapping[str, Any], header: Header) -> Events:
    """Decode every table of a chunk's `events`."""
    return Events(**{name: decode_table(name, encoded_events, header) for name in EVENT_TABLES})


def decode_table(name: str, encoded_events: Mapping[str, Any], header: Header) -> EventRows:
    """Decode one table of a chunk's `events`. The format omits a table that has no rows."""
    encoded = encoded_events.get(name, {"rows": 0})
    row_count = encoded["rows"]
    if not 0 <= row_count <= MAX_TABLE_ROWS:
        raise ValueError("too many events")
    columns = {
        key: _decode_column(column_type, encoded[key] if row_count else b"", row_count, header)
        for key, column_type in EVENT_TABLES[name].items()
    }
    table = np.empty(row_count, [(key, values.dtype, values.shape[1:]) for key, values in columns.items()])
    order = np.argsort(columns["tick"], kind="stable")
    for key, values in columns.items():
        table[key] = values[order]
    return table


def _decode_column(column_type: ColumnType, packed: bytes, row_count: int, header: Header) -> NDArray[Any]:
    match column_type:
        case ColumnType.FLOAT:
            return np.frombuffer(packed, "<f4").reshape(row_count)
        case ColumnType.TERMS:
            return np.frombuffer(packed, "<f4").reshape(header.max_term_count, row_count).T
        case ColumnType.BOOLEAN:
            return unpack_integers(packed, row_count).astype(bool)
    values = decode_deltas(unpack_integers(packed, row_count))
    id_count = {ColumnType.SHIP_ID: len(header.ships), ColumnType.WEAPON_ID: len(header.weapons)}.get(column_type)
    if row_count and id_count is not None and not 0 <= values.min() <= values.max() < id_count:
        raise ValueError("there is no such ship or weapon")
    return values / STEPS_PER_METER if column_type == ColumnType.METERS else values


def has_same_events(first: Mapping[str, Any], second: Mapping[str, Any], header: Header) -> bool:
    """Return whether two chunks' encoded `events` are equal. Their bytes may differ in the sign of a zero."""
    if first == second:
        return True
    return all(map(np.array_equal, decode_events(first, header), decode_events(second, header), strict=True))


def slice_events(chunk_events: Sequence[Events], start: int, stop: int) -> Events:
    """Concatenate the events of consecutive chunks, from tick `start` up to but not including `stop`."""

    def join_tables(tables: tuple[EventRows, ...]) -> EventRows:
        slices = [table[slice(*table["tick"].searchsorted([start, stop]))] for table in tables]
        return slices[0].copy() if len(slices) == 1 else np.concatenate(slices, dtype=slices[0].dtype)

    return Events(*map(join_tables, zip(*chunk_events, strict=True)))
