"""The battle window: key bindings, mouse gestures and redraws."""

import math
from typing import override

from matplotlib.figure import Figure

from fleetsim.rendering.battle.playback import Playback, get_adjacent_speed
from fleetsim.rendering.battle.scene import BattleScene
from fleetsim.rendering.window import ZOOM_STEP_FACTOR, Window
from fleetsim.replay.reader import Replay

SKIP_SECONDS = 5
REDRAW_SECONDS = 6.0  # how long a paused scene is redrawn after a change, so that the camera can converge
HELP_ENTRIES = {
    "space": "pause or play",
    ", and .": "step back or forward one tick",
    "← and →": f"skip back or forward {SKIP_SECONDS} seconds",
    "↑ and ↓": "speed, from 0.25× to 16×",
    "r": "reverse",
    "n and p": "seek to the next or previous kill",
    "Home and End": "seek to the start or the end",
    "drag the timeline": "seek",
    "wheel, or + and -": "zoom",
    "drag": "pan",
    "click a ship": "show why it selected its target",
    "f": "follow the clicked ship, or stop",
    "c": "automatic camera",
    "t, g and w": "toggle target lines, weapon ranges and trails",
    "v": "cycle through each side's fog of war",
    "Esc": "close this help, or the ship's panel",
    "?": "toggle this help",
    "q": "quit",
}
_LAYERS_BY_KEY = {"t": "targets", "g": "ranges", "w": "trails"}


class BattleWindow(Window):
    """Plays `replay` in the window of `figure`."""

    def __init__(self, replay: Replay, figure: Figure) -> None:
        super().__init__(figure)
        self.scene = BattleScene(replay, self._surface.figure)
        self.playback = Playback(replay, self.scene.end_tick)
        self._should_snap_camera = True  # whether the next frame skips camera smoothing
        self._redraw_seconds_left = REDRAW_SECONDS

    @override
    def advance_frame(self, elapsed_seconds: float) -> None:
        playback = self.playback
        if playback.is_playing and not self._is_scrubbing:
            playback.advance_time(elapsed_seconds)
            self._invalidate_frame()
        if self._redraw_seconds_left <= 0:
            return
        self.scene.status_text = self._format_status()
        camera_seconds = elapsed_seconds * max(playback.speed if playback.is_playing else 1, 1)
        self._surface.begin_frame()
        self.scene.draw_frame(playback.tick, math.inf if self._should_snap_camera else camera_seconds)
        self._surface.present_frame()
        self._should_snap_camera = False
        self._redraw_seconds_left -= elapsed_seconds

    def _format_status(self) -> str:
        camera = self.scene.camera
        camera_hint = "c: automatic camera      " if camera.is_manual or camera.followed_ship_id is not None else ""
        return f"{self.playback.status_text}      {camera_hint}?: help"

    @override
    def _invalidate_frame(self) -> None:
        self._redraw_seconds_left = REDRAW_SECONDS

    @override
    def _handle_key(self, key: str) -> None:
        previous_tick = self.playback.tick
        self._handle_playback_key(key)
        self._handle_scene_key(key)
        if abs(self.playback.tick - previous_tick) > self.scene.replay.header.ticks_per_second:
            self._should_snap_camera = True

    def _handle_playback_key(self, key: str) -> None:
        playback = self.playback
        match key:
            case " ":
                playback.toggle_pause()
            case "," | ".":
                playback.step_ticks(1 if key == "." else -1)
            case "left" | "right":
                playback.skip_seconds(SKIP_SECONDS if key == "right" else -SKIP_SECONDS)
            case "up" | "down":
                playback.speed = get_adjacent_speed(playback.speed, 1 if key == "up" else -1)
            case "r":
                playback.reverse_direction()
            case "n" | "p":
                playback.seek_kill(1 if key == "n" else -1)
            case "home" | "end":
                playback.seek_tick(0 if key == "home" else self.scene.end_tick)

    def _handle_scene_key(self, key: str) -> None:
        scene = self.scene
        camera = scene.camera
        match key:
            case "+" | "=" | "-":
                camera.zoom_view(1 / ZOOM_STEP_FACTOR if key == "-" else ZOOM_STEP_FACTOR)
            case "f" if scene.inspector and scene.last_context and camera.followed_ship_id != scene.inspector.ship_id:
                camera.follow_ship(scene.inspector.ship_id, scene.last_context.state)
            case "f" | "c":
                camera.follow_ship(None)
            case "t" | "g" | "w":
                scene.enabled_layers ^= {_LAYERS_BY_KEY[key]}
            case "v":
                fog_sides = [None, *range(len(scene.replay.header.sides))]
                scene.fog_side = fog_sides[(fog_sides.index(scene.fog_side) + 1) % len(fog_sides)]
            case "?" | "/" | "h" | "f1":
                scene.help_entries = {} if scene.help_entries else HELP_ENTRIES
            case "escape" if scene.help_entries:
                scene.help_entries = {}
            case "escape":
                scene.inspect_ship(None)

    @override
    def _try_scrub(self, press_point: complex, pointer: complex) -> bool:
        if press_point.imag > self.scene.viewport.corner.imag:
            return False
        self.playback.seek_tick(self.scene.hud.timeline.get_tick_at(pointer.real))
        self._should_snap_camera = True
        return True

    @override
    def _pan_view(self, offset: complex) -> None:
        self.scene.camera.pan_view(offset)

    @override
    def _zoom_view(self, factor: float, pivot: complex) -> None:
        self.scene.camera.zoom_view(factor, pivot)

    @override
    def _handle_click(self, point: complex) -> None:
        if point.real <= self.scene.viewport.size.real:
            self.scene.inspect_ship(self.scene.find_ship_at(point))
