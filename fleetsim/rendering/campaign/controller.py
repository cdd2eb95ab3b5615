"""The campaign window: key bindings, mouse gestures and redraws."""

import math
from pathlib import Path
from typing import override

from matplotlib.figure import Figure

from fleetsim.campaign.history import FightRecord
from fleetsim.campaign.session import Campaign
from fleetsim.errors import InputError
from fleetsim.rendering.battle.controller import BattleWindow
from fleetsim.rendering.battle.playback import get_adjacent_speed
from fleetsim.rendering.campaign.scene import CampaignScene
from fleetsim.rendering.campaign.timeline import CampaignTimeline
from fleetsim.rendering.window import Window, create_window_figure
from fleetsim.replay.reader import open_replay

TURNS_PER_SECOND = 3  # at a speed of 1
HELP_TEXT = (
    "space: pause   ← →: a turn   ↑ ↓: speed   wheel, drag: zoom, pan   click a fight to watch it, or a chart to seek"
)


class CampaignWindow(Window):
    """Plays `timeline` in the window of `figure`. A clicked fight's replay is written to `replay_directory`.

    Attributes:
        time: The playback position, in turns.
        opened_fights: Each fight that has been clicked, with its window.
    """

    def __init__(self, campaign: Campaign, timeline: CampaignTimeline, figure: Figure, replay_directory: Path) -> None:
        super().__init__(figure)
        self.scene = CampaignScene(timeline, self._surface.figure)
        self.time = 0.0
        self.speed = 1.0
        self.is_paused = False
        self.opened_fights: list[tuple[FightRecord, BattleWindow]] = []
        self._campaign = campaign
        self._replay_directory = replay_directory
        self._error_message = ""  # replaces the help until the next key press
        self._needs_redraw = True

    @override
    def advance_frame(self, elapsed_seconds: float) -> None:
        if not self.is_paused and self.time < self.scene.last_turn:
            self._seek_time(self.time + elapsed_seconds * self.speed * TURNS_PER_SECOND)
        if not self._needs_redraw:
            return
        speed_text = "paused" if self.is_paused else f"{self.speed:g}×"
        self.scene.status_text = f"{speed_text}      {self._error_message or HELP_TEXT}"
        self._surface.begin_frame()
        self.scene.draw_frame(self.time)
        self._surface.present_frame()
        self._needs_redraw = False

    def _seek_time(self, time: float) -> None:
        self.time = min(max(time, 0), self.scene.last_turn)
        self._invalidate_frame()

    def _pause_at_turn(self, turn: int) -> None:
        self._seek_time(turn)
        self.is_paused = True

    @override
    def _invalidate_frame(self) -> None:
        self._needs_redraw = True

    @override
    def _handle_key(self, key: str) -> None:
        self._error_message = ""
        match key:
            case " " if self.time == self.scene.last_turn:
                self.time = 0
                self.is_paused = False
            case " " if self.is_paused:
                self.is_paused = False
            case " ":
                self._pause_at_turn(math.ceil(self.time))
            case "left":
                self._pause_at_turn(math.ceil(self.time) - 1)
            case "right":
                self._pause_at_turn(math.floor(self.time) + 1)
            case "up" | "down":
                self.speed = get_adjacent_speed(self.speed, 1 if key == "up" else -1)
            case "home" | "end":
                self._seek_time(0 if key == "home" else self.scene.last_turn)
            case "c":
                self.scene.fit_view(self.scene.last_turn)

    @override
    def _try_scrub(self, press_point: complex, pointer: complex) -> bool:
        if not self.scene.hud.is_on_charts(press_point):
            return False
        self._pause_at_turn(round(self.scene.hud.get_time_at(pointer.real)))
        return True

    @override
    def _pan_view(self, offset: complex) -> None:
        self.scene.layout = self.scene.layout._replace(origin=self.scene.layout.origin + offset)

    @override
    def _zoom_view(self, factor: float, pivot: complex) -> None:
        self.scene.layout = self.scene.layout.apply_zoom(factor, pivot)

    @override
    def _handle_click(self, point: complex) -> None:
        if fights := self.scene.find_fights_at(point, self.time):
            self._pause_at_turn(math.ceil(self.time))
            opened_fights = [fight for fight, _ in self.opened_fights]
            self._open_fight(min(fights, key=opened_fights.count))  # repeated clicks cycle through a hex's fights

    def _open_fight(self, fight: FightRecord) -> None:
        try:
            replay = open_replay(self._campaign.refight(fight, self._replay_directory))
        except InputError as error:
            self._error_message = str(error)
            return
        figure = create_window_figure(f"turn {fight.turn}, {' vs '.join(replay.header.sides)}")
        self.opened_fights.append((fight, BattleWindow(replay, figure)))
        if figure.canvas.required_interactive_framework is not None:
            figure.show()
