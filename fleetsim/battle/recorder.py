"""Converts the engine's model and recordings to a replay's header and chunks."""

import math

import numpy as np
from numpy.typing import NDArray

from fleetsim.battle.indexing import BattleIndex, IndexedSquadron
from fleetsim.constants import (
    LARGE_FINITE,
    MAX_FLIGHT_RANGES,
    NO_INDEX,
    SCAN_INTERVAL_TICKS,
    TICK_MICROSECONDS,
    TICK_SECONDS,
    TICKS_PER_SECOND,
    OrderKind,
    WeaponKind,
)
from fleetsim.engine.driver import EventBatch, Recording
from fleetsim.engine.events import Event, EventKind, FrameColumn
from fleetsim.engine.model import Model, OrderRow
from fleetsim.engine.weapons import compute_excess_radius
from fleetsim.replay.events import EventColumns
from fleetsim.replay.frames import FrameBatch
from fleetsim.replay.header import Circle, Header, SquadronEntry, WeaponEntry
from fleetsim.replay.writer import Chunk
from fleetsim.version import RULES, VERSION

SHIPS_PER_STRIDE_TICK = 2000  # up to this many ships, every tick is a frame by default
MAX_DEFAULT_STRIDE = 10  # ticks
CHUNK_SHIP_FRAMES = 2**18  # in a chunk, which sets how long a seek takes
MIN_CHUNK_FRAMES = 4
MAX_CHUNK_FRAMES = 200
CHUNK_EVENT_BYTES = 2**25  # limit on the estimated size of a chunk's events in the engine's buffer
BUFFER_EVENT_BYTES = 2**22  # size at which that buffer is drained between frames
# A large battle has higher limits, since its other memory also grows with its ship count.
CHUNK_EVENT_BYTES_PER_SHIP = 2**14
BUFFER_EVENT_BYTES_PER_SHIP = 2**12

STORED_FRAME_KEYS = {
    FrameColumn.X: "x",
    FrameColumn.Y: "y",
    FrameColumn.HEADING: "heading",
    FrameColumn.HULL: "hull",
    FrameColumn.SHIELD: "shield",
    FrameColumn.TARGET: "target",
    FrameColumn.STATUS: "status",
    FrameColumn.SLOT_X: "slot_x",
    FrameColumn.SLOT_Y: "slot_y",
    FrameColumn.SEEN_BY: "seen_by",
    FrameColumn.HAS_WAYPOINT: "sent",
}


def build_header(index: BattleIndex, model: Model, seed: int, frame_stride: int | None) -> Header:
    """Return the replay header of a battle. With no `frame_stride`, the ship count sets it."""
    scenario = index.matchup.scenario
    stride = frame_stride or min(math.ceil(index.ship_count / SHIPS_PER_STRIDE_TICK), MAX_DEFAULT_STRIDE)
    return Header(
        version=VERSION,
        rules=RULES,
        seed=seed,
        inputs=index.matchup.to_dict(),
        redacted=False,
        ticks_per_second=TICKS_PER_SECOND,
        frame_stride=stride,
        chunk_frames=_compute_chunk_frames(model, stride),
        arena_radius=model.settings.arena_radius,
        sides=tuple(index.matchup.side_names),
        teams=tuple(index.teams),
        scenario=scenario.name,
        terrain=tuple(
            Circle(kind=terrain.kind, x=terrain.position[0], y=terrain.position[1], radius=terrain.radius, side=None)
            for terrain in scenario.terrain
        ),
        zones=tuple(
            Circle(kind=zone.kind, x=zone.position[0], y=zone.position[1], radius=zone.radius, side=side)
            for side, spec in enumerate(scenario.sides)
            for zone in spec.objectives
            if zone.position
        ),
        has_tactics=bool(model.has_tactics),
        weapons=tuple(
            WeaponEntry(name=name, side=side, kind=weapon.kind, range=weapon.range, speed=weapon.projectile_speed)
            for (side, name), weapon in index.weapons.items()
        ),
        squadrons=tuple(map(_build_squadron_entry, index.squadrons, model.orders, strict=True)),
    )


def _build_squadron_entry(squadron: IndexedSquadron, order: OrderRow) -> SquadronEntry:
    ship_class = squadron.ship_class
    return SquadronEntry(
        name=squadron.spec.name,
        side=squadron.side,
        count=squadron.spec.count,
        ship=squadron.spec.ship,
        tags=ship_class.tags,
        radius=ship_class.radius,
        bulk=compute_excess_radius(ship_class.radius),
        speed=ship_class.speed,
        max_hull=ship_class.hull,
        max_shield=ship_class.shield,
        cost=ship_class.cost,
        weapons=tuple(squadron.weapon_ids),
        sensor_range=None if order.sensor_range == LARGE_FINITE else float(order.sensor_range),
        order=OrderKind(order.kind).name.lower(),
        profile=squadron.spec.profile,
        retarget_ticks=squadron.profile.retarget_ticks,
        terms=tuple(squadron.profile.weights),
    )


def compute_event_buffer_bytes(model: Model) -> int:
    """Return the size at which the engine's event buffer is drained."""
    return max(BUFFER_EVENT_BYTES, BUFFER_EVENT_BYTES_PER_SHIP * len(model.ships))


def _compute_chunk_frames(model: Model, frame_stride: int) -> int:
    """Return the most frames that keep a chunk within both its frame limit and its event limit, and at least 1."""
    ship_count = len(model.ships)
    frame_limit = min(max(CHUNK_SHIP_FRAMES // ship_count, MIN_CHUNK_FRAMES), MAX_CHUNK_FRAMES)
    byte_limit = max(CHUNK_EVENT_BYTES, CHUNK_EVENT_BYTES_PER_SHIP * ship_count)
    return min(frame_limit, math.ceil(byte_limit / (frame_stride * _estimate_event_bytes_per_tick(model))))


def _estimate_event_bytes_per_tick(model: Model) -> float:
    """Assume that every weapon fires continuously and hits, and that every missile flies for its maximum time."""
    weapons = model.weapons
    is_missile = weapons["kind"] == WeaponKind.MISSILE
    flight_ticks = (
        MAX_FLIGHT_RANGES * weapons["range"][is_missile] / (weapons["projectile_speed"][is_missile] * TICK_SECONDS)
    )
    events_per_shot = np.full(len(weapons), 2.0)
    events_per_shot[is_missile] += flight_ticks / SCAN_INTERVAL_TICKS
    weapon_events = (events_per_shot * TICK_MICROSECONDS / weapons["reload_microseconds"])[
        model.mounts["weapon_id"]
    ].sum()
    profile_ids = model.squadrons["profile_id"][model.ships["squadron_id"]]
    selection_events = (1 / model.profiles["retarget_ticks"][profile_ids]).sum()
    term_bytes = selection_events * model.settings.max_term_count * np.dtype(float).itemsize
    return float((weapon_events + selection_events) * Event.dtype.itemsize + term_bytes)


def build_chunk(recording: Recording, last_tick: int, header: Header) -> Chunk:
    """Return the replay chunk of a recording that ends at `last_tick`."""
    keys = [STORED_FRAME_KEYS[FrameColumn(column)] for column in range(len(recording.first_frame))]
    tables = build_event_tables(EventBatch(recording.events, recording.contributions), header)
    return Chunk(
        last_tick, FrameBatch(keys, recording.first_frame, recording.changing_ship_ids, recording.frames), tables
    )


def build_event_tables(batch: EventBatch, header: Header) -> dict[str, EventColumns]:
    """Split the engine's events into the replay's tables, and map each field of `Event` to its stored key."""
    events = batch.events.view((np.void, batch.events.dtype))  # a field of an `np.record` array is slow to get
    kinds = np.ascontiguousarray(events["kind"])
    is_hit = kinds == EventKind.HIT
    has_weapon = events["weapon_id"] != NO_INDEX

    def select_columns(mask: NDArray[np.bool]) -> EventColumns:
        """Return the masked rows under the keys of every table. The encoder keeps those of one table."""
        rows = events.compress(mask)
        return {
            "tick": rows["tick"],
            "ship": rows["ship_id"],
            "target": rows["target_id"],
            "weapon": rows["weapon_id"],
            "missile": rows["missile_id"],
            "killer": rows["killer_id"],
            "leader": rows["leader_id"],
            "countdown": rows["countdown"],
            "flight": rows["flight_ticks"],
            "aimed_true": rows["is_accurate"],
            "hit": rows["is_accurate"],
            "spent": rows["is_spent"],
            "x": rows["position"].real,
            "y": rows["position"].imag,
            "dx": rows["offset"].real,
            "dy": rows["offset"].imag,
            "shield": rows["shield"],
            "armor": rows["armor"],
            "hull": rows["hull"],
            "overkill": rows["overkill"],
        }

    selections = select_columns(kinds == EventKind.SELECTION)
    selections["terms"] = batch.contributions.reshape(len(selections["tick"]), header.max_term_count)
    selections["leader"] = selections["leader"] - selections["ship"]  # stored relative to the ship
    return {
        "picks": selections,
        "shots": select_columns(kinds == EventKind.SHOT),
        "missiles": select_columns(kinds == EventKind.MISSILE),
        "intercepts": select_columns(kinds == EventKind.INTERCEPT),
        "hits": select_columns(is_hit & has_weapon),
        "collisions": select_columns(is_hit & ~has_weapon),
        "deaths": select_columns(kinds == EventKind.DEATH),
        "escapes": select_columns(kinds == EventKind.ESCAPE),
    }
