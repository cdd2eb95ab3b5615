"""The bytecode interpreter. It executes each instruction on all the lanes of a BVH node at once."""

from fleetsim.constants import LARGE_FINITE, NO_INDEX
from fleetsim.engine.branch import Branch
from fleetsim.engine.bytecode import Instruction, Opcode, Routine, WeightedTerm
from fleetsim.engine.geometry import clamp
from fleetsim.engine.jit import kernel
from fleetsim.engine.leaf import Leaf
from fleetsim.engine.model import Model, ProfileRow
from fleetsim.engine.scoring.interval_bounds import load_bound
from fleetsim.engine.scoring.operands import load_operand, load_uniform, update_firepowers
from fleetsim.engine.ship import Ship
from fleetsim.engine.simd import (
    Float32x8,
    Float64x8,
    Mask8,
    Vector64x8,
    broadcast,
    load,
    maximum,
    minimum,
    select,
    store,
)
from fleetsim.engine.state import State

RELATIVE_ROUNDING_ERROR = 1e-12  # of a sum's absolute terms; reordering 100 terms can change it by 2e-14


@kernel
def prepare_selector(model: Model, state: State, ship: Ship, profile: ProfileRow) -> None:
    """Compute what is the same in all of a ship's scores and bounds. Call it before those."""
    evaluate_uniforms(model, state, ship, profile)
    if profile.reads_firepower:
        update_firepowers(model, state, ship)


@kernel
def evaluate_uniforms(model: Model, state: State, ship: Ship, profile: ProfileRow) -> None:
    """Fill the registers that are the same for every enemy."""
    has_constants = state.worker.loaded_routine == profile.uniform_routine
    state.worker.loaded_routine = profile.uniform_routine
    first = model.routines[profile.uniform_routine if has_constants else profile.constant_routine].first_instruction
    for index in range(first, model.routines[profile.uniform_routine].end_instruction):
        instruction = model.instructions[index]
        if instruction.opcode >= Opcode.ADD:
            _execute_operator(state, instruction)
        else:
            store(state.registers[instruction.output_register].lanes, load_uniform(model, state, instruction, ship))


@kernel
def compute_scores(
    model: Model, state: State, ship: Ship, profile: ProfileRow, leaf: Leaf, offsets: Vector64x8
) -> Float64x8:
    """Return the score that `ship` gives each ship of a leaf. `offsets` run from `ship` to those ships."""
    routine = model.routines[profile.score_routine]
    _execute_on_leaf(model, state, ship, routine, leaf, offsets)
    return _sum_terms(model, state, routine)


@kernel
def compute_enemy_term_sums(model: Model, state: State, ship: Ship, profile: ProfileRow, leaf: Leaf) -> Float64x8:
    """Return the sum of the jointly bounded terms for each ship of a leaf, rounded up."""
    routine = model.routines[profile.joint_bound_routine]
    _execute_on_leaf(model, state, ship, routine, leaf, load(leaf.position) - ship.position)
    return _sum_terms(model, state, routine) + _bound_rounding_error(model, state, routine)


@kernel
def _execute_on_leaf(model: Model, state: State, ship: Ship, routine: Routine, leaf: Leaf, offsets: Vector64x8) -> None:
    for index in range(routine.first_instruction, routine.end_instruction):
        instruction = model.instructions[index]
        if instruction.opcode >= Opcode.ADD:
            _execute_operator(state, instruction)
        else:
            load_operand(model, state, instruction, ship, leaf, offsets)


@kernel
def compute_upper_bounds(
    model: Model, state: State, ship: Ship, profile: ProfileRow, branch: Branch, distances_squared: Float32x8
) -> Float64x8:
    """Return an upper bound on the scores under each child of a branch, given the squared distances to their boxes."""
    routine = model.routines[profile.bound_routine]
    for index in range(routine.first_instruction, routine.end_instruction):
        instruction = model.instructions[index]
        if instruction.opcode >= Opcode.ADD:
            _execute_operator(state, instruction)
        else:
            load_bound(model, state, instruction, ship, branch, distances_squared)
    total = _sum_terms(model, state, routine)
    return total if profile.joint_bound_routine == NO_INDEX else total + _bound_rounding_error(model, state, routine)


@kernel
def _sum_terms(model: Model, state: State, routine: Routine) -> Float64x8:
    total = broadcast(0.0)
    for index in range(routine.first_term, routine.end_term):
        total = total + compute_contribution(state, model.terms[index])
    return total


@kernel
def _bound_rounding_error(model: Model, state: State, routine: Routine) -> Float64x8:
    """Return more than the routine's sum could change if its terms were added in another order."""
    magnitude = broadcast(0.0)
    for index in range(routine.first_term, routine.end_term):
        magnitude = magnitude + abs(compute_contribution(state, model.terms[index]))
    return magnitude * RELATIVE_ROUNDING_ERROR


@kernel
def compute_contribution(state: State, term: WeightedTerm) -> Float64x8:
    """Return what `term` adds to each lane's score, from the registers of the routine that ran last."""
    values = load(state.registers[term.register].lanes)
    if term.limit_register == NO_INDEX:
        return values * term.weight
    return select(values < load(state.registers[term.limit_register].lanes), broadcast(term.weight), 0.0)


@kernel
def _execute_operator(state: State, instruction: Instruction) -> None:
    a = load(state.registers[instruction.a].lanes)
    b = load(state.registers[instruction.b].lanes)
    store(state.registers[instruction.output_register].lanes, _apply_operator(instruction.opcode, a, b))


@kernel
def _apply_operator(opcode: int, a: Float64x8, b: Float64x8) -> Float64x8:
    """Return a finite result: division by zero gives 0, and arithmetic is clamped to ±`LARGE_FINITE`."""
    if opcode == Opcode.LESS:
        return _to_float(a < b)
    if opcode == Opcode.LESS_EQUAL:
        return _to_float(a <= b)
    if opcode == Opcode.EQUAL:
        return _to_float(a == b)
    if opcode == Opcode.MIN:
        return minimum(a, b)
    if opcode == Opcode.MAX:
        return maximum(a, b)
    if opcode == Opcode.ADD:
        result = a + b
    elif opcode == Opcode.SUBTRACT:
        result = a - b
    elif opcode == Opcode.MULTIPLY:
        result = a * b
    else:
        result = select(b == 0.0, 0.0, a / select(b == 0.0, 1.0, b))
    return clamp(result, -LARGE_FINITE, LARGE_FINITE)


@kernel
def _to_float(mask: Mask8) -> Float64x8:
    return select(mask, broadcast(1.0), 0.0)
