import pytest
from support.builders import (
    INDESTRUCTIBLE_HULL,
    make_beam,
    make_fleet,
    make_scenario,
    make_single_squadron_fleet,
    make_squadron,
)

import fleetsim

PROTECT_VIP = [{"kind": "protect", "ships": "vip"}]


def simulate_scenario(*fleets, **scenario_keys):
    """Return the battle's ending, its winner's index and its duration in whole seconds."""
    result = fleetsim.simulate(*fleets, scenario=make_scenario(**scenario_keys))
    return result.ending, result.winner_index, round(result.duration)


def test_a_zone_is_held_only_while_no_enemy_is_in_it():
    fleet = make_single_squadron_fleet(speed=100, acceleration=1e4, order="goto")
    hold = [{"kind": "hold", "seconds": 20, "position": [0, 0], "radius": 200}]
    assert simulate_scenario(fleet, make_single_squadron_fleet(), objectives=(hold, hold)) == ("objective", 0, 28)
    assert simulate_scenario(fleet, fleet, objectives=(hold, hold))[:2] == ("stalemate", None)


def test_the_ships_that_must_reach_a_zone_go_to_it_without_an_order():
    fleet = make_fleet(
        make_squadron(speed=100, acceleration=1e4, tags="courier", position=(0, 0)),
        make_squadron(speed=900, position=(0, 900), keep_pace=False),
    )
    reach = [{"kind": "reach", "ships": "Courier", "position": [-1000, -1000], "radius": 200}]
    assert simulate_scenario(fleet, make_single_squadron_fleet(), objectives=(reach, ())) == ("objective", 0, 8)


def test_destroying_the_named_ships_wins():
    attacker = make_single_squadron_fleet(make_beam(damage=100))
    enemies = make_fleet(
        make_squadron(name="flag", count=2, position=(0, 0)),
        make_squadron(hull=INDESTRUCTIBLE_HULL, position=(-500, 0)),
    )
    destroy = [{"kind": "destroy", "ships": "flag"}]
    assert simulate_scenario(attacker, enemies, objectives=(destroy, ())) == ("objective", 0, 1)


@pytest.mark.parametrize(("damage", "expected"), [(50, ("objective", 0, 1)), (1, ("time_limit", 1, 30))])
def test_a_protector_loses_with_its_ship_and_otherwise_wins_at_the_time_limit(damage, expected):
    attacker = make_single_squadron_fleet(make_beam(damage=damage))
    protector = make_fleet(
        make_squadron(name="vip", position=(0, 0)), make_squadron(hull=INDESTRUCTIBLE_HULL, position=(-500, 0))
    )
    assert simulate_scenario(attacker, protector, objectives=((), PROTECT_VIP), time_limit=30) == expected


@pytest.mark.parametrize(("on_timeout", "cost", "winner"), [("draw", 90, None), ("cost", 90, 0), ("cost", 100, None)])
def test_a_timeout_by_cost_goes_to_the_side_with_the_higher_surviving_cost(on_timeout, cost, winner):
    fleets = make_single_squadron_fleet(cost=100), make_single_squadron_fleet(cost=cost)
    assert simulate_scenario(*fleets, on_timeout=on_timeout)[1] == winner


def test_allies_do_not_fire_on_each_other_and_share_their_sight_and_their_win():
    sides = [
        {"position": position, "team": team} for position, team in (([0, 900], None), ([0, 0], "A"), ([200, 0], "a"))
    ]
    unarmed = make_single_squadron_fleet()
    blind = make_single_squadron_fleet(make_beam(damage=50), sensor_range=1)
    result = fleetsim.simulate(unarmed, unarmed, blind, scenario={"sides": sides})
    assert (result.winner_index, result.winners) == (1, (1, 2))
    assert [ship.hull for ship in result.ships] == [0, 100, 100]
    assert result.headline == "Fleet-2 and its allies win by annihilation"


def test_a_last_shot_between_two_scans_still_decides_an_objective():
    attacker = make_single_squadron_fleet(make_beam(damage=100, ammo=1))
    protector = make_fleet(make_squadron(name="vip", position=(0, 0)), make_squadron(position=(-500, 0)))
    assert simulate_scenario(attacker, protector, objectives=((), PROTECT_VIP))[:2] == ("objective", 0)


def test_arriving_late_gives_no_advantage():
    fleets = make_single_squadron_fleet(cost=100, arrives=29), make_single_squadron_fleet(cost=90)
    assert simulate_scenario(*fleets, on_timeout="cost", time_limit=30)[1] == 1
    fleets = make_single_squadron_fleet(arrives=31), make_single_squadron_fleet()
    assert simulate_scenario(*fleets, time_limit=30) == ("annihilation", 1, 0)


def test_a_fleets_ships_do_not_count_as_the_scenarios_convoy():
    fleet = make_single_squadron_fleet(count=2, speed=900, tags="convoy", keep_pace=False, order="goto")
    assert fleetsim.simulate(fleet, make_single_squadron_fleet(), scenario="convoy_raid").duration > 60


def test_couriers_go_to_their_zone_and_the_survivors_close_up_to_fit_in_it():
    couriers = make_single_squadron_fleet(
        count=12, speed=100, formation="line", start_hull=[1] * 9 + [100] * 3, name="couriers"
    )
    attacker = make_single_squadron_fleet(make_beam(damage=5, ammo=9, reload=0.1), profile={"base": "weakest"})
    objectives = [
        {"kind": "hold", "position": [0, 900]},
        {"kind": "reach", "ships": "couriers", "count": 3, "position": [0, -900], "radius": 100},
    ]
    assert simulate_scenario(couriers, attacker, objectives=(objectives, ()))[:2] == ("objective", 0)


def test_a_zone_around_a_rock_favors_neither_side():
    fleet = make_single_squadron_fleet(speed=100, order="goto")
    reach = [{"kind": "reach", "position": [0, 0], "radius": 260}]
    assert (
        fleetsim.simulate(fleet, fleet, scenario=make_scenario(("rock", 0, 200), objectives=(reach, reach))).winner
        is None
    )
