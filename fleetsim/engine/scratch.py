"""The structs that pass intermediate results from one part of a system to the next."""

from typing import Annotated

from fleetsim.engine.simd import Float32Row, Float64Row, Vector32Row, Vector64Row
from fleetsim.engine.structs import Int32, Struct


class ShipPair(Struct):
    """Two ships that may come close. A lane id is a leaf's id × `LANE_COUNT` + a lane."""

    first_lane_id: Int32
    second_lane_id: Int32


class PairMatrix(Struct):
    """The pairs that two leaves have between them, as 8 × 8 bits.

    A row and a column are lanes of those leaves. Within one leaf, a row is how many lanes after the column its ship is.
    """

    row_leaf_id: Int32
    column_leaf_id: Int32
    bits: int


class PairBatch(Struct):
    """Up to 8 pairs, with a lane for each. An array has a row for the first ships, and one for the second."""

    position: Annotated[Vector64Row, 2]
    velocity: Annotated[Vector32Row, 2]
    avoidance_horizon: Annotated[Float32Row, 2]
    avoidance_radius: Annotated[Float32Row, 2]
    contact_radius: Annotated[Float32Row, 2]
    excess_radius: Annotated[Float32Row, 2]
    mass: Annotated[Float32Row, 2]
    random_direction: Vector32Row
    push: Annotated[Vector32Row, 2]
    push_magnitude: Annotated[Float32Row, 2]


class ObserverBatch(Struct):
    """The last observer of each ship of a leaf."""

    position: Vector64Row
    sensor_range: Float32Row
    excess_radius: Float32Row


class PushSums(Struct):
    """The avoidance accelerations that one worker has computed for one leaf in this scan, in m/s²."""

    vector: Vector64Row
    magnitude: Float64Row


class FireRequest(Struct):
    """A loaded weapon that has a target in range."""

    ship_id: Int32
    mount_id: Int32
    target_id: Int32
    is_opportunity_shot: bool  # whether that is not its ship's own target
