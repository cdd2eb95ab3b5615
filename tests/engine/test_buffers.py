from support.builders import make_beam, make_single_squadron_fleet, make_target_fleet

import fleetsim


def test_no_shot_is_dropped_when_the_buffers_grow():
    attacker = make_single_squadron_fleet(make_beam(kind="gun", reload=0.002, speed=500, ammo=9000))
    ship = fleetsim.simulate(attacker, make_target_fleet(), max_ticks=1200).ships[0]
    assert ship.shots == ship.hits == 9000
