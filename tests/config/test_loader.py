"""Fleets load from TOML, JSON and dicts, and each error names its location and cause."""

import json

import pytest
from hypothesis import given
from support import strategies

from fleetsim import InputError, load_catalog, load_fleet

VALID_TOML = """\
name = "Wolves"

[weapons.lance]
damage = 12
range = 300
reload = 1.5
kind = "point_defense"

[ships.raider]
base = "corvette"
shield_regen = 3
weapons = ["lance"]

[profiles.hunter.weights]
shields_down = 2
"enemy.hull" = -0.1

[[squadrons]]
ship = "raider"
count = 12
profile = "hunter"
"""


def write_and_load_fleet(directory, content, name="fleet.toml"):
    (directory / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_fleet(name)


def test_the_smallest_fleet_is_a_squadron_of_a_built_in_class(working_directory):
    fleet = write_and_load_fleet(working_directory, '[[squadrons]]\nship = "corvette"\ncount = 12', "my fleet é.toml")
    [squadron] = fleet.squadrons
    assert (fleet.name, fleet.ship_count, fleet.cost) == ("my fleet é", 12, 12 * load_catalog().ships["corvette"].cost)
    assert (squadron.name, squadron.profile, squadron.formation) == ("corvette", "balanced", "block")


@pytest.mark.parametrize(
    ("original", "replacement"),
    [
        ("name =", "\ufeffname ="),
        ("\n", "\r\n"),
        ("\n", "\r"),
        (" = ", "\t=\t"),
        ("\n", "  \n"),
        ("count = 12", 'COUNT = "12"'),
        ("count = 12", "count = 12.0"),
        ("[[squadrons]]", "[[Squadrons]]"),
        ('ship = "raider"', 'ship = "Raider "'),
        ("shield_regen", "shield-regen"),
        ("point_defense", "Point-Defense"),
        ('["lance"]', '"LANCE"'),
        ('"enemy.hull"', "enemy.hull"),
        ("= -0.1", '= "-0.1"'),
    ],
)
def test_an_alternative_spelling_loads_as_the_same_fleet(working_directory, original, replacement):
    assert original in VALID_TOML
    assert write_and_load_fleet(working_directory, VALID_TOML.replace(original, replacement)) == write_and_load_fleet(
        working_directory, VALID_TOML
    )


@pytest.mark.parametrize(
    ("original", "replacement", "message"),
    [
        ("count =", "cuont =", "squadrons[1].cuont: unknown key; did you mean 'count'?"),
        ("name =", "nmae =", "nmae: unknown key; did you mean 'name'?"),
        (
            'ship = "raider"',
            'ship = "raidr"',
            "squadrons[1].ship: there is no ship class 'raidr'; did you mean 'raider'?",
        ),
        ('["lance"]', '["lanc"]', "ships.raider.weapons: there is no weapon 'lanc'; did you mean 'lance'?"),
        ('"corvette"', '"corvete"', "ships.raider.base: there is no ship class 'corvete'; did you mean 'corvette'?"),
        ('"point_defense"', '"misile"', "weapons.lance.kind: cannot be 'misile'; did you mean 'missile'?"),
        (
            "shields_down",
            "shield_down",
            "profiles.hunter.weights.shield_down: there is no term 'shield_down'; did you mean",
        ),
        ("damage = 12\n", "", "weapons.lance.damage: is required"),
        ("damage = 12", "damage = -1", "weapons.lance.damage: must be at least 0, not -1"),
        ("damage = 12", "damage = nan", "weapons.lance.damage: must be a finite number, not nan"),
        ("damage = 12", "damage = true", "weapons.lance.damage: must be a number, not true"),
        (
            "damage = 12",
            "damage = 12\nspeed = 50",
            "weapons.lance: a point_defense hits instantly, so it has no speed",
        ),
        ("= -0.1", "= inf", 'profiles.hunter.weights."enemy.hull": must be a finite number'),
        ("count = 12", "count = 2.5", "squadrons[1].count: must be a whole number, not 2.5"),
        ("count = 12", "count = 99999999999", "squadrons[1].count: must be at most 500,000"),
        ("count = 12", "count = 12\nCount = 3", "squadrons[1].Count: repeats 'count'"),
        ("count = 12", "count = 12\ncount = 3", "line 21: the key 'count' is repeated"),
        ("count = 12", "count = 2\nstart_hull = [1, 2, 3]", "squadrons[1]: start_hull has 3 numbers, but count is 2"),
        (
            "count = 12",
            "start_hull = 500",
            "squadrons[1].start_hull: must be at most 110, the hull of 'raider', not 500",
        ),
        ("count = 12", "position = [1]", "squadrons[1].position: must be two numbers"),
        ("= -0.1", "= -0.1\nenemy.hull = 1", "profiles.hunter.weights.\"enemy.hull\": repeats 'enemy.hull'"),
        ("[[squadrons]]", "[squadrons]", "squadrons: must be a list; start each squadron with [[squadrons]]"),
        (
            "[ships.raider]",
            "[[ships.raider]]",
            "ships.raider: must be a table of keys and values, written with one pair",
        ),
        ("reload = 1.5", "reload = 1,5", "line 6: write a decimal with a point, not a comma"),
        ("reload = 1.5", 'reload = "1,5"', "weapons.lance.reload: must be a number with a decimal point and no comma"),
        ("range = 300", "range = 300m", "line 5: write the number without a unit"),
        ('"Wolves"', "“Wolves”", "line 1: use straight quotes"),
        ('"Wolves"', "Wolves", "line 1: put text in quotes"),
        ("shields_down", "distance < 300", "line 15: put this key in quotes"),
        ('base = "corvette"', 'base = "raider"', "ships.raider.base: the bases form a cycle: raider → raider"),
        (
            'base = "corvette"',
            'base = "b"\n[ships.b]\nbase = "raider"',
            "ships.b.base: the bases form a cycle: raider → b → raider",
        ),
    ],
)
def test_an_error_reports_its_file_key_cause_and_fix(working_directory, original, replacement, message):
    assert original in VALID_TOML
    with pytest.raises(InputError) as raised:
        write_and_load_fleet(working_directory, VALID_TOML.replace(original, replacement))
    assert str(raised.value).startswith(f"fleet.toml: {message}")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.toml", " \n", "the file is empty"),
        ("a.toml", "# nothing", "a fleet needs at least one"),
        ("a.toml", VALID_TOML.encode("utf-16"), "save the file as UTF-8"),
        ("a.toml", "a = " + "[" * 5000, "nested"),
        ("a.json", "[]", "must be a table"),
        ("a.json", "[" * 200_000, "nested too deeply"),
        ("a.json", '{"name": "a",\n}', "line 1: not valid JSON"),
        ("a.json", '{"name": "a", "name": "b"}', "the key 'name' is repeated"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_file_that_is_not_a_fleet_is_rejected_with_the_cause(working_directory, name, content, message):
    with pytest.raises(InputError, match=message):
        write_and_load_fleet(working_directory, content, name)


def test_an_invalid_source_is_rejected_with_the_cause(working_directory, recorded_battle):
    (working_directory / "mine.toml").write_text(VALID_TOML)
    for source, message in {
        "wolfpak": "did you mean 'wolfpack'",
        "mine": "did you mean 'mine.toml'",
        "wolfpack@weekest": "did you mean 'weakest'",
        ".": "this is a directory",
        "a\0b": "no such file",
        recorded_battle.replay: "this is a replay",
    }.items():
        with pytest.raises(InputError, match=message):
            load_fleet(source)


def test_toml_json_and_a_dict_give_the_same_fleet(working_directory):
    document = {"name": "A", "squadrons": [{"ship": "fighter", "count": 3}]}
    from_toml = write_and_load_fleet(working_directory, 'name = "A"\nsquadrons = [{ship = "fighter", count = 3}]')
    assert from_toml == write_and_load_fleet(working_directory, json.dumps(document), "a.json") == load_fleet(document)


@given(strategies.fleets())
def test_a_fleets_dict_loads_as_the_same_fleet(document):
    fleet = load_fleet(document)
    assert load_fleet(json.loads(json.dumps(fleet.to_dict()))).to_dict() == fleet.to_dict()


def test_a_profile_after_an_at_sign_is_assigned_to_every_squadron(working_directory):
    fleet = load_fleet("Wolfpack@Weakest")
    assert (fleet.name, {squadron.profile for squadron in fleet.squadrons}) == ("Wolfpack@weakest", {"weakest"})
    assert fleet == load_fleet(load_fleet("wolfpack"), profile="weakest")
    assert write_and_load_fleet(working_directory, VALID_TOML, "me@home.toml").squadrons[0].profile == "hunter"


def test_unnamed_squadrons_get_unique_names_from_their_class():
    squadrons = [{"ship": "fighter"}, {"ship": "fighter"}, {"ship": "bomber", "name": "fighter"}]
    assert [squadron.name for squadron in load_fleet({"squadrons": squadrons}).squadrons] == [
        "fighter-2",
        "fighter-3",
        "fighter",
    ]
    with pytest.raises(InputError, match=r"squadrons\[2\].name: an earlier squadron is also named 'A'"):
        load_fleet({"squadrons": [{"ship": "fighter", "name": name} for name in "aA"]})
