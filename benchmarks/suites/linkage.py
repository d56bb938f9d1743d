"""Hierarchical clustering.

Gaussian points, against the faster of fastcluster's `linkage` and `linkage_vector`, which use one
thread. The check is that every merge height agrees. Memory is the peak of what NumPy allocates,
which is all that the kernels use.
"""

from functools import partial

import numpy as np
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist

import warpcluster as wc
from benchmarks.harness import Race, Row, mean_row, require
from tests.support.memory import peak_memory
from warpcluster.backends.clusters import GEOMETRIC, METHODS


def same_heights(ours, theirs):
    assert_allclose(np.sort(ours[:, 2]), np.sort(theirs[:, 2]), rtol=1e-7, atol=1e-12)


def linkage_race(work, X, method, target, metric="euclidean", agree=same_heights):
    import fastcluster

    options = {"method": method, "metric": metric.replace("manhattan", "cityblock")}
    peers = {"fastcluster": partial(fastcluster.linkage, X, **options)}
    if X.ndim == 2 and method in ("single", *GEOMETRIC):
        peers["fastcluster (vector)"] = partial(fastcluster.linkage_vector, X, **options)
    ours = partial(wc.linkage, X, method, metric=metric if X.ndim == 2 else None)
    return Race(f"`linkage`, {method}, {work}", ours, peers, agree, target)


def rows(seed):
    require("fastcluster")
    rng, races = np.random.default_rng(seed), []
    wide, flat = rng.normal(size=(10_000, 16)), rng.normal(size=(20_000, 2))
    for work, X in [("10,000 x 16", wide), ("20,000 x 2", flat), ("10,000 condensed", pdist(wide))]:
        for method in METHODS:
            races.append(linkage_race(work, X, method, 1).run())
            yield races[-1]
    yield mean_row("`linkage`", races, 2)
    X = rng.normal(size=(100_000, 8))
    with peak_memory() as peak:
        wc.linkage(X, "ward")
    yield Row(
        "`linkage`, ward, 100,000 x 8: memory", peak.bytes / 1e6, 500, unit=" MB", ceiling=True
    )
