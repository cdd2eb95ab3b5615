"""Quick fights: random ship duels and capture attempts, with probabilities measured from engine battles."""

from collections import defaultdict, deque
from collections.abc import Iterable
from functools import partial
from itertools import combinations, product
from random import Random
from typing import NamedTuple

from fleetsim.arguments import Progress
from fleetsim.campaign.config import CampaignConfig
from fleetsim.campaign.history import Combatant
from fleetsim.campaign.resolvers import run_trials
from fleetsim.campaign.rules.combat import FightOutcome
from fleetsim.campaign.ship_classes import CampaignShip, CampaignShips, ShipClassTable, ShipDesign

TRIAL_COUNT = 8  # battles simulated for each probability
TRIAL_DEFENDER_COUNT = 2  # ships of the more expensive class in a duel trial, so that both sides can have losses
MAX_TRIAL_ATTACKER_COUNT = 100
PRIOR_LOSSES = 0.01  # ships added to each side's losses, so that no probability is 0 or 1
MAX_PRECOMPUTED_CLASSES = 40  # with more classes than this, no probability is measured before a fight needs it


class DuelProbability(NamedTuple):
    """The probability that one ship of class `attacker` beats `defender_count` of class `defender`."""

    attacker: str
    defender: str
    defender_count: int  # 1, unless `defender` is the station
    probability: float


class DuelTables:
    """The probabilities of duels and captures. Each is measured once, on first use, from battles at equal cost.

    With these probabilities, duels have the same loss ratio as those battles.
    """

    def __init__(self, config: CampaignConfig, probabilities: Iterable[DuelProbability] = ()) -> None:
        self._config = config
        self._cost_ranks = {name: rank for rank, name in enumerate(config.ship_classes.designs)}
        self._by_matchup: dict[tuple[str, str, int], float] = {}
        self.probabilities: list[DuelProbability] = []  # in the order of measurement
        self._add_probabilities(probabilities)

    def get_kill_probability(self, attacker: str, defender: str) -> float:
        """Return the probability that a ship of class `attacker` wins a duel with one of class `defender`."""
        if attacker == defender:
            return 0.5
        if (attacker, defender, 1) not in self._by_matchup:
            cheaper, costlier = sorted((attacker, defender), key=self._cost_ranks.__getitem__)
            designs = self._config.ship_classes.designs
            cheaper_losses, costlier_losses = _measure_losses(
                self._config, designs[cheaper], designs[costlier], TRIAL_DEFENDER_COUNT
            )
            total_losses = costlier_losses + cheaper_losses
            self._add_probabilities(
                [
                    DuelProbability(cheaper, costlier, 1, costlier_losses / total_losses),
                    DuelProbability(costlier, cheaper, 1, cheaper_losses / total_losses),
                ]
            )
        return self._by_matchup[attacker, defender, 1]

    def get_capture_probability(self, attacker: str, station_count: int) -> float:
        """Return the probability that one ship of class `attacker` destroys all `station_count` stations."""
        station = self._config.ship_classes.station
        matchup = (attacker, station.name, station_count)
        if matchup not in self._by_matchup:
            design = self._config.ship_classes.designs[attacker]
            attacker_losses, station_losses = _measure_losses(self._config, design, station, station_count)
            captures = station_losses / station_count
            self._add_probabilities([DuelProbability(*matchup, captures / (captures + attacker_losses))])
        return self._by_matchup[matchup]

    def _add_probabilities(self, probabilities: Iterable[DuelProbability]) -> None:
        for entry in probabilities:
            self.probabilities.append(entry)
            self._by_matchup[entry.attacker, entry.defender, entry.defender_count] = entry.probability


def build_duel_tables(config: CampaignConfig, progress: Progress | None = None) -> DuelTables:
    """Create the tables. Up to `MAX_PRECOMPUTED_CLASSES` classes they are complete, so no turn loads the engine."""
    tables = DuelTables(config)
    if len(config.ship_classes.designs) > MAX_PRECOMPUTED_CLASSES:
        return tables
    names = [design.name for design in config.ship_classes.mobile_designs]
    station_counts = range(1, config.max_station_count + 1)
    measurements = [partial(tables.get_kill_probability, *pair) for pair in combinations(names, 2)]
    measurements += [partial(tables.get_capture_probability, *pair) for pair in product(names, station_counts)]
    for done_count, measure_probability in enumerate(measurements, 1):
        measure_probability()
        if progress is not None:
            progress(done_count, len(measurements))
    return tables


def _measure_losses(
    config: CampaignConfig, attacker: ShipDesign, defender: ShipDesign, defender_count: int
) -> tuple[float, float]:
    """Return each side's total hull loss, in ships, when `defender_count` ships meet attackers of equal cost."""
    equal_cost_count = round(defender_count * defender.cost / max(attacker.cost, 1e-9))
    attacker_count = max(min(equal_cost_count, MAX_TRIAL_ATTACKER_COUNT), 1)
    attackers = Combatant(None, "trial", config.ship_classes.create_ships(attacker.name, attacker_count), ())
    defenders = Combatant(None, "trial", config.ship_classes.create_ships(defender.name, defender_count), ())
    attacker_losses = PRIOR_LOSSES
    defender_losses = PRIOR_LOSSES
    for outcome in run_trials(config, attackers, defenders, range(TRIAL_COUNT)):
        attacker_losses += attacker_count - sum(ship.hull for ship in outcome.survivors[0]) / attacker.hull
        defender_losses += defender_count - sum(ship.hull for ship in outcome.survivors[1]) / defender.hull
    return attacker_losses, defender_losses


def resolve_quick_fight(
    config: CampaignConfig, tables: DuelTables, attacker: Combatant, defender: Combatant, seed: int
) -> FightOutcome:
    """Resolve a fight without the engine.

    The weakest mobile ships of the two sides duel until one side has none. Then each attacker in turn either destroys
    all the stations or is destroyed.
    """
    rng = Random(seed)
    designs = config.ship_classes.designs
    station = config.ship_classes.station
    attackers = _queue_mobile_ships(config.ship_classes, attacker.ships)
    defenders = _queue_mobile_ships(config.ship_classes, defender.ships)
    stations = tuple(ship for ship in defender.ships if ship.kind == station.name)
    destroyed_by_attacker: dict[str, float] = defaultdict(float)
    destroyed_by_defender: dict[str, float] = defaultdict(float)
    while attackers and defenders:
        if rng.random() < tables.get_kill_probability(attackers[0].kind, defenders[0].kind):
            destroyed_by_attacker[attackers[0].kind] += designs[defenders.popleft().kind].cost
        else:
            destroyed_by_defender[defenders[0].kind] += designs[attackers.popleft().kind].cost
    while attackers and stations:
        if rng.random() < tables.get_capture_probability(attackers[0].kind, len(stations)):
            destroyed_by_attacker[attackers[0].kind] += station.cost * len(stations)
            stations = ()
        else:
            destroyed_by_defender[station.name] += designs[attackers.popleft().kind].cost
    return FightOutcome(
        attacker_won=bool(attackers),
        survivors=(tuple(attackers), (*defenders, *stations)),
        destroyed_costs=(destroyed_by_attacker, destroyed_by_defender),
        digest=None,
    )


def _queue_mobile_ships(ship_classes: ShipClassTable, ships: CampaignShips) -> deque[CampaignShip]:
    """Return the ships that are not stations, weakest first."""
    mobile_ships = [ship for ship in ships if ship.kind != ship_classes.station.name]
    return deque(sorted(mobile_ships, key=lambda ship: ship_classes.compute_lanchester_strength([ship])))
