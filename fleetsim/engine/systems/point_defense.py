"""Point defense: in each tick, the nearest ready mount of a missile's target's side fires one shot at it."""

import math

from fleetsim.constants import MAX_TIME, NO_INDEX, TICK_MICROSECONDS, ShipStatus, WeaponKind
from fleetsim.engine.branch import DEFENDER_BOX
from fleetsim.engine.events import EventKind
from fleetsim.engine.geometry import dot
from fleetsim.engine.jit import kernel
from fleetsim.engine.model import Model
from fleetsim.engine.recording import append_event, is_recording
from fleetsim.engine.rng import RandomStream, draw_uniform, is_preferred
from fleetsim.engine.ship import Ship
from fleetsim.engine.simd import FLOAT32_TOLERANCE, extract_lane, iterate_bits, to_bitmask
from fleetsim.engine.spatial.bvh import bound_positions, get_side_leaves, propagate_box, refit_branch_boxes
from fleetsim.engine.spatial.queries import advance_radius_query, compute_offsets, get_query_leaf, start_radius_query
from fleetsim.engine.state import Projectile, State
from fleetsim.engine.structs import get_rows
from fleetsim.engine.weapons import is_in_range_and_arc, start_reload


@kernel
def intercept_missiles(model: Model, state: State) -> None:
    """Fire point defense at each missile whose target is still on the field."""
    updated_side_mask = 0
    for projectile in get_rows(state.projectiles, 0, state.usage.projectile_count):
        target = state.ships[projectile.target_id]
        is_threat = projectile.is_missile and target.status == ShipStatus.ALIVE
        if is_threat and model.sides[target.side].point_defense_range > 0:
            if not updated_side_mask >> target.side & 1:
                _refit_defender_boxes(model, state, target.side)
                updated_side_mask |= 1 << target.side
            defender_id, mount_id = _find_nearest_defender(model, state, projectile, target.side)
            if defender_id != NO_INDEX:
                _fire_at_missile(model, state, projectile, state.ships[defender_id], mount_id)
                _update_defender(model, state, state.ships[defender_id])


@kernel
def _refit_defender_boxes(model: Model, state: State, side: int) -> None:
    """Bound the ships of a side that may have loaded point defense."""
    now = state.battle.tick * TICK_MICROSECONDS
    for leaf in get_side_leaves(model, state, side):
        defender_mask = 0
        for lane in iterate_bits(leaf.point_defense_mask & leaf.live_mask):
            defender_mask |= (state.ships[leaf.ship_ids[lane]].point_defense_ready_time <= now) << lane
        leaf.defender_mask = defender_mask
        bound_positions(state, leaf, DEFENDER_BOX, defender_mask)
    refit_branch_boxes(model, state, side, DEFENDER_BOX)


@kernel
def _update_defender(model: Model, state: State, ship: Ship) -> None:
    """Recompute a ship's `point_defense_ready_time`. If it has nothing loaded, remove it from the defender boxes."""
    update_point_defense_time(model, state, ship)
    if ship.point_defense_ready_time > state.battle.tick * TICK_MICROSECONDS:
        leaf = state.leaves[ship.leaf_id]
        leaf.defender_mask &= ~(1 << ship.lane)
        bound_positions(state, leaf, DEFENDER_BOX, leaf.defender_mask)
        branch = state.branches[leaf.parent_id]
        while branch.parent_id != NO_INDEX:
            propagate_box(state, branch, DEFENDER_BOX)
            branch = state.branches[branch.parent_id]


@kernel
def update_point_defense_time(model: Model, state: State, ship: Ship) -> None:
    """Set the ship's `point_defense_ready_time` from its mounts."""
    ship.point_defense_ready_time = MAX_TIME
    for mount in get_rows(state.mounts, ship.first_mount, ship.end_mount):
        if model.weapons[mount.weapon_id].kind == WeaponKind.POINT_DEFENSE:
            ship.point_defense_ready_time = min(ship.point_defense_ready_time, mount.ready_time)


@kernel
def _find_nearest_defender(model: Model, state: State, missile: Projectile, side: int) -> tuple[int, int]:
    """Return the ids of the nearest ship of `side` that can fire at the missile and of its mount, or `NO_INDEX`."""
    radius = (model.sides[side].point_defense_range + model.settings.max_excess_radius) * (1 + FLOAT32_TOLERANCE)
    best_id = NO_INDEX
    best_mount_id = NO_INDEX
    best_distance_squared = radius * radius
    query = start_radius_query(model, state, side, DEFENDER_BOX, missile.position, radius)
    while query.open_mask:
        leaf = get_query_leaf(state, query)
        offsets = compute_offsets(leaf, missile.position)
        distances_squared = dot(offsets, offsets)
        for lane in iterate_bits(leaf.defender_mask & to_bitmask(distances_squared <= best_distance_squared)):
            ship = state.ships[leaf.ship_ids[lane]]
            distance_squared = extract_lane(distances_squared, lane)
            if is_preferred(
                state.battle.tick_seed, missile.ship_id, ship.id, distance_squared, best_id, best_distance_squared
            ):
                mount_id = _find_ready_mount(model, state, ship, missile)
                if mount_id == NO_INDEX:
                    _update_defender(model, state, ship)  # it may have fired at a ship since its last update
                else:
                    best_id = ship.id
                    best_mount_id = mount_id
                    best_distance_squared = distance_squared
        query = advance_radius_query(state, query, math.sqrt(best_distance_squared))
    return best_id, best_mount_id


@kernel
def _find_ready_mount(model: Model, state: State, ship: Ship, missile: Projectile) -> int:
    """Return the ship's first loaded point defense mount that has the missile in range and arc, or `NO_INDEX`."""
    now = state.battle.tick * TICK_MICROSECONDS
    for mount_id in range(ship.first_mount, ship.end_mount):
        mount = state.mounts[mount_id]
        weapon = model.weapons[mount.weapon_id]
        is_ready = weapon.kind == WeaponKind.POINT_DEFENSE and mount.ready_time <= now
        if is_ready and is_in_range_and_arc(state, ship, weapon, missile.position, 0.0):
            return mount_id
    return NO_INDEX


@kernel
def _fire_at_missile(model: Model, state: State, missile: Projectile, ship: Ship, mount_id: int) -> None:
    mount = state.mounts[mount_id]
    roll = draw_uniform(state.battle.tick_seed, ship.id, RandomStream.INTERCEPT, missile.id)
    missile.is_intercepted = roll < model.weapons[mount.weapon_id].accuracy
    state.stats[ship.id].intercepts += missile.is_intercepted
    start_reload(model, state, ship, mount)
    if is_recording(state):
        event = append_event(state, EventKind.INTERCEPT, ship.id)
        event.missile_id = missile.id
        event.weapon_id = mount.weapon_id
        event.position = missile.position
        event.is_accurate = missile.is_intercepted
