from collections import Counter

import pytest
from support.builders import (
    INDESTRUCTIBLE_HULL,
    make_beam,
    make_fleet,
    make_single_squadron_fleet,
    make_skirmish_fleet,
    make_squadron,
)

import fleetsim
from fleetsim.analysis.report import AmountByClass


def report_battle(*fleets, **options):
    return fleetsim.report(fleetsim.simulate(*fleets, replay="battle.msgpack", **options).replay)


def test_the_reports_totals_match_the_result(recorded_battle):
    report = fleetsim.report(recorded_battle.replay)
    for squadron in report.squadrons:
        ships = [ship for ship in recorded_battle.ships if (ship.side, ship.squadron) == (squadron.side, squadron.name)]
        assert squadron.damage_dealt == pytest.approx(sum(ship.damage_dealt for ship in ships))
        assert squadron.fled == sum(ship.status == "fled" for ship in ships)
        killers = Counter(recorded_battle.ships[ship.killed_by].ship for ship in ships if ship.status == "destroyed")
        assert {entry.ship: entry.amount for entry in squadron.killed_by} == killers
    damage_entries = [entry for class_report in report.classes for entry in class_report.damaged]
    for side_index, side in enumerate(recorded_battle.sides):
        weapons = [weapon for weapon in report.weapons if weapon.side == side_index]
        for key in ("shots", "hits", "intercepts"):
            assert sum(getattr(weapon, key) for weapon in weapons) == getattr(side, key)
        damage_taken = sum(entry.amount for entry in damage_entries if entry.side == side_index)
        assert damage_taken == pytest.approx(side.damage_taken)


def test_a_small_battles_report_matches_a_manual_calculation(working_directory):
    report = report_battle(
        make_single_squadron_fleet(make_beam(damage=40)),
        make_single_squadron_fleet(make_beam(range=10), hull=70, shield=40, armor=10),
    )
    weapon = report.weapons[0]
    attacker, target = report.squadrons
    assert (weapon.shots, weapon.accuracy) == (4, 1)
    assert (weapon.shield, weapon.hull, weapon.armor, weapon.overkill) == (40, 70, 30, 20)
    assert attacker.chased == (AmountByClass(1, "s0", 1),)
    assert target.killed_by == (AmountByClass(0, "s0", 1),)
    assert attacker.idle == pytest.approx(0, abs=0.02)
    assert target.idle == 1
    assert (report.strengths[1][0], report.strengths[1][-1], report.strengths[0][-1]) == (1, 0, 1)


def test_a_death_by_ramming_is_attributed_to_a_collision(working_directory):
    rammer = make_single_squadron_fleet(
        make_beam(range=1), speed=900, profile={"avoidance": 0, "nudge": 0, "standoff": 900}
    )
    report = report_battle(rammer, make_single_squadron_fleet())
    assert report.squadrons[1].killed_by == (AmountByClass(None, "collision", 1),)


def test_a_weight_decides_a_selection_only_if_another_enemy_would_tie_or_win_without_it(working_directory):
    weights = {"enemy.hull": 1e-12, "'big' in enemy.tags": 5, "enemy.armor + 1000": 9, "distance": -1e-4}
    selectors = make_single_squadron_fleet(make_beam(), count=3, profile={"weights": weights})
    enemies = make_fleet(
        make_squadron(hull=INDESTRUCTIBLE_HULL, position=(0, 0)),
        make_squadron(hull=INDESTRUCTIBLE_HULL, position=(-500, 0), tags="big"),
    )
    influence, _, _ = report_battle(selectors, enemies, max_ticks=600).deciders
    assert influence.picks >= 9
    assert influence.shares == dict.fromkeys(weights, 0) | {"'big' in enemy.tags": 1}


def test_a_large_battle_is_sampled(working_directory):
    profile = {"weights": {"random": 1, "current_target": 1e6}, "retarget_ticks": 40}
    fleet = make_fleet(
        make_squadron(make_beam(range=1e5), count=1250, hull=INDESTRUCTIBLE_HULL, profile=profile),
        make_squadron(count=1250, hull=INDESTRUCTIBLE_HULL),
    )
    report = report_battle(fleet, fleet, max_ticks=40)
    assert [squadron.idle for squadron in report.squadrons] == [0, 1] * 2
    # `random` decides each ship's first selection, and `current_target` its second.
    assert [*report.deciders[0].shares.values()] == pytest.approx([0.5, 0.5], abs=0.1)
    assert report.tracks.positions.shape[1] == 300


def test_selections_are_analyzed_in_a_battle_that_starts_with_no_ships_on_the_field(working_directory):
    fleet = make_single_squadron_fleet(make_beam(damage=20), count=2, arrives=7)
    assert [influence.shares for influence in report_battle(fleet, fleet).deciders] == [{"distance": 1}] * 2


@pytest.mark.parametrize(
    ("weights", "expected_shares"),
    [
        ({"distance": -1}, [1]),
        ({"distance": 1}, [1]),
        ({"random": 1}, [1]),
        ({"'near' in enemy.tags": 1}, [1]),
        ({"damaged": 1}, [0]),  # no ship is damaged
        ({"distance": -1, "random": 0}, [1, 0]),
        ({"distance": -1, "distance * 2": -1}, [0, 0]),
        ({"distance": -1, "'near' in enemy.tags": -1e-6}, [1, 0]),
    ],
)
def test_decided_shares_ignore_the_distance_tie_break(working_directory, weights, expected_shares):
    selector = make_single_squadron_fleet(make_beam(range=1), profile={"weights": weights})
    enemies = make_fleet(make_squadron(position=(0, 0), tags="near"), make_squadron(position=(-500, 0)))
    influence = report_battle(selector, enemies, max_ticks=100).deciders[0]
    assert [*influence.shares.values()] == expected_shares


def test_a_distance_only_profile_decides_every_selection_of_a_whole_battle(working_directory):
    fleet = make_skirmish_fleet(10, weights={"distance": -1})
    assert [influence.shares for influence in report_battle(fleet, fleet).deciders] == [{"distance": 1}] * 2


def test_selections_with_one_candidate_are_not_counted(working_directory):
    two_ships = make_single_squadron_fleet(make_beam(), count=2)
    one_ship = make_single_squadron_fleet(make_beam())
    assert [influence.side for influence in report_battle(two_ships, one_ship, max_ticks=1).deciders] == [1]
