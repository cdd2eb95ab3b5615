from support.builders import make_beam, make_single_squadron_fleet
from support.stepped_battle import SteppedBattle


def test_division_by_zero_is_zero_and_overflow_is_clamped():
    weights = {"enemy.hull / enemy.shield": 1, "distance * 1e15 * 1e15 - distance * 1e15": 1, "distance * 1e15": 2}
    battle = SteppedBattle(
        make_single_squadron_fleet(make_beam(), profile={"weights": weights}), make_single_squadron_fleet()
    )
    assert battle.get_event_column("picks", "terms", 0) == [[0, 0, 2e15]]
