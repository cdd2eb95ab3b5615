"""Save files: durability, corruption, stored replays, stored keys and migration."""

import errno
import os
import shutil
import stat
import subprocess
import sys
import tracemalloc
from dataclasses import dataclass
from pathlib import Path

import msgpack
import pytest
from typer.testing import CliRunner

import fleetsim
from fleetsim import InputError
from fleetsim.battle.battle import Battle
from fleetsim.campaign import resolvers
from fleetsim.campaign.save import format_1, format_2, journal, schema
from fleetsim.campaign.save.codecs import StoredKey, decode_value, define_map
from fleetsim.campaign.save.format_1 import SaveRecordKind
from fleetsim.campaign.save.journal import SYNC_MARKER
from fleetsim.campaign.save.locking import try_lock_file
from fleetsim.cli.app import app

FORMAT_1_FIXTURE = Path(__file__).with_name("version_1.save")
FORMAT_2_FIXTURE = Path(__file__).with_name("version_2.save")
FORMAT_2_OPTIONS = {"players": ["admiral", "colony"], "size": (16, 12), "seed": 1}
FORMAT_2_DIGEST = "2c2b84a6a50c463a"  # at turn 6, as fleetsim 0.1.0 gives it in format 1


@pytest.fixture
def format_1_path(working_directory):
    return Path(shutil.copyfile(FORMAT_1_FIXTURE, "game.save"))


@pytest.fixture
def format_2_path(working_directory):
    return Path(shutil.copyfile(FORMAT_2_FIXTURE, "game.save"))


@pytest.fixture(params=[FORMAT_1_FIXTURE, FORMAT_2_FIXTURE], ids=["format_1", "format_2"])
def save_path(request, working_directory):
    return Path(shutil.copyfile(request.param, "game.save"))


def patch_rules_version(monkeypatch):
    """Increment the rules version, and change the outcome of every fight."""
    monkeypatch.setattr("fleetsim.version.RULES", fleetsim.version.RULES + 1)
    monkeypatch.setattr(resolvers, "MAX_FIGHT_TICKS", 3)


def disable_simulation(monkeypatch):
    monkeypatch.setattr(Battle, "__init__", lambda *_: pytest.fail("a battle was simulated"))


def find_entry_ends(content):
    """Return the offset of each entry's sync marker: the header's, turn 0's, and so on."""
    return [offset for offset in range(len(content)) if content.startswith(SYNC_MARKER, offset)]


def find_sections(path, turn_number):
    with path.open("rb") as file:
        return fleetsim.open_campaign(path)._save._store.journal.read_table(file, turn_number + 1)


def toggle_bit(content, offset):
    return content[:offset] + bytes([content[offset] ^ 4]) + content[offset + 1 :]


def test_format_2_fixture_opens_and_resumes(format_2_path):
    campaign = fleetsim.open_campaign(format_2_path)
    assert (campaign.turn, campaign.summary().digest) == (6, FORMAT_2_DIGEST)
    assert [turn.number for turn in campaign.history()] == [*range(7)]
    assert len(campaign.fights()) == campaign.summary().battles > 1
    assert campaign.run(2).turn == fleetsim.open_campaign(format_2_path).turn == 8


def test_turn_is_appended_and_synced_before_its_marker(format_2_path, monkeypatch):
    original_content = format_2_path.read_bytes()
    synced_contents = []
    monkeypatch.setattr(os, "fsync", lambda _: synced_contents.append(format_2_path.read_bytes()))
    with format_2_path.open("rb") as file:
        fleetsim.open_campaign(format_2_path).play()
        content = file.read()  # through the old handle, which a replaced file would not reach
    assert content.startswith(original_content)
    assert synced_contents == [content.removesuffix(SYNC_MARKER)]


def test_truncation_at_any_byte_leaves_the_last_complete_turn(format_2_path):
    content = format_2_path.read_bytes()
    entry_ends = find_entry_ends(content)[1:]
    boundary_lengths = [end + delta for end in entry_ends[-3:-1] for delta in range(-2, 70)]
    for length in [*range(entry_ends[0], len(content), 211), *boundary_lengths]:
        format_2_path.write_bytes(content[:length])
        assert fleetsim.open_campaign(format_2_path).turn == sum(end <= length for end in entry_ends) - 1


@pytest.mark.parametrize("fault", ["truncated", "zero_filled", "hole", "stale_data", "no_marker", "zeroed_marker"])
def test_interrupted_append_is_overwritten_by_the_next_turn(format_2_path, fault, caplog):
    campaign = fleetsim.open_campaign(format_2_path)
    start_offset = format_2_path.stat().st_size
    campaign.play()
    entry = format_2_path.read_bytes()[start_offset : -len(SYNC_MARKER)]
    expected_summary = campaign.run(1)
    expected_content = format_2_path.read_bytes()
    tail, expected_turn = {
        "truncated": (entry[:-1], 6),
        "zero_filled": (bytes(5 * len(entry)), 6),
        "hole": (entry[:-200] + bytes(100) + entry[-100:], 6),
        "stale_data": (entry[::-1], 6),
        "no_marker": (entry, 7),
        "zeroed_marker": (entry + bytes(len(SYNC_MARKER)), 7),
    }[fault]
    format_2_path.write_bytes(expected_content[:start_offset] + tail)
    campaign = fleetsim.open_campaign(format_2_path)
    assert campaign.turn == expected_turn
    assert ("turn 7 was not saved completely" in caplog.text) == (expected_turn == 6)
    assert campaign.run(8 - expected_turn) == expected_summary
    assert format_2_path.read_bytes() == expected_content


def test_corruption_of_any_turn_is_reported(format_2_path):
    content = format_2_path.read_bytes()
    entry_ends = find_entry_ends(content)
    table_offsets = [end + len(SYNC_MARKER) + delta for end in entry_ends[:-1] for delta in range(32)]
    marker_offsets = {end + delta for end in entry_ends for delta in range(len(SYNC_MARKER))}

    def read_all_replays():
        campaign = fleetsim.open_campaign(format_2_path)
        for fight in campaign.fights():
            campaign._save.read_replay(fight)

    for offset in {*range(40), *range(40, len(content), 173), *table_offsets} - marker_offsets:
        format_2_path.write_bytes(toggle_bit(content, offset))
        with pytest.raises(InputError, match=r"game\.save"):
            read_all_replays()


@pytest.mark.parametrize("fault", ["deleted_byte", "zeroed_block", "deleted_turn"])
def test_lost_data_before_the_last_turn_is_reported(format_2_path, fault, monkeypatch):
    monkeypatch.setattr(journal, "SEARCH_BLOCK_BYTES", 7)  # so that every marker spans blocks
    content = format_2_path.read_bytes()
    start, end = find_entry_ends(content)[3:5]
    middle = {"deleted_byte": content[start + 1 : end], "zeroed_block": bytes(end - start), "deleted_turn": b""}[fault]
    format_2_path.write_bytes(content[:start] + middle + content[end:])
    with pytest.raises(InputError, match=r"game\.save: the save is damaged: the data at byte"):
        fleetsim.open_campaign(format_2_path)


def test_corrupt_replay_affects_only_its_fight(format_2_path):
    first_fight, *other_fights = fleetsim.open_campaign(format_2_path).fights()
    section = find_sections(format_2_path, first_fight.turn)[format_2.FIRST_REPLAY_SECTION]
    format_2_path.write_bytes(toggle_bit(format_2_path.read_bytes(), section.offset + section.length // 2))
    campaign = fleetsim.open_campaign(format_2_path)
    campaign.play()
    assert campaign.refight(other_fights[0], "fight.msgpack").digest == other_fights[0].digest
    with pytest.raises(InputError, match="the save is damaged"):
        campaign.refight(first_fight, "fight.msgpack")


def test_full_disk_loses_only_the_current_turn(save_path, monkeypatch):
    def raise_disk_full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    original_content = save_path.read_bytes()
    campaign = fleetsim.open_campaign(save_path)
    summary = campaign.summary()
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", raise_disk_full)
        with pytest.raises(OSError, match=r"game\.save: cannot write it: No space left"):
            campaign.play()
    assert (save_path.read_bytes(), campaign.summary(), os.listdir()) == (original_content, summary, ["game.save"])
    assert campaign.run(1) == fleetsim.open_campaign(save_path).summary()


def test_read_only_save_is_rejected_before_orders_are_requested(save_path):
    class FailingPlayer:
        def orders(self, view):
            pytest.fail("the turn was started")

    save_path.chmod(0o444)
    campaign = fleetsim.open_campaign(save_path)
    with pytest.raises(InputError, match=r"game\.save: this save is read-only"):
        campaign.play(players={0: FailingPlayer()})
    assert campaign.refight(campaign.get_fight(1), "fight.msgpack").ticks > 0


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes and links")
def test_mode_and_symbolic_link_are_preserved(save_path):
    save_path.chmod(0o600)
    Path("link.save").symlink_to(save_path)
    summary = fleetsim.open_campaign("link.save").run(2)
    assert stat.S_IMODE(save_path.stat().st_mode) == 0o600
    assert fleetsim.open_campaign(save_path).summary() == summary


def test_locked_save_is_not_written(save_path):
    original_content = save_path.read_bytes()
    with save_path.open("r+b") as file:
        assert try_lock_file(file)
        with pytest.raises(InputError, match="another run is writing"):
            fleetsim.open_campaign(save_path).play()
    assert save_path.read_bytes() == original_content


def test_turn_saved_by_another_run_during_a_turn_is_kept(save_path):
    class RacingPlayer:
        def orders(self, view):
            self.summary = fleetsim.open_campaign(save_path).run(1)
            return {}

    player = RacingPlayer()
    with pytest.raises(InputError, match="changed by another run"):
        fleetsim.open_campaign(save_path).play(players={0: player})
    assert fleetsim.open_campaign(save_path).summary() == player.summary


def test_replaced_save_is_neither_read_nor_appended_to(format_2_path):
    campaign = fleetsim.open_campaign(format_2_path)
    fleetsim.new_campaign(format_2_path, sides=2, size=(16, 12), overwrite=True).run(6)
    for operation in (campaign.fights, campaign.play):
        with pytest.raises(InputError, match="changed by another run"):
            operation()


def test_concurrent_processes_leave_a_valid_save(working_directory):
    options = {"sides": 2, "size": (20, 16), "turn_limit": 40}
    fleetsim.new_campaign("expected.save", **options).run()
    fleetsim.new_campaign("game.save", **options)
    script = """
import contextlib, fleetsim
while not (campaign := fleetsim.open_campaign("game.save")).is_over:
    with contextlib.suppress(fleetsim.InputError):
        campaign.play()
"""
    processes = [subprocess.Popen([sys.executable, "-c", script]) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    assert Path("game.save").read_bytes() == Path("expected.save").read_bytes()


def test_opening_and_playing_do_not_load_replays(working_directory, monkeypatch):
    replay_size = 2**22
    with monkeypatch.context() as patch:
        patch.setattr(
            "fleetsim.campaign.session.record_fight",
            lambda *args: (resolvers.simulate_fight(*args), bytes(replay_size)),
        )
        assert fleetsim.new_campaign("game.save", **FORMAT_2_OPTIONS).run(6).battles > 1
    tracemalloc.start()
    try:
        campaign = fleetsim.open_campaign("game.save")
        campaign.fights()
        campaign.play({0: {}, 1: {}})
        assert tracemalloc.get_traced_memory()[1] < replay_size
    finally:
        tracemalloc.stop()


def test_states_between_keyframes_are_stored_as_deltas(working_directory):
    interval = format_2.KEYFRAME_INTERVAL_TURNS
    fleetsim.new_campaign("game.save", players=["admiral"] * 2, size=(20, 16)).run(interval + 1)
    keyframe = find_sections(Path("game.save"), interval)[format_2.STATE_SECTION]
    delta = find_sections(Path("game.save"), interval + 1)[format_2.STATE_SECTION]
    assert delta.length < keyframe.length / 2


def test_stored_replay_is_the_replay_that_simulate_records(working_directory):
    campaign = fleetsim.new_campaign("game.save", **FORMAT_2_OPTIONS)
    in_memory = fleetsim.new_campaign(**FORMAT_2_OPTIONS)
    assert campaign.run(6) == in_memory.run(6)
    for fight in campaign.fights():
        stored = campaign.refight(fight, "stored/")
        simulated = in_memory.refight(fight, "simulated/")
        assert (stored, Path(stored.replay).name) == (simulated, Path(simulated.replay).name)
        assert Path(stored.replay).read_bytes() == Path(simulated.replay).read_bytes()
        assert fleetsim.verify(stored).ok


@pytest.mark.parametrize(("name", "message"), [("game.save", "this file exists"), ("a.mp4", r"is a \.msgpack file")])
def test_stored_replay_is_not_written_over_another_kind_of_file(format_2_path, name, message):
    campaign = fleetsim.open_campaign(format_2_path)
    with pytest.raises(InputError, match=message):
        campaign.refight(campaign.get_fight(1), name)
    assert (os.listdir(), format_2_path.read_bytes()) == (["game.save"], FORMAT_2_FIXTURE.read_bytes())


def test_stored_replays_survive_a_change_of_rules(format_2_path, monkeypatch):
    patch_rules_version(monkeypatch)
    campaign = fleetsim.open_campaign(format_2_path)
    old_fight_count = len(campaign.fights())
    campaign.run(8)
    assert len(campaign.fights()) > old_fight_count
    disable_simulation(monkeypatch)
    for fight in campaign.fights():
        result = campaign.refight(fight, "fight.msgpack")
        assert (result.digest, result.winner_index == 0) == (fight.digest, fight.won)


def test_watch_numbers_stored_replays_within_the_fog(working_directory, monkeypatch):
    campaign = fleetsim.new_campaign("game.save", players=["admiral", "human"], size=(16, 12), seed=1)
    campaign.run(8, autopilot=True)
    visible_fights = campaign.fights(1)
    assert 0 < len(visible_fights) < len(campaign.fights())
    disable_simulation(monkeypatch)
    command = ["campaign", "watch", "game.save", "--out", "fight.msgpack", "--fight"]
    for fight_number, fight in enumerate(visible_fights, 1):
        assert CliRunner().invoke(app, [*command, str(fight_number)]).exit_code == 0
        assert fleetsim.open_replay("fight.msgpack").result.digest == fight.digest
    assert CliRunner().invoke(app, [*command, str(len(visible_fights) + 1)]).exit_code != 0


def test_reading_format_1_does_not_migrate_it(format_1_path):
    campaign = fleetsim.open_campaign(format_1_path)
    campaign.run(0)
    campaign.refight(campaign.get_fight(1), "fight.msgpack")
    assert format_1_path.read_bytes() == FORMAT_1_FIXTURE.read_bytes()


def test_migration_keeps_the_history_and_only_later_fights_have_replays(format_1_path, monkeypatch):
    campaign = fleetsim.open_campaign(format_1_path)
    history = [*campaign.history()]
    old_fights = campaign.fights()
    while campaign.fights() == old_fights:
        campaign.play()
    assert format_1_path.read_bytes().startswith(format_2.SIGNATURE)
    disable_simulation(monkeypatch)
    migrated = fleetsim.open_campaign(format_1_path)
    assert (migrated.summary(), [*migrated.history()][: len(history)]) == (campaign.summary(), history)
    assert {migrated._save.read_replay(fight) for fight in old_fights} == {b""}
    new_fights = migrated.fights()[len(old_fights) :]
    assert {migrated.refight(fight, "fight.msgpack").digest == fight.digest for fight in new_fights} == {True}


def test_migration_is_logged_once(format_1_path, caplog):
    fleetsim.open_campaign(format_1_path).run(2)
    assert caplog.messages == ["Converted game.save to save format 2, so fleetsim 0.1.0 can no longer read it."]


def test_interrupted_migration_leaves_the_format_1_file(format_1_path, monkeypatch):
    write_turn = format_2.Format2Store.write_turn

    def write_turn_and_interrupt(*arguments, **options):
        write_turn(*arguments, **options)
        raise KeyboardInterrupt

    monkeypatch.setattr(format_2.Format2Store, "write_turn", write_turn_and_interrupt)
    with pytest.raises(KeyboardInterrupt):
        fleetsim.open_campaign(format_1_path).play()
    assert (os.listdir(), format_1_path.read_bytes()) == (["game.save"], FORMAT_1_FIXTURE.read_bytes())


@pytest.mark.parametrize("turn_count", [0, 2], ids=["unmigrated", "migrated"])
def test_format_1_fight_is_resimulated_with_a_label(format_1_path, caplog, turn_count):
    stored_fights = fleetsim.open_campaign(format_1_path).fights()
    assert fleetsim.open_campaign(format_1_path).run(turn_count).turn == 25 + turn_count
    campaign = fleetsim.open_campaign(format_1_path)
    assert campaign.fights()[: len(stored_fights)] == stored_fights
    fight = next(fight for fight in stored_fights if fight.won)
    result = campaign.refight(fight, "fight.msgpack")
    attacker_name = campaign.config.side_names[fight.attacker.side]
    assert result.digest != fight.digest
    assert fleetsim.open_replay(result).header.sides[0] == f"{attacker_name} (had won; re-simulated)"
    assert f"re-simulated under rules {fleetsim.version.RULES}. Stored outcome: {attacker_name} beat" in caplog.text


def rewrite_format_1(path, kind, edit):
    """Call `edit` on each record of that `kind`, and write the file again with valid checksums."""
    container = format_1.CONTAINER
    with path.open("rb") as file:
        locations = list(container.scan_records(file))
        records = [(record_kind, container.read_record(file, offset, record_kind)) for offset, record_kind in locations]
    with path.open("r+b") as file:
        file.truncate(file.seek(container.first_record_offset))
        for record_kind, record in records:
            if record_kind == kind:
                edit(record)
            container.write_record(file, record_kind, record)


@pytest.mark.parametrize(
    ("kind", "edit", "message"),
    [
        (SaveRecordKind.STATE, lambda state: state["sides"][0].pop("credits"), "`sides.0.credits` is missing"),
        (SaveRecordKind.STATE, lambda state: state["sides"][1].update(total=1), "`sides.1.total` is an unknown key"),
        (SaveRecordKind.STATE, lambda state: state.update(battles="many"), "`battles` is invalid"),
        (SaveRecordKind.TURN, lambda turn: turn.pop("number"), "`number` is missing"),
        (SaveRecordKind.HEADER, lambda header: header.pop("rules"), "`rules` is missing"),
        (SaveRecordKind.HEADER, lambda header: header["map"].pop("turn_limit"), "`map.turn_limit` is missing"),
        (
            SaveRecordKind.HEADER,
            lambda header: header["map"]["ships"]["fighter"].pop("armor"),
            "`ships.armor` is missing",
        ),
        (SaveRecordKind.HEADER, lambda header: header["map"].update(sides=3), "`map` does not have the structure"),
    ],
)
def test_format_1_rejects_missing_and_unknown_keys(format_1_path, kind, edit, message):
    rewrite_format_1(format_1_path, kind, edit)
    with pytest.raises(InputError, match=rf"game\.save: the save is damaged: {message}"):
        fleetsim.open_campaign(format_1_path).fights()


def iterate_records(stored, is_record=True):
    """Yield each nested map whose keys are field keys, and not the names of classes, worlds or forces."""
    if isinstance(stored, dict):
        if is_record:
            yield stored
        for key, value in [*stored.items()]:
            is_name_map = is_record and isinstance(value, dict) and key not in ("order", "rest")
            yield from iterate_records(value, not is_name_map)
    elif isinstance(stored, list):
        for item in stored:
            yield from iterate_records(item)


def test_format_2_requires_every_key():
    campaign = fleetsim.open_campaign(FORMAT_2_FIXTURE)
    checked_keys = set()
    values = [(schema.STATE, campaign._save.read_state()), (schema.TURN, [*campaign.history()][1])]
    for codec, value in values:
        stored = msgpack.unpackb(msgpack.packb(codec.encode(value, False)))
        for record in iterate_records(stored):
            for key in [*record]:
                removed_value = record.pop(key)
                with pytest.raises(InputError, match=f"{key}` is missing"):
                    decode_value(codec, stored)
                record[key] = removed_value
                checked_keys.add(key)
    assert checked_keys >= {"earned", "destroyed", "repeats", "odds", "repeat", "pacts", "ending", "tracks"}


def test_stored_keys_are_independent_of_attribute_names():
    @dataclass
    class Treasury:
        total_income: int = 0

    codec = define_map(Treasury, total_income=StoredKey("earned", schema.INT, 0))
    assert decode_value(codec, {"earned": 3520}) == Treasury(3520)
    assert codec.encode(Treasury(3520), False) == {"earned": 3520}
    with pytest.raises(TypeError, match="does not match its fields"):
        define_map(Treasury, earned=StoredKey("earned", schema.INT, 0))


def test_save_includes_its_class_definitions(working_directory):
    catalog_path = working_directory / "game.toml"
    catalog_path.write_text('[ships.Cutter]\nbase = "corvette"\nhull = 500\n')
    expected = fleetsim.new_campaign(catalog="game.toml", size=(16, 12), sides=2).run(40)
    fleetsim.new_campaign("game.save", catalog="game.toml", size=(16, 12), sides=2)
    catalog_path.unlink()
    assert fleetsim.open_campaign("game.save").run(40) == expected
    assert "Cutter" in {row.ship for side in expected.sides for row in side.classes}


def test_format_1_fixture_opens_and_resumes(format_1_path):
    campaign = fleetsim.open_campaign(format_1_path)
    assert (campaign.turn, len(list(campaign.history()))) == (25, 26)
    assert campaign.config.side_names == ["Hegemony", "League", "Syndicate"]
    assert len(campaign.fights()) == campaign.summary().battles > 0
    assert campaign.view(0).memory["governors"]
    assert campaign.run(3).turn == 28


def test_format_1_corruption_or_truncation_at_any_byte_is_reported(format_1_path):
    content = format_1_path.read_bytes()
    for offset in [*range(60), *range(60, len(content), 97), len(content) - 1]:
        for damaged_content in (content[:offset], toggle_bit(content, offset)):
            format_1_path.write_bytes(damaged_content)
            with pytest.raises(InputError, match=r"game\.save"):
                fleetsim.open_campaign(format_1_path)


def test_newer_format_version_is_rejected(format_1_path):
    format_1_path.write_bytes(format_1_path.read_bytes().replace(b"campaign\x01", b"campaign\x03", 1))
    with pytest.raises(InputError, match="format version 3; upgrade"):
        fleetsim.open_campaign(format_1_path)


@pytest.mark.parametrize(
    ("field", "value"), [("side", 7), ("position", (99, 0)), ("governor", "Nowhere"), ("ships", ())]
)
def test_inconsistent_state_with_valid_checksums_is_rejected(working_directory, field, value):
    campaign = fleetsim.new_campaign("game.save")
    state = campaign._save.read_state()
    state.turn += 1
    setattr(state.forces[0], field, value)
    campaign._save.append_turn(campaign._context.record, state)
    with pytest.raises(InputError, match="its contents are inconsistent"):
        fleetsim.open_campaign("game.save")


def test_save_is_not_overwritten_by_a_new_campaign_or_a_second_run(working_directory):
    first = fleetsim.new_campaign("game.save")
    second = fleetsim.open_campaign("game.save")
    with pytest.raises(InputError, match="this file exists"):
        fleetsim.new_campaign("game.save")
    first.run(2)
    with pytest.raises(InputError, match="changed by another run"):
        second.run(1)
    assert fleetsim.open_campaign("game.save").turn == 2


def test_opening_the_wrong_file_type_names_the_actual_type(recorded_battle):
    with pytest.raises(InputError, match="this is a replay"):
        fleetsim.open_campaign(recorded_battle.replay)
    for open_other_type in (fleetsim.open_replay, fleetsim.load_fleet):
        with pytest.raises(InputError, match="save"):
            open_other_type(FORMAT_1_FIXTURE)
