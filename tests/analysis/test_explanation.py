import itertools
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import reference_implementation, strategies
from support.builders import (
    INDESTRUCTIBLE_HULL,
    make_beam,
    make_fleet,
    make_single_squadron_fleet,
    make_skirmish_fleet,
    make_squadron,
)
from support.stepped_battle import SteppedBattle

import fleetsim
from fleetsim import InputError
from fleetsim.analysis import resimulation
from fleetsim.cli.analysis_commands import run_explain


@given(strategies.matchups(max_sides=3), st.integers(0, 99), st.data())
def test_the_best_candidate_is_the_recorded_target_and_its_terms_sum_to_its_score(tmp_path_factory, fleets, seed, data):
    path = tmp_path_factory.getbasetemp() / "explained.msgpack"
    replay = fleetsim.open_replay(fleetsim.simulate(*fleets, seed=seed, max_ticks=200, replay=path).replay)
    selections = replay.events().picks
    selection = selections[data.draw(st.integers(0, len(selections) - 1))]
    explanation = fleetsim.explain(replay, int(selection["ship"]), tick=int(selection["tick"]))
    candidates = explanation.candidates
    assert explanation.note is None
    assert explanation.pick_tick == selection["tick"]
    assert explanation.target == candidates[0].ship == selection["target"]

    is_enemy = replay.frame(max(explanation.pick_tick - 1, 0)).alive & (replay.ships.side != explanation.side)
    assert sorted(candidate.ship for candidate in candidates) == np.flatnonzero(is_enemy).tolist()
    scores = [candidate.score for candidate in candidates]
    assert scores == sorted(scores, reverse=True)
    for candidate in candidates:
        magnitude = sum(map(abs, candidate.terms.values()))
        assert sum(candidate.terms.values()) == pytest.approx(candidate.score, abs=1e-12 * magnitude)
    recorded_terms = replay.pick(explanation.ship, explanation.tick).terms
    assert [*candidates[0].terms.values()] == pytest.approx([*recorded_terms.values()], rel=1e-6)


def test_every_candidates_terms_match_the_reference_implementation(working_directory):
    fleets = [
        make_skirmish_fleet(30, weights={"distance": -0.01, "enemy.hull": -0.02, "ahead": 1, "closing": 0.01})
    ] * 2
    ship_id = 7
    explanation = fleetsim.explain(fleetsim.simulate(*fleets, replay="battle.msgpack").replay, ship_id, tick=250)
    snapshot = reference_implementation.TickSnapshot(SteppedBattle(*fleets).run(explanation.pick_tick - 1))
    ship = snapshot.ships[ship_id]
    weights = snapshot.squadrons[ship["squadron_id"]].profile.weights
    for candidate in explanation.candidates:
        variables = snapshot.compute_variables(ship, snapshot.ships[candidate.ship], {}, np.uint64(0))
        assert candidate.terms == {
            term: weight * reference_implementation.evaluate_expression(term, variables)
            for term, weight in weights.items()
        }
    assert explanation.margin == explanation.candidates[0].score - explanation.candidates[1].score


def test_a_selection_in_an_earlier_chunk_is_found_and_a_tie_has_zero_margin(working_directory):
    selector = make_single_squadron_fleet(make_beam(), profile={"retarget_ticks": 10**8, "weights": {"damaged": 2}})
    enemies = make_fleet(
        make_squadron(hull=INDESTRUCTIBLE_HULL, position=(-300, 0)),
        make_squadron(hull=INDESTRUCTIBLE_HULL, position=(0, 0)),
    )
    result = fleetsim.simulate(selector, enemies, max_ticks=900, replay="battle.msgpack")
    explanation = fleetsim.explain(result.replay, "Fleet/s0/1", time=44)
    assert (explanation.tick, explanation.pick_tick, explanation.margin) == (880, 0, 0)
    assert [(candidate.ship, candidate.distance) for candidate in explanation.candidates] == [(2, 4000), (1, 4300)]


def test_another_rules_version_gives_a_note_and_only_the_recorded_target(recorded_battle, monkeypatch):
    expected = fleetsim.explain(recorded_battle.replay, 0, tick=100)
    monkeypatch.setattr(resimulation, "RULES", 99)
    explanation = fleetsim.explain(recorded_battle.replay, 0, tick=100)
    assert "the rules differ" in explanation.note
    [candidate] = explanation.candidates
    assert candidate.ship == expected.target
    assert candidate.terms == pytest.approx(expected.candidates[0].terms)


@pytest.mark.parametrize(
    ("ship", "options", "message"),
    [
        ("head/1", {"tick": 0}, "choose from Hammer/head/1, Hammer-2/head/1"),
        ("haed/1", {"tick": 0}, "did you mean 'head/1 to 14'"),
        (-1, {"tick": 0}, "ship: must be an integer"),
        (0, {}, "exactly one of `tick` and `time`"),
        (0, {"time": 99}, "time: must be a number from 0 to 0.5"),
    ],
)
def test_invalid_arguments_are_rejected(working_directory, ship, options, message):
    result = fleetsim.simulate("hammer", "hammer", max_ticks=10, replay="battle.msgpack")
    with pytest.raises(InputError, match=message):
        fleetsim.explain(result.replay, ship, **options)


def test_progress_increases_to_the_tick_of_the_selection(recorded_battle):
    calls = []
    explanation = fleetsim.explain(recorded_battle, 0, tick=300, progress=lambda *call: calls.append(call))
    completed, totals = zip(*calls, strict=True)
    assert set(totals) == {explanation.pick_tick + 1} == {completed[-1]}
    assert list(completed) == sorted(completed)
    assert len(set(completed)) > 10


def test_the_command_prints_progress(recorded_battle, monkeypatch, capsys):
    monkeypatch.setattr("fleetsim.cli.progress.monotonic", itertools.count(step=10).__next__)
    run_explain(Path(recorded_battle.replay), "0", tick=300)
    assert "Re-simulating: 100%" in capsys.readouterr().err
