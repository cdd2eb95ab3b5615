"""Enforce a scenario's entry rules: its limits on a fleet's classes, cost, ship count and starting area."""

import math
from collections.abc import Iterator

from fleetsim.config.catalog import Catalog, load_catalog
from fleetsim.config.cost import compute_formula_cost
from fleetsim.config.definitions import Definition
from fleetsim.config.fleet import Fleet
from fleetsim.config.scenario import Scenario
from fleetsim.errors import Fault
from fleetsim.formatting import quote_key
from fleetsim.names import format_names, normalize_name

MAX_COST_MARKUP = 1.25  # a custom class's cost divided by its formula cost, when cost decides a timeout


def compute_entry_cost(fleet: Fleet, scenario: Scenario) -> float:
    """Return the fleet's cost. Under a budget, a custom class costs at least its formula cost."""
    if scenario.budget is None:
        return fleet.cost
    catalog = load_catalog(scenario.definitions)
    costs = {
        name: ship.cost
        if _is_catalog_class(fleet, name, catalog)
        else max(ship.cost, compute_formula_cost(ship, fleet.weapons))
        for name, ship in fleet.ships.items()
    }
    return round(math.fsum(squadron.count * costs[squadron.ship] for squadron in fleet.squadrons), 2)


def find_rule_violations(fleet: Fleet, scenario: Scenario) -> Iterator[Fault]:
    """Yield a fault for each entry rule of `scenario` that `fleet` breaks."""
    catalog = load_catalog(scenario.definitions)
    if scenario.classes is not None:
        yield from _find_class_violations(fleet, scenario.classes, catalog)
    if scenario.budget is not None:
        cost = compute_entry_cost(fleet, scenario)
        if cost > scenario.budget:
            note = "" if cost == fleet.cost else ", with its custom classes priced by the formula"
            yield Fault(f"the fleet costs {cost:,.12g}{note}, over the scenario's budget of {scenario.budget:,.12g}")
        if scenario.on_timeout == "cost":
            yield from _find_overstated_costs(fleet, catalog)
    if scenario.max_ships is not None and fleet.ship_count > scenario.max_ships:
        yield Fault(f"the fleet has {fleet.ship_count:,} ships, over the scenario's limit of {scenario.max_ships:,}")
    if scenario.deploy_zone is not None:
        yield from _find_deploy_zone_violations(fleet, *scenario.deploy_zone)


def _find_class_violations(fleet: Fleet, allowed_names: tuple[str, ...], catalog: Catalog) -> Iterator[Fault]:
    for name in fleet.ships:
        key = f"ships.{quote_key(name)}"
        if name not in allowed_names and normalize_name(name) not in map(normalize_name, allowed_names):
            yield Fault(f"the scenario allows only {format_names(allowed_names)}", key)
        elif not _is_catalog_class(fleet, name, catalog):
            yield Fault("the scenario allows no change to this class or to its weapons", key)


def _find_overstated_costs(fleet: Fleet, catalog: Catalog) -> Iterator[Fault]:
    for name, ship in fleet.ships.items():
        max_cost = MAX_COST_MARKUP * compute_formula_cost(ship, fleet.weapons)
        if ship.cost > max_cost and not _is_catalog_class(fleet, name, catalog):
            cause = f'must be at most {math.floor(max_cost):,}, not {ship.cost:,.12g}, because on_timeout is "cost"'
            yield Fault(cause, f"ships.{quote_key(name)}.cost")


def _find_deploy_zone_violations(fleet: Fleet, max_depth: float, max_width: float) -> Iterator[Fault]:
    from fleetsim.config.formations import compute_extent  # needs NumPy, which is slow to import

    depth, width = compute_extent(fleet)
    if depth > max_depth or width > max_width:
        yield Fault(
            f"the fleet starts {math.ceil(depth):,} m deep and {math.ceil(width):,} m wide, "
            f"and the scenario's deploy_zone is {max_depth:,.12g} m deep and {max_width:,.12g} m wide"
        )


def _is_catalog_class(fleet: Fleet, name: str, catalog: Catalog) -> bool:
    """Return whether the fleet's class `name` and its weapons are as `catalog` defines them."""
    ship = fleet.ships[name]
    catalog_ship = catalog.ships.get(name)
    if catalog_ship is None or not _is_equivalent(ship, catalog_ship):
        return False
    return all(_is_equivalent(fleet.weapons[weapon], catalog.weapons[weapon]) for weapon in ship.weapons)


def _is_equivalent(first: Definition, second: Definition) -> bool:
    return first.model_dump(exclude={"description"}) == second.model_dump(exclude={"description"})
