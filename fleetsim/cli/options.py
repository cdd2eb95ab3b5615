"""Arguments and options that several commands share."""

import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fleetsim.errors import Fault, InputError

FLEET_HELP = "A .toml or .json file, or a built-in name. Add @PROFILE to give every squadron that profile."
SHIP_HELP = "A ship's id, or its name, such as strike/3 or Wolfpack/strike/3."

FleetArgument = Annotated[str, Argument(metavar="FLEET", help=FLEET_HELP)]
ReplayArgument = Annotated[Path, Argument(metavar="REPLAY", help="A replay file that 'simulate' recorded.")]
CatalogOption = Annotated[
    Path | None, Option("--catalog", metavar="FILE", help="A file that defines more weapons, classes and profiles.")
]
ScenarioOption = Annotated[
    str | None, Option("--scenario", metavar="NAME", help="A scenario file, or a built-in name.")
]
SeedOption = Annotated[
    int, Option("--seed", metavar="N", help="The random seed. The same inputs and seed always give the same result.")
]
MaxTicksOption = Annotated[
    int | None,
    Option(
        "--max-ticks",
        metavar="N",
        help="A battle's time limit, at 20 ticks a second.",
        show_default="the scenario's, or 12000",
    ),
]
WorkersOption = Annotated[
    int | None,
    Option(
        "--workers", metavar="N", help="The number of threads. It never changes a result.", show_default="all cores"
    ),
]
ImageSizeOption = Annotated[
    str | None,
    Option("--size", metavar="WxH", help="Width and height in pixels.", show_default="1280x720; 800x450 for a GIF"),
]
SpeedOption = Annotated[
    float | None, Option("--speed", metavar="FACTOR", help="The playback speed of a video.", show_default="1")
]
JsonOption = Annotated[bool, Option("--json", help="Print one JSON document and nothing else.")]
ForceOption = Annotated[bool, Option("--force", help="Overwrite an output file even if fleetsim did not write it.")]
ForceNewFileOption = Annotated[bool, Option("--force", help="Overwrite the file if it exists.")]


def parse_size(text: str | None) -> tuple[int, int] | None:
    """Parse the value of `--size` as a width and a height. Return None if the option was not given."""
    if text is None:
        return None
    if not (match := re.fullmatch(r"(\d{1,9})[xX×](\d{1,9})", text)):
        raise InputError(Fault(f"must be WIDTHxHEIGHT, as in 400x300, not '{text}'", "--size"))
    return int(match[1]), int(match[2])
