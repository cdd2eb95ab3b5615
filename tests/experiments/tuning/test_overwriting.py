"""Which files `tune` replaces at `out`."""

import os
from pathlib import Path

import pytest

import fleetsim
from fleetsim import InputError
from fleetsim.storage.checksum import CHECKSUM_PREFIX, append_checksum

pytestmark = pytest.mark.usefixtures("working_directory")
parametrize_formats = pytest.mark.parametrize("out", ["a.toml", "a.json"])

VERSION_1_PATH = Path(__file__).with_name("version_1.toml")  # from release 0.1.0, with `VERSION_1_OPTIONS`


def build_fleet(profile="random", count=4, **keys):
    return {"squadrons": [{"ship": "corvette", "count": count, "profile": profile}], **keys}


DEFAULT_OPTIONS = {"fleet": build_fleet(), "against": [build_fleet("nearest")], "battles": 100}
VERSION_1_OPTIONS = {"battles": 1000, "out": "a.toml"}
OTHER_REQUESTS = {
    "ships": {"fleet": build_fleet(count=5)},
    "profile": {"fleet": build_fleet("weakest")},
    "name": {"fleet": build_fleet(name="Other")},
    "opponents": {"against": [build_fleet("nearest", name="Other")]},
}
OTHER_DETAILS = {
    "weights": {"fleet": build_fleet(profiles={"random": {"weights": {"random": 2}}})},
    "opponent's ships": {"against": [build_fleet("nearest", count=5)]},
    "self-play": {"against": []},
    "max_ticks": {"max_ticks": 50},
}


def run_tuning(**options):
    return fleetsim.tune(**DEFAULT_OPTIONS | options)


def assert_rejected_before_the_search(out, **options):
    content = Path(out).read_bytes()
    with pytest.raises(InputError, match="this file exists, and is not an unedited tuning of this fleet"):
        run_tuning(out=out, progress=lambda *_: pytest.fail("the search started"), **options)
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == {out: content}


@parametrize_formats
def test_a_rerun_replaces_its_earlier_output_with_any_seed_budget_or_order_of_opponents(out):
    opponents = [build_fleet("nearest"), build_fleet("weakest")]
    assert run_tuning(out=out, against=opponents, battles=1000).improved
    tuning = run_tuning(out=out, against=opponents[::-1], seed=1, freeze="flight")
    assert os.listdir() == [tuning.out] == [out]
    assert fleetsim.load_fleet(out).profiles == tuning.fleet.profiles


@parametrize_formats
def test_another_tuning_is_replaced_only_with_overwrite(out):
    assert run_tuning(out=out, battles=1000).improved
    for options in (OTHER_REQUESTS | OTHER_DETAILS).values():
        assert_rejected_before_the_search(out, **options)
    assert run_tuning(out=out, overwrite=True, **OTHER_REQUESTS["ships"]).out == out
    assert fleetsim.load_fleet(out).ship_count == 5


@parametrize_formats
def test_edited_output_is_rejected(out):
    run_tuning(out=out)
    Path(out).write_text(Path(out).read_text().replace("corvette", "picket"))
    assert_rejected_before_the_search(out)


@parametrize_formats
def test_output_that_is_edited_during_the_search_is_preserved_beside_the_result(out):
    run_tuning(out=out)
    tuning = run_tuning(out=out, progress=lambda *_: Path(out).write_text("edited"))
    assert Path(out).read_text() == "edited"
    assert fleetsim.load_fleet(tuning.out).profiles == tuning.fleet.profiles


def test_a_tuned_file_can_be_tuned_in_place_and_is_then_another_tuning():
    assert run_tuning(out="a.toml", battles=1000).improved
    for _ in range(2):
        assert run_tuning(fleet="a.toml", against=[], out="a.toml").out == "a.toml"
    text = Path("a.toml").read_text()
    assert [text.count(phrase) for phrase in (" against ", "Fingerprint", "Made with fleetsim")] == [1, 1, 1]
    assert_rejected_before_the_search("a.toml")


def test_a_loaded_result_can_be_tuned_again_to_the_same_file():
    assert run_tuning(out="a.toml", battles=1000).improved
    assert run_tuning(fleet=fleetsim.load_fleet("a.toml"), out="a.toml").out == "a.toml"


def test_a_tuning_with_no_gain_is_rejected_for_other_opponents_unless_it_is_the_source():
    assert not run_tuning(out="a.toml").improved
    assert_rejected_before_the_search("a.toml", against=[])
    assert run_tuning(fleet="a.toml", against=[], out="a.toml").out == "a.toml"


def test_a_file_with_no_fingerprint_is_replaced_if_the_search_gives_the_same_fleet():
    assert run_tuning(**VERSION_1_OPTIONS).improved
    path = Path("a.toml")
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join(line for line in lines if "Fingerprint" not in line and CHECKSUM_PREFIX not in line))
    append_checksum(path, path.suffix)
    assert run_tuning(**VERSION_1_OPTIONS).out == "a.toml"
    assert "Fingerprint" in Path("a.toml").read_text()


@pytest.mark.parametrize("options", OTHER_REQUESTS.values(), ids=OTHER_REQUESTS)
def test_a_version_1_file_of_another_request_is_rejected(options):
    VERSION_1_PATH.copy("a.toml")
    assert_rejected_before_the_search("a.toml", **options)


@pytest.mark.parametrize("options", [{}, OTHER_DETAILS["weights"]], ids=["rules", "weights"])
def test_a_version_1_file_is_preserved_if_only_the_search_shows_that_it_differs(options):
    VERSION_1_PATH.copy("a.toml")
    assert run_tuning(**VERSION_1_OPTIONS, **options).out == "a-new.toml"
    assert Path("a.toml").read_bytes() == VERSION_1_PATH.read_bytes()
