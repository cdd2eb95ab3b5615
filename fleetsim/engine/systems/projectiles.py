"""Rule 5, last part: beams hit immediately, shells fly to where their target will be, and missiles home."""

import math

from fleetsim.constants import MAX_FLIGHT_RANGES, SCAN_INTERVAL_TICKS, TICK_SECONDS, ShipStatus, WeaponKind
from fleetsim.engine.events import EventKind
from fleetsim.engine.geometry import dot, length, scale
from fleetsim.engine.jit import kernel
from fleetsim.engine.model import Model, WeaponRow, has_fog
from fleetsim.engine.recording import append_event, is_recording
from fleetsim.engine.ship import Ship
from fleetsim.engine.spatial.terrain import is_inside_rock, is_line_clear
from fleetsim.engine.state import Projectile, State, get_velocity
from fleetsim.engine.structs import get_rows
from fleetsim.engine.systems.damage import queue_hit
from fleetsim.engine.systems.visibility import reveal_ship

SHELL_HIT_RADII = 2.0  # a shell hits a target that is within this many of its radii from the burst


@kernel
def launch_shot(model: Model, state: State, ship: Ship, weapon_id: int, enemy: Ship, is_accurate: bool) -> None:
    """Add a projectile or, for an accurate beam, queue its hit. Both sides become engaged."""
    weapon = model.weapons[weapon_id]
    flight_ticks = 0
    position = ship.position
    if weapon.kind == WeaponKind.GUN:
        flight_ticks, position = _compute_lead(ship, weapon, enemy, get_velocity(state, enemy))
    elif weapon.kind == WeaponKind.MISSILE:
        flight_ticks = int(MAX_FLIGHT_RANGES * weapon.range / (weapon.projectile_speed * TICK_SECONDS)) + 1
    if flight_ticks:
        projectile = state.projectiles[state.usage.projectile_count]
        projectile.id = state.battle.shot_count
        projectile.ship_id = ship.id
        projectile.target_id = enemy.id
        projectile.weapon_id = weapon_id
        projectile.position = position
        projectile.launch_tick = state.battle.tick
        projectile.expiry_tick = state.battle.tick + flight_ticks
        projectile.side = ship.side
        projectile.is_missile = weapon.kind == WeaponKind.MISSILE
        projectile.is_accurate = is_accurate
        projectile.is_intercepted = False
        state.usage.projectile_count += 1
    else:
        queue_hit(state, ship.id, enemy.id, weapon_id, weapon.damage, is_accurate)
    state.battle.shot_count += 1
    state.sides[ship.side].is_engaged = True
    state.sides[enemy.side].is_engaged = True
    if has_fog(model):
        reveal_ship(state, ship, enemy.team)
    if is_recording(state):
        event = append_event(state, EventKind.SHOT, ship.id)
        event.target_id = enemy.id
        event.weapon_id = weapon_id
        event.flight_ticks = flight_ticks
        event.offset = position - ship.position
        event.is_accurate = is_accurate


@kernel
def _compute_lead(ship: Ship, weapon: WeaponRow, enemy: Ship, velocity: complex) -> tuple[int, complex]:
    """Return the flight ticks and the position at which a shell meets an enemy that holds its `velocity`.

    If the shell cannot catch it within `MAX_FLIGHT_RANGES`, the position is where the enemy is now.
    """
    offset = enemy.position - ship.position
    speed = weapon.projectile_speed
    distance_squared = dot(offset, offset)
    half_b = dot(offset, velocity)  # of the quadratic in the flight time
    discriminant = half_b * half_b + (speed * speed - dot(velocity, velocity)) * distance_squared
    denominator = math.sqrt(max(discriminant, 0.0)) - half_b
    can_catch = discriminant >= 0 and distance_squared * speed < denominator * MAX_FLIGHT_RANGES * weapon.range
    seconds = distance_squared / denominator if can_catch else math.sqrt(distance_squared) / speed
    ticks = max(int(seconds / TICK_SECONDS + 0.5), 1)
    return ticks, enemy.position + scale(velocity, ticks * TICK_SECONDS if can_catch else 0.0)


@kernel
def advance_projectiles(model: Model, state: State) -> None:
    """Move each projectile by one tick, queue the hits of those that arrive, and remove those that are spent."""
    kept_count = 0
    for projectile in get_rows(state.projectiles, 0, state.usage.projectile_count):
        weapon = model.weapons[projectile.weapon_id]
        target = state.ships[projectile.target_id]
        if projectile.is_missile:
            has_arrived, is_spent = _advance_missile(model, state, projectile, weapon, target)
        else:
            is_spent = state.battle.tick >= projectile.expiry_tick
            miss = target.position - projectile.position
            hit_radius = SHELL_HIT_RADII * target.radius
            has_arrived = is_spent & (dot(miss, miss) <= hit_radius * hit_radius)
        has_hit = has_arrived & projectile.is_accurate & (target.status == ShipStatus.ALIVE)
        queue_hit(state, projectile.ship_id, projectile.target_id, projectile.weapon_id, weapon.damage, has_hit)
        state.projectiles[kept_count] = projectile
        kept_count += not is_spent
    state.usage.projectile_count = kept_count


@kernel
def _advance_missile(
    model: Model, state: State, missile: Projectile, weapon: WeaponRow, target: Ship
) -> tuple[bool, bool]:
    """Move a missile toward its target. Return whether it has arrived, and whether it is spent."""
    age_ticks = state.battle.tick - missile.launch_tick
    has_arrived = False
    is_spent = missile.is_intercepted or target.status != ShipStatus.ALIVE
    if age_ticks and not is_spent:
        offset = target.position - missile.position
        distance = length(offset)
        step_length = weapon.projectile_speed * TICK_SECONDS
        start = missile.position
        missile.position += scale(offset, step_length / distance) if distance > step_length else offset
        has_hit_rock = is_inside_rock(model, missile.position, 0.0) or not is_line_clear(
            model, start, missile.position, 0.0
        )
        has_arrived = distance <= step_length + target.radius and not has_hit_rock
        is_spent = has_arrived or has_hit_rock or state.battle.tick >= missile.expiry_tick
    if is_recording(state) and (is_spent or age_ticks % SCAN_INTERVAL_TICKS == 0):
        event = append_event(state, EventKind.MISSILE, missile.ship_id)
        event.missile_id = missile.id
        event.weapon_id = missile.weapon_id
        event.position = missile.position
        event.is_spent = is_spent
    return has_arrived, is_spent
