"""The commands that analyze a replay: `explain` and `report`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import fleetsim
from fleetsim.cli.console import print_json, print_stderr, print_stdout, print_table
from fleetsim.cli.options import SHIP_HELP, ForceOption, JsonOption, ReplayArgument
from fleetsim.cli.progress import show_progress
from fleetsim.cli.replay_commands import open_replay_with_warning
from fleetsim.cli.result_output import output_result, validate_chart_path
from fleetsim.errors import Fault, InputError
from fleetsim.formatting import format_duration, format_percent, pluralize

if TYPE_CHECKING:
    from fleetsim import Explanation, Report
    from fleetsim.analysis.report import AmountByClass

MAX_CLASSES_PER_CELL = 3


def run_explain(
    replay_path: ReplayArgument,
    ship: Annotated[str, Option("--ship", metavar="ID", help=SHIP_HELP)],
    tick: Annotated[
        int | None,
        Option(
            "--tick", metavar="N", help="Explain the ship's last selection at or before this tick. Give this or --time."
        ),
    ] = None,
    time: Annotated[float | None, Option("--time", metavar="SECONDS", help="As --tick, but in seconds.")] = None,
    max_rows: Annotated[
        int | None,
        Option("--top", metavar="N", help="List only the N highest-scoring enemies.", show_default="all"),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Show how a ship scored each enemy to select its target."""
    if max_rows is not None and max_rows < 1:
        raise InputError(Fault(f"must be at least 1, not {max_rows}", "--top"))
    replay = open_replay_with_warning(replay_path)
    with show_progress("Re-simulating") as progress:
        explanation = fleetsim.explain(replay, ship, tick=tick, time=time, progress=progress)
    if as_json:
        print_json(explanation.to_dict())
    else:
        _print_selection(explanation)
        print_stdout()
        _print_candidates(explanation, max_rows)
    if explanation.note:
        print_stderr(explanation.note)


def _print_selection(explanation: Explanation) -> None:
    target, *other_candidates = explanation.candidates
    if explanation.follower:
        print_stdout(f"{explanation.follower} is in a swarm, and uses its leader's target.")
    side_name = explanation.sides[explanation.side]
    ship = f"{explanation.name} (id {explanation.ship}, side {side_name}, profile {explanation.profile})"
    print_stdout(f"At tick {explanation.pick_tick}, {ship} selected {target.name}.")
    if other_candidates:
        runner_up = f"the next-best enemy, {explanation.sides[other_candidates[0].side]}/{other_candidates[0].name}"
        if explanation.margin:
            print_stdout(f"The target scored {explanation.margin:.4g} more than {runner_up}.")
        else:
            print_stdout(f"The target tied with {runner_up}. The nearer enemy wins a tie, and then the seed decides.")
    if explanation.status != "alive":
        outcome = "fled" if explanation.status == "fled" else "been destroyed"
        print_stdout(f"That was the ship's last selection: by tick {explanation.tick} it had {outcome}.")
    if explanation.retreating:
        print_stdout("The ship is retreating, so it fires at its target but does not chase it.")


def _print_candidates(explanation: Explanation, max_rows: int | None) -> None:
    candidates = explanation.candidates[:max_rows]
    all_terms = candidates[0].terms
    nonzero_terms = [term for term in all_terms if any(candidate.terms[term] for candidate in candidates)]
    show_side = len(explanation.sides) > 2
    print_table(
        [">id", "enemy", ">distance (m)", ">score", *(f">{term}" for term in nonzero_terms)],
        [
            [
                str(candidate.ship),
                f"{explanation.sides[candidate.side]}/{candidate.name}" if show_side else candidate.name,
                None if candidate.distance is None else round(candidate.distance),
                f"{candidate.score:.5g}",
                *(f"{candidate.terms[term]:+.4g}" if candidate.terms[term] else "" for term in nonzero_terms),
            ]
            for candidate in candidates
        ],
    )
    if zero_terms := [term for term in all_terms if term not in nonzero_terms]:
        print_stdout()
        print_stdout(f"Weights that added 0 for every listed enemy: {', '.join(zero_terms)}")


def run_report(
    replay_path: ReplayArgument,
    chart_path: Annotated[
        Path | None,
        Option(
            "--out",
            metavar="FILE",
            help="The chart to write: a .png, .svg or .pdf.",
            show_default="a .png next to the replay; none with --json",
        ),
    ] = None,
    overwrite: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Summarize a battle's targets, damage and losses."""
    replay = open_replay_with_warning(replay_path)
    if chart_path is None and not as_json:
        chart_path = replay_path.with_suffix(".report.png")
    validate_chart_path(chart_path, overwrite=overwrite)
    with show_progress("Analyzing") as progress:
        report = fleetsim.report(replay, progress=progress)
    output_result(report, _print_report, chart_path, overwrite=overwrite, as_json=as_json, note=report.note)


def _print_report(report: Report) -> None:
    print_stdout(f"{report.headline}, after {format_duration(report.duration)}.")
    for side_index, side_name in enumerate(report.sides):
        initial_strength = format_percent(report.strengths[side_index][0])
        final_strength = format_percent(report.strengths[side_index][-1])
        print_stdout()
        print_stdout(f"{side_name}: strength {initial_strength} at the start, {final_strength} at the end")
        print_stdout()
        _print_squadrons(report, side_index)
        print_stdout()
        _print_weapons(report, side_index)
        _print_weight_influence(report, side_index)
    print_stdout()
    print_stdout(
        "'No enemy in range' and 'chased' (the target's class) are shares of the squadron's time in the arena."
    )
    if report.deciders:
        print_stdout("A weight decided a selection if, without it, a lower-scoring enemy would have tied or won.")


def _print_squadrons(report: Report, side_index: int) -> None:
    print_table(
        ["squadron", ">ships", ">lost", ">fled", ">damage dealt", ">no enemy in range", "chased", "killed by"],
        [
            [
                squadron.name,
                squadron.ships,
                squadron.destroyed,
                squadron.fled or None,
                round(squadron.damage_dealt),
                _format_share(squadron.idle),
                _format_class_amounts(report, squadron.chased, format_percent),
                _format_class_amounts(report, squadron.killed_by, "{:,}".format),
            ]
            for squadron in report.squadrons
            if squadron.side == side_index
        ],
    )


def _format_class_amounts(
    report: Report, entries: tuple[AmountByClass, ...], format_amount: Callable[[float], str]
) -> str:
    texts = []
    for entry in entries[:MAX_CLASSES_PER_CELL]:
        side_prefix = "" if entry.side is None or len(report.sides) == 2 else f"{report.sides[entry.side]}/"
        texts.append(f"{side_prefix}{entry.ship} {format_amount(entry.amount)}")
    if len(entries) > MAX_CLASSES_PER_CELL:
        texts.append("…")
    return ", ".join(texts)


def _print_weapons(report: Report, side_index: int) -> None:
    print_table(
        [
            "weapon",
            ">shots",
            ">hit rate",
            ">shield damage",
            ">hull damage",
            ">lost to armor",
            ">overkill",
            ">intercepts",
        ],
        [
            [
                weapon.name,
                weapon.shots,
                _format_share(weapon.accuracy),
                *map(round, (weapon.shield, weapon.hull, weapon.armor, weapon.overkill)),
                weapon.intercepts or None,
            ]
            for weapon in report.weapons
            if weapon.side == side_index
        ],
    )


def _print_weight_influence(report: Report, side_index: int) -> None:
    for influence in report.deciders:
        if influence.side != side_index:
            continue
        shares = sorted(influence.shares.items(), key=lambda item: -item[1])
        print_stdout()
        print_stdout(f"Profile {influence.profile}, in a sample of {pluralize(influence.picks, 'target selection')}:")
        print_table(["weight", ">selections decided"], [[term, _format_share(share)] for term, share in shares])


def _format_share(share: float | None) -> str:
    return "" if share is None else format_percent(share)
