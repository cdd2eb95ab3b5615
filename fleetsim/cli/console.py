"""Print text, tables and JSON. Results go to standard output, and messages to standard error."""

import json
import re
import shlex
import sys
from collections.abc import Collection, Iterable, Mapping
from itertools import zip_longest

from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from fleetsim.formatting import escape_control_characters
from fleetsim.version import RULES, VERSION

COLUMN_SEPARATOR = "  "

type Cell = str | float | None


def print_stdout(text: str = "") -> None:
    """Print one line to standard output, with control characters escaped."""
    print(escape_control_characters(text))


def print_stderr(text: str) -> None:
    """Print one line to standard error, with control characters escaped."""
    print(escape_control_characters(text), file=sys.stderr)


def format_command(*arguments: object) -> str:
    """Format a fleetsim command line that can be pasted into this platform's shell."""
    quote = _quote_for_windows if sys.platform == "win32" else shlex.quote
    return " ".join(["fleetsim", *(quote(str(argument)) for argument in arguments)])


def _quote_for_windows(argument: str) -> str:
    """Quote for cmd.exe and PowerShell, which both remove double quotes. Backslashes before one must be doubled."""
    if re.fullmatch(r"[\w.:/\\+-][\w.:/\\+@-]*", argument):
        return argument
    return '"' + re.sub(r'(\\*)("|\Z)', lambda match: 2 * match[1] + 2 * match[2], argument) + '"'


def print_json(document: Mapping[str, object]) -> None:
    """Print `document` as one line of JSON, with the package version and the rules version."""
    print(json.dumps({**document, "version": VERSION, "rules": RULES}))


def print_table(headings: Collection[str], rows: Iterable[Iterable[Cell]]) -> None:
    """Print a table. A heading that starts with `>` marks a right-aligned column. A row may omit its last cells."""
    right_aligned = [heading.startswith(">") for heading in headings]
    lines = [[escape_control_characters(heading.removeprefix(">")) for heading in headings]]
    lines += [[_format_cell(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip_longest(*lines, fillvalue="")]
    table_width = sum(widths) + len(COLUMN_SEPARATOR) * (len(widths) - 1)
    if sys.stdout.isatty() and table_width > Console().width:
        _print_wrapped_table(lines, right_aligned)
        return
    for line in lines:  # rich would take a second for every thousand rows
        print(COLUMN_SEPARATOR.join(map(_pad_cell, line, widths, right_aligned, strict=False)).rstrip())


def _pad_cell(text: str, width: int, is_right_aligned: bool) -> str:
    padding = " " * (width - cell_len(text))
    return padding + text if is_right_aligned else text + padding


def _print_wrapped_table(lines: list[list[str]], right_aligned: list[bool]) -> None:
    table = Table(box=None, pad_edge=False)
    for heading, is_right_aligned in zip(lines[0], right_aligned, strict=True):
        table.add_column(Text(heading), justify="right" if is_right_aligned else "left", overflow="fold")
    for line in lines[1:]:
        table.add_row(*map(Text, line))
    for segments in Console().render_lines(table, pad=False):
        print("".join(segment.text for segment in segments).rstrip())


def _format_cell(value: Cell) -> str:
    if value is None or isinstance(value, str):
        return escape_control_characters(value or "")
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{round(value, 2):g}"
