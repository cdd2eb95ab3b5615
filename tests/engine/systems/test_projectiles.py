import pytest
from support.builders import INDESTRUCTIBLE_HULL, make_beam, make_single_squadron_fleet
from support.stepped_battle import SteppedBattle

import fleetsim


def test_a_shell_takes_time_to_arrive_and_leads_a_crossing_target():
    attacker = make_single_squadron_fleet(make_beam(kind="gun", speed=250, ammo=1))
    target = make_single_squadron_fleet(hull=INDESTRUCTIBLE_HULL, speed=150, acceleration=1e-9, radius=3)
    battle = SteppedBattle(attacker, target, positions={0: 0j, 1: 500 - 37.5j}, velocities={1: 150j}).run(80)
    assert battle.get_event_column("shots", "tick") == [1]
    assert battle.get_event_column("hits", "tick") == [pytest.approx(1 + 20 * 500 / 200, abs=3)]  # a 3-4-5 triangle


@pytest.mark.parametrize(("kind", "hit_count"), [("gun", 0), ("missile", 1)])
def test_a_ship_that_changes_course_dodges_a_slow_shell_but_not_a_missile(kind, hit_count):
    attacker = make_single_squadron_fleet(make_beam(kind=kind, speed=400, ammo=1))
    target = make_single_squadron_fleet(hull=INDESTRUCTIBLE_HULL, speed=100, radius=4)
    assert fleetsim.simulate(attacker, target, max_ticks=400).ships[0].hits == hit_count


def test_a_missile_runs_out_of_fuel_behind_a_faster_ship():
    attacker = make_single_squadron_fleet(make_beam(kind="missile", range=200, speed=100, ammo=1))
    target = make_single_squadron_fleet(speed=120, acceleration=1e4, start_hull=10, profile={"retreat_hull": 0.5})
    battle = SteppedBattle(attacker, target, positions={0: 0j, 1: 100 + 0j}).run()
    assert battle.get_event_column("missiles", "x")[-1] == pytest.approx(400, abs=6)
    assert not battle.get_event_column("hits", "tick")
