"""Render off screen, to a PNG image or a video."""

import math
from collections.abc import Buffer, Callable, Iterator, Sized
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.image import imsave

from fleetsim.arguments import Progress, validate_float, validate_int
from fleetsim.errors import Fault, InputError
from fleetsim.rendering.encoder import ImageSize, write_gif, write_mp4
from fleetsim.rendering.style import use_default_style

DEFAULT_SIZES = {".mp4": (1280, 720), ".gif": (800, 450), ".png": (1280, 720)}
FRAME_RATES = {".mp4": 30, ".gif": 20}  # frames per second
PALETTE_FRAME_COUNT = 12  # frames from which a GIF's palette is computed
MIN_WIDTH = 160
MIN_HEIGHT = 90
MAX_DIMENSION = 7680
MIN_SPEED = 0.05
MAX_SPEED = 1000

# Called with a frame's time and the time since the previous frame, which is infinite for the first.
type DrawCallback = Callable[[float, float], None]


def resolve_image_size(size: ImageSize | None, suffix: str) -> ImageSize:
    """Validate the argument `size`, or return the default for the file type `suffix`."""
    size = size or DEFAULT_SIZES[suffix]
    if isinstance(size, str) or not isinstance(size, Sized) or len(size) != 2:
        raise InputError(Fault("must be a width and a height, as in (1280, 720)", "size"))
    width = validate_int(size[0], "width", MIN_WIDTH, MAX_DIMENSION)
    height = validate_int(size[1], "height", MIN_HEIGHT, MAX_DIMENSION)
    if suffix == ".mp4" and (width % 2 or height % 2):
        raise InputError(f"an MP4 needs an even width and height, not {width}x{height}")
    return width, height


def resolve_speed(speed: float | None) -> float:
    """Validate the argument `speed`, a multiple of the normal playback rate that defaults to 1."""
    return validate_float(1 if speed is None else speed, "speed", MIN_SPEED, MAX_SPEED)


@use_default_style()
def create_offscreen_figure(size: ImageSize) -> Figure:
    """Create a figure with an Agg canvas, at 1 dpi so that its inches are pixels."""
    return FigureCanvasAgg(Figure(figsize=size, dpi=1)).figure


def write_png(figure: Figure, path: Path) -> None:
    """Write the pixels that were last drawn on `figure`."""
    imsave(path, np.asarray(get_pixels(figure)), format="png", origin="upper")


def write_video(
    figure: Figure,
    draw_frame: DrawCallback,
    frame_times: list[float],
    suffix: str,
    path: Path,
    progress: Progress | None,
) -> None:
    """Call `draw_frame` for each of `frame_times`, and encode the pixels of `figure` as the file type `suffix`."""
    size = figure.canvas.get_width_height()
    frames = _render_frames(figure, draw_frame, frame_times, progress)
    if suffix == ".gif":
        palette_times = np.linspace(frame_times[0], frame_times[-1], PALETTE_FRAME_COUNT).tolist()
        palette_frames = _render_frames(figure, draw_frame, palette_times, progress=None)
        write_gif(frames, palette_frames, size, FRAME_RATES[suffix], path)
    else:
        write_mp4(frames, size, FRAME_RATES[suffix], path)


def get_pixels(figure: Figure) -> Buffer:
    """Return the RGBA buffer of a figure with an Agg canvas, top row first, without copying it."""
    agg_canvas: Any = figure.canvas
    pixels: Buffer = agg_canvas.buffer_rgba()
    return pixels


def _render_frames(
    figure: Figure, draw_frame: DrawCallback, frame_times: list[float], progress: Progress | None
) -> Iterator[Buffer]:
    for frame_count, (previous_time, time) in enumerate(pairwise([-math.inf, *frame_times]), 1):
        draw_frame(time, time - previous_time)
        yield get_pixels(figure)
        if progress is not None:
            progress(frame_count, len(frame_times))
