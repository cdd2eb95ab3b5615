"""Weight expressions parse, evaluate and report their errors."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.builders import make_beam, make_single_squadron_fleet
from support.stepped_battle import SteppedBattle

from fleetsim import InputError
from fleetsim.config.expression import Number, Relation, canonicalize_expression, iterate_leaves, parse_expression
from fleetsim.config.terms import CONDITIONS, TERM_NAMES

SELECTING_SHIP = {"hull": 200, "speed": 50, "armor": 2, "cost": 7, "tags": ["Light-Craft"]}
ENEMY_SHIP = {"hull": 100, "start_hull": 40, "shield": 25, "speed": 80, "radius": 12, "armor": 3, "tags": ["capital"]}


def evaluate_expression(expression):
    """Evaluate `expression` for a ship at the origin that faces +x, and an enemy at (300, 400) that faces -x."""
    selecting_fleet = make_single_squadron_fleet(
        make_beam(damage=6, reload=2), profile={"weights": {expression: 1}}, **SELECTING_SHIP
    )
    enemy_fleet = make_single_squadron_fleet(make_beam(damage=10, accuracy=0.5, range=700), **ENEMY_SHIP)
    battle = SteppedBattle(selecting_fleet, enemy_fleet, positions={0: 0j, 1: 300 + 400j}, velocities={0: 10, 1: -20j})
    return battle.get_event_column("picks", "terms", 0)[0][0]


@pytest.mark.parametrize(
    ("expression", "expected"),
    {
        "distance": 500,
        "bearing": 53.130,
        "aspect": 53.130,
        "closing": 22,
        "firepower": 1.5,
        "enemy.hull / enemy.max_hull": 0.4,
        "enemy.shield + enemy.armor * enemy.radius": 61,
        "enemy.dps - self.dps": 2,
        "enemy.range + enemy.speed + self.cost": 787,
        "-abs(self.armor - enemy.hull)": -38,
        "min(distance, 9, 70) + max(1, 2)": 11,
        "100 < distance <= 500 < 600": 1,
        "100 < distance < 200": 0,
        "distance and 7": 1,
        "0 or not distance": 0,
        "distance != 500 or true": 1,
        "'Capital' in enemy.tags and 'light_craft' in self.tags": 1,
        "'s0' not in enemy.tags": 0,
        "damaged + weaker + dangerous + faster + abeam + in_range + unclaimed": 7,
        "near + far + ahead + behind + stronger + slower + harmless + shields-down + overkill + outmatched": 0,
        "  Enemy.Max-Hull\n": 100,
    }.items(),
)
def test_an_expression_has_its_manually_computed_value(expression, expected):
    assert evaluate_expression(expression) == pytest.approx(expected, abs=0.001)


def test_every_named_condition_is_true_or_false():
    assert {evaluate_expression(name) for name in CONDITIONS} == {0, 1}


@pytest.mark.parametrize(
    ("expression", "message"),
    {
        "distnace": "did you mean 'distance'",
        "hull < 50": "did you mean 'enemy.hull'",
        "enemy.distance": "did you mean 'distance'",
        "enemy.armour": "did you mean 'enemy.armor'",
        "target.hull": "there is no term 'target.hull'",
        "self.attackers": "did you mean 'enemy.attackers'",
        "distance = 5": "write '=='",
        "near && damaged": "write 'and'",
        "near || damaged": "write 'or'",
        "!near": "write 'not'",
        "near # and damaged": "'#' cannot be part",
        "distance < 1,5": "decimal with a point",
        "distance ** 2": "no powers",
        "capital in enemy.tags": "tests a tag in quotes",
        "enemy.tags == 'capital'": "tags are not a number",
        "distance < 1e999": "at most 1e+15",
        "distance <": "not an expression",
        "": "not an expression",
        "min(distance)": "cannot call 'min'",
        "__import__('os').system('true')": "not part of the weight language",
        "-" * 300 + "1": "levels of nesting, over the limit of 40",
        "near or " * 99 + "far": "795 characters, over the limit of 400",
    }.items(),
    ids=lambda value: value[:20],
)
def test_an_invalid_expression_raises_an_error_with_the_fix(expression, message):
    with pytest.raises(InputError, match=re.escape(message)):
        parse_expression(expression)


@given(
    st.lists(st.sampled_from([*TERM_NAMES[:12], *"()+-*/<>=,.'\\[]{}:1e", "not", "and", "in", "if", "abs", "lambda"]))
)
def test_any_text_parses_or_raises_input_error(tokens):
    text = " ".join(tokens)
    try:
        parse_expression(text)
    except InputError:
        return
    assert canonicalize_expression(canonicalize_expression(text)) == canonicalize_expression(text)


def test_shared_operands_do_not_make_deep_nesting_slow():
    assert evaluate_expression("abs(" * 35 + "-distance" + ")" * 35) == 500


def test_nested_chained_comparisons_share_their_middle_operands():
    text = "distance"
    for _ in range(30):
        text = f"(0<{text}<1)"
    assert [*iterate_leaves(parse_expression(text))] == [Number(0), Relation("distance"), Number(1)]


@pytest.mark.parametrize(
    ("text", "message"), [("distance < 300m", "no unit"), ("nudge", "is a setting of the profile")]
)
def test_a_unit_or_a_misplaced_setting_is_explained(text, message):
    with pytest.raises(InputError, match=message):
        parse_expression(text)
