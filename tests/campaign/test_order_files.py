"""Playing a human side through its orders file."""

import json
import re

import pytest
from typer.testing import CliRunner

import fleetsim
from fleetsim import InputError
from fleetsim.cli.app import app

SAVE_NAME = "my game.save"


def run_campaign_command(*arguments):
    result = CliRunner().invoke(app, ["campaign", *arguments], catch_exceptions=False)
    assert result.exit_code == 0
    return result.stdout


@pytest.fixture
def orders_path(working_directory):
    """The orders file of a human side in a new campaign on the `straits` map."""
    run_campaign_command("new", SAVE_NAME, "--map", "straits", "--player", "human")
    assert "Westport/1: 6 fighter at [1, 5]" in run_campaign_command("turn", SAVE_NAME)
    return working_directory / "my game-hegemony.toml"


def test_human_plays_by_editing_the_orders_file(orders_path):
    text = orders_path.read_text().replace('# "Westport/1" = { to = [1, 5] }', '"westport/1" = { TO = "birch" }')
    orders_path.write_text(text.replace('# "Westport" = "fighter"', 'Westport = "Corvette"'))
    assert "turn 1 of" in run_campaign_command("turn", SAVE_NAME)  # without --play, it changes nothing
    report = run_campaign_command("turn", SAVE_NAME, "--play")
    assert "You took Birch." in report
    assert "Westport launched 1 corvette" in report
    assert "turn = 2" in orders_path.read_text()
    assert orders_path.with_suffix(".png").stat().st_size > 10_000
    fights = json.loads(run_campaign_command("fights", SAVE_NAME, "--json"))["fights"]
    assert fights[0]["attacker"]["ships"] == {"fighter": 6}


def test_every_example_line_in_the_orders_file_is_a_valid_order(orders_path):
    orders_path.write_text(re.sub(r'(?m)^# (?="[^"]+" = )', "", orders_path.read_text()))
    orders = list(fleetsim.play_orders(SAVE_NAME).history())[-1].orders[0]
    assert (len(orders.forces), len(orders.worlds), len(orders.pacts)) == (1, 1, 1)


@pytest.mark.parametrize(
    ("section", "line", "message"),
    [
        ("forces", '"Westport/2" = "wander"', "forces.\"Westport/2\": there is no force .* did you mean 'Westport/1'"),
        ("forces", '"Westport/1" = "wonder"', 'must be "sentry", "wander" or a table'),
        ("forces", '"Westport/1" = { to = "Eastport" }', "no world that you know of 'Eastport'"),
        ("forces", '"Westport/1" = { to = [50, 5] }', r"off the map, which ends at \[19, 11\]"),
        ("forces", '"Westport/1" = { too = [2, 5] }', "did you mean 'to'"),
        ("forces", '"Westport/1" = "goto"', "goto needs a hex or a world"),
        ("forces", '"Westport/1" = { to = [2, 5], only = { fighter = 9 } }', "it has 6 fighter, not 9"),
        ("forces", 'Westport/1 = "wander"', "line .*: put this key in quotes"),
        ("worlds", 'Westport = "battleship"', "worlds.Westport: a battleship needs 14,400 credits earned"),
        ("worlds", 'Alder = "fighter"', "worlds.Alder: there is no world of yours"),
        ("pacts", 'League = "end"', "pacts.League: you have no pact"),
    ],
)
def test_invalid_order_is_reported_and_no_turn_is_played(orders_path, section, line, message):
    text = orders_path.read_text().replace(f"[{section}]\n", f"[{section}]\n{line}\n")
    orders_path.write_text(text)
    save_path = orders_path.with_name(SAVE_NAME)
    original_content = save_path.read_bytes()
    with pytest.raises(InputError, match=f"my game-hegemony.toml: .*{message}"):
        fleetsim.play_orders(SAVE_NAME)
    fleetsim.brief(SAVE_NAME)
    assert (save_path.read_bytes(), orders_path.read_text()) == (original_content, text)


def test_orders_for_another_turn_are_neither_played_nor_overwritten(orders_path):
    fleetsim.play_orders(SAVE_NAME)
    text = 'turn = 1\n[forces]\n"Westport/1" = "wander"\n'
    orders_path.write_text(text)
    with pytest.raises(InputError, match="for turn 1, and it is turn 2"):
        fleetsim.play_orders(SAVE_NAME)
    assert fleetsim.brief(SAVE_NAME).orders.read_text() == text


def test_all_invalid_orders_are_reported_together(orders_path):
    orders_path.write_text('turn = 1\nforces = { "Westport/1" = { to = [-1, 0] } }\nworlds = { Alder = "fighter" }')
    with pytest.raises(InputError) as error_info:
        fleetsim.play_orders(SAVE_NAME)
    assert [fault.key for fault in error_info.value.faults] == ['forces."Westport/1".to[1]', "worlds.Alder"]


def test_no_turn_is_played_if_another_file_has_the_map_image_path(orders_path):
    orders_path.with_suffix(".png").write_text("a photograph")
    with pytest.raises(InputError, match="this file exists"):
        run_campaign_command("turn", SAVE_NAME, "--play")
    assert fleetsim.open_campaign(SAVE_NAME).turn == 0


def test_run_hides_the_other_sides_while_a_human_is_playing(orders_path):
    assert "League" not in run_campaign_command("run", SAVE_NAME, "--turns", "1", "--autopilot", "--json")
    assert "League" in run_campaign_command("run", SAVE_NAME, "--turns", "0", "--json", "--whole")


def test_names_are_escaped_in_the_orders_file_and_its_path(working_directory):
    worlds = [{"name": 'Ve"ga\n\x1b[0m = 1', "at": [0, 0], "owner": 1}, {"name": "Mira", "at": [2, 0], "owner": 2}]
    campaign = fleetsim.new_campaign(
        "w.save", map={"hexes": "...", "worlds": worlds}, players=[{"name": "../x", "player": "human"}]
    )
    path = fleetsim.brief(campaign).orders
    assert (path.name, "\x1b" in path.read_text()) == ("w-x.toml", False)
    path.write_text(re.sub(r'(?m)^# (?=".+" = )', "", path.read_text()))
    assert fleetsim.play_orders(campaign).view(0).earned == 40
