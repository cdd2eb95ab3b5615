import pytest
from support.builders import make_beam, make_fleet, make_single_squadron_fleet, make_squadron
from support.stepped_battle import SteppedBattle

import fleetsim
from fleetsim.battle import profile_tables
from fleetsim.constants import NO_INDEX

JOINT_BOUND_WEIGHTS = {
    "distance": -0.005,
    "damaged": 1,
    "overkill": -2,
    "enemy.attackers / enemy.hull": -9,
    "'fighter' in enemy.tags": 1,
}


@pytest.mark.parametrize(
    "overrides", [{}, {"distance": 1e-12}, {"bearing * 1e9": 1e4, "bearing * 1e9 + 0": -1e4}], ids=str
)
def test_a_joint_bound_changes_no_selection(monkeypatch, overrides):
    fleet = make_fleet(
        make_squadron(
            make_beam(range=500), count=90, speed=99, hull=400, profile={"weights": JOINT_BOUND_WEIGHTS | overrides}
        ),
        make_squadron(make_beam(range=500), count=9, speed=99, profile={"base": "balanced"}),
    )
    expected = fleetsim.simulate(fleet, "vanguard", max_ticks=700)
    monkeypatch.setattr(profile_tables, "MIN_JOINT_BOUND_SHIPS", 0)
    battle = SteppedBattle(fleet, "vanguard", max_ticks=700)
    assert NO_INDEX not in battle.model.joint_bound_profile_ids
    assert battle.result.digest == expected.digest


def test_no_overkill_spreads_a_missile_volley_and_ends_sooner_than_weakest():
    def run_battle(profile_name):
        missile = make_beam(kind="missile", damage=50, range=2500, reload=6)
        launchers = make_single_squadron_fleet(missile, count=30, profile={"base": profile_name})
        enemies = make_fleet(*(make_squadron(make_beam(range=1), hull=20 + index) for index in range(10)))
        positions = {30 + index: complex(100, 60 * index) for index in range(10)}
        return SteppedBattle(launchers, enemies, positions=positions).run()

    no_overkill = run_battle("no_overkill")
    weakest = run_battle("weakest")
    assert len(set(no_overkill.get_event_column("shots", "target")[:30])) == 10
    assert len(set(weakest.get_event_column("shots", "target")[:30])) == 1
    assert no_overkill.result.winner_index == weakest.result.winner_index == 0
    assert no_overkill.result.ticks < weakest.result.ticks / 3
