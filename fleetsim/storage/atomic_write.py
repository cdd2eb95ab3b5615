"""Atomic, durable file replacement, with protection against overwriting a file that fleetsim did not write."""

import logging
import os
import secrets
import shutil
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path

from fleetsim.errors import IS_DIRECTORY_MESSAGE, Fault, InputError, OutputExistsError
from fleetsim.formatting import escape_control_characters
from fleetsim.storage.checksum import append_checksum, has_valid_checksum
from fleetsim.storage.write_errors import WriteError, report_path_errors, report_write_errors

log = logging.getLogger(__name__)

type OverwritePredicate = Callable[[Path], bool]  # whether an existing file may be replaced without `overwrite`


@dataclass
class PendingFile:
    """A file that is being written."""

    temporary_path: Path
    path: Path  # the destination; after the commit, the actual path of the content


@contextmanager
def write_atomically(
    path: Path, *, overwrite: bool, can_overwrite: OverwritePredicate = lambda _: False, allow_fallback: bool = True
) -> Iterator[PendingFile]:
    """Yield a temporary file to write, and commit it to `path` if the block succeeds. See `commit_file`."""
    check_writable(path, overwrite=overwrite, can_overwrite=can_overwrite)
    with create_temporary_file(path) as pending:
        yield pending
        commit_file(pending, overwrite=overwrite, can_overwrite=can_overwrite, allow_fallback=allow_fallback)


@contextmanager
def write_with_checksum(path: Path, *, overwrite: bool) -> Iterator[PendingFile]:
    """Write atomically and append a checksum, so that a later run replaces the file only if it is unedited."""
    with write_atomically(path, overwrite=overwrite, can_overwrite=has_valid_checksum) as pending:
        yield pending
        append_checksum(pending.temporary_path, path.suffix)


def commit_file(
    pending: PendingFile, *, overwrite: bool, can_overwrite: OverwritePredicate, allow_fallback: bool = True
) -> None:
    """Flush the temporary file to disk and rename it to `pending.path`.

    If the destination cannot be replaced, `allow_fallback` keeps the content under another name, sets `pending.path`
    to it and logs a warning. Otherwise the error is raised.
    """
    with pending.temporary_path.open("r+b") as file:
        sync_file(file.fileno())
    try:
        # The destination may have changed while the content was being written.
        _check_replaceable(pending.path, overwrite=overwrite, can_overwrite=can_overwrite)
        with report_path_errors(pending.path):
            _copy_permissions(pending.path, pending.temporary_path)
            pending.temporary_path.replace(pending.path.resolve())
    except (InputError, WriteError) as error:
        if not allow_fallback:
            raise
        problem = f"{pending.path}: this file exists" if isinstance(error, OutputExistsError) else str(error)
        pending.path = _rename_to_fallback(pending)
        log.warning(
            "warning: %s. The output is in %s instead.",
            escape_control_characters(problem),
            escape_control_characters(str(pending.path)),
        )
    _sync_directory(pending.temporary_path.parent)


def _rename_to_fallback(pending: PendingFile) -> Path:
    """Rename the temporary file to `NAME-new` with the same suffix if possible, and return its path."""
    fallback_path = find_unused_path(pending.path.with_stem(f"{pending.path.stem}-new"))
    with suppress(OSError):
        return pending.temporary_path.rename(fallback_path)
    return pending.temporary_path


def sync_file(descriptor: int) -> None:
    """Wait until an open file's content is on the storage device."""
    os.fsync(descriptor)
    if sys.platform == "darwin":  # where fsync stops at the drive's cache
        import fcntl

        with suppress(OSError):  # not every file system supports it
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)


def _sync_directory(directory: Path) -> None:
    """Make a rename durable. Windows and some network file systems cannot sync a directory."""
    with suppress(OSError):
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def check_writable(path: Path, *, overwrite: bool, can_overwrite: OverwritePredicate) -> None:
    """Raise `InputError` if `path` may not be written. Call it before any long computation."""
    _check_replaceable(path, overwrite=overwrite, can_overwrite=can_overwrite)
    with create_temporary_file(path):
        _get_file_size(path)  # now that its directory exists, this fails if the name is too long


def _check_replaceable(path: Path, *, overwrite: bool, can_overwrite: OverwritePredicate) -> None:
    with report_path_errors(path):
        if not path.exists():
            return
        if path.is_dir():
            raise InputError(Fault(IS_DIRECTORY_MESSAGE, file=str(path)))
        if not path.is_file():
            raise InputError(Fault("this is not a regular file", file=str(path)))
        if is_read_only(path):
            raise InputError(Fault("this file is read-only; make it writable, or choose another name", file=str(path)))
        if _get_file_size(path) and not (overwrite or can_overwrite(path)):
            raise OutputExistsError.from_path(path)


def is_read_only(path: Path) -> bool:
    """Return whether the file is write-protected. The mode is checked too, since root has access to every file."""
    write_bits = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH
    return not (path.stat().st_mode & write_bits and os.access(path, os.W_OK))


def find_unused_path(path: Path) -> Path:
    """Return the first path that does not exist among `path` and its variants with `-2`, `-3` and so on."""
    numbered_paths = (path.with_stem(f"{path.stem}-{suffix}") for suffix in count(2))
    return next(candidate for candidate in chain([path], numbered_paths) if not os.path.exists(candidate))


def check_directory_writable(directory: Path) -> None:
    """Create `directory` if necessary, and raise `InputError` if no file can be created in it."""
    with create_temporary_file(directory / "check"):
        pass


def make_signature_predicate(signature: bytes) -> OverwritePredicate:
    """Return a predicate that tests whether a file starts with `signature`."""

    def has_signature(path: Path) -> bool:
        with path.open("rb") as file:
            return file.read(len(signature)) == signature

    return has_signature


@contextmanager
def create_temporary_file(path: Path) -> Iterator[PendingFile]:
    """Yield a new, empty file in `path`'s directory, and remove it afterward unless it has been committed."""
    with report_path_errors(path):
        temporary_path = path.resolve().with_name(f"{path.name[:50]}.{secrets.token_hex(3)}.partial")
        temporary_path.parent.mkdir(parents=True, exist_ok=True)
    pending = PendingFile(temporary_path, path)
    try:
        with report_path_errors(path):
            mode = 0o600 if os.path.isfile(path) else 0o666  # so that a private file's content is never exposed
            temporary_path.touch(mode, exist_ok=False)
            _copy_permissions(path, temporary_path)
        with report_write_errors(path, temporary_path):
            yield pending
    finally:
        if pending.path != temporary_path:
            with suppress(OSError):
                temporary_path.unlink()


def _copy_permissions(source: Path, destination: Path) -> None:
    """Give `destination` the mode and owner of `source`, if that exists."""
    if not os.path.isfile(source):
        return
    status = source.stat()
    with suppress(OSError, AttributeError):  # only root can set the user, and Windows has no chown
        os.chown(destination, -1, status.st_gid)
        os.chown(destination, status.st_uid, -1)
    with suppress(OSError):  # FAT has no modes
        shutil.copymode(source, destination)


def _get_file_size(path: Path) -> int:
    """Return the size in bytes, or 0 if the file does not exist."""
    with report_path_errors(path):
        try:
            return path.stat().st_size
        except FileNotFoundError:
            return 0
