"""Governors: one state machine for each world that a side holds or has held."""

from collections import defaultdict
from enum import StrEnum
from typing import NamedTuple

from fleetsim.campaign.hex_grid import Hex, get_hexes_within
from fleetsim.campaign.observation import Contact, TaskForce, View
from fleetsim.campaign.rules.visibility import WORLD_SIGHT_RADIUS
from fleetsim.campaign.state import WorldSighting

_MEMORY_KEY = "governors"  # stored in saves


class GovernorMode(StrEnum):
    """A governor's state. The values are stored in saves."""

    SEARCH = "search"  # no enemy is in sight of its world
    DEFEND = "defend"  # an enemy is in sight of its world
    TAKEN = "taken"  # another side has captured its world


class Governor(NamedTuple):
    """One governor's situation in the current turn."""

    world: WorldSighting
    mode: GovernorMode
    threats: list[Contact]  # hostile forces in sight of `world`
    forces: list[TaskForce]  # those that it created, with no orders if `mode` has just changed


def update_governors(view: View) -> list[Governor]:
    """Compute each governor's mode, store it in `view.memory`, and return the governors."""
    stored_modes: dict[str, str] = view.memory.setdefault(_MEMORY_KEY, {})
    threats_by_hex = _index_threats(view)
    forces_by_governor = defaultdict(list)
    for force in view.forces.values():
        forces_by_governor[force.governor].append(force)
    governors = []
    for world_name in dict.fromkeys([*stored_modes, *view.yards, *forces_by_governor]):
        world = view.worlds[world_name]
        threats = threats_by_hex.get(world.at, [])
        if world.owner != view.side:
            mode = GovernorMode.TAKEN
        elif threats:
            mode = GovernorMode.DEFEND
        else:
            mode = GovernorMode.SEARCH
        forces = forces_by_governor[world_name]
        if stored_modes.get(world_name, mode) != mode:
            forces = [force._replace(order=None) for force in forces]
        governors.append(Governor(world, mode, threats, forces))
        stored_modes[world_name] = mode.value
    return governors


def _index_threats(view: View) -> dict[Hex, list[Contact]]:
    """Map each hex to the hostile contacts within a world's sight radius of it."""
    threats_by_hex = defaultdict(list)
    for contact in view.contacts:
        if view.is_hostile(contact.side):
            for position in get_hexes_within(contact.at, WORLD_SIGHT_RADIUS):
                threats_by_hex[position].append(contact)
    return threats_by_hex
