"""`check` predicts the refusals of a battle, and gives no error for a fleet that some side accepts."""

import json

import pytest
from support.builders import make_beam, make_fleet, make_scenario, make_single_squadron_fleet, make_squadron
from typer.testing import CliRunner

import fleetsim
from fleetsim.battle.battle import Battle
from fleetsim.cli.app import app
from fleetsim.config.matchup import Matchup

SINGLE_SHIP = make_single_squadron_fleet()
WIDE_LINE = make_single_squadron_fleet(count=21, formation="line")  # 2,200 m wide
DESTROY_FLAG = [{"kind": "destroy", "ships": "flag"}]
PROTECT_FLAG = [{"kind": "protect", "ships": "flag"}]


def get_refusal(*fleets, scenario=None):
    """Return the error with which a battle is refused, or an empty string."""
    try:
        Battle(Matchup.from_sources(fleets, scenario=scenario))
    except fleetsim.InputError as error:
        return str(error)
    return ""


def add_scenario_squadron(scenario, **squadron_keys):
    scenario["sides"][0]["squadrons"] = [{"ship": "fighter"} | squadron_keys]
    return scenario


@pytest.mark.parametrize(
    ("document", "scenario", "message"),
    [
        (make_single_squadron_fleet(count=500_000), None, "500,001 ships, over the limit"),
        (
            make_single_squadron_fleet(make_beam(kind="gun", speed=1, reload=0.001)),
            None,
            "shots that could be in flight",
        ),
        (make_single_squadron_fleet(count=9000, radius=9000, formation="line"), None, "from its center to its edge"),
        (WIDE_LINE, make_scenario(("rock", -1000 + 990j, 90), ("rock", 1000 + 990j, 90)), "inside a rock"),
        (WIDE_LINE, make_scenario(arena_radius=1200), "outside the arena"),
        (WIDE_LINE, {"arena_radius": 1000}, "outside the arena"),
        (SINGLE_SHIP, make_scenario(objectives=(DESTROY_FLAG, DESTROY_FLAG)), "needs 1 of 'flag', and there are 0"),
        (
            make_single_squadron_fleet(name="flag", arrives=5),
            make_scenario(objectives=(PROTECT_FLAG, PROTECT_FLAG)),
            "cannot arrive late",
        ),
        (
            make_single_squadron_fleet(count=499_999),
            add_scenario_squadron(make_scenario()),
            "500,001 ships, over the limit",
        ),
    ],
)
def test_a_fleet_that_every_side_refuses_has_an_error(document, scenario, message):
    check = fleetsim.check(document, scenario=scenario)
    assert check.errors
    assert all(message in error.cause for error in check.errors)
    assert message in get_refusal(document, SINGLE_SHIP, scenario=scenario)
    assert message in get_refusal(SINGLE_SHIP, document, scenario=scenario)


@pytest.mark.parametrize(
    ("document", "opponent", "scenario", "message"),
    [
        (
            WIDE_LINE,
            SINGLE_SHIP,
            make_scenario(("rock", -1000 + 990j, 90)),
            "as side 1, some of its ships would start inside",
        ),
        (
            SINGLE_SHIP,
            make_single_squadron_fleet(name="flag"),
            make_scenario(objectives=(PROTECT_FLAG, ())),
            "as side 1, in the scenario's sides[1]",
        ),
    ],
)
def test_a_fleet_that_is_accepted_on_another_side_has_a_warning(document, opponent, scenario, message):
    check = fleetsim.check(document, scenario=scenario)
    [warning] = check.warnings
    assert check.ok
    assert warning.cause.startswith(message)
    assert get_refusal(document, document, scenario=scenario)
    assert not get_refusal(opponent, document, scenario=scenario)


def make_scenario_without_sides(position, radius):
    return {"terrain": make_scenario(("rock", position, radius))["terrain"]}


@pytest.mark.parametrize("fleet", ["hammer", "hornets", SINGLE_SHIP, WIDE_LINE])
@pytest.mark.parametrize(("position", "radius"), [(0, 3000), (0, 700), (0, 100), (-500, 90), (500, 90)])
def test_without_sides_a_fleet_has_an_error_exactly_if_it_is_refused_against_itself(fleet, position, radius):
    scenario = make_scenario_without_sides(position, radius)
    errors = fleetsim.check(fleet, scenario=scenario).errors
    assert bool(errors) == bool(get_refusal(fleet, fleet, scenario=scenario))
    assert all(error.cause.startswith("even against itself, some of its ships would start inside") for error in errors)


def test_a_scenario_whose_rock_only_more_fleets_avoid_has_a_warning():
    scenario = make_scenario_without_sides(0, 3000)
    check = fleetsim.check(scenario)
    [warning] = check.warnings
    assert check.ok
    assert warning.cause.startswith("in a duel, a fleet of one ship would start inside a rock")
    assert not get_refusal(*[make_single_squadron_fleet(make_beam(range=3000))] * 8, scenario=scenario)


def test_a_scenario_whose_arena_is_inside_a_rock_has_an_error():
    [error] = fleetsim.check(make_scenario_without_sides(0, 3000) | {"arena_radius": 2500}).errors
    assert "inside a rock" in error.cause


def test_an_objective_that_an_ally_can_supply_is_not_a_fault():
    sides = [{"position": [0, 900 * index], "team": "ab"[index % 2], "objectives": PROTECT_FLAG} for index in range(4)]
    check = fleetsim.check(SINGLE_SHIP, scenario={"sides": sides})
    assert check.errors == check.warnings == ()
    assert not get_refusal(
        SINGLE_SHIP,
        SINGLE_SHIP,
        make_single_squadron_fleet(name="flag"),
        make_single_squadron_fleet(name="flag"),
        scenario={"sides": sides},
    )


def test_check_and_battle_report_all_refusals_together():
    document = make_fleet(make_squadron(make_beam(kind="gun", speed=1, reload=0.001), count=21, formation="line"))
    scenario = make_scenario(("rock", -1000, 90), ("rock", 1000, 90), arena_radius=1200, objectives=[PROTECT_FLAG] * 2)
    check_output = "\n".join(map(str, fleetsim.check(document, scenario=scenario).errors))
    refusal = get_refusal(document, document, scenario=scenario)
    for message in ("shots that could be", "outside the arena", "terrain[1]", "terrain[2]", "needs 1 of 'flag'"):
        assert message in check_output
        assert message in refusal


@pytest.mark.parametrize(
    ("scenario", "expected_key", "message"),
    [
        (make_scenario(("rock", 1000, 90)), "sides[2].position", "inside a rock (terrain[1])"),
        (
            make_scenario(arena_radius=500) | {"sides": [{"position": [0, 0]}, {"position": [600, 0]}]},
            "sides[2].position",
            "outside",
        ),
        (
            add_scenario_squadron(make_scenario(("rock", -1000 + 500j, 90)), position=[0, 500]),
            "sides[1].squadrons",
            "inside a rock",
        ),
        (
            add_scenario_squadron(make_scenario(objectives=([PROTECT_FLAG[0] | {"count": 2}], ())), name="flag"),
            "sides[1]",
            "needs 2 of 'flag', and there are 1",
        ),
    ],
)
def test_a_scenario_that_refuses_single_ships_has_an_error(scenario, expected_key, message):
    [error] = fleetsim.check(scenario).errors
    assert error.key == expected_key
    assert message in error.cause
    assert message in get_refusal(SINGLE_SHIP, SINGLE_SHIP, scenario=scenario)


def test_a_scenario_may_leave_an_objectives_ships_to_the_fleets():
    check = fleetsim.check(make_scenario(objectives=(PROTECT_FLAG, ())))
    assert check.errors == check.warnings == ()


def test_the_command_fails_if_its_scenario_has_a_side_inside_a_rock(working_directory):
    (working_directory / "rock.json").write_text(json.dumps(make_scenario(("rock", -1000, 300))))
    result = CliRunner().invoke(app, ["check", "hammer", "--scenario", "rock.json"])
    assert result.exit_code == 2
    assert "rock.json: sides[1].position: a fleet of one ship would start inside a rock" in result.stderr


def test_too_many_weapon_and_class_pairs_are_refused_before_their_table_is_built():
    names = [f"n{index}" for index in range(1000)]
    document = {
        "weapons": {name: {"base": "laser"} for name in names},
        "ships": {name: {"base": "fighter", "weapons": name} for name in names},
        "squadrons": [{"ship": name} for name in names],
    }
    sides = [{"position": [9000 * index, 0], "squadrons": [{"ship": "fighter"}]} for index in range(8)]
    refusal = get_refusal(*[fleetsim.load_fleet(document)] * 8, scenario={"sides": sides})
    assert "64,128,064 pairs of a weapon and a class, over the limit of 64,000,000" in refusal
