"""The user's matplotlibrc and `rcParams` change no output, and are not changed by a call."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import matplotlib as mpl
import pytest

import fleetsim

CUSTOM_RC = {
    "agg.path.chunksize": 101,
    "axes.facecolor": "red",
    "axes.formatter.use_mathtext": True,
    "axes.grid": True,
    "axes.unicode_minus": False,
    "figure.autolayout": True,
    "figure.constrained_layout.w_pad": 0.5,
    "figure.dpi": 37,
    "figure.facecolor": "green",
    "font.enable_last_resort": False,
    "font.family": "serif",
    "font.size": 23,
    "font.style": "italic",
    "font.weight": "bold",
    "image.interpolation": "bicubic",
    "image.lut": 4,
    "image.origin": "lower",
    "interactive": True,
    "lines.linewidth": 7,
    "path.simplify_threshold": 1,
    "path.sketch": (1, 100, 2),
    "pdf.fonttype": 42,
    "savefig.bbox": "tight",
    "savefig.dpi": 51,
    "savefig.transparent": True,
    "svg.fonttype": "none",
    "text.hinting": "no_hinting",
    "text.usetex": True,
    "toolbar": "toolmanager",
    "xtick.labelsize": 30,
}
# It runs in a new process, because text outlines are cached and matplotlib reads a matplotlibrc on import.
WRITE_EVERY_OUTPUT = """
import sys
from pathlib import Path
import matplotlib as mpl
from matplotlib import pyplot
from matplotlib.backends.backend_agg import FigureCanvasAgg
import fleetsim
from fleetsim.rendering.battle.controller import BattleWindow
from fleetsim.rendering.window import create_window_figure

replay = fleetsim.open_replay(sys.argv[1])
save = sys.argv[2]
initial_rc = dict(mpl.rcParams)
fleetsim.export(replay, "still.png", follow=0, size=(640, 360))
fleetsim.export(replay, "video.gif", start=10, end=10.2, size=(320, 180))
fleetsim.export_campaign(save, "campaign.png", size=(640, 360))
fleetsim.plot(fleetsim.report(replay), "report.png")
odds = fleetsim.odds("hammer", "hornets", battles=4, workers=1)
for name in ("odds.svg", "odds.pdf"):
    fleetsim.plot(odds, name)
canvas = FigureCanvasAgg(fleetsim.plot(odds))
canvas.draw()
Path("returned_figure.rgba").write_bytes(canvas.buffer_rgba())
window = create_window_figure("title")
BattleWindow(replay, window).advance_frame(10)
Path("window.rgba").write_bytes(window.canvas.buffer_rgba())
assert window.canvas.manager.toolmanager is None
assert dict(mpl.rcParams) == initial_rc
"""


def write_outputs(directory, rc, *arguments):
    directory.mkdir()
    rc_path = directory.with_suffix(".rc")
    rc_path.write_text("".join(f"{key}: {value}\n" for key, value in rc.items()))
    environment = os.environ | {"MATPLOTLIBRC": str(rc_path), "MPLBACKEND": "Agg", "SOURCE_DATE_EPOCH": "0"}
    subprocess.run([sys.executable, "-c", WRITE_EVERY_OUTPUT, *arguments], cwd=directory, env=environment, check=True)
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def test_a_matplotlibrc_changes_no_byte_of_any_output(recorded_battle, working_directory):
    save = working_directory / "campaign.save"
    fleetsim.new_campaign(save, map="straits").run(3)
    expected = write_outputs(working_directory / "default", {}, recorded_battle.replay, save)
    actual = write_outputs(working_directory / "custom", CUSTOM_RC, recorded_battle.replay, save)
    assert len(expected) == 8
    assert [name for name in expected if actual[name] != expected[name]] == []


@pytest.mark.filterwarnings("ignore:Treat the new Tool classes")
def test_concurrent_calls_draw_in_the_default_style_and_restore_rcparams(recorded_battle, working_directory):
    odds = fleetsim.odds("hammer", "hornets", battles=4)

    def render_outputs(index):
        fleetsim.plot(odds, f"chart{index}.png")
        fleetsim.export(recorded_battle.replay, f"still{index}.png", size=(320, 180))
        return Path(f"chart{index}.png").read_bytes(), Path(f"still{index}.png").read_bytes()

    expected = render_outputs(0)
    with mpl.rc_context(CUSTOM_RC), ThreadPoolExecutor(4) as executor:
        initial_rc = dict(mpl.rcParams)
        assert [outputs == expected for outputs in executor.map(render_outputs, range(1, 5))] == [True] * 4
        assert dict(mpl.rcParams) == initial_rc
