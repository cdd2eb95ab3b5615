"""`check` warns about suspicious fleets, and the JSON Schema agrees with loading."""

import tomllib

import jsonschema
import pytest
from support.builders import PROJECT_ROOT, make_beam, make_fleet, make_single_squadron_fleet, make_squadron

import fleetsim

FLEET_FILES = [
    *fleetsim.builtin_fleets().values(),
    *sorted((PROJECT_ROOT / "fleets/drills").glob("*.toml")),
    PROJECT_ROOT / "fleets/templates/starter.toml",
    PROJECT_ROOT / "benchmarks/skirmish.toml",
]


@pytest.mark.parametrize(
    ("document", "expected_message"),
    [
        (make_single_squadron_fleet(profile={"weights": {"self.hull < 20": 1}}), "can never change a selection"),
        (make_single_squadron_fleet(profile={"weights": {"'captial' in enemy.tags": 1}}), "did you mean 'capital'"),
        (make_single_squadron_fleet(make_beam(targets="figther")), "did you mean 'fighter'"),
        (
            make_single_squadron_fleet(make_beam(range=100), speed=9, profile={"standoff": 150}),
            "standoff is 150 m, but its longest weapon range is only 100 m",
        ),
        ({"profiles": {"mine": {}}, "squadrons": [{"ship": "fighter"}]}, "no squadron uses it"),
        (make_single_squadron_fleet(profile={"weights": {}}), "has no weights"),
        (make_fleet(make_squadron(speed=200), make_squadron(speed=1)), "limits the fleet to 1 m/s"),
        ({"profiles": {"mine": {}}}, "can be used only as a catalog"),
    ],
)
def test_a_valid_but_suspicious_fleet_gets_a_warning(document, expected_message):
    check = fleetsim.check(document)
    assert check.ok
    [warning] = check.warnings
    assert expected_message in warning.cause


def test_errors_are_returned_and_not_raised():
    check = fleetsim.check({"squadrons": [{"ship": "fighter", "count": 0, "formaton": "line"}]})
    assert (check.ok, [error.key for error in check.errors]) == (False, ["squadrons[1].formaton", "squadrons[1].count"])


@pytest.mark.parametrize("path", FLEET_FILES, ids=lambda path: path.stem)
def test_every_bundled_fleet_has_no_faults_and_matches_the_schema(path):
    check = fleetsim.check(path)
    assert check.errors == check.warnings == ()
    jsonschema.validate(tomllib.loads(path.read_text("utf-8")), fleetsim.schema())


@pytest.mark.parametrize("ship", [{"hull": 5}, {"base": "fighter", "hul": 5}, {"base": "fighter", "hull": -5}])
def test_the_schema_rejects_a_class_that_loading_rejects(ship):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"ships": {"a": ship}, "squadrons": [{"ship": "a"}]}, fleetsim.schema())
