"""The `admiral` AI."""

from collections import Counter
from typing import Literal

from fleetsim.campaign.ai.force_allocator import ForceAllocator
from fleetsim.campaign.ai.goals import GoalKind, GoalSet
from fleetsim.campaign.ai.governors import update_governors
from fleetsim.campaign.ai.production import choose_builds
from fleetsim.campaign.observation import View
from fleetsim.campaign.orders import TurnOrders
from fleetsim.campaign.schema import Personality


class Admiral:
    """An AI whose governors share their goals and forces.

    Args:
        personality: The weights of its goals and build policies. By default the standard ones.
    """

    def __init__(self, personality: Personality | None = None) -> None:
        self.personality = personality or Personality()

    def orders(self, view: View) -> TurnOrders:
        """Choose the force, build and pact orders for one turn.

        Args:
            view: The side's view. The governors' modes are stored in its `memory`.

        Returns:
            The orders. Their `to_dict` method returns an editable dict.
        """
        governors = update_governors(view)
        goals = GoalSet(view, self.personality, governors)
        allocator = ForceAllocator(view, self.personality, goals)
        allocator.assign_forces([force for governor in governors for force in governor.forces])
        builds = choose_builds(view, self.personality, goals, allocator.stranded_hexes)
        return TurnOrders(forces=allocator.orders, worlds=builds, pacts=self._choose_pacts(view, goals))

    def _choose_pacts(self, view: View, goals: GoalSet) -> dict[str, Literal["offer", "end"]]:
        """End every pact if no other enemy remains. With two or more enemies and no pact, possibly offer one.

        It prefers an enemy that has made an offer, and then the one with the most known worlds.
        """
        rivals = {index: side for index, side in enumerate(view.sides) if index != view.side and not side.is_out}
        partner_names = [side.name for side in rivals.values() if side.has_pact or side.is_offered_pact]
        if len(partner_names) == len(rivals) or all(
            goal.kind in (GoalKind.REINFORCE, GoalKind.HUNT) for goal in goals.all
        ):
            return dict.fromkeys(partner_names, "end")
        world_counts = Counter(world.owner for world in view.worlds.values())
        enemy_indices = [index for index in rivals if world_counts[index] and view.is_hostile(index)]
        if partner_names or len(enemy_indices) < 2 or view.dice.random() >= self.personality.diplomacy:
            return {}
        view.dice.shuffle(enemy_indices)  # so that the side index does not break ties
        chosen_index = max(enemy_indices, key=lambda index: (rivals[index].offers_pact, world_counts[index]))
        return {rivals[chosen_index].name: "offer"}
