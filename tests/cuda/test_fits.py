"""Whole calls on a GPU: how often they wait, what they upload, and how they recover."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import warpcluster as wc
from tests.cuda.standin import gpu
from tests.support import reference

pytestmark = pytest.mark.only("cuda-emulated")


def traffic(call):
    with gpu.watch():
        call()
        return np.array([gpu.waits, gpu.uploaded])


def test_a_dba_step_waits_once_and_leaves_the_data_on_the_device(target, rng):
    X = rng.normal(size=(40, 200)).cumsum(axis=1)
    few, more = (
        traffic(lambda steps=steps: wc.dba(X, init=X[0], max_iter=steps, tol=0, device="cuda"))
        for steps in (2, 6)
    )
    waits, uploaded = (more - few) / 4
    assert waits == 1
    assert uploaded < X.nbytes / 4


@pytest.mark.parametrize("d", [2, 20])
@pytest.mark.parametrize("n_init", [1, 3])
def test_a_kmeans_step_waits_once_and_leaves_the_data_on_the_device(target, rng, d, n_init):
    X, weights = rng.normal(size=(2000, d)), rng.random(2000)

    def fit(steps):
        model = wc.KMeans(6, n_init=n_init, max_iter=steps, tol=0, random_state=0, device="cuda")
        assert model.fit(X, sample_weight=weights).n_iter_ == steps

    waits, uploaded = (traffic(lambda: fit(6)) - traffic(lambda: fit(2))) / 4
    assert waits == 1
    assert uploaded < X.nbytes / 10


@pytest.mark.parametrize("dba_init", ["previous", "longest"])
def test_dtw_kmeans_waits_once_for_each_assignment_and_dba_step(target, rng, dba_init):
    X = reference.ragged(rng, 120, 10, 30)

    def fit(steps):
        options = {"dba_init": dba_init, "dba_max_iter": 2, "tol": 0, "device": "cuda"}
        assert wc.DTWKMeans(4, init=X[:4], max_iter=steps, **options).fit(X).n_iter_ == steps

    waits = (traffic(lambda: fit(4)) - traffic(lambda: fit(2)))[0] / 2
    assert 1 <= waits <= 1 + 2


@pytest.mark.parametrize(
    "call",
    [
        lambda X: wc.dtw_cdist(X, X[:3], device="cuda"),
        lambda X: wc.dba(X, init=X[0], max_iter=3, device="cuda"),
        lambda X: wc.KMeans(3, init=X[:3], max_iter=3, device="cuda").fit(X).cluster_centers_,
        lambda X: wc.DTWKMeans(3, init=list(X[:3]), max_iter=2, device="cuda").fit(X).inertia_,
    ],
    ids=["dtw_cdist", "dba", "KMeans", "DTWKMeans"],
)
def test_running_out_of_memory_within_any_primitive_changes_no_result(target, rng, call):
    X = rng.normal(size=(150, 6))
    expected = call(X)
    for allocations in range(25):
        with gpu.watch(fail_after=allocations):
            assert_array_equal(call(X), expected)


def test_the_portable_backend_runs_on_cupy_arrays(target, rng):
    X = rng.normal(size=(20, 6))
    for model in (wc.KMeans, wc.DTWKMeans, wc.KMedoids):
        on_cupy = model(3, random_state=0, backend="portable").fit(target.array(X))
        assert_array_equal(target.host(on_cupy.labels_), model(3, random_state=0).fit(X).labels_)
