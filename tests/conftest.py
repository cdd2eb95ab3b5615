import matplotlib as mpl
import pytest
from hypothesis import HealthCheck, settings

import fleetsim

mpl.use("Agg")
settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=[*HealthCheck]
)
settings.load_profile("seeded")


@pytest.fixture
def working_directory(tmp_path, monkeypatch):
    """An empty directory, which is the current directory during the test."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="session")
def recorded_battle(tmp_path_factory):
    """The result of a recorded battle that has every kind of weapon, and ships that flee."""
    path = tmp_path_factory.mktemp("recorded_battle") / "a.msgpack"
    return fleetsim.simulate("longbow", "vanguard", seed=1, replay=path)
