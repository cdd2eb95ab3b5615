"""The ends of the ranges in `docs/reference.md` work, although flight state is float32."""

import cmath
import math

import numpy as np
import pytest
from support.builders import make_beam, make_largest_arena, make_single_squadron_fleet, make_target_fleet
from support.stepped_battle import SteppedBattle

import fleetsim

FAR_POINT = 7e6 - 7e6j  # m, near the edge of the largest arena


@pytest.mark.parametrize("field", ["hull", "shield"])
def test_small_hits_wear_down_the_largest_hull_or_shield(field):
    attacker = make_single_squadron_fleet(make_beam(damage=0.25, reload=0.1, ammo=100))
    target = fleetsim.simulate(attacker, make_single_squadron_fleet(**{field: 1e12})).ships[1]
    assert getattr(target, field) == 1e12 - 25


def test_a_score_distinguishes_the_largest_hulls_by_one_point():
    attacker = make_single_squadron_fleet(make_beam(), profile={"weights": {"enemy.hull": -1}})
    start_hulls = [1e12 - (index == 57) for index in range(80)]
    enemies = make_single_squadron_fleet(hull=1e12, count=80, start_hull=start_hulls)
    assert SteppedBattle(attacker, enemies).ships[0].target_id == 1 + 57


def test_a_duel_at_the_edge_of_the_largest_arena_matches_one_at_its_center():
    def run_duel(center):
        fleet = make_single_squadron_fleet(make_beam(kind="gun", range=300, arc=60), speed=100, radius=4)
        positions = {0: center - 400, 1: center + 400 + 90j}
        return SteppedBattle(fleet, fleet, scenario=make_largest_arena(), positions=positions).run(200)

    near = run_duel(0j)
    far = run_duel(FAR_POINT)
    assert far.ships["position"] - FAR_POINT == pytest.approx(near.ships["position"], abs=0.01)
    assert far.get_event_column("hits", "tick") == near.get_event_column("hits", "tick") != []


@pytest.mark.parametrize("speed", [0.01, 10_000])
@pytest.mark.parametrize("start", [0j, FAR_POINT])
def test_the_slowest_and_fastest_ships_cover_their_distance(speed, start):
    course = cmath.rect(1, 2.5)
    battle = SteppedBattle(
        make_single_squadron_fleet(make_beam(), speed=speed),
        make_target_fleet(),
        scenario=make_largest_arena(),
        positions={0: start, 1: start + 1e6 * course},
    )
    cruise_start = battle.run(40).ships[0].position
    assert battle.run(240).ships[0].position - cruise_start == pytest.approx(10 * speed * course, rel=1e-5)


@pytest.mark.parametrize("center", [0j, FAR_POINT])
@pytest.mark.parametrize("speed", [1, 10_000])
@pytest.mark.parametrize("radius", [0.1, 10_000])
@pytest.mark.parametrize(("clearance", "collision_count"), [(-0.02, 1), (0.02, 0)])
def test_passing_ships_collide_only_if_they_overlap(center, speed, radius, clearance, collision_count):
    fleet = make_single_squadron_fleet(
        make_beam(range=0.1, damage=1e-9), speed=speed, acceleration=1e-9, radius=radius, profile={"avoidance": 0}
    )
    lateral_offset = 2 * radius + clearance
    half_offset = complex(25.3 if speed == 1 else 2.03 * speed, lateral_offset / 2)
    battle = SteppedBattle(
        fleet,
        fleet,
        scenario=make_largest_arena(),
        positions={0: center - half_offset, 1: center + half_offset},
        velocities={0: speed, 1: -speed},
    )
    battle.fast_forward(int(20 * half_offset.real / speed) + 20)
    assert battle.stats["collisions"].tolist() == [collision_count] * 2


@pytest.mark.parametrize(("radius", "target_radius"), [(0.1, 0.1), (0.1, 10_000), (10_000, 0.1), (10_000, 10_000)])
def test_the_smallest_and_largest_ships_attack_without_colliding(radius, target_radius):
    attacker = make_single_squadron_fleet(make_beam(damage=5, range=300), speed=100, radius=radius)
    positions = {0: 0j, 1: radius + target_radius + 1000 + 0j}
    result = SteppedBattle(attacker, make_single_squadron_fleet(radius=target_radius), positions=positions).result
    assert (result.winner_index, result.sides[0].collisions) == (0, 0)


@pytest.mark.parametrize("facing", [0, 45, 200])
@pytest.mark.parametrize(("bearing", "shot_count"), [(0, 1), (0.049, 1), (-0.049, 1), (0.051, 0), (-0.051, 0)])
def test_the_narrowest_arc_has_exact_edges(facing, bearing, shot_count):
    battle = start_turning_battle(make_beam(arc=0.1), turn_rate=0, facing=facing, bearing=bearing)
    assert len(battle.run(10).get_event_column("shots", "tick")) == shot_count


def start_turning_battle(weapon, turn_rate, facing, bearing):
    """Return a battle in which a station faces `facing` degrees, and has its target `bearing` degrees to its left."""
    target_position = cmath.rect(900, math.radians(facing + bearing))
    sides = [{"position": [0, 0], "facing": facing}, {"position": [2000, 0]}]
    return SteppedBattle(
        make_single_squadron_fleet(weapon, turn_rate=turn_rate),
        make_target_fleet(),
        scenario={"sides": sides, "time_limit": 50_000},
        positions={0: 0j, 1: target_position},
    )


@pytest.mark.parametrize("facing", [0, 45, 200])
@pytest.mark.parametrize(("turn_rate", "seconds"), [(0.01, 100), (0.02, 8000)])
def test_a_slow_turn_keeps_its_rate_and_a_unit_heading(facing, turn_rate, seconds):
    battle = start_turning_battle(make_beam(), turn_rate, facing, bearing=170)
    initial_heading = battle.headings[0]
    heading = battle.fast_forward(20 * seconds).headings[0]
    assert battle.tick == 20 * seconds
    # A tick's rounding is at most half an ulp, or 3e-8, of each component.
    max_error = math.degrees(20 * seconds * 3e-8 * math.sqrt(2))
    assert np.angle(heading / initial_heading, deg=True) == pytest.approx(turn_rate * seconds, abs=max_error)
    assert abs(heading) == pytest.approx(1, abs=1e-6)
