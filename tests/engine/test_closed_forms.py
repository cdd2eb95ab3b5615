"""Compare simulated frequencies with exact probabilities.

The seeds are fixed, so the tests are deterministic. Each tolerance is the central interval of the exact binomial
distribution that a correct engine would leave with probability `SIGNIFICANCE_LEVEL`, given new seeds.
"""

import csv
import math
from collections import Counter
from itertools import accumulate

import pytest

import fleetsim

SIGNIFICANCE_LEVEL = 1e-5
DUEL_COUNT = 20_000
SALVO_COUNT = 4_000


def compute_binomial_probability(successes, trials, probability):
    failures = trials - successes
    log_coefficient = math.lgamma(trials + 1) - math.lgamma(successes + 1) - math.lgamma(failures + 1)
    return math.exp(log_coefficient + successes * math.log(probability) + failures * math.log1p(-probability))


def assert_binomial_count(count, trials, probability):
    cumulative = list(accumulate(compute_binomial_probability(k, trials, probability) for k in range(trials + 1)))
    minimum = next(k for k, total in enumerate(cumulative) if total >= SIGNIFICANCE_LEVEL / 2)
    maximum = next(k for k, total in enumerate(cumulative) if total >= 1 - SIGNIFICANCE_LEVEL / 2)
    assert minimum <= count <= maximum, f"expected about {trials * probability:.1f} of {trials}"


def make_station_fleet(weapon, *, mount_count=1, hull=1):
    return {
        "weapons": {"main": {"range": 5000} | weapon},
        "ships": {"station": {"hull": hull, "speed": 0, "weapons": ["main"] * mount_count}},
        "squadrons": [{"ship": "station", "profile": "nearest"}],
    }


@pytest.mark.parametrize(("accuracy_a", "accuracy_b"), [(0.3, 0.5), (0.7, 0.2), (0.4, 0.4)])
def test_stochastic_duel(accuracy_a, accuracy_b):
    """Both fire at once in each round and one hit kills, so P(A wins) = pA·qB / (1 − qA·qB), where q = 1 − p."""
    fleets = [make_station_fleet({"damage": 1, "reload": 0.5, "accuracy": value}) for value in (accuracy_a, accuracy_b)]
    odds = fleetsim.odds(*fleets, battles=DUEL_COUNT, seed=1)
    round_ends = 1 - (1 - accuracy_a) * (1 - accuracy_b)
    assert_binomial_count(odds.wins[0], DUEL_COUNT, accuracy_a * (1 - accuracy_b) / round_ends)
    assert_binomial_count(odds.wins[1], DUEL_COUNT, accuracy_b * (1 - accuracy_a) / round_ends)
    assert_binomial_count(odds.draws, DUEL_COUNT, accuracy_a * accuracy_b / round_ends)


def simulate_salvos(missile_count, defense_count, intercept_accuracy, missile_accuracy, hull, csv_path):
    """Return the odds of one salvo against `defense_count` point defense mounts, which each fire once."""
    missile = {"kind": "missile", "damage": 1, "speed": 1000, "reload": 1, "ammo": 1, "accuracy": missile_accuracy}
    defense = {"kind": "point_defense", "damage": 0, "range": 300, "reload": 1000, "accuracy": intercept_accuracy}
    return fleetsim.odds(
        make_station_fleet(missile, mount_count=missile_count),
        make_station_fleet(defense, mount_count=defense_count, hull=hull),
        battles=SALVO_COUNT,
        seed=2,
        max_ticks=200,
        csv=csv_path,
    )


@pytest.mark.parametrize(
    ("missile_count", "defense_count", "intercept_accuracy", "missile_accuracy"),
    [(6, 4, 0.6, 0.95), (8, 3, 0.5, 0.7), (5, 5, 0.3, 0.9)],
)
def test_salvo_against_point_defense(missile_count, defense_count, intercept_accuracy, missile_accuracy, tmp_path):
    """With n missiles and m ≤ n defensive shots, intercepts are I ~ Bin(m, pD) and hits are H ~ Bin(n − I, pM).

    The target dies if H ≥ its hull, since each hit deals 1.
    """
    hull = 4
    csv_path = tmp_path / "salvos.csv"
    odds = simulate_salvos(missile_count, defense_count, intercept_accuracy, missile_accuracy, hull, csv_path)
    with csv_path.open(encoding="utf-8-sig", newline="") as file:
        intercept_counts = Counter(int(row["b_intercepts"]) for row in csv.DictReader(file))
    assert max(intercept_counts) <= defense_count
    kill_probability = 0
    for intercepts in range(defense_count + 1):
        probability = compute_binomial_probability(intercepts, defense_count, intercept_accuracy)
        assert_binomial_count(intercept_counts[intercepts], SALVO_COUNT, probability)
        surviving_count = missile_count - intercepts
        kill_probability += probability * sum(
            compute_binomial_probability(hits, surviving_count, missile_accuracy)
            for hits in range(hull, surviving_count + 1)
        )
    assert_binomial_count(odds.wins[0], SALVO_COUNT, kill_probability)
