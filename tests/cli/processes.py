"""Helpers for the tests that run fleetsim in a subprocess."""

import json
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from support.builders import INDESTRUCTIBLE_HULL, make_beam, make_single_squadron_fleet

PROGRAM = [sys.executable, "-m", "fleetsim"]
ENDLESS_BATTLE_ARGUMENTS = "endless.json endless.json --max-ticks 1000000"
WRITE_TIMEOUT_SECONDS = 600  # includes compiling the engine


def write_endless_fleet():
    """Write endless.json, a fleet whose battle against itself lasts until the time limit."""
    fleet = make_single_squadron_fleet(make_beam(), count=200, hull=INDESTRUCTIBLE_HULL, speed=50)
    Path("endless.json").write_text(json.dumps(fleet))


def read_working_directory():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def wait_for_partial_file(process, min_size):
    """Wait until a `.partial` file in the working directory has at least `min_size` bytes, and return its size."""
    deadline = time.monotonic() + WRITE_TIMEOUT_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        for path in Path().glob("*.partial"):
            with suppress(FileNotFoundError):  # the check for write access creates and removes one
                if (size := path.stat().st_size) >= min_size:
                    return size
        time.sleep(0.01)
    pytest.fail(f"no .partial file reached {min_size} bytes; the exit code is {process.returncode}")
