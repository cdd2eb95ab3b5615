"""An exclusive lock on an open file. The operating system releases it when the file is closed or the process dies."""

import sys
from contextlib import suppress
from typing import BinaryIO

if sys.platform == "win32":
    import msvcrt

    _LOCK_OFFSET = 2**40  # Windows blocks reads of a locked range, so it lies past the end of the file

    def _lock_file(file: BinaryIO) -> None:
        file.seek(_LOCK_OFFSET)
        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)

else:
    import fcntl

    def _lock_file(file: BinaryIO) -> None:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def try_lock_file(file: BinaryIO) -> bool:
    """Return False if another handle holds the lock. On a file system that has no locks, return True."""
    with suppress(OSError):
        try:
            _lock_file(file)
        except BlockingIOError, PermissionError:
            return False
    return True
