import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import warpcluster as wc


def greedy_plusplus(X, k, weights, seed):
    """k-means++ as its definition states it, from the same random numbers."""
    size = (2 + int(np.log(k))) * (1 if k < 16 else 2)
    closest, chosen, pool, cost = np.ones(len(X)), [], [], np.inf
    for count, row in enumerate(np.random.default_rng(seed).random((k, size))):
        if k < 16 or count % 2 or count >= k - 4 or not len(pool):
            ends = np.cumsum(weights * closest)
            pool = np.searchsorted(ends, (row if chosen else row[:1]) * ends[-1], side="right")
        costs = ((X[pool, None] - X) ** 2).sum(axis=2)
        costs = np.minimum(costs, closest) if chosen else costs
        best = (costs @ weights).argmin()
        closest, before, cost = costs[best], cost, costs[best] @ weights
        chosen.append(pool[best])
        pool = pool[pool != pool[best]] if 2 * cost >= before else []
    return chosen


@pytest.mark.parametrize(("k", "memory"), [(8, None), (8, 1), (21, None), (16, 1)])
@pytest.mark.parametrize("weighted", [False, True])
def test_plusplus_is_the_definition(target, rng, k, memory, weighted):
    X = rng.normal(size=(200, 3))
    weights = rng.integers(0, 3, 200) if weighted else np.ones(200)
    options = {"sample_weight": weights if weighted else None, "memory": memory, **target.options}
    centers, indices = wc.kmeans_plusplus(target.array(X), k, random_state=5, **options)
    assert_array_equal(target.host(indices), greedy_plusplus(X, k, weights, 5))
    assert_array_equal(target.host(centers), X[target.host(indices)])


def test_plusplus_finds_every_cluster_at_any_scale(rng):
    """The farthest cluster left has nearly all of the cost, so a pool holds no other."""
    truth = np.arange(200) % 20
    X = (1e3 * 5.0**truth + rng.normal(size=200))[:, None]
    for seed in range(10):
        assert len(set(truth[wc.kmeans_plusplus(X, 20, random_state=seed)[1]])) == 20


def test_plusplus_repeats_no_point_while_there_is_another():
    X = np.eye(16).repeat(5, axis=0)
    for seed in range(50):
        assert len(np.unique(wc.kmeans_plusplus(X, 16, random_state=seed)[0], axis=0)) == 16


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_plusplus_is_the_start_of_kmeans(rng, metric):
    X = rng.normal(size=(100, 3))
    model = wc.KMeans(4, metric=metric, n_init=1, keep_history=True, random_state=2).fit(X)
    assert_allclose(
        wc.kmeans_plusplus(X, 4, metric=metric, random_state=2)[0], model.history_.centers[0]
    )
