import os
from pathlib import Path

import numpy as np
import pytest

from tests.support.targets import TARGETS, make_target


def pytest_addoption(parser):
    parser.addoption(
        "--backend",
        action="append",
        choices=list(TARGETS),
        help="a backend to test; may be repeated (default: numpy)",
    )


def _asked(config):
    return config.getoption("--backend") or ["numpy"]


def pytest_configure(config):
    config.addinivalue_line("markers", "only(*backends): run under these values of --backend only")
    if {"cupy", "cuda-emulated"} <= set(_asked(config)):
        raise pytest.UsageError("cuda-emulated replaces CuPy, so it cannot share a run with cupy")


def pytest_generate_tests(metafunc):
    if "target" in metafunc.fixturenames:
        only = metafunc.definition.get_closest_marker("only")
        asked = [name for name in _asked(metafunc.config) if not only or name in only.args]
        names = [name for backend in asked for name in TARGETS[backend]]
        metafunc.parametrize("target", names, indirect=True)


def pytest_collection_modifyitems(config, items):
    """A test with no `target` and no `only` mark has nothing to do with backends: run it once."""
    kept, dropped = [], []
    for item in items:
        only = item.get_closest_marker("only")
        backends = only.args if only else TARGETS if "target" in item.fixturenames else ["numpy"]
        (kept if set(backends) & set(_asked(config)) else dropped).append(item)
    config.hook.pytest_deselected(items=dropped)
    items[:] = kept


@pytest.fixture(scope="session")
def target(request):
    return make_target(request.param)


@pytest.fixture(params=[np.float64, np.float32], ids=["float64", "float32"])
def dtype(request):
    return request.param


@pytest.fixture(autouse=True)
def bounds_on_small_data(monkeypatch):
    monkeypatch.setattr("warpcluster.algorithms.dtw_geometry.LEAST_BOUNDED", 0)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def data_dir():
    if "WARPCLUSTER_DATA" not in os.environ:
        pytest.skip("needs the reference data: set WARPCLUSTER_DATA to its folder")
    return Path(os.environ["WARPCLUSTER_DATA"])
