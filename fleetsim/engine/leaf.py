"""The leaf of the bounding volume hierarchy (BVH): up to 8 neighbors of one side, stored field by field.

Steering, avoidance, movement and scoring handle all the lanes of a leaf at once. Positions and columns are float64.
Offsets, velocities and headings are float32, and so are tick counts, which that represents exactly.
"""

from typing import Annotated

from fleetsim.engine.columns import COLUMN_COUNT
from fleetsim.engine.simd import Float32Row, Float64Row, Int32Row, Vector32Row, Vector64Row
from fleetsim.engine.structs import Int32, Struct


class Leaf(Struct, cache_aligned=True):
    """The flight state of up to 8 ships. A lane outside `live_mask` has finite values that nothing uses."""

    ship_ids: Int32Row
    class_ids: Int32Row
    target_ids: Int32Row  # any valid id outside `target_mask`

    # Only the integration system writes these.
    position: Vector64Row  # m
    velocity: Vector32Row  # m/s
    heading: Vector32Row  # a unit vector

    # The commands that it applies.
    desired_velocity: Vector32Row
    desired_heading: Vector32Row
    avoidance_thrust: Vector32Row  # a share of full thrust
    steering_thrust_share: Float32Row  # the share that avoidance leaves

    # Steering.
    target_position: Vector64Row
    target_direction: Vector32Row
    target_distance: Float32Row  # m
    braking_distance: Float32Row  # m from the target, within which the ship may be too fast to stop short of it
    breakaway_distance: Float32Row  # m from the target
    aiming_range: Float32Row  # m within which it faces the target during a breakaway
    arc_cosine: Float32Row
    formation_course: Vector32Row  # the unit vector that a squadron shares until its side is engaged
    breakaway_course: Vector32Row
    breakaway_ticks: Float32Row  # remaining
    blocked_ticks: Float32Row  # for which avoidance has slowed it

    # Constants of each ship's squadron and profile.
    speed: Float32Row
    acceleration: Float32Row
    turn_rate: Float32Row
    max_tick_rotation: Vector32Row
    max_tick_chord_squared: Float32Row
    avoidance_horizon: Float32Row
    avoidance_radius: Float32Row
    avoidance_gain: Float32Row
    contact_radius: Float32Row
    excess_radius: Float32Row
    mass: Float32Row
    approach_speed: Float32Row

    # The broad phase, as of the last scan.
    scan_position: Vector32Row
    scan_radius: Float32Row  # m that the ship keeps clear, with a margin for the rounding of `scan_position`
    swept_box: Annotated[Vector32Row, 2]  # that it crosses within its horizon

    max_shield: Float64Row
    shield_regen: Float64Row  # per tick
    columns: Annotated[Float64Row, COLUMN_COUNT]

    # Only if the battle has tactics.
    waypoint: Vector64Row
    waypoint_velocity: Vector32Row
    waypoint_speed: Float32Row  # m/s, the most at which it flies there
    facing_range: Float32Row  # m within which it faces its target on the way
    terrain_speed_factor: Float32Row
    route_margin: Float32Row  # m between its route and a rock
    sensor_range: Float32Row  # m
    visibility_range: Float32Row  # m, from which it can be seen

    # The scalars come last, so that every row is aligned.
    id: Int32
    side: Int32
    parent_id: Int32
    parent_lane: Int32
    stale_column_mask: Int32  # the columns that have changed since its parent bounded them

    # Bitmasks of lanes.
    live_mask: int  # on the field; 64 bits wide, since the broad phase shifts it into a matrix
    target_mask: Int32  # that have a target
    retreat_mask: Int32
    waypoint_mask: Int32  # that fly to a waypoint, and do not chase
    stopping_mask: Int32  # that brake to arrive at their waypoint
    near_edge_mask: Int32  # that could leave the arena before the next scan
    near_rock_mask: Int32  # that could touch a rock before the next scan
    point_defense_mask: Int32  # that have point defense
    defender_mask: Int32  # whose point defense may be loaded, while missiles are being intercepted
    has_shield_regen: bool
    is_slowed: bool  # whether terrain limits any lane's speed
