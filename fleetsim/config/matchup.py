"""The validated input of one battle, except its seed."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, Self

from fleetsim import limits
from fleetsim.arguments import validate_int
from fleetsim.config.catalog import CatalogSource
from fleetsim.config.entry_rules import find_rule_violations
from fleetsim.config.fleet import Fleet
from fleetsim.config.loader import FleetSource, load_fleet
from fleetsim.config.scenario import OPEN_SPACE, Scenario
from fleetsim.config.scenario_loader import ScenarioSource, get_scenario_catalog, load_scenario
from fleetsim.config.validation import FaultCollector
from fleetsim.errors import Fault, InputError
from fleetsim.names import deduplicate_names, require_table


@dataclass(frozen=True)
class Matchup:
    """The fleets, time limit and scenario of a battle. Constructing one checks the side, ship and weapon counts."""

    fleets: tuple[Fleet, ...]  # without the squadrons that the scenario adds
    max_ticks: int
    scenario: Scenario = OPEN_SPACE

    def __post_init__(self) -> None:
        if not 2 <= len(self.fleets) <= limits.MAX_SIDES:
            raise InputError(f"a battle needs from 2 to {limits.MAX_SIDES} fleets, not {len(self.fleets)}")
        if (side_count := len(self.scenario.sides)) not in (0, len(self.fleets)):
            raise InputError(f"the scenario is for {side_count} fleets, not {len(self.fleets)}")
        faults = [
            *find_limit_faults(sum(fleet.ship_count for fleet in self.combined_fleets), limits.MAX_SHIPS, "ships"),
            *find_limit_faults(sum(fleet.weapon_count for fleet in self.combined_fleets), limits.MAX_MOUNTS, "weapons"),
        ]
        if faults:
            raise InputError(*faults)

    @classmethod
    def from_sources(
        cls,
        sources: tuple[FleetSource, ...],
        catalog: CatalogSource = None,
        max_ticks: int | None = None,
        scenario: ScenarioSource = None,
    ) -> Self:
        """Load the scenario and the fleets. Raise `InputError` if one is invalid or a fleet breaks an entry rule."""
        scenario = load_scenario(scenario, catalog=catalog)
        catalog = get_scenario_catalog(scenario, catalog)
        if max_ticks is None:
            max_ticks = scenario.max_ticks
        else:
            max_ticks = validate_int(max_ticks, "max_ticks", 1, limits.MAX_TICKS)
        fleets = []
        with FaultCollector() as faults:
            for source in sources:
                if fleet := faults.try_call("", partial(load_fleet, source, catalog=catalog)):
                    fleets.append(fleet)
                    for fault in find_rule_violations(fleet, scenario):
                        faults.add(replace(fault, file=fleet.name))
        return cls(tuple(fleets), max_ticks, scenario)

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        """Load the output of `to_dict`. It is untrusted input, so no value in it is ever treated as a path."""
        fleets = stored.get("fleets")
        if not isinstance(fleets, list):
            raise InputError("there is no list of fleets")
        scenario = stored.get("scenario")
        if scenario is not None:
            scenario = require_table(scenario)
        return cls.from_sources(tuple(map(require_table, fleets)), max_ticks=stored.get("max_ticks"), scenario=scenario)

    @cached_property
    def combined_fleets(self) -> tuple[Fleet, ...]:
        """Each side's fleet, followed by the squadrons that the scenario adds to it."""
        scenario_fleets = [side.squadrons for side in self.scenario.sides] or [None] * len(self.fleets)
        return tuple(
            fleet.merge_fleet(scenario_fleet) if scenario_fleet else fleet
            for fleet, scenario_fleet in zip(self.fleets, scenario_fleets, strict=True)
        )

    @property
    def side_names(self) -> list[str]:
        """The fleets' names, made unique."""
        return deduplicate_names(fleet.name for fleet in self.fleets)

    def with_fleets(self, *fleets: Fleet) -> Self:
        """Return a copy with other fleets, which are not checked against the scenario's entry rules."""
        return replace(self, fleets=fleets)

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON-compatible form that replays store."""
        scenario = {} if self.scenario is OPEN_SPACE else {"scenario": self.scenario.to_dict()}
        return {"fleets": [fleet.to_dict() for fleet in self.fleets], "max_ticks": self.max_ticks, **scenario}


class Refusal(NamedTuple):
    """A reason why a matchup cannot be simulated, and which fleets it depends on."""

    fault: Fault
    side: int | None = None  # whose fleet the fault is about, if any
    # The sides whose choice of fleet could avoid the fault. A limit has none, since a larger fleet exceeds it too.
    deciding_sides: frozenset[int] = frozenset()
    obstacle: str = ""  # where the ships would start, if that is the fault


def find_limit_faults(amount: float, limit: int, noun: str) -> Iterator[Fault]:
    """Yield one fault if a battle's `amount` of `noun` exceeds `limit`."""
    if amount > limit:
        yield Fault(f"this battle has {math.ceil(amount):,} {noun}, over the limit of {limit:,}")
