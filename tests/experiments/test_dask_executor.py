"""Tests with real Dask processes, which they start on the loopback interface."""

import os
import signal
from functools import partial

import psutil
import pytest
from distributed import Client, LocalCluster
from support.builders import make_skirmish_fleet

import fleetsim
from fleetsim import InputError
from fleetsim.experiments import dask_executor

FLEET = make_skirmish_fleet(10)
OPPONENT = make_skirmish_fleet(9)
EXPERIMENTS = {
    "odds": partial(fleetsim.odds, FLEET, OPPONENT, precision=0.05),
    "tournament": partial(fleetsim.tournament, FLEET, profiles=["nearest", "threat", "random"]),
    "sweep": partial(fleetsim.sweep, FLEET, {"profiles.skirmisher.nudge": [0, 1]}),
    "balance": partial(fleetsim.balance, "corvette", "picket"),
    "tune": partial(fleetsim.tune, FLEET, [OPPONENT], battles=400),
}


def start_cluster(worker_count=1):
    return LocalCluster(host="127.0.0.1", n_workers=worker_count, threads_per_worker=1, dashboard_address="127.0.0.1:0")


def run_odds(**options):
    return fleetsim.odds(FLEET, OPPONENT, **options)


@pytest.fixture(scope="module")
def client():
    fleetsim.simulate(FLEET, OPPONENT)  # compiles the engine once, before the workers start
    with start_cluster(2) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.mark.parametrize("run_experiment", EXPERIMENTS.values(), ids=EXPERIMENTS)
def test_the_result_is_the_same_on_one_thread_two_threads_and_a_cluster(client, run_experiment):
    assert run_experiment(workers=1) == run_experiment(workers=2) == run_experiment(cluster=client.scheduler.address)


def test_the_result_is_the_same_when_a_worker_is_killed(client):
    pids_to_kill = list(client.run(os.getpid).values())[:1]

    def kill_worker(completed, _):
        if completed > 1000 and pids_to_kill:
            os.kill(pids_to_kill.pop(), signal.SIGKILL)

    odds = run_odds(battles=5000, cluster=client.scheduler.address, progress=kill_worker)
    assert pids_to_kill == []
    assert odds == run_odds(battles=5000)
    client.wait_for_workers(2)


def test_a_worker_with_other_rules_is_rejected(client, monkeypatch):
    monkeypatch.setattr(dask_executor, "RULES", 99)
    with pytest.raises(InputError, match=f"has rules {fleetsim.RULES}, and this run needs rules 99"):
        run_odds(cluster=client.scheduler.address)


def test_workers_that_join_later_get_jobs_and_the_result_is_the_same(monkeypatch):
    monkeypatch.setattr(dask_executor, "POLL_INTERVAL_SECONDS", 0)
    submitted_jobs = []
    pending_counts = []
    submit_job = Client.submit

    def record_job(*args, **kwargs):
        submitted_jobs.append(submit_job(*args, **kwargs))
        return submitted_jobs[-1]

    monkeypatch.setattr(Client, "submit", record_job)
    with start_cluster() as cluster, Client(cluster, set_as_default=False) as client:

        def add_worker(*_):
            pending_counts.append(len(submitted_jobs) - len(pending_counts))
            if len(pending_counts) == 1:
                cluster.new_spec["options"]["nthreads"] = 7
                cluster.scale(2)
                client.wait_for_workers(2)

        odds = run_odds(battles=6000, cluster=cluster.scheduler_address, progress=add_worker)
        job_counts = client.run(lambda dask_worker: dask_worker.state.executed_count)
        assert sum(client.nthreads().values()) == 8
    assert pending_counts[0] < 8 < max(pending_counts)
    assert min(job_counts.values()) > 0
    assert odds == run_odds(battles=6000)


@pytest.mark.parametrize(
    ("preload", "message"),
    [
        ("import fleetsim; fleetsim.RULES = 99", f"has rules 99, and this run needs rules {fleetsim.RULES}"),
        ("import fleetsim; fleetsim.__version__ = '0.0.1'", "has fleetsim 0.0.1, and this run needs fleetsim "),
        ("import sys; sys.modules['fleetsim'] = None", "has no fleetsim"),
    ],
)
def test_a_worker_that_joins_later_with_another_version_is_rejected(preload, message):
    with start_cluster() as cluster:

        def add_worker(*_):
            cluster.new_spec["options"]["preload"] = [f"{preload}\n"]
            cluster.scale(2)
            cluster.wait_for_workers(2)

        with pytest.raises(InputError, match=rf"worker tcp://127.0.0.1:\d+ {message}"):
            run_odds(battles=10**5, cluster=cluster.scheduler_address, progress=add_worker)


@pytest.mark.parametrize(("component", "message"), [("workers", "no workers left"), ("scheduler", "failed: ")])
def test_losing_all_workers_or_the_scheduler_raises_connection_error(monkeypatch, component, message):
    monkeypatch.setattr(dask_executor, "NO_WORKER_TIMEOUT_SECONDS", 0.2)
    with start_cluster() as cluster:
        stop_component = partial(cluster.scale, 0) if component == "workers" else cluster.close
        with pytest.raises(ConnectionError, match=message):
            run_odds(battles=10**6, cluster=cluster.scheduler_address, progress=lambda *_: stop_component())


def get_listening_addresses():
    """Return the addresses on which this process and its children listen."""
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    connections = [connection for process in processes for connection in process.net_connections()]
    return {connection.laddr for connection in connections if connection.status == psutil.CONN_LISTEN}


def test_a_local_cluster_listens_on_loopback_only():
    initial_addresses = get_listening_addresses()
    addresses = set()
    odds = run_odds(
        battles=9, cluster="local", workers=1, progress=lambda *_: addresses.update(get_listening_addresses())
    )
    assert odds == run_odds(battles=9)
    assert {address.ip for address in addresses - initial_addresses} == {"127.0.0.1"}
