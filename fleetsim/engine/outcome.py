"""What is kept of a finished battle: its outcome, its digest and each squadron's totals."""

import numpy as np

from fleetsim.constants import ShipStatus
from fleetsim.engine.jit import kernel
from fleetsim.engine.rng import hash_combine
from fleetsim.engine.ship import Ship, ShipStats
from fleetsim.engine.spatial.packing import save_lane
from fleetsim.engine.state import State
from fleetsim.engine.structs import Struct, StructArray


class Outcome(Struct):
    """One battle of a batch. The caller sets `seed`."""

    seed: np.uint64
    winner: int  # `NO_INDEX` for a draw
    ending: int  # an `EndingKind`
    ticks: int
    ship_ticks: int
    digest: np.uint64


class SquadronTotals(Struct):
    """Sums over a squadron's ships. Results and CSV columns use these field names."""

    survivors: int  # on the field or yet to arrive
    fled: int
    hull: float  # of the survivors
    shots: int
    hits: int
    intercepts: int
    kills: int
    collisions: int
    damage_dealt: float
    damage_taken: float
    hull_on_field: float


@kernel
def store_outcome(state: State, outcome: Outcome, totals: StructArray[SquadronTotals]) -> None:
    """Write the finished battle to `outcome`, and add its ships to `totals`, which has a row for each squadron."""
    battle = state.battle
    outcome.winner = battle.winner
    outcome.ending = battle.ending
    outcome.ticks = battle.tick
    outcome.ship_ticks = battle.ship_ticks
    digest = np.uint64(0)
    for value in (battle.tick, battle.ending, battle.winner + 1):
        digest = hash_combine(digest, np.uint64(value))
    for ship in state.ships:
        if ship.status == ShipStatus.ALIVE:
            save_lane(state, ship)
        _add_ship(totals[ship.squadron_id], ship, state.stats[ship.id])
        digest = _hash_ship(digest, ship, state.snapshots[ship.id].shield, state.stats[ship.id])
    outcome.digest = digest


@kernel
def _add_ship(totals: SquadronTotals, ship: Ship, stats: ShipStats) -> None:
    survives = ship.status in (ShipStatus.ALIVE, ShipStatus.DUE)
    totals.survivors += survives
    totals.fled += ship.status == ShipStatus.FLED
    totals.hull += ship.hull if survives else 0.0
    totals.hull_on_field += ship.hull if ship.status == ShipStatus.ALIVE else 0.0
    totals.shots += stats.shots
    totals.hits += stats.hits
    totals.intercepts += stats.intercepts
    totals.kills += stats.kills
    totals.collisions += stats.collisions
    totals.damage_dealt += stats.damage_dealt
    totals.damage_taken += stats.damage_taken


@kernel
def _hash_ship(digest: np.uint64, ship: Ship, shield: float, stats: ShipStats) -> np.uint64:
    position = ship.position
    for value in (position.real, position.imag, ship.hull, shield, stats.damage_dealt, stats.damage_taken):
        digest = hash_combine(digest, np.float64(value + 0.0).view(np.uint64))  # the sum makes -0.0 positive
    digest = hash_combine(digest, np.uint64(ship.status))
    for count in (stats.shots, stats.hits, stats.kills, stats.collisions, stats.departure_tick + 1):
        digest = hash_combine(digest, np.uint64(count))
    return digest
