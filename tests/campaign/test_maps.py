"""Generated maps, and errors in map and personality files."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fleetsim
from fleetsim import InputError
from fleetsim.campaign.hex_grid import compute_distance, get_neighbors
from fleetsim.campaign.map_generator import generate_map
from fleetsim.campaign.terrain import HexTerrain

WORLDS = [{"name": "Vega", "at": [0, 0], "owner": 1}, {"name": "Mira", "at": [2, 0], "owner": 2}]


def find_reachable_hexes(terrain_map, start):
    """Return the hexes that every class can reach from `start`."""
    reached = [start]
    for position in reached:
        reached += [
            neighbor
            for neighbor in get_neighbors(position)
            if terrain_map.get(neighbor) in (HexTerrain.SPACE, HexTerrain.NEBULA) and neighbor not in reached
        ]
    return set(reached)


@settings(max_examples=25)
@given(st.integers(0, 10**9), st.integers(2, 8), st.sampled_from([(40, 30), (26, 20), (60, 13)]))
def test_generated_map_gives_every_side_the_same_start(seed, side_count, size):
    terrain_map, worlds = generate_map(size, side_count, seed)
    homes = [world for world in worlds if world.owner]
    free_worlds = [world for world in worlds if not world.owner]
    positions = {world.at for world in worlds}
    counts_by_value = Counter((world.income, world.defence) for world in free_worlds)
    assert all(count % side_count == 0 for count in counts_by_value.values())
    assert len(positions) == len({world.name for world in worlds}) == len(worlds) > len(homes) == side_count
    assert {min(compute_distance(home.at, world.at) for world in free_worlds) for home in homes} <= {3, 4}
    assert positions <= find_reachable_hexes(terrain_map, homes[0].at)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"hexes": "...\n.."}, "hexes: row 1 has 2 hexes"),
        ({"hexes": ".x."}, "unknown terrain symbol 'x'"),
        ({"hexes": "..*"}, r"worlds\[2\].at: \[2, 0\] has star terrain"),
        ({"hexes": ".."}, "off the map"),
        ({"worlds": WORLDS[:1]}, "side 2 needs a world"),
        ({"worlds": [*WORLDS, {"name": "vega", "at": [1, 0]}]}, "'vega' is already the name"),
        ({"worlds": [*WORLDS, {"name": "Twin", "at": [0, 0]}]}, r"Vega is already at \[0, 0\]"),
        ({"hexes": None}, "a generated map cannot list worlds"),
        ({"size": [20, 20]}, "only for a generated map"),
        ({"station": "corvette"}, "needs speed = 0"),
        ({"classes": {"corvete": {}}}, "did you mean 'corvette'"),
        ({"classes": {"corvette": {"batch": 99}}}, "batch: is 99, which exceeds force_limit = 16"),
        ({"classes": {"station": {"batch": 2}}}, "batch: is 2, but must be 1 for a station"),
        ({"builtin_classes": False, "classes": {"cruiser": {}}}, "needs unlock = 0"),
        ({"sides": [{"player": "../evil.toml"}, {}]}, r"sides\[1\].player: cannot be"),
        ({"sides": [{"personality": {"hunts": 1}}, {}]}, "did you mean 'hunt'"),
        ({"sides": [{"profile": "nope"}, {}]}, "no profile 'nope'"),
        ({"turn_limt": 5}, "did you mean 'turn_limit'"),
    ],
)
def test_invalid_map_is_reported(overrides, message):
    with pytest.raises(InputError, match=message):
        fleetsim.new_campaign(map={"hexes": "...", "worlds": WORLDS} | overrides)


def test_personality_error_names_the_personality_file(working_directory):
    (working_directory / "p.toml").write_text("hunt = 2\nclasses = { cuter = 1 }")
    with pytest.raises(InputError, match=r"^p\.toml: classes: there is no class to build 'cuter'"):
        fleetsim.new_campaign(map="straits", players=["colony", "p.toml"])
