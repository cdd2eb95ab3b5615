"""Helpers that the tests of squadron orders share."""

import cmath
import math

from support.builders import make_beam, make_squadron


def make_ordered_squadron(order, count=1, *, weapon=None, **keys):
    """Return a squadron of fast, small ships with `order`. By default each has a beam with a range of 300 m."""
    return make_squadron(
        weapon or make_beam(range=300), **{"speed": 120, "radius": 5, "order": order, "count": count} | keys
    )


def measure_first_shot_bearings(battle, target_id):
    """Run to tick 1,600, and return each ship's direction from the target at its first shot, from 0 to 360 degrees."""
    bearings = {}
    for _ in battle.iterate_ticks(1600):
        for ship_id in battle.get_latest_events("shots")["ship"].tolist():
            offset = battle.ships[ship_id].position - battle.ships[target_id].position
            bearings.setdefault(ship_id, math.degrees(cmath.phase(offset)) % 360)
    return bearings
