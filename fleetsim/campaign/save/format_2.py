"""Read and write save format 2: a journal with an entry for the header, and then one for each turn."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, BinaryIO, NamedTuple

import msgpack

from fleetsim.campaign.config import CampaignConfig
from fleetsim.campaign.duel_tables import DuelProbability
from fleetsim.campaign.history import TurnRecord
from fleetsim.campaign.save import schema
from fleetsim.campaign.save.codecs import decode_value
from fleetsim.campaign.save.header import HEADER, SaveHeader, decode_header
from fleetsim.campaign.save.integrity import INCONSISTENT_SAVE_MESSAGE
from fleetsim.campaign.save.journal import Journal, read_section
from fleetsim.campaign.state import CampaignState
from fleetsim.errors import InputError
from fleetsim.storage.compression import zstd
from fleetsim.storage.container import MAX_RECORD_BYTES, SAVE_SIGNATURE, has_too_many_values

FORMAT_VERSION = 2
SIGNATURE = SAVE_SIGNATURE + bytes([FORMAT_VERSION])
KEYFRAME_INTERVAL_TURNS = 32  # other turns' states are compressed against the previous turn's
SECTION_COMPRESSION_LEVEL = 3

# The indices of an entry's sections.
HEADER_SECTION = 0
TURN_SECTION = 0
STATE_SECTION = 1
PROBABILITIES_SECTION = 2
FIRST_REPLAY_SECTION = 3

type FileOpener = Callable[[], AbstractContextManager[BinaryIO]]


class TurnData(NamedTuple):
    """The contents of one turn's journal entry."""

    turn: TurnRecord
    state: CampaignState | None  # None for a migrated turn that is not the last
    duel_probabilities: Sequence[DuelProbability]  # measured since the previous turn
    replays: Sequence[bytes]  # one for each fight, or none


class Format2Store:
    """Keeps only the journal's index and the last state in memory, and reads the rest from `open_file`."""

    def __init__(self, open_file: FileOpener) -> None:
        self._open_file = open_file
        self.journal = Journal(len(SIGNATURE), FIRST_REPLAY_SECTION)
        self._cached_state = (0, b"")  # a `turn_count`, and the msgpack of the state after that many turns

    @property
    def turn_count(self) -> int:
        """The number of stored turns, including turn 0."""
        return len(self.journal) - 1

    def is_current(self, file: BinaryIO) -> bool:
        """Return whether `file` still ends with the last turn that was read or written."""
        return self.journal.is_current(file)

    def read_header(self) -> SaveHeader:
        """Decode the header."""
        return decode_header(_unpack_record(_decompress_section(self._read_section(0, HEADER_SECTION))))

    def read_state(self) -> CampaignState:
        """Decode the state after the last turn."""
        state: CampaignState = decode_value(schema.STATE, _unpack_record(self._read_packed_state()))
        return state

    def read_turn(self, turn_number: int) -> TurnRecord:
        """Decode one turn's record."""
        section = self._read_section(turn_number + 1, TURN_SECTION)
        turn: TurnRecord = decode_value(schema.TURN, _unpack_record(_decompress_section(section)))
        return turn

    def read_replay(self, turn_number: int, fight_index: int) -> bytes:
        """Return the content of a fight's replay file, or empty bytes if none is stored."""
        return self._read_section(turn_number + 1, FIRST_REPLAY_SECTION + fight_index)

    def read_duel_probabilities(self, config: CampaignConfig) -> Iterator[DuelProbability]:
        """Yield the quick-fight probabilities of every turn. Only format 1 needs `config`."""
        for entry_index in range(1, len(self.journal)):
            if section := self._read_section(entry_index, PROBABILITIES_SECTION):
                yield from decode_value(schema.DUEL_PROBABILITIES, _unpack_record(_decompress_section(section)))

    def write_header(self, file: BinaryIO, header: SaveHeader) -> None:
        """Write the signature and the header's entry to an empty file."""
        file.write(SIGNATURE)
        self.journal.write_entry(file, [_compress_section(msgpack.packb(HEADER.encode(header, False)))])

    def write_turn(self, file: BinaryIO, data: TurnData, *, sync: bool) -> None:
        """Append one turn. Without `sync`, the caller must make `file` durable before anything reads it."""
        packed_state = b"" if data.state is None else msgpack.packb(schema.STATE.encode(data.state, False))
        is_keyframe = self.turn_count % KEYFRAME_INTERVAL_TURNS == 0
        probabilities = schema.DUEL_PROBABILITIES.encode(data.duel_probabilities, False)
        sections = [
            _compress_section(msgpack.packb(schema.TURN.encode(data.turn, False))),
            _compress_section(packed_state, b"" if is_keyframe else self._read_packed_state()),
            _compress_section(msgpack.packb(probabilities)) if probabilities else b"",
            *data.replays,
        ]
        if sync:
            self.journal.append_entry(file, sections)
        else:
            self.journal.write_entry(file, sections)
        self._cached_state = (self.turn_count, packed_state)

    def _read_packed_state(self) -> bytes:
        """Return the last state's msgpack, decompressing each state from the last keyframe unless it is cached."""
        cached_turn_count, packed_state = self._cached_state
        if cached_turn_count != self.turn_count:
            last_turn = self.turn_count - 1
            packed_state = b""
            for turn_number in range(last_turn - last_turn % KEYFRAME_INTERVAL_TURNS, self.turn_count):
                packed_state = _decompress_section(self._read_section(turn_number + 1, STATE_SECTION), packed_state)
            self._cached_state = (self.turn_count, packed_state)
        return packed_state

    def _read_section(self, entry_index: int, section_index: int) -> bytes:
        """Return the section's content, or empty bytes if the entry has no such section."""
        with self._open_file() as file:
            sections = self.journal.read_table(file, entry_index)
            return read_section(file, sections[section_index]) if section_index < len(sections) else b""


def _create_dictionary(prefix: bytes) -> tuple[zstd.ZstdDict, int] | None:
    return zstd.ZstdDict(prefix, is_raw=True).as_prefix if prefix else None


def _compress_section(packed: bytes, prefix: bytes = b"") -> bytes:
    if len(packed) > MAX_RECORD_BYTES:
        raise InputError(f"the save needs a record of {len(packed):,} bytes; the limit is {MAX_RECORD_BYTES:,}")
    return zstd.compress(packed, SECTION_COMPRESSION_LEVEL, zstd_dict=_create_dictionary(prefix)) if packed else b""


def _decompress_section(section: bytes, prefix: bytes = b"") -> bytes:
    try:
        return zstd.ZstdDecompressor(_create_dictionary(prefix)).decompress(section, max_length=MAX_RECORD_BYTES)
    except zstd.ZstdError, ValueError:
        raise InputError(INCONSISTENT_SAVE_MESSAGE) from None


def _unpack_record(packed: bytes) -> Any:
    try:
        if not has_too_many_values(packed):
            return msgpack.unpackb(packed)
    except msgpack.UnpackException, ValueError, TypeError, IndexError:
        pass
    raise InputError(INCONSISTENT_SAVE_MESSAGE)
