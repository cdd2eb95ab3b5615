import cmath
import math

import pytest
from support.builders import make_beam, make_single_squadron_fleet
from support.stepped_battle import SteppedBattle


def test_the_heading_turns_at_the_turn_rate():
    battle = SteppedBattle(
        make_single_squadron_fleet(make_beam(), turn_rate=30), make_single_squadron_fleet(), positions={0: 0j, 1: 900j}
    )
    assert math.degrees(cmath.phase(battle.run(40).headings[0])) == pytest.approx(60)
    assert battle.run(80).headings[0] == pytest.approx(1j)
