"""Builds small fleets and scenarios whose battles can be worked out by hand."""

import tomllib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fleetsim.config.fleet import Squadron

PROJECT_ROOT = Path(__file__).parents[2]
INDESTRUCTIBLE_HULL = 1e9


class SquadronParts(NamedTuple):
    """The tables that define one squadron, before `make_fleet` names them."""

    weapons: tuple[dict, ...]
    ship_class: dict
    profile: dict
    squadron: dict


def make_beam(**overrides):
    """Return a weapon table: by default a beam that deals 1 damage a second, out to 5,000 m."""
    return {"damage": 1, "range": 5000, "reload": 1} | overrides


def make_squadron(*weapons, profile=None, **keys):
    """Return a squadron with its own class: by default one station, with 100 hull, that targets the nearest enemy.

    Each of `keys` goes to the squadron's table if it is a squadron key, and otherwise to the class's.
    """
    squadron_keys = {key: value for key, value in keys.items() if key in Squadron.model_fields}
    class_keys = {key: value for key, value in keys.items() if key not in squadron_keys}
    profile = profile or {}
    if not profile.keys() & {"base", "weights"}:
        profile = {"base": "nearest"} | profile
    return SquadronParts(
        weapons, {"hull": 100, "speed": 0} | class_keys, profile, {"count": 1, "position": None} | squadron_keys
    )


def make_fleet(*squadrons):
    """Return a fleet document. Squadron i has the class and profile `s{i}`, and the weapons `w{i}_{mount}`."""
    document = {"weapons": {}, "ships": {}, "profiles": {}, "squadrons": []}
    for index, parts in enumerate(squadrons):
        name = f"s{index}"
        weapons = {f"w{index}_{mount}": weapon for mount, weapon in enumerate(parts.weapons)}
        document["weapons"] |= weapons
        document["ships"][name] = parts.ship_class | {"weapons": [*weapons]}
        document["profiles"][name] = parts.profile.copy()
        document["squadrons"].append({"ship": name, "profile": name} | parts.squadron)
    return document


def make_single_squadron_fleet(*weapons, **keys):
    """Return a fleet of one squadron. Two of them start on the x axis, 4,000 m apart if one has the default beam."""
    return make_fleet(make_squadron(*weapons, **keys))


def make_target_fleet():
    """Return a fleet of one unarmed, indestructible station."""
    return make_single_squadron_fleet(hull=INDESTRUCTIBLE_HULL)


def make_skirmish_fleet(ship_count, **profile):
    """Return the benchmarks' skirmish fleet, with `profile` overriding keys of its profile."""
    document = tomllib.loads((PROJECT_ROOT / "benchmarks" / "skirmish.toml").read_text())
    squadrons = document["squadrons"]
    for squadron, share in zip(squadrons, (0.4, 0.3, 0.3), strict=True):
        squadron["count"] = int(ship_count * share)
    squadrons[0]["count"] += ship_count - sum(squadron["count"] for squadron in squadrons)
    document["profiles"]["skirmisher"] |= profile
    return document


def make_scenario(*terrain, separation=2000, objectives=((), ()), **keys):
    """Return a scenario with two sides on the x axis, `separation` m apart. Terrain is (kind, x + yj, radius)."""
    sides = [
        {"position": [x, 0], "objectives": side_objectives}
        for x, side_objectives in zip((-separation / 2, separation / 2), objectives, strict=True)
    ]
    circles = [
        {"kind": kind, "position": [center.real, center.imag], "radius": radius} for kind, center, radius in terrain
    ]
    return {"sides": sides, "terrain": circles} | keys


def make_largest_arena(side_count=2):
    """Return a scenario with the maximum `arena_radius`, in which no seed changes a side's spawn point."""
    return {"arena_radius": 1e7, "sides": [{"position": [1e5 * side, 0], "facing": 0} for side in range(side_count)]}


def draw_vectors(count, max_component, seed):
    """Return `count` values of x + yj, with each component uniform within ±`max_component`."""
    return np.random.default_rng(seed).uniform(-max_component, max_component, (count, 2)).view(complex).ravel()
