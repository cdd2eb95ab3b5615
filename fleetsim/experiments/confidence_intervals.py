"""Confidence intervals and significance tests for win rates."""

import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike, NDArray

SIGNIFICANCE_LEVEL = 0.05
Z_95 = NormalDist().inv_cdf(1 - SIGNIFICANCE_LEVEL / 2)

type ConfidenceInterval = tuple[float, float]


def compute_wilson_interval(successes: float, trials: float, z: float = Z_95) -> ConfidenceInterval:
    """Return the Wilson score interval of a rate. Unlike the normal approximation, it is valid near 0 and 1."""
    center = (successes + z * z / 2) / (trials + z * z)
    half_width = float(compute_wilson_width(successes, trials, z)) / 2
    low = center - half_width if successes else 0.0
    high = center + half_width if successes < trials else 1.0
    return low, high


def compute_wilson_width(successes: ArrayLike, trials: ArrayLike, z: float = Z_95) -> NDArray[np.float64]:
    """Return the full width of the Wilson score interval, elementwise."""
    success_counts = np.asarray(successes, float)
    trial_counts = np.asarray(trials, float)
    variance = success_counts * (trial_counts - success_counts) / trial_counts
    return np.asarray(2 * z * np.sqrt(variance + z * z / 4) / (trial_counts + z * z))


def is_significant_majority(successes: float, trials: float) -> bool:
    """Return whether the rate's 95% interval is entirely above 0.5."""
    return compute_wilson_interval(successes, trials)[0] > 0.5


def compute_newcombe_interval(
    successes: int, trials: int, other_successes: int, other_trials: int
) -> ConfidenceInterval:
    """Return Newcombe's 95% interval for the first rate minus the other."""
    rate = successes / trials
    other_rate = other_successes / other_trials
    low, high = compute_wilson_interval(successes, trials)
    other_low, other_high = compute_wilson_interval(other_successes, other_trials)
    difference = rate - other_rate
    return (
        difference - math.hypot(rate - low, other_high - other_rate),
        difference + math.hypot(high - rate, other_rate - other_low),
    )


def compute_p_value(successes: int, trials: int, other_successes: int, other_trials: int) -> float:
    """Return the two-sided p-value of the hypothesis that two rates are equal, by a z-test with Yates's correction."""
    pooled_rate = (successes + other_successes) / (trials + other_trials)
    inverse_size = 1 / trials + 1 / other_trials
    excess = abs(successes / trials - other_successes / other_trials) - inverse_size / 2
    return math.erfc(excess / math.sqrt(2 * pooled_rate * (1 - pooled_rate) * inverse_size)) if excess > 0 else 1.0


def find_significant_indices(p_values: Sequence[float]) -> set[int]:
    """Return the indices that Holm's method rejects. The chance that any of them is a false positive is at most 5%."""
    significant_indices = set[int]()
    for index in sorted(range(len(p_values)), key=p_values.__getitem__):
        if p_values[index] > SIGNIFICANCE_LEVEL / (len(p_values) - len(significant_indices)):
            break
        significant_indices.add(index)
    return significant_indices
