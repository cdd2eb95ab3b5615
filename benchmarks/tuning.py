"""Measure the strength of tuned fleets, CMA-ES against random search, and the engine's share of the time.

python benchmarks/tuning.py strength [FLEET ...] | optimiser | speed
"""

import math
import sys
from collections.abc import Callable, Sequence
from functools import partial
from statistics import mean
from time import perf_counter
from typing import Any
from unittest.mock import patch

import numpy as np
from tables import print_header, print_row
from timing import measure_seconds
from workloads import make_skirmish_fleet

import fleetsim
from fleetsim.engine import driver
from fleetsim.experiments.tuning.evaluator import CandidateEvaluator, Evaluation, MatchStats, sum_stats
from fleetsim.experiments.tuning.parameters import ParameterOverrides, TunableParameter

PROFILE_NAMES = ("nearest", "weakest", "threat", "no_overkill")
FLEET_NAMES = ("wolfpack", "vanguard", "hammer")
SEEDS = range(5)
HALVING_ROUNDS = 8
SPEED_BATTLE_COUNT = 20_000


def load_skirmish_fleet(profile_name: str) -> fleetsim.Fleet:
    """Return the skirmish fleet of ten ships, with a built-in profile."""
    return fleetsim.load_fleet(make_skirmish_fleet(10), profile=profile_name)


def report_strength() -> None:
    """Print each tuned fleet's win rates, which come from independent runs of `odds`."""
    print_header(["fleet", *PROFILE_NAMES, "`after`", "seconds"])
    for name in sys.argv[2:] or FLEET_NAMES:
        opponents = [f"{name}@{profile_name}" for profile_name in PROFILE_NAMES]
        tuning = fleetsim.tune(opponents[0], opponents)
        rates = [f"{fleetsim.odds(tuning.fleet, opponent, seed=1).win_rate:.0%}" for opponent in opponents]
        print_row([name, *rates, f"{tuning.after:.0%}", f"{tuning.wall_seconds:.0f}"])
        print(
            {parameter.key: (parameter.after, round(parameter.worth, 2)) for parameter in tuning.worths},
            file=sys.stderr,
        )


def run_random_search(
    evaluator: CandidateEvaluator,
    parameters: Sequence[TunableParameter],
    budget: int,
    seed: int,
    *,
    sigma: float,
    **_: object,
) -> ParameterOverrides:
    """Return the best of some random candidates. Successive halving spends more battles on the better ones."""
    points = np.random.default_rng(seed).normal(0, sigma, (2**HALVING_ROUNDS, len(parameters))).tolist()
    candidates = [
        {parameter: parameter.decode_value(steps) for parameter, steps in zip(parameters, point, strict=True)}
        for point in points
    ]
    entries = [(MatchStats(), candidate) for candidate in candidates]
    opponent_count = len(evaluator.opponent_battles)
    while len(entries) > 1:
        battle_count = math.ceil(budget / (HALVING_ROUNDS * len(entries) * opponent_count))  # rounded in its favor
        for opponent_index in range(opponent_count):
            seed_indices = evaluator.allocate_seed_indices(battle_count)
            new_stats = evaluator.run_round(
                [Evaluation(candidate, opponent_index, seed_indices) for _, candidate in entries]
            )
            entries = [
                (sum_stats([old, new]), candidate) for (old, candidate), new in zip(entries, new_stats, strict=True)
            ]
        entries = sorted(entries, key=lambda entry: entry[0].sort_key, reverse=True)[: len(entries) // 2]
    return entries[0][1]


def report_optimizers() -> None:
    """Print each optimizer's win rates. All have the same parameters, budget, pruning and holdout test."""
    opponents = [load_skirmish_fleet(profile_name) for profile_name in PROFILE_NAMES]

    def print_win_rates(optimizer_name: str) -> None:
        rates = [fleetsim.tune(opponents[0], opponents, seed=seed).after for seed in SEEDS]
        print_row([optimizer_name, *(f"{rate:.1%}" for rate in (*rates, mean(rates)))])

    print_header(["search", *(f"seed {seed}" for seed in SEEDS), "mean"])
    print_win_rates("CMA-ES")
    for sigma in (1, 2, 4):
        with patch("fleetsim.experiments.tuning.tuner.run_cma_es", partial(run_random_search, sigma=sigma)):
            print_win_rates(f"random search, sigma {sigma}")


def measure_engine_share(function: Callable[[], object]) -> float:
    """Return the share of a call's wall time that it spends in the compiled loop."""
    engine_seconds = []
    run_battles = driver.run_battles

    def run_timed_battles(*arguments: Any) -> int:
        start_time = perf_counter()
        exit_reason = run_battles(*arguments)
        engine_seconds.append(perf_counter() - start_time)
        return exit_reason

    with patch.object(driver, "run_battles", run_timed_battles):
        total_seconds = measure_seconds(function)
    return sum(engine_seconds) / total_seconds


def report_speed() -> None:
    fleets = load_skirmish_fleet("nearest"), load_skirmish_fleet("threat")
    fleetsim.simulate(*fleets)  # loads the engine
    print_header(["call", "seconds, 1 worker", "in the engine", "2 workers are faster by"])
    for function in (fleetsim.odds, fleetsim.tune):
        run_serial, run_parallel = (
            partial(function, *fleets, battles=SPEED_BATTLE_COUNT, workers=count) for count in (1, 2)
        )
        serial_seconds = measure_seconds(run_serial, run_count=2)
        speedup = serial_seconds / measure_seconds(run_parallel, run_count=2)
        engine_share = measure_engine_share(run_serial)
        print_row([f"`{function.__name__}`", f"{serial_seconds:.1f}", f"{engine_share:.1%}", f"{speedup:.2f}×"])


if __name__ == "__main__":
    {"strength": report_strength, "optimiser": report_optimizers, "speed": report_speed}[sys.argv[1]]()
