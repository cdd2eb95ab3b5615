from collections import Counter

import numpy as np
import pytest
from support.builders import INDESTRUCTIBLE_HULL, make_beam, make_fleet, make_single_squadron_fleet, make_squadron
from support.stepped_battle import SteppedBattle


@pytest.mark.parametrize("interval", [1, 7, 200])
def test_selections_are_exactly_retarget_ticks_apart_after_a_staggered_first_interval(interval):
    fleet = make_single_squadron_fleet(
        make_beam(), count=20, hull=INDESTRUCTIBLE_HULL, profile={"retarget_ticks": interval}
    )
    battle = SteppedBattle(fleet, fleet, max_ticks=4 * interval).run()
    ticks_by_ship = [battle.get_event_column("picks", "tick", ship_id) for ship_id in range(40)]
    for first, second, *later in ticks_by_ship:
        assert first == 0
        assert 1 <= second <= interval
        assert later == list(range(second + interval, 4 * interval + 1, interval))
    assert len({ticks[1] for ticks in ticks_by_ship}) >= min(interval, 20) * 0.8


def test_a_ship_selects_on_the_tick_after_its_target_is_destroyed_and_restarts_its_countdown():
    attacker = make_single_squadron_fleet(make_beam(), profile={"retarget_ticks": 1000})
    enemies = make_fleet(
        make_squadron(hull=3, position=(0, 0)), make_squadron(hull=INDESTRUCTIBLE_HULL, position=(-500, 0))
    )
    battle = SteppedBattle(attacker, enemies, seed=3, max_ticks=1100).run()
    [death_tick] = battle.get_event_column("deaths", "tick")
    assert death_tick == 41
    assert battle.get_event_column("picks", "tick", 0) == [0, death_tick + 1, death_tick + 1001]
    assert battle.get_event_column("picks", "target", 0) == [1, 2, 2]


def test_a_ship_selects_on_the_tick_after_its_target_escapes():
    attacker = make_single_squadron_fleet(
        make_beam(range=10), speed=50, profile={"retarget_ticks": 10**6, "weights": {"enemy.hull": -1}}
    )
    enemies = make_fleet(
        make_squadron(speed=300, start_hull=10, profile={"retreat_hull": 0.5}),
        make_squadron(hull=INDESTRUCTIBLE_HULL, position=(-400, 0)),
    )
    battle = SteppedBattle(attacker, enemies, max_ticks=400).run()
    [escape_tick] = battle.get_event_column("escapes", "tick")
    assert battle.get_event_column("picks", "tick", 0) == [0, escape_tick + 1]
    assert battle.get_event_column("picks", "target", 0) == [1, 2]


def test_ships_see_their_sides_earlier_selections_of_the_same_tick():
    attackers = make_single_squadron_fleet(make_beam(), count=12, profile={"weights": {"enemy.attackers": -1}})
    battle = SteppedBattle(attackers, make_single_squadron_fleet(count=4))
    assert Counter(battle.ships["target_id"][:12].tolist()) == {12: 3, 13: 3, 14: 3, 15: 3}


def test_no_side_sees_the_enemys_selections_of_the_same_tick():
    fleet = make_single_squadron_fleet(make_beam(), count=5, profile={"weights": {"attacking_me": 1}})
    assert not np.any(SteppedBattle(fleet, fleet).get_event_column("picks", "terms"))


def test_the_default_profile_selects_a_far_armed_ship_over_a_near_damaged_unarmed_one():
    attacker = make_single_squadron_fleet(make_beam(), speed=100, profile={"base": "balanced"})
    enemies = make_fleet(make_squadron(position=(0, 0), start_hull=10), make_squadron(make_beam(), position=(-1500, 0)))
    assert SteppedBattle(attacker, enemies).ships[0].target_id == 2
