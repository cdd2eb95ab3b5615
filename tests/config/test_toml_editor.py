"""Editing a profile in a TOML file preserves the file's comments and layout."""

import re
import tomllib

import numpy as np
import pytest

import fleetsim
from fleetsim.config.loader import load_fleet_document
from fleetsim.experiments.tuning.fleet_editor import apply_profile_changes

SQUADRON = '\n# the ships\n[[squadrons]]\nship = "fighter"\nprofile = "mine" # uses it\n'
WEIGHTS = {"near": 0, "enemy.hull": -7, "enemy.dps": 0, "far": 2.5}
LAYOUTS = {
    "tables": "[profiles.mine]\nnudge = 0.5 # soft\n# above\n[profiles.mine.weights]\nnear = 1 # close\n"
    "enemy.hull = 2 # big\nenemy.dps = 3 # guns\n",
    "only weights": '[profiles.mine.weights]\n# first\nnear = 1\n"enemy.hull" = 2\n"enemy.dps" = 3\n',
    "inline weights": "[profiles.mine]\nweights = { near = 1, enemy.hull = 2, enemy.dps = 3 } # all\n",
    "inline profile": "[profiles]\nmine = { weights = { near = 1, enemy = { hull = 2, dps = 3 } } } # all\n",
    "all inline": 'profiles = { mine = { weights = { near = 1, "enemy.hull" = 2, "enemy.dps" = 3 } } }\n',
    "dotted": "[profiles.mine]\nweights.near = 1 # close\nweights.enemy.hull = 2\nweights.enemy.dps = 3 # guns\n",
    "dotted from the top": "profiles.mine.weights.near = 1 # close\nprofiles.mine.weights.enemy.hull = 2\n"
    'profiles.mine.weights."enemy.dps" = 3\n',
    "out of order": "[profiles.mine.weights]\nnear = 1 # close\n[ships.x]\nbase = 'fighter'\n[profiles.mine]\n"
    "nudge = 1\n[profiles.mine.weights.enemy]\nhull = 2\ndps = 3 # guns\n",
    "any case": "[Profiles.mine]\nRetarget-Ticks = '40'\n[Profiles.mine.WEIGHTS]\nnear = '1'\nenemy.hull = 2\n"
    "enemy.dps = 3\n",
    "only a dotted base": 'profiles.mine.base = "nearest"\n',
    "a dotted base in a table": '[profiles]\nmine.base = "nearest" # plain\n',
    "a table of enemy terms": "[profiles.mine.weights.enemy]\nhull = 2\ndps = 3 # guns\n",
    "lookalikes in a string": 'description = """\n# x\n[profiles.mine]\n"""\n[profiles.mine]\nweights = {}\n',
    "a base": "[profiles.root]\nbreakaway = 9\nweights = { near = 1, enemy.hull = 2, enemy.dps = 3 }\n"
    '[profiles.mine]\nbase = "root" # inherited\n',
}


def replace_profile_settings(fleet, name, **settings):
    profiles = fleet.profiles | {name: fleet.profiles[name].model_copy(update=settings)}
    return fleet.model_copy(update={"profiles": profiles})


def rewrite_profile(source, name, **settings):
    """Return the fleet before the edit, the edited TOML text, and the fleet that it loads as."""
    original = fleetsim.load_fleet(source)
    text = apply_profile_changes(
        load_fleet_document(source), original, replace_profile_settings(original, name, **settings)
    ).toml_text
    return original, text, fleetsim.load_fleet(tomllib.loads(text))


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_a_profile_in_any_layout_gets_its_new_values_and_keeps_its_comments(working_directory, layout):
    (working_directory / "a.toml").write_text(layout + SQUADRON)
    original, text, edited = rewrite_profile("a.toml", "mine", weights=WEIGHTS, nudge=0.2, retarget_ticks=9)
    expected = {"weights": {"enemy.hull": -7, "far": 2.5}, "nudge": 0.2, "retarget_ticks": 9}
    assert edited.profiles["mine"].model_dump() == original.profiles["mine"].model_dump() | expected
    assert re.fullmatch(".*".join(["", *re.findall(r"# .*", layout + SQUADRON), ""]), text, re.DOTALL)
    assert "# the ships\n[[squadrons]]" in text


def test_a_catalogs_profile_is_written_under_a_new_name_and_nothing_else_changes():
    original, text, edited = rewrite_profile("wolfpack@nearest", "nearest", nudge=0.2)
    assert [squadron.profile for squadron in edited.squadrons] == ["nearest_tuned"] * 3
    assert (edited.profiles["nearest_tuned"].nudge, edited.ships, edited.weapons) == (
        0.2,
        original.ships,
        original.weapons,
    )
    assert "[profiles.hunter]" in text


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_a_new_profile_is_added_to_any_layout_without_moving_a_line(working_directory, layout):
    default_squadron = '[[squadrons]]\nship = "bomber"\n'
    later_table = (
        "[ships.late]\nbase = 'picket'\n" if layout.startswith(("profiles =", "[Pro")) else "[profiles.late]\n"
    )
    (working_directory / "a.toml").write_text(f"{layout}{SQUADRON}{later_table}# ---\n{default_squadron}")
    original, text, edited = rewrite_profile("a.toml", "balanced", nudge=0.2)
    assert edited.profiles["balanced_tuned"].weights == original.profiles["balanced"].weights
    assert edited.profiles["mine"].model_dump() == original.profiles["mine"].model_dump()
    assert f"{SQUADRON}{later_table}" in text
    assert f'# ---\n{default_squadron}profile = "balanced_tuned"\n' in text


def test_an_empty_profile_beside_a_tuned_one_is_kept(working_directory):
    text = "profiles = { mine = { weights = { near = 1 } }, other = {} }" + SQUADRON + SQUADRON.replace("mine", "other")
    (working_directory / "a.toml").write_text(text)
    assert [*rewrite_profile("a.toml", "mine", nudge=0)[2].profiles] == ["mine", "other"]


def test_squadrons_in_one_list_get_their_new_profile(working_directory):
    (working_directory / "a.toml").write_text(
        'squadrons = [\n{ ship = "bomber" }, # one\n{ ship = "picket", Profile = "threat" },\n]'
    )
    _, text, edited = rewrite_profile("a.toml", "threat", nudge=0.2)
    assert ([squadron.profile for squadron in edited.squadrons], "# one" in text) == (
        ["balanced", "threat_tuned"],
        True,
    )


def test_a_profile_does_not_change_with_its_base(working_directory):
    (working_directory / "a.toml").write_text(LAYOUTS["a base"] + SQUADRON + SQUADRON.replace("mine", "root"))
    original, _, edited = rewrite_profile("a.toml", "root", weights=WEIGHTS, breakaway=1)
    assert edited.profiles["mine"].model_dump() == original.profiles["mine"].model_dump()


def test_an_unchanged_profile_leaves_the_text_unchanged():
    assert rewrite_profile("longbow", "archer")[1] == fleetsim.builtin_fleets()["longbow"].read_text()


def test_a_dict_with_tuples_and_numpy_values_can_be_rewritten():
    source = {"squadrons": ({"ship": "fighter", "count": np.int64(2), "position": None, "start_hull": (5, 6.5)},)}
    _, _, edited = rewrite_profile(source, "balanced", nudge=0)
    assert (edited.ship_count, edited.squadrons[0].start_hull, edited.profiles["balanced_tuned"].nudge) == (
        2,
        (5, 6.5),
        0,
    )
