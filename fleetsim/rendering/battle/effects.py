"""The layer of beams, shells, missiles, hit flashes and explosions."""

import numpy as np
from numpy.typing import NDArray

from fleetsim.constants import MAX_FLIGHT_RANGES, SCAN_INTERVAL_TICKS
from fleetsim.rendering import palette
from fleetsim.rendering.battle.interpolation import ShipIdArray
from fleetsim.rendering.battle.render_context import RenderContext, subsample_ids
from fleetsim.rendering.canvas import Points, make_circles, make_segments
from fleetsim.replay.chunk_store import MAX_CACHED_CHUNKS
from fleetsim.replay.events import EventRows
from fleetsim.replay.header import Header
from fleetsim.replay.reader import Replay

BEAM_TICKS = 3
HIT_FLASH_TICKS = 4
EXPLOSION_TICKS = 20
TRACER_TICKS = 0.6
MISSILE_TRAIL_TICKS = 12
MAX_SHELL_TICKS = 160  # a shell with a longer flight is drawn for only this long
MAX_EFFECT_COUNT = 700  # of one kind in a frame; more would only hide the ships
MISS_OFFSET_RADII = 2.5  # how far from its target an inaccurate shot passes
HEAVY_SHIP_RADIUS = 18.0  # m; a ship this large has thick beams and shells
EXPLOSION_FADE_STEPS = 4  # opacity is quantized, since one path has one color
SHIELD_ARC = np.exp(1j * np.linspace(-1.1, 1.1, 7))
SPARK_OFFSETS = np.exp(2.4j * np.arange(7)) * np.linspace(0.6, 1.3, 7)
# Each circle's fraction of the fireball's radius, its color and its alpha.
FIREBALL_CIRCLES = ((1.25, palette.EMBER, 0.25), (1, palette.EMBER, 0.7), (0.75, palette.FIRE, 0.9))


class EffectLayer:
    """Draws the replay's recent events."""

    def __init__(self, replay: Replay) -> None:
        weapons = replay.header.weapons
        self._replay = replay
        self._is_gun = np.array([weapon.kind == "gun" for weapon in weapons], bool)
        self._is_point_defense = np.array([weapon.kind == "point_defense" for weapon in weapons], bool)
        self._lookback_ticks = _compute_lookback_ticks(replay.header)

    def draw_effects(self, context: RenderContext) -> None:
        """Draw every effect that is in progress."""
        tick = int(context.state.tick)
        # A missile's position is recorded once a scan interval, and interpolating it needs the next record.
        events = self._replay.events(tick - self._lookback_ticks, tick + SCAN_INTERVAL_TICKS + 1)
        self._draw_beams(context, _select_recent_events(context, events.shots, BEAM_TICKS))
        _draw_intercepts(context, _select_recent_events(context, events.intercepts, BEAM_TICKS))
        self._draw_shells(context, events.shots)
        _draw_missiles(context, events.missiles)
        _draw_hits(context, _select_recent_events(context, events.hits, HIT_FLASH_TICKS))
        _draw_explosions(context, _select_recent_events(context, events.deaths, EXPLOSION_TICKS))

    def _draw_beams(self, context: RenderContext, shots: EventRows) -> None:
        beams = shots[shots["flight"] == 0]
        starts = context.screen_positions[beams["ship"]]
        ends = context.screen_positions[beams["target"]]
        miss_offsets = _compute_miss_offsets(beams, ends - starts) * context.screen_radii[beams["target"]]
        lines = make_segments(starts, ends + miss_offsets)
        is_point_defense = self._is_point_defense[beams["weapon"]]
        _draw_glowing_lines(context, lines[~is_point_defense], beams["ship"][~is_point_defense], 0.8)
        context.draw_lines_by_side(lines[is_point_defense], beams["ship"][is_point_defense], 0.7, 0.35)

    def _draw_shells(self, context: RenderContext, shots: EventRows) -> None:
        tick = context.state.tick
        is_in_flight = self._is_gun[shots["weapon"]] & (tick < shots["tick"] + shots["flight"])
        shells = _select_recent_events(context, shots[is_in_flight], MAX_SHELL_TICKS)
        displacements = shells["dx"] + 1j * shells["dy"]
        displacements += _compute_miss_offsets(shells, displacements) * context.ships.radius[shells["target"]]
        # The fraction of its flight that the tail and the head of each tracer have completed.
        fractions = (tick - shells["tick"][:, None] - [TRACER_TICKS, 0]).clip(min=0) / shells["flight"][:, None]
        origins = self._replay.interpolate_positions(shells["tick"], shells["ship"])
        tracers = origins[:, None] + displacements[:, None] * fractions
        _draw_glowing_lines(context, context.camera.to_pixels(tracers), shells["ship"], 1.0)


def _compute_lookback_ticks(header: Header) -> int:
    """Return the age of the oldest event that can still be visible, limited to what the replay's cache holds."""
    guns = [weapon for weapon in header.weapons if weapon.kind == "gun"]
    max_flight_seconds = max((MAX_FLIGHT_RANGES * gun.range / gun.speed for gun in guns if gun.speed), default=0)
    visible_ticks = min(max(max_flight_seconds * header.ticks_per_second, EXPLOSION_TICKS), MAX_SHELL_TICKS)
    return min(int(visible_ticks) + 1, (MAX_CACHED_CHUNKS - 3) * header.chunk_frames * header.frame_stride)


def _draw_glowing_lines(context: RenderContext, lines: Points, ship_ids: ShipIdArray, width: float) -> None:
    """Draw each line as a bright core in a halo, or with no halo if there are so many that halos would merge."""
    if len(lines) > MAX_EFFECT_COUNT / 4:
        context.draw_lines_by_side(lines, ship_ids, 0.8 * width, 0.6, white_fraction=0.3)
        return
    is_heavy = context.ships.radius[ship_ids] >= HEAVY_SHIP_RADIUS
    for mask, core_width in ((~is_heavy, width), (is_heavy, 1.7 * width)):
        context.draw_lines_by_side(lines[mask], ship_ids[mask], 3.6 * core_width, 0.2)
        context.draw_lines_by_side(lines[mask], ship_ids[mask], core_width, 0.9, white_fraction=0.45)


def _draw_intercepts(context: RenderContext, intercepts: EventRows) -> None:
    """Draw point defense shots at missiles, with a flash for each hit."""
    missile_positions = context.camera.to_pixels(intercepts["x"] + 1j * intercepts["y"])
    lines = make_segments(context.screen_positions[intercepts["ship"]], missile_positions)
    context.draw_lines_by_side(lines, intercepts["ship"], 0.7, 0.35)
    context.canvas.draw_dots(missile_positions[intercepts["hit"]], palette.FIRE, 3 * context.ui_scale, 0.7)


def _draw_missiles(context: RenderContext, records: EventRows) -> None:
    """Draw each missile, and its trail along the segments between its recorded positions."""
    tick = context.state.tick
    starts, ends = _select_missile_segments(context, records)
    origins = starts["x"] + 1j * starts["y"]
    displacements = ends["x"] + 1j * ends["y"] - origins
    durations = np.maximum(ends["tick"] - starts["tick"], 1)

    def clip_segments(max_age: float, min_age: float) -> Points:
        """Return the part of each segment, in pixels, that was flown between those numbers of ticks ago."""
        fractions = ((tick - np.array([max_age, min_age]) - starts["tick"][:, None]) / durations[:, None]).clip(0, 1)
        return context.camera.to_pixels(origins[:, None] + displacements[:, None] * fractions)

    old_trails = clip_segments(MISSILE_TRAIL_TICKS, MISSILE_TRAIL_TICKS / 3)
    new_trails = clip_segments(MISSILE_TRAIL_TICKS / 3, 0)
    context.draw_lines_by_side(old_trails, starts["ship"], 1.2, 0.22)
    context.draw_lines_by_side(new_trails, starts["ship"], 1.7, 0.55)
    missile_radius = min(1.6 * context.ui_scale, 0.4 * context.screen_radii.min())
    context.canvas.draw_dots(new_trails[tick < ends["tick"], 1], palette.FLASH, missile_radius)


def _select_missile_segments(context: RenderContext, records: EventRows) -> tuple[EventRows, EventRows]:
    """Return the start and end records of each visible trail segment."""
    tick = context.state.tick
    records = records[np.argsort(records["missile"], kind="stable")]
    starts = records[:-1]
    ends = records[1:]
    is_drawn = (starts["missile"] == ends["missile"]) & context.is_revealed[starts["ship"]]
    is_drawn &= (starts["tick"] <= tick) & (tick - MISSILE_TRAIL_TICKS < ends["tick"])
    return starts[is_drawn][: 3 * MAX_EFFECT_COUNT], ends[is_drawn][: 3 * MAX_EFFECT_COUNT]


def _draw_hits(context: RenderContext, hits: EventRows) -> None:
    """Draw a shield arc or a hull spark on the side of each target that faces the attacker."""
    centers = context.screen_positions[hits["target"]]
    radii = context.screen_radii[hits["target"]]
    impact_offsets = radii * np.exp(1j * np.angle(context.screen_positions[hits["ship"]] - centers))
    is_shielded = hits["shield"] > 0
    arcs = centers[is_shielded, None] + 1.3 * impact_offsets[is_shielded, None] * SHIELD_ARC
    context.canvas.draw_lines(arcs, palette.SHIELD, 1.5 * context.ui_scale, 0.7)
    spark_radius = min(1.8 * context.ui_scale, 0.6 * radii.min(initial=np.inf))
    context.canvas.draw_dots((centers + 0.4 * impact_offsets)[~is_shielded], palette.FLASH, spark_radius, 0.85)


def _draw_explosions(context: RenderContext, deaths: EventRows) -> None:
    ages = (context.state.tick - deaths["tick"]) / EXPLOSION_TICKS  # from 0 to 1
    fade_steps = (ages * EXPLOSION_FADE_STEPS).astype(int)
    for fade_step in np.unique(fade_steps).tolist():
        mask = fade_steps == fade_step
        brightness = 1 - fade_step / EXPLOSION_FADE_STEPS
        _draw_fireballs(context, deaths["ship"][mask], ages[mask], brightness)
        if len(deaths) < MAX_EFFECT_COUNT / 8:
            _draw_shock_waves(context, deaths["ship"][mask], ages[mask], brightness)


def _draw_fireballs(
    context: RenderContext, ship_ids: ShipIdArray, ages: NDArray[np.float64], brightness: float
) -> None:
    centers = context.screen_positions[ship_ids]
    ship_radii = context.screen_radii[ship_ids]
    fireball_radii = ship_radii * 4.2 * np.sqrt(ages + 0.08) * (1 - ages)
    for fraction, color, alpha in FIREBALL_CIRCLES:
        circles = make_circles(centers, fireball_radii * fraction)
        context.canvas.fill_polygons(circles, color, alpha * (0.4 + 0.6 * brightness))
    context.canvas.fill_polygons(make_circles(centers, ship_radii * 1.1 * (1 - ages) ** 3), palette.FLASH)


def _draw_shock_waves(
    context: RenderContext, ship_ids: ShipIdArray, ages: NDArray[np.float64], brightness: float
) -> None:
    """Draw an expanding ring, and sparks that are rotated by the ship's id so that explosions differ."""
    centers = context.screen_positions[ship_ids]
    ship_radii = context.screen_radii[ship_ids]
    rings = make_circles(centers, ship_radii * (1 + 3 * np.sqrt(ages)))
    context.canvas.draw_lines(rings, palette.FIRE, context.ui_scale, 0.45 * brightness)
    offsets = (ship_radii * (1 + 3.5 * np.sqrt(ages)) * np.exp(1j * ship_ids))[:, None] * SPARK_OFFSETS
    sparks = make_segments((centers[:, None] + 0.82 * offsets).ravel(), (centers[:, None] + offsets).ravel())
    context.canvas.draw_lines(sparks, palette.FLASH, context.ui_scale, 0.8 * brightness)


def _select_recent_events(context: RenderContext, events: EventRows, max_age_ticks: int) -> EventRows:
    """Return the recent events whose ship or target is visible, subsampled by ship if there are too many."""
    tick = context.state.tick
    start, stop = events["tick"].searchsorted([tick - max_age_ticks, tick], side="right")
    events = events[start:stop]
    is_visible = context.is_visible[events["ship"]]
    if "target" in (events.dtype.names or ()):
        is_visible |= context.is_visible[events["target"]]
    indices = np.flatnonzero(is_visible & context.is_revealed[events["ship"]])
    return events.take(indices[subsample_ids(events["ship"][indices], MAX_EFFECT_COUNT)])


def _compute_miss_offsets(shots: EventRows, directions: Points) -> Points:
    """Return each shot's offset perpendicular to its direction, in target radii. It is 0 for an accurate shot."""
    rotations = np.where((shots["tick"] + shots["ship"]) % 2, 1j, -1j)
    return np.where(shots["aimed_true"], 0, MISS_OFFSET_RADII * rotations * np.exp(1j * np.angle(directions)))
