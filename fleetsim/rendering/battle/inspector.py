"""The panel that shows one ship's state and the terms of its latest target selection."""

from collections.abc import Mapping

from fleetsim.formatting import format_duration
from fleetsim.rendering import palette
from fleetsim.rendering.battle.render_context import RenderContext
from fleetsim.rendering.canvas import Box, Canvas, measure_text_width
from fleetsim.replay.frames import Frame
from fleetsim.replay.reader import Replay, TargetSelection

# In reference pixels.
PANEL_WIDTH = 320
MIN_PANEL_HEIGHT = 430  # with less, the whole panel is scaled down
PADDING = 14
FONT_SIZE = 13
TEXT_ROW_HEIGHT = 19
BAR_ROW_HEIGHT = 24

MAX_LISTED_WEAPONS = 4


class ShipInspector:
    """The panel of the ship `ship_id`."""

    def __init__(self, replay: Replay, ship_id: int) -> None:
        self.ship_id = ship_id
        self._replay = replay
        self._header = replay.header
        self._squadron = replay.header.get_squadron(ship_id)
        self._cached_selection: TargetSelection | None = None
        self._cache_tick = -1

    def draw_panel(self, context: RenderContext, box: Box) -> None:
        """Draw the panel in `box`."""
        frame = context.state.frame
        ship_id = self.ship_id
        squadron = self._squadron
        context.canvas.fill_rectangle(*box, palette.PANEL, 0.92)
        writer = _PanelWriter(context.canvas, box)
        writer.write_row(
            self._header.ship_names[ship_id], f"#{ship_id}", palette.SIDE_COLORS[squadron.side], font_size=17
        )
        writer.write_row(f"{squadron.ship} of {self._header.sides[squadron.side]}", color=palette.DIM_TEXT)
        _write_health_bar(writer, "hull", frame.hull[ship_id], squadron.max_hull, palette.TEXT)
        if squadron.max_shield:
            _write_health_bar(writer, "shield", frame.shield[ship_id], squadron.max_shield, palette.SHIELD)
        self._write_weapons(writer)
        writer.write_separator()
        order = "retreat" if frame.retreating[ship_id] else squadron.order
        if frame.alive[ship_id] and order:
            writer.write_row("order", order, palette.DIM_TEXT)
        self._write_activity(writer, frame)

    def _write_weapons(self, writer: _PanelWriter) -> None:
        squadron = self._squadron
        weapon_ids = [*dict.fromkeys(squadron.weapons)]
        for weapon_id in weapon_ids[:MAX_LISTED_WEAPONS]:
            weapon = self._header.weapons[weapon_id]
            label = f"{squadron.weapons.count(weapon_id)} × {weapon.name}"
            writer.write_row(label, f"{_format_amount(weapon.range + squadron.bulk)} m", palette.DIM_TEXT)
        if len(weapon_ids) > MAX_LISTED_WEAPONS:
            writer.write_row(f"and {len(weapon_ids) - MAX_LISTED_WEAPONS} more", color=palette.DIM_TEXT)

    def _write_activity(self, writer: _PanelWriter, frame: Frame) -> None:
        """Write the ship's target and selection, or the reason that it has none."""
        ship_id = self.ship_id
        if frame.destroyed[ship_id] or frame.fled[ship_id]:
            self._write_departure(writer, has_fled=frame.fled[ship_id])
        elif not frame.alive[ship_id]:
            writer.write_row("It has not arrived yet.")
        elif frame.target[ship_id] < 0:
            writer.write_row("It sees no enemy.")
        elif self._header.redacted or (selection := self._find_selection(frame.tick)) is None:
            self._write_target(writer, int(frame.target[ship_id]))
            writer.write_row("Its weights are redacted.", color=palette.DIM_TEXT)
        else:
            self._write_target(writer, selection.target)
            self._write_selection(writer, selection, frame.tick)

    def _write_departure(self, writer: _PanelWriter, *, has_fled: bool) -> None:
        header = self._header
        result = self._replay.result
        ticks, ship_ids, _ = self._replay.departures
        seconds = ticks[ship_ids == self.ship_id].sum() / header.ticks_per_second
        writer.write_row("fled at" if has_fled else "destroyed at", format_duration(seconds))
        if result is not None and (killer_id := result.ships[self.ship_id].killed_by) is not None:
            color = palette.SIDE_COLORS[header.get_squadron(killer_id).side]
            writer.write_row(f"by {header.ship_names[killer_id]}", color=color)

    def _write_target(self, writer: _PanelWriter, target_id: int) -> None:
        squadron = self._header.get_squadron(target_id)
        label = f"→ {self._header.ship_names[target_id]}"
        writer.write_row(label, squadron.ship, palette.SIDE_COLORS[squadron.side], font_size=15)

    def _find_selection(self, tick: int) -> TargetSelection | None:
        """Return the ship's latest selection. Forward playback searches only the ticks since the previous call."""
        if self._cached_selection is None or tick < self._cached_selection.tick:
            self._cached_selection = self._replay.pick(self.ship_id, tick)
        elif tick > self._cache_tick:
            newer_selection = self._replay.pick(self.ship_id, tick, since=self._cache_tick)
            self._cached_selection = newer_selection or self._cached_selection
        self._cache_tick = tick
        return self._cached_selection

    def _write_selection(self, writer: _PanelWriter, selection: TargetSelection, tick: int) -> None:
        ticks_per_second = self._header.ticks_per_second
        if selection.leader != self.ship_id:
            writer.write_row("selected by", self._header.ship_names[selection.leader], palette.DIM_TEXT)
        writer.write_row("profile", self._squadron.profile, palette.DIM_TEXT)
        selection_time = format_duration(selection.tick / ticks_per_second)
        seconds_to_next = (selection.tick + selection.countdown - tick) / ticks_per_second
        writer.write_row(f"selected at {selection_time}", f"next in {seconds_to_next:.1f} s", palette.DIM_TEXT)
        writer.write_row("score", _format_signed(sum(selection.terms.values())))
        _write_terms(writer, selection.terms)


def compute_panel_box(viewport: Box, ui_scale: float) -> Box:
    """Return the box of the inspector's panel, at the right edge of `viewport`."""
    width = min(PANEL_WIDTH * ui_scale, viewport.size.real / 2.2, viewport.size.imag * PANEL_WIDTH / MIN_PANEL_HEIGHT)
    corner = viewport.corner + viewport.size.real - width + 22j * ui_scale
    return Box(corner, complex(width, viewport.size.imag - 22 * ui_scale))


class _PanelWriter:
    """Lays out the rows of a panel from top to bottom."""

    def __init__(self, canvas: Canvas, box: Box) -> None:
        self._canvas = canvas
        self._bottom = box.corner.imag
        self._scale = box.size.real / PANEL_WIDTH
        self._cursor = box.corner + complex(PADDING * self._scale, box.size.imag - 6 * self._scale)
        self._width = box.size.real - 2 * PADDING * self._scale

    @property
    def remaining_bar_count(self) -> int:
        """The number of bar rows that still fit."""
        return int((self._cursor.imag - self._bottom) / self._scale - 6) // BAR_ROW_HEIGHT

    def write_row(self, label: str, value: str = "", color: str = palette.TEXT, font_size: float = FONT_SIZE) -> None:
        """Write `label` on the left, in `color` and `font_size`, and `value` on the right."""
        scale = self._scale
        self._cursor -= 1j * (TEXT_ROW_HEIGHT + font_size - FONT_SIZE) * scale
        max_value_width = self._width / 2 if label else self._width
        value_width = measure_text_width(value, FONT_SIZE * scale, max_value_width) + 10 * scale if value else 0
        self._canvas.draw_text(label, self._cursor, font_size * scale, color, max_width=self._width - value_width)
        self._canvas.draw_text(
            value, self._cursor + self._width, FONT_SIZE * scale, palette.TEXT, "right", max_value_width
        )

    def write_bar(self, label: str, value: str, start: float, end: float, color: str) -> None:
        """Write a row above a bar that is filled from `start` to `end`, which are fractions of its width."""
        self.write_row(label, value, palette.TEXT if start != end else palette.DIM_TEXT, font_size=12)
        self._cursor -= 1j * (BAR_ROW_HEIGHT - TEXT_ROW_HEIGHT + 1) * self._scale
        corner = self._cursor - 1.5j * self._scale
        height = 3.5j * self._scale
        self._canvas.fill_rectangle(corner, self._width + height, palette.TRACK)
        self._canvas.fill_rectangle(corner + start * self._width, (end - start) * self._width + height, color)

    def write_separator(self) -> None:
        """Draw a horizontal line."""
        self._cursor -= 12j * self._scale
        self._canvas.fill_rectangle(self._cursor, self._width + 1j * self._scale, palette.TRACK)
        self._cursor -= 3j * self._scale


def _write_health_bar(writer: _PanelWriter, label: str, value: float, maximum: float, color: str) -> None:
    writer.write_bar(label, f"{_format_amount(value)} / {_format_amount(maximum)}", 0, value / maximum, color)


def _write_terms(writer: _PanelWriter, terms: Mapping[str, float]) -> None:
    """Write a bar for each term, largest magnitude first. Those that do not fit are summed in the last bar."""
    bars = sorted(terms.items(), key=lambda bar: -abs(bar[1]))
    max_bar_count = max(writer.remaining_bar_count, 1)
    if len(bars) > max_bar_count:
        overflow = bars[max_bar_count - 1 :]
        bars[max_bar_count - 1 :] = [(f"{len(overflow)} others", sum(value for _, value in overflow))]
    axis_values = [0, *(value for _, value in bars)]
    axis_start = min(axis_values)
    axis_length = max(axis_values) - axis_start or 1
    for label, value in bars:
        color = palette.POSITIVE if value > 0 else palette.NEGATIVE
        writer.write_bar(
            label, _format_signed(value), -axis_start / axis_length, (value - axis_start) / axis_length, color
        )


def _format_amount(value: float) -> str:
    return f"{value:,.0f}" if 10 <= value < 1e7 else f"{value:.2g}"


def _format_signed(value: float) -> str:
    if not value:
        return "0"
    return f"{value:+,.0f}" if 1000 <= abs(value) < 1e7 else f"{value:+.3g}"
