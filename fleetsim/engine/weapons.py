"""Weapon formulas: range, arc, tracking, armor and reloading."""

import math

from fleetsim.constants import LARGE_SHIP_RADIUS, MAX_TIME, NO_INDEX, TICK_MICROSECONDS
from fleetsim.engine.columns import DPS_COLUMN, RANGE_COLUMN
from fleetsim.engine.geometry import FULL_ARC, dot
from fleetsim.engine.jit import kernel
from fleetsim.engine.model import Model, WeaponRow, get_profile
from fleetsim.engine.ship import Mount, Ship, is_visible
from fleetsim.engine.simd import FLOAT32_TOLERANCE, Float64x8, Mask8, Vector32x8, maximum
from fleetsim.engine.spatial.bvh import set_column
from fleetsim.engine.spatial.target_lanes import set_target
from fleetsim.engine.spatial.terrain import is_line_clear
from fleetsim.engine.state import State, get_heading
from fleetsim.engine.structs import get_rows

MIN_DAMAGE_SHARE = 0.1  # of a hit, that passes any armor
TRACKING_REFERENCE_RADIUS = 10.0  # m; a weapon's `tracking` is quoted against a ship of this radius
UNARMED_RANGE = 300.0  # m; sets the standoff from a target that no weapon can damage


def compute_excess_radius(radius: float) -> float:
    """Return the part of a ship's radius, in meters, that is added to ranges and standoffs."""
    return max(radius - LARGE_SHIP_RADIUS, 0.0)


@kernel
def apply_armor[Real: (float, Float64x8)](damage: float, armor: Real) -> Real:
    """Return the part of one hit's `damage` that passes `armor`."""
    return maximum(damage - armor, damage * MIN_DAMAGE_SHARE)


@kernel
def compute_tracking_factor[Real: (float, Float64x8)](
    inverse_tracking: float, angular_speed: Real, radius: Real
) -> Real:
    """Return the share of its accuracy that a weapon keeps against a ship that crosses at `angular_speed` rad/s."""
    ratio = angular_speed * inverse_tracking * TRACKING_REFERENCE_RADIUS / radius
    return 1 / (1 + ratio * ratio)


@kernel
def is_in_range_and_arc(state: State, ship: Ship, weapon: WeaponRow, point: complex, excess_radius: float) -> bool:
    """Return whether an object at `point`, with that excess radius, is within the range and arc of a ship's weapon."""
    offset = point - ship.position
    max_distance = weapon.range + ship.excess_radius + excess_radius
    distance_squared = dot(offset, offset)
    if distance_squared > max_distance * max_distance:
        return False
    if weapon.arc_cosine == FULL_ARC:
        return True
    heading = get_heading(state, ship)  # in float32 its length is not exactly 1, which matters to a narrow arc
    return dot(heading, offset) >= weapon.arc_cosine * math.sqrt(distance_squared * dot(heading, heading))


@kernel
def is_near_arc(heading: complex, weapon: WeaponRow, offsets: Vector32x8) -> Mask8:
    """Return a mask that includes every offset from the ship that is in the weapon's arc. It needs no square root."""
    projections = dot(offsets, heading)
    min_signed_square = weapon.arc_cosine * abs(weapon.arc_cosine) - 2 * FLOAT32_TOLERANCE
    return projections * abs(projections) >= min_signed_square * dot(offsets, offsets)


@kernel
def can_target_class(model: Model, weapon_id: int, class_id: int) -> bool:
    """Return whether a weapon's `targets` allow it to fire on that class."""
    return not model.weapons[weapon_id].has_target_filter or bool(model.class_lookup_table[weapon_id, class_id] > 0)


@kernel
def can_fire_at(model: Model, state: State, ship: Ship, mount: Mount, enemy: Ship) -> bool:
    """Return whether `enemy` is in the mount's range and arc, of an allowed class, visible and not behind a rock."""
    is_in_reach = is_in_range_and_arc(state, ship, model.weapons[mount.weapon_id], enemy.position, enemy.excess_radius)
    if not (is_in_reach and can_target_class(model, mount.weapon_id, enemy.class_id)):
        return False
    return is_visible(enemy, ship) and is_line_clear(model, ship.position, enemy.position, 0.0)


@kernel
def get_effective_fire_time(ready_time: int, now: int) -> int:
    """Return `ready_time` if it fell within this tick, or else `now`, so that reloads keep fractions of a tick."""
    return ready_time if ready_time > now - TICK_MICROSECONDS else now


@kernel
def start_reload(model: Model, state: State, ship: Ship, mount: Mount) -> None:
    """Use one round and restart the mount's timer. After its last round, update what depends on the ship's weapons."""
    fire_time = get_effective_fire_time(mount.ready_time, state.battle.tick * TICK_MICROSECONDS)
    mount.ready_time = fire_time + model.weapons[mount.weapon_id].reload_microseconds
    mount.ammo -= 1
    if mount.ammo == 0:
        mount.ready_time = MAX_TIME
        update_weapon_totals(model, state, ship)
        set_column(state, ship, DPS_COLUMN, ship.dps)
        set_column(state, ship, RANGE_COLUMN, ship.range)
        if ship.target_id != NO_INDEX:
            select_main_weapon(model, state, ship, state.ships[ship.target_id])
            set_target(model, state, ship, ship.target_id)


@kernel
def update_weapon_totals(model: Model, state: State, ship: Ship) -> None:
    """Set the ship's `range` and `dps` from the weapons that have ammunition."""
    ship.range = 0.0
    ship.dps = 0.0
    for mount in get_rows(state.mounts, ship.first_mount, ship.end_mount):
        if mount.ammo:
            ship.range = max(ship.range, model.weapons[mount.weapon_id].range)
            ship.dps += model.weapons[mount.weapon_id].dps


@kernel
def select_main_weapon(model: Model, state: State, ship: Ship, target: Ship) -> None:
    """Set the ship's standoff and arc from the weapon that damages `target` most, and total its `volley_damage`."""
    best_dps = 0.0
    best_range = UNARMED_RANGE
    ship.arc_cosine = FULL_ARC
    ship.volley_damage = 0.0
    for mount in get_rows(state.mounts, ship.first_mount, ship.end_mount):
        weapon = model.weapons[mount.weapon_id]
        effectiveness = model.class_lookup_table[mount.weapon_id, target.class_id]
        if mount.ammo and effectiveness > 0:
            ship.volley_damage += weapon.expected_damage
            if weapon.dps * effectiveness > best_dps:
                best_dps = weapon.dps * effectiveness
                best_range = weapon.range
                ship.arc_cosine = weapon.arc_cosine
    profile = get_profile(model, ship)
    standoff = profile.standoff if profile.standoff >= 0 else profile.standoff_share * best_range
    ship.standoff = standoff + ship.excess_radius + target.excess_radius
    ship.main_weapon_range = best_range
