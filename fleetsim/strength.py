"""A side's strength in results and replays: cost × share of hull, summed over its ships on the field.

It is given as a share of the side's full cost. Ships that have been destroyed, have fled or have yet to arrive add 0.
The engine's timeout rule differs: it also weights each ship by the share of the battle that it was present.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


def compute_cost_shares(
    sides: NDArray[np.int64], costs: Sequence[float] | NDArray[np.float64], counts: Sequence[int] | int = 1
) -> NDArray[np.float64]:
    """Return one ship's share of its side's cost, for each group of `counts` ships that cost `costs` each.

    If all of a side's ships are free, they have equal shares.
    """
    effective_costs = np.where(np.bincount(sides, costs)[sides] > 0, costs, 1.0)
    return np.divide(effective_costs, np.bincount(sides, effective_costs * np.asarray(counts))[sides])


def compute_strength(
    sides: NDArray[np.int64], cost_shares: NDArray[np.float64], hull_shares: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Return [..., side] strengths from [..., group] `hull_shares`, each summed over a group's ships on the field.

    `sides` is sorted, and has every side.
    """
    first_groups = sides.searchsorted(np.arange(sides[-1] + 1))
    return np.add.reduceat(cost_shares * hull_shares, first_groups, axis=-1)
