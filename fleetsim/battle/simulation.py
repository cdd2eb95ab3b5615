"""`simulate`: run one battle, and record it if asked."""

from dataclasses import replace
from pathlib import Path
from time import perf_counter

from fleetsim import limits
from fleetsim.arguments import Progress, StrPath, resolve_worker_count, validate_int
from fleetsim.battle.battle_cache import get_battle
from fleetsim.battle.recorder import build_header
from fleetsim.config.catalog import CatalogSource
from fleetsim.config.loader import FleetSource
from fleetsim.config.matchup import Matchup
from fleetsim.config.scenario_loader import ScenarioSource
from fleetsim.engine.driver import load_engine
from fleetsim.replay.destination import write_replay_file
from fleetsim.replay.writer import ReplayWriter
from fleetsim.result import Result


def simulate(
    *fleets: FleetSource,
    seed: int = 0,
    max_ticks: int | None = None,
    catalog: CatalogSource = None,
    scenario: ScenarioSource = None,
    replay: StrPath | None = None,
    overwrite: bool = False,
    frame_stride: int | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Result:
    """Simulate one battle. The inputs and the seed determine every bit of the result.

    Args:
        *fleets: From 2 to 8 sides. Each is a `Fleet`, a path, a built-in name or a dict.
        seed: The random seed, from 0 to 2**64 - 1.
        max_ticks: The time limit, at 20 ticks a second. By default the scenario's, or 12,000.
        catalog: Extra weapon, class and profile definitions: a `Catalog`, a path or a dict.
        scenario: A `Scenario`, a path, a built-in name or a dict. By default open space.
        replay: A file to record to, or a directory in which to name one after the battle. By default none is written.
        overwrite: Whether to replace a file at `replay` that is not a replay.
        frame_stride: Ticks between recorded frames. By default 1 for up to 2,000 ships, and at most 10.
        workers: The most threads to use, which never changes the result. By default one for each core.
        progress: Called with the work done and the total.

    Returns:
        The winner, each side's totals and each ship's final state.

    Raises:
        InputError: An argument or file is invalid, the scenario refuses a fleet, or `replay` cannot be written.
    """
    matchup = Matchup.from_sources(fleets, catalog, max_ticks, scenario)
    seed = validate_int(seed, "seed", 0, limits.MAX_SEED)
    workers = resolve_worker_count(workers)
    if frame_stride is not None:
        frame_stride = validate_int(frame_stride, "frame_stride", 1, limits.MAX_FRAME_STRIDE)
    start_time = perf_counter()
    battle = get_battle(matchup)

    def write_content(path: Path) -> Result:
        nonlocal start_time
        start_time += load_engine(battle.model)
        header = build_header(battle.index, battle.model, seed, frame_stride)
        with path.open("wb") as file:
            writer = ReplayWriter(file, header)
            result = battle.record_chunks(header, writer.write_chunk, progress, workers)
            writer.finish(result)
        return result

    if replay is None:
        start_time += load_engine(battle.model)
        result = battle.run_seed(seed, progress, workers)
    else:
        result = write_replay_file(replay, write_content, overwrite=overwrite)
    return replace(result, wall_seconds=perf_counter() - start_time)
