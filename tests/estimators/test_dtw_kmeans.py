import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import cross_val_score

import warpcluster as wc
from tests.support import reference
from tests.support.typhoons import read_typhoons
from warpcluster.algorithms.dtw_geometry import DTWGeometry

PUBLISHED = {"cost": "euclidean", "dba_init": "longest", "dba_max_iter": 10, "tol": 0}
CENTER_0_STARTS = [
    (14.542635658915, 133.41240310078),
    (14.790774907749, 140.68560885609),
    (17.001976284585, 130.03320158103),
    (17.407272727273, 125.70545454545),
    (19.70752688172, 124.77419354839),
]


def test_the_published_typhoon_result(target, dtype, data_dir):
    tracks, labels = read_typhoons(data_dir)
    model = wc.DTWKMeans(5, init=labels, **PUBLISHED, **target.options).fit(
        target.series(tracks, dtype)
    )
    centers = [target.host(center) for center in model.cluster_centers_]
    assert_array_equal(target.host(model.labels_), labels)
    assert_allclose(
        centers[0][:5], CENTER_0_STARTS, rtol=0, atol=1e-9 if dtype == np.float64 else 1e-4
    )
    assert [len(center) for center in centers] == [99, 94, 68, 97, 62]
    assert model.inertia_ == pytest.approx(136617.23, rel=1e-5)
    assert model.n_iter_ == 1


def test_a_rise_does_not_stop_a_fit_and_a_cycle_does(data_dir):
    tracks, rises, cycles = read_typhoons(data_dir)[0], 0, 0
    for seed in range(8):
        options = {"init": "random-partition", "n_init": 1, "keep_history": True, **PUBLISHED}
        history = wc.DTWKMeans(5, random_state=seed, **options).fit(tracks).history_
        *earlier, last = (labels.tobytes() for labels in history.labels)
        assert len(set(earlier)) == len(earlier)
        assert last in earlier
        rises += (np.diff(history.inertia[:-1]) > 0).any()
        cycles += last != earlier[-1]
    assert rises
    assert cycles


@pytest.mark.parametrize(
    "options",
    [{}, {"window": 1}, {"cost": "euclidean", "average": "series"}, {"dba_init": "longest"}],
    ids=str,
)
def test_each_step_is_the_definition(target, rng, options):
    X = reference.ragged(rng, 20, 4, 10, channels=2)
    dtw = {name: options[name] for name in ("window", "cost") if name in options}
    model = wc.DTWKMeans(
        3, init=X[:3], max_iter=3, dba_max_iter=2, tol=0, **options, **target.options
    )
    model.fit(target.series(X))

    def costs_to(centers):
        return np.array([[reference.align(c, x, **dtw)[1] for c in centers] for x in X])

    centers = X[:3]
    for _ in range(model.n_iter_):
        labels = costs_to(centers).argmin(axis=1)
        for c in range(3):
            members = [x for x, label in zip(X, labels, strict=True) if label == c]
            centers[c] = max(members, key=len) if "dba_init" in options else centers[c]
            for _ in range(2):
                centers[c] = reference.dba_step(centers[c], members, None, model.average, **dtw)
    for found, expected in zip(model.cluster_centers_, centers, strict=True):
        assert_allclose(target.host(found), expected, rtol=1e-10)
    assert model.inertia_ == pytest.approx(costs_to(centers).min(axis=1).sum())
    assert model.score(target.series(X)) == -model.inertia_
    expected = [[reference.distance(c, x, **dtw) for c in centers] for x in X]
    assert_allclose(target.host(model.transform(target.series(X))), expected, atol=1e-9)


def test_a_window_of_zero_is_k_means_from_the_seeding_on(rng):
    X = rng.normal(size=(120, 6)).cumsum(axis=1)
    series, vectors = (
        wc.DTWKMeans(4, window=0, random_state=3),
        wc.KMeans(4, tol=1e-5, random_state=3),
    )
    assert_array_equal(series.fit_predict(X), vectors.fit_predict(X))
    assert_allclose(series.transform(X), vectors.transform(X))


@pytest.mark.parametrize(
    "options",
    [{}, {"window": 2}, {"cost": "euclidean"}, {"dba_init": "longest"}, {"latlon": True}],
    ids=str,
)
def test_the_shortcuts_change_no_bit(rng, dtype, monkeypatch, options):
    X = [
        x.round() + dtype(3 * (i % 7))
        for i, x in enumerate(reference.ragged(rng, 500, 5, 14, 2, dtype))
    ]

    def fit():
        return wc.DTWKMeans(12, n_init=3, random_state=0, keep_history=True, **options).fit(X)

    quick = fit()
    monkeypatch.setattr(DTWGeometry, "shortcuts", False)
    full = fit()
    assert_array_equal(quick.history_.labels, full.history_.labels)
    assert_array_equal(quick.history_.inertia, full.history_.inertia)
    assert_array_equal(np.vstack(quick.cluster_centers_), np.vstack(full.cluster_centers_))


@pytest.mark.parametrize("init", ["k-means++", "random", "random-partition"])
def test_center_length(target, rng, init):
    X = target.series(reference.ragged(rng, 12, 3, 12))
    model = wc.DTWKMeans(
        3, init=init, n_init=1, max_iter=2, center_length=5, random_state=0, **target.options
    )
    assert [center.shape for center in model.fit(X).cluster_centers_] == [(5, 1)] * 3


def test_the_date_line_makes_no_difference(target, rng):
    east = [
        np.add(x, (10 * (i % 2), 179)) for i, x in enumerate(reference.ragged(rng, 16, 4, 9, 2))
    ]
    wrapped = [np.stack([x[:, 0], (x[:, 1] + 180) % 360 - 180], axis=1) for x in east]
    model = wc.DTWKMeans(
        2, latlon=True, n_init=1, center_length=6, random_state=0, **target.options
    )
    labels, inertia = target.host(model.fit_predict(target.series(east))), model.inertia_
    assert np.abs(target.host(model.cluster_centers_[0])[:, 1] - 179).max() < 10
    assert_array_equal(target.host(model.predict(target.series(wrapped))), labels)
    assert_array_equal(target.host(model.fit_predict(target.series(wrapped))), labels)
    assert model.inertia_ == pytest.approx(inertia)


def test_channels_are_checked_and_lengths_are_not(rng):
    model = wc.DTWKMeans(2).fit(rng.random((9, 5, 2)))
    assert model.predict([rng.random((1, 2)), rng.random((70, 2))]).shape == (2,)
    with pytest.raises(ValueError, match=r"X has 3 channel.*the model has 2"):
        model.predict(rng.random((9, 5, 3)))


def test_ragged_and_packed_series_pass_through_cross_validation(rng):
    X, model = reference.ragged(rng, 12, 3, 9), wc.DTWKMeans(2, random_state=0)
    assert_array_equal(
        cross_val_score(model, X, cv=2), cross_val_score(model, wc.as_series(X), cv=2)
    )


@pytest.mark.parametrize(
    "option", ["dba_init", "dba_max_iter", "average", "center_length", "window", "cost", "latlon"]
)
def test_bad_options_are_named(option):
    with pytest.raises(ValueError, match=f"{option} must be"):
        wc.DTWKMeans(2, **{option: -1}).fit(np.eye(3))


@pytest.mark.parametrize("init", ["k-means++", "random", "random-partition"])
@pytest.mark.parametrize("options", [{}, {"dba_init": "longest"}, {"average": "series"}], ids=str)
def test_short_centers_leave_no_cluster_empty(rng, init, options):
    """A noisy series is farther from its own resampled copy than from any fitted centre."""
    X = np.sin(np.linspace(0, 20, 60)) + rng.normal(scale=0.1, size=(30, 60))
    for seed in range(5):
        model = wc.DTWKMeans(8, init=init, center_length=5, n_init=1, random_state=seed, **options)
        assert len(set(model.fit_predict(X))) == 8
