import numpy as np
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose
from scipy.cluster import hierarchy

import warpcluster as wc
from warpcluster.plot.groups import colors

X, _ = wc.datasets.normal_clouds(30, 3, random_state=0)


def leaves(ax):
    return [label.get_text() for label in ax.get_xticklabels()]


@pytest.mark.parametrize("method", ["single", "ward", "centroid"])
@pytest.mark.parametrize("max_leaves", [60, 7])
def test_the_layout_is_scipys(method, max_leaves):
    Z = hierarchy.linkage(X, method)
    theirs = hierarchy.dendrogram(Z, p=max_leaves, truncate_mode="lastp", no_plot=True)
    _, ax = pyplot.subplots()
    assert wc.plot.dendrogram(Z, max_leaves=max_leaves, ax=ax) is ax
    assert leaves(ax) == theirs["ivl"]
    links = np.stack([(np.array(theirs["icoord"]) - 5) / 10, theirs["dcoord"]], axis=2)
    ours = np.array(ax.collections[0].get_segments())
    assert_allclose(sorted(ours.tolist()), sorted(links.tolist()))
    assert not ax.lines


@pytest.mark.parametrize("k", [2, 5, 30])
def test_the_cut_is_marked_and_leaves_have_their_clusters_colour(target, k):
    model = wc.AgglomerativeClustering(k, **target.options).fit(target.array(X))
    ax = wc.plot.dendrogram(model, ids=[f"{i:03}" for i in range(30)])
    labels = target.host(model.labels_)[[int(leaf) for leaf in leaves(ax)]]
    assert_allclose(ax.collections[1].get_facecolor()[:, :3], colors(labels))
    level = ax.lines[0].get_ydata()[0]
    assert np.sum(model.linkage_matrix_[:, 2] > level) == k - 1
    grey = np.ptp(ax.collections[0].get_colors()[:, :3], axis=1) == 0
    assert grey[30 - k :].all()


def test_a_cut_by_height_is_drawn_at_that_height():
    model = wc.AgglomerativeClustering(None, distance_threshold=8).fit(X)
    for ax in wc.plot.dendrogram(model), wc.plot.dendrogram(model.linkage_matrix_, height=8):
        assert ax.lines[0].get_ydata()[0] == 8
        assert ax.get_legend().get_texts()[0].get_text() == "3 clusters"


def test_a_deep_tree_is_truncated():
    n = 100_000
    steps = np.arange(1, n)
    Z = np.column_stack([np.append(0, steps[:-1] + n - 1), steps, steps, steps + 1])
    ax = wc.plot.dendrogram(Z, n_clusters=2, max_leaves=3)
    assert leaves(ax) == ["(99,998)", "99998", "99999"]


def test_bad_input_is_refused():
    with pytest.raises(ValueError, match="2 ids, but the tree has 30 leaves"):
        wc.plot.dendrogram(hierarchy.linkage(X), ids="ab")
    with pytest.raises(ValueError, match="n_clusters"):
        wc.plot.dendrogram(hierarchy.linkage(X), n_clusters=0)
    with pytest.raises(ValueError, match="shape"):
        wc.plot.dendrogram(X)
    with pytest.raises(TypeError, match="KMeans has no tree"):
        wc.plot.dendrogram(wc.KMeans(2).fit(X))
