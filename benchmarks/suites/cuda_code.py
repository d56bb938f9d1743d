"""The CUDA kernels' compiled code.

These figures are read from the machine code that NVRTC makes for an H100 (sm_90). They are not
timings, and need no GPU. Every instruction of an inner loop counts, its loads and shuffles too.
"""

import numpy as np

from benchmarks.harness import Row, require
from tests.cuda.variants import FILES, kernels_of
from warpcluster.backends.cuda.launch import kernel


def rows(seed):
    require("cuda", "nvidia")
    from tests.cuda.nvrtc import compile_kernel, dtw_instructions_a_cell

    def compiled(variant):
        return compile_kernel(variant.source, variant.expression, "sm_90")

    for what, target, job in [
        ("float32, one channel", 3.6, (np.float32, 1)),
        ("float32, one channel, in a band", None, (np.float32, 1, 51)),
        ("float32, one channel, recording the path", None, (np.float32, 1, None, True)),
        ("float32, three channels", None, (np.float32, 3)),
        ("float64, one channel", None, (np.float64, 1)),
    ]:
        count = dtw_instructions_a_cell(*job)
        yield Row(f"DTW, {what}: instructions a cell", count, target, unit="", ceiling=True)

    for what, variant in [
        ("16 features, directly", kernel("few_features", "few_features", np.float32, 16, True)),
        ("more features, screened", kernel("many_features", "screen", np.float32, 8)),
    ]:
        loop = max(compiled(variant).loops(), key=len)
        count = len(loop) / sum("FFMA" in instruction for instruction in loop)
        yield Row(f"Nearest centre, float32, {what}: instructions a feature", count, unit="")

    variants = [variant for file in FILES for variant in kernels_of(file)]
    spilled = sum(compiled(variant).local_bytes for variant in variants)
    work = f"Spills and other local memory, over all {len(variants)} variants"
    yield Row(work, spilled, 0, unit=" bytes", ceiling=True)
