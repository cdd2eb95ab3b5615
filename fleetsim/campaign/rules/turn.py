"""Set up turn 0, and run the phases of each later turn."""

from fleetsim.campaign.config import CampaignConfig
from fleetsim.campaign.context import CampaignContext
from fleetsim.campaign.history import ForceTrack, TurnRecord
from fleetsim.campaign.observation import View
from fleetsim.campaign.orders import TurnOrders
from fleetsim.campaign.rules.combat import FightResolver
from fleetsim.campaign.rules.diplomacy import end_pacts, start_pacts
from fleetsim.campaign.rules.economy import (
    advance_builds,
    collect_income,
    compute_income,
    launch_ships,
    repair_ships,
    start_builds,
)
from fleetsim.campaign.rules.movement import assign_orders, move_forces
from fleetsim.campaign.rules.visibility import find_contact_hexes, get_sensors, get_visible_hexes, observe_hexes
from fleetsim.campaign.state import CampaignSideState, CampaignState, WorldState

INITIAL_BATCH_COUNT = 2  # of the cheapest class, at each owned world
MAX_TURNS_WITHOUT_WORLD = 10  # after which a side loses its ships


def create_initial_context(config: CampaignConfig) -> CampaignContext:
    """Return the campaign at turn 0, in which each owned world has ships of the cheapest unlocked class."""
    sides = [CampaignSideState(config.map.credits) for _ in config.map.sides]
    worlds = [WorldState(spec.name, spec.at, spec.income, owner=None, stations=()) for spec in config.map.worlds]
    context = CampaignContext(config, CampaignState(sides, worlds))
    station_class = config.ship_classes.station.name
    cheapest_design = next(design for design in config.ship_classes.mobile_designs if not design.unlock)
    for world, world_spec in zip(worlds, config.map.worlds, strict=True):
        if world_spec.owner is None:
            world.stations = config.ship_classes.create_ships(station_class, world_spec.defence)
        else:
            world.owner = world_spec.owner - 1  # a map file counts sides from 1
            world.stations = context.create_ships(world.owner, station_class, world_spec.defence)
            for _ in range(INITIAL_BATCH_COUNT):
                launch_ships(context, world.owner, world, cheapest_design)
        context.record_ownership(world)
    _finish_turn(context)
    for side in sides:
        side.news = []
    return context


def play_turn(
    context: CampaignContext, views: list[View], orders: list[TurnOrders], resolver: FightResolver
) -> TurnRecord:
    """Play one turn, and return its record.

    `views` and `orders` are indexed by side. The views were all built from the same state, and each side's orders have
    been validated against its view.
    """
    state = context.state
    state.turn += 1
    context.start_turn_record(state.turn)
    context.record.orders = orders
    for side in state.sides:
        side.news = []
    start_pacts(context, orders)
    for view, side_orders in zip(views, orders, strict=True):
        start_builds(context, view.side, side_orders.worlds)
        assign_orders(context, view, side_orders.forces)
    move_forces(context, resolver)
    end_pacts(context, orders)
    repair_ships(context)
    advance_builds(context)
    collect_income(context)
    _apply_attrition(context)
    _finish_turn(context)
    _eliminate_sides(context)
    _check_termination(context)
    return context.record


def _apply_attrition(context: CampaignContext) -> None:
    """Destroy the ships of a side that has had no world for too long, so that none can prolong a campaign by hiding."""
    state = context.state
    world_owners = {world.owner for world in state.worlds}
    for side_index, side in enumerate(state.sides):
        side.turns_without_world = 0 if side_index in world_owners else side.turns_without_world + 1
        if 0 < side.turns_without_world <= MAX_TURNS_WITHOUT_WORLD and side.elimination_turn is None:
            remaining_turns = MAX_TURNS_WITHOUT_WORLD + 1 - side.turns_without_world
            context.add_news(side_index, f"You have no world. Turns left to take one: {remaining_turns}.")
    for force in state.forces:
        if force.ships and state.sides[force.side].turns_without_world > MAX_TURNS_WITHOUT_WORLD:
            context.record_losses(force.side, force.ships)
            context.set_ships(force, ())


def _finish_turn(context: CampaignContext) -> None:
    """Update every side's observations, complete the turn's record, and delete the empty forces."""
    state = context.state
    for side_index in range(len(state.sides)):
        observe_hexes(context, side_index, get_visible_hexes(get_sensors(context, side_index)))
        if context.record.charted[side_index]:
            context.store_explored_terrain(side_index)
    _record_force_tracks(context)
    context.record.partners = [[*side.pact_partners] for side in state.sides]
    state.forces = [force for force in state.forces if force.ships]


def _record_force_tracks(context: CampaignContext) -> None:
    """Record each force's path and final state, with a bitmask of the sides that can see it."""
    observer_masks = dict.fromkeys(context.forces_by_hex, 0)
    for side_index in range(len(context.state.sides)):
        for position in find_contact_hexes(context, side_index):
            observer_masks[position] |= 1 << side_index
    for force, path in context.force_paths.items():
        observer_mask = 1 << force.side
        if force.ships:
            observer_mask |= observer_masks[force.position]
        strength = float(round(context.ship_classes.compute_lanchester_strength(force.ships)))
        track = ForceTrack(force.side, force.name, tuple(path), len(force.ships), strength, observer_mask)
        context.record.tracks.append(track)


def _eliminate_sides(context: CampaignContext) -> None:
    """Eliminate each side that has neither a world nor a force."""
    state = context.state
    surviving_sides = {world.owner for world in state.worlds} | {force.side for force in state.forces}
    for side_index, side in enumerate(state.sides):
        if side.elimination_turn is None and side_index not in surviving_sides:
            side.elimination_turn = state.turn
            for recipient_index in range(len(state.sides)):
                context.add_news(recipient_index, f"{context.config.side_names[side_index]} is out of the war.")


def _check_termination(context: CampaignContext) -> None:
    """Set `state.ending` and `state.winner` if the campaign is over. A tie at the turn limit is a draw."""
    state = context.state
    remaining_sides = [side_index for side_index, side in enumerate(state.sides) if side.elimination_turn is None]
    if len(remaining_sides) <= 1:
        state.ending = "conquest"
        state.winner = remaining_sides[0] if remaining_sides else None
    elif state.turn >= context.config.map.turn_limit:
        ranking = sorted((_compute_score(context, side_index), side_index) for side_index in remaining_sides)
        (second_score, _), (best_score, leader_index) = ranking[-2:]
        state.ending = "turn_limit"
        state.winner = leader_index if best_score > second_score else None


def _compute_score(context: CampaignContext, side_index: int) -> tuple[int, int, float]:
    """Return the key that ranks sides at the turn limit: world count, income and ship strength."""
    state = context.state
    world_count = sum(world.owner == side_index for world in state.worlds)
    ships = [ship for force in state.forces if force.side == side_index for ship in force.ships]
    return world_count, compute_income(context, side_index), context.ship_classes.compute_lanchester_strength(ships)
