"""Validate a side's orders against its view alone, so that an error reveals nothing hidden.

An AI's order errors are stored in the state, so rewording a message here changes `Summary.digest`.
"""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from typing import Literal

from fleetsim.campaign.hex_grid import Hex, format_hex
from fleetsim.campaign.observation import TaskForce, View
from fleetsim.campaign.orders import STOP_BUILDING, BuildOrder, ForceOrder, TurnOrders
from fleetsim.campaign.ship_classes import split_ships
from fleetsim.errors import Fault, InputError
from fleetsim.formatting import pluralize, quote_key
from fleetsim.names import normalize_name, resolve_name


def validate_orders(view: View, orders: TurnOrders) -> tuple[TurnOrders, list[Fault]]:
    """Return the valid orders, with canonical names, and a fault for each invalid one."""
    if orders.turn not in (None, view.turn):
        cause = f"these orders are for turn {orders.turn}, and it is turn {view.turn}"
        return TurnOrders(), [Fault(f"{cause}; correct it, or delete the file to get a new one", "turn")]
    validator = _OrderValidator(view)
    valid_orders = TurnOrders.model_construct(
        autopilot=orders.autopilot,
        forces=validator.filter_section(
            "forces", orders.forces, view.forces, "force of yours", validator.validate_force_order
        ),
        worlds=validator.filter_section(
            "worlds", orders.worlds, view.yards, "world of yours", validator.validate_build
        ),
        pacts=validator.filter_section("pacts", orders.pacts, validator.rivals, "other side", validator.validate_pact),
    )
    return valid_orders, validator.faults


class _OrderValidator:
    """Collects faults, and tracks the credits that earlier builds leave.

    Each `validate_` method returns the order with canonical names, or raises `InputError`.
    """

    def __init__(self, view: View) -> None:
        self._view = view
        self._remaining_credits = view.credits
        self.rivals = {side.name: side for side_index, side in enumerate(view.sides) if side_index != view.side}
        self.faults: list[Fault] = []

    def filter_section[OrderT](
        self,
        section_key: str,
        orders: Mapping[str, OrderT],
        known_names: Collection[str],
        noun: str,
        validate_order: Callable[[str, OrderT], OrderT],
    ) -> dict[str, OrderT]:
        """Return the valid `orders`, and add a fault for each other. `noun` describes one of `known_names`."""
        valid_orders = {}
        for given_name, order in orders.items():
            try:
                name = resolve_name(given_name, known_names, noun)
                valid_orders[name] = validate_order(name, order)
            except InputError as error:
                self.faults.append(Fault(str(error), f"{section_key}.{quote_key(given_name)}"))
        return valid_orders

    def validate_force_order(self, force_name: str, order: ForceOrder) -> ForceOrder:
        return self._resolve_force_order(self._view.forces[force_name], order)

    def _resolve_force_order(self, force: TaskForce, order: ForceOrder) -> ForceOrder:
        view = self._view
        if order.world is not None:
            world = view.worlds[resolve_name(order.world, view.worlds, "world that you know of")]
            order = order.model_copy(update={"to": world.at, "world": None})
        if order.only is not None:
            ship_counts = {resolve_name(name, view.navy.designs, "class"): count for name, count in order.only.items()}
            force, remainder = self._split_force(force, ship_counts)
            remainder_order = order.rest and self._resolve_force_order(remainder, order.rest)
            order = order.model_copy(update={"only": ship_counts, "rest": remainder_order})
        if order.to is not None:
            self._check_destination(force, order.to, is_direct=order.direct)
        return order

    def _split_force(self, force: TaskForce, ship_counts: Mapping[str, int]) -> list[TaskForce]:
        """Return the detachment that has `ship_counts` of each class, and the remainder."""
        ship_classes = self._view.navy
        available_counts = Counter(ship.kind for ship in force.ships)
        for class_name, ship_count in ship_counts.items():
            if ship_count > available_counts[class_name]:
                raise InputError(f"it has {available_counts[class_name]} {class_name}, not {ship_count}")
        parts = split_ships(force.ships, ship_counts)
        if not all(parts):
            raise InputError("only must take some of its ships and leave some; to send them all, leave it out")
        if any(ship_classes.filter_passable(ships, self._view.terrain[force.at]) != ships for ships in parts):
            raise InputError("that would leave small craft with no berth where they cannot fly")
        return [force._replace(ships=ships, speeds=ship_classes.compute_speeds(ships)) for ships in parts]

    def _check_destination(self, force: TaskForce, destination: Hex, *, is_direct: bool) -> None:
        view = self._view
        column_count, row_count = view.size
        if destination[0] >= column_count or destination[1] >= row_count:
            last_hex = column_count - 1, row_count - 1
            raise InputError(f"{format_hex(destination)} is off the map, which ends at {format_hex(last_hex)}")
        terrain = view.terrain.get(destination)
        if terrain is not None and not force.speeds[terrain]:
            blocked_class = next(ship.kind for ship in force.ships if not view.navy.designs[ship.kind].speeds[terrain])
            raise InputError(
                f"{format_hex(destination)} is {terrain.name.lower()}, which its {blocked_class} cannot enter"
            )
        if not is_direct and view.route(force, destination) is None:
            raise InputError(f"it knows no way to {format_hex(destination)} that all its ships can fly")

    def validate_build(self, world_name: str, order: BuildOrder) -> BuildOrder:
        view = self._view
        if normalize_name(order.build) == STOP_BUILDING:
            return BuildOrder(build=STOP_BUILDING)
        design = view.navy.designs[resolve_name(order.build, view.navy.designs, "class")]
        if job := view.yards[world_name].job:
            raise InputError(f"its yard is busy with a {job.kind} for {pluralize(job.turns_left, 'more turn')}")
        if design.unlock > view.earned:
            raise InputError(
                f"a {design.name} needs {design.unlock:,} credits earned, and you have earned {view.earned:,}"
            )
        if design is view.navy.station and view.worlds[world_name].defence >= view.defence_limit:
            raise InputError(f"it has the most stations that it can, {view.defence_limit}")
        if design.price > self._remaining_credits:
            raise InputError(
                f"{design.batch} {design.name} costs {design.price:,}, and you have {self._remaining_credits:,} left"
            )
        self._remaining_credits -= design.price
        return BuildOrder(build=design.name, repeat=order.repeat)

    def validate_pact(self, side_name: str, action: Literal["offer", "end"]) -> Literal["offer", "end"]:
        rival = self.rivals[side_name]
        if rival.is_out:
            raise InputError("it is out of the war")
        if action == "offer" and rival.has_pact:
            raise InputError("you have a pact with it already")
        if action == "end" and not (rival.has_pact or rival.is_offered_pact):
            raise InputError("you have no pact with it, and have offered none")
        return action
