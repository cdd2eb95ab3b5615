"""Fog of war: update what each side has observed, and build its `View`."""

from collections.abc import Iterable, Iterator

from fleetsim.campaign.context import CampaignContext
from fleetsim.campaign.hex_grid import Hex, get_hexes_within
from fleetsim.campaign.history import WorldOwnership
from fleetsim.campaign.memory_codec import unpack_memory
from fleetsim.campaign.observation import Contact, SideInfo, TaskForce, View, Yard
from fleetsim.campaign.rules.economy import compute_income
from fleetsim.campaign.state import WorldSighting, WorldState
from fleetsim.campaign.terrain import HexTerrain
from fleetsim.config.fields import FrozenDict

FORCE_SIGHT_RADIUS = 2  # hexes
WORLD_SIGHT_RADIUS = 3  # hexes
NEBULA_SIGHT_RADIUS = 1  # hexes from which a force in a nebula is visible

type Sensor = tuple[Hex, int]  # the position and sight radius of a world or a force


def observe_hexes(context: CampaignContext, side_index: int, hexes: Iterable[Hex]) -> None:
    """Mark `hexes` as explored by the side, and update its sightings of the worlds on them."""
    explored_terrain = context.pathfinders[side_index].explored_terrain
    terrain_map = context.terrain_map
    for position in hexes:
        if position not in explored_terrain and position in terrain_map:
            explored_terrain[position] = terrain_map[position]
            context.record.charted[side_index].append(position)
        if position in context.worlds_by_hex:
            observe_world(context, side_index, context.worlds_by_hex[position])


def observe_world(context: CampaignContext, side_index: int, world: WorldState) -> None:
    """Update the side's sighting of `world`, and record it if the owner or the station count has changed."""
    sightings = context.state.sides[side_index].sightings
    station_count = len(world.stations)
    previous = sightings.get(world.name)
    if previous is None or (previous.owner, previous.defence) != (world.owner, station_count):
        context.record.sightings[side_index].append(WorldOwnership(world.name, world.owner, station_count))
    sightings[world.name] = WorldSighting(
        name=world.name,
        at=world.position,
        income=world.income,
        owner=world.owner,
        defence=station_count,
        strength=context.ship_classes.compute_lanchester_strength(world.stations),
        garrison=context.compute_garrison_strength(world.position),
        seen=context.record.number,
    )


def get_sensors(context: CampaignContext, side_index: int) -> list[Sensor]:
    """Return a sensor for each of the side's worlds, and then for each hex that has its forces."""
    world_sensors = [
        (world.position, WORLD_SIGHT_RADIUS) for world in context.state.worlds if world.owner == side_index
    ]
    force_sensors = [
        (position, FORCE_SIGHT_RADIUS)
        for position, forces in context.forces_by_hex.items()
        if forces[0].side == side_index
    ]
    return world_sensors + force_sensors


def get_visible_hexes(sensors: Iterable[Sensor]) -> dict[Hex, None]:
    """Return the hexes in range of `sensors`, as an ordered set. Some may be off the map."""
    return dict.fromkeys(position for center, radius in sensors for position in get_hexes_within(center, radius))


def find_contact_hexes(context: CampaignContext, side_index: int) -> list[Hex]:
    """Return the sorted hexes on which the side can see another side's forces."""
    sensor_radii = dict(reversed(get_sensors(context, side_index)))  # a world's radius replaces that of a force on it
    explored_terrain = context.pathfinders[side_index].explored_terrain
    return sorted(
        position
        for position, forces in context.forces_by_hex.items()
        if forces[0].side != side_index
        and position in explored_terrain
        and _is_force_visible(context, position, sensor_radii)
    )


def _is_force_visible(context: CampaignContext, position: Hex, sensor_radii: dict[Hex, int]) -> bool:
    max_radius = NEBULA_SIGHT_RADIUS if context.terrain_map[position] == HexTerrain.NEBULA else WORLD_SIGHT_RADIUS
    return any(
        center in sensor_radii and position in get_hexes_within(center, min(sensor_radii[center], max_radius))
        for center in get_hexes_within(position, max_radius)
    )


def build_view(context: CampaignContext, side_index: int) -> View:
    """Return the view from which the side gives its orders for the next turn."""
    state = context.state
    side = state.sides[side_index]
    map_spec = context.config.map
    pathfinder = context.pathfinders[side_index]
    yards = {world.name: Yard(world.job, world.repeat_class) for world in state.worlds if world.owner == side_index}
    return View(
        side=side_index,
        turn=state.turn + 1,
        turn_limit=map_spec.turn_limit,
        force_limit=map_spec.force_limit,
        defence_limit=map_spec.defence_limit,
        size=pathfinder.size,
        credits=side.credits,
        earned=side.credits_earned,
        income=compute_income(context, side_index),
        sides=tuple(_build_side_infos(context, side_index)),
        terrain=dict(pathfinder.explored_terrain),
        worlds=FrozenDict(side.sightings),
        yards=FrozenDict(yards),
        forces=FrozenDict({force.name: force for force in _build_task_forces(context, side_index)}),
        contacts=tuple(sorted(_build_contacts(context, side_index))),
        news=tuple(side.news),
        refused=tuple(side.order_errors),
        memory=unpack_memory(side.packed_memory),
        navy=context.ship_classes,
        dice=context.create_rng("player", side_index, state.turn),
        _pathfinder=pathfinder,
    )


def _build_side_infos(context: CampaignContext, viewer_index: int) -> Iterator[SideInfo]:
    viewer = context.state.sides[viewer_index]
    for side_index, (side_spec, side) in enumerate(zip(context.config.map.sides, context.state.sides, strict=True)):
        yield SideInfo(
            name=side_spec.name,
            handicap=side_spec.handicap,
            is_out=side.elimination_turn is not None,
            has_pact=side_index in viewer.pact_partners,
            offers_pact=viewer_index in side.pact_offers,
            is_offered_pact=side_index in viewer.pact_offers,
        )


def _build_task_forces(context: CampaignContext, side_index: int) -> Iterator[TaskForce]:
    for force in context.state.forces:
        if force.side == side_index:
            strength = context.ship_classes.compute_lanchester_strength(force.ships)
            speeds = context.ship_classes.compute_speeds(force.ships)
            yield TaskForce(force.name, force.governor, force.position, force.ships, strength, speeds, force.order)


def _build_contacts(context: CampaignContext, side_index: int) -> Iterator[Contact]:
    for position in find_contact_hexes(context, side_index):
        for force in context.forces_by_hex[position]:
            yield Contact(
                force.side, force.position, force.ships, context.ship_classes.compute_lanchester_strength(force.ships)
            )
