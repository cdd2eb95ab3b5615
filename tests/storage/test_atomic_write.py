"""Output files are durable, and never replace a file that a user wrote or edited."""

import errno
import os
import stat
from pathlib import Path

import pytest
from typer.testing import CliRunner

import fleetsim
from fleetsim.cli.app import app
from fleetsim.errors import OutputExistsError
from fleetsim.experiments.tuning.checkpoint import open_checkpoint
from fleetsim.storage.atomic_write import write_atomically

FLEET = {"name": "Zoë", "squadrons": [{"ship": "fighter", "count": 2}]}


def write_battles_csv(**options):
    return fleetsim.odds(FLEET, FLEET, **{"battles": 2, "csv": "out.csv"} | options)


def write_frames_csv(seed=0, **options):
    return fleetsim.export(fleetsim.simulate(FLEET, FLEET, seed=seed, replay="a.msgpack"), "out.csv", **options)


@pytest.mark.parametrize("write_csv", [write_battles_csv, write_frames_csv])
def test_a_csv_file_is_replaced_only_while_it_is_unedited(working_directory, write_csv):
    path = working_directory / "out.csv"
    write_csv(seed=1)
    first_content = path.read_bytes()
    assert first_content.startswith(b"\xef\xbb\xbf")
    assert "Zoë" in first_content.decode()
    write_csv(seed=2)
    assert path.read_bytes() != first_content

    status = path.stat()
    edited_content = path.read_bytes().replace("Zoë".encode(), b"Zoey")
    path.write_bytes(edited_content)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    with pytest.raises(OutputExistsError, match="overwrite=True"):
        write_csv(seed=1)
    assert path.read_bytes() == edited_content
    write_csv(seed=1, overwrite=True)
    assert path.read_bytes() == first_content


def test_the_content_is_synced_before_the_rename_and_the_directory_after_it(working_directory, monkeypatch):
    calls = []
    monkeypatch.setattr(
        os, "fsync", lambda descriptor: calls.append((stat.S_ISDIR(os.fstat(descriptor).st_mode), os.listdir()))
    )
    fleetsim.new_fleet("a.toml")
    assert [(is_directory, "a.toml" in names) for is_directory, names in calls] == [(False, False), (True, True)]


def test_a_private_file_stays_private_while_and_after_it_is_replaced(working_directory):
    write_battles_csv()
    Path("out.csv").chmod(0o600)
    modes = set()
    write_battles_csv(
        progress=lambda *_: modes.update(stat.S_IMODE(path.stat().st_mode) for path in working_directory.iterdir())
    )
    assert modes == {stat.S_IMODE(Path("out.csv").stat().st_mode)} == {0o600}


@pytest.mark.parametrize("overwrite", [False, True])
def test_a_read_only_file_is_not_replaced(working_directory, overwrite):
    fleetsim.simulate(FLEET, FLEET, replay="a.msgpack")
    Path("a.msgpack").chmod(0o444)
    with pytest.raises(fleetsim.InputError, match="read-only"):
        fleetsim.simulate(FLEET, FLEET, seed=1, replay="a.msgpack", overwrite=overwrite)
    assert fleetsim.open_replay("a.msgpack").header.seed == 0


def raise_sharing_violation(*_):
    raise PermissionError(errno.EACCES, "The file is in use")


def test_a_run_whose_destination_is_locked_prints_its_result_and_the_fallback_paths(
    working_directory, monkeypatch, caplog
):
    monkeypatch.setattr(os, "replace", raise_sharing_violation)
    result = CliRunner().invoke(app, "odds hammer hornets --battles 3 --csv out.csv --plot out.png")
    assert (result.exit_code, "Hammer wins" in result.stdout, "Wrote out-new.png" in result.stderr) == (0, True, True)
    assert "The file is in use. The output is in out-new.csv" in caplog.text
    assert sorted(os.listdir()) == ["out-new.csv", "out-new.png"]
    assert len(Path("out-new.csv").read_bytes().splitlines()) == 4


def test_the_temporary_file_is_kept_if_every_rename_fails(working_directory, monkeypatch):
    monkeypatch.setattr(os, "replace", raise_sharing_violation)
    monkeypatch.setattr(os, "rename", raise_sharing_violation)
    result = fleetsim.simulate(FLEET, FLEET, replay="a.msgpack")
    assert result.replay.endswith(".partial")
    assert fleetsim.verify(result).ok


def test_a_file_that_appears_during_a_run_and_the_runs_output_are_both_kept(working_directory):
    write_battles_csv(progress=lambda *_: Path("out.csv").write_text("notes"))
    assert Path("out.csv").read_text() == "notes"
    assert len(Path("out-new.csv").read_bytes().splitlines()) == 3


def test_one_kind_of_csv_file_does_not_replace_another(working_directory):
    write_frames_csv()
    with pytest.raises(OutputExistsError, match="overwrite=True"):
        write_battles_csv()


def test_a_rerun_works_on_a_file_system_with_coarse_times(working_directory, monkeypatch):
    monkeypatch.setattr(os, "utime", lambda *_, **__: None)
    write_battles_csv(seed=1)
    write_battles_csv(seed=2)
    Path("out.csv").write_text("notes")
    with pytest.raises(OutputExistsError, match="overwrite=True"):
        write_battles_csv(seed=2)


def test_a_replay_with_a_generated_name_keeps_its_mode(working_directory):
    path = Path(fleetsim.simulate(FLEET, FLEET, replay=working_directory).replay)
    path.chmod(0o600)
    fleetsim.simulate(FLEET, FLEET, replay=working_directory)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_read_only_orders_file_does_not_advance_the_campaign(working_directory):
    fleetsim.new_campaign("campaign.save", players=["human", "colony"], size=(16, 12))
    fleetsim.brief("campaign.save").orders.chmod(0o444)
    with pytest.raises(fleetsim.InputError, match="read-only"):
        fleetsim.play_orders("campaign.save")
    assert fleetsim.brief("campaign.save").report
    assert fleetsim.open_campaign("campaign.save").turn == 0


def raise_disk_full(*_, **__):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def test_a_disk_too_full_to_create_a_file_is_a_system_error(working_directory, monkeypatch):
    monkeypatch.setattr(Path, "touch", raise_disk_full)
    with pytest.raises(OSError, match=r"^a\.toml: cannot write it: No space left") as raised:
        fleetsim.new_fleet("a.toml")
    assert (raised.value.errno, raised.value.filename) == (errno.ENOSPC, "a.toml")


def test_a_checkpoint_write_error_names_the_checkpoint(working_directory):
    with pytest.raises(OSError, match=r"^a\.checkpoint: cannot write it"), open_checkpoint(Path("a.checkpoint")):
        raise_disk_full()


@pytest.mark.parametrize(
    "error", [ConnectionResetError(errno.ECONNRESET, "reset"), OSError(errno.EIO, "failed", "other"), OSError("failed")]
)
def test_an_unrelated_error_is_not_attributed_to_the_output_file(working_directory, error):
    with pytest.raises(type(error)) as raised, write_atomically(Path("a"), overwrite=False):
        raise error
    assert raised.value is error
