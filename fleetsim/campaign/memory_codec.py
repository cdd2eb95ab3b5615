"""Serialize a player's memory as msgpack. Tuples are preserved, so that a hex can be a dict key."""

from typing import Any

import msgpack

_TUPLE_EXTENSION_CODE = 1


def pack_memory(memory: object) -> bytes:
    """Serialize `memory`, or raise `TypeError`, `ValueError` or `OverflowError` if msgpack cannot represent it."""
    packed_memory: bytes = msgpack.packb(memory, strict_types=True, default=_encode_tuple)
    return packed_memory


def unpack_memory(packed_memory: bytes) -> Any:
    """Deserialize the result of `pack_memory`."""
    return msgpack.unpackb(packed_memory, strict_map_key=False, ext_hook=lambda _, items: tuple(unpack_memory(items)))


def _encode_tuple(value: object) -> msgpack.ExtType:
    if not isinstance(value, tuple):
        raise TypeError(f"type {type(value).__name__} is not supported")
    return msgpack.ExtType(_TUPLE_EXTENSION_CODE, pack_memory([*value]))
