"""Present frames that were rendered with Agg on a canvas of any backend."""

from typing import override

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from fleetsim.rendering.canvas import Canvas
from fleetsim.rendering.encoder import ImageSize
from fleetsim.rendering.video import create_offscreen_figure, get_pixels


def create_surface(window_figure: Figure) -> BlitSurface | BufferedSurface:
    """Create the fastest surface that the window's backend supports."""
    # Cairo canvases support blitting, but have no Agg renderer to draw a scene with.
    can_blit = isinstance(window_figure.canvas, FigureCanvasAgg) and window_figure.canvas.supports_blit
    return BlitSurface(window_figure) if can_blit else BufferedSurface(window_figure)


class BlitSurface:
    """A surface whose `figure`, which a scene renders to, is that of the window."""

    invalidating_event = "draw_event"  # a redraw of the window clears the frame

    def __init__(self, window_figure: Figure) -> None:
        self.figure = window_figure

    def begin_frame(self) -> None:
        """Do nothing, since `figure` always has the window's size."""

    def present_frame(self) -> None:
        """Blit the rendered frame to the window."""
        self.figure.canvas.blit()


class BufferedSurface:
    """A surface whose `figure`, which a scene renders to, is off screen. Window redraws copy the last frame."""

    invalidating_event = "resize_event"

    def __init__(self, window_figure: Figure) -> None:
        self._window_figure = window_figure
        self._artist = _FrameArtist()
        self.figure = create_offscreen_figure(self._get_window_size())
        window_figure.add_artist(self._artist)

    def begin_frame(self) -> None:
        """Resize `figure` to match the window."""
        self.figure.set_size_inches(self._get_window_size())  # at 1 dpi

    def present_frame(self) -> None:
        """Copy the rendered frame to the window."""
        self._artist.pixels = np.asarray(get_pixels(self.figure))[::-1].copy()
        self._window_figure.canvas.draw()  # with `draw_idle`, GTK4 skips every other frame once frames are slow

    def _get_window_size(self) -> ImageSize:
        width, height = self._window_figure.canvas.get_width_height(physical=True)
        return max(width, 1), max(height, 1)


class _FrameArtist(Artist):
    """Draws RGBA `pixels`, bottom row first, without the resampling that makes `Figure.figimage` slow."""

    def __init__(self) -> None:
        super().__init__()
        self.pixels = np.zeros((1, 1, 4), np.uint8)

    @override
    def draw(self, renderer: RendererBase) -> None:
        Canvas(renderer).draw_image(self.pixels)
