"""Silhouettes and medoids of given clusters, from distances that are summed a block at a time."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from warpcluster.algorithms.samples import Samples
from warpcluster.backends.clusters import members_by_label
from warpcluster.data.arrays import Array, HostArray, Indices, to_host
from warpcluster.data.series import offsets_of
from warpcluster.data.slicing import slices
from warpcluster.progress import Progress

#: Costly distances that take less than this are kept, which spares computing each one twice.
_KEPT_BYTES = 1 << 27
#: Samples are scored in multiples of this, which fills lanes, warps and threads.
_COLUMNS = 64
_COLUMNS_PER_JOB = 512


def draw(n: int, sample_size: int | None, rng: np.random.Generator) -> Indices | None:
    """Return the samples to score, or None for all of them."""
    if sample_size is None or sample_size >= n:
        return None
    return np.sort(rng.choice(n, sample_size, replace=False))


def silhouettes(
    samples: Samples, labellings: Sequence[Indices], progress: bool | None
) -> tuple[HostArray, HostArray]:
    """Score several labellings from one pass over the distances. Each uses every label from 0 up.

    Returns each sample's silhouette and its summed distance to its own cluster, both of shape
    (labellings, n). The silhouettes of a single cluster are NaN.
    """
    backend, xp = samples.backend, samples.backend.xp
    starts = offsets_of([int(labels.max()) + 1 for labels in labellings])
    labels = np.stack(labellings) + starts[:-1, None]
    counts = np.bincount(labels.ravel()).astype(np.float64)
    numbers, sizes = (backend.asarray(x[:, None]) for x in (np.arange(len(counts)), counts))
    own, nearest = np.empty(labels.shape), np.empty(labels.shape)
    for cols, sums in _summed_blocks(samples, labels, len(counts), progress):
        for run, (start, stop) in enumerate(pairwise(starts.tolist())):
            part, theirs = sums[start:stop, :], backend.asarray(labels[run, cols])
            means = xp.where(numbers[start:stop, :] == theirs, np.inf, part / sizes[start:stop, :])
            nearest[run, cols] = to_host(xp.min(means, axis=0))
            own[run, cols] = to_host(xp.take_along_axis(part, theirs[None, :] - start, axis=0))[0]
    others = counts[labels] - 1
    within = own / np.maximum(others, 1)
    scale = np.maximum(within, nearest)
    scores = np.where(np.isinf(nearest), np.nan, 0.0)
    defined = (others > 0) & (scale > 0) & np.isfinite(nearest)
    return np.divide(nearest - within, scale, out=scores, where=defined), own


def cluster_medoids(
    samples: Samples, labels: Indices, progress: bool | None
) -> tuple[Indices, HostArray]:
    """Return each cluster's member of least summed distance, and each sample's distance to it."""
    members, offsets = members_by_label(labels[None, :], int(labels.max()) + 1)
    medoids, distances = members[offsets[:-1]], np.zeros(samples.n)
    for label in np.flatnonzero(np.diff(offsets) > 1):
        own = members[offsets[label] : offsets[label + 1]]
        cluster = samples if len(own) == samples.n else samples.take(own)
        blocks = _summed_blocks(cluster, np.zeros((1, len(own)), np.int64), 1, progress)
        best = np.concatenate([to_host(sums)[0] for _, sums in blocks]).argmin(0, keepdims=True)
        medoids[label] = own[best[0]]
        distances[own] = to_host(cluster.between(slice(0, len(own)), best))[:, 0]
    return medoids, distances


def _summed_blocks(
    samples: Samples, labels: Indices, k: int, progress: bool | None
) -> Iterator[tuple[slice, Array]]:
    """Yield some samples at a time, with their summed distances to each label's members."""
    backend, n = samples.backend, samples.n
    if samples.costly and samples.condensed_bytes <= min(_KEPT_BYTES, backend.budget):
        samples = samples.tabulated(progress)
    if samples.stored and samples.values.ndim == 2 and k * n <= backend.block_values:
        yield slice(0, n), backend.label_sums(samples.values, labels, k)
        return
    wanted = max(_COLUMNS_PER_JOB * backend.n_jobs, backend.block_values // n)
    width = max(_COLUMNS, min(wanted, backend.block_size // k) // _COLUMNS * _COLUMNS)
    with Progress(progress, "summing distances", n, "sample") as bar:
        for cols in slices(n, width):
            yield cols, samples.sums_by_label(np.arange(cols.start, cols.stop), labels, k)
            bar.advance(cols.stop - cols.start)
