"""k-means on shapes drawn from the seed, and first calls.

Shapes are (samples, features, clusters), with no clusters in the data. A first call is a whole
process that imports the library and clusters or measures a little data, with compiled kernels on
disk, or with none.
"""

import os
import subprocess
import sys
import tempfile
from functools import partial

import numpy as np
import sklearn.cluster

import warpcluster as wc
from benchmarks import peers
from benchmarks.harness import Race, require
from benchmarks.suites.kmeans import lloyd_race

SETUP = "import numpy as np; X = np.sin(np.arange(6000.0) ** 1.5).reshape(100, 60)"
FIRST_CALLS = {
    "`dtw_pdist`": (
        "import warpcluster as wc; print(wc.dtw_pdist(X).sum())",
        "dtaidistance",
        "from dtaidistance import dtw; "
        "print(sum(dtw.distance_matrix_fast(X, compact=True, use_pruning=False)))",
    ),
    "`KMeans.fit`": (
        "import warpcluster as wc; print(wc.KMeans(3, init=X[:3], tol=0).fit(X).inertia_)",
        "scikit-learn",
        "from sklearn.cluster import KMeans; print(KMeans(3, init=X[:3], tol=0).fit(X).inertia_)",
    ),
}


def process(code, cached=True):
    with tempfile.TemporaryDirectory() as empty:
        env = os.environ if cached else {**os.environ, "NUMBA_CACHE_DIR": empty}
        return float(subprocess.check_output([sys.executable, "-c", f"{SETUP}; {code}"], env=env))


def cosine_race(work, X, k):
    import faiss

    def theirs():
        unit = X.copy()
        faiss.normalize_L2(unit)
        model = faiss.Kmeans(
            X.shape[1], k, niter=10, spherical=True, max_points_per_centroid=len(X)
        )
        model.train(unit, init_centroids=unit[:k])
        return model.index.search(unit, 1)[0].mean()

    def ours():
        return 1 - wc.KMeans(k, metric="cosine", init=X[:k], max_iter=10).fit(X).inertia_ / (
            2 * len(X)
        )

    return Race(f"Cosine, 10 steps, {work}", ours, {"faiss": theirs}, peers.close(1e-2), 0.9)


def method_races(work, X, k):
    models = [
        kind(k, init=X[:k], max_iter=1).fit(X) for kind in (wc.KMeans, sklearn.cluster.KMeans)
    ]
    for name, data in [("predict", X), ("transform", X), ("score", X), ("predict", X[:1])]:
        ours, theirs = (partial(getattr(model, name), data) for model in models)
        label = f"`KMeans.{name}`, {'one sample, ' * (len(data) == 1)}{work}"
        yield Race(label, ours, {"scikit-learn": theirs}, peers.close(1e-5), 0.9)

    def agree(*answers):
        ours, theirs = (
            -wc.KMeans(k, init=centers, max_iter=1).fit(X).score(X) for centers, _ in answers
        )
        assert ours < 1.05 * theirs

    ours, theirs = (
        partial(module.kmeans_plusplus, X, k, random_state=0) for module in (wc, sklearn.cluster)
    )
    yield Race(f"`kmeans_plusplus`, {work}", ours, {"scikit-learn": theirs}, agree, 0.9)


def rows(seed):
    require("faiss", "dtaidistance")
    rng = np.random.default_rng(seed)

    def draw(k, dtype, features):
        d = int(np.exp(rng.uniform(*np.log(features))))
        X = rng.normal(size=(int(min(8e6 / d, 3e9 / (d + 20) / k)), d)).astype(dtype)
        return f"{(*X.shape, k)}, {X.dtype}", X

    for k in (2, int(rng.integers(5, 100)), 2000):
        for dtype, features in [
            (np.float32, (3, 20)),
            (np.float64, (20, 60)),
            (np.float32, (60, 400)),
        ]:
            work, X = draw(k, dtype, features)
            yield lloyd_race(f"Lloyd, {work}", X, X[:k], 0.9, clustered=False, steps=10).run()
    k = int(rng.integers(10, 100))
    yield cosine_race(*draw(k, np.float32, (100, 800)), k).run()
    for features in ((2, 10), (30, 300)):
        yield from (race.run() for race in method_races(*draw(k, np.float64, features), k))
    for work, (ours, peer, theirs) in FIRST_CALLS.items():
        for cached in (True, False):
            label = f"{work} in a new process, {'kernels on disk' if cached else 'compiling'}"
            calls = partial(process, ours, cached), {peer: partial(process, theirs)}
            yield Race(label, *calls, peers.close(1e-9), 0.9 if cached else None).run()
