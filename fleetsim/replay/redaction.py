"""Copies a replay without its inputs, profiles, orders and target selections."""

from dataclasses import replace
from pathlib import Path

from fleetsim.errors import Fault, InputError, ReplayError
from fleetsim.names import deduplicate_names
from fleetsim.replay.header import Header
from fleetsim.replay.reader import Replay
from fleetsim.replay.writer import ReplayWriter
from fleetsim.result import Result
from fleetsim.storage.atomic_write import write_atomically

_REDACTED_SQUADRON_FIELDS = {"order": "", "profile": "", "retarget_ticks": 0, "terms": ()}


def write_redacted_copy(replay: Replay, path: Path, *, overwrite: bool) -> Path:
    """Write a redacted copy of `replay`, and return the path written.

    Without `overwrite`, only another redacted replay is replaced, since an original's weights would be lost.
    """
    if path.exists() and path.samefile(replay.path):
        raise InputError(Fault("this is the replay itself; choose another name for the copy", file=str(path)))
    header = _redact_header(replay.header)
    replay.validate_records()
    with (
        write_atomically(path, overwrite=overwrite, can_overwrite=_is_redacted) as pending,
        pending.temporary_path.open("wb") as file,
    ):
        writer = ReplayWriter(file, header)
        for chunk in replay.iterate_encoded_chunks():
            chunk["events"].pop("picks", None)
            writer.write_chunk(chunk)
        if replay.result is not None:
            writer.finish(_rename_sides(replay.result, header.sides))
    return pending.path


def _redact_header(header: Header) -> Header:
    squadrons = tuple(squadron.model_copy(update=_REDACTED_SQUADRON_FIELDS) for squadron in header.squadrons)
    # A side's name can end with a profile, as in "mine@weakest".
    sides = tuple(deduplicate_names(name.rpartition("@")[0] or name for name in header.sides))
    return header.model_copy(update={"inputs": {}, "redacted": True, "squadrons": squadrons, "sides": sides})


def _rename_sides(result: Result, names: tuple[str, ...]) -> Result:
    sides = tuple(replace(side, name=name) for side, name in zip(result.sides, names, strict=True))
    return replace(result, sides=sides, winner=None if result.winner_index is None else names[result.winner_index])


def _is_redacted(path: Path) -> bool:
    try:
        return Replay(path).header.redacted
    except ReplayError:
        return False
