"""On a GPU.

Public calls on data that is already on the device, timed until the device is idle. The targets are
for an H100. A Lloyd step is the difference between a long fit and a short one; its floor is the
longer of reading the data once and of the float32 arithmetic, at the rates that a large copy and a
large matrix product reach in the same run. PyTorch and fastcluster are timed where they are
installed; without fastcluster, SciPy stands in and sets no target.
"""

from functools import partial
from importlib import import_module
from importlib.util import find_spec

import numpy as np
from numpy.testing import assert_allclose

import warpcluster as wc
from benchmarks.harness import Race, Row, Unavailable, best_time, duration
from warpcluster.backends import cuda

DTW_CELLS = 2e12
DTW_LENGTHS = (256, 512, 1024, 2048)
#: (n, d, k): the shapes of the CPU's benchmark, with enough samples to fill a GPU.
LLOYD_SHAPES = (
    (50_000_000, 2, 16),
    (10_000_000, 16, 64),
    (2_000_000, 128, 256),
    (400_000, 768, 100),
)
LLOYD_STEPS = (2, 12)
SERIES_SHAPE = (30_000, 128)
LINKAGE_SHAPE = (50_000, 16)
#: The side of the square matrices that measure the two ceilings.
CEILING_SIDE = 8192


def require_gpu():
    if reason := cuda.why_unusable():
        raise Unavailable(reason.rstrip("."))


def finished(call):
    """Return `call`, followed by a wait for the device."""
    import cupy

    def waiting():
        answer = call()
        cupy.cuda.Device().synchronize()
        return answer

    return waiting


def gpu_time(call):
    finished(call)()
    return best_time(finished(call))


def on_gpu(x):
    import cupy

    return cupy.asarray(x)


def walks(rng, shape, dtype=np.float32):
    return rng.normal(size=shape).cumsum(axis=1).astype(dtype)


def dtw_row(rng, length, target=None, dtype=np.float32, channels=1, window=None):
    n = max(2, round((DTW_CELLS / channels) ** 0.5 / length))
    X, Y = (walks(rng, (n, length, channels), dtype) for _ in range(2))
    seconds, found = gpu_time(partial(wc.dtw_cdist, on_gpu(X), on_gpu(Y), window=window))
    assert_allclose(found[-8:, :8].get(), wc.dtw_cdist(X[-8:], Y[:8], window=window), rtol=1e-4)
    beyond = 0 if window is None else length - window - 1
    cells = n * n * (length * length - beyond * (beyond + 1))
    work = f"`dtw_cdist`, {n:,} x {n:,} of length {length}, {np.dtype(dtype)}"
    work += f", {channels} channels" * (channels > 1) + f", window of {window}" * bool(window)
    return Row(work, cells / seconds / 1e9, target, duration(seconds), unit=" Gcell/s")


def dtw_kmeans_row(rng):
    X = walks(rng, SERIES_SHAPE)

    def fit(data):
        return wc.DTWKMeans(10, init=list(X[:10]), max_iter=3).fit(data).inertia_

    work = "`DTWKMeans`, {:,} x {}, k=10, 3 steps".format(*SERIES_SHAPE)
    peers = {"our CPU backend": partial(fit, X)}
    fit(X[:20])
    return Race(work, partial(fit, on_gpu(X)), peers, partial(assert_allclose, rtol=1e-2)).run()


def ceilings(rng):
    """Return the bytes and the float32 operations that the GPU manages in a second."""
    square = on_gpu(rng.standard_normal((CEILING_SIDE, CEILING_SIDE), np.float32))
    copies = gpu_time(lambda: [square.copy().size for _ in range(20)])[0]
    return 40 * square.nbytes / copies, 2 * CEILING_SIDE**3 / gpu_time(lambda: square @ square)[0]


def step_time(fit):
    """Return the time of one step of `fit(steps)`, and the longer fit's answer."""
    (short, _), (long, answer) = (gpu_time(partial(fit, steps)) for steps in LLOYD_STEPS)
    return (long - short) / (LLOYD_STEPS[1] - LLOYD_STEPS[0]), answer


def our_fit(X, k, steps):
    model = wc.KMeans(k, init=X[:k], max_iter=steps, tol=0).fit(X)
    assert model.n_iter_ == steps
    return model.inertia_


def torch_fit(X, k, steps):
    """Lloyd's algorithm as it is usually written in PyTorch, in true float32."""
    import torch

    torch.set_float32_matmul_precision("highest")
    X = torch.from_dlpack(X)
    centers = X[:k]
    for step in range(steps + 1):
        labels = torch.addmm(centers.square().sum(1), X, centers.T, alpha=-2).argmin(1)
        if step < steps:
            sums = torch.zeros_like(centers).index_add_(0, labels, X)
            centers = sums / torch.bincount(labels, minlength=k).clamp(min=1)[:, None]
    return float((X - centers[labels]).square().sum(dtype=torch.float64))


def has_torch():
    return find_spec("torch") is not None and import_module("torch").cuda.is_available()


def lloyd_rows(rng, n, d, k, bandwidth, rate):
    X = on_gpu(rng.standard_normal((n, d), np.float32))
    seconds, inertia = step_time(partial(our_fit, X, k))
    work, floor = (
        f"`KMeans`, ({n:,}, {d}, {k}), a step",
        max(X.nbytes / bandwidth, 2 * n * d * k / rate),
    )
    yield Row(work, seconds / floor, 2, duration(seconds), f"floor {duration(floor)}", ceiling=True)
    if has_torch():
        theirs, their_inertia = step_time(partial(torch_fit, X, k))
        assert_allclose(inertia, their_inertia, rtol=1e-2)
        yield Row(work, theirs / seconds, 2, duration(seconds), f"PyTorch {duration(theirs)}")


def linkage_row(rng, method):
    X = rng.normal(size=LINKAGE_SHAPE)
    if find_spec("fastcluster"):
        import fastcluster

        entry = fastcluster.linkage_vector if method == "ward" else fastcluster.linkage
        peers, target = {"fastcluster": partial(entry, X, method)}, 30
    else:
        from scipy.cluster.hierarchy import linkage

        peers, target = {"SciPy": partial(linkage, X, method)}, None

    def agree(ours, theirs):
        assert_allclose(ours[:, 2], theirs[:, 2], rtol=1e-9)

    work = "`linkage`, {}, {:,} x {}".format(method, *LINKAGE_SHAPE)
    return Race(work, partial(wc.linkage, on_gpu(X), method), peers, agree, target).run()


def rows(seed):
    require_gpu()
    rng = np.random.default_rng(seed)
    bandwidth, rate = ceilings(rng)
    yield Row(f"{cuda.describe_gpus()[0]}: a copy", bandwidth / 1e9, unit=" GB/s")
    yield Row("A float32 matrix product", rate / 1e12, unit=" Tflop/s")
    for length in DTW_LENGTHS:
        yield dtw_row(rng, length, 5000)
    length = DTW_LENGTHS[0]
    yield dtw_row(rng, length, dtype=np.float64)
    yield from (dtw_row(rng, length, channels=channels) for channels in (3, 12))
    yield from (dtw_row(rng, length, window=window) for window in (3, length // 10))
    yield dtw_kmeans_row(rng)
    for shape in LLOYD_SHAPES:
        yield from lloyd_rows(rng, *shape, bandwidth, rate)
    for method in ("ward", "average"):
        yield linkage_row(rng, method)
