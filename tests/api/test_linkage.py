import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

import warpcluster as wc
from tests.support import reference
from tests.support.awkward import awkward_points
from tests.support.memory import peak_bytes
from tests.support.trees import (
    SEEDS,
    assert_same_tree,
    assert_valid_tree,
    quickly,
    scipy_distances,
)
from warpcluster.backends.clusters import METHODS

every_method = pytest.mark.parametrize("method", METHODS)
AWKWARD = ["identical", "duplicates", "grid", "line", "hubs"]


def same_partition(a, b):
    return len(set(zip(a, b, strict=True))) == len(set(a)) == len(set(b))


@every_method
@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "manhattan", "cosine"])
def test_scipys_tree_from_vectors(target, rng, method, metric):
    X = rng.normal(size=(170 if metric == "euclidean" or method == "single" else 40, 3))
    tree = wc.linkage(target.array(X), method, metric=metric, **target.options)
    assert type(tree) is np.ndarray
    assert tree.dtype == np.float64
    assert_same_tree(tree, hierarchy.linkage(scipy_distances(X, metric), method))


@every_method
def test_scipys_tree_from_distances_which_stay_untouched(target, rng, method):
    condensed = rng.uniform(1, 2, 40 * 39 // 2)
    for given_distances, metric in [(condensed, None), (squareform(condensed), "precomputed")]:
        X = target.array(given_distances)
        tree = wc.linkage(X, method, metric=metric, **target.options)
        assert_same_tree(tree, hierarchy.linkage(condensed, method))
        np.testing.assert_array_equal(target.host(X), given_distances)


@every_method
def test_scipys_tree_under_dtw(target, rng, method):
    X = reference.ragged(rng, 14, 4, 9, channels=2)
    options = {"window": 1, "cost": "euclidean"} if METHODS.index(method) % 2 else {}
    distances = [reference.distance(a, b, **options) for i, a in enumerate(X) for b in X[i + 1 :]]
    tree = wc.linkage(target.series(X), method, metric="dtw", **options, **target.options)
    assert_same_tree(tree, hierarchy.linkage(distances, method))


def test_the_date_line_makes_no_difference(rng):
    east = [track + np.array([20, 180]) for track in reference.ragged(rng, 12, 5, 9, channels=2)]
    west = [np.where(track > 180, track - 360, track) for track in east]
    trees = [wc.linkage(X, "average", metric="dtw", latlon=True) for X in (east, west)]
    assert_same_tree(*trees)
    assert_same_tree(trees[0], hierarchy.linkage(wc.dtw_pdist(east, latlon=True), "average"))


@every_method
@pytest.mark.parametrize("shape", [(2500, 2), (1500, 40)])
def test_scipys_tree_at_a_size_that_takes_threads_rounds_and_search_trees(rng, method, shape):
    X = rng.normal(size=shape) + 4 * rng.integers(3, size=(shape[0], 1))
    tree = wc.linkage(X, method, n_jobs=3)
    assert_same_tree(tree, hierarchy.linkage(X, method))
    np.testing.assert_array_equal(wc.linkage(X, method, n_jobs=1, memory=10_000), tree)


@every_method
def test_float32_is_right_far_from_the_origin(target, rng, method):
    X = (rng.normal(size=(160, 2)) + 1e4 * rng.choice([-1, 1], (160, 1))).astype(np.float32)
    tree = wc.linkage(target.array(X), method, **target.options)
    expected = hierarchy.linkage(X.astype(float), method)
    assert tree.dtype == np.float64
    np.testing.assert_allclose(np.sort(tree[:, 2]), np.sort(expected[:, 2]), rtol=1e-5)


def test_centres_keep_their_precision_far_from_the_origin(rng):
    X = rng.normal(size=(300, 2)) + 1e12
    assert_same_tree(wc.linkage(X, "ward"), hierarchy.linkage(X, "ward"))


@quickly
@given(st.sampled_from(METHODS), st.integers(2, 190), st.integers(1, 3), st.integers(1, 9), SEEDS)
def test_with_ties_each_merge_joins_a_closest_pair(target, method, n, d, levels, seed):
    X = np.random.default_rng(seed).integers(levels, size=(n, d)) * 0.1
    tree = wc.linkage(target.array(X), method, metric="euclidean", **target.options)
    assert_valid_tree(tree, pdist(X), method)


@pytest.mark.only("numpy", "portable", "cupy")
@every_method
@pytest.mark.parametrize("kind", AWKWARD)
def test_awkward_input_gives_a_valid_tree(target, rng, method, kind):
    X = awkward_points(kind, 60 if kind == "hubs" else 200, rng)
    assert_valid_tree(wc.linkage(target.array(X), method, **target.options), pdist(X), method)
    narrow = pdist(X).astype(np.float32)
    tree = wc.linkage(target.array(narrow), method, **target.options)
    assert_valid_tree(tree, narrow, method, rtol=1e-5)


@pytest.mark.parametrize("kind", AWKWARD[:4])
def test_the_search_tree_takes_ties(rng, kind):
    X = awkward_points(kind, 3000, rng)
    tree = wc.linkage(X, "single")
    np.testing.assert_allclose(hierarchy.cophenet(tree), hierarchy.cophenet(hierarchy.single(X)))


@every_method
@pytest.mark.parametrize("kind", AWKWARD)
def test_awkward_input_takes_a_few_scans_a_sample(rng, monkeypatch, method, kind):
    from warpcluster.backends.portable import PortableBackend
    from warpcluster.backends.portable.serial_merges import LiveClusters

    scans, many, one = [], PortableBackend.nearest_clusters, LiveClusters.nearest
    monkeypatch.setattr(
        PortableBackend, "nearest_clusters", lambda *a: scans.append(len(a[2])) or many(*a)
    )
    monkeypatch.setattr(LiveClusters, "nearest", lambda *a: scans.append(1) or one(*a))
    X = awkward_points(kind, 400, rng)
    wc.linkage(pdist(X), method, backend="portable")
    assert len(X) - 1 <= sum(scans) <= 20 * len(X)


@pytest.mark.parametrize(
    ("method", "sizes"),
    [
        ("single", [[2, 50, 98]]),
        ("average", [[36, 50, 64]]),
        ("ward", [[36, 50, 64]]),
        ("median", [[13, 50, 87], [24, 50, 76]]),
    ],
)
def test_iris(target, data_dir, method, sizes):
    X = pd.read_csv(data_dir / "iris.csv").iloc[:, 1:5]
    labels = wc.cut(wc.linkage(target.array(X), method, **target.options), n_clusters=3)
    assert sorted(np.bincount(labels)) in sizes


@every_method
def test_scipy_reads_the_tree(rng, method):
    X = rng.normal(size=(50, 3))
    tree, expected = wc.linkage(X, method), hierarchy.linkage(X, method)
    leaves = [hierarchy.dendrogram(Z, no_plot=True)["leaves"] for Z in (tree, expected)]
    assert leaves[0] == leaves[1]
    np.testing.assert_allclose(hierarchy.cophenet(tree), hierarchy.cophenet(expected))
    for height in [0, *tree[:, 2], 100]:
        assert same_partition(
            wc.cut(tree, height=height), hierarchy.fcluster(tree, height, "distance")
        )


@pytest.mark.parametrize(("kind", "method"), [("grid", "single"), ("hubs", "centroid")])
def test_a_cut_through_ties_or_inversions_gives_exactly_k(rng, kind, method):
    tree = wc.linkage(awkward_points(kind, 49, rng), method)
    assert (np.diff(tree[:, 2]) <= 0).any()
    coarser = np.zeros(49)
    for k in range(1, 50):
        labels = wc.cut(tree, k)
        assert list(dict.fromkeys(labels)) == list(range(k))
        assert len(set(zip(labels, coarser, strict=True))) == k
        coarser = labels


def test_a_cut_comes_back_where_the_tree_was(target):
    labels = wc.cut(target.array([[1, 2, 1.0, 2], [0, 3, 2.0, 3]]), height=1.5)
    np.testing.assert_array_equal(target.host(labels), [0, 1, 1])


def test_one_sample_and_two(target):
    tree = wc.linkage(target.array([[1.0, 2.0]]), "ward", **target.options)
    assert tree.shape == (0, 4)
    assert list(wc.cut(tree, 1)) == list(wc.cut(tree, height=1)) == [0]
    for method in METHODS:
        tree = wc.linkage(target.array([5.0]), method, **target.options)
        assert tree.tolist() == [[0, 1, 5, 2]]


@pytest.mark.parametrize("method", ["average", "ward"])
def test_any_layout_gives_the_clean_arrays_tree(rng, tmp_path, method):
    X = rng.integers(10_000, size=(200, 3))
    np.save(tmp_path / "X.npy", X.astype(float))
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    strided = np.repeat(X.astype(float), 2, axis=1)[:, ::2]
    expected = wc.linkage(X.astype(float), method)
    for form in (X, X.tolist(), np.asfortranarray(X), strided, mapped, pd.DataFrame(X)):
        np.testing.assert_array_equal(wc.linkage(form, method), expected)


@every_method
@pytest.mark.parametrize("scale", [2.0**-14, 2.0**14])
def test_scale_changes_only_the_heights(rng, method, scale):
    X = rng.normal(size=(200, 2))
    assert_same_tree(wc.linkage(X * scale, method) / [1, 1, scale, 1], wc.linkage(X, method))


@pytest.mark.parametrize("method", ["single", "ward", "centroid", "median"])
def test_euclidean_vectors_need_no_matrix(rng, method):
    X = rng.normal(size=(6000, 8))
    assert peak_bytes(lambda: wc.linkage(X, method)) < 15 * X.nbytes


def test_float32_keeps_a_float32_matrix(rng):
    X = rng.normal(size=(1500, 3))
    wide, narrow = (peak_bytes(lambda x=x: wc.linkage(x, "average")) for x in (X, X.astype("f")))
    assert narrow < 0.55 * wide


@pytest.mark.only("cuda-emulated")
@pytest.mark.parametrize("method", ["single", "average", "ward"])
def test_a_gpu_is_waited_for_by_the_round_and_not_by_the_merge(target, rng, method):
    from tests.cuda.standin import gpu

    X = target.array(rng.normal(size=(400, 2)))
    with gpu.watch():
        wc.linkage(X, method)
        assert gpu.waits < 80


def test_a_matrix_that_cannot_fit_is_refused_at_once():
    X = np.zeros((3_000_000, 1))
    for metric in ("euclidean", "dtw"):
        with pytest.raises(MemoryError, match=r"3,000,000 samples would take 72.0 TB.*Ward"):
            wc.linkage(X, "average", metric=metric)


def _tree(method):
    return wc.linkage(np.random.default_rng(0).normal(size=(1500, 30)), method, n_jobs=2)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_threads_and_forked_children_get_the_same_tree():
    methods = ["ward", "average", "single"]
    expected = [_tree(method) for method in methods]
    with ThreadPoolExecutor(3) as pool:
        np.testing.assert_array_equal(list(pool.map(_tree, methods)), expected)
    if "fork" in multiprocessing.get_all_start_methods():
        with multiprocessing.get_context("fork").Pool(1) as pool:
            np.testing.assert_array_equal(pool.map_async(_tree, methods).get(60), expected)


def test_progress_is_drawn_on_request(rng, capsys):
    wc.linkage(rng.normal(size=(30, 2)), "average", progress=True)
    assert "linkage" in capsys.readouterr().err


def test_a_square_matrix_of_distances_needs_a_metric(target, rng):
    D = squareform(pdist(rng.normal(size=(6, 2))))
    with pytest.raises(ValueError, match=r"metric='precomputed'.*metric='euclidean'"):
        wc.linkage(target.array(D), "average", **target.options)
    tree = wc.linkage(target.array(D), "average", metric="euclidean", **target.options)
    assert_same_tree(tree, hierarchy.linkage(pdist(D), "average"))
    D[0, 1] = D[1, 0] = -1e-16
    with pytest.raises(ValueError, match="looks like distances"):
        wc.linkage(target.array(D), "average", **target.options)
    D[0, 1] += 1
    tree = wc.linkage(target.array(D), "average", **target.options)
    assert_same_tree(tree, hierarchy.linkage(pdist(D), "average"))


def test_distances_may_be_off_by_rounding(target, rng):
    X = rng.normal(size=(60, 9))
    D = 1 - np.corrcoef(X)
    assert (D != D.T).any()
    tree = wc.linkage(target.array(D), "average", metric="precomputed", **target.options)
    assert_same_tree(tree, hierarchy.linkage(pdist(X, "correlation"), "average"))


def test_a_huge_distance_hides_no_asymmetry(target):
    D = 1 - np.eye(5)
    D[0, 4] = D[4, 0] = 1e12
    D[2, 1] = 1.001
    with pytest.raises(ValueError, match=r"symmetric.*X\[1, 2\]"):
        wc.linkage(target.array(D), "single", metric="precomputed", **target.options)


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        ((3, 280), -1.0, r"X\[3, 280\] is -1.0"),
        ((280, 3), np.nan, r"X\[280, 3\] is NaN"),
        ((2, 1), np.nan, r"X\[2, 1\] is NaN"),
        ((290, 270), np.inf, r"X\[290, 270\] is inf"),
        ((280, 3), 1.5, r"symmetric.*X\[3, 280\] is 1.0 and X\[280, 3\] is 1.5"),
        ((2, 1), 1.5, r"symmetric.*X\[1, 2\] is 1.0 and X\[2, 1\] is 1.5"),
        ((270, 270), 1.0, r"X\[270, 270\] is 1.0"),
        ((40_000,), -2.0, r"X\[40000\] is -2.0"),
        ((7,), np.nan, r"X\[7\] is NaN"),
    ],
)
def test_a_bad_distance_is_named(target, place, value, message):
    D = 1 - np.eye(300) if len(place) == 2 else np.ones(300 * 299 // 2)
    D[place] = value
    with pytest.raises(ValueError, match=message):
        wc.linkage(target.array(D), "single", metric="precomputed", **target.options)


POINTS = np.array([[0.0, 1.0], [0.0, 0.0], [5.0, 3.0]])


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (POINTS, {"method": "mean"}, "method must be one of"),
        (POINTS, {"metric": "l7"}, "metric must be one of"),
        (POINTS, {"window": 3}, "metric='dtw' only"),
        (POINTS, {"cost": "euclidean"}, "metric='dtw' only"),
        (POINTS, {"latlon": True}, "metric='dtw' only"),
        (POINTS, {"metric": "cosine"}, "Row 1 of X is zero"),
        (POINTS, {"metric": "precomputed"}, r"got \(3, 2\)"),
        (POINTS * 1e200, {}, "Rescale"),
        (POINTS * 1e-200, {}, "Rescale"),
        (POINTS.astype("f") * 1e25, {}, "Rescale"),
        (np.array([1e200, 1e200, 1e200]), {}, "Rescale"),
        ([[0.0, np.nan], [1.0, 2.0]], {}, "NaN in row 0, column 1"),
        (np.arange(5.0), {}, r"reshape\(-1, 1\)"),
        (np.empty((0, 2)), {}, "0 sample"),
        (np.empty(0), {}, r"got \(0,\)"),
        ([[1.0, 2.0], [3.0]], {}, "metric='dtw'"),
        (np.ones((4, 3, 2)), {"metric": "euclidean"}, "metric='dtw'"),
    ],
)
def test_bad_input_is_refused(X, options, message):
    with pytest.raises(ValueError, match=message):
        wc.linkage(X, **{"method": "ward", **options})


TREE = [[0, 1, 1.0, 2], [2, 3, 2.0, 3]]


@pytest.mark.parametrize(
    ("tree", "options", "message"),
    [
        (TREE, {}, "exactly one"),
        (TREE, {"n_clusters": 2, "height": 1}, "exactly one"),
        (TREE, {"n_clusters": 4}, "n_clusters=4.*n_samples=3"),
        (TREE, {"n_clusters": 0}, "at least 1"),
        (TREE, {"height": np.nan}, "height must be"),
        (POINTS, {"n_clusters": 1}, "linkage matrix"),
        (TREE[::-1], {"n_clusters": 1}, "Row 0 of Z merges"),
        ([[0, 1, 1.0, 2], [1, 3, 2.0, 3]], {"n_clusters": 1}, "cluster 1 more than once"),
        ([[0, 1, np.nan, 2]], {"n_clusters": 1}, "height nan"),
    ],
)
def test_a_bad_cut_is_refused(tree, options, message):
    with pytest.raises(ValueError, match=message):
        wc.cut(tree, **options)
