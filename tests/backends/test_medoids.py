"""Medoid swaps on each backend, against the definition."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from tests.support.trees import DTYPES, SEEDS, quickly


def swap_slowly(D, weights, medoids, candidates):
    def loss(some):
        return weights @ D[some].min(axis=0)

    last = -1
    for turn, candidate in enumerate(candidates):
        trials = [np.where(medoids == leaving, candidate, medoids) for leaving in medoids]
        if loss(best := min(trials, key=loss)) < loss(medoids) * (1 - 1e-12):
            medoids, last = best, turn
    return medoids, last


@quickly
@given(st.integers(12, 150), st.integers(2, 9), DTYPES, SEEDS)
def test_swap_medoids(target, n, k, dtype, seed):
    rng = np.random.default_rng(seed)
    X, weights = rng.normal(size=(n, 3)), rng.uniform(0.5, 2, n)
    D, medoids, candidates = cdist(X, X).astype(dtype), rng.permutation(n)[:k], rng.permutation(n)
    expected, expected_last = swap_slowly(D.astype(float), weights, medoids, candidates)
    with target.backend() as backend:
        last = backend.swap_medoids(target.array(D), weights, medoids, candidates)
    assert last == expected_last
    np.testing.assert_array_equal(medoids, expected)
