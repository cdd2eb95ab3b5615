import signal
import threading

import pytest
from support.builders import make_skirmish_fleet

import fleetsim
from fleetsim.engine import driver


def test_ctrl_c_does_not_wait_for_a_long_tick(monkeypatch):
    test_finished = threading.Event()

    def run_long_tick(*_):
        assert threading.current_thread() is not threading.main_thread()  # there, machine code would delay the signal
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        test_finished.wait()

    monkeypatch.setattr(driver, "run_battles", run_long_tick)
    with pytest.raises(KeyboardInterrupt):
        fleetsim.simulate(make_skirmish_fleet(1000), make_skirmish_fleet(1000))
    test_finished.set()
