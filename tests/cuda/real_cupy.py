"""With the real CuPy installed but no GPU to use, the package works on the CPU and says why.

Only naming this file runs it, and it fails without CuPy: `pytest tests/cuda/real_cupy.py`.
"""

import os
import subprocess
import sys

import cupy
import pytest

from tests.cuda import standin

PROGRAM = """
import numpy as np, warpcluster as wc
from warpcluster.backends.select import Placement

assert Placement("auto").open(np.zeros(1), work=1e18).name == "cpu"
assert wc.dtw([0, 1, 2, 5], [0, 3, 1], cost="euclidean", device="auto") == 6
wc.show_backends()
wc.dtw([0], [1], device="cuda")
"""


def test_auto_uses_the_cpu_and_cuda_says_what_is_wrong():
    hidden = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM], env=hidden, capture_output=True, text=True
    )
    reason = "sees no GPU" if cupy.cuda.runtime.driverGetVersion() else "no NVIDIA driver"
    assert reason in done.stdout, done.stderr
    last_line = done.stderr.splitlines()[-1]
    assert last_line.startswith("RuntimeError: Cannot compute on a GPU")
    assert reason in last_line


@pytest.mark.parametrize("module", standin.modules())
def test_the_standin_has_nothing_that_cupy_lacks(module):
    real = cupy
    for part in module.split(".")[1:]:
        real = getattr(real, part)
    for name, value in standin.modules()[module].items():
        theirs = getattr(real, name)
        if getattr(value, "__module__", "").startswith(standin.__name__):
            public = {attribute for attribute in dir(value) if not attribute.startswith("_")}
            assert public <= set(dir(theirs)), name
