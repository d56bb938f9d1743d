"""These tests start worker processes, so they run only when named: `pytest tests/dask`."""

import pytest


@pytest.fixture(scope="module")
def client():
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, processes=True, **options) as cluster, Client(cluster) as client:
        yield client
