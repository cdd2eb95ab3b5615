"""Measure how each order changes its drill's win rate, and whether a swarm's cost per ship is constant.

python benchmarks/tactics.py worth | swarm
"""

import sys
from itertools import product
from typing import Any

from tables import print_header, print_row

import fleetsim

BATTLE_COUNT = 200


def remove_tactics(drill: fleetsim.Fleet) -> dict[str, Any]:
    """Return `drill` with every order replaced by `chase`, and without cover."""
    fleet = drill.to_dict()
    for squadron in fleet["squadrons"]:
        squadron["order"] = "chase"
    for profile in fleet["profiles"].values():
        profile["takes_cover"] = False
    return fleet


def report_win_rates() -> None:
    """Print each drill's win rates against the opponents at which its order gains the most and the least."""
    print_header(["drill", *["against", "with it", "with `chase`"] * 2])
    for name in ("swarm", "flank", "cover", "escort", "kite"):
        drill = fleetsim.load_fleet(f"drills/{name}")
        scenario = "badlands" if name == "cover" else None
        opponents = ["drills/battleship", "drills/corvettes"] if name == "swarm" else fleetsim.builtin_fleets()
        rates = {
            opponent: [
                fleetsim.odds(fleet, opponent, scenario=scenario, battles=BATTLE_COUNT).win_rate
                for fleet in (drill, remove_tactics(drill))
            ]
            for opponent in opponents
        }
        worst, *_, best = sorted(rates, key=lambda opponent: rates[opponent][0] - rates[opponent][1])
        row = [f"`{name}`"]
        for opponent in (best, worst):
            row += [f"`{opponent}`", *(f"{rate:.0%}" for rate in rates[opponent])]
        print_row(row)


def report_swarm_cost() -> None:
    """Print the nanoseconds a ship-tick of a squadron that approaches one far station, from a block and a line."""
    station = {"ships": {"station": {"hull": 1e12, "speed": 0}}, "squadrons": [{"ship": "station"}]}
    print_header(["ships", "from a block, `swarm`", "`chase`", "from a line, `swarm`", "`chase`"])
    for ship_count in (100, 1000, 10_000):
        row = [f"{ship_count:,}"]
        for formation, order in product(("block", "line"), ("swarm", "chase")):
            fleet = {"squadrons": [{"ship": "fighter", "count": ship_count, "order": order, "formation": formation}]}
            scenario = {"gap": 20_000 if formation == "block" else 1_000_000, "time_limit": 30}
            odds = fleetsim.odds(fleet, station, scenario=scenario, battles=20_000 // ship_count, workers=1)
            row.append(f"{1e9 * odds.wall_seconds / odds.ship_ticks:.0f}")
        print_row(row)


if __name__ == "__main__":
    {"worth": report_win_rates, "swarm": report_swarm_cost}[sys.argv[1]]()
