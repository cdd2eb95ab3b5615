import pytest
from support.builders import INDESTRUCTIBLE_HULL, make_beam, make_fleet, make_single_squadron_fleet, make_squadron
from support.stepped_battle import SteppedBattle

import fleetsim


@pytest.mark.parametrize(
    ("damage", "defenses", "shield", "hull"),
    [
        (30, {}, 0, 70),
        (30, {"shield": 50, "armor": 10}, 20, 100),
        (30, {"armor": 10}, 0, 80),
        (30, {"armor": 500}, 0, 97),
        (30, {"shield": 15, "armor": 10}, 0, 90),  # half of the hit reaches the armor
        (500, {"shield": 15}, 0, 0),
    ],
)
def test_damage_applies_to_shield_then_armor_then_hull(damage, defenses, shield, hull):
    attacker, target = fleetsim.simulate(
        make_single_squadron_fleet(make_beam(damage=damage, ammo=1)), make_single_squadron_fleet(**defenses)
    ).ships
    assert (target.shield, target.hull) == pytest.approx((shield, hull))
    absorbed = defenses.get("shield", 0) - shield + 100 - hull
    assert attacker.damage_dealt == target.damage_taken == pytest.approx(absorbed)


def test_a_shield_regenerates_at_its_rate_up_to_full():
    battle = SteppedBattle(
        make_single_squadron_fleet(make_beam(damage=40, ammo=1), hull=INDESTRUCTIBLE_HULL),
        make_single_squadron_fleet(make_beam(), shield=50, shield_regen=8),
    )
    assert battle.run(41).shields[1] == pytest.approx(10 + 16)
    assert battle.run(200).shields[1] == 50


def test_two_ships_can_destroy_each_other():
    fleet = make_single_squadron_fleet(make_beam(damage=100))
    result = fleetsim.simulate(fleet, fleet)
    assert (result.winner, result.ending, result.ticks) == (None, "annihilation", 1)
    assert [(ship.status, ship.kills, ship.killed_by) for ship in result.ships] == [
        ("destroyed", 1, 1),
        ("destroyed", 1, 0),
    ]


def test_hits_of_one_tick_share_the_hull_and_the_largest_gets_the_kill():
    attackers = make_fleet(make_squadron(make_beam(damage=100)), make_squadron(make_beam(damage=300)))
    light, heavy, _ = fleetsim.simulate(attackers, make_single_squadron_fleet()).ships
    assert (light.damage_dealt, heavy.damage_dealt, light.kills, heavy.kills) == (25, 75, 0, 1)


def test_ten_hits_of_a_tenth_destroy_a_hull_of_one():
    result = fleetsim.simulate(make_single_squadron_fleet(make_beam(damage=0.1)), make_single_squadron_fleet(hull=1))
    assert result.ships[0].shots == 10


@pytest.mark.parametrize("seed", range(3))
def test_lanchesters_square_law(seed):
    weapon = make_beam(damage=0.1, range=10_000, reload=0.1)
    focus_fire = {"weights": {"enemy.hull": -1, "enemy.attackers": 1000}}
    fleets = [make_single_squadron_fleet(weapon, count=count, profile=focus_fire) for count in (50, 30)]
    result = fleetsim.simulate(*fleets, seed=seed)
    assert result.winner_index == 0
    assert result.sides[0].hull / 100 == pytest.approx((50**2 - 30**2) ** 0.5, abs=0.6)


def test_a_hit_on_its_shield_does_not_destroy_a_ship_that_starts_with_a_tiny_share_of_its_hull():
    target = make_single_squadron_fleet(hull=1e12, start_hull=900, shield=50)
    assert SteppedBattle(make_single_squadron_fleet(make_beam(ammo=1)), target).result.ships[1].hull == 900
