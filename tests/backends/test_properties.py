"""Properties of DTW and k-means over drawn shapes, precisions and bands, on each backend."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import warpcluster as wc
from tests.support import reference
from warpcluster.backends.pairs import PairList, Rectangle
from warpcluster.backends.select import Placement
from warpcluster.data.arrays import to_host
from warpcluster.data.dtw_options import COSTS, DTWOptions
from warpcluster.data.series import pack

quick = settings(max_examples=25, deadline=None, derandomize=True, database=None)
generators = st.integers(0, 2**32).map(np.random.default_rng)
dtypes, costs = st.sampled_from([np.float32, np.float64]), st.sampled_from(COSTS)
windows = st.none() | st.integers(0, 40)
fast = pytest.mark.only("numpy", "cuda-emulated", "cupy")
PORTABLE = Placement(backend="portable").open(np.empty(0))


@st.composite
def data_sets(draw, most=20):
    shortest, channels = draw(st.integers(1, 40)), draw(st.sampled_from([1, 1, 2, 3, 4, 9]))
    lengths = shortest, shortest + draw(st.sampled_from([0, 1, 5, 40]))
    return reference.ragged(
        draw(generators), draw(st.integers(2, most)), *lengths, channels, draw(dtypes)
    )


def rounding(dtype):
    return 200 * float(np.finfo(dtype).eps)


@fast
@settings(quick, max_examples=60)
@given(data_sets(), windows, costs, st.booleans())
def test_the_dtw_primitives_equal_portable(target, X, window, cost, per_series):
    # Whole numbers add exactly, fused or not, so that the paths must be the very same.
    X, n = [x.round() for x in X], len(X)
    options = DTWOptions(window, cost if X[0].shape[1] == 1 else "sqeuclidean")
    pairs, tiles = PairList(np.arange(n) // 3, np.arange(n)[::-1].copy()), np.array([0, n // 2, n])

    def results(backend, a):
        with backend:
            paths = backend.dtw_spans(a, a, pairs, options)
            total = backend.asarray(np.zeros((a.offsets[-1], a.channels + 2)))
            sums = backend.span_sums(
                a, a, pairs, *paths, np.arange(1.0, n + 1), tiles, per_series, total
            )
            matrix = backend.dtw_costs(a, a, Rectangle(n, n), DTWOptions(window, cost))
            return map(to_host, (*paths, sums, matrix))

    found, expected = results(target.backend(), pack(target.series(X))), results(PORTABLE, pack(X))
    for a, b, rtol in zip(found, expected, (0, 0, 1e-12, rounding(X[0].dtype)), strict=True):
        assert_allclose(a, b, rtol=rtol, atol=rtol)


@fast
@settings(quick, max_examples=60)
@given(generators, dtypes, st.integers(1, 200), st.integers(1, 70), st.integers(1, 70))
def test_the_vector_primitives_equal_portable(target, rng, dtype, n, d, k):
    X, centers = (rng.integers(-3, 4, shape).astype(dtype) for shape in [(2, n, d), (3, k, d)])
    owners, weights = rng.integers(0, 2, 3), rng.integers(0, 4, (2, n)).astype(float)

    def results(backend):
        with backend:
            x, c, w, total = map(backend.asarray, (X, centers, weights, np.ones((3, k, d + 2))))
            nearest, every = (
                backend.nearest_centers(x, owners, c),
                backend.point_costs(x, owners, c),
            )
            sums = backend.segment_sums(x, owners, *nearest, w, 32, total)
            capped = backend.capped_sums(every, nearest[1] * 2, owners, w, 32)
            return map(to_host, (*nearest, every, sums, capped))

    for found, expected in zip(results(target.backend()), results(PORTABLE), strict=True):
        assert_array_equal(found, expected, strict=True)


@quick
@given(data_sets(6), st.integers(0, 20), st.integers(1, 20), costs)
def test_dtw_is_symmetric_and_never_rises_as_the_window_widens(target, X, window, more, cost):
    X, options = target.series(X), {"cost": cost, **target.options}
    matrices = [
        target.host(wc.dtw_cdist(X, X, window=w, **options)) for w in (window, window + more, None)
    ]
    for matrix in matrices:
        assert_array_equal(matrix, matrix.T)
        assert not matrix.diagonal().any()
    assert np.all(np.diff(matrices, axis=0) <= 0)


@quick
@given(data_sets(2), windows, costs)
def test_a_path_is_in_its_band_and_has_the_path_cost(target, X, window, cost):
    (a, b), options = X, {"window": window, "cost": cost, **target.options}
    path, distance = wc.dtw_path(*target.series(X), **options)
    path = target.host(path)
    assert path[[0, -1]].tolist() == [[0, 0], [len(a) - 1, len(b) - 1]]
    assert set(map(tuple, np.diff(path, axis=0))) <= {(0, 1), (1, 0), (1, 1)}
    if window is not None:
        offsets, excess = path[:, 1] - path[:, 0], len(b) - len(a)
        assert min(0, excess) - window <= offsets.min() <= offsets.max() <= max(0, excess) + window
    steps = np.linalg.norm(a[path[:, 0]].astype(float) - b[path[:, 1]], axis=1)
    along = steps.sum() if cost == "euclidean" else np.linalg.norm(steps)
    assert distance == pytest.approx(along, rel=rounding(a.dtype))
    assert distance == wc.dtw(*target.series(X), **options)


@pytest.mark.only("numpy", "portable", "cupy")
@settings(quick, max_examples=15)
@given(data_sets(), st.integers(1, 5), windows, st.integers(0, 99))
def test_inertia_never_rises_by_default(target, X, k, window, seed):
    options = {"n_init": 1, "keep_history": True, "random_state": seed, **target.options}
    series = wc.DTWKMeans(min(k, len(X)), window=window, **options).fit(target.series(X))
    vectors = wc.KMeans(min(k, len(X)), **options).fit(target.array(np.vstack(X)))
    for inertia in (series.history_.inertia, vectors.history_.inertia):
        assert np.all(np.diff(inertia) <= rounding(X[0].dtype) * inertia[0])
