import numpy as np
import pytest
from support.builders import make_beam, make_single_squadron_fleet

import fleetsim
from fleetsim import InputError
from fleetsim.experiments.confidence_intervals import compute_p_value, find_significant_indices

DUEL_FLEET = make_single_squadron_fleet(make_beam(damage=100, accuracy=0.5))


def test_the_win_rates_of_a_duel_match_the_analytic_values():
    sweep = fleetsim.sweep(DUEL_FLEET, {"weapons.w0_0.accuracy": [1, 0, 0.5]}, battles=4000)
    assert (sweep.values, sweep.present) == (((0, 0.5, 1),), (0.5,))
    assert [point.win_rate for point in sweep.points] == pytest.approx([0, 1 / 3, 1 / 2], abs=0.02)


@pytest.mark.parametrize(
    ("path", "value", "old_text", "new_text"),
    [
        ("ships.raider.speed", 90, "speed = 150", "speed = 90"),
        ("Profiles.Hunter.weights.damaged", -4, "damaged = 2", "damaged = -4"),
        ("profiles.hunter.weights.enemy.hull <= 50.5", 3, "damaged = 2", 'damaged = 2\n"enemy.hull <= 50.5" = 3'),
        ("squadrons.jaws.count", 30, "count = 12", "count = 30"),
        ("squadrons[2].position.y", 900, "count = 12", "count = 12\nposition = [0, 900]"),
        ("ships.bomber.hull", 9, "[profiles.hunter]", '[ships.bomber]\nbase = "bomber"\nhull = 9\n[profiles.hunter]'),
    ],
)
def test_a_point_equals_the_odds_of_the_edited_file(working_directory, path, value, old_text, new_text):
    (working_directory / "a.toml").write_text(
        fleetsim.builtin_fleets()["wolfpack"].read_text().replace(old_text, new_text)
    )
    sweep = fleetsim.sweep("wolfpack", {path: [value]}, against="longbow", battles=3)
    assert sweep.ship_ticks - sweep.baseline.ship_ticks == fleetsim.odds("a.toml", "longbow", battles=3).ship_ticks
    assert sweep.points[0].cost == fleetsim.load_fleet("a.toml").cost


def test_a_point_is_compared_with_the_unedited_fleet_and_a_count_of_0_removes_a_squadron():
    sweep = fleetsim.sweep("hammer", {"squadrons.sparks.count": [0, 24, 25, 90]}, battles=30)
    assert [(point.cost, point.verdict) for point in sweep.points] == [
        (2520, "worse"),
        (3000, None),
        (3020, None),
        (4320, "better"),
    ]


def test_two_elements_of_one_position_or_order_can_both_be_swept():
    def build_fleet(position, order):
        return {"squadrons": [{"ship": "picket"}, {"ship": "corvette", "position": position, "order": order}]}

    for vary, edited_fleet in (
        ({"position.x": [-90], "position.y": [400]}, build_fleet([-90, 400], "goto")),
        ({"order.leash": [700], "order.limit": [2]}, build_fleet([0, 0], {"kind": "goto", "leash": 700, "limit": 2})),
    ):
        sweep = fleetsim.sweep(
            build_fleet([0, 0], "goto"), {f"squadrons.2.{key}": value for key, value in vary.items()}, battles=2
        )
        expected = fleetsim.odds(edited_fleet, build_fleet([0, 0], "goto"), battles=2)
        assert sweep.ship_ticks - sweep.baseline.ship_ticks == expected.ship_ticks


def test_two_parameters_form_a_grid_and_default_values_are_multiples_of_the_current_value():
    sweep = fleetsim.sweep(DUEL_FLEET, {"squadrons.1.count": [1, 2], "weapons.w0_0.accuracy": None}, battles=1)
    assert sweep.values[1] == (0.25, 0.325, 0.4, 0.5, 0.625, 0.75, 1)
    assert [point.values for point in sweep.points[6:8]] == [(1, 1), (2, 0.25)]


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        ({"ships.raider.sped": None}, "did you mean 'speed'"),
        ({"ships.radier.speed": None}, "did you mean 'raider'"),
        ({"ships.raider": None}, "the path is incomplete"),
        ({"ships.raider.speed": [-1]}, "must be at least 0"),
        ({"ships.raider.speed": []}, "no values"),
        ({"ships.raider.speed": range(100), "ships.raider.hull": range(1, 100)}, "at most 2,500 points"),
        ({}, "one or two parameters"),
    ],
)
def test_an_invalid_sweep_is_rejected(vary, message):
    with pytest.raises(InputError, match=message):
        fleetsim.sweep("wolfpack", vary)


@pytest.mark.parametrize("point_count", [1, 7, 49, 400])
@pytest.mark.parametrize(("win_rate", "battles"), [(0.5, 200), (0.9, 30), (0.03, 200)])
def test_the_family_wise_false_positive_rate_is_at_most_5_percent(point_count, win_rate, battles):
    sweeps = np.random.default_rng(0).binomial(battles, win_rate, (1000, point_count + 1)).tolist()
    false_positives = sum(
        bool(find_significant_indices([compute_p_value(wins, battles, baseline, battles) for wins in points]))
        for baseline, *points in sweeps
    )
    assert false_positives <= 50


def test_values_that_only_add_noise_get_no_verdict():
    fleet = make_single_squadron_fleet(make_beam(damage=20, accuracy=0.5, reload=0.05), radius=10)
    fleet["squadrons"][0]["count"] = 2
    vary = {"weapons.w0_0.reload": [0.05 + step * 1e-5 for step in range(25)]}
    sweeps = [fleetsim.sweep(fleet, vary, battles=100, seed=seed) for seed in range(10)]
    assert any(len({point.wins for point in sweep.points}) > 1 for sweep in sweeps)
    assert sum(any(point.verdict for point in sweep.points) for sweep in sweeps) <= 1


def test_a_grid_without_the_current_value_has_verdicts():
    sweep = fleetsim.sweep(DUEL_FLEET, {"weapons.w0_0.accuracy": [0.1, 1]}, battles=500)
    assert [point.verdict for point in sweep.points] == ["worse", "better"]
    assert sweep.baseline.wins == fleetsim.odds(DUEL_FLEET, DUEL_FLEET, battles=500).wins
