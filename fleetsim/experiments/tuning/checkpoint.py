"""Stores the results of each round of a tuning. A rerun requests the same rounds, and so resumes from the file.

The file is text: a header line, and then a line for each round, with a CRC-32 and the JSON of its key and its rows.
A row is a list of integers, in the order of `COLUMNS`.
"""

import json
import logging
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, BinaryIO

from pydantic import Field, TypeAdapter, ValidationError

from fleetsim.errors import Fault, InputError, add_error_location
from fleetsim.storage.write_errors import report_write_errors
from fleetsim.version import RULES

FORMAT_VERSION = 1
HEADER_PREFIX = b"fleetsim tuning checkpoint "
COLUMNS = ("battles", "wins", "losses", "margin", "ship_ticks")
_RESTART_ADVICE = "delete the file to restart the tuning"

logger = logging.getLogger(__name__)

type CheckpointRow = Annotated[list[int], Field(min_length=len(COLUMNS), max_length=len(COLUMNS))]

_ROUND_ADAPTER = TypeAdapter(tuple[str, list[CheckpointRow]])


class TuningCheckpoint:
    """The rounds stored in `file`, which is open at `path` for reading and appending. With no file, it stores none."""

    def __init__(self, file: BinaryIO | None = None, path: Path | None = None) -> None:
        self._file = file
        self._path = path
        self._rounds = {} if file is None else _read_rounds(file)

    def __len__(self) -> int:
        return len(self._rounds)

    def pop_round(self, key: str, battle_counts: Sequence[int] | None = None) -> list[CheckpointRow] | None:
        """Remove and return the rows of round `key`, if stored. `battle_counts` has the expected count of each row."""
        rows = self._rounds.pop(key, None)
        if rows is None or battle_counts is None:
            return rows
        if [row[COLUMNS.index("battles")] for row in rows] != list(battle_counts):
            cause = f"round {key} of this checkpoint has the wrong number of battles; {_RESTART_ADVICE}"
            raise InputError(Fault(cause, file=str(self._path)))
        return rows

    def append_round(self, key: str, rows: list[CheckpointRow]) -> None:
        """Write a round to the file, and flush it."""
        if self._file is not None:
            payload = json.dumps([key, rows], separators=(",", ":")).encode()
            self._file.write(b"%s %s\n" % (_compute_checksum(payload), payload))
            self._file.flush()


@contextmanager
def open_checkpoint(path: Path | None) -> Iterator[TuningCheckpoint]:
    """Open or create the checkpoint at `path`, and delete it if the block succeeds. With no path, store nothing."""
    if path is None:
        yield TuningCheckpoint()
        return
    with report_write_errors(path), path.open("a+b") as file:
        with add_error_location(file=path):
            checkpoint = TuningCheckpoint(file, path)
        if len(checkpoint):
            logger.warning("Resuming from %s", ascii(path.name)[1:-1])
        yield checkpoint
    path.unlink(missing_ok=True)


def warn_about_earlier_checkpoints(get_path: Callable[[int], Path]) -> None:
    """Log a warning for each existing checkpoint of earlier rules. `get_path` maps a rules version to its path.

    Such a checkpoint cannot be resumed: it stores results but not candidates, and the candidates depend on probe
    battles under its rules.
    """
    for rules in range(1, RULES):
        if (path := get_path(rules)).is_file():
            logger.warning(
                "Cannot resume from %s: its battles ran under rules %d, and this fleetsim has rules %d. "
                "The file is kept. Finish that tuning with the fleetsim that started it, or delete the file.",
                ascii(path.name)[1:-1],
                rules,
                RULES,
            )


def _read_rounds(file: BinaryIO) -> dict[str, list[CheckpointRow]]:
    """Return the rows by round key. Write the header if the file is empty, and remove an incomplete last line."""
    file.seek(0)
    _ensure_header(file)
    rounds = {}
    for line_number, line in enumerate(file.readlines(), 2):
        checksum, _, payload = line.removesuffix(b"\n").partition(b" ")
        if not line.endswith(b"\n"):  # the process was killed during the write
            file.truncate(file.tell() - len(line))
        elif checksum != _compute_checksum(payload):
            raise InputError(f"line {line_number} of this checkpoint is damaged; {_RESTART_ADVICE}")
        else:
            key, rows = _parse_round(payload, line_number)
            rounds[key] = rows
    return rounds


def _ensure_header(file: BinaryIO) -> None:
    header = file.readline()
    expected_header = HEADER_PREFIX + b"%d\n" % FORMAT_VERSION
    if not header:
        file.write(expected_header)
    elif (match := re.fullmatch(HEADER_PREFIX + rb"(\d{1,9})\n", header)) is None:
        raise InputError(f"this is damaged, or is not a checkpoint; {_RESTART_ADVICE}")
    elif header != expected_header:
        raise InputError(
            f"this checkpoint has format version {int(match[1])}; upgrade fleetsim, which reads {FORMAT_VERSION}"
        )


def _compute_checksum(payload: bytes) -> bytes:
    return b"%08x" % zlib.crc32(payload)


def _parse_round(payload: bytes, line_number: int) -> tuple[str, list[CheckpointRow]]:
    try:
        return _ROUND_ADAPTER.validate_json(payload, strict=True)
    except ValidationError:
        raise InputError(
            f"line {line_number} of this checkpoint is damaged: expected a key and rows of {len(COLUMNS)} integers "
            f"({', '.join(COLUMNS)}); {_RESTART_ADVICE}"
        ) from None
