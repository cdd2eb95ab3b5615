"""Writes one CSV row for each battle of an experiment."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from fleetsim.arguments import StrPath, to_path
from fleetsim.battle.battle import Battle
from fleetsim.battle.result_builder import SIDE_TOTAL_NAMES, format_digest, get_ending, get_winner, sum_side_totals
from fleetsim.experiments.executor import BatchOutput
from fleetsim.formatting import escape_spreadsheet_cell
from fleetsim.storage.csv_file import open_csv

COLUMNS = [
    *("seed", "winner", "ending", "ticks", "digest", "winner_index", "a", "b"),
    *(f"{side}_{name}" for side in "ab" for name in SIDE_TOTAL_NAMES),
]

type BattleLogger = Callable[[Battle, BatchOutput], None]


@contextmanager
def open_csv_log(path: StrPath | None, *, overwrite: bool) -> Iterator[BattleLogger]:
    """Yield a function that appends a batch of battles to the file at `path`, or does nothing if `path` is None."""
    if path is None:
        yield lambda *_: None
        return
    with open_csv(to_path(path, "csv"), COLUMNS, overwrite=overwrite) as (writer, _):
        yield lambda battle, output: writer.writerows(_build_rows(battle, output))


def _build_rows(battle: Battle, output: BatchOutput) -> Iterator[list[object]]:
    names = [escape_spreadsheet_cell(name) for name in battle.index.matchup.side_names]
    total_columns = [column.tolist() for column in sum_side_totals(battle.model, output.totals).values()]
    for battle_index, outcome in enumerate(output.outcomes):
        winner = get_winner(outcome)
        winner_name = "" if winner is None else names[winner]
        totals = [column[battle_index][side] for side in range(len(names)) for column in total_columns]
        yield [
            outcome.seed,
            winner_name,
            get_ending(outcome),
            outcome.ticks,
            format_digest(outcome),
            winner,
            *names,
            *totals,
        ]
