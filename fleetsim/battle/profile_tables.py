"""Builds the model's profile and bytecode arrays."""

from collections import Counter
from functools import lru_cache
from typing import TypedDict

import numpy as np

from fleetsim.battle.bytecode_compiler import Program, RoutineKind, TermFields, ValueKey
from fleetsim.battle.indexing import BattleIndex
from fleetsim.config.definitions import Profile
from fleetsim.config.expression import (
    Attribute,
    Expression,
    Number,
    Operation,
    Relation,
    find_referenced_tags,
    iterate_leaves,
    parse_expression,
)
from fleetsim.config.terms import TARGET_LOAD_ATTRIBUTES
from fleetsim.constants import NO_INDEX, TICKS_PER_SECOND
from fleetsim.engine.bytecode import OPERANDS, Instruction, Opcode, Routine, WeightedTerm
from fleetsim.engine.geometry import to_direction
from fleetsim.engine.model import ProfileRow
from fleetsim.engine.structs import IntArray, StructArray

MAX_LOOSE_TERM_DISTANCE = 300.0  # m by which leaving a condition unbounded may widen a search
MIN_JOINT_BOUND_SHIPS = 200  # in a battle; with fewer, maintaining a joint bound costs more than it saves


class ProfileTables(TypedDict):
    """The fields of a `Model` that change with its profiles' weights and settings."""

    profiles: StructArray[ProfileRow]
    joint_bound_profile_ids: IntArray
    routines: StructArray[Routine]
    instructions: StructArray[Instruction]
    terms: StructArray[WeightedTerm]


class ProfileTableBuilder:
    """Compiles a battle's profiles. `tags` lists the tags that they read, in the order of the class lookup table."""

    def __init__(self, index: BattleIndex, max_speed: float) -> None:
        self._index = index
        terms = [term for profile in index.profiles.values() for term in profile.weights]
        self.tags = tuple(dict.fromkeys(tag for term in terms for tag in find_referenced_tags(term)))
        self._programs = {
            key: _compile_program(tuple(profile.weights), self.tags, len(index.weapons), float(max_speed))
            for key, profile in index.profiles.items()
        }

    @property
    def register_count(self) -> int:
        """The registers that the largest program needs."""
        return max(len(program.registers) for program in self._programs.values())

    @property
    def self_column_mask(self) -> int:
        """The bitmask of the columns that any profile reads of the ship that selects."""
        keys = [key for program in self._programs.values() for key in program.registers]
        return sum({1 << key.a for key in keys if key.opcode == Opcode.SELF_COLUMN})

    def get_scored_column_mask(self, side: int | None = None) -> int:
        """Return the bitmask of an enemy's columns that one side's profiles read, or by default that any reads."""
        programs = [program for (owner, _), program in self._programs.items() if side in (None, owner)]
        keys = [key for program in programs for key in program.registers]
        implied_columns = {column for key in keys if key.opcode in OPERANDS for column in OPERANDS[key.opcode].columns}
        columns = implied_columns | {key.a for key in keys if key.opcode == Opcode.ENEMY_COLUMN}
        return sum(1 << column for column in columns)

    def build_tables(self) -> ProfileTables:
        """Return the arrays, with each profile's routines in the order of `RoutineKind`."""
        joint_bound_profile_ids = [*map(self._choose_joint_bound_profile, self._index.sides)]
        profiles: list[ProfileRow] = []
        routines: list[tuple[int, ...]] = []
        instructions: list[tuple[object, ...]] = []
        terms: list[TermFields] = []
        for profile_id, (key, profile) in enumerate(self._index.profiles.items()):
            joint_indices = _find_joint_terms(profile) if profile_id in joint_bound_profile_ids else []
            profiles.append(_build_profile_row(profile, len(routines), has_joint_bound=bool(joint_indices)))
            profiles[-1].reads_firepower = ValueKey(Opcode.FIREPOWER) in self._programs[key].registers
            for routine in self._programs[key].build_routines(
                profile.weights.values(), joint_indices, _find_loose_terms(profile)
            ):
                first_instruction = len(instructions)
                first_term = len(terms)
                instructions += routine.instructions
                terms += routine.terms
                routines.append((first_instruction, len(instructions), first_term, len(terms)))
        return ProfileTables(
            profiles=ProfileRow.from_rows(profiles),
            joint_bound_profile_ids=np.array(joint_bound_profile_ids),
            routines=Routine.from_rows(routines),
            instructions=Instruction.from_rows(instructions),
            terms=WeightedTerm.from_rows(terms),
        )

    def _choose_joint_bound_profile(self, side: int) -> int:
        """Return the side's most used profile that can gain from the BVH's one joint bound column, or `NO_INDEX`."""
        if self._index.ship_count < MIN_JOINT_BOUND_SHIPS:
            return NO_INDEX
        ship_counts = Counter[int]()
        for squadron in self._index.get_side_squadrons(side):
            ship_counts[squadron.profile_id] += squadron.spec.count
        profiles = [*self._index.profiles.values()]
        ranked_ids = (profile_id for profile_id, _ in ship_counts.most_common())
        return next((profile_id for profile_id in ranked_ids if _find_joint_terms(profiles[profile_id])), NO_INDEX)


def _find_joint_terms(profile: Profile) -> list[int]:
    """Return the indices of the terms that read only the enemy, if bounding them jointly is faster.

    A joint bound is never exact, so it cannot rule out a tie. A weight on distance makes ties rare.
    """
    expressions = {
        index: parse_expression(term) for index, (term, weight) in enumerate(profile.weights.items()) if weight
    }
    variables = {
        index: [leaf for leaf in iterate_leaves(expression) if not isinstance(leaf, Number)]
        for index, expression in expressions.items()
    }
    indices = [
        index
        for index, term_variables in variables.items()
        if term_variables and all(not isinstance(leaf, Relation) and leaf.owner == "enemy" for leaf in term_variables)
    ]
    reads_target_load = any(
        Attribute("enemy", name) in variables[index] for index in indices for name in TARGET_LOAD_ATTRIBUTES
    )
    return indices if len(indices) > 1 and reads_target_load and Relation("distance") in expressions.values() else []


def _find_loose_terms(profile: Profile) -> list[int]:
    """Return the indices of the conditions on `bearing` that weigh too little against distance to be worth bounding."""
    max_weight = -MAX_LOOSE_TERM_DISTANCE * profile.weights.get("distance", 0.0)
    return [
        index
        for index, (term, weight) in enumerate(profile.weights.items())
        if abs(weight) < max_weight and _is_bearing_condition(parse_expression(term))
    ]


def _is_bearing_condition(expression: Expression) -> bool:
    is_comparison = isinstance(expression, Operation) and expression.operator in ("less", "less_equal")
    return is_comparison and Relation("bearing") in iterate_leaves(expression)


@lru_cache(maxsize=256)
def _compile_program(terms: tuple[str, ...], tags: tuple[str, ...], first_tag_row: int, max_speed: float) -> Program:
    return Program(terms, {tag: row for row, tag in enumerate(tags, first_tag_row)}, max_speed)


def _build_profile_row(profile: Profile, first_routine: int, *, has_joint_bound: bool) -> ProfileRow:
    return ProfileRow.create_row(
        constant_routine=first_routine + RoutineKind.CONSTANT,
        uniform_routine=first_routine + RoutineKind.UNIFORM,
        score_routine=first_routine + RoutineKind.SCORE,
        bound_routine=first_routine + RoutineKind.BOUND,
        joint_bound_routine=first_routine + RoutineKind.JOINT_BOUND if has_joint_bound else NO_INDEX,
        retarget_ticks=profile.retarget_ticks,
        standoff=-1.0 if profile.standoff is None else profile.standoff,
        standoff_share=profile.standoff_share,
        nudge_rotation=to_direction(90 * profile.nudge),
        breakaway_ticks=round(profile.breakaway * TICKS_PER_SECOND),
        avoidance_gain=profile.avoidance * profile.avoidance,  # collisions begin only near a hundredth of full gain
        opportunism=profile.opportunism,
        retreat_hull=profile.retreat_hull,
        takes_cover=profile.takes_cover,
        **{key: getattr(profile, key) for key in Profile.model_fields if key.startswith("hex_")},
    )
