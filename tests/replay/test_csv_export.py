import csv
from collections import Counter

import pytest
from support.builders import make_beam, make_single_squadron_fleet

import fleetsim


def export_rows(replay, **options):
    path = fleetsim.export(replay, "out.csv", overwrite=True, **options)
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_each_ship_has_one_row_a_frame_until_it_leaves(recorded_battle, working_directory):
    rows = export_rows(recorded_battle.replay)
    last_rows = {int(row["ship"]): row for row in rows}
    assert len(rows) == recorded_battle.ship_ticks + len(recorded_battle.ships)
    for ship in recorded_battle.ships:
        row = last_rows[ship.id]
        assert row["name"] == ship.name
        assert row["status"] == ship.status
        assert int(row["tick"]) == (ship.left_at or recorded_battle.ticks)
        assert (float(row["x"]), float(row["hull"])) == pytest.approx((ship.x, ship.hull), abs=0.1)


def test_every_event_is_exported_in_order_of_tick(recorded_battle, working_directory):
    rows = export_rows(recorded_battle.replay, events=True)
    tables = fleetsim.open_replay(recorded_battle.replay).events()._asdict()
    expected_counts = Counter({name: len(table) for name, table in tables.items()})
    assert Counter(row["event"] + "s" for row in rows) == expected_counts
    ticks = [int(row["tick"]) for row in rows]
    assert ticks == sorted(ticks)
    damage = sum(float(row["shield"]) + float(row["hull"]) for row in rows if row["event"] == "hit")
    assert damage == pytest.approx(sum(side.damage_dealt for side in recorded_battle.sides))


def test_a_time_range_and_a_ship_filter_the_rows(recorded_battle, working_directory):
    frame_rows = export_rows(recorded_battle.replay, start=9.5, end=10.5, follow=3)
    assert [(row["ship"], int(row["tick"])) for row in frame_rows] == [("3", tick) for tick in range(190, 211)]
    event_rows = export_rows(recorded_battle.replay, events=True, follow=3)
    assert len(event_rows) > 20
    assert all("3" in (row["ship"], row["target"], row["killer"]) for row in event_rows)


def test_a_name_that_looks_like_a_formula_is_escaped(working_directory):
    fleet = make_single_squadron_fleet(make_beam(damage=100))
    fleet["squadrons"][0]["name"] = "=1+1"
    result = fleetsim.simulate(fleet, make_single_squadron_fleet(), replay="battle.msgpack")
    assert export_rows(result.replay)[0]["name"] == "'=1+1/1"
