"""Choose what an admiral builds at each world."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from fleetsim.campaign.ai.goals import NEARBY_RADIUS, UNLIMITED_DISTANCE, GoalKind, GoalSet, HexArray
from fleetsim.campaign.hex_grid import Hex
from fleetsim.campaign.observation import View
from fleetsim.campaign.orders import BuildOrder
from fleetsim.campaign.schema import Personality
from fleetsim.campaign.ship_classes import ShipClassTable, ShipDesign

MAX_SAVING_TURNS = 3  # turns of income that it will save for one batch
LATE_RUSH_FACTOR = 0.1  # multiplies the `rush` weight once no goal to settle or explore is open


def choose_builds(
    view: View, personality: Personality, goals: GoalSet, stranded_hexes: Collection[Hex]
) -> dict[str, BuildOrder]:
    """Return build orders by world name. A world on one of `stranded_hexes` builds a carrier.

    Idle yards choose in order of distance to an enemy world. Once one cannot afford its choice, the rest build nothing,
    so that the credits accumulate.
    """
    enemy_worlds = HexArray([goal.position for goal in goals.all if goal.kind == GoalKind.CONQUER])
    idle_worlds = [view.worlds[name] for name, yard in view.yards.items() if not (yard.job or yard.repeats)]
    enemy_distances = {
        world.name: int(enemy_worlds.compute_distances(world.at).min(initial=UNLIMITED_DISTANCE))
        for world in idle_worlds
    }
    is_expanding = any(goal.kind in (GoalKind.SETTLE, GoalKind.EXPLORE) for goal in goals.get_open_goals())
    class_weights = _compute_class_weights(view.navy, personality)
    remaining_credits = view.credits
    orders = {}
    for world in sorted(idle_worlds, key=lambda world: enemy_distances[world.name]):
        design = _find_cheapest_carrier(view) if world.at in stranded_hexes else None
        if design is None:
            can_fortify = enemy_distances[world.name] <= NEARBY_RADIUS and world.defence < view.defence_limit
            policy = _draw_policy(view, personality, can_fortify=can_fortify, is_expanding=is_expanding)
            design = None if policy is None else _draw_design(view, policy, class_weights, remaining_credits)
        if design is None or design.price > remaining_credits:
            break
        orders[world.name] = BuildOrder(build=design.name)
        remaining_credits -= design.price
    return orders


def _find_cheapest_carrier(view: View) -> ShipDesign | None:
    columns = view.navy.columns
    indices = np.flatnonzero((columns.unlocks <= view.earned) & (columns.berths > 0))
    return view.navy.mobile_designs[indices[0]] if len(indices) else None


def _draw_policy(view: View, personality: Personality, *, can_fortify: bool, is_expanding: bool) -> str | None:
    """Draw "fortify", "save" or "rush" by the personality's weights. Return None if all three are 0."""
    weights = {
        "fortify": personality.fortify if can_fortify else 0.0,
        "save": personality.save,
        "rush": personality.rush * (1 if is_expanding else LATE_RUSH_FACTOR),
    }
    if not any(weights.values()):
        return None
    return view.dice.choices([*weights], [*weights.values()])[0]


def _draw_design(view: View, policy: str, class_weights: NDArray[np.float64], credits: int) -> ShipDesign | None:
    """Return the station to fortify. Otherwise draw a class, weighted by price² to save and by 1 / price² to rush."""
    if policy == "fortify":
        return view.navy.station
    columns = view.navy.columns
    max_price = credits + MAX_SAVING_TURNS * view.income
    indices = np.flatnonzero((columns.unlocks <= view.earned) & (columns.prices <= max_price))
    squared_prices = np.square(columns.prices[indices], dtype=float)
    weights = class_weights[indices] * (squared_prices if policy == "save" else 1 / squared_prices)
    if not weights.any():
        return None
    drawn_index = view.dice.choices(range(len(indices)), cum_weights=memoryview(weights.cumsum()))[0]
    return view.navy.mobile_designs[int(indices[drawn_index])]


def _compute_class_weights(ship_classes: ShipClassTable, personality: Personality) -> NDArray[np.float64]:
    """Return a weight for each of `mobile_designs`. A carrier's default is 0, so it is built only where needed."""
    columns = ship_classes.columns
    weights = np.where(columns.berths > 0, 0.0, 1.0)
    for class_name, weight in personality.classes.items():
        if class_name in columns.indices:
            weights[columns.indices[class_name]] = weight
    return weights
