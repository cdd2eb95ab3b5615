"""Parse a TOML or JSON file into plain dicts and lists, and explain its syntax errors."""

import io
import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import tomli

from fleetsim import limits
from fleetsim.errors import Fault, InputError, add_error_location, format_read_error
from fleetsim.names import normalize_name
from fleetsim.storage.container import REPLAY_SIGNATURE, SAVE_SIGNATURE

# A pattern for a line that does not parse, and the fix to suggest.
_SYNTAX_HINTS = {
    r"^\s*```": "remove the Markdown fence around the file",
    r"[“”‘’„«»]": 'use straight quotes ("), not curly ones',
    r"\u00a0": "there is a no-break space; use a plain one",
    r"^[^#]*[=:]\s*-?\d+,\d": "write a decimal with a point, not a comma, and no comma between thousands",
    r"=\s*-?\.\d": "write a digit before the decimal point, as in 0.5",
    r"^\s*[\w -]+/\d+\s*=": 'put this key in quotes, as in "Vega/1" = "wander"',
    r"^\s*[^\s\"'\[#][^=\"#]*?([^\w\s.=\"#-]|\w\s+\w|==).*=": 'put this key in quotes, as in "distance < 300" = 2',
    r"^\s*[\w-]+\s*=\s*\[?\s*(?!true|false)[^\W\d]": 'put text in quotes, as in ship = "corvette"',
    r"^\s*[\w-]+\s*=\s*[\d.]+\s*[a-df-z%°]": "write the number without a unit",
    r"^\s*[\w-]+\s*:": "write = between a key and its value",
}
# The key of an assignment or of a table header, at the start of a line.
_KEY_PATTERN = re.compile(r"""\s*+\[{0,2}\s*((?:"[^"]*"|'[^']*'|[\w.-])+)\s*(?:=|\]+\s*(?:#|$))""")
_TABLE_ARRAY_KEYS = ("squadrons", "sides", "terrain", "objectives", "worlds")
_MAX_MATCHED_LENGTH = 500  # characters of a line that the patterns are matched against
_MAX_EXCERPT_LENGTH = 80  # characters of a line that a message quotes


def read_document(path: Path) -> object:
    """Read and parse a file: as JSON if its suffix is `.json`, and otherwise as TOML."""
    return read_document_and_text(path)[0]


def read_document_and_text(path: Path) -> tuple[object, str | None]:
    """Return the parsed file and, if it is TOML, its text."""
    return parse_content(read_content(path), path)


def read_content(path: Path) -> bytes:
    """Read a file's bytes. Raise `InputError` if it is unreadable, too large, a replay or a save."""
    with add_error_location(file=path):
        try:
            with path.open("rb") as file:
                content = file.read(limits.MAX_FILE_BYTES + 1)
                size = os.fstat(file.fileno()).st_size  # 0 for a pipe
        except OSError as error:
            raise InputError(format_read_error(error)) from None
        if content.startswith(REPLAY_SIGNATURE):
            raise InputError("this is a replay, not a TOML file")
        if content.startswith(SAVE_SIGNATURE):
            raise InputError("this is a save, not a TOML file")
        if len(content) > limits.MAX_FILE_BYTES:
            size_text = f"has {size:,} bytes," if size else "is"
            raise InputError(f"the file {size_text} over the limit of {limits.MAX_FILE_BYTES:,} bytes")
        return content


def parse_content(content: bytes, path: Path) -> tuple[object, str | None]:
    """Parse the `content` that was read from `path`. Return the document and, if it is TOML, its text."""
    with add_error_location(file=path):
        text = _decode_text(content)
        if not text.strip():
            raise InputError("the file is empty")
        try:
            if path.suffix.lower() == ".json":
                return _parse_json(text), None
            return parse_toml(text), text
        except RecursionError:
            raise InputError("tables or lists are nested too deeply") from None


def format_toml(document: object) -> str:
    """Serialize `document` as TOML, omitting keys whose value is None."""
    import tomlkit  # slow to import

    return tomlkit.dumps(_to_toml_types(document))


def _to_toml_types(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _to_toml_types(item) for key, item in value.items() if item is not None}
    if isinstance(value, str | int):
        return value
    return [*map(_to_toml_types, value)] if isinstance(value, Iterable) else float(value)


def _decode_text(content: bytes) -> str:
    text = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", "surrogateescape").read()
    if invalid_character := re.search("[\0\udc80-\udcff]", text):
        line_number = text.count("\n", 0, invalid_character.start()) + 1
        cause = "this is not UTF-8 text (it may be UTF-16 or a Windows code page); save the file as UTF-8"
        raise InputError(Fault(cause, f"line {line_number}"))
    return text


def parse_toml(text: str) -> object:
    """Parse TOML. A syntax error raises `InputError` with the line number and, if one is known, the fix."""
    try:
        return tomli.loads(text)
    except tomli.TOMLDecodeError as error:
        raise InputError(_explain_syntax_error(text.split("\n")[: error.lineno], error.msg)) from None
    except ValueError:
        raise InputError("a number has thousands of digits") from None


def _parse_json(text: str) -> object:
    try:
        return json.loads(text, object_pairs_hook=_build_json_object, parse_int=_parse_json_integer)
    except json.JSONDecodeError as error:
        line = text.split("\n")[error.lineno - 1]
        start = max(error.colno - _MAX_EXCERPT_LENGTH // 2, 0)
        excerpt = line[start : start + _MAX_EXCERPT_LENGTH].strip()
        raise InputError(Fault(f"not valid JSON: {error.msg} (in: {excerpt})", f"line {error.lineno}")) from None


def _parse_json_integer(digits: str) -> float:
    return int(digits) if len(digits) < 30 else float(digits)  # `int` rejects thousands of digits


def _build_json_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table = dict(pairs)
    if len(table) < len(pairs):
        [(repeated_key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(f"the key '{repeated_key}' is repeated")
    return table


def _explain_syntax_error(lines: list[str], parser_message: str) -> Fault:
    """Describe a TOML error. `lines` end with the one at which the parser stopped."""
    if parser_message.startswith(("Cannot", "Duplicate")):
        return _explain_repeated_key(lines, parser_message)
    line = lines[-1][:_MAX_MATCHED_LENGTH]
    hints = (hint for pattern, hint in _SYNTAX_HINTS.items() if re.search(pattern, line))
    cause = next(hints, f"not valid TOML: {parser_message}")
    return Fault(f"{cause} (in: {line.strip()[:_MAX_EXCERPT_LENGTH]})", f"line {len(lines)}")


def _explain_repeated_key(lines: list[str], parser_message: str) -> Fault:
    """Locate the last key in `lines`, since the parser detects a repeated key only at the end of its value."""
    keys = [
        (line_number, match[1])
        for line_number, line in enumerate(lines, 1)
        if (match := _KEY_PATTERN.match(line[:_MAX_MATCHED_LENGTH]))
    ]
    line_number, last_key = keys[-1] if keys else (len(lines), "")
    key = re.sub(r"""^(["'])(.*)\1$""", r"\2", parser_message.partition("table key ")[2] or last_key)
    is_table_array = normalize_name(key.rpartition(".")[2]) in _TABLE_ARRAY_KEYS
    hint = f"; for several, start each with [[{key}]]" if is_table_array else ""
    return Fault(f"the key '{key}' is repeated{hint}", f"line {line_number}")
