"""Assertions that hold for any recorded battle."""

import json

import numpy as np
import pytest

import fleetsim


def assert_replay_matches_result(result):
    """Assert that nothing is NaN, that the events sum to the totals, and that the last frame shows the result."""
    json.dumps(result.to_dict(), allow_nan=False)
    replay = fleetsim.open_replay(result.replay)
    assert replay.result == result
    _assert_events_match_result(replay, result)
    _assert_last_frame_matches_result(replay, result)


def _get_ship_column(result, field):
    return np.array([getattr(ship, field) for ship in result.ships])


def _assert_events_match_result(replay, result):
    def sum_by_ship(table, id_column, weights=None):
        return np.bincount(table[id_column], weights, len(result.ships))

    events = replay.events()
    assert (sum_by_ship(events.shots, "ship") == _get_ship_column(result, "shots")).all()
    assert (sum_by_ship(events.hits, "ship") == _get_ship_column(result, "hits")).all()
    assert (sum_by_ship(events.collisions, "target") == _get_ship_column(result, "collisions")).all()
    assert (sum_by_ship(events.deaths, "ship") == (_get_ship_column(result, "status") == "destroyed")).all()
    assert (sum_by_ship(events.escapes, "ship") == replay.frame(result.ticks).fled).all()

    damage = events.hits["shield"].astype(float) + events.hits["hull"]
    for id_column, field in (("ship", "damage_dealt"), ("target", "damage_taken")):
        assert sum_by_ship(events.hits, id_column, damage) == pytest.approx(_get_ship_column(result, field), rel=1e-5)
    hull_lost = sum(sum_by_ship(table, "target", table["hull"]) for table in (events.hits, events.collisions))
    assert replay.ships.max_hull - hull_lost == pytest.approx(_get_ship_column(result, "hull"), abs=1e-3)


def _assert_last_frame_matches_result(replay, result):
    """The tolerances are the frame's quantization errors."""
    frame = replay.frame(result.ticks)
    statuses = _get_ship_column(result, "status")
    assert (frame.alive == (statuses == "alive")).all()
    assert frame.x == pytest.approx(_get_ship_column(result, "x"), abs=0.0501)
    assert frame.y == pytest.approx(_get_ship_column(result, "y"), abs=0.0501)
    assert (abs(frame.hull - _get_ship_column(result, "hull")) <= replay.ships.max_hull / 10_000).all()
    survivor_counts = np.bincount(_get_ship_column(result, "side"), frame.alive | (statuses == "due"))
    assert [side.survivors for side in result.sides] == survivor_counts.tolist()
