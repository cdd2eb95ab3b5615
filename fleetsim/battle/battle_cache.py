"""Reuses the `Battle` of recent small matchups, since building one takes longer than simulating it."""

from functools import lru_cache

from fleetsim.battle.battle import Battle
from fleetsim.config.matchup import Matchup

MAX_CACHED_BATTLES = 8
MAX_CACHED_SHIPS = 1000  # in one battle, which bounds the cache's memory


class _MatchupKey:
    """Compares matchups by the identity of their frozen parts. It holds them, so their ids are never reused."""

    def __init__(self, matchup: Matchup) -> None:
        self.matchup = matchup
        self._identity = (*map(id, matchup.fleets), id(matchup.scenario), matchup.max_ticks)

    def __hash__(self) -> int:
        return hash(self._identity)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _MatchupKey) and self._identity == other._identity


def get_battle(matchup: Matchup) -> Battle:
    """Return a `Battle` for `matchup`, which other calls may share and none may modify."""
    if sum(fleet.ship_count for fleet in matchup.combined_fleets) > MAX_CACHED_SHIPS:
        return Battle(matchup)
    return _build_battle(_MatchupKey(matchup))


@lru_cache(MAX_CACHED_BATTLES)
def _build_battle(key: _MatchupKey) -> Battle:
    return Battle(key.matchup)
