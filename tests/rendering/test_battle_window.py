"""Playback, keys and mouse gestures of `BattleWindow`, on an Agg canvas."""

import numpy as np
import pytest
from matplotlib.backend_bases import KeyEvent, MouseButton, MouseEvent
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from support.builders import make_beam, make_single_squadron_fleet

import fleetsim
from fleetsim.rendering.battle.controller import BattleWindow
from fleetsim.rendering.battle.interpolation import InterpolatedFrame


@pytest.fixture
def window(recorded_battle):
    window = BattleWindow(
        fleetsim.open_replay(recorded_battle.replay), FigureCanvasAgg(Figure((12.8, 7.2), dpi=100)).figure
    )
    window.advance_frame(0)
    return window


def press_keys(window, *keys):
    canvas = window.scene.figure.canvas
    for key in keys:
        canvas.callbacks.process("key_press_event", KeyEvent("key_press_event", canvas, key))


def send_mouse_event(window, action, point, **fields):
    canvas = window.scene.figure.canvas
    name = f"{action}_event"
    canvas.callbacks.process(name, MouseEvent(name, canvas, point.real, point.imag, MouseButton.LEFT, **fields))


def click_point(window, point):
    send_mouse_event(window, "button_press", point)
    send_mouse_event(window, "button_release", point)


def render_frame(window, seconds=0):
    window.advance_frame(seconds)
    return np.array(window.scene.figure.canvas.buffer_rgba())


def test_playback_follows_elapsed_time_at_its_speed_and_interpolates_between_ticks(window):
    before = render_frame(window, 0.5)
    press_keys(window, "up")
    assert (render_frame(window, 1) != before).any()
    assert window.playback.tick == 10 + 40
    press_keys(window, *["down"] * 9)
    window.advance_frame(0.1)
    frames = [window.scene.replay.frame(tick) for tick in (50, 51)]
    assert window.scene.last_context.state.positions.real == pytest.approx((frames[0].x + frames[1].x) / 2)


def test_space_pauses_resumes_and_at_the_end_starts_again(window):
    ticks = []
    for seconds in (1, 1, 1, 999, 1):
        press_keys(window, " ")
        window.advance_frame(seconds)
        ticks.append(window.playback.tick)
    assert ticks == [0, 20, 20, window.scene.end_tick, 20]


def test_playback_steps_and_plays_in_reverse(window):
    window.advance_frame(2.02)
    press_keys(window, ".", ".", ",")
    window.advance_frame(5)
    assert window.playback.tick == 41
    press_keys(window, "r")
    window.advance_frame(1)
    assert window.playback.tick == 21


def test_n_and_p_seek_to_the_next_and_previous_kill(window, recorded_battle):
    kill_ticks = sorted({ship.left_at for ship in recorded_battle.ships if ship.status == "destroyed"})
    press_keys(window, " ", "n", "n", "n", "p")
    assert window.playback.tick == kill_ticks[1]


def test_dragging_the_timeline_seeks_in_both_directions_and_a_click_elsewhere_does_not(window, recorded_battle):
    click_point(window, 640 + 400j)
    assert window.playback.tick == 0
    send_mouse_event(window, "button_press", 640 + 20j)
    window.advance_frame(3)
    assert window.playback.tick == pytest.approx(recorded_battle.ticks / 2)
    send_mouse_event(window, "motion_notify", -50 + 300j)
    send_mouse_event(window, "button_release", -50 + 300j)
    window.advance_frame(1)
    assert window.playback.tick == 20


def test_the_wheel_zooms_about_the_pointer_and_a_drag_pans_until_automatic_framing_resumes(window):
    press_keys(window, " ")
    before = window.scene.last_context.screen_positions
    send_mouse_event(window, "scroll", 300 + 200j, step=2)
    for action, point in (("button_press", 500 + 300j), ("motion_notify", 520 + 350j), ("button_release", 520 + 350j)):
        send_mouse_event(window, action, point)
    window.advance_frame(1)
    assert window.scene.last_context.screen_positions == pytest.approx((before - 300 - 200j) * 1.25**2 + 320 + 250j)
    press_keys(window, "c")
    window.advance_frame(99)
    assert window.scene.last_context.screen_positions == pytest.approx(before)


def test_a_click_inspects_a_ship_and_the_camera_can_follow_it(window):
    click_point(window, window.scene.last_context.screen_positions[40] + 3)
    press_keys(window, "f")
    for _ in range(5):
        window.advance_frame(1)
    corner, size = window.scene.viewport
    assert window.scene.inspector.ship_id == 40
    assert window.scene.last_context.screen_positions[40] == pytest.approx(corner + size / 2, abs=0.1)
    click_point(window, 5 + 600j)
    assert window.scene.inspector is None


def test_a_ships_panel_is_the_same_however_a_tick_is_reached(window):
    window.scene.inspect_ship(5)
    window.scene.draw_frame(330)
    expected = np.array(window.scene.figure.canvas.buffer_rgba())[55:500, 965:]
    for tick in (0, 900, 100, 250, 329, 330):
        window.scene.draw_frame(tick)
    assert abs(np.array(window.scene.figure.canvas.buffer_rgba(), int)[55:500, 965:] - expected).max() < 20


@pytest.mark.parametrize("key", ["t", "g", "w", "?"])
def test_a_toggle_changes_the_frame_and_a_second_press_restores_it(window, key):
    window.advance_frame(4)
    press_keys(window, " ")
    before = render_frame(window)
    press_keys(window, key)
    assert (render_frame(window) != before).any(axis=2).sum() > 500
    press_keys(window, key)
    assert (render_frame(window) == before).all()


@pytest.mark.parametrize("inches", [(5, 9), (0.3, 0.2), (19, 2)])
def test_the_scene_fills_a_resized_window(window, inches):
    window.scene.inspect_ship(0)
    press_keys(window, "?")
    window.scene.figure.set_size_inches(inches)
    window.scene.figure.canvas.draw()
    pixels = render_frame(window, 1)
    assert pixels.shape[:2] == (100 * inches[1], 100 * inches[0])
    assert np.median(pixels[..., :3]) < 40


def test_with_a_frame_stride_deaths_are_exact_and_interpolated_positions_are_close(recorded_battle, working_directory):
    sparse = fleetsim.open_replay(fleetsim.simulate("longbow", "vanguard", seed=1, frame_stride=7, replay="a"))
    full = fleetsim.open_replay(recorded_battle)
    ship_ids = np.arange(len(recorded_battle.ships))
    for tick in [*full.departures.ticks.tolist(), recorded_battle.ticks]:
        state = InterpolatedFrame.from_replay(sparse, tick)
        frame = full.frame(tick)
        assert (state.frame.alive == frame.alive).all()
        for positions in (state.positions, sparse.interpolate_positions(np.array([tick]), ship_ids)):
            assert np.median(abs(positions - frame.x - 1j * frame.y)[frame.alive]) < 2


def test_with_no_display_watch_writes_a_video_beside_the_replay(working_directory):
    fleetsim.simulate(
        make_single_squadron_fleet(make_beam(damage=100)), make_single_squadron_fleet(), replay="duel.msgpack"
    )
    assert fleetsim.watch("duel.msgpack").absolute() == working_directory / "duel.watch.mp4"
    assert (working_directory / "duel.watch.mp4").stat().st_size > 1000
