"""`new_fleet`: write a commented fleet file for the user to edit."""

from pathlib import Path

import tomlkit

from fleetsim.arguments import StrPath, to_path
from fleetsim.config.resources import STARTER_FLEET_PATH, builtin_fleets
from fleetsim.errors import Fault, InputError
from fleetsim.names import resolve_name
from fleetsim.storage.atomic_write import write_atomically


def new_fleet(path: StrPath, *, like: str | None = None, overwrite: bool = False) -> Path:
    """Write a commented TOML fleet, named after its file.

    Args:
        path: The file to write. `.toml` is appended if it has no suffix.
        like: The name of a built-in fleet to copy. By default the starter template is copied.
        overwrite: Whether to replace an existing file.

    Returns:
        The path of the file that was written.

    Raises:
        InputError: `like` is not a built-in fleet, or `path` ends in `.json`, already exists or cannot be written.
    """
    path = to_path(path, "path")
    if not path.suffix and not path.is_dir():
        path = path.with_suffix(".toml")
    if path.suffix.lower() == ".json":
        cause = "the template is TOML, so that it can have comments; end the name in .toml"
        raise InputError(Fault(cause, file=str(path)))
    if like is None:
        template_path = STARTER_FLEET_PATH
    else:
        fleet_paths = builtin_fleets()
        template_path = fleet_paths[resolve_name(like, fleet_paths, "built-in fleet")]
    document = tomlkit.parse(template_path.read_text("utf-8"))
    document["name"] = path.stem
    with write_atomically(path, overwrite=overwrite) as pending_file:
        pending_file.temporary_path.write_text(document.as_string(), "utf-8", errors="replace")
    return pending_file.path
