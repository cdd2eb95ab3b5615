"""The limits on a battle's memory that follow from its fleets alone. Imports neither NumPy nor Numba."""

import math
from collections.abc import Iterator, Sequence

from fleetsim import limits
from fleetsim.config.definitions import Weapon
from fleetsim.config.fleet import Fleet
from fleetsim.config.matchup import find_limit_faults
from fleetsim.constants import MAX_FLIGHT_RANGES, MICROSECONDS_PER_SECOND, TICK_SECONDS
from fleetsim.errors import Fault


def find_capacity_faults(fleets: Sequence[Fleet]) -> Iterator[Fault]:
    """Yield a fault if the fleets exceed the limit on projectiles, or on the size of the class lookup table."""
    projectile_count = sum(
        squadron.count * count_shots(weapon, compute_flight_seconds(weapon) + TICK_SECONDS)
        for fleet in fleets
        for squadron in fleet.squadrons
        for weapon in (fleet.weapons[name] for name in fleet.ships[squadron.ship].weapons)
    )
    yield from find_limit_faults(projectile_count, limits.MAX_PROJECTILES, "shots that could be in flight at once")
    pair_count = sum(len(fleet.weapons) for fleet in fleets) * sum(len(fleet.ships) for fleet in fleets)
    yield from find_limit_faults(pair_count, limits.MAX_WEAPON_CLASS_PAIRS, "pairs of a weapon and a class")


def compute_flight_seconds(weapon: Weapon) -> float:
    """Return the longest time that one of the weapon's shots can fly."""
    return MAX_FLIGHT_RANGES * weapon.range / weapon.projectile_speed if weapon.projectile_speed else 0.0


def count_shots(weapon: Weapon, seconds: float) -> int:
    """Return the most shots that the weapon can fire in `seconds`."""
    shot_count = math.ceil(seconds * MICROSECONDS_PER_SECOND / round(weapon.reload * MICROSECONDS_PER_SECOND))
    return shot_count if weapon.ammo is None else min(shot_count, weapon.ammo)
