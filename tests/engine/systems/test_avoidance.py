import numpy as np
from support.builders import (
    make_beam,
    make_fleet,
    make_single_squadron_fleet,
    make_skirmish_fleet,
    make_squadron,
    make_target_fleet,
)
from support.stepped_battle import SteppedBattle

import fleetsim


def count_collisions(fleet, seeds):
    return sum(side.collisions for seed in seeds for side in fleetsim.simulate(fleet, fleet, seed=seed).sides)


def test_avoidance_reduces_collisions_a_hundredfold_at_100_a_side():
    count_without_avoidance = count_collisions(make_skirmish_fleet(100, avoidance=0), range(20))
    assert count_without_avoidance > 2000
    assert count_collisions(make_skirmish_fleet(100), range(20)) * 100 <= count_without_avoidance


def test_two_ships_that_start_on_the_same_point_separate_undamaged():
    pair = make_fleet(*[make_squadron(make_beam(range=300), speed=80, position=(0, 0))] * 2)
    battle = SteppedBattle(pair, make_target_fleet()).run(60)
    assert abs(battle.ships[0].position - battle.ships[1].position) > 20
    assert battle.ships["hull"][:2].tolist() == [100, 100]
    assert np.isfinite(battle.velocities).all()


def test_neighbors_at_exactly_the_same_velocity_continue_forward():
    pair = make_fleet(*(make_squadron(make_beam(range=300), speed=80, position=(0, y)) for y in (-12, 12)))
    battle = SteppedBattle(pair, make_target_fleet(), velocities={0: 80, 1: 80}).run(100)
    assert (battle.ships["position"][:2].real > -200).all()
    assert not battle.get_event_column("collisions", "tick")


def test_ships_that_meet_exactly_head_on_pass_each_other():
    fleet = make_single_squadron_fleet(
        make_beam(range=0.1, damage=1e-9), speed=150, profile={"standoff": 0, "nudge": 0}
    )
    battle = SteppedBattle(fleet, fleet)
    assert any(battle.ships[0].position.real > battle.ships[1].position.real for _ in battle.iterate_ticks(200))
    assert not battle.run(300).get_event_column("collisions", "tick")


def test_a_heavy_ship_goes_around_a_small_station_on_its_path():
    heavy = make_squadron(make_beam(range=100), speed=50, acceleration=10, radius=50, position=(0, 0))
    station = make_squadron(radius=3, position=(0, 300))
    battle = SteppedBattle(make_fleet(heavy, station), make_target_fleet(), positions={1: 0j}).run(700)
    assert battle.ships[0].position.real > 200
    assert not battle.get_event_column("collisions", "tick")
