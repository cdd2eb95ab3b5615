import cmath
import math

import numpy as np
import pytest
from support.builders import (
    make_beam,
    make_fleet,
    make_scenario,
    make_single_squadron_fleet,
    make_squadron,
    make_target_fleet,
)
from support.order_helpers import make_ordered_squadron
from support.stepped_battle import SteppedBattle


def start_attack(*, seed=0, **keys):
    """Return a battle in which one ship at (-500, 0) attacks an indestructible station at (500, 0)."""
    attacker = make_single_squadron_fleet(make_beam(range=300), **{"speed": 100, "acceleration": 200} | keys)
    return SteppedBattle(attacker, make_target_fleet(), seed=seed)


def get_target_offset(battle):
    return battle.ships[1].position - battle.ships[0].position


def test_a_ship_flies_straight_at_its_target_within_its_speed_and_acceleration():
    battle = start_attack(acceleration=40)
    speeds = [abs(battle.velocities[0]) for _ in battle.iterate_ticks(60)]
    assert speeds == pytest.approx([min(2 * tick, 100) for tick in range(1, 61)])
    assert battle.ships[0].position == pytest.approx(-500 + sum(speeds) / 20)


@pytest.mark.parametrize(("nudge", "degrees"), [(1, 90), (0.5, 45)])
def test_inside_its_standoff_a_ship_breaks_away_and_holds_that_course(nudge, degrees):
    battle = start_attack(profile={"standoff": 250, "nudge": nudge, "breakaway": 2})
    while abs(get_target_offset(battle)) >= 250:
        assert cmath.phase(battle.desired_velocities[0]) == 0
        battle.step()
    offset = get_target_offset(battle)
    desired_velocities = [battle.desired_velocities[0] for _ in battle.iterate_ticks(battle.tick + 41)]
    breakaway_velocity = desired_velocities[0]
    assert abs(math.degrees(cmath.phase(breakaway_velocity / offset))) == pytest.approx(degrees)
    assert desired_velocities[:40] == [breakaway_velocity] * 40
    assert desired_velocities[40] != breakaway_velocity
    assert battle.velocities[0] == pytest.approx(breakaway_velocity, abs=10.01)


def test_a_ship_makes_repeated_passes():
    battle = start_attack(profile={"standoff": 100})
    is_inside = np.array([abs(get_target_offset(battle)) < 100 for _ in battle.iterate_ticks(1200)])
    assert np.count_nonzero(is_inside[1:] & ~is_inside[:-1]) >= 5
    assert battle.stats[0].collisions == 0


def test_the_seed_chooses_the_side_of_a_head_on_breakaway():
    assert {np.sign(start_attack(seed=seed).run(200).ships[0].position.imag) for seed in range(8)} == {-1, 1}


def test_the_default_standoff_depends_on_the_weapon_that_can_damage_the_target():
    attacker = make_single_squadron_fleet(
        make_beam(damage=50, range=700, targets=["capital"]), make_beam(range=200), speed=50
    )
    assert SteppedBattle(attacker, make_single_squadron_fleet(tags=["capital"])).ships[0].standoff == pytest.approx(420)
    assert SteppedBattle(attacker, make_single_squadron_fleet()).ships[0].standoff == pytest.approx(120)


def test_a_ship_with_low_acceleration_brakes_in_time_even_without_avoidance():
    battle = start_attack(speed=200, acceleration=15, profile={"standoff": 0, "avoidance": 0})
    assert min(abs(get_target_offset(battle)) for _ in battle.iterate_ticks(300)) > 20


def test_a_fleet_keeps_to_its_slowest_moving_ship_until_the_first_shot_unless_it_opts_out():
    weapon = make_beam(range=300)
    fleet = make_fleet(
        make_squadron(),
        make_squadron(weapon, speed=30),
        make_squadron(weapon, speed=120),
        make_squadron(weapon, speed=200, keep_pace=False),
    )
    battle = SteppedBattle(fleet, make_target_fleet()).run(40)
    assert battle.speeds[:4] == pytest.approx([0, 30, 30, 200])
    while not battle.get_event_column("shots", "tick"):
        battle.step()
    assert battle.run(battle.tick + 30).speeds[2] == pytest.approx(120)


@pytest.mark.parametrize("order", ["chase", "flank", {"kind": "goto", "point": [1500, 400]}])
def test_a_formation_holds_on_the_approach(order):
    fleet = make_fleet(make_ordered_squadron(order, 10, formation="wedge"))
    battle = SteppedBattle(fleet, make_target_fleet(), scenario=make_scenario(separation=3000))
    before = battle.ships["position"][:10].copy()
    after = battle.run(200).ships["position"][:10]
    assert abs(after - before).min() > 1000
    assert abs(after[:, None] - after) == pytest.approx(abs(before[:, None] - before), abs=2)


def test_the_edge_of_the_arena_turns_a_ship_back():
    battle = start_attack(speed=400, profile={"standoff": 300, "breakaway": 60})
    max_distance = max(abs(battle.ships[0].position) for _ in battle.iterate_ticks(1000))
    assert 0 < max_distance - battle.model.settings.arena_radius < 400**2 / (2 * 200) + 40
    assert battle.alive_mask[0]


@pytest.mark.parametrize("target_position", [40j, -60 + 10j, 30 - 90j])
def test_a_fast_ship_with_a_slow_turn_and_a_narrow_arc_destroys_a_target_inside_its_turning_circle(target_position):
    attacker = make_single_squadron_fleet(make_beam(damage=10, range=300, arc=10), speed=300, turn_rate=15)
    result = SteppedBattle(
        attacker, make_single_squadron_fleet(), positions={0: 0j, 1: target_position}, velocities={0: 300 + 0j}
    ).result
    assert result.winner_index == 0
    assert result.duration < 90


def test_a_ship_detours_around_a_wall_of_stations_that_it_cannot_pass_between():
    wall = make_squadron(count=16, formation="line", position=(0, 0))
    attacker = make_squadron(make_beam(damage=50, range=200), speed=100, radius=30, position=(-300, 0))
    result = SteppedBattle(make_fleet(wall, attacker), make_single_squadron_fleet()).result
    assert (result.winner_index, result.sides[0].collisions) == (0, 0)


def test_a_retreating_ship_detours_around_a_wall_of_stations():
    wall = make_squadron(count=16, formation="line", position=(0, 0))
    damaged = make_squadron(speed=100, radius=30, position=(300, 0), start_hull=10, profile={"retreat_hull": 0.5})
    assert SteppedBattle(make_fleet(wall, damaged), make_single_squadron_fleet()).result.ships[16].status == "fled"


@pytest.mark.parametrize("radius", [200, 3000])
def test_fighters_can_attack_a_ship_that_is_wider_than_their_range_and_it_can_return_fire(radius):
    fighters = {"squadrons": [{"ship": "fighter", "count": 6, "profile": "nearest"}]}
    result = SteppedBattle(fighters, make_single_squadron_fleet(make_beam(range=150), hull=300, radius=radius)).result
    assert (result.winner_index, result.sides[0].collisions) == (0, 0)
    assert result.sides[1].hits > 0
