"""An append-only sequence of checksummed entries, each a list of byte strings called sections.

An entry is written and synced, and only then followed by `SYNC_MARKER`. So invalid bytes with a marker after them are
corruption, and those with none are an interrupted append. docs/campaign.md specifies the layout.
"""

import os
import struct
import zlib
from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate
from typing import BinaryIO, NamedTuple

from fleetsim.errors import InputError
from fleetsim.storage.atomic_write import sync_file

SYNC_MARKER = b"\xffsynced\xff\xfe\x00\xc1\xa7"  # invalid as UTF-8, so that no stored name contains it
SEARCH_BLOCK_BYTES = 2**20

_UINT32 = struct.Struct(">I")
_DESCRIPTOR = struct.Struct(">II")  # a section's length and CRC-32


class CorruptionError(InputError):
    """Bytes of the journal do not match their checksum."""


class JournalSection(NamedTuple):
    """The location and CRC-32 of one byte string in an entry."""

    offset: int
    length: int
    checksum: int


class EntryPosition(NamedTuple):
    """Where an entry starts, and the checksum of the previous entry's table, from which this entry's continues."""

    offset: int
    previous_checksum: int


class Journal:
    """The index of a journal's entries. Each method takes the open file, so that no handle is kept between calls.

    Only the first `verified_section_count` sections of a synced entry are verified by `scan_entries`.
    """

    def __init__(self, start_offset: int, verified_section_count: int) -> None:
        self._positions = [EntryPosition(start_offset, 0)]  # of each entry, and then of the next one to be appended
        self._verified_section_count = verified_section_count

    def __len__(self) -> int:
        return len(self._positions) - 1

    def scan_entries(self, file: BinaryIO) -> int:
        """Index every complete entry, and return the number of bytes that an interrupted append left after them."""
        file_size = file.seek(0, os.SEEK_END)  # read once, since another process may be appending
        while position := self._verify_entry(file, self._positions[-1], file_size):
            self._positions.append(position)
        return max(file_size - self._positions[-1].offset, 0)

    def is_current(self, file: BinaryIO) -> bool:
        """Return whether the file still ends with the last indexed entry."""
        try:
            self.read_table(file, len(self) - 1)
        except CorruptionError:
            return False
        return self._verify_entry(file, self._positions[-1], file.seek(0, os.SEEK_END)) is None

    def read_table(self, file: BinaryIO, entry_index: int) -> list[JournalSection]:
        """Return the sections of an indexed entry, or raise `CorruptionError` if its table has changed."""
        position = self._positions[entry_index]
        sections, next_position = _read_table(file, position, file.seek(0, os.SEEK_END))
        if next_position != self._positions[entry_index + 1]:
            raise _create_corruption_error(position.offset)
        return sections

    def write_entry(self, file: BinaryIO, sections: Sequence[bytes]) -> None:
        """Write with no sync, to a file that nothing reads until it is complete."""
        content, position = _encode_entry(sections, self._positions[-1])
        file.seek(self._positions[-1].offset)
        file.write(content + SYNC_MARKER)
        self._positions.append(position)

    def append_entry(self, file: BinaryIO, sections: Sequence[bytes]) -> None:
        """Append durably to an unbuffered file, over any interrupted append. On an exception, nothing is appended."""
        entry_count = len(self)
        offset = self._positions[-1].offset
        content, position = _encode_entry(sections, self._positions[-1])
        if file.seek(0, os.SEEK_END) != offset or not _has_marker_before(file, offset):
            file.truncate(offset - len(SYNC_MARKER))
            sync_file(file.fileno())
            _write_all(file, offset - len(SYNC_MARKER), SYNC_MARKER)
        try:
            _write_all(file, offset, content)
            sync_file(file.fileno())
            _write_all(file, offset + len(content), SYNC_MARKER)
            self._positions.append(position)
        except BaseException:
            del self._positions[entry_count + 1 :]
            with suppress(OSError):
                file.truncate(offset)
            raise

    def _verify_entry(self, file: BinaryIO, position: EntryPosition, file_size: int) -> EntryPosition | None:
        """Return the next entry's position, or None if there is no complete entry at `position`."""
        try:
            sections, next_position = _read_table(file, position, file_size)
            is_synced = _has_marker_before(file, next_position.offset)
            for section in sections[: self._verified_section_count] if is_synced else sections:
                read_section(file, section)
        except CorruptionError:
            if _contains_marker(file, position.offset, file_size):
                raise
            return None
        return next_position


def read_section(file: BinaryIO, section: JournalSection) -> bytes:
    """Return the section's content, or raise `CorruptionError` if it does not match its checksum."""
    file.seek(section.offset)
    content = file.read(section.length)
    if zlib.crc32(content) != section.checksum:
        raise _create_corruption_error(section.offset)
    return content


def _encode_entry(sections: Sequence[bytes], position: EntryPosition) -> tuple[bytes, EntryPosition]:
    """Return the entry without its marker, and the next entry's position."""
    descriptors = (_DESCRIPTOR.pack(len(section), zlib.crc32(section)) for section in sections)
    table = b"".join([_UINT32.pack(len(sections)), *descriptors])
    checksum = zlib.crc32(table, position.previous_checksum)
    content = b"".join([table, _UINT32.pack(checksum), *sections])
    return content, EntryPosition(position.offset + len(content) + len(SYNC_MARKER), checksum)


def _read_table(file: BinaryIO, position: EntryPosition, file_size: int) -> tuple[list[JournalSection], EntryPosition]:
    """Return the entry's sections, and the next entry's position."""
    file.seek(position.offset)
    count_bytes = file.read(_UINT32.size)
    section_count = int.from_bytes(count_bytes)
    data_offset = position.offset + 2 * _UINT32.size + section_count * _DESCRIPTOR.size
    if section_count == 0 or data_offset > file_size:
        raise _create_corruption_error(position.offset)
    descriptor_bytes = file.read(section_count * _DESCRIPTOR.size)
    checksum = zlib.crc32(count_bytes + descriptor_bytes, position.previous_checksum)
    if file.read(_UINT32.size) != _UINT32.pack(checksum):
        raise _create_corruption_error(position.offset)
    descriptors = list(_DESCRIPTOR.iter_unpack(descriptor_bytes))
    *offsets, end_offset = accumulate((length for length, _ in descriptors), initial=data_offset)
    if end_offset > file_size:
        raise _create_corruption_error(position.offset)
    sections = [JournalSection(offset, *descriptor) for offset, descriptor in zip(offsets, descriptors, strict=True)]
    return sections, EntryPosition(end_offset + len(SYNC_MARKER), checksum)


def _has_marker_before(file: BinaryIO, offset: int) -> bool:
    file.seek(offset - len(SYNC_MARKER))
    return file.read(len(SYNC_MARKER)) == SYNC_MARKER


def _contains_marker(file: BinaryIO, start_offset: int, end_offset: int) -> bool:
    for offset in range(start_offset, end_offset, SEARCH_BLOCK_BYTES):
        file.seek(offset)
        if SYNC_MARKER in file.read(min(SEARCH_BLOCK_BYTES + len(SYNC_MARKER), end_offset - offset)):
            return True
    return False


def _write_all(file: BinaryIO, offset: int, content: bytes) -> None:
    """Write all of `content` at `offset`. A single unbuffered write may be partial."""
    file.seek(offset)
    remaining = memoryview(content)
    while remaining:
        remaining = remaining[file.write(remaining) :]


def _create_corruption_error(offset: int) -> CorruptionError:
    return CorruptionError(f"the save is damaged: the data at byte {offset:,} does not match its checksum")
