"""The `colony` AI."""

from fleetsim.campaign.ai.governors import GovernorMode, update_governors
from fleetsim.campaign.hex_grid import Hex, compute_distance
from fleetsim.campaign.observation import TaskForce, View
from fleetsim.campaign.orders import BuildOrder, ForceOrder, TurnOrders

WANDER_ORDER = ForceOrder(kind="wander", engage=True)


class Colony:
    """An AI whose governors act independently.

    It builds the cheapest class. Its forces wander, return when their governor's world is threatened or captured, and
    attack every adjacent enemy.
    """

    def orders(self, view: View) -> TurnOrders:
        """Choose the force and build orders for one turn.

        Args:
            view: The side's view. The governors' modes are stored in its `memory`.

        Returns:
            The orders. Their `to_dict` method returns an editable dict.
        """
        force_orders = {}
        for governor in update_governors(view):
            is_searching = governor.mode == GovernorMode.SEARCH
            for force in governor.forces:
                if force.order is None:
                    force_orders[force.name] = (
                        WANDER_ORDER if is_searching else _create_recall_order(force, governor.world.at)
                    )
        cheapest_design = view.unlocked[0]
        idle_worlds = [name for name, yard in view.yards.items() if yard.job is None]
        affordable_count = view.credits // cheapest_design.price
        builds = dict.fromkeys(idle_worlds[:affordable_count], BuildOrder(build=cheapest_design.name))
        return TurnOrders(forces=force_orders, worlds=builds)


def _create_recall_order(force: TaskForce, home: Hex) -> ForceOrder:
    return ForceOrder(to=home, direct=True, engage=True, limit=2 * compute_distance(force.at, home) + 2)
