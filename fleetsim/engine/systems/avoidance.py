"""Rule 4: predictive collision avoidance. Each scan sets the thrust that a ship holds until the next."""

from typing import NamedTuple

from fleetsim.constants import LARGE_FINITE, LARGE_SHIP_RADIUS, SCAN_INTERVAL_TICKS, TICK_SECONDS
from fleetsim.engine.branch import SWEPT_BOX
from fleetsim.engine.geometry import (
    clamp,
    cross,
    dot,
    find_closest_approach,
    length,
    normalize,
    quantize,
    rotate,
    scale,
)
from fleetsim.engine.jit import kernel, noinline_kernel
from fleetsim.engine.leaf import Leaf
from fleetsim.engine.model import Model, TerrainCircle, has_fog
from fleetsim.engine.partition import get_worker_leaf_ids
from fleetsim.engine.rng import RandomStream, draw_uniform
from fleetsim.engine.scratch import PairBatch, ShipPair
from fleetsim.engine.ship import is_visible
from fleetsim.engine.simd import (
    LANE_COUNT,
    Float32x8,
    Vector32x8,
    broadcast,
    from_bitmask,
    iterate_bits,
    load,
    load_lane,
    maximum,
    minimum,
    narrow,
    select,
    store,
    store_lane,
    to_bitmask,
    to_vector,
)
from fleetsim.engine.spatial.broadphase import get_worker_pairs
from fleetsim.engine.spatial.bvh import get_leaf_box
from fleetsim.engine.spatial.queries import compute_offsets
from fleetsim.engine.spatial.terrain import find_rocks_in_box
from fleetsim.engine.state import State, get_lane_ship
from fleetsim.engine.structs import StructArray, get_rows

REACTION_SECONDS = 0.5  # added to the time of closest approach, so that a push stays finite
SIDESTEP_GAIN = 200.0  # of the acceleration that widens the closest approach
BRAKING_GAIN = 120.0  # of the acceleration that matches velocities, which damps a crowd
ROCK_GAIN = 0.05  # low, since routes already avoid rocks
MAX_HORIZON_SECONDS = 10.0


class Approach(NamedTuple):
    """How the second ship of each pair moves relative to the first, if both hold their velocities."""

    offset: Vector32x8
    velocity: Vector32x8
    time: Float32x8  # s until they are closest, within their horizon
    closest_offset: Vector32x8


def compute_avoidance_radius(radius: float) -> float:
    """Return the radius, in meters, that a ship of that hull radius tries to keep clear."""
    return radius + 0.4 * min(radius, LARGE_SHIP_RADIUS) + 11


def compute_avoidance_horizon(speed: float, acceleration: float) -> float:
    """Return how many seconds ahead a ship predicts. A pair uses the shorter horizon, so a station has the longest."""
    return min(0.7 + speed / (2 * acceleration), MAX_HORIZON_SECONDS) if speed else MAX_HORIZON_SECONDS


def compute_mass(radius: float, speed: float) -> float:
    """Return the relative mass that divides a push between two ships. A station's is effectively infinite."""
    return radius * radius if speed else LARGE_FINITE


@kernel
def accumulate_pair_pushes(model: Model, state: State) -> None:
    """Push apart the candidate pairs that are on a collision course. Keep only those that can collide in the list."""
    pairs = get_worker_pairs(state, state.worker)
    batch = state.pair_batch
    kept_count = 0
    for first in range(0, len(pairs), LANE_COUNT):
        batch_pairs = get_rows(pairs, first, min(first + LANE_COUNT, len(pairs)))
        for lane, pair in enumerate(batch_pairs):
            _gather_pair(state, pair, batch, lane)
        approach = _predict_approach(batch)
        _set_pushes(batch, approach, _compute_separation_directions(state, batch_pairs, approach))
        collision_mask = _find_possible_collisions(batch, approach)
        for lane, pair in enumerate(batch_pairs):
            _scatter_push(model, state, pair, batch, lane)
            pairs[kept_count].first_lane_id = pair.first_lane_id
            pairs[kept_count].second_lane_id = pair.second_lane_id
            kept_count += collision_mask >> lane & 1
    state.worker.pair_count = kept_count


@kernel
def _gather_pair(state: State, pair: ShipPair, batch: PairBatch, lane: int) -> None:
    for member, lane_id in enumerate((pair.first_lane_id, pair.second_lane_id)):
        leaf = state.leaves[lane_id // LANE_COUNT]
        leaf_lane = lane_id % LANE_COUNT
        store_lane(batch.position[member], lane, load_lane(leaf.position, leaf_lane))
        store_lane(batch.velocity[member], lane, load_lane(leaf.velocity, leaf_lane))
        batch.avoidance_horizon[member, lane] = leaf.avoidance_horizon[leaf_lane]
        batch.avoidance_radius[member, lane] = leaf.avoidance_radius[leaf_lane]
        batch.contact_radius[member, lane] = leaf.contact_radius[leaf_lane]
        batch.excess_radius[member, lane] = leaf.excess_radius[leaf_lane]
        batch.mass[member, lane] = leaf.mass[leaf_lane]


@kernel
def _predict_approach(batch: PairBatch) -> Approach:
    offset = narrow(load(batch.position[1]) - load(batch.position[0]))
    velocity = load(batch.velocity[1]) - load(batch.velocity[0])
    horizon = minimum(load(batch.avoidance_horizon[0]), load(batch.avoidance_horizon[1]))
    time, closest_offset = find_closest_approach(offset, velocity, horizon)
    return Approach(offset, velocity, time, closest_offset)


@kernel
def _find_possible_collisions(batch: PairBatch, approach: Approach) -> int:
    """Return the bitmask of the pairs that can touch before the next scan."""
    offset = approach.offset + scale(approach.velocity, minimum(approach.time, SCAN_INTERVAL_TICKS * TICK_SECONDS))
    contact_distance = load(batch.contact_radius[0]) + load(batch.contact_radius[1])
    return to_bitmask(dot(offset, offset) <= contact_distance * contact_distance)


@kernel
def _set_pushes(batch: PairBatch, approach: Approach, direction: Vector32x8) -> None:
    """If a collision is likely, push the two ships apart along `direction`, the lighter one more."""
    # The excess radius is subtracted, or `depth` would be near 0 beside a huge ship.
    excess_radius = load(batch.excess_radius[0]) + load(batch.excess_radius[1])
    safe_distance = load(batch.avoidance_radius[0]) + load(batch.avoidance_radius[1]) - excess_radius
    # It is 0 for a pair that passes at a safe distance, and 1 for one on a collision course.
    depth = clamp(1 - (length(approach.closest_offset) - excess_radius) / safe_distance, 0.0, 1.0)
    inverse_time = 1 / (approach.time + REACTION_SECONDS)
    sidestep = scale(direction, SIDESTEP_GAIN * safe_distance * inverse_time)
    push = select(approach.time > 0, sidestep - scale(approach.velocity, BRAKING_GAIN), sidestep)
    factor = depth * depth * inverse_time * 2 / (load(batch.mass[0]) + load(batch.mass[1]))
    _set_push(batch, 0, -push, factor * load(batch.mass[1]))
    _set_push(batch, 1, push, factor * load(batch.mass[0]))


@kernel
def _compute_separation_directions(state: State, pairs: StructArray[ShipPair], approach: Approach) -> Vector32x8:
    """Return the unit vector along which each pair's second ship should move away from its first."""
    offset = approach.offset
    velocity = approach.velocity
    area = cross(offset, velocity)
    is_collinear = area * area < (1e-6 + 1e-12 * dot(offset, offset)) * dot(velocity, velocity)
    is_head_on = is_collinear & (dot(offset, velocity) < 0)
    direction = select(is_head_on, to_vector(velocity.imag, -velocity.real), approach.closest_offset)  # both turn right
    coincident_mask = to_bitmask(dot(direction, direction) < 1e-6) & ((1 << len(pairs)) - 1)
    if coincident_mask:  # the same position and velocity
        _draw_directions(state, pairs, coincident_mask)
        direction = select(from_bitmask(coincident_mask), load(state.pair_batch.random_direction), direction)
    return scale(direction, 1 / maximum(length(direction), 1e-9))


@noinline_kernel
def _draw_directions(state: State, pairs: StructArray[ShipPair], lane_mask: int) -> None:
    """Write a random direction for each pair of `lane_mask`. It reverses if the pair is listed in the other order."""
    for lane in iterate_bits(lane_mask):
        first_id = get_lane_ship(state, pairs[lane].first_lane_id).id
        second_id = get_lane_ship(state, pairs[lane].second_lane_id).id
        lower_id = min(first_id, second_id)
        higher_id = max(first_id, second_id)
        x = draw_uniform(state.battle.tick_seed, lower_id, RandomStream.SEPARATION, higher_id)
        y = draw_uniform(state.battle.tick_seed, higher_id, RandomStream.SEPARATION, lower_id)
        direction = complex(x - 0.5, y - 0.5)
        store_lane(state.pair_batch.random_direction, lane, direction if first_id == lower_id else -direction)


@kernel
def _set_push(batch: PairBatch, member: int, push: Vector32x8, factor: Float32x8) -> None:
    store(batch.push[member], to_vector(quantize(push.real * factor), quantize(push.imag * factor)))
    store(batch.push_magnitude[member], quantize(length(push) * factor))


@kernel
def _scatter_push(model: Model, state: State, pair: ShipPair, batch: PairBatch, lane: int) -> None:
    lane_ids = (pair.first_lane_id, pair.second_lane_id)
    for member, lane_id in enumerate(lane_ids):
        if not has_fog(model) or is_visible(get_lane_ship(state, lane_ids[1 - member]), get_lane_ship(state, lane_id)):
            sums = state.pushes[state.worker.index * len(state.leaves) + lane_id // LANE_COUNT]
            leaf_lane = lane_id % LANE_COUNT
            store_lane(sums.vector, leaf_lane, load_lane(sums.vector, leaf_lane) + load_lane(batch.push[member], lane))
            sums.magnitude[leaf_lane] += load_lane(batch.push_magnitude[member], lane)


@kernel
def update_avoidance_thrust(model: Model, state: State) -> None:
    """Sum and clear each ship's pushes, with those from rocks, and divide its thrust between avoidance and steering."""
    for leaf_id in get_worker_leaf_ids(state):
        leaf = state.leaves[leaf_id]
        vector_sum, magnitude_sum = _take_pushes(state, leaf_id)
        for rock_id in iterate_bits(find_rocks_in_box(model, get_leaf_box(state, leaf, SWEPT_BOX), 0.0)):
            push = _avoid_rock(leaf, model.rocks[rock_id])
            vector_sum += push
            magnitude_sum += length(push)
        gain = load(leaf.avoidance_gain) / maximum(load(leaf.acceleration), 1e-9)
        thrust_share = minimum(length(vector_sum) * gain, 1.0)
        store(leaf.avoidance_thrust, scale(normalize(vector_sum, vector_sum), thrust_share))
        # Opposite pushes cancel, but a ship that is surrounded must still stop steering.
        store(leaf.steering_thrust_share, maximum(1 - magnitude_sum * gain, 0.0))


@kernel
def _take_pushes(state: State, leaf_id: int) -> tuple[Vector32x8, Float32x8]:
    vector_sum = broadcast(0j)
    magnitude_sum = broadcast(0.0)
    for worker_index in range(len(state.workers)):
        sums = state.pushes[worker_index * len(state.leaves) + leaf_id]
        vector_sum += load(sums.vector)
        magnitude_sum += load(sums.magnitude)
        store(sums.vector, 0j)
        store(sums.magnitude, 0.0)
    return narrow(vector_sum), narrow(magnitude_sum)


@kernel
def _avoid_rock(leaf: Leaf, rock: TerrainCircle) -> Vector32x8:
    """Return the push away from a rock, on each ship that will come within its avoidance radius of that."""
    velocity = load(leaf.velocity)
    radius = load(leaf.avoidance_radius)
    offset = compute_offsets(leaf, rock.center)
    time, closest_offset = find_closest_approach(offset, velocity, load(leaf.avoidance_horizon))
    depth = clamp((rock.radius + radius - length(closest_offset)) / radius, 0.0, 1.0)
    inverse_time = 1 / (time + REACTION_SECONDS)
    direction = normalize(closest_offset, rotate(load(leaf.heading), -1j))
    push = scale(direction, SIDESTEP_GAIN * radius * inverse_time) - scale(velocity, BRAKING_GAIN)
    return scale(push, select(time > 0, ROCK_GAIN * depth * depth * inverse_time, 0.0))
