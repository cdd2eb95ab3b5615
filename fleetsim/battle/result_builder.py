"""Converts the engine's final arrays to a `Result`."""

from dataclasses import fields
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from fleetsim.battle.indexing import BattleIndex
from fleetsim.constants import NO_INDEX, TICKS_PER_SECOND, EndingKind, ShipStatus
from fleetsim.engine.driver import Driver
from fleetsim.engine.model import Model
from fleetsim.engine.outcome import Outcome, SquadronTotals
from fleetsim.engine.ship import ShipStats
from fleetsim.engine.state import State
from fleetsim.engine.structs import StructArray
from fleetsim.result import Ending, Result, ShipResult, SideResult
from fleetsim.version import RULES, VERSION

SIDE_TOTAL_NAMES = tuple(field.name for field in fields(SideResult) if field.name in (SquadronTotals.dtype.names or ()))
_SHIP_TOTAL_NAMES = [field.name for field in fields(ShipResult) if field.name in (ShipStats.dtype.names or ())]
_STATUS_NAMES = {status.value: status.name.lower() for status in ShipStatus}


def build_result(index: BattleIndex, driver: Driver) -> Result:
    """Return the result of a driver that has finished one battle."""
    outcome = driver.outcomes[0]
    seed, ticks, ship_ticks = (int(driver.outcomes[name][0]) for name in ("seed", "ticks", "ship_ticks"))
    names = index.matchup.side_names
    totals = {name: column[0].tolist() for name, column in sum_side_totals(driver.model, driver.totals).items()}
    winner = get_winner(outcome)
    return Result(
        seed=seed,
        winner=None if winner is None else names[winner],
        winner_index=winner,
        winners=tuple(side for side, team in enumerate(index.teams) if team == winner),
        ending=get_ending(outcome),
        ticks=ticks,
        duration=ticks / TICKS_PER_SECOND,
        ship_ticks=ship_ticks,
        digest=format_digest(outcome),
        version=VERSION,
        rules=RULES,
        sides=tuple(
            SideResult(names[side], fleet.ship_count, **{name: column[side] for name, column in totals.items()})
            for side, fleet in enumerate(index.matchup.combined_fleets)
        ),
        ships=_build_ship_results(index, driver.state),
    )


def get_winner(outcome: Outcome) -> int | None:
    """Return the first side of the winning team, or `None` for a draw."""
    return None if outcome.winner == NO_INDEX else int(outcome.winner)


def get_ending(outcome: Outcome) -> Ending:
    """Return the public name of the outcome's ending."""
    return cast("Ending", EndingKind(outcome.ending).name.lower())


def format_digest(outcome: Outcome) -> str:
    """Return the outcome's digest as 16 hexadecimal digits."""
    return f"{int(outcome.digest):016x}"


def sum_side_totals(model: Model, totals: StructArray[SquadronTotals]) -> dict[str, NDArray[Any]]:
    """Return a [battle, side] array for each of `SIDE_TOTAL_NAMES`."""
    sides = model.squadrons["side"]
    first_squadrons = sides.searchsorted(np.arange(len(model.sides)))
    return {
        name: np.add.reduceat(totals[name].reshape(-1, len(sides)), first_squadrons, axis=1)
        for name in SIDE_TOTAL_NAMES
    }


def _build_ship_results(index: BattleIndex, state: State) -> tuple[ShipResult, ...]:
    ships = state.ships
    specs = [index.squadrons[squadron_id].spec for squadron_id in ships["squadron_id"].tolist()]
    columns = {
        "id": range(len(ships)),
        "name": [
            f"{squadron.spec.name}/{rank + 1}" for squadron in index.squadrons for rank in range(squadron.spec.count)
        ],
        "squadron": [spec.name for spec in specs],
        "ship": [spec.ship for spec in specs],
        "status": [_STATUS_NAMES[status] for status in ships["status"].tolist()],
        "x": ships["position"].real.tolist(),
        "y": ships["position"].imag.tolist(),
        "left_at": _to_optional_list(state.stats["departure_tick"]),
        "killed_by": _to_optional_list(state.stats["killer_id"]),
        **{name: ships[name].tolist() for name in ("side", "hull")},
        "shield": state.snapshots["shield"].tolist(),
        **{name: state.stats[name].tolist() for name in _SHIP_TOTAL_NAMES},
    }
    return tuple(map(ShipResult, *(columns[field.name] for field in fields(ShipResult)), strict=True))


def _to_optional_list(column: NDArray[np.int64]) -> list[int | None]:
    return [None if value == NO_INDEX else value for value in column.tolist()]
