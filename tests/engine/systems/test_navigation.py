import cmath

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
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

import fleetsim

ROCK_LISTS = st.lists(
    st.tuples(st.integers(-500, 500), st.integers(-700, 700), st.sampled_from([20, 120, 300])), max_size=9
)


def make_attacker_fleet(**keys):
    return make_single_squadron_fleet(make_beam(damage=100, range=250), speed=150, radius=8, **keys)


def test_asteroids_slow_a_ship():
    battle = SteppedBattle(make_attacker_fleet(), make_target_fleet(), scenario=make_scenario(("asteroids", 0, 400)))
    speeds_by_x = {round(battle.ships[0].position.real, -2): battle.speeds[0] for _ in battle.iterate_ticks(500)}
    assert (speeds_by_x[-600], speeds_by_x[0], speeds_by_x[600]) == pytest.approx((150, 60, 150))


@pytest.mark.parametrize("profile", [{}, {"takes_cover": True}], ids=str)
def test_a_ship_routes_out_of_a_concave_wall_of_rocks(profile):
    rocks = [("rock", -800 + 500 * cmath.rect(1, angle), 130) for angle in np.linspace(-2, 2, 11)]
    battle = SteppedBattle(
        make_attacker_fleet(profile=profile), make_single_squadron_fleet(), scenario=make_scenario(*rocks)
    )
    assert battle.result.winner_index == 0


@settings(max_examples=40, phases=[Phase.generate])  # shrinking a failure takes minutes
@given(ROCK_LISTS, st.sampled_from(["chase", "swarm", "flank", "kite"]), st.booleans(), st.sampled_from([4, 40]))
def test_no_ship_enters_a_rock_or_stays_trapped_behind_one(rocks, order, takes_cover, ship_radius):
    fleet = make_single_squadron_fleet(
        make_beam(range=400),
        count=4,
        speed=110,
        acceleration=50,
        radius=ship_radius,
        order=order,
        profile={"takes_cover": takes_cover},
    )
    terrain = [("rock", complex(x, y), radius) for x, y, radius in rocks]
    rock_centers = np.array([center for _, center, _ in terrain])
    rock_radii = np.array([radius for _, _, radius in terrain])
    battle = SteppedBattle(fleet, make_target_fleet(), scenario=make_scenario(*terrain, separation=2400))
    fired_ids = set()
    while len(fired_ids) < 4:
        assert not battle.is_over
        battle.step()
        fired_ids.update(battle.get_latest_events("shots")["ship"].tolist())
        assert (abs(battle.ships["position"][:4, None] - rock_centers) >= rock_radii + ship_radius - 1e-6).all()


@pytest.mark.parametrize(("order", "takes_cover"), [("kite", False), ("swarm", False), ("chase", True)])
def test_a_ship_does_not_wait_behind_a_rock_for_a_target_that_only_its_scout_can_see(order, takes_cover):
    attacker = make_squadron(
        make_beam(damage=20, range=900), speed=100, order=order, position=(0, 0), profile={"takes_cover": takes_cover}
    )
    scout = make_squadron(position=(0, 1500))
    result = SteppedBattle(
        make_fleet(attacker, scout), make_single_squadron_fleet(), scenario=make_scenario(("rock", 700, 150))
    ).result
    assert result.winner_index == 0
    assert result.duration < 120


def test_equal_ships_do_not_chase_each_other_around_a_rock_forever():
    attacker = make_squadron(
        make_beam(damage=20, range=400, accuracy=0.5),
        speed=60,
        position=(0, 0),
        profile={"weights": {"enemy.speed": 1}},
    )
    scouts = [make_squadron(position=(0, y), hull=INDESTRUCTIBLE_HULL) for y in (1500, -1500)]
    fleet = make_fleet(attacker, *scouts)
    results = [
        fleetsim.simulate(fleet, fleet, scenario=make_scenario(("rock", 0, 150)), seed=seed) for seed in range(20)
    ]
    assert sum(any(ship.status == "destroyed" for ship in result.ships) for result in results) >= 18
