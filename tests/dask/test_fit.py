import os
import pickle
import signal

import dask.array as da
import dask.bag as db
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import warpcluster as wc
from tests.support import reference
from warpcluster.blocks.dask import DaskBlocks


def assert_same_fit(found, expected):
    assert_array_equal(found.labels_.compute(), expected.labels_)
    for a, b in zip(found.cluster_centers_, expected.cluster_centers_, strict=True):
        assert_allclose(a, b, rtol=0, atol=1e-10)
    assert found.inertia_ == pytest.approx(expected.inertia_, rel=1e-12)
    assert found.n_iter_ == expected.n_iter_


@pytest.mark.parametrize("init", ["k-means++", "random", "random-partition", np.eye(4, 5)])
def test_vectors_give_the_single_process_result(client, rng, init):
    X, weights = rng.normal(size=(900, 5)), rng.random(900)
    chunked = da.from_array(X, chunks=((300, 0, 1, 450, 149), 2))
    model = wc.KMeans(4, init=init, max_iter=8, keep_history=True, random_state=0)
    expected = clone(model).fit(X, sample_weight=weights)
    assert_same_fit(model.fit(chunked, sample_weight=da.from_array(weights)), expected)
    assert_array_equal(model.history_.labels.compute(), expected.history_.labels)
    assert_array_equal(model.predict(chunked).compute(), expected.labels_)
    assert_allclose(model.transform(chunked).compute(), expected.transform(X))
    assert model.score(chunked) == pytest.approx(expected.score(X))


@pytest.mark.parametrize(
    "options", [{}, {"dba_init": "longest", "latlon": True, "window": 3}], ids=str
)
def test_a_bag_of_ragged_series_gives_the_single_process_result(client, rng, options):
    X = reference.ragged(rng, 90, 5, 15, channels=2)
    model = wc.DTWKMeans(3, n_init=2, max_iter=4, dba_max_iter=3, random_state=0, **options)
    assert_same_fit(clone(model).fit(db.from_sequence(X, npartitions=5)), model.fit(X))


def test_an_array_of_series_with_an_empty_cluster(client, rng):
    X = rng.normal(size=(60, 8)).cumsum(axis=1)
    model = wc.DTWKMeans(3, init=[X[0], X[1], X[0] + 1e3], max_iter=3, dba_max_iter=2)
    assert_same_fit(clone(model).fit(da.from_array(X, chunks=(25, 8))), model.fit(X))


def test_the_data_never_reaches_the_client(client, monkeypatch):
    X = da.random.default_rng(0).normal(size=(100_000, 8), chunks=(25_000, 8))
    received, gather = [], client.gather

    def counting_gather(futures):
        results = gather(futures)
        received.append(len(pickle.dumps(results)))
        return results

    monkeypatch.setattr(client, "gather", counting_gather)
    assert wc.KMeans(4, n_init=1, max_iter=3, random_state=0).fit(X).n_iter_ == 3
    assert 0 < sum(received) < X.nbytes / 100


@pytest.mark.filterwarnings("ignore:Running on a single-machine scheduler")
def test_labels_outlast_the_cluster(client, rng, tmp_path):
    X = rng.normal(size=(100, 2))
    model = wc.KMeans(3, n_init=1).fit(da.from_array(X, chunks=40))
    assert_array_equal(model.labels_.compute(scheduler="synchronous"), model.predict(X))
    wc.save(model, tmp_path / "model.npz")
    assert_array_equal(wc.load(tmp_path / "model.npz").labels_, model.predict(X))


def test_bad_partitions_are_named(client):
    with pytest.raises(ValueError, match="partition 1 of X has NaN in row 1, column 0"):
        wc.KMeans(1).fit(da.from_array(np.array([[1], [2], [3], [np.nan]]), chunks=2))
    with pytest.raises(ValueError, match=r"Partition 1 of X has 3 channel.*partition 0 has 2"):
        wc.DTWKMeans(1).fit(db.from_sequence([np.ones((4, 2)), np.ones((4, 3))], npartitions=2))
    with pytest.raises(TypeError, match="cannot be a Dask array"):
        wc.dba(da.ones((3, 4)))


@pytest.mark.parametrize("fatal_pass", [5, 17], ids=["while seeding", "while averaging"])
def test_a_killed_worker_changes_nothing(client, rng, monkeypatch, fatal_pass):
    X = db.from_sequence(reference.ragged(rng, 200, 5, 15), npartitions=4)
    model = wc.DTWKMeans(3, n_init=1, max_iter=4, dba_max_iter=3, random_state=0)
    client.wait_for_workers(2)
    expected, passes, run = clone(model).fit(X), [], DaskBlocks._run
    victim = min(client.run(os.getpid).values())

    def run_and_kill(self, calls):
        passes.append(calls)
        if len(passes) == fatal_pass:
            os.kill(victim, signal.SIGKILL)
        return run(self, calls)

    monkeypatch.setattr(DaskBlocks, "_run", run_and_kill)
    model.fit(X)
    assert len(passes) > fatal_pass
    assert_array_equal(model.labels_.compute(), expected.labels_.compute())
    assert_array_equal(np.vstack(model.cluster_centers_), np.vstack(expected.cluster_centers_))
    assert (model.inertia_, model.n_iter_) == (expected.inertia_, expected.n_iter_)
    client.wait_for_workers(2)
    assert victim not in client.run(os.getpid).values()
