"""Builds the engine's `Model` from an indexed matchup."""

from functools import cache

import numpy as np

from fleetsim.battle.capacity import compute_flight_seconds, count_shots, find_capacity_faults
from fleetsim.battle.deployment import Deployment, compute_deployment
from fleetsim.battle.indexing import BattleIndex, IndexedSquadron
from fleetsim.battle.order_tables import OrderTableBuilder
from fleetsim.battle.profile_tables import ProfileTableBuilder
from fleetsim.battle.refusals import find_refusals
from fleetsim.battle.terrain_tables import build_terrain_tables, compute_rock_clearance
from fleetsim.config.definitions import ShipClass, Weapon
from fleetsim.config.terms import ATTRIBUTES
from fleetsim.constants import MICROSECONDS_PER_SECOND, TICK_SECONDS, TICKS_PER_SECOND, ShipStatus, WeaponKind
from fleetsim.engine.columns import TARGET_LOAD_COLUMN_MASK
from fleetsim.engine.geometry import DEGREES_PER_RADIAN, FULL_ARC, dot, quantize, to_direction
from fleetsim.engine.model import BattleSettings, Model, SideRow, SpawnPoint, SquadronRow, WeaponRow
from fleetsim.engine.ship import LaneSnapshot, Mount, Ship
from fleetsim.engine.simd import LANE_COUNT
from fleetsim.engine.spatial.broadphase import compute_max_deviation
from fleetsim.engine.structs import FloatArray, StructArray
from fleetsim.engine.systems.avoidance import compute_avoidance_horizon, compute_avoidance_radius, compute_mass
from fleetsim.engine.systems.routing import ROCK_MARGIN
from fleetsim.engine.weapons import apply_armor, compute_excess_radius, compute_tracking_factor
from fleetsim.errors import InputError

CLASS_FIELDS = (ATTRIBUTES.keys() & ShipClass.model_fields) - {"hull", "shield"}  # that a `Ship` copies from its class
ARC_TOLERANCE = 1e-4  # degrees, so that the rounding of a heading cannot exclude the edge of an arc
STALEMATE_TIMEOUT_SECONDS = 60
STALEMATE_TIMEOUT_SHOTS = 3  # the timeout is also long enough for this many shots of the slowest weapon


def build_model(index: BattleIndex) -> Model:
    """Return the engine's model of a matchup. Raise `InputError` if the battle cannot be simulated."""
    deployment = compute_deployment(index.matchup)
    refusals = find_refusals(index, deployment)
    if faults := [*find_capacity_faults(index.matchup.combined_fleets), *(refusal.fault for refusal in refusals)]:
        raise InputError(*dict.fromkeys(faults))
    settings = _build_settings(index, deployment)
    profile_builder = ProfileTableBuilder(index, settings.max_speed)
    settings.register_count = profile_builder.register_count
    approach_speeds = [_compute_approach_speed(index.get_side_squadrons(side)) for side in index.sides]
    # Each side refits the target load columns itself, as it selects.
    settings.bounded_column_mask = profile_builder.get_scored_column_mask() & ~TARGET_LOAD_COLUMN_MASK
    settings.column_mask = profile_builder.get_scored_column_mask() | profile_builder.self_column_mask
    class_lookup_table = _build_class_lookup_table(index, profile_builder.tags)
    weapons = WeaponRow.from_rows([*map(_build_weapon_row, index.weapons.values())])
    weapons["has_target_filter"] = (class_lookup_table[: len(weapons), : len(index.ship_classes)] == 0).any(axis=1)
    return Model(
        settings=settings,
        has_tactics=_has_tactics(index) or None,
        sides=SideRow.from_rows([_build_side_row(index, side, profile_builder) for side in index.sides]),
        spawn_points=SpawnPoint.from_rows([*zip(deployment.spawn_positions, deployment.facings, strict=True)]),
        squadrons=SquadronRow.from_rows(
            [_build_squadron_row(squadron, approach_speeds[squadron.side]) for squadron in index.squadrons]
        ),
        ships=_build_ships(index, deployment),
        snapshots=_build_snapshots(index),
        mounts=_build_mounts(index),
        weapons=weapons,
        class_lookup_table=class_lookup_table,
        **profile_builder.build_tables(),
        **build_terrain_tables(index, deployment),
        **OrderTableBuilder(index, deployment).build_tables(),
    )


def _build_settings(index: BattleIndex, deployment: Deployment) -> BattleSettings:
    scenario = index.matchup.scenario
    weapons = [*index.weapons.values()]
    ship_classes = index.ship_classes.values()
    max_shot_seconds = max((weapon.reload + compute_flight_seconds(weapon) for weapon in weapons), default=0)
    stalemate_seconds = max(STALEMATE_TIMEOUT_SECONDS, STALEMATE_TIMEOUT_SHOTS * max_shot_seconds)
    return BattleSettings.create_row(
        max_ticks=index.matchup.max_ticks,
        stalemate_timeout_ticks=int(stalemate_seconds * TICKS_PER_SECOND),
        arena_radius=deployment.arena_radius,
        max_speed=max(ship_class.speed for ship_class in ship_classes),
        max_excess_radius=max(compute_excess_radius(ship_class.radius) for ship_class in ship_classes),
        max_shots_per_tick=sum(
            squadron.spec.count * count_shots(weapons[weapon_id], TICK_SECONDS)
            for squadron in index.squadrons
            for weapon_id in squadron.weapon_ids
        ),
        max_term_count=max(len(profile.weights) for profile in index.profiles.values()),
        # With more than two sides, neighbors matter; with terrain, one spawn point may be better.
        shuffles_spawn_points=not scenario.sides and (len(index.sides) > 2 or bool(scenario.terrain)),
        has_shield_regen=any(ship_class.shield_regen for ship_class in ship_classes),
        has_swarms=any(squadron.spec.order.kind == "swarm" for squadron in index.squadrons),
        has_fog=_has_fog(index),
        decides_timeout_by_cost=scenario.on_timeout == "cost",
        rock_clearance=compute_rock_clearance(index),
    )


def _has_fog(index: BattleIndex) -> bool:
    scenario = index.matchup.scenario
    sensor_ranges = [scenario.sensor_range, *(ship_class.sensor_range for ship_class in index.ship_classes.values())]
    return any(sensor_ranges) or any(terrain.kind != "asteroids" for terrain in scenario.terrain)


def _has_tactics(index: BattleIndex) -> bool:
    scenario = index.matchup.scenario
    has_orders = any(
        squadron.spec.order.kind != "chase" or squadron.spec.arrives or squadron.profile.takes_cover
        for squadron in index.squadrons
    )
    return has_orders or bool(scenario.terrain) or any(side.objectives for side in scenario.sides) or _has_fog(index)


def _build_weapon_row(weapon: Weapon) -> WeaponRow:
    return WeaponRow.create_row(
        kind=WeaponKind[weapon.kind.upper()],
        damage=weapon.damage,
        range=weapon.range,
        reload_microseconds=round(weapon.reload * MICROSECONDS_PER_SECOND),
        accuracy=weapon.accuracy,
        expected_damage=quantize(weapon.damage * weapon.accuracy),
        dps=weapon.dps,
        projectile_speed=weapon.projectile_speed or 0.0,
        arc_cosine=to_direction(weapon.arc / 2 + ARC_TOLERANCE).real if weapon.arc < 360 else FULL_ARC,
        inverse_tracking=_get_inverse_tracking(weapon),
    )


def _get_inverse_tracking(weapon: Weapon) -> float:
    return DEGREES_PER_RADIAN / weapon.tracking if weapon.tracking else 0.0


def _build_class_lookup_table(index: BattleIndex, tags: tuple[str, ...]) -> FloatArray:
    ship_classes = index.ship_classes.values()
    armor, speed, radius = np.array([(item.armor, item.speed, item.radius) for item in ship_classes]).T

    @cache
    def match_tags(any_of: frozenset[str]) -> FloatArray:
        return np.array([not any_of.isdisjoint(ship_class.tags) for ship_class in ship_classes], float)

    def compute_effectiveness(weapon: Weapon) -> FloatArray:
        """Return the share of its dps that reaches the hull of each class, crossing at full speed and half range."""
        armor_factor = apply_armor(weapon.damage, armor) / weapon.damage if weapon.damage else 1.0
        tracking_factor = compute_tracking_factor(_get_inverse_tracking(weapon), speed / (weapon.range / 2), radius)
        shares: FloatArray = armor_factor * tracking_factor
        return shares * match_tags(frozenset(weapon.targets)) if weapon.targets else shares

    rows = [*map(compute_effectiveness, index.weapons.values()), *(match_tags(frozenset([tag])) for tag in tags)]
    table = np.zeros((len(rows), len(ship_classes) + -len(ship_classes) % LANE_COUNT))
    table[:, : len(ship_classes)] = np.reshape(rows, (-1, len(ship_classes)))
    return table


def _build_side_row(index: BattleIndex, side: int, profile_builder: ProfileTableBuilder) -> SideRow:
    squadrons = index.get_side_squadrons(side)
    weapons = index.matchup.combined_fleets[side].weapons.values()
    scenario = index.matchup.scenario
    objectives = scenario.sides[side].objectives if scenario.sides else ()
    zone_centers = [objective.position for objective in objectives if objective.position]
    return SideRow.create_row(
        first_ship=squadrons[0].ship_ids.start,
        end_ship=squadrons[-1].ship_ids.stop,
        team=index.teams[side],
        sensor_range=max(map(index.get_sensor_range, squadrons)),
        has_zone=bool(zone_centers),
        zone_center=complex(*zone_centers[0]) if zone_centers else 0j,
        point_defense_range=max((weapon.range for weapon in weapons if weapon.kind == "point_defense"), default=0.0),
        enemy_side_mask=sum(1 << other for other in index.sides if index.teams[other] != index.teams[side]),
        target_load_column_mask=profile_builder.get_scored_column_mask(side) & TARGET_LOAD_COLUMN_MASK,
    )


def _compute_approach_speed(squadrons: list[IndexedSquadron]) -> float:
    """Return the speed of the slowest moving squadron that keeps pace and starts on the field, or 0."""
    speeds = [
        squadron.ship_class.speed for squadron in squadrons if squadron.spec.keep_pace and not squadron.spec.arrives
    ]
    return min(filter(None, speeds), default=0.0)


def _build_squadron_row(squadron: IndexedSquadron, approach_speed: float) -> SquadronRow:
    ship_class = squadron.ship_class
    keeps_pace = squadron.spec.keep_pace and approach_speed
    max_tick_rotation = to_direction(min(ship_class.turn_rate * TICK_SECONDS, 180))
    return SquadronRow.create_row(
        side=squadron.side,
        class_id=squadron.class_id,
        profile_id=squadron.profile_id,
        speed=ship_class.speed,
        approach_speed=min(approach_speed, ship_class.speed) if keeps_pace else ship_class.speed,
        acceleration=ship_class.acceleration,
        stopping_distance=ship_class.speed * ship_class.speed / max(2 * ship_class.acceleration, 1e-9),
        turn_rate=ship_class.turn_rate / DEGREES_PER_RADIAN,
        max_tick_rotation=max_tick_rotation,
        max_tick_chord_squared=dot(max_tick_rotation - 1, max_tick_rotation - 1),
        max_shield=ship_class.shield,
        shield_regen=ship_class.shield_regen,
        avoidance_radius=compute_avoidance_radius(ship_class.radius),
        contact_radius=ship_class.radius + compute_max_deviation(ship_class.speed, ship_class.acceleration),
        route_margin=ship_class.radius + ROCK_MARGIN,
        mass=compute_mass(ship_class.radius, ship_class.speed),
        avoidance_horizon=compute_avoidance_horizon(ship_class.speed, ship_class.acceleration),
    )


def _build_ships(index: BattleIndex, deployment: Deployment) -> StructArray[Ship]:
    ships = Ship.allocate_array(index.ship_count)
    ships["id"] = np.arange(len(ships))
    ships["position"] = np.concatenate(deployment.positions)
    ships["seen_by_mask"] = -1  # every team
    for squadron_id, squadron in enumerate(index.squadrons):
        rows = ships[squadron.ship_ids.start : squadron.ship_ids.stop]
        rows["side"] = squadron.side
        rows["team"] = index.teams[squadron.side]
        rows["squadron_id"] = squadron_id
        rows["class_id"] = squadron.class_id
        rows["hull"] = squadron.spec.start_hull or squadron.ship_class.hull
        rows["max_hull"] = squadron.ship_class.hull
        rows["status"] = ShipStatus.DUE if round(squadron.spec.arrives * TICKS_PER_SECOND) else ShipStatus.ALIVE
        rows["excess_radius"] = compute_excess_radius(squadron.ship_class.radius)
        for field in CLASS_FIELDS:
            rows[field] = getattr(squadron.ship_class, field)
    mount_counts = np.array([len(squadron.weapon_ids) for squadron in index.squadrons])[ships["squadron_id"]]
    ships["end_mount"] = np.cumsum(mount_counts)
    ships["first_mount"] = ships["end_mount"] - mount_counts
    return ships


def _build_snapshots(index: BattleIndex) -> StructArray[LaneSnapshot]:
    snapshots = LaneSnapshot.allocate_array(index.ship_count)
    snapshots["steering_thrust_share"] = 1.0
    for squadron in index.squadrons:
        snapshots["shield"][squadron.ship_ids.start : squadron.ship_ids.stop] = squadron.ship_class.shield
    return snapshots


def _build_mounts(index: BattleIndex) -> StructArray[Mount]:
    weapon_ids = np.concatenate(
        [np.tile(np.array(squadron.weapon_ids, int), squadron.spec.count) for squadron in index.squadrons]
    )
    ammo = np.array([-1 if weapon.ammo is None else weapon.ammo for weapon in index.weapons.values()], int)
    mounts = Mount.allocate_array(len(weapon_ids))
    mounts["weapon_id"] = weapon_ids
    mounts["ammo"] = ammo[weapon_ids]
    return mounts
