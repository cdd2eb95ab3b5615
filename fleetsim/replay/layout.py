"""The record kinds and container format of a replay: a header, chunks, an index and the result, in that order."""

from enum import IntEnum
from typing import BinaryIO

from fleetsim.errors import ReplayError
from fleetsim.storage.container import REPLAY_SIGNATURE, SAVE_SIGNATURE, ContainerFormat

TOO_MANY_EVENTS_MESSAGE = "this battle has too many events to record; simulate it without a replay"


class RecordKind(IntEnum):
    """What a replay's record holds. The file stores the values."""

    HEADER = 1
    CHUNK = 2
    INDEX = 3
    RESULT = 4


REPLAY_CONTAINER = ContainerFormat(
    signature=REPLAY_SIGNATURE,
    version=1,
    last_kind=RecordKind.RESULT,
    corruption_message="the file is damaged, in the record at byte {offset:,}",
    error_type=ReplayError,
    size_limit_message=TOO_MANY_EVENTS_MESSAGE,
)


def validate_signature(file: BinaryIO) -> None:
    """Raise `ReplayError` unless `file` starts with a replay's signature and the supported format version."""
    start = file.read(REPLAY_CONTAINER.first_record_offset)
    if not start:
        raise ReplayError("the file is empty")
    if start == SAVE_SIGNATURE[: REPLAY_CONTAINER.first_record_offset]:
        raise ReplayError("this is a campaign save, not a replay")
    if start[:-1] != REPLAY_SIGNATURE:
        raise ReplayError("this is not a fleetsim replay")
    if start[-1] != REPLAY_CONTAINER.version:
        raise ReplayError(
            f"this replay has format version {start[-1]}; upgrade fleetsim, which reads {REPLAY_CONTAINER.version}"
        )
