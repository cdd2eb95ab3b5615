"""In each scan, finds how the terrain affects each ship until the next."""

from fleetsim.constants import SCAN_INTERVAL_TICKS, TICK_SECONDS
from fleetsim.engine.branch import POSITION_BOX
from fleetsim.engine.geometry import dot
from fleetsim.engine.jit import tactics_kernel
from fleetsim.engine.model import Model
from fleetsim.engine.simd import (
    FLOAT32_TOLERANCE,
    iterate_bits,
    load,
    reduce_max,
    store,
    to_bitmask,
)
from fleetsim.engine.spatial.bvh import get_leaf_box
from fleetsim.engine.spatial.queries import compute_offsets
from fleetsim.engine.spatial.terrain import find_rocks_in_box, sample_zones
from fleetsim.engine.state import State, get_live_leaf_ids


@tactics_kernel
def sample_terrain(model: Model, state: State) -> None:
    """Store the effects of the terrain at each ship, and whether it could touch a rock before the next scan."""
    for leaf_id in get_live_leaf_ids(state):
        leaf = state.leaves[leaf_id]
        box = get_leaf_box(state, leaf, POSITION_BOX)
        effects = sample_zones(model, load(leaf.position), box)
        store(leaf.terrain_speed_factor, effects.speed_factor)
        store(leaf.visibility_range, effects.visibility_range)
        leaf.is_slowed = (to_bitmask(effects.speed_factor < 1) & leaf.live_mask) != 0
        leaf.near_rock_mask = 0
        max_contact_distances = load(leaf.route_margin) + load(leaf.speed) * (SCAN_INTERVAL_TICKS * TICK_SECONDS)
        for rock_id in iterate_bits(find_rocks_in_box(model, box, reduce_max(max_contact_distances))):
            rock = model.rocks[rock_id]
            offsets = compute_offsets(leaf, rock.center)
            distances = (max_contact_distances + rock.radius) * (1 + FLOAT32_TOLERANCE)
            leaf.near_rock_mask |= to_bitmask(dot(offsets, offsets) <= distances * distances)
