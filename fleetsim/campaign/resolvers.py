"""Resolve a campaign fight by simulating it in the battle engine.

The engine is imported inside functions, because a campaign can often run without loading it.
"""

import io
from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING

from fleetsim.campaign.config import FREE_WORLD_PROFILE, CampaignConfig
from fleetsim.campaign.history import Combatant
from fleetsim.campaign.rules.combat import FightOutcome
from fleetsim.campaign.ship_classes import CampaignShip
from fleetsim.config.fleet import Fleet, Squadron
from fleetsim.config.matchup import Matchup
from fleetsim.constants import TICKS_PER_SECOND
from fleetsim.limits import MAX_NAME_LENGTH

if TYPE_CHECKING:
    from fleetsim.result import Result

MAX_FIGHT_TICKS = 5 * 60 * TICKS_PER_SECOND  # an attack that is undecided after five minutes fails


def build_matchup(config: CampaignConfig, attacker: Combatant, defender: Combatant) -> Matchup:
    """Build the battle for a fight, with the attacker as side 0."""
    return Matchup((_build_fleet(config, attacker), _build_fleet(config, defender)), MAX_FIGHT_TICKS)


def _build_fleet(config: CampaignConfig, combatant: Combatant) -> Fleet:
    """Build a fleet with one squadron per class, all with the side's profile."""
    if combatant.side is None:
        fleet_name = combatant.name
        profile = FREE_WORLD_PROFILE
    else:
        fleet_name = config.map.sides[combatant.side].name
        profile = config.map.sides[combatant.side].profile
    hulls_by_class = defaultdict(list)
    for class_name, hull in combatant.ships:
        hulls_by_class[class_name].append(hull)
    catalog = config.catalog
    ship_classes = {class_name: catalog.ships[class_name] for class_name in hulls_by_class}
    return Fleet(
        name=fleet_name[:MAX_NAME_LENGTH],
        weapons={name: catalog.weapons[name] for ship_class in ship_classes.values() for name in ship_class.weapons},
        ships=ship_classes,
        profiles={profile: catalog.profiles[profile]},
        squadrons=tuple(
            Squadron(ship=class_name, name=class_name, count=len(hulls), start_hull=tuple(hulls), profile=profile)
            for class_name, hulls in hulls_by_class.items()
        ),
    )


def simulate_fight(config: CampaignConfig, attacker: Combatant, defender: Combatant, seed: int) -> FightOutcome:
    """Simulate one fight without recording a replay."""
    return run_trials(config, attacker, defender, [seed])[0]


def run_trials(
    config: CampaignConfig, attacker: Combatant, defender: Combatant, seeds: Iterable[int]
) -> list[FightOutcome]:
    """Simulate the same fight once for each of `seeds`."""
    from fleetsim.battle.battle import Battle

    battle = Battle(build_matchup(config, attacker, defender))
    return [_build_outcome(config, battle.run_seed(seed)) for seed in seeds]


def record_fight(
    config: CampaignConfig, attacker: Combatant, defender: Combatant, seed: int
) -> tuple[FightOutcome, bytes]:
    """Simulate one fight, and return its outcome and the content of its replay file."""
    from fleetsim.battle.battle import Battle
    from fleetsim.battle.recorder import build_header
    from fleetsim.replay.writer import ReplayWriter

    battle = Battle(build_matchup(config, attacker, defender))
    header = build_header(battle.index, battle.model, seed, None)
    file = io.BytesIO()
    writer = ReplayWriter(file, header)
    result = battle.record_chunks(header, writer.write_chunk)
    writer.finish(result)
    return _build_outcome(config, result), file.getvalue()


def _build_outcome(config: CampaignConfig, result: Result) -> FightOutcome:
    survivors: tuple[list[CampaignShip], list[CampaignShip]] = ([], [])
    destroyed_costs: tuple[dict[str, float], dict[str, float]] = (defaultdict(float), defaultdict(float))
    for ship in result.ships:
        if ship.status != "destroyed":
            survivors[ship.side].append(CampaignShip(ship.ship, ship.hull))
        elif ship.killed_by is not None and (killer := result.ships[ship.killed_by]).side != ship.side:
            destroyed_costs[killer.side][killer.ship] += config.ship_classes.designs[ship.ship].cost
    return FightOutcome(
        attacker_won=result.winner_index == 0,
        survivors=(tuple(survivors[0]), tuple(survivors[1])),
        destroyed_costs=destroyed_costs,
        digest=result.digest,
    )
