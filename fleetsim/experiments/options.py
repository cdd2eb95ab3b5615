"""The keyword arguments that the experiments share."""

from dataclasses import dataclass

from fleetsim import limits
from fleetsim.arguments import Progress, StrPath, validate_float, validate_int
from fleetsim.config.catalog import CatalogSource
from fleetsim.config.scenario_loader import ScenarioSource
from fleetsim.errors import InputError


@dataclass(frozen=True, kw_only=True)
class ExperimentOptions:
    """An experiment's shared keyword arguments, as the caller gave them. `odds` documents each one.

    Only the two that `tune` lacks have defaults, so that an experiment cannot omit any other by accident.
    """

    battles: int | None
    seed: int
    max_ticks: int | None
    catalog: CatalogSource
    scenario: ScenarioSource
    workers: int | None
    cluster: str | None
    overwrite: bool
    progress: Progress | None
    precision: float | None = None
    csv: StrPath | None = None

    def validate_battles(self, default: int, minimum: int = 1) -> int:
        """Return `battles`, or `default` if it is None. Raise `InputError` if it is out of range."""
        return validate_int(default if self.battles is None else self.battles, "battles", minimum, limits.MAX_BATTLES)

    def validate_seed(self) -> int:
        """Return `seed`. Raise `InputError` if it is out of range."""
        return validate_int(self.seed, "seed", 0, limits.MAX_SEED)

    def validate_precision(self) -> float | None:
        """Return `precision`. Raise `InputError` if it is out of range, or appears to be a percentage."""
        if self.precision is not None and validate_float(self.precision, "precision", 0.0001, 100) >= 1:
            raise InputError(
                f"precision is a fraction; for {self.precision:g} percentage points, use {self.precision / 100:g}"
            )
        return self.precision
