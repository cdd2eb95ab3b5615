"""Brute-force versions of the engine's searches. They share no code with the bytecode compiler or the BVH.

Like the engine, they compute angles, and the distances that weapons compare, in float32.
"""

import ast
import math
import operator
from itertools import combinations, pairwise

import numpy as np

from fleetsim.config.terms import CONDITIONS
from fleetsim.constants import NO_INDEX, ShipStatus
from fleetsim.engine.geometry import compute_angle, quantize
from fleetsim.engine.rng import RandomStream, draw_uniform

OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: lambda a, b: a / b if b else 0.0,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.In: lambda a, b: a in b,
    ast.NotIn: lambda a, b: a not in b,
    ast.USub: operator.neg,
    ast.Not: operator.not_,
    ast.And: all,
    ast.Or: any,
}
FUNCTIONS = {"min": min, "max": max, "abs": abs}
FULL_SPEED_SHARE = 1 - 1e-6  # of `speed`, above which `current_speed` equals it


def evaluate_expression(text, variables):
    """Return the value of a weight expression. `variables` is the result of `TickSnapshot.compute_variables`."""
    return _evaluate_node(ast.parse(text, mode="eval").body, variables)


def _evaluate_node(node, variables):
    match node:
        case ast.Constant(value):
            return value
        case ast.Name(name) if name in CONDITIONS:
            return evaluate_expression(CONDITIONS[name].expression, variables)
        case ast.Name(name):
            return variables[name]
        case ast.Attribute(ast.Name(owner), name):
            return variables[owner][name]
        case ast.BinOp(left, op, right):
            value = OPERATORS[type(op)](float(_evaluate_node(left, variables)), float(_evaluate_node(right, variables)))
            return min(max(value, -1e15), 1e15)
        case ast.UnaryOp(op, operand):
            return OPERATORS[type(op)](_evaluate_node(operand, variables))
        case ast.BoolOp(op, operands):
            return OPERATORS[type(op)](_evaluate_node(operand, variables) for operand in operands)
        case ast.Compare(first, ops, comparators):
            pairs = pairwise(_evaluate_node(operand, variables) for operand in (first, *comparators))
            return all(OPERATORS[type(op)](*pair) for op, pair in zip(ops, pairs, strict=True))
        case ast.Call(ast.Name(name), arguments):
            return FUNCTIONS[name](*(_evaluate_node(argument, variables) for argument in arguments))


def _draw_uniform(tick_seed, ship_id, stream, counter):
    with np.errstate(over="ignore"):  # the hash wraps around
        return draw_uniform(tick_seed, ship_id, stream, counter)


def _compute_dot(a, b):
    return a.real * b.real + a.imag * b.imag


def _compute_bearing(heading, offset):
    return float(compute_angle(_compute_dot(heading, offset), heading.real * offset.imag - heading.imag * offset.real))


def _compute_distance_squared(start, end):
    offset = np.complex64(end - start)
    return _compute_dot(offset, offset)


class TickSnapshot:
    """A copy of a `SteppedBattle`'s ships and projectiles, as dicts, before its next tick."""

    def __init__(self, battle):
        self.model = battle.model
        self.squadrons = battle.index.squadrons
        self.ships = [_copy_row(ship) for ship in battle.ships]
        self.projectiles = [_copy_row(projectile) for projectile in battle.projectiles]
        for ship, velocity, heading, shield in zip(
            self.ships, battle.velocities.tolist(), battle.headings, battle.shields.tolist(), strict=True
        ):
            speed = math.sqrt(_compute_dot(velocity, velocity))
            ship["current_speed"] = ship["speed"] if speed > ship["speed"] * FULL_SPEED_SHARE else speed
            ship |= {"velocity": np.complex64(velocity), "heading": np.complex64(heading), "shield": shield}
            mounts = battle.mounts[ship["first_mount"] : ship["end_mount"]]
            ship["tags"] = self.squadrons[ship["squadron_id"]].ship_class.tags
            ship["loaded_weapon_ids"] = [int(mount.weapon_id) for mount in mounts if mount.ammo]

    def select_targets(self, ship_ids, tick_seed):
        """Return, for each of `ship_ids`, the enemy that it selects and each weight's contribution to that score."""
        target_ids = {ship["id"]: ship["target_id"] for ship in self.ships if ship["status"] == ShipStatus.ALIVE}
        selections = {}
        for ship_id in sorted(ship_ids):
            target_ids[ship_id] = NO_INDEX
            selections[ship_id] = self._select_target(self.ships[ship_id], target_ids, tick_seed)
            target_ids[ship_id] = selections[ship_id][0]
        return selections

    def _select_target(self, ship, target_ids, tick_seed):
        weights = self.squadrons[ship["squadron_id"]].profile.weights
        candidates = []
        for enemy in self.ships:
            if enemy["status"] != ShipStatus.ALIVE or enemy["side"] == ship["side"]:
                continue
            variables = self.compute_variables(ship, enemy, target_ids, tick_seed)
            contributions = [weight * float(evaluate_expression(term, variables)) for term, weight in weights.items()]
            score = 0.0
            for contribution in contributions:  # `sum` would round differently
                score += contribution
            offset = enemy["position"] - ship["position"]
            distance_squared = _compute_dot(offset, offset)
            tie_break = _draw_uniform(tick_seed, ship["id"], RandomStream.TIE_BREAK, enemy["id"])
            candidates.append((score, -distance_squared, tie_break, enemy["id"], contributions))
        *_, enemy_id, contributions = max(candidates)
        return enemy_id, contributions

    def compute_variables(self, ship, enemy, target_ids, tick_seed):
        """Return the value of each name that an expression can read. `target_ids` is keyed by ship id."""
        offset = enemy["position"] - ship["position"]
        relative_velocity = complex(ship["velocity"]) - complex(enemy["velocity"])
        distance = np.sqrt(_compute_dot(offset, offset))
        firepower = 0.0
        for weapon_id in ship["loaded_weapon_ids"]:
            firepower += self.model.weapons[weapon_id].dps * self._get_damage_share(weapon_id, enemy)
        return {
            "self": ship,
            "enemy": enemy | self._compute_target_load(ship["side"], enemy, target_ids),
            "distance": float(distance),
            "bearing": _compute_bearing(ship["heading"], np.complex64(offset)),
            "aspect": _compute_bearing(enemy["heading"], np.complex64(-offset)),
            "closing": float(_compute_dot(relative_velocity, offset) / max(distance, 1e-9)),
            "firepower": float(firepower),
            "current_target": ship["target_id"] == enemy["id"],
            "attacking_me": enemy["target_id"] == ship["id"],
            "attacking_ward": 0,  # the escort tests cover these two
            "ward_distance": 0,
            "random": _draw_uniform(tick_seed, ship["id"], RandomStream.RANDOM_TERM, enemy["id"]),
        }

    def _compute_target_load(self, side, enemy, target_ids):
        attackers = [
            self.ships[ship_id]
            for ship_id, target_id in target_ids.items()
            if target_id == enemy["id"] and self.ships[ship_id]["side"] == side
        ]
        weapon_ids = [
            weapon_id
            for attacker in attackers
            for weapon_id in attacker["loaded_weapon_ids"]
            if self._get_damage_share(weapon_id, enemy)
        ]
        weapon_ids += [
            projectile["weapon_id"]
            for projectile in self.projectiles
            if projectile["target_id"] == enemy["id"] and self.ships[projectile["ship_id"]]["side"] == side
        ]
        weapons = (self.model.weapons[weapon_id] for weapon_id in weapon_ids)
        incoming = sum(quantize(weapon.damage * weapon.accuracy) for weapon in weapons)
        return {"attackers": len(attackers), "incoming": incoming}

    def _get_damage_share(self, weapon_id, enemy):
        return self.model.class_lookup_table[weapon_id, int(enemy["class_id"])]


def _copy_row(row):
    return {name: row[name].item() for name in row.dtype.names if name != "columns"}


def find_new_contacts(old_positions, new_positions, radii, ship_ids):
    """Return the pairs of ships that were apart, and that touched while moving straight to `new_positions`."""
    contacts = set()
    for a, b in combinations(ship_ids, 2):
        offset = old_positions[b] - old_positions[a]
        displacement = new_positions[b] - new_positions[a] - offset
        closest_time = 0  # as a share of the tick
        if displacement:
            closest_time = -_compute_dot(offset, displacement) / _compute_dot(displacement, displacement)
            closest_time = min(max(closest_time, 0), 1)
        if abs(offset + closest_time * displacement) <= radii[a] + radii[b] < abs(offset):
            contacts.add((a, b))
    return contacts
