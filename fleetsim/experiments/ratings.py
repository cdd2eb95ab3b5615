"""Bradley–Terry ratings of a round robin, and detection of the cycles that ratings cannot express."""

import math
from collections import deque
from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from fleetsim.experiments.confidence_intervals import Z_95, is_significant_majority
from fleetsim.experiments.head_to_head import HeadToHead

ELO_PER_LOG_ODDS = 400 / math.log(10)
PRIOR_DRAWS = 0.5  # added to each pairing, so that a fleet that never loses still has a finite rating
MAX_NEWTON_ITERATIONS = 200
CONVERGENCE_TOLERANCE = 1e-9  # in log-odds

type PairwiseMatrix = NDArray[np.float64]  # [entrant, opponent]


def build_pairwise_matrices(entrant_count: int, records: Sequence[HeadToHead]) -> tuple[PairwiseMatrix, PairwiseMatrix]:
    """Return the win rates and the sample sizes, from one record for each pair in `combinations` order."""
    win_rates = np.zeros((entrant_count, entrant_count))
    sample_sizes = np.zeros((entrant_count, entrant_count))
    for (first, second), record in zip(combinations(range(entrant_count), 2), records, strict=True):
        win_rates[first, second], win_rates[second, first] = record.win_rates
        sample_sizes[first, second] = record.sample_size
        sample_sizes[second, first] = record.sample_size
    return win_rates, sample_sizes


def fit_bradley_terry(
    win_rates: PairwiseMatrix, sample_sizes: PairwiseMatrix
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return ratings on the Elo scale, with a mean of 0, and the half-widths of their 95% intervals.

    A draw is half a win. Every pair counts equally: where the entrants form cycles, weighting by sample size would
    make the ratings depend on when each pair stopped.
    """
    is_pair = 1 - np.eye(len(win_rates))
    smoothed_sizes = sample_sizes + PRIOR_DRAWS
    scores = 0.5 + (win_rates - win_rates.T) / 2 * sample_sizes / smoothed_sizes
    ratings = np.zeros(len(scores))
    for _ in range(MAX_NEWTON_ITERATIONS):
        expected_scores = 1 / (1 + np.exp(ratings - ratings[:, None]))
        slopes = is_pair * expected_scores * (1 - expected_scores)
        inverse_hessian = np.linalg.pinv(_build_laplacian(slopes), rtol=1e-12, hermitian=True)
        step = inverse_hessian @ (scores - expected_scores).sum(axis=1)
        step_size = np.abs(step).max()
        ratings += step / max(step_size, 1)  # at most one unit, so that it cannot overshoot
        if step_size < CONVERGENCE_TOLERANCE:
            break
    # The sandwich estimator. A pair that was won every time still has the variance that its ratings predict.
    variances = np.maximum(slopes, is_pair * scores * (1 - scores)) / smoothed_sizes
    covariance = inverse_hessian @ _build_laplacian(variances) @ inverse_hessian
    return ELO_PER_LOG_ODDS * ratings, ELO_PER_LOG_ODDS * Z_95 * np.sqrt(np.diag(covariance))


def _build_laplacian(weights: PairwiseMatrix) -> PairwiseMatrix:
    return np.diag(weights.sum(axis=1)) - weights


def find_cycles(win_rates: PairwiseMatrix, sample_sizes: PairwiseMatrix) -> list[tuple[int, ...]]:
    """Return the shortest cycle through each edge of the graph of significant wins, shortest first."""
    entrants = range(len(win_rates))
    wins = win_rates * sample_sizes
    successors = [
        [
            loser
            for loser in entrants
            if winner != loser and is_significant_majority(wins[winner, loser], sample_sizes[winner, loser])
        ]
        for winner in entrants
    ]
    cycles = set()
    for winner in entrants:
        for loser in successors[winner]:
            if path := _find_shortest_path(successors, loser, winner):
                start_index = path.index(min(path))  # one rotation of each cycle, so that duplicates are equal
                cycles.add(path[start_index:] + path[:start_index])
    return sorted(cycles, key=lambda cycle: (len(cycle), cycle))


def _find_shortest_path(successors: list[list[int]], start: int, goal: int) -> tuple[int, ...] | None:
    """Return the nodes from `start` to `goal` by breadth-first search, or None if there is no path."""
    paths: dict[int, tuple[int, ...]] = {start: (start,)}
    queue = deque([start])
    while queue:
        node = queue.popleft()
        for successor in successors[node]:
            if successor not in paths:
                paths[successor] = (*paths[node], successor)
                queue.append(successor)
    return paths.get(goal)
