"""Printed results and errors name what they refer to."""

import re
from dataclasses import replace

import pytest

import fleetsim
from fleetsim.cli.experiment_tables import print_tournament


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("tune hammer --battles 100 --max-ticks 20", "test battles against the original fleet"),
        ("tune hammer --battles 100 --max-ticks 20 --against hornets", "test battles against Hornets"),
        ("tune hammer --battles 100 --max-ticks 20 --against hornets --against bulwark", "against 2 opponents"),
        ("sweep hammer --vary squadrons.1.count=1,2 --battles 2 --max-ticks 20", "Blank verdict: no significant"),
        ("campaign new a.save --size 3x20", "error: width: must be at least 12"),
        ("campaign new a.save --size 20x3", "error: height: must be at least 12"),
        ("export a.msgpack a.png --tick 0 --fog 5", "error: fog: must be an integer"),
        ("explain a.msgpack --ship 0 --tick 10", "the next-best enemy, Hornets/"),
        ("report a.msgpack", "shares of the squadron's time"),
        ("explain a.msgpack --ship 0 --tick 10 --top 0", "error: --top: must be at least 1, not 0"),
        ("tournament --help", "[OPTIONS] [FLEET]...\n"),
    ],
)
def test_output_names_what_it_refers_to(run_cli, command, expected):
    fleetsim.simulate("hammer", "hornets", max_ticks=20, replay="a.msgpack")
    _, stdout, stderr = run_cli(*command.split())
    assert expected in stdout + stderr


def test_a_rating_that_rounds_to_zero_has_no_sign(capsys):
    tournament = fleetsim.tournament("hammer", "hornets", battles=2, max_ticks=1)
    standings = tuple(replace(standing, rating=-0.2, interval=(-0.4, 0.4)) for standing in tournament.standings)
    print_tournament(replace(tournament, standings=standings))
    assert len(re.findall(r" 0 +0 to 0$", capsys.readouterr().out, re.MULTILINE)) == 2
