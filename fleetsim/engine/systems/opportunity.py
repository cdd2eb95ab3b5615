"""Finds a weapon's opportunity target: the nearest enemy that it can fire at."""

import math
from typing import NamedTuple

from fleetsim.constants import LARGE_FINITE, NO_INDEX
from fleetsim.engine.branch import POSITION_BOX
from fleetsim.engine.geometry import dot
from fleetsim.engine.jit import kernel
from fleetsim.engine.leaf import Leaf
from fleetsim.engine.model import Model
from fleetsim.engine.rng import is_preferred
from fleetsim.engine.ship import Mount, Ship
from fleetsim.engine.simd import (
    FLOAT32_TOLERANCE,
    Mask8,
    broadcast,
    extract_lane,
    from_bitmask,
    gather,
    iterate_bits,
    minimum,
    narrow,
    reduce_min,
    select,
    to_bitmask,
)
from fleetsim.engine.spatial.queries import (
    advance_radius_query,
    compute_offsets,
    find_min_lane,
    get_query_leaf,
    start_radius_query,
)
from fleetsim.engine.state import State, get_heading
from fleetsim.engine.weapons import can_fire_at, is_near_arc


class Candidate(NamedTuple):
    """The nearest enemy so far that a weapon can fire at."""

    ship_id: int
    distance_squared: float  # m²


class ScanResult(NamedTuple):
    """What one weapon found around its ship."""

    target_id: int  # the nearest enemy that it can fire at now, or `NO_INDEX`
    distance_beyond_range: float  # m that an enemy of an allowed class must still close, at least


@kernel
def find_nearest_target_in_range(model: Model, state: State, ship: Ship, mount: Mount) -> ScanResult:
    """Search the enemy BVHs for the nearest ship that the mount can fire at."""
    weapon = model.weapons[mount.weapon_id]
    heading = get_heading(state, ship)
    max_range = weapon.range + ship.excess_radius + model.settings.max_excess_radius
    radius = max_range * (1 + FLOAT32_TOLERANCE)
    best = Candidate(NO_INDEX, radius * radius)
    nearest_distances_squared = narrow(broadcast(LARGE_FINITE * LARGE_FINITE))  # to any enemy of an allowed class
    skipped_distance = LARGE_FINITE
    for side in iterate_bits(model.sides[ship.side].enemy_side_mask):
        query = start_radius_query(model, state, side, POSITION_BOX, ship.position, radius)
        while query.open_mask:
            leaf = get_query_leaf(state, query)
            offsets = compute_offsets(leaf, ship.position)
            distances_squared = select(
                _find_allowed_lanes(model, mount.weapon_id, leaf), dot(offsets, offsets), math.inf
            )
            nearest_distances_squared = minimum(nearest_distances_squared, distances_squared)
            lane_mask = to_bitmask((distances_squared <= best.distance_squared) & is_near_arc(heading, weapon, offsets))
            while lane_mask:
                lane = find_min_lane(distances_squared, lane_mask)
                best = _prefer_target(
                    model, state, ship, mount, best, leaf.ship_ids[lane], extract_lane(distances_squared, lane)
                )
                lane_mask &= ~(1 << lane) & to_bitmask(distances_squared <= best.distance_squared)
                radius = math.sqrt(best.distance_squared)
            query = advance_radius_query(state, query, radius)
        skipped_distance = min(skipped_distance, math.sqrt(query.skipped_distance_squared) - query.margin)
    nearest_distance = math.sqrt(reduce_min(nearest_distances_squared)) * (1 - FLOAT32_TOLERANCE)
    return ScanResult(best.ship_id, min(nearest_distance, skipped_distance) - max_range)


@kernel
def _find_allowed_lanes(model: Model, weapon_id: int, leaf: Leaf) -> Mask8:
    """Return a mask of the leaf's ships whose class the weapon may fire on."""
    lane_mask = leaf.live_mask
    if model.weapons[weapon_id].has_target_filter:
        lane_mask &= to_bitmask(gather(model.class_lookup_table[weapon_id], leaf.class_ids) > 0)
    return from_bitmask(lane_mask)


@kernel
def _prefer_target(
    model: Model, state: State, ship: Ship, mount: Mount, best: Candidate, enemy_id: int, distance_squared: float
) -> Candidate:
    """Return the enemy if it is nearer than `best` and the mount can fire at it, and otherwise `best`."""
    is_better = can_fire_at(model, state, ship, mount, state.ships[enemy_id]) and is_preferred(
        state.battle.tick_seed, ship.id, enemy_id, distance_squared, best.ship_id, best.distance_squared
    )
    return Candidate(enemy_id, distance_squared) if is_better else best
