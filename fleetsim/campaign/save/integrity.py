"""Check that a save's contents are consistent with its map.

Checksums detect accidental damage, but a hand-made file can have valid checksums and invalid contents.
"""

from collections.abc import Iterable

from fleetsim.campaign.config import CampaignConfig
from fleetsim.campaign.duel_tables import DuelTables
from fleetsim.campaign.hex_grid import Hex
from fleetsim.campaign.history import TurnRecord
from fleetsim.campaign.memory_codec import unpack_memory
from fleetsim.campaign.ship_classes import CampaignShip
from fleetsim.campaign.state import CampaignState
from fleetsim.errors import InputError

INCONSISTENT_SAVE_MESSAGE = "the save is damaged: its contents are inconsistent"


def check_state(state: CampaignState, config: CampaignConfig, stored_turn_count: int) -> None:
    """Raise `InputError` unless `state` is valid for `config` and is the state after the last stored turn."""
    _require_all(
        len(state.sides) == len(config.map.sides),
        state.turn == stored_turn_count - 1,
        _has_valid_sides(config, [state.winner]),
    )
    _check_worlds(state, config)
    _check_sides(state, config)
    _check_forces(state, config)


def _check_worlds(state: CampaignState, config: CampaignConfig) -> None:
    worlds = state.worlds
    expected_constants = [(world.name, world.at, world.income) for world in config.map.worlds]
    yard_classes = {name for world in worlds for name in (world.repeat_class, world.job and world.job.kind)}
    _require_all(
        [(world.name, world.position, world.income) for world in worlds] == expected_constants,
        _has_valid_sides(config, [world.owner for world in worlds]),
        _has_valid_ships(config, [ship for world in worlds for ship in world.stations]),
        all(len(world.stations) <= config.max_station_count for world in worlds),
        yard_classes <= {None, *config.ship_classes.designs},
    )
    # Only now is it safe to use an owner as an index.
    _require_all(all(world.owner is None or world.name in state.sides[world.owner].sightings for world in worlds))


def _check_sides(state: CampaignState, config: CampaignConfig) -> None:
    world_names = {world.name for world in config.map.worlds}
    world_positions = {world.at for world in config.map.worlds}
    for side_index, side in enumerate(state.sides):
        _require_all(
            _has_valid_sides(config, side.pact_partners + side.pact_offers),
            _has_valid_sides(config, [sighting.owner for sighting in side.sightings.values()]),
            all(name == sighting.name and name in world_names for name, sighting in side.sightings.items()),
            all(sighting.at in world_positions for sighting in side.sightings.values()),
            side.class_stats.keys() <= config.ship_classes.designs.keys(),
            _is_packed_dict(side.packed_memory),
            len(side.explored_mask) == len(config.terrain_map),
        )
        _require_all(all(side_index in state.sides[partner].pact_partners for partner in side.pact_partners))


def _check_forces(state: CampaignState, config: CampaignConfig) -> None:
    forces = state.forces
    _require_all(
        _has_valid_sides(config, [force.side for force in forces]),
        _has_valid_hexes(config, [position for force in forces for position in (force.position, *force.route)]),
        _has_valid_hexes(config, [force.order.to for force in forces if force.order and force.order.to]),
        _has_valid_ships(config, [ship for force in forces for ship in force.ships]),
        all(0 < len(force.ships) <= config.map.force_limit for force in forces),
    )
    owners_by_hex = {world.position: world.owner for world in state.worlds}
    for force in forces:
        hex_owner = owners_by_hex.setdefault(force.position, force.side)
        _require_all(hex_owner == force.side, force.governor in state.sides[force.side].sightings)


def check_turn(turn: TurnRecord, config: CampaignConfig) -> None:
    """Raise `InputError` unless every side, hex, ship and world in `turn` is valid for `config`."""
    world_names = {world.name for world in config.map.worlds}
    ownerships = [*turn.holdings, *(ownership for sightings in turn.sightings for ownership in sightings)]
    combatants = [combatant for fight in turn.fights for combatant in (fight.attacker, fight.defender)]
    _require_all(
        len(turn.charted) == len(turn.sightings) == len(turn.partners) == len(config.map.sides),
        _has_valid_sides(config, [ownership.owner for ownership in ownerships]),
        _has_valid_sides(config, [combatant.side for combatant in combatants]),
        _has_valid_sides(config, [track.side for track in turn.tracks]),
        _has_valid_sides(config, [partner for partners in turn.partners for partner in partners]),
        _has_valid_hexes(config, [position for positions in turn.charted for position in positions]),
        _has_valid_hexes(config, [fight.at for fight in turn.fights]),
        _has_valid_hexes(config, [position for track in turn.tracks for position in track.path]),
        _has_valid_ships(config, [ship for combatant in combatants for ship in combatant.ships]),
        all(track.path and track.strength >= 0 for track in turn.tracks),
        all(combatant.ships for combatant in combatants),
        all(ownership.world in world_names for ownership in ownerships),
        all(0 <= ownership.defence <= config.max_station_count for ownership in ownerships),
    )


def check_duel_tables(tables: DuelTables, config: CampaignConfig) -> None:
    """Raise `InputError` unless every entry has known classes and a probability from 0 to 1."""
    class_names = config.ship_classes.designs.keys()
    _require_all(
        all({entry.attacker, entry.defender} <= class_names for entry in tables.probabilities),
        all(0 <= entry.probability <= 1 for entry in tables.probabilities),
    )


def _require_all(*conditions: object) -> None:
    if not all(conditions):
        raise InputError(INCONSISTENT_SAVE_MESSAGE)


def _has_valid_sides(config: CampaignConfig, side_indices: Iterable[int | None]) -> bool:
    return set(side_indices) <= {None, *range(len(config.map.sides))}


def _has_valid_hexes(config: CampaignConfig, positions: Iterable[Hex]) -> bool:
    return set(positions) <= config.terrain_map.keys()


def _has_valid_ships(config: CampaignConfig, ships: Iterable[CampaignShip]) -> bool:
    designs = config.ship_classes.designs
    return all(ship.kind in designs and 0 < ship.hull <= designs[ship.kind].hull for ship in ships)


def _is_packed_dict(packed_memory: bytes) -> bool:
    try:
        return isinstance(unpack_memory(packed_memory), dict)
    except ValueError, TypeError, RecursionError:
        return False
