"""Matrices of DTW distances on a Dask cluster: one task for each stripe of rows."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import dask
import dask.array
import numpy as np

from warpcluster.algorithms.dtw import DistanceMatrix
from warpcluster.backends.pairs import Triangle
from warpcluster.backends.select import Placement
from warpcluster.blocks.dask import DaskDataset, current_client
from warpcluster.blocks.sources import Profile, SeriesSource
from warpcluster.data.arrays import Array, HostArray, beside, is_dask, to_host
from warpcluster.data.checks import check_output, check_scale
from warpcluster.data.dtw_options import DTWOptions, path_terms
from warpcluster.data.series import Series, check_channels
from warpcluster.progress import Progress

_STRIPE_PAIRS = 1 << 24


@dataclass(frozen=True)
class _Stripe:
    """Some rows of a partition, against every column or, if `condensed`, every later one."""

    options: DTWOptions
    placement: Placement
    dtype: np.dtype[Any]
    rows: slice
    condensed: bool

    def __call__(self, own: SeriesSource, *others: SeriesSource) -> HostArray:
        rows, columns = own.series[self.rows], [other.series for other in others]
        if self.condensed:
            columns.insert(0, own.series[self.rows.start :])
        # Dask runs one such task on each of a worker's threads.
        placement, parts = replace(self.placement, n_jobs=self.placement.n_jobs or 1), []
        for band in columns:
            work = len(rows) * len(band) * self.options.cells(rows.mean_length, band.mean_length)
            parts.append(np.empty((len(rows), len(band)), self.dtype))
            with placement.open(rows.values, work) as backend:
                matrix = DistanceMatrix(backend, rows, band, self.options, self.dtype)
                matrix.compute(False, parts[-1].reshape(-1))
        stripe = np.hstack(parts)
        return stripe[np.triu(np.ones(stripe.shape, np.bool), 1)] if self.condensed else stripe


def distance_matrix(
    inputs: dict[str, Any],
    options: DTWOptions,
    placement: Placement,
    out: Array | None,
    progress: bool | None,
) -> Array:
    """Return `dtw_cdist` of the inputs "X" and "Y", or `dtw_pdist` of "X" alone."""
    sides = [_partitions(X, name, options) for name, X in inputs.items()]
    (sources, profiles, x), (columns, _, y), condensed = sides[0], sides[-1], len(sides) == 1
    check_channels(y.channels, "Y", x.channels, "X")
    both, threads = x.join(y), max(1, sum(current_client().nthreads().values()))
    terms = path_terms(both.longest, both.channels)
    check_scale(both.extent, both.dtype, terms)

    height, remaining, stripes = max(1, min(_STRIPE_PAIRS // y.n, x.n // (8 * threads))), y.n, []
    for at, (source, profile) in enumerate(zip(sources, profiles, strict=True)):
        for top in range(0, profile.n, height):
            rows = min(height, profile.n - top)
            task = _Stripe(options, placement, both.dtype, slice(top, top + rows), condensed)
            value = dask.delayed(partial(task))(
                source, *(columns[at + 1 :] if condensed else columns)
            )
            shape = (Triangle(rows, remaining).count,) if condensed else (rows, y.n)
            stripes.append(dask.array.from_delayed(value, shape, both.dtype))
            remaining -= rows
    matrix = dask.array.concatenate(stripes)
    if out is None:
        return matrix
    target, done = check_output(out, matrix.shape, both.extent, terms), 0
    with Progress(progress, "DTW", matrix.size, "pair") as bar:
        for first in range(0, len(stripes), 4 * threads):
            for stripe in dask.compute(*stripes[first : first + 4 * threads]):
                target[done : done + stripe.size] = beside(stripe.ravel(), target)
                done += stripe.size
                bar.advance(stripe.size)
    return out


def _partitions(X: Any, name: str, options: DTWOptions) -> tuple[list[Any], list[Profile], Profile]:
    """Return each partition's lazy source and profile, and the profile of them all."""
    read = partial(SeriesSource.read, options=options)
    if is_dask(X):
        data = DaskDataset(X, read, name)
        return data.sources, data.profiles, data.profile
    source = read(X, name)
    on_host = Series(to_host(source.values), source.series.offsets)
    return [dask.delayed(partial(read, on_host, name))()], [source.profile], source.profile
