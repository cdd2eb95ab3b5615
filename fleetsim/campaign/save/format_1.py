"""Read save format 1: a header, a record for each turn and the final state, in the container that replays use."""

import io
from collections.abc import Iterator
from enum import IntEnum
from typing import BinaryIO

from fleetsim.campaign.config import CampaignConfig
from fleetsim.campaign.duel_tables import DuelProbability
from fleetsim.campaign.history import TurnRecord
from fleetsim.campaign.save import schema
from fleetsim.campaign.save.codecs import decode_value, define_dict, define_list, define_row
from fleetsim.campaign.save.header import decode_header
from fleetsim.campaign.save.integrity import INCONSISTENT_SAVE_MESSAGE
from fleetsim.campaign.state import CampaignState
from fleetsim.errors import InputError
from fleetsim.storage.container import SAVE_SIGNATURE, ContainerFormat


class SaveRecordKind(IntEnum):
    """The kinds of record in a format 1 save. The values are stored."""

    HEADER = 1
    TURN = 2
    STATE = 4


CONTAINER = ContainerFormat(
    signature=SAVE_SIGNATURE,
    version=1,
    last_kind=SaveRecordKind.STATE,
    corruption_message="the save is damaged: the record at byte {offset:,} is invalid",
)

_DUEL_TABLES = define_row(
    lambda kills, captures: (kills, captures),
    kills=define_dict(define_dict(schema.FLOAT)),  # by attacker, and then by defender
    captures=define_dict(define_list(schema.FLOAT)),  # by attacker, and then by station count from 1
)


class Format1Reader:
    """Reads a format 1 save from memory. The format has no replays, so the file is small."""

    def __init__(self, content: bytes) -> None:
        self._file = io.BytesIO(content)
        records = list(CONTAINER.scan_records(self._file))
        turn_count = max(len(records) - 2, 1)
        expected_kinds = [SaveRecordKind.HEADER, *[SaveRecordKind.TURN] * turn_count, SaveRecordKind.STATE]
        if [kind for _, kind in records] != expected_kinds:
            raise InputError("the save is damaged or truncated")
        for offset, kind in records:
            CONTAINER.read_payload(self._file, offset, kind)  # verifies its checksum
        header_offset, *self._turn_offsets, self._state_offset = (offset for offset, _ in records)
        stored_header = CONTAINER.read_record(self._file, header_offset, SaveRecordKind.HEADER)
        if not isinstance(stored_header, dict) or "tables" not in stored_header:
            raise InputError("the save is damaged: `tables` is missing")
        self._stored_duel_tables = stored_header.pop("tables")
        self.header = decode_header(stored_header)

    @property
    def turn_count(self) -> int:
        """The number of stored turns, including turn 0."""
        return len(self._turn_offsets)

    def is_current(self, file: BinaryIO) -> bool:
        """Return whether `file` still has the content that was read."""
        content = self._file.getvalue()
        file.seek(0)
        return file.read(len(content) + 1) == content

    def read_state(self) -> CampaignState:
        """Decode the state after the last turn."""
        stored = CONTAINER.read_record(self._file, self._state_offset, SaveRecordKind.STATE)
        state: CampaignState = decode_value(schema.STATE, stored, is_sparse=True)
        return state

    def read_turn(self, turn_number: int) -> TurnRecord:
        """Decode one turn's record."""
        stored = CONTAINER.read_record(self._file, self._turn_offsets[turn_number], SaveRecordKind.TURN)
        turn: TurnRecord = decode_value(schema.TURN, stored, is_sparse=True)
        return turn

    def read_replay(self, turn_number: int, fight_index: int) -> bytes:
        """Return empty bytes, because format 1 stores no replays."""
        return b""

    def read_duel_probabilities(self, config: CampaignConfig) -> Iterator[DuelProbability]:
        """Yield the quick-fight probabilities. Format 1 must have them for every mobile class in `config`."""
        kills, captures = decode_value(_DUEL_TABLES, self._stored_duel_tables)
        class_names = {design.name for design in config.ship_classes.mobile_designs}
        if not kills.keys() == captures.keys() == class_names:
            raise InputError(INCONSISTENT_SAVE_MESSAGE)
        for attacker in kills:
            if kills[attacker].keys() != class_names or len(captures[attacker]) != config.max_station_count:
                raise InputError(INCONSISTENT_SAVE_MESSAGE)
            for defender, probability in kills[attacker].items():
                yield DuelProbability(attacker, defender, 1, probability)
            for station_count, probability in enumerate(captures[attacker], 1):
                yield DuelProbability(attacker, config.ship_classes.station.name, station_count, probability)
