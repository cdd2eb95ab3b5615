"""The mutable state of a battle."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fleetsim.engine.branch import Branch, BuildItem, BuildRange, TraversalFrame
from fleetsim.engine.bytecode import Register
from fleetsim.engine.events import Event
from fleetsim.engine.jit import inline_kernel, kernel
from fleetsim.engine.leaf import Leaf
from fleetsim.engine.order_state import MoveCommand, RouteEnd, Sighting, SquadronState
from fleetsim.engine.scratch import FireRequest, ObserverBatch, PairBatch, PairMatrix, PushSums, ShipPair
from fleetsim.engine.ship import LaneSnapshot, Mount, Ship, ShipStats
from fleetsim.engine.simd import LANE_COUNT, load_lane
from fleetsim.engine.structs import FloatArray, Int16, Int32, IntArray, Struct, StructArray, get_rows


class SideState(Struct):
    """The state of one side."""

    team_bit: int
    spawn_position: complex
    retreat_course: complex  # the opposite of its initial facing
    is_engaged: bool  # whether it has fired or been fired on
    new_contact_id: int  # an enemy that it saw for the first time in this scan, or `NO_INDEX`
    pending_count: int  # ships that will arrive before the time limit
    active_count: int  # ships on the field
    retreating_count: int  # of those
    fled_count: int
    leaf_count: int  # in its BVH
    branch_count: int
    refit_tick: int  # the last tick at whose start its position boxes were refitted


class Projectile(Struct):
    """A shell or a missile in flight."""

    id: int
    position: complex  # of a missile; for a shell, where it will burst
    expiry_tick: int  # when a shell bursts or a missile runs out of fuel
    launch_tick: Int32
    ship_id: Int32
    target_id: Int32
    weapon_id: Int32
    side: Int16  # of its ship
    is_missile: bool
    is_accurate: bool  # whether it passed its accuracy roll
    is_intercepted: bool


class Hit(Struct):
    """Damage that will be applied at the end of the tick."""

    ship_id: int
    target_id: int
    weapon_id: int  # `NO_INDEX` for a collision
    damage: float


class WorkerState(Struct, cache_aligned=True):
    """One thread's phase, and the number of rows in use in each of its buffers."""

    index: int
    phase: int  # a `Phase`
    stack_depth: int
    loaded_routine: int  # the `uniform_routine` of the profile whose constants are in its registers, or 0
    matrix_count: int
    pair_count: int
    fire_request_count: int


class BattleState(Struct):
    """The scalar state of a battle, and of the batch that contains it."""

    index: int  # in the batch
    tick: int
    tick_seed: np.uint64  # the hash of the seed and the tick
    ship_ticks: int
    last_progress_tick: int
    has_new_loss: bool  # whether a ship has lost health or left since goal distances were last measured
    has_goal_distances: bool  # whether they have been measured since the last loss
    last_arrival_tick: int
    has_departures: bool  # whether a ship has left the field since the last countdown
    shot_count: int
    ending: int  # an `EndingKind`
    winner: int  # the first side of the winning team, or `NO_INDEX`
    defeated_team_mask: int  # the teams that have failed an objective
    frame_stride: int  # ticks between recorded frames; 0 records nothing
    all_scores_ship_count: int  # ships that have `records_all_scores`


class BufferUsage(Struct):
    """The number of rows in use in each of the state's buffers."""

    active_count: int
    live_leaf_count: int
    retarget_count: int
    projectile_count: int
    hit_count: int
    event_count: int
    contribution_count: int
    frame_count: int
    changing_ship_count: int


class State(NamedTuple):
    """All the mutable arrays of a battle."""

    battle: BattleState
    usage: BufferUsage
    ships: StructArray[Ship]
    snapshots: StructArray[LaneSnapshot]
    mounts: StructArray[Mount]
    stats: StructArray[ShipStats]
    sides: StructArray[SideState]
    squadron_active_counts: IntArray
    active_ids: IntArray  # the ships on the field, in order of spawn point
    retarget_queue: IntArray  # those that select a target in this tick
    projectiles: StructArray[Projectile]
    hits: StructArray[Hit]
    squadrons: StructArray[SquadronState]
    move_commands: StructArray[MoveCommand]  # one for each ship, if the battle has tactics
    sightings: StructArray[Sighting]  # [side × ship], if the battle has fog
    swarm_slots: IntArray  # each swarm's ship ids in slot order, from the index of its first ship
    hold_ticks: IntArray  # for each objective
    # Every side's BVH.
    leaves: StructArray[Leaf]
    branches: StructArray[Branch]
    live_leaf_ids: IntArray  # those that had a ship on the field at the last scan
    # Scratch buffers.
    aiming_ids: IntArray  # the ships that may have a weapon to fire in this tick
    build_items: StructArray[BuildItem]
    build_ranges: StructArray[BuildRange]  # `LANE_COUNT` for each side
    sort_keys: FloatArray
    observer_batch: ObserverBatch
    route_entries: StructArray[RouteEnd]
    route_exits: StructArray[RouteEnd]
    # Each worker owns an equal slice of the four arrays after `workers`.
    workers: StructArray[WorkerState]
    search_hints: IntArray  # for each ship, the enemy that one of its attackers last selected next
    pairs: StructArray[ShipPair]
    pushes: StructArray[PushSums]
    fire_requests: StructArray[FireRequest]
    # Private to the calling thread.
    worker: WorkerState
    stack: StructArray[TraversalFrame]
    registers: StructArray[Register]
    firepowers: FloatArray  # of the ship that is selecting, against each class
    pair_matrices: StructArray[PairMatrix]
    pair_batch: PairBatch
    # The recording, until Python takes it.
    events: StructArray[Event]
    contributions: FloatArray  # `max_term_count` values for each selection event
    # [column, slot, frame]. The first frame has every ship; later ones have `changing_ship_ids`.
    frames: NDArray[np.int32]
    changing_ship_ids: IntArray  # the ships that had not left by the first frame


@inline_kernel
def get_active_ids(state: State) -> IntArray:
    """Return the ids of the ships on the field."""
    return get_rows(state.active_ids, 0, state.usage.active_count)


@inline_kernel
def get_live_leaf_ids(state: State) -> IntArray:
    """Return the ids of the leaves that had a ship on the field at the last scan."""
    return get_rows(state.live_leaf_ids, 0, state.usage.live_leaf_count)


@kernel
def get_velocity(state: State, ship: Ship) -> complex:
    """Return the velocity, in m/s, of a ship on the field."""
    return load_lane(state.leaves[ship.leaf_id].velocity, ship.lane)


@kernel
def get_heading(state: State, ship: Ship) -> complex:
    """Return the unit vector that a ship on the field faces."""
    return load_lane(state.leaves[ship.leaf_id].heading, ship.lane)


@kernel
def get_column(state: State, ship: Ship, column: int) -> float:
    """Return the shield, or a column that a profile reads, of a ship on the field."""
    return load_lane(state.leaves[ship.leaf_id].columns[column], ship.lane)


@kernel
def has_waypoint(state: State, ship: Ship) -> bool:
    """Return whether a ship on the field is flying to a waypoint."""
    return state.leaves[ship.leaf_id].waypoint_mask >> ship.lane & 1 == 1


@kernel
def get_lane_ship(state: State, lane_id: int) -> Ship:
    """Return the ship that has a lane id, as in a `ShipPair`."""
    return state.ships[state.leaves[lane_id // LANE_COUNT].ship_ids[lane_id % LANE_COUNT]]


@kernel
def get_sighting(state: State, side: int, ship_id: int) -> Sighting:
    """Return what `side` remembers of a ship. Only a battle with fog has sightings."""
    return state.sightings[side * len(state.ships) + ship_id]
