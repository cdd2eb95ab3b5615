"""Non-aggression pacts, which start as soon as both sides have offered one and end after a turn's movement."""

from itertools import combinations

from fleetsim.campaign.context import CampaignContext
from fleetsim.campaign.orders import TurnOrders


def start_pacts(context: CampaignContext, orders: list[TurnOrders]) -> None:
    """Add and withdraw each side's offers, and turn each mutual offer into a pact."""
    sides = context.state.sides
    for side_index, side_orders in enumerate(orders):
        _update_offers(context, side_index, side_orders)
    for first_index, second_index in combinations(range(len(sides)), 2):
        if second_index in sides[first_index].pact_offers and first_index in sides[second_index].pact_offers:
            _add_partner(context, first_index, second_index)
            _add_partner(context, second_index, first_index)


def end_pacts(context: CampaignContext, orders: list[TurnOrders]) -> None:
    """End the canceled pacts. This runs after movement, so that both sides are notified before either can attack."""
    for side_index, side_orders in enumerate(orders):
        for partner_name, action in side_orders.pacts.items():
            partner_index = context.config.side_names.index(partner_name)
            if action == "end" and partner_index in context.state.sides[side_index].pact_partners:
                _remove_partner(context, side_index, partner_index)
                _remove_partner(context, partner_index, side_index)


def _update_offers(context: CampaignContext, side_index: int, orders: TurnOrders) -> None:
    side = context.state.sides[side_index]
    side_names = context.config.side_names
    actions = {side_names.index(name): action for name, action in orders.pacts.items()}
    for rival_index in sorted(actions.keys() - {*side.pact_offers, *side.pact_partners}):
        context.add_news(rival_index, f"{side_names[side_index]} offers a pact.")
    side.pact_offers = sorted(index for index in {*side.pact_offers, *actions} if actions.get(index) != "end")


def _add_partner(context: CampaignContext, side_index: int, partner_index: int) -> None:
    side = context.state.sides[side_index]
    side.pact_offers.remove(partner_index)
    side.pact_partners.append(partner_index)
    context.add_news(side_index, f"You have a pact with {context.config.side_names[partner_index]}.")


def _remove_partner(context: CampaignContext, side_index: int, partner_index: int) -> None:
    context.state.sides[side_index].pact_partners.remove(partner_index)
    context.add_news(side_index, f"Your pact with {context.config.side_names[partner_index]} has ended.")
