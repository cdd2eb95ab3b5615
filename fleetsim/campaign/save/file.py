"""A campaign's save file: open either format, and append turns in format 2."""

import io
import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import BinaryIO, Self

from fleetsim.campaign.config import CampaignConfig
from fleetsim.campaign.duel_tables import DuelProbability, DuelTables
from fleetsim.campaign.history import FightRecord, TurnRecord
from fleetsim.campaign.save import integrity
from fleetsim.campaign.save.format_1 import Format1Reader
from fleetsim.campaign.save.format_2 import FORMAT_VERSION, Format2Store, TurnData
from fleetsim.campaign.save.header import SaveHeader
from fleetsim.campaign.save.locking import try_lock_file
from fleetsim.campaign.state import CampaignState
from fleetsim.errors import InputError, add_error_location, format_read_error
from fleetsim.formatting import escape_control_characters
from fleetsim.storage.atomic_write import check_writable, is_read_only, write_atomically
from fleetsim.storage.container import REPLAY_SIGNATURE, SAVE_SIGNATURE
from fleetsim.storage.write_errors import report_path_errors

logger = logging.getLogger(__name__)

_CHANGED_MESSAGE = "this save has been changed by another run; open it again"


class SaveFile:
    """A campaign as it was last stored. If `path` is None, it is stored only in memory."""

    def __init__(
        self,
        path: Path | None,
        store: Format1Reader | Format2Store,
        header: SaveHeader,
        config: CampaignConfig,
        duel_tables: DuelTables | None,
    ) -> None:
        self.path = path
        self.header = header
        self.config = config
        self.duel_tables = duel_tables  # None unless the campaign has quick fights
        self._store = store
        self._absolute_path = path and path.absolute()
        self._memory_file = io.BytesIO()  # used only if `path` is None
        self._stored_probability_count = len(self._get_probabilities())

    @classmethod
    def create(
        cls,
        path: Path | None,
        config: CampaignConfig,
        duel_tables: DuelTables | None,
        turn: TurnRecord,
        state: CampaignState,
        *,
        overwrite: bool,
    ) -> Self:
        """Create a save whose turn 0 is `turn`."""
        content = io.BytesIO()
        store = Format2Store((lambda: nullcontext(content)) if path is None else partial(_open_file, path.absolute()))
        save = cls(path, store, SaveHeader.from_config(config), config, duel_tables)
        store.write_header(content, save.header)
        store.write_turn(content, TurnData(turn, state, save._get_probabilities(), []), sync=False)
        if path is None:
            save._memory_file = content
        else:
            with write_atomically(path, overwrite=overwrite, allow_fallback=False) as pending:
                pending.temporary_path.write_bytes(content.getvalue())
        return save

    @classmethod
    def from_path(cls, path: Path) -> Self:
        """Open a save in either format, and validate its header, its last state and its duel tables."""
        with add_error_location(file=path):
            store = _open_store(path)
            header = store.header if isinstance(store, Format1Reader) else store.read_header()
            config = header.to_config()
            integrity.check_state(store.read_state(), config, store.turn_count)
            duel_tables = None
            if config.map.fights == "quick":
                duel_tables = DuelTables(config, store.read_duel_probabilities(config))
                integrity.check_duel_tables(duel_tables, config)
        return cls(path, store, header, config, duel_tables)

    def read_state(self) -> CampaignState:
        """Return a new copy of the state after the last stored turn."""
        return self._store.read_state()

    def iter_turns(self) -> Iterator[TurnRecord]:
        """Iterate over the stored turns from turn 0, reading and validating each on demand."""
        return map(self._read_turn, range(self._store.turn_count))

    def read_replay(self, fight: FightRecord) -> bytes:
        """Return the content of the fight's replay file, or empty bytes if the save has none for `fight`."""
        fights = self._read_turn(fight.turn).fights if 0 <= fight.turn < self._store.turn_count else []
        with self._report_read_errors():
            return self._store.read_replay(fight.turn, fights.index(fight)) if fight in fights else b""

    def check_appendable(self) -> None:
        """Raise `InputError` if the file is read-only, or if another run has changed it."""
        if self._absolute_path is not None:
            with self._open_for_update(self._absolute_path, lock=False):
                if isinstance(self._store, Format1Reader):
                    check_writable(self._absolute_path, overwrite=True, can_overwrite=lambda _: True)

    def append_turn(self, turn: TurnRecord, state: CampaignState, replays: Sequence[bytes] = ()) -> None:
        """Append a turn durably, after migrating a format 1 file. On an exception, the turn is not stored."""
        probabilities = self._get_probabilities()
        data = TurnData(turn, state, probabilities[self._stored_probability_count :], replays)
        if self._absolute_path is None:
            assert isinstance(self._store, Format2Store)
            self._store.write_turn(self._memory_file, data, sync=False)
        else:
            if isinstance(self._store, Format1Reader):
                self._store = self._migrate_to_format_2(self._absolute_path)
                logger.warning(
                    "Converted %s to save format 2, so fleetsim 0.1.0 can no longer read it.",
                    escape_control_characters(self._absolute_path.name),
                )
            with self._open_for_update(self._absolute_path, lock=True) as file:
                self._store.write_turn(file, data, sync=True)
        self._stored_probability_count = len(probabilities)

    def _get_probabilities(self) -> list[DuelProbability]:
        return self.duel_tables.probabilities if self.duel_tables else []

    def _read_turn(self, turn_number: int) -> TurnRecord:
        with self._report_read_errors():
            turn = self._store.read_turn(turn_number)
            integrity.check_turn(turn, self.config)
        return turn

    def _migrate_to_format_2(self, path: Path) -> Format2Store:
        """Atomically replace the format 1 file with the same turns in format 2. Each of their replays is empty."""
        store = Format2Store(partial(_open_file, path))
        with (
            self._open_for_update(path, lock=True) as locked_file,
            write_atomically(
                path, overwrite=False, can_overwrite=self._require_unchanged, allow_fallback=False
            ) as pending,
        ):
            with pending.temporary_path.open("wb") as file:
                store.write_header(file, self.header)
                for turn_number, turn in enumerate(self.iter_turns()):
                    state = self.read_state() if turn_number == self._store.turn_count - 1 else None
                    probabilities = [] if turn_number else self._get_probabilities()[: self._stored_probability_count]
                    replays = [b"" for fight in turn.fights if fight.digest is not None]
                    store.write_turn(file, TurnData(turn, state, probabilities, replays), sync=False)
            if sys.platform == "win32":  # Windows cannot replace an open file
                locked_file.close()
        return store

    @contextmanager
    def _open_for_update(self, path: Path, *, lock: bool) -> Iterator[BinaryIO]:
        """Yield the unbuffered file, if it is writable and still ends with this object's last turn."""
        with add_error_location(file=self.path), report_path_errors(self.path or path):
            if is_read_only(path):
                raise InputError("this save is read-only; make it writable, or play a copy")
            with path.open("r+b", buffering=0) as file:
                if lock and not try_lock_file(file):
                    raise InputError("another run is writing this save; open it again when that run has ended")
                # A migration may have replaced the file between `open` and the lock.
                if not (os.path.samestat(os.fstat(file.fileno()), path.stat()) and self._store.is_current(file)):
                    raise InputError(_CHANGED_MESSAGE)
                yield file

    def _require_unchanged(self, path: Path) -> bool:
        """Raise `InputError` if another run has changed the file. Otherwise return True, as an `OverwritePredicate`."""
        with _open_file(path) as file:
            if not self._store.is_current(file):
                raise InputError(_CHANGED_MESSAGE)
        return True

    @contextmanager
    def _report_read_errors(self) -> Iterator[None]:
        """Name the file in an error, and distinguish a replaced file from a damaged one."""
        with add_error_location(file=self.path or "campaign"):
            try:
                yield
            except InputError:
                if self._absolute_path is not None:
                    self._require_unchanged(self._absolute_path)
                raise


@contextmanager
def _open_file(path: Path) -> Iterator[BinaryIO]:
    """Open `path` for unbuffered reading, so that no read extends into a replay."""
    try:
        with path.open("rb", buffering=0) as file:
            yield file
    except OSError as error:
        raise InputError(format_read_error(error)) from None


def _open_store(path: Path) -> Format1Reader | Format2Store:
    """Detect the file's format version and index its turns. Log a warning if the last append was interrupted."""
    with _open_file(path) as file:
        signature = file.read(len(SAVE_SIGNATURE) + 1)
        if signature.startswith(REPLAY_SIGNATURE):
            raise InputError("this is a replay, not a campaign save")
        if signature[:-1] != SAVE_SIGNATURE:
            raise InputError("this is not a campaign save")
        format_version = signature[-1]
        if format_version == 1:
            return Format1Reader(signature + file.read())
        if format_version != FORMAT_VERSION:
            raise InputError(
                f"this save has format version {format_version}; upgrade fleetsim, which reads up to {FORMAT_VERSION}"
            )
        store = Format2Store(partial(_open_file, path.absolute()))
        incomplete_byte_count = store.journal.scan_entries(file)
    if store.turn_count < 1:
        raise InputError("the save is damaged: it ends before turn 0")
    if incomplete_byte_count:
        logger.warning(
            "warning: %s: turn %d was not saved completely, so the campaign continues after turn %d",
            escape_control_characters(str(path)),
            store.turn_count,
            store.turn_count - 1,
        )
    return store
