from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.builders import make_skirmish_fleet
from support.stepped_battle import SteppedBattle

import fleetsim
from fleetsim import InputError, ReplayError, open_replay
from fleetsim.constants import NO_INDEX, ShipStatus
from fleetsim.replay import chunk_store
from fleetsim.replay.codec import pack_columns, unpack_integers
from fleetsim.replay.events import encode_table, quantize_table
from fleetsim.replay.writer import ReplayWriter


def record_skirmish(ship_count, path="battle.msgpack", **options):
    return fleetsim.simulate(make_skirmish_fleet(ship_count), make_skirmish_fleet(ship_count), replay=path, **options)


@pytest.fixture(scope="module")
def small_replay_path(tmp_path_factory):
    return Path(record_skirmish(4, tmp_path_factory.mktemp("small") / "battle.msgpack").replay)


@given(st.lists(st.integers(-(2**31), 2**31 - 1)))
def test_packing_is_lossless(values):
    columns = np.array(values, np.int32) >> np.array([[31], [0], [20]], np.int32)  # each needs its own plane count
    assert [unpack_integers(packed, len(values)).tolist() for packed in pack_columns(columns)] == columns.tolist()


def test_every_frame_matches_the_battle_to_within_its_quantization(recorded_battle):
    replay = open_replay(recorded_battle.replay)
    battle = SteppedBattle("longbow", "vanguard", seed=1)
    assert replay.ticks.tolist() == list(range(recorded_battle.ticks + 1))
    for tick in battle.iterate_ticks():
        frame = replay.frame(tick)
        ships = battle.ships
        assert abs(frame.x + 1j * frame.y - ships["position"]).max() <= 0.071
        assert abs(np.angle(np.exp(1j * np.radians(frame.heading)) / battle.headings, deg=True)).max() <= 0.705
        assert (abs(frame.hull - ships["hull"]) <= replay.ships.max_hull / 10_000).all()
        assert (abs(frame.shield - battle.shields) <= replay.ships.max_shield / 1000).all()
        assert (frame.target == np.where(frame.alive, ships["target_id"], NO_INDEX)).all()
        assert (frame.alive == (ships["status"] == ShipStatus.ALIVE)).all()


def test_the_events_of_a_tick_range_are_a_slice_of_all_the_events(recorded_battle):
    replay = open_replay(recorded_battle.replay)
    for start, stop in [(0, 1), (150, 450), (200, 201), (199, 200), (-5, 10**7), (9, 3)]:
        for table, actual in zip(replay.events(), replay.events(start, stop), strict=True):
            assert np.array_equal(actual, table[(start <= table["tick"]) & (table["tick"] < stop)])


def test_a_seek_in_either_direction_decodes_one_chunk(recorded_battle, monkeypatch):
    replay = open_replay(recorded_battle.replay)
    decode_frames = Mock(wraps=chunk_store.decode_frames)
    monkeypatch.setattr(chunk_store, "decode_frames", decode_frames)
    for seek_count, tick in enumerate([recorded_battle.ticks, 3, 610, 250], 1):
        assert replay.frame(tick).tick == tick
        assert decode_frames.call_count == seek_count


def test_a_large_battle_records_every_nth_tick_and_the_last(working_directory):
    replay = open_replay(record_skirmish(2500, max_ticks=200).replay)
    assert replay.ticks.tolist() == [*range(0, 200, 3), 200]
    assert replay.frame(5).tick == 3
    with pytest.raises(InputError, match="no tick 201"):
        replay.frame(201)


@pytest.mark.parametrize("seed", range(3))
def test_a_skirmish_takes_at_most_two_bytes_for_each_living_ship_and_frame(working_directory, seed):
    result = record_skirmish(100, seed=seed)
    assert Path(result.replay).stat().st_size <= 2 * result.ship_ticks


def test_any_flipped_bit_is_an_error(small_replay_path, working_directory):
    content = small_replay_path.read_bytes()
    for offset in [*range(60), *range(60, len(content) - 20, 23), *range(len(content) - 20, len(content))]:
        corrupted = bytearray(content)
        corrupted[offset] ^= 1 << offset % 8
        Path("corrupted").write_bytes(corrupted)
        with pytest.raises(ReplayError):
            open_replay("corrupted").validate_records()


def test_a_truncated_replay_is_readable_up_to_its_last_complete_chunk(small_replay_path, working_directory):
    content = small_replay_path.read_bytes()
    original = open_replay(small_replay_path)
    last_ticks = set()
    for size in range(0, len(content), 41):
        Path("truncated").write_bytes(content[:size])
        try:
            replay = open_replay("truncated")
        except ReplayError:
            assert not last_ticks
            continue
        assert replay.cut is True
        assert replay.result is None
        assert (replay.frame(replay.last_tick).x == original.frame(replay.last_tick).x).all()
        last_ticks.add(replay.last_tick)
    assert last_ticks == {*range(199, original.last_tick, 200), original.last_tick}
    assert fleetsim.verify("truncated").verdict == "cut"


def test_the_error_for_an_unreadable_file_names_the_file_and_the_cause(small_replay_path, working_directory):
    Path("newer").write_bytes(small_replay_path.read_bytes().replace(b"fleetsim-replay\x01", b"fleetsim-replay\x07"))
    Path("fleet").write_text('[[squadrons]]\nship = "corvette"')
    Path("empty").touch()
    expected_causes = {
        "newer": "format version 7",
        "fleet": "not a fleetsim replay",
        "empty": "empty",
        "missing": "No such",
        ".": "this is a directory",
    }
    for name, cause in expected_causes.items():
        with pytest.raises(ReplayError, match=f"^{name}: .*{cause}"):
            open_replay(name)


@pytest.mark.parametrize("changes", [{"winner_index": 2}, {"winners": (-1,)}, {"sides": ()}, {"ticks": 7}])
def test_a_result_that_is_inconsistent_with_the_header_is_an_error(working_directory, monkeypatch, changes):
    finish = ReplayWriter.finish
    monkeypatch.setattr(ReplayWriter, "finish", lambda writer, result: finish(writer, replace(result, **changes)))
    path = record_skirmish(4).replay
    with pytest.raises(ReplayError, match="damaged"):
        open_replay(path).validate_records()


def test_negative_and_positive_zero_have_the_same_encoding():
    def encode_collision(damage):
        id_columns = dict.fromkeys(("tick", "ship", "target"), np.array([0]))
        damage_columns = dict.fromkeys(("shield", "armor", "hull", "overkill"), np.array([damage]))
        return encode_table("collisions", [quantize_table("collisions", id_columns | damage_columns)])

    assert encode_collision(-0.0) == encode_collision(0.0)
