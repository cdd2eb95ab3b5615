import pytest
from support.builders import make_beam, make_scenario, make_single_squadron_fleet
from support.stepped_battle import SteppedBattle

import fleetsim
from fleetsim.constants import NO_INDEX


def test_a_side_searches_first_where_it_last_saw_the_enemy():
    searcher = make_single_squadron_fleet(make_beam(damage=100, range=250), speed=60)
    enemy = make_single_squadron_fleet(speed=200, order={"kind": "goto", "point": [0, 1100]})
    battle = SteppedBattle(searcher, enemy, scenario=make_scenario(("nebula", 1000 - 1100j, 250))).run(160)
    assert battle.ships[0].target_id == NO_INDEX
    assert battle.move_commands[0].slot == pytest.approx(1000 - 850j, abs=45)
    assert battle.result.winner_index == 0


@pytest.mark.parametrize("side_count", [2, 3])
def test_fleets_that_start_out_of_sight_find_each_other(side_count):
    fleets = [
        make_single_squadron_fleet(make_beam(damage=20, range=200, accuracy=0.5), count=3, speed=150, radius=8)
    ] * side_count
    scenario = {"sensor_range": 300, "gap": 3000, "terrain": [{"kind": "rock", "position": [0, 0], "radius": 400}]}
    endings = [fleetsim.simulate(*fleets, scenario=scenario, seed=seed).ending for seed in range(40)]
    assert endings.count("annihilation") >= 38
