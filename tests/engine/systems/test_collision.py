import numpy as np
import pytest
from support.builders import INDESTRUCTIBLE_HULL, make_beam, make_fleet, make_squadron
from support.reference_implementation import find_new_contacts
from support.stepped_battle import SteppedBattle


def make_ramming_squadron(**keys):
    """Return a squadron that flies straight at its target, and whose weapon does negligible damage."""
    return make_squadron(make_beam(range=0.1, damage=1e-9), profile={"avoidance": 0, "standoff": 0, "nudge": 0}, **keys)


def test_collisions_match_a_full_scan():
    squadrons = [
        make_ramming_squadron(count=14, hull=INDESTRUCTIBLE_HULL, speed=speed, acceleration=2000, radius=radius)
        for speed, radius in ((400, 3), (90, 25), (250, 8), (700, 1))
    ]
    battle = SteppedBattle(make_fleet(*squadrons[:2]), make_fleet(*squadrons[2:])).run(40)
    radii = battle.ships["radius"].tolist()
    old_positions = battle.ships["position"].tolist()
    alive_ids = np.flatnonzero(battle.alive_mask).tolist()
    collision_count = 0
    for _ in battle.iterate_ticks(320):
        new_positions = battle.ships["position"].tolist()
        collisions = battle.get_latest_events("collisions")
        pairs = {(a, b) for a, b in zip(collisions["ship"], collisions["target"], strict=True) if a < b}
        assert pairs == find_new_contacts(old_positions, new_positions, radii, alive_ids)
        old_positions = new_positions
        alive_ids = np.flatnonzero(battle.alive_mask).tolist()
        collision_count += len(pairs)
    assert collision_count > 40


def test_ships_that_touch_are_both_damaged_once_by_their_closing_speed():
    fleets = [make_fleet(make_ramming_squadron(hull=hull, speed=30, acceleration=1e-9)) for hull in (100, 500)]
    battle = SteppedBattle(*fleets, positions={0: -40 + 0j, 1: 40 + 0j}, velocities={0: 30, 1: -30}).run(60)
    assert battle.ships["hull"] == pytest.approx([80, 480])  # 60 m/s is a fifth of `FULL_DAMAGE_SPEED`
    assert battle.stats["collisions"].tolist() == [1, 1]
