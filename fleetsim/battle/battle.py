"""`Battle`: a matchup with its engine model, ready to simulate with any seed."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from typing import Any

from fleetsim.arguments import Progress
from fleetsim.battle.indexing import BattleIndex
from fleetsim.battle.model_builder import build_model
from fleetsim.battle.profile_tables import ProfileTableBuilder
from fleetsim.battle.recorder import build_chunk, build_event_tables, compute_event_buffer_bytes
from fleetsim.battle.result_builder import build_result
from fleetsim.config.fleet import Fleet
from fleetsim.config.matchup import Matchup
from fleetsim.engine.driver import Driver, EventBatch, Recording
from fleetsim.engine.loop import ExitReason
from fleetsim.replay.header import Header
from fleetsim.replay.writer import ChunkEncoder
from fleetsim.result import Result


class Battle:
    """A matchup's `index` and engine `model`. The constructor raises `InputError` if it cannot be simulated."""

    def __init__(self, matchup: Matchup) -> None:
        self.index = BattleIndex.from_matchup(matchup)
        self.model = build_model(self.index)

    def replace_profiles(self, fleet: Fleet) -> Battle:
        """Return a copy whose first fleet is `fleet`, which may differ only in its profiles' weights and settings.

        This rebuilds only the profile arrays, so it is much faster than a new `Battle`.
        """
        matchup = self.index.matchup
        battle = copy(self)
        battle.index = BattleIndex.from_matchup(matchup.with_fleets(fleet, *matchup.fleets[1:]))
        battle.model = self.model._replace(
            **ProfileTableBuilder(battle.index, self.model.settings.max_speed).build_tables()
        )
        return battle

    def run_seed(self, seed: int, progress: Progress | None = None, workers: int = 1) -> Result:
        """Simulate the battle with `seed`, on at most `workers` threads, without recording it."""
        driver = Driver(self.model, [seed], max_workers=workers)
        for _ in driver:
            self._report_progress(driver, progress)
        return build_result(self.index, driver)

    def record_chunks(
        self,
        header: Header,
        on_chunk: Callable[[dict[str, Any]], None],
        progress: Progress | None = None,
        workers: int = 1,
    ) -> Result:
        """Simulate the battle of `header`, and call `on_chunk` with each encoded chunk, in order.

        With more than one of `workers`, encoding and `on_chunk` run on a second thread.
        """
        driver = Driver(
            self.model,
            [header.seed],
            header.frame_stride,
            header.chunk_frames,
            workers,
            event_buffer_bytes=compute_event_buffer_bytes(self.model),
        )
        encoder = ChunkEncoder()

        def encode_output(output: EventBatch | Recording, last_tick: int) -> None:
            if isinstance(output, EventBatch):
                encoder.add_events(build_event_tables(output, header))
            else:
                on_chunk(encoder.encode_chunk(build_chunk(output, last_tick, header)))

        with ThreadPoolExecutor(1) as executor:
            pending = None
            for output, last_tick in self._iterate_output(driver, progress):
                if pending is not None:  # one task at a time, so that memory is bounded
                    pending.result()
                if workers > 1:
                    pending = executor.submit(encode_output, output, last_tick)
                else:
                    encode_output(output, last_tick)
                del output  # release it before the buffer fills again
            if pending is not None:
                pending.result()
        return build_result(self.index, driver)

    def _iterate_output(
        self, driver: Driver, progress: Progress | None
    ) -> Iterator[tuple[EventBatch | Recording, int]]:
        """Run to the end, and yield the contents of each buffer that fills, with the last tick completed."""
        for reason in driver:
            if reason == ExitReason.BUFFER_FULL:
                yield driver.take_events(), int(driver.state.battle.tick) - 1
            elif reason == ExitReason.FRAMES_FULL:
                yield driver.take_recording(), int(driver.state.battle.tick) - 1
            elif reason == ExitReason.FINISHED:
                yield driver.take_recording(), int(driver.outcomes[0].ticks)
            self._report_progress(driver, progress)

    def _report_progress(self, driver: Driver, progress: Progress | None) -> None:
        """Report, in percent, the greater of the time limit used and the losses of the side in second place."""
        if progress is not None:
            state = driver.state
            ship_counts = self.model.sides["end_ship"] - self.model.sides["first_ship"]
            loss_share = sorted(1 - state.sides["active_count"] / ship_counts)[1]
            time_share = state.battle.tick / self.index.matchup.max_ticks
            is_finished = state.battle.index > 0
            progress(100 if is_finished else int(100 * max(loss_share, time_share)), 100)
