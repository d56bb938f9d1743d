import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import warpcluster as wc

SIZES = [40, 7, 33, 130, 40]


@pytest.mark.parametrize("start", ["centers", "labels"])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_each_problem_ends_as_it_would_alone(target, rng, start, metric):
    X, weights = [rng.normal(size=(n, 3)) for n in SIZES], [rng.random(n) for n in SIZES]
    init = [x[:3] if start == "centers" else np.arange(len(x)) % 3 for x in X]
    options = {"metric": metric, "keep_history": True}
    found = wc.kmeans_batch(
        target.series(X), 3, init=init, sample_weight=weights, **options, **target.options
    )
    predicted = found.predict(target.series(X))
    for at, x in enumerate(X):
        alone = wc.KMeans(3, init=init[at], **options).fit(x, sample_weight=weights[at])
        assert_array_equal(target.host(found.labels[at]), alone.labels_)
        assert_array_equal(target.host(predicted[at]), alone.labels_)
        assert_allclose(target.host(found.centers)[at], alone.cluster_centers_)
        assert target.host(found.inertia)[at] == pytest.approx(alone.inertia_)
        assert target.host(found.n_iter)[at] == alone.n_iter_
        assert_array_equal(target.host(found.history[at].labels), alone.history_.labels)
        assert_allclose(found.history[at].inertia, alone.history_.inertia)
    assert len(set(target.host(found.n_iter))) > 1


@pytest.mark.parametrize("init", ["k-means++", "random", "random-partition"])
def test_restarts_find_each_problems_own_clusters(target, rng, init, dtype):
    means = rng.normal(size=(4, 1, 2)) * 50 + [[0, 0], [9, 0], [0, 9]]
    X = [
        (means[at, np.arange(n) % 3] + rng.normal(scale=0.1, size=(n, 2))).astype(dtype)
        for at, n in enumerate([33, 60, 45, 9])
    ]
    found = wc.kmeans_batch(target.series(X), 3, init=init, random_state=0, **target.options)
    gaps = np.linalg.norm(target.host(found.centers)[:, :, None] - means[:, None], axis=3)
    assert gaps.min(axis=1).max() < 0.3
    assert target.host(found.centers).dtype == dtype


def test_product_quantisation(target, rng):
    vectors = rng.normal(size=(200, 12))
    parts = target.array(vectors.reshape(200, 4, 3).swapaxes(0, 1))
    found = wc.kmeans_batch(parts, 5, n_init=1, max_iter=3, random_state=0, **target.options)
    assert target.host(found.labels).shape == (4, 200)
    assert_array_equal(target.host(found.predict(parts)), target.host(found.labels))
    assert_array_equal(
        target.host(found.predict(target.array(vectors))), target.host(found.labels).T
    )
    assert_array_equal(found.predict(vectors.tolist()), target.host(found.labels).T)
    with pytest.raises(ValueError, match="11 features, but 4 problems of 3 make 12"):
        found.predict(vectors[:, :11])
    with pytest.raises(ValueError, match="X holds 2 problems, but 4 were fitted"):
        found.predict(parts[:2, ...])


def test_threads_budgets_and_groups(rng, monkeypatch):
    X = rng.normal(size=(300, 200, 4))
    plain = wc.kmeans_batch(X, 3, n_init=2, random_state=0)
    for options in ({"n_jobs": 1}, {"n_jobs": 200}, {"memory": 1}):
        assert_array_equal(
            wc.kmeans_batch(X, 3, n_init=2, random_state=0, **options).centers, plain.centers
        )
    shared = wc.kmeans_batch(X, 3, init=X[0, :3])
    monkeypatch.setattr("warpcluster.api.problems._GROUP_SAMPLES", 1 << 14)
    assert_array_equal(wc.kmeans_batch(X, 3, init=X[0, :3]).labels, shared.labels)


def test_one_warning_names_a_problem_of_too_few_distinct_samples(rng):
    with pytest.warns(UserWarning, match="Only 1 of .* in problem 1") as caught:
        wc.kmeans_batch([rng.random((9, 2)), np.ones((5, 2)), np.ones((6, 2))], 2)
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (np.eye(4), {}, r"got shape \(4, 4\)"),
        ([], {}, "no problems"),
        ([np.eye(4), np.eye(3)], {}, r"X\[1\] has \(3, 3\)"),
        ([np.eye(4), np.eye(2, 4)], {}, "In problem 1: n_clusters=3 .*n_samples=2"),
        ([np.eye(4), np.full((4, 4), np.nan)], {}, r"X\[1\] has NaN in row 0"),
        ([np.eye(4), np.eye(4) * 1e-200], {}, "vanishes"),
        ([np.eye(4)] * 2, {"sample_weight": np.ones((3, 4))}, "3 rows, but X holds 2"),
        ([np.eye(4)] * 2, {"sample_weight": np.ones((2, 3))}, "In problem 0: sample_weight"),
        ([np.eye(4)] * 2, {"init": np.ones((2, 2, 4))}, r"centres of shape \(2, 3, 4\)"),
        ([np.eye(4)] * 3, {"init": np.ones((3, 4), int)}, "labels or centres"),
    ],
)
def test_bad_input_is_named(X, options, message):
    with pytest.raises(ValueError, match=message):
        wc.kmeans_batch(X, 3, **options)
