"""Batched drawing primitives that call a matplotlib renderer directly.

Points are pixels, as complex numbers x + yj with the origin at the bottom left.
"""

from functools import lru_cache
from typing import Literal, NamedTuple, cast

import numpy as np
from matplotlib.backend_bases import GraphicsContextBase, RendererBase
from matplotlib.colors import to_rgba
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import TextToPath
from matplotlib.transforms import Affine2D, IdentityTransform
from numpy.typing import NDArray
from rich.cells import cell_len

from fleetsim.formatting import escape_control_characters, truncate_middle
from fleetsim.rendering.fonts import get_font_families, suppress_missing_glyph_warnings
from fleetsim.rendering.style import use_default_style

type Points = NDArray[np.inexact]
type TextAlignment = Literal["left", "center", "right"]

# Layout constants are in reference pixels: those of an image of this size. `ui_scale` converts them to actual pixels.
REFERENCE_WIDTH = 1280
REFERENCE_HEIGHT = 720

_ANCHOR_FRACTIONS = {"left": 0.0, "center": 0.5, "right": 1.0}  # of the text's width
_TEXT_TO_PATH = TextToPath()


class Box(NamedTuple):
    """An axis-aligned rectangle, in pixels."""

    corner: complex  # bottom left
    size: complex

    @property
    def center(self) -> complex:
        """The center point."""
        return self.corner + self.size / 2

    @property
    def top_right(self) -> complex:
        """The corner opposite `corner`."""
        return self.corner + self.size


class Canvas:
    """Draws many shapes of one color in each call to `renderer`, without creating matplotlib artists."""

    def __init__(self, renderer: RendererBase) -> None:
        self._renderer = renderer

    def fill_polygons(self, polygons: Points, color: str, alpha: float = 1.0) -> None:
        """Fill `polygons`, which is indexed [polygon, vertex]."""
        if len(polygons):
            path = _build_compound_path(polygons)
            self._renderer.draw_path(self._create_gc(color), path, IdentityTransform(), to_rgba(color, alpha))

    def draw_lines(self, lines: Points, color: str, width: float, alpha: float = 1.0) -> None:
        """Stroke the polylines `lines`, which is indexed [line, vertex]."""
        if len(lines):
            path = _build_compound_path(lines)
            self._renderer.draw_path(self._create_gc(color, width, alpha), path, IdentityTransform(), None)

    def draw_dots(self, centers: Points, color: str, radius: float, alpha: float = 1.0) -> None:
        """Fill equal circles. Much faster than `fill_polygons`, since one circle is rasterized and then copied."""
        if len(centers):
            self._renderer.draw_markers(
                self._create_gc(color),
                Path.unit_circle(),
                Affine2D().scale(radius),
                Path(_to_vertices(centers)),
                IdentityTransform(),
                to_rgba(color, alpha),
            )

    def draw_image(self, pixels: NDArray[np.uint8]) -> None:
        """Draw RGBA `pixels`, bottom row first, at the origin."""
        self._renderer.draw_image(self._renderer.new_gc(), 0, 0, pixels)

    def fill_rectangle(self, corner: complex, size: complex, color: str, alpha: float = 1.0) -> None:
        """Fill one rectangle, whose bottom left is `corner`."""
        self.fill_polygons(make_rectangles(np.array([corner]), np.array([size])), color, alpha)

    def draw_text(
        self,
        text: str,
        anchor: complex,
        font_size: float,
        color: str,
        alignment: TextAlignment = "left",
        max_width: float = np.inf,
    ) -> None:
        """Draw one line of text, truncated to `max_width`. `anchor` is on the baseline."""
        outline, width = _build_text_outline(fit_text(text, font_size, max_width))
        transform = Affine2D().translate(-width * _ANCHOR_FRACTIONS[alignment], 0)
        transform = transform.scale(font_size).translate(anchor.real, anchor.imag)
        self._renderer.draw_path(self._create_gc(color), outline, transform, to_rgba(color))

    def _create_gc(self, line_color: str, line_width: float = 0, line_alpha: float = 0) -> GraphicsContextBase:
        """Create a graphics context, which by default draws no outline."""
        gc = self._renderer.new_gc()
        gc.set_foreground(to_rgba(line_color, line_alpha))
        gc.set_linewidth(line_width / cast("float", self._renderer.points_to_pixels(1)))
        gc.set_snap(False)
        gc.set_joinstyle("bevel")
        return gc


def make_rectangles(corners: Points, sizes: Points) -> Points:
    """Return the [rectangle, vertex] outlines of rectangles with those bottom left `corners`."""
    return np.stack([corners, corners + sizes.real, corners + sizes, corners + 1j * sizes.imag], axis=1)


def make_circles(centers: Points, radii: NDArray[np.floating]) -> Points:
    """Return closed [circle, vertex] outlines, with enough edges for the largest to look smooth."""
    edge_count = int(np.clip(5 * np.sqrt(radii.max(initial=0)), 12, 200))
    return np.add(centers[:, None], np.outer(radii, np.exp(np.linspace(0, 2j * np.pi, edge_count + 1))))


def make_circle(center: complex, radius: float) -> Points:
    """Return the result of `make_circles` for one circle."""
    return make_circles(np.array([center]), np.array([radius]))


def make_segments(starts: Points, ends: Points) -> Points:
    """Return [line, vertex] line segments."""
    return np.stack([starts, ends], axis=1)


def measure_text_width(text: str, font_size: float, max_width: float = np.inf) -> float:
    """Return the width in pixels of `text` as `Canvas.draw_text` draws it."""
    _, width = _build_text_outline(fit_text(text, font_size, max_width))
    return width * font_size


@lru_cache(maxsize=2048)
def fit_text(text: str, font_size: float, max_width: float) -> str:
    """Escape the control characters of `text`, and truncate its middle if it is wider than `max_width` pixels."""
    fitted_text = escape_control_characters(text)
    column_count = cell_len(fitted_text)
    while (width := _build_text_outline(fitted_text)[1] * font_size) > max_width and column_count > 3:
        column_count = max(min(int(column_count * max_width / width), column_count - 1), 3)
        fitted_text = truncate_middle(text, column_count)
    return fitted_text


def _to_vertices(points: Points) -> NDArray[np.float64]:
    return np.ascontiguousarray(points, complex).view(float).reshape(-1, 2)


def _build_compound_path(shapes: Points) -> Path:
    codes = np.full(shapes.shape, Path.LINETO, Path.code_type)
    codes[:, 0] = Path.MOVETO
    return Path(_to_vertices(shapes), codes.ravel())


@lru_cache(maxsize=2048)
def _build_text_outline(text: str) -> tuple[Path, float]:
    """Return the outline of `text` at font size 1, and its width. Layout is slow, and filling an outline is not."""
    with use_default_style(), suppress_missing_glyph_warnings():
        families = get_font_families()[:1] if text.isascii() else get_font_families()
        raw_vertices, codes = _TEXT_TO_PATH.get_text_path(FontProperties(family=families), text, ismath=False)
    vertices = np.array(raw_vertices, float).reshape(-1, 2) / _TEXT_TO_PATH.FONT_SCALE
    outline = Path(vertices, np.array(codes, Path.code_type) if len(vertices) else None)
    return outline, float(vertices[:, 0].max(initial=0))
