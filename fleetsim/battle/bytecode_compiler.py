"""Compiles weight expressions to the bytecode that the engine interprets.

Besides the routine that scores an enemy, it emits one that bounds the scores of a group of enemies by interval
arithmetic. Floating-point rounding is monotonic, so the same operations on the ends of intervals bound a score exactly.
"""

from collections.abc import Collection, Iterable, Mapping
from enum import IntEnum
from functools import reduce
from itertools import product
from operator import or_
from typing import NamedTuple

from fleetsim.config.expression import (
    Attribute,
    Expression,
    Number,
    Operation,
    Relation,
    Tagged,
    is_enemy_dependent,
    parse_expression,
)
from fleetsim.constants import LARGE_FINITE, NO_INDEX
from fleetsim.engine.bytecode import OPERANDS, Opcode
from fleetsim.engine.columns import COLUMN_NAMES, ENEMY_TERM_SUM_COLUMN

# The ends of an interval. The opposite of `end` is `1 - end`.
LOWER = 0
UPPER = 1

type TermFields = tuple[int, int, float]  # of a `WeightedTerm`


class RoutineKind(IntEnum):
    """The routines of a profile, in their stored order. An operator belongs to the later of its operands' routines."""

    CONSTANT = 0
    UNIFORM = 1
    SCORE = 2
    BOUND = 3
    JOINT_BOUND = 4  # reuses instructions of `SCORE`


class ValueKey(NamedTuple):
    """An instruction without its output register. Equal keys compute equal values, so each is emitted once."""

    opcode: Opcode
    a: int = 0
    b: int = 0
    value: float = 0.0


class CompiledRoutine(NamedTuple):
    """The rows of one routine."""

    instructions: list[tuple[object, ...]]  # the fields of each `Instruction`
    terms: list[TermFields]


class Program:
    """The compiled terms of a profile, which do not depend on its weights.

    Args:
        terms: The source text of each term.
        tag_rows: Each tag's row in the model's class lookup table.
        max_speed: The speed of the battle's fastest ship in m/s, which bounds `closing`.
    """

    def __init__(self, terms: Iterable[str], tag_rows: Mapping[str, int], max_speed: float) -> None:
        self.registers: dict[ValueKey, int] = {}
        self._routine_kinds: list[RoutineKind] = []  # by register
        self._dependency_masks: list[int] = []  # by register: a bit for itself and each that it is computed from
        self._term_operands: list[tuple[int, int]] = []  # by register; a term performs a final `<` itself
        self._compiled: dict[tuple[Expression, int | None], int] = {}
        self._tag_rows = tag_rows
        self._value_ranges = {Opcode.CLOSING: (-2 * max_speed - 1, 2 * max_speed + 1)}
        self._term_registers = [
            [self._compile_expression(parse_expression(term), end) for end in (LOWER, UPPER, None)] for term in terms
        ]
        self._one_register = self._compile_expression(Number(1.0))
        self._joint_bound_register = self._emit_instruction(
            ValueKey(Opcode.COLUMN_BOUND, ENEMY_TERM_SUM_COLUMN, UPPER), RoutineKind.BOUND
        )

    def build_routines(
        self, weights: Collection[float], joint_indices: Collection[int], loose_indices: Collection[int]
    ) -> list[CompiledRoutine]:
        """Return a routine for each `RoutineKind`.

        The terms at `joint_indices` are bounded as one sum, and the conditions at `loose_indices` by their weights.
        """
        score_terms = []
        bound_terms = [(self._joint_bound_register, NO_INDEX, 1.0)] if joint_indices else []
        for index, ((lower, upper, value), weight) in enumerate(zip(self._term_registers, weights, strict=True)):
            score_terms.append((*self._term_operands[value], weight))
            if index in loose_indices:
                bound_terms.append((self._one_register, NO_INDEX, max(weight, 0.0)))
            elif weight and index not in joint_indices:
                bound_terms.append((*self._term_operands[upper if weight > 0 else lower], weight))
        joint_terms = [score_terms[index] for index in joint_indices]
        return [
            CompiledRoutine(self._select_instructions(RoutineKind.CONSTANT, score_terms + bound_terms), []),
            CompiledRoutine(self._select_instructions(RoutineKind.UNIFORM, score_terms + bound_terms), []),
            CompiledRoutine(self._select_instructions(RoutineKind.SCORE, score_terms), score_terms),
            CompiledRoutine(self._select_instructions(RoutineKind.BOUND, bound_terms), bound_terms),
            CompiledRoutine(self._select_instructions(RoutineKind.SCORE, joint_terms), joint_terms),
        ]

    def _select_instructions(self, kind: RoutineKind, terms: list[TermFields]) -> list[tuple[object, ...]]:
        """Return the instructions of one routine that `terms` depend on."""
        term_registers = {register for value, limit, _ in terms for register in (value, limit)} - {NO_INDEX}
        needed_mask = reduce(or_, (self._dependency_masks[register] for register in term_registers), 0)
        return [
            (register, *key)
            for key, register in self.registers.items()
            if needed_mask >> register & 1 and self._routine_kinds[register] == kind
        ]

    def _compile_expression(self, expression: Expression, end: int | None = None) -> int:
        """Return the register of an expression's value or, given an `end`, of that bound under a BVH node."""
        key = expression, end
        if key not in self._compiled:
            if end is not None and not is_enemy_dependent(expression):
                register = self._compile_expression(expression)
            elif not isinstance(expression, Operation):
                register = self._compile_leaf(expression, end)
            elif end is None:
                register = self._compile_operation(expression)
            else:
                register = self._compile_bound(expression, end)
            self._compiled[key] = register
        return self._compiled[key]

    def _compile_leaf(self, leaf: Number | Relation | Attribute | Tagged, end: int | None) -> int:
        key = _to_value_key(leaf, self._tag_rows)
        if isinstance(leaf, Number):
            return self._emit_instruction(key, RoutineKind.CONSTANT)
        if end is None:
            return self._emit_instruction(key, RoutineKind.SCORE if is_enemy_dependent(leaf) else RoutineKind.UNIFORM)
        operand = OPERANDS[key.opcode]
        if operand.bound_opcode is not None:
            return self._emit_instruction(ValueKey(operand.bound_opcode, key.a, end), RoutineKind.BOUND)
        return self._compile_expression(Number(self._value_ranges.get(key.opcode, operand.value_range)[end]))

    def _compile_operation(self, operation: Operation) -> int:
        left = self._compile_expression(operation.left)
        right = self._compile_expression(operation.right)
        return self._emit_operator(Opcode[operation.operator.upper()], left, right)

    def _compile_bound(self, operation: Operation, end: int) -> int:
        """Return the register of one bound of an operation, by interval arithmetic."""
        opcode = Opcode[operation.operator.upper()]
        left = operation.left
        right = operation.right

        def emit_on_ends(opcode: Opcode, left_end: int, right_end: int) -> int:
            return self._emit_operator(
                opcode, self._compile_expression(left, left_end), self._compile_expression(right, right_end)
            )

        match opcode:
            case Opcode.ADD | Opcode.MIN | Opcode.MAX:
                return emit_on_ends(opcode, end, end)
            case Opcode.SUBTRACT:
                return emit_on_ends(opcode, end, 1 - end)
            case Opcode.LESS | Opcode.LESS_EQUAL:
                return emit_on_ends(opcode, 1 - end, end)
            case Opcode.EQUAL if right == Number(0.0) and _is_never_negative(left):  # needs only one end of `left`
                return emit_on_ends(Opcode.LESS_EQUAL, 1 - end, end)
            case Opcode.EQUAL:
                greater_equal = self._emit_operator(
                    Opcode.LESS_EQUAL, self._compile_expression(right, 1 - end), self._compile_expression(left, end)
                )
                return self._emit_operator(Opcode.MIN, emit_on_ends(Opcode.LESS_EQUAL, 1 - end, end), greater_equal)
            case Opcode.MULTIPLY | Opcode.DIVIDE if sign := _get_uniform_sign(right):
                return emit_on_ends(opcode, end if sign > 0 else 1 - end, end)
            case Opcode.MULTIPLY if sign := _get_uniform_sign(left):
                return emit_on_ends(opcode, end, end if sign > 0 else 1 - end)
        extremes = [emit_on_ends(opcode, *ends) for ends in product((LOWER, UPPER), repeat=2)]
        if opcode == Opcode.DIVIDE and is_enemy_dependent(right):
            extremes.append(self._compile_pole(right, end))
        reduction = Opcode.MAX if end == UPPER else Opcode.MIN
        return reduce(lambda a, b: self._emit_operator(reduction, a, b), dict.fromkeys(extremes))

    def _compile_pole(self, divisor: Expression, end: int) -> int:
        """Return an extra candidate for a quotient's bound: unbounded if the divisor can be 0, or else neutral."""
        zero = self._compile_expression(Number(0.0))
        can_be_zero = self._compile_bound(Operation("equal", divisor, Number(0.0)), UPPER)
        sign = self._emit_operator(Opcode.SUBTRACT, can_be_zero, self._emit_operator(Opcode.EQUAL, can_be_zero, zero))
        limit = self._compile_expression(Number(LARGE_FINITE if end == UPPER else -LARGE_FINITE))
        return self._emit_operator(Opcode.MULTIPLY, sign, limit)

    def _emit_operator(self, opcode: Opcode, a: int, b: int) -> int:
        kind = max(self._routine_kinds[a], self._routine_kinds[b])
        return self._emit_instruction(
            ValueKey(opcode, a, b), kind, self._dependency_masks[a] | self._dependency_masks[b]
        )

    def _emit_instruction(self, key: ValueKey, kind: RoutineKind, dependency_mask: int = 0) -> int:
        if key not in self.registers:
            register = len(self.registers)
            self.registers[key] = register
            self._routine_kinds.append(kind)
            self._dependency_masks.append(dependency_mask | 1 << register)
            self._term_operands.append((key.a, key.b) if key.opcode == Opcode.LESS else (register, NO_INDEX))
        return self.registers[key]


def _get_uniform_sign(factor: Expression) -> int:
    """Return 1 or -1 if `factor` is the same for every enemy and its sign is known, and otherwise 0."""
    match factor:
        case Number(value):
            return -1 if value < 0 else 1
        case Attribute("self", _):
            return 1
    return 0


def _is_never_negative(expression: Expression) -> bool:
    return isinstance(expression, Attribute) or expression == Relation("firepower")


def _to_value_key(leaf: Number | Relation | Attribute | Tagged, tag_rows: Mapping[str, int]) -> ValueKey:
    match leaf:
        case Number(value):
            return ValueKey(Opcode.CONSTANT, value=value)
        case Relation(name):
            return ValueKey(Opcode[name.upper()])
        case Attribute(owner, name):
            return ValueKey(Opcode.SELF_COLUMN if owner == "self" else Opcode.ENEMY_COLUMN, COLUMN_NAMES.index(name))
        case Tagged(owner, tag):
            return ValueKey(Opcode.SELF_CLASS_LOOKUP if owner == "self" else Opcode.ENEMY_CLASS_LOOKUP, tag_rows[tag])
