"""Hypothesis strategies for weights, fleets and scenarios."""

from hypothesis import strategies as st
from support.builders import make_fleet, make_squadron

from fleetsim.config.expression import canonicalize_expression
from fleetsim.config.orders import ORDER_ARGUMENTS
from fleetsim.config.terms import TERM_NAMES
from fleetsim.constants import WeaponKind

TAG_TESTS = ["('big' in enemy.tags)", "('big' not in self.tags)", "('s1' in enemy.tags)"]
BINARY_OPERATORS = ("+", "-", "*", "/", "<", "<=", ">", ">=", "==", "!=", "and", "or")
EXPRESSION_TEMPLATES = [
    *(f"({{}} {operator} {{}})" for operator in BINARY_OPERATORS),
    *("(not {})", "(-{})", "abs({})", "min({}, {})", "max({}, {}, {})", "({} < {} <= {})"),
]
ORDERS = [{"kind": kind} | ({"points": [[400, 300], [0, 0]]} if kind == "patrol" else {}) for kind in ORDER_ARGUMENTS]
SPAWN_POSITIONS = ((-1500, 0), (1500, 0), (0, 1500), (0, -1500))

expressions = st.recursive(
    st.sampled_from([*TERM_NAMES, *TAG_TESTS, "distance", "bearing", "0", "1", "45", "300", "0.5", "1e14"]),
    lambda operands: st.builds(str.format, st.sampled_from(EXPRESSION_TEMPLATES), operands, operands, operands),
    max_leaves=6,
).filter(lambda text: len(text) < 400)

weights = st.lists(
    st.tuples(expressions, st.sampled_from([-3, -1, -0.01, 0, 0.002, 0.5, 1, 4])),
    max_size=5,
    unique_by=lambda term: canonicalize_expression(term[0]),
).map(dict)

profiles = st.fixed_dictionaries(
    {"weights": weights, "retarget_ticks": st.sampled_from([1, 7, 30, 200])},
    optional={
        "standoff": st.sampled_from([0, 60, 400]),
        "nudge": st.sampled_from([0, 0.5]),
        "avoidance": st.sampled_from([0, 4]),
        "opportunism": st.sampled_from([0, 0.4]),
        "retreat_hull": st.sampled_from([0.5, 1]),
    },
)

weapons = st.fixed_dictionaries(
    {
        "kind": st.sampled_from([kind.name.lower() for kind in WeaponKind]),
        "damage": st.sampled_from([0.3, 9, 70]),
        "range": st.sampled_from([150, 500, 800]),
        "reload": st.sampled_from([0.02, 0.33, 2]),
    },
    optional={
        "accuracy": st.sampled_from([0, 0.6]),
        "arc": st.sampled_from([20, 200]),
        "tracking": st.just(20),
        "ammo": st.sampled_from([0, 1, 6]),
        "targets": st.just(["big"]),
    },
)

positions = st.tuples(st.integers(-700, 700), st.integers(-700, 700))

terrain_circles = st.fixed_dictionaries(
    {
        "kind": st.sampled_from(["rock", "asteroids", "nebula"]),
        "position": positions,
        "radius": st.sampled_from([30, 280]),
    }
)

objectives = st.one_of(
    st.fixed_dictionaries({"kind": st.sampled_from(["destroy", "protect"]), "count": st.just(1)}),
    st.fixed_dictionaries({"kind": st.sampled_from(["hold", "reach"]), "position": positions, "seconds": st.just(9)}),
)


@st.composite
def squadrons(draw, max_count):
    """Generate a squadron of at most `max_count` ships."""
    keys = {
        "hull": st.sampled_from([5, 60, 400]),
        "speed": st.sampled_from([0, 60, 250, 900]),
        "radius": st.sampled_from([1, 8, 70]),
        "shield": st.sampled_from([0, 30]),
        "shield_regen": st.sampled_from([0, 5]),
        "armor": st.sampled_from([0, 4]),
        "turn_rate": st.sampled_from([0, 25, 5000]),
        "tags": st.sampled_from([[], ["big"]]),
        "count": st.integers(1, max_count),
        "position": st.sampled_from([None, None, (0, 0), (-150, 90)]),
        "formation": st.sampled_from(["block", "line", "wedge", "ring"]),
        "profile": profiles,
    }
    return make_squadron(*draw(st.lists(weapons, max_size=3)), **draw(st.fixed_dictionaries(keys)))


@st.composite
def fleets(draw, max_count=8):
    """Generate a fleet of up to three squadrons, each of at most `max_count` ships."""
    return make_fleet(*draw(st.lists(squadrons(max_count), min_size=1, max_size=3)))


@st.composite
def matchups(draw, max_count=8, max_sides=4):
    """Generate the fleets of one battle."""
    return draw(st.lists(fleets(max_count), min_size=2, max_size=max_sides))


@st.composite
def scenario_battles(draw):
    """Generate fleets with every kind of order, and a scenario for them."""
    side_fleets = draw(matchups(max_count=5))
    for fleet in side_fleets:
        for squadron in fleet["squadrons"]:
            squadron |= {"order": draw(st.sampled_from(ORDERS)), "arrives": draw(st.sampled_from([0, 0, 0, 7]))}
            fleet["profiles"][squadron["profile"]] |= {"takes_cover": draw(st.sampled_from([False, False, True]))}
            fleet["ships"][squadron["ship"]] |= {"sensor_range": draw(st.sampled_from([None, 300]))}
    teams = ["a", "b", draw(st.sampled_from(["a", None])), None]
    scenario = {
        "terrain": draw(st.lists(terrain_circles, max_size=6)),
        "on_timeout": draw(st.sampled_from(["draw", "cost"])),
        "time_limit": 90,
        "sides": [
            {
                "position": SPAWN_POSITIONS[side],
                "team": teams[side],
                "objectives": draw(st.lists(objectives, max_size=1)),
            }
            for side in range(len(side_fleets))
        ],
    }
    return side_fleets, scenario
