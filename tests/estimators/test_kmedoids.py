import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import parametrize_with_checks

import warpcluster as wc
from tests.support import reference
from tests.support.memory import peak_bytes
from tests.support.trees import scipy_distances


@parametrize_with_checks(
    [wc.KMedoids(2)],
    expected_failed_checks=lambda estimator: {
        "check_sample_weight_equivalence_on_dense_data": (
            "repeating and shuffling the samples changes the random start and the medoids' order"
        )
    },
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def assert_no_swap_helps(D, medoids, weights):
    loss = weights @ D[medoids].min(axis=0)
    for leaving in range(len(medoids)):
        rest = np.delete(D[medoids], leaving, axis=0).min(axis=0, initial=np.inf)
        assert (np.minimum(D[weights > 0], rest) @ weights).min() >= loss * (1 - 1e-6)


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "manhattan", "cosine"])
def test_a_fit_is_a_local_optimum_that_predict_repeats(target, rng, dtype, metric):
    X = rng.normal(size=(70, 3)).astype(dtype)
    D, given = squareform(scipy_distances(X, metric)), target.array(X)
    model = wc.KMedoids(4, metric=metric, random_state=0, **target.options).fit(given)
    medoids, labels = target.host(model.medoid_indices_), target.host(model.labels_)
    assert_no_swap_helps(D, medoids, np.ones(70))
    np.testing.assert_array_equal(target.host(model.cluster_centers_), X[medoids])
    np.testing.assert_array_equal(labels, D[medoids].argmin(axis=0))
    np.testing.assert_array_equal(labels, target.host(model.predict(given)))
    np.testing.assert_allclose(target.host(model.transform(given)), D[:, medoids], atol=1e-5)
    assert model.inertia_ == -model.score(given) == pytest.approx(D[medoids].min(axis=0).sum())


def test_the_loss_is_that_of_fasterpam(rng):
    kmedoids = pytest.importorskip("kmedoids")
    D = squareform(pdist(rng.normal(size=(600, 4)) + 2 * rng.integers(3, size=(600, 4))))
    for k in (3, 10, 60):
        ours = [wc.KMedoids(k, metric="precomputed", random_state=s).fit(D) for s in range(20)]
        theirs = [kmedoids.fasterpam(D, k, random_state=s, n_cpu=1).loss for s in range(20)]
        assert np.mean([model.inertia_ for model in ours]) <= 1.005 * np.mean(theirs)


@pytest.mark.parametrize("k", [1, 2, 29, 30])
def test_weights_and_extreme_k(target, rng, k):
    X, weights = rng.normal(size=(40, 2)), np.append(np.zeros(10), rng.uniform(0.1, 9, 30))
    model = wc.KMedoids(k, random_state=0, **target.options)
    medoids = target.host(model.fit(target.array(X), sample_weight=weights).medoid_indices_)
    assert len(set(medoids)) == k
    assert weights[medoids].all()
    assert_no_swap_helps(cdist(X, X), medoids, weights)
    assert model.inertia_ == pytest.approx(weights @ cdist(X, X[medoids]).min(axis=1))
    assert model.score(target.array(X), sample_weight=weights) == -model.inertia_


def test_precomputed_distances_give_the_fit_of_the_vectors(target, rng):
    X, new = rng.normal(size=(50, 2)), rng.normal(size=(7, 2))
    expected = wc.KMedoids(3, random_state=0).fit(X)
    for D in (pdist(X), cdist(X, X)):
        model = wc.KMedoids(3, metric="precomputed", random_state=0, **target.options)
        model.fit(target.array(D))
        assert model.cluster_centers_ is None
        np.testing.assert_array_equal(target.host(model.labels_), expected.labels_)
        labels = model.predict(target.array(cdist(new, X)))
        np.testing.assert_array_equal(target.host(labels), expected.predict(new))
    with pytest.raises(ValueError, match=r"3 features.*expecting 50"):
        model.predict(np.ones((2, 3)))
    with pytest.raises(ValueError, match=r"X\[0, 0\] is -1"):
        model.predict(-np.ones((2, 50)))


def test_cross_validation_splits_precomputed_distances_both_ways(rng):
    X = rng.normal(size=(40, 2))
    scores = [
        GridSearchCV(wc.KMedoids(metric=metric, random_state=0), {"n_clusters": [2, 3]}, cv=2)
        .fit(data)
        .cv_results_["mean_test_score"]
        for metric, data in (("euclidean", X), ("precomputed", cdist(X, X)))
    ]
    np.testing.assert_allclose(*scores)


@pytest.mark.parametrize("sample_size", [None, 10])
def test_the_window_governs_fit_and_predict(target, rng, sample_size):
    X = reference.ragged(rng, 16, 5, 9, channels=2)
    model = wc.KMedoids(3, metric="dtw", window=0, sample_size=sample_size, **target.options)
    model.set_params(random_state=0).fit(target.series(X))
    medoids = [X[i] for i in target.host(model.medoid_indices_)]
    D = np.array([[reference.distance(x, medoid, 0) for medoid in medoids] for x in X])
    for center, medoid in zip(model.cluster_centers_, medoids, strict=True):
        np.testing.assert_array_equal(target.host(center), medoid)
    np.testing.assert_allclose(target.host(model.transform(target.series(X))), D, atol=1e-12)
    np.testing.assert_array_equal(target.host(model.labels_), D.argmin(axis=1))
    assert model.inertia_ == pytest.approx(D.min(axis=1).sum())
    with pytest.raises(ValueError, match=r"3 channel.*has 2"):
        model.predict(np.ones((1, 30, 3)))


def test_tracks_keep_their_degrees_through_saving(rng, tmp_path):
    X = [track + np.array([20, 180]) for track in reference.ragged(rng, 20, 5, 9, channels=2)]
    model = wc.KMedoids(3, metric="dtw", latlon=True, random_state=0).fit(X)
    wc.save(model, tmp_path / "model.npz")
    loaded = wc.load(tmp_path / "model.npz")
    np.testing.assert_array_equal(loaded.cluster_centers_[0], X[model.medoid_indices_[0]])
    np.testing.assert_array_equal(loaded.predict([x - [0, 360] for x in X]), model.labels_)


def test_samples_give_nearly_the_loss_of_a_full_fit_with_no_matrix(rng):
    X = rng.normal(size=(4000, 2)) + 6 * rng.integers(3, size=(4000, 2))
    model = wc.KMedoids(9, sample_size=300, random_state=0)
    assert peak_bytes(lambda: model.fit(X)) < 4000**2 * 8 / 50
    np.testing.assert_array_equal(model.labels_, model.predict(X))
    assert model.inertia_ < 1.03 * wc.KMedoids(9, random_state=0).fit(X).inertia_


def test_a_matrix_that_cannot_fit_is_refused_at_once():
    with pytest.raises(MemoryError, match=r"would take 72.0 TB.*sample_size="):
        wc.KMedoids().fit(np.zeros((3_000_000, 1)))


@pytest.mark.parametrize("sample_size", [None, 200])
def test_threads_memory_and_scale_change_nothing(rng, sample_size):
    X, model = rng.normal(size=(1200, 5)), wc.KMedoids(7, sample_size=sample_size, random_state=3)
    expected = vars(model.set_params(n_jobs=3).fit(X)).copy()
    for scale in (1, 2.0**-14, 2.0**14):
        model.set_params(n_jobs=1, memory=20_000).fit(X * scale)
        np.testing.assert_array_equal(model.labels_, expected["labels_"])
        assert (model.inertia_ / scale, model.n_iter_) == (
            expected["inertia_"],
            expected["n_iter_"],
        )


def test_too_few_distinct_samples_give_valid_labels_and_one_warning(target):
    X = target.array(np.tile([[0.0], [1.0]], (10, 1)))
    with pytest.warns(ConvergenceWarning, match="Only 2 of the n_clusters=4") as caught:
        model = wc.KMedoids(4, random_state=0, **target.options).fit(X)
    assert len(caught) == 1
    assert model.inertia_ == 0
    np.testing.assert_array_equal(target.host(model.labels_), target.host(model.predict(X)))


@pytest.mark.parametrize(
    ("options", "weights", "message"),
    [
        ({"n_clusters": 5}, None, "n_clusters=5.*n_samples=4"),
        ({"sample_size": 2}, None, "sample_size must be an integer of at least 3"),
        ({"latlon": True}, None, "metric='dtw' only"),
        ({}, [1, 0, 0, 0], "1 samples of positive weight"),
        ({}, [1, 1], "4 samples"),
    ],
)
def test_bad_options_are_refused(options, weights, message):
    with pytest.raises(ValueError, match=message):
        wc.KMedoids(**{"n_clusters": 2, **options}).fit(np.eye(4), sample_weight=weights)


@pytest.mark.parametrize("weight", [2.0**1000, 2.0**-1070])
def test_the_size_of_the_weights_changes_only_the_inertia(rng, weight):
    X = rng.normal(size=(40, 2)) * 1e9 ** np.sign(np.log(weight))
    plain = wc.KMedoids(3, random_state=0).fit(X)
    heavy = wc.KMedoids(3, random_state=0).fit(X, sample_weight=np.full(40, weight))
    assert heavy.medoid_indices_.tolist() == plain.medoid_indices_.tolist()
    assert heavy.inertia_ == plain.inertia_ * weight
