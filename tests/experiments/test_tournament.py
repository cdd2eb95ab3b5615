from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from support.builders import make_beam, make_single_squadron_fleet, make_skirmish_fleet

import fleetsim
from fleetsim.experiments.ratings import ELO_PER_LOG_ODDS, find_cycles, fit_bradley_terry


def test_ratings_of_two_entrants_are_their_log_odds_with_the_binomial_error():
    ratings, half_widths = fit_bradley_terry(np.array([[0, 0.75], [0.25, 0]]), np.array([[0, 10_000], [10_000, 0]]))
    assert ratings == pytest.approx(np.array([1, -1]) * ELO_PER_LOG_ODDS * np.log(3) / 2, rel=1e-3)
    assert half_widths == pytest.approx([1.96 * ELO_PER_LOG_ODDS / np.sqrt(10_000 * 0.75 * 0.25) / 2] * 2, rel=1e-3)


def test_rating_intervals_have_95_percent_coverage():
    rng = np.random.default_rng(0)
    true_ratings = np.array([-1.0, -0.2, 0.3, 0.9])
    is_covered = []
    for _ in range(400):
        wins = np.triu(rng.binomial(100, 1 / (1 + np.exp(true_ratings - true_ratings[:, None]))), 1)
        ratings, half_widths = fit_bradley_terry((wins + np.triu(100 - wins, 1).T) / 100, 100 * (1 - np.eye(4)))
        is_covered.extend(abs(ratings - ELO_PER_LOG_ODDS * true_ratings) < half_widths)
    assert np.mean(is_covered) == pytest.approx(0.95, abs=0.02)


def test_intervals_of_identical_fleets_have_95_percent_coverage_at_every_index():
    fleets = [fleetsim.load_fleet(make_single_squadron_fleet(make_beam(damage=20, accuracy=0.5, reload=0.05)))] * 5
    tournaments = [fleetsim.tournament(*fleets, battles=40, seed=seed, workers=1) for seed in range(100)]
    standings = [standing for tournament in tournaments for standing in tournament.standings]
    covered_counts = Counter(standing.name for standing in standings if standing.interval[0] < 0 < standing.interval[1])
    assert min(covered_counts.values()) >= 89


def test_only_significant_wins_form_a_cycle():
    sample_sizes = np.full((3, 3), 100)
    assert find_cycles(np.array([[0, 90, 10], [10, 0, 90], [90, 10, 0]]) / 100, sample_sizes) == [(0, 1, 2)]
    assert find_cycles(np.array([[0, 90, 48], [10, 0, 90], [52, 10, 0]]) / 100, sample_sizes) == []
    assert find_cycles(np.array([[0, 9, 0], [0, 0, 9], [9, 0, 0]]) / 100, sample_sizes) == []


def test_standings_are_sorted_by_rating_and_an_undefeated_fleet_has_a_finite_rating():
    fleets = [make_single_squadron_fleet(make_beam(damage=damage)) | {"name": str(damage)} for damage in (20, 50, 10)]
    standings = fleetsim.tournament(*fleets, battles=10).standings
    assert [(standing.name, standing.wins, standing.draws, standing.losses) for standing in standings] == [
        ("50", 20, 0, 0),
        ("20", 10, 0, 10),
        ("10", 0, 0, 20),
    ]
    assert 200 < standings[0].rating < 1500


def test_a_rock_paper_scissors_cycle_is_reported():
    fleets = [
        make_single_squadron_fleet(make_beam(damage=50, targets=target_tag), make_beam(), tags=name) | {"name": name}
        for name, target_tag in [("rock", "scissors"), ("paper", "rock"), ("scissors", "paper")]
    ]
    assert fleetsim.tournament(*fleets, battles=20).cycles == (("rock", "scissors", "paper"),)


def test_every_pairing_equals_its_odds_and_its_typical_battle_is_recorded(working_directory):
    profiles = ["nearest", "threat", "random"]
    tournament = fleetsim.tournament(make_skirmish_fleet(5), profiles=profiles, battles=30, replays="replays")
    entrants = [fleetsim.load_fleet(make_skirmish_fleet(5), profile=profile) for profile in profiles]
    assert list(tournament.pairings) == [
        fleetsim.odds(*pair, battles=30, seed=pairing.seed)
        for pair, pairing in zip(combinations(entrants, 2), tournament.pairings, strict=True)
    ]
    replay_seeds = [fleetsim.open_replay(path).header.seed for path in tournament.replays]
    assert replay_seeds == [pairing.typical.seed for pairing in tournament.pairings]
    assert len(list((working_directory / "replays").iterdir())) == 3


def test_a_single_fleet_enters_once_with_every_profile():
    tournament = fleetsim.tournament(make_skirmish_fleet(4), battles=1)
    assert len(tournament.names) == len(fleetsim.load_catalog().profiles) + 1


def test_ratings_do_not_depend_on_the_sample_sizes_within_a_cycle():
    win_rates = np.array([[0, 0.55, 0.1], [0.45, 0, 0.95], [0.9, 0.05, 0]])
    unequal_sizes = np.array([[0, 9000, 900], [9000, 0, 500], [900, 500, 0]])
    expected_ratings, _ = fit_bradley_terry(win_rates, 9000 * (1 - np.eye(3)))
    assert fit_bradley_terry(win_rates, unequal_sizes)[0] == pytest.approx(expected_ratings, abs=0.2)


def test_precision_gives_the_same_ratings_within_their_intervals():
    expected_ratings = {standing.name: standing.rating for standing in fleetsim.tournament(battles=100).standings}
    for standing in fleetsim.tournament(precision=0.2).standings:
        assert standing.interval[0] < expected_ratings[standing.name] < standing.interval[1]


def test_identical_fleets_play_both_sides_of_a_scenario_and_get_equal_ratings():
    tournament = fleetsim.tournament("hammer", "hammer", scenario="convoy_raid", battles=60)
    assert [odds.names for odds in tournament.pairings] == [tournament.names, tournament.names[::-1]]
    assert tournament.pairings[0].win_rate > 0.65  # the first side has the advantage
    assert all(standing.interval[0] < 0 < standing.interval[1] for standing in tournament.standings)
    assert tournament.win_rates[0][1] == pytest.approx(0.5, abs=0.1)


def test_builtin_fleets_that_the_scenario_refuses_are_excluded():
    tournament = fleetsim.tournament(scenario="league", battles=1)
    builtin_names = list(fleetsim.builtin_fleets())
    illegal_names = [name for name in builtin_names if not fleetsim.check(name, scenario="league").ok]
    assert [fleet.name for fleet in tournament.excluded] == illegal_names
    assert 2 <= len(tournament.names) == len(builtin_names) - len(illegal_names) < len(builtin_names)
    with pytest.raises(fleetsim.InputError):
        fleetsim.tournament("hammer", illegal_names[0], scenario="league")
    with pytest.raises(fleetsim.InputError, match="fewer than 2 built-in fleets"):
        fleetsim.tournament(scenario={"budget": 10})
