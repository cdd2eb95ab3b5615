"""Time each command as a whole process, and each call of the Python API, on a typical input and on ten times that.

    python features.py [jobs] [start]

Needs `fleetsim` on PATH. Prints Markdown tables of the shortest of a few runs, in seconds.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path
from timeit import repeat

from tables import print_table
from workloads import make_builtin_fleet

import fleetsim

SHIP_COUNTS = (40, 400)  # a side
FLEET_FILES = ("wolfpack.json", "longbow.json", "hornets.json")
A, B, C = FLEET_FILES
SWEPT_PARAMETER = "profiles.hunter.weights.damaged"
TUNING_BATTLES = 500
JOBS: dict[str, tuple[str, Callable[[], object]]] = {  # a command's arguments, and the equivalent API call
    "check": (f"check {A}", lambda: fleetsim.check(A)),
    "simulate": (f"simulate {A} {B} --no-replay", lambda: fleetsim.simulate(A, B)),
    "simulate, recorded": (f"simulate {A} {B} --out a", lambda: fleetsim.simulate(A, B, replay="a")),
    "verify": ("verify a", lambda: fleetsim.verify("a")),
    "explain": ("explain a --ship 3 --time 5", lambda: fleetsim.explain("a", 3, time=5)),
    "report": ("report a", lambda: fleetsim.report("a")),
    "export a still": ("export a a.png", lambda: fleetsim.export("a", "a.png")),
    "export 5 s of MP4": ("export a a.mp4 --start 8 --end 13", lambda: fleetsim.export("a", "a.mp4", start=8, end=13)),
    "export the events": ("export a a.csv --events", lambda: fleetsim.export("a", "a.csv", events=True)),
    "odds, 20 battles": (f"odds {A} {B} --battles 20", lambda: fleetsim.odds(A, B, battles=20)),
    "tournament, 3 × 10": (f"tournament {A} {B} {C} --battles 10", lambda: fleetsim.tournament(A, B, C, battles=10)),
    "sweep, 3 × 10": (
        f"sweep {A} --against {B} --vary {SWEPT_PARAMETER}=0,2,4 --battles 10",
        lambda: fleetsim.sweep(A, {SWEPT_PARAMETER: [0, 2, 4]}, against=B, battles=10),
    ),
}


def time_call(function: Callable[[], object], run_count: int = 2) -> float:
    """Return the seconds of the shortest run, with garbage collection disabled."""
    return min(repeat(function, number=1, repeat=run_count))


def time_process(*command: str, run_count: int = 2, **environment: str) -> float:
    return time_call(
        lambda: subprocess.run(command, check=True, capture_output=True, env=os.environ | environment), run_count
    )


def write_fleets(ship_count: int) -> None:
    for path in map(Path, FLEET_FILES):
        path.write_text(json.dumps(make_builtin_fleet(path.stem, ship_count)))


def time_jobs(ship_count: int) -> dict[str, tuple[float | None, float]]:
    """Return the seconds of each job's command, if it has one, and of its API call."""
    write_fleets(ship_count)
    durations: dict[str, tuple[float | None, float]] = {
        name: (time_process("fleetsim", *arguments.split()), time_call(call))
        for name, (arguments, call) in JOBS.items()
    }
    fleets = [fleetsim.load_fleet(name) for name in (A, B)]

    def simulate_seeds() -> list[fleetsim.Result]:
        return [fleetsim.simulate(*fleets, seed=seed) for seed in range(20)]

    def tune_fleet() -> object:
        return fleetsim.tune(A, against=B, battles=TUNING_BATTLES)

    durations["load a fleet"] = None, time_call(lambda: fleetsim.load_fleet(A))
    durations["simulate, 20 seeds in a loop"] = None, time_call(simulate_seeds)
    durations[f"tune, {TUNING_BATTLES} battles"] = None, time_call(tune_fleet, run_count=1)
    return durations


def report_jobs() -> None:
    rows: dict[str, list[str]] = {}
    for ship_count in SHIP_COUNTS:
        for name, durations in time_jobs(ship_count).items():
            rows.setdefault(name, []).extend("" if seconds is None else f"{seconds:.3f}" for seconds in durations)
    headings = [f"{interface}, {count} a side" for count in SHIP_COUNTS for interface in ("command", "Python")]
    print_table(["job", *headings], ([name, *cells] for name, cells in rows.items()))


def report_startup() -> None:
    write_fleets(20)
    simulate_command = "fleetsim", "simulate", A, B
    durations = {
        "import numba": time_process(sys.executable, "-c", "import numba", run_count=9),
        "simulate, 20 a side, recorded": time_process(*simulate_command, run_count=9),
        "--help": time_process("fleetsim", "--help", run_count=9),
        "list": time_process("fleetsim", "list", run_count=9),
        "the first simulate, which compiles": time_process(*simulate_command, run_count=1, NUMBA_CACHE_DIR="cold"),
    }
    print_table(["process", "seconds"], ([name, f"{seconds:.2f}"] for name, seconds in durations.items()))


BENCHMARKS = {"jobs": report_jobs, "start": report_startup}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        for name in sys.argv[1:] or BENCHMARKS:
            print(f"\n## {name}\n", flush=True)
            BENCHMARKS[name]()
