"""Options that the commands that run many battles share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

ClusterOption = Annotated[
    str | None,
    Option("--cluster", metavar="ADDRESS", help="Run the battles on Dask: a scheduler's address, or 'local'."),
]
PlotOption = Annotated[
    Path | None, Option("--plot", metavar="FILE", help="Write a chart of the result: a .png, .svg or .pdf.")
]
PrecisionOption = Annotated[
    float | None,
    Option(
        "--precision",
        metavar="WIDTH",
        help="Run battles until each 95% interval is at most this wide: 0.02 is ±1 percentage point.",
    ),
]
CsvOption = Annotated[Path | None, Option("--csv", metavar="FILE", help="Write a CSV file with a row for each battle.")]


def make_battles_option(description: str, default_count: int) -> Any:
    """Declare `--battles`. `default_count` is only displayed: the library chooses it, depending on `--precision`."""
    help_text = f"{description} With --precision, the maximum."
    return Option("--battles", metavar="N", help=help_text, show_default=str(default_count))
