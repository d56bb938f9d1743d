"""Judging given clusters: silhouettes, and each cluster's most typical member."""

from typing import Any

import numpy as np

from warpcluster.algorithms.silhouette import cluster_medoids, draw, silhouettes
from warpcluster.api.samples import check_labels, open_samples, origin_of
from warpcluster.backends.select import Placement
from warpcluster.data.arrays import Array, HostArray, Indices, to_host
from warpcluster.data.checks import check_integer, check_random_state
from warpcluster.data.dtw_options import DTWOptions
from warpcluster.data.metrics import Metric


def silhouette_samples(
    X: Any,
    labels: Any,
    *,
    metric: str = "euclidean",
    sample_size: int | None = None,
    random_state: Any = None,
    window: int | None = None,
    cost: str = "sqeuclidean",
    latlon: bool = False,
    device: str | None = None,
    backend: str | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
    memory: int | None = None,
) -> Array:
    """Return each sample's silhouette, from -1 (misplaced) to 1 (well inside its cluster).

    It is `(b - a) / max(a, b)`, where a is the sample's mean distance to the rest of its cluster
    and b its mean distance to the nearest other cluster. A cluster of one scores 0.

    Parameters
    ----------
    X : array of shape (n, features), a data set of n series, or distances
        Distances have shape (n, n), or (n * (n - 1) / 2,) in SciPy's condensed order.
    labels : array of shape (n,)
        From 2 to n - 1 distinct labels, of any kind.
    metric : {"euclidean", "sqeuclidean", "manhattan", "cosine", "dtw", "precomputed"}
    sample_size : int, optional
        Score this many random samples among themselves; the others get NaN.
    random_state : int or numpy.random.Generator, optional
        Seeds that draw.
    window, cost, latlon
        The options of `dtw`, for `metric="dtw"` only.
    device, backend, n_jobs, progress, memory
        Where to compute and with how much, as for `dtw_pdist`.

    Returns
    -------
    array of shape (n,), float64
    """
    placement = Placement(device, backend, n_jobs, memory)
    measure = Metric(metric, DTWOptions(window, cost, latlon))
    size = None if sample_size is None else check_integer("sample_size", sample_size, least=3)
    checked = measure.check(X)
    labels = check_labels(labels, checked.n)
    drawn = draw(checked.n, size, check_random_state(random_state))
    if drawn is not None:
        labels = check_labels(labels[drawn], len(drawn))
    if not 2 <= (k := labels.max() + 1) < len(labels):
        raise ValueError(
            f"A silhouette needs from 2 to n - 1 clusters, but the {len(labels)} samples"
            f"{'' if drawn is None else ' drawn'} are in {k}."
        )
    scores = np.full(checked.n, np.nan)
    with open_samples(checked, measure, placement, size) as samples:
        if drawn is None:
            scores[:] = silhouettes(samples, [labels], progress)[0][0]
        else:
            scores[drawn] = silhouettes(samples.take(drawn), [labels], progress)[0][0]
    return origin_of(X, checked).restore(scores)


def silhouette_score(
    X: Any,
    labels: Any,
    *,
    metric: str = "euclidean",
    sample_size: int | None = None,
    random_state: Any = None,
    **options: Any,
) -> float:
    """Return the mean silhouette, from -1 to 1; higher is better.

    Parameters
    ----------
    X, labels, metric, sample_size, random_state, **options
        As for `silhouette_samples`. Time grows with the square of the number of samples scored.

    Returns
    -------
    float
    """
    scores = silhouette_samples(
        X, labels, metric=metric, sample_size=sample_size, random_state=random_state, **options
    )
    return float(np.nanmean(to_host(scores)))


def typical_members(
    X: Any,
    labels: Any,
    metric: Metric,
    placement: Placement,
    progress: bool | None = None,
) -> tuple[Indices, HostArray]:
    """Return each cluster's medoid, in sorted order of label, and each sample's distance to it."""
    checked = metric.check(X)
    labels = check_labels(labels, checked.n)
    with open_samples(checked, metric, placement) as samples:
        return cluster_medoids(samples, labels, progress)
