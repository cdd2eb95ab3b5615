"""Resolve an attack on a hex: one fight against each force there, and then the capture of its world."""

from collections import Counter
from typing import NamedTuple, Protocol

from fleetsim.campaign.context import CampaignContext
from fleetsim.campaign.hex_grid import Hex, compute_distance, format_hex, get_hexes_within, get_neighbors
from fleetsim.campaign.history import Combatant, FightRecord
from fleetsim.campaign.rules.visibility import FORCE_SIGHT_RADIUS, observe_hexes, observe_world
from fleetsim.campaign.ship_classes import CampaignShips, format_ships
from fleetsim.campaign.state import ForceState, WorldState

FIGHT_SEED_BITS = 48


class FightOutcome(NamedTuple):
    """The result of one fight. Each pair has the attacker's value first."""

    attacker_won: bool
    survivors: tuple[CampaignShips, CampaignShips]  # including the ships that fled
    destroyed_costs: tuple[dict[str, float], dict[str, float]]  # of enemy ships, by the class that destroyed them
    digest: str | None  # of the battle, or None for a quick fight


class FightResolver(Protocol):
    """A function that decides a fight, by simulation or from duel tables."""

    def __call__(self, attacker: Combatant, defender: Combatant, seed: int, /) -> FightOutcome:
        """Return the outcome, without modifying the campaign's state."""


def attack_hex(context: CampaignContext, force: ForceState, position: Hex, resolver: FightResolver) -> None:
    """Attack each force at `position`, strongest first and with any stations, and move in if all are beaten."""
    world = context.worlds_by_hex.get(position)
    while position in context.forces_by_hex or (world and world.stations):
        defending_force = max(
            context.forces_by_hex.get(position, ()),
            key=lambda candidate: context.ship_classes.compute_lanchester_strength(candidate.ships),
            default=None,
        )
        if not _resolve_fight(context, force, defending_force, position, resolver):
            if world is not None:
                observe_world(context, force.side, world)
            return
    speeds = context.ship_classes.compute_speeds(force.ships)
    if speeds[context.terrain_map[position]]:  # 0 if it lost a carrier that it needs for this terrain
        context.move_force(force, position)
        if world is not None:
            _capture_world(context, force.side, world)
        observe_hexes(context, force.side, get_hexes_within(position, FORCE_SIGHT_RADIUS))


def _resolve_fight(
    context: CampaignContext,
    attacking_force: ForceState,
    defending_force: ForceState | None,
    position: Hex,
    resolver: FightResolver,
) -> bool:
    """Resolve, record and apply one fight. Return whether the attacker won and still has ships."""
    world = context.worlds_by_hex.get(position)
    attacker = Combatant(attacking_force.side, attacking_force.name, attacking_force.ships, left=())
    defender = _build_defender(defending_force, world)
    seed = context.create_rng("fight", len(context.record.fights)).getrandbits(FIGHT_SEED_BITS)
    outcome = resolver(attacker, defender, seed)
    attacker_survivors, defender_survivors = outcome.survivors
    fight = FightRecord(
        turn=context.record.number,
        at=position,
        attacker=attacker._replace(left=attacker_survivors),
        defender=defender._replace(left=defender_survivors),
        won=outcome.attacker_won,
        seed=seed,
        digest=outcome.digest,
    )
    _record_fight(context, fight, outcome)
    _apply_survivors(context, attacking_force, attacker_survivors)
    station_class = context.ship_classes.station.name
    if world is not None:
        world.stations = tuple(ship for ship in defender_survivors if ship.kind == station_class)
        context.record_ownership(world)
    if defending_force is not None:
        mobile_survivors = tuple(ship for ship in defender_survivors if ship.kind != station_class)
        _apply_survivors(context, defending_force, mobile_survivors)
        if outcome.attacker_won and defending_force.ships:
            _retreat_force(context, defending_force, attacking_force.position)
    return outcome.attacker_won and bool(attacking_force.ships)


def _build_defender(force: ForceState | None, world: WorldState | None) -> Combatant:
    if force is not None:
        return Combatant(force.side, force.name, force.ships + (world.stations if world else ()), left=())
    assert world is not None
    return Combatant(world.owner, world.name, world.stations, left=())


def _record_fight(context: CampaignContext, fight: FightRecord, outcome: FightOutcome) -> None:
    """Add the fight to the turn's record, and to each side's statistics and news."""
    context.record.fights.append(fight)
    context.state.battle_count += 1
    for combatant, destroyed_costs in zip((fight.attacker, fight.defender), outcome.destroyed_costs, strict=True):
        if combatant.side is None:
            continue
        losses = Counter(ship.kind for ship in combatant.ships) - Counter(ship.kind for ship in combatant.left)
        for class_name, lost_count in losses.items():
            context.get_class_stats(combatant.side, class_name).lost_count += lost_count
        for class_name, cost in destroyed_costs.items():
            context.get_class_stats(combatant.side, class_name).cost_destroyed += cost
        side = context.state.sides[combatant.side]
        side.fight_count += 1
        context.add_news(combatant.side, _format_fight_news(context, fight, combatant, side.fight_count))


def _format_fight_news(context: CampaignContext, fight: FightRecord, combatant: Combatant, fight_number: int) -> str:
    """Describe the fight from the perspective of `combatant`."""
    if combatant is fight.attacker:
        opponent = fight.defender
        verb = "beat" if fight.won else "failed against"
    else:
        opponent = fight.attacker
        verb = "lost to" if fight.won else "held off"
    opponent_name = "a free world" if opponent.side is None else context.config.side_names[opponent.side]
    location = context.worlds_by_hex[fight.at].name if fight.at in context.worlds_by_hex else format_hex(fight.at)
    return (
        f"Fight {fight_number}, at {location}: {combatant.name} ({format_ships(combatant.ships)}) {verb} "
        f"{opponent_name} ({format_ships(opponent.ships)}). "
        f"Left: {format_ships(combatant.left)}, against {format_ships(opponent.left)}."
    )


def _apply_survivors(context: CampaignContext, force: ForceState, survivors: CampaignShips) -> None:
    """Set the force's ships to `survivors`, except small craft that have lost their berths in impassable terrain."""
    remaining_ships = context.ship_classes.filter_passable(survivors, context.terrain_map[force.position])
    if stranded_ships := tuple((Counter(survivors) - Counter(remaining_ships)).elements()):
        context.record_losses(force.side, stranded_ships)
        context.add_news(force.side, f"{force.name} lost {format_ships(stranded_ships)} that had no berth.")
    context.set_ships(force, remaining_ships)


def _retreat_force(context: CampaignContext, force: ForceState, attacker_position: Hex) -> None:
    """Move a beaten force to the free adjacent hex farthest from the attacker, or destroy it if there is none."""
    speeds = context.ship_classes.compute_speeds(force.ships)
    free_hexes = [
        position
        for position in get_neighbors(force.position)
        if position in context.terrain_map
        and speeds[context.terrain_map[position]]
        and not context.is_blocked(position, force.side)
    ]
    if free_hexes:
        context.move_force(force, max(free_hexes, key=lambda position: compute_distance(position, attacker_position)))
        observe_hexes(context, force.side, get_hexes_within(force.position, FORCE_SIGHT_RADIUS))
        force.order = None
        context.add_news(force.side, f"{force.name} fell back to {format_hex(force.position)}, and has no orders.")
    else:
        context.record_losses(force.side, force.ships)
        context.add_news(force.side, f"{force.name} had nowhere to flee to, and was lost.")
        context.set_ships(force, ())


def _capture_world(context: CampaignContext, side_index: int, world: WorldState) -> None:
    """Transfer `world` to the side, cancel its build and give it one station."""
    previous_owner = world.owner
    world.owner = side_index
    world.job = None
    world.repeat_class = None
    world.stations = context.create_ships(side_index, context.ship_classes.station.name, 1)
    context.record_ownership(world)
    context.add_news(side_index, f"You took {world.name}.")
    if previous_owner is not None:
        context.add_news(previous_owner, f"{context.config.side_names[side_index]} took {world.name}.")
        observe_world(context, previous_owner, world)
