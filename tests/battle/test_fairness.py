import numpy as np
import pytest
from support.builders import make_beam, make_single_squadron_fleet, make_skirmish_fleet
from support.strategies import ORDERS

import fleetsim
from fleetsim.battle.battle import Battle
from fleetsim.config.matchup import Matchup
from fleetsim.experiments.backends import open_executor
from fleetsim.experiments.confidence_intervals import compute_wilson_interval

Z_SCORE = 3.3  # 99.9%, since these tests check many intervals


def assert_equal_win_rates(fleet, side_count, battle_count):
    """Assert that most mirror matches have a winner, and that no side wins significantly more or fewer."""
    battle = Battle(Matchup.from_sources((fleet,) * side_count))
    with open_executor(battle, 2, None) as executor:
        outputs = executor.run_jobs(executor.create_jobs(battle, 0, range(battle_count)))
        winners = np.concatenate([output.outcomes["winner"] for _, output in outputs])
    win_counts = np.bincount(winners[winners >= 0], minlength=side_count)
    assert win_counts.sum() > battle_count * 0.7
    for win_count in win_counts:
        low, high = compute_wilson_interval(win_count, win_counts.sum(), Z_SCORE)
        assert low < 1 / side_count < high


@pytest.mark.parametrize(("ship_count", "battle_count"), [(5, 10_000), (50, 1500), (500, 400)])
def test_a_mirror_match_is_even(ship_count, battle_count):
    assert_equal_win_rates(make_skirmish_fleet(ship_count), 2, battle_count)


@pytest.mark.parametrize("side_count", [3, 4])
@pytest.mark.parametrize(("ship_count", "battle_count"), [(5, 4000), (50, 400)])
def test_a_mirror_match_of_more_sides_is_even(ship_count, battle_count, side_count):
    assert_equal_win_rates(make_skirmish_fleet(ship_count), side_count, battle_count)


def test_a_mirror_match_with_missiles_point_defense_and_target_load_is_even():
    assert_equal_win_rates("vanguard", 2, 600)


def test_a_mirror_match_of_ships_that_target_their_attackers_is_even():
    fleet = make_skirmish_fleet(50, retarget_ticks=5, weights={"attacking_me": 3, "unclaimed": 1, "distance": -0.01})
    assert_equal_win_rates(fleet, 2, 400)


def test_rounding_in_a_three_sided_deployment_favors_no_side():
    assert_equal_win_rates(make_single_squadron_fleet(make_beam(damage=30, accuracy=0.5)), 3, 3000)


@pytest.mark.parametrize(
    ("order", "takes_cover"),
    [*(pytest.param(order, False, id=order["kind"]) for order in ORDERS), pytest.param("chase", True, id="cover")],
)
@pytest.mark.parametrize("scenario", [{"on_timeout": "cost"}, "beacon"], ids=["open", "beacon"])
def test_a_mirror_match_is_even_under_every_order(order, takes_cover, scenario):
    fleet = make_skirmish_fleet(10, takes_cover=takes_cover)
    fleet["squadrons"][0]["order"] = order
    odds = fleetsim.odds(fleet, fleet, battles=600, scenario=scenario)
    low, high = compute_wilson_interval(odds.wins[0], sum(odds.wins), Z_SCORE)
    assert low < 0.5 < high < low + 0.2
