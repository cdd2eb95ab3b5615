"""The base class of every experiment's result, and `Odds`, the result of one pairing."""

from dataclasses import asdict, dataclass, field
from typing import Any

from fleetsim.experiments.confidence_intervals import ConfidenceInterval
from fleetsim.result import convert_tuples_to_lists
from fleetsim.version import RULES, VERSION


@dataclass(frozen=True, kw_only=True)
class ExperimentResult:
    """The fields that every experiment's result has.

    Attributes:
        seed: The seed from which each battle's seed was derived.
        battles: The number of battles counted.
        ship_ticks: The work done: the ships on the field, summed over all ticks.
        wall_seconds: The elapsed time, without loading the engine or starting a cluster.
        version: The version of fleetsim.
        rules: The version of the rules.
    """

    seed: int
    battles: int
    ship_ticks: int
    wall_seconds: float = field(compare=False)
    version: str = VERSION
    rules: int = RULES

    def to_dict(self) -> dict[str, Any]:
        """Convert the result to JSON-compatible data.

        Returns:
            Each field by name, with lists for tuples and dicts for nested results.
        """
        return convert_tuples_to_lists(asdict(self))


@dataclass(frozen=True)
class NotableBattle:
    """One battle of a pairing, which `simulate` reproduces from its seed.

    Attributes:
        seed: The battle's seed.
        winner: The winning fleet's name, or None for a draw.
        margin: The share of its strength that the first fleet has left, minus the second's.
    """

    seed: int
    winner: str | None
    margin: float


@dataclass(frozen=True)
class ClassLosses:
    """The losses of one ship class on one side.

    Attributes:
        ship: The class's name.
        ships: The number of its ships in each battle.
        destroyed: The mean number destroyed.
        fled: The mean number that fled.
    """

    ship: str
    ships: int
    destroyed: float
    fled: float


@dataclass(frozen=True, kw_only=True)
class Odds(ExperimentResult):
    """The statistics of many battles between two fleets, with the fields of `ExperimentResult`.

    Attributes:
        names: Each fleet's name.
        costs: Each fleet's cost.
        wins: Each fleet's number of wins.
        draws: The number of draws.
        win_rate: The first fleet's wins, as a share of the battles.
        interval: The 95% Wilson interval of `win_rate`.
        score: The first fleet's win rate, with a draw as half a win.
        margin: The mean share of its strength that the first fleet has left, minus the second's.
        losses: For each fleet, the mean losses of each ship class.
        typical: The battle with the median margin among those with the most frequent outcome.
        closest: The battle that left the lowest total strength.
        upset: The win with the widest margin by the fleet with fewer wins, or None if it has no win.
    """

    names: tuple[str, str]
    costs: tuple[float, float]
    wins: tuple[int, int]
    draws: int
    win_rate: float
    interval: ConfidenceInterval
    score: float
    margin: float
    losses: tuple[tuple[ClassLosses, ...], tuple[ClassLosses, ...]]
    typical: NotableBattle
    closest: NotableBattle
    upset: NotableBattle | None
