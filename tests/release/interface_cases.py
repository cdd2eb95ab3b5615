"""Describe the public interface. The functions that run battles use only names from the results, never outcomes."""

import annotationlib
import inspect
import json
import shutil
from operator import attrgetter
from pathlib import Path
from types import SimpleNamespace

from release.content_cases import ENGINE_SAVE, INPUT_DIRECTORY, PLAIN_REPLAY, QUICK_SAVE, read_csv
from typer.main import get_command
from typer.testing import CliRunner

import fleetsim
from fleetsim.cli.app import app

TUNING_BATTLES = 2000
SCHEMA_CONTAINERS = {"items": "[]", "additionalProperties": ".*"}
JSON_COMMANDS = {
    "simulate": "simulate fleet.toml decoys.toml --max-ticks 100",
    "odds": "odds turrets.toml turrets.toml --battles 401",
    "tournament": "tournament turrets.toml decoys.toml --battles 4 --replays kept",
    "sweep": "sweep turrets.toml --vary ships.turret.hull=50,100 --battles 4",
    "balance": "balance fighter corvette --budget 120 --battles 4 --max-ticks 600",
    "tune": f"tune turrets.toml --against decoys.toml --battles {TUNING_BATTLES}",
    "explain": "explain battle.msgpack --ship 0 --tick 50",
    "report": "report battle.msgpack",
    "verify": "verify battle.msgpack",
    "check": "check turrets.toml constant.toml broken.toml map.toml",
    "campaign run": "campaign run engine.save --turns 0",
    "campaign run, with a human side": "campaign run quick.save --turns 0",
    "campaign fights": "campaign fights engine.save",
    "list": "list",
}
CSV_COMMANDS = {
    **{name: f"{JSON_COMMANDS[name]} --csv out.csv" for name in ("odds", "tournament", "sweep", "balance")},
    "export": "export stored.msgpack out.csv",
    "export --events": "export stored.msgpack out.csv --events",
}


def create_input_files():
    """Fill the working directory with the files that `JSON_COMMANDS` and `CSV_COMMANDS` name."""
    shutil.copytree(INPUT_DIRECTORY, ".", dirs_exist_ok=True)
    shutil.copy(ENGINE_SAVE, "engine.save")
    shutil.copy(QUICK_SAVE, "quick.save")
    shutil.copy(PLAIN_REPLAY, "stored.msgpack")
    Path("broken.toml").write_text('squadrons = [{ ship = "unknown" }]')
    Path("constant.toml").write_text(Path("turrets.toml").read_text().replace("enemy.armor", "self.hull"))
    fleetsim.simulate("turrets.toml", "decoys.toml", replay="battle.msgpack")


def run_command(command):
    result = CliRunner().invoke(app, command.split(), catch_exceptions=False)
    assert result.exit_code == (2 if "broken.toml" in command else 0), result.output
    return result.stdout


def read_json_output(name):
    document = json.loads(run_command(f"{JSON_COMMANDS[name]} --json"))
    if name == "list":  # each section is keyed by built-in names
        return {key: list(value.values()) if isinstance(value, dict) else value for key, value in document.items()}
    return document


def read_csv_columns(name):
    run_command(CSV_COMMANDS[name])
    return list(read_csv("out.csv"))


def describe_commands(command=None, name="fleetsim"):
    """Map each command to its arguments, keyed by index, and its flags, keyed by each long and short form."""
    command = command or get_command(app)
    arguments = [parameter for parameter in command.params if parameter.param_type_name == "argument"]
    parameters = {f"argument {index}": argument for index, argument in enumerate(arguments)}
    for option in command.params:
        if option.param_type_name == "option":
            parameters |= dict.fromkeys([*option.opts, *option.secondary_opts], option)
    descriptions = {name: {key: describe_cli_parameter(parameter) for key, parameter in parameters.items()}}
    for subcommand_name, subcommand in getattr(command, "commands", {}).items():
        descriptions |= describe_commands(subcommand, f"{name} {subcommand_name}")
    return descriptions


def describe_cli_parameter(parameter):
    default = parameter.default
    return {
        "required": parameter.required,
        "is_flag": getattr(parameter, "is_flag", False),
        "repeatable": parameter.multiple or parameter.nargs == -1,
        "default": str(default) if isinstance(default, Path) else default,
    }


def get_signature(name):
    """Return the signature of the export or method `name`, such as "odds" or "Campaign.run"."""
    return inspect.signature(attrgetter(name)(fleetsim), annotation_format=annotationlib.Format.STRING)


def list_builtin_names():
    sections = json.loads(run_command("list --json"))
    return {section: list(entries) for section, entries in sections.items() if isinstance(entries, dict)}


def describe_schema(node=None, root=None, path=""):
    """Map each key path of the fleet schema to its default and its choices. `$defs` names are not pinned."""
    root = root or fleetsim.schema()
    node = root if node is None else node
    if not isinstance(node, dict):
        return {}
    descriptions = {path: {key: node[key] for key in ("default", "enum") if node.get(key) is not None}}
    children = [(child, f"{path}.{key}".removeprefix(".")) for key, child in node.get("properties", {}).items()]
    children += [(node[key], path + suffix) for key, suffix in SCHEMA_CONTAINERS.items() if key in node]
    children += [(child, path) for child in node.get("anyOf", [])]
    if "$ref" in node:
        children.append((root["$defs"][node["$ref"].rpartition("/")[2]], path))
    for child, child_path in children:
        for key, description in describe_schema(child, root, child_path).items():
            descriptions[key] = descriptions.get(key, {}) | description
    return descriptions


def create_results():
    """Return one object of each result type. The batch calls get every keyword that the release accepts."""
    shared = {"seed": 1, "max_ticks": 2000, "catalog": None, "scenario": None, "workers": 1, "cluster": None}
    shared |= {"overwrite": True, "progress": lambda done, total: None}
    study = shared | {"battles": 401, "precision": 0.01, "csv": "study.csv"}
    try:
        fleetsim.load_fleet("broken.toml")
    except fleetsim.InputError as error:
        input_error = error
    return SimpleNamespace(
        simulate=fleetsim.simulate("fleet.toml", "decoys.toml", max_ticks=100),
        odds=fleetsim.odds("turrets.toml", "turrets.toml", **study),
        tournament=fleetsim.tournament("turrets.toml", "decoys.toml", **study),
        sweep=fleetsim.sweep("turrets.toml", {"ships.turret.hull": [50, 100]}, **study),
        balance=fleetsim.balance("fighter", "corvette", budget=120, **study | {"battles": 4}),
        tune=fleetsim.tune("turrets.toml", ["decoys.toml"], battles=TUNING_BATTLES, **shared),
        explain=fleetsim.explain("battle.msgpack", 0, tick=50),
        report=fleetsim.report("battle.msgpack"),
        verify=fleetsim.verify("battle.msgpack"),
        check=fleetsim.check("constant.toml"),
        load_catalog=fleetsim.load_catalog(),
        brief=fleetsim.brief("quick.save"),
        input_error=input_error,
    )
