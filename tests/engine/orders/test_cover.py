import math

import numpy as np
from support.builders import make_beam, make_scenario, make_single_squadron_fleet, make_target_fleet
from support.stepped_battle import SteppedBattle


def count_hex_reversals(visited_weight):
    """Return how often a ship returns to its previous hex. Two hexes, equally far from the enemy, are in a nebula."""
    fleet = make_single_squadron_fleet(
        make_beam(range=300), speed=120, profile={"takes_cover": True, "hex_visited": visited_weight}
    )
    scenario = make_scenario(("nebula", -2970 + 52j, 70), separation=6000)
    scenario["sides"][1]["position"] = [-2970 + 4000 * math.cos(math.pi / 6), 52 - 2000]
    scenario["sides"][0]["facing"] = 0
    battle = SteppedBattle(fleet, make_target_fleet(), scenario=scenario)
    centers = []
    for _ in battle.iterate_ticks(280):
        center = complex(np.round(battle.move_commands[0].hex_center))
        if center not in centers[-1:]:
            centers.append(center)
    return sum(first == third for first, third in zip(centers, centers[2:], strict=False))


def test_only_the_penalty_for_a_recently_visited_hex_prevents_oscillation():
    assert count_hex_reversals(visited_weight=-4) == 0
    assert count_hex_reversals(visited_weight=0) >= 4
