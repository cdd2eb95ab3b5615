"""Splits battles into jobs, and runs them on any backend. Outputs come in job order, whatever the worker count."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from itertools import islice
from time import perf_counter
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from fleetsim.battle.battle import Battle
from fleetsim.engine.driver import Driver
from fleetsim.engine.model import Model
from fleetsim.engine.outcome import Outcome, SquadronTotals
from fleetsim.engine.rng import hash_combine
from fleetsim.engine.structs import StructArray

SHIPS_PER_JOB = 2000  # summed over a job's battles: enough to make the cost of submitting it negligible
MIN_SPLIT_BATTLES = 32  # a job is not made smaller than this merely to use more workers
SEED_MODULUS = 10**15  # a battle's seed is below this, so that JSON readers and spreadsheets keep every digit
JOBS_PER_SLOT = 3  # in flight, so that no worker waits for its next job
POLL_INTERVAL_SECONDS = 0.5  # between checks for new workers

type SeedArray = NDArray[np.uint64]


class BattleJob(NamedTuple):
    """The unit of work that a worker receives: one battle, to run once with each seed."""

    battle: Battle
    seeds: SeedArray
    request_index: int = 0  # chosen by the caller, to match the output to a pairing or a candidate


class BatchOutput(NamedTuple):
    """The engine's output for a job's battles."""

    outcomes: StructArray[Outcome]
    totals: StructArray[SquadronTotals]  # [battle, squadron], flattened

    def take_first(self, battle_count: int) -> BatchOutput:
        """Return the output of the first `battle_count` battles."""
        squadron_count = len(self.totals) // len(self.outcomes)
        return BatchOutput(self.outcomes[:battle_count], self.totals[: battle_count * squadron_count])


class PendingOutput(Protocol):
    """The part of `concurrent.futures.Future` that a backend must provide."""

    def result(self, timeout: float) -> BatchOutput:
        """Return the job's output. Raise `TimeoutError` if it is unfinished after `timeout` seconds."""


def derive_battle_seeds(batch_seed: int, start: int, stop: int) -> SeedArray:
    """Return the seeds with indices from `start` up to `stop`. They are hashes, so two batches share no battles."""
    batch_hash = hash_combine(np.zeros(1, np.uint64), np.array([batch_seed], np.uint64))
    return hash_combine(batch_hash, np.arange(start, stop, dtype=np.uint64)) % np.uint64(SEED_MODULUS)


def run_seeds(model: Model, seeds: SeedArray, is_canceled: Callable[[], bool] = lambda: False) -> BatchOutput:
    """Run one battle for each seed on this thread. Raise `CancelledError` soon after `is_canceled` returns True."""
    driver = Driver(model, seeds)
    for _ in driver:
        if is_canceled():
            raise CancelledError
    return BatchOutput(driver.outcomes, driver.totals)


class BattleExecutor:
    """Runs jobs on a backend. Create one with `backends.open_executor`.

    Args:
        submit_job: Starts a job on the backend.
        count_slots: Returns how many jobs can run at once, which may change during a run.
        prefetch: Whether to build jobs while others run. If False, building and running never overlap.
    """

    def __init__(
        self, submit_job: Callable[[BattleJob], PendingOutput], count_slots: Callable[[], int], *, prefetch: bool
    ) -> None:
        self._submit_job = submit_job
        self._count_slots = count_slots
        self._prefetch = prefetch
        self._start_time = perf_counter()

    @property
    def elapsed_seconds(self) -> float:
        """The time since the backend became ready."""
        return perf_counter() - self._start_time

    def create_jobs(
        self, battle: Battle, batch_seed: int, seed_indices: range, request_index: int = 0
    ) -> Iterator[BattleJob]:
        """Yield jobs that together run `battle` once for each of `seed_indices` in the batch of `batch_seed`."""
        battles_per_slot = max(len(seed_indices) // self._count_slots(), MIN_SPLIT_BATTLES)
        job_size = max(min(SHIPS_PER_JOB // battle.index.ship_count, battles_per_slot), 1)
        for start in seed_indices[::job_size]:
            stop = min(start + job_size, seed_indices.stop)
            yield BattleJob(battle, derive_battle_seeds(batch_seed, start, stop), request_index)

    def run_jobs(self, jobs: Iterable[BattleJob]) -> Iterator[tuple[BattleJob, BatchOutput]]:
        """Yield each job with its output, in order. `jobs` is read lazily, so memory does not grow with its length."""
        pending = deque[tuple[BattleJob, PendingOutput]]()
        remaining_jobs = iter(jobs)
        while True:
            max_pending = JOBS_PER_SLOT * self._count_slots() + 1 if self._prefetch else 1
            new_jobs = islice(remaining_jobs, max(max_pending - len(pending), 0))
            pending.extend((job, self._submit_job(job)) for job in new_jobs)
            if not pending:
                return
            oldest_job, future = pending[0]
            try:
                output = future.result(timeout=POLL_INTERVAL_SECONDS)
            except TimeoutError:
                continue
            pending.popleft()
            yield oldest_job, output
