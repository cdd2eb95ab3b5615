"""Print the results of experiments as sentences and tables."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from fleetsim.cli.console import print_stdout, print_table
from fleetsim.formatting import format_percent, pluralize, truncate_middle

if TYPE_CHECKING:
    from fleetsim import Balance, Odds, Sweep, Tournament, Tuning
    from fleetsim.experiments.results import NotableBattle
    from fleetsim.experiments.tuning.results import ParameterWorth

MAX_LISTED_CYCLES = 5
MAX_MATRIX_COLUMNS = 12
MAX_MATRIX_NAME_WIDTH = 30
UNKNOWN_COST = "?"


def _format_interval(interval: tuple[float, float]) -> str:
    return f"{format_percent(interval[0], 1)} to {format_percent(interval[1], 1)}"


def _format_signed_percent(share: float) -> str:
    return f"{round(100 * share):+}%"


def _format_rating(rating: float) -> str:
    return f"{rating:+.0f}" if round(rating) else "0"


def print_odds(odds: Odds, simulate_command: str) -> None:
    """Print the result of `odds`. `simulate_command` reproduces any of its battles when `--seed` is appended."""
    win_rate = format_percent(odds.win_rate, 1)
    interval = _format_interval(odds.interval)
    print_stdout(f"{odds.names[0]} wins {win_rate} of {pluralize(odds.battles, 'battle')} (95% interval {interval}).")
    print_stdout()
    outcomes = [
        *zip((f"{name} wins" for name in odds.names), odds.wins, odds.costs, strict=True),
        ("draw", odds.draws, None),
    ]
    print_table(
        ["outcome", ">battles", ">share", ">fleet cost"],
        [[outcome, count, format_percent(count / odds.battles, 1), cost] for outcome, count, cost in outcomes],
    )
    print_stdout()
    print_table(
        ["fleet", "class", ">ships", ">mean destroyed", ">mean fled"],
        [
            [name, losses.ship, losses.ships, f"{losses.destroyed:,.1f}", f"{losses.fled:,.1f}"]
            for name, side_losses in zip(odds.names, odds.losses, strict=True)
            for losses in side_losses
        ],
    )
    for title, battle in (
        ("Typical battle", odds.typical),
        ("Closest battle", odds.closest),
        ("Biggest upset", odds.upset),
    ):
        if battle is not None:
            print_stdout()
            print_stdout(f"{title} ({_describe_outcome(battle)}):")
            print_stdout(f"  {simulate_command} --seed {battle.seed} --watch")


def _describe_outcome(battle: NotableBattle) -> str:
    if battle.winner is None:
        return "a draw"
    return (
        f"{battle.winner} wins; the remaining strengths differ by {format_percent(abs(battle.margin))} of full strength"
    )


def print_tournament(tournament: Tournament) -> None:
    """Print a tournament's standings, win rates, cycles and replay files."""
    print_table(
        [">rank", "fleet", ">wins", ">draws", ">losses", ">rating", ">95% interval"],
        [
            [
                rank,
                standing.name,
                standing.wins,
                standing.draws,
                standing.losses,
                _format_rating(standing.rating),
                " to ".join(map(_format_rating, standing.interval)),
            ]
            for rank, standing in enumerate(tournament.standings, 1)
        ],
    )
    ranked_names = [standing.name for standing in tournament.standings]
    indices = [tournament.names.index(name) for name in ranked_names]
    win_rates = [[tournament.win_rates[row][column] for column in indices] for row in indices]
    _print_matrix("win rate against", ranked_names, win_rates, format_percent)
    if tournament.cycles:
        _print_cycles(tournament.cycles)
    if tournament.replays:
        print_stdout()
        print_stdout("Replays of the typical battles:")
        for replay_path in tournament.replays:
            print_stdout(f"  {replay_path}")


def _print_cycles(cycles: Sequence[Sequence[str]]) -> None:
    qualifier = ", such as" if len(cycles) > MAX_LISTED_CYCLES else ""
    print_stdout()
    print_stdout(f"The ratings do not show {pluralize(len(cycles), 'rock-paper-scissors cycle')}{qualifier}:")
    stride = max(len(cycles) // MAX_LISTED_CYCLES, 1)
    for cycle in cycles[::stride][:MAX_LISTED_CYCLES]:
        print_stdout(f"  {' beats '.join([*cycle, cycle[0]])}")


def _print_matrix(
    title: str, names: Sequence[str], values: Sequence[Sequence[float | None]], format_value: Callable[[float], str]
) -> None:
    """Print `values[i][j]`, the value of `names[i]` against `names[j]`. There is one row, or one for each name."""
    rows = [[UNKNOWN_COST if value is None else format_value(value) for value in row] for row in values]
    for index, row in enumerate(rows):
        row[index] = ""  # the diagonal
    print_stdout()
    if len(rows) == 1:
        print_table([title, ">"], zip(names[1:], rows[0][1:], strict=True))
    elif len(names) <= MAX_MATRIX_COLUMNS:
        labels = [str(index + 1) for index in range(len(names))]
        print_table(
            [">", title, *(f">{label}" for label in labels)],
            [
                [label, truncate_middle(name, MAX_MATRIX_NAME_WIDTH), *row]
                for label, name, row in zip(labels, names, rows, strict=True)
            ],
        )
    else:
        print_stdout(
            f"The table '{title}' has {len(names)} columns; the limit is {MAX_MATRIX_COLUMNS}. Use --json or --plot."
        )


def print_sweep(sweep: Sweep) -> None:
    """Print a sweep's baseline, and a row for each of its points."""
    win_rate = format_percent(sweep.baseline.win_rate, 1)
    print_stdout(f"{sweep.names[0]} against {sweep.names[1]}.")
    print_stdout(f"Unedited, it wins {win_rate} (95% interval {_format_interval(sweep.baseline.interval)}).")
    print_stdout()
    headings = [">cost", ">battles", ">draws", ">win rate", ">95% interval", ">margin", "verdict"]
    print_table(
        [*(f">{path}" for path in sweep.paths), *headings],
        [
            [
                *(f"{value:g}" for value in point.values),
                point.cost,
                point.battles,
                point.draws,
                format_percent(point.win_rate, 1),
                _format_interval(point.interval),
                _format_signed_percent(point.margin),
                "← current" if point.values == sweep.present else point.verdict,
            ]
            for point in sweep.points
        ],
    )
    print_stdout()
    print_stdout(
        "Margin: the fleet's mean share of strength left, minus the opponent's. "
        "Blank verdict: no significant difference."
    )


def print_balance(balance: Balance) -> None:
    """Print each class's break-even cost, and the results of each pairing."""
    print_stdout(
        f"The budget is {balance.budget:,.12g}. In whole ships, each side cost {balance.describe_fielded_costs()}."
    )
    print_stdout("At its break-even cost, a class beats half of the others.")
    print_stdout()
    print_table(
        ["class", ">cost", "verdict", ">break-even cost", ">costs not ruled out", ">score", "beats"],
        [
            [
                price.ship,
                price.cost,
                price.verdict,
                price.break_even or UNKNOWN_COST,
                _format_cost_range(*price.interval),
                format_percent(price.score),
                ", ".join(price.beats) or "none",
            ]
            for price in balance.classes
        ],
    )
    _print_matrix("win rate against", balance.names, balance.win_rates, format_percent)
    _print_matrix("total cost fielded against", balance.names, _build_fielded_cost_matrix(balance), "{:,g}".format)
    _print_matrix("break-even cost against", balance.names, balance.break_evens, "{:,g}".format)
    if any(row.count(None) > 1 for row in balance.break_evens):  # each row has one None on the diagonal
        print_stdout()
        print_stdout(
            f"{UNKNOWN_COST} means that no cost from 1/8 to 8 times the class's cost broke even, "
            "or that most battles were draws."
        )


def _build_fielded_cost_matrix(balance: Balance) -> list[list[float | None]]:
    costs: dict[tuple[str, str], float] = {}  # of the first class's side
    for pairing in balance.pairings:
        first, second = pairing.names
        costs[first, second], costs[second, first] = pairing.costs
    return [[costs.get((price.ship, opponent)) for opponent in balance.names] for price in balance.classes]


def _format_cost_range(low: float | None, high: float | None) -> str:
    if low and high:
        return f"{low:,g} to {high:,g}"
    if low:
        return f"over {low:,g}"
    return f"under {high:,g}" if high else "any"


def print_tuning(tuning: Tuning) -> None:
    """Print a tuning's win rates, and the effect of each weight and setting."""
    interval = _format_interval(tuning.interval)
    test = f"in {tuning.test_battles:,} test battles against {_format_opponents(tuning)} (95% interval {interval})"
    tuned_rate = format_percent(tuning.after, 1)
    if tuning.improved:
        print_stdout(f"{tuning.name} won {format_percent(tuning.before, 1)}, and now wins {tuned_rate}, {test}.")
    else:
        print_stdout(
            f"There was no significant gain, so {tuning.name} keeps its weights. It wins {tuned_rate}, {test}."
        )
    if len(tuning.rivals) > 1:
        print_stdout()
        print_table(
            ["opponent", ">win rate before", ">win rate after", ">95% interval"],
            [
                [
                    opponent.name,
                    format_percent(opponent.before, 1),
                    format_percent(opponent.after, 1),
                    _format_interval(opponent.interval),
                ]
                for opponent in tuning.rivals
            ],
        )
    print_stdout()
    _print_parameter_changes(tuning)
    print_stdout()
    print_stdout(f"Wrote {tuning.out}")


def _format_opponents(tuning: Tuning) -> str:
    if tuning.self_play:
        return "the original fleet"
    return tuning.rivals[0].name if len(tuning.rivals) == 1 else pluralize(len(tuning.rivals), "opponent")


def _print_parameter_changes(tuning: Tuning) -> None:
    rows = [
        [worth.profile, worth.key, f"{worth.before:g}", f"{worth.after:g}", *_format_worth(worth)]
        for worth in tuning.worths
    ]
    rows += [[weight.profile, weight.key, f"{weight.before:g}", "dropped"] for weight in tuning.dropped]
    rows += [
        [parameter.profile, parameter.key, f"{parameter.before:g}", f"{parameter.after:g}", "not measured"]
        for parameter in tuning.unmeasured
    ]
    print_table(
        ["profile", "weight or setting", ">before", ">after", ">win rate gain", ">95% interval", ">margin gain"], rows
    )


def _format_worth(worth: ParameterWorth) -> list[str]:
    """Format the win rate lost without the weight or changed setting, its 95% interval, and the margin lost."""
    low, high = worth.interval
    return [
        "unclear" if low < 0 < high else _format_signed_percent(worth.worth),
        f"{_format_signed_percent(low)} to {_format_signed_percent(high)}",
        _format_signed_percent(worth.margin),
    ]
