"""Commands in a subprocess that has missing modules, no usable display or unwritable streams."""

import errno
import json
import os
import resource
import subprocess
import sys
from pathlib import Path

import pytest
from cli.processes import PROGRAM

import fleetsim

MAIN = "from fleetsim.__main__ import main; main()"
NO_ZSTD = "import sys; sys.modules['_zstd'] = None"
NO_TKINTER = "import sys; sys.modules['_tkinter'] = None"
NO_OTHER_TOOLKIT = "import sys; sys.modules |= dict.fromkeys(['PyQt5', 'PyQt6', 'PySide2', 'PySide6', 'gi', 'wx'])"
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's displays or /dev/full")


def run_python(statements, *arguments):
    command = [sys.executable, "-c", "\n".join(statements), *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def run_redirected(arguments, redirection):
    command = ["sh", "-c", f'exec "$@" {redirection}', "sh", *PROGRAM, *arguments.split()]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.fixture
def replay_path(working_directory):
    return fleetsim.simulate("hammer", "hornets", max_ticks=1, replay="a.msgpack").replay


@pytest.fixture
def no_display(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "MPLBACKEND"):
        monkeypatch.delenv(name, raising=False)


# matplotlib's check for a display is replaced, so that no display server is needed.
VALID_DISPLAY = "import matplotlib as mpl; mpl._c_internal_utils.display_is_valid = lambda: True"
INVALID_DISPLAY = "import matplotlib as mpl; mpl._c_internal_utils.display_is_valid = lambda: False"
WINDOW_FAILURES = {
    "no display": ({}, [], ["there is no display", "ssh -X"]),
    "dead display": ({"DISPLAY": "mock"}, [INVALID_DISPLAY], ["does not accept connections", "DISPLAY=mock"]),
    "no tkinter": ({"DISPLAY": "mock"}, [VALID_DISPLAY, NO_TKINTER], ["cannot import tkinter", "python3-tk"]),
    "no XWayland": ({"WAYLAND_DISPLAY": "mock"}, [VALID_DISPLAY], ["Wayland session", "Enable XWayland"]),
    "missing toolkit": ({"DISPLAY": "mock", "MPLBACKEND": "GTK4Agg"}, [VALID_DISPLAY], ["'gtk4agg'", "PyGObject"]),
    "file backend": ({"DISPLAY": "mock", "MPLBACKEND": "pdf"}, [VALID_DISPLAY], ["'pdf' has no windows", "MPLBACKEND"]),
}


@linux_only
@pytest.mark.parametrize(("environment", "setup", "expected"), WINDOW_FAILURES.values(), ids=WINDOW_FAILURES)
def test_watch_names_why_no_window_opens_and_writes_a_video(
    replay_path, no_display, monkeypatch, environment, setup, expected
):
    pytest.importorskip("tkinter")
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    process = run_python([NO_OTHER_TOOLKIT, *setup, MAIN], "watch", replay_path)
    assert process.returncode == 0, process.stderr
    assert [phrase for phrase in expected if phrase not in process.stderr] == []
    assert ("is no display" in process.stderr) == (not environment)
    assert Path("a.watch.mp4").read_bytes()[4:8] == b"ftyp"


@linux_only
def test_watch_campaign_names_why_no_window_opens(working_directory, no_display, monkeypatch):
    fleetsim.new_campaign("campaign.save", map="straits")
    monkeypatch.setenv("DISPLAY", "mock")
    call = "import fleetsim; print(fleetsim.watch_campaign('campaign.save').name)"
    process = run_python([NO_OTHER_TOOLKIT, VALID_DISPLAY, NO_TKINTER, call])
    assert (process.stdout, "python3-tk" in process.stderr) == ("campaign.watch.mp4\n", True)


def test_an_unknown_matplotlib_backend_is_an_input_error(replay_path, monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "unknown")
    process = run_python([MAIN], "watch", replay_path)
    assert (process.returncode, process.stderr.startswith("error: matplotlib rejects MPLBACKEND")) == (2, True)


@pytest.mark.parametrize(
    "arguments",
    ["report a.msgpack", "verify a.msgpack", "simulate hammer hornets --out b", "campaign new campaign.save"],
)
def test_without_zstd_a_command_that_needs_it_names_the_cause_and_the_fix(replay_path, arguments):
    process = run_python([NO_ZSTD, MAIN], *arguments.split())
    assert (process.returncode, os.listdir()) == (1, ["a.msgpack"])
    assert process.stderr.startswith("error: this Python was built without compression.zstd")
    assert "libzstd-dev" in process.stderr


def test_without_zstd_the_api_simulates_battles_and_explains_why_it_cannot_open_a_replay(replay_path):
    calls = ["from fleetsim import *", "print(simulate('hammer', 'hornets').digest)", "open_replay('a.msgpack')"]
    process = run_python([NO_ZSTD, *calls])
    assert process.stdout.strip() == fleetsim.simulate("hammer", "hornets").digest
    assert process.stderr.splitlines()[-1].startswith("ImportError: this Python was built without compression.zstd")


# With a small buffer, the write fails inside a PDF stream and not when the file closes.
SMALL_WRITE_BUFFER = """
import builtins
def open_with_small_buffer(file, mode="r", *args, original_open=open, **kwargs):
    return original_open(file, mode, 512) if mode == "wb" else original_open(file, mode, *args, **kwargs)
builtins.open = open_with_small_buffer
"""


@pytest.mark.parametrize("suffix", [".pdf", ".svg", ".png"])
def test_a_chart_on_a_full_disk_is_one_error_line_and_no_file(replay_path, suffix):
    limit = f"import resource; resource.setrlimit({resource.RLIMIT_FSIZE}, (3000, 3000))"
    process = run_python([limit, SMALL_WRITE_BUFFER, MAIN], "report", replay_path, "--out", f"chart{suffix}")
    assert (process.returncode, os.listdir()) == (1, ["a.msgpack"])
    [message] = process.stderr.splitlines()
    assert message == f"error: chart{suffix}: cannot write it: File too large"


@pytest.mark.parametrize(
    "command",
    [
        "odds hammer hornets --battles 2 --json --plot",
        "tournament hammer hornets --battles 2 --json --plot",
        "sweep hammer --vary squadrons.1.count=1,2 --battles 2 --json --plot",
        "balance corvette picket --battles 2 --max-ticks 1 --json --plot",
        "tune hammer --against hornets --battles 1000 --max-ticks 1 --json --plot",
        "report a.msgpack --json --out",
    ],
    ids=lambda command: command.split()[0],
)
def test_a_result_is_printed_even_if_its_chart_cannot_be_written(replay_path, run_cli, monkeypatch, command):
    def raise_disk_full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(Path, "write_bytes", raise_disk_full)
    exit_code, stdout, stderr = run_cli(*command.split(), "chart.svg")
    assert (exit_code, json.loads(stdout)["version"]) == (1, fleetsim.__version__)
    assert stderr.splitlines()[-1] == "error: chart.svg: cannot write it: No space left on device"
    assert not [*Path().glob("chart*")]


@linux_only
@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("arguments", ["list fleets", "--help", "schema"])
def test_a_full_stdout_is_one_error_line(monkeypatch, arguments, unbuffered):
    monkeypatch.setenv("PYTHONUNBUFFERED", unbuffered)
    process = run_redirected(arguments, ">/dev/full")
    expected = "error: cannot write to standard output: No space left on device\n"
    assert (process.returncode, process.stderr) == (1, expected)


def test_a_closed_pipe_is_silent(monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        process = subprocess.run([*PROGRAM, "list", "fleets"], stdout=pipe, stderr=subprocess.PIPE, check=False)
    assert (process.returncode, process.stderr) == (1, b"")


@pytest.mark.parametrize("redirection", [">&-", "2>&-", "<&- >&- 2>&-", pytest.param("2>/dev/full", marks=linux_only)])
def test_a_closed_stream_does_not_stop_the_work(working_directory, redirection):
    process = run_redirected("odds hammer hornets --battles 2 --csv a.csv --plot a.svg", redirection)
    assert (process.returncode, sorted(os.listdir())) == (0, ["a.csv", "a.svg"])
    assert "Traceback" not in process.stderr
    assert "Wrote" not in process.stdout


@pytest.mark.parametrize("redirection", ["2>&-", pytest.param("2>/dev/full", marks=linux_only)])
def test_an_unwritable_stderr_keeps_the_exit_code_and_stdout_clean(working_directory, redirection):
    process = run_redirected("report missing.msgpack", redirection)
    assert (process.returncode, process.stdout) == (2, "")
