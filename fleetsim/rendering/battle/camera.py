"""The transform from arena coordinates to pixels, with automatic framing."""

import math

import numpy as np

from fleetsim.rendering.battle.interpolation import InterpolatedFrame, ShipIdArray
from fleetsim.rendering.canvas import Box, Points
from fleetsim.replay.header import Header

MIN_AUTOMATIC_SPAN = 700.0  # m; automatic framing never zooms in closer
MARGIN_FACTOR = 1.12
SMOOTHING_SECONDS = 0.9  # the time constant of the camera's exponential smoothing
OUTLIER_FACTOR = 1.6  # times the 90th percentile of the ships' distances from their centroid
MAX_SCALE = 40.0  # pixels per meter
MIN_SCALE_FACTOR = 0.1  # times the scale at which the arena's radius is the viewport's height


class Camera:
    """Smoothly frames the ships, unless the user has panned or zoomed, or it follows a living ship.

    Attributes:
        center: The arena position at the center of the viewport, in meters.
        scale: Pixels per meter.
        followed_ship_id: The ship to keep centered, if any.
        is_manual: Whether the user has panned or zoomed, which disables automatic framing.
    """

    def __init__(self, header: Header) -> None:
        self.center = 0j
        self.scale = 1.0
        self.followed_ship_id: int | None = None
        self.is_manual = False
        self._header = header
        self._viewport = Box(0j, 1 + 1j)
        self._follow_offset = 0j  # m, from the followed ship to `center`; it decays to 0

    def to_pixels(self, positions: Points) -> Points:
        """Convert arena positions in meters to pixels."""
        return (positions - self.center) * self.scale + self._viewport.center

    def pan_view(self, offset: complex) -> None:
        """Move the image by `offset` pixels, and stop following any ship."""
        self.center -= offset / self.scale
        self.followed_ship_id = None
        self.is_manual = True

    def zoom_view(self, factor: float, pivot: complex | None = None) -> None:
        """Multiply the scale by `factor`, about the pixel `pivot` unless a ship is followed."""
        offset = 0j if pivot is None or self.followed_ship_id is not None else pivot - self._viewport.center
        min_scale = MIN_SCALE_FACTOR * self._viewport.size.imag / self._header.arena_radius
        scale = min(max(self.scale * factor, min_scale), MAX_SCALE)
        self.center += offset / self.scale - offset / scale
        self.scale = scale
        self.is_manual = True

    def follow_ship(self, ship_id: int | None, state: InterpolatedFrame | None = None) -> None:
        """Follow a ship, or with None resume automatic framing. Given the current `state`, move there smoothly."""
        self.followed_ship_id = ship_id
        self.is_manual = False
        self._follow_offset = (
            0j if ship_id is None or state is None else self.center - complex(state.positions[ship_id])
        )

    def update_framing(self, state: InterpolatedFrame, viewport: Box, elapsed_seconds: float) -> None:
        """Move toward the desired center and scale. An infinite `elapsed_seconds` jumps to them."""
        if math.isfinite(elapsed_seconds):  # so that the image does not jump when a panel resizes the viewport
            self.center += (viewport.center - self._viewport.center) / self.scale
        self._viewport = viewport
        ship_id = self.followed_ship_id
        if ship_id is not None and state.frame.alive[ship_id]:
            self._follow_offset *= 1 - _compute_smoothing_factor(elapsed_seconds, SMOOTHING_SECONDS / 4)
            self.center = complex(state.positions[ship_id]) + self._follow_offset
            if not self.is_manual:
                self._update_scale(self._compute_follow_span(ship_id) * (1 + 1j), elapsed_seconds, is_following=True)
        elif not self.is_manual:
            center, span = self._compute_battle_bounds(state)
            self.center += (center - self.center) * _compute_smoothing_factor(elapsed_seconds, SMOOTHING_SECONDS)
            self._update_scale(span, elapsed_seconds, is_following=False)
        if ship_id is not None:
            self._follow_offset = self.center - complex(state.positions[ship_id])

    def _update_scale(self, span: complex, elapsed_seconds: float, *, is_following: bool) -> None:
        """Move toward the scale at which `span`, a width and height in meters, fits the viewport."""
        size = self._viewport.size
        desired_scale = min(
            size.real / max(span.real, MIN_AUTOMATIC_SPAN), size.imag / max(span.imag, MIN_AUTOMATIC_SPAN)
        )
        # Zoom out quickly, so that no ship leaves the view, and in slowly, so that the scale does not oscillate.
        time_constant = SMOOTHING_SECONDS / 2 if desired_scale < self.scale or is_following else SMOOTHING_SECONDS * 3
        self.scale *= (desired_scale / self.scale) ** _compute_smoothing_factor(elapsed_seconds, time_constant)

    def _compute_follow_span(self, ship_id: int) -> float:
        """Return the width in meters that shows the ship's longest weapon range."""
        squadron = self._header.get_squadron(ship_id)
        max_range = max(self._header.get_weapon_ranges(squadron), default=0.0)
        return 2 * MARGIN_FACTOR * (min(max_range, self._header.arena_radius) + squadron.radius)

    def _compute_battle_bounds(self, state: InterpolatedFrame) -> tuple[complex, complex]:
        """Return the center and size, in meters, of the bounding box of the framed ships, with a margin."""
        ship_ids = _select_framed_ships(state)
        if not len(ship_ids):
            return self.center, self._viewport.size / self.scale
        positions = state.positions[ship_ids]
        radii = self._header.ships.radius[ship_ids]
        low = complex((positions.real - radii).min(), (positions.imag - radii).min())
        high = complex((positions.real + radii).max(), (positions.imag + radii).max())
        return (low + high) / 2, (high - low) * MARGIN_FACTOR


def _select_framed_ships(state: InterpolatedFrame) -> ShipIdArray:
    """Return the living ships, or else the wrecks, without the outliers that no inlier targets."""
    frame = state.frame
    ship_ids = np.flatnonzero(frame.alive if frame.alive.any() else frame.destroyed)
    if len(ship_ids) < 10:
        return ship_ids
    distances = np.abs(state.positions[ship_ids] - state.positions[ship_ids].mean())
    percentile_index = len(ship_ids) * 9 // 10 - 1
    inlier_ids = ship_ids[distances <= OUTLIER_FACTOR * np.partition(distances, percentile_index)[percentile_index]]
    target_ids = frame.target[inlier_ids]
    return np.concatenate([inlier_ids, target_ids[target_ids >= 0]])


def _compute_smoothing_factor(elapsed_seconds: float, time_constant: float) -> float:
    """Return the fraction of the remaining distance that exponential smoothing covers."""
    return 1 - math.exp(-elapsed_seconds / time_constant)
