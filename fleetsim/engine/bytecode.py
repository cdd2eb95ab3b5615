"""The bytecode that scores targets: its opcodes, its structs and what each operand reads."""

from enum import IntEnum, auto
from typing import NamedTuple

from fleetsim.constants import LARGE_FINITE
from fleetsim.engine.columns import CLASS_COLUMN
from fleetsim.engine.simd import Float64Row
from fleetsim.engine.structs import Struct


class Opcode(IntEnum):
    """What an instruction writes to its register. The weight language finds relations and operators by name."""

    # Uniforms, which are the same for every enemy.
    CONSTANT = auto()  # `value`
    SELF_COLUMN = auto()  # column `a` of the ship that selects
    SELF_CLASS_LOOKUP = auto()  # row `a` of the class lookup table
    # Operands, which are loaded for each enemy.
    ENEMY_COLUMN = auto()
    ENEMY_CLASS_LOOKUP = auto()
    DISTANCE = auto()
    BEARING = auto()
    ASPECT = auto()
    CLOSING = auto()
    FIREPOWER = auto()
    CURRENT_TARGET = auto()
    ATTACKING_ME = auto()
    RANDOM = auto()
    ATTACKING_WARD = auto()
    WARD_DISTANCE = auto()
    # Bounds of an operand under each child of a branch: the lower if `b` is 0, and the upper if it is 1.
    COLUMN_BOUND = auto()
    CLASS_LOOKUP_BOUND = auto()
    DISTANCE_BOUND = auto()
    BEARING_BOUND = auto()
    FIREPOWER_BOUND = auto()
    CURRENT_TARGET_BOUND = auto()
    # Operators on registers `a` and `b`. They come last, since the interpreter tests `opcode >= ADD`.
    ADD = auto()
    SUBTRACT = auto()
    MULTIPLY = auto()
    DIVIDE = auto()
    LESS = auto()
    LESS_EQUAL = auto()
    EQUAL = auto()
    MIN = auto()
    MAX = auto()


class Instruction(Struct):
    """One bytecode instruction. `Opcode` gives the meanings of `a`, `b` and `value`."""

    output_register: int
    opcode: int
    a: int
    b: int
    value: float


class WeightedTerm(Struct):
    """One summand of a score: `weight` times a register, or times whether that is less than `limit_register`."""

    register: int
    limit_register: int  # `NO_INDEX` to use the register's value
    weight: float


class Routine(Struct):
    """A range of instructions to execute, and then a range of terms to sum."""

    first_instruction: int
    end_instruction: int
    first_term: int
    end_term: int


class Register(Struct):
    """One interpreter register, with a value in each lane."""

    lanes: Float64Row


class OperandInfo(NamedTuple):
    """What the bytecode compiler needs to know of an operand. One with no bound or range only slows the search."""

    columns: tuple[int, ...] = ()  # of the enemy, whose bounds it needs
    bound_opcode: Opcode | None = None
    value_range: tuple[float, float] = (-LARGE_FINITE, LARGE_FINITE)  # its bounds, if it has no `bound_opcode`


OPERANDS = {
    Opcode.ENEMY_COLUMN: OperandInfo(bound_opcode=Opcode.COLUMN_BOUND),
    Opcode.ENEMY_CLASS_LOOKUP: OperandInfo(columns=(CLASS_COLUMN,), bound_opcode=Opcode.CLASS_LOOKUP_BOUND),
    Opcode.DISTANCE: OperandInfo(bound_opcode=Opcode.DISTANCE_BOUND),
    Opcode.BEARING: OperandInfo(bound_opcode=Opcode.BEARING_BOUND),
    Opcode.ASPECT: OperandInfo(value_range=(0.0, 180.0)),
    Opcode.CLOSING: OperandInfo(),
    Opcode.FIREPOWER: OperandInfo(columns=(CLASS_COLUMN,), bound_opcode=Opcode.FIREPOWER_BOUND),
    Opcode.CURRENT_TARGET: OperandInfo(bound_opcode=Opcode.CURRENT_TARGET_BOUND),
    Opcode.ATTACKING_ME: OperandInfo(value_range=(0.0, 1.0)),
    Opcode.RANDOM: OperandInfo(value_range=(0.0, 1.0)),
    Opcode.ATTACKING_WARD: OperandInfo(value_range=(0.0, 1.0)),
    Opcode.WARD_DISTANCE: OperandInfo(value_range=(0.0, LARGE_FINITE)),
}
