"""Writes a replay to the file that a caller names, or to a generated name in a directory."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from fleetsim.arguments import StrPath, to_path
from fleetsim.errors import Fault, InputError
from fleetsim.formatting import to_slug
from fleetsim.result import Result
from fleetsim.storage.atomic_write import check_writable, commit_file, create_temporary_file, make_signature_predicate
from fleetsim.storage.container import REPLAY_SIGNATURE

FILE_NAME_DIGEST_LENGTH = 12  # hexadecimal digits: enough that no two battles in a directory share a name
NON_REPLAY_SUFFIXES = {".mp4", ".gif", ".png", ".svg", ".pdf", ".csv", ".json", ".toml"}

_is_replay = make_signature_predicate(REPLAY_SIGNATURE)


def write_replay_file(destination: StrPath, write_content: Callable[[Path], Result], *, overwrite: bool) -> Result:
    """Call `write_content` on a temporary file, commit that, and return its result with `replay` set to the path.

    In a directory, the name is made of the sides' names and the digest. Without `overwrite`, only a replay is replaced.
    """
    path = to_path(destination, "replay")
    is_directory = os.path.isdir(path) or os.fspath(destination).endswith(("/", os.sep))
    if not is_directory:
        if path.suffix.lower() in NON_REPLAY_SUFFIXES:
            raise InputError(Fault("a replay is a .msgpack file; export converts one to other formats", file=str(path)))
        check_writable(path, overwrite=overwrite, can_overwrite=_is_replay)
    with create_temporary_file(path / "battle.msgpack" if is_directory else path) as pending:
        result = write_content(pending.temporary_path)
        if is_directory:
            names = "-vs-".join(to_slug(side.name) for side in result.sides)
            pending.path = path / f"{names}-{result.digest[:FILE_NAME_DIGEST_LENGTH]}.msgpack"
        commit_file(pending, overwrite=overwrite, can_overwrite=_is_replay)
    return replace(result, replay=str(pending.path))
