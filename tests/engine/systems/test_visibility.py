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
from support.stepped_battle import SteppedBattle
from support.strategies import ORDERS

from fleetsim.constants import NO_INDEX


@pytest.mark.parametrize(("rock_center", "target_id", "shot_ticks"), [(99j, NO_INDEX, []), (101j, 1, [1, 21])])
def test_a_rock_blocks_sight_and_fire(rock_center, target_id, shot_ticks):
    battle = SteppedBattle(
        make_single_squadron_fleet(make_beam()), make_target_fleet(), scenario=make_scenario(("rock", rock_center, 100))
    ).run(40)
    assert battle.ships[0].target_id == target_id
    assert battle.get_event_column("shots", "tick") == shot_ticks


def test_a_side_shares_what_it_sees_but_a_ship_fires_only_along_a_clear_line():
    fleet = make_fleet(
        make_squadron(make_beam(), position=(0, 0)),
        make_squadron(position=(0, 700)),
        make_squadron(make_beam(), position=(0, -700), sensor_range=1),
    )
    battle = SteppedBattle(fleet, make_target_fleet(), scenario=make_scenario(("rock", 0, 100))).run(10)
    assert battle.ships["target_id"][:3].tolist() == [3, 3, 3]
    assert battle.get_event_column("shots", "ship") == [2]


def test_a_nebula_hides_a_ship_until_it_is_near_or_fires():
    scenario = make_scenario(("nebula", 1000, 300))
    observer = make_single_squadron_fleet(make_beam(), hull=INDESTRUCTIBLE_HULL)
    assert SteppedBattle(observer, make_target_fleet(), scenario=scenario).run(40).ships[0].target_id == NO_INDEX
    assert (
        SteppedBattle(observer, make_target_fleet(), scenario=scenario, positions={0: 860 + 0j}).ships[0].target_id == 1
    )
    battle = SteppedBattle(
        observer, make_single_squadron_fleet(make_beam(ammo=1), hull=INDESTRUCTIBLE_HULL), scenario=scenario
    )
    assert [tick for tick in battle.iterate_ticks(100) if battle.ships[0].target_id == 1] == [*range(4, 64)]


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("takes_cover", [False, True])
def test_moving_an_enemy_that_a_side_has_never_seen_changes_nothing_that_it_does(order, takes_cover):
    profile = {"base": "balanced", "takes_cover": takes_cover, "opportunism": 0.5}
    fleet = make_fleet(
        *[
            make_squadron(
                make_beam(range=400), count=3, speed=90, order=order, profile=profile, hull=INDESTRUCTIBLE_HULL
            )
        ]
        * 2
    )
    enemies = make_fleet(
        make_squadron(make_beam(range=300), count=2, hull=INDESTRUCTIBLE_HULL, speed=40, position=(0, 0)),
        make_squadron(position=(-300, 0), sensor_range=1),
    )
    hidden_id = 8
    scenario = make_scenario(("rock", 200j, 150), ("nebula", -500 - 1500j, 900), sensor_range=900, arena_radius=6000)
    scenario["terrain"][1]["sight"] = 0

    def record_behavior(hidden_position):
        battle = SteppedBattle(fleet, enemies, scenario=scenario, positions={hidden_id: hidden_position})
        history = [
            (battle.ships[["position", "target_id"]][:6].tolist(), battle.headings[:6].tolist())
            for _ in battle.iterate_ticks(500)
        ]
        assert not battle.has_seen(0, hidden_id)
        return history, battle.get_event_column("shots", "tick", 0)

    assert record_behavior(-500 - 700j) == record_behavior(5500j)
