"""k-means on vectors.

Shapes are (samples, features, clusters). The Lloyd rows take the same random start and up to 20
steps, as whole `fit` calls, and show the time for each assignment made; faiss, which has float32
only, does not subsample. With no clusters the inertias must agree to 0.1%. On blobs some clusters
empty and each library refills them by its own rule, so there ours must be at most 25% higher.
Whole fits use k-means++ and each library's default stopping rule, on blobs, over 10 seeds.
"""

import time
from functools import partial
from itertools import product

import numpy as np
import sklearn.cluster
import sklearn.datasets

import warpcluster as wc
from benchmarks import inputs
from benchmarks.harness import SETTLE_SECONDS, Race, Row, duration, mean_row, require

SHAPES = [(1_000_000, 2, 16), (500_000, 16, 64), (100_000, 128, 256), (20_000, 768, 100)]
DTYPES = [np.float32, np.float64]
STEPS = 20


def lloyd_race(work, X, start, target, clustered, steps=STEPS):
    import faiss

    def ours():
        model = wc.KMeans(len(start), init=start, max_iter=steps, tol=0).fit(X)
        return model.cluster_centers_, model.n_iter_ + 1

    def scikit_learn():
        model = sklearn.cluster.KMeans(len(start), init=start, max_iter=steps, tol=0).fit(X)
        return model.cluster_centers_, model.n_iter_ + (model.n_iter_ == steps)

    def with_faiss():
        model = faiss.Kmeans(
            X.shape[1],
            len(start),
            niter=steps,
            max_points_per_centroid=len(X),
            min_points_per_centroid=1,
        )
        model.train(X, init_centroids=start)
        return model.centroids, len(model.obj)

    def agree(*answers):
        nearest = (
            sklearn.metrics.pairwise_distances_argmin_min(X, centers)[1] for centers, _ in answers
        )
        ours, theirs = (np.square(distances, dtype=float).sum() for distances in nearest)
        assert (0 if clustered else 0.999) < ours / theirs < (1.25 if clustered else 1.001), (
            ours,
            theirs,
        )

    theirs = {
        "scikit-learn": scikit_learn,
        **({"faiss": with_faiss} if X.dtype == np.float32 else {}),
    }
    return Race(work, ours, theirs, agree, target, lambda answer: answer[1])


def whole_fits(X, k):
    seconds, inertia = [], []
    for kind in (wc.KMeans, sklearn.cluster.KMeans):
        kind(k, n_init=1, max_iter=1).fit(X[: 10 * k])
        time.sleep(SETTLE_SECONDS)
        start = time.perf_counter()
        inertia.append(
            np.mean([kind(k, n_init=1, random_state=s).fit(X).inertia_ for s in range(10)])
        )
        seconds.append((time.perf_counter() - start) / 10)
    work, against = f"Whole fit, {(*X.shape, k)}, {X.dtype}", f"scikit-learn {duration(seconds[1])}"
    yield Row(work, seconds[1] / seconds[0], 2, duration(seconds[0]), against)
    yield Row(
        "its mean inertia, over scikit-learn's",
        100 * (inertia[0] / inertia[1] - 1),
        0.5,
        unit="%",
        ceiling=True,
    )


def batch_race(X, k):
    def loop():
        return [sklearn.cluster.KMeans(k, n_init=1, random_state=0).fit(x).inertia_ for x in X]

    def ours():
        return wc.kmeans_batch(X, k, n_init=1, random_state=0).inertia

    def agree(ours, theirs):
        assert np.mean(ours) < 1.005 * np.mean(theirs)

    work = f"`kmeans_batch`, {len(X):,} problems of {X.shape[1]} x {X.shape[2]}, k={k}, {X.dtype}"
    return Race(work, ours, {"scikit-learn loop": loop}, agree, 10)


def iris_race():
    def fits(kind):
        return [kind(3, n_init=1, random_state=seed).fit(X).inertia_ for seed in range(20)]

    def agree(ours, theirs):
        assert np.isclose(min(ours), min(theirs))

    X, theirs = (
        sklearn.datasets.load_iris().data,
        {"scikit-learn": partial(fits, sklearn.cluster.KMeans)},
    )
    return Race("Iris, one fit, mean of 20 seeds", partial(fits, wc.KMeans), theirs, agree, 1, len)


def rows(seed):
    require("faiss")
    rng = np.random.default_rng(seed)
    for kind, dtype in product(("blobs", "no clusters"), DTYPES):
        done = []
        for n, d, k in SHAPES:
            X = (inputs.blobs(rng, n, d, k) if kind == "blobs" else rng.normal(size=(n, d))).astype(
                dtype
            )
            target = 1 if kind == "blobs" else 2 if d == 2 else 0.9
            done.append(
                lloyd_race(
                    f"Lloyd, {n, d, k}, {kind}, {X.dtype}", X, X[:k], target, kind == "blobs"
                ).run()
            )
            yield done[-1]
        if kind == "blobs":
            yield mean_row(f"Lloyd, blobs, {X.dtype}", done, 2)
    for (n, d, k), dtype in product(SHAPES, DTYPES):
        yield from whole_fits(inputs.blobs(rng, n, d, k).astype(dtype), k)
    for dtype in DTYPES:
        yield batch_race(rng.normal(size=(2000, 500, 8)).astype(dtype), 8).run()
    yield iris_race().run()
