"""The command line names its flags and commands in library errors. These tests fail if either text changes alone."""

from pathlib import Path

import pytest

import fleetsim
from fleetsim.cli import error_hints
from fleetsim.cli.error_hints import format_fault
from fleetsim.replay.layout import TOO_MANY_EVENTS_MESSAGE

TEXT_FILES = {
    "notes.toml": "# the user's notes",
    "notes.png": "the user's image",
    "catalog.toml": "[ships.skiff]\nbase = 'corvette'",
    "fleet.toml": "[[squadrons]]\nship = 'fighter'",
    "map.toml": "turn_limit = 9\n[[sides]]\nname = 'A'",
    "orders.toml": "turn = 3\n[forces]",
    "term.toml": "[profiles.a.weights]\n'distance[0]' = 1",
}
PLAYERS_BY_SAVE = {
    "ai.save": [],
    "human.save": ["human"],
    "humans.save": ["human", "human"],
    "custom.save": ["custom"],
}


EXPECTED_BY_COMMAND = {
    "new notes.toml": "replace it with --force",
    "odds hammer hornets --plot notes.png": "replace it with --force",
    "tune hammer --out notes.toml": "replace it with --force",
    "explain a.msgpack --ship 0": "give exactly one of --tick N and --time SECONDS",
    "export a.msgpack b.msgpack": "--redact is required for a .msgpack",
    "sweep hammer --vary profiles.charge.weights.damaged": "specify the values to try, as in --vary PATH=0:100:5",
    "check catalog.toml": "can be used only with --catalog",
    "check orders.toml": "use 'fleetsim campaign turn --play'",
    "check term.toml": "see 'fleetsim list terms'",
    "check ai.save": "open it with 'fleetsim campaign'",
    "simulate map.toml hammer": "use it with 'fleetsim campaign'",
    "watch ai.save": "watch it with 'fleetsim campaign watch'",
    "campaign run notes.toml": "create one with 'fleetsim campaign new'",
    "campaign new new.save --map fleet.toml": "pass its classes with --catalog",
    "campaign run human.save": "human player; use 'fleetsim campaign turn', or let an admiral play it with --autopilot",
    "campaign run custom.save": (
        "custom player; pass it to run(players=…) in Python, or let an admiral play it with --autopilot"
    ),
    "campaign turn ai.save": "use 'fleetsim campaign run', or create one with --player human",
    "campaign turn human.save --play": "'fleetsim campaign turn' writes one",
    "campaign turn human.save --side League": "--side must name a human side",
    "campaign fights ai.save --fog 0 --whole": "--fog and --whole cannot be used together",
    "campaign fights humans.save": "give --whole, or --fog with one of",
}
RUN_HINT = "continue with 'fleetsim campaign run'"
NO_REPLAY_HINT = "simulate it with --no-replay"


def test_every_hint_has_a_test():
    hints = [*error_hints._REPLACEMENTS.values(), *error_hints._HINTS.values()]
    expected_texts = [*EXPECTED_BY_COMMAND.values(), RUN_HINT, NO_REPLAY_HINT]
    assert [hint for hint in hints if not any(text.endswith(hint) for text in expected_texts)] == []


@pytest.mark.parametrize(("command", "expected"), EXPECTED_BY_COMMAND.items())
def test_a_message_names_the_flag_or_command_that_corrects_it(run_cli, command, expected):
    for argument in command.split():
        if argument in TEXT_FILES:
            Path(argument).write_text(TEXT_FILES[argument])
        elif argument in PLAYERS_BY_SAVE:
            fleetsim.new_campaign(argument, map="straits", players=PLAYERS_BY_SAVE[argument])
        elif argument == "a.msgpack":
            fleetsim.simulate("hammer", "hornets", max_ticks=1, replay=argument)
    _, stdout, stderr = run_cli(*command.split())
    assert expected in stdout + stderr
    assert "overwrite=True" not in stdout + stderr


def test_playing_orders_without_a_human_side_names_the_run_command(working_directory):
    with pytest.raises(fleetsim.InputError) as error_info:
        fleetsim.play_orders(fleetsim.new_campaign("ai.save", map="straits"))
    assert RUN_HINT in format_fault(error_info.value.faults[0])


def test_a_battle_with_too_many_events_names_the_no_replay_flag():
    assert NO_REPLAY_HINT in format_fault(fleetsim.Fault(TOO_MANY_EVENTS_MESSAGE))
