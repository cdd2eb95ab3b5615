"""Rule 5, first part: integrate velocity, position and heading. During a battle, nothing else writes them."""

from fleetsim.constants import SCAN_INTERVAL_TICKS, TICK_SECONDS
from fleetsim.engine.geometry import Box, clamp_length, dot, find_closest_approach, rotate_toward, scale
from fleetsim.engine.jit import kernel, tactics_kernel
from fleetsim.engine.leaf import Leaf
from fleetsim.engine.model import Model, TerrainCircle
from fleetsim.engine.partition import get_worker_leaf_ids
from fleetsim.engine.ship import Ship
from fleetsim.engine.simd import iterate_bits, load, load_lane, select, store, store_lane, widen
from fleetsim.engine.spatial.terrain import contains_point, find_rocks_in_box
from fleetsim.engine.state import State


@kernel
def integrate_motion(model: Model, state: State) -> None:
    """Accelerate, move and turn each ship by one tick, with semi-implicit Euler integration."""
    # Each step waits on a square root and a division. In short loops, the CPU overlaps those of several leaves.
    leaf_ids = get_worker_leaf_ids(state)
    for leaf_id in leaf_ids:
        _apply_thrust(state.leaves[leaf_id])
    for leaf_id in leaf_ids:
        _clamp_velocity(state.leaves[leaf_id])
    if bool(model.has_tactics) and len(model.rocks):
        _resolve_rock_contacts(model, state)
    for leaf_id in leaf_ids:
        leaf = state.leaves[leaf_id]
        store(leaf.position, load(leaf.position) + widen(scale(load(leaf.velocity), TICK_SECONDS)))
        _turn_heading(leaf)
    for leaf_id in leaf_ids:
        _copy_positions_to_ships(state, state.leaves[leaf_id])
    if state.battle.tick % SCAN_INTERVAL_TICKS == 0:
        for leaf_id in leaf_ids:
            _normalize_headings(state.leaves[leaf_id])


@kernel
def _apply_thrust(leaf: Leaf) -> None:
    velocity = load(leaf.velocity)
    max_change = load(leaf.acceleration) * TICK_SECONDS
    steering = clamp_length(load(leaf.desired_velocity) - velocity, max_change * load(leaf.steering_thrust_share))
    store(leaf.velocity, velocity + scale(load(leaf.avoidance_thrust), max_change) + steering)


@kernel
def _clamp_velocity(leaf: Leaf) -> None:
    store(leaf.velocity, clamp_length(load(leaf.velocity), load(leaf.speed)))


@kernel
def _turn_heading(leaf: Leaf) -> None:
    heading = load(leaf.heading)
    desired_heading = load(leaf.desired_heading)
    # A chord resolves small angles, whose cosine is 1 in float32.
    chord = desired_heading - heading
    is_within_tick_rotation = dot(chord, chord) <= load(leaf.max_tick_chord_squared)
    turned = rotate_toward(heading, desired_heading, load(leaf.max_tick_rotation))
    store(leaf.heading, select(is_within_tick_rotation, desired_heading, turned))


@kernel
def _normalize_headings(leaf: Leaf) -> None:
    """Undo the rounding errors of repeated rotations, by one step of Newton's method."""
    heading = load(leaf.heading)
    store(leaf.heading, scale(heading, 1.5 - 0.5 * dot(heading, heading)))


@kernel
def _copy_positions_to_ships(state: State, leaf: Leaf) -> None:
    for lane in iterate_bits(leaf.live_mask):
        state.ships[leaf.ship_ids[lane]].position = load_lane(leaf.position, lane)


@tactics_kernel
def _resolve_rock_contacts(model: Model, state: State) -> None:
    """Change each velocity that would enter a rock: the ship slides along it or, if that enters another, stops."""
    for leaf_id in get_worker_leaf_ids(state):
        leaf = state.leaves[leaf_id]
        for lane in iterate_bits(leaf.near_rock_mask & leaf.live_mask):
            ship = state.ships[leaf.ship_ids[lane]]
            velocity = load_lane(leaf.velocity, lane)
            rock_mask = find_rocks_in_box(
                model, Box(ship.position, ship.position), ship.radius + ship.speed * TICK_SECONDS
            )
            sliding_velocity = _slide_along_rocks(model, ship, velocity, rock_mask)
            if sliding_velocity != velocity:
                is_blocked = _is_entering_any_rock(model, ship, sliding_velocity, rock_mask)
                store_lane(leaf.velocity, lane, 0j if is_blocked else sliding_velocity)


@kernel
def _slide_along_rocks(model: Model, ship: Ship, velocity: complex, rock_mask: int) -> complex:
    """Return `velocity` without the part that enters each rock of `rock_mask`."""
    for rock_id in iterate_bits(rock_mask):
        if _is_entering_rock(model.rocks[rock_id], ship, velocity):
            normal = ship.position - model.rocks[rock_id].center
            velocity -= scale(normal, 1.001 * dot(velocity, normal) / dot(normal, normal))
    return velocity


@kernel
def _is_entering_any_rock(model: Model, ship: Ship, velocity: complex, rock_mask: int) -> bool:
    for rock_id in iterate_bits(rock_mask):  # noqa: SIM110
        if _is_entering_rock(model.rocks[rock_id], ship, velocity):
            return True
    return False


@kernel
def _is_entering_rock(rock: TerrainCircle, ship: Ship, velocity: complex) -> bool:
    time, closest_offset = find_closest_approach(ship.position - rock.center, velocity, TICK_SECONDS)
    return time > 0 and contains_point(rock, rock.center + closest_offset, ship.radius)
