"""The terms of the weight language, with their descriptions. "This ship" is the one that selects a target."""

from importlib.resources import files
from typing import NamedTuple

import tomli

# Quantities that depend on both ships. The engine has an `Opcode` for each name.
RELATIONS = {
    "distance": "The distance between the two ships' centers, in meters.",
    "bearing": "The angle from this ship's heading to the enemy, from 0 to 180 degrees.",
    "aspect": "The angle from the enemy's heading to this ship, from 0 to 180 degrees.",
    "closing": "The rate at which the distance decreases, in meters per second.",
    "firepower": "This ship's effective dps against the enemy's hull, given the enemy's armor, size, speed and tags.",
    "current_target": "1 if the enemy is this ship's current target, otherwise 0.",
    "attacking_me": "1 if the enemy's target is this ship, otherwise 0.",
    "attacking_ward": "1 if the enemy's target is in the squadron that this ship escorts, otherwise 0.",
    "ward_distance": "The distance in meters from the enemy to the center of the escorted squadron, or 0 with none.",
    "random": "A seeded random number from 0 to 1, drawn for each enemy at each selection.",
}

# Quantities of either ship. The engine's `Ship` has a column for each name, and for each of `TARGET_LOAD_ATTRIBUTES`.
ATTRIBUTES = {
    "hull": "Remaining hull.",
    "max_hull": "Hull when undamaged.",
    "shield": "Remaining shield.",
    "armor": "The `armor` of its class.",
    "dps": "Damage per second: damage × accuracy ÷ reload, summed over the weapons that have ammunition.",
    "speed": "Maximum speed, in meters per second.",
    "current_speed": "Current speed, in meters per second.",
    "range": "The longest range of the weapons that have ammunition, in meters.",
    "radius": "Radius, in meters.",
    "cost": "The `cost` of its class.",
}

# Quantities of the enemy only, which measure how much of this ship's side is already attacking it.
TARGET_LOAD_ATTRIBUTES = {
    "attackers": "The number of other ships on this ship's side that target the enemy.",
    "incoming": "Expected damage (damage × accuracy) of this side's projectiles in flight at the enemy, "
    "plus the next volley of each of its other attackers.",
}


class NamedCondition(NamedTuple):
    """A name for a boolean expression."""

    description: str
    expression: str


def _load_conditions() -> dict[str, NamedCondition]:
    text = files("fleetsim.config").joinpath("conditions.toml").read_text("utf-8")
    return {name: NamedCondition(entry["description"], entry["when"]) for name, entry in tomli.loads(text).items()}


CONDITIONS = _load_conditions()

QUANTITIES = (
    RELATIONS
    | {f"enemy.{name}": description for name, description in (ATTRIBUTES | TARGET_LOAD_ATTRIBUTES).items()}
    | {f"self.{name}": f"As `enemy.{name}`, for the ship that selects." for name in ATTRIBUTES}
)

TERM_NAMES = [*QUANTITIES, *CONDITIONS]
