"""Commands in a subprocess that is interrupted, killed or sent SIGHUP."""

import os
import signal
import subprocess
import time
from contextlib import contextmanager

import pytest
from cli.processes import (
    ENDLESS_BATTLE_ARGUMENTS,
    PROGRAM,
    read_working_directory,
    wait_for_partial_file,
    write_endless_fleet,
)

import fleetsim

ENDLESS_SIMULATE_COMMAND = f"simulate {ENDLESS_BATTLE_ARGUMENTS} --out a.msgpack"
INTERRUPTED_EXIT_CODE = 130
EXIT_TIMEOUT_SECONDS = 30  # uninterrupted, each command would run for minutes

parametrize_interrupt_signal = pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])


@contextmanager
def start_command(command, **popen_options):
    with subprocess.Popen([*PROGRAM, *command.split()], **popen_options) as process:
        try:
            yield process
        finally:
            process.kill()


def assert_signal_stops_process(process, signal_number):
    process.send_signal(signal_number)
    _, stderr = process.communicate(timeout=EXIT_TIMEOUT_SECONDS)
    assert "Traceback" not in stderr
    assert process.returncode == INTERRUPTED_EXIT_CODE


@parametrize_interrupt_signal
@pytest.mark.parametrize(
    "command",
    [
        ENDLESS_SIMULATE_COMMAND,
        "odds hammer hornets --battles 1000000 --csv a.csv",
        "export a.msgpack a.mp4 --speed 0.1",
    ],
    ids=lambda command: command.split()[0],
)
def test_a_command_interrupted_while_writing_leaves_only_the_existing_files(existing_files, command, signal_number):
    with start_command(command, stderr=subprocess.PIPE, text=True) as process:
        wait_for_partial_file(process, min_size=1)
        assert_signal_stops_process(process, signal_number)
    assert read_working_directory() == existing_files


@parametrize_interrupt_signal
def test_odds_interrupted_during_its_first_battle_leaves_only_the_existing_files(existing_files, signal_number):
    with start_command(f"odds {ENDLESS_BATTLE_ARGUMENTS} --csv a.csv", stderr=subprocess.PIPE, text=True) as process:
        wait_for_partial_file(process, min_size=0)  # no battle ends, so no row is written
        time.sleep(2)
        assert_signal_stops_process(process, signal_number)
    assert read_working_directory() == existing_files


def test_a_killed_battle_leaves_the_existing_replay_and_a_readable_truncated_one(working_directory, existing_files):
    with start_command(ENDLESS_SIMULATE_COMMAND) as process:
        wait_for_partial_file(process, min_size=500_000)
        process.kill()
    [partial_path] = working_directory.glob("*.partial")
    assert read_working_directory() == existing_files | {partial_path.name: partial_path.read_bytes()}
    replay = fleetsim.open_replay(partial_path)
    assert replay.cut
    assert replay.frame(replay.last_tick).alive.all()


@pytest.mark.parametrize("hangup_handler", [signal.SIG_DFL, signal.SIG_IGN], ids=["terminal", "nohup"])
def test_sighup_removes_partial_files_unless_it_is_ignored(working_directory, hangup_handler):
    write_endless_fleet()
    with start_command(
        ENDLESS_SIMULATE_COMMAND, preexec_fn=lambda: signal.signal(signal.SIGHUP, hangup_handler)
    ) as process:
        size = wait_for_partial_file(process, min_size=100_000)
        process.send_signal(signal.SIGHUP)
        if hangup_handler == signal.SIG_IGN:
            wait_for_partial_file(process, min_size=size + 2_000_000)
            process.terminate()
        assert (process.wait(60), os.listdir()) == (INTERRUPTED_EXIT_CODE, ["endless.json"])
