"""The same DTW work in each peer: on our threads, from the layout it likes, and warmed up."""

import contextlib
import io
import warnings
from importlib.util import find_spec

import numpy as np
from numpy.testing import assert_allclose
from scipy.spatial.distance import squareform

from warpcluster.backends.host import usable_cores

DTW_PEERS = "dtaidistance", "aeon", "tslearn"
THREADS = usable_cores()


def close(rtol):
    return lambda ours, theirs: assert_allclose(np.ravel(ours), np.ravel(theirs), rtol, rtol / 100)


def warmed(make, *data):
    """Return `make(*data)`, once its calls have compiled on a little of the data."""
    small = [
        X[:8, :12].copy()
        if isinstance(X, np.ndarray)
        else [x[: 9 + i] for i, x in enumerate(X[:8])]
        for X in data
    ]
    with warnings.catch_warnings(action="ignore"):
        for call in make(*small).values():
            call()
    return make(*data)


def tslearn_jobs(X):
    """tslearn hands out one pair at a time, so on short series it is quicker on one thread."""
    return THREADS if np.mean([x.size * len(x) for x in X[:100]]) > 20_000 else 1


def for_dtaidistance(X):
    X = [x[:, 0].copy() for x in X] if X[0].shape[1] == 1 else X
    return np.array(X) if len({len(x) for x in X}) == 1 else X


def for_aeon(X):
    return X.swapaxes(1, 2).copy() if isinstance(X, np.ndarray) else [x.T.copy() for x in X]


def for_tslearn(X):
    from tslearn.utils import to_time_series_dataset

    return to_time_series_dataset(X)


def matrices(X, Y=None, window=None, cost="sqeuclidean"):
    """Each peer's `dtw_pdist(X)`, or `dtw_cdist(X, Y)`, if it can compute that."""
    from aeon.distances import dtw_pairwise_distance
    from dtaidistance import dtw, dtw_ndim
    from tslearn.metrics import cdist_dtw

    n, sides = len(X), [X] if Y is None else [X, Y]
    pooled = for_dtaidistance([x for side in sides for x in side])
    equal = isinstance(pooled, np.ndarray)

    def flat(square):
        return squareform(square, checks=False) if Y is None else square

    options = {"compact": True, "window": None if window is None else window + 1}
    options["block"] = None if Y is None else ((0, n), (n, n + len(Y)))
    options["inner_dist"] = "euclidean" if cost == "euclidean" else "squared euclidean"
    if X[0].shape[1] == 1:
        peers = {
            "dtaidistance": lambda: dtw.distance_matrix_fast(pooled, use_pruning=False, **options)
        }
    else:
        peers = {"dtaidistance": lambda: dtw_ndim.distance_matrix_fast(pooled, **options)}
    if cost == "euclidean":
        return peers

    padded = [for_tslearn(side) for side in sides]
    band = (
        {} if window is None else {"global_constraint": "sakoe_chiba", "sakoe_chiba_radius": window}
    )
    peers["tslearn"] = lambda: flat(cdist_dtw(*padded, n_jobs=tslearn_jobs(X), **band))
    if window is None or equal:  # aeon's band is another shape where lengths differ
        turned = [for_aeon(side) for side in sides]
        share = None if window is None else min(1.0, (window + 0.5) / len(X[0]))
        peers["aeon"] = lambda: np.sqrt(
            flat(dtw_pairwise_distance(*turned, window=share, n_jobs=THREADS))
        )
    if find_spec("tsdistances") and equal and window is None and X[0].shape[1] == 1:
        from tsdistances import dtw_distance

        plain = [side[..., 0] for side in sides]
        peers["tsdistances"] = lambda: np.sqrt(flat(dtw_distance(*plain, par=True)))
    return peers


def barycenters(X, steps):
    """Each peer's DBA from the first series."""
    from dtaidistance.dtw_barycenter import dba_loop
    from tslearn.barycenters import dtw_barycenter_averaging

    plain, padded = for_dtaidistance(X), for_tslearn(X)
    return {
        "dtaidistance": lambda: dba_loop(plain, plain[0], max_it=steps, thr=None, use_c=True),
        "tslearn": lambda: dtw_barycenter_averaging(
            padded, init_barycenter=X[0].copy(), max_iter=steps, tol=0, n_jobs=tslearn_jobs(X)
        ),
    }


def kmeans_fits(X, k, max_iter):
    """Each peer's DTW k-means from the first k series; each returns its centres and its steps."""
    from aeon.clustering import TimeSeriesKMeans as AeonKMeans
    from dtaidistance.clustering.kmeans import KMeans as DtaiKMeans
    from tslearn.clustering import TimeSeriesKMeans

    plain, padded = for_dtaidistance(X), for_tslearn(X)

    def tslearn():
        model = TimeSeriesKMeans(
            k, metric="dtw", init=padded[:k].copy(), max_iter=max_iter, n_jobs=tslearn_jobs(X)
        )
        model.fit(padded)
        return model.cluster_centers_, model.n_iter_

    def dtaidistance():
        options = {"use_c": True, "use_pruning": False} if X[0].shape[1] == 1 else {"use_c": True}
        model = DtaiKMeans(k, max_it=max_iter, dists_options=options, show_progress=False)
        model.kmeansplusplus_centers = lambda _: list(plain[:k])
        with contextlib.redirect_stdout(io.StringIO()):
            steps = model.fit(plain)[1] - 1
        return [np.asarray(center) for center in model.means], steps

    def aeon():
        turned = for_aeon(X)
        model = AeonKMeans(
            *(k, turned[:k], "dtw"),
            n_init=1,
            max_iter=max_iter,
            average_params={"max_iters": 10},
            n_jobs=THREADS,
        ).fit(turned)
        return model.cluster_centers_.swapaxes(1, 2), model.n_iter_

    equal = {"aeon": aeon} if isinstance(X, np.ndarray) else {}
    return {"dtaidistance": dtaidistance, **equal, "tslearn": tslearn}
