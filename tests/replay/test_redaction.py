from compression import zstd
from pathlib import Path

import msgpack
import pytest

import fleetsim
from fleetsim import InputError


@pytest.fixture
def redacted_path(recorded_battle, working_directory):
    return fleetsim.export(recorded_battle.replay, "redacted.msgpack", redact=True)


def decompress_records(path):
    with open(path, "rb") as file:
        _signature, *records, _trailer = msgpack.Unpacker(file)
    return b"".join(zstd.decompress(record[-1]) for record in records)


def test_a_redacted_replay_contains_no_profile_data(recorded_battle, redacted_path):
    terms = fleetsim.open_replay(recorded_battle.replay).events(0, 1).picks["terms"][0]
    secrets = [b"archer", b"in_range", b"standoff", b"balanced", terms[terms != 0][-1].tobytes()]
    assert all(secret in decompress_records(recorded_battle.replay) for secret in secrets)
    assert not any(secret in decompress_records(redacted_path) for secret in secrets)


def test_neither_a_side_name_nor_a_csv_file_reveals_a_profile(working_directory):
    result = fleetsim.simulate("hammer@weakest", "hammer@threat", max_ticks=300, replay="original.msgpack")
    path = fleetsim.export(result, "redacted.msgpack", redact=True)
    assert b"weakest" not in decompress_records(path)
    assert fleetsim.open_replay(path).header.squadrons[0].retarget_ticks == 0
    csv_text = fleetsim.export(result, "events.csv", events=True, redact=True).read_text()
    assert ",shot," in csv_text
    assert ",pick," not in csv_text
    assert "weakest" not in csv_text


def test_a_truncated_replay_can_be_redacted_explained_reported_and_exported(recorded_battle, working_directory):
    path = Path("truncated")
    path.write_bytes(Path(recorded_battle.replay).read_bytes()[:60_000])
    last_tick = fleetsim.open_replay(fleetsim.export(path, "redacted.msgpack", redact=True)).last_tick
    assert fleetsim.explain(path, 0, tick=last_tick) == fleetsim.explain(recorded_battle.replay, 0, tick=last_tick)
    destroyed_count = sum(ship.status == "destroyed" and ship.left_at <= last_tick for ship in recorded_battle.ships)
    assert sum(squadron.destroyed for squadron in fleetsim.report(path).squadrons) == destroyed_count > 0
    assert fleetsim.export(path, "frames.csv").read_text().splitlines()[-1].startswith(f"{last_tick},")


def test_a_redacted_replay_renders_and_reports_as_the_original_does(recorded_battle, redacted_path):
    expected_image = fleetsim.export(recorded_battle.replay, "original.png").read_bytes()
    assert fleetsim.export(redacted_path, "redacted.png").read_bytes() == expected_image
    report = fleetsim.report(redacted_path)
    assert report.squadrons == fleetsim.report(recorded_battle.replay).squadrons
    assert report.deciders == ()
    assert fleetsim.verify(redacted_path).verdict == "redacted"
    with pytest.raises(InputError, match="was redacted"):
        fleetsim.explain(redacted_path, 0, tick=0)


def test_redaction_does_not_replace_an_unredacted_replay(recorded_battle, redacted_path):
    fleetsim.export(recorded_battle.replay, redacted_path, redact=True)
    path = Path("original.msgpack")
    path.write_bytes(Path(recorded_battle.replay).read_bytes())
    with pytest.raises(InputError, match="this file exists"):
        fleetsim.export(recorded_battle.replay, path, redact=True)
    with pytest.raises(InputError, match="the replay itself"):
        fleetsim.export(path, path, redact=True, overwrite=True)
    assert fleetsim.verify(path).ok
