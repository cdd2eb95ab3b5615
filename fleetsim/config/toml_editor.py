"""Edit TOML one statement at a time, preserving the text and order of everything else.

tomlkit only parses and formats single statements here. Its own editing moves tables, and can lose keys of dotted ones.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from fleetsim.names import normalize_name

type KeyPath = tuple[str | int, ...]  # an int is an index into an array of tables

_STRING = r'"""(?:\\.|[^\\])*?"{3,5}|' + r"'''.*?'{3,5}|" + r""""(?:\\.|[^"\\])*"|'[^']*'"""
_COMMENT_PATTERN = re.compile(rf"{_STRING}|(#[^\n]*)", re.DOTALL)  # matches strings only to skip them
_ASSIGNMENT_PATTERN = re.compile(
    rf"(?P<prefix>(?:{_STRING}|[^=\"'])*=\s*)(?P<value>{_STRING}|[^\s#]+)(?P<suffix>.*)", re.DOTALL
)
_CLOSING_DELIMITER_PATTERN = re.compile(r"""([\]}]|"{3}|'{3})\s*(#.*)?$""")


@dataclass(frozen=True)
class TomlStatement:
    """A table header, an assignment, or a blank or comment line."""

    text: str
    table: KeyPath  # of the table that contains it, or that it is the header of
    keys: KeyPath = ()  # of its value or table, from the top level; empty for a blank or comment line
    value: Any = None  # None unless it is an assignment


class TomlEditor:
    """An editable TOML text. Keys match in any letter case, as they do when a fleet is loaded."""

    def __init__(self, text: str) -> None:
        self.statements = [*_parse_statements(text if text.endswith("\n") else f"{text}\n")]

    def __str__(self) -> str:
        return "".join(statement.text for statement in self.statements)

    def get_values(self, table: KeyPath) -> dict[KeyPath, Any]:
        """Return every value assigned under `table`, by its key path relative to `table`."""
        return {
            statement.keys[len(table) :]: statement.value
            for statement in self.statements
            if statement.value is not None and _has_prefix(statement.keys, table)
        }

    def flatten_inline_tables(self, table: KeyPath) -> None:
        """Rewrite the inline tables that contain `table` or are inside it, with one line for each key."""
        self.statements = [line for statement in self.statements for line in _flatten_statement(statement, table)]

    def set_value(self, keys: KeyPath, value: object) -> None:
        """Replace or add the value at `keys`, which must not be inside an inline table."""
        index = self._find_statement(keys)
        if index is None:
            self._insert_assignment(keys, value)
        elif (statement := self.statements[index]).value != value:
            text = _ASSIGNMENT_PATTERN.sub(
                lambda match: match["prefix"] + _format_value(value) + match["suffix"], statement.text, 1
            )
            self.statements[index] = replace(statement, text=text, value=value)

    def edit_list(self, keys: KeyPath, mutate_list: Callable[[Any], None]) -> None:
        """Call `mutate_list` on the tomlkit array at `keys`, and keep its changes."""
        index = self._find_statement(keys)
        assert index is not None
        document = tomlkit.parse(self.statements[index].text)
        mutate_list(*document.values())
        self.statements[index] = replace(self.statements[index], text=document.as_string())

    def comment_out(self, keys: KeyPath, reason: str) -> None:
        """Turn the assignment at `keys`, if there is one, into a comment with `reason` after its value."""
        index = self._find_statement(keys)
        if index is None:
            return
        statement = self.statements[index]
        text = _ASSIGNMENT_PATTERN.sub(
            lambda match: f"{match['prefix']}{match['value']} ({reason}){match['suffix']}", statement.text.lstrip(), 1
        )
        comment = "".join(f"# {line}\n" for line in text.rstrip().split("\n"))
        self.statements[index] = TomlStatement(comment, statement.table)

    def _find_statement(self, keys: KeyPath) -> int | None:
        normalized_keys = _normalize_path(keys)
        indices = (
            index
            for index, statement in enumerate(self.statements)
            if _normalize_path(statement.keys) == normalized_keys
        )
        return next(indices, None)

    def _insert_assignment(self, keys: KeyPath, value: object) -> None:
        table = keys[:-1]
        index = self._find_insertion_index(table)
        if index is None:
            index = self._insert_header(table)
        previous_statement = self.statements[index]
        spelled_keys = (*previous_statement.keys[: len(table)], keys[-1])
        self.statements.insert(index + 1, _build_assignment(previous_statement.table, spelled_keys, value))

    def _find_statements_under(self, table: KeyPath) -> list[int]:
        return [index for index, statement in enumerate(self.statements) if _has_prefix(statement.keys, table)]

    def _find_insertion_index(self, table: KeyPath) -> int | None:
        """Return the index of the last statement that a new key of `table` can follow, or None if it needs a header."""
        indices = [
            index for index in self._find_statements_under(table) if _has_prefix(table, self.statements[index].table)
        ]
        return indices[-1] if indices else None

    def _insert_header(self, table: KeyPath) -> int:
        """Insert a header for `table` before its subtables, or else after its closest relative. Return its index."""
        prefix_lengths = [_count_common_keys(statement.keys, table) for statement in self.statements]
        prefix_length, closest_index = max((length, index) for index, length in enumerate(prefix_lengths))
        spelled_table = (*self.statements[closest_index].keys[:prefix_length], *table[prefix_length:])
        if subtable_indices := self._find_statements_under(table):
            index = subtable_indices[0]
        else:
            index = self._find_next_header(closest_index + 1 if prefix_length else 0)
        while 0 < index < len(self.statements) and self.statements[index - 1].text.lstrip().startswith("#"):
            index -= 1  # a comment belongs with the header below it
        blank_line = TomlStatement("\n", spelled_table)
        if index > 0 and self.statements[index - 1].text.strip():
            self.statements.insert(index, blank_line)
            index += 1
        header = TomlStatement(f"[{_format_dotted_key(spelled_table)}]\n", spelled_table, spelled_table)
        self.statements[index:index] = [header, blank_line]
        return index

    def _find_next_header(self, start: int) -> int:
        """Return the index of the first header from `start` on, or the number of statements if there is none."""
        candidates = enumerate(self.statements[start:], start)
        return next(
            (index for index, statement in candidates if statement.keys and statement.value is None),
            len(self.statements),
        )


def _split_statements(text: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield the text and the parsed content of each statement, which may span several lines."""
    pending_text = ""
    for line in re.findall(r".*\n", text):
        is_continuation = bool(pending_text)
        pending_text += line
        if is_continuation and not _CLOSING_DELIMITER_PATTERN.search(line):
            continue
        try:
            content = tomlkit.parse(pending_text).unwrap()
        except TOMLKitError:  # the statement continues on the next line
            continue
        yield pending_text, content
        pending_text = ""


def _parse_statements(text: str) -> Iterator[TomlStatement]:
    table: KeyPath = ()
    header_counts = Counter[KeyPath]()
    for statement_text, content in _split_statements(text):
        if not content:
            yield TomlStatement(statement_text, table)
        elif statement_text.lstrip().startswith("["):
            [(header_keys, empty_value)] = _iterate_leaves(content)
            array_index = header_counts[_normalize_path(header_keys)]
            header_counts[_normalize_path(header_keys)] += 1
            table = (*header_keys, array_index) if isinstance(empty_value, list) else header_keys
            yield TomlStatement(statement_text, table, table)
        else:
            assignment = _ASSIGNMENT_PATTERN.match(statement_text)
            assert assignment is not None
            # Parse the key with a dummy value, to tell a dotted key from an inline table.
            [(keys, _)] = _iterate_leaves(tomlkit.parse(f"{assignment['prefix']}0").unwrap())
            value = reduce(lambda inner_table, key: inner_table[str(key)], keys, content)
            yield TomlStatement(statement_text, table, table + keys, value)


def _iterate_leaves(table: dict[str, Any]) -> Iterator[tuple[KeyPath, Any]]:
    """Yield the key path and the value of everything in `table` that is not a nonempty table."""
    for key, value in table.items():
        if isinstance(value, dict) and value:
            yield from (((key, *keys), leaf) for keys, leaf in _iterate_leaves(value))
        else:
            yield (key,), value


def _flatten_statement(statement: TomlStatement, table: KeyPath) -> list[TomlStatement]:
    """Split an inline table that contains `table` or is inside it into its comments and one assignment per key."""
    is_related = _has_prefix(statement.keys, table) or _has_prefix(table, statement.keys)
    if not (isinstance(statement.value, dict) and is_related):
        return [statement]
    statements = [
        TomlStatement(f"{comment}\n", statement.table)
        for comment in _COMMENT_PATTERN.findall(statement.text)
        if comment
    ]
    for inner_keys, value in _iterate_leaves(statement.value):
        keys = statement.keys + inner_keys
        if value != {} or not _has_prefix(keys, table):  # an empty inline table could not be extended
            statements.append(_build_assignment(statement.table, keys, value))
    return statements


def _build_assignment(table: KeyPath, keys: KeyPath, value: object) -> TomlStatement:
    return TomlStatement(f"{_format_dotted_key(keys[len(table) :])} = {_format_value(value)}\n", table, keys, value)


def _format_dotted_key(keys: KeyPath) -> str:
    return ".".join(tomlkit.key(str(key)).as_string() for key in keys)


def _format_value(value: Any) -> str:
    if value == {}:
        return "{}"
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(tomlkit.item(value).as_string())


def _normalize_path(keys: KeyPath) -> KeyPath:
    return tuple(normalize_name(key) if isinstance(key, str) else key for key in keys)


def _count_common_keys(first: KeyPath, second: KeyPath) -> int:
    """Return the length of the common prefix of two key paths."""
    for index, (first_key, second_key) in enumerate(zip(_normalize_path(first), _normalize_path(second), strict=False)):
        if first_key != second_key:
            return index
    return min(len(first), len(second))


def _has_prefix(keys: KeyPath, prefix: KeyPath) -> bool:
    return _count_common_keys(keys, prefix) == len(prefix)
