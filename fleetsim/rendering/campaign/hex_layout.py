"""The transform from hex coordinates to pixels."""

from collections.abc import Collection, Iterable
from typing import NamedTuple, Self

import numpy as np

from fleetsim.campaign.hex_grid import ROW_PITCH, Hex, compute_center
from fleetsim.rendering.canvas import Box, Points

MAX_FITTED_HEX_WIDTH = 64.0  # reference pixels
MIN_ZOOMED_HEX_WIDTH = 2  # pixels
MAX_ZOOMED_HEX_WIDTH = 200
_HEXAGON = np.exp(1j * np.pi * (np.arange(7) / 3 + 1 / 6)) / 3**0.5  # a closed outline of width 1


class HexLayout(NamedTuple):
    """The position and scale of the map in an image."""

    origin: complex  # the pixel at the center of hex (0, 0)
    hex_width: float  # pixels between the centers of neighbors

    @classmethod
    def from_hexes(cls, hexes: Collection[Hex], margin: float, box: Box, ui_scale: float) -> Self:
        """Center `hexes` in `box`, at the largest scale that leaves `margin` hexes around them."""
        centers = np.array([*map(compute_center, hexes)])
        low = complex(centers.real.min(), centers.imag.min())
        high = complex(centers.real.max(), centers.imag.max())
        span = high - low + (1 + 1.2j) + 2 * margin * complex(1, ROW_PITCH)
        hex_width = min(box.size.real / span.real, box.size.imag / span.imag, MAX_FITTED_HEX_WIDTH * ui_scale)
        return cls(box.center - hex_width * (low + high) / 2, hex_width)

    def apply_zoom(self, factor: float, pivot: complex) -> Self:
        """Return a copy that is scaled by `factor` about the pixel `pivot`, within the zoom limits."""
        factor = min(max(self.hex_width * factor, MIN_ZOOMED_HEX_WIDTH), MAX_ZOOMED_HEX_WIDTH) / self.hex_width
        return self._replace(origin=pivot + (self.origin - pivot) * factor, hex_width=self.hex_width * factor)

    def to_pixel(self, position: Hex) -> complex:
        """Return the center of a hex."""
        return self.origin + self.hex_width * compute_center(position)

    def to_pixels(self, hexes: Iterable[Hex]) -> Points:
        """Return the centers of `hexes`."""
        return np.array([*map(self.to_pixel, hexes)], complex)

    def make_hexagons(self, hexes: Iterable[Hex], scale: float = 1.0) -> Points:
        """Return the [hex, vertex] outlines of `hexes`, each scaled about its center."""
        return np.add.outer(self.to_pixels(hexes), scale * self.hex_width * _HEXAGON)

    def get_visible_ranges(self, map_size: tuple[int, int], box: Box) -> tuple[range, range]:
        """Return the map's columns and rows that can overlap `box`."""
        column_count, row_count = map_size
        low = (box.corner - self.origin) / self.hex_width
        high = (box.top_right - self.origin) / self.hex_width
        columns = range(max(int(low.real) - 1, 0), min(int(high.real) + 2, column_count))
        rows = range(max(int(-high.imag / ROW_PITCH) - 1, 0), min(int(-low.imag / ROW_PITCH) + 2, row_count))
        return columns, rows
