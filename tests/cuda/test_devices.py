"""Each reason for having no GPU gets a message that names it."""

import sys

import numpy as np
import pytest

from warpcluster.backends import cuda
from warpcluster.backends.select import Placement

emulated = pytest.mark.only("cuda-emulated")


def raising(error):
    def call(*args):
        raise error

    return call


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("raise ModuleNotFoundError(name='cupy')", r"CuPy is not installed.*warpcluster\[cuda13\]"),
        ("raise OSError('libcudart.so.13')", "CuPy does not load .libcudart.so.13"),
        ("raise ImportError('=====\\nFailed to import CuPy.')", "not load .Failed to import CuPy"),
    ],
)
def test_a_missing_or_broken_cupy(tmp_path, monkeypatch, body, message):
    (tmp_path / "cupy.py").write_text(body)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "cupy", raising=False)
    with pytest.raises(RuntimeError, match=message):
        Placement("cuda").open(np.zeros(1))
    assert Placement("auto").open(np.zeros(1), work=1e18).name == "cpu"
    assert cuda.describe_gpus() == []


@emulated
@pytest.mark.parametrize(
    ("driver", "error", "message"),
    [
        (0, "cudaErrorInsufficientDriver", "no NVIDIA driver"),
        (12040, "cudaErrorInsufficientDriver", "supports CUDA 12.4"),
        (13000, "cudaErrorNoDevice", "sees no GPU"),
        (13000, "cudaErrorInitializationError", "forked"),
    ],
)
def test_a_driver_that_gives_no_device(target, monkeypatch, driver, error, message):
    monkeypatch.setattr("cupy.cuda.runtime.driverGetVersion", lambda: driver)
    monkeypatch.setattr("cupy.cuda.runtime.getDeviceCount", raising(RuntimeError(error)))
    assert message in cuda.why_unusable()


@emulated
def test_a_missing_compiler_or_headers(target, monkeypatch):
    cuda.devices._run_a_kernel.cache_clear()
    monkeypatch.setattr("cupy.arange", raising(RuntimeError("Failed to find CUDA headers.")))
    assert "CUDA headers" in cuda.why_unusable()
    monkeypatch.setattr("cupy.cuda.nvrtc.getVersion", raising(RuntimeError("libnvrtc.so.13")))
    assert "NVRTC" in cuda.why_unusable()


@pytest.mark.only("cuda-emulated", "cupy")
def test_a_usable_gpu(target):
    assert cuda.why_unusable() is None
    assert cuda.describe_gpus()[0].startswith("cuda:0: ")
    assert Placement("auto").open(np.zeros(1), work=1e18).name == "cuda"
    with pytest.raises(RuntimeError, match="there is no cuda:99"):
        Placement("cuda:99").open(np.zeros(1))
