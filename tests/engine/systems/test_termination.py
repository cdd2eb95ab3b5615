import pytest
from support.builders import make_beam, make_fleet, make_single_squadron_fleet, make_squadron, make_target_fleet
from support.stepped_battle import SteppedBattle

import fleetsim

RETREATING_PROFILE = {"retreat_hull": 0.5}


def simulate_ending(*fleets):
    """Return the battle's ending and its winner's index."""
    result = fleetsim.simulate(*fleets)
    return result.ending, result.winner_index


def test_the_last_side_with_ships_wins_by_annihilation():
    unarmed = make_single_squadron_fleet()
    assert simulate_ending(unarmed, make_single_squadron_fleet(make_beam(damage=50)), unarmed) == ("annihilation", 1)


def test_a_side_that_flees_is_routed_and_its_ships_keep_their_hull():
    attacker = make_single_squadron_fleet(make_beam(damage=30, ammo=2))
    result = fleetsim.simulate(attacker, make_single_squadron_fleet(speed=200, profile=RETREATING_PROFILE))
    assert (result.ending, result.winner_index) == ("rout", 0)
    assert (result.ships[1].status, result.ships[1].hull, result.ships[1].left_at) == ("fled", 40, result.ticks)
    assert (result.sides[1].survivors, result.sides[1].fled) == (0, 1)


def test_the_last_side_to_flee_does_not_win():
    fleets = [
        make_single_squadron_fleet(make_beam(range=1), speed=speed, start_hull=10, profile=RETREATING_PROFILE)
        for speed in (200, 100)
    ]
    assert simulate_ending(*fleets) == ("rout", None)


def test_a_station_cannot_retreat():
    station = make_single_squadron_fleet(profile=RETREATING_PROFILE)
    assert simulate_ending(make_single_squadron_fleet(make_beam(damage=30)), station) == ("annihilation", 0)


def test_the_time_limit_ends_a_battle_in_a_draw():
    result = fleetsim.simulate(make_single_squadron_fleet(make_beam()), make_target_fleet(), max_ticks=50)
    assert (result.ending, result.winner) == ("time_limit", None)
    assert (result.ticks, result.duration, result.ship_ticks) == (50, 2.5, 100)


def test_a_destroyed_ships_missile_still_hits():
    fleets = [make_single_squadron_fleet(make_beam(kind=kind, damage=100)) for kind in ("beam", "missile")]
    assert simulate_ending(*fleets) == ("annihilation", None)


def test_when_only_unarmed_ships_survive_it_is_a_stalemate_at_once():
    fleet = make_fleet(
        make_squadron(make_beam(damage=40), profile={"weights": {"enemy.dps": 1}}), make_squadron(speed=50)
    )
    result = fleetsim.simulate(fleet, fleet)
    assert (result.ending, result.ticks) == ("stalemate", result.ships[0].left_at)


@pytest.mark.parametrize(
    "fleet",
    [
        pytest.param(make_single_squadron_fleet(make_beam(ammo=2), speed=50), id="no ammunition"),
        pytest.param(make_single_squadron_fleet(make_beam(range=100)), id="stations out of range"),
        pytest.param(
            make_single_squadron_fleet(make_beam(targets=["capital"]), speed=50), id="no ship has the target tag"
        ),
        pytest.param(make_single_squadron_fleet(make_beam(damage=0), speed=50), id="no damage"),
    ],
)
def test_when_neither_side_can_damage_the_other_it_is_a_stalemate_within_two_seconds(fleet):
    result = fleetsim.simulate(fleet, fleet)
    assert result.ending == "stalemate"
    assert result.duration <= 2


def test_damage_that_shields_regenerate_is_a_stalemate_after_a_minute():
    fleet = make_single_squadron_fleet(make_beam(), shield=50, shield_regen=10)
    result = fleetsim.simulate(fleet, fleet)
    assert result.ending == "stalemate"
    assert 60 <= result.duration <= 63


def test_a_long_approach_is_progress_even_after_a_kill_at_close_range():
    attacker = make_single_squadron_fleet(make_beam(damage=100, range=50), speed=8)
    enemies = make_fleet(make_squadron(position=(0, 0)), make_squadron(position=(-900, 0)))
    result = SteppedBattle(attacker, enemies, positions={0: 450 + 0j}).result
    assert (result.ending, result.winner_index) == ("annihilation", 0)
    assert result.duration > 100


def test_a_slow_reload_is_not_a_stalemate():
    attacker = make_single_squadron_fleet(make_beam(damage=40, reload=100))
    assert simulate_ending(attacker, make_single_squadron_fleet()) == ("annihilation", 0)


def test_a_long_approach_is_progress_after_a_near_target_has_fled():
    attacker = make_single_squadron_fleet(make_beam(damage=100, range=60), speed=8)
    enemies = make_fleet(
        make_squadron(speed=200, start_hull=10, profile=RETREATING_PROFILE), make_squadron(position=(-900, 0))
    )
    result = SteppedBattle(attacker, enemies, positions={0: 400 + 0j, 2: 500j - 500}).result
    assert [ship.status for ship in result.ships] == ["alive", "fled", "destroyed"]


def test_a_retreating_ship_that_cannot_escape_does_not_delay_a_stalemate():
    immobile = make_single_squadron_fleet(speed=1, acceleration=1e-6, start_hull=10, profile=RETREATING_PROFILE)
    result = fleetsim.simulate(immobile, make_single_squadron_fleet())
    assert (result.ending, result.duration) == ("stalemate", 60)


def test_a_station_whose_only_valid_target_is_out_of_range_is_in_a_stalemate_at_once():
    station = make_single_squadron_fleet(make_beam(range=300, targets="big"))
    enemies = make_fleet(make_squadron(), make_squadron(tags=["big"], position=(-900, 0)))
    result = SteppedBattle(station, enemies, positions={0: 400 + 0j}).result
    assert (result.ending, result.duration) == ("stalemate", 0)
