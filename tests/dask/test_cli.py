"""--scheduler, against a cluster on this machine."""

import socket

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import warpcluster as wc
from tests.cli.conftest import points, run, tracks  # noqa: F401
from warpcluster.cli import scheduler


@pytest.fixture
def both(request, client):
    """Run a line alone and on the cluster, and check that the cluster had work to do."""
    from distributed import get_task_stream

    command = request.getfixturevalue("run")

    def both(line):
        alone = command(line)
        with get_task_stream(client) as stream:
            spread = command(line, "--scheduler", client.scheduler.address)
        assert len({task["worker"] for task in stream.data}) == 2
        return alone, spread

    return both


@pytest.mark.usefixtures("tracks", "points")
@pytest.mark.parametrize("source", ["tracks.csv --weights w", "points.csv", "x.npy", "xs.npy"])
def test_kmeans(both, rng, source):
    X = rng.normal(size=(40, 6, 2)) + np.arange(40)[:, None, None] % 3 * 9
    np.save("x.npy", X[:, 0])
    np.save("xs.npy", X)
    alone, spread = both(f"kmeans {source} -k 3 --init random --history --out result")
    assert_array_equal(spread.table.cluster, alone.table.cluster)
    assert_allclose(spread.table.distance, alone.table.distance, rtol=1e-9)
    assert_array_equal(wc.load("result/model.npz").labels_, alone.table.cluster)


def test_distances(both, request):
    expected = wc.dtw_pdist(request.getfixturevalue("tracks"))
    alone, spread = both("distances tracks.csv")
    assert spread.out == alone.out
    both("distances tracks.csv --format npy --out result")
    assert_array_equal(np.load("result/distances.npy"), expected)


@pytest.mark.usefixtures("points")
def test_a_cluster_that_cannot_work(request, monkeypatch):
    from distributed import LocalCluster

    command = request.getfixturevalue("run")
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_port": 0}
    with LocalCluster(n_workers=0, **options) as empty:
        line = f"kmeans points.csv -k 2 --scheduler {empty.scheduler_address}"
        assert "has no workers" in command(line, status=1).err
    monkeypatch.setattr(scheduler, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        line = f"kmeans points.csv -k 2 --scheduler 127.0.0.1:{silent.getsockname()[1]}"
        assert "cannot be reached" in command(line, status=1).err
