"""Assign standing orders to forces, and execute them one hex at a time."""

from collections.abc import Mapping

from fleetsim.campaign.context import CampaignContext
from fleetsim.campaign.hex_grid import Hex, format_hex, get_hexes_within, get_neighbors, get_steps_toward
from fleetsim.campaign.observation import TaskForce, View
from fleetsim.campaign.orders import ForceOrder
from fleetsim.campaign.rules.combat import FightResolver, attack_hex
from fleetsim.campaign.rules.visibility import FORCE_SIGHT_RADIUS, observe_hexes
from fleetsim.campaign.ship_classes import split_ships
from fleetsim.campaign.state import ForceState
from fleetsim.campaign.terrain import MOVEMENT_POINTS_PER_TURN, compute_step_cost


def assign_orders(context: CampaignContext, view: View, orders: Mapping[str, ForceOrder]) -> None:
    """Give the forces of `view.side` their new orders, creating any detachments and planning routes."""
    forces = {force.name: force for force in context.state.forces if force.side == view.side}
    for name, order in orders.items():
        _assign_order(context, view, forces[name], view.forces[name], order)


def _assign_order(
    context: CampaignContext, view: View, force: ForceState, viewed_force: TaskForce, order: ForceOrder
) -> None:
    if order.only is not None:
        detached_ships, force.ships = split_ships(force.ships, order.only)
        if order.rest is not None:
            _assign_order(context, view, force, viewed_force, order.rest)
        force = context.create_force(force.side, force.governor, force.position, detached_ships)
        context.add_news(force.side, f"{force.name} left {viewed_force.name}.")
    force.order = order
    force.move_count = 0
    force.route = []
    if order.to is not None and not order.direct:
        speeds = context.ship_classes.compute_speeds(force.ships)
        route = view.route(viewed_force._replace(speeds=speeds), order.to) or []
        force.route = route[::-1]  # the next step is last


def move_forces(context: CampaignContext, resolver: FightResolver) -> None:
    """Step the forces round-robin, in a seeded random order, until none can move."""
    movers = [_ForceMover(context, force, resolver) for force in context.state.forces if not force.is_waiting]
    context.create_rng("initiative").shuffle(movers)
    while movers:
        movers = [mover for mover in movers if mover.take_step()]


class _ForceMover:
    """Executes one force's order for one turn, using only the adjacent hexes and what its side has explored."""

    def __init__(self, context: CampaignContext, force: ForceState, resolver: FightResolver) -> None:
        self._context = context
        self._force = force
        self._resolver = resolver
        self._movement_points = MOVEMENT_POINTS_PER_TURN
        self._wander_direction: int | None = None  # an index into `get_neighbors`
        self._update_speeds()

    def _update_speeds(self) -> None:
        self._ships_at_last_update = self._force.ships
        self._speeds = self._context.ship_classes.compute_speeds(self._force.ships)

    def take_step(self) -> bool:
        """Move to or attack one adjacent hex, if possible. Return whether the force may take another step."""
        context = self._context
        force = self._force
        order = force.order
        if not force.ships or order is None:
            return False
        if force.ships is not self._ships_at_last_update:  # it has been attacked
            self._update_speeds()
        next_hex = self._select_adjacent_target(order) if order.engage else None
        if next_hex is None:
            next_hex = self._follow_order(order)
        if next_hex is None or not self._can_afford_step(next_hex):
            return False
        self._movement_points -= self._get_step_cost(next_hex)
        force.move_count += 1
        if not context.is_blocked(next_hex, force.side):
            context.move_force(force, next_hex)
            observe_hexes(context, force.side, get_hexes_within(next_hex, FORCE_SIGHT_RADIUS))
            return True
        attack_hex(context, force, next_hex, self._resolver)
        if force.ships and next_hex == order.to:
            force.order = None
        return False

    def _get_step_cost(self, position: Hex) -> int:
        return compute_step_cost(self._speeds[self._context.terrain_map[position]])

    def _can_afford_step(self, position: Hex) -> bool:
        return self._is_passable(position) and self._get_step_cost(position) <= self._movement_points

    def _is_passable(self, position: Hex) -> bool:
        terrain_map = self._context.terrain_map
        return position in terrain_map and self._speeds[terrain_map[position]] > 0

    def _can_enter(self, position: Hex) -> bool:
        """Return whether the force can move to `position` without attacking."""
        return self._is_passable(position) and not self._context.is_blocked(position, self._force.side)

    def _should_attack(self, position: Hex, order: ForceOrder) -> bool:
        """Return whether `position` is hostile, and the force has `order.odds` times its strength."""
        context = self._context
        if not context.can_attack(position, self._force.side):
            return False
        strength = context.ship_classes.compute_lanchester_strength(self._force.ships)
        return strength >= order.odds * context.compute_defense_strength(position)

    def _select_adjacent_target(self, order: ForceOrder) -> Hex | None:
        """Return an adjacent hex to attack, preferring the destination, then a world, then the weakest defense."""
        context = self._context
        targets = [
            position
            for position in get_neighbors(self._force.position)
            if (position in context.forces_by_hex or position in context.worlds_by_hex)
            and self._should_attack(position, order)
            and self._can_afford_step(position)
        ]

        def get_sort_key(position: Hex) -> tuple[bool, bool, float]:
            return (
                position != order.to,
                position not in context.worlds_by_hex,
                context.compute_defense_strength(position),
            )

        return min(targets, key=get_sort_key, default=None)

    def _follow_order(self, order: ForceOrder) -> Hex | None:
        """Return the order's next hex, or None if there is none. Clear an order that is complete or has failed."""
        force = self._force
        if order.to is None:
            return self._choose_wander_step()
        if force.position == order.to:
            self._complete_order(order)
            return None
        if force.move_count >= order.limit:
            self._cancel_order(order.to, f"it has made its {order.limit} moves")
            return None
        if order.to in get_neighbors(force.position) and self._context.is_blocked(order.to, force.side):
            return self._choose_attack_step(order.to, order)
        return self._choose_direct_step(order.to) if order.direct else self._choose_route_step(order.to)

    def _choose_attack_step(self, destination: Hex, order: ForceOrder) -> Hex | None:
        """Return the adjacent, occupied `destination` if the force will attack it, or else cancel the order."""
        context = self._context
        if not context.can_attack(destination, self._force.side):
            reason = "a pact protects what is there"
        elif not self._should_attack(destination, order):
            strength = context.ship_classes.compute_lanchester_strength(self._force.ships)
            comparison = f"{strength:,.0f} against {context.compute_defense_strength(destination):,.0f}"
            reason = f"a strength of {comparison} is short of its odds of {order.odds:.3g}"
        elif not self._is_passable(destination):
            reason = "it cannot fly there"
        else:
            return destination
        self._cancel_order(destination, reason)
        return None

    def _choose_wander_step(self) -> Hex | None:
        """Keep one random direction for the turn, and draw another whenever it is blocked."""
        force = self._force
        neighbors = get_neighbors(force.position)
        if self._wander_direction is None or not self._can_enter(neighbors[self._wander_direction]):
            directions = [direction for direction, position in enumerate(neighbors) if self._can_enter(position)]
            if not directions:
                return None
            rng = self._context.create_rng("wander", force.side, force.serial_number, self._movement_points)
            self._wander_direction = rng.choice(directions)
        return neighbors[self._wander_direction]

    def _choose_direct_step(self, destination: Hex) -> Hex | None:
        """Return the best free hex of the three toward `destination`, or else cancel the order."""
        for position in get_steps_toward(self._force.position, destination):
            if self._can_enter(position):
                return position
        self._cancel_order(destination, "its way is blocked")
        return None

    def _choose_route_step(self, destination: Hex) -> Hex | None:
        """Return the route's next hex, after replanning if necessary, or else cancel the order."""
        force = self._force
        if force.route and force.route[-1] == force.position:
            force.route.pop()
        if not self._is_route_usable():
            self._replan_route(destination)
        if force.route and self._can_enter(force.route[-1]):
            return force.route[-1]
        self._cancel_order(destination, "its way is blocked" if force.route else "it knows no way there")
        return None

    def _is_route_usable(self) -> bool:
        """Return whether the route's next hex is adjacent and free, and its visible hexes are passable."""
        route = self._force.route
        return (
            bool(route)
            and route[-1] in get_neighbors(self._force.position)
            and self._can_enter(route[-1])
            and all(map(self._is_passable, route[-FORCE_SIGHT_RADIUS:]))
        )

    def _replan_route(self, destination: Hex) -> None:
        context = self._context
        force = self._force
        sightings = context.state.sides[force.side].sightings.values()
        avoided_hexes = {
            position for position in get_neighbors(force.position) if context.is_blocked(position, force.side)
        }
        avoided_hexes |= {world.at for world in sightings if world.owner != force.side}
        pathfinder = context.pathfinders[force.side]
        force.route = pathfinder.find_route(self._speeds, force.position, destination, avoided_hexes) or []

    def _cancel_order(self, destination: Hex, reason: str) -> None:
        force = self._force
        self._context.add_news(force.side, f"{force.name} stopped short of {format_hex(destination)}: {reason}.")
        force.order = None
        force.route = []

    def _complete_order(self, order: ForceOrder) -> None:
        """Clear the order, and merge into the waiting forces on the hex if `order.merge` is set."""
        context = self._context
        force = self._force
        force.order = None
        force.route = []
        if order.merge:
            for recipient in [*context.forces_by_hex[force.position]]:
                if force.ships and recipient is not force and recipient.is_waiting:
                    _merge_forces(context, force, recipient)
        if force.ships:
            context.add_news(force.side, f"{force.name} reached {format_hex(force.position)}.")


def _merge_forces(context: CampaignContext, donor: ForceState, recipient: ForceState) -> None:
    """Transfer ships up to `force_limit`, unless that would separate small craft from berths that they need."""
    spare_capacity = context.config.map.force_limit - len(recipient.ships)
    if spare_capacity <= 0:
        return
    merged_ships = recipient.ships + donor.ships[:spare_capacity]
    remaining_ships = donor.ships[spare_capacity:]
    terrain = context.terrain_map[donor.position]
    if all(context.ship_classes.filter_passable(ships, terrain) == ships for ships in (merged_ships, remaining_ships)):
        verb = "gave some ships to" if remaining_ships else "joined"
        context.add_news(donor.side, f"{donor.name} {verb} {recipient.name}.")
        recipient.ships = merged_ships
        context.set_ships(donor, remaining_ships)
