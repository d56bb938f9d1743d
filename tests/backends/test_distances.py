"""The distance primitives of each backend, against SciPy and against `portable`."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist, squareform

from tests.support.trees import DTYPES, SEEDS, quickly
from warpcluster.backends.pairs import condensed_index
from warpcluster.backends.select import Placement
from warpcluster.data.matrices import samples_in

METRICS = st.sampled_from(["euclidean", "sqeuclidean", "manhattan"])
SIZES = st.integers(1, 150)
FEATURES = st.sampled_from([1, 2, 3, 7, 16, 17, 70])
portable = Placement(backend="portable").open(np.empty(0))


def close(found, expected, dtype):
    np.testing.assert_allclose(found, expected, rtol=50 * np.finfo(dtype).eps)


@quickly
@given(SIZES, SIZES, FEATURES, METRICS, DTYPES, SEEDS)
def test_vector_distances(target, n, m, d, metric, dtype, seed):
    rng = np.random.default_rng(seed)
    A, B = (rng.normal(size=(count, d)).astype(dtype) for count in (n, m))
    with target.backend() as backend:
        found = target.host(backend.vector_distances(target.array(A), target.array(B), metric))
        mirror = target.host(backend.vector_distances(target.array(B), target.array(A[:1]), metric))
    assert found.dtype == dtype
    close(found, cdist(A, B, metric.replace("manhattan", "cityblock")), dtype)
    close(found, portable.vector_distances(A, B, metric), dtype)
    np.testing.assert_array_equal(mirror[:, 0], found[0])


@quickly
@given(st.integers(2, 150), FEATURES, METRICS, DTYPES, SEEDS)
def test_condensed_distances_in_two_calls_are_the_upper_triangle(target, n, d, metric, dtype, seed):
    rng = np.random.default_rng(seed)
    X, middle = target.array(rng.normal(size=(n, d)), dtype), int(rng.integers(n))
    out = target.array(np.full(n * (n - 1) // 2, np.nan), dtype)
    with target.backend() as backend:
        backend.fill_condensed(X, middle, n - 1, metric, out)
        backend.fill_condensed(X, 0, middle, metric, out)
        square = target.host(backend.vector_distances(X, X, metric))
    np.testing.assert_array_equal(squareform(target.host(out)), square)


@quickly
@given(st.integers(2, 150), SIZES, SIZES, st.booleans(), DTYPES, SEEDS)
def test_gather_distances(target, n, height, width, condensed, dtype, seed):
    rng = np.random.default_rng(seed)
    flat = pdist(rng.normal(size=(n, 2))).astype(dtype)
    square, rows, cols = squareform(flat), rng.integers(n, size=height), rng.integers(n, size=width)
    with target.backend() as backend:
        found = backend.gather_distances(target.array(flat if condensed else square), rows, cols)
    np.testing.assert_array_equal(target.host(found), square[np.ix_(rows, cols)])


@quickly
@given(st.integers(2, 300), st.sampled_from([-1, np.nan, np.inf, 99]), DTYPES, SEEDS)
def test_matrix_fault_finds_one_bad_entry_anywhere(target, n, value, dtype, seed):
    rng = np.random.default_rng(seed)
    square = squareform(pdist(rng.normal(size=(n, 2)))).astype(dtype)
    with target.backend() as backend:
        assert backend.matrix_fault(target.array(square)) is None
        for i, j in [*rng.integers(n, size=(4, 2)), (n - 1, n - 1), (n - 1, 0), (n - 2, n - 1)]:
            spoilt = square.copy()
            spoilt[i, j] = value
            assert f"X[{i}, {j}] is" in backend.matrix_fault(target.array(spoilt))
        square[0, -1] = square[-1, 0] = np.finfo(dtype).max
        for matrix in (square, squareform(square)):
            assert "Rescale" in backend.matrix_fault(target.array(matrix))


@pytest.mark.parametrize("n", [46_342, 65_537])
def test_condensed_indices_past_32_bits(n):
    count = n * (n - 1) // 2
    assert samples_in(np.broadcast_to(0.0, count)) == n
    assert condensed_index(np.array([n - 2]), np.array([n - 1]), n) == count - 1
    matrix = np.zeros(count, np.float32)  # only the pages that are touched take memory
    X = np.arange(n, dtype=np.float32)[:, None] % 1000
    last = np.arange(n - 40, n)
    for backend in (Placement().open(X), portable):
        matrix[-1000:] = 0
        backend.fill_condensed(X, n - 40, n - 1, "manhattan", matrix)
        np.testing.assert_array_equal(matrix[-780:], pdist(X[last]))
        found = backend.gather_distances(matrix, last, last)
        np.testing.assert_array_equal(found, squareform(pdist(X[last])))


@quickly
@given(SIZES, SIZES, FEATURES, st.integers(1, 3), METRICS, DTYPES, SEEDS)
def test_sums_by_label_are_added_in_order(target, n, r, d, runs, metric, dtype, seed):
    rng = np.random.default_rng(seed)
    A, B = (target.array(rng.normal(size=(count, d)), dtype) for count in (n, r))
    labels = rng.integers(4, size=(runs, n)) + 4 * np.arange(runs)[:, None]
    with target.backend() as backend:
        block = backend.vector_distances(A, B, metric)
        stored = target.host(backend.label_sums(block, labels, 4 * runs))
        fused = target.host(backend.distance_sums(A, B, metric, labels, 4 * runs))
    expected = np.zeros((4 * runs, r))
    for row in labels:
        np.add.at(expected, row, target.host(block).astype(float))
    np.testing.assert_allclose(stored, expected, rtol=1e-13)
    np.testing.assert_array_equal(fused, stored)
