"""Hierarchical clustering: rounds of many merges for as long as they pay, then one at a time."""

import numpy as np

from warpcluster.algorithms.samples import Samples, Vectors, square_form
from warpcluster.algorithms.trees import peak_heights
from warpcluster.backends.clusters import GEOMETRIC, UNREDUCIBLE, Clusters
from warpcluster.backends.limits import check_fits
from warpcluster.backends.protocol import Backend
from warpcluster.data.arrays import FLOAT64, HostArray, Indices, cast, working_dtype
from warpcluster.data.checks import Extent, check_scale
from warpcluster.progress import Progress

Merges = tuple[Indices, HostArray]

#: Rounds stop when one merges less than this share of the clusters, or when they have rescanned
#: this many clusters for each merge. Duplicates, chains and hubs would otherwise take cubic time.
_LEAST_SHARE = 1 / 256
_MOST_RESCANS = 16

_INSTEAD = (
    "Ward, single, centroid and median linkage of Euclidean vectors need no matrix, nor do "
    "KMeans, DTWKMeans and KMedoids with sample_size=; float32 data halves it."
)


def build_tree(samples: Samples, method: str, progress: bool | None) -> HostArray:
    """Return SciPy's linkage matrix."""
    backend, n = samples.backend, samples.n
    if n == 1:
        return np.empty((0, 4))
    clusters = _singletons(samples, method, progress)
    rounds = method not in UNREDUCIBLE and backend.prefers_rounds(clusters)
    if rounds and clusters.table is not None:
        clusters.table = square_form(backend, clusters.table)
    with Progress(progress, "linkage", n - 1, "merge") as bar:
        if method in UNREDUCIBLE:
            return backend.label_merges(*backend.merge_serially(clusters, bar.advance))
        if method == "single" and (rounds or clusters.table is None):
            pairs, heights = _spanning_tree(backend, clusters, bar)
            if clusters.table is None and samples.metric.kernel == "sqeuclidean":
                heights = heights**2
        else:
            if rounds:
                pairs, heights = _merge_in_rounds(backend, clusters, bar)
            else:
                pairs, heights = backend.merge_serially(clusters, bar.advance)
            # Rounding can leave a merge a shade below one of its parts, which must sort first.
            heights = peak_heights(backend.label_merges(pairs, heights))
    order = np.argsort(heights, kind="stable")
    return backend.label_merges(pairs.take(order, axis=0), heights[order])


def check_room(samples: Samples) -> None:
    """Refuse linkage from a table of distances, if there is no room for it."""
    size = (samples.backend.table_copies + (not samples.stored)) * samples.condensed_bytes
    check_fits(samples.backend, size, f"Linkage of {samples.n:,} samples", _INSTEAD)


def _singletons(samples: Samples, method: str, progress: bool | None) -> Clusters:
    backend, n, metric = samples.backend, samples.n, samples.metric
    from_centers = (method == "single" and metric.kernel in ("euclidean", "sqeuclidean")) or (
        method in GEOMETRIC and metric.name == "euclidean"
    )
    # A table that is not much larger than the vectors is quicker to scan than they are.
    if from_centers and isinstance(samples, Vectors) and n > 8 * samples.values.shape[1] + 128:
        # A centre is rounded in proportion to its distance from 0, so bring the data near it.
        extent = Extent.of(samples.values)
        shift = backend.asarray(np.clip(0, extent.low, extent.high))
        return Clusters(method, np.ones(n), centers=cast(samples.values, FLOAT64) - shift)
    check_room(samples)
    table = samples.matrix(progress)
    if method in GEOMETRIC:
        # Ward's squared distances can grow to n times the greatest between samples.
        peak = np.array([float(backend.xp.max(table))])
        check_scale(Extent(0 * peak, peak), working_dtype(table), n)
    return Clusters(method, np.ones(n), table=table)


def _merge_in_rounds(backend: Backend, clusters: Clusters, bar: Progress) -> Merges:
    """Merge all reciprocal nearest neighbours at once, round after round.

    No merge brings a cluster closer to another, so one whose neighbour did not merge keeps it.
    """
    n, pairs, heights, rescans = len(clusters), [], [], 0
    names = np.arange(n)  # a sample of each cluster
    nearest, gaps = backend.nearest_clusters(clusters, names)
    while (m := len(clusters)) > 1:
        places = np.arange(m)
        paired = nearest[nearest] == places
        leaving = paired & (nearest < places)
        gone, kept = np.flatnonzero(leaving), np.flatnonzero(~leaving)
        if len(gone) < _LEAST_SHARE * m:
            break
        pairs.append(np.stack([names[nearest[gone]], names[gone]], axis=1))
        heights.append(gaps[gone])
        bar.advance(len(gone))
        backend.merge_clusters(clusters, kept, np.where(paired, nearest, places)[kept])
        stale = np.flatnonzero(paired[nearest[kept]])
        names, gaps, nearest = names[kept], gaps[kept], (np.cumsum(~leaving) - 1)[nearest[kept]]
        rescans += len(stale)
        worthwhile = rescans <= _MOST_RESCANS * (n - len(kept)) and backend.prefers_rounds(clusters)
        if len(kept) == 1 or not worthwhile:
            break
        nearest[stale], gaps[stale] = backend.nearest_clusters(clusters, stale)
    if len(clusters) > 1:
        last_pairs, last_heights = backend.merge_serially(clusters, bar.advance)
        pairs.append(names[last_pairs])
        heights.append(last_heights)
    return np.concatenate(pairs), np.concatenate(heights)


def _spanning_tree(backend: Backend, clusters: Clusters, bar: Progress) -> Merges:
    """Boruvka's algorithm: each round joins the groups of samples along their shortest exits.

    A sample whose neighbour has joined its group keeps the old distance as a lower bound.
    """
    count, pairs, heights = len(clusters), [], []
    groups, nearest, gaps = np.arange(count), np.arange(count), np.zeros(count)
    while count > 1:
        known = groups[nearest] != groups
        shortest = np.full(count, np.inf)
        np.minimum.at(shortest, groups[known], gaps[known])
        # The others' exits are enough to make progress, and the largest group's costs the most.
        shortest[np.bincount(groups).argmax()] = -1
        if (rows := np.flatnonzero(gaps < shortest[groups])).size:
            found, distances = backend.nearest_clusters(clusters, rows, groups)
            nearest[rows], gaps[rows], known[rows] = found, distances, found != rows
            np.minimum.at(shortest, groups[rows], np.where(found != rows, distances, np.inf))
        winners = np.flatnonzero(known & (gaps == shortest[groups]))
        exits = np.full(count, len(groups))
        np.minimum.at(exits, groups[winners], winners)
        exits = exits[exits < len(groups)]
        edges = np.stack([exits, nearest[exits]], axis=1)
        # Exits can form a cycle only if they are of one length, so any of them may be left out.
        numbers, used = backend.join_groups(groups[edges], count)
        pairs.append(edges.compress(used, axis=0))
        heights.append(gaps[exits[used]])
        groups, count = numbers[groups], count - len(pairs[-1])
        bar.advance(len(pairs[-1]))
    return np.concatenate(pairs), np.concatenate(heights)
