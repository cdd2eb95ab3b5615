"""Loads the quantities that a weight term can read into the interpreter's registers."""

from fleetsim.constants import NO_INDEX
from fleetsim.engine.bytecode import Instruction, Opcode
from fleetsim.engine.geometry import compute_angle, cross, dot, length
from fleetsim.engine.jit import kernel
from fleetsim.engine.leaf import Leaf
from fleetsim.engine.model import Model
from fleetsim.engine.rng import RandomStream, draw_uniform
from fleetsim.engine.ship import Ship
from fleetsim.engine.simd import (
    LANE_COUNT,
    Float64Row,
    Vector64x8,
    broadcast,
    gather,
    load,
    maximum,
    narrow,
    store,
    widen,
)
from fleetsim.engine.state import State, get_column, get_heading, get_velocity
from fleetsim.engine.structs import get_rows


@kernel
def load_uniform(model: Model, state: State, instruction: Instruction, ship: Ship) -> float:
    """Return the value of an instruction that does not depend on the enemy."""
    if instruction.opcode == Opcode.SELF_COLUMN:
        return get_column(state, ship, instruction.a)
    if instruction.opcode == Opcode.SELF_CLASS_LOOKUP:
        return float(model.class_lookup_table[instruction.a, ship.class_id])
    return instruction.value


@kernel
def load_operand(
    model: Model, state: State, instruction: Instruction, ship: Ship, leaf: Leaf, offsets: Vector64x8
) -> None:
    """Write an operand's value for each ship of a leaf to its register. `offsets` run from `ship` to those ships."""
    opcode = instruction.opcode
    output = state.registers[instruction.output_register].lanes
    if opcode == Opcode.ENEMY_COLUMN:
        store(output, load(leaf.columns[instruction.a]))
    elif opcode == Opcode.DISTANCE:
        store(output, length(offsets))
    elif opcode == Opcode.BEARING:
        heading = get_heading(state, ship)
        store(output, widen(compute_angle(dot(narrow(offsets), heading), cross(narrow(offsets), heading))))
    elif opcode == Opcode.ASPECT:
        headings = load(leaf.heading)
        store(output, widen(compute_angle(-dot(narrow(offsets), headings), cross(narrow(offsets), headings))))
    elif opcode == Opcode.CLOSING:
        relative_velocities = get_velocity(state, ship) - widen(load(leaf.velocity))
        store(output, dot(offsets, relative_velocities) / maximum(length(offsets), 1e-9))
    elif opcode == Opcode.ENEMY_CLASS_LOOKUP:
        store(output, gather(model.class_lookup_table[instruction.a], leaf.class_ids))
    elif opcode == Opcode.FIREPOWER:
        store(output, gather(state.firepowers, leaf.class_ids))
    elif opcode == Opcode.CURRENT_TARGET:
        for lane in range(LANE_COUNT):
            output[lane] = leaf.ship_ids[lane] == ship.target_id
    elif opcode == Opcode.ATTACKING_ME:
        for lane in range(LANE_COUNT):
            output[lane] = state.ships[leaf.ship_ids[lane]].target_id == ship.id
    elif opcode == Opcode.RANDOM:
        # These are read once, so that the compiler can hoist half of the hash out of the loop.
        tick_seed = state.battle.tick_seed
        ship_id = ship.id
        for lane in range(LANE_COUNT):
            output[lane] = draw_uniform(tick_seed, ship_id, RandomStream.RANDOM_TERM, leaf.ship_ids[lane])
    elif opcode == Opcode.WARD_DISTANCE or opcode == Opcode.ATTACKING_WARD:
        _load_escort_operand(model, state, opcode, model.orders[ship.squadron_id].escorted_squadron_id, leaf, output)


@kernel
def _load_escort_operand(
    model: Model, state: State, opcode: int, escorted_id: int, leaf: Leaf, output: Float64Row
) -> None:
    """Load `ward_distance` or `attacking_ward`. Both are 0 if no escorted ship is available."""
    if escorted_id == NO_INDEX or state.squadrons[escorted_id].available_count == 0:
        store(output, 0.0)
    elif opcode == Opcode.WARD_DISTANCE:
        store(output, length(load(leaf.position) - state.squadrons[escorted_id].centroid))
    else:
        escorted = model.orders[escorted_id]
        for lane in range(LANE_COUNT):
            output[lane] = escorted.first_ship <= state.ships[leaf.ship_ids[lane]].target_id < escorted.end_ship


@kernel
def update_firepowers(model: Model, state: State, ship: Ship) -> None:
    """Set `state.firepowers`: the dps that the ship's weapons with ammunition would deal to each class's hull."""
    for first in range(0, len(state.firepowers), LANE_COUNT):
        end = first + LANE_COUNT
        total = broadcast(0.0)
        for mount in get_rows(state.mounts, ship.first_mount, ship.end_mount):
            dps = model.weapons[mount.weapon_id].dps if mount.ammo else 0.0
            total += load(get_rows(model.class_lookup_table[mount.weapon_id], first, end)) * dps
        store(get_rows(state.firepowers, first, end), total)
