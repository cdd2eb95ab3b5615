import csv
import tracemalloc
from collections import Counter
from statistics import median_low

import pytest
from support.builders import make_beam, make_single_squadron_fleet, make_skirmish_fleet

import fleetsim
from fleetsim.experiments.confidence_intervals import compute_wilson_interval
from fleetsim.experiments.executor import derive_battle_seeds

# One hit destroys either ship. Each volley is a win with probability 0.4, a loss with 0.1 and a draw with 0.1.
DUEL_FLEETS = [make_single_squadron_fleet(make_beam(damage=100, accuracy=accuracy)) for accuracy in (0.5, 0.2)]
DUEL_WIN_RATE = 2 / 3


def read_csv_rows(path):
    with open(path, newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_the_wilson_interval_matches_newcombes_published_examples():
    assert compute_wilson_interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=5e-5)
    assert compute_wilson_interval(0, 20) == pytest.approx((0, 0.1611), abs=5e-5)


def test_the_odds_of_a_duel_match_the_analytic_values():
    odds = fleetsim.odds(*DUEL_FLEETS, battles=20_000)
    assert odds.interval[0] < DUEL_WIN_RATE < odds.interval[1] < odds.interval[0] + 0.014
    assert (odds.wins[1] / 20_000, odds.draws / 20_000, odds.score) == pytest.approx((1 / 6, 1 / 6, 0.75), abs=0.01)
    assert sum(odds.wins) + odds.draws == odds.battles


def test_the_result_is_the_same_with_any_worker_count(working_directory):
    fleets = [make_skirmish_fleet(10), make_skirmish_fleet(9)]
    results = [fleetsim.odds(*fleets, battles=333, workers=workers, csv=f"{workers}.csv") for workers in (1, 2, 5)]
    assert results[0] == results[1] == results[2]
    assert read_csv_rows("1.csv") == read_csv_rows("2.csv") == read_csv_rows("5.csv")
    assert len(read_csv_rows("1.csv")) == 333


def test_every_battle_can_be_reproduced_from_its_seed(working_directory):
    odds = fleetsim.odds("wolfpack", "longbow", battles=30, seed=4, workers=1, csv="log.csv")
    rows = read_csv_rows("log.csv")
    results = [fleetsim.simulate("wolfpack", "longbow", seed=int(row["seed"])) for row in rows]
    assert odds.wins[0] == sum(result.winner_index == 0 for result in results)
    assert odds.ship_ticks == sum(result.ship_ticks for result in results)
    for row, result in zip(rows, results, strict=True):
        assert (row["winner"], row["ending"], row["digest"]) == (result.winner or "", result.ending, result.digest)
        assert float(row["a_damage_dealt"]) == result.sides[0].damage_dealt
        assert int(row["b_fled"]) == result.sides[1].fled


def test_batches_with_different_seeds_share_no_battle_seeds():
    seeds = [seed for batch_seed in range(3) for seed in derive_battle_seeds(batch_seed, 0, 50_000).tolist()]
    assert len(set(seeds)) == len(seeds)
    assert max(seeds) < 2**53


def test_a_name_that_is_a_spreadsheet_formula_is_escaped_in_the_csv(working_directory):
    fleet = make_single_squadron_fleet(make_beam(damage=99)) | {"name": "=1+1"}
    fleetsim.odds(fleet, make_single_squadron_fleet(), battles=1, csv="log.csv")
    assert read_csv_rows("log.csv")[0]["winner"] == "'=1+1"


def test_the_csv_replaces_only_unedited_output(working_directory):
    fleet = make_single_squadron_fleet()
    for battles in (2, 3):
        fleetsim.odds(fleet, fleet, battles=battles, csv="log.csv")
    assert len(read_csv_rows("log.csv")) == 3
    path = working_directory / "log.csv"
    path.write_bytes(path.read_bytes().replace(b"\r\n", b",my notes\r\n"))
    with pytest.raises(fleetsim.InputError, match="this file exists"):
        fleetsim.odds(fleet, fleet, csv="log.csv")


@pytest.mark.parametrize("options", [{"battles": 100}, {"precision": 0.15}], ids=["battles", "precision"])
def test_intervals_of_short_runs_have_95_percent_coverage(options):
    fleets = [fleetsim.load_fleet(fleet) for fleet in DUEL_FLEETS]
    intervals = [fleetsim.odds(*fleets, seed=seed, workers=1, **options).interval for seed in range(600)]
    assert sum(low < DUEL_WIN_RATE < high for low, high in intervals) / 600 == pytest.approx(0.95, abs=0.025)


def test_precision_stops_at_the_first_battle_that_makes_the_interval_narrow_enough(working_directory):
    odds = fleetsim.odds(*DUEL_FLEETS, precision=0.04, csv="log.csv")
    assert odds == fleetsim.odds(*DUEL_FLEETS, battles=odds.battles)
    assert len(read_csv_rows("log.csv")) == odds.battles
    shorter_run = fleetsim.odds(*DUEL_FLEETS, battles=odds.battles - 1)
    assert odds.interval[1] - odds.interval[0] <= 0.04 < shorter_run.interval[1] - shorter_run.interval[0]


def test_losses_and_notable_battles_match_the_individual_battles(working_directory):
    fleets = [make_skirmish_fleet(30), make_skirmish_fleet(29)]
    odds = fleetsim.odds(*fleets, battles=101, csv="log.csv")
    results = {int(row["seed"]): fleetsim.simulate(*fleets, seed=int(row["seed"])) for row in read_csv_rows("log.csv")}
    all_ships = [ship for result in results.values() for ship in result.ships]
    for side, side_losses in enumerate(odds.losses):
        destroyed_counts = Counter(ship.ship for ship in all_ships if ship.side == side and ship.hull == 0)
        assert {losses.ship: losses.destroyed * 101 for losses in side_losses} == pytest.approx(destroyed_counts)

    def compute_strength(seed, side):
        fleet = fleetsim.load_fleet(fleets[side])
        ships = [(ship.hull, fleet.ships[ship.ship]) for ship in results[seed].ships if ship.side == side]
        return sum(hull / ship_class.hull * ship_class.cost for hull, ship_class in ships) / fleet.cost

    median_margin = median_low(compute_strength(seed, 0) for seed in results if results[seed].winner_index == 0)
    assert compute_strength(odds.typical.seed, 0) == pytest.approx(median_margin, abs=0.001)
    assert odds.typical.margin == pytest.approx(median_margin, abs=0.001)
    max_upset_margin = max(compute_strength(seed, 1) for seed in results)
    assert compute_strength(odds.upset.seed, 1) == pytest.approx(max_upset_margin, abs=0.001)
    total_strengths = {seed: compute_strength(seed, 0) + compute_strength(seed, 1) for seed in results}
    assert total_strengths[odds.closest.seed] == pytest.approx(min(total_strengths.values()), abs=0.001)


def test_memory_does_not_grow_with_the_battle_count():
    def measure_peak_bytes(battles):
        tracemalloc.start()
        fleetsim.odds(*DUEL_FLEETS, battles=battles, workers=1)
        _, peak_bytes = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return peak_bytes

    measure_peak_bytes(1)  # loads the engine
    assert measure_peak_bytes(300_000) < 1.5 * measure_peak_bytes(10_000)
