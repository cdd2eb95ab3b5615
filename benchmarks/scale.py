"""Measure the engine's speed with built-in fleets, worst-case profiles, huge battles and recording.

    python scale.py [real] [awkward] [huge] [growth] [recording]

Each prints a Markdown table. Rates are millions of living ship-ticks a second, on one core unless it says otherwise.
"""

import sys
import tempfile
import tracemalloc
from compression import zstd
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from resource import RUSAGE_SELF, getrusage

import msgpack
from tables import print_table
from workloads import (
    DENSE_PITCH,
    SPARSE_PITCH,
    WORST_CASE_PROFILES,
    make_builtin_fleet,
    make_checkerboard_battle,
    make_skirmish_fleet,
)

import fleetsim
from fleetsim.storage.container import COMPRESSION_LEVEL

MAX_TICKS = 1200  # of a battle that is too large to simulate to its end
CLOSE_FRONTS_SCENARIO = {"gap": 200}


def measure_rate(fleets: list[dict], ship_count: int, scenario: str | None = None) -> float:
    """Return millions of ship-ticks a second, for `fleets` of `ship_count` ships each."""
    if ship_count <= 1000:
        result = fleetsim.odds(*fleets, battles=max(4, 10_000 // ship_count), scenario=scenario, workers=1)
    else:
        result = fleetsim.simulate(*fleets, max_ticks=MAX_TICKS, scenario=scenario, workers=1)
    return result.ship_ticks / result.wall_seconds / 1e6


def measure_skirmish_rate(ship_count: int, **profile: object) -> float:
    return measure_rate([make_skirmish_fleet(ship_count, **profile)] * 2, ship_count)


def report_builtin_fleets(ship_counts: tuple[int, ...] = (100, 1000, 10_000)) -> None:
    """Print the rate of each matchup, as a share of the skirmish's."""
    baselines = {ship_count: measure_skirmish_rate(ship_count) for ship_count in ship_counts}
    rows = []
    for names in (("vanguard", "hammer"), ("hornets", "longbow"), ("wolfpack", "bulwark")):
        for scenario in (None, "badlands"):
            row = [", ".join(names), scenario or "open space"]
            for ship_count, baseline in baselines.items():
                fleets = [make_builtin_fleet(name, ship_count) for name in names]
                row.append(f"{measure_rate(fleets, ship_count, scenario) / baseline:.2f}")
            rows.append(row)
    print_table(["fleets", "scenario", *(f"{ship_count:,} a side" for ship_count in ship_counts)], rows)


def report_worst_case_profiles(ship_count: int = 10_000) -> None:
    baseline = measure_skirmish_rate(ship_count)
    rates = {name: measure_skirmish_rate(ship_count, **profile) for name, profile in WORST_CASE_PROFILES.items()}
    rows = [[name, f"{rate:.2f}", f"{baseline / rate:.2f}"] for name, rate in rates.items()]
    print_table(["profile", "rate", "times slower"], rows)


def report_huge_battles(total_ship_count: int = 100_000) -> None:
    battles = {
        "all at once": make_checkerboard_battle(total_ship_count // 2),
        "front to front": (make_skirmish_fleet(total_ship_count // 2), CLOSE_FRONTS_SCENARIO),
    }
    rows = []
    for name, (fleet, scenario) in battles.items():
        for workers in (1, 2):
            with ProcessPoolExecutor(1) as pool:  # a new process, so that the peak memory is this battle's
                rows.append([name, workers, *pool.submit(_measure_huge_battle, fleet, scenario, workers).result()])
    print_table(["in contact", "threads", "seconds", "times real time", "MB", "damage by collision", "digest"], rows)


def _measure_huge_battle(fleet: dict, scenario: dict, workers: int) -> list[str]:
    result = fleetsim.simulate(fleet, fleet, scenario=scenario, max_ticks=400, workers=workers)
    hull_lost = sum(fleet["ships"][ship.ship]["hull"] - ship.hull for ship in result.ships)
    return [
        f"{result.wall_seconds:.1f}",
        f"{result.duration / result.wall_seconds:.2f}",
        f"{getrusage(RUSAGE_SELF).ru_maxrss / 1024:.0f}",
        f"{1 - sum(side.damage_taken for side in result.sides) / hull_lost:.1%}",
        result.digest,
    ]


def report_growth(max_ticks: int = 200) -> None:
    """Print how the time of a tick grows with the number of ships."""

    def measure_tick_seconds(fleet: dict, scenario: dict) -> float:
        results = [fleetsim.simulate(fleet, fleet, scenario=scenario, max_ticks=max_ticks, workers=1) for _ in range(2)]
        return min(result.wall_seconds / result.ticks for result in results)

    def make_corvette_battle(ship_count: int) -> tuple[dict, dict]:
        return {"squadrons": [{"ship": "corvette", "count": ship_count}]}, CLOSE_FRONTS_SCENARIO

    layouts = {
        "packed tight": partial(make_checkerboard_battle, pitch=DENSE_PITCH),
        "spread out": partial(make_checkerboard_battle, pitch=SPARSE_PITCH),
        "corvettes on `balanced`, front to front": make_corvette_battle,
    }
    rows = []
    for name, make_battle in layouts.items():
        small, medium, large = (measure_tick_seconds(*make_battle(total // 2)) for total in (1000, 10_000, 100_000))
        milliseconds = (f"{1000 * seconds:.2f}" for seconds in (small, medium, large))
        rows.append([name, *milliseconds, f"{medium / small:.1f}×, {large / medium:.1f}×"])
    print_table(["ms a tick", "1,000 ships", "10,000", "100,000", "steps"], rows)


def report_recording() -> None:
    battles = {f"skirmish, {count:,} a side": [make_skirmish_fleet(count)] * 2 for count in (20, 100, 1000, 10_000)}
    battles["vanguard, hammer, 100 a side"] = [make_builtin_fleet(name, 100) for name in ("vanguard", "hammer")]
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "battle.msgpack")
        rows = [[name, *_measure_recording_costs(fleets, path)] for name, fleets in battles.items()]
        print_table(["battle", "time, one core", "two cores", "bytes", "of them in frames"], rows)
        print("\nPeak MB while recording:", {ticks: _measure_peak_megabytes(ticks, path) for ticks in (2000, 20_000)})


def _measure_recording_costs(fleets: list[dict], path: Path) -> list[str]:
    """Return the slowdown with one worker and with two, and the file's and the frames' bytes per living ship-frame."""

    def time_battle(workers: int, replay: Path | None) -> float:
        results = (fleetsim.simulate(*fleets, max_ticks=MAX_TICKS, workers=workers, replay=replay) for _ in range(3))
        return min(result.wall_seconds for result in results)

    slowdowns = [time_battle(workers, path) / time_battle(workers, None) for workers in (1, 2)]
    replay = fleetsim.open_replay(path)
    ship_frame_count = replay.result.ship_ticks / replay.header.frame_stride
    frame_bytes = sum(
        len(zstd.compress(msgpack.packb(chunk["columns"]), COMPRESSION_LEVEL))
        for chunk in replay.iterate_encoded_chunks()
    )
    return [
        *(f"{slowdown:.2f}×" for slowdown in slowdowns),
        f"{path.stat().st_size / ship_frame_count:.2f}",
        f"{frame_bytes / ship_frame_count:.2f}",
    ]


def _measure_peak_megabytes(tick_count: int, path: Path) -> int:
    fleet = make_skirmish_fleet(100)
    fleet["ships"] = {name: ship_class | {"hull": 1e6} for name, ship_class in fleet["ships"].items()}
    tracemalloc.start()
    assert fleetsim.simulate(fleet, fleet, max_ticks=tick_count, replay=path, workers=1).ticks == tick_count
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return round(peak_bytes / 2**20)


BENCHMARKS = {
    "real": report_builtin_fleets,
    "awkward": report_worst_case_profiles,
    "huge": report_huge_battles,
    "growth": report_growth,
    "recording": report_recording,
}

if __name__ == "__main__":
    for name in sys.argv[1:] or BENCHMARKS:
        print(f"\n## {name}\n", flush=True)
        BENCHMARKS[name]()
