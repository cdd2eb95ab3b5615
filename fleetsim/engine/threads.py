"""Runs one battle on several threads, with a barrier after each phase."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from fleetsim.constants import SCAN_INTERVAL_TICKS
from fleetsim.engine.buffers import create_worker_view
from fleetsim.engine.loop import ExitReason, run_battles
from fleetsim.engine.model import Model
from fleetsim.engine.outcome import Outcome, SquadronTotals
from fleetsim.engine.partition import PARALLEL_PHASES, SCAN_PHASES, Phase
from fleetsim.engine.state import State
from fleetsim.engine.structs import StructArray

MIN_SHIPS_PER_WORKER = 4000  # with fewer, the barriers cost more than another thread saves
MAX_THREADS_PER_BATTLE = 8  # the serial phases limit the gain


def choose_worker_count(model: Model, max_workers: int) -> int:
    """Return how many threads should share one battle of `model`."""
    return max(min(max_workers, len(model.ships) // MIN_SHIPS_PER_WORKER, MAX_THREADS_PER_BATTLE), 1)


def call_interruptibly[Value](function: Callable[[], Value]) -> Value:
    """Call `function` on another thread, so that Ctrl-C interrupts the wait. The call itself then runs to its end."""
    pool = ThreadPoolExecutor(1, "fleetsim-engine")
    try:
        return pool.submit(function).result()
    finally:
        pool.shutdown(wait=False)


def run_multithreaded(
    model: Model, state: State, outcomes: StructArray[Outcome], totals: StructArray[SquadronTotals], budget: int
) -> ExitReason:
    """As `run_battles`, with a thread for each of `state.workers`."""
    first_view, *other_views = (create_worker_view(state, index) for index in range(len(state.workers)))
    with ThreadPoolExecutor(len(other_views), "fleetsim-worker") as pool:
        while True:
            for phase in [*Phase][1:]:
                if phase in SCAN_PHASES and state.battle.tick % SCAN_INTERVAL_TICKS:
                    continue
                state.workers["phase"] = phase
                views = other_views if phase in PARALLEL_PHASES else []
                futures = [pool.submit(run_battles, model, view, outcomes, totals, budget) for view in views]
                reason = ExitReason(run_battles(model, first_view, outcomes, totals, budget))
                for future in futures:
                    future.result()
                if reason != ExitReason.PHASE_DONE:
                    return reason
            budget -= max(int(state.usage.active_count), 1)
