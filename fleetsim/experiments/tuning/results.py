"""The result types of `tune`."""

from dataclasses import dataclass, field
from typing import Any

from fleetsim.config.fleet import Fleet
from fleetsim.experiments.confidence_intervals import ConfidenceInterval
from fleetsim.experiments.results import ExperimentResult


@dataclass(frozen=True)
class Generation:
    """The results of one generation of the search, on the seeds that ranked its candidates.

    Attributes:
        battles: The number of battles so far.
        rival: The opponent's index in `against` or, in self-play, in the hall of fame.
        win_rate: The mean win rate of the candidates.
        best: The win rate of the best candidate.
    """

    battles: int
    rival: int
    win_rate: float
    best: float


@dataclass(frozen=True)
class OpponentResult:
    """The win rates against one opponent.

    Attributes:
        name: The opponent's name.
        before: The original fleet's win rate.
        before_interval: The 95% interval of `before`.
        after: The tuned fleet's win rate.
        interval: The 95% interval of `after`.
    """

    name: str
    before: float
    before_interval: ConfidenceInterval
    after: float
    interval: ConfidenceInterval


@dataclass(frozen=True)
class ParameterWorth:
    """The measured effect of a weight of the tuned fleet, or of a changed flight setting.

    Attributes:
        profile: The profile's name.
        key: The weight's term, or the setting's name.
        is_weight: Whether it is a weight.
        before: Its original value.
        after: Its tuned value.
        worth: The win rate that is lost without the weight, or with the setting's original value.
        interval: The 95% interval of `worth`.
        margin: The mean margin that is lost likewise.
    """

    profile: str
    key: str
    is_weight: bool
    before: float
    after: float
    worth: float
    interval: ConfidenceInterval
    margin: float


@dataclass(frozen=True)
class UnmeasuredParameter:
    """A weight or changed flight setting whose worth was not measured, because the budget had too few battles.

    Attributes:
        profile: The profile's name.
        key: The weight's term, or the setting's name.
        is_weight: Whether it is a weight.
        before: Its original value.
        after: Its tuned value.
    """

    profile: str
    key: str
    is_weight: bool
    before: float
    after: float


@dataclass(frozen=True)
class DroppedWeight:
    """An original weight that pruning removed, because it had no effect.

    Attributes:
        profile: The profile's name.
        key: The weight's term.
        before: Its original value.
    """

    profile: str
    key: str
    before: float


@dataclass(frozen=True, kw_only=True)
class Tuning(ExperimentResult):
    """A tuned fleet and its measurements, with the fields of `ExperimentResult`.

    `battles` counts the battles that selected the result. The win rates come from other, held-out battles.

    Attributes:
        name: The original fleet's name.
        improved: Whether the search found a significant gain. If not, `fleet` has the original values.
        before: The original fleet's win rate against all the opponents.
        before_interval: The 95% interval of `before`.
        after: The tuned fleet's win rate against all the opponents.
        interval: The 95% interval of `after`.
        test_battles: The number of battles behind each of `before` and `after`.
        all_battles: The number of all battles, including those for term scales, win rates and worths.
        rivals: The win rates against each opponent.
        worths: The measured effect of each weight and changed setting.
        unmeasured: The weights and changed settings that the budget did not cover.
        dropped: The original weights that were removed.
        generations: The progress of the search.
        self_play: Whether the opponents were earlier versions of the fleet.
        fleet: The tuned fleet.
        out: The path of the file written, if any.
    """

    name: str
    improved: bool
    before: float
    before_interval: ConfidenceInterval
    after: float
    interval: ConfidenceInterval
    test_battles: int
    all_battles: int
    rivals: tuple[OpponentResult, ...]
    worths: tuple[ParameterWorth, ...]
    unmeasured: tuple[UnmeasuredParameter, ...]
    dropped: tuple[DroppedWeight, ...]
    generations: tuple[Generation, ...] = field(repr=False)
    self_play: bool
    fleet: Fleet = field(repr=False)
    out: str | None = field(default=None, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """Convert the result to JSON-compatible data.

        Returns:
            Each field by name, with `fleet` in the form that `load_fleet` reads.
        """
        return super().to_dict() | {"fleet": self.fleet.to_dict()}
