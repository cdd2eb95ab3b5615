from support.builders import make_skirmish_fleet

import fleetsim
from fleetsim.battle.battle_cache import MAX_CACHED_SHIPS, get_battle
from fleetsim.config.matchup import Matchup


def get_battle_for(*fleets, **options):
    return get_battle(Matchup.from_sources(fleets, **options))


def test_a_battle_is_reused_only_for_the_same_fleets_scenario_and_time_limit():
    hammer = fleetsim.load_fleet("hammer")
    hornets = fleetsim.load_fleet("hornets")
    battle = get_battle_for(hammer, hornets)
    assert get_battle_for(hammer, hornets) is battle
    assert get_battle_for(hornets, hammer) is not battle
    assert get_battle_for(hammer, hornets, max_ticks=5) is not battle
    assert get_battle_for(hammer, hornets, scenario={"gap": 900}) is not battle


def test_a_reused_battle_gives_the_result_of_a_new_one():
    fleets = [fleetsim.load_fleet(name) for name in ("hammer", "hornets")]
    for seed in range(3):
        assert fleetsim.simulate(*fleets, seed=seed) == fleetsim.simulate("hammer", "hornets", seed=seed)


def test_a_large_battle_is_not_kept():
    fleet = fleetsim.load_fleet(make_skirmish_fleet(MAX_CACHED_SHIPS))
    assert get_battle_for(fleet, fleet) is not get_battle_for(fleet, fleet)
