"""Loading reports every independent fault at once, and none that only follows from another."""

import pytest

import fleetsim

WEAPON = {"damage": 1, "range": 100, "reload": 1}


def get_error_keys(document):
    return [error.key for error in fleetsim.check(document).errors]


def test_26_invalid_definitions_give_26_errors_in_check_and_in_simulate():
    document = {
        "weapons": {f"w{index}": WEAPON | {"damage": -1} for index in range(10)},
        "ships": {f"s{index}": {"hull": 1} for index in range(10)},
        "profiles": {f"p{index}": {"nudge": 5} for index in range(6)},
        "squadrons": [{"ship": "s0", "profile": "p0"}],
    }
    errors = fleetsim.check(document).errors
    assert len({error.key for error in errors}) == len(errors) == 26
    with pytest.raises(fleetsim.InputError) as raised:
        fleetsim.simulate(document, "hammer")
    assert raised.value.faults == errors


def test_references_to_an_invalid_definition_are_not_faults():
    document = {
        "weapons": {"bad": WEAPON | {"range": -1}, "child": {"base": "bad"}, "laser": {"base": "child"}},
        "ships": {"armed": {"base": "fighter", "weapons": "child"}, "variant": {"base": "corvette"}},
        "squadrons": [{"ship": name, "start_hull": 1} for name in ("armed", "variant", "corvette")],
    }
    assert get_error_keys(document) == ["weapons.bad.range"]


def test_a_definition_with_an_invalid_base_still_reports_its_own_faults():
    ships = {"a": {"base": "missing", "hull": -1, "weapons": ["lazer"]}, "b": {"base": "a", "sped": 1}}
    assert get_error_keys({"ships": ships}) == ["ships.a.base", "ships.a.hull", "ships.a.weapons", "ships.b.sped"]


def test_a_cycle_of_bases_is_one_fault():
    ships = {"a": {"base": "b"}, "b": {"base": "a"}, "c": {"base": "a"}}
    assert get_error_keys({"ships": ships}) == ["ships.b.base"]


def test_every_part_of_a_profile_and_a_squadron_is_checked():
    document = {
        "nmae": "a",
        "profiles": {"p": {"nudge": 5, "weights": {"naer": 1, "1 +": 1}}},
        "squadrons": [
            {"name": "a", "ship": "corvete", "profile": "x", "count": 0, "order": "swram", "standoff": 1},
            {"name": "b", "ship": "fighter", "order": {"kind": "escort", "squadron": "A"}},
            {"name": "b", "ship": "fighter", "order": {"kind": "escort", "squadron": "z"}},
        ],
    }
    assert get_error_keys(document) == [
        "nmae",
        "profiles.p.weights.naer",
        'profiles.p.weights."1 +"',
        "profiles.p.nudge",
        *(f"squadrons[1].{key}" for key in ("standoff", "order.kind", "count", "ship", "profile")),
        "squadrons[3].name",
        "squadrons[3].order.squadron",
    ]


@pytest.mark.parametrize(
    ("document", "expected_key"),
    [
        ({"ship": {"a": {"base": "fighter"}}, "squadrons": [{"ship": "a"}]}, "ship"),
        ({"ships": [{"base": "fighter"}], "squadrons": [{"ship": "a"}]}, "ships"),
        ({"squadron": [{"ship": "fighter"}]}, "squadron"),
    ],
)
def test_a_misspelled_or_malformed_section_is_one_fault(document, expected_key):
    assert get_error_keys(document) == [expected_key]


def test_every_part_of_a_scenario_is_checked():
    scenario = {
        "time_limit": -1,
        "ships": {"barge": {"hull": 1}},
        "terrain": [{"kind": "rokc", "position": [0, 0], "radius": 5}, {"kind": "rock", "position": [0, 0]}],
        "sides": [
            {"position": [9, 0], "squadrons": [{"ship": "barge"}]},
            {"squadrons": [{"ship": "missing"}], "objectives": [{"kind": "hold"}, {"kind": "win"}]},
        ],
    }
    assert get_error_keys(scenario) == [
        "ships.barge.speed",
        "terrain[1].kind",
        "terrain[2].radius",
        *(f"sides[2].{key}" for key in ("squadrons[1].ship", "objectives[1]", "objectives[2].kind", "position")),
        "time_limit",
    ]


def test_every_conflict_in_a_scenario_is_reported():
    scenario = {"gap": 5, "sides": [{"position": [9, 0], "team": "a"}] * 2}
    assert len(fleetsim.check(scenario).errors) == 3


WORLDS = [{"name": "Vega", "at": [0, 0], "owner": 1}, {"name": "Rigel", "at": [2, 0], "owner": 2}]


def test_every_part_of_a_map_is_checked():
    document = {
        "turn_limit": -1,
        "hexes": "..*",
        "size": [20, 20],
        "station": "corvette",
        "ships": {"a": {"hull": -1, "speed": 10}, "b": {"hull": -1, "speed": 10}},
        "classes": {"corvete": {}, "picket": {"turns": 0, "batch": 99}, "a": {"turns": 0}},
        "sides": [
            {
                "name": "x",
                "handicap": 0,
                "profile": "missing",
                "personality": {"hunt": -1, "classes": {"y": 1, "z": 1}},
            },
            {"name": "X"},
        ],
        "worlds": [{"name": "Vega", "at": [9, 9], "income": -1}, {"name": "vega", "at": [2, 0]}],
    }
    assert get_error_keys(document) == [
        *("turn_limit", "ships.a.hull", "ships.b.hull", "station"),
        *("classes", "classes.picket.turns", "classes.picket.batch", "classes.a.turns"),
        *(f"sides[1].personality.{key}" for key in ("hunt", "classes", "classes")),
        *("sides[1].handicap", "sides[1].profile", "sides[2].name"),
        *("worlds[1].income", "worlds[2].name", "worlds[1].at", "worlds[2].at", "size", "worlds", "worlds"),
    ]
    with pytest.raises(fleetsim.InputError) as raised:
        fleetsim.new_campaign(map=document)
    assert raised.value.faults == fleetsim.check(document).errors


@pytest.mark.parametrize(
    ("overrides", "expected_keys"),
    [
        ({"hexes": "...\n..\n.x."}, ["hexes", "hexes"]),
        ({"hexes": []}, ["hexes"]),
        ({"hexes": None, "hexs": "..."}, ["hexs"]),
        ({"worlds": 1}, ["worlds"]),
        ({"worlds": [], "world": WORLDS}, ["world"]),
        ({"worlds": [WORLDS[0], WORLDS[1] | {"owner": 99}]}, ["worlds[2].owner"]),
        ({"worlds": [WORLDS[0], {"owner": 2}]}, ["worlds[2].name", "worlds[2].at"]),
        ({"sides": 1}, ["sides"]),
        ({"force_limit": 0, "classes": {"picket": {"batch": 20}}}, ["force_limit"]),
        ({"station": "staton", "classes": {"station": {"turns": 2}}}, ["station"]),
        ({"weapons": {"laser": {"base": "laser", "range": -1}}}, ["weapons.laser.range"]),
        ({"ships": {"a": {"hull": 1}}, "station": "a"}, ["ships.a.speed"]),
        ({"ships": {"a": {"hull": 1}}, "sides": [{"personality": {"classes": {"a": 1}}}]}, ["ships.a.speed"]),
        ({"profiles": {"p": {"nudge": 5}}, "sides": [{"profile": "p"}]}, ["profiles.p.nudge"]),
    ],
)
def test_a_map_reports_no_fault_that_follows_from_another(overrides, expected_keys):
    document = {"credits": -1, "hexes": "...", "worlds": WORLDS} | overrides
    assert sorted(get_error_keys(document)) == sorted(["credits", *expected_keys])


def test_every_key_of_a_personality_is_checked():
    personality = {"hnt": 1, "hunt": -1, "caution": 0, "classes": {"picket": -1, "corvette": "a"}}
    assert get_error_keys(personality) == ["hnt", "hunt", "caution", "classes.picket", "classes.corvette"]


def test_each_unknown_class_of_a_personality_is_a_warning():
    check = fleetsim.check({"hunt": 1, "classes": {"corvete": 1, "carrier": 1, "piket": 1}})
    assert check.ok
    assert [warning.key for warning in check.warnings] == ["classes", "classes"]


def test_a_campaign_reports_the_faults_of_every_personality_file(working_directory):
    for name in ("a.toml", "b.toml"):
        (working_directory / name).write_text("hunt = -1")
    with pytest.raises(fleetsim.InputError) as raised:
        fleetsim.new_campaign(players=["a.toml", "b.toml"])
    assert [fault.file for fault in raised.value.faults] == ["a.toml", "b.toml"]
