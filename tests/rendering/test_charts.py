import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text
from support.builders import make_single_squadron_fleet, make_skirmish_fleet

import fleetsim

UNSAFE_NAME = "$x^$ \x1b _" + "long " * 30
FIRST_FLEET = make_skirmish_fleet(5) | {"name": UNSAFE_NAME}
SECOND_FLEET = make_skirmish_fleet(4)
CATALOG = {"ships": {name: {"base": "picket"} for name in (UNSAFE_NAME, "b")}}
RESULT_FACTORIES = {
    "odds": lambda: fleetsim.odds(FIRST_FLEET, SECOND_FLEET, battles=20),
    "tournament": lambda: fleetsim.tournament(FIRST_FLEET, SECOND_FLEET, FIRST_FLEET, battles=20),
    "sweep": lambda: fleetsim.sweep(FIRST_FLEET, {"squadrons.1.count": None}, battles=5),
    "grid": lambda: fleetsim.sweep(FIRST_FLEET, {"squadrons.1.count": [1, 2], "squadrons.2.count": None}, battles=5),
    "balance": lambda: fleetsim.balance(catalog=CATALOG, battles=2),
    "report": lambda: fleetsim.report(fleetsim.simulate(FIRST_FLEET, SECOND_FLEET, "vanguard", replay="a").replay),
    "empty report": lambda: fleetsim.report(
        fleetsim.simulate(
            make_single_squadron_fleet() | {"name": UNSAFE_NAME}, make_single_squadron_fleet(), replay="a"
        ).replay
    ),
    "tune": lambda: fleetsim.tune(FIRST_FLEET, [FIRST_FLEET, SECOND_FLEET], battles=300),
}


@pytest.mark.parametrize("create_result", RESULT_FACTORIES.values(), ids=RESULT_FACTORIES)
def test_a_chart_keeps_its_text_plain_and_inside_the_figure(create_result, working_directory):
    figure = fleetsim.plot(create_result())
    FigureCanvasAgg(figure).draw()
    assert any("$x^$ \\x1b" in text.get_text() for text in figure.findobj(Text))
    bounding_box = figure.get_tightbbox()
    assert (bounding_box.min >= -0.01).all()
    assert (bounding_box.max <= figure.get_size_inches() + 0.01).all()


def test_a_chart_shows_the_values_of_its_result():
    odds = RESULT_FACTORIES["odds"]()
    sweep = RESULT_FACTORIES["sweep"]()
    tournament = fleetsim.tournament(SECOND_FLEET, FIRST_FLEET, battles=20)
    assert [bar.get_width() for bar in fleetsim.plot(odds).axes[0].patches] == [
        count / 20 for count in (odds.wins[0], odds.draws, odds.wins[1])
    ]
    assert fleetsim.plot(sweep).axes[0].lines[0].get_xydata().tolist() == [
        [*point.values, point.win_rate] for point in sweep.points
    ]
    assert fleetsim.plot(tournament).axes[1].images[0].get_array()[0, 1] == tournament.win_rates[1][0] > 0.5


@pytest.mark.parametrize(("name", "signature"), [("a.png", b"\x89PNG"), ("a.SVG", b"<?xml"), ("a.pdf", b"%PDF")])
def test_a_chart_is_saved_by_its_suffix_and_replaces_an_earlier_one(working_directory, name, signature):
    for _ in range(2):
        fleetsim.plot(RESULT_FACTORIES["odds"](), name)
    assert (working_directory / name).read_bytes().startswith(signature)
