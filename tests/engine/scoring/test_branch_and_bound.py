from collections import Counter

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from support import strategies
from support.builders import make_beam, make_fleet, make_single_squadron_fleet, make_skirmish_fleet, make_squadron
from support.reference_implementation import TickSnapshot
from support.stepped_battle import SteppedBattle

import fleetsim
from fleetsim.config.terms import TERM_NAMES


def check_selections(battle, last_tick, max_count):
    """Assert that selections match a full scan, until `last_tick` or `max_count` is reached. Return their count."""
    checked_count = 0
    while not battle.is_over and battle.tick < last_tick and checked_count < max_count:
        snapshot = TickSnapshot(battle)
        battle.step()
        events = battle.get_latest_events("picks")
        expected = snapshot.select_targets(events["ship"].tolist(), battle.tick_seed)
        for ship_id, target_id, contributions in zip(events["ship"], events["target"], events["terms"], strict=True):
            expected_id, expected_contributions = expected[ship_id]
            assert target_id == expected_id
            assert contributions[: len(expected_contributions)].tolist() == expected_contributions
        checked_count += len(expected)
    return checked_count


def test_selections_in_generated_battles_match_a_full_scan():
    checked_counts = []

    @settings(max_examples=40)
    @given(strategies.matchups(max_count=14, max_sides=3), st.integers(0, 120), st.integers(0, 99))
    def check_battle(fleets, first_tick, seed):
        battle = SteppedBattle(*fleets, seed=seed).run(first_tick)
        checked_count = check_selections(battle, last_tick=first_tick + 10, max_count=30)
        assume(checked_count > 0)  # a battle that has ended, or has no selection in these ticks, is not an example
        checked_counts.append(checked_count)

    check_battle()
    assert sum(checked_counts) >= 400


def test_selections_in_the_middle_of_a_skirmish_match_a_full_scan():
    battle = SteppedBattle(make_skirmish_fleet(100), make_skirmish_fleet(100)).run(260)
    assert check_selections(battle, last_tick=400, max_count=120) >= 120


@pytest.mark.parametrize("term", [name for name in TERM_NAMES if not name.startswith("self.")])
@pytest.mark.parametrize("sign", [1, -1])
def test_selections_by_every_term_match_a_full_scan_in_a_deep_bvh(term, sign):
    enemies = fleetsim.load_fleet("vanguard").to_dict()
    for squadron in enemies["squadrons"]:
        squadron["count"] *= 2
    profile = {"retarget_ticks": 3, "weights": {term: sign * 3, "distance / 100": -1}}
    missile = make_beam(kind="missile", damage=30, range=900, tracking=20)
    attackers = make_single_squadron_fleet(missile, count=4, hull=5000, speed=90, profile=profile)
    battle = SteppedBattle(attackers, enemies, max_ticks=400).run(240)
    assert check_selections(battle, last_tick=246, max_count=99) >= 4


def test_a_tie_goes_to_the_nearest_enemy():
    enemies = make_fleet(*(make_squadron(position=(x, 0)) for x in (-300, 0, -600)))
    assert (
        SteppedBattle(make_single_squadron_fleet(make_beam(), profile={"weights": {}}), enemies).ships[0].target_id == 2
    )


def test_a_tie_at_equal_distances_is_decided_by_the_seed_and_not_by_list_order():
    attacker = make_single_squadron_fleet(make_beam())
    enemies = make_fleet(make_squadron(position=(0, 100)), make_squadron(position=(0, -100)))
    counts = Counter(int(SteppedBattle(attacker, enemies, seed=seed).ships[0].target_id) for seed in range(200))
    assert 75 <= counts[1] <= 125
    assert counts[1] + counts[2] == 200
