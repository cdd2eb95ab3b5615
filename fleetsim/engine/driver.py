"""Runs the compiled loop in time slices, so that Python can handle SIGINT, grow buffers and take recordings."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fleetsim.engine.buffers import allocate_state, grow_buffers
from fleetsim.engine.loop import ExitReason, run_battles
from fleetsim.engine.model import Model
from fleetsim.engine.outcome import Outcome, SquadronTotals
from fleetsim.engine.structs import FloatArray, IntArray
from fleetsim.engine.threads import call_interruptibly, choose_worker_count, run_multithreaded

YIELD_INTERVAL_SECONDS = 0.05
INITIAL_BUDGET = 50_000  # ship-ticks in the first time slice
MIN_BACKGROUND_SHIPS = 2000  # from which one tick can outlast the yield interval, so it runs on another thread

_loaded_variants: set[bool | None] = set()  # the values of `Model.has_tactics` whose machine code is in memory


class EventBatch(NamedTuple):
    """The contents of the event buffer."""

    events: NDArray[np.void]
    contributions: FloatArray  # `max_term_count` values for each selection event


class Recording(NamedTuple):
    """The contents of the frame and event buffers."""

    first_frame: NDArray[np.int32]  # [column, ship]
    changing_ship_ids: IntArray  # the ships that can change after the first frame
    frames: NDArray[np.int32]  # [column, index in `changing_ship_ids`, frame]
    events: NDArray[np.void]
    contributions: FloatArray


class Driver:
    """Runs one battle of a model for each seed.

    Args:
        model: The battle's constant arrays.
        seeds: One for each battle. When the run ends, `state` is that of the last.
        frame_stride: Ticks between recorded frames, or 0 to record nothing.
        frame_capacity: Frames after which it pauses with `FRAMES_FULL`, for `take_recording`.
        max_workers: The most threads that may share a large battle.
        event_buffer_bytes: The size at which it pauses with `BUFFER_FULL`, for `take_events`, rather than growing
            the event buffer.
    """

    def __init__(
        self,
        model: Model,
        seeds: Sequence[int] | NDArray[Any],
        frame_stride: int = 0,
        frame_capacity: int = 0,
        max_workers: int = 1,
        *,
        event_buffer_bytes: float = np.inf,
    ) -> None:
        self.model = model
        self.state = allocate_state(model, frame_stride, frame_capacity, choose_worker_count(model, max_workers))
        self.outcomes = Outcome.allocate_array(len(seeds))
        self.outcomes["seed"] = seeds
        self.totals = SquadronTotals.allocate_array(len(seeds) * len(model.squadrons))
        self._event_buffer_bytes = event_buffer_bytes

    def __iter__(self) -> Iterator[ExitReason]:
        """Run to the end, and yield the reason for each pause. The last is `FINISHED`."""
        budget = INITIAL_BUDGET
        reason = ExitReason.BUDGET_SPENT
        while reason != ExitReason.FINISHED:
            start_time = perf_counter()
            reason = self.run_slice(budget)
            if reason == ExitReason.BUDGET_SPENT:
                budget = max(int(budget * min(YIELD_INTERVAL_SECONDS / (perf_counter() - start_time), 4)), 1)
            yield reason

    def run_slice(self, budget: int) -> ExitReason:
        """Run whole ticks, until `budget` ship-ticks are spent or there is another reason to pause."""
        while (reason := self._call_loop(budget)) == ExitReason.BUFFER_FULL and not self._is_event_buffer_full():
            pass
        return reason

    def record_all_scores(
        self, tick: int, ship_ids: list[int], on_tick: Callable[[int], None] | None = None
    ) -> Recording:
        """Run up to `tick`, and record only that tick, with the score that each of `ship_ids` gives every enemy.

        It needs a `frame_capacity` of 1. `on_tick` is called periodically with the number of ticks completed.
        """
        battle = self.state.battle
        while battle.tick < tick and battle.index == 0:  # the index advances when the battle ends
            if on_tick is not None:
                on_tick(int(battle.tick))
            self._call_loop(int(tick - battle.tick))  # a tick costs at least 1, so this cannot overshoot
        self._set_all_scores_recording(ship_ids, is_enabled=True)
        self.run_slice(1)
        self._set_all_scores_recording(ship_ids, is_enabled=False)
        return self.take_recording()

    def _set_all_scores_recording(self, ship_ids: list[int], *, is_enabled: bool) -> None:
        self.state.battle.frame_stride = int(is_enabled)
        self.state.battle.all_scores_ship_count = len(ship_ids) if is_enabled else 0
        self.state.stats["records_all_scores"][ship_ids] = is_enabled

    def take_recording(self) -> Recording:
        """Empty the frame and event buffers, and return a copy of their contents."""
        state = self.state
        ship_ids = state.changing_ship_ids[: state.usage.changing_ship_count].copy()
        first_frame = state.frames[:, :, 0].copy()
        state.frames[:, : len(ship_ids), 0] = first_frame[:, ship_ids]
        frames = state.frames[:, : len(ship_ids), : state.usage.frame_count].copy()
        state.usage.frame_count = 0
        return Recording(first_frame, ship_ids, frames, *self.take_events())

    def take_events(self) -> EventBatch:
        """Empty the event buffer, and return a copy of its contents. Buffered frames are kept."""
        usage = self.state.usage
        events = np.asarray(self.state.events[: usage.event_count])
        event_bytes = events.view(np.uint8)  # NumPy copies structured rows a field at a time
        contributions = self.state.contributions[: usage.contribution_count]
        batch = EventBatch(event_bytes.copy().view(events.dtype), contributions.copy())
        event_bytes.fill(0)  # each event kind sets only its own fields
        contributions.fill(0)
        usage.event_count = 0
        usage.contribution_count = 0
        return batch

    def _is_event_buffer_full(self) -> bool:
        state = self.state
        used_bytes = np.asarray(state.events[: state.usage.event_count]).nbytes
        used_bytes += state.contributions[: state.usage.contribution_count].nbytes
        return used_bytes >= self._event_buffer_bytes

    def _call_loop(self, budget: int) -> ExitReason:
        loop = run_battles if len(self.state.workers) == 1 else run_multithreaded
        call = partial(loop, self.model, self.state, self.outcomes, self.totals, budget)
        runs_inline = _is_engine_loaded(self.model) and len(self.model.ships) < MIN_BACKGROUND_SHIPS
        reason = ExitReason(call() if runs_inline else call_interruptibly(call))
        _loaded_variants.add(self.model.has_tactics)
        if reason == ExitReason.BUFFER_FULL and not self._is_event_buffer_full():
            self.state = grow_buffers(self.model, self.state, 2 * self._event_buffer_bytes)
        return reason


def load_engine(model: Model) -> float:
    """Load the machine code from the cache, or compile it. Return the seconds that this took."""
    start_time = perf_counter()
    if not _is_engine_loaded(model):
        Driver(model, []).run_slice(0)
    return perf_counter() - start_time


def _is_engine_loaded(model: Model) -> bool:
    return model.has_tactics in _loaded_variants
