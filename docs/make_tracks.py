"""Draws docs/orders.png: the tracks of a squadron under each order."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle

import fleetsim
from fleetsim.rendering.charts.common import SIDE_COLORS
from fleetsim.rendering.charts.report import TERRAIN_COLORS

CATALOG = {
    "ships": {
        "station": {"hull": 1e7, "speed": 0, "radius": 25},
        "barge": {"hull": 1e7, "speed": 60, "radius": 25},
        "hunter": {"base": "destroyer", "hull": 1e7, "weapons": ["tail_gun"]},
    },
    "profiles": {"cover": {"base": "nearest", "takes_cover": True}},
}
BARGE = {"name": "barge", "ship": "barge", "position": [0, 0], "order": {"kind": "goto", "point": [1300, 700]}}
PATROL_ORDER = {"kind": "patrol", "points": [[700, 600], [700, -600], [0, 0]]}
ROCKS = [{"kind": "rock", "position": position, "radius": 130} for position in ([-300, 60], [150, -260])]
NEBULA = {"kind": "nebula", "position": [100, 330], "radius": 280}


class Panel(NamedTuple):
    """The battle that one subplot shows."""

    title: str
    squadrons: list[dict[str, Any]]
    seconds: int
    enemy_class: str = "station"
    terrain: Sequence[dict[str, Any]] = ()


def make_corvette_squadron(order: object, count: int = 6, **keys: object) -> dict[str, Any]:
    return {"ship": "corvette", "count": count, "order": order, **keys}


PANELS = [
    Panel("chase", [make_corvette_squadron("chase", 12)], seconds=25),
    Panel("swarm", [make_corvette_squadron("swarm", 12)], seconds=45),
    Panel("flank, with two squadrons", [make_corvette_squadron("flank")] * 2, seconds=27),
    Panel("kite", [make_corvette_squadron("kite", 3)], seconds=40, enemy_class="hunter"),
    Panel("escort, beside a goto", [BARGE, make_corvette_squadron("escort", 4, position=[100, -150])], seconds=30),
    Panel("patrol", [make_corvette_squadron(PATROL_ORDER, 4)], seconds=27),
    Panel(
        "hold, on a leash",
        [make_corvette_squadron({"kind": "hold", "leash": 400}, 4)],
        seconds=32,
        enemy_class="hunter",
    ),
    Panel("cover", [make_corvette_squadron("chase", 3, profile="cover")], seconds=45, terrain=[*ROCKS, NEBULA]),
]


def draw_panel(axes: Axes, panel: Panel) -> None:
    """Simulate the panel's battle, and draw its terrain and each ship's track."""
    sides = [{"position": [-800, 0]}, {"position": [800, 0]}]
    scenario = {"sides": sides, "terrain": panel.terrain, "time_limit": panel.seconds}
    fleets = {"squadrons": panel.squadrons}, {"squadrons": [{"ship": panel.enemy_class}]}
    with tempfile.TemporaryDirectory() as directory:
        replay = fleetsim.open_replay(fleetsim.simulate(*fleets, catalog=CATALOG, scenario=scenario, replay=directory))
        positions = replay.interpolate_positions(replay.ticks[:, None], np.arange(len(replay.ships)))
    for circle in panel.terrain:
        axes.add_patch(Circle(circle["position"], circle["radius"], color=TERRAIN_COLORS[circle["kind"]], linewidth=0))
    for side, color in enumerate(SIDE_COLORS[:2]):
        tracks = positions[:, replay.ships.side == side]
        axes.plot(tracks.real, tracks.imag, color=color, linewidth=0.8, alpha=0.7)
        axes.plot(tracks[-1].real, tracks[-1].imag, "o", color=color, markersize=4 + 3 * side)
    axes.set(title=panel.title, xticks=[], yticks=[])
    axes.set_aspect("equal", "datalim")


def main() -> None:
    figure = Figure((14, 7), layout="constrained")
    for axes, panel in zip(figure.subplots(2, 4).flat, PANELS, strict=True):
        draw_panel(axes, panel)
    figure.savefig(Path(__file__).with_name("orders.png"), dpi=90)


if __name__ == "__main__":
    main()
