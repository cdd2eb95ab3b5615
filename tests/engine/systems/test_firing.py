import numpy as np
import pytest
from support.builders import (
    INDESTRUCTIBLE_HULL,
    draw_vectors,
    make_beam,
    make_fleet,
    make_largest_arena,
    make_single_squadron_fleet,
    make_skirmish_fleet,
    make_squadron,
)
from support.stepped_battle import SteppedBattle

from fleetsim.constants import SCAN_INTERVAL_TICKS, TICK_MICROSECONDS

SKIRMISH_RANGE = 200  # m, of every weapon in that fleet


@pytest.mark.parametrize("reload", [0.02, 0.13])
@pytest.mark.parametrize("opportunism", [0, 0.25, 1])
def test_opportunism_is_the_share_of_its_fire_that_goes_to_opportunity_targets(opportunism, reload):
    attacker = make_single_squadron_fleet(
        make_beam(range=300, reload=reload), profile={"weights": {"distance": 1}, "opportunism": opportunism}
    )
    battle = SteppedBattle(
        attacker,
        make_single_squadron_fleet(count=3, hull=INDESTRUCTIBLE_HULL),
        positions={0: 0j, 1: 250j, 2: 200 + 0j, 3: 900 + 0j},
    )
    target_ids = battle.run(1100).get_event_column("shots", "target")
    assert len(target_ids) == pytest.approx(opportunism * 55 / reload, rel=0.15 if opportunism < 1 else 0.003)
    assert set(target_ids) <= {2}


def test_retargeting_every_tick_between_equal_targets_does_not_slow_the_fire():
    attacker = make_single_squadron_fleet(make_beam(reload=0.5), profile={"retarget_ticks": 1})
    battle = SteppedBattle(
        attacker, make_single_squadron_fleet(count=2, hull=INDESTRUCTIBLE_HULL, formation="line")
    ).run(400)
    assert battle.get_event_column("shots", "tick") == list(range(1, 400, 10))
    assert set(battle.get_event_column("shots", "target")) == {1, 2}


def test_opportunity_targets_match_a_full_scan_and_no_delayed_scan_misses_one():
    battle = SteppedBattle(make_skirmish_fleet(80), make_skirmish_fleet(80)).run(100)
    opportunity_count = 0
    was_alive = battle.alive_mask
    ready_times = battle.mounts["ready_time"].copy()
    for tick in battle.iterate_ticks(450):
        ships = battle.ships
        shots = battle.get_latest_events("shots")
        distances = abs(ships["position"][:, None] - ships["position"])
        distances[(ships["side"][:, None] == ships["side"]) | ~was_alive] = np.inf
        for ship_id, target_id in zip(shots["ship"], shots["target"], strict=True):
            selected_id = ships[ship_id].target_id
            is_in_range = distances[ship_id, selected_id] <= SKIRMISH_RANGE
            assert target_id == (selected_id if is_in_range else distances[ship_id].argmin())
            opportunity_count += target_id != selected_id
        if tick % SCAN_INTERVAL_TICKS == 0:
            can_fire = was_alive & (ready_times <= tick * TICK_MICROSECONDS) & (distances.min(axis=1) <= SKIRMISH_RANGE)
            assert shots["ship"].tolist() == np.flatnonzero(can_fire).tolist()
        was_alive = battle.alive_mask
        ready_times = battle.mounts["ready_time"].copy()
    assert opportunity_count > 100


@pytest.mark.parametrize(("enemy_count", "center"), [(70, 0j), (600, 7e6 - 7e6j)])
def test_opportunity_targets_within_an_arc_and_a_tag_match_a_full_scan_of_two_sides(enemy_count, center):
    attacker_count = 30
    weapon = make_beam(range=400, arc=50, reload=0.05, targets=["big"])
    keys = {"hull": INDESTRUCTIBLE_HULL, "radius": 1}
    farthest = {"weights": {"distance": 1}}
    attackers = make_single_squadron_fleet(weapon, count=attacker_count, turn_rate=40, profile=farthest, **keys)
    enemies = make_fleet(
        *(make_squadron(count=enemy_count // 2, speed=150, tags=tags, **keys) for tags in ([], ["big"]))
    )
    positions = center + draw_vectors(attacker_count + 2 * enemy_count, 1500, seed=0)
    battle = SteppedBattle(
        attackers, enemies, enemies, scenario=make_largest_arena(3), positions=dict(enumerate(positions))
    )
    has_tag = np.isin(battle.ships["squadron_id"], (2, 4))
    shot_count = 0
    for scan_tick in range(SCAN_INTERVAL_TICKS, 80, SCAN_INTERVAL_TICKS):
        is_allowed = has_tag & battle.run(scan_tick - 1).alive_mask
        attacker_ids = np.flatnonzero(battle.alive_mask[:attacker_count]).tolist()
        battle.step()
        expected = {}
        for ship_id in attacker_ids:
            offsets = battle.ships["position"] - battle.ships[ship_id].position
            is_in_arc = abs(np.angle(offsets / battle.headings[ship_id], deg=True)) <= weapon["arc"] / 2
            distances = np.where(is_allowed & is_in_arc, abs(offsets), np.inf)
            if distances.min() <= weapon["range"]:
                expected[ship_id] = distances.argmin()
        shots = battle.get_latest_events("shots")
        assert dict(zip(shots["ship"].tolist(), shots["target"].tolist(), strict=True)) == expected
        shot_count += len(expected)
    assert shot_count > 100
