"""The structs of a ship, its weapon mounts and its statistics."""

from typing import Annotated

from fleetsim.engine.jit import kernel
from fleetsim.engine.structs import FloatArray, Int16, Int32, Overlay, Struct

SHIP_COLUMN_COUNT = 8


class Ship(Struct, cache_aligned=True):
    """One ship, for the systems that handle a ship at a time. Its flight state is in a lane of a `Leaf`."""

    position: complex  # m; the integration system copies it from the leaf
    target_id: Int32  # `set_target` changes it
    countdown: Int32  # ticks until its next selection
    aim_time: int  # µs; none of its weapons can fire before then, unless its target changes

    id: Int32
    squadron_id: Int32
    class_id: Int32
    leaf_id: Int32
    lane: Int16  # in that leaf
    side: Int16
    team: Int16
    seen_by_mask: Int16  # a bit for each team
    status: Int16  # a `ShipStatus`
    is_retreating: bool
    first_mount: Int32
    end_mount: Int32
    excess_radius: float  # m beyond `LARGE_SHIP_RADIUS`

    # Quantities that weight terms read, by name. `set_column` must follow a change to one.
    columns: Annotated[FloatArray, SHIP_COLUMN_COUNT, Overlay]
    radius: float  # m
    speed: float  # m/s, the maximum
    hull: float
    dps: float  # of the weapons that have ammunition
    range: float  # m, the longest of those weapons
    max_hull: float
    armor: float
    cost: float

    volley_damage: float  # what it adds to its target's `incoming`
    main_weapon_range: float  # m; the main weapon is the one that damages its target most
    arc_cosine: float  # of its main weapon
    standoff: float  # m from its target at which it breaks away
    point_defense_ready_time: int  # µs; no later than that of its first point defense mount to be loaded
    selected_id: Int32  # the latest selection; it becomes `target_id` once all ships have selected
    last_selected_id: Int32  # the last one other than `NO_INDEX`, where the next search starts


class LaneSnapshot(Struct):
    """The state that a ship on the field has only in its lane, as of the last `save_lane`."""

    velocity: complex
    heading: complex
    shield: float
    breakaway_course: complex
    breakaway_ticks: float
    blocked_ticks: float
    steering_thrust_share: float


class Mount(Struct):
    """One weapon on one ship."""

    weapon_id: int
    ammo: int  # negative if unlimited
    ready_time: int  # µs
    scan_time: int  # µs; it does not look for opportunity targets before then


class ShipStats(Struct):
    """One ship's statistics, and the other per-ship values that are seldom read."""

    shots: int
    hits: int
    intercepts: int
    kills: int
    collisions: int
    damage_dealt: float
    damage_taken: float
    departure_tick: int  # when it was destroyed or fled
    killer_id: int
    min_health: float  # its lowest hull + shield so far
    min_goal_distance: float  # m, since the last loss
    records_all_scores: bool  # whether its selections record every enemy, not only the target
    # Totals of this tick's hits on it.
    pending_damage: float
    pending_damage_after_armor: float
    max_hit_damage: float  # of the hit by `killer_id`


@kernel
def is_visible(ship: Ship, observer: Ship) -> bool:
    """Return whether `observer`'s team sees `ship`."""
    return ship.seen_by_mask >> observer.team & 1 == 1
