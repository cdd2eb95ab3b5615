"""The Dask backend of `BattleExecutor`. A job is sent as JSON, so workers need fleetsim but no input files."""

import json
import logging
import re
import signal
from asyncio import CancelledError
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from importlib.util import find_spec
from threading import Thread
from time import monotonic
from typing import Any, NamedTuple

import numpy as np

from fleetsim.battle.battle import Battle
from fleetsim.config.matchup import Matchup
from fleetsim.engine.threads import call_interruptibly
from fleetsim.errors import Fault, InputError
from fleetsim.experiments.executor import (
    POLL_INTERVAL_SECONDS,
    BatchOutput,
    BattleExecutor,
    BattleJob,
    PendingOutput,
    run_seeds,
)
from fleetsim.version import RULES, VERSION

CONNECT_TIMEOUT_SECONDS = 10  # for the scheduler to answer, and again for its first worker
NO_WORKER_TIMEOUT_SECONDS = 30  # during a run
LOOPBACK_HOST = "127.0.0.1"
# Sent as source code, so that a worker with no fleetsim, or with any other version, can evaluate it.
_GET_VERSION_SOURCE = (
    "__import__('importlib.util').util.find_spec('fleetsim')"
    " and (__import__('fleetsim').__version__, __import__('fleetsim').RULES)"
)
# Every job repeats the check, because the scheduler may give it to a worker that joined after the connection.
_RUN_JOB_SOURCE = (
    f"__import__('importlib').import_module('{__name__}').run_remote_job(matchup_json, seeds_json)"
    f" if (worker_version := {_GET_VERSION_SOURCE}) == (version, rules)"
    " else (__import__('distributed').get_worker().address, worker_version)"
)

type WorkerVersion = tuple[str, int] | None  # a worker's fleetsim version and rules, or None if it has no fleetsim


@contextmanager
def open_dask_executor(address: str, local_worker_count: int) -> Iterator[BattleExecutor]:
    """Yield an executor on the scheduler at `address` or, if that is "local", on new processes on this machine."""
    if not re.fullmatch(r"local|(\w+://)?[^/]+:\d{1,5}", address):
        raise _create_cluster_error(
            address, "must be 'local' or a scheduler's address with its port, such as tcp://HOST:8786"
        )
    if find_spec("distributed") is None:
        raise _create_cluster_error(
            address, 'Dask is not installed; in the fleetsim source directory, run: pip install ".[cluster]"'
        )
    with _open_exit_stack() as stack:
        client = _connect_client(stack, address, local_worker_count)
        for worker_address, worker_version in client.run(eval, _GET_VERSION_SOURCE, {}).items():
            if worker_version != (VERSION, RULES):
                raise _create_version_error(address, worker_address, worker_version)

        def submit_job(job: BattleJob) -> PendingOutput:
            variables = {
                "matchup_json": json.dumps(job.battle.index.matchup.to_dict()),
                "seeds_json": json.dumps(job.seeds.tolist()),
                "version": VERSION,
                "rules": RULES,
            }
            with _translate_dask_errors(address):
                return _RemoteOutput(client.submit(eval, _RUN_JOB_SOURCE, variables, pure=False), address)

        yield BattleExecutor(submit_job, _SlotCounter(client, address).count_slots, prefetch=True)


@contextmanager
def _open_exit_stack() -> Iterator[ExitStack]:
    """Yield a stack that Ctrl-C closes on another thread, since Dask waits four seconds for a busy worker to stop."""
    with ExitStack() as stack:
        try:
            yield stack
        except KeyboardInterrupt:
            Thread(target=stack.pop_all().close).start()
            raise


class _SlotCounter:
    """Counts the cluster's worker threads, with at most one query to the scheduler per polling interval."""

    def __init__(self, client: Any, address: str) -> None:
        self._client = client
        self._address = address
        self._slot_count = 1
        self._next_query_time = monotonic()

    def count_slots(self) -> int:
        """Return at least 1. If there is no worker, wait up to `NO_WORKER_TIMEOUT_SECONDS` for one."""
        if monotonic() >= self._next_query_time:
            with _translate_dask_errors(self._address):
                while not (slot_count := sum(self._client.nthreads().values())):
                    self._client.wait_for_workers(1, timeout=NO_WORKER_TIMEOUT_SECONDS)
            self._slot_count = slot_count
            self._next_query_time = monotonic() + POLL_INTERVAL_SECONDS
        return self._slot_count


class _RemoteOutput(NamedTuple):
    """Adapts a Dask future to `PendingOutput`."""

    future: Any
    address: str

    def result(self, timeout: float) -> BatchOutput:
        """Return the job's output. Raise `TimeoutError` if it is unfinished after `timeout` seconds."""
        with _translate_dask_errors(self.address):
            try:
                output = self.future.result(timeout=timeout)
            except TimeoutError:
                output = None  # raised below, so that it is not translated
        if output is None:
            raise TimeoutError
        if not isinstance(output, BatchOutput):
            raise _create_version_error(self.address, *output)
        return output


@contextmanager
def _translate_dask_errors(address: str) -> Iterator[None]:
    """Raise `ConnectionError` for any of the many exceptions by which Dask reports a lost scheduler or worker."""
    try:
        yield
    except InputError:
        raise
    except (Exception, CancelledError) as error:
        cause = "it has no workers left" if isinstance(error, TimeoutError) else str(error).partition("\n")[0]
        raise ConnectionError(f"cluster {address} failed: {cause or type(error).__name__}") from None


def _connect_client(stack: ExitStack, address: str, local_worker_count: int) -> Any:
    """Return a client whose scheduler has at least one worker. `stack` closes it, and any local cluster."""
    import distributed

    dask: Any = distributed  # it is only partly typed
    scheduler = address
    if address == "local":
        scheduler = stack.enter_context(call_interruptibly(lambda: _start_local_cluster(dask, local_worker_count)))
    try:
        client = stack.enter_context(dask.Client(scheduler, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False))
    except (OSError, ValueError) as error:
        raise _create_cluster_error(address, f"cannot reach a Dask scheduler at this address ({error})") from None
    try:
        client.wait_for_workers(1, timeout=CONNECT_TIMEOUT_SECONDS)
    except TimeoutError:
        raise _create_cluster_error(
            address, f"the scheduler has no workers; start one with: dask worker {address}"
        ) from None
    return client


def _start_local_cluster(dask: Any, worker_count: int) -> Any:
    # A terminal sends SIGINT to the worker processes too. They inherit this thread's signal mask.
    if hasattr(signal, "pthread_sigmask"):
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    return dask.LocalCluster(
        host=LOOPBACK_HOST,
        n_workers=worker_count,
        threads_per_worker=1,
        dashboard_address=f"{LOOPBACK_HOST}:0",
        silence_logs=logging.CRITICAL,
    )


def _create_cluster_error(address: str, cause: str) -> InputError:
    return InputError(Fault(cause, f"cluster {address}"))


def _create_version_error(address: str, worker_address: str, worker_version: WorkerVersion) -> InputError:
    match worker_version:
        case None:
            mismatch = f"has no fleetsim, and this run needs fleetsim {VERSION}"
        case (_, rules) if rules != RULES:
            mismatch = f"has rules {rules}, and this run needs rules {RULES}"
        case (version, _):
            mismatch = f"has fleetsim {version}, and this run needs fleetsim {VERSION}"
    return _create_cluster_error(
        address, f"worker {worker_address} {mismatch}; install the same version on every machine"
    )


def run_remote_job(matchup_json: str, seeds_json: str) -> BatchOutput:
    """Run a job on a worker. `_RUN_JOB_SOURCE` calls this function by name."""
    return run_seeds(_load_battle(matchup_json).model, np.array(json.loads(seeds_json), np.uint64))


@lru_cache(maxsize=8)
def _load_battle(matchup_json: str) -> Battle:
    return Battle(Matchup.from_dict(json.loads(matchup_json)))
