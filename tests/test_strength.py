"""Every value that is called strength counts the same ships."""

import pytest
from support.builders import make_beam, make_fleet, make_single_squadron_fleet, make_squadron

import fleetsim
from fleetsim.rendering.battle.timeline import find_arrival_ticks

ENEMY_FLEET = make_single_squadron_fleet(make_beam(damage=100), cost=10)
REINFORCED_FLEET = make_fleet(make_squadron(cost=10), make_squadron(cost=90, arrives=500))


def test_ships_that_never_arrived_add_nothing_to_the_margin():
    assert fleetsim.odds(REINFORCED_FLEET, ENEMY_FLEET, battles=2, max_ticks=100).margin == -1


def test_the_margin_is_the_difference_of_the_reports_final_strengths(tmp_path):
    reinforced = {"squadrons": [{"ship": "corvette", "count": 4}, {"ship": "cruiser", "arrives": 500}]}
    typical = fleetsim.odds(reinforced, "hornets", battles=1, max_ticks=200).typical
    result = fleetsim.simulate(reinforced, "hornets", seed=typical.seed, max_ticks=200, replay=tmp_path)
    first, second = (strengths[-1] for strengths in fleetsim.report(result).strengths)
    assert typical.margin == pytest.approx(first - second, abs=0.002)


def test_the_timeline_counts_a_ship_from_its_arrival(tmp_path):
    waves = make_fleet(make_squadron(), make_squadron(arrives=2), make_squadron(arrives=1), make_squadron(arrives=500))
    replay = fleetsim.open_replay(
        fleetsim.simulate(waves, make_single_squadron_fleet(make_beam()), max_ticks=100, replay=tmp_path)
    )
    assert find_arrival_ticks(replay).tolist() == [0, 40, 20, 101, 0]


def test_odds_give_each_fleets_cost():
    assert fleetsim.odds(REINFORCED_FLEET, ENEMY_FLEET, battles=1, max_ticks=1).costs == (100, 10)
