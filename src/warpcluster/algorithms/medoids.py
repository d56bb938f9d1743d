"""k-medoids by eager swaps (FasterPAM), on all the samples or on draws from them (CLARA)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from warpcluster.algorithms.samples import Curves, Samples, Table, Vectors
from warpcluster.data.arrays import (
    FLOAT64,
    Array,
    HostArray,
    Indices,
    cast,
    namespace,
    on_own_gpu,
    to_host,
)
from warpcluster.data.slicing import slices
from warpcluster.progress import Progress

#: Every swap lowers the loss, so passes end by themselves, after a handful as a rule.
_MOST_PASSES = 100
_DRAWS = 5
#: The distances that one call of the primitive reads, at most.
_CALL_VALUES = 1 << 25

TOO_LARGE = "Pass sample_size=, such as 5000, to fit on samples of the data."


@dataclass(frozen=True)
class MedoidFit:
    medoids: Indices
    labels: HostArray
    loss: float
    passes: int


def fit_medoids(
    samples: Samples,
    k: int,
    weights: HostArray | None,
    sample_size: int | None,
    rng: np.random.Generator,
    progress: bool | None,
    table: Table | None = None,
) -> MedoidFit:
    """Fit k medoids. Only samples of positive weight, of which there are k or more, can be one.

    `table` is the samples' square matrix, if that is known already.
    """
    weights = np.ones(samples.n) if weights is None else weights
    eligible = np.flatnonzero(weights)
    if sample_size is None or sample_size >= samples.n:
        table = table or samples.square(progress, TOO_LARGE)
        start = rng.choice(eligible, k, replace=False)
        # Vectors are labelled as `predict` labels them, since taking roots can make new ties.
        judged = samples if isinstance(samples, Vectors) else table
        return _judge(judged, weights, *_swap(table, weights, start, rng, progress))
    fits: list[MedoidFit] = []
    for _ in range(_DRAWS):
        # A draw holds the best medoids so far and starts from them, so it can only refine them.
        kept = min(fits, key=lambda fit: fit.loss).medoids if fits else eligible[:0]
        others = np.delete(eligible, np.searchsorted(eligible, kept))
        fresh = rng.choice(others, min(sample_size - len(kept), len(others)), replace=False)
        drawn = np.concatenate([kept, fresh])
        part = samples.take(drawn).square(progress, "Pass a smaller sample_size.")
        medoids, passes = _swap(part, weights[drawn], np.arange(k), rng, progress)
        del part
        fits.append(_judge(samples, weights, drawn[medoids], passes))
    return min(fits, key=lambda fit: fit.loss)


def nearest_medoids(samples: Vectors | Curves, medoids: Samples) -> tuple[HostArray, HostArray]:
    """Return each sample's nearest medoid, the lowest among equals, and its distance."""
    if isinstance(samples, Curves) or samples.metric.name == "manhattan":
        return _least_in_blocks(samples, lambda rows: samples.across(rows, medoids), medoids.n)
    only = np.zeros(1, np.int64)
    found = samples.backend.nearest_centers(
        samples.values[None, ...], only, medoids.values[None, ...]
    )
    labels, squares = (to_host(x)[0] for x in found)
    return labels, np.sqrt(squares) if samples.metric.name == "euclidean" else squares


@on_own_gpu
def least_in_rows(block: Array) -> tuple[HostArray, HostArray]:
    xp = namespace(block)
    nearest = xp.argmin(block, axis=1)
    least = xp.take_along_axis(block, nearest[:, None], axis=1)
    return to_host(nearest).astype(np.int32), to_host(least)[:, 0]


def _least_in_blocks(
    samples: Samples, distances: Callable[[slice], Array], k: int
) -> tuple[HostArray, HostArray]:
    pieces = slices(samples.n, samples.backend.block_size // k)
    labels, least = zip(*(least_in_rows(distances(rows)) for rows in pieces), strict=True)
    return np.concatenate(labels), np.concatenate(least)


def _judge(samples: Samples, weights: HostArray, medoids: Indices, passes: int) -> MedoidFit:
    medoids = np.sort(medoids)
    if isinstance(samples, Vectors | Curves):
        labels, least = nearest_medoids(samples, samples.take(medoids))
    else:
        labels, least = _least_in_blocks(
            samples, lambda rows: samples.between(rows, medoids), len(medoids)
        )
    return MedoidFit(medoids, labels, float((weights * least).sum()), passes)


def _swap(
    table: Table,
    weights: HostArray,
    medoids: Indices,
    rng: np.random.Generator,
    progress: bool | None,
) -> tuple[Indices, int]:
    """Go round the candidates until none has gained since its last turn."""
    backend, candidates = table.backend, rng.permutation(np.flatnonzero(weights))
    if len(medoids) == 1:
        return _best_single(table, weights), 1
    count, size = len(candidates), max(_CALL_VALUES // table.n, 8 * len(medoids))
    tried, end = 0, count
    with Progress(progress, "k-medoids", None, "candidate") as bar:
        while tried < min(end, _MOST_PASSES * count):
            turns = np.arange(tried, min(end, tried + size))
            last = backend.swap_medoids(table.values, weights, medoids, candidates[turns % count])
            end = end if last < 0 else tried + last + count
            tried += len(turns)
            bar.advance(len(turns))
    return medoids, -(-tried // count)


def _best_single(table: Table, weights: HostArray) -> Indices:
    backend, w = table.backend, table.backend.asarray(weights)
    losses = [
        to_host(backend.xp.sum(cast(table.values[rows, :], FLOAT64) * w, axis=1))
        for rows in slices(table.n, backend.block_values // table.n)
    ]
    return np.where(weights > 0, np.concatenate(losses), np.inf).argmin(0, keepdims=True)
