"""Measure frames a second at 1280×720 in mid-battle, and the time to seek, to open and to export.

    python benchmarks/viewer.py

With a display, it measures a Tk window too. The "plain" baseline is a FuncAnimation that redraws a whole scatter plot.
"""

import os
import tempfile
import tomllib
import tracemalloc
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from matplotlib import pyplot
from matplotlib.animation import FuncAnimation
from timing import measure_seconds

import fleetsim
from fleetsim.rendering import palette, window
from fleetsim.rendering.battle.controller import BattleWindow
from fleetsim.rendering.battle.scene import BattleScene

MEASUREMENT_SECONDS = 4


class RecordedBattle(NamedTuple):
    """A replay, and where to start playing it."""

    path: str
    start_tick: int  # when a tenth of its ships have left the field


def make_block_fleet(name: str, ship_count: int) -> dict[str, Any]:
    """Return a built-in fleet that is scaled to `ship_count`, with all its squadrons, in block formation."""
    fleet = tomllib.loads(fleetsim.builtin_fleets()[name].read_text())
    squadrons = fleet["squadrons"]
    factor = ship_count / sum(squadron["count"] for squadron in squadrons)
    for squadron in squadrons:
        squadron |= {"count": max(round(squadron["count"] * factor), 1), "formation": "block"}
    squadrons[0]["count"] += ship_count - sum(squadron["count"] for squadron in squadrons)
    return fleet


def record_battle(total_ship_count: int, max_ticks: int | None = None) -> RecordedBattle:
    fleets = [make_block_fleet(name, total_ship_count // 2) for name in ("vanguard", "hammer")]
    result = fleetsim.simulate(*fleets, replay="./", max_ticks=max_ticks)
    departure_ticks = sorted(ship.left_at for ship in result.ships if ship.left_at)
    return RecordedBattle(str(result.replay), departure_ticks[min(total_ship_count // 10, len(departure_ticks) - 1)])


def create_figure() -> Any:
    with pyplot.rc_context({"toolbar": "None"}):
        return pyplot.figure(figsize=(12.8, 7.2), dpi=100, facecolor=palette.SPACE)


def measure_frame_rate(figure: Any, draw_frame: Callable[[float], object], frame_times: list[float]) -> float:
    """Play `figure`, whose every frame appends its time to `frame_times`, and return its frames a second.

    A window draws on its own timer. On Agg, this calls `draw_frame` with the seconds since the previous frame.
    """
    if figure.canvas.required_interactive_framework:
        figure.canvas.manager.window.after(1000 * (MEASUREMENT_SECONDS + 1), lambda: pyplot.close(figure))
        pyplot.show()
    else:
        draw_frame(0)
        previous_time = perf_counter()
        deadline = previous_time + MEASUREMENT_SECONDS + 0.5
        while (now := perf_counter()) < deadline:
            draw_frame(now - previous_time)
            previous_time = now
        pyplot.close(figure)
    measured_times = [time for time in frame_times if time > frame_times[-1] - MEASUREMENT_SECONDS]
    return (len(measured_times) - 1) / (measured_times[-1] - measured_times[0])


def measure_viewer_rate(battle: RecordedBattle) -> float:
    figure = create_figure()
    frame_times: list[float] = []
    viewer = BattleWindow(fleetsim.open_replay(battle.path), figure)
    viewer.playback.seek_tick(battle.start_tick)
    advance_frame = viewer.advance_frame

    def advance_timed_frame(elapsed_seconds: float) -> None:
        advance_frame(elapsed_seconds)
        frame_times.append(perf_counter())

    viewer.advance_frame = advance_timed_frame
    return measure_frame_rate(figure, advance_timed_frame, frame_times)


def measure_baseline_rate(battle: RecordedBattle) -> float:
    figure = create_figure()
    frame_times: list[float] = []
    replay = fleetsim.open_replay(battle.path)
    axes = figure.add_subplot()
    first_frame = replay.frame(battle.start_tick)
    scatter = axes.scatter(first_frame.x, first_frame.y, 9, np.array(palette.SIDE_COLORS)[replay.ships.side])

    def update_scatter(_: object) -> None:
        frame_times.append(perf_counter())
        elapsed_ticks = int((frame_times[-1] - frame_times[0]) * replay.header.ticks_per_second)
        frame = replay.frame(battle.start_tick + elapsed_ticks)
        scatter.set_offsets(np.where(frame.alive, [frame.x, frame.y], np.nan).T)
        axes.set_title(f"tick {frame.tick}")

    def draw_frame(elapsed_seconds: float) -> None:
        update_scatter(elapsed_seconds)
        figure.canvas.draw()

    figure.animation = FuncAnimation(figure, update_scatter, interval=1, cache_frame_data=False)
    return measure_frame_rate(figure, draw_frame, frame_times)


def open_scene(path: str) -> BattleScene:
    """Open a replay, and draw its first frame."""
    scene = BattleScene(fleetsim.open_replay(path), create_figure())
    scene.draw_frame(0)
    pyplot.close(scene.figure)
    return scene


def report_frame_rates(battles: dict[int, RecordedBattle]) -> None:
    window.MIN_FRAME_INTERVAL_MILLISECONDS = 1  # no limit on the frame rate
    for backend in ("Agg", "TkAgg") if os.environ.get("DISPLAY") else ("Agg",):
        pyplot.switch_backend(backend)
        for ship_count, battle in battles.items():
            viewer_rate = measure_viewer_rate(battle)
            baseline_rate = measure_baseline_rate(battle)
            print(f"{backend}, {ship_count:,} ships: {viewer_rate:.0f} frames a second; plain, {baseline_rate:.0f}")
    pyplot.switch_backend("Agg")


def report_seek_time(path: str) -> None:
    scene = open_scene(path)
    ticks = np.random.default_rng(0).uniform(0, scene.replay.last_tick, 200)
    milliseconds = [1000 * measure_seconds(partial(scene.draw_frame, tick)) for tick in ticks]
    ship_count = len(scene.replay.ships)
    print(
        f"Seeking at {ship_count:,} ships: median {np.median(milliseconds):.0f} ms, maximum {max(milliseconds):.0f} ms"
    )


def report_open_time() -> None:
    """Print the time to open, and the memory of, a short and a long replay of the same indestructible ships."""
    ship_classes = {name: {"base": name, "hull": 1e7} for name in fleetsim.load_catalog().ships}
    fleet = make_block_fleet("vanguard", 100) | {"ships": ship_classes}
    for max_ticks in (600, 60_000):
        path = str(fleetsim.simulate(fleet, fleet, max_ticks=max_ticks, replay="./").replay)
        milliseconds = 1000 * measure_seconds(partial(open_scene, path), run_count=3)
        tracemalloc.start()
        scene = open_scene(path)
        for tick in np.linspace(0, max_ticks, 40):
            scene.draw_frame(tick)
        peak_megabytes = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        print(
            f"{scene.replay.last_tick:,} ticks: opens in {milliseconds:.0f} ms; {peak_megabytes:.0f} MB after 40 seeks"
        )


def report_export_time(path: str) -> None:
    replay = fleetsim.open_replay(path)
    seconds = measure_seconds(partial(fleetsim.export, path, "a.mp4"))
    print(f"A {len(replay.ships)}-ship MP4 of {replay.duration:.0f} s takes {seconds:.0f} s")


def main() -> None:
    battles = {200: record_battle(200), 2000: record_battle(2000), 20_000: record_battle(20_000, max_ticks=2400)}
    report_frame_rates(battles)
    report_seek_time(battles[2000].path)
    report_open_time()
    report_export_time(battles[200].path)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        main()
