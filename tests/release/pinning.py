"""Compare objects with the names and values that release 0.1.0 gave. Additions never fail a comparison.

A pin file in `pins/` maps each case to attribute paths. In a path, `[]` is every item of a sequence and `*` is every
value of a mapping, as in `views[].forces.*.ships[].hull`. The names are data, so renaming Python identifiers cannot
update them. A long value is pinned by its hash.
"""

import hashlib
import json
from collections.abc import Mapping
from enum import Enum
from pathlib import Path

import numpy as np

PIN_DIRECTORY = Path(__file__).with_name("pins")
MAX_LITERAL_LENGTH = 100
# JSON objects under these keys are keyed by names from the input, such as classes and weight terms.
NAME_KEYED_OBJECTS = {"terms", "shares", "weights", "ships", "left", "weapons", "profiles"}


def load_pins(name):
    return json.loads((PIN_DIRECTORY / f"{name}.json").read_text("utf-8"))


def compute_checksum(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def split_path(path):
    return path.replace("[]", ".[]").removeprefix(".").split(".")


def get_member(value, name):
    return value[name] if isinstance(value, np.ndarray) else getattr(value, name)


def select_values(value, segments):
    """Return the JSON-compatible values at the path `segments`, nested as they are in `value`."""
    if value is None or not segments:
        return convert_to_json(value)
    segment, *remaining = segments
    if segment == "[]":
        return [select_values(item, remaining) for item in value]
    if segment == "*":
        return {key: select_values(item, remaining) for key, item in value.items()}
    return select_values(get_member(value, segment), remaining)


def has_path(value, segments):
    """Return whether at least one object in `value` has the whole path `segments`."""
    if not segments:
        return True
    segment, *remaining = segments
    if segment in ("[]", "*"):
        items = value.values() if segment == "*" else value
        return any(has_path(item, remaining) for item in items)
    return hasattr(value, segment) and has_path(getattr(value, segment), remaining)


def convert_to_json(value):
    match value:
        case Enum():
            return [value.name, value.value]
        case np.ndarray() | np.generic():
            return convert_to_json(value.tolist())
        case complex():
            return [value.real, value.imag]
        case Mapping():
            return {str(key): convert_to_json(item) for key, item in value.items()}
        case list() | tuple():
            return [convert_to_json(item) for item in value]
    return value


def compute_pin(value, path):
    """Return the values at `path`, or their hash if their JSON is longer than `MAX_LITERAL_LENGTH`."""
    selected = select_values(value, split_path(path))
    text = json.dumps(selected, sort_keys=True)
    return selected if len(text) <= MAX_LITERAL_LENGTH else f"sha256:{hashlib.sha256(text.encode()).hexdigest()[:16]}"


def assert_pinned_values(value, expected):
    actual = {path: compute_pin(value, path) for path in expected}
    differences = [f"{path}: {actual[path]} != {expected[path]}" for path in expected if actual[path] != expected[path]]
    assert not differences, "\n".join(["actual != released", *differences])


def list_key_paths(document, path=""):
    """Return the path of every key of a decoded JSON or msgpack `document`, at any depth."""
    if isinstance(document, list):
        return {found for item in document for found in list_key_paths(item, f"{path}[]")}
    if not isinstance(document, dict):
        return set()
    is_name_keyed = path.rpartition(".")[2] in NAME_KEYED_OBJECTS
    paths = set()
    for key, item in document.items():
        child_path = f"{path}.{'*' if is_name_keyed else key}".removeprefix(".")
        paths |= {child_path, *list_key_paths(item, child_path)}
    return paths


def list_differences(expected, actual, path=""):
    """Return the paths at which `actual` lacks or changes a value of `expected`. Extra mapping keys are allowed."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        children = [(item, actual.get(key, "<missing>"), f"{path}.{key}") for key, item in expected.items()]
    elif isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        children = [(item, actual[index], f"{path}[{index}]") for index, item in enumerate(expected)]
    else:
        return [] if expected == actual else [f"{path}: {actual!r:.80} != {expected!r:.80}"]
    return [difference for child in children for difference in list_differences(*child)]
