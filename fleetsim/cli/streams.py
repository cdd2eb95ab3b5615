"""Let a command finish its work and its files when a standard stream is closed or cannot be written."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO


class _GuardedStream:
    """A stream wrapper that stores a write failure in `error`, and then discards all output."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self.error: OSError | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with self._catch_write_error():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._catch_write_error():
            self._stream.flush()

    @contextmanager
    def _catch_write_error(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.error = error
            with open(os.devnull, "wb") as null_device:  # the interpreter flushes the buffer again at exit
                os.dup2(null_device.fileno(), self._stream.fileno())


@contextmanager
def guard_standard_streams() -> Iterator[None]:
    """If output to stdout was lost, turn a successful exit into exit code 1. Errors on stderr are ignored."""
    _open_missing_streams()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for names that the terminal's encoding lacks
    stdout: Any = _GuardedStream(sys.stdout)
    stderr: Any = _GuardedStream(sys.stderr)
    with redirect_stdout(stdout), redirect_stderr(stderr):
        try:
            yield
        except SystemExit as system_exit:
            stdout.flush()
            if stdout.error is not None:
                system_exit.code = system_exit.code or 1
                if not isinstance(stdout.error, BrokenPipeError):  # a reader such as `head` closes the pipe on purpose
                    print(f"error: cannot write to standard output: {stdout.error.strerror}", file=sys.stderr)
            raise


def _open_missing_streams() -> None:
    """Attach closed descriptors to the null device, in order, so that no output file is given one of them."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            descriptor = os.open(os.devnull, os.O_RDWR)
            os.set_inheritable(descriptor, True)
            setattr(sys, name, os.fdopen(descriptor, mode, errors="backslashreplace", closefd=False))
