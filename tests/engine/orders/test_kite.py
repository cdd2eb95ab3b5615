from support.builders import make_beam, make_fleet, make_single_squadron_fleet
from support.order_helpers import make_ordered_squadron
from support.stepped_battle import SteppedBattle


def test_a_kiting_ship_keeps_its_range_from_a_slower_enemy_and_destroys_it_undamaged():
    fleet = make_fleet(make_ordered_squadron("kite", weapon=make_beam(range=500, damage=2)))
    result = SteppedBattle(fleet, make_single_squadron_fleet(make_beam(range=300, damage=50), speed=60)).result
    assert (result.winner_index, result.ships[0].hull) == (0, 100)
