"""Prints the benchmarks' results as Markdown tables, as the manual shows them."""

from collections.abc import Iterable, Sequence


def print_row(cells: Iterable[object]) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_header(headings: Sequence[str]) -> None:
    """Print the headings of a table whose columns after the first are right-aligned."""
    print_row(headings)
    print_row(["---", *["---:"] * (len(headings) - 1)])


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print_header(headings)
    for row in rows:
        print_row(row)
