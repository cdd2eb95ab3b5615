"""Locate the built-in data files, and resolve a name to a user's file or a built-in one."""

import os
from collections.abc import Iterable, Mapping
from importlib.resources import files
from pathlib import Path

from fleetsim.errors import IS_DIRECTORY_MESSAGE, Fault, InputError
from fleetsim.names import format_suggestion, normalize_name

DATA_DIRECTORY = Path(str(files("fleetsim.fleets")))
STANDARD_CATALOG_PATH = DATA_DIRECTORY / "catalogs" / "standard.toml"
STARTER_FLEET_PATH = DATA_DIRECTORY / "templates" / "starter.toml"


def find_file(name: str, builtins: Mapping[str, Path]) -> Path | None:
    """Return the path of the file `name` if it exists, or else of the built-in `name`, or else None."""
    if os.path.exists(name) and not os.path.isdir(name):  # unlike Path's methods, these accept any string
        return Path(name)
    return builtins.get(normalize_name(name))


def require_file(name: str, builtins: Mapping[str, Path], noun: str, extra_names: Iterable[str] = ()) -> Path:
    """Return what `find_file` finds, or raise `InputError` with a suggestion, which may be one of `extra_names`."""
    if path := find_file(name, builtins):
        return path
    if os.path.isdir(name):
        raise InputError(Fault(IS_DIRECTORY_MESSAGE, file=name))
    if os.path.isfile(f"{name}.toml"):
        choices = [f"{name}.toml"]
    else:
        choices = [*extra_names, *builtins, *_list_input_files(Path(name).parent)]
    raise InputError(Fault(f"there is no such file or built-in {noun}{format_suggestion(name, choices)}", file=name))


def _list_input_files(directory: Path) -> list[str]:
    if not os.path.isdir(directory):
        return []
    return [str(path) for pattern in ("*.toml", "*.json") for path in sorted(directory.glob(pattern))]


def builtin_fleets() -> dict[str, Path]:
    """List the built-in fleets.

    Returns:
        The path of each fleet's TOML file, by the name that `load_fleet` accepts.
    """
    return {path.stem: path for path in sorted(DATA_DIRECTORY.glob("*.toml"))}


def builtin_scenarios() -> dict[str, Path]:
    """List the built-in scenarios.

    Returns:
        The path of each scenario's TOML file, by the name that `load_scenario` accepts.
    """
    return {path.stem: path for path in sorted(DATA_DIRECTORY.glob("scenarios/*.toml"))}


def list_builtin_drills() -> dict[str, Path]:
    """Return the paths of the fleets that demonstrate each order, by names such as `drills/flank`."""
    return {f"drills/{path.stem}": path for path in sorted(DATA_DIRECTORY.glob("drills/*.toml"))}
