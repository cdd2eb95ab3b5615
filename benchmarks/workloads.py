"""The fleets and profiles that the benchmarks simulate."""

import math
import tomllib
from pathlib import Path

import fleetsim

SKIRMISH_PATH = Path(__file__).with_name("skirmish.toml")
DENSE_PITCH = 420  # m between squadrons that are 160 m wide
SPARSE_PITCH = 3000  # m
GRID_SQUADRON_SIZE = 25
THIRTY_CONDITIONS = {
    **{f"distance < {150 * step}": 0.3 for step in range(1, 9)},
    **{f"enemy.hull < {12 * step}": 0.25 for step in range(1, 9)},
    **{f"bearing < {25 * step}": 0.2 for step in range(1, 7)},
    **{f"enemy.speed > {55 + 15 * step}": 0.15 for step in range(3)},
    **{f"enemy.dps > {4 + 3 * step}": 0.1 for step in range(3)},
    "enemy.hull < self.hull": 0.5,
    "closing > 0": 0.2,
}
WORST_CASE_PROFILES = {  # for the branch-and-bound search
    "no distance term": {"weights": {"enemy.hull < 50": 2, "enemy.speed < self.speed": 0.5, "enemy.dps > self.dps": 1}},
    "farthest first": {"weights": {"distance": 0.01}},
    "everyone on one target": {"weights": {"enemy.attackers": 1}},
    "unclaimed": {"weights": {"unclaimed": 5, "distance": -0.01}},
    "no_overkill": {"base": "no_overkill", "weights": {}},
    "random": {"weights": {"random": 1}},
    "all weights zero": {"weights": {"distance": 0, "enemy.hull": 0}},
    "30 conditions": {"weights": THIRTY_CONDITIONS},
}


def scale_fleet(fleet: dict, ship_count: int) -> dict:
    """Return `fleet` with its squadrons' counts scaled in proportion, to sum to `ship_count`."""
    squadrons = fleet["squadrons"]
    old_total = sum(squadron["count"] for squadron in squadrons)
    counts = [max(squadron["count"] * ship_count // old_total, 1) for squadron in squadrons]
    counts[counts.index(max(counts))] += ship_count - sum(counts)
    return fleet | {
        "squadrons": [squadron | {"count": count} for squadron, count in zip(squadrons, counts, strict=True)]
    }


def make_skirmish_fleet(ship_count: int, **profile: object) -> dict:
    """Return the skirmish fleet, with `profile` overriding keys of its profile."""
    fleet = tomllib.loads(SKIRMISH_PATH.read_text())
    fleet["profiles"]["skirmisher"] |= profile
    return scale_fleet(fleet, ship_count)


def make_builtin_fleet(name: str, ship_count: int) -> dict:
    return scale_fleet(fleetsim.load_fleet(name).to_dict(), ship_count)


def make_checkerboard_battle(ship_count: int, pitch: float = DENSE_PITCH) -> tuple[dict, dict]:
    """Return a fleet, and a scenario that interleaves two copies of it, so that all its ships engage at once."""
    fleet = make_skirmish_fleet(10)
    squadron_count = ship_count // GRID_SQUADRON_SIZE
    column_count = math.isqrt(squadron_count - 1) + 1
    squadrons = []
    for index in range(squadron_count):
        row, column = divmod(index, column_count)
        position = [-pitch * row, pitch * column]
        squadrons.append(fleet["squadrons"][index % 3] | {"count": GRID_SQUADRON_SIZE, "position": position})
    scenario = {"sides": [{"position": [offset, offset], "facing": 0} for offset in (0, pitch / 2)]}
    return fleet | {"squadrons": squadrons}, scenario
