import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.pipeline import make_pipeline

import warpcluster as wc
from warpcluster.plot.groups import colors

X, LABELS = wc.datasets.normal_clouds(60, 3, random_state=0)
TRACKS, FAMILIES = wc.datasets.storm_tracks(15, random_state=0)


def points(ax, layer):
    return np.asarray(ax.collections[layer].get_offsets())


def lines(ax, layer):
    return ax.collections[layer].get_segments()


def assert_coloured_by(ax, labels):
    rows = [np.flatnonzero((point == X).all(axis=1))[0] for point in points(ax, 0)]
    assert sorted(rows) == list(range(len(X)))
    assert_allclose(ax.collections[0].get_facecolor()[:, :3], colors(labels[rows]))


def test_points_have_their_clusters_colour_and_centres_are_marked(target):
    model = wc.KMeans(3, random_state=0, **target.options).fit(target.array(X))
    _, ax = pyplot.subplots()
    assert wc.plot.clusters(model, target.array(X), ax=ax) is ax
    assert_coloured_by(ax, target.host(model.labels_))
    assert_allclose(points(ax, 1), target.host(model.cluster_centers_))
    assert [text.get_text() for text in ax.texts] == ["0", "1", "2"]


def test_many_columns_are_projected_or_picked(rng):
    tilt = np.linalg.qr(rng.normal(size=(4, 2)))[0].T
    frame = pd.DataFrame(X @ tilt + 100, columns=list("abcd"))
    ax = wc.plot.clusters(LABELS, frame, centers=frame.to_numpy()[:3])
    shown = points(ax, 1)
    assert_allclose(np.hypot(*np.diff(shown, axis=0).T), np.hypot(*np.diff(X[:3], axis=0).T))
    ax = wc.plot.clusters(LABELS, frame, columns=["d", 1])
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("d", "b")
    assert_array_equal(np.sort(points(ax, 0), axis=0), np.sort(frame[["d", "b"]], axis=0))


@pytest.mark.parametrize("shape", [(1, 1), (1, 5), (4, 1), (4, 2), (4, 3), (4, 1, 1), (1, 1, 2)])
def test_tiny_and_constant_data_is_in_view(shape):
    for ax in np.ravel(wc.plot.clusters(np.zeros(shape[0], int), np.ones(shape))):
        (left, right), shown = ax.get_xlim(), points(ax, -1)
        assert len(shown) == shape[0]
        assert np.all((left < shown[:, 0]) & (shown[:, 0] < right))


def test_series_get_a_panel_for_each_channel(target):
    given = target.series(TRACKS)
    axes = wc.plot.clusters(target.array(FAMILIES), given, centers=given[:5], names=["a", "b"])
    assert [ax.get_ylabel() for ax in axes] == ["a", "b"]
    for channel, ax in enumerate(axes):
        assert len(lines(ax, 0)) == len(TRACKS)
        assert_array_equal(lines(ax, 1)[3][:, 1], TRACKS[3][:, channel])


@pytest.mark.parametrize("turn", [0, 190, 230])
def test_no_track_is_torn_however_its_longitudes_are_written(turn):
    for west in 0, -180:
        tracks = [np.column_stack([t[:, 0], (t[:, 1] + turn - west) % 360 + west]) for t in TRACKS]
        drawn = np.vstack(lines(wc.plot.clusters(FAMILIES, tracks, kind="tracks"), 0))
        assert_allclose(np.ptp(drawn, axis=0)[::-1], np.ptp(np.vstack(TRACKS), axis=0))


def test_the_model_decides_the_kind():
    rows = np.array([track[:10, 0] for track in TRACKS])
    for model, data, x_name in [
        (wc.DTWKMeans(2, latlon=True), TRACKS, "longitude"),
        (wc.DTWKMeans(2), rows, "step"),
        (wc.KMedoids(2, metric="dtw"), rows, "step"),
        (wc.AgglomerativeClustering(2, metric="dtw"), rows, "step"),
        (wc.KMedoids(2), rows, "principal axis 1"),
    ]:
        assert wc.plot.clusters(model.fit(data), data).get_xlabel().startswith(x_name)


def test_data_and_centres_are_in_the_same_units():
    model = make_pipeline(wc.ZScore(), wc.KMeans(3, random_state=0)).fit(X)
    means = [X[model[-1].labels_ == label].mean(axis=0) for label in range(3)]
    assert_allclose(points(wc.plot.clusters(model, X), 1), means)
    assert_allclose(points(wc.plot.clusters(model, X, centers=X[:3]), 1), X[:3])
    for last in wc.DTWKMeans(2), wc.AgglomerativeClustering(metric="dtw"):
        model = make_pipeline(wc.ZScore(per="series"), last).fit(TRACKS)
        assert wc.plot.clusters(model, TRACKS)[1].get_ylim()[1] < 5
    model = wc.KMeans(3, metric="cosine").fit(X)
    assert_allclose(np.hypot(*points(wc.plot.clusters(model, X), 0).T), 1)


def test_a_sample_of_large_data_has_even_the_smallest_cluster(rng):
    labels = (np.arange(200_000) == 123).astype(int)
    ax = wc.plot.clusters(labels, rng.normal(size=(len(labels), 2)) + 50 * labels[:, None])
    assert points(ax, 0).max() > 40
    assert ax.get_title("right") == "20,000 of 200,000 points shown"


def test_a_long_series_is_thinned_but_keeps_its_spike():
    series = (np.arange(100_003) == 54_321).astype(float)
    (line,) = lines(wc.plot.clusters([0], [series]), 0)
    assert len(line) < 2100
    assert [54_321, 1] in line.tolist()


def test_many_clusters_of_series_get_a_panel_each(rng):
    series, labels = rng.normal(size=(18, 6, 1)), np.arange(18) % 9
    axes = wc.plot.clusters(labels, series, centers=series[:9] * 3)
    assert [len(lines(ax, 0)) for ax in axes] == [2] * 9
    assert len({ax.get_ylim() for ax in axes}) == 1
    assert len(lines(wc.plot.clusters(labels, series, split=False), 0)) == 18


def test_a_cluster_keeps_its_colour_when_another_is_empty():
    labels = LABELS * 2
    assert_coloured_by(wc.plot.clusters(labels, X), labels)
    assert_coloured_by(wc.plot.clusters(labels, X, centers=X[:6]), labels)


def test_history_shows_the_steps_asked_for(target):
    start = target.array(X[LABELS == 0][:3])
    model = wc.KMeans(3, init=start, keep_history=True, **target.options).fit(target.array(X))
    axes = wc.plot.history(model, target.array(X), steps=[0, -1])
    for ax, step in zip(axes, [0, model.n_iter_], strict=True):
        assert ax.get_title("left").startswith(f"step {step}:")
        assert_coloured_by(ax, target.host(model.history_.labels[step, :]))
        assert_allclose(points(ax, 1), target.host(model.history_.centers[step, ...]))


@pytest.mark.parametrize("updates", [1, 7, 8, 30])
def test_history_by_default_runs_from_the_start_to_the_end(rng, updates):
    data = np.sort(rng.random((2000, 1)), axis=0)
    model = wc.KMeans(9, init=data[:9], max_iter=updates, tol=0, keep_history=True).fit(data)
    titles = [ax.get_title("left") for ax in wc.plot.history(model, data)]
    steps = [int(title.split()[1].rstrip(":")) for title in titles]
    assert (steps[0], steps[-1], len(set(steps))) == (0, updates, min(updates + 1, 8))


def test_history_of_series_has_a_row_for_each_channel():
    model = wc.DTWKMeans(3, keep_history=True, random_state=0).fit(TRACKS)
    axes = wc.plot.history(model, TRACKS, steps=[0, 1]).reshape(2, 2)
    assert_array_equal(lines(axes[1, 0], 1)[2][:, 1], model.history_.centers[0][2][:, 1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": LABELS[1:]}, r"shape \(59,\), but there are 60 samples"),
        ({"centers": X[:2]}, "2 centres, but 3 labels"),
        ({"centers": np.eye(3)}, "centres have 3 columns"),
        ({"kind": "map"}, "kind must be one of"),
        ({"kind": "tracks"}, "Tracks need 2 channels"),
        ({"names": ["a"]}, "1 names"),
        ({"columns": [2]}, "positions from 0 to 1"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        wc.plot.clusters(**{"model": LABELS, "X": X} | options)
    assert not pyplot.get_fignums()


def test_what_a_model_lacks_is_named():
    with pytest.raises(TypeError, match="X comes second"):
        wc.plot.clusters(X, LABELS)
    with pytest.raises(ValueError, match="call fit first"):
        wc.plot.clusters(wc.KMeans(3), X)
    with pytest.raises(ValueError, match="keep_history=True"):
        wc.plot.history(wc.KMeans(3).fit(X), X)
    model = wc.KMeans(3, keep_history=True).fit(X)
    with pytest.raises(ValueError, match=f"holds steps 0 to {model.n_iter_}"):
        wc.plot.history(model, X, steps=[99])
    with pytest.raises(ValueError, match=r"2 panel\(s\), but ax holds 1"):
        wc.plot.history(model, X, steps=[0, -1], ax=pyplot.gca())
