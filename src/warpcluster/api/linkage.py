"""Hierarchical clustering, and cutting its tree."""

from typing import Any

from warpcluster.algorithms.linkage import build_tree
from warpcluster.algorithms.trees import check_tree, cut_tree
from warpcluster.api.samples import open_samples
from warpcluster.backends.clusters import METHODS
from warpcluster.backends.select import Placement
from warpcluster.data.arrays import Array, HostArray, Origin
from warpcluster.data.checks import check_choice, check_n_clusters, check_nonnegative
from warpcluster.data.dtw_options import DTWOptions
from warpcluster.data.metrics import Metric, default_metric


def linkage(
    X: Any,
    method: str,
    *,
    metric: str | None = None,
    window: int | None = None,
    cost: str = "sqeuclidean",
    latlon: bool = False,
    device: str | None = None,
    backend: str | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
    memory: int | None = None,
) -> HostArray:
    """Build the tree of agglomerative clustering.

    Parameters
    ----------
    X : array of shape (n, features), a data set of n series, or distances
        Distances have shape (n, n), or (n * (n - 1) / 2,) in SciPy's condensed order.
    method : {"single", "complete", "average", "weighted", "ward", "centroid", "median"}
        As SciPy defines them. The last three treat any distances as if they were Euclidean.
    metric : {"euclidean", "sqeuclidean", "manhattan", "cosine", "dtw", "precomputed"}, optional
        By default a 1-D `X` is condensed distances and a 2-D one is Euclidean vectors; one that
        looks like a square matrix of distances is refused.
    window, cost, latlon
        The options of `dtw`, for `metric="dtw"` only.
    device, backend, n_jobs, progress, memory
        Where to compute and with how much, as for `dtw_pdist`.

    Returns
    -------
    ndarray of shape (n - 1, 4)
        SciPy's linkage matrix, always NumPy float64. Row t holds the two clusters that make
        cluster n + t, their distance, and the number of samples in it.

    Raises
    ------
    MemoryError
        Before any work, if the method needs a matrix of distances and that cannot fit.
    """
    check_choice("method", method, METHODS)
    placement = Placement(device, backend, n_jobs, memory)
    measure = Metric(
        default_metric(X) if metric is None else metric, DTWOptions(window, cost, latlon)
    )
    with open_samples(measure.check(X), measure, placement) as samples:
        return build_tree(samples, method, progress)


def cut(Z: Any, n_clusters: int | None = None, *, height: float | None = None) -> Array:
    """Cut a tree into flat clusters.

    Parameters
    ----------
    Z : array of shape (n - 1, 4)
        A linkage matrix.
    n_clusters : int, optional
        Undo the last `n_clusters - 1` merges. This gives exactly that many clusters, even through
        tied heights or inversions.
    height : float, optional
        Keep a merge if it and all beneath it are at or below this height. Give either this or
        `n_clusters`.

    Returns
    -------
    array of shape (n,)
        Labels from 0, in order of first appearance.
    """
    tree = check_tree(Z)
    if (n_clusters is None) == (height is None):
        raise ValueError("Give exactly one of n_clusters and height.")
    if height is None:
        labels = cut_tree(tree, check_n_clusters(n_clusters, len(tree) + 1), None)
    else:
        labels = cut_tree(tree, None, check_nonnegative("height", height))
    return Origin.of(Z).restore(labels)
