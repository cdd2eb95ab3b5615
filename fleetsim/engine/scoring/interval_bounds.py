"""Lower and upper bounds of each operand under the children of a BVH branch. A loose bound only costs time."""

from fleetsim.constants import LARGE_FINITE, NO_INDEX
from fleetsim.engine.branch import HIGH, LOW, POSITION_BOX, Branch
from fleetsim.engine.bytecode import Instruction, Opcode
from fleetsim.engine.columns import CLASS_COLUMN
from fleetsim.engine.geometry import length, rotate
from fleetsim.engine.jit import kernel
from fleetsim.engine.model import Model
from fleetsim.engine.ship import Ship
from fleetsim.engine.simd import (
    FLOAT32_TOLERANCE,
    Float32x8,
    Float64x8,
    broadcast,
    from_bitmask,
    load,
    maximum,
    minimum,
    narrow,
    reduce_max,
    reduce_min,
    select,
    sqrt,
    store,
    to_vector,
    widen,
)
from fleetsim.engine.state import State, get_heading
from fleetsim.engine.structs import FloatArray

PSEUDO_ANGLE_ERROR = 4.1  # degrees; bounds the error of 90 × x / (|x| + |y|) as an angle
MAX_CLASS_RANGE = 32  # class ids under one branch; with more, a trivial bound is cheaper than a lookup of each


@kernel
def load_bound(
    model: Model, state: State, instruction: Instruction, ship: Ship, branch: Branch, distances_squared: Float32x8
) -> None:
    """Write one bound of an operand to its register, given the squared distances from `ship` to the children."""
    opcode = instruction.opcode
    row = instruction.a
    is_upper = instruction.b == 1
    output = state.registers[instruction.output_register].lanes
    if opcode == Opcode.COLUMN_BOUND:
        store(output, load(branch.high[row]) if is_upper else load(branch.low[row]))
    elif opcode == Opcode.DISTANCE_BOUND:
        store(output, widen(_compute_max_distances(branch, ship.position) if is_upper else sqrt(distances_squared)))
    elif opcode == Opcode.BEARING_BOUND:
        heading = get_heading(state, ship)
        bearings = _compute_min_bearings(branch, ship.position, -heading if is_upper else heading)
        store(output, widen(180 - bearings if is_upper else bearings))
    elif opcode == Opcode.CLASS_LOOKUP_BOUND:
        store(output, _bound_class_lookup(model.class_lookup_table[row], 1.0, branch, is_upper))
    elif opcode == Opcode.FIREPOWER_BOUND:
        store(output, _bound_class_lookup(state.firepowers, ship.dps, branch, is_upper))
    elif opcode == Opcode.CURRENT_TARGET_BOUND:
        lane_mask = _find_target_lane(state, ship, branch) if is_upper else 0
        store(output, select(from_bitmask(lane_mask), broadcast(1.0), 0.0))


@kernel
def _find_target_lane(state: State, ship: Ship, branch: Branch) -> int:
    """Return a bitmask of the child that contains the ship's target, or 0."""
    if ship.target_id == NO_INDEX:
        return 0
    leaf = state.leaves[state.ships[ship.target_id].leaf_id]
    ancestor = state.branches[leaf.parent_id]
    lane = leaf.parent_lane
    while ancestor.depth > branch.depth:
        lane = ancestor.parent_lane
        ancestor = state.branches[ancestor.parent_id]
    return (ancestor.id == branch.id) << lane


@kernel
def _compute_max_distances(branch: Branch, point: complex) -> Float32x8:
    """Return an upper bound on the distance from `point` to the farthest corner of each child's box."""
    to_high = load(branch.boxes[POSITION_BOX, HIGH]) - point
    from_low = point - load(branch.boxes[POSITION_BOX, LOW])
    extents = to_vector(maximum(to_high.real, from_low.real), maximum(to_high.imag, from_low.imag))
    return length(extents) * (1 + FLOAT32_TOLERANCE)


@kernel
def _compute_min_bearings(branch: Branch, point: complex, heading: complex) -> Float32x8:
    """Return a lower bound on the bearings in each child, from an enclosing box that is aligned with `heading`."""
    lows = load(branch.boxes[POSITION_BOX, LOW]) - point
    highs = load(branch.boxes[POSITION_BOX, HIGH]) - point
    # Twice the center and the half extents. The margin covers rounding, and a ship at `point`, whose bearing is 0.
    center = rotate(lows + highs, heading.conjugate())
    size = highs - lows
    margin = (abs(center.real) + abs(center.imag) + size.real + size.imag) * FLOAT32_TOLERANCE + 1e-9
    forward = center.real + size.real * abs(heading.real) + size.imag * abs(heading.imag) + margin
    half_width = size.real * abs(heading.imag) + size.imag * abs(heading.real) + margin
    lateral = select(forward > 0, maximum(abs(center.imag) - half_width, 0.0), abs(center.imag) + half_width)
    return 90 - PSEUDO_ANGLE_ERROR - 90 * forward / (abs(forward) + lateral + 1e-30)


@kernel
def _bound_class_lookup(values: FloatArray, max_value: float, branch: Branch, is_upper: bool) -> Float64x8:
    """Return a bound on a value for each class, from 0 to `max_value`, over each child's range of class ids."""
    low = narrow(load(branch.low[CLASS_COLUMN]))
    high = narrow(load(branch.high[CLASS_COLUMN]))
    is_live = from_bitmask(branch.live_mask)
    first_id = int(reduce_min(select(is_live, low, LARGE_FINITE)))
    last_id = int(reduce_max(select(is_live, high, 0.0)))
    if last_id - first_id > MAX_CLASS_RANGE:
        return broadcast(max_value if is_upper else 0.0)
    bound = broadcast(0.0 if is_upper else max_value)
    for class_id in range(first_id, last_id + 1):
        extended_bound = maximum(bound, values[class_id]) if is_upper else minimum(bound, values[class_id])
        bound = select((low <= class_id) & (high >= class_id), extended_bound, bound)
    return bound
