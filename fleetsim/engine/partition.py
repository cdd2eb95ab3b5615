"""The phases of a tick, and each worker thread's share of the work. A single worker runs all phases in one call."""

from enum import IntEnum, auto

from fleetsim.engine.jit import inline_kernel, kernel
from fleetsim.engine.state import State
from fleetsim.engine.structs import IntArray, get_rows


class Phase(IntEnum):
    """The parts of a tick, in order. There is a barrier between each two."""

    ALL = 0
    BEGIN = auto()
    UPDATE_BVH = auto()
    FIND_PAIRS = auto()
    COUNT_DOWN = auto()
    REFIT_SCORED_COLUMNS = auto()
    SELECT_INDEPENDENT = auto()
    SELECT_SEQUENTIAL = auto()
    STEER = auto()
    INTEGRATE = auto()
    COLLIDE = auto()
    AIM = auto()
    RESOLVE = auto()


# In these, a worker writes only its own share and reads nothing that another writes. Worker 0 runs the others alone.
PARALLEL_PHASES = {
    Phase.UPDATE_BVH,
    Phase.FIND_PAIRS,
    Phase.REFIT_SCORED_COLUMNS,
    Phase.SELECT_INDEPENDENT,
    Phase.STEER,
    Phase.INTEGRATE,
    Phase.AIM,
}
SCAN_PHASES = {Phase.UPDATE_BVH, Phase.FIND_PAIRS}  # these do nothing between scans


@kernel
def is_phase_active(state: State, phase: Phase) -> bool:
    """Return whether the current call runs `phase`."""
    return state.worker.phase == Phase.ALL or state.worker.phase == phase


@kernel
def get_worker_range(state: State, count: int) -> tuple[int, int]:
    """Return the start and end of this worker's contiguous share of `count` items."""
    worker_count = len(state.workers)
    index = state.worker.index
    if worker_count == 1:
        return 0, count
    return count * index // worker_count, count * (index + 1) // worker_count


@inline_kernel
def get_worker_leaf_ids(state: State) -> IntArray:
    """Return this worker's share of the leaves."""
    first, end = get_worker_range(state, state.usage.live_leaf_count)
    return get_rows(state.live_leaf_ids, first, end)
