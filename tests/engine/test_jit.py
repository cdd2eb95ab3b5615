import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.builders import PROJECT_ROOT, make_beam, make_fleet, make_scenario, make_squadron

import fleetsim

PROGRAM = """
from fleetsim.engine.jit import entry_point
from fleetsim.engine.callee import get_value

@entry_point
def call_kernel():
    return get_value()

print(call_kernel())
"""
CALLEE_TEMPLATE = """
from fleetsim import constants
from fleetsim.engine.jit import kernel

VALUE = {}

@kernel
def get_value():
    return VALUE
"""


@pytest.fixture
def package_copy(working_directory):
    """A `fleetsim` package with only an uncompiled engine and its constants, beside a program that prints 1."""
    source = PROJECT_ROOT / "fleetsim"
    package = working_directory / "fleetsim"
    shutil.copytree(source / "engine", package / "engine", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(source / "constants.py", package)
    (package / "__init__.py").touch()
    (package / "engine" / "callee.py").write_text(CALLEE_TEMPLATE.format(1))
    (working_directory / "program.py").write_text(PROGRAM)
    return package


def start_program(**environment):
    command = [sys.executable, "-B", "program.py"]
    return subprocess.Popen(
        command, env=os.environ | environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )


def run_program(message="Compiling", **environment):
    """Return the value that the program prints, and whether it logs `message`."""
    stdout, stderr = start_program(**environment).communicate()
    return int(stdout), message in stderr


def test_the_first_run_logs_that_it_compiles_and_an_edit_to_any_engine_file_recompiles(package_copy):
    assert [run_program(), run_program()] == [(1, True), (1, False)]
    (package_copy / "engine" / "callee.py").write_text(CALLEE_TEMPLATE.format(2))
    assert run_program() == (2, True)


def test_an_edit_to_the_constants_recompiles(package_copy):
    (package_copy / "engine" / "callee.py").write_text(CALLEE_TEMPLATE.format("constants.TICKS_PER_SECOND"))
    assert [run_program(), run_program()] == [(20, True), (20, False)]
    path = package_copy / "constants.py"
    path.write_bytes(path.read_bytes().replace(b"TICKS_PER_SECOND = 20", b"TICKS_PER_SECOND = 40"))
    assert run_program() == (40, True)


def test_concurrent_runs_can_share_a_cold_cache(package_copy):
    processes = [start_program() for _ in range(3)]
    assert [int(process.communicate()[0]) for process in processes] == [1, 1, 1]
    assert run_program() == (1, False)


def flip_machine_code_bit(content):
    """Corrupt the magic number of the ELF or Mach-O object. The result still unpickles."""
    index = max(content.find(b"\x7fELF"), content.find(b"\xcf\xfa\xed\xfe"))
    return content[:index] + bytes([content[index] ^ 1]) + content[index + 1 :]


@pytest.mark.parametrize(
    ("suffix", "corrupt"),
    [
        pytest.param("nbi", lambda content: b"", id="empty index"),
        pytest.param("nbi", lambda content: content[: len(content) // 2], id="truncated index"),
        pytest.param("nbc", lambda content: content[: len(content) // 2], id="truncated data"),
        pytest.param("nbc", flip_machine_code_bit, id="corrupt machine code"),
    ],
)
def test_a_corrupt_cache_file_is_recompiled_and_replaced(package_copy, working_directory, suffix, corrupt):
    assert run_program() == (1, True)
    [path] = working_directory.rglob(f"*.{suffix}")
    path.write_bytes(corrupt(path.read_bytes()))
    assert [run_program(), run_program()] == [(1, True), (1, False)]


def test_a_full_disk_does_not_discard_the_compiled_code(package_copy):
    Path("program.py").write_text(f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99))\n{PROGRAM}")
    assert run_program("Cannot cache") == (1, True)


def test_without_a_writable_cache_directory_it_runs_and_warns(package_copy):
    Path("__pycache__").touch()  # even the superuser cannot create a directory where there is a file
    file = os.path.abspath("__pycache__")
    assert run_program("NUMBA_CACHE_DIR", HOME=file, XDG_CACHE_HOME=file, NUMBA_CACHE_DIR="") == (1, True)


PLAIN_PYTHON_PROGRAM = """
import warnings

import fleetsim

warnings.simplefilter("error", RuntimeWarning)
warnings.filterwarnings("ignore", "overflow encountered in scalar", module="fleetsim.engine.rng")  # the hash wraps
print(fleetsim.simulate(*{fleets}, **{options}).digest)
"""


def assert_plain_python_matches_compiled_code(*fleets, **options):
    """Assert that a battle has the same digest with the JIT disabled, and no `RuntimeWarning`. Return its result."""
    command = [sys.executable, "-c", PLAIN_PYTHON_PROGRAM.format(fleets=fleets, options=options)]
    output = subprocess.check_output(command, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, text=True)
    result = fleetsim.simulate(*fleets, **options)
    assert output.strip() == result.digest
    return result


def test_the_engine_gives_the_same_digest_with_the_jit_disabled():
    assert_plain_python_matches_compiled_code("drills/swarm", "drills/kite", max_ticks=30, scenario="badlands")


def test_a_melee_gives_the_same_digest_with_the_jit_disabled():
    """A dense block fills every lane of its leaves, which sets the top bit of 64-bit masks."""
    fleet = {"squadrons": [{"ship": "fighter", "count": 16}]}
    assert_plain_python_matches_compiled_code(fleet, fleet, max_ticks=40, scenario={"gap": 100})


def test_a_fight_with_terrain_fog_and_orders_gives_the_same_digest_with_the_jit_disabled():
    keys = {"speed": 200, "acceleration": 900, "radius": 5, "hull": 20, "shield": 5, "shield_regen": 2, "count": 2}
    profile = {"base": "balanced", "retarget_ticks": 9, "retreat_hull": 0.5}
    missile = make_beam(kind="missile", damage=9, range=500, reload=0.5)
    gun = make_beam(kind="gun", damage=9, range=400, reload=0.3, arc=90, tracking=60)
    point_defense = make_beam(kind="point_defense", range=200, reload=0.4, accuracy=0.5)
    attackers = make_fleet(
        make_squadron(missile, order="kite", profile=profile, **keys),
        make_squadron(gun, order="swarm", profile=profile, **keys),
        make_squadron(gun, order="flank", arrives=0.5, **keys),
    )
    defenders = make_fleet(
        make_squadron(point_defense, order="escort", profile=profile, **keys),
        make_squadron(gun, profile={"takes_cover": True}, **keys),
    )
    terrain = ("rock", 20j, 40), ("asteroids", -100 - 60j, 90), ("nebula", 150 + 90j, 80)
    scenario = make_scenario(*terrain, separation=300, sensor_range=340)
    result = assert_plain_python_matches_compiled_code(attackers, defenders, max_ticks=60, scenario=scenario)
    assert min(side.hits for side in result.sides) > 0
    assert result.sides[1].intercepts > 0


VARIANT_PROGRAM = """
from typing import NamedTuple

from fleetsim.engine.compiler.references import to_reference
from fleetsim.engine.jit import entry_point, tactics_kernel

class Model(NamedTuple):
    value: int
    has_tactics: object

@tactics_kernel
def get_value(model):
    return model.{field}

@entry_point
def call_kernel(model):
    return get_value(to_reference(model))

print(call_kernel(Model(7, {has_tactics})))
"""


@pytest.mark.parametrize(("has_tactics", "field", "expected"), [(True, "value", 7), (None, "missing_field", 0)])
def test_a_tactics_kernel_is_compiled_only_for_a_model_with_tactics(package_copy, has_tactics, field, expected):
    Path("program.py").write_text(VARIANT_PROGRAM.format(field=field, has_tactics=has_tactics))
    assert run_program() == (expected, True)


LAST_ELEMENT_PROGRAM = """
import numpy as np

from fleetsim.engine.jit import entry_point

@entry_point
def get_last(values):
    return values[1:][-1]

print(get_last(np.array([3, 5, 7])))
"""


def test_a_negative_literal_index_counts_from_the_end(package_copy):
    Path("program.py").write_text(LAST_ELEMENT_PROGRAM)
    assert run_program() == (7, True)
