"""The search space. Each parameter is encoded as steps from its original value, so that all have a similar scale."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import median_low
from typing import override

from fleetsim.config.definitions import MAX_WEIGHT, Profile, TuningRange
from fleetsim.config.fields import FrozenDict
from fleetsim.config.fleet import Fleet
from fleetsim.errors import Fault, InputError
from fleetsim.names import format_suggestion, normalize_name

WEIGHT_STEP = 0.8  # in the logarithm of a weight's magnitude
NEW_WEIGHT_STEP = 0.5  # smaller, or the many new conditions together would dominate the original weights
MAX_LOG_WEIGHT_GROWTH = 5.0  # above the original. A weight this large already dominates the others
NORMALIZED_MAX_WEIGHT = 10
FLIGHT_STEP = 0.3  # as a share of a setting's range

type ParameterOverrides = Mapping[TunableParameter, float]  # values that replace the original fleet's


@dataclass(frozen=True, eq=False)
class TunableParameter(ABC):
    """A weight or a flight setting of one profile. Instances are hashed by identity."""

    profile_name: str
    key: str  # a term, or a setting's name
    original_value: float

    @property
    @abstractmethod
    def neutral_value(self) -> float:
        """The value that pruning or ablation gives it."""

    @property
    @abstractmethod
    def freeze_groups(self) -> list[str]:
        """The `freeze` patterns that match it, without a profile's name."""

    @abstractmethod
    def decode_value(self, steps: float) -> float:
        """Return the value at `steps` from the original, rounded as in the output file so that it is what is tested."""

    def estimate_influence(self, value: float) -> float:
        """Return how likely `value` is to change a ship's behavior, from 0 to 1.

        It is a prior, not a measurement. It orders the parameters for pruning and for the holdout test.
        """
        return 1.0


@dataclass(frozen=True, eq=False)
class WeightParameter(TunableParameter):
    """A term's weight. Steps are additive near 0, so that it can change sign, and multiplicative beyond `scale`."""

    scale: float
    is_listed: bool  # whether the original profile has the term
    is_term_variable: bool  # whether the term differed between enemies in the probe battles

    @property
    @override
    def neutral_value(self) -> float:
        return 0.0

    @property
    @override
    def freeze_groups(self) -> list[str]:
        return ["weights", self.key, f"weights.{self.key}", *([] if self.is_listed else ["new"])]

    @override
    def decode_value(self, steps: float) -> float:
        origin = math.asinh(self.original_value / self.scale)
        position = origin + steps * (WEIGHT_STEP if self.is_listed else NEW_WEIGHT_STEP)
        magnitude = self.scale * math.sinh(min(abs(position), abs(origin) + MAX_LOG_WEIGHT_GROWTH))
        return _round_to_two_digits(math.copysign(min(magnitude, MAX_WEIGHT), position))

    @override
    def estimate_influence(self, value: float) -> float:
        return min(abs(value) / self.scale, 1.0) * self.is_term_variable


@dataclass(frozen=True, eq=False)
class FlightParameter(TunableParameter):
    """A profile's setting other than a weight."""

    tuning_range: TuningRange

    @property
    @override
    def neutral_value(self) -> float:
        return self.original_value

    @property
    @override
    def freeze_groups(self) -> list[str]:
        return ["flight", self.key]

    @override
    def decode_value(self, steps: float) -> float:
        low = self.tuning_range.low
        high = self.tuning_range.high
        range_share = min(max(steps * FLIGHT_STEP, -1), 1)
        origin = min(max(self.original_value, low), high)
        if self.tuning_range.is_logarithmic:
            value = origin * (high / low) ** range_share
        else:
            value = origin + (high - low) * range_share
        value = round(_round_to_two_digits(min(max(value, low), high)), 2)
        return round(value) if isinstance(self.original_value, int) else value


def _round_to_two_digits(value: float) -> float:
    return float(f"{value:.2g}")


def create_parameters(
    profile_name: str, profile: Profile, deviations: Mapping[str, float]
) -> Iterator[TunableParameter]:
    """Yield a weight for each term in `deviations`, and then the profile's tunable settings.

    `deviations` has each term's standard deviation between enemies, for the profile's terms and for new ones.
    """
    effects = [effect for term, weight in profile.weights.items() if (effect := abs(weight) * deviations[term])]
    median_effect = median_low(effects or [1.0])
    for term, deviation in deviations.items():
        yield WeightParameter(
            profile_name,
            term,
            original_value=profile.weights.get(term, 0.0),
            scale=max(median_effect / (deviation or 1.0), 1e-30),
            is_listed=term in profile.weights,
            is_term_variable=deviation > 0,
        )
    unused_key = "standoff" if profile.standoff is None else "standoff_share"  # `standoff` overrides `standoff_share`
    for key, field in Profile.model_fields.items():
        tuning_range = next((item for item in field.metadata if isinstance(item, TuningRange)), None)
        if tuning_range is None or key == unused_key:
            continue
        if tuning_range.required_setting is None or getattr(profile, tuning_range.required_setting):
            yield FlightParameter(profile_name, key, getattr(profile, key), tuning_range)


def filter_unfrozen(
    parameters: Sequence[TunableParameter], patterns: Iterable[str], extra_labels: Iterable[str]
) -> list[TunableParameter]:
    """Return the parameters that no `freeze` pattern matches.

    Raise `InputError` for a pattern that matches none, unless it is in `extra_labels`.
    """
    labels_by_parameter = {parameter: _get_freeze_labels(parameter) for parameter in parameters}
    valid_labels = {
        _normalize_label(label): label for labels in [*labels_by_parameter.values(), extra_labels] for label in labels
    }
    frozen_labels = set()
    for pattern in patterns:
        label = _normalize_label(pattern).removeprefix("profiles.")
        if label not in valid_labels:
            raise InputError(
                Fault(f"there is no '{pattern}'{format_suggestion(pattern, valid_labels.values())}", "freeze")
            )
        frozen_labels.add(label)
    return [
        parameter
        for parameter, labels in labels_by_parameter.items()
        if frozen_labels.isdisjoint(map(_normalize_label, labels))
    ]


def _get_freeze_labels(parameter: TunableParameter) -> list[str]:
    groups = parameter.freeze_groups
    return [parameter.profile_name, *groups, *(f"{parameter.profile_name}.{group}" for group in groups)]


def _normalize_label(label: str) -> str:
    return "".join(normalize_name(label).replace('"', "").split())


def rescale_weights(
    fleet: Fleet, overrides: ParameterOverrides, *, normalize_unanchored: bool = False
) -> ParameterOverrides:
    """Scale each profile's weights, of which only the ratios matter, so that its anchor has its original value.

    The anchor is the most influential original weight that has kept its sign. If a profile has none,
    `normalize_unanchored` scales its largest weight to `NORMALIZED_MAX_WEIGHT`.
    """
    values = dict(overrides)
    for name, profile in fleet.profiles.items():
        weights = [
            parameter
            for parameter in values
            if isinstance(parameter, WeightParameter) and parameter.profile_name == name
        ]
        max_magnitude = max((abs(values[weight]) for weight in weights), default=0)
        has_frozen_weight = not profile.weights.keys() <= {weight.key for weight in weights}
        if not max_magnitude or has_frozen_weight:  # a frozen weight fixes the scale
            continue
        if anchors := [weight for weight in weights if values[weight] * weight.original_value > 0]:
            anchor = max(anchors, key=lambda weight: abs(values[weight]) / weight.scale)
            factor = min(anchor.original_value / values[anchor], MAX_WEIGHT / max_magnitude)
        else:
            factor = NORMALIZED_MAX_WEIGHT / max_magnitude if normalize_unanchored else 1.0
        values |= {weight: _round_to_two_digits(factor * values[weight]) for weight in weights}
    return values


def apply_overrides(fleet: Fleet, overrides: ParameterOverrides) -> Fleet:
    """Return a copy of `fleet` with the values of `overrides` in its profiles."""
    weights = {name: dict(profile.weights) for name, profile in fleet.profiles.items()}
    settings: dict[str, dict[str, float]] = {name: {} for name in fleet.profiles}
    for parameter, value in overrides.items():
        tables = weights if isinstance(parameter, WeightParameter) else settings
        tables[parameter.profile_name][parameter.key] = value
    profiles = {
        name: profile.model_copy(update={**settings[name], "weights": FrozenDict(weights[name])})
        for name, profile in fleet.profiles.items()
    }
    return fleet.model_copy(update={"profiles": FrozenDict(profiles)})
