"""Every variant of every kernel compiles for real GPUs, and has the signature that is launched."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.cuda.variants import FILES, kernels_of

pytestmark = pytest.mark.only("cuda-emulated")


@pytest.mark.parametrize("architecture", ["sm_75", "sm_80", "sm_90"])
@pytest.mark.parametrize("file", FILES)
def test_every_variant_compiles(file, architecture):
    from tests.cuda.nvrtc import compile_kernel

    kernels = kernels_of(file)
    assert kernels
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = pool.map(lambda k: compile_kernel(k.source, k.expression, architecture), kernels)
    for kernel, compiled in zip(kernels, results, strict=True):
        widths = [64 if p.pointer else 8 * p.dtype.itemsize for p in kernel.parameters]
        assert compiled.widths == widths, kernel.expression
        assert not compiled.warnings, kernel.expression
        assert not compiled.float_atomics, kernel.expression
        if architecture == "sm_90":
            assert compiled.local_bytes == 0, kernel.expression
