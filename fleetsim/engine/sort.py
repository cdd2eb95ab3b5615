"""An in-place Shell sort, since kernels cannot allocate memory."""

from collections.abc import Callable

from fleetsim.engine.jit import kernel


@kernel
def sort_in_place[Rows](rows: Rows, count: int, compare_and_swap: Callable[[Rows, int, int], bool]) -> None:
    """Sort the first `count` rows.

    `compare_and_swap(rows, earlier, later)` swaps those two rows if they are out of order, and returns whether it did.
    """
    stride = count
    while stride > 1:
        stride = max(stride * 5 // 11, 1)
        for index in range(stride, count):
            while index >= stride and compare_and_swap(rows, index - stride, index):
                index -= stride
