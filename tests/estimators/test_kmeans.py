import numpy as np
import pandas as pd
import pytest
import sklearn.cluster
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.utils.estimator_checks import parametrize_with_checks

import warpcluster as wc
from tests.support.memory import peak_memory


def expected_failures(estimator):
    reason = "it shuffles the samples, so that the same seed draws other starting centres"
    return {"check_sample_weight_equivalence_on_dense_data": reason}


@pytest.mark.filterwarnings("ignore:Only . of the n_clusters")
@parametrize_with_checks([wc.KMeans(3, n_init=2)], expected_failed_checks=expected_failures)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_two_discs(target, data_dir):
    X = target.array(np.loadtxt(data_dir / "two_discs.csv", delimiter=",", skiprows=1))
    start = [[15, 15], [20, 15]]
    model = wc.KMeans(2, init=start, tol=0, keep_history=True, **target.options).fit(X)
    final = [[14.567003574164632, 15.215775486294216], [25.31190419286806, 25.871321239241027]]
    assert (model.n_iter_, len(model.history_)) == (6, 7)
    assert_array_equal(target.host(model.history_.centers)[0], start)
    assert_allclose(target.host(model.cluster_centers_), final, rtol=1e-13)


@pytest.mark.parametrize(("n", "d", "k"), [(300, 2, 5), (400, 40, 20)])
def test_scikit_learns_result_from_the_same_start(target, rng, n, d, k):
    X, weights = rng.normal(size=(n, d)), rng.random(n)
    theirs = sklearn.cluster.KMeans(k, init=X[:k], tol=0).fit(X, sample_weight=weights)
    ours = wc.KMeans(k, init=X[:k], tol=0, **target.options).fit(
        target.array(X), sample_weight=weights
    )
    assert_array_equal(target.host(ours.labels_), theirs.labels_)
    assert ours.inertia_ == pytest.approx(theirs.inertia_, rel=1e-12)
    assert ours.n_iter_ == theirs.n_iter_ - 1


@pytest.mark.parametrize("d", [2, 130])
@pytest.mark.parametrize("places", [[1e4], [1e4, -1e4]], ids=str)
def test_float32_far_from_the_origin(target, rng, d, places):
    means = np.array(
        [np.r_[step, np.zeros(d - 1)] + at for at in places for step in 1.4 * np.arange(5)]
    )
    truth = np.arange(200) % len(means)
    X = (means[truth] + rng.normal(scale=0.05, size=(200, d))).astype(np.float32)
    for data in (target.array(X), target.array(X, np.float64)):
        model = wc.KMeans(len(means), init=X[: len(means)], **target.options).fit(data)
        assert_array_equal(target.host(model.labels_), truth)
        assert_array_equal(target.host(model.predict(data)), truth)


def test_cosine_clusters_by_direction(target, rng, dtype):
    truth = np.arange(90) % 3
    directions = np.eye(3, 5)[truth] + rng.normal(scale=0.05, size=(90, 5))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    means = np.array([directions[truth == c].sum(axis=0) for c in range(3)])
    means /= np.linalg.norm(means, axis=1, keepdims=True)
    for lengths in (1, 10 ** rng.uniform(-3, 3, (90, 1))):
        X = target.array(directions * lengths, dtype)
        model = wc.KMeans(3, metric="cosine", init=7 * np.eye(3, 5), **target.options).fit(X)
        assert_array_equal(target.host(model.predict(X)), truth)
        assert_allclose(target.host(model.cluster_centers_), means, atol=1e-6)
        cosines = (directions * means[truth]).sum(axis=1)
        assert model.inertia_ == pytest.approx(2 * (1 - cosines).sum(), rel=1e-5)
    with pytest.raises(ValueError, match="Row 1 of X is zero"):
        model.predict(target.array([np.ones(5), np.zeros(5)]))


def test_other_forms_give_the_clean_result(rng, tmp_path):
    clean = rng.integers(0, 50, (80, 3)).astype(float)
    np.save(tmp_path / "x.npy", clean)
    expected = wc.KMeans(4, random_state=0).fit(clean).cluster_centers_
    forms = [clean.astype(np.uint8), np.asfortranarray(clean), clean.repeat(2, axis=0)[::2]]
    for X in (
        *forms,
        clean.tolist(),
        pd.DataFrame(clean),
        np.load(tmp_path / "x.npy", mmap_mode="r"),
    ):
        assert_array_equal(
            wc.KMeans(4, random_state=0).fit(X).cluster_centers_, expected, strict=True
        )


def test_a_data_frame_keeps_its_feature_names(rng):
    frame = pd.DataFrame(rng.random((20, 2)), columns=["x", "y"])
    model = wc.KMeans(2).set_output(transform="pandas").fit(frame)
    assert model.feature_names_in_.tolist() == ["x", "y"]
    assert model.transform(frame).columns.tolist() == ["kmeans0", "kmeans1"]
    with pytest.raises(ValueError, match="feature names should match"):
        model.predict(frame[["y", "x"]])


def test_nan_is_named_by_its_place(target):
    with pytest.raises(ValueError, match="X has NaN in row 1, column 0"):
        wc.KMeans(1, **target.options).fit(target.array([[1, 2], [np.nan, 3]]))


def test_memory_is_a_few_values_a_sample_and_never_n_by_k(rng):
    X = rng.normal(size=(400_000, 16)).astype(np.float32)
    wc.KMeans(100, max_iter=1).fit(X[:200])
    with peak_memory() as peak:
        wc.KMeans(100, max_iter=2, n_init=2, random_state=0).fit(X)
    assert peak.bytes < 32 * X.itemsize * len(X)


def test_series_and_text_are_pointed_out():
    for X in ([[1, 2], [3]], np.ones((3, 4, 2)), wc.as_series(np.eye(3))):
        with pytest.raises(ValueError, match="DTWKMeans"):
            wc.KMeans(1).fit(X)
    with pytest.raises(ValueError, match="column 'species' is not numeric"):
        wc.KMeans(1).fit(pd.DataFrame({"width": [1.0], "species": ["setosa"]}))


def test_a_large_table_is_checked_to_its_last_value(rng):
    X = rng.normal(size=(100_000, 4)).astype(np.float32)
    for value, message in [(np.nan, "NaN in row 99999, column 3"), (-1e25, "overflow")]:
        X[-1, -1] = value
        with pytest.raises(ValueError, match=message):
            wc.KMeans(2).fit(X)
    with pytest.raises(ValueError, match="vanishes"):
        wc.KMeans(2).fit(X[:-1] * np.float32([1e-25, 0, 0, 0]) + np.float32([0, 1, 2, 3]))


def test_members_that_cancel_under_cosine_leave_a_unit_center():
    X = [[1, 0], [-1, 0], [0, 1], [0, 1]]
    model = wc.KMeans(2, metric="cosine", init=[0, 0, 1, 1]).fit(X)
    assert_allclose(np.linalg.norm(model.cluster_centers_, axis=1), 1)
    assert_array_equal(model.predict(X), model.labels_)


def test_a_missing_value_of_pandas_is_a_nan():
    with pytest.raises(ValueError, match="NaN in row 1, column 0"):
        wc.KMeans(1).fit(pd.DataFrame({"x": pd.array([1, None], "Int64"), "y": [1.0, 2.0]}))
