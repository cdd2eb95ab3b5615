"""Builds matchups that share an experiment's catalog, scenario and time limit."""

from collections.abc import Sequence
from itertools import batched
from typing import NamedTuple, Self

from fleetsim.config.catalog import Catalog, load_catalog
from fleetsim.config.loader import FleetSource
from fleetsim.config.matchup import Matchup
from fleetsim.config.scenario import Scenario
from fleetsim.config.scenario_loader import get_scenario_catalog, load_scenario
from fleetsim.experiments.head_to_head import HeadToHead
from fleetsim.experiments.options import ExperimentOptions
from fleetsim.experiments.results import Odds


class MatchupFactory(NamedTuple):
    """The inputs, other than the fleets, that all the battles of an experiment share."""

    catalog: Catalog  # with the scenario's definitions
    scenario: Scenario
    max_ticks: int | None
    user_ship_names: tuple[str, ...]  # the classes that the `catalog` argument defines

    @classmethod
    def from_options(cls, options: ExperimentOptions) -> Self:
        """Load the catalog and the scenario that `options` names."""
        catalog = load_catalog(options.catalog)
        user_catalog = None if options.catalog is None else catalog
        scenario = load_scenario(options.scenario, catalog=user_catalog)
        return cls(get_scenario_catalog(scenario, user_catalog), scenario, options.max_ticks, catalog.user_ship_names)

    @property
    def side_order_count(self) -> int:
        """The number of side orders in a fair comparison: 2 if the scenario gives each side a position or a role."""
        return 2 if self.scenario.sides else 1

    def build_matchup(self, *fleets: FleetSource) -> Matchup:
        """Return the matchup of `fleets`. Raise `InputError` if one is invalid, or the scenario refuses it."""
        return Matchup.from_sources(fleets, self.catalog, self.max_ticks, self.scenario)

    def build_side_orders(self, first: FleetSource, second: FleetSource) -> list[Matchup]:
        """Return a matchup for each of `side_order_count` side orders."""
        side_orders = [(first, second), (second, first)][: self.side_order_count]
        return [self.build_matchup(*fleets) for fleets in side_orders]

    def combine_side_orders(self, pairings: Sequence[Odds]) -> list[HeadToHead]:
        """Return one record for each pair whose matchups came from `build_side_orders`."""
        return [HeadToHead.from_odds(orders) for orders in batched(pairings, self.side_order_count, strict=True)]
