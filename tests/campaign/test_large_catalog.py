"""Campaigns with a real game's number of classes."""

import re

import pytest
from typer.testing import CliRunner

import fleetsim
from fleetsim.campaign import duel_tables
from fleetsim.cli.app import app

CLASS_COUNT = 900
OPTIONS = {"sides": 2, "size": (16, 12)}


@pytest.fixture(scope="module")
def catalog():
    weapons = {
        f"gun_{index}": {"kind": "beam", "damage": 5 + index / 10, "range": 400, "reload": 1} for index in range(600)
    }
    ships = {
        f"class_{index}": {
            "base": "corvette",
            "hull": 50 + index,
            "weapons": [f"gun_{index % 600}"],
            "cost": 30 + index / 2,
        }
        for index in range(CLASS_COUNT)
    }
    return fleetsim.load_catalog({"weapons": weapons, "ships": ships})


def test_admirals_build_from_a_large_catalog_and_the_save_resumes(working_directory, catalog):
    expected = fleetsim.new_campaign(catalog=catalog, **OPTIONS).run(20)
    fleetsim.new_campaign("game.save", catalog=catalog, **OPTIONS).run(10)
    assert fleetsim.open_campaign("game.save").run(10) == expected
    assert sum(row.ship.startswith("class_") for side in expected.sides for row in side.classes) > 10


def test_quick_fights_measure_only_built_classes_and_each_matchup_once(working_directory, catalog, monkeypatch):
    matchups = []
    measure_losses = duel_tables._measure_losses

    def record_matchup(config, attacker, defender, defender_count):
        matchups.append((attacker.name, defender.name, defender_count))
        return measure_losses(config, attacker, defender, defender_count)

    monkeypatch.setattr(duel_tables, "_measure_losses", record_matchup)
    fleetsim.new_campaign("game.save", catalog=catalog, fights="quick", **OPTIONS)
    assert matchups == []
    for _ in range(4):
        summary = fleetsim.open_campaign("game.save").run(5)
    built_classes = {row.ship for side in summary.sides for row in side.classes}
    assert {name for matchup in matchups for name in matchup[:2]} <= built_classes
    assert len(matchups) == len(set(matchups)) > 3


def test_tables_measured_on_demand_give_the_same_campaign(monkeypatch):
    expected = fleetsim.new_campaign(fights="quick", **OPTIONS).run(40)
    monkeypatch.setattr(duel_tables, "MAX_PRECOMPUTED_CLASSES", 0)
    assert fleetsim.new_campaign(fights="quick", **OPTIONS).run(40) == expected


def test_orders_file_lists_some_classes_and_any_class_can_be_ordered(working_directory, catalog):
    campaign = fleetsim.new_campaign("game.save", catalog=catalog, players=["human"], **OPTIONS)
    path = fleetsim.brief(campaign).orders
    template = path.read_text()
    assert len(template.splitlines()) < 100
    assert re.search(r"and \d+ more, which 'fleetsim campaign classes' lists", template)
    class_table = CliRunner().invoke(app, ["campaign", "classes", "game.save"]).stdout
    assert class_table.count("\nclass_") == CLASS_COUNT
    unlisted_class = next(design.name for design in campaign.view(0).unlocked if f"# {design.name} " not in template)
    path.write_text(
        template.replace("[worlds]\n", f'[worlds]\n"{next(iter(campaign.view(0).yards))}" = "{unlisted_class}"\n')
    )
    assert unlisted_class in {row.ship for row in fleetsim.play_orders(campaign).summary().sides[0].classes}


def test_save_opens_when_its_definitions_exceed_the_limit_for_one_file(working_directory, monkeypatch):
    fleetsim.load_catalog()  # cached before the limit is lowered
    monkeypatch.setattr("fleetsim.limits.MAX_FILE_DEFINITIONS", 5)
    catalog = {"ships": {f"class_{index}": {"base": "corvette"} for index in range(5)}}
    expected = fleetsim.new_campaign("game.save", catalog=catalog, **OPTIONS).config
    config = fleetsim.open_campaign("game.save").config
    assert config.to_dict() == expected.to_dict()
    assert config.ship_classes.mobile_designs == expected.ship_classes.mobile_designs
