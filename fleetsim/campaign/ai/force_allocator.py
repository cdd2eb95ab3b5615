"""Greedy assignment of an admiral's forces to its goals."""

from collections import defaultdict
from itertools import islice

from fleetsim.campaign.ai.goals import NEARBY_RADIUS, GoalKind, GoalSet, HexArray, StrategicGoal
from fleetsim.campaign.hex_grid import Hex, compute_distance
from fleetsim.campaign.observation import TaskForce, View
from fleetsim.campaign.orders import ForceOrder
from fleetsim.campaign.schema import Personality
from fleetsim.campaign.ship_classes import combine_strengths

SENTRY_ORDER = ForceOrder(kind="sentry", autopilot=True)
MAX_ROUTE_ATTEMPTS = 6  # destinations to search a route to, before giving up for the turn


class ForceAllocator:
    """Chooses one turn's force orders. A base is a world that the side owns.

    Attributes:
        orders: The orders chosen so far, by force name.
        stranded_hexes: The bases whose forces have no route to the front, and so need a carrier.
    """

    def __init__(self, view: View, personality: Personality, goals: GoalSet) -> None:
        self._view = view
        self._personality = personality
        self._goals = goals
        self._bases = [view.worlds[name].at for name in view.yards]
        self._base_array = HexArray(self._bases)
        self._base_set = set(self._bases)
        self._threatened_bases = [goal.position for goal in goals.all if goal.kind == GoalKind.REINFORCE]
        self.orders: dict[str, ForceOrder] = {}
        self.stranded_hexes: set[Hex] = set()

    def assign_forces(self, forces: list[TaskForce]) -> None:
        """Add an order for each of `forces` that needs a new one, starting at the hex of the strongest."""
        available_forces = self._claim_current_goals(forces)
        forces_by_hex = defaultdict(list)
        for force in sorted(available_forces, key=lambda force: -force.strength):
            forces_by_hex[force.at].append(force)
        for colocated_forces in forces_by_hex.values():
            self._assign_colocated_forces(colocated_forces)

    def _claim_current_goals(self, forces: list[TaskForce]) -> list[TaskForce]:
        """Claim the goals that forces are heading for and can still beat, and return the forces to be reassigned."""
        forces_by_destination = defaultdict(list)
        for force in forces:
            forces_by_destination[force.order.to if force.order else None].append(force)
        available_forces = []
        for destination, group in forces_by_destination.items():
            goal = self._goals.get_goal(destination)
            if (
                goal
                and combine_strengths(force.strength for force in group)
                >= goal.defense_strength * self._personality.caution
            ):
                self._goals.claim_goal(goal)
            elif goal is None and destination in self._base_set:  # they are rallying
                available_forces += [force for force in group if self._is_near_threatened_base(force)]
            else:
                available_forces += group
        return available_forces

    def _is_near_threatened_base(self, force: TaskForce) -> bool:
        return any(compute_distance(force.at, base) <= NEARBY_RADIUS for base in self._threatened_bases)

    def _assign_colocated_forces(self, forces: list[TaskForce]) -> None:
        """Give each force a separate goal. Those that are too weak share one, or else rally."""
        unassigned_forces = [force for force in forces if not self._try_assign_goal([force])]
        if len(unassigned_forces) > 1 and self._try_assign_goal(unassigned_forces):
            return
        for force in unassigned_forces:
            self._order_rally(force, [other for other in unassigned_forces if other.strength > force.strength])

    def _try_assign_goal(self, group: list[TaskForce]) -> bool:
        """Send `group` to the best open goal that it can beat and reach, and return whether there is one."""
        strength = combine_strengths(force.strength for force in group)
        for goal in islice(self._goals.rank_feasible_goals(group[0].at, strength), MAX_ROUTE_ATTEMPTS):
            if all(self._view.route(force, goal.position) is not None for force in group):
                self._goals.claim_goal(goal)
                for force in group:
                    self._send_to_goal(force, goal, force.strength / strength if strength else 1.0)
                return True
        return False

    def _send_to_goal(self, force: TaskForce, goal: StrategicGoal, strength_share: float) -> None:
        """Order `force`, which has `strength_share` of its group's strength, to `goal`."""
        may_engage = goal.kind == GoalKind.HUNT or self._view.dice.random() < self._personality.passers_by
        odds = self._personality.caution * strength_share
        self._order_move(force, goal.position, odds=odds, engage=may_engage and strength_share == 1)

    def _order_rally(self, force: TaskForce, stronger_forces: list[TaskForce]) -> None:
        """Send `force` to the base nearest to its best world goal, where other forces will join it."""
        front = next(self._goals.rank_world_goals(force.at), None)
        if front is None:
            self._order_wait(force, stronger_forces)
        elif not self._bases:  # it must capture a world to survive
            self._order_move(force, front.position, odds=0, engage=True)
        elif force.at in self._base_set and self._view.route(force, front.position) is None:
            self.stranded_hexes.add(force.at)
            self._order_wait(force, stronger_forces)
        elif (rally_point := self._find_rally_point(force, front.position)) == force.at:
            self._order_wait(force, stronger_forces)
        else:
            self._order_move(force, rally_point, odds=self._personality.caution, engage=False)

    def _find_rally_point(self, force: TaskForce, front: Hex) -> Hex:
        """Return the reachable base nearest to `front`, or else the force's position."""
        base_indices = self._base_array.compute_distances(front).argsort(kind="stable")[:MAX_ROUTE_ATTEMPTS]
        nearest_bases = (self._bases[index] for index in base_indices)
        return next((base for base in nearest_bases if self._view.route(force, base) is not None), force.at)

    def _order_wait(self, force: TaskForce, stronger_forces: list[TaskForce]) -> None:
        """Merge `force` into a stronger one on its hex if any has spare capacity, or else make it a sentry."""
        if any(len(other.ships) < self._view.force_limit for other in stronger_forces):
            self._order_move(force, force.at, odds=0, engage=False)  # a force merges when it completes a move
        elif self._view.forces[force.name].order != SENTRY_ORDER:
            self.orders[force.name] = SENTRY_ORDER

    def _order_move(self, force: TaskForce, destination: Hex, *, odds: float, engage: bool) -> None:
        route = self._view.route(force, destination)
        if route is None:
            self.orders[force.name] = SENTRY_ORDER
        else:
            move_limit = 2 * len(route) + 4
            self.orders[force.name] = ForceOrder(
                to=destination, limit=move_limit, odds=odds, engage=engage, autopilot=True
            )
