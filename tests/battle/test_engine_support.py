"""The engine implements every order, weapon kind, objective and quantity that a file can name."""

from typing import get_args

import pytest
from support.builders import make_beam, make_fleet, make_single_squadron_fleet, make_squadron

import fleetsim
from fleetsim.config.definitions import Weapon
from fleetsim.config.orders import ORDER_ARGUMENTS
from fleetsim.config.scenario import Objective
from fleetsim.config.terms import ATTRIBUTES, RELATIONS, TARGET_LOAD_ATTRIBUTES
from fleetsim.constants import ObjectiveKind, OrderKind, WeaponKind
from fleetsim.engine.bytecode import OPERANDS, Opcode
from fleetsim.engine.columns import COLUMN_NAMES


def get_member_names(members):
    return {member.name.lower() for member in members}


def get_kind_names(config_model):
    return {*get_args(config_model.model_fields["kind"].annotation)}


def test_the_engine_has_each_order_weapon_kind_and_objective():
    assert get_member_names(OrderKind) == {*ORDER_ARGUMENTS}
    assert get_member_names(WeaponKind) == get_kind_names(Weapon)
    assert get_member_names(ObjectiveKind) == get_kind_names(Objective)


def test_the_engine_has_each_quantity():
    assert RELATIONS.keys() <= get_member_names(OPERANDS)
    assert max(OPERANDS) < Opcode.ADD  # the first operator
    assert (ATTRIBUTES | TARGET_LOAD_ATTRIBUTES).keys() <= {*COLUMN_NAMES}


def test_each_order_gives_a_different_battle():
    arguments = {"patrol": {"points": [[0, 500], [0, -500]]}, "goto": {"point": [300, 300]}}

    def compute_digest(kind):
        order = {"kind": kind} | arguments.get(kind, {})
        fleet = make_fleet(
            make_squadron(make_beam(range=400), count=5, speed=150, order=order),
            make_squadron(make_beam(range=400), speed=30),
        )
        return fleetsim.simulate(fleet, "drills/battleship").digest

    assert len({*map(compute_digest, ORDER_ARGUMENTS)}) == len(ORDER_ARGUMENTS)


@pytest.mark.parametrize("kind", sorted(get_kind_names(Weapon)))
def test_each_kind_of_weapon_can_win_a_battle(kind):
    attacker = make_single_squadron_fleet(make_beam(kind=kind, damage=50))
    assert fleetsim.simulate(attacker, make_single_squadron_fleet()).winner_index == 0
