"""The linkage primitives of each backend, against `portable` and against the definitions."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist, squareform

from tests.support.trees import DTYPES, SEEDS, quickly
from warpcluster.backends.clusters import GEOMETRIC, METHODS, UNREDUCIBLE, Clusters
from warpcluster.backends.select import Placement

portable = Placement(backend="portable").open(np.empty(0))
FORMS = st.sampled_from(["centers", "square", "condensed"])


def make_clusters(array, method, form, m, d, dtype, seed):
    """Some clusters of random sizes, with the distances that the method gives them."""
    rng = np.random.default_rng(seed)
    X, sizes = rng.normal(size=(m, d)), rng.integers(1, 5, m).astype(float)
    if form == "centers":
        return Clusters(method, sizes, centers=array(X))
    shares = Clusters(method, sizes).shares
    square = (cdist(X, X) / np.sqrt(shares + shares[:, None])).astype(dtype)
    return Clusters(method, sizes, table=array(square if form == "square" else squareform(square)))


@quickly
@given(
    st.sampled_from(["single", "ward"]),
    st.sampled_from(["centers", "square"]),
    *(st.integers(2, 330), st.sampled_from([1, 2, 5, 33]), DTYPES, SEEDS, st.booleans()),
)
def test_nearest_clusters(target, method, form, m, d, dtype, seed, grouped):
    rng, recipe = np.random.default_rng(seed), (method, form, m, d, dtype, seed)
    rows = rng.permutation(m)[: rng.integers(1, m + 1)]
    groups = rng.permutation(m) % 3 if grouped else None
    expected = portable.nearest_clusters(make_clusters(np.array, *recipe), rows, groups)
    with target.backend() as backend:
        found = backend.nearest_clusters(make_clusters(target.array, *recipe), rows, groups)
    np.testing.assert_array_equal(found[0], expected[0])
    np.testing.assert_allclose(found[1], expected[1], rtol=1e-13)


def test_ties_go_to_the_lowest_cluster(target):
    X, rows = np.tile([[0.0], [1.0]], (150, 1)), np.arange(300)
    for form in ({"centers": target.array(X)}, {"table": target.array(squareform(pdist(X)))}):
        with target.backend() as backend:
            nearest, _ = backend.nearest_clusters(Clusters("ward", np.ones(300), **form), rows)
        np.testing.assert_array_equal(nearest, [2, 3, *[0, 1] * 149])


@pytest.mark.only("numpy")
@quickly
@given(st.integers(2, 1500), st.integers(1, 5), st.integers(2, 900), st.booleans(), SEEDS)
def test_kd_tree_finds_each_groups_shortest_exit(m, d, count, ties, seed):
    from warpcluster.backends.cpu.kd_tree import KdTree

    rng = np.random.default_rng(seed)
    X = rng.integers(6, size=(m, d)).astype(float) if ties else rng.normal(size=(m, d))
    groups = np.argsort(np.argsort(X[:, 0])) * count // m
    rows = np.flatnonzero(rng.random(m) < 0.8)
    nearest, squares = KdTree(X).nearest(rows, groups, 2)
    exact = np.where(groups[rows, None] == groups, np.inf, cdist(X[rows], X, "sqeuclidean"))
    found = nearest != rows
    np.testing.assert_allclose(exact[found, nearest[found]], squares[found], rtol=1e-13)
    np.testing.assert_allclose(exact[found].min(axis=1), squares[found], rtol=1e-13)
    assert (squares <= exact.min(axis=1) * (1 + 1e-13)).all()
    for group in np.unique(groups[rows]):
        own = groups[rows] == group
        assert squares[own & found].min() == pytest.approx(exact[own].min(), rel=1e-13)


@quickly
@given(st.sampled_from(METHODS), st.integers(2, 140), DTYPES, SEEDS)
def test_a_round_of_merges_in_a_table(target, method, m, dtype, seed):
    expected, found = (
        make_clusters(array, method, "square", m, 3, dtype, seed)
        for array in (np.array, target.array)
    )
    places = np.arange(m)
    nearest, _ = portable.nearest_clusters(expected, places)
    partners = np.where(nearest[nearest] == places, nearest, places)
    kept = np.flatnonzero(partners >= places)
    portable.merge_clusters(expected, kept, partners[kept])
    with target.backend() as backend:
        backend.merge_clusters(found, kept, partners[kept])
    apart = ~np.eye(len(kept), dtype=bool)
    np.testing.assert_array_equal(found.sizes, expected.sizes)
    np.testing.assert_allclose(
        target.host(found.table)[apart], expected.table[apart], rtol=50 * np.finfo(dtype).eps
    )


@quickly
@given(st.sampled_from(METHODS), FORMS, st.integers(2, 140), st.integers(1, 9), SEEDS)
def test_merge_serially(target, method, form, m, d, seed):
    assume(form != "centers" or method in GEOMETRIC)
    trees, recipe = [], (method, form, m, d, np.float64, seed)
    for backend, array in ((portable, np.array), (target.backend(), target.array)):
        steps = []
        with backend:
            pairs, heights = backend.merge_serially(make_clusters(array, *recipe), steps.append)
        order = np.arange(m - 1) if method in UNREDUCIBLE else np.argsort(heights)
        trees.append(backend.label_merges(pairs[order], heights[order]))
        assert sum(steps) == m - 1
    np.testing.assert_allclose(trees[1], trees[0], rtol=1e-9)


@quickly
@given(st.integers(1, 60), st.integers(1, 60), SEEDS)
def test_join_groups(target, count, joins, seed):
    pairs = np.random.default_rng(seed).integers(count, size=(joins, 2))
    numbers, apart = target.backend().join_groups(pairs, count)
    expected = np.arange(count)
    for (a, b), was_apart in zip(pairs, apart, strict=True):
        low, high = sorted(expected[[a, b]])
        assert was_apart == (low != high)
        expected[expected == high] = low
    np.testing.assert_array_equal(numbers, np.unique(expected, return_inverse=True)[1])
