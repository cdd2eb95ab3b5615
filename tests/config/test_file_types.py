"""A file's type is detected from its keys."""

import json
import tomllib

import pytest
from typer.testing import CliRunner

import fleetsim
from fleetsim.campaign.config_builder import list_builtin_maps, list_builtin_personalities
from fleetsim.campaign.orders import TurnOrders
from fleetsim.campaign.schema import CampaignSideSpec, MapSpec, Personality
from fleetsim.cli.app import app
from fleetsim.config.file_types import detect_file_type

BUILTIN_FILES = {
    "fleet": fleetsim.builtin_fleets(),
    "scenario": fleetsim.builtin_scenarios(),
    "map": list_builtin_maps(),
    "personality": list_builtin_personalities(),
}
AMBIGUOUS_KEYS = {"name", "description", "sides", "classes"}


@pytest.mark.parametrize(
    ("file_type", "model"),
    [("scenario", fleetsim.Scenario), ("map", MapSpec), ("personality", Personality), ("orders", TurnOrders)],
)
def test_each_key_of_a_model_identifies_its_file_type(file_type, model):
    keys = {key for key, field in model.model_fields.items() if not field.exclude} - AMBIGUOUS_KEYS
    if file_type == "orders":
        keys.remove("worlds")  # a map's key too
    assert {key: detect_file_type({key: 1}) for key in keys} == dict.fromkeys(keys, file_type)


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        *(({"sides": [{key: 1}]}, "map") for key in CampaignSideSpec.model_fields),
        ({"sides": [{"position": [0, 0], "name": "a"}]}, "scenario"),
        ({"classes": ["fighter"]}, "scenario"),
        ({"classes": {"fighter": {"batch": 2}}}, "map"),
        ({"classes": {"fighter": 2}}, "personality"),
        ({"turn": 1, "worlds": {}}, "orders"),
        ({"turn_limit": 9, "terrain": [], "gap": 5}, "scenario"),
        ({"Ships": {}, "Time-Limit": 5}, "scenario"),
        ({"ships": {}}, "catalog"),
        ({"ships": {}, "squadron": []}, "fleet"),
        ([], "fleet"),
    ],
)
def test_shared_and_misplaced_keys_are_classified(document, expected):
    assert detect_file_type(document) == expected


@pytest.mark.parametrize("file_type", BUILTIN_FILES)
def test_a_builtin_file_passes_by_name_path_and_dict(file_type):
    name, path = next(iter(BUILTIN_FILES[file_type].items()))
    for source in (name, path, tomllib.loads(path.read_text("utf-8"))):
        assert fleetsim.check(source).errors == ()


@pytest.mark.parametrize(
    ("text", "expected_keys"),
    [
        ("turn_limit = 9", []),
        ('[[sides]]\nname = "Sol"\n[[sides]]\nplayer = "colony"', []),
        ("turn_limit = -9", ["turn_limit"]),
        ("hunt = 2", []),
        ("hunt = 2\ncaution = -1\nhnut = 1", ["hnut", "caution"]),
        ("turn = 3", [""]),
    ],
)
def test_the_function_and_the_command_agree_on_a_campaign_file(working_directory, text, expected_keys):
    (working_directory / "a.toml").write_text(text)
    check = fleetsim.check("a.toml")
    assert [(error.file, error.key) for error in check.errors] == [("a.toml", key) for key in expected_keys]
    assert json.loads(CliRunner().invoke(app, ["check", "a.toml", "--json"]).stdout)["files"] == [check.to_dict()]
