"""A counter-based random number generator (RNG) built on SplitMix64.

Each draw is a hash of the seed, the tick, the ship and a stream, so it does not depend on the order of other draws.
"""

from enum import IntEnum, auto

import numpy as np
from numpy.typing import NDArray

from fleetsim.constants import NO_INDEX
from fleetsim.engine.jit import kernel

_GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MULTIPLIER = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MULTIPLIER = np.uint64(0x94D049BB133111EB)


class RandomStream(IntEnum):
    """What a draw is for. The values are hashed, so changing one changes the rules."""

    SPAWN_POINT = auto()
    FIRST_COUNTDOWN = auto()
    TIE_BREAK = auto()
    RANDOM_TERM = auto()
    BREAKAWAY = auto()
    SEPARATION = auto()
    OPPORTUNITY = auto()
    AIM = auto()
    INTERCEPT = auto()
    SEARCH = auto()
    HEX = auto()
    DETOUR_SPEED = auto()


@kernel
def hash_combine[Bits: (np.uint64, NDArray[np.uint64])](digest: Bits, word: Bits) -> Bits:
    """Return the hash of `digest` and `word`, using the finalizer of SplitMix64."""
    bits = digest + _GOLDEN_GAMMA * (word + np.uint64(1))
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST_MULTIPLIER
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND_MULTIPLIER
    return bits ^ (bits >> np.uint64(31))


@kernel
def draw_uniform(tick_seed: np.uint64, subject_id: int, stream: RandomStream, counter: int) -> float:
    """Return a number in [0, 1). `counter` distinguishes one subject's draws from one stream in one tick."""
    bits = hash_combine(hash_combine(tick_seed, np.uint64(subject_id * 256 + stream.value)), np.uint64(counter))
    return float(bits >> np.uint64(11)) * 2.0**-53


@kernel
def is_preferred(
    tick_seed: np.uint64, chooser_id: int, candidate_id: int, key: float, best_id: int, best_key: float
) -> bool:
    """Return whether a candidate has a lower key than the best so far, which may be `NO_INDEX`.

    A random draw breaks a tie, so that the result does not depend on the order of the candidates.
    """
    if key != best_key or best_id <= NO_INDEX:
        return key <= best_key
    candidate_draw = draw_uniform(tick_seed, chooser_id, RandomStream.TIE_BREAK, candidate_id)
    return candidate_draw > draw_uniform(tick_seed, chooser_id, RandomStream.TIE_BREAK, best_id)
