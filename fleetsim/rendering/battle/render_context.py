"""Per-frame data that all layers of a battle scene share."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fleetsim.rendering import palette
from fleetsim.rendering.battle.camera import Camera
from fleetsim.rendering.battle.interpolation import InterpolatedFrame, ShipIdArray
from fleetsim.rendering.canvas import Canvas, Points
from fleetsim.replay.header import ShipArrays

MIN_SCREEN_RADIUS = 5.0  # reference pixels, so that a fighter is visible at any zoom
DENSE_SPACING = 40.0  # m between ships in a dense formation
MIN_SPACING_RADII = 2.5  # the screen radii of the smallest ship that `DENSE_SPACING` should span


@dataclass(frozen=True)
class RenderContext:
    """One frame's canvas, battle state and screen geometry. Arrays are indexed by ship id."""

    canvas: Canvas
    state: InterpolatedFrame
    camera: Camera
    ships: ShipArrays
    ui_scale: float  # pixels per reference pixel
    screen_positions: Points
    screen_radii: NDArray[np.float64]
    is_revealed: NDArray[np.bool]  # not hidden by the fog of war that is shown
    is_visible: NDArray[np.bool]  # revealed, and in or near the image

    @classmethod
    def from_state(
        cls,
        canvas: Canvas,
        state: InterpolatedFrame,
        camera: Camera,
        ships: ShipArrays,
        image_size: complex,
        ui_scale: float,
        fog_team: int | None,
    ) -> Self:
        """Project and cull the ships. With `fog_team`, only the ships that the team sees are revealed."""
        positions = camera.to_pixels(state.positions)
        radii = _compute_screen_radii(ships, camera.scale, ui_scale)
        margins = 4 * radii
        is_on_screen = np.abs(positions.real - image_size.real / 2) < image_size.real / 2 + margins
        is_on_screen &= np.abs(positions.imag - image_size.imag / 2) < image_size.imag / 2 + margins
        is_revealed = np.ones(len(ships), bool) if fog_team is None else (state.frame.seen_by >> fog_team) & 1 == 1
        return cls(canvas, state, camera, ships, ui_scale, positions, radii, is_revealed, is_on_screen & is_revealed)

    def group_by_side(self, ship_ids: ShipIdArray) -> list[tuple[str, NDArray[np.bool]]]:
        """Return the color of each side that has some of `ship_ids`, with a mask that selects them."""
        sides = self.ships.side[ship_ids]
        return [(palette.SIDE_COLORS[side], sides == side) for side in np.flatnonzero(np.bincount(sides)).tolist()]

    def draw_lines_by_side(
        self, lines: Points, ship_ids: ShipIdArray, width: float, alpha: float, white_fraction: float = 0
    ) -> None:
        """Draw each line in the color of its ship's side, blended with white. `width` is in reference pixels."""
        for side_color, is_on_side in self.group_by_side(ship_ids):
            color = palette.blend_colors(side_color, "white", white_fraction)
            self.canvas.draw_lines(lines[is_on_side], color, width * self.ui_scale, alpha)


def subsample_ids(ship_ids: ShipIdArray, max_count: int) -> NDArray[np.intp]:
    """Return the indices of at most about `max_count` of `ship_ids`.

    It keeps the ids that are multiples of a power of two, so that the sample is stable from frame to frame.
    """
    stride = 1 << (len(ship_ids) // max_count).bit_length()
    return np.flatnonzero(ship_ids % stride == 0)


def _compute_screen_radii(ships: ShipArrays, camera_scale: float, ui_scale: float) -> NDArray[np.float64]:
    """Enlarge small ships, less so in a large battle, while keeping the order of their sizes."""
    min_radius = ui_scale * MIN_SCREEN_RADIUS
    density_limit = max(DENSE_SPACING * camera_scale / MIN_SPACING_RADII, min_radius * (300 / len(ships)) ** 0.4)
    return np.hypot(ships.radius * camera_scale, min(min_radius, density_limit))
