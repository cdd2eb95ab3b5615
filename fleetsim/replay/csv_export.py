"""Writes a replay's frames or events as CSV, in bounded memory."""

from collections.abc import Iterable, Iterator
from itertools import repeat
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fleetsim.arguments import Progress
from fleetsim.formatting import escape_spreadsheet_cell
from fleetsim.replay.events import EVENT_TABLES, EventRows
from fleetsim.replay.reader import Replay
from fleetsim.storage.csv_file import open_csv

_COMMON_COLUMNS = ["tick", "time", "ship", "name", "side", "fleet", "class"]
_EVENT_KEYS = dict.fromkeys(key for table in EVENT_TABLES.values() for key in table)
_DETAIL_COLUMNS = [key for key in _EVENT_KEYS if key not in (*_COMMON_COLUMNS, "terms", "leader")]
FRAME_COLUMNS = [*_COMMON_COLUMNS, "status", "x", "y", "heading", "hull", "shield", "target"]
EVENT_COLUMNS = [*_COMMON_COLUMNS, "event", *_DETAIL_COLUMNS]

type CsvRow = tuple[Any, ...]


def write_csv(
    replay: Replay,
    path: Path,
    ticks: range,
    ship_id: int | None,
    *,
    events: bool,
    overwrite: bool,
    progress: Progress | None,
) -> Path:
    """Write the frames or the `events` of `ticks`, and return the path written. `ship_id` keeps only its rows."""
    builder = _CsvRowBuilder(replay, ship_id)
    with open_csv(path, EVENT_COLUMNS if events else FRAME_COLUMNS, overwrite=overwrite) as (writer, pending):
        for span in replay.iterate_spans(ticks.start, ticks.stop):
            writer.writerows(builder.build_event_rows(span) if events else builder.iterate_frame_rows(span))
            if progress is not None:
                progress(span.stop - ticks.start, len(ticks))
    return pending.path


class _CsvRowBuilder:
    def __init__(self, replay: Replay, ship_id: int | None) -> None:
        header = replay.header
        self._replay = replay
        self._is_included = np.full(len(replay.ships), ship_id is None)
        if ship_id is not None:
            self._is_included[ship_id] = True
        self._ship_names = _escape_cells(header.ship_names)
        self._class_names = _escape_cells(squadron.ship for squadron in header.squadrons)[replay.ships.squadron]
        self._side_names = _escape_cells(header.sides)
        self._weapon_names = _escape_cells(weapon.name for weapon in header.weapons)

    def iterate_frame_rows(self, span: range) -> Iterator[CsvRow]:
        """Yield a row for each ship on the field in each frame, and a last row in the frame in which it has left."""
        ticks = self._replay.ticks
        was_alive = self._replay.frame(max(span.start - 1, 0)).alive
        for frame in map(self._replay.frame, ticks[(span.start <= ticks) & (ticks < span.stop)].tolist()):
            ship_ids = np.flatnonzero((was_alive | frame.alive) & self._is_included)
            was_alive = frame.alive
            status = np.select([frame.alive, frame.fled], ["alive", "fled"], "destroyed")
            numbers = [frame.x, frame.y, frame.heading.round(1), frame.hull.round(6), frame.shield.round(6)]
            state_columns = [column[ship_ids].tolist() for column in (status, *numbers, frame.target)]
            common_columns = self._build_common_columns(np.full(len(ship_ids), frame.tick), ship_ids)
            yield from zip(*common_columns, *state_columns, strict=True)

    def build_event_rows(self, span: range) -> list[CsvRow]:
        """Return the rows of all the event tables, sorted by tick."""
        tables = self._replay.events(span.start, span.stop)._asdict()
        rows = (row for name, table in tables.items() for row in self._iterate_table_rows(name, table))
        return sorted(rows, key=itemgetter(0))

    def _iterate_table_rows(self, table_name: str, table: EventRows) -> Iterator[CsvRow]:
        keys = EVENT_TABLES[table_name]
        ship_id_keys = [key for key in ("ship", "target", "killer") if key in keys]
        table = table[np.any([self._is_included[table[key]] for key in ship_id_keys], axis=0)]
        common_columns = self._build_common_columns(table["tick"], table["ship"])
        details = [self._build_detail_column(table, key) if key in keys else repeat("") for key in _DETAIL_COLUMNS]
        return zip(*common_columns, repeat(table_name.removesuffix("s")), *details, strict=False)

    def _build_detail_column(self, table: EventRows, key: str) -> Iterable[object]:
        column = self._weapon_names[table[key]] if key == "weapon" else table[key]
        # NumPy prints a float32 with only the digits that it has.
        return column.astype(str).tolist() if column.dtype == np.float32 else [*column.tolist()]

    def _build_common_columns(self, ticks: NDArray[Any], ship_ids: NDArray[Any]) -> list[list[object]]:
        times = ticks / self._replay.header.ticks_per_second
        sides = self._replay.ships.side[ship_ids]
        columns = (
            ticks,
            times,
            ship_ids,
            self._ship_names[ship_ids],
            sides,
            self._side_names[sides],
            self._class_names[ship_ids],
        )
        return [column.tolist() for column in columns]


def _escape_cells(texts: Iterable[str]) -> NDArray[np.object_]:
    return np.array([*map(escape_spreadsheet_cell, texts)], object)
