import csv

import pytest

import fleetsim


def make_clone_catalog(**costs):
    """Return a catalog of classes that differ from the corvette only in cost."""
    return {"ships": {name: {"base": "corvette", "cost": cost} for name, cost in costs.items()}}


def test_a_class_breaks_even_at_the_cost_of_an_identical_class():
    balance = fleetsim.balance(catalog=make_clone_catalog(cheap=30, expensive=60), budget=1200, battles=20)
    cheap, expensive = balance.classes
    assert cheap.beats == ("expensive",)
    assert expensive.loses_to == ("cheap",)
    assert cheap.score == 1
    assert balance.win_rates == ((None, 1), (0, None))
    assert (cheap.break_even, expensive.break_even) == pytest.approx((60, 30), rel=0.08)
    assert cheap.interval[0] < 60 < cheap.interval[1]


@pytest.mark.parametrize(("budget", "tolerance"), [(None, 0.05), (400, 0.13)])
def test_identical_classes_break_even_at_their_cost_even_with_few_ships(budget, tolerance):
    prices = fleetsim.balance(catalog=make_clone_catalog(a=100, b=100), budget=budget).classes
    assert [price.break_even for price in prices] == pytest.approx([100, 100], rel=tolerance)


def test_a_break_even_cost_beyond_the_search_range_is_none():
    cheap, expensive = fleetsim.balance(
        catalog=make_clone_catalog(cheap=3, expensive=60), budget=300, battles=8
    ).classes
    assert (cheap.verdict, cheap.break_even, cheap.interval[1]) == ("underpriced", None, None)
    assert expensive.verdict == "overpriced"


def test_a_pairing_with_only_draws_has_no_break_even_cost():
    price = fleetsim.balance("corvette", "destroyer", max_ticks=5).classes[0]
    assert (price.verdict, price.break_even, price.interval) == ("unclear", None, (None, None))


def test_a_single_catalog_class_is_compared_with_the_builtin_classes():
    balance = fleetsim.balance(catalog=make_clone_catalog(custom=60), budget=720, battles=1, max_ticks=1)
    assert balance.names == ("custom", *fleetsim.load_catalog().ships)
    assert [price.ship for price in balance.classes] == ["custom"]


def test_a_class_with_zero_cost_is_rejected():
    with pytest.raises(fleetsim.InputError, match=r"free\.cost: is 0"):
        fleetsim.balance(catalog=make_clone_catalog(free=0))


@pytest.mark.parametrize("classes", [(), ("corvette",), ("sloop",)])
def test_only_catalog_classes_are_compared_including_a_redefined_builtin(classes):
    catalog = make_clone_catalog(corvette=60, cutter=60, sloop=70)
    balance = fleetsim.balance(*classes, catalog=catalog, battles=1, max_ticks=1)
    assert sorted(balance.names) == ["corvette", "cutter", "sloop"]


def test_reported_ship_counts_and_costs_match_the_battles(working_directory):
    balance = fleetsim.balance("frigate", "battleship", budget=3000, battles=1, max_ticks=1, csv="battles.csv")
    [pairing] = balance.pairings
    with open("battles.csv", encoding="utf-8-sig") as file:
        row = next(csv.DictReader(file))
    assert pairing.ships == (int(row["a_survivors"]), int(row["b_survivors"]))
    ships = fleetsim.load_catalog().ships
    assert pairing.costs == (pairing.ships[0] * ships["frigate"].cost, pairing.ships[1] * ships["battleship"].cost)
    assert balance.describe_fielded_costs().endswith(f"{max(pairing.costs):,g}")
    assert max(pairing.costs) != 3000


def test_classes_play_both_sides_of_a_scenario():
    winning_side = {"position": [-900, 0], "objectives": [{"kind": "protect"}]}
    scenario = {"time_limit": 1, "sides": [winning_side, {"position": [900, 0]}]}
    balance = fleetsim.balance(catalog=make_clone_catalog(a=60, b=60), scenario=scenario, battles=4)
    assert balance.win_rates == ((None, 0.5), (0.5, None))


def test_the_round_robin_limit_does_not_apply_to_the_opponents_of_one_class():
    catalog = make_clone_catalog(**{f"class_{index}": 10 * 1.08**index for index in range(120)})
    balance = fleetsim.balance("class_0", catalog=catalog, battles=1, max_ticks=1)
    assert len(balance.pairings) == 119
    with pytest.raises(fleetsim.InputError, match="120 classes exceed"):
        fleetsim.balance(catalog=catalog)


def test_scenario_classes_are_compared_if_there_is_no_catalog():
    balance = fleetsim.balance(scenario=make_clone_catalog(alpha=60, beta=70), battles=1, max_ticks=1)
    assert balance.names == ("alpha", "beta")


HAULER = {"hull": 100, "speed": 100}
ONE_ARMED_CATALOG = {"ships": {"gunboat": HAULER | {"weapons": "laser"}, "hauler": HAULER}}


@pytest.mark.parametrize(
    ("classes", "catalog", "message"),
    [
        ((), ONE_ARMED_CATALOG, "no armed opponent for 'gunboat'"),
        (("gunboat",), ONE_ARMED_CATALOG, "no armed opponent for 'gunboat'"),
        ((), {"ships": {"hauler": HAULER, "tug": HAULER}}, "no armed class"),
    ],
)
def test_a_catalog_of_two_classes_without_an_armed_opponent_is_rejected(classes, catalog, message):
    with pytest.raises(fleetsim.InputError, match=f"game of its own, and it has {message}; to compare with built-in"):
        fleetsim.balance(*classes, catalog=catalog, battles=1, max_ticks=1)


@pytest.mark.parametrize(
    ("classes", "expected_names"),
    [(("gunboat", "corvette"), ("gunboat", "corvette")), (("hauler",), ("hauler", "gunboat"))],
)
def test_a_catalog_of_two_classes_meets_only_the_builtin_classes_that_are_named(classes, expected_names):
    assert fleetsim.balance(*classes, catalog=ONE_ARMED_CATALOG, battles=1, max_ticks=1).names == expected_names
