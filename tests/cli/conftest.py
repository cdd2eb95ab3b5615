import sys

import pytest
from cli.processes import read_working_directory, write_endless_fleet

import fleetsim
from fleetsim.cli import app


@pytest.fixture
def run_cli(working_directory, capsys, monkeypatch):
    """A function that runs a command in this process, and returns its exit code, stdout and stderr."""

    def run_command(*arguments):
        monkeypatch.setattr(sys, "argv", ["fleetsim", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_info:
            app.main()
        return exit_info.value.code, *capsys.readouterr()

    return run_command


@pytest.fixture
def existing_files(working_directory):
    """The content of each file in the working directory, by name: endless.json and the outputs of earlier runs."""
    write_endless_fleet()
    fleetsim.simulate("vanguard", "hammer", replay="a.msgpack")
    fleetsim.export("a.msgpack", "a.mp4", end=0.2, size=(160, 120))
    fleetsim.odds("hammer", "hornets", battles=2, csv="a.csv")
    return read_working_directory()
