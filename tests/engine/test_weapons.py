import numpy as np
import pytest
from support.builders import (
    INDESTRUCTIBLE_HULL,
    make_beam,
    make_fleet,
    make_single_squadron_fleet,
    make_squadron,
    make_target_fleet,
)
from support.stepped_battle import SteppedBattle

import fleetsim


def fire_for_one_minute(weapon):
    """Return the result of a station that fires `weapon` at an indestructible target."""
    return fleetsim.simulate(make_single_squadron_fleet(weapon), make_target_fleet(), max_ticks=1200).ships[0]


@pytest.mark.parametrize("reload", [0.01, 0.05, 0.07, 0.33, 1.1, 7])
def test_a_reload_is_not_rounded_to_ticks(reload):
    assert fire_for_one_minute(make_beam(reload=reload)).shots == 1 + int(59.95 / reload + 1e-9)


def test_accuracy_is_the_share_of_shots_that_hit():
    ship = fire_for_one_minute(make_beam(reload=0.01, accuracy=0.3))
    assert ship.hits / ship.shots == pytest.approx(0.3, abs=0.02)


@pytest.mark.parametrize(
    ("radius", "distance", "shot_count"), [(50, 300, 1), (50, 300.01, 0), (80, 330, 1), (80, 330.1, 0)]
)
def test_range_is_from_center_to_center_plus_any_radius_beyond_50_meters(radius, distance, shot_count):
    battle = SteppedBattle(
        make_single_squadron_fleet(make_beam(range=300)),
        make_single_squadron_fleet(radius=radius),
        positions={0: 0j, 1: distance + 0j},
    )
    assert len(battle.run(5).get_event_column("shots", "tick")) == shot_count


def test_a_weapon_does_not_fire_until_the_target_is_in_its_arc():
    battle = SteppedBattle(
        make_single_squadron_fleet(make_beam(arc=40), turn_rate=21), make_target_fleet(), positions={0: 0j, 1: 500j}
    )
    assert battle.run(80).get_event_column("shots", "tick") == [67]  # 70° at 21° a second


def test_a_ship_without_ammunition_has_no_dps_and_no_range():
    battle = SteppedBattle(
        make_single_squadron_fleet(make_beam(ammo=3, reload=0.1)),
        make_single_squadron_fleet(make_beam(), hull=INDESTRUCTIBLE_HULL),
    ).run(100)
    assert len(battle.get_event_column("shots", "tick", 0)) == 3
    assert battle.ships[0].dps == battle.ships[0].range == 0


def test_a_weapon_with_target_tags_fires_only_on_ships_that_have_one():
    enemies = make_fleet(
        make_squadron(hull=INDESTRUCTIBLE_HULL, position=(0, 0)),
        make_squadron(hull=INDESTRUCTIBLE_HULL, tags=["Capital"], position=(-300, 0)),
    )
    battle = SteppedBattle(make_single_squadron_fleet(make_beam(targets="capital")), enemies).run(100)
    assert set(battle.get_event_column("shots", "target")) == {2}


def measure_hit_rate(weapon, speed, radius):
    """Return the share of shots that hit a ship that crosses the line of fire 500 m away."""
    target = make_single_squadron_fleet(hull=INDESTRUCTIBLE_HULL, speed=speed, acceleration=1e-9, radius=radius)
    battle = SteppedBattle(
        make_single_squadron_fleet(weapon),
        target,
        positions={0: 0j, 1: 500 - speed * 0.25j},
        velocities={1: speed * 1j},
    )
    stats = battle.run(10).stats[0]
    return stats.hits / stats.shots


def test_a_slow_tracking_weapon_misses_small_fast_ships_and_hits_large_slow_ones():
    weapon = make_beam(reload=0.001, tracking=4)
    assert measure_hit_rate(weapon, speed=200, radius=4) < 0.02
    assert measure_hit_rate(weapon, speed=30, radius=40) > 0.9
    assert measure_hit_rate(weapon, speed=np.radians(4) * 500, radius=10) == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("arc", [0.1, 30, 60, 240, 270, 359.9])
@pytest.mark.parametrize(("excess_degrees", "fires"), [(0, True), (0.01, False)])
def test_an_arc_includes_its_edge(arc, excess_degrees, fires):
    turret = make_single_squadron_fleet(make_beam(range=1000, arc=arc), turn_rate=0)
    scenario = {"sides": [{"position": [0, 0], "facing": arc / 2 + excess_degrees}, {"position": [500, 0]}]}
    result = fleetsim.simulate(turret, make_target_fleet(), scenario=scenario, max_ticks=5)
    assert (result.ships[0].shots > 0) == fires


@pytest.mark.parametrize("distance", [777.7, 1000.1, 1234.56])
def test_an_enemy_at_exactly_the_range_is_in_range_for_weights_too(distance):
    turret = make_single_squadron_fleet(make_beam(range=distance), profile={"weights": {"in_range": 1}})
    scenario = {"sides": [{"position": [0, 0], "facing": 0}, {"position": [distance, 0]}]}
    battle = SteppedBattle(turret, make_target_fleet(), scenario=scenario)
    assert battle.get_event_column("picks", "terms", 0)[0][0] == 1
    assert battle.run(1).stats[0].shots == 1
