"""Exception types for invalid input, and error locations. The command line prints these without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from fleetsim.formatting import escape_control_characters

IS_DIRECTORY_MESSAGE = "this is a directory; give the name of a file"
OVERWRITE_HINT = "overwrite=True"  # the command line substitutes its flag for this text


@dataclass(frozen=True)
class Fault:
    """One error in an input, with its location.

    Attributes:
        cause: What is invalid.
        key: A dotted key path, a parameter name or a line. Empty if the error applies to the whole input.
        file: The file or other source of the input. Empty if there is none.
    """

    cause: str
    key: str = ""
    file: str = ""

    def __str__(self) -> str:
        return escape_control_characters(": ".join(part for part in (self.file, self.key, self.cause) if part))


class InputError(ValueError):
    """A file or an argument is invalid.

    Attributes:
        faults: One `Fault` for each error found. The constructor also takes a string, as a cause with no location.
    """

    def __init__(self, *faults: Fault | str) -> None:
        self.faults = tuple(Fault(fault) if isinstance(fault, str) else fault for fault in faults)
        super().__init__(*self.faults)

    def __str__(self) -> str:
        return "\n".join(map(str, self.faults))


class ReplayError(InputError):
    """A file is a damaged replay, or is not a replay that this version can read."""


class OutputExistsError(InputError):
    """An output file exists, and only `overwrite=True` permits replacing it."""

    @classmethod
    def from_path(cls, path: Path, problem: str = "this file exists") -> Self:
        """Return the error for `path`, whose cause states `problem` and ends with `OVERWRITE_HINT`."""
        return cls(Fault(f"{problem}; choose another name, or replace it with {OVERWRITE_HINT}", file=str(path)))


def format_read_error(error: OSError) -> str:
    """Return the cause to report for a file that could not be read."""
    return IS_DIRECTORY_MESSAGE if isinstance(error, IsADirectoryError) else f"cannot read it: {error.strerror}"


@contextmanager
def add_error_location(key: str = "", *, file: object = "") -> Iterator[None]:
    """Prefix `key` to the key of each fault raised in the block, and set its `file`, unless it already has a file."""
    try:
        yield
    except InputError as error:
        faults = [
            fault if fault.file else replace(fault, key=".".join(filter(None, (key, fault.key))), file=str(file))
            for fault in error.faults
        ]
        raise type(error)(*faults) from None
