"""Annotated classes as NumPy record dtypes, so that mypy checks the same fields that Numba compiles.

A 2-D vector is a complex number: `1j * v` is `v` rotated 90 degrees counterclockwise.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import (
    Annotated,
    Any,
    ClassVar,
    Protocol,
    Self,
    TypeAliasType,
    cast,
    get_args,
    get_origin,
    get_type_hints,
    overload,
)

import numpy as np
from numpy.typing import NDArray

type FloatArray = NDArray[np.float64]
type IntArray = NDArray[np.int64]
type Int32 = Annotated[int, np.int32]
type Int16 = Annotated[int, np.int16]

CACHE_LINE_BYTES = 64


class Overlay:
    """Marks an array field that aliases the fields after it, and takes no space of its own."""


class StructArray[Row](Protocol):
    """A NumPy structured array. Kernels index it by row, and NumPy code by field name."""

    @overload
    def __getitem__(self, key: int, /) -> Row: ...
    @overload
    def __getitem__(self, key: str, /) -> NDArray[Any]: ...
    @overload
    def __getitem__(self, key: slice | NDArray[Any], /) -> Self: ...
    def __setitem__(self, key: int | slice | str, value: object, /) -> None: ...
    def __iter__(self) -> Iterator[Row]: ...
    def __len__(self) -> int: ...


class Struct:
    """Base class of a record of `bool`, `int`, `Int32`, `Int16`, `float`, `complex` and fixed-shape array fields.

    An array field is `Annotated[element, shape]`, where `element` is `FloatArray`, `IntArray` or a SIMD row. With
    `cache_aligned`, a record is padded to whole cache lines.
    """

    dtype: ClassVar[np.dtype[np.void]]

    def __init_subclass__(cls, cache_aligned: bool = False) -> None:
        hints = get_type_hints(cls, include_extras=True)
        del hints["dtype"]
        stored_names = [name for name, hint in hints.items() if Overlay not in get_args(hint)]
        stored = np.dtype([(name, _to_dtype(hints[name])) for name in stored_names], align=True)
        offsets = {name: field[1] for name, field in (stored.fields or {}).items()}
        padding = -stored.itemsize % CACHE_LINE_BYTES if cache_aligned else 0
        next_names = dict(pairwise(hints))
        layout = {
            "names": [*hints],
            "formats": [*map(_to_dtype, hints.values())],
            "offsets": [offsets[name if name in offsets else next_names[name]] for name in hints],
            "itemsize": stored.itemsize + padding,
        }
        cls.dtype = np.dtype((np.record, np.dtype(cast("Any", layout), align=True)))

    @classmethod
    def allocate_array(cls, row_count: int) -> StructArray[Self]:
        """Return `row_count` zeroed rows. Those that fill whole cache lines start on a boundary."""
        if cls.dtype.itemsize % CACHE_LINE_BYTES or not row_count:
            return cast("StructArray[Self]", np.zeros(row_count, cls.dtype))
        buffer = np.zeros(row_count * cls.dtype.itemsize + CACHE_LINE_BYTES, np.uint8)
        offset = -buffer.ctypes.data % CACHE_LINE_BYTES
        return cast("StructArray[Self]", np.ndarray(row_count, cls.dtype, buffer, offset))

    @classmethod
    def create_row(cls, **fields: Any) -> Self:
        """Return one row with the given `fields`, and zero in all others."""
        array = np.zeros(1, cls.dtype)
        for name, value in fields.items():
            array[name] = value
        return cast("Self", array[0])

    @classmethod
    def from_rows(cls, rows: Sequence[Self | tuple[object, ...]]) -> StructArray[Self]:
        """Return an array of `rows`. A tuple gives the fields in declaration order."""
        return cast("StructArray[Self]", np.array(rows, cls.dtype))


def get_rows[Rows](array: Rows, first: int, end: int) -> Rows:
    """Return `array[first:end]`, which must lie inside it. That takes far less machine code than a slice."""
    return cast("Rows", cast("NDArray[Any]", array)[first:end])


def _to_dtype(hint: Any) -> np.dtype[Any]:
    if hint in (FloatArray, IntArray):
        return np.dtype(np.float64 if hint is FloatArray else np.int64)
    if isinstance(hint, TypeAliasType):
        return _to_dtype(hint.__value__)
    if get_origin(hint) is not Annotated:
        return np.dtype(hint)
    element_hint, metadata = get_args(hint)[:2]
    if not isinstance(metadata, int | tuple):
        return np.dtype(metadata)
    array = np.empty(metadata, _to_dtype(element_hint))  # this joins the shapes of nested arrays
    return np.dtype((array.dtype, array.shape))
