"""A campaign's complete state, indexed for the rules. Players receive a `View` instead."""

from itertools import compress
from random import Random

from fleetsim.campaign.config import CampaignConfig
from fleetsim.campaign.hex_grid import Hex
from fleetsim.campaign.history import ClassAmount, TurnRecord, WorldOwnership
from fleetsim.campaign.pathfinding import Pathfinder
from fleetsim.campaign.ship_classes import CampaignShips, combine_strengths
from fleetsim.campaign.state import CampaignState, ClassStats, ForceState, WorldState
from fleetsim.campaign.terrain import get_map_size


class CampaignContext:
    """The state that the rules mutate, with its indexes and the record of the current turn.

    Attributes:
        config: The immutable configuration.
        state: The state that a save stores.
        ship_classes: The configuration's table of ship designs.
        terrain_map: The terrain of every hex, explored or not.
        worlds_by_hex: Each world, by position.
        forces_by_hex: The forces on each occupied hex. They always belong to one side.
        pathfinders: One for each side, which holds the terrain that the side has explored.
        record: The record of the current turn.
        force_paths: The hexes that each force has occupied in the current turn.
    """

    def __init__(self, config: CampaignConfig, state: CampaignState) -> None:
        self.config = config
        self.state = state
        self.ship_classes = config.ship_classes
        self.terrain_map = config.terrain_map
        self.worlds_by_hex = {world.position: world for world in state.worlds}
        self.pathfinders = [Pathfinder(get_map_size(self.terrain_map)) for _ in state.sides]
        for side_index in range(len(state.sides)):
            self._load_explored_terrain(side_index)
        self.start_turn_record(state.turn)

    def store_explored_terrain(self, side_index: int) -> None:
        """Copy the side's explored hexes from its pathfinder to its `explored_mask`."""
        explored_terrain = self.pathfinders[side_index].explored_terrain
        self.state.sides[side_index].explored_mask = bytes(map(explored_terrain.__contains__, self.terrain_map))
        self._load_explored_terrain(side_index)

    def _load_explored_terrain(self, side_index: int) -> None:
        """Rebuild the dict in map order, so that a player iterates over it identically in a resumed campaign."""
        explored_mask = self.state.sides[side_index].explored_mask
        self.pathfinders[side_index].explored_terrain = dict(compress(self.terrain_map.items(), explored_mask))

    def start_turn_record(self, turn_number: int) -> None:
        """Create an empty `record`, and rebuild `force_paths` and `forces_by_hex`."""
        sides = self.state.sides
        self.record = TurnRecord(turn_number, charted=[[] for _ in sides], sightings=[[] for _ in sides])
        self.force_paths = {force: [force.position] for force in self.state.forces}
        self.forces_by_hex: dict[Hex, list[ForceState]] = {}  # rebuilt, so that its order is independent of past turns
        for force in self.state.forces:
            self.forces_by_hex.setdefault(force.position, []).append(force)

    def create_rng(self, *stream_key: object) -> Random:
        """Return a generator seeded by the campaign's seed, the turn and `stream_key`, so streams are independent."""
        return Random(repr((self.config.seed, self.record.number, *stream_key)))

    def is_blocked(self, position: Hex, side_index: int) -> bool:
        """Return whether `position` has a force or a world that does not belong to the side."""
        if forces := self.forces_by_hex.get(position):
            return forces[0].side != side_index
        return position in self.worlds_by_hex and self.worlds_by_hex[position].owner != side_index

    def can_attack(self, position: Hex, side_index: int) -> bool:
        """Return whether `position` has a force or a world that belongs to neither the side nor a pact partner."""
        if not self.is_blocked(position, side_index):
            return False
        forces = self.forces_by_hex.get(position)
        owner = forces[0].side if forces else self.worlds_by_hex[position].owner
        return owner not in self.state.sides[side_index].pact_partners

    def compute_garrison_strength(self, position: Hex) -> float:
        """Return the combined strength of the forces at `position`."""
        forces = self.forces_by_hex.get(position, ())
        return combine_strengths(self.ship_classes.compute_lanchester_strength(force.ships) for force in forces)

    def compute_defense_strength(self, position: Hex) -> float:
        """Return the strength of the forces and the stations at `position`."""
        world = self.worlds_by_hex.get(position)
        station_strength = 0.0 if world is None else self.ship_classes.compute_lanchester_strength(world.stations)
        return self.compute_garrison_strength(position) + station_strength

    def create_force(self, side_index: int, governor: str, position: Hex, ships: CampaignShips) -> ForceState:
        """Add a force to the map, with the side's next serial number."""
        side = self.state.sides[side_index]
        side.created_force_count += 1
        force = ForceState(side_index, governor, side.created_force_count, position, ships)
        self.state.forces.append(force)
        self.forces_by_hex.setdefault(position, []).append(force)
        self.force_paths[force] = [position]
        return force

    def move_force(self, force: ForceState, destination: Hex) -> None:
        """Move `force`, and append `destination` to its recorded path."""
        self._remove_from_hex(force)
        force.position = destination
        self.forces_by_hex.setdefault(destination, []).append(force)
        self.force_paths[force].append(destination)

    def set_ships(self, force: ForceState, ships: CampaignShips) -> None:
        """Replace the force's ships. An empty force leaves its hex now, and the state at the end of the turn."""
        force.ships = ships
        if not ships:
            self._remove_from_hex(force)

    def _remove_from_hex(self, force: ForceState) -> None:
        self.forces_by_hex[force.position].remove(force)
        if not self.forces_by_hex[force.position]:
            del self.forces_by_hex[force.position]

    def get_class_stats(self, side_index: int, class_name: str) -> ClassStats:
        """Return the side's totals for a ship class, creating them on first use."""
        return self.state.sides[side_index].class_stats.setdefault(class_name, ClassStats())

    def create_ships(self, side_index: int, class_name: str, ship_count: int) -> CampaignShips:
        """Return undamaged ships, and record them as built by the side."""
        self.get_class_stats(side_index, class_name).built_count += ship_count
        self.record.ships.append(ClassAmount(side_index, class_name, ship_count))
        return self.ship_classes.create_ships(class_name, ship_count)

    def record_losses(self, side_index: int, ships: CampaignShips) -> None:
        """Record ships that the side lost outside a fight."""
        for ship in ships:
            self.get_class_stats(side_index, ship.kind).lost_count += 1
            self.record.ships.append(ClassAmount(side_index, ship.kind, -1))

    def record_ownership(self, world: WorldState) -> None:
        """Record the world's current owner and station count."""
        self.record.holdings.append(WorldOwnership(world.name, world.owner, len(world.stations)))

    def add_news(self, side_index: int, message: str) -> None:
        """Append to the side's news. News is stored in the state, so rewording it changes `Summary.digest`."""
        self.state.sides[side_index].news.append(message)
