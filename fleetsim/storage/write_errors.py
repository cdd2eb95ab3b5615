"""Errors in writing an output file: `InputError` if the path is unusable, and `WriteError` if the system fails."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fleetsim.errors import Fault, InputError

_DEVICE_ERRNOS = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO}


class WriteError(OSError):
    """The system failed to write the output file `filename`, as on a full disk."""

    def __str__(self) -> str:
        return str(Fault(f"cannot write it: {self.strerror}", file=self.filename))


@contextmanager
def report_path_errors(path: Path) -> Iterator[None]:
    """Convert an `OSError` in the block to an `InputError` about `path`, or to a `WriteError` if the device failed."""
    try:
        yield
    except WriteError:
        raise
    except OSError as error:
        if error.errno in _DEVICE_ERRNOS:
            raise WriteError(error.errno, error.strerror, str(path)) from None
        cause = os.strerror(errno.ENOTDIR) if isinstance(error, FileExistsError) else error.strerror
        raise InputError(Fault(f"cannot write here: {cause}", file=str(path))) from None


@contextmanager
def report_write_errors(path: Path, temporary_path: Path | None = None) -> Iterator[None]:
    """Convert a failed system call in the block to a `WriteError` about `path`.

    The block may also compute the content, so an error about a connection or another file is raised unchanged.
    """
    try:
        yield
    except OSError as error:
        is_other_file = error.filename is not None and str(error.filename) != str(temporary_path or path)
        if error.errno is None or is_other_file or isinstance(error, ConnectionError):
            raise
        raise WriteError(error.errno, error.strerror, str(path)) from None
