"""`fleetsim watch` in a real Tk window, on a virtual display."""

import json
import os
import shutil
import subprocess
import sys
import time
from importlib.util import find_spec

import pytest

MISSING_TOOLS = [tool for tool in ("Xvfb", "xdotool") if not shutil.which(tool)] + ["Tk"] * (not find_spec("_tkinter"))
pytestmark = pytest.mark.skipif(bool(MISSING_TOOLS), reason=f"a real window needs {' and '.join(MISSING_TOOLS)}")

# Runs the command line, and writes the window's state to a file after each frame.
INSTRUMENTED_MAIN = """
import json, os
from fleetsim.cli.app import main
from fleetsim.rendering.battle.controller import BattleWindow

original_advance_frame = BattleWindow.advance_frame

def advance_and_write_state(window, elapsed_seconds):
    original_advance_frame(window, elapsed_seconds)
    scene = window.scene
    position = scene.last_context.screen_positions[-1]
    state = {
        "tick": window.playback.tick,
        "is_paused": window.playback.is_paused,
        "scale": scene.camera.scale,
        "is_manual": scene.camera.is_manual,
        "inspected_ship_id": scene.inspector and scene.inspector.ship_id,
        "size": scene.figure.bbox.size.round().tolist(),
        "last_ship_pixel": [position.real, scene.figure.bbox.height - position.imag],
    }
    with open("state.tmp", "w") as file:
        json.dump(state, file)
    os.replace("state.tmp", "state.json")

BattleWindow.advance_frame = advance_and_write_state
main()
"""


@pytest.fixture
def virtual_display(monkeypatch):
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1400x900x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        monkeypatch.setenv("DISPLAY", f":{server.stdout.readline().strip()}")
        monkeypatch.setenv("MPLBACKEND", "TkAgg")
        yield
        server.terminate()


def run_xdotool(*arguments):
    return subprocess.run(
        ["xdotool", *map(str, arguments)], check=True, capture_output=True, text=True, timeout=60
    ).stdout


def wait_for_state(condition):
    """Return the window's state as soon as it satisfies `condition`."""
    for _ in range(1200):
        if os.path.exists("state.json"):
            with open("state.json") as file:
                if condition(state := json.load(file)):
                    return state
        time.sleep(0.05)
    pytest.fail("the window's state did not satisfy the condition within 60 s")


def test_a_user_can_pause_drag_the_timeline_zoom_click_a_ship_resize_and_close(
    recorded_battle, working_directory, virtual_display
):
    with subprocess.Popen(
        [sys.executable, "-c", INSTRUMENTED_MAIN, "watch", recorded_battle.replay], stderr=subprocess.PIPE
    ) as process:
        try:
            width, height = wait_for_state(lambda state: state["tick"] > 5)["size"]
            window_id = run_xdotool("search", "--sync", "--name", "fleetsim: Longbow vs Vanguard").split()[0]
            move_pointer = "mousemove", "--window", window_id
            run_xdotool(*move_pointer, 600, 300, "windowfocus", "--sync", window_id, "key", "space")
            wait_for_state(lambda state: state["is_paused"])

            run_xdotool(
                *move_pointer,
                int(width) - 100,
                int(height) - 25,
                "mousedown",
                1,
                *move_pointer,
                int(width / 2),
                int(height) - 25,
            )
            wait_for_state(lambda state: abs(state["tick"] - recorded_battle.ticks / 2) < 3)
            run_xdotool(*move_pointer, 2, int(height) - 25, "mouseup", 1)
            start = wait_for_state(lambda state: state["tick"] == 0)

            run_xdotool(*move_pointer, *map(round, start["last_ship_pixel"]), "click", 4)
            zoomed = wait_for_state(lambda state: state["is_manual"] and state["scale"] > 1.2 * start["scale"])
            run_xdotool(*move_pointer, *map(round, zoomed["last_ship_pixel"]), "click", 1)
            wait_for_state(lambda state: state["inspected_ship_id"] == len(recorded_battle.ships) - 1)

            run_xdotool(*move_pointer, 200, 200, "windowsize", window_id, 700, 500)
            wait_for_state(lambda state: state["size"] == [700, 500])
            run_xdotool("key", "q")
            assert (process.wait(60), process.stderr.read()) == (0, b"")
        finally:
            process.kill()
