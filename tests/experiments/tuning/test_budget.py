"""The number of battles in a tuning, its progress and its use of cores."""

from itertools import pairwise
from pathlib import Path

import pytest
from support.builders import make_beam, make_single_squadron_fleet, make_skirmish_fleet
from threadpoolctl import threadpool_info, threadpool_limits

import fleetsim
from fleetsim.battle.battle import Battle
from fleetsim.config.matchup import Matchup
from fleetsim.engine.driver import Driver
from fleetsim.experiments.backends import open_executor
from fleetsim.experiments.confidence_intervals import compute_wilson_interval

FLEET = fleetsim.load_fleet(make_skirmish_fleet(6), profile="random")
OPPONENT = fleetsim.load_fleet(make_skirmish_fleet(6), profile="nearest")
MANY_PROFILES = {
    "profiles": {f"p{index}": {"base": "balanced"} for index in range(6)},
    "squadrons": [{"ship": "corvette", "profile": f"p{index}"} for index in range(6)],
}


@pytest.mark.parametrize(
    ("fleet", "opponent_count", "budget"),
    [(MANY_PROFILES, 0, 500), (MANY_PROFILES, 3, 100), (FLEET, 1, 1000), (FLEET, 7, 141), (FLEET, 64, 1280)],
)
def test_battle_count_and_progress_stay_within_the_budget(monkeypatch, fleet, opponent_count, budget):
    seed_counts = []
    reports = []
    initialize_driver = Driver.__init__

    def count_seeds(driver, model, seeds, *args, **kwargs):
        seed_counts.append(len(seeds))
        initialize_driver(driver, model, seeds, *args, **kwargs)

    fleetsim.simulate(FLEET, OPPONENT)  # loads the engine
    monkeypatch.setattr(Driver, "__init__", count_seeds)
    opponents = [OPPONENT] * opponent_count
    tuning = fleetsim.tune(fleet, opponents, battles=budget, progress=lambda *report: reports.append(report))
    assert sum(seed_counts) == tuning.all_battles <= 1.5 * budget
    assert tuning.battles <= budget
    assert budget / 10 - len(tuning.rivals) < tuning.test_battles <= budget / 10
    assert tuning.interval == compute_wilson_interval(round(tuning.after * tuning.test_battles), tuning.test_battles)
    assert all(earlier < later for earlier, later in pairwise(completed / total for completed, total in reports))
    assert reports[-1] == (tuning.all_battles, tuning.all_battles)


@pytest.mark.parametrize(("budget", "expected_worth_count"), [(100, 0), (500, 6), (1000, 13)])
def test_weights_beyond_the_budget_are_reported_as_unmeasured(working_directory, budget, expected_worth_count):
    tuning = fleetsim.tune(MANY_PROFILES, battles=budget, max_ticks=5, out="a.toml")
    weights = [(name, term) for name, profile in tuning.fleet.profiles.items() for term in profile.weights]
    reported = [(parameter.profile, parameter.key) for parameter in (*tuning.worths, *tuning.unmeasured)]
    assert sorted(reported) == sorted(weights)
    assert len(tuning.worths) == expected_worth_count
    assert Path("a.toml").read_text().count("not measured") == len(weights) - expected_worth_count
    assert tuning.to_dict()["unmeasured"][0].keys() == {"profile", "key", "is_weight", "before", "after"}
    assert f"({len(tuning.unmeasured)} not measured)" in fleetsim.plot(tuning).axes[1].get_title()


def test_a_weight_that_changed_no_battle_has_an_interval_for_its_sample_size():
    fleet = make_single_squadron_fleet(make_beam(damage=100, accuracy=0.3), profile={"weights": {"distance": -1}})
    [worth] = fleetsim.tune(fleet, [fleet], battles=500).worths
    assert worth.worth == 0
    assert worth.interval == pytest.approx((-0.071, 0.071), abs=0.001)  # Wilson's bound for 0 of 50


def get_blas_thread_counts():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@pytest.mark.skipif(not get_blas_thread_counts(), reason="this BLAS has no configurable thread pool")
@pytest.mark.parametrize("run_experiment", [fleetsim.tune, fleetsim.odds])
def test_blas_has_one_thread_during_an_experiment_and_is_restored(run_experiment):
    thread_counts = set()
    with threadpool_limits(2, user_api="blas"):
        run_experiment(
            FLEET, OPPONENT, battles=100, workers=1, progress=lambda *_: thread_counts.update(get_blas_thread_counts())
        )
        assert get_blas_thread_counts() == {2}
    assert thread_counts == {1}


def test_with_one_worker_no_job_is_built_while_another_runs():
    battle = Battle(Matchup.from_sources((FLEET, OPPONENT)))
    with open_executor(battle, 1, None) as executor:
        events = []

        def build_jobs():
            for index in range(3):
                events.append("built")
                yield from executor.create_jobs(battle, 0, range(index, index + 1))

        for _ in executor.run_jobs(build_jobs()):
            events.append("finished")  # noqa: PERF401
    assert events == ["built", "finished"] * 3
