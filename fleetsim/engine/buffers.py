"""Allocates the state's arrays and grows them. Kernels allocate nothing."""

from typing import Any

import numpy as np

from fleetsim.engine.branch import Branch, BuildItem, BuildRange, TraversalFrame
from fleetsim.engine.bytecode import Register
from fleetsim.engine.events import Event, FrameColumn
from fleetsim.engine.leaf import Leaf
from fleetsim.engine.loop import compute_required_capacities
from fleetsim.engine.model import Model
from fleetsim.engine.order_state import MoveCommand, RouteEnd, Sighting, SquadronState
from fleetsim.engine.scratch import FireRequest, ObserverBatch, PairBatch, PairMatrix, PushSums, ShipPair
from fleetsim.engine.ship import LaneSnapshot, Mount, Ship, ShipStats
from fleetsim.engine.simd import LANE_COUNT
from fleetsim.engine.spatial.bvh import compute_branch_capacity, compute_leaf_capacity
from fleetsim.engine.state import BattleState, BufferUsage, Hit, Projectile, SideState, State, WorkerState

INITIAL_EVENT_CAPACITY = 4096
PAIR_MATRIX_CAPACITY = 64
_RECORDING_BUFFERS = {"events": "event_count", "contributions": "contribution_count"}  # with their `BufferUsage` fields
_GROWABLE_BUFFERS = ("pairs", "projectiles", "hits", *_RECORDING_BUFFERS)  # as in `compute_required_capacities`


def allocate_state(model: Model, frame_stride: int, frame_capacity: int, worker_count: int) -> State:
    """Return a zeroed state that buffers `frame_capacity` frames. A `frame_stride` of 0 records nothing."""
    settings = model.settings
    ship_count = len(model.ships)
    side_count = len(model.sides)
    leaf_count = compute_leaf_capacity(ship_count, side_count)
    column_count = len(FrameColumn) if model.has_tactics else FrameColumn.SLOT_X
    leaves = Leaf.allocate_array(leaf_count)
    leaves["avoidance_radius"] = 1.0  # a divisor, in unused lanes too
    event_count = INITIAL_EVENT_CAPACITY if frame_stride else 0
    workers = WorkerState.allocate_array(worker_count)
    workers["index"] = np.arange(worker_count)
    return State(
        battle=BattleState.create_row(frame_stride=frame_stride),
        usage=BufferUsage.create_row(),
        ships=Ship.allocate_array(ship_count),
        snapshots=LaneSnapshot.allocate_array(ship_count),
        mounts=Mount.allocate_array(len(model.mounts)),
        stats=ShipStats.allocate_array(ship_count),
        sides=SideState.allocate_array(side_count),
        squadron_active_counts=np.zeros(len(model.squadrons), np.int64),
        active_ids=np.zeros(ship_count, np.int64),
        retarget_queue=np.zeros(ship_count, np.int64),
        projectiles=Projectile.allocate_array(4 * settings.max_shots_per_tick),
        hits=Hit.allocate_array(4 * settings.max_shots_per_tick + 16 * ship_count),
        squadrons=SquadronState.allocate_array(len(model.squadrons)),
        move_commands=MoveCommand.allocate_array(ship_count if model.has_tactics else 0),
        sightings=Sighting.allocate_array(side_count * ship_count if settings.has_fog else 0),
        swarm_slots=np.zeros(ship_count, np.int64),
        hold_ticks=np.zeros(len(model.objectives), np.int64),
        leaves=leaves,
        branches=Branch.allocate_array(compute_branch_capacity(ship_count, side_count)),
        live_leaf_ids=np.zeros(leaf_count, np.int64),
        aiming_ids=np.zeros(ship_count, np.int64),
        build_ranges=BuildRange.allocate_array(side_count * LANE_COUNT),
        build_items=BuildItem.allocate_array(ship_count),
        observer_batch=ObserverBatch.create_row(),
        sort_keys=np.zeros(ship_count),
        route_entries=RouteEnd.allocate_array(len(model.waypoints)),
        route_exits=RouteEnd.allocate_array(len(model.waypoints)),
        workers=workers,
        search_hints=np.zeros(ship_count * worker_count, np.int64),
        pairs=ShipPair.allocate_array(4 * ship_count * worker_count),
        pushes=PushSums.allocate_array(leaf_count * worker_count),
        fire_requests=FireRequest.allocate_array(len(model.mounts) * worker_count),
        worker=workers[0],
        stack=TraversalFrame.allocate_array(side_count + 4 * ship_count.bit_length()),
        registers=Register.allocate_array(settings.register_count),
        firepowers=np.zeros(model.class_lookup_table.shape[1]),
        pair_matrices=PairMatrix.allocate_array(PAIR_MATRIX_CAPACITY),
        pair_batch=_allocate_pair_batch(),
        events=Event.allocate_array(event_count),
        contributions=np.zeros(event_count),
        frames=np.empty((column_count, ship_count, frame_capacity), np.int32),
        changing_ship_ids=np.zeros(ship_count, np.int64),
    )


def _allocate_pair_batch() -> PairBatch:
    return PairBatch.create_row(avoidance_radius=1.0, mass=1.0)  # these are divisors, in unused lanes too


def create_worker_view(state: State, worker_index: int) -> State:
    """Return a state that shares the battle's arrays, and has that worker's own private ones."""
    state.workers["loaded_routine"][worker_index] = 0
    return state._replace(
        worker=state.workers[worker_index],
        stack=TraversalFrame.allocate_array(len(state.stack)),
        registers=Register.allocate_array(len(state.registers)),
        firepowers=np.zeros_like(state.firepowers),
        pair_matrices=PairMatrix.allocate_array(PAIR_MATRIX_CAPACITY),
        pair_batch=_allocate_pair_batch(),
    )


def grow_buffers(model: Model, state: State, max_spare_bytes: float) -> State:
    """Grow each buffer that is too small to twice its required size, a recording buffer by at most `max_spare_bytes`.

    This moves the workers' slices of `pairs`. That is safe: pairs overflow only in a scan, which is then repeated.
    """
    grown: dict[str, Any] = {}
    for name, required_rows in zip(_GROWABLE_BUFFERS, compute_required_capacities(model, state), strict=True):
        old = getattr(state, name)
        if required_rows <= len(old):
            continue
        spare_rows = required_rows
        if name in _RECORDING_BUFFERS:
            spare_rows = int(min(required_rows, max_spare_bytes / old.itemsize))
            used_rows = getattr(state.usage, _RECORDING_BUFFERS[name])
            old = old[:used_rows]  # copying unused rows would make their pages resident
        grown[name] = np.zeros(required_rows + spare_rows, old.dtype)
        grown[name][: len(old)] = old
    return state._replace(**grown)
