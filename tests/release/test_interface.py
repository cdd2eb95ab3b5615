"""Every released name still exists and is accepted. Additions are allowed, unless a caller must supply them."""

from pathlib import Path

import pytest
from release import interface_cases
from release.content_cases import REDACTED_REPLAY
from release.pinning import has_path, list_differences, list_key_paths, load_pins, split_path

import fleetsim


def test_exports():
    names = load_pins("exports")["names"]
    assert [name for name in names if name not in fleetsim.__all__ or not hasattr(fleetsim, name)] == []
    assert isinstance(fleetsim.__version__, str)
    assert issubclass(fleetsim.ReplayError, fleetsim.InputError)
    assert issubclass(fleetsim.InputError, ValueError)


@pytest.mark.parametrize("name", load_pins("exports")["signatures"])
def test_signature(name):
    """`**options` binds any keyword, so `test_result_attributes` also passes the batch calls' keywords."""
    expected = load_pins("exports")["signatures"][name]
    signature = interface_cases.get_signature(name)
    instance = ["self"] if "." in name else []
    positional = instance + expected["positional"]
    assert list(signature.parameters)[: len(positional)] == positional
    signature.bind(*positional, *["item"] * 8 * expected["variadic"], **dict.fromkeys(expected["keywords"]))
    signature.bind(*instance, **dict.fromkeys(expected["required"]))
    assert {key: signature.parameters[key].default for key in expected["defaults"]} == expected["defaults"]


def test_result_attributes():
    interface_cases.create_input_files()
    results = interface_cases.create_results()
    paths = [path for result_paths in load_pins("attributes").values() for path in result_paths]
    assert [path for path in paths if not has_path(results, split_path(path))] == []


@pytest.mark.parametrize("command", load_pins("commands"))
def test_command_arguments_and_flags(command):
    expected = load_pins("commands")[command]
    actual = interface_cases.describe_commands()[command]
    assert list_differences(expected, actual) == []
    assert [key for key in actual.keys() - expected.keys() if actual[key]["required"]] == []


@pytest.mark.parametrize("command", load_pins("json_keys"))
def test_json_keys(command):
    interface_cases.create_input_files()
    actual = list_key_paths(interface_cases.read_json_output(command))
    assert set(load_pins("json_keys")[command]) - actual == set()


@pytest.mark.parametrize("command", load_pins("csv_columns"))
def test_csv_columns_keep_their_names_and_indices(command):
    interface_cases.create_input_files()
    expected = load_pins("csv_columns")[command]
    assert interface_cases.read_csv_columns(command)[: len(expected)] == expected


def test_fleet_schema_keys_defaults_and_choices():
    actual = interface_cases.describe_schema()
    for path, expected in load_pins("schema")["fleet"].items():
        assert path in actual
        assert set(expected.get("enum", [])) <= set(actual[path].get("enum", [])), path
        assert "default" not in expected or actual[path].get("default") == expected["default"], path


@pytest.mark.parametrize("section", load_pins("names"))
def test_builtin_names(section):
    assert set(load_pins("names")[section]) - set(interface_cases.list_builtin_names()[section]) == set()


def test_builtin_fleets_scenarios_and_weight_terms_load():
    names = load_pins("names")
    assert set(names["fleets"]) <= fleetsim.builtin_fleets().keys()
    assert set(names["scenarios"]) <= fleetsim.builtin_scenarios().keys()
    terms = [*names["terms"], "min(distance, 5) + max(abs(closing), 1)", "'a' in enemy.tags or 'b' not in self.tags"]
    profiles = {"all": {"weights": dict.fromkeys(terms, 1)}}
    fleet = fleetsim.load_fleet({"profiles": profiles, "squadrons": [{"ship": "fighter", "profile": "all"}]})
    assert list(fleet.profiles["all"].weights) == terms


@pytest.mark.parametrize(("difficulty", "handicap"), [("easy", 0.7), ("normal", 1), ("hard", 1.4), ("brutal", 2)])
def test_campaign_builtin_names(difficulty, handicap):
    campaign = fleetsim.new_campaign(map="straits", players=["raider", "turtle"], difficulty=difficulty)
    assert [side.handicap for side in campaign.summary().sides] == [handicap, handicap]


def test_generated_map_file_accepts_size():
    assert fleetsim.new_campaign(map={"size": [18, 14]}, sides=2).view(0).size == (18, 14)


def test_default_battle_counts():
    """The flags declare no default for these, so check the counts that run."""
    pair = [{"squadrons": [{"ship": name}]} for name in ("fighter", "bomber")]
    assert fleetsim.odds(*pair, max_ticks=1).battles == 1000
    assert fleetsim.tournament(*pair, max_ticks=1).pairings[0].battles == 200
    sweep = fleetsim.sweep(pair[0], {"squadrons.fighter.count": [1, 2]}, max_ticks=1)
    assert [point.battles for point in sweep.points] == [200, 200]


def build_fleet(*, damage=10, cost=10, retreat_hull=0, **ship):
    return {
        "weapons": {"gun": {"damage": damage, "range": 5000, "reload": 1}},
        "ships": {"turret": {"hull": 100, "speed": 0, "weapons": ["gun"], "cost": cost} | ship},
        "profiles": {"plain": {"weights": {"distance": -1}, "retreat_hull": retreat_hull}},
        "squadrons": [{"ship": "turret", "profile": "plain"}],
    }


@pytest.mark.parametrize(
    ("ending", "fleet", "opponent", "max_ticks"),
    [
        ("annihilation", build_fleet(), build_fleet(damage=0), None),
        ("rout", build_fleet(damage=1), build_fleet(damage=0, speed=500, retreat_hull=1), None),
        ("stalemate", build_fleet(damage=0), build_fleet(damage=0), None),
        ("time_limit", build_fleet(), build_fleet(), 5),
    ],
)
def test_ending_names(ending, fleet, opponent, max_ticks):
    assert fleetsim.simulate(fleet, opponent, max_ticks=max_ticks).ending == ending


def test_sweep_verdict_names():
    sweep = fleetsim.sweep(build_fleet(), {"ships.turret.hull": [50, 100, 200]}, against=build_fleet(hull=90))
    assert sweep.points[0].verdict == "worse"
    sweep = fleetsim.sweep(build_fleet(), {"ships.turret.hull": [50, 100, 200]}, against=build_fleet(hull=150))
    assert sweep.points[2].verdict == "better"


@pytest.mark.parametrize(("cost", "expected"), [(10, ["fair", "fair"]), (30, ["overpriced", "underpriced"])])
def test_balance_verdict_names(cost, expected):
    weapons = {"gun": {"damage": 30, "range": 5000, "reload": 1, "accuracy": 0.5}}
    ship = {"hull": 100, "speed": 0, "weapons": ["gun"]}
    catalog = {"weapons": weapons, "ships": {"first": ship | {"cost": cost}, "second": ship | {"cost": 10}}}
    balance = fleetsim.balance("first", "second", catalog=catalog, budget=300)
    verdicts = {price.ship: price.verdict for price in balance.classes}
    assert [verdicts["first"], verdicts["second"]] == expected


def test_verification_verdict_names():
    result = fleetsim.simulate(build_fleet(), build_fleet(), replay="whole.msgpack")
    Path("truncated.msgpack").write_bytes(Path(result.replay).read_bytes()[:-5])
    verdicts = [fleetsim.verify(path).verdict for path in (result.replay, "truncated.msgpack", REDACTED_REPLAY)]
    assert verdicts == ["identical", "cut", "redacted"]
