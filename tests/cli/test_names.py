"""Names from an untrusted file stay plain text in every output."""

import csv
import json
import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

from fleetsim.cli.app import app

NAMES = ["../x", "$x^$", "[red]", "=1+1", "\x1b[2Jwiped", "<script>", "{0} %s"]
COMMANDS = [
    "check a.json",
    "simulate a.json a.json --max-ticks 200 --out replays/",
    "simulate a.json a.json --max-ticks 200 --out a.msgpack",
    "explain a.msgpack --ship 0 --tick 50",
    "report a.msgpack --out report.svg",
    "export a.msgpack still.png --tick 50 --follow 0 --size 320x240",
    "export a.msgpack frames.csv",
    "export a.msgpack events.csv --events",
    "tournament a.json a.json --battles 2 --max-ticks 200 --replays replays --csv battles.csv --plot table.svg",
]


@pytest.mark.parametrize("name", NAMES, ids=ascii)
def test_a_name_stays_text(tmp_path, monkeypatch, name):
    (directory := tmp_path / "a" / "b").mkdir(parents=True)
    monkeypatch.chdir(directory)
    fleet = {
        "name": name,
        "weapons": {name: {"damage": 5, "range": 2000, "reload": 1}},
        "ships": {name: {"base": "corvette", "weapons": [name]}},
        "profiles": {name: {"base": "nearest"}},
        "squadrons": [{"name": name, "ship": name, "profile": name, "count": 2}],
    }
    Path("a.json").write_text(json.dumps(fleet))
    for command in COMMANDS:
        result = CliRunner().invoke(app, command.split(), color=True)
        assert result.exit_code == 0, command
        assert "\x1b" not in result.output
        assert command.startswith("export") or name.replace("\x1b", r"\x1b") in result.output, command

    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert {path.parent for path in files} == {directory, directory / "replays"}
    assert all(re.fullmatch(r"\w[\w.-]*", path.name) for path in files)
    for path in directory.glob("*.csv"):
        cells = [cell for row in csv.reader(path.read_text("utf-8-sig").splitlines()) for cell in row]
        assert not [cell for cell in cells if cell.startswith("=") or "\x1b" in cell]
    assert not any("<script>" in path.read_text() for path in directory.glob("*.svg"))
