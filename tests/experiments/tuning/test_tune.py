import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support.builders import make_beam, make_fleet, make_single_squadron_fleet, make_skirmish_fleet, make_squadron

import fleetsim
from fleetsim import InputError
from fleetsim.config.terms import CONDITIONS
from fleetsim.experiments.confidence_intervals import compute_newcombe_interval
from fleetsim.experiments.tuning.evaluator import CandidateEvaluator, MatchStats
from fleetsim.experiments.tuning.tuner import Tuner

FLEET = fleetsim.load_fleet(make_skirmish_fleet(6), profile="random")
OPPONENT = fleetsim.load_fleet(make_skirmish_fleet(6), profile="nearest")


@pytest.fixture(scope="module")
def tuning():
    return fleetsim.tune(FLEET, [OPPONENT], battles=3000)


def test_tuning_finds_better_weights_and_an_independent_run_agrees(tuning):
    assert tuning.improved
    assert tuning.after > tuning.before + 0.3
    for win_rate, fleet in ((tuning.before, FLEET), (tuning.after, tuning.fleet)):
        odds = fleetsim.odds(fleet, OPPONENT, battles=3000)
        wins = round(win_rate * tuning.test_battles)
        low, high = compute_newcombe_interval(wins, tuning.test_battles, odds.wins[0], odds.battles)
        assert 1.5 * low - 0.5 * high < 0 < 1.5 * high - 0.5 * low  # the interval, at twice its width


def test_tuning_stays_within_its_budget_and_changes_only_profiles(tuning):
    assert 2900 <= tuning.battles <= 3000
    assert tuning.fleet.ships == FLEET.ships
    assert tuning.fleet.weapons == FLEET.weapons
    assert tuning.fleet.squadrons == FLEET.squadrons


def test_every_weight_is_rounded_and_has_a_worth(tuning):
    weights = tuning.fleet.profiles["random"].weights
    assert weights.keys() <= {"random", *CONDITIONS}
    assert all(weight == float(f"{weight:.2g}") != 0 for weight in weights.values())
    assert {worth.key: worth.after for worth in tuning.worths if worth.is_weight} == weights
    assert json.loads(json.dumps(tuning.to_dict()))["after"] == tuning.after


def test_tuning_adds_a_useful_condition_and_drops_a_useless_weight():
    # The fleet loses if it fires at the decoys first, and only `harmless` or a similar term distinguishes them.
    beam = make_beam(damage=10, accuracy=0.5)
    fleet = make_single_squadron_fleet(beam, count=4, profile={"weights": {"distance": -0.01, "'x' in enemy.tags": 5}})
    decoys = make_squadron(count=4, position=(0, 0))
    opponent = make_fleet(decoys, make_squadron(beam, count=3, position=(-300, 0)))
    tuning = fleetsim.tune(fleet, opponent, battles=6000)
    assert tuning.before < 0.05 < 0.9 < tuning.after
    assert "'x' in enemy.tags" in [weight.key for weight in tuning.dropped]
    assert len(tuning.fleet.profiles["s0"].weights) <= 5
    assert max(worth.worth for worth in tuning.worths) > 0.5


def test_the_original_is_returned_if_there_is_no_significant_gain(working_directory):
    fleet = make_single_squadron_fleet(make_beam(damage=100, accuracy=0.3))
    tuning = fleetsim.tune(fleet, [fleet], battles=2000, out="a.toml")
    assert (tuning.improved, tuning.before, tuning.dropped) == (False, tuning.after, ())
    assert tuning.fleet == fleetsim.load_fleet(fleet)
    assert "no real gain" in Path("a.toml").read_text()


def test_holdout_seeds_are_disjoint_from_selection_seeds(monkeypatch):
    rounds = []
    run_round = CandidateEvaluator.run_round

    def record_round(evaluator, evaluations):
        rounds.append(evaluations)
        return run_round(evaluator, evaluations)

    monkeypatch.setattr(CandidateEvaluator, "run_round", record_round)
    tuning = fleetsim.tune(FLEET, [OPPONENT], battles=1500)
    *selection_rounds, test_round, _ = rounds
    assert [len(evaluation.seed_indices) for evaluation in test_round] == [tuning.test_battles] * 2
    selection_indices = {
        index for evaluations in selection_rounds for evaluation in evaluations for index in evaluation.seed_indices
    }
    assert selection_indices.isdisjoint(test_round[0].seed_indices)
    for evaluations in selection_rounds[: len(tuning.generations)]:
        assert len({(evaluation.opponent_index, evaluation.seed_indices) for evaluation in evaluations}) == 1


def test_more_wins_rank_above_any_margin():
    more_wins = MatchStats(10, wins=5, losses=5, margin=-9000)
    higher_margin = MatchStats(10, wins=4, losses=0, margin=9000)
    assert more_wins.sort_key > higher_margin.sort_key


def test_every_opponent_in_a_pool_is_reported():
    tuning = fleetsim.tune(FLEET, [OPPONENT, FLEET, OPPONENT], battles=2000)
    assert [opponent.name[-9:] for opponent in tuning.rivals] == ["h@nearest", "sh@random", "nearest-2"]
    assert {generation.rival for generation in tuning.generations} == {0, 1, 2}
    assert sum(opponent.after for opponent in tuning.rivals) / 3 == pytest.approx(tuning.after)


def test_self_play_uses_a_hall_of_fame_and_beats_the_original():
    tuning = fleetsim.tune(FLEET, battles=3000)
    assert max(generation.rival for generation in tuning.generations) >= 5
    assert 0.35 < tuning.before < 0.6 < 0.75 < tuning.after


def get_profile_values(fleet):
    """Return the weights and settings of the profile `random` in one dict."""
    settings = fleet.to_dict()["profiles"]["random"]
    return settings.pop("weights") | settings


@pytest.mark.parametrize(
    ("freeze", "unfrozen_keys"),
    [
        (["flight"], {"random", *CONDITIONS}),
        (
            ["Weights", "nudge", "random.avoidance"],
            {"retarget_ticks", "standoff_share", "breakaway", "opportunism", "retreat_hull"},
        ),
        (["flight", "profiles.random.weights.random"], {*CONDITIONS}),
        (["flight", "new"], {"random"}),
    ],
)
def test_frozen_parameters_do_not_change(freeze, unfrozen_keys, monkeypatch):
    for stage in ("_prune_parameters", "_validate_improvement"):
        monkeypatch.setattr(Tuner, stage, lambda _tuner, _evaluator, overrides: overrides)
    tuning = fleetsim.tune(FLEET, [OPPONENT], battles=1500, freeze=freeze)
    original = get_profile_values(FLEET)
    tuned = get_profile_values(tuning.fleet)
    assert set() < {key for key in original | tuned if original.get(key) != tuned.get(key)} <= unfrozen_keys


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"freeze": "nugde"}, "did you mean 'nudge'"),
        ({"freeze": ["random"]}, "everything is frozen"),
        ({"battles": 5}, "battles: must be an integer from 100"),
        ({"out": "a.txt"}, "must end in .toml or .json"),
        ({"out": "existing.toml"}, "this file exists"),
    ],
)
def test_an_invalid_request_is_rejected_and_writes_nothing(working_directory, options, message):
    Path("existing.toml").write_text("# user content")
    with pytest.raises(InputError, match=message):
        fleetsim.tune(FLEET, [OPPONENT], **options)
    assert [path.read_text() for path in working_directory.iterdir()] == ["# user content"]


@pytest.mark.parametrize("out", ["a.toml", "a.json"])
def test_the_output_file_contains_the_tuned_fleet(working_directory, out):
    tuning = fleetsim.tune(FLEET, [OPPONENT], battles=800, out=out)
    assert fleetsim.load_fleet(tuning.out) == tuning.fleet != FLEET
    assert [path.name for path in working_directory.iterdir()] == [out]


def test_editing_the_input_file_during_the_search_does_not_change_the_result(working_directory):
    fleetsim.new_fleet("a.toml", like="hammer")
    tuning = fleetsim.tune("a.toml", battles=100, max_ticks=9, progress=lambda *_: Path("a.toml").write_text("x"))
    assert tuning.fleet.ship_count == 38


def test_a_profile_with_the_maximum_weight_count_can_be_tuned():
    fleet = make_skirmish_fleet(4, weights={f"distance < {meters}": 1 for meters in range(100)})
    assert len(fleetsim.tune(fleet, battles=100, max_ticks=200).fleet.profiles["skirmisher"].weights) == 100


def run_tuning(**options):
    return fleetsim.tune(FLEET, [OPPONENT], battles=3000, out="a.toml", **options)


def run_interrupted_tuning(battle_count):
    """Interrupt `run_tuning` after `battle_count` battles, and return its checkpoint's path."""

    def raise_interrupt(completed, _):
        if completed >= battle_count:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_tuning(progress=raise_interrupt)
    [checkpoint_path] = Path().iterdir()
    return checkpoint_path


@pytest.mark.parametrize("battle_count", [900, 2300, 3400])
def test_an_interrupted_tuning_resumes_to_the_same_result(tuning, working_directory, battle_count):
    checkpoint_path = run_interrupted_tuning(battle_count)
    checkpoint_path.write_bytes(checkpoint_path.read_bytes() + b"0123abcd [")  # as if killed during a write
    completed_counts = []
    assert run_tuning(workers=1, progress=lambda completed, _: completed_counts.append(completed)) == tuning
    assert completed_counts[0] > battle_count - 650


def test_a_damaged_checkpoint_is_reported(working_directory):
    checkpoint_path = run_interrupted_tuning(500)
    checkpoint_path.write_bytes(checkpoint_path.read_bytes().replace(b",1,", b",2,", 1))
    with pytest.raises(InputError, match="of this checkpoint is damaged"):
        run_tuning()


def test_a_killed_command_resumes_to_the_same_file(working_directory):
    def has_stored_rounds():
        return any(path.stat().st_size > 500 for path in working_directory.glob("*.checkpoint"))

    command = [sys.executable, "-m", "fleetsim", "tune", "hammer", "--against", "bulwark", "--battles", "500"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not has_stored_rounds():
            time.sleep(0.01)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert "Resuming" in subprocess.run(command, capture_output=True, text=True, check=True).stderr
    fleetsim.tune("hammer", "bulwark", battles=500, out="uninterrupted.toml")
    assert Path("hammer-tuned.toml").read_text() == Path("uninterrupted.toml").read_text()


def test_a_checkpoint_with_a_newer_format_version_is_rejected_and_preserved(working_directory):
    checkpoint_path = run_interrupted_tuning(500)
    content = checkpoint_path.read_bytes().replace(b"checkpoint 1", b"checkpoint 12")
    checkpoint_path.write_bytes(content)
    with pytest.raises(InputError, match="format version 12"):
        run_tuning()
    assert checkpoint_path.read_bytes() == content


def test_concurrent_tunings_with_the_same_output_path_are_both_preserved(working_directory):
    def run_other_tuning(*_):
        if not (working_directory / "a.toml").exists():
            fleetsim.tune(FLEET, battles=100, out="a.toml")

    assert fleetsim.tune(FLEET, [OPPONENT], battles=100, out="a.toml", progress=run_other_tuning).out == "a-2.toml"
    assert sorted(path.name for path in working_directory.iterdir()) == ["a-2.toml", "a.toml"]
