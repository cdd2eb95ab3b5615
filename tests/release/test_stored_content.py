"""Files that the release wrote or accepted give the same values, under any version of the battle rules."""

import pytest
from release.content_cases import PLAIN_REPLAY, SCENARIO_REPLAY, STORED_CASES, STORED_FILES
from release.pinning import assert_pinned_values, compute_checksum, list_key_paths, load_pins
from release.replay_records import read_records, record_again


def test_stored_files_are_unmodified():
    assert {path.name: compute_checksum(path) for path in STORED_FILES} == load_pins("checksums")


@pytest.mark.parametrize("case", load_pins("stored"))
def test_content_equals_the_release(case):
    assert_pinned_values(STORED_CASES[case](), load_pins("stored")[case])


def test_new_replays_store_every_released_key():
    paths = (PLAIN_REPLAY, SCENARIO_REPLAY)
    expected = list_key_paths([read_records(path) for path in paths])
    assert expected - list_key_paths([record_again(path) for path in paths]) == set()
