"""Catalogs at the limit load, and the work of using one does not grow with its size."""

import difflib
import json
import pickle
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

import fleetsim
from fleetsim import limits
from fleetsim.cli.app import app
from fleetsim.config import catalog as catalog_module
from fleetsim.config.matchup import Matchup

DEFINITION_COUNT = 10_000


def make_chain_catalog(size):
    """Each definition is based on the next, so that the first has the longest chain."""
    weapons = {f"gun_{index}": {"base": f"gun_{index + 1}"} for index in range(size)}
    weapons[f"gun_{size - 1}"] = {"base": "laser", "damage": 7}
    ships = {
        f"hull_{index}": {"base": f"hull_{index + 1}", "weapons": [f"GUN-{index}", "laser"]} for index in range(size)
    }
    ships[f"hull_{size - 1}"] = {"base": "fighter", "hull": 77}
    return {"weapons": weapons, "ships": ships}


def format_toml(document):
    return "".join(
        f"[{section}.{name}]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in table.items())
        for section, tables in document.items()
        for name, table in tables.items()
    )


def count_function_calls(function):
    events = []
    sys.setprofile(lambda _frame, event, _argument: events.append(event))
    try:
        function()
    finally:
        sys.setprofile(None)
    return len(events)


@pytest.mark.parametrize(("suffix", "serialize"), [(".toml", format_toml), (".json", json.dumps)])
def test_a_file_of_10000_classes_and_weapons_in_one_chain_loads(working_directory, suffix, serialize):
    document = make_chain_catalog(DEFINITION_COUNT)
    for table in (*document["weapons"].values(), *document["ships"].values()):
        table["description"] = "x" * 500
    path = working_directory / f"game{suffix}"
    path.write_text(serialize(document))
    fleet = fleetsim.load_fleet({"ships": {"own": {"base": "hull_0"}}, "squadrons": [{"ship": "own"}]}, catalog=path)
    assert fleet.ships["own"].hull == 77
    assert fleet.ships["own"].tags == ("own", *document["ships"], "fighter", "small_craft")
    assert fleet.weapons["gun_0"].damage == 7
    assert [*fleet.weapons] == ["gun_0", "laser"]


def test_loading_a_battle_takes_as_many_calls_with_a_large_catalog_as_with_a_small_one():
    def count_calls(size):
        document = make_chain_catalog(size)
        document["ships"]["fielded"] = {"base": "corvette", "tags": "small_craft"}
        catalog = fleetsim.load_catalog(document)
        overrides = {"weapons": {"laser": {"base": "laser", "damage": 9}}}
        fleet = overrides | {"squadrons": [{"ship": "FIELDED"}]}

        def load_battle():
            Matchup.from_sources((fleet, fleet), catalog, scenario=overrides | {"budget": 999})
            assert fleetsim.check(fleet, catalog=catalog).ok

        load_battle()  # fills the caches
        return count_function_calls(load_battle)

    assert count_calls(2000) == pytest.approx(count_calls(20), rel=0.05)


def test_each_of_many_misspellings_is_compared_with_few_names(monkeypatch):
    candidate_counts = []
    get_close_matches = difflib.get_close_matches

    def record_candidates(name, candidates, n):
        candidate_counts.append(len(candidates))
        return get_close_matches(name, candidates, n)

    monkeypatch.setattr(difflib, "get_close_matches", record_candidates)
    weapons = {f"cannon_{index}_heavy": {"base": "laser"} for index in range(500)}
    misspellings = [name.replace(*typo) for name in weapons for typo in (("cannon", "canon"), ("heavy", "haevy"))]
    ships = {f"s{index}": {"base": "fighter", "weapons": name} for index, name in enumerate(misspellings)}
    errors = fleetsim.check({"weapons": weapons, "ships": ships}).errors
    assert [error.cause.split("'")[3] for error in errors] == [name for name in weapons for _ in range(2)]
    assert max(candidate_counts) <= 16


def test_a_command_parses_its_catalog_once_and_an_edit_invalidates_the_cache(working_directory, monkeypatch):
    parsed_paths = []
    parse_content = catalog_module.parse_content

    def record_path(content, path):
        parsed_paths.append(path)
        return parse_content(content, path)

    monkeypatch.setattr(catalog_module, "parse_content", record_path)
    Path("game.toml").write_text('ships.parsed_once = { base = "fighter", hull = 1 }')
    command = "simulate hammer hammer --catalog game.toml --scenario free_for_all --max-ticks 1 --no-replay"
    assert CliRunner().invoke(app, command.split()).exit_code == 0
    assert parsed_paths == [Path("game.toml")]
    Path("game.toml").write_text('ships.parsed_once = { base = "fighter", hull = 2 }')
    assert fleetsim.load_catalog("game.toml").ships["parsed_once"].hull == 2


def test_listing_a_chain_of_classes_takes_calls_linear_in_its_length(working_directory):
    def count_calls(size):
        Path("game.json").write_text(json.dumps(make_chain_catalog(size)))
        results = []
        command = ["list", "ships", "--catalog", "game.json"]
        call_count = count_function_calls(lambda: results.append(CliRunner().invoke(app, command)))
        assert results[0].stdout.count("hull_") == size
        return call_count

    count_calls(1)  # imports the command's modules
    assert count_calls(1000) < 2.1 * count_calls(500)


def test_a_catalog_with_a_long_chain_can_be_pickled():
    catalog = fleetsim.load_catalog(make_chain_catalog(2000))
    assert pickle.loads(pickle.dumps(catalog)).ships["hull_0"] == catalog.ships["hull_0"]


def test_a_section_over_the_limit_is_rejected_with_its_count():
    with pytest.raises(fleetsim.InputError, match=r"^catalog: weapons: has 10,001 entries, over the limit of 10,000$"):
        fleetsim.load_catalog({"weapons": make_chain_catalog(DEFINITION_COUNT + 1)["weapons"]})


def test_a_fleet_that_uses_too_many_classes_is_rejected_with_their_count():
    ships = {f"s{index}": {"base": "fighter"} for index in range(limits.MAX_DEFINITIONS + 1)}
    with pytest.raises(
        fleetsim.InputError, match="ships: the squadrons use 1,001 definitions, over the limit of 1,000"
    ):
        fleetsim.load_fleet({"ships": ships, "squadrons": [{"ship": name} for name in ships]})
