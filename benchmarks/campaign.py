"""Measure campaigns: the admiral's `strength`, the `fairness` between identical players, or `speed`."""

import argparse
import statistics
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tables import print_header, print_row
from timing import measure_seconds

import fleetsim
from fleetsim.experiments.confidence_intervals import compute_wilson_interval

WINDOW_TURNS = 20  # consecutive turns, over which the slowest mean time is taken


class CampaignOutcome(NamedTuple):
    """How one campaign ended."""

    winner_index: int | None
    ending: str | None
    last_turn: int


class CampaignTiming(NamedTuple):
    """The costs of one campaign that is saved after every turn."""

    turn_seconds: list[float]
    fight_count: int
    save_bytes: int


def run_campaign(players: list[str], seed: int, fights: str) -> CampaignOutcome:
    campaign = fleetsim.new_campaign(players=players, seed=seed, fights=fights)
    summary = campaign.run()
    winner_index = None if summary.winner is None else campaign.config.side_names.index(summary.winner)
    return CampaignOutcome(winner_index, summary.ending, summary.turn)


def run_campaigns(player_lists: list[list[str]], options: argparse.Namespace) -> list[CampaignOutcome]:
    """Run one campaign for each list of players, in parallel, with consecutive seeds."""
    seeds = range(options.seed, options.seed + len(player_lists))
    with ProcessPoolExecutor() as pool:
        return [*pool.map(partial(run_campaign, fights=options.fights), player_lists, seeds)]


def format_median_turns(outcomes: list[CampaignOutcome]) -> str:
    return f"{statistics.median(outcome.last_turn for outcome in outcomes):g}"


def report_strength(options: argparse.Namespace) -> None:
    """Print the admiral's wins against each opponent. It alternates between the first side and the second."""
    print_header(["admiral against", "campaigns", "won", "by conquest", "median turns"])
    for opponent in options.opponents:
        pairings = ["admiral", opponent], [opponent, "admiral"]
        outcomes = run_campaigns([pairings[index % 2] for index in range(options.campaign_count)], options)
        win_endings = [outcome.ending for index, outcome in enumerate(outcomes) if outcome.winner_index == index % 2]
        print_row(
            [
                f"`{opponent}`",
                len(outcomes),
                len(win_endings),
                win_endings.count("conquest"),
                format_median_turns(outcomes),
            ]
        )


def report_fairness(options: argparse.Namespace) -> None:
    """Print each side's wins, when every side is an admiral."""
    print_header(
        ["admirals", "campaigns", "wins by side", "fair share in each 95% interval", "by conquest", "median turns"]
    )
    for side_count in options.sides:
        outcomes = run_campaigns([["admiral"] * side_count] * options.campaign_count, options)
        winner_counts = Counter(outcome.winner_index for outcome in outcomes)
        wins = [winner_counts[side] for side in range(side_count)]
        intervals = [compute_wilson_interval(win_count, sum(wins)) for win_count in wins]
        is_fair = all(low <= 1 / side_count <= high for low, high in intervals)
        conquest_count = sum(outcome.ending == "conquest" for outcome in outcomes)
        print_row(
            [
                side_count,
                len(outcomes),
                ", ".join(map(str, wins)),
                "yes" if is_fair else "no",
                conquest_count,
                format_median_turns(outcomes),
            ]
        )


def time_campaign(size: tuple[int, int], seed: int, fights: str) -> CampaignTiming:
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "campaign")
        campaign = fleetsim.new_campaign(path, size=size, seed=seed, fights=fights)
        turn_seconds = []
        while not campaign.is_over:
            turn_seconds.append(measure_seconds(campaign.play))
        return CampaignTiming(turn_seconds, campaign.summary().battles, path.stat().st_size)


def report_speed(options: argparse.Namespace) -> None:
    """Print the speed of whole campaigns of four admirals, saved after every turn."""
    fleetsim.simulate("hammer", "hornets")  # loads the engine
    print_header(
        [
            "map",
            "campaigns",
            "turns",
            "fights a turn",
            "turns a second",
            "ms a turn",
            f"slowest {WINDOW_TURNS} turns, ms each",
            "save, MB",
        ]
    )
    for size, campaign_count in (((40, 30), 5), ((126, 95), 1)):
        timings = [time_campaign(size, options.seed + index, options.fights) for index in range(campaign_count)]
        turn_seconds = [seconds for timing in timings for seconds in timing.turn_seconds]
        slowest_window_seconds = max(
            statistics.mean(timing.turn_seconds[start : start + WINDOW_TURNS])
            for timing in timings
            for start in range(len(timing.turn_seconds) - WINDOW_TURNS + 1)
        )
        print_row(
            [
                f"{size[0]}×{size[1]}",
                campaign_count,
                f"{len(turn_seconds):,}",
                f"{sum(timing.fight_count for timing in timings) / len(turn_seconds):.1f}",
                f"{len(turn_seconds) / sum(turn_seconds):.1f}",
                f"{1000 * statistics.mean(turn_seconds):.1f}",
                f"{1000 * slowest_window_seconds:.0f}",
                f"{statistics.mean(timing.save_bytes for timing in timings) / 1e6:.1f}",
            ]
        )


BENCHMARKS = {"strength": report_strength, "fairness": report_fairness, "speed": report_speed}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", choices=BENCHMARKS)
    parser.add_argument("--wars", dest="campaign_count", type=int, default=100, help="campaigns for each row")
    parser.add_argument("--seed", type=int, default=1000, help="the seed of the first campaign")
    parser.add_argument("--sides", type=int, nargs="+", default=[2, 4])
    parser.add_argument("--rivals", dest="opponents", nargs="+", default=["colony", "raider", "turtle"])
    parser.add_argument("--fights", default="engine")
    options = parser.parse_args()
    BENCHMARKS[options.benchmark](options)


if __name__ == "__main__":
    main()
