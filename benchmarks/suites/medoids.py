"""k-medoids and silhouettes.

FasterPAM is the `kmedoids` package's, at the faster of one thread and all. The two start from
different random medoids, so the check is that our loss is within 5% of its own; the row on loss
compares the means of 20 seeds. Silhouettes must agree with scikit-learn's.
"""

from functools import partial

import numpy as np
from scipy.spatial.distance import cdist, squareform
from sklearn.metrics import silhouette_score

import warpcluster as wc
from benchmarks import inputs, peers
from benchmarks.harness import Race, Row, require


def fasterpam(D, k, seed=0, threads=1):
    import kmedoids

    return kmedoids.fasterpam(D, k, random_state=seed, n_cpu=threads).loss


def our_loss(X, k, metric, seed=0):
    return wc.KMedoids(k, metric=metric, random_state=seed).fit(X).inertia_


def as_good(ours, theirs):
    assert ours <= 1.05 * theirs, (ours, theirs)


def matrix_race(D, k, target):
    theirs = {
        f"FasterPAM on {threads}": partial(fasterpam, D, k, threads=threads)
        for threads in {1, peers.THREADS}
    }
    work = f"`KMedoids`, {len(D):,} x {len(D):,} distances, k={k:,}"
    return Race(work, partial(our_loss, D, k, "precomputed"), theirs, as_good, target)


def dtw_race(work, X, k):
    matrix = peers.matrices(X)["dtaidistance"]
    theirs = {"dtaidistance, FasterPAM": lambda: fasterpam(squareform(np.array(matrix())), k)}
    work = f"`KMedoids`, DTW, {work}, k={k}"
    return Race(work, partial(our_loss, X, k, "dtw"), theirs, as_good, 15)


def estimator_races(X, k, metric, new):
    import kmedoids

    ours = wc.KMedoids(k, metric=metric, random_state=0)
    theirs = kmedoids.KMedoids(k, metric=metric, random_state=0)
    yield Race(
        f"`KMedoids`, {metric}, {len(X):,} x {X.shape[1]}, k={k:,}",
        lambda: ours.fit(X).inertia_,
        {"kmedoids": lambda: theirs.fit(X).inertia_},
        as_good,
        0.9,
    )
    # Its `predict` answers with entries of `medoid_indices_`.
    theirs.cluster_centers_, theirs.medoid_indices_ = ours.cluster_centers_, np.arange(k)
    for Y in (new[:1], new):
        work = f"`KMedoids.predict`, {metric}, {len(Y):,} x {X.shape[1]}, k={k:,}"
        peer = {"kmedoids": partial(theirs.predict, Y)}
        yield Race(work, partial(ours.predict, Y), peer, np.testing.assert_array_equal, 0.9)


def silhouette_race(X, k, metric, target):
    labels = np.arange(len(X)) % k
    theirs = {"scikit-learn": partial(silhouette_score, X, labels, metric=metric)}
    if metric == "precomputed":
        import kmedoids

        theirs["kmedoids"] = lambda: kmedoids.silhouette(X, labels, n_cpu=peers.THREADS)[0]
    return Race(
        f"`silhouette_score`, {metric}, {len(X):,} x {X.shape[1]:,}, k={k:,}",
        partial(wc.silhouette_score, X, labels, metric=metric),
        theirs,
        peers.close(1e-6),
        target,
    )


def rows(seed):
    require("kmedoids", *peers.DTW_PEERS)
    rng = np.random.default_rng(seed)
    yield dtw_race("typhoons", inputs.typhoons(), 5).run()
    yield dtw_race("CBF", inputs.ucr("CBF")[0], 3).run()
    X = rng.normal(size=(5000, 16))
    D = cdist(X, X)
    yield from (matrix_race(D, k, target).run() for k, target in [(10, 1), (2, 0.9), (2000, 0.9)])
    ours = np.mean([our_loss(D, 10, "precomputed", start) for start in range(20)])
    theirs = np.mean([fasterpam(D, 10, start) for start in range(20)])
    work = "`KMedoids`, the same, k=10: mean loss against FasterPAM's"
    yield Row(
        work, float(100 * ours / theirs), 100.5, f"{ours:,.1f}", f"{theirs:,.1f}", "%", ceiling=True
    )
    for n, d, k, metric in [
        (150, 4, 3, "euclidean"),
        (3000, 300, 20, "cosine"),
        (3000, 7, 300, "manhattan"),
    ]:
        races = estimator_races(rng.normal(size=(n, d)), k, metric, rng.normal(size=(20_000, d)))
        yield from (race.run() for race in races)
    yield silhouette_race(rng.normal(size=(20_000, 16)), 10, "euclidean", 3).run()
    yield silhouette_race(D, 10, "precomputed", 0.9).run()
    for n, d, k, metric in [
        (150, 4, 3, "euclidean"),
        (4000, 768, 2, "euclidean"),
        (4000, 768, 10, "cosine"),
        (5000, 3, 2000, "manhattan"),
    ]:
        yield silhouette_race(rng.normal(size=(n, d)), k, metric, 0.9).run()
