"""The compiled loop over ticks and battles, which is the engine's only entry point."""

from enum import IntEnum, auto

import numpy as np

from fleetsim.constants import SCAN_INTERVAL_TICKS, EndingKind
from fleetsim.engine.compiler.references import to_reference
from fleetsim.engine.jit import entry_point, kernel
from fleetsim.engine.model import Model
from fleetsim.engine.outcome import Outcome, SquadronTotals, store_outcome
from fleetsim.engine.partition import Phase, is_phase_active
from fleetsim.engine.recording import is_recording, record_frame
from fleetsim.engine.reset import reset_battle
from fleetsim.engine.rng import hash_combine
from fleetsim.engine.spatial.broadphase import find_candidate_pairs, update_swept_boxes
from fleetsim.engine.spatial.build import rebuild_trees_if_due
from fleetsim.engine.spatial.bvh import list_live_leaves
from fleetsim.engine.state import State
from fleetsim.engine.step import run_tick
from fleetsim.engine.structs import StructArray, get_rows
from fleetsim.engine.systems.lifecycle import spawn_reinforcements


class ExitReason(IntEnum):
    """Why `run_battles` returned."""

    FINISHED = auto()
    BUDGET_SPENT = auto()
    BUFFER_FULL = auto()  # call `grow_buffers`, and then resume
    FRAMES_FULL = auto()  # take the recording, and then resume
    PHASE_DONE = auto()  # only with several workers


@entry_point
def run_battles(
    model: Model, state: State, outcomes: StructArray[Outcome], totals: StructArray[SquadronTotals], budget: int
) -> int:
    """Run a battle for each seed in `outcomes`, resuming from the last call, for up to `budget` ship-ticks.

    It fills `outcomes`, and a row of `totals` for each battle and squadron. It returns an `ExitReason`.
    """
    return _run_ticks(to_reference(model), to_reference(state), outcomes, totals, budget)


@kernel
def _run_ticks(
    model: Model, state: State, outcomes: StructArray[Outcome], totals: StructArray[SquadronTotals], budget: int
) -> int:
    battle = state.battle
    while battle.index < len(outcomes):
        if is_phase_active(state, Phase.BEGIN):
            if budget <= 0:
                return ExitReason.BUDGET_SPENT.value
            if is_recording(state) and state.usage.frame_count == state.frames.shape[2]:
                return ExitReason.FRAMES_FULL.value
            _begin_tick(model, state, outcomes[battle.index])
        if battle.tick % SCAN_INTERVAL_TICKS == 0:
            if is_phase_active(state, Phase.UPDATE_BVH):
                rebuild_trees_if_due(model, state)
                update_swept_boxes(model, state)
            if is_phase_active(state, Phase.FIND_PAIRS):
                find_candidate_pairs(model, state)
        if is_phase_active(state, Phase.COUNT_DOWN):
            if not _has_capacity(model, state):
                return ExitReason.BUFFER_FULL.value
            if battle.tick % SCAN_INTERVAL_TICKS == 0:
                list_live_leaves(model, state)
            budget -= max(state.usage.active_count, 1)
            battle.ship_ticks += state.usage.active_count if battle.tick else 0
        run_tick(model, state)
        if is_phase_active(state, Phase.RESOLVE):
            _end_tick(model, state, outcomes[battle.index], totals)
        if state.worker.phase != Phase.ALL:
            return ExitReason.PHASE_DONE.value
    return ExitReason.FINISHED.value


@kernel
def _begin_tick(model: Model, state: State, outcome: Outcome) -> None:
    battle = state.battle
    battle.tick_seed = hash_combine(hash_combine(np.uint64(0), outcome.seed), np.uint64(battle.tick))
    if battle.tick == 0:
        reset_battle(model, state)
    if bool(model.has_tactics) and battle.tick % SCAN_INTERVAL_TICKS == 0:
        spawn_reinforcements(model, state)


@kernel
def _end_tick(model: Model, state: State, outcome: Outcome, totals: StructArray[SquadronTotals]) -> None:
    battle = state.battle
    record_frame(model, state)
    if battle.ending == EndingKind.UNDECIDED:
        battle.tick += 1
    else:
        squadron_count = len(model.squadrons)
        store_outcome(
            state, outcome, get_rows(totals, battle.index * squadron_count, (battle.index + 1) * squadron_count)
        )
        battle.index += 1
        battle.tick = 0


@kernel
def compute_required_capacities(model: Model, state: State) -> tuple[int, int, int, int, int]:
    """Return the most pairs, projectiles, hits, events and contributions that there can be by the end of this tick."""
    usage = state.usage
    pairs = 0
    for worker in state.workers:
        pairs = max(pairs, worker.pair_count * len(state.workers))
    projectiles = usage.projectile_count + model.settings.max_shots_per_tick
    hits = projectiles + 2 * pairs
    if not is_recording(state):
        return pairs, projectiles, hits, 0, 0
    scores = usage.active_count * (1 + state.battle.all_scores_ship_count)
    events = usage.event_count + scores + usage.active_count + model.settings.max_shots_per_tick + projectiles + hits
    return pairs, projectiles, hits, events, usage.contribution_count + scores * model.settings.max_term_count


@kernel
def _has_capacity(model: Model, state: State) -> bool:
    pairs, projectiles, hits, events, contributions = compute_required_capacities(model, state)
    can_simulate = pairs <= len(state.pairs) and projectiles <= len(state.projectiles) and hits <= len(state.hits)
    return can_simulate and events <= len(state.events) and contributions <= len(state.contributions)
