import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.builders import PROJECT_ROOT, make_skirmish_fleet

import fleetsim

# A change to any of these digests is a change to the rules, and needs a new rules version.
PINNED_RULES = 2
PINNED_BATTLES = {
    "skirmish 10": ([make_skirmish_fleet(10)] * 2, "26af2fe55b969d94"),
    "skirmish 300": ([make_skirmish_fleet(300)] * 2, "5559cfac19f4b1b5"),
    "wolfpack bulwark": (["wolfpack", "bulwark"], "5112084400ef5a33"),
    "hornets vanguard": (["hornets", "vanguard"], "831b46d30d4e5676"),
    "longbow hammer": (["longbow", "hammer"], "919088d54e10221c"),
    "three profiles": (["vanguard@random", "vanguard@no_overkill", "vanguard@weakest"], "8c8048273a440743"),
    "seven sides": ([*fleetsim.builtin_fleets(), make_skirmish_fleet(28)], "6fcabd274d739d4f"),
}
PINNED_SCENARIOS = {
    "convoy_raid": (["drills/escort", "drills/flank"], "776e4ca882fd659e"),
    "badlands": (["drills/cover", "drills/kite"], "88d063020a7fd610"),
    "free_for_all": (["drills/swarm", "drills/corvettes", "drills/battleship"], "57e91f89819d8383"),
}


@pytest.mark.parametrize(("fleets", "digest"), PINNED_BATTLES.values(), ids=PINNED_BATTLES)
def test_a_battle_has_its_pinned_digest_with_any_workers_recorded_or_not(fleets, digest, working_directory):
    result = fleetsim.simulate(*fleets, seed=7, workers=1)
    assert (result.rules, result.digest) == (PINNED_RULES, digest)
    assert fleetsim.simulate(*fleets, seed=7, workers=2) == result
    for workers in (1, 2):
        assert fleetsim.simulate(*fleets, seed=7, workers=workers, replay=f"{workers}.msgpack") == result
    assert (working_directory / "1.msgpack").read_bytes() == (working_directory / "2.msgpack").read_bytes()


@pytest.mark.parametrize("scenario", PINNED_SCENARIOS)
def test_a_scenario_has_its_pinned_digest_recorded_or_not(scenario, working_directory):
    fleets, digest = PINNED_SCENARIOS[scenario]
    for replay in (None, "a"):
        assert fleetsim.simulate(*fleets, scenario=scenario, seed=7, replay=replay).digest == digest


def test_different_seeds_give_different_battles():
    assert len({fleetsim.simulate("wolfpack", "hammer", seed=seed).digest for seed in (0, 1, 2, 2**64 - 1)}) == 4


def test_a_new_process_with_another_hash_seed_records_the_same_bytes(working_directory):
    fleetsim.simulate("vanguard", "longbow", replay="parent.msgpack")
    for hash_seed in "12":
        command = [sys.executable, "-m", "fleetsim", "simulate", "vanguard", "longbow", "--out", "child.msgpack"]
        subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": hash_seed}, check=True, capture_output=True)
        assert (working_directory / "child.msgpack").read_bytes() == (working_directory / "parent.msgpack").read_bytes()


def test_threads_can_use_the_library_concurrently(working_directory):
    def call_library(seed):
        result = fleetsim.simulate("wolfpack", "vanguard", seed=seed, replay=f"{seed}.msgpack")
        image = Path(fleetsim.export(result.replay, f"{seed}.png", tick=400, size=(480, 320))).read_bytes()
        odds = fleetsim.odds("wolfpack", "hammer", battles=3, seed=seed)
        return result, image, odds, fleetsim.report(result.replay), fleetsim.verify(result.replay)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(call_library, range(6))) == list(map(call_library, range(6)))


def test_the_example_replay_is_reproduced_on_this_machine():
    assert fleetsim.verify(PROJECT_ROOT / "replays" / "example.msgpack").verdict == "identical"
