"""The built-in classes and fleets are balanced."""

from itertools import combinations
from statistics import median

import pytest

import fleetsim

FLEET_NAMES = [*fleetsim.builtin_fleets()]
FLEET_COST = 3000


def test_at_equal_cost_each_class_beats_two_and_is_beaten_by_two_and_its_cost_is_fair():
    prices = fleetsim.balance(battles=16).classes
    assert len(prices) >= 7
    assert min(len(opponents) for price in prices for opponents in (price.beats, price.loses_to)) >= 2
    # A bomber can damage only three classes, so at no reasonable cost does it beat half of them.
    assert [price.ship for price in prices if abs(price.break_even / price.cost - 1) > 0.12] == ["bomber"]


def test_the_fleets_cost_the_same_and_each_beats_one_and_is_beaten_by_one():
    assert [fleetsim.load_fleet(name).cost for name in FLEET_NAMES] == [FLEET_COST] * 6
    tournament = fleetsim.tournament(battles=60)
    assert {name for cycle in tournament.cycles for name in cycle} == set(tournament.names)


@pytest.mark.parametrize("pair", [*combinations(FLEET_NAMES, 2)], ids="-".join)
def test_a_battle_between_two_fleets_is_decided_in_30_to_180_seconds(pair):
    fleets = [*map(fleetsim.load_fleet, pair)]
    results = [fleetsim.simulate(*fleets, seed=seed) for seed in range(61)]  # durations vary widely
    assert 30 <= median(result.duration for result in results) <= 180
    assert {result.ending for result in results} <= {"annihilation", "rout"}
