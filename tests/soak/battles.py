"""Simulates generated battles for far longer than the tests do: ten seeds of each matchup, one of them recorded.

NUMBA_BOUNDSCHECK=1 PYTHONPATH=tests python tests/soak/battles.py BATTLES [SEED]
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from support import strategies
from support.invariants import assert_replay_matches_result

import fleetsim
from fleetsim.battle.battle import Battle
from fleetsim.config.matchup import Matchup
from fleetsim.constants import EndingKind
from fleetsim.experiments.executor import run_seeds

SEEDS_PER_MATCHUP = 10
OPEN_SPACE_BATTLES = st.tuples(strategies.matchups(max_count=30), st.just({"time_limit": 30}))


def check_matchup(fleets, scenario, first_seed, replay_path):
    """Simulate one matchup, assert its invariants, and return each battle's ending."""
    try:
        matchup = Matchup.from_sources(fleets, scenario=scenario)
        model = Battle(matchup).model
    except fleetsim.InputError as error:
        if "inside a rock" in str(error):
            return []
        raise
    outcomes, totals = run_seeds(model, np.arange(first_seed, first_seed + SEEDS_PER_MATCHUP, dtype=np.uint64))
    result = fleetsim.simulate(
        *matchup.fleets, scenario=matchup.scenario, seed=first_seed + 1, replay=replay_path, workers=1
    )
    assert_replay_matches_result(result)
    assert int(result.digest, 16) == outcomes[1].digest
    assert all(np.isfinite(totals[field]).all() for field in totals.dtype.names)
    assert (outcomes["ending"] != EndingKind.UNDECIDED).all()
    return [EndingKind(ending).name.lower() for ending in outcomes["ending"]]


def run_soak_test(battle_count, hypothesis_seed, replay_path):
    """Check generated matchups until at least `battle_count` battles have run."""
    ending_counts = Counter()

    @settings(
        max_examples=100, database=None, deadline=None, phases=[Phase.generate], suppress_health_check=[*HealthCheck]
    )
    @given(OPEN_SPACE_BATTLES | strategies.scenario_battles(), st.integers(0, 10**9))
    def check_examples(battle, first_seed):
        ending_counts.update(check_matchup(*battle, first_seed, replay_path))

    while ending_counts.total() < battle_count:
        hypothesis_seed += 1
        seed(hypothesis_seed)(check_examples)()
    print(f"{ending_counts.total():,} battles: {dict(ending_counts)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        run_soak_test(int(sys.argv[1]), int(sys.argv[2]) * 10**6 if sys.argv[2:] else 0, Path(directory, "battle"))
