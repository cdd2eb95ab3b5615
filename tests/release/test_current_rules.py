"""Pins that depend on the outcome of new battles. Only a change of `fleetsim.RULES` may change them."""

import re

import pytest
from release.content_cases import CURRENT_RULES_CASES, ENGINE_SAVE, PLAIN_REPLAY, SCENARIO_REPLAY, open_save_copy
from release.pinning import assert_pinned_values, list_differences, load_pins
from release.replay_records import read_records, record_again

import fleetsim

parametrize_replays = pytest.mark.parametrize("path", [PLAIN_REPLAY, SCENARIO_REPLAY], ids=lambda path: path.stem)


@pytest.mark.parametrize("case", CURRENT_RULES_CASES)
def test_outcome_equals_its_pin(case):
    assert_pinned_values(CURRENT_RULES_CASES[case](), load_pins("current_rules")[case])


@parametrize_replays
def test_new_replay_of_released_inputs_stores_the_released_header_and_verifies(path):
    expected_header = read_records(path)[0] | {"version": fleetsim.__version__, "rules": fleetsim.RULES}
    assert list_differences(expected_header, record_again(path)[0]) == []
    assert fleetsim.verify("new.msgpack").verdict == "identical"


@parametrize_replays
def test_released_replay_is_analyzed_without_resimulation(path):
    replay = fleetsim.open_replay(path)
    reason = f"the replay has rules version 1, and this fleetsim has {fleetsim.RULES}"
    verification = fleetsim.verify(path)
    assert verification.verdict == "other_rules"
    assert reason in verification.message
    selection = replay.events().picks[-1]
    explanation = fleetsim.explain(path, int(selection["ship"]), tick=int(selection["tick"]))
    assert [candidate.ship for candidate in explanation.candidates] == [selection["target"]]
    assert reason in explanation.note
    assert reason in str(fleetsim.report(path).to_dict())


def test_resumed_campaign_continues_the_fight_numbering():
    """A side's stored fight count shows only as the number in the news of its next fight."""
    campaign = open_save_copy(ENGINE_SAVE)
    stored_count = len(campaign.fights("Hegemony"))
    while len(campaign.fights("Hegemony")) == stored_count:
        campaign.play()
    assert re.search(rf"(?<![/\d]){stored_count + 1}\b", " ".join(campaign.view("Hegemony").news))
