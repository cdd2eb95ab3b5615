"""The number of threads that share a battle does not change it."""

import threading

import pytest
from support.builders import make_beam, make_fleet, make_single_squadron_fleet, make_skirmish_fleet, make_squadron

import fleetsim
from fleetsim.engine import threads

RAMMING_PROFILE = {"avoidance": 0, "standoff": 0}
RAMMING_FLEET = make_single_squadron_fleet(
    make_beam(range=50), count=80, hull=1e12, speed=280, acceleration=90, profile=RAMMING_PROFILE
)
HIGH_SPEED_RAMMING_FLEET = make_fleet(
    make_squadron(
        make_beam(range=50), count=6, hull=1e12, radius=60, speed=5000, acceleration=5000, profile=RAMMING_PROFILE
    ),
    make_squadron(make_beam(range=50), count=300, hull=1e11, speed=5000, acceleration=2500, profile=RAMMING_PROFILE),
)
REINFORCED_FLEET = make_fleet(
    make_squadron(make_beam(range=300), count=20, speed=80), make_squadron(make_beam(), count=90, speed=80, arrives=3)
)
BATTLES = {
    "collision sums too large to be exact": ([HIGH_SPEED_RAMMING_FLEET] * 2, {"gap": 200}),
    "many collisions, with huge hulls": ([RAMMING_FLEET] * 2, {"gap": 200}),
    "reinforcements": ([REINFORCED_FLEET] * 2, None),
    "skirmish": ([make_skirmish_fleet(150)] * 2, None),
    "missiles and target load": (["vanguard", "hammer"], None),
    "swarms, rocks and fog": (["hornets", "wolfpack"], "badlands"),
    "four sides": (["hornets", "longbow", "bulwark", "wolfpack"], None),
}


@pytest.fixture
def workers_used(monkeypatch):
    """Makes even small battles multithreaded, and collects (worker index, whether it ran on a pool thread)."""
    used = set()
    run_battles = threads.run_battles

    def record_worker(model, state, *arguments):
        used.add((int(state.worker.index), threading.current_thread().name.startswith("fleetsim-worker")))
        return run_battles(model, state, *arguments)

    monkeypatch.setattr(threads, "MIN_SHIPS_PER_WORKER", 1)
    monkeypatch.setattr(threads, "run_battles", record_worker)
    return used


@pytest.mark.parametrize("worker_count", [2, 3])
@pytest.mark.parametrize("name", BATTLES)
def test_threads_give_the_same_result_and_the_same_replay(tmp_path, workers_used, name, worker_count):
    fleets, scenario = BATTLES[name]
    serial, parallel = (
        fleetsim.simulate(*fleets, scenario=scenario, max_ticks=700, workers=count, replay=tmp_path / str(count))
        for count in (1, worker_count)
    )
    assert workers_used == {(index, index > 0) for index in range(worker_count)}
    assert parallel == serial
    assert (tmp_path / str(worker_count)).read_bytes() == (tmp_path / "1").read_bytes()
