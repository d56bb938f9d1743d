"""The average of some series under DTW."""

from typing import Any

import numpy as np

from warpcluster.algorithms.dtw import DistanceMatrix
from warpcluster.algorithms.geometry import Partition
from warpcluster.api.kmeans import check_start, open_blocks
from warpcluster.api.spaces import SeriesSpace
from warpcluster.backends.select import Placement
from warpcluster.blocks.dataset import LocalDataset
from warpcluster.blocks.protocol import Block
from warpcluster.data.arrays import Array, HostArray
from warpcluster.data.checks import (
    check_choice,
    check_integer,
    check_nonnegative,
    check_weights,
    rescale_weights,
)
from warpcluster.data.dtw_options import DTWOptions
from warpcluster.data.series import Series, pack_one
from warpcluster.progress import Progress

#: The medoid is that of at most this many series, spread evenly through the data set.
MEDOID_SAMPLE = 256


def dba(
    X: Any,
    *,
    init: Any = "medoid",
    length: int | None = None,
    sample_weight: Any = None,
    average: str = "points",
    max_iter: int = 30,
    tol: float = 1e-5,
    window: int | None = None,
    cost: str = "sqeuclidean",
    latlon: bool = False,
    device: str | None = None,
    backend: str | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
    memory: int | None = None,
) -> Array:
    """Return the DTW barycentre average of some series, of shape (length, channels).

    Parameters
    ----------
    X : data set of n series
        Anything that `as_series` takes or returns. It may be larger than the GPU or the memory.
    init : "medoid", "longest" or a series
        Where to start. The medoid is that of 256 evenly spaced series if there are more.
    length : int, optional
        Resample the start to this length. Otherwise the result has the start's own.
    sample_weight : array of shape (n,), optional
    average : {"points", "series"}
        "points" is the mean of all points aligned to a point of the centre. "series" averages
        each series' own aligned points first: a smoother centre, with its ends pulled inward.
    max_iter : int
        The most updates to make.
    tol : float
        Stop once the sum of path costs changes by less than this share of itself.
    window, cost, latlon, device, backend, n_jobs, progress, memory
        As in `dtw_cdist`.
    """
    options, placement = (
        DTWOptions(window, cost, latlon),
        Placement(device, backend, n_jobs, memory),
    )
    rules = check_integer("max_iter", max_iter), check_nonnegative("tol", tol)
    space = SeriesSpace(
        options, average, *rules, None if length is None else check_integer("length", length)
    )
    source = space.read(X, "X")
    data, profile = LocalDataset(source, source.series.origin), source.profile
    weights, _ = rescale_weights(check_weights(sample_weight, profile.n))
    geometry = space.geometry(profile)
    if isinstance(init, str):
        check_choice("init", init, ("medoid", "longest"), ", or a series")
        counted = np.arange(profile.n) if weights is None else np.flatnonzero(weights)
        if init == "longest":
            init = source.series[counted[source.series.lengths[counted].argmax()]]
        else:
            some = counted[
                np.linspace(0, len(counted) - 1, min(len(counted), MEDOID_SAMPLE), dtype=int)
            ]
            init = _medoid(
                source.series[some], None if weights is None else weights[some], options, placement
            )
    start, _ = check_start(space, pack_one(init, "init"), profile, 1)
    assert isinstance(start, Partition)
    with (
        open_blocks(
            space, data, placement, weights, profile.dtype, 1, steps=3 * max_iter
        ) as blocks,
        Progress(progress, "DBA") as bar,
    ):
        centers, _ = geometry.averager.refine(
            blocks, _one_cluster, start.centers, np.ones((1, 1), bool), bar
        )
    return data.restore(centers[0, 0])


def _one_cluster(block: Block) -> tuple[HostArray, None]:
    return np.zeros((1, len(block)), np.int32), None


def _medoid(
    X: Series, weights: HostArray | None, options: DTWOptions, placement: Placement
) -> Array:
    """Return the series whose weighted path costs to the others are least."""
    n = len(X)
    with placement.open(X.values) as backend:
        distances = np.empty(n * (n - 1) // 2)
        DistanceMatrix(backend, X, None, options, X.dtype).compute(False, distances)
    costs = np.zeros((n, n))
    costs[np.triu_indices(n, 1)] = distances
    costs = (costs + costs.T) ** (1 if options.root else 2)
    return X[(costs if weights is None else costs * weights).sum(axis=1).argmin()]
