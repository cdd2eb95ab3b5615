"""One tick: the rules of `docs/rules.md`, in order. The phases matter only if several threads share the battle."""

from fleetsim.constants import SCAN_INTERVAL_TICKS
from fleetsim.engine.jit import kernel
from fleetsim.engine.model import Model
from fleetsim.engine.orders.dispatch import execute_orders, update_squadrons
from fleetsim.engine.partition import Phase, is_phase_active
from fleetsim.engine.state import State
from fleetsim.engine.systems.avoidance import accumulate_pair_pushes, update_avoidance_thrust
from fleetsim.engine.systems.collision import detect_collisions
from fleetsim.engine.systems.damage import apply_hits
from fleetsim.engine.systems.firing import collect_fire_requests, fire_weapons
from fleetsim.engine.systems.formation import update_formation_courses
from fleetsim.engine.systems.integration import integrate_motion
from fleetsim.engine.systems.point_defense import intercept_missiles
from fleetsim.engine.systems.projectiles import advance_projectiles
from fleetsim.engine.systems.routing import route_around_rocks
from fleetsim.engine.systems.steering import steer_ships
from fleetsim.engine.systems.targeting import (
    decrement_countdowns,
    finish_selections,
    queue_swarm_followers,
    refit_scored_columns,
    select_independent_targets,
)
from fleetsim.engine.systems.termination import check_termination
from fleetsim.engine.systems.terrain_sampling import sample_terrain
from fleetsim.engine.systems.visibility import update_visibility
from fleetsim.engine.systems.waypoints import follow_waypoints


@kernel
def run_tick(model: Model, state: State) -> None:
    """Run the active phases of one tick. Tick 0 only decides, so its frame shows the deployment and first targets."""
    _run_decision_systems(model, state)
    if state.battle.tick > 0:
        _run_physics_systems(model, state)
    if is_phase_active(state, Phase.RESOLVE):
        check_termination(model, state)


@kernel
def _run_decision_systems(model: Model, state: State) -> None:
    """Rules 1 to 4: count down, select, steer and avoid."""
    has_tactics = bool(model.has_tactics)
    is_scan_tick = state.battle.tick % SCAN_INTERVAL_TICKS == 0
    if is_phase_active(state, Phase.COUNT_DOWN):
        if has_tactics and is_scan_tick:
            sample_terrain(model, state)
            update_visibility(model, state)
            update_squadrons(model, state)
        decrement_countdowns(state)
        if has_tactics:
            queue_swarm_followers(model, state)
    if is_phase_active(state, Phase.REFIT_SCORED_COLUMNS):
        refit_scored_columns(model, state)
    if is_phase_active(state, Phase.SELECT_INDEPENDENT):
        select_independent_targets(model, state)
    if is_phase_active(state, Phase.SELECT_SEQUENTIAL):
        finish_selections(model, state)
        if has_tactics and is_scan_tick:
            execute_orders(model, state)
            route_around_rocks(model, state)
        if is_scan_tick:
            update_formation_courses(model, state)
    if is_phase_active(state, Phase.STEER):
        steer_ships(model, state)
        if has_tactics:
            follow_waypoints(model, state)
        if is_scan_tick:
            accumulate_pair_pushes(model, state)
    if is_phase_active(state, Phase.INTEGRATE) and is_scan_tick:
        update_avoidance_thrust(model, state)


@kernel
def _run_physics_systems(model: Model, state: State) -> None:
    """Rules 5 and 6: move, fire, fly projectiles and apply damage."""
    if is_phase_active(state, Phase.INTEGRATE):
        integrate_motion(model, state)
    if is_phase_active(state, Phase.COLLIDE):
        detect_collisions(state)
        intercept_missiles(model, state)
    if is_phase_active(state, Phase.AIM):
        collect_fire_requests(model, state)
    if is_phase_active(state, Phase.RESOLVE):
        fire_weapons(model, state)
        advance_projectiles(model, state)
        apply_hits(model, state)
