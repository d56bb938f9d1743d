import numpy as np
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose, assert_array_equal

import warpcluster as wc


def test_each_cluster_has_a_band_of_its_sorted_silhouettes(target):
    scores, labels = [0.1, -0.5, 0.9, 0.3], [7, 2, 7, 7]
    _, ax = pyplot.subplots()
    assert wc.plot.silhouettes(target.array(scores), target.array(labels), ax=ax) is ax
    assert [label.get_text() for label in ax.get_yticklabels()] == ["2 (1)", "7 (3)"]
    lone, band = (path.vertices for path in ax.collections[0].get_paths())
    assert_array_equal(band[1:7:2, 0], [0.9, 0.3, 0.1])
    assert_allclose([np.ptp(lone[:, 1]), np.ptp(band[:, 1])], [1, 3])
    assert lone[:, 1].max() < band[:, 1].min()
    assert ax.get_xlim()[0] < -0.5
    assert ax.lines[0].get_xdata()[0] == pytest.approx(0.2)


def test_samples_that_were_not_drawn_are_left_out():
    ax = wc.plot.silhouettes([np.nan, 0.2, np.nan, 0.4], [0, 1, 1, 1])
    assert [label.get_text() for label in ax.get_yticklabels()] == ["0 (0)", "1 (2)"]
    assert ax.lines[0].get_xdata()[0] == pytest.approx(0.3)


def test_a_large_band_is_thinned_but_keeps_its_ends():
    ax = wc.plot.silhouettes(np.linspace(-1, 1, 100_000), np.zeros(100_000, int))
    band = ax.collections[0].get_paths()[0].vertices
    assert len(band) < 1000
    assert_allclose(np.ptp(band, axis=0), [2, 100_000])


def test_the_elbow_runs_in_order_of_k_and_marks_the_best():
    X, _ = wc.datasets.normal_clouds(60, 3, random_state=0)
    sweep = wc.sweep_k(wc.KMedoids(random_state=0), X, [4, 1, 3, 2])
    ax, order = wc.plot.elbow(sweep), [1, 3, 2, 0]
    assert_array_equal(ax.lines[0].get_data(), [[1, 2, 3, 4], sweep.inertia[order]])
    assert_array_equal(ax.figure.axes[1].lines[0].get_ydata(), sweep.silhouette[order])
    assert ax.lines[1].get_xdata()[0] == 3
    assert len(wc.plot.elbow(wc.sweep_k(wc.KMedoids(), X, [1])).lines) == 1


def test_bad_input_is_refused():
    with pytest.raises(ValueError, match="as silhouette_samples returns"):
        wc.plot.silhouettes(np.eye(3), [0, 1, 1])
    with pytest.raises(TypeError, match="result of sweep_k"):
        wc.plot.elbow([3, 2, 1])
    with pytest.raises(TypeError, match="ax must be Matplotlib axes"):
        wc.plot.silhouettes([0.5], [0], ax=pyplot.figure())
