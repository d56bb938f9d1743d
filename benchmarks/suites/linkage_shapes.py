"""Hierarchical clustering on other shapes, under DTW, and on awkward input.

Under DTW the peer is dtaidistance's matrix followed by fastcluster. quitefastmst returns only the
spanning tree, whose lengths must be our heights. For awkward input, which has many right trees,
the figure is the worst method's time over its time on Gaussian points of that shape; cubic time
would make it hundreds. The line has ever-growing gaps, and the hubs are points of varied norms.
"""

from functools import partial

import numpy as np
from numpy.testing import assert_allclose
from scipy.cluster.hierarchy import fcluster
from scipy.spatial.distance import pdist

import warpcluster as wc
from benchmarks import inputs, peers
from benchmarks.harness import Race, Row, best_time, duration, require
from benchmarks.suites.linkage import linkage_race, same_heights
from tests.support.awkward import awkward_points
from warpcluster.backends.clusters import METHODS


def spanning_race(work, X, target):
    import quitefastmst

    return Race(
        f"`linkage`, single, {work}",
        partial(wc.linkage, X, "single"),
        {"quitefastmst": partial(quitefastmst.mst_euclid, X)},
        lambda ours, theirs: assert_allclose(ours[:, 2], theirs[0], rtol=1e-9),
        target,
    )


def dtw_race(work, X):
    import fastcluster

    matrix = peers.matrices(X)["dtaidistance"]
    return Race(
        f"`linkage`, average, DTW, {work}",
        partial(wc.linkage, X, "average", metric="dtw"),
        {"dtaidistance, fastcluster": lambda: fastcluster.linkage(np.array(matrix()), "average")},
        same_heights,
        15,
    )


def cut_race(tree, k):
    def same_partition(ours, theirs):
        assert len(set(zip(ours, theirs, strict=True))) == len(set(ours)) == len(set(theirs))

    work, theirs = (
        f"`cut`, {len(tree) + 1:,} samples, k={k:,}",
        partial(fcluster, tree, k, "maxclust"),
    )
    return Race(work, partial(wc.cut, tree, k), {"SciPy": theirs}, same_partition, 0.9)


def awkward_row(kind, n, rng):
    awkward = awkward_points(kind, n, rng)
    plain = rng.normal(size=awkward.shape)
    times = {
        method: [best_time(partial(wc.linkage, X, method))[0] for X in (awkward, plain)]
        for method in ("single", "average", "ward", "centroid")
    }
    method = max(times, key=lambda name: times[name][0] / times[name][1])
    (ours, usual), work = times[method], f"`linkage`, {method}, {kind}, {n:,} x {plain.shape[1]}"
    return Row(work, ours / usual, 4, duration(ours), f"Gaussian {duration(usual)}", ceiling=True)


def rows(seed):
    require("fastcluster", "quitefastmst", *peers.DTW_PEERS)
    rng = np.random.default_rng(seed)
    yield dtw_race("typhoons", inputs.typhoons()).run()
    yield dtw_race("CBF", inputs.ucr("CBF")[0]).run()
    yield spanning_race("200,000 x 2", rng.normal(size=(200_000, 2)), 0.5).run()
    yield spanning_race("50,000 x 6", rng.normal(size=(50_000, 6)), 0.5).run()
    thin = rng.normal(size=(50_000, 3)) @ rng.normal(size=(3, 16))
    yield spanning_race("50,000 x 16 of rank 3", thin, 0.5).run()
    yield linkage_race("150 x 4, a tiny call", rng.normal(size=(150, 4)), "ward", None).run()
    for method in METHODS:
        n, d = rng.integers(600, 3000), int(2 ** rng.uniform(0, 9))
        X = rng.normal(size=(n, d))
        yield linkage_race(f"{n:,} x {d}", X, method, 0.9).run()
        if method in ("single", "centroid"):
            yield linkage_race(f"{n:,} condensed", pdist(X), method, 0.9).run()
    X = rng.normal(size=(3000, 24))
    for metric in ("sqeuclidean", "manhattan", "cosine"):
        for method in ("single", "average"):
            yield linkage_race(f"{metric}, 3,000 x 24", X, method, 0.9, metric).run()
    tree = wc.linkage(rng.normal(size=(20_000, 4)), "ward")
    yield from (cut_race(tree, k).run() for k in (2, 2000))
    yield from (awkward_row(kind, 10_000, rng) for kind in ("identical", "grid", "line"))
    yield awkward_row("hubs", 6000, rng)
