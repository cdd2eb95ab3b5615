"""Scenarios load, enforce their entry rules and work with every command."""

import pytest
from support.builders import make_beam, make_scenario, make_single_squadron_fleet

import fleetsim
from fleetsim import InputError

CORVETTES = {"squadrons": [{"ship": "corvette", "count": 10}]}


@pytest.mark.parametrize("name", fleetsim.builtin_scenarios())
def test_each_built_in_scenario_is_valid_and_can_be_simulated_recorded_and_rendered(name, working_directory):
    assert fleetsim.check(fleetsim.builtin_scenarios()[name]).ok
    result = fleetsim.simulate("vanguard", "longbow", scenario=name, replay="a")
    assert result.winner is not None
    assert fleetsim.verify(result).ok
    images = [
        fleetsim.export(result, f"{index}.png", tick=0, fog=fog).read_bytes()
        for index, fog in enumerate((None, "Longbow"))
    ]
    assert images[0] != images[1]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"squadrons": [{"ship": "corvette", "count": 51}]}, "costs 3,060, over the scenario's budget of 3,000"),
        ({"ships": {"corvette": {"base": "corvette", "hull": 999, "cost": 60}}}, "allows no change to this class"),
        ({"weapons": {"laser": {"base": "laser", "range": 341}}}, "allows no change to this class"),
        ({"ships": {"x": {"base": "corvette"}}, "squadrons": [{"ship": "x"}]}, "allows only fighter"),
        ({"squadrons": [{"ship": "corvette", "count": 45, "formation": "line"}]}, "deploy_zone is 800 m deep"),
        ({"squadrons": [{"ship": "corvette", "position": [0, 1500]}]}, "3,000 m wide"),
        ({"squadrons": [{"ship": "fighter", "count": 151}]}, "151 ships, over the scenario's limit of 150"),
    ],
)
def test_a_fleet_that_breaks_a_rule_of_the_league_is_refused_with_the_reason(changes, message):
    check = fleetsim.check(CORVETTES | changes, scenario="league")
    assert any(message in error.cause for error in check.errors)
    assert check.cost > 0
    with pytest.raises(InputError, match=message):
        fleetsim.odds(CORVETTES | changes, CORVETTES, scenario="league")


def test_under_a_budget_a_fleet_cannot_understate_its_cost():
    [fault] = fleetsim.check(
        make_single_squadron_fleet(make_beam(damage=999), hull=9999, cost=1), scenario={"budget": 100}
    ).errors
    assert "priced by the formula" in fault.cause


def test_when_cost_decides_a_timeout_a_fleet_cannot_overstate_its_cost():
    [fault] = fleetsim.check(
        make_single_squadron_fleet(hull=10, speed=3000, cost=3000), scenario={"budget": 3000, "on_timeout": "cost"}
    ).errors
    assert "must be at most" in fault.cause


def test_a_fleet_can_use_a_scenarios_classes_and_the_scenarios_squadrons_keep_their_names():
    escorted_convoy = {
        "squadrons": [
            {"ship": "freighter", "name": "convoy"},
            {"ship": "picket", "order": {"kind": "escort", "squadron": "convoy"}},
        ]
    }
    names = [
        ship.name for ship in fleetsim.simulate(escorted_convoy, CORVETTES, scenario="convoy_raid", max_ticks=1).ships
    ]
    assert names[:4] == ["convoy-2/1", "picket/1", "convoy/1", "convoy/2"]


def test_every_experiment_accepts_a_scenario():
    options = {"scenario": make_scenario(time_limit=0.05, on_timeout="cost", budget=5000), "battles": 100}
    single_corvette = {"squadrons": [{"ship": "corvette"}]}
    assert fleetsim.odds(CORVETTES, single_corvette, **options).win_rate == 1
    assert fleetsim.tournament(CORVETTES, single_corvette, **options).standings[0].wins == 200  # in both side orders
    assert fleetsim.sweep(single_corvette, {"squadrons.1.count": [2]}, **options).points[0].win_rate == 1
    assert fleetsim.tune(CORVETTES, single_corvette, **options).after == 1
    assert fleetsim.balance("corvette", "picket", **options).ship_ticks < 10_000


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        ("leage", "did you mean 'league'"),
        ({"terain": []}, "terain: unknown key; did you mean 'terrain'"),
        (make_scenario(("rokc", 0, 9)), r"terrain\[1\].kind: cannot be 'rokc'; did you mean 'rock'"),
        (make_scenario(("rock", -1000, 90)), "would start inside a rock"),
        (make_scenario(arena_radius=500), "would start outside the arena"),
        (make_scenario(objectives=([{"kind": "hold"}], ())), r"sides\[1\].objectives\[1\]: hold needs a position"),
        (make_scenario(objectives=([{"kind": "destroy", "ships": "flag"}], ())), "needs 1 of 'flag', and there are 0"),
        ({"sides": [{"position": [x, 0]} for x in (1, 500, 900)]}, "is for 3 fleets, not 2"),
        (
            make_scenario(("rock", 0, 300), objectives=([{"kind": "hold", "position": [0, 0]}], ())),
            "its zone is inside a rock",
        ),
        (CORVETTES, "this is a fleet"),
    ],
)
def test_an_invalid_scenario_is_rejected_with_the_cause(scenario, message):
    with pytest.raises(InputError, match=message):
        fleetsim.simulate(CORVETTES, CORVETTES, scenario=scenario)


@pytest.mark.parametrize(
    ("order", "message"),
    [
        ("swram", "did you mean 'swarm'"),
        ({"kind": "swarm", "leash": 9}, "swarm takes share, and not leash"),
        ({"kind": "kite", "rnage": 9}, "did you mean 'range'"),
        ("patrol", "a patrol needs points"),
        ({"kind": "escort", "squadron": "missing"}, "there is no other squadron 'missing'"),
    ],
)
def test_an_invalid_order_is_rejected_with_the_cause(order, message):
    with pytest.raises(InputError, match=message):
        fleetsim.load_fleet(make_single_squadron_fleet(order=order))


GAME_CATALOG = {"ships": {"corvette": {"base": "corvette", "hull": 7, "cost": 9}, "sloop": {"base": "fighter"}}}
MIXED_FLEET = {"squadrons": [{"ship": "corvette"}, {"ship": "sloop"}, {"ship": "barge"}]}


def make_barge_scenario():
    scenario = make_scenario(ships={"barge": {"base": "corvette"}}, time_limit=0.1)
    scenario["sides"][0]["squadrons"] = [{"ship": "corvette"}]
    return scenario


@pytest.mark.parametrize(
    "call",
    [
        lambda **options: fleetsim.simulate(MIXED_FLEET, MIXED_FLEET, **options).digest,
        lambda **options: fleetsim.check(MIXED_FLEET, **options),
        lambda **options: fleetsim.odds(MIXED_FLEET, CORVETTES, battles=1, **options).margin,
        lambda **options: fleetsim.sweep(MIXED_FLEET, {"squadrons.1.count": [2]}, battles=1, **options).points,
        lambda scenario, catalog: fleetsim.load_scenario(scenario, catalog=catalog),
    ],
    ids=["simulate", "check", "odds", "sweep", "load_scenario"],
)
def test_a_catalog_applies_to_a_loaded_scenario_as_to_a_dict(call):
    expected = call(scenario=make_barge_scenario(), catalog=GAME_CATALOG)
    assert call(scenario=fleetsim.load_scenario(make_barge_scenario()), catalog=GAME_CATALOG) == expected


def test_a_loaded_scenario_keeps_its_catalog_until_another_replaces_it():
    document = make_barge_scenario()
    scenario = fleetsim.load_scenario(document, catalog=GAME_CATALOG)
    document["ships"]["barge"]["hull"] = 1  # must not reach the loaded scenario
    assert fleetsim.check(MIXED_FLEET, scenario=scenario).fleet.ships["barge"].hull == 7
    assert fleetsim.load_scenario(scenario, catalog={}) == fleetsim.load_scenario(make_barge_scenario())
