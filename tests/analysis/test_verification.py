import pytest

import fleetsim
from fleetsim import limits
from fleetsim.analysis import resimulation
from fleetsim.config.matchup import Matchup
from fleetsim.replay import writer


def record_altered_replay(monkeypatch, owner, function_name, transform):
    """Return the path of a replay with valid checksums, recorded with `transform` applied to a function's result."""
    with monkeypatch.context() as patch:
        original = getattr(owner, function_name)
        patch.setattr(owner, function_name, lambda *arguments: transform(original(*arguments)))
        return fleetsim.simulate("wolfpack", "hammer", replay="altered.msgpack").replay


def test_an_unaltered_replay_is_identical(recorded_battle):
    assert fleetsim.verify(recorded_battle.replay).verdict == "identical"


def test_a_replay_with_a_frame_stride_is_identical(working_directory):
    assert fleetsim.verify(fleetsim.simulate("wolfpack", "longbow", replay="battle.msgpack", frame_stride=7).replay)


def test_altered_frames_are_detected(working_directory, monkeypatch):
    path = record_altered_replay(monkeypatch, writer, "encode_frames", lambda columns: columns | {"x": columns["y"]})
    verification = fleetsim.verify(path)
    assert (verification.ok, verification.verdict) == (False, "different")
    assert "different frames or events by tick 199" in verification.message


def test_an_altered_result_is_detected(working_directory, monkeypatch):
    path = record_altered_replay(monkeypatch, writer, "_encode_result", lambda result: result | {"winner": "Me"})
    assert "a different result" in fleetsim.verify(path).message


def test_a_replay_of_another_rules_version_is_readable_but_not_verifiable(recorded_battle, monkeypatch):
    monkeypatch.setattr(resimulation, "RULES", 99)
    verification = fleetsim.verify(recorded_battle.replay)
    assert verification.verdict == "other_rules"
    assert "the rules differ" in verification.message
    assert fleetsim.open_replay(recorded_battle.replay).result == recorded_battle


def test_a_replays_inputs_cannot_name_a_file(working_directory, monkeypatch):
    path = record_altered_replay(monkeypatch, Matchup, "to_dict", lambda inputs: inputs | {"fleets": ["hammer"] * 2})
    with pytest.raises(fleetsim.InputError, match="inputs: must be a table"):
        fleetsim.verify(path)


def test_a_fleet_at_the_name_length_and_definition_limits_verifies(working_directory):
    builtin_names = [*fleetsim.load_catalog().ships]
    custom_classes = {
        f"{index}".ljust(limits.MAX_NAME_LENGTH, "x"): {"base": "fighter"}
        for index in range(limits.MAX_DEFINITIONS - len(builtin_names))
    }
    squadrons = [{"ship": name} for name in [*custom_classes, *builtin_names, *custom_classes]]
    fleet = {"ships": custom_classes, "squadrons": squadrons}
    assert fleetsim.verify(fleetsim.simulate(fleet, fleet, max_ticks=1, replay="battle.msgpack").replay).ok
