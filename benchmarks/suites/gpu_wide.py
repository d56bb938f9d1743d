"""On a GPU, on shapes drawn from the seed.

The kinds of work of the wide suites, and some sizes that a GPU is bought for. Each call starts and
ends with NumPy arrays, so the copies count. It is timed with `device="cuda"`, and with
`device="cpu"` on all the cores of the same machine. Data is float32 unless the row says otherwise.
"""

from functools import partial

import numpy as np

import warpcluster as wc
from benchmarks import peers
from benchmarks.harness import Race
from benchmarks.suites.gpu import require_gpu, walks

#: Every count of samples is multiplied by this, and every length by its square root.
SCALE = 1.0


def some(count):
    return max(round(count * SCALE), 12)


def steps(length):
    return max(round(length * SCALE**0.5), 2)


def ragged(rng, lengths, channels=1):
    return [walks(rng, (1, steps(length), channels))[0] for length in lengths]


def fitted(kind, X, answer, *args, **options):
    """Return a call that fits a model on a device, and returns one of its attributes."""
    return lambda device: getattr(kind(*args, device=device, **options).fit(X), answer)


def method_of(model, name, X):
    return lambda device: getattr(model.set_params(device=device), name)(X)


def distance_cases(rng):
    def square(channels=1, dtype=np.float32):
        length = int(rng.integers(40, 400))
        n = some((4e11 / (2 + channels)) ** 0.5 / length)
        return walks(rng, (n, steps(length), channels), dtype), f"{n:,} x {steps(length)}"

    def pdist(work, X, **options):
        return f"`dtw_pdist`, {work}", partial(wc.dtw_pdist, X, **options)

    X = walks(rng, (some(1000), 10, 1))
    yield "`dtw_cdist`, a million pairs of length 10", partial(wc.dtw_cdist, X, X[::-1])
    lengths = np.exp(rng.uniform(np.log(5), np.log(5000), some(400)))
    yield pdist("400 of 5 to 5,000 steps", ragged(rng, lengths))
    X, shape = square(dtype=np.float64)
    yield pdist(f"{shape}, float64", X)
    for channels in (2, 7, 12, 64):
        X, shape = square(channels)
        yield pdist(f"{shape}, {channels} channels", X)
    X, shape = square()
    for window in (0, 3, X.shape[1] // 10, X.shape[1] // 2):
        yield pdist(f"{shape}, window of {window}", X, window=window)
    X, shape = square(2)
    yield pdist(f'{shape}, 2 channels, `cost="euclidean"`', X, cost="euclidean")
    yield pdist(f"{shape}, `latlon`", X / 3, latlon=True)
    X = ragged(rng, rng.integers(8, 40, some(100_000)))
    yield "`dtw_cdist`, a list of 100,000 of 8 to 39 steps, 12", partial(wc.dtw_cdist, X, X[:12])
    X, Y = (ragged(rng, rng.integers(30, 200, some(10_000))) for _ in range(2))
    yield "`dtw_paired`, 10,000 pairs of 30 to 199 steps", partial(wc.dtw_paired, X, Y)
    for length in (20, 20_000):
        yield f"`dtw`, one pair of {length:,}", partial(wc.dtw, *ragged(rng, [length] * 2))
    pair = ragged(rng, [5000] * 2)
    yield "`dtw_path`, one pair of 5,000", lambda device: wc.dtw_path(*pair, device=device)[1]


def series_cases(rng):
    X = ragged(rng, rng.integers(60, 300, some(4000)), 2)
    work = "`dba`, 4,000 of 60 to 299 steps, 2 channels, 5 steps"
    yield work, lambda device: abs(wc.dba(X, init=X[0], max_iter=5, device=device)).mean()
    for n, length, k in [(1000, 128, 3), (30_000, 256, 10), (300_000, 48, 20), (30_000, 12, 2000)]:
        Y, k = walks(rng, (some(n), steps(length))), min(k, some(n) // 2)
        options = {"init": list(Y[:k]), "max_iter": 3}
        work = f"`DTWKMeans`, {n:,} x {length}, k={k:,}, 3 steps"
        yield work, fitted(wc.DTWKMeans, Y, "inertia_", k, **options)
    options = {"n_init": 1, "max_iter": 3, "random_state": 0}
    work = "`DTWKMeans`, the series of `dba`, k-means++, k=8, 3 steps"
    yield work, fitted(wc.DTWKMeans, X, "inertia_", 8, **options)
    model = wc.DTWKMeans(8, init=X[:8], max_iter=1).fit(X[:12])
    yield "`DTWKMeans.transform`, the same", method_of(model, "transform", X)
    yield (
        "`KMedoids`, the same",
        fitted(wc.KMedoids, X, "inertia_", 8, metric="dtw", random_state=0),
    )


def vector_cases(rng):
    def draw(n, low, high, dtype=np.float32):
        d = int(np.exp(rng.uniform(np.log(low), np.log(high))))
        return rng.standard_normal((some(n), d), dtype)

    for X, k, metric in [
        (draw(5_000_000, 3, 16), 2, "euclidean"),
        (draw(500_000, 3, 16), 2000, "euclidean"),
        (draw(1_000_000, 20, 60, np.float64), int(rng.integers(5, 100)), "euclidean"),
        (draw(200_000, 60, 400), 2000, "euclidean"),
        (draw(200_000, 100, 800), int(rng.integers(10, 100)), "cosine"),
    ]:
        k = min(k, len(X) // 2)
        options = {"init": X[:k], "max_iter": 10, "tol": 0, "metric": metric}
        work = f"`KMeans`, {(*X.shape, k)}, {X.dtype}, {metric}, 10 steps"
        yield work, fitted(wc.KMeans, X, "inertia_", k, **options)
    X, k = draw(2_000_000, 8, 64), some(100)
    options = {"n_init": 1, "max_iter": 10, "random_state": 0}
    work = f"`KMeans`, {(*X.shape, k)}, k-means++, 10 steps"
    yield work, fitted(wc.KMeans, X, "inertia_", k, **options)
    model = wc.KMeans(k, init=X[:k], max_iter=1).fit(X[: 10 * k])
    yield "`KMeans.score`, the same", method_of(model, "score", X)
    yield "`KMeans.score`, one sample", method_of(model, "score", X[:1])
    batch = rng.standard_normal((some(2000), max(steps(500), 16), 8), np.float32)
    yield (
        "`kmeans_batch`, 2,000 problems of 500 x 8, k=8",
        lambda device: wc.kmeans_batch(batch, 8, random_state=0, device=device).inertia.mean(),
    )


def tree_cases(rng):
    X = rng.standard_normal((some(20_000), int(rng.integers(4, 40))), np.float32)
    shape = "{:,} x {}".format(*X.shape)
    for method in ("single", "complete", "ward", "centroid"):
        yield (
            f"`linkage`, {method}, {shape}",
            lambda device, method=method: wc.linkage(X, method, device=device)[:, 2].sum(),
        )
    yield f"`KMedoids`, {shape}, k=10", fitted(wc.KMedoids, X, "inertia_", 10, random_state=0)
    Y = rng.standard_normal((some(100_000), 16), np.float32)
    yield "`silhouette_score`, 100,000 x 16", partial(wc.silhouette_score, Y, Y[:, :5].argmax(1))


def cases(seed):
    rng = np.random.default_rng(seed)
    for group, rtol in [
        (distance_cases, 1e-3),
        (series_cases, 5e-2),
        (vector_cases, 1e-2),
        (tree_cases, 1e-2),
    ]:
        for work, call in group(rng):
            yield work, call, peers.close(rtol)


def rows(seed):
    require_gpu()
    for work, call, agree in cases(seed):
        on_cpu = {f"{peers.THREADS} cores": partial(call, device="cpu")}
        yield Race(work, partial(call, device="cuda"), on_cpu, agree).run()
