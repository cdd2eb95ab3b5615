"""The immutable model: what is constant for a battle, and for every battle of a batch.

A pair of fields `first_x` and `end_x` is a half-open range of rows in another array.
"""

from typing import Annotated, Literal, NamedTuple

from fleetsim.engine.bytecode import Instruction, Routine, WeightedTerm
from fleetsim.engine.jit import kernel
from fleetsim.engine.ship import LaneSnapshot, Mount, Ship
from fleetsim.engine.simd import Vector64Row
from fleetsim.engine.structs import FloatArray, IntArray, Struct, StructArray

INDEX_CELL_COUNT = 64  # along each axis of a `CircleIndex`
CIRCLES_PER_INDEX = 64  # the bits of a mask


class ProfileRow(Struct):
    """An AI profile. The `hex_` fields have the names of their file keys."""

    constant_routine: int  # computes the values that never change
    uniform_routine: int  # computes the others that are the same for every enemy
    score_routine: int  # scores the ships of a leaf
    bound_routine: int  # bounds the scores under each child of a branch
    joint_bound_routine: int  # sums the terms that `bound_routine` reads as one column; or `NO_INDEX`
    reads_firepower: bool
    retarget_ticks: int
    standoff: float  # m; negative to use `standoff_share`
    standoff_share: float  # of the main weapon's range
    nudge_rotation: complex  # from the direction of the target to the course of a breakaway to the left
    breakaway_ticks: int
    avoidance_gain: float
    opportunism: float
    retreat_hull: float  # a share of full hull
    takes_cover: bool
    hex_size: float  # m between centers
    hex_cover: float
    hex_easy: float
    hex_nearer: float
    hex_further: float
    hex_visited: float


class WeaponRow(Struct):
    """A weapon definition."""

    kind: int  # a `WeaponKind`
    damage: float
    range: float  # m
    reload_microseconds: int
    accuracy: float
    expected_damage: float  # damage × accuracy, quantized
    dps: float
    projectile_speed: float  # m/s
    arc_cosine: float  # of half the arc, or `FULL_ARC`
    inverse_tracking: float  # s/rad; 0 tracks any target
    has_target_filter: bool  # whether there is a class that it may not fire on


class SquadronRow(Struct):
    """The constants that a squadron's ships share."""

    side: int
    class_id: int
    profile_id: int
    speed: float  # m/s
    approach_speed: float  # m/s, until its side is engaged
    acceleration: float  # m/s²
    stopping_distance: float  # m from full speed
    turn_rate: float  # rad/s
    max_tick_rotation: complex
    max_tick_chord_squared: float  # between two headings that are that far apart
    max_shield: float
    shield_regen: float  # per second
    avoidance_radius: float  # m
    contact_radius: float  # m: its radius, and as far as it can leave a straight course between two scans
    route_margin: float  # m between its route and a rock
    mass: float  # the lighter of two ships avoids more
    avoidance_horizon: float  # s


class OrderRow(Struct):
    """A squadron's order, and its other constants that only orders, visibility and objectives read."""

    kind: int  # an `OrderKind`
    first_ship: int
    end_ship: int
    initial_centroid: complex  # relative to its spawn point
    arrival_tick: int
    sensor_range: float  # m
    objective_mask: int  # a bit for each objective that counts its ships
    zone_center: complex  # of such an objective, in arena coordinates
    zone_radius: float  # m; 0 if there is no zone
    first_point: int  # with no points, a `goto` goes to that zone or else to its side's objective
    end_point: int
    leash: float  # m
    escorted_squadron_id: int  # or `NO_INDEX`
    is_escorted: bool
    swarm_ring_share: float  # the ring's radius, as a share of the leader's distance to the target
    flank_width: float  # a share of the distance to the goal; negative to the right
    kite_range: float  # m; 0 to derive it from the main weapon
    timeout_ticks: int  # of a `goto`


class SideRow(Struct):
    """The constants of one side."""

    first_ship: int
    end_ship: int
    team: int
    sensor_range: float  # m, the longest of its ships
    has_zone: bool
    zone_center: complex  # of its first objective that has a zone
    point_defense_range: float  # m, the longest of its weapons
    enemy_side_mask: int
    target_load_column_mask: int  # those of `attackers` and `incoming` that its profiles read


class SpawnPoint(Struct):
    """Where a side starts: the middle of its front line, and the unit vector that it faces."""

    position: complex
    facing: complex


class PointRow(Struct):
    """A position."""

    position: complex


class TerrainCircle(Struct):
    """A rock, an asteroid field or a nebula."""

    center: complex
    radius: float  # m
    speed_factor: float  # of a ship inside it
    visibility_range: float  # m, from which a ship inside it can be seen


class CircleIndex(Struct):
    """Finds which of up to 64 circles have a bounding box that overlaps a query box, with four table lookups.

    Each axis is divided into cells. For each cell, one bitmask has the circles that start in or before it, and another
    those that end in or after it.
    """

    origin: complex  # the corner of cell 0
    cells_per_meter: float
    starts_before: Annotated[IntArray, (2, INDEX_CELL_COUNT)]  # [axis, cell]
    ends_after: Annotated[IntArray, (2, INDEX_CELL_COUNT)]


class WaypointBlock(Struct):
    """Up to 8 consecutive waypoints around one rock, and a circle that contains them."""

    center: complex
    radius: float  # m
    first_waypoint: int
    lane_mask: int
    positions: Vector64Row


class ObjectiveRow(Struct):
    """One objective of one side."""

    kind: int  # an `ObjectiveKind`
    side: int
    center: complex
    radius: float  # m
    required_ship_count: int
    required_hold_ticks: int


class BattleSettings(Struct):
    """The scalar constants of a battle."""

    max_ticks: int
    stalemate_timeout_ticks: int
    arena_radius: float  # m
    max_speed: float  # m/s, of the fastest ship
    max_excess_radius: float  # m, of the largest ship
    max_shots_per_tick: int
    max_term_count: int  # in one profile
    register_count: int
    column_mask: int  # the columns that any profile reads, of either ship
    bounded_column_mask: int  # those that it reads of the enemy, except the target load
    shuffles_spawn_points: bool
    has_shield_regen: bool
    has_fog: bool
    has_swarms: bool
    decides_timeout_by_cost: bool
    rock_clearance: float  # m between a rock and the waypoints around it


class Model(NamedTuple):
    """All the constant arrays of a battle."""

    settings: BattleSettings
    # Whether there is any order, cover, terrain, fog, objective or late arrival. `None` stands for false: it has
    # another Numba type, so each kind of battle gets its own machine code.
    has_tactics: Literal[True] | None
    sides: StructArray[SideRow]
    spawn_points: StructArray[SpawnPoint]
    squadrons: StructArray[SquadronRow]
    ships: StructArray[Ship]  # at the start, with positions relative to the spawn point
    snapshots: StructArray[LaneSnapshot]  # at the start, with velocities in arena coordinates
    mounts: StructArray[Mount]  # at the start
    weapons: StructArray[WeaponRow]
    profiles: StructArray[ProfileRow]
    joint_bound_profile_ids: IntArray  # for each side, its one profile with a `joint_bound_routine`, or `NO_INDEX`
    routines: StructArray[Routine]
    instructions: StructArray[Instruction]
    terms: StructArray[WeightedTerm]
    # [row, class]. First a row for each weapon: the share of its dps that reaches that class's hull, or 0 if it may
    # not fire on that class. Then a row for each tag that a profile reads: 1 if the class has it.
    # A row is padded to a multiple of `LANE_COUNT` classes.
    class_lookup_table: FloatArray
    orders: StructArray[OrderRow]  # one for each squadron
    order_points: StructArray[PointRow]  # relative to the spawn point
    rocks: StructArray[TerrainCircle]
    terrain_zones: StructArray[TerrainCircle]  # asteroid fields and nebulae
    rock_indices: StructArray[CircleIndex]  # one, if there are rocks
    terrain_zone_indices: StructArray[CircleIndex]  # one for each `CIRCLES_PER_INDEX` zones
    waypoint_blocks: StructArray[WaypointBlock]
    waypoints: StructArray[PointRow]  # the vertices of the visibility graph around the rocks
    route_lengths: FloatArray  # [waypoint, waypoint]: m along the shortest path
    objectives: StructArray[ObjectiveRow]


@kernel
def has_fog(model: Model) -> bool:
    """Return whether a ship can be out of sight. Without tactics, the compiler knows that none can."""
    return bool(model.has_tactics) and model.settings.has_fog


@kernel
def get_profile(model: Model, ship: Ship) -> ProfileRow:
    """Return the profile that `ship` flies."""
    return model.profiles[model.squadrons[ship.squadron_id].profile_id]
