"""Colors of the battle and campaign renderers."""

from functools import cache

import numpy as np
from matplotlib.colors import to_hex, to_rgb

SPACE = "#060912"
BACKGROUND_CLOUDS = ("#16204a", "#2a1740", "#0c2a3a")
PANEL = "#0e1424"
TRACK = "#26304a"  # the empty part of a bar, and grid lines
TEXT = "#e6ebf5"
DIM_TEXT = "#939eb8"
WRECK = "#343b4f"
ROCK = "#4a4a55"
NEBULA = "#a06cd5"
EMBER = "#f2542d"
FIRE = "#ffb454"
FLASH = "#fff4d6"
SHIELD = "#9fe3ff"
POSITIVE = "#7fd8be"  # a term that raises a target's score
NEGATIVE = "#f28b82"  # a term that lowers it

# Okabe and Ito's color-blind-safe set, with its dark blue lightened and its black made white for a dark background.
SIDE_COLORS = ("#56b4e9", "#e69f00", "#19c293", "#cc79a7", "#f0e442", "#e8590c", "#7c83ff", "#f2f2f2")


@cache
def blend_colors(start_color: str, end_color: str, fraction: float) -> str:
    """Interpolate linearly in RGB, from `start_color` at a `fraction` of 0 to `end_color` at 1."""
    return to_hex(tuple(np.multiply(to_rgb(start_color), 1 - fraction) + np.multiply(to_rgb(end_color), fraction)))
