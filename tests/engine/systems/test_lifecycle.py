from support.builders import make_beam, make_fleet, make_single_squadron_fleet, make_squadron, make_target_fleet
from support.stepped_battle import SteppedBattle

import fleetsim


def test_reinforcements_arrive_on_time_and_keep_their_side_in_the_battle(working_directory):
    fleet = make_fleet(make_squadron(), make_squadron(make_beam(damage=100), arrives=100))
    result = fleetsim.simulate(fleet, make_single_squadron_fleet(make_beam(damage=100, ammo=1)), replay="a")
    assert (result.winner_index, result.ticks, result.ships[0].left_at) == (0, 2000, 1)
    frame = fleetsim.open_replay(result).frame(1999)
    assert (frame.alive.tolist(), frame.destroyed.tolist()) == ([False, False, True], [True, False, False])
    assert fleetsim.simulate(fleet, make_single_squadron_fleet(), max_ticks=5).ships[1].status == "due"


def test_reinforcements_that_arrive_below_their_retreat_hull_flee_and_take_no_other_ship_along():
    keys = {"speed": 100, "count": 3}
    fleet = make_fleet(
        make_squadron(make_beam(range=300), **keys),
        make_squadron(make_beam(range=300), arrives=1, start_hull=10, profile={"retreat_hull": 0.5}, **keys),
    )
    battle = SteppedBattle(fleet, make_target_fleet(), max_ticks=1200).run(60)
    assert battle.ships["is_retreating"].tolist() == [False] * 3 + [True] * 3 + [False]
    assert (battle.velocities[:3].real > 90).all()
    assert (battle.velocities[3:6].real < -90).all()
    assert [ship.status for ship in battle.fast_forward(1200).result.ships[:6]] == ["alive"] * 3 + ["fled"] * 3
