"""Build small campaigns whose turns can be computed by hand."""

import fleetsim
from fleetsim.campaign.rules.visibility import get_sensors, get_visible_hexes, observe_hexes

AMPLE_CREDITS = 100_000


def create_campaign(hexes, *worlds, sides=2, **settings):
    """Create a campaign of human sides with no ships. Each world is (name, hex, side index or None, station count)."""
    world_tables = [
        {"name": name, "at": position, "defence": station_count} | ({} if owner is None else {"owner": owner + 1})
        for name, position, owner, station_count in worlds
    ]
    campaign = fleetsim.new_campaign(map={"hexes": hexes, "worlds": world_tables} | settings, players=["human"] * sides)
    context = campaign._context
    for force in context.state.forces:
        context.record_losses(force.side, force.ships)
        context.set_ships(force, ())
    context.state.forces.clear()
    return campaign


def create_corridor_campaign(middle_hexes, *other_worlds, **settings):
    """Create a campaign on a one-row map, with a home world at each end."""
    homes = [("West", (0, 0), 0, 1), ("East", (len(middle_hexes) + 1, 0), 1, 1)]
    return create_campaign(f".{middle_hexes}.", *homes, *other_worlds, **settings)


def add_force(campaign, side, position, **ship_counts):
    """Add a force with `ship_counts[class_name]` ships of each class, and return its name."""
    context = campaign._context
    home_name = next(world.name for world in context.state.worlds if world.owner == side)
    ships = tuple(ship for name, count in ship_counts.items() for ship in context.create_ships(side, name, count))
    force = context.create_force(side, home_name, position, ships)
    for observer in range(len(context.state.sides)):
        observe_hexes(context, observer, get_visible_hexes(get_sensors(context, observer)))
    return force.name


def play_turns(campaign, first_orders=None, second_orders=None, turn_count=1):
    """Play one turn with the orders of sides 0 and 1, and the rest of `turn_count` with no orders."""
    empty_orders = {side: {} for side in range(len(campaign.config.side_names))}
    campaign.play(empty_orders | {0: first_orders or {}, 1: second_orders or {}})
    for _ in range(turn_count - 1):
        campaign.play(empty_orders)


def make_goto_orders(force, to, **options):
    return {"forces": {force: {"to": to} | options}}


def list_class_names(ships):
    return sorted(ship.kind for ship in ships)
