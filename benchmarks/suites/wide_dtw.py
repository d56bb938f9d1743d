"""DTW on shapes drawn from the seed.

Sizes that the row does not fix are drawn at random, and the data is random walks. The peers are
those of the DTW suite; a peer that cannot compute a row (`cost="euclidean"`, or a band on unequal
lengths) is left out of it, and so is dtaidistance's k-means at k=2,000, where it calls Python for
each pair. For `latlon` the peers get the points in space for free. The pruning rows compare a
fit of one start with the same fit, of the same bits, that takes no shortcut.
"""

from functools import partial
from unittest import mock

import numpy as np

import warpcluster as wc
from benchmarks import inputs, peers
from benchmarks.harness import Race, Row, best_time, duration, mean_row, require
from benchmarks.suites.dtw import dba_race, kmeans_race, pdist_race
from warpcluster.algorithms.dtw_geometry import DTWGeometry
from warpcluster.data.sphere import to_points

AGREE = peers.close(1e-9)


def cdist_race(work, X, Y):
    theirs = peers.warmed(peers.matrices, X, Y)
    return Race(
        f"`dtw_cdist`, {work}",
        partial(wc.dtw_cdist, X, Y),
        theirs,
        AGREE,
        10,
        reported=("tsdistances",),
    )


def pair_peers(X, Y):
    """Each peer's distance of one pair, in a loop."""
    from aeon.distances import dtw_distance
    from dtaidistance.dtw import distance_fast
    from tslearn.metrics import dtw

    pairs = [(a[:, 0].copy(), b[:, 0].copy()) for a, b in zip(X, Y, strict=True)]
    return {
        "dtaidistance": lambda: [distance_fast(a, b, use_pruning=False) for a, b in pairs],
        "aeon": lambda: [dtw_distance(a, b) ** 0.5 for a, b in pairs],
        "tslearn": lambda: [dtw(a, b) for a, b in pairs],
    }


def path_peers(X):
    from aeon.distances import dtw_alignment_path
    from dtaidistance.dtw import warping_path_fast
    from tslearn.metrics import dtw_path

    a, b = X[0][:, 0].copy(), X[1][:, 0].copy()
    return {
        "dtaidistance": lambda: warping_path_fast(a, b),
        "aeon": lambda: dtw_alignment_path(a, b)[0],
        "tslearn": lambda: dtw_path(a, b)[0],
    }


def predict_race(work, model, X, target):
    def nearest(matrix):
        return np.reshape(matrix(), (len(X), -1)).argmin(axis=1)

    matrices = peers.warmed(peers.matrices, X, np.array(model.cluster_centers_))
    theirs = {name: partial(nearest, matrices[name]) for name in peers.DTW_PEERS}
    return Race(f"`DTWKMeans.predict`, {work}", partial(model.predict, X), theirs, AGREE, target)


def batched(rng):
    def square(channels=1, cells=4e8):
        length = int(rng.integers(40, 400))
        n = int((2 * cells / (2 + channels)) ** 0.5 * 1.7 / length)
        return inputs.walks(rng, [length] * n, channels), f"{n} x {length}"

    yield cdist_race("a million pairs of length 10", *rng.normal(size=(2, 1000, 10, 1)))
    mixed = np.r_[5, 5000, np.exp(rng.uniform(np.log(5), np.log(5000), 78)).astype(int)]
    yield pdist_race("80 of 5 to 5,000 steps", inputs.walks(rng, mixed), 10)
    for channels in (2, 7, 12, 64):
        X, shape = square(channels)
        yield pdist_race(f"{shape}, {channels} channels", X, 10)
    for window in (0, 3, None):
        X, shape = square(cells=1e9)
        window = X.shape[1] // 2 if window is None else window
        yield pdist_race(f"{shape}, window of {window}", X, 10, window=window)
    X, shape = square(2)
    yield pdist_race(f'{shape}, 2 channels, `cost="euclidean"`', X, 10, cost="euclidean")
    race = pdist_race(f"{shape}, `latlon`", np.array([to_points(x / 3) for x in X]), 10)
    race.ours = partial(wc.dtw_pdist, X / 3, latlon=True)
    yield race
    small = inputs.walks(rng, rng.integers(8, 40, 100_000))
    yield cdist_race("a list of 100,000 of 8 to 39 steps against 12", small, small[:12])
    X, Y = (inputs.walks(rng, rng.integers(30, 200, 10_000)) for _ in range(2))
    work = "`dtw_paired`, 10,000 pairs of 30 to 199 steps"
    yield Race(work, partial(wc.dtw_paired, X, Y), peers.warmed(pair_peers, X, Y), AGREE, 10)
    yield dba_race(
        "400 of 60 to 299 steps, 2 channels",
        inputs.walks(rng, rng.integers(60, 300, 400), 2),
        5,
        10,
    )
    X, shape = square(cells=2e9)
    yield kmeans_race(f"{shape}, k=2", X, 2, 10, max_iter=2)
    yield kmeans_race(
        "3,000 x 12, k=2,000", inputs.walks(rng, [12] * 3000), 2000, 10, 1, "dtaidistance"
    )
    model = wc.DTWKMeans(int(rng.integers(5, 30)), n_init=1, max_iter=2, random_state=0).fit(X)
    yield predict_race(f"{shape}, k={model.n_clusters}", model, X, 10)


def single(rng):
    for length in (20, 20_000):
        X, Y = inputs.walks(rng, [length] * 2)[:, None]
        work, ours = f"`dtw`, one pair of {length:,}", partial(wc.dtw, X[0, :, 0], Y[0, :, 0])
        if length == 20:
            seconds = best_time(ours)[0]
            yield Row(work, seconds * 1e6, 20, duration(seconds), unit=" µs", ceiling=True)
        yield Race(
            work, ours, peers.warmed(pair_peers, X, Y), AGREE, None if length == 20 else 0.9
        ).run()
    for length in (20, 300, 5000):
        X = inputs.walks(rng, [length] * 2)
        work, target = f"`dtw_path`, one pair of {length:,}", None if length == 20 else 0.9
        yield Race(
            work, lambda X=X: wc.dtw_path(*X)[0], peers.warmed(path_peers, X), AGREE, target
        ).run()
    X = inputs.walks(rng, [int(rng.integers(60, 300))] * 100)
    model = wc.DTWKMeans(8, n_init=1, random_state=0).fit(X)
    yield predict_race(f"one series of {X.shape[1]}, k=8", model, X[:1], 0.9).run()


def pruning(name, seed):
    X, classes = inputs.ucr(name)

    def fit():
        return np.array(
            wc.DTWKMeans(len(set(classes)), n_init=1, random_state=seed).fit(X).cluster_centers_
        )

    unpruned = mock.patch.object(DTWGeometry, "shortcuts", False)(fit)
    return Race(
        f"`DTWKMeans`, {name}, pruned", fit, {"unpruned": unpruned}, peers.close(0), 2
    ).run()


def rows(seed):
    require(*peers.DTW_PEERS)
    rng, done = np.random.default_rng(seed), []
    for race in batched(rng):
        done.append(race.run())
        yield done[-1]
    yield mean_row("The batched rows above", done, 25)
    yield from single(rng)
    yield from (pruning(name, seed) for name in ("Crop", "SwedishLeaf"))
