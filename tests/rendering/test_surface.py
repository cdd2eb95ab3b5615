"""Windows on canvases that cannot blit."""

import numpy as np
import pytest
from matplotlib.backend_bases import FigureCanvasBase, ResizeEvent
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import fleetsim
from fleetsim.rendering.battle.controller import BattleWindow
from fleetsim.rendering.campaign.controller import CampaignWindow
from fleetsim.rendering.campaign.timeline import CampaignTimeline


class BlittingCanvas(FigureCanvasAgg):
    """`displayed` is what a toolkit would have on screen."""

    displayed = None

    def blit(self, bbox=None):
        self.displayed = np.array(self.buffer_rgba())


class NonBlittingCanvas(FigureCanvasAgg):
    """Like GTK4Agg and WebAgg: only a full redraw reaches the screen."""

    supports_blit = False
    displayed = None

    def draw(self):
        super().draw()
        self.displayed = np.array(self.buffer_rgba())


class NonAggCanvas(FigureCanvasBase):
    """Like the Cairo canvases: supports blitting, but has no `get_renderer`."""

    supports_blit = True
    displayed = None

    def draw(self):
        renderer = FigureCanvasAgg(Figure(self.figure.get_size_inches(), self.figure.dpi)).get_renderer()
        self.figure.draw(renderer)
        self.displayed = np.array(renderer.buffer_rgba())


@pytest.fixture(params=["battle", "campaign"])
def create_window(request, recorded_battle, tmp_path):
    if request.param == "battle":
        return lambda figure: BattleWindow(fleetsim.open_replay(recorded_battle.replay), figure)
    campaign = fleetsim.new_campaign(map="straits")
    campaign.run(3)
    return lambda figure: CampaignWindow(campaign, CampaignTimeline(campaign, None), figure, tmp_path)


def capture_frames(create_window, canvas_class):
    """Return the displayed frames at the start, after playing, and after a resize."""
    canvas = canvas_class(Figure((6.4, 3.6), dpi=100))
    window = create_window(canvas.figure)
    frames = []
    for seconds, size in ((0, (6.4, 3.6)), (5, (6.4, 3.6)), (0, (5, 4))):
        canvas.figure.set_size_inches(size)
        canvas.callbacks.process("resize_event", ResizeEvent("resize_event", canvas))
        canvas.draw_idle()  # as every toolkit does after a resize
        window.advance_frame(seconds)
        frames.append(canvas.displayed)
    return frames


@pytest.mark.parametrize("canvas_class", [NonBlittingCanvas, NonAggCanvas])
def test_a_canvas_that_cannot_blit_displays_the_same_frames(create_window, canvas_class):
    expected = capture_frames(create_window, BlittingCanvas)
    assert not np.array_equal(expected[0], expected[1])
    assert expected[2].shape == (400, 500, 4)
    np.testing.assert_equal(capture_frames(create_window, canvas_class), expected)


def test_a_finished_animation_stops_redrawing_and_survives_an_expose(create_window):
    canvas = NonBlittingCanvas(Figure((6.4, 3.6), dpi=100))
    window = create_window(canvas.figure)
    for _ in range(2):
        window.advance_frame(1000)
    last_frame = canvas.displayed
    window.advance_frame(1)
    assert canvas.displayed is last_frame
    canvas.draw()
    np.testing.assert_equal(canvas.displayed, last_frame)
