"""A `Result` or an open `Replay` never reads the replay of another battle."""

from pathlib import Path

import pytest
from support.builders import make_skirmish_fleet

import fleetsim
from fleetsim import ReplayError

REPLAY_CALLS = {
    "frame": lambda source: fleetsim.open_replay(source).frame(0),
    "verify": fleetsim.verify,
    "report": fleetsim.report,
    "explain": lambda source: fleetsim.explain(source, 0, tick=0),
    "export": lambda source: fleetsim.export(source, "events.csv", events=True),
    "redact": lambda source: fleetsim.export(source, "public.msgpack", redact=True),
    "watch": fleetsim.watch,
}


def record_battle(seed, path="battle.msgpack"):
    return fleetsim.simulate(make_skirmish_fleet(4), make_skirmish_fleet(4), seed=seed, max_ticks=300, replay=path)


@pytest.mark.parametrize("call", REPLAY_CALLS.values(), ids=REPLAY_CALLS)
def test_a_result_whose_file_was_replaced_is_an_error(working_directory, call):
    result = record_battle(seed=1)
    other = record_battle(seed=2)
    with pytest.raises(ReplayError, match=f"^battle.msgpack: .*another battle .*{other.digest}.*{result.digest}"):
        call(result)


@pytest.mark.parametrize("call", REPLAY_CALLS.values(), ids=REPLAY_CALLS)
def test_an_open_replay_whose_file_was_replaced_is_an_error(working_directory, call):
    replay = fleetsim.open_replay(record_battle(seed=1))
    record_battle(seed=2)
    with pytest.raises(ReplayError, match="replaced after this replay was opened"):
        call(replay)


def test_a_result_does_not_open_a_truncated_replay(working_directory):
    result = record_battle(seed=1)
    path = Path(record_battle(seed=2).replay)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(ReplayError, match="truncated replay"):
        fleetsim.open_replay(result)


def test_a_result_does_not_open_a_file_of_the_same_name_in_another_directory(working_directory, monkeypatch):
    result = record_battle(seed=1)
    replay = fleetsim.open_replay(result)
    (working_directory / "other").mkdir()
    monkeypatch.chdir("other")
    record_battle(seed=2)
    with pytest.raises(ReplayError, match="working directory"):
        fleetsim.open_replay(result)
    assert fleetsim.verify(replay).ok


def test_recording_the_same_battle_again_invalidates_nothing(working_directory):
    result = record_battle(seed=1)
    replay = fleetsim.open_replay(result)
    record_battle(seed=1)
    assert fleetsim.verify(result).ok
    assert fleetsim.verify(replay).ok
