"""The validated inputs of a tuning, and their fingerprints."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from fleetsim import limits
from fleetsim.config.fleet import Fleet
from fleetsim.config.loader import FleetSource
from fleetsim.config.matchup import Matchup
from fleetsim.errors import InputError
from fleetsim.experiments.defaults import DEFAULT_TUNE_BATTLES
from fleetsim.experiments.matchup_factory import MatchupFactory
from fleetsim.experiments.options import ExperimentOptions
from fleetsim.version import RULES

MIN_BATTLES = 100
MIN_BATTLES_PER_OPPONENT = 20


@dataclass(frozen=True)
class TuningRequest:
    """All the inputs that determine a tuning's result."""

    matchups: tuple[Matchup, ...]  # of the fleet, against each opponent
    self_play: bool
    freeze: tuple[str, ...]
    budget: int  # in battles
    seed: int

    @classmethod
    def from_arguments(
        cls,
        fleet: Fleet,
        against: FleetSource | Sequence[FleetSource],
        freeze: Sequence[str],
        factory: MatchupFactory,
        options: ExperimentOptions,
    ) -> Self:
        """Validate the arguments of `tune`, and load the opponents."""
        given_opponents = against if isinstance(against, Sequence) and not isinstance(against, str) else [against]
        if len(given_opponents) > limits.MAX_ROUND_ROBIN_ENTRIES:
            raise InputError(
                f"there are {len(given_opponents):,} opponents; the limit is {limits.MAX_ROUND_ROBIN_ENTRIES}"
            )
        opponents = given_opponents or [fleet]
        min_battles = max(MIN_BATTLES, MIN_BATTLES_PER_OPPONENT * len(opponents))
        return cls(
            matchups=tuple(factory.build_matchup(fleet, opponent) for opponent in opponents),
            self_play=not given_opponents,
            freeze=(freeze,) if isinstance(freeze, str) else tuple(freeze),
            budget=options.validate_battles(DEFAULT_TUNE_BATTLES, min_battles),
            seed=options.validate_seed(),
        )

    @property
    def fleet(self) -> Fleet:
        """The fleet to tune."""
        return self.matchups[0].fleets[0]

    @property
    def opponents(self) -> list[Fleet]:
        """The opponents. In self-play, the only one is the original fleet."""
        return [matchup.fleets[1] for matchup in self.matchups]

    def compute_matchup_fingerprint(self) -> str:
        """Hash the fleet, the opponents in any order, the scenario and `max_ticks`, but no option of the search.

        Tuned files store the result, so the hashed JSON must not change.
        """
        matchups = sorted(json.dumps(matchup.to_dict(), sort_keys=True) for matchup in self.matchups)
        return hashlib.blake2b(json.dumps([matchups, self.self_play]).encode(), digest_size=8).hexdigest()

    def get_checkpoint_path(self, output_path: Path, rules: int = RULES) -> Path:
        """Return a path beside `output_path`, named by a hash of the request and `rules`, so that no other run uses it.

        The hashed JSON is part of the checkpoint format.
        """
        matchups = [matchup.to_dict() for matchup in self.matchups]
        inputs = [matchups, self.self_play, self.freeze, self.budget, self.seed, rules]
        fingerprint = hashlib.blake2b(json.dumps(inputs).encode(), digest_size=6).hexdigest()
        return output_path.with_name(f"{output_path.stem[:50]}.{fingerprint}.checkpoint")
