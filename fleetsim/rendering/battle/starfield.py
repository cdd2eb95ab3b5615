"""The background of clouds and stars."""

from typing import NamedTuple

import numpy as np
from matplotlib.colors import to_rgb
from numpy.typing import NDArray

from fleetsim.rendering import palette
from fleetsim.rendering.battle.camera import Camera
from fleetsim.rendering.canvas import Canvas


class _StarLayer(NamedTuple):
    star_count: int
    radius: float  # reference pixels
    alpha: float
    parallax: float = 0  # the fraction of the camera's motion by which the stars move


CLOUD_COUNT = 9
STATIC_LAYERS = (_StarLayer(320, 0.55, 0.28), _StarLayer(70, 0.75, 0.42))
PARALLAX_LAYERS = (_StarLayer(46, 0.8, 0.45, 0.06), _StarLayer(16, 1.15, 0.65, 0.14))


class Starfield:
    """The background for one image size. It has a fixed seed, so it is the same in every battle."""

    def __init__(self, image_size: complex, ui_scale: float) -> None:
        self._image_size = image_size
        self._ui_scale = ui_scale
        rng = np.random.default_rng(4)
        self._clouds = rng.random((CLOUD_COUNT, 4))  # x, y, width and height
        # For each layer, the [axis, star] coordinates as fractions of the image.
        self._static_stars = [rng.random((2, layer.star_count)) for layer in STATIC_LAYERS]
        self._parallax_stars = [rng.random((2, layer.star_count)) for layer in PARALLAX_LAYERS]
        self._scroll_offset = 0j  # pixels
        self._last_camera_center: complex | None = None

    def draw_background(self, canvas: Canvas) -> None:
        """Draw the clouds and the static stars."""
        canvas.draw_image(self._render_clouds())
        for (x, y), layer in zip(self._static_stars, STATIC_LAYERS, strict=True):
            positions = x * self._image_size.real + 1j * y * self._image_size.imag
            canvas.draw_dots(positions, palette.TEXT, layer.radius * self._ui_scale, layer.alpha)

    def draw_parallax_stars(self, canvas: Canvas, camera: Camera) -> None:
        """Draw the stars that scroll with the camera, so that a followed ship appears to move."""
        if self._last_camera_center is not None:
            self._scroll_offset -= (camera.center - self._last_camera_center) * camera.scale
        self._last_camera_center = camera.center
        width = self._image_size.real
        height = self._image_size.imag
        for (x, y), layer in zip(self._parallax_stars, PARALLAX_LAYERS, strict=True):
            offset = layer.parallax * self._scroll_offset
            positions = (x * width + offset.real) % width + 1j * ((y * height + offset.imag) % height)
            canvas.draw_dots(positions, palette.TEXT, layer.radius * self._ui_scale, layer.alpha)

    def _render_clouds(self) -> NDArray[np.uint8]:
        """Return an RGBA image of the sum of the clouds, each a separable Gaussian."""
        x = np.linspace(0, 1, int(self._image_size.real) + 1)
        y = np.linspace(0, 1, int(self._image_size.imag) + 1)
        center_x, center_y, width, height = self._clouds.T[:, :, None]
        column_weights = np.exp(-np.square((x - center_x) / (0.08 + 0.2 * width)))
        row_weights = np.exp(-np.square((y - center_y) / (0.12 + 0.3 * height)))
        tints = 0.3 * np.resize([*map(to_rgb, palette.BACKGROUND_CLOUDS)], (CLOUD_COUNT, 3))
        pixels = np.full((len(y), len(x), 4), 255, np.uint8)
        for channel, background in enumerate(to_rgb(palette.SPACE)):
            pixels[..., channel] = 255 * (background + (row_weights.T * tints[:, channel]) @ column_weights)
        return pixels
