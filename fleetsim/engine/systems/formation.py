"""The course that a squadron shares until its side is engaged."""

from fleetsim.constants import NO_INDEX, ShipStatus
from fleetsim.engine.geometry import normalize
from fleetsim.engine.jit import kernel
from fleetsim.engine.model import Model
from fleetsim.engine.simd import store_lane
from fleetsim.engine.state import State
from fleetsim.engine.structs import get_rows


@kernel
def update_formation_courses(model: Model, state: State) -> None:
    """Point each squadron of a side that is not yet engaged along the mean offset from its ships to their targets."""
    for squadron_id, order in enumerate(model.orders):
        if not state.sides[model.squadrons[squadron_id].side].is_engaged:
            ships = get_rows(state.ships, order.first_ship, order.end_ship)
            offset_sum = 0j
            for ship in ships:
                if ship.status == ShipStatus.ALIVE and ship.target_id != NO_INDEX:
                    offset_sum += state.ships[ship.target_id].position - ship.position
            course = normalize(offset_sum, 0j)
            for ship in ships:
                if ship.status == ShipStatus.ALIVE:
                    store_lane(state.leaves[ship.leaf_id].formation_course, ship.lane, course)
