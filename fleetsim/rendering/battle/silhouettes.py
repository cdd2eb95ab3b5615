"""The top-down outline of each ship class."""

import numpy as np

from fleetsim.rendering.canvas import Points
from fleetsim.replay.header import SquadronEntry

# The port half of each outline, from nose to tail, for a radius of 1.
_HALF_OUTLINES = {
    "fighter": [1, -0.8 + 0.7j, -0.4],
    "bomber": [0.8, 0.3 + 0.3j, -0.3 + 0.95j, -0.7 + 0.7j, -0.5 + 0.25j, -0.8],
    "corvette": [1, 0.2 + 0.35j, -0.5 + 0.4j, -0.8 + 0.6j, -0.7],
    "picket": [0.9, 0.45 + 0.6j, -0.45 + 0.6j, -0.9 + 0.25j, -0.7],
    "frigate": [1, 0.5 + 0.22j, 0.2 + 0.22j, 0.2 + 0.55j, -0.6 + 0.55j, -0.6 + 0.22j, -0.95 + 0.22j, -0.95],
    "destroyer": [1, 0.3 + 0.32j, -0.4 + 0.3j, -0.65 + 0.5j, -0.9 + 0.42j, -0.8],
    "cruiser": [1, 0.75 + 0.25j, 0.3 + 0.38j, 0.1 + 0.2j, -0.4 + 0.2j, -0.55 + 0.5j, -0.88 + 0.45j, -0.8],
    "battleship": [1, 0.7 + 0.24j, 0.3 + 0.28j, 0.2 + 0.46j, -0.45 + 0.5j, -0.55 + 0.32j, -0.93 + 0.36j, -0.85],
    "station": [1, 0.5 + 0.25j, 0.25 + 0.5j, 1j, -0.25 + 0.5j, -0.5 + 0.25j, -1],
}
_CLASSES_BY_MAX_RADIUS = {6: "fighter", 13: "corvette", 25: "destroyer", 40: "cruiser", np.inf: "battleship"}  # m
_VERTEX_COUNT = max(map(len, _HALF_OUTLINES.values()))


def get_half_outline(squadron: SquadronEntry) -> Points:
    """Return the port half of the outline of a squadron's ships, padded so that all have equal vertex counts."""
    vertices = np.array(_HALF_OUTLINES[_choose_outline_name(squadron)], complex)
    return np.pad(vertices, (0, _VERTEX_COUNT - len(vertices)), "edge")


def _choose_outline_name(squadron: SquadronEntry) -> str:
    """Return "station" for an immobile ship, else its class or nearest base class, else a class of similar radius."""
    if squadron.speed == 0:
        return "station"
    for tag in squadron.tags:
        if tag in _HALF_OUTLINES:
            return tag
    return next(name for max_radius, name in _CLASSES_BY_MAX_RADIUS.items() if squadron.radius <= max_radius)
