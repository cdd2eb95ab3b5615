"""`balance`: compare ship classes at equal cost, and find the cost at which each breaks even."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import Literal, NamedTuple

from fleetsim import limits
from fleetsim.arguments import Progress, StrPath, validate_float
from fleetsim.config.catalog import Catalog, CatalogSource, load_catalog
from fleetsim.config.scenario_loader import ScenarioSource
from fleetsim.errors import Fault, InputError
from fleetsim.experiments.break_even import BreakEvenSearch, ClassPairing, MarkupEstimate
from fleetsim.experiments.defaults import DEFAULT_BALANCE_BATTLES
from fleetsim.experiments.estimator import OddsEstimator, StoppingRule, open_estimator
from fleetsim.experiments.matchup_factory import MatchupFactory
from fleetsim.experiments.options import ExperimentOptions
from fleetsim.experiments.results import ExperimentResult
from fleetsim.names import resolve_name

MIN_HIGHEST_COST_SHIPS = 4  # that the default budget buys
MIN_MEDIAN_COST_SHIPS = 24  # likewise
BISECTION_STEPS = 6
BATTLES_PER_BISECTION_STEP = 16
MAX_SHIPS_PER_SIDE = limits.MAX_SHIPS // 10  # at equal cost; the search fields up to 8 times as many
FAIR_COST_FACTOR = 1.1  # a cost within this factor of the break-even cost is fair

type PriceVerdict = Literal["fair", "overpriced", "underpriced", "unclear"]


@dataclass(frozen=True)
class ClassPrice:
    """One class's cost, compared with its break-even cost. A cost is None unless found within a factor of 8 of `cost`.

    Attributes:
        ship: The class's name.
        cost: Its cost in the catalog.
        verdict: "fair" within 10% of `break_even`; otherwise "overpriced", "underpriced" or "unclear", by `interval`.
        score: Its mean win rate against the other classes at equal cost, with a draw as half a win.
        beats: The classes that it beats significantly at equal cost.
        loses_to: The classes that beat it significantly at equal cost.
        break_even: The cost at which it would beat half of the other classes.
        interval: From the highest cost that is significantly too low to the lowest that is significantly too high.
    """

    ship: str
    cost: float
    verdict: PriceVerdict
    score: float
    beats: tuple[str, ...]
    loses_to: tuple[str, ...]
    break_even: float | None
    interval: tuple[float | None, float | None]


@dataclass(frozen=True, kw_only=True)
class Balance(ExperimentResult):
    """The results of a comparison of ship classes, with the fields of `ExperimentResult`.

    Attributes:
        names: All the classes that took part.
        budget: The target cost of each side.
        pairings: The ship counts and costs that each pair fielded.
        classes: The evaluation of each class that met all the others.
        win_rates: For each of `classes`, its win rate against each of `names` at equal cost. None against itself.
        break_evens: For each of `classes`, its break-even cost against each of `names`, or None if none was found.
    """

    names: tuple[str, ...]
    budget: float
    pairings: tuple[ClassPairing, ...]
    classes: tuple[ClassPrice, ...]
    win_rates: tuple[tuple[float | None, ...], ...]
    break_evens: tuple[tuple[float | None, ...], ...]

    def describe_fielded_costs(self) -> str:
        """Format the range of the costs that the sides fielded.

        Returns:
            Text such as "960 to 1,080", or one number if all are equal.
        """
        costs = [cost for pairing in self.pairings for cost in pairing.costs]
        return " to ".join(dict.fromkeys(f"{cost:,.12g}" for cost in (min(costs), max(costs))))


class _ClassRow(NamedTuple):
    price: ClassPrice
    win_rates: tuple[float | None, ...]
    break_evens: tuple[float | None, ...]


def balance(
    *classes: str,
    budget: float | None = None,
    profile: str = "balanced",
    battles: int | None = None,
    precision: float | None = None,
    seed: int = 0,
    max_ticks: int | None = None,
    catalog: CatalogSource = None,
    scenario: ScenarioSource = None,
    workers: int | None = None,
    cluster: str | None = None,
    csv: StrPath | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Balance:
    """Compare ship classes at equal cost, and find the cost at which each breaks even.

    Args:
        *classes: Up to 64 class names. By default the armed classes of `catalog`, or else of `scenario`, or else the
            built-in ones. A single class is compared with all the others: those of `catalog` if it defines two or
            more, armed or not, and otherwise the built-in ones.
        budget: The target cost of each side. By default enough for 4 ships of the highest cost and 24 of the median.
        profile: The profile of every ship.
        battles: The number of battles in each pairing at equal cost, by default 40. With `precision`, the maximum.
        precision: Stop a pairing once its win rate's 95% interval is this narrow: 0.02 is ±1 percentage point.
        seed: The seed from which each battle's seed is derived, from 0 to 2**64 - 1.
        max_ticks: Each battle's time limit, at 20 ticks a second. By default the scenario's, or 12,000.
        catalog: Extra weapon, class and profile definitions: a `Catalog`, a path or a dict.
        scenario: A `Scenario`, a path, a built-in name or a dict. By default open space.
        workers: The number of threads or local processes, which never changes the result. By default one per core.
        cluster: A Dask scheduler's address, or "local" to use processes on this machine. By default threads.
        csv: A CSV file to write, with one row for each battle.
        overwrite: Whether to replace a file at `csv` that fleetsim did not write, or that has been edited.
        progress: Called with the number of battles done and the estimated total.

    Returns:
        Each class's break-even cost and verdict, and the results of each pair.

    Raises:
        InputError: An argument or file is invalid, a class costs 0, a pairing needs too many ships, or `csv` or
            `cluster` is unusable.
        ConnectionError: The cluster failed during the run.
    """
    options = ExperimentOptions(
        battles=battles,
        precision=precision,
        seed=seed,
        max_ticks=max_ticks,
        catalog=catalog,
        scenario=scenario,
        workers=workers,
        cluster=cluster,
        csv=csv,
        overwrite=overwrite,
        progress=progress,
    )
    factory = MatchupFactory.from_options(options)
    # The search fields fleets of every size, so the scenario's entry rules do not apply.
    factory = factory._replace(scenario=factory.scenario.without_entry_rules())
    evaluated_names, all_names = _select_classes(classes, factory)
    budget = _resolve_budget(budget, evaluated_names, all_names, factory.catalog)
    profile = resolve_name(profile, factory.catalog.profiles, "profile")
    pairs = [(name, opponent) for index, name in enumerate(evaluated_names) for opponent in all_names[index + 1 :]]
    searches = [BreakEvenSearch(factory, pair, budget, profile) for pair in pairs]
    pairings = tuple(search.pairing for search in searches)
    _check_ship_counts(pairings)
    with open_estimator(searches[0].build_matchups()[0], DEFAULT_BALANCE_BATTLES, options) as estimator:
        _run_searches(estimator, factory, searches)
        totals = estimator.totals
    searches_by_pair = {frozenset(search.names): search for search in searches}
    rows = [
        _build_row(
            name,
            factory.catalog.ships[name].cost,
            [searches_by_pair.get(frozenset((name, other))) for other in all_names],
        )
        for name in evaluated_names
    ]
    prices, win_rates, break_evens = zip(*rows, strict=True)
    return Balance(
        names=all_names,
        budget=budget,
        pairings=pairings,
        classes=prices,
        win_rates=win_rates,
        break_evens=break_evens,
        **totals,
    )


def _build_row(name: str, cost: float, searches: list[BreakEvenSearch | None]) -> _ClassRow:
    """Return one class's results. `searches` has one for each opponent, and `None` against itself."""
    return _ClassRow(
        price=_build_price(name, cost, [search for search in searches if search]),
        win_rates=tuple(search.get_win_rate(name) if search else None for search in searches),
        break_evens=tuple(
            _apply_markup(cost, search.estimate_markup(name).break_even) if search else None for search in searches
        ),
    )


def _select_classes(classes: Sequence[str], factory: MatchupFactory) -> tuple[list[str], tuple[str, ...]]:
    """Return the names of the classes to evaluate, and of all that take part, which start with those."""
    if not all(isinstance(name, str) for name in classes):
        raise InputError('each class must be a name, as in balance("corvette", "picket")')
    ships = factory.catalog.ships
    user_names = [name for name in factory.user_ship_names if ships[name].weapons]
    # A catalog with one class extends the built-in classes. One with more, armed or not, replaces them.
    is_separate_game = len(factory.user_ship_names) > 1
    builtin_names = [] if is_separate_game else [name for name in load_catalog().ships if ships[name].weapons]
    given_names = [resolve_name(name, ships, "ship class") for name in classes]
    scenario_names = [name for name in factory.catalog.user_ship_names if ships[name].weapons]
    evaluated_names = list(dict.fromkeys(given_names or user_names or scenario_names or builtin_names))
    if len(evaluated_names) > limits.MAX_ROUND_ROBIN_ENTRIES:
        raise InputError(
            f"{len(evaluated_names):,} classes exceed the round robin's limit of {limits.MAX_ROUND_ROBIN_ENTRIES}; "
            "name some of them, or one to compare with all the others"
        )
    all_names = tuple(
        evaluated_names if len(evaluated_names) > 1 else dict.fromkeys([*evaluated_names, *builtin_names, *user_names])
    )
    if len(all_names) < 2 and is_separate_game:
        problem = f"no armed opponent for '{all_names[0]}'" if all_names else "no armed class"
        raise InputError(
            f"the catalog defines {len(factory.user_ship_names):,} classes, so it is a game of its own, and it has "
            f"{problem}; to compare with built-in classes, name two or more classes"
        )
    if len(all_names) < 2:
        raise InputError("there must be at least 2 armed classes to compare")
    for name in all_names:
        if not ships[name].cost:
            raise InputError(Fault("is 0, so no number of these ships costs the same as another class", f"{name}.cost"))
    return evaluated_names, all_names


def _resolve_budget(
    budget: float | None, evaluated_names: Sequence[str], all_names: Sequence[str], catalog: Catalog
) -> float:
    highest_cost = max(catalog.ships[name].cost for name in evaluated_names)
    if budget is not None:
        return validate_float(budget, "budget", highest_cost, 1e18)
    median_cost = median(catalog.ships[name].cost for name in all_names)
    return max(MIN_HIGHEST_COST_SHIPS * highest_cost, MIN_MEDIAN_COST_SHIPS * median_cost)


def _check_ship_counts(pairings: Sequence[ClassPairing]) -> None:
    largest = max(pairings, key=lambda pairing: max(pairing.ships))
    ship_count, name = max(zip(largest.ships, largest.names, strict=True))
    if ship_count > MAX_SHIPS_PER_SIDE:
        raise InputError(
            f"{' against '.join(largest.names)} needs {ship_count:,} of {name}; the limit is {MAX_SHIPS_PER_SIDE:,}; "
            "lower the budget, or name classes that are nearer in cost"
        )


def _run_searches(estimator: OddsEstimator, factory: MatchupFactory, searches: list[BreakEvenSearch]) -> None:
    """Run each pair at equal cost, and then bisect toward its break-even cost. All pairs take each step together."""
    bisection_rule = StoppingRule(BATTLES_PER_BISECTION_STEP // factory.side_order_count)
    for step in range(BISECTION_STEPS + 1):
        searches = [search for search in searches if search.can_narrow]
        estimator.future_battle_count = (BISECTION_STEPS - step) * BATTLES_PER_BISECTION_STEP * len(searches)
        matchups = [matchup for search in searches for matchup in search.build_matchups()]
        pairings = estimator.estimate_odds(matchups, bisection_rule if step else None)
        for search, record in zip(searches, factory.combine_side_orders(pairings), strict=True):
            search.record_trial(record)


def _build_price(name: str, cost: float, searches: list[BreakEvenSearch]) -> ClassPrice:
    markup = _compute_median_markup([search.estimate_markup(name) for search in searches])
    winners = {search.get_opponent(name): search.significant_winner for search in searches}
    return ClassPrice(
        ship=name,
        cost=cost,
        verdict=_classify_markup(markup),
        score=math.fsum(search.get_score(name) for search in searches) / len(searches),
        beats=tuple(opponent for opponent, winner in winners.items() if winner == name),
        loses_to=tuple(opponent for opponent, winner in winners.items() if winner == opponent),
        break_even=_apply_markup(cost, markup.break_even),
        interval=(_apply_markup(cost, markup.low), _apply_markup(cost, markup.high)),
    )


def _compute_median_markup(estimates: list[MarkupEstimate]) -> MarkupEstimate:
    """Return the median of each field, over the estimates that have a break-even markup."""
    decisive_estimates = [estimate for estimate in estimates if not math.isnan(estimate.break_even)]
    if not decisive_estimates:
        return MarkupEstimate(math.nan, math.nan, math.nan)
    return MarkupEstimate(*map(median, zip(*decisive_estimates, strict=True)))


def _classify_markup(markup: MarkupEstimate) -> PriceVerdict:
    if abs(markup.break_even) <= math.log2(FAIR_COST_FACTOR):
        return "fair"
    if markup.low >= 0:
        return "underpriced"
    if markup.high <= 0:
        return "overpriced"
    return "unclear"


def _apply_markup(cost: float, markup: float) -> float | None:
    """Return the marked-up cost to three significant digits, or None if `markup` is not finite."""
    return float(f"{cost * 2**markup:.3g}") if math.isfinite(markup) else None
