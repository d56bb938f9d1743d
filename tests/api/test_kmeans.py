import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import warpcluster as wc


def greedy_plusplus(X, k, weights, seed):
    """k-means++ as its definition states it, from the same random numbers."""
    draws, chosen = np.random.default_rng(seed).random((k, 2 + int(np.log(k)))), []
    closest = np.ones(len(X))
    for row in draws:
        ends = np.cumsum(weights * closest)
        candidates = np.searchsorted(ends, (row if chosen else row[:1]) * ends[-1], side="right")
        costs = ((X[candidates, None] - X) ** 2).sum(axis=2)
        costs = np.minimum(costs, closest) if chosen else costs
        best = (costs @ weights).argmin()
        closest = costs[best]
        chosen.append(candidates[best])
    return chosen


@pytest.mark.parametrize("memory", [None, 1])
@pytest.mark.parametrize("weighted", [False, True])
def test_plusplus_is_the_definition(target, rng, memory, weighted):
    X = rng.normal(size=(500, 3))
    weights = rng.integers(0, 3, 500) if weighted else np.ones(500)
    options = {"sample_weight": weights if weighted else None, "memory": memory, **target.options}
    centers, indices = wc.kmeans_plusplus(target.array(X), 8, random_state=5, **options)
    assert_array_equal(target.host(indices), greedy_plusplus(X, 8, weights, 5))
    assert_array_equal(target.host(centers), X[target.host(indices)])


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_plusplus_is_the_start_of_kmeans(rng, metric):
    X = rng.normal(size=(100, 3))
    model = wc.KMeans(4, metric=metric, n_init=1, keep_history=True, random_state=2).fit(X)
    assert_allclose(
        wc.kmeans_plusplus(X, 4, metric=metric, random_state=2)[0], model.history_.centers[0]
    )
