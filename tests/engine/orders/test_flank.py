import pytest
from support.builders import (
    INDESTRUCTIBLE_HULL,
    make_beam,
    make_fleet,
    make_scenario,
    make_single_squadron_fleet,
    make_squadron,
    make_target_fleet,
)
from support.order_helpers import make_ordered_squadron, measure_first_shot_bearings
from support.stepped_battle import SteppedBattle


@pytest.mark.parametrize("sensor_range", [None, 1500])
def test_two_flanking_squadrons_open_fire_from_at_least_a_right_angle_apart(sensor_range):
    fleet = make_fleet(*[make_ordered_squadron("flank", 4)] * 2)
    battle = SteppedBattle(fleet, make_target_fleet(), scenario=make_scenario(sensor_range=sensor_range))
    bearings = measure_first_shot_bearings(battle, 8)
    assert min(bearings[ship_id] for ship_id in range(4, 8)) - max(bearings[ship_id] for ship_id in range(4)) >= 90


def test_the_turning_point_is_halfway_and_on_the_ordered_side():
    fleet = make_fleet(make_ordered_squadron({"kind": "flank", "side": "right", "width": 0.5}))
    battle = SteppedBattle(fleet, make_target_fleet(), scenario=make_scenario())
    assert battle.move_commands[0].slot == pytest.approx(-1000j)


def test_a_flanking_squadron_does_not_retreat_from_an_approaching_enemy():
    enemy = make_single_squadron_fleet(make_beam(range=300), speed=80, hull=INDESTRUCTIBLE_HULL)
    battle = SteppedBattle(make_fleet(make_ordered_squadron("flank")), enemy, scenario=make_scenario(separation=2400))
    while not battle.get_event_column("shots", "tick"):
        assert abs(battle.ships[0].position.imag) < 1700
        battle.step()


def test_when_a_second_enemy_is_seen_the_nearer_squadron_flanks_it():
    enemies = make_fleet(*(make_squadron(hull=INDESTRUCTIBLE_HULL, position=(0, y)) for y in (0, -2500)))
    battle = SteppedBattle(
        make_fleet(*[make_ordered_squadron("flank", 2)] * 2), enemies, scenario=make_scenario(sensor_range=2100)
    )
    target_ids = {tuple(battle.squadrons["target_id"][:2].tolist()) for _ in battle.iterate_ticks(400)}
    assert target_ids == {(4, 4), (5, 4)}
