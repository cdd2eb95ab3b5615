"""Maintains the load that the selecting side puts on each enemy: `enemy.attackers` and `enemy.incoming`.

In a large battle it also bounds the terms that read only the enemy jointly, as one sum. A front line mixes damaged
ships that are already overloaded with intact ones that are not. Bounded term by term, every node there would seem to
contain a damaged ship with no load, and every search would visit them all.
"""

from fleetsim.constants import NO_INDEX, ShipStatus
from fleetsim.engine.columns import ATTACKERS_COLUMN, ENEMY_TERM_SUM_COLUMN, INCOMING_COLUMN
from fleetsim.engine.jit import kernel, noinline_kernel
from fleetsim.engine.leaf import Leaf
from fleetsim.engine.model import Model
from fleetsim.engine.scoring.interpreter import compute_enemy_term_sums, evaluate_uniforms
from fleetsim.engine.ship import Ship
from fleetsim.engine.simd import iterate_bits, store
from fleetsim.engine.spatial.bvh import get_side_leaves, refit_ancestors, refit_columns
from fleetsim.engine.state import State
from fleetsim.engine.structs import StructArray, get_rows


@kernel
def recompute_target_load(model: Model, state: State, selector: Ship) -> None:
    """Set every enemy's load from the targets and projectiles of `selector`'s side, and refit the enemy BVHs."""
    side = selector.side
    column_mask = _get_bounded_columns(model, side)
    for enemy_side in iterate_bits(model.sides[side].enemy_side_mask):
        for leaf in get_side_leaves(model, state, enemy_side):
            store(leaf.columns[ATTACKERS_COLUMN], 0.0)
            store(leaf.columns[INCOMING_COLUMN], 0.0)
            leaf.stale_column_mask |= column_mask
    for ship in get_rows(state.ships, model.sides[side].first_ship, model.sides[side].end_ship):
        if (ship.status == ShipStatus.ALIVE) & (ship.target_id != NO_INDEX):
            _add_load(state, state.ships[ship.target_id], 1, ship.volley_damage)
    for projectile in get_rows(state.projectiles, 0, state.usage.projectile_count):
        target = state.ships[projectile.target_id]
        if (projectile.side == side) & (target.status == ShipStatus.ALIVE):
            leaf = state.leaves[target.leaf_id]
            leaf.columns[INCOMING_COLUMN, target.lane] += model.weapons[projectile.weapon_id].expected_damage
    for enemy_side in iterate_bits(model.sides[side].enemy_side_mask):
        if model.joint_bound_profile_ids[side] != NO_INDEX:
            _update_enemy_term_sums(model, state, selector, get_side_leaves(model, state, enemy_side))
        refit_columns(model, state, enemy_side, column_mask)


@kernel
def adjust_target_load(model: Model, state: State, ship: Ship, target_id: int, sign: int) -> None:
    """Add (`sign` 1) or remove (`sign` -1) one ship's load on `target_id`, which may be `NO_INDEX`."""
    if target_id == NO_INDEX:
        return
    target = state.ships[target_id]
    _add_load(state, target, sign, sign * ship.volley_damage)
    if model.joint_bound_profile_ids[ship.side] != NO_INDEX:
        _update_enemy_term_sums(model, state, ship, get_rows(state.leaves, target.leaf_id, target.leaf_id + 1))
    for column in iterate_bits(_get_bounded_columns(model, ship.side)):
        refit_ancestors(state, state.leaves[target.leaf_id], column)


@kernel
def _get_bounded_columns(model: Model, side: int) -> int:
    """Return the bitmask of the columns that depend on the load, and whose bounds `side` reads."""
    has_joint_bound = model.joint_bound_profile_ids[side] != NO_INDEX
    return model.sides[side].target_load_column_mask | int(has_joint_bound) << ENEMY_TERM_SUM_COLUMN


@kernel
def _add_load(state: State, target: Ship, attacker_count: int, damage: float) -> None:
    leaf = state.leaves[target.leaf_id]
    leaf.columns[ATTACKERS_COLUMN, target.lane] += attacker_count
    leaf.columns[INCOMING_COLUMN, target.lane] += damage


@noinline_kernel
def _update_enemy_term_sums(model: Model, state: State, selector: Ship, leaves: StructArray[Leaf]) -> None:
    """Recompute the sums of the jointly bounded terms. `selector` is any ship of the selecting side."""
    profile = model.profiles[model.joint_bound_profile_ids[selector.side]]
    evaluate_uniforms(model, state, selector, profile)
    for leaf in leaves:
        store(leaf.columns[ENEMY_TERM_SUM_COLUMN], compute_enemy_term_sums(model, state, selector, profile, leaf))
