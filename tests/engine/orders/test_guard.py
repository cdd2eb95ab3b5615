import numpy as np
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
from support.order_helpers import make_ordered_squadron
from support.stepped_battle import SteppedBattle

import fleetsim


def test_an_escort_stays_within_its_leash_and_chases_once_its_ward_is_destroyed():
    fleet = make_fleet(
        make_ordered_squadron({"kind": "goto", "point": [0, 900]}, speed=40, name="barge"),
        make_ordered_squadron({"kind": "escort", "squadron": "Barge", "leash": 200}),
    )
    enemy = make_single_squadron_fleet(
        make_beam(damage=4, range=4000), hull=INDESTRUCTIBLE_HULL, profile={"weights": {"enemy.speed": -1}}
    )
    battle = SteppedBattle(fleet, enemy, scenario=make_scenario())
    while battle.alive_mask[0]:
        assert abs(battle.ships[1].position - battle.ships[0].position) < 200
        battle.step()
    assert battle.ships[1].position.imag > 800
    assert abs(battle.run(battle.tick + 400).ships[1].position - 1000) < 400


@pytest.mark.parametrize(("weights", "target_id"), [({"attacking_ward": 1}, 3), ({"ward_distance": -1}, 4), ({}, 2)])
def test_an_escorts_weights_can_favor_its_wards_attackers(weights, target_id):
    fleet = make_fleet(
        make_squadron(hull=INDESTRUCTIBLE_HULL, position=(0, 900), name="ward"),
        make_ordered_squadron("escort", position=(0, 0), hull=9, profile={"weights": weights, "retarget_ticks": 1}),
    )
    targets_escort = {"weights": {"enemy.hull": -1}}
    targets_ward = {"weights": {"enemy.hull": 1}}
    enemies = make_fleet(
        make_squadron(make_beam(range=1), position=(0, 0), profile=targets_escort),
        make_squadron(make_beam(range=1), position=(0, 500), profile=targets_ward),
        make_squadron(make_beam(range=1), position=(0, -900), profile=targets_escort),
    )
    assert SteppedBattle(fleet, enemies).run(2).ships[1].target_id == target_id


def test_escorts_cannot_escort_each_other():
    escorts = make_fleet(*[make_ordered_squadron("escort", weapon=make_beam(damage=50, range=300))] * 2)
    assert SteppedBattle(escorts, make_single_squadron_fleet()).result.winner_index == 0
    cyclic_escorts = make_fleet(*(make_ordered_squadron({"kind": "escort", "squadron": ward}) for ward in ("s1", "s0")))
    with pytest.raises(fleetsim.InputError, match="the escorts form a cycle"):
        fleetsim.load_fleet(cyclic_escorts)


def test_a_ship_that_holds_stays_and_fires_on_what_comes_in_range():
    fleet = make_fleet(make_ordered_squadron("hold", weapon=make_beam(range=300, damage=50)))
    result = SteppedBattle(fleet, make_single_squadron_fleet(speed=50)).result
    assert result.winner_index == 0
    assert result.ships[0].x == pytest.approx(-500, abs=5)


def test_a_patrol_visits_its_points_in_order():
    fleet = make_fleet(make_ordered_squadron({"kind": "patrol", "points": [[0, 600], [0, -600]]}))
    battle = SteppedBattle(fleet, make_target_fleet())
    visited_signs = []
    for _ in battle.iterate_ticks(900):
        y = battle.ships[0].position.imag
        if abs(y) > 450 and np.sign(y) not in visited_signs[-1:]:
            visited_signs.append(np.sign(y))
    assert visited_signs[:4] == [1, -1, 1, -1]


def test_a_long_first_lap_is_not_a_stalemate_and_a_point_among_rocks_does_not_stop_a_patrol():
    order = {"kind": "patrol", "points": [[900, 0], [1900, 0]]}
    fleet = make_fleet(make_ordered_squadron(order, weapon=make_beam(damage=100, range=300), speed=20))
    scenario = make_scenario(("rock", -100 + 60j, 150), ("rock", -100 - 160j, 150), sensor_range=300)
    assert SteppedBattle(fleet, make_single_squadron_fleet(), scenario=scenario).result.winner_index == 0


@pytest.mark.parametrize(("limit", "expected_position", "tolerance"), [(60, -500 + 900j, 5), (2, 500, 450)])
def test_a_goto_arrives_and_stays_or_times_out_and_chases(limit, expected_position, tolerance):
    fleet = make_fleet(make_ordered_squadron({"kind": "goto", "point": [0, 900], "limit": limit}))
    battle = SteppedBattle(fleet, make_target_fleet()).run(500)
    assert abs(battle.ships[0].position - expected_position) < tolerance
