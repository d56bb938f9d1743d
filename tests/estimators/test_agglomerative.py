import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform
from sklearn import cluster
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import warpcluster as wc
from tests.support import reference


@parametrize_with_checks([wc.AgglomerativeClustering()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("linkage", ["single", "complete", "average", "ward"])
@pytest.mark.parametrize(
    "cut", [{"n_clusters": 5}, {"n_clusters": None, "distance_threshold": 0.9}]
)
def test_scikit_learns_clusters(target, rng, linkage, cut):
    X = rng.normal(size=(60, 3))
    ours = wc.AgglomerativeClustering(linkage=linkage, **cut, **target.options)
    theirs = cluster.AgglomerativeClustering(linkage=linkage, **cut).fit(X)
    assert adjusted_rand_score(target.host(ours.fit_predict(target.array(X))), theirs.labels_) == 1
    assert ours.n_clusters_ == theirs.n_clusters_
    np.testing.assert_array_equal(ours.linkage_matrix_[:, :2], np.sort(theirs.children_))


def test_the_dtw_options_reach_the_tree(rng):
    X, options = reference.ragged(rng, 20, 8, 12, channels=2), {"window": 0, "cost": "euclidean"}
    model = wc.AgglomerativeClustering(3, linkage="average", metric="dtw", latlon=True, **options)
    tree = wc.linkage(wc.dtw_pdist(X, latlon=True, **options), "average")
    np.testing.assert_array_equal(model.fit(X).linkage_matrix_, tree)
    np.testing.assert_array_equal(model.labels_, wc.cut(tree, 3))


def test_feature_names_are_those_of_the_last_fit(rng):
    X = pd.DataFrame(rng.normal(size=(9, 2)), columns=["a", "b"])
    model = wc.AgglomerativeClustering().fit(X)
    assert list(model.feature_names_in_) == ["a", "b"]
    assert not hasattr(model.fit(pdist(X)), "feature_names_in_")


def test_saving_keeps_the_tree(rng, tmp_path):
    model = wc.AgglomerativeClustering(3).fit(rng.normal(size=(20, 2)))
    wc.save(model, tmp_path / "model.npz")
    loaded = wc.load(tmp_path / "model.npz")
    np.testing.assert_array_equal(loaded.linkage_matrix_, model.linkage_matrix_)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"distance_threshold": 1.0}, "Exactly one"),
        ({"n_clusters": None}, "Exactly one"),
        ({"n_clusters": None, "distance_threshold": -1}, "distance_threshold must be"),
        ({"n_clusters": 5}, "n_clusters=5.*n_samples=4"),
        ({"linkage": "mean"}, "linkage must be one of"),
        ({"window": 2}, "metric='dtw' only"),
        ({"metric": None}, "looks like distances"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        wc.AgglomerativeClustering(**{"metric": "euclidean", **options}).fit(squareform(np.ones(6)))
