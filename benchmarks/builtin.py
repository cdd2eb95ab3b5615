"""Time every pairing of the built-in fleets as they ship, in open space and in each scenario, on one core.

    python builtin.py [--battles 200] [--baseline-python PYTHON]

PYTHON is an interpreter that has another version of fleetsim. The two then take turns, and the table also compares
their speeds, win rates and mean durations. By chance, about one result in twenty differs at the 95% level.
"""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
from itertools import combinations
from math import hypot, sqrt
from pathlib import Path
from statistics import fmean, geometric_mean, variance
from typing import NamedTuple

from tables import print_header, print_row

FLEETS = ("bulwark", "hammer", "hornets", "longbow", "vanguard", "wolfpack")
SCENARIOS = (None, "badlands", "beacon", "convoy_raid", "free_for_all", "league")
Z_95 = 1.96


class Sample(NamedTuple):
    """The battles of one pairing."""

    battles_per_second: float
    wins: list[bool]  # of the first fleet
    durations: list[int]  # ticks


def run_pairing(python: str, fleets: tuple[str, ...], scenario: str | None, battle_count: int) -> Sample | None:
    """Return `None` if the scenario does not admit the fleets."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "battles.csv")
        options = ["--battles", str(battle_count), "--workers", "1", "--json", "--csv", str(path)]
        options += ["--scenario", scenario] if scenario else []
        command = [python, "-m", "fleetsim", "odds", *fleets, *options]
        process = subprocess.run(command, capture_output=True, check=False, cwd=directory)
        if process.returncode == 2:
            return None
        process.check_returncode()
        with path.open(encoding="utf-8-sig") as file:
            rows = [row for row in csv.DictReader(file) if row["ticks"]]
    result = json.loads(process.stdout)
    wins = [row["winner_index"] == "0" for row in rows]
    return Sample(battle_count / result["wall_seconds"], wins, [int(row["ticks"]) for row in rows])


def has_different_mean(first: list[float], second: list[float]) -> bool:
    standard_error = hypot(*(sqrt(variance(values) / len(values)) for values in (first, second)))
    return abs(fmean(first) - fmean(second)) > Z_95 * standard_error


def format_range(values: list[float], pattern: str) -> str:
    return f"{geometric_mean(values):{pattern}} ({min(values):{pattern}} to {max(values):{pattern}})"


def measure_scenario(scenario: str | None, pythons: list[str], battle_count: int) -> list[object]:
    pairings = [
        [run_pairing(python, fleets, scenario, battle_count) for python in pythons]
        for fleets in combinations(FLEETS, 2)
    ]
    pairings = [samples for samples in pairings if all(samples)]
    row = [
        scenario or "open space",
        len(pairings),
        format_range([new.battles_per_second for new, *_ in pairings], ".0f"),
    ]
    if len(pythons) == 1:
        return row
    return [
        *row,
        format_range([new.battles_per_second / old.battles_per_second for new, old in pairings], ".2f"),
        sum(has_different_mean(new.wins, old.wins) for new, old in pairings),
        sum(has_different_mean(new.durations, old.durations) for new, old in pairings),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--battles", type=int, default=200, help="for each pairing")
    parser.add_argument("--baseline-python")
    options = parser.parse_args()
    pythons = [sys.executable]
    headings = ["scenario", "pairings", "battles a second"]
    if options.baseline_python:
        pythons.append(options.baseline_python)
        headings += ["times the baseline", "win rates that differ", "durations that differ"]
    print_header(headings)
    for scenario in SCENARIOS:
        print_row(measure_scenario(scenario, pythons, options.battles))


if __name__ == "__main__":
    main()
