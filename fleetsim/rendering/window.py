"""A window with a frame timer, and key and mouse gesture handling. Points are pixels, as x + yj."""

from abc import ABC, abstractmethod
from time import perf_counter
from typing import Any

from matplotlib.backend_bases import MouseButton
from matplotlib.figure import Figure

from fleetsim.formatting import escape_control_characters
from fleetsim.rendering import palette
from fleetsim.rendering.style import use_default_style
from fleetsim.rendering.surface import create_surface

MIN_FRAME_INTERVAL_MILLISECONDS = 15  # from the start of one frame to the start of the next
ZOOM_STEP_FACTOR = 1.25  # for each step of the mouse wheel
MAX_SCROLL_STEPS = 5  # in one event
DRAG_THRESHOLD_PIXELS = 4  # a press that moves farther is a drag, not a click


def create_window_figure(title: str) -> Figure:
    """Create a pyplot figure with no toolbar."""
    from matplotlib import pyplot  # slow to import, and exports do not need it

    pyplot.switch_backend(pyplot.get_backend())  # loading it may set `rcParams`, which the context would revert
    with use_default_style({"toolbar": "None"}):
        figure = pyplot.figure(figsize=(12.8, 7.2), dpi=100, facecolor=palette.SPACE)
    if figure.canvas.manager is not None:
        figure.canvas.manager.set_window_title(f"fleetsim: {escape_control_characters(title)}")
    return figure


def close_figure(figure: Figure) -> None:
    """Close a pyplot figure and its window."""
    from matplotlib import pyplot

    pyplot.close(figure)


class Window(ABC):
    """Calls `advance_frame` on a timer, and converts the events of `figure` to keys, clicks, scrubs, pans and zooms."""

    def __init__(self, figure: Figure) -> None:
        self._figure = figure
        with use_default_style():
            self._surface = create_surface(figure)
        self._frame_error: BaseException | None = None
        self._last_frame_time: float | None = None
        self._drag_anchor: complex | None = None  # the point of the button press, or of the latest pan
        self._is_scrubbing = False
        self._is_panning = False
        self._timer = figure.canvas.new_timer(MIN_FRAME_INTERVAL_MILLISECONDS)
        self._connect_events()
        self._timer.add_callback(self._on_timer)
        self._timer.start()

    @abstractmethod
    def advance_frame(self, elapsed_seconds: float) -> None:
        """Advance playback by that much wall-clock time, and present a frame if it has changed."""

    @abstractmethod
    def _invalidate_frame(self) -> None:
        """Mark the frame as needing a redraw."""

    @abstractmethod
    def _handle_key(self, key: str) -> None:
        """Handle a key press. `key` is matplotlib's name, in lower case."""

    @abstractmethod
    def _try_scrub(self, press_point: complex, pointer: complex) -> bool:
        """If `press_point` is on a time axis, seek to `pointer` and return True."""

    @abstractmethod
    def _pan_view(self, offset: complex) -> None: ...

    @abstractmethod
    def _zoom_view(self, factor: float, pivot: complex) -> None: ...

    @abstractmethod
    def _handle_click(self, point: complex) -> None: ...

    def run_event_loop(self) -> None:
        """Block until every window is closed, then raise any error that `advance_frame` raised."""
        from matplotlib import pyplot

        pyplot.show(block=True)
        if self._frame_error is not None:
            raise self._frame_error

    def _close_window(self) -> None:
        self._timer.stop()
        close_figure(self._figure)

    def _connect_events(self) -> None:
        figure_canvas = self._figure.canvas
        manager = figure_canvas.manager
        if manager is not None and manager.key_press_handler_id is not None:
            figure_canvas.mpl_disconnect(manager.key_press_handler_id)  # matplotlib's default key bindings conflict
        figure_canvas.mpl_connect("key_press_event", self._on_key_press)
        figure_canvas.mpl_connect("button_press_event", self._on_button_press)
        figure_canvas.mpl_connect("motion_notify_event", self._on_pointer_move)
        figure_canvas.mpl_connect("button_release_event", self._on_button_release)
        figure_canvas.mpl_connect("scroll_event", self._on_scroll)
        figure_canvas.mpl_connect("close_event", lambda _: self._timer.stop())
        figure_canvas.callbacks.connect(self._surface.invalidating_event, lambda _: self._invalidate_frame())

    def _on_key_press(self, event: Any) -> None:
        self._invalidate_frame()
        key = (event.key or "").lower()
        if key == "q":
            self._close_window()
        else:
            self._handle_key(key)

    def _on_button_press(self, event: Any) -> None:
        if event.button == MouseButton.LEFT:
            self._drag_anchor = complex(event.x, event.y)
            self._on_pointer_move(event)

    def _on_pointer_move(self, event: Any) -> None:
        if self._drag_anchor is None:
            return
        self._invalidate_frame()
        pointer = complex(event.x, event.y)
        self._is_scrubbing = not self._is_panning and self._try_scrub(self._drag_anchor, pointer)
        offset = pointer - self._drag_anchor
        if not self._is_scrubbing and (self._is_panning or abs(offset) > DRAG_THRESHOLD_PIXELS):
            self._pan_view(offset)
            self._drag_anchor = pointer
            self._is_panning = True

    def _on_button_release(self, event: Any) -> None:
        if event.button != MouseButton.LEFT or self._drag_anchor is None:
            return
        if not (self._is_scrubbing or self._is_panning):
            self._handle_click(self._drag_anchor)
        self._drag_anchor = None
        self._is_scrubbing = False
        self._is_panning = False
        self._invalidate_frame()

    def _on_scroll(self, event: Any) -> None:
        steps = min(max(event.step, -MAX_SCROLL_STEPS), MAX_SCROLL_STEPS)
        self._zoom_view(ZOOM_STEP_FACTOR**steps, complex(event.x, event.y))
        self._invalidate_frame()

    def _on_timer(self) -> None:
        start_time = perf_counter()
        elapsed_seconds = start_time - (self._last_frame_time or start_time)
        self._last_frame_time = start_time
        try:
            self.advance_frame(elapsed_seconds)
        except BaseException as error:  # the toolkit would print it and continue, many times a second
            self._frame_error = error
            self._close_window()
        else:
            frame_milliseconds = int(1000 * (perf_counter() - start_time))
            self._timer.interval = max(MIN_FRAME_INTERVAL_MILLISECONDS - frame_milliseconds, 1)
