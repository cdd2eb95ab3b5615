from hypothesis import assume, given
from support import strategies

import fleetsim
from fleetsim.battle.battle import Battle
from fleetsim.config.matchup import Matchup
from fleetsim.experiments.executor import run_seeds


@given(strategies.scenario_battles())
def test_a_battle_does_not_depend_on_the_previous_one_in_its_batch(battle):
    fleets, scenario = battle
    try:
        model = Battle(Matchup.from_sources(fleets, scenario=scenario)).model
    except fleetsim.InputError:
        assume(False)
    assert run_seeds(model, [1, 2]).outcomes[1].digest == run_seeds(model, [2]).outcomes[0].digest
