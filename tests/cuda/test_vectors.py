"""The vector kernels beyond one block, panel or span, and where the screen cannot tell."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.cuda.standin import gpu
from tests.cuda.variants import tampered
from warpcluster.backends.cuda import vectors
from warpcluster.data.arrays import to_host

pytestmark = pytest.mark.only("cuda-emulated", "cupy")
OWNERS = np.array([1, 0])


def assert_nearest_is_direct(target, X, centers):
    """The labels and costs are the least of `point_costs`, to the bit."""
    with target.backend() as backend:
        arguments = X, OWNERS, target.array(centers)
        labels, costs = map(to_host, backend.nearest_centers(*arguments))
        direct = to_host(backend.point_costs(*arguments))
    assert_array_equal(labels, direct.argmin(axis=1))
    assert_array_equal(costs, direct.min(axis=1))
    return direct


@pytest.mark.parametrize("d", [1, 2, 3, 4, 8, 11, 16, 17, 48])
@pytest.mark.parametrize("offset", [0, 1], ids=["aligned", "misaligned"])
def test_many_samples_and_centers(target, dtype, rng, d, offset):
    n, k = (530, 131) if d <= 16 else (135, 67)
    flat, centers = rng.normal(size=2 * n * d + offset), rng.normal(size=(2, k, d)).astype(dtype)
    X = target.xp.reshape(target.array(flat, dtype)[offset:], (2, n, d))
    direct = assert_nearest_is_direct(target, X, centers)
    expected = np.square(to_host(X)[OWNERS, None] - centers[:, :, None]).sum(axis=3)
    assert_allclose(direct, expected, rtol=50 * np.finfo(dtype).eps)


@pytest.mark.parametrize("d", [17, 130])
@pytest.mark.parametrize("far", [0, 1e3, 1e7])
@pytest.mark.parametrize("scale", [2.0**-40, 1, 2.0**20])
def test_close_calls_are_settled_directly(target, dtype, rng, d, far, scale):
    centers = rng.normal(size=(2, 7, d))
    centers[:, 0] += far  # this drags the origin away from the rest
    centers[:, 5] = centers[:, 2]
    halfway = (centers[::-1, rng.integers(1, 7, 60)] + centers[::-1, rng.integers(1, 7, 60)]) / 2
    X = halfway + rng.normal(size=halfway.shape) * np.finfo(dtype).eps
    assert_nearest_is_direct(
        target, target.array(X * scale, dtype), (centers * scale).astype(dtype)
    )


@pytest.mark.only("cuda-emulated")
def test_trusting_the_screen_is_caught(target, rng, monkeypatch):
    monkeypatch.setattr(vectors, "kernel", tampered("2 * error", "0 * error"))
    with pytest.raises(AssertionError, match="not equal"):
        test_close_calls_are_settled_directly(target, np.float32, rng, 17, 1e3, 1)


@pytest.mark.only("cuda-emulated")
def test_a_centre_on_an_outlier_makes_no_close_calls(target, rng, monkeypatch):
    X, centers = rng.normal(size=(2, 40, 768)), rng.normal(size=(2, 20, 768)) / 10
    centers[:, 4] = 1
    X, centers = X.astype(np.float32), centers.astype(np.float32)
    monkeypatch.setattr(vectors, "kernel", tampered("cost = least, label", "cost = -1, label"))
    with target.backend() as backend:
        costs = to_host(backend.nearest_centers(target.array(X), OWNERS, target.array(centers))[1])
    assert np.count_nonzero(costs < 0) <= 2


@pytest.mark.parametrize(("d", "k"), [(2, 70), (16, 33), (17, 5), (129, 3)])
def test_sums_of_long_tiles_do_not_depend_on_the_budget(target, dtype, rng, d, k):
    n = 1100
    X, costs = rng.normal(size=(2, n, d)).astype(dtype), rng.random((2, n)).astype(dtype)
    labels, weights = rng.integers(0, k, (2, n), dtype=np.int32), rng.random((2, n))

    def sums(memory):
        x, *rest, total = map(target.array, (X, labels, costs, weights, np.zeros((2, k, d + 2))))
        with target.backend(memory=memory) as backend:
            return to_host(backend.segment_sums(x, OWNERS, *rest, 512, total))

    expected = np.zeros((2, k, d + 2))
    gains = np.dstack([X[OWNERS], np.ones((2, n)), costs]) * weights[OWNERS, :, None]
    np.add.at(expected, (np.arange(2)[:, None], labels), gains)
    whole = sums(None)
    assert_allclose(whole, expected, atol=1e-12)
    assert_array_equal(sums(1), whole)


@pytest.mark.only("cuda-emulated")
@pytest.mark.parametrize("d", [3, 20])
def test_no_primitive_waits_or_stores_every_distance(target, rng, d):
    n, k = 2048, 64
    X, centers = target.array(rng.random((2, n, d))), target.array(rng.random((2, k, d)))
    total = target.array(np.zeros((2, k, d + 2)))
    with target.backend() as backend, gpu.watch(free=n * k):
        labels, costs = backend.nearest_centers(X, OWNERS, centers)
        backend.segment_sums(X, OWNERS, labels, costs, None, 1024, total)
        backend.capped_sums(backend.point_costs(X, OWNERS, centers[:, :1]), costs, OWNERS, None, 64)
        assert gpu.waits == 0
