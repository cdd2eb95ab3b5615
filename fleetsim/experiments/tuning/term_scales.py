"""Estimates each term's standard deviation between enemies, which sets the scale of its weight."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fleetsim import limits
from fleetsim.battle.battle import Battle
from fleetsim.config.definitions import Profile
from fleetsim.config.expression import canonicalize_expression
from fleetsim.config.matchup import Matchup
from fleetsim.config.terms import CONDITIONS
from fleetsim.engine.driver import Driver, Recording
from fleetsim.engine.events import EventKind
from fleetsim.engine.loop import ExitReason

EPSILON_WEIGHT = 2.0**-100  # changes no selection, but makes the engine record the term
RANDOM_TERM = "random * 1"  # written so as to differ from a profile's `random` term
PROBE_RETARGET_TICKS = 8
MIN_DISTINGUISHED_SHARE = 0.01  # of pairs of enemies: a new condition must differ for at least this share
MAX_CORRELATION = 0.95  # a new condition that is more correlated with an earlier term is redundant
CONDITION_DEVIATION = 0.5  # used for every condition that varies

type CovarianceMatrix = NDArray[np.float64]  # [term, term]


def estimate_term_deviations(matchups: Sequence[Matchup]) -> dict[str, dict[str, float]]:
    """Return the standard deviations, by profile, of its terms and of the named conditions that are useful to add.

    Each matchup is run once, as a probe battle in which the first fleet selects its targets at random. Two consecutive
    selections are then a random sample of two enemies.
    """
    fleet = matchups[0].fleets[0]
    terms = {name: _list_candidate_terms(profile) for name, profile in fleet.profiles.items()}
    probe_profiles = {name: _build_probe_profile(profile, terms[name]) for name, profile in fleet.profiles.items()}
    probe_fleet = fleet.model_copy(update={"profiles": probe_profiles})
    covariances = [
        _measure_covariances(Battle(matchup.with_fleets(probe_fleet, matchup.fleets[1]))) for matchup in matchups
    ]
    return {
        name: _select_terms(terms[name], len(profile.weights), [by_profile[profile_id] for by_profile in covariances])
        for profile_id, (name, profile) in enumerate(fleet.profiles.items())
    }


def _list_candidate_terms(profile: Profile) -> list[str]:
    """Return the profile's terms, and then as many of the other named conditions as a profile can have."""
    listed_terms = {canonicalize_expression(term) for term in profile.weights}
    return [*profile.weights, *(name for name in CONDITIONS if name not in listed_terms)][: limits.MAX_WEIGHTS]


def _build_probe_profile(profile: Profile, terms: list[str]) -> Profile:
    weights = dict.fromkeys(terms, EPSILON_WEIGHT) | {RANDOM_TERM: 1.0}
    return profile.model_copy(update={"retarget_ticks": PROBE_RETARGET_TICKS, "weights": weights})


def _measure_covariances(battle: Battle) -> list[CovarianceMatrix]:
    """Run `battle`, and return the covariance of the terms of each of the first side's profiles."""
    model = battle.model
    profile_count = len(battle.index.matchup.fleets[0].profiles)
    term_count = int(model.settings.max_term_count)
    ship_profile_ids = model.squadrons["profile_id"][model.ships["squadron_id"]]
    product_sums = np.zeros((profile_count, term_count, term_count))
    pair_counts = np.zeros(profile_count)

    def add_recording(recording: Recording) -> None:
        ship_ids = recording.events["ship_id"][recording.events["kind"] == EventKind.SELECTION]
        order = ship_ids.argsort(kind="stable")
        ship_ids = ship_ids[order]
        differences = np.diff(recording.contributions.reshape(-1, term_count)[order] / EPSILON_WEIGHT, axis=0)
        is_same_ship = ship_ids[1:] == ship_ids[:-1]
        for profile_id in range(profile_count):
            samples = differences[is_same_ship & (ship_profile_ids[ship_ids[1:]] == profile_id)]
            product_sums[profile_id] += np.einsum("pa,pb->ab", samples, samples)
            pair_counts[profile_id] += len(samples)

    driver = Driver(model, [0], limits.MAX_FRAME_STRIDE, frame_capacity=2)
    for reason in driver:
        if reason != ExitReason.BUDGET_SPENT:  # which depends on wall time, and so would not be deterministic
            add_recording(driver.take_recording())
    return list(product_sums / (2 * pair_counts.clip(min=1)[:, None, None]))


def _select_terms(terms: list[str], listed_count: int, covariances: list[CovarianceMatrix]) -> dict[str, float]:
    """Return the deviations of the first `listed_count` terms, and of each later one that adds information."""
    covariance = np.mean([matrix[: len(terms), : len(terms)] for matrix in covariances], axis=0)
    deviations = np.sqrt(covariance.diagonal())
    selected_indices = list(range(listed_count))
    for index in range(listed_count, len(terms)):
        max_covariances = MAX_CORRELATION * deviations[index] * deviations[selected_indices]
        is_distinct = (np.abs(covariance[index, selected_indices]) <= max_covariances).all()
        if is_distinct and 2 * covariance[index, index] >= MIN_DISTINGUISHED_SHARE:
            selected_indices.append(index)
    return {terms[index]: _round_deviation(terms[index], deviations[index]) for index in selected_indices}


def _round_deviation(term: str, deviation: float) -> float:
    return CONDITION_DEVIATION if deviation and term in CONDITIONS else float(f"{deviation:.3g}")
