"""Get one side's validated orders for a turn, from an AI or from the caller."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from fleetsim.campaign.ai.admiral import Admiral
from fleetsim.campaign.ai.colony import Colony
from fleetsim.campaign.memory_codec import pack_memory
from fleetsim.campaign.observation import Player, View, Yard
from fleetsim.campaign.order_validation import validate_orders
from fleetsim.campaign.orders import STOP_BUILDING, TurnOrders, parse_orders
from fleetsim.campaign.schema import CampaignSideSpec
from fleetsim.campaign.state import BuildJob
from fleetsim.errors import Fault, InputError, add_error_location
from fleetsim.formatting import escape_control_characters

log = logging.getLogger(__name__)

type OrdersSource = TurnOrders | Mapping[str, Any]


class SideDecision(NamedTuple):
    """A side's valid orders, the faults of its invalid ones, and its player's serialized memory."""

    orders: TurnOrders
    faults: list[Fault]
    packed_memory: bytes


def create_builtin_player(side_spec: CampaignSideSpec) -> Player:
    """Return the side's AI. For a human or custom side, that is the admiral that acts as its autopilot."""
    return Colony() if side_spec.player == "colony" else Admiral(side_spec.personality)


def request_orders(player: Player, side_spec: CampaignSideSpec, view: View) -> SideDecision:
    """Call an AI for its orders. Log and drop the invalid ones, and keep the rest."""
    with add_error_location(file=f"the orders of {side_spec.name}"):
        decision = _build_decision(player.orders(view), side_spec, view)
    for fault in decision.faults:
        log.warning(
            "Turn %d: an order of %s was refused: %s", view.turn, escape_control_characters(side_spec.name), fault
        )
    return decision


def accept_orders(source: OrdersSource, side_spec: CampaignSideSpec, view: View) -> SideDecision:
    """Validate orders that the caller supplied, and raise `InputError` if any is invalid."""
    decision = _build_decision(source, side_spec, view)
    if decision.faults:
        raise InputError(*decision.faults)
    return decision


def _build_decision(source: OrdersSource, side_spec: CampaignSideSpec, view: View) -> SideDecision:
    parsed_orders, parse_faults = parse_orders(source)
    orders, validation_faults = validate_orders(view, parsed_orders)
    if orders.autopilot:
        orders = _add_autopilot_orders(orders, side_spec, view)
    try:
        packed_memory = pack_memory(view.memory)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(Fault(f"contains a value that cannot be saved: {error}", "memory")) from None
    return SideDecision(orders, parse_faults + validation_faults, packed_memory)


def _add_autopilot_orders(orders: TurnOrders, side_spec: CampaignSideSpec, view: View) -> TurnOrders:
    """Add the orders of an admiral whose view has only the forces, yards and credits that `orders` leave unused."""
    available_forces = {
        name: force
        for name, force in view.forces.items()
        if name not in orders.forces and (force.order is None or force.order.autopilot)
    }
    class_by_world = {name: yard.repeats for name, yard in view.yards.items() if yard.repeats and not yard.job}
    class_by_world |= {name: order.build for name, order in orders.worlds.items()}
    design_by_world = {
        name: view.navy.designs[class_name]
        for name, class_name in class_by_world.items()
        if class_name != STOP_BUILDING
    }
    reserved_yards = {name: Yard(BuildJob(design.name, design.turns), None) for name, design in design_by_world.items()}
    reserved_credits = sum(design.price for design in design_by_world.values())
    autopilot_view = replace(
        view,
        credits=max(view.credits - reserved_credits, 0),
        forces=available_forces,
        yards={**view.yards, **reserved_yards},
    )
    autopilot_orders = Admiral(side_spec.personality).orders(autopilot_view)
    return orders.model_copy(
        update={"forces": orders.forces | autopilot_orders.forces, "worlds": orders.worlds | autopilot_orders.worlds}
    )
