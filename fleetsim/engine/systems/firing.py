"""Rule 5, second part: each loaded weapon fires at its ship's target, or else at an opportunity target."""

from fleetsim.constants import (
    MAX_TIME,
    MICROSECONDS_PER_SECOND,
    NO_INDEX,
    SCAN_INTERVAL_TICKS,
    TICK_MICROSECONDS,
    TICKS_PER_SECOND,
)
from fleetsim.engine.geometry import clamp, cross, dot, length
from fleetsim.engine.jit import kernel
from fleetsim.engine.model import Model, get_profile
from fleetsim.engine.partition import get_worker_range
from fleetsim.engine.rng import RandomStream, draw_uniform
from fleetsim.engine.ship import Mount, Ship
from fleetsim.engine.state import State, get_velocity
from fleetsim.engine.structs import get_rows
from fleetsim.engine.systems.opportunity import ScanResult, find_nearest_target_in_range
from fleetsim.engine.systems.projectiles import launch_shot
from fleetsim.engine.weapons import (
    can_fire_at,
    can_target_class,
    compute_tracking_factor,
    get_effective_fire_time,
    start_reload,
)


@kernel
def collect_fire_requests(model: Model, state: State) -> None:
    """List the loaded weapons that have something to fire at. No shot of this tick affects another's choice."""
    now = state.battle.tick * TICK_MICROSECONDS
    state.worker.fire_request_count = 0
    first, end = get_worker_range(state, state.usage.active_count)
    listed_end = first
    for ship_id in get_rows(state.active_ids, first, end):  # without a branch, which would often be mispredicted
        is_due = state.ships[ship_id].aim_time <= now
        state.aiming_ids[listed_end] = ship_id
        listed_end += is_due
    for ship_id in get_rows(state.aiming_ids, first, listed_end):
        _aim_weapons(model, state, state.ships[ship_id], now)


@kernel
def _aim_weapons(model: Model, state: State, ship: Ship, now: int) -> None:
    """Request a shot for each loaded mount that has a target, and set the ship's `aim_time` from the others."""
    aim_time = MAX_TIME
    # Consecutive mounts of one weapon share these answers.
    weapon_id = NO_INDEX
    target_time = MAX_TIME
    scan = ScanResult(NO_INDEX, 0.0)
    has_scanned = False
    for mount_id in range(ship.first_mount, ship.end_mount):
        mount = state.mounts[mount_id]
        if mount.ready_time > now:
            aim_time = min(aim_time, mount.ready_time)
            continue
        if mount.weapon_id != weapon_id:
            weapon_id = mount.weapon_id
            target_time = _bound_fire_time(model, state, ship, mount, now)
            has_scanned = False
        if target_time == now:
            _request_shot(state, ship, mount_id, ship.target_id, False)
            continue
        if mount.scan_time <= now:
            if not has_scanned:
                scan = find_nearest_target_in_range(model, state, ship, mount)
                has_scanned = True
            if scan.target_id != NO_INDEX:
                _request_shot(state, ship, mount_id, scan.target_id, True)
                continue
            mount.scan_time = _compute_next_scan_time(model, state, ship, scan.distance_beyond_range)
        aim_time = min(aim_time, target_time, mount.scan_time)
    ship.aim_time = aim_time


@kernel
def _bound_fire_time(model: Model, state: State, ship: Ship, mount: Mount, now: int) -> int:
    """Return `now` if the mount can fire at the ship's target, and otherwise a later time before which it cannot."""
    if ship.target_id == NO_INDEX or not can_target_class(model, mount.weapon_id, state.ships[ship.target_id].class_id):
        return MAX_TIME
    target = state.ships[ship.target_id]
    if can_fire_at(model, state, ship, mount, target):
        return now
    max_distance = model.weapons[mount.weapon_id].range + ship.excess_radius + target.excess_radius
    seconds = (length(target.position - ship.position) - max_distance - 0.001) / (ship.speed + target.speed + 1e-9)
    return now + 1 + int(clamp(0.999 * seconds, 0.0, 1e6) * MICROSECONDS_PER_SECOND)


@kernel
def _request_shot(state: State, ship: Ship, mount_id: int, target_id: int, is_opportunity_shot: bool) -> None:
    request = state.fire_requests[state.worker.index * len(state.mounts) + state.worker.fire_request_count]
    request.ship_id = ship.id
    request.mount_id = mount_id
    request.target_id = target_id
    request.is_opportunity_shot = is_opportunity_shot
    state.worker.fire_request_count += 1


@kernel
def _compute_next_scan_time(model: Model, state: State, ship: Ship, distance_beyond_range: float) -> int:
    """Return the time of the first scan at which an enemy could have closed by `distance_beyond_range` meters."""
    ticks_per_meter = 0.999 * TICKS_PER_SECOND / (ship.speed + model.settings.max_speed + 1e-9)
    delay_ticks = int(clamp(distance_beyond_range * ticks_per_meter, 1.0, 1e6))
    scan_index = (state.battle.tick + delay_ticks + SCAN_INTERVAL_TICKS - 1) // SCAN_INTERVAL_TICKS
    return scan_index * SCAN_INTERVAL_TICKS * TICK_MICROSECONDS


@kernel
def fire_weapons(model: Model, state: State) -> None:
    """Execute the fire requests. A weapon that reloads within a tick fires more than once."""
    now = state.battle.tick * TICK_MICROSECONDS
    for worker in state.workers:
        for index in range(worker.fire_request_count):
            request = state.fire_requests[worker.index * len(state.mounts) + index]
            ship = state.ships[request.ship_id]
            mount = state.mounts[request.mount_id]
            while mount.ready_time <= now and (
                not request.is_opportunity_shot or _accept_opportunity_shot(model, state, ship, request.mount_id)
            ):
                _fire_shot(model, state, ship, mount, state.ships[request.target_id])
            ship.aim_time = min(ship.aim_time, mount.ready_time)


@kernel
def _accept_opportunity_shot(model: Model, state: State, ship: Ship, mount_id: int) -> bool:
    """Return true with probability `opportunism`. A weapon that declines ignores opportunity targets for one reload."""
    mount = state.mounts[mount_id]
    now = state.battle.tick * TICK_MICROSECONDS
    opportunism = get_profile(model, ship).opportunism
    while mount.scan_time <= now:
        fire_time = get_effective_fire_time(max(mount.scan_time, mount.ready_time), now)
        if draw_uniform(state.battle.tick_seed, mount_id, RandomStream.OPPORTUNITY, fire_time) < opportunism:
            mount.ready_time = fire_time
            return True
        mount.scan_time = fire_time + model.weapons[mount.weapon_id].reload_microseconds
    return False


@kernel
def _fire_shot(model: Model, state: State, ship: Ship, mount: Mount, enemy: Ship) -> None:
    weapon = model.weapons[mount.weapon_id]
    stats = state.stats[ship.id]
    offset = enemy.position - ship.position
    # Only the enemy's own velocity counts, so a breakaway protects a ship and a head-on approach does not.
    angular_speed = abs(cross(offset, get_velocity(state, enemy))) / max(dot(offset, offset), 1e-9)
    hit_probability = weapon.accuracy * compute_tracking_factor(weapon.inverse_tracking, angular_speed, enemy.radius)
    is_accurate = draw_uniform(state.battle.tick_seed, ship.id, RandomStream.AIM, stats.shots) < hit_probability
    launch_shot(model, state, ship, mount.weapon_id, enemy, is_accurate)
    stats.shots += 1
    start_reload(model, state, ship, mount)
