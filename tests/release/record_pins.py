"""Write `pins/`, and any file that `stored/` lacks, from the installed fleetsim.

Run `python -m release.record_pins` in `tests/`, with the Python of an environment that has the release to be pinned.
Recording from a working tree would pin its regressions. Name pin files as arguments to write only those.
The exception is `current_rules`, which is recorded from the working tree when `fleetsim.RULES` changes.
"""

import contextlib
import dataclasses
import inspect
import json
import shutil
import sys
import tempfile
import textwrap
import tomllib
from collections.abc import Mapping
from fnmatch import fnmatchcase
from types import SimpleNamespace

import numpy as np
from pydantic import BaseModel
from release import content_cases, interface_cases
from release.content_cases import INPUT_DIRECTORY
from release.pinning import MAX_LITERAL_LENGTH, PIN_DIRECTORY, compute_checksum, compute_pin, get_member, list_key_paths

import fleetsim

RUN_KEYWORDS = ["battles", "seed", "max_ticks", "catalog", "scenario", "workers", "cluster", "overwrite", "progress"]
METHODS = [
    *(f"Campaign.{name}" for name in ("run", "summary", "view", "check", "play", "fights", "refight", "history")),
    *(f"Replay.{name}" for name in ("frame", "frames", "events", "pick")),
    *("View.route", "View.is_hostile", "Admiral.orders", "Colony.orders"),
]
# Attributes that the manual does not show, or whose values depend on the run. In a pattern, `[]` is written `?]`.
UNPINNED_ATTRIBUTES = [
    *("*.dice", "result.replay", "result.wall_seconds", "ships.bulk", "report.tracks.*"),
    *("*.order.world", "*.rest.world", "*.forces.?.world"),
    *(f"*.designs.*.{name}" for name in ("cost", "unlock", "hull", "shield", "is_small")),
    *("*.navy.station*", "*.navy.mobile*", "*.definitions*"),
]
# Text that a new turn generates, which may be reworded, and the digest of the state, which includes that text.
GENERATED_TEXT = ["views?].news", "views?].refused", "summary.digest"]
PACKAGE_VERSIONS = ["header.version", "result.version"]  # in a new replay, they change with each release


def list_members(value):
    """Return the public data attributes of a record, or an empty list for any other value."""
    if isinstance(value, BaseModel):
        names = type(value).model_fields
    elif dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value)]
    elif isinstance(value, np.ndarray):
        names = value.dtype.names or ()
    elif isinstance(value, SimpleNamespace) or hasattr(value, "designs"):
        names = vars(value)
    else:
        names = getattr(value, "_fields", ())
    return [name for name in names if not name.startswith("_")]


def list_attribute_paths(value, path=""):
    if names := list_members(value):
        children = [(get_member(value, name), f"{path}.{name}".removeprefix(".")) for name in names]
        return {found for child in children for found in list_attribute_paths(*child) or {child[1]}}
    if isinstance(value, Mapping):
        return {found for item in value.values() for found in list_attribute_paths(item, f"{path}.*")}
    if isinstance(value, list | tuple):
        return {found for item in value for found in list_attribute_paths(item, f"{path}[]")}
    return set()


def select_leaf_paths(paths, excluded=()):
    leaves = [path for path in paths if not any(other.startswith((f"{path}.", f"{path}[")) for other in paths)]
    return sorted(path for path in leaves if not any(fnmatchcase(path, pattern) for pattern in excluded))


@contextlib.contextmanager
def use_temporary_directory():
    with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
        yield


def record_values(cases):
    pins = {}
    for name, read_case in cases.items():
        with use_temporary_directory():
            value = read_case()
        excluded = UNPINNED_ATTRIBUTES + (GENERATED_TEXT if name.endswith("_resumed") else [])
        excluded += PACKAGE_VERSIONS if name.endswith("_rerecorded") else []
        paths = select_leaf_paths(list_attribute_paths(value), excluded)
        pins[name] = {path: compute_pin(value, path) for path in paths}
    return pins


def record_outputs(read_output, names):
    pins = {}
    for name in names:
        with use_temporary_directory():
            interface_cases.create_input_files()
            pins[name] = read_output(name)
    return pins


def record_json_keys(name):
    return select_leaf_paths(list_key_paths(interface_cases.read_json_output(name)))


def record_attributes():
    with use_temporary_directory():
        interface_cases.create_input_files()
        results = interface_cases.create_results()
    del results.input_error
    paths = select_leaf_paths(list_attribute_paths(results), [*UNPINNED_ATTRIBUTES, "*.fleet.*", "load_catalog.*"])
    paths += ["verify.ok", "check.ok", "check.fleet.name", "tune.fleet.profiles.*.weights"]
    paths += [f"load_catalog.{name}" for name in ("weapons", "ships", "profiles")]
    paths += [f"input_error.faults[].{name}" for name in ("file", "key", "cause")]
    paths += ["report.tracks", "tune.fleet.to_dict"]
    paths += [f"{name}.to_dict" for name, result in vars(results).items() if hasattr(result, "to_dict")]
    return {name: [path for path in paths if path.startswith(f"{name}.")] for name in [*vars(results), "input_error"]}


def record_signature(name):
    """Return the positional parameters in order, all keywords, and the defaults other than None."""
    parameters = interface_cases.get_signature(name).parameters.values()
    kinds = [parameter.kind for parameter in parameters]
    named = [parameter for parameter in parameters if not parameter.kind.name.startswith("VAR_")]
    named = [parameter for parameter in named if parameter.name != "self"]
    keywords = [parameter.name for parameter in named if parameter.kind is parameter.KEYWORD_ONLY]
    if inspect.Parameter.VAR_KEYWORD in kinds:
        keywords += RUN_KEYWORDS if name == "tune" else [*RUN_KEYWORDS, "precision", "csv"]
    return {
        "positional": [parameter.name for parameter in named if parameter.kind is not parameter.KEYWORD_ONLY],
        "variadic": inspect.Parameter.VAR_POSITIONAL in kinds,
        "required": [parameter.name for parameter in named if parameter.default is parameter.empty],
        "keywords": keywords,
        "defaults": {item.name: item.default for item in named if isinstance(item.default, int | float | str)},
    }


def record_exports():
    functions = [name for name in fleetsim.__all__ if inspect.isfunction(getattr(fleetsim, name))]
    return {"names": fleetsim.__all__, "signatures": {name: record_signature(name) for name in functions + METHODS}}


def record_commands():
    commands = interface_cases.describe_commands()
    for parameters in commands.values():
        for description in parameters.values():
            if description["default"] is None:  # a computed default may later be declared
                del description["default"]
    return commands


def create_replays():
    content_cases.simulate_scenario_battle(content_cases.SCENARIO_REPLAY)
    fleetsim.export(content_cases.PLAIN_REPLAY, content_cases.REDACTED_REPLAY, redact=True)


class ExilePlayer:
    """Abandons its world, stores tuples in its memory, and gives one illegal order each turn."""

    def orders(self, view):
        view.memory[view.turn, "visited"] = [force.at for force in view.forces.values()]
        forces = {name: {"to": [3, 7]} if view.turn == 1 else "wander" for name in view.forces}
        return {"forces": forces, "worlds": {"Nowhere": "skiff"}, "pacts": {"Sol": "offer"} if view.turn == 5 else {}}


def create_saves():
    """Stop a campaign at a turn in which every stored field differs from its default, and then finish a copy."""
    campaign = fleetsim.new_campaign(content_cases.QUICK_SAVE, map=INPUT_DIRECTORY / "map.toml", seed=4)
    orders_by_turn = {
        1: tomllib.loads((INPUT_DIRECTORY / "orders.toml").read_text("utf-8")),
        4: {"worlds": {"Rigel": {"build": "gunship", "repeat": True}}},
        5: {"pacts": {"Exiles": "offer"}, "forces": {"Vega/1": {"to": [13, 7], "limit": 7, "merge": False}}},
        6: {"autopilot": True},
    }
    for turn in range(1, 7):
        campaign.play({"Sol": orders_by_turn.get(turn, {})}, players={"Exiles": ExilePlayer()})
    shutil.copy(content_cases.QUICK_SAVE, content_cases.FINISHED_SAVE)
    fleetsim.open_campaign(content_cases.FINISHED_SAVE).run(players={"Exiles": ExilePlayer()}, autopilot=True)


def format_json(value, depth, indent=""):
    """Format `value` with one entry a line down to `depth` levels of objects, and inline below."""
    text = json.dumps(value, ensure_ascii=False)
    if depth and isinstance(value, list) and len(text) > MAX_LITERAL_LENGTH:  # names, which contain no spaces
        return textwrap.fill(text, MAX_LITERAL_LENGTH, subsequent_indent=indent + "  ", break_on_hyphens=False)
    if not (depth and value and isinstance(value, dict)):
        return text
    lines = [
        f"{indent}  {json.dumps(key)}: {format_json(item, depth - 1, indent + '  ')}" for key, item in value.items()
    ]
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"


RECORDERS = {
    "names": interface_cases.list_builtin_names,
    "exports": record_exports,
    "commands": record_commands,
    "schema": lambda: {"fleet": interface_cases.describe_schema()},
    "json_keys": lambda: record_outputs(record_json_keys, interface_cases.JSON_COMMANDS),
    "csv_columns": lambda: record_outputs(interface_cases.read_csv_columns, interface_cases.CSV_COMMANDS),
    "attributes": record_attributes,
    "checksums": lambda: {path.name: compute_checksum(path) for path in content_cases.STORED_FILES},
    "stored": lambda: record_values(content_cases.STORED_CASES),
    "current_rules": lambda: record_values(content_cases.CURRENT_RULES_CASES),
}

if __name__ == "__main__":
    if not content_cases.SCENARIO_REPLAY.exists():
        create_replays()
    if not content_cases.QUICK_SAVE.exists():
        create_saves()
    for pin_name in sys.argv[1:] or RECORDERS:
        (PIN_DIRECTORY / f"{pin_name}.json").write_text(format_json(RECORDERS[pin_name](), 2) + "\n", "utf-8")
