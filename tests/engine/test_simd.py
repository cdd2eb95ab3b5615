"""The compiled SIMD operations must give the same bits as their NumPy definitions."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numba import njit

from fleetsim.engine import simd
from fleetsim.engine.geometry import clamp, compute_angle
from fleetsim.engine.simd import FLOAT32_TOLERANCE, LANE_COUNT, load, store

PRECISIONS = pytest.mark.parametrize("dtype", [np.float32, np.float64])
BITMASKS = st.integers(1, 2**LANE_COUNT - 1)
SCALARS = st.sampled_from([0.1, 2.5, -1 / 3, 1e7 + 0.3])


def generate_rows(dtype, *shape):
    """Return a strategy for rows that often have equal lanes, and values halfway between two integers."""
    elements = st.integers(-6, 6).map(lambda halves: halves / 2) | st.floats(-1e9, 1e9, width=np.finfo(dtype).bits)
    return arrays(dtype, (*shape, LANE_COUNT), elements=elements)


@cache
def compile_function(function):
    return njit(error_model="numpy")(function)


def assert_compiled_equals_numpy(function, output, *arguments):
    """Assert that `function(output, *arguments)` returns and writes the same values, compiled or not."""
    expected = output.copy()
    assert compile_function(function)(output, *arguments) == function(expected, *arguments)
    np.testing.assert_array_equal(output, expected)


def run_real_operations(output, rows, scalar, bitmask):
    a = load(rows[0])
    b = load(rows[1])
    positive = abs(b) + 0.001
    mask = simd.from_bitmask(bitmask)
    lane = simd.count_trailing_zeros(bitmask)
    total = a
    total += b * scalar
    total -= scalar / positive
    store(output[0], total)
    store(output[1], scalar - a * b / positive)
    store(output[2], simd.select(mask, simd.sqrt(abs(a)), -b))
    store(output[3], simd.select(~mask, scalar, a))
    store(output[4], clamp(a, 0.0 - positive, 2.0))
    store(output[5], simd.minimum(a, b))
    store(output[6], simd.maximum(scalar, b))
    store(output[7], compute_angle(a, b))
    store(output[8], simd.rint(a))
    store(output[9], simd.roll_lanes(a))
    store(output[10], scalar)
    simd.store_lane(output[10], lane, simd.load_lane(rows[0], lane) / 3)
    comparisons = a < b, a <= b, a == b, a >= scalar, (a >= b) & (a > 0.0) | mask
    bitmask_sum = simd.to_bitmask(comparisons[0]) + (simd.to_bitmask(comparisons[1]) << 8)
    bitmask_sum += (simd.to_bitmask(comparisons[2]) << 16) + (simd.to_bitmask(comparisons[3]) << 24)
    bitmask_sum += simd.to_bitmask(comparisons[4]) << 32
    return simd.reduce_min(a), simd.reduce_max(a), simd.extract_lane(b, lane), simd.count_set_bits(bitmask), bitmask_sum


@PRECISIONS
@given(data=st.data(), scalar=SCALARS, bitmask=BITMASKS)
def test_compiled_operations_on_real_lanes_equal_numpy(dtype, data, scalar, bitmask):
    output = np.zeros((11, LANE_COUNT), dtype)
    assert_compiled_equals_numpy(run_real_operations, output, data.draw(generate_rows(dtype, 2)), scalar, bitmask)


def run_vector_operations(output, rows, point, bitmask):
    a = load(rows[0])
    b = load(rows[1])
    lane = simd.count_trailing_zeros(bitmask)
    store(output[0], a + b - point)
    store(output[1], point - a)
    store(output[2], simd.select(simd.from_bitmask(bitmask), -a, b))
    store(output[3], simd.select(a.real < b.imag, point, b))
    store(output[4], simd.to_vector(a.imag * point.real, b.real))
    store(output[5], simd.roll_lanes(a))
    store(output[6], point)
    simd.store_lane(output[6], lane, simd.load_lane(rows[0], lane) + point)
    return simd.load_lane(rows[1], lane)


@PRECISIONS
@given(data=st.data(), point=st.builds(complex, SCALARS, SCALARS), bitmask=BITMASKS)
def test_compiled_operations_on_vector_lanes_equal_numpy(dtype, data, point, bitmask):
    output = np.zeros((7, 2, LANE_COUNT), dtype)
    assert_compiled_equals_numpy(run_vector_operations, output, data.draw(generate_rows(dtype, 2, 2)), point, bitmask)


def run_conversions(output, row, indices, scalar):
    store(output[0], simd.widen(simd.narrow(load(row))))
    store(output[1, 0], simd.widen(simd.narrow(load(row[0])) * scalar))
    store(output[1, 1], simd.gather(row[1], indices))
    store(output[2], simd.broadcast(simd.to_vector(scalar, 1.0)) + load(row))
    store(output[3, 0], simd.broadcast(scalar) * load(row[0]))
    x = simd.load_lane(row[0], 0)
    return (
        simd.sqrt(abs(x)),
        simd.rint(x),
        simd.minimum(x, scalar),
        simd.maximum(x, scalar),
        simd.select(x < 0, x, scalar),
    )


@given(generate_rows(np.float64, 2), arrays(np.int32, LANE_COUNT, elements=st.integers(0, LANE_COUNT - 1)), SCALARS)
def test_compiled_conversions_and_scalar_operations_equal_numpy(row, indices, scalar):
    assert_compiled_equals_numpy(run_conversions, np.zeros((4, 2, LANE_COUNT)), row, indices, scalar)


def run_multiply_add(output, rows):
    store(output, simd.multiply_add(load(rows[0]), load(rows[1]), load(rows[2])))


@given(generate_rows(np.float32, 3))
def test_multiply_add_is_within_the_float32_tolerance(rows):
    a, b, c = rows.astype(float)
    max_error = FLOAT32_TOLERANCE * (abs(a * b) + abs(c)) + np.finfo(np.float32).tiny
    for function in (run_multiply_add, compile_function(run_multiply_add)):
        output = np.zeros(LANE_COUNT, np.float32)
        function(output, rows)
        assert (abs(output - (a * b + c)) <= max_error).all()


def list_set_bits(output, bitmask):
    count = 0
    for index in simd.iterate_bits(bitmask):
        output[count] = index
        count += 1
    return count


@pytest.mark.parametrize("indices", [[], [0], [63], [0, 31, 32, 62, 63], [*range(64)]])
def test_iterate_bits_yields_each_set_bit_of_a_signed_64_bit_mask(indices):
    bitmask = np.uint64(sum(1 << index for index in indices)).view(np.int64)
    for function in (list_set_bits, compile_function(list_set_bits)):
        output = np.zeros(64, np.int64)
        assert output[: function(output, bitmask)].tolist() == indices
