"""The CPU kernels on registers narrower than this machine's, and with nowhere to cache them."""

import os
import platform
import subprocess
import sys

import pytest

CHECK = """
import numpy as np, warpcluster as wc
from warpcluster.backends.cpu.simd import REGISTER_BYTES
rng = np.random.default_rng(0)
series = [rng.integers(0, 5, (n, 5)).astype({dtype}) for n in rng.integers(3, 30, 40)]
vectors = rng.normal(size=(600, 37)).astype({dtype})
fits = [
    (wc.DTWKMeans(3, window=4, dba_max_iter=2), [x[:, :1] for x in series]),
    (wc.DTWKMeans(3, dba_max_iter=2), series),
    (wc.KMeans(25), vectors),
    (wc.KMeans(3), vectors[:, :2]),
]
for model, X in fits:
    model.set_params(n_init=1, max_iter=2, random_state=0)
    fast, plain = (model.set_params(backend=name).fit(X).inertia_ for name in ("cpu", "portable"))
    assert np.isclose(fast, plain, rtol=1e-5), (model, fast, plain)
print(REGISTER_BYTES)
"""


@pytest.mark.skipif(platform.machine() != "x86_64", reason="these are x86 instruction sets")
@pytest.mark.parametrize(
    ("cpu", "features", "dtype", "width"),
    [("haswell", "+avx,+avx2,+fma", "np.float32", 32), ("x86-64", "", "np.float64", 16)],
)
def test_narrower_registers_give_the_portable_result(cpu, features, dtype, width):
    env = {**os.environ, "NUMBA_CPU_NAME": cpu, "NUMBA_CPU_FEATURES": features}
    # This locator serves notebooks only, so Numba finds no folder to cache in.
    env["NUMBA_CACHE_LOCATOR_CLASSES"] = "IPythonCacheLocator"
    run = subprocess.run(
        [sys.executable, "-c", CHECK.format(dtype=dtype)], env=env, capture_output=True, text=True
    )
    assert (run.stdout, run.stderr) == (f"{width}\n", "")
