import numpy as np
import pytest
from scipy.spatial.distance import squareform
from sklearn import metrics

import warpcluster as wc
from tests.support import reference
from tests.support.memory import peak_bytes
from tests.support.trees import scipy_distances
from warpcluster.api.silhouette import typical_members
from warpcluster.backends.select import Placement
from warpcluster.data.metrics import Metric


def expected_scores(condensed, labels):
    return metrics.silhouette_samples(squareform(condensed), labels, metric="precomputed")


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "manhattan", "cosine"])
def test_scikit_learns_scores(target, rng, dtype, metric):
    X, labels = rng.normal(size=(150, 5)).astype(dtype), rng.integers(4, size=150)
    labels[7] = 9
    found = wc.silhouette_samples(
        target.array(X), target.array(labels), metric=metric, **target.options
    )
    expected = expected_scores(scipy_distances(X, metric), labels)
    np.testing.assert_allclose(target.host(found), expected, atol=100 * np.finfo(dtype).eps)
    assert target.host(found)[7] == 0


def test_precomputed_distances_and_labels_of_any_kind(target, rng):
    condensed, labels = rng.uniform(1, 2, 70 * 69 // 2), rng.choice(["a", "b", "007"], 70)
    for D in (condensed, squareform(condensed)):
        score = wc.silhouette_score(target.array(D), labels, metric="precomputed", **target.options)
        assert score == pytest.approx(expected_scores(condensed, labels).mean(), abs=1e-14)


def test_dtw_with_its_options_whether_or_not_the_distances_are_kept(target, rng):
    X, labels = reference.ragged(rng, 14, 4, 9, channels=2), np.arange(14) % 3
    distances = [reference.distance(a, b, 1) for i, a in enumerate(X) for b in X[i + 1 :]]
    kept, recomputed = (
        wc.silhouette_samples(
            target.series(X), labels, metric="dtw", window=1, memory=memory, **target.options
        )
        for memory in (None, 700)
    )
    np.testing.assert_allclose(target.host(kept), expected_scores(distances, labels), atol=1e-12)
    np.testing.assert_array_equal(target.host(kept), target.host(recomputed))


@pytest.mark.parametrize("d", [9, 400])
def test_threads_and_memory_change_no_bit(target, rng, d):
    n = 2500 if target.name == "numpy" else 130
    X, labels = target.array(rng.normal(size=(n, d))), rng.integers(30, size=n)
    a, b = (
        target.host(wc.silhouette_samples(X, labels, **limits, **target.options))
        for limits in ({"n_jobs": 3}, {"n_jobs": 1, "memory": 50_000})
    )
    np.testing.assert_array_equal(a, b)


def test_identical_samples_score_zero():
    assert wc.silhouette_score(np.ones((6, 2)), [0, 0, 0, 1, 1, 1]) == 0


def test_a_sample_is_scored_by_itself(target, rng):
    X, labels = rng.normal(size=(200, 2)), rng.integers(3, size=200)
    options = {"sample_size": 40, "random_state": 1, **target.options}
    scores = target.host(wc.silhouette_samples(target.array(X), labels, **options))
    drawn = ~np.isnan(scores)
    assert drawn.sum() == 40
    np.testing.assert_allclose(scores[drawn], metrics.silhouette_samples(X[drawn], labels[drawn]))
    score = wc.silhouette_score(target.array(X), labels, **options)
    assert score == pytest.approx(scores[drawn].mean())


def test_no_matrix_is_held(rng):
    X, labels = rng.normal(size=(6000, 8)), rng.integers(5, size=6000)
    assert peak_bytes(lambda: wc.silhouette_score(X, labels)) < 10 * X.nbytes


def test_typical_members(target, rng):
    X, labels = rng.normal(size=(90, 3)), np.append(rng.integers(3, size=89), 3)
    D = squareform(scipy_distances(X, "manhattan"))
    medoids, distances = typical_members(
        target.array(X), labels, Metric("manhattan"), Placement(**target.options)
    )
    own_sums = (D * (labels == labels[:, None])).sum(axis=1)
    assert list(medoids) == [np.where(labels == c, own_sums, np.inf).argmin() for c in range(4)]
    np.testing.assert_allclose(distances, D[np.arange(90), medoids[labels]])


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ([0, 0, 0, 0], {}, "the 4 samples are in 1"),
        ([0, 1, 2, 3], {}, "the 4 samples are in 4"),
        ([0, 1, 1], {}, r"\(3,\), but there are 4"),
        ([0, 1, np.nan, 1], {}, r"labels\[2\] is missing"),
        (["a", None, "b", "b"], {}, r"labels\[1\] is missing"),
        ([0, 0, 1, 1], {"sample_size": 1}, "sample_size"),
        ([0, 0, 1, 1], {"window": 1}, "metric='dtw' only"),
    ],
)
def test_bad_input_is_refused(labels, options, message):
    with pytest.raises(ValueError, match=message):
        wc.silhouette_score(np.eye(4), labels, **options)
