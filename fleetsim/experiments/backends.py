"""Opens a `BattleExecutor` on a thread pool or on a Dask cluster."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

from threadpoolctl import threadpool_limits

from fleetsim.arguments import resolve_worker_count
from fleetsim.battle.battle import Battle
from fleetsim.engine.driver import load_engine
from fleetsim.experiments.executor import BattleExecutor, BattleJob, PendingOutput, run_seeds


@contextmanager
def open_executor(sample_battle: Battle, workers: int | None, cluster: str | None) -> Iterator[BattleExecutor]:
    """Yield an executor on `workers` threads, or on a Dask `cluster`. `sample_battle`, any battle, loads the engine.

    BLAS has one thread inside the block: its pool ignores `workers`, and its rounding depends on the pool's size.
    """
    worker_count = resolve_worker_count(workers)
    if cluster in (None, "local"):
        load_engine(sample_battle.model)  # compile once here, rather than in every worker
    if cluster is None:
        executor_context = _open_thread_executor(worker_count)
    else:
        from fleetsim.experiments.dask_executor import open_dask_executor  # Dask is optional, and slow to import

        executor_context = open_dask_executor(cluster, worker_count)
    with threadpool_limits(1, user_api="blas"), executor_context as executor:
        yield executor


@contextmanager
def _open_thread_executor(thread_count: int) -> Iterator[BattleExecutor]:
    pool = ThreadPoolExecutor(thread_count)
    cancel_event = Event()

    def submit_job(job: BattleJob) -> PendingOutput:
        return pool.submit(run_seeds, job.battle.model, job.seeds, cancel_event.is_set)

    try:
        yield BattleExecutor(submit_job, lambda: thread_count, prefetch=thread_count > 1)
    finally:
        cancel_event.set()
        pool.shutdown(wait=False, cancel_futures=True)
