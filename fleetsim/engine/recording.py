"""Writes frames and events to buffers for Python to take. It changes nothing that the simulation reads."""

from fleetsim.constants import (
    HEADING_STEPS,
    HULL_STEPS,
    MAX_QUANTIZED_MAGNITUDE,
    METERS_PER_SLOT_STEP,
    NO_INDEX,
    RETREATING_FLAG,
    SHIELD_STEPS,
    STEPS_PER_METER,
    EndingKind,
    ShipStatus,
)
from fleetsim.engine.columns import SHIELD_COLUMN
from fleetsim.engine.events import Event, EventKind, FrameColumn
from fleetsim.engine.geometry import clamp, compute_angle
from fleetsim.engine.jit import kernel
from fleetsim.engine.model import Model, ProfileRow
from fleetsim.engine.scoring.interpreter import compute_contribution, compute_scores, prepare_selector
from fleetsim.engine.ship import Ship, is_visible
from fleetsim.engine.simd import extract_lane, load, rint, select
from fleetsim.engine.state import State, get_column, get_heading, has_waypoint
from fleetsim.engine.structs import get_rows


@kernel
def is_recording(state: State) -> bool:
    """Return whether this tick's events are recorded."""
    return state.battle.frame_stride > 0


@kernel
def append_event(state: State, kind: EventKind, ship_id: int) -> Event:
    """Append an event and return it, for the caller to set the other fields of its kind."""
    event = state.events[state.usage.event_count]
    event.kind = kind.value
    event.tick = state.battle.tick
    event.ship_id = ship_id
    state.usage.event_count += 1
    return event


@kernel
def record_selection(model: Model, state: State, ship: Ship, profile: ProfileRow, leader_id: int) -> None:
    """Record the score of the enemy that `ship` selected or, with `records_all_scores`, of every visible enemy."""
    prepare_selector(model, state, ship, profile)
    records_all_scores = state.stats[ship.id].records_all_scores
    first = 0 if records_all_scores else ship.selected_id
    end = len(state.ships) if records_all_scores else ship.selected_id + 1
    for enemy in get_rows(state.ships, first, end):
        if enemy.team != ship.team and enemy.status == ShipStatus.ALIVE and is_visible(enemy, ship):
            _record_score(model, state, ship, profile, enemy, leader_id)


@kernel
def _record_score(model: Model, state: State, ship: Ship, profile: ProfileRow, enemy: Ship, leader_id: int) -> None:
    """Append a selection event, and each weight's contribution to its score."""
    event = append_event(state, EventKind.SELECTION, ship.id)
    event.target_id = enemy.id
    event.leader_id = leader_id
    event.is_selected = enemy.id == ship.selected_id
    event.countdown = ship.countdown
    event.offset = enemy.position - ship.position
    leaf = state.leaves[enemy.leaf_id]
    scores = compute_scores(model, state, ship, profile, leaf, load(leaf.position) - ship.position)
    event.score = extract_lane(scores, enemy.lane)
    routine = model.routines[profile.score_routine]
    for index, term in enumerate(get_rows(model.terms, routine.first_term, routine.end_term)):
        contribution = extract_lane(compute_contribution(state, term), enemy.lane)
        state.contributions[state.usage.contribution_count + index] = contribution
    state.usage.contribution_count += model.settings.max_term_count


@kernel
def record_frame(model: Model, state: State) -> None:
    """Append a frame, if this tick is a multiple of the stride or the last.

    A ship that has left never changes again, so only the first frame of a chunk includes it.
    """
    battle = state.battle
    usage = state.usage
    if not is_recording(state) or (battle.tick % battle.frame_stride and battle.ending == EndingKind.UNDECIDED):
        return
    is_first = usage.frame_count == 0
    changing_count = 0
    for slot in range(len(state.ships) if is_first else usage.changing_ship_count):
        ship = state.ships[slot if is_first else state.changing_ship_ids[slot]]
        _record_ship(model, state, ship, slot)
        state.changing_ship_ids[changing_count] = ship.id
        changing_count += not is_first or ship.status == ShipStatus.ALIVE or ship.status == ShipStatus.DUE
    usage.frame_count += 1
    usage.changing_ship_count = changing_count


@kernel
def _record_ship(model: Model, state: State, ship: Ship, slot: int) -> None:
    row = state.frames[:, slot, state.usage.frame_count]
    is_on_field = ship.status == ShipStatus.ALIVE
    heading = get_heading(state, ship) if is_on_field else state.snapshots[ship.id].heading
    shield = get_column(state, ship, SHIELD_COLUMN) if is_on_field else state.snapshots[ship.id].shield
    angle = compute_angle(heading.real, heading.imag)
    max_shield = max(model.squadrons[ship.squadron_id].max_shield, 1e-9)
    row[FrameColumn.X.value] = _round_steps(ship.position.real * STEPS_PER_METER)
    row[FrameColumn.Y.value] = _round_steps(ship.position.imag * STEPS_PER_METER)
    row[FrameColumn.HEADING.value] = _round_steps(select(heading.imag >= 0, angle, 360 - angle) * (HEADING_STEPS / 360))
    row[FrameColumn.HULL.value] = max(_round_steps(ship.hull * (HULL_STEPS / ship.max_hull)), int(ship.hull > 0))
    row[FrameColumn.SHIELD.value] = _round_steps(shield * (SHIELD_STEPS / max_shield))
    row[FrameColumn.TARGET.value] = ship.target_id if is_on_field else NO_INDEX
    row[FrameColumn.STATUS.value] = ship.status + RETREATING_FLAG * ship.is_retreating
    if model.has_tactics:
        is_navigating = is_on_field and has_waypoint(state, ship)
        destination = state.move_commands[ship.id].slot if is_navigating else 0j
        row[FrameColumn.SLOT_X.value] = _round_steps(destination.real / METERS_PER_SLOT_STEP)
        row[FrameColumn.SLOT_Y.value] = _round_steps(destination.imag / METERS_PER_SLOT_STEP)
        row[FrameColumn.SEEN_BY.value] = ship.seen_by_mask
        row[FrameColumn.HAS_WAYPOINT.value] = is_navigating


@kernel
def _round_steps(steps: float) -> int:
    return int(rint(clamp(steps, -MAX_QUANTIZED_MAGNITUDE, MAX_QUANTIZED_MAGNITUDE)))
