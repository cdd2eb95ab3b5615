"""The formula for the cost of a class that states none."""

import math
from collections.abc import Mapping

from fleetsim.config.definitions import ShipClass, Weapon

ENGAGEMENT_SECONDS = 60  # over which limited ammunition is averaged
BASE_TOUGHNESS = 15  # even the weakest ship absorbs one hit, including its overkill


def compute_formula_cost(ship: ShipClass, weapons: Mapping[str, Weapon]) -> float:
    """Estimate a ship's value. By Lanchester's square law, it is proportional to √(toughness × firepower)."""
    toughness = BASE_TOUGHNESS + ship.hull * (1 + ship.armor / 10) + ship.shield + 10 * ship.shield_regen
    firepower = 1 + math.fsum(_compute_firepower(weapons[name]) for name in ship.weapons)
    return math.sqrt(toughness * firepower) * (1 + ship.speed / 400)


def _compute_firepower(weapon: Weapon) -> float:
    range_factor = math.sqrt(weapon.range / 300)
    ammo_factor = 1.0 if weapon.ammo is None else min(weapon.ammo * weapon.reload / ENGAGEMENT_SECONDS, 1.0)
    tracking_factor = 1.0 if weapon.tracking is None else 0.5 + 0.5 * weapon.tracking / (weapon.tracking + 60)
    armor_factor = weapon.damage / (weapon.damage + 2)
    projectile_factor = 0.85 if weapon.projectile_speed else 1.0  # a projectile can be dodged, intercepted or wasted
    first_strike_factor = 1 + min(weapon.reload, ENGAGEMENT_SECONDS) / 20
    coverage_factor = (0.75 + weapon.arc / 1440) * (0.6 if weapon.targets else 1.0)
    return (
        weapon.dps
        * range_factor
        * ammo_factor
        * tracking_factor
        * armor_factor
        * projectile_factor
        * first_strike_factor
        * coverage_factor
    )
