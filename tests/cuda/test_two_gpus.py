"""Data may lie on any GPU, and any may compute, whichever is the current one."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import warpcluster as wc
from warpcluster.data.arrays import to_host

pytestmark = pytest.mark.only("cuda-emulated")
CALLS = {
    "dtw_pdist": lambda X, **on: wc.dtw_pdist(X, **on),
    "dtw_cdist": lambda X, **on: wc.dtw_cdist(X, X[:3], **on),
    "dtw_paired": lambda X, **on: wc.dtw_paired(X, X[::-1], **on),
    "dtw_path": lambda X, **on: wc.dtw_path(X[0], X[1], **on)[0],
    "dba": lambda X, **on: wc.dba(X, **on),
    "KMeans": lambda X, **on: wc.KMeans(3, random_state=0, **on).fit(X).transform(X),
    "DTWKMeans": lambda X, **on: wc.DTWKMeans(3, random_state=0, **on).fit(X).predict(X),
    "kmeans_batch": lambda X, **on: wc.kmeans_batch(X[None], 3, random_state=0, **on).labels,
    "KMedoids": lambda X, **on: wc.KMedoids(3, random_state=0, **on).fit(X).predict(X),
    "agglomerative": lambda X, **on: wc.AgglomerativeClustering(3, **on).fit_predict(X),
    "silhouette": lambda X, **on: wc.silhouette_samples(X, np.arange(len(X)) % 3, **on),
    "zscore": lambda X, **on: wc.zscore(X, **on),
}


@pytest.mark.parametrize("name", CALLS)
def test_any_gpu_can_hold_the_data_and_any_can_compute(target, rng, name):
    call, X = CALLS[name], rng.normal(size=(40, 6))
    expected = to_host(call(target.array(X)))
    assert_array_equal(call(X, device="cuda:1"), expected)
    for home, device in [(0, "cuda:1"), (1, None), (1, "cuda:0")]:
        result = call(target.xp.asarray(X, device=target.xp.cuda.Device(home)), device=device)
        assert result.device.id == home
        assert_array_equal(result.get(), expected)
