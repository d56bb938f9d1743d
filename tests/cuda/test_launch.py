"""The launcher refuses what CuPy would run wrongly, and the emulation notices what it should."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.cuda.emulator import KernelError
from tests.cuda.standin.raw import LaunchError
from warpcluster.backends.cuda.launch import Kernel

pytestmark = pytest.mark.only("cuda-emulated", "cupy")
emulated = pytest.mark.only("cuda-emulated")

SOURCE = """
template <typename T>
__global__ void scaled_sum(const T* __restrict__ x, int n, T scale, T* total) {
    __shared__ T warps[2];
    T sum = threadIdx.x < n ? x[threadIdx.x] * scale : 0;
    for (int by = 16; by; by /= 2) sum += __shfl_xor_sync(0xffffffffu, sum, by);
    if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x == 0) *total = warps[0] + warps[1];
}
"""


def scaled_sum(source=SOURCE):
    return Kernel(source, "scaled_sum", ("float",))


@pytest.fixture
def x(target):
    return target.array(np.arange(50), np.float32)


@pytest.fixture
def total(target):
    return target.array([-1], np.float32)


def test_python_scalars_take_the_declared_width(x, total):
    scaled_sum()(1, 64, x, 50, 2, total)
    assert total.get() == 2 * 1225


def test_an_empty_grid_runs_nothing(x, total):
    scaled_sum()((1, 0), 64, x, 50, 2, total)
    assert total.get() == -1


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        (lambda x: (x[::2], 25, 1), ValueError, "Argument x .* C-contiguous"),
        (lambda x: (x.astype(float), 50, 1), TypeError, "must hold float32; got float64"),
        (lambda x: (x.get(), 50, 1), TypeError, "must be a CuPy array"),
        (lambda x: (x, 2**31, 1), OverflowError, "Argument n"),
        (lambda x: (x, np.int64(2**31), 1), OverflowError, "Argument n"),
        (lambda x: (x, 2.5, 1), TypeError, "Argument n"),
        (lambda x: (x, 50, x[0]), TypeError, "Argument scale"),
        (lambda x: (x, 50), TypeError, "takes 4 arguments; got 3"),
    ],
)
def test_a_wrong_argument_is_refused(x, total, change, error, message):
    with pytest.raises(error, match=message):
        scaled_sum()(1, 64, *change(x), total)


def test_a_grid_beyond_the_limits_is_refused(x, total):
    with pytest.raises(ValueError, match="grid"):
        scaled_sum()((1, 65536), 64, x, 50, 1, total)


@emulated
def test_an_array_on_another_device_is_refused(target, x, total):
    with target.xp.cuda.Device(1), pytest.raises(ValueError, match="must be on cuda:1"):
        scaled_sum()(1, 64, x, 50, 1, total)


@emulated
def test_the_standin_catches_a_wrong_width_or_stride_that_gets_past_the_launcher(target, x, total):
    name, one = "scaled_sum<float>", np.float32(1)
    raw = target.xp.RawModule(code=SOURCE, name_expressions=[name]).get_function(name)
    with pytest.raises(LaunchError, match="is int32; got int64"):
        raw((1,), (64,), (x, 50, one, total))
    with pytest.raises(LaunchError, match="is float32; got float64"):
        raw((1,), (64,), (x, np.int32(50), 1.0, total))
    with pytest.raises(LaunchError, match="strided"):
        raw((1,), (64,), (x[::2], np.int32(25), one, total))


@emulated
def test_the_emulator_shows_a_missing_barrier(x, total, monkeypatch):
    monkeypatch.delenv("WARPCLUSTER_EMULATE_REVERSE", raising=False)
    scaled_sum(SOURCE.replace("__syncthreads();", ""))(1, 64, x, 50, 1, total)
    assert_array_equal(total.get(), [np.nan])


@emulated
@pytest.mark.parametrize("before", ["for (int by", "__syncthreads"])
def test_the_emulator_reports_divergence(x, total, before):
    divergent = scaled_sum(SOURCE.replace(before, f"if (threadIdx.x < n) {before}"))
    with pytest.raises(KernelError, match=r"divergent|different"):
        divergent(1, 64, x, 50, 1, total)
