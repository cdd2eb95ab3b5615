from dataclasses import replace

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from support import strategies
from support.builders import make_beam, make_single_squadron_fleet, make_skirmish_fleet
from support.invariants import assert_replay_matches_result

import fleetsim

SMALL_FLEETS = [make_skirmish_fleet(5)] * 2


@given(strategies.matchups(), st.integers(0, 999))
def test_any_battle_has_a_replay_that_matches_its_result(tmp_path_factory, fleets, seed):
    result = fleetsim.simulate(*fleets, seed=seed, max_ticks=300, replay=tmp_path_factory.getbasetemp() / "any.msgpack")
    assert_replay_matches_result(result)
    alive_counts = [frame.alive.sum() for frame in fleetsim.open_replay(result).frames()]
    assert result.ship_ticks == sum(alive_counts[:-1])


@given(strategies.scenario_battles(), st.integers(0, 99))
def test_any_scenario_has_a_replay_that_matches_its_result_and_verifies(tmp_path_factory, battle, seed):
    fleets, scenario = battle
    path = tmp_path_factory.getbasetemp() / "scenario.msgpack"
    try:
        result = fleetsim.simulate(*fleets, scenario=scenario, seed=seed, replay=path)
    except fleetsim.InputError as error:
        assume("inside a rock" not in str(error))
        raise
    assert_replay_matches_result(result)
    assert fleetsim.verify(result).ok
    assert fleetsim.simulate(*fleets, scenario=scenario, seed=seed) == result
    assert fleetsim.report(result).note is None


def test_a_game_can_carry_its_survivors_from_one_battle_into_the_next():
    catalog = fleetsim.load_catalog({"ships": {"Gunboat": {"base": "corvette", "hull": 300}}})
    gunboats = {"squadrons": [{"name": "home", "ship": "Gunboat", "count": 4, "start_hull": [300, 250.5, 120.1, 300]}]}
    raiders = {"squadrons": [{"ship": "fighter", "count": 12}]}
    first = fleetsim.simulate(gunboats, raiders, catalog=catalog)
    assert [(ship.name, ship.ship) for ship in first.ships[3:5]] == [("home/4", "Gunboat"), ("fighter/1", "fighter")]
    hulls = [ship.hull for ship in first.ships if ship.side == 0 and ship.status != "destroyed"]
    assert 0 < sum(hulls) < 970
    survivors = {"squadrons": [{"ship": "Gunboat", "count": len(hulls), "start_hull": hulls}]}
    second = fleetsim.simulate(survivors, make_single_squadron_fleet(hull=1), catalog=catalog)
    assert [ship.hull for ship in second.ships[:-1]] == hulls


def test_duplicate_side_names_get_a_suffix():
    result = fleetsim.simulate(*["hammer"] * 3, max_ticks=1)
    assert [side.name for side in result.sides] == ["Hammer", "Hammer-2", "Hammer-3"]


def test_nothing_is_written_without_a_replay(working_directory):
    assert fleetsim.simulate(*SMALL_FLEETS).replay is None
    assert not list(working_directory.iterdir())


def test_a_replay_in_a_directory_is_named_after_its_battle_whatever_the_fleets_are_called(working_directory):
    fleets = [make_skirmish_fleet(5) | {"name": name} for name in ("../../Évil: $x^$", "///")]
    result = fleetsim.simulate(*fleets, replay="out/")
    assert [path.name for path in (working_directory / "out").iterdir()] == [
        f"évil-x-vs-fleet-{result.digest[:12]}.msgpack"
    ]


def test_without_overwrite_a_replay_replaces_only_a_replay(working_directory):
    path = working_directory / "notes"
    path.write_text("user text")
    with pytest.raises(fleetsim.InputError, match="this file exists"):
        fleetsim.simulate(*SMALL_FLEETS, replay="notes")
    assert path.read_text() == "user text"
    fleetsim.simulate(*SMALL_FLEETS, replay="notes", overwrite=True)
    assert fleetsim.simulate(*SMALL_FLEETS, seed=1, replay="notes") == fleetsim.open_replay("notes").result


def test_a_file_that_appears_during_the_battle_is_not_replaced(working_directory):
    path = working_directory / "a"
    result = fleetsim.simulate(*SMALL_FLEETS, replay="a", progress=lambda *_: path.write_text("user text"))
    assert (path.read_text(), result.replay, fleetsim.verify(result).ok) == ("user text", "a-new", True)


def test_a_replay_is_written_through_a_symlink(working_directory):
    (working_directory / "latest").symlink_to("target")
    assert fleetsim.simulate(*SMALL_FLEETS, replay="latest") == fleetsim.open_replay("target").result


def test_an_interrupted_battle_leaves_the_existing_replay_intact_and_no_other_file(working_directory):
    existing = fleetsim.simulate(*SMALL_FLEETS, replay="a.msgpack")

    def raise_interrupt(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fleetsim.simulate(
            make_skirmish_fleet(50), make_skirmish_fleet(50), replay="a.msgpack", progress=raise_interrupt
        )
    assert [fleetsim.open_replay(path).result for path in working_directory.iterdir()] == [existing]


@pytest.mark.parametrize(
    ("fleets", "options", "message"),
    [
        (["hammer"], {}, "from 2 to 8 fleets, not 1"),
        (["hammer"] * 9, {}, "from 2 to 8 fleets, not 9"),
        (["hammer"] * 2, {"seed": -1}, "seed: must be an integer"),
        (["hammer"] * 2, {"seed": 1.5}, "seed: must be an integer"),
        (["hammer"] * 2, {"max_ticks": 0}, "max_ticks: must be an integer"),
        (["hammer"] * 2, {"workers": 0}, "workers: must be an integer"),
        (["hammer"] * 2, {"replay": True}, "replay: must be a path"),
        (["hammer"] * 2, {"catalog": 3}, "catalog: must be a path"),
        (["hammer"] * 2, {"replay": "a.mp4"}, "export converts one to other formats"),
        (["hammer"] * 2, {"replay": "a" * 300}, "cannot write here"),
        ([make_single_squadron_fleet(count=300_000)] * 2, {}, "600,000 ships, over the limit"),
        (
            [make_single_squadron_fleet(make_beam(kind="gun", speed=1, reload=0.001))] * 2,
            {},
            "shots that could be in flight",
        ),
        (
            [make_single_squadron_fleet(count=9000, radius=9000, formation="line")] * 2,
            {},
            "from its center to its edge",
        ),
    ],
)
def test_an_invalid_argument_or_an_exceeded_limit_raises_an_input_error(fleets, options, message):
    with pytest.raises(fleetsim.InputError, match=message):
        fleetsim.simulate(*fleets, **options)


def test_result_equality_ignores_the_wall_time_and_the_replay_path(recorded_battle):
    assert replace(recorded_battle, wall_seconds=99, replay=None) == recorded_battle
    assert replace(recorded_battle, ticks=1) != recorded_battle
