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

POINT_DEFENSE = make_beam(kind="point_defense", range=300, reload=0.5)


def test_point_defense_shoots_down_missiles_aimed_at_its_side():
    launcher = make_single_squadron_fleet(make_beam(kind="missile", range=2000, ammo=20), hull=INDESTRUCTIBLE_HULL)
    defended = make_fleet(
        make_squadron(hull=INDESTRUCTIBLE_HULL, position=(0, 0)), make_squadron(POINT_DEFENSE, position=(-100, 60))
    )
    positions = {0: -700 + 0j}
    assert SteppedBattle(launcher, make_target_fleet(), positions=positions).result.sides[0].hits == 20
    attacker, defender = SteppedBattle(launcher, defended, positions=positions).result.sides
    assert (attacker.hits, defender.intercepts) == (0, 20)


@pytest.mark.parametrize(("defender_count", "min_checked_count"), [(90, 500), (600, 200)])
def test_the_defender_that_fires_at_a_missile_is_the_nearest_in_a_full_scan(defender_count, min_checked_count):
    launchers = make_single_squadron_fleet(
        make_beam(kind="missile", range=700, reload=0.3), count=5, hull=INDESTRUCTIBLE_HULL
    )
    inaccurate_weapon = POINT_DEFENSE | {"accuracy": 0, "reload": 0.05, "targets": "none"}
    battle = SteppedBattle(
        launchers,
        make_single_squadron_fleet(
            *[inaccurate_weapon] * 60, count=defender_count, hull=INDESTRUCTIBLE_HULL, speed=600
        ),
    )
    checked_count = 0
    while battle.tick < 200:
        was_alive = battle.alive_mask
        is_defender = was_alive & (battle.ships["side"] == 1)
        missile_positions = {
            int(missile.id): missile.position for missile in battle.projectiles if was_alive[missile.target_id]
        }
        battle.step()
        expected = {}
        for missile_id, position in missile_positions.items():
            distances = np.where(is_defender, abs(battle.ships["position"] - position), np.inf)
            if distances.min() <= POINT_DEFENSE["range"]:
                expected[missile_id] = distances.argmin()
        intercepts = battle.get_latest_events("intercepts")
        assert dict(zip(intercepts["missile"].tolist(), intercepts["ship"].tolist(), strict=True)) == expected
        checked_count += len(expected)
    assert checked_count > min_checked_count


def test_point_defense_ignores_a_missile_whose_target_is_destroyed():
    attacker = make_single_squadron_fleet(make_beam(kind="missile", range=900, ammo=1), make_beam(damage=100, ammo=1))
    defenders = make_fleet(
        make_squadron(), make_squadron(POINT_DEFENSE | {"range": 3000, "damage": 0, "reload": 0.01}, position=(-300, 0))
    )
    battle = SteppedBattle(attacker, defenders, positions={0: 1200 + 0j}).run(20)
    assert battle.get_event_column("intercepts", "tick") == []


def test_a_large_volley_saturates_point_defense():
    launchers = make_single_squadron_fleet(make_beam(kind="missile", range=2000, ammo=1), count=12)
    attacker, defender = SteppedBattle(
        launchers, make_single_squadron_fleet(POINT_DEFENSE, hull=INDESTRUCTIBLE_HULL), positions={12: 0j}
    ).result.sides
    assert 2 <= defender.intercepts <= 4
    assert attacker.hits == 12 - defender.intercepts


def test_point_defense_is_a_beam_when_there_are_no_missiles():
    battle = SteppedBattle(
        make_single_squadron_fleet(POINT_DEFENSE), make_single_squadron_fleet(hull=5), positions={0: 0j, 1: 200 + 0j}
    )
    assert battle.result.ticks == 41
