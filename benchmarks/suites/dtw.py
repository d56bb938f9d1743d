"""DTW, DBA and DTW k-means.

Against the fastest of dtaidistance, aeon and tslearn, which compute in float64; tsdistances is
shown where it is installed. The matrices are of random walks. The k-means rows are the time of one
step, in a fit of 4 from the same starting centres. The libraries differ in where each DBA starts
and stops, so there the check is that our inertia is at most 10% above that of the peer's centres.
"""

from functools import partial

import numpy as np

import warpcluster as wc
from benchmarks import inputs, peers
from benchmarks.harness import Race, require


def pdist_race(work, X, target, ours=None, **options):
    theirs = peers.warmed(partial(peers.matrices, **options), X)
    call, rtol = (
        partial(wc.dtw_pdist, X if ours is None else ours, **options),
        1e-9 if ours is None else 1e-4,
    )
    return Race(
        f"`dtw_pdist`, {work}", call, theirs, peers.close(rtol), target, reported=("tsdistances",)
    )


def kmeans_race(work, X, k, target, max_iter=4, without=None):
    def ours():
        model = wc.DTWKMeans(k, init=X[:k], max_iter=max_iter).fit(X)
        return model.cluster_centers_, model.n_iter_

    def agree(*answers):
        ours, theirs = (
            np.square(wc.dtw_cdist(X, centers).min(axis=1)).sum() for centers, _ in answers
        )
        assert ours <= 1.1 * theirs, (ours, theirs)

    peers.warmed(partial(peers.kmeans_fits, k=2, max_iter=3), X)
    theirs = {
        name: fit for name, fit in peers.kmeans_fits(X, k, max_iter).items() if name != without
    }
    return Race(
        f"`DTWKMeans`, {work}, a step", ours, theirs, agree, target, lambda answer: answer[1]
    )


def dba_race(work, X, steps, target):
    ours = partial(wc.dba, X, init=X[0], max_iter=steps, tol=0)
    theirs = peers.warmed(partial(peers.barycenters, steps=steps), X)
    return Race(f"`dba`, {work}, {steps} steps", ours, theirs, peers.close(1e-6), target)


def rows(seed):
    require(*peers.DTW_PEERS)
    rng, cbf, typhoons = np.random.default_rng(seed), inputs.ucr("CBF")[0], inputs.typhoons()
    X = inputs.walks(rng, [256] * 500)
    yield pdist_race("500 x 256, float64", X, 30).run()
    yield pdist_race("500 x 256, float32", X, 60, X.astype(np.float32)).run()
    ragged = inputs.walks(rng, rng.integers(128, 385, 500), 3)
    yield pdist_race("500 of 128 to 384 steps, 3 channels", ragged, 20).run()
    yield pdist_race("500 x 256, window of 10%", X, 20, window=25).run()
    yield dba_race("CBF", cbf, 10, 20).run()
    yield kmeans_race("CBF, k=3", cbf, 3, 30).run()
    yield kmeans_race("typhoons, k=5", typhoons, 5, 30).run()
