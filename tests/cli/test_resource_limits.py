"""Commands in a subprocess that has limited disk space or memory, or shares its output file."""

import io
import json
import resource
import signal
import subprocess
from compression import zstd
from pathlib import Path

import pytest
from cli.processes import PROGRAM, read_working_directory
from support.builders import make_beam, make_single_squadron_fleet

import fleetsim
from fleetsim.replay.layout import REPLAY_CONTAINER, RecordKind
from fleetsim.storage.container import MAX_RECORD_BYTES, RECORD_PREFIX, compute_record_checksum, write_trailer


def run_with_limit(command, resource_id, byte_count):
    def set_limit():
        resource.setrlimit(resource_id, (byte_count, byte_count))

    return subprocess.run(
        [*PROGRAM, *command.split()], capture_output=True, text=True, preexec_fn=set_limit, check=False
    )


@pytest.mark.parametrize(
    ("command", "file_name"),
    [
        ("simulate vanguard hammer --seed 1 --out a.msgpack", "a.msgpack"),
        ("odds hammer hornets --battles 200 --csv a.csv", "a.csv"),
        ("export a.msgpack a.mp4 --end 3", "a.mp4"),
        ("export a.msgpack a.csv --force", "a.csv"),
        ("campaign new campaign.save", "campaign.save"),
    ],
    ids=lambda text: text.split()[0],
)
def test_a_full_disk_is_reported_and_leaves_the_existing_files(existing_files, command, file_name):
    process = run_with_limit(command, resource.RLIMIT_FSIZE, 3000)
    assert (process.returncode, read_working_directory()) == (1, existing_files)
    assert process.stderr.startswith(f"error: {file_name}: cannot write it: ")
    assert "Traceback" not in process.stderr


def test_the_signal_that_terminates_ffmpeg_is_reported(existing_files):
    process = run_with_limit("export a.msgpack b.mp4 --end 3", resource.RLIMIT_FSIZE, 3000)
    assert f"b.mp4: cannot write it: ffmpeg was terminated by signal {signal.SIGXFSZ} (File" in process.stderr


def test_two_processes_can_write_one_file_concurrently(working_directory):
    processes = [
        subprocess.Popen([*PROGRAM, "simulate", "vanguard", "hammer", "--seed", seed, "--out", "a"])
        for seed in ("1", "2")
    ]
    assert [process.wait() for process in processes] == [0, 0]
    assert [*read_working_directory()] == ["a"]
    assert fleetsim.verify("a")


def build_replay_bytes(packed):
    """Return a replay with valid checksums, whose only record decompresses to `packed`."""
    file = io.BytesIO()
    REPLAY_CONTAINER.write_signature(file)
    payload = zstd.compress(packed)
    checksum = compute_record_checksum(RecordKind.INDEX, len(packed), payload)
    file.write(RECORD_PREFIX.pack(0x94, RecordKind.INDEX, 0xCE, len(packed), 0xCE, checksum, 0xC6, len(payload)))
    file.write(payload)
    write_trailer(file, REPLAY_CONTAINER.first_record_offset)
    return file.getvalue()


def pack_array(packed_item, count):
    """Return a msgpack array of `count` copies of `packed_item`."""
    return b"\xdd" + count.to_bytes(4) + packed_item * count


def dump_fleet(*weapons, **keys):
    return json.dumps(make_single_squadron_fleet(*weapons, **keys))


OVERSIZED_INPUTS = {
    "ships": (lambda: dump_fleet(count=400_000), "over the limit of 500,000"),
    "shots": (lambda: dump_fleet(make_beam(kind="gun", speed=1, reload=0.01), count=99), "shots that could be"),
    "file size": (lambda: " " * 50_000_000, "has 50,000,000 bytes, over the limit of 20,000,000 bytes"),
    "definitions": (
        lambda: json.dumps({"ships": dict.fromkeys(range(10**6), 0)}),
        "ships: has 1,000,000 entries, over the limit of 10,000",
    ),
    "expression size": (
        lambda: dump_fleet(profile={"weights": {"1+" * 99_999: 1}}),
        "characters, over the limit of 400",
    ),
    "decompressed size": (lambda: build_replay_bytes(bytes(MAX_RECORD_BYTES + 1)), "damaged"),
    "nested values": (lambda: build_replay_bytes((b"\xdd\0\x10\0\0" + b"\xa2ab" * (2**20 - 1)) * 60), "damaged"),
    "extension values": (lambda: build_replay_bytes(pack_array(b"\xc7\0\1", 10**7)), "damaged"),
    "depth": (lambda: build_replay_bytes(b"\x91" * 10**6), "damaged"),
    "decompressed values": (lambda: build_replay_bytes(pack_array(pack_array(b"\x90", 10**6), 100)), "damaged"),
}


@pytest.mark.parametrize(("build_content", "expected_message"), OVERSIZED_INPUTS.values(), ids=OVERSIZED_INPUTS)
def test_an_input_over_a_limit_is_rejected_within_a_gigabyte(working_directory, build_content, expected_message):
    content = build_content()
    is_replay = isinstance(content, bytes)
    Path("a.json").write_bytes(content if is_replay else content.encode())
    process = run_with_limit("report a.json" if is_replay else "simulate a.json a.json", resource.RLIMIT_DATA, 2**30)
    assert (process.returncode, expected_message in process.stderr) == (2, True), process.stderr
