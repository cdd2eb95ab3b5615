"""Income, shipbuilding and repairs."""

from collections.abc import Mapping

from fleetsim.campaign.context import CampaignContext
from fleetsim.campaign.history import ClassAmount
from fleetsim.campaign.orders import STOP_BUILDING, BuildOrder
from fleetsim.campaign.ship_classes import CampaignShip, CampaignShips, ShipClassTable, ShipDesign
from fleetsim.campaign.state import BuildJob, WorldState

REPAIR_SHARE_PER_TURN = 0.2  # of a ship's maximum hull, at one of its side's worlds


def compute_income(context: CampaignContext, side_index: int) -> int:
    """Return the side's credits per turn, including its handicap."""
    world_incomes = (world.income for world in context.state.worlds if world.owner == side_index)
    return context.config.map.sides[side_index].compute_income(world_incomes)


def collect_income(context: CampaignContext) -> None:
    """Pay every side one turn's income."""
    for side_index, side in enumerate(context.state.sides):
        income = compute_income(context, side_index)
        side.credits += income
        side.credits_earned += income


def start_builds(context: CampaignContext, side_index: int, orders: Mapping[str, BuildOrder]) -> None:
    """Start and pay for the side's new builds, and then for as many repeated builds as it can afford."""
    designs = context.ship_classes.designs
    worlds = {world.name: world for world in context.state.worlds if world.owner == side_index}
    for world_name, order in orders.items():
        worlds[world_name].repeat_class = order.build if order.repeat else None
        if order.build != STOP_BUILDING:
            _start_build(context, side_index, worlds[world_name], designs[order.build])
    for world in worlds.values():
        if world.repeat_class is not None and world.job is None:
            design = designs[world.repeat_class]
            exceeds_station_limit = (
                design is context.ship_classes.station and len(world.stations) >= context.config.map.defence_limit
            )
            if design.price <= context.state.sides[side_index].credits and not exceeds_station_limit:
                _start_build(context, side_index, world, design)


def _start_build(context: CampaignContext, side_index: int, world: WorldState, design: ShipDesign) -> None:
    world.job = BuildJob(design.name, design.turns)
    context.state.sides[side_index].credits -= design.price
    context.get_class_stats(side_index, design.name).credits_spent += design.price
    context.record.payments.append(ClassAmount(side_index, design.name, design.price))


def advance_builds(context: CampaignContext) -> None:
    """Advance every build by one turn, and launch the finished ones."""
    for world in context.state.worlds:
        if world.job is None or world.owner is None:
            continue
        class_name, turns_left = world.job
        if turns_left > 1:
            world.job = BuildJob(class_name, turns_left - 1)
        else:
            world.job = None
            launch_ships(context, world.owner, world, context.ship_classes.designs[class_name])


def launch_ships(context: CampaignContext, side_index: int, world: WorldState, design: ShipDesign) -> None:
    """Create one batch at `world`. Mobile ships join a waiting force that has the capacity, or else form a new one."""
    ships = context.create_ships(side_index, design.name, design.batch)
    if design is context.ship_classes.station:
        world.stations += ships
        context.record_ownership(world)
        context.add_news(side_index, f"{world.name} built a {design.name}.")
        return
    max_ship_count = context.config.map.force_limit - len(ships)
    forces = context.forces_by_hex.get(world.position, ())
    recipient = next((force for force in forces if force.is_waiting and len(force.ships) <= max_ship_count), None)
    if recipient is None:
        recipient = context.create_force(side_index, world.name, world.position, ships)
    else:
        recipient.ships += ships
    context.add_news(side_index, f"{world.name} launched {design.batch} {design.name} into {recipient.name}.")


def repair_ships(context: CampaignContext) -> None:
    """Repair the stations and the forces at every owned world."""
    for world in context.state.worlds:
        if world.owner is not None:
            world.stations = _repair_hulls(context.ship_classes, world.stations)
            for force in context.forces_by_hex.get(world.position, ()):
                force.ships = _repair_hulls(context.ship_classes, force.ships)


def _repair_hulls(ship_classes: ShipClassTable, ships: CampaignShips) -> CampaignShips:
    repaired_ships = []
    for ship in ships:
        max_hull = ship_classes.designs[ship.kind].hull
        if ship.hull == max_hull:
            repaired_ships.append(ship)
        else:
            repaired_ships.append(CampaignShip(ship.kind, min(ship.hull + REPAIR_SHARE_PER_TURN * max_hull, max_hull)))
    return tuple(repaired_ships)
