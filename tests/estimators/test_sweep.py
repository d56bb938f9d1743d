import numpy as np
import pytest
from sklearn import cluster
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

import warpcluster as wc
from tests.support import reference
from warpcluster.algorithms import samples
from warpcluster.api.silhouette import typical_members
from warpcluster.backends.select import Placement
from warpcluster.data.metrics import Metric

KS = [4, 2, 3]


@pytest.fixture
def blobs(rng):
    return 0.3 * rng.normal(size=(60, 3)) + 5 * np.eye(3)[np.arange(60) % 3]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("KMeans", {"n_init": 2, "random_state": 0}),
        ("KMeans", {"n_init": 2, "random_state": 0, "metric": "cosine"}),
        ("KMedoids", {"random_state": 0, "metric": "manhattan"}),
        ("KMedoids", {"random_state": 0, "sample_size": 20}),
        ("AgglomerativeClustering", {}),
    ],
)
def test_each_k_is_as_if_fitted_and_scored_alone(target, blobs, name, options):
    X, estimator = target.array(blobs), getattr(wc, name)(**options, **target.options)
    sweep = wc.sweep_k(estimator, X, KS)
    assert not hasattr(estimator, "labels_")
    assert (sweep.ks, sweep.best_k, sweep.best_model) == (KS, 3, sweep.models[2])
    for k, model, inertia, score in zip(
        KS, sweep.models, sweep.inertia, sweep.silhouette, strict=True
    ):
        alone = clone(estimator).set_params(n_clusters=k).fit(X)
        labels, metric = target.host(alone.labels_), options.get("metric", "euclidean")
        np.testing.assert_array_equal(target.host(model.labels_), labels)
        assert score == pytest.approx(wc.silhouette_score(blobs, labels, metric=metric))
        to_medoids = typical_members(blobs, labels, Metric(metric), Placement())[1]
        assert inertia == pytest.approx(getattr(alone, "inertia_", to_medoids.sum()))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("DTWKMeans", {"n_init": 1, "random_state": 0}),
        ("KMedoids", {"metric": "dtw", "random_state": 0}),
        ("AgglomerativeClustering", {"metric": "dtw"}),
    ],
)
def test_dtw_distances_are_computed_once_with_the_estimators_options(
    rng, monkeypatch, name, options
):
    X, dtw = reference.ragged(rng, 25, 6, 12, channels=2), {"window": 1, "latlon": True}
    calls, compute = [], samples.condensed_distances
    monkeypatch.setattr(samples, "condensed_distances", lambda *a: calls.append(a) or compute(*a))
    monkeypatch.delattr(samples, "cross_distances")
    sweep = wc.sweep_k(getattr(wc, name)(**options, **dtw), X, KS)
    assert len(calls) == 1
    scores = [wc.silhouette_score(X, m.labels_, metric="dtw", **dtw) for m in sweep.models]
    np.testing.assert_allclose(sweep.silhouette, scores)


def test_a_pipeline_is_scored_on_what_its_last_step_sees(blobs):
    X, last = blobs * [1000, 1, 1], wc.KMedoids(random_state=0)
    sweep = wc.sweep_k(make_pipeline(wc.ZScore(), last), X, KS)
    expected = wc.sweep_k(last, wc.zscore(X), KS)
    np.testing.assert_allclose(sweep.silhouette, expected.silhouette)
    np.testing.assert_array_equal(sweep.best_model.predict(X), expected.best_model.labels_)


def test_every_k_is_scored_on_the_same_sample(blobs):
    sweep = wc.sweep_k(wc.AgglomerativeClustering(), blobs, KS, sample_size=30, random_state=5)
    scores = [
        wc.silhouette_score(blobs, model.labels_, sample_size=30, random_state=5)
        for model in sweep.models
    ]
    np.testing.assert_allclose(sweep.silhouette, scores)
    whole = wc.sweep_k(wc.AgglomerativeClustering(), blobs, KS)
    np.testing.assert_allclose(sweep.inertia, whole.inertia, rtol=0.3)


def test_one_cluster_and_n_clusters_have_no_silhouette(blobs):
    sweep = wc.sweep_k(wc.AgglomerativeClustering(), blobs, [1, 2, 60])
    assert np.isnan(sweep.silhouette).tolist() == [True, False, True]
    assert (sweep.best_k, sweep.inertia[2]) == (2, 0)
    with pytest.raises(ValueError, match="No k has a silhouette"):
        _ = wc.sweep_k(wc.KMedoids(), blobs, [1]).best_k


@pytest.mark.parametrize(
    ("options", "ks", "message"),
    [
        ({}, [], "ks must hold"),
        ({}, 5, "ks must hold"),
        ({}, [2, 61], "n_clusters=61.*n_samples=60"),
        ({"n_clusters": None, "distance_threshold": 1}, [2], "Exactly one"),
    ],
)
def test_bad_input_is_refused(blobs, options, ks, message):
    with pytest.raises(ValueError, match=message):
        wc.sweep_k(wc.AgglomerativeClustering(**options), blobs, ks)


def test_another_librarys_estimator_is_refused(blobs):
    with pytest.raises(TypeError, match="of warpcluster"):
        wc.sweep_k(cluster.KMeans(), blobs, KS)
