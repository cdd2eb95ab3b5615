"""A missing key is an error that names the key, and an unknown key is ignored."""

from copy import deepcopy
from pathlib import Path

import pytest
from support.builders import make_scenario, make_skirmish_fleet

import fleetsim
from fleetsim import ReplayError
from fleetsim.replay.layout import REPLAY_CONTAINER, RecordKind
from fleetsim.storage.container import write_trailer


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    """The records of a one-chunk replay that has terrain, a zone and the tactics columns."""
    path = tmp_path_factory.mktemp("keys") / "battle.msgpack"
    scenario = make_scenario(
        ("nebula", 3000j, 100), separation=600, objectives=([{"kind": "hold", "position": [0, 0]}], [])
    )
    fleetsim.simulate(make_skirmish_fleet(4), make_skirmish_fleet(4), scenario=scenario, max_ticks=150, replay=path)
    with path.open("rb") as file:
        return {
            RecordKind(kind): REPLAY_CONTAINER.read_record(file, offset, kind)
            for offset, kind in [*REPLAY_CONTAINER.scan_records(file)]
        }


def write_replay(records):
    with Path("edited").open("wb") as file:
        REPLAY_CONTAINER.write_signature(file)
        offsets = {}
        for kind, content in records.items():
            if kind == RecordKind.INDEX and "chunks" in content:
                content["chunks"] = [offsets[RecordKind.CHUNK]]
            offsets[kind] = REPLAY_CONTAINER.write_record(file, kind, content)
        write_trailer(file, offsets[RecordKind.INDEX])
    return "edited"


def iterate_maps(value):
    """Yield every nested map, except those inside `inputs`, which follow the fleet and scenario formats."""
    if isinstance(value, dict):
        yield value
        value = [child for key, child in value.items() if key != "inputs"]
    if isinstance(value, list):
        for child in value:
            yield from iterate_maps(child)


def test_every_missing_key_is_an_error(records, working_directory):
    edited = deepcopy(records)
    event_tables = edited[RecordKind.CHUNK]["events"]  # a table with no rows is omitted
    required_maps = [mapping for mapping in iterate_maps([*edited.values()]) if mapping is not event_tables]
    checked_keys = set()
    for mapping in [*required_maps, edited[RecordKind.HEADER]["inputs"]]:
        for key in [*mapping]:
            if key == "scenario" and "fleets" in mapping:  # optional
                continue
            value = mapping.pop(key)
            with pytest.raises(ReplayError, match=f"the key '(.*\\.)?{key}' is missing"):
                fleetsim.open_replay(write_replay(edited)).validate_records()
            mapping[key] = value
            checked_keys.add(key)
    assert {"redacted", "x", "slot_x", "rows", "overkill", "killed_by", "max_ticks"} <= checked_keys


def test_unknown_keys_are_ignored(records, working_directory):
    edited = deepcopy(records)
    for mapping in [*iterate_maps([*edited.values()])]:
        mapping["unknown"] = 1
    assert fleetsim.verify(write_replay(edited)).ok
