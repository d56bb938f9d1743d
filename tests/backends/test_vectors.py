"""The vector primitives of each backend, against NumPy in float64."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import warpcluster as wc
from warpcluster.data.arrays import to_host

RTOL = {np.float64: 1e-12, np.float32: 1e-5}
OWNERS = np.array([1, 0, 1])
shapes = pytest.mark.parametrize(
    ("n", "d", "k"), [(1, 1, 1), (150, 2, 5), (97, 7, 40), (130, 16, 3), (70, 33, 70), (45, 200, 9)]
)


def squared(X, points):
    return ((X[OWNERS, None].astype(float) - points[:, :, None].astype(float)) ** 2).sum(axis=3)


def nearest(target, X, centers, **memo):
    with target.backend() as backend:
        found = backend.nearest_centers(target.array(X), OWNERS, target.array(centers), **memo)
    return map(to_host, found)


@shapes
@pytest.mark.parametrize("shift", [0, 1e4])
def test_nearest_centers(target, dtype, rng, n, d, k, shift):
    X = (rng.normal(size=(2, n, d)) + shift * rng.choice([-1, 1], (2, n, 1))).astype(dtype)
    centers = (X[OWNERS][:, rng.integers(0, n, k)] + rng.normal(size=(3, k, d))).astype(dtype)
    labels, costs = nearest(target, X, centers)
    expected = squared(X, centers)
    assert (labels.dtype, costs.dtype) == (np.int32, dtype)
    assert_array_equal(labels, expected.argmin(axis=1))
    assert_allclose(costs, expected.min(axis=1), rtol=RTOL[dtype])


@shapes
def test_a_tie_goes_to_the_lowest_center(target, dtype, rng, n, d, k):
    X, centers = (rng.integers(0, 2, shape).astype(dtype) for shape in [(2, n, d), (3, k, d)])
    labels, _ = nearest(target, X, centers)
    assert_array_equal(labels, squared(X, centers).argmin(axis=1))


@pytest.mark.parametrize("d", [3, 40])
def test_a_memo_changes_no_bit(target, dtype, rng, d):
    centers = rng.normal(size=(3, 40, d)) * 3
    X = (centers[:2, rng.integers(0, 40, 300)] + rng.normal(size=(2, 300, d))).astype(dtype)
    memo = {}
    for step, scale in enumerate([0, 0.01, 0, 1, 0.1, 0.001, 5, 0]):
        centers = (centers + rng.normal(size=centers.shape) * scale).astype(dtype)
        slots = np.array([0, 1, 2] if step != 5 else [4, 1, 0])
        for found, expected in zip(
            nearest(target, X, centers, memo=memo, slots=slots),
            nearest(target, X, centers),
            strict=True,
        ):
            assert_array_equal(found, expected)


@shapes
@pytest.mark.parametrize("weighted", [False, True])
def test_segment_sums_however_the_tiles_are_split(target, dtype, rng, n, d, k, weighted):
    X, costs = rng.normal(size=(2, n, d)).astype(dtype), rng.random((3, n)).astype(dtype)
    labels = rng.integers(0, k, (3, n), dtype=np.int32)
    weights = rng.random((2, n)) if weighted else np.ones((2, n))

    def sums(*parts):
        total = target.array(np.zeros((3, k, d + 2)))
        with target.backend() as backend:
            for rows in parts:
                x, label, cost, w = (target.array(v[:, rows]) for v in (X, labels, costs, weights))
                total = backend.segment_sums(
                    x, OWNERS, label, cost, w if weighted else None, 32, total
                )
        return to_host(total)

    gains = np.dstack([X[OWNERS], np.ones((3, n)), costs]) * weights[OWNERS, :, None]
    expected = np.zeros((3, k, d + 2))
    np.add.at(expected, (np.arange(3)[:, None], labels), gains)
    assert_allclose(sums(slice(n)), expected, rtol=1e-12, atol=1e-13)
    if n > 32:
        assert_array_equal(sums(slice(32), slice(32, n)), sums(slice(n)))


@shapes
def test_point_costs(target, dtype, rng, n, d, k):
    X = (rng.normal(size=(2, n, d)) + 1e4).astype(dtype)
    points = X[OWNERS][:, rng.integers(0, n, k)]
    with target.backend() as backend:
        costs = to_host(backend.point_costs(target.array(X), OWNERS, target.array(points)))
        last = backend.point_costs(target.array(X[:, -1:]), OWNERS, target.array(points[:, -1:]))
    assert_allclose(costs, squared(X, points), rtol=RTOL[dtype])
    assert_array_equal(to_host(last), costs[:, -1:, -1:])


@pytest.mark.parametrize("n", [1, 64, 150])
@pytest.mark.parametrize("weighted", [False, True])
def test_capped_sums(target, dtype, rng, n, weighted):
    costs, caps = rng.random((3, 4, n)).astype(dtype), rng.random((3, n)).astype(dtype)
    caps[0] = np.inf
    weights = rng.random((2, n)) if weighted else np.ones((2, n))
    with target.backend() as backend:
        given = target.array(weights) if weighted else None
        sums = backend.capped_sums(target.array(costs), target.array(caps), OWNERS, given, 32)
    capped = np.minimum(costs, caps[:, None]) * weights[OWNERS, None]
    assert_allclose(to_host(sums), np.add.reduceat(capped, range(0, n, 32), axis=2), rtol=1e-13)


@pytest.mark.only("numpy")
@pytest.mark.parametrize("rounded", [False, True])
@pytest.mark.parametrize(("n", "d", "k"), [(3000, 12, 90), (2000, 70, 30), (500, 30, 120)])
def test_bounds_hold_through_a_fit(target, dtype, rng, n, d, k, rounded):
    """Clusters shared by several centres, centres that jump, and with `rounded`, exact ties."""
    X = rng.normal(size=(k // 2, d))[rng.integers(0, k // 2, n)] * 3 + rng.normal(size=(n, d))
    X = np.stack([X.round() if rounded else X] * 2).astype(dtype)
    centers, memo = X[OWNERS][:, :k], {}
    for step in range(12):
        labels, costs = nearest(target, X, centers, memo=memo)
        expected = list(nearest(target, X, centers))
        assert_array_equal(labels, expected[0])
        assert_array_equal(costs, expected[1])
        for run, cluster in np.ndindex(3, k):
            if step % 3 and (labels[run] == cluster).any():
                centers[run, cluster] = X[0, labels[run] == cluster].mean(axis=0)
        centers[:, step] = centers[:, -step - 1] if step % 2 else X[0, costs.argmax(axis=1)]
        centers = centers.round() if rounded else centers


@pytest.mark.only("numpy")
@pytest.mark.parametrize("weighted", [False, True])
def test_streamed_sums_are_those_of_the_held_costs(target, dtype, rng, weighted, monkeypatch):
    X, caps = rng.normal(size=(2, 333, 2)).astype(dtype), rng.random((3, 333)).astype(dtype)
    points, weights = X[OWNERS, :5], rng.random((2, 333)) if weighted else None

    def seeds():
        chosen = wc.kmeans_plusplus(
            X[0], 20, sample_weight=weights[0] if weighted else None, random_state=0
        )
        return chosen[1]

    with target.backend() as backend:
        held = backend.capped_sums(
            backend.point_costs(X, OWNERS, points), caps, OWNERS, weights, 32
        )
        expected = seeds()
        monkeypatch.setattr("warpcluster.backends.cpu.vectors._HELD_BYTES", 0)
        monkeypatch.setattr("warpcluster.backends.cpu.vectors._STREAMED_BYTES", 3000)
        assert_array_equal(backend.streamed_sums(X, OWNERS, points, caps, weights, 32), held)
    assert_array_equal(seeds(), expected)
