"""The record container of replays and format 1 saves, and the signatures of both file types.

A file is a signature, a version byte, checksummed records of zstd-compressed msgpack, and an optional trailer that
holds the offset of an index record. `docs/replay-format.md` specifies the bytes.
"""

import io
import os
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO, NamedTuple

import msgpack

from fleetsim.errors import InputError
from fleetsim.storage.compression import zstd

# Each is followed by one byte, its format's version.
REPLAY_SIGNATURE = b"\x92\xaffleetsim-replay"
SAVE_SIGNATURE = b"\x92\xb1fleetsim-campaign"

MAX_RECORD_BYTES = 256 * 2**20  # uncompressed
MAX_RECORD_VALUES = 12_000_000  # in all of a record's arrays and maps: enough for the result of the largest battle
VALUES_PER_COLLECTION = 10  # that an array or map counts as, in addition to its items
COMPRESSION_LEVEL = 1  # the columns are noise or zeros, so a higher level only takes longer

# The prefix and the trailer are msgpack arrays whose integers have a fixed width, so that a reader can seek.
RECORD_PREFIX = struct.Struct(">BBBIBIBI")  # [kind, uncompressed size, checksum, bin of this length]
_PREFIX_MARKERS = (0x94, 0xCE, 0xCE, 0xC6)  # msgpack's array of 4, uint32, uint32 and bin32
_TRAILER = struct.Struct(">6sQ")  # ["end", the index's offset]
_TRAILER_START = b"\x92\xa3end\xcf"

# The first byte of a msgpack value gives its type.
_ARRAY_MARKERS = {*range(0x90, 0xA0), 0xDC, 0xDD}
_SCALAR_MARKERS = {*range(0x80), *range(0xA0, 0xC7), *range(0xCA, 0xD4), *range(0xD9, 0xDC), *range(0xE0, 0x100)}


class RecordPrefix(NamedTuple):
    """The fixed-size fields before a record's payload. Sizes are in bytes."""

    kind: int
    uncompressed_size: int
    checksum: int
    payload_size: int


@dataclass(frozen=True, kw_only=True)
class ContainerFormat:
    """Reads and writes the records of one file type, and reports errors in that type's wording."""

    signature: bytes
    version: int
    last_kind: int  # the kind of the record that ends a complete file
    corruption_message: str  # a format string with the field `offset`
    error_type: type[InputError] = InputError  # raised for a corrupt record
    size_limit_message: str = f"a record exceeds the limit of {MAX_RECORD_BYTES:,} bytes"

    @property
    def first_record_offset(self) -> int:
        """The length of the signature and the version byte."""
        return len(self.signature) + 1

    def write_signature(self, file: BinaryIO) -> None:
        """Write the signature and the version byte."""
        file.write(self.signature + bytes([self.version]))

    def write_record(self, file: BinaryIO, kind: int, content: object) -> int:
        """Serialize, compress and write `content`, and return the record's offset."""
        packed = msgpack.packb(content)
        if len(packed) > MAX_RECORD_BYTES:
            raise InputError(self.size_limit_message)
        payload = zstd.compress(packed, COMPRESSION_LEVEL)
        checksum = compute_record_checksum(kind, len(packed), payload)
        array_marker, size_marker, checksum_marker, payload_marker = _PREFIX_MARKERS
        prefix = RECORD_PREFIX.pack(
            array_marker, kind, size_marker, len(packed), checksum_marker, checksum, payload_marker, len(payload)
        )
        offset = file.tell()
        file.write(prefix + payload)
        file.flush()  # so that a killed process leaves complete records
        return offset

    def read_fingerprint(self, file: BinaryIO) -> bytes:
        """Return the signature and the first record's prefix, which has that record's size and checksum."""
        file.seek(0)
        return file.read(self.first_record_offset + RECORD_PREFIX.size)

    def read_trailer(self, file: BinaryIO) -> int | None:
        """Return the index record's offset, or `None` if the file does not end with a trailer."""
        trailer_offset = file.seek(-_TRAILER.size, os.SEEK_END)
        start, index_offset = _TRAILER.unpack(file.read())
        if start != _TRAILER_START:
            return None
        if index_offset >= trailer_offset:
            raise self.create_corruption_error(trailer_offset)
        return int(index_offset)

    def read_payload(self, file: BinaryIO, offset: int, kind: int) -> tuple[bytes, int]:
        """Verify the kind and checksum of the record at `offset`, and return its payload and uncompressed size."""
        prefix = self._read_prefix(file, offset)
        if prefix is None or prefix.kind != kind:
            raise self.create_corruption_error(offset)
        payload = file.read(prefix.payload_size)
        if compute_record_checksum(kind, prefix.uncompressed_size, payload) != prefix.checksum:
            raise self.create_corruption_error(offset)
        return payload, prefix.uncompressed_size

    def read_record(self, file: BinaryIO, offset: int, kind: int) -> Any:
        """Verify, decompress and deserialize the record at `offset`."""
        payload, uncompressed_size = self.read_payload(file, offset, kind)
        try:
            packed = zstd.ZstdDecompressor().decompress(payload, max_length=uncompressed_size)
            if has_too_many_values(packed):
                raise ValueError("too many values")
            return msgpack.unpackb(packed)
        except zstd.ZstdError, msgpack.UnpackException, ValueError, TypeError, IndexError:
            raise self.create_corruption_error(offset) from None

    def scan_records(self, file: BinaryIO, offset: int | None = None) -> Iterator[tuple[int, int]]:
        """Yield the offset and kind of each complete record, starting at `offset` or else at the first record."""
        if offset is None:
            offset = self.first_record_offset
        while prefix := self._read_prefix(file, offset):
            yield offset, prefix.kind
            offset += RECORD_PREFIX.size + prefix.payload_size
            if prefix.kind == self.last_kind:
                self._check_file_end(file, offset)
                return

    def create_corruption_error(self, offset: int) -> InputError:
        """Return the error for a corrupt record at `offset`."""
        return self.error_type(self.corruption_message.format(offset=offset))

    def _check_file_end(self, file: BinaryIO, offset: int) -> None:
        """Raise an error if the bytes from `offset` are neither a trailer nor shorter than one."""
        remaining_size = file.seek(0, os.SEEK_END) - offset
        if remaining_size > _TRAILER.size or (remaining_size == _TRAILER.size and self.read_trailer(file) is None):
            raise self.create_corruption_error(offset)

    def _read_prefix(self, file: BinaryIO, offset: int) -> RecordPrefix | None:
        """Read a prefix and leave the file at its payload. Return `None` if the file ends before the record does."""
        remaining_size = file.seek(0, os.SEEK_END) - offset - RECORD_PREFIX.size
        if remaining_size < 0:
            return None
        file.seek(offset)
        fields = RECORD_PREFIX.unpack(file.read(RECORD_PREFIX.size))  # markers and values alternate
        prefix = RecordPrefix(*fields[1::2])
        is_too_large = prefix.uncompressed_size > MAX_RECORD_BYTES or prefix.payload_size > 2 * MAX_RECORD_BYTES
        if fields[::2] != _PREFIX_MARKERS or is_too_large:
            raise self.create_corruption_error(offset)
        return prefix if prefix.payload_size <= remaining_size else None


def write_trailer(file: BinaryIO, index_offset: int) -> None:
    """Write the trailer, which marks the file as complete."""
    file.write(_TRAILER.pack(_TRAILER_START, index_offset))


def compute_record_checksum(kind: int, uncompressed_size: int, payload: bytes) -> int:
    """Return the CRC-32 of a record."""
    return zlib.crc32(payload, zlib.crc32(struct.pack(">BI", kind, uncompressed_size)))


def has_too_many_values(packed: bytes) -> bool:
    """Return whether the msgpack `packed` has more than `MAX_RECORD_VALUES` values, without deserializing it.

    One byte of msgpack can take a hundred in memory, so the size in bytes is not a sufficient limit.
    """
    unpacker = msgpack.Unpacker(io.BytesIO(packed), max_buffer_size=MAX_RECORD_BYTES)
    unread_count = 1
    value_count = 0
    while unread_count and value_count <= MAX_RECORD_VALUES:
        marker = packed[unpacker.tell()]
        unread_count -= 1
        if marker in _SCALAR_MARKERS:
            unpacker.skip()
        else:  # an extension type raises an error here, and no record has one
            item_count = unpacker.read_array_header() if marker in _ARRAY_MARKERS else 2 * unpacker.read_map_header()
            unread_count += item_count
            value_count += item_count + VALUES_PER_COLLECTION
    return value_count > MAX_RECORD_VALUES
