"""Rule 6: apply a tick's hits together, to shield, then armor, then hull. No other system writes those."""

from fleetsim.constants import NO_INDEX, ShipStatus
from fleetsim.engine.columns import HULL_COLUMN, SHIELD_COLUMN
from fleetsim.engine.events import EventKind
from fleetsim.engine.jit import kernel
from fleetsim.engine.model import Model
from fleetsim.engine.recording import append_event, is_recording
from fleetsim.engine.rng import is_preferred
from fleetsim.engine.ship import Ship, ShipStats
from fleetsim.engine.simd import load, minimum, store
from fleetsim.engine.spatial.bvh import set_column
from fleetsim.engine.state import Hit, State, get_column, get_live_leaf_ids
from fleetsim.engine.structs import get_rows
from fleetsim.engine.systems.lifecycle import check_retreat, mark_loss, remove_ship
from fleetsim.engine.weapons import apply_armor

HULL_EPSILON = 1e-9  # a share of the starting hull that counts as 0, so that ten hits of 0.1 destroy a hull of 1


@kernel
def queue_hit(state: State, ship_id: int, target_id: int, weapon_id: int, damage: float, has_hit: bool) -> None:
    """Add a hit for `apply_hits` if `has_hit`, without a branch. `weapon_id` is `NO_INDEX` for a collision."""
    hit = state.hits[state.usage.hit_count]
    hit.ship_id = ship_id
    hit.target_id = target_id
    hit.weapon_id = weapon_id
    hit.damage = damage
    state.usage.hit_count += has_hit


@kernel
def apply_hits(model: Model, state: State) -> None:
    """Regenerate shields, total the queued hits on each ship, attribute them to their attackers and apply them."""
    if model.settings.has_shield_regen:
        _regenerate_shields(state)
    hits = get_rows(state.hits, 0, state.usage.hit_count)
    for hit in hits:
        stats = state.stats[hit.target_id]
        stats.pending_damage += hit.damage
        stats.pending_damage_after_armor += _get_damage_after_armor(hit, state.ships[hit.target_id])
    for hit in hits:
        _attribute_hit(model, state, hit)
    for hit in hits:
        if state.stats[hit.target_id].pending_damage > 0:
            _apply_pending_damage(model, state, state.ships[hit.target_id])
    state.usage.hit_count = 0


@kernel
def _regenerate_shields(state: State) -> None:
    for leaf_id in get_live_leaf_ids(state):
        leaf = state.leaves[leaf_id]
        if not leaf.has_shield_regen:
            continue
        shields = load(leaf.columns[SHIELD_COLUMN]) + load(leaf.shield_regen)
        store(leaf.columns[SHIELD_COLUMN], minimum(shields, load(leaf.max_shield)))
        leaf.stale_column_mask |= 1 << SHIELD_COLUMN


@kernel
def _get_damage_after_armor(hit: Hit, target: Ship) -> float:
    return apply_armor(hit.damage, target.armor)


@kernel
def _get_unshielded_share(shield: float, stats: ShipStats) -> float:
    """Return the share of each of this tick's hits that passes the shield."""
    return 1 - shield / stats.pending_damage if stats.pending_damage > shield else 0.0


@kernel
def _attribute_hit(model: Model, state: State, hit: Hit) -> None:
    """Credit a hit with its share of what the target absorbs. If the target is destroyed, the largest hit kills it."""
    target = state.ships[hit.target_id]
    target_stats = state.stats[hit.target_id]
    unshielded_share = _get_unshielded_share(get_column(state, target, SHIELD_COLUMN), target_stats)
    shield_damage = hit.damage * (1 - unshielded_share)
    penetrating_damage = _get_damage_after_armor(hit, target) * unshielded_share
    total_penetrating = target_stats.pending_damage_after_armor * unshielded_share
    is_overkill = total_penetrating > target.hull
    hull_damage = penetrating_damage * (target.hull / total_penetrating) if is_overkill else penetrating_damage
    if hit.weapon_id == NO_INDEX:
        target_stats.collisions += 1
    else:
        state.stats[hit.ship_id].hits += 1
        state.stats[hit.ship_id].damage_dealt += shield_damage + hull_damage
        target_stats.damage_taken += shield_damage + hull_damage
    is_fatal = target.hull - total_penetrating <= HULL_EPSILON * model.ships[hit.target_id].hull
    if is_fatal and is_preferred(
        state.battle.tick_seed,
        hit.target_id,
        hit.ship_id,
        -penetrating_damage,
        target_stats.killer_id,
        -target_stats.max_hit_damage,
    ):
        target_stats.killer_id = hit.ship_id
        target_stats.max_hit_damage = penetrating_damage
    if is_recording(state):
        event = append_event(state, EventKind.HIT, hit.ship_id)
        event.target_id = hit.target_id
        event.weapon_id = hit.weapon_id
        event.shield = shield_damage
        event.armor = hit.damage * unshielded_share - penetrating_damage
        event.hull = hull_damage
        event.overkill = penetrating_damage - hull_damage


@kernel
def _apply_pending_damage(model: Model, state: State, ship: Ship) -> None:
    stats = state.stats[ship.id]
    shield = get_column(state, ship, SHIELD_COLUMN)
    hull_damage = stats.pending_damage_after_armor * _get_unshielded_share(shield, stats)
    ship.hull -= hull_damage
    shield = max(shield - stats.pending_damage, 0.0)
    set_column(state, ship, HULL_COLUMN, ship.hull)
    set_column(state, ship, SHIELD_COLUMN, shield)
    if hull_damage > 0 or ship.hull + shield < stats.min_health:
        stats.min_health = min(stats.min_health, ship.hull + shield)
        mark_loss(state)
    stats.pending_damage = 0.0
    stats.pending_damage_after_armor = 0.0
    if stats.killer_id == NO_INDEX:
        check_retreat(model, state, ship)
        return
    ship.hull = 0.0
    if state.ships[stats.killer_id].team != ship.team:
        state.stats[stats.killer_id].kills += 1
    remove_ship(model, state, ship, ShipStatus.DESTROYED)
