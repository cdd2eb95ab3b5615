"""Format a human player's report and orders template. Both are built from the side's view alone."""

from collections.abc import Iterator, Sequence

import tomlkit

from fleetsim.campaign.hex_grid import compute_distance, format_hex
from fleetsim.campaign.observation import Contact, SideInfo, TaskForce, View
from fleetsim.campaign.orders import STOP_BUILDING, ForceOrder
from fleetsim.campaign.ship_classes import ShipClassTable, ShipDesign, format_ships
from fleetsim.campaign.state import WorldSighting
from fleetsim.campaign.terrain import HexTerrain
from fleetsim.formatting import escape_control_characters, pluralize

MAX_LISTED_WORLDS = 12  # that the side does not own, in the report
MAX_LISTED_CLASSES = 40  # in the orders template
MIN_REPORTED_DAMAGE_SHARE = 0.005  # less would be printed as 0%

_FORCE_HELP = """
{ to = "Vega" } or { to = [12, 7] }   go there by the fastest known route, and capture or attack what is there
"wander"  "sentry"                    explore at random, or stay
Optional keys: engage = true (attack adjacent enemies), odds = 1.5 (minimum strength ratio for an attack),
limit = 10 (maximum moves), merge = false (do not join a force at the destination),
only = { fighter = 1 } (detach these ships), and with only, rest = { to = "Vega" } (an order for the others)"""
_WORLD_HELP = """
"corvette"                            build it, and pay now
{ build = "corvette", repeat = true } also build it again whenever possible, until "stop"
"""
_PACT_HELP = '"offer" proposes or accepts a pact. "end" cancels one after this turn, or withdraws an offer.'


def format_report(view: View) -> list[str]:
    """Return the lines of the side's report. Empty sections are omitted."""
    side_name = view.sides[view.side].name
    sections = {
        "Last turn": view.news,
        "Your worlds": [_format_owned_world(view, world_name) for world_name in view.yards],
        "Your forces": [f"{force.name}: {_format_force(view, force)}" for force in view.forces.values()],
        "In sight": [f"{view.sides[contact.side].name}: {_format_force_ships(contact)}" for contact in view.contacts],
        "Other worlds, nearest first": [*_format_other_worlds(view)],
        "Other sides": [f"{side.name}: {_format_side_status(side)}" for side in view.sides if side.name != side_name],
    }
    lines = [f"{side_name}, turn {view.turn} of {view.turn_limit}. {_format_credits(view)}"]
    for title, items in sections.items():
        if items:
            lines += ["", title, *(f"  {item}" for item in items)]
    return lines


def render_orders_template(view: View, *, autopilot: bool) -> str:
    """Return the text of an orders file. Unedited, it is valid and gives no new orders."""
    lines = [
        *_format_comment(f"Orders of {view.sides[view.side].name}. {_format_credits(view)}"),
        *_format_comment("To give an order, remove the # from its line and edit it. Other orders stay in effect."),
        f"turn = {view.turn}",
        f"autopilot = {str(autopilot).lower()}  # true lets an admiral run the forces and yards that have no orders",
        *_render_forces_section(view),
        *_render_worlds_section(view),
        *_render_pacts_section(view),
    ]
    return "\n".join(lines) + "\n"


def _render_forces_section(view: View) -> Iterator[str]:
    yield from ["", "[forces]", *_format_comment(_FORCE_HELP)]
    for force in view.forces.values():
        destination = force.order.to if force.order and force.order.to else force.at
        yield from _render_entry(force.name, _format_force(view, force), f"{{ to = {format_hex(destination)} }}")


def _render_worlds_section(view: View) -> Iterator[str]:
    yield from ["", "[worlds]", *_format_comment(_WORLD_HELP), "#"]
    yield from _format_comment("\n".join(_format_price_list(view)))
    cheapest_class = view.unlocked[0].name
    for world_name, yard in view.yards.items():
        if yard.repeats:
            example = _format_toml_string(STOP_BUILDING)
        elif yard.job:
            example = None
        else:
            example = _format_toml_string(cheapest_class)
        yield from _render_entry(world_name, _format_owned_world(view, world_name), example)


def _render_pacts_section(view: View) -> Iterator[str]:
    yield from ["", "[pacts]", *_format_comment(_PACT_HELP)]
    for side_index, side in enumerate(view.sides):
        if side_index != view.side and not side.is_out:
            example = '"end"' if side.has_pact or side.is_offered_pact else '"offer"'
            yield from _render_entry(side.name, _format_side_status(side), example)


def _render_entry(key: str, description: str, example: str | None) -> list[str]:
    """Return a blank line, a comment, and a commented-out `key = example` if there is an example."""
    comment = f"# {escape_control_characters(description)}"
    if example is None:
        return ["", comment]
    return ["", f"{comment}:", f"# {_format_toml_string(key)} = {example}"]


def _format_comment(text: str) -> list[str]:
    return [f"# {line}" for line in text.strip().split("\n")]


def _format_toml_string(text: str) -> str:
    return tomlkit.string(text).as_string()


def _format_credits(view: View) -> str:
    return f"Credits {view.credits:,}, income {view.income:,}, earned so far {view.earned:,}."


def _format_price_list(view: View) -> Iterator[str]:
    designs = _select_listed_classes(view)
    yield from format_class_table(view.navy, designs, view.earned)
    if omitted_count := len(view.navy.designs) - len(designs):
        yield f"and {omitted_count:,} more, which 'fleetsim campaign classes' lists"


def _select_listed_classes(view: View) -> list[ShipDesign]:
    """Prefer the station, the cheapest class and those in use, and then those whose `unlock` is nearest to `earned`."""
    designs = view.navy.designs
    names = [
        view.navy.station.name,
        view.unlocked[0].name,
        *(ship.kind for force in view.forces.values() for ship in force.ships),
        *sorted(designs, key=lambda name: abs(designs[name].unlock - view.earned)),
    ]
    selected_names = set([*dict.fromkeys(names)][:MAX_LISTED_CLASSES])
    return [design for name, design in designs.items() if name in selected_names]


def format_class_table(ship_classes: ShipClassTable, designs: Sequence[ShipDesign], earned: int) -> Iterator[str]:
    """Yield a heading and a line for each of `designs`, which notes its `unlock` if that exceeds `earned`."""
    passable_terrains = [terrain for terrain in HexTerrain if terrain != HexTerrain.STAR]
    terrain_names = ", ".join(terrain.name.lower() for terrain in passable_terrains)
    yield f"{'class':14} price  turns  hexes per turn ({terrain_names})"
    for design in designs:
        if design is ship_classes.station:
            speeds = "a level of defense"
        else:
            speeds = ", ".join(str(design.speeds[terrain]) for terrain in passable_terrains)
        notes = []
        if design.batch > 1:
            notes.append(f"{design.batch} per batch")
        if design.berths > 0:
            notes.append(f"carries {design.berths}")
        if design.unlock > earned:
            notes.append(f"needs {design.unlock:,} earned")
        line = f"{design.name:14}{design.price:6}{design.turns:7}  {speeds:20}{', '.join(notes)}"
        yield escape_control_characters(line.rstrip())


def _format_force(view: View, force: TaskForce) -> str:
    max_hull = sum(view.navy.designs[ship.kind].hull for ship in force.ships)
    damage_share = 1 - sum(ship.hull for ship in force.ships) / max_hull
    damage_note = f", {damage_share:.0%} damaged" if damage_share >= MIN_REPORTED_DAMAGE_SHARE else ""
    return f"{_format_force_ships(force)}{damage_note}; {_format_order(view, force.order)}"


def _format_order(view: View, order: ForceOrder | None) -> str:
    if order is None:
        return "no orders"
    if order.to is None:
        return order.kind
    destination = next((world.name for world in view.worlds.values() if world.at == order.to), format_hex(order.to))
    return f"going to {destination}"


def _format_force_ships(force: TaskForce | Contact) -> str:
    return f"{format_ships(force.ships)} at {format_hex(force.at)}, strength {force.strength:,.0f}"


def _format_owned_world(view: View, world_name: str) -> str:
    job, repeat_class = view.yards[world_name]
    yard_status = "yard free" if job is None else f"{job.kind} ready in {pluralize(job.turns_left, 'turn')}"
    repeat_note = "" if repeat_class is None else f", repeats {repeat_class}"
    return f"{_format_world(view.worlds[world_name])}; {yard_status}{repeat_note}"


def _format_world(world: WorldSighting) -> str:
    stations = f"{pluralize(world.defence, 'station')} (strength {world.strength:,.0f})"
    return f"{world.name} at {format_hex(world.at)}, income {world.income:,}, {stations}"


def _format_other_worlds(view: View) -> Iterator[str]:
    """Yield the worlds nearest to the side's worlds, or to its forces if it has no world."""
    origins = [view.worlds[name].at for name in view.yards] or [force.at for force in view.forces.values()]
    worlds = [world for world in view.worlds.values() if world.owner != view.side]
    worlds.sort(key=lambda world: min((compute_distance(origin, world.at) for origin in origins), default=0))
    for world in worlds[:MAX_LISTED_WORLDS]:
        owner_name = "free" if world.owner is None else view.sides[world.owner].name
        garrison_note = f", garrison {world.garrison:,.0f}" if world.garrison > 0 else ""
        age_note = f", as of turn {world.seen}" if world.seen < view.turn - 1 else ""
        yield f"{_format_world(world)}{garrison_note}; {owner_name}{age_note}"
    if len(worlds) > MAX_LISTED_WORLDS:
        yield f"and {len(worlds) - MAX_LISTED_WORLDS} more, on the map"


def _format_side_status(side: SideInfo) -> str:
    if side.is_out:
        status = "eliminated"
    elif side.has_pact:
        status = "in a pact with you"
    elif side.offers_pact:
        status = "offers you a pact"
    elif side.is_offered_pact:
        status = "has your offer of a pact"
    else:
        status = "hostile"
    return status if side.handicap == 1 else f"{status}, income ×{side.handicap:g}"
