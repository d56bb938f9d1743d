"""Samples on a device with the distances among them, whatever they are samples of."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from warpcluster.algorithms.dtw import condensed_distances, cross_distances, load
from warpcluster.backends.limits import check_fits
from warpcluster.backends.pairs import Triangle
from warpcluster.backends.protocol import Backend
from warpcluster.data.arrays import Array, Indices
from warpcluster.data.matrices import samples_in
from warpcluster.data.metrics import Checked, Metric
from warpcluster.data.slicing import slices
from warpcluster.progress import Progress

_COSTLY_FEATURES = 384


def place(backend: Backend, metric: Metric, X: Checked, dtype: Any = None) -> "Samples":
    """Put a checked input on the device, in its own precision unless `dtype` is given."""
    dtype = dtype or X.dtype
    if metric.name == "dtw":
        return Curves(backend, metric, load(backend, X.data, metric.dtw, dtype), X.n, dtype)
    values = metric.encode(backend.asarray(X.data), dtype)
    if metric.name != "precomputed":
        return Vectors(backend, metric, values, X.n, dtype)
    if fault := backend.matrix_fault(values):
        raise ValueError(fault)
    return Table(backend, metric, values, X.n, dtype)


def square_form(backend: Backend, matrix: Array) -> Array:
    if matrix.ndim == 2:
        return matrix
    everyone = np.arange(samples_in(matrix))
    return backend.gather_distances(matrix, everyone, everyone)


@dataclass(eq=False)
class Samples(ABC):
    backend: Backend
    metric: Metric
    values: Any
    n: int
    dtype: np.dtype[Any]

    #: Whether the distances are in memory already.
    stored: ClassVar[bool] = False

    @property
    def condensed_bytes(self) -> int:
        return Triangle(self.n, self.n).count * self.dtype.itemsize

    @property
    def costly(self) -> bool:
        """Whether a distance takes much longer to compute than to store and fetch."""
        return not self.stored

    @abstractmethod
    def take(self, indices: Indices) -> Self:
        """Return some of the samples."""

    @abstractmethod
    def matrix(self, progress: bool | None) -> Array:
        """Return all the distances: condensed, unless they are stored square."""

    @abstractmethod
    def between(self, rows: slice, cols: Indices) -> Array:
        """Return the distances from some samples to others."""

    def sums_by_label(self, cols: Indices, labels: Indices, k: int) -> Array:
        """Return the summed distance from each label's members to each of `cols`: (k, cols)."""
        parts = [
            self.backend.label_sums(self.between(slice(0, self.n), cols[some]), labels, k)
            for some in slices(len(cols), self.backend.block_size // self.n)
        ]
        return self.backend.xp.concat(parts, axis=1)

    def tabulated(self, progress: bool | None) -> "Table":
        """Return the same samples, with their distances computed once and for all."""
        return Table(self.backend, self.metric, self.matrix(progress), self.n, self.dtype)

    def square(self, progress: bool | None, advice: str) -> "Table":
        """Return `tabulated` with a square matrix, or say what to do if there is no room."""
        check_fits(self.backend, self._square_bytes, f"The distances of {self.n:,} samples", advice)
        return Table(self.backend, self.metric, self._square(progress), self.n, self.dtype)

    @property
    def _square_bytes(self) -> int:
        return 3 * self.condensed_bytes

    def _square(self, progress: bool | None) -> Array:
        return square_form(self.backend, self.matrix(progress))


class Vectors(Samples):
    @property
    def costly(self) -> bool:
        return self.values.shape[1] >= _COSTLY_FEATURES

    def take(self, indices: Indices) -> Self:
        return replace(self, values=self._rows(indices), n=len(indices))

    def _rows(self, indices: Indices) -> Array:
        return self.backend.xp.take(self.values, self.backend.asarray(indices), axis=0)

    def _empty(self, *shape: int) -> Array:
        return self.backend.xp.empty(shape, dtype=self.values.dtype, device=self.backend.device)

    @property
    def _rows_per_call(self) -> int:
        return self.backend.cells_per_call // (self.n * self.values.shape[1])

    def matrix(self, progress: bool | None) -> Array:
        n = self.n
        out = self._empty(Triangle(n, n).count)
        with Progress(progress, "distances", out.shape[0], "pair") as bar:
            for rows in slices(n - 1, self._rows_per_call):
                self.backend.fill_condensed(
                    self.values, rows.start, rows.stop, self.metric.kernel, out
                )
                bar.advance(Triangle(rows.stop, n).count - Triangle(rows.start, n).count)
        return out

    def between(self, rows: slice, cols: Indices) -> Array:
        return self.across(rows, self.take(cols))

    def across(self, rows: slice, other: Samples) -> Array:
        """Return the distances from some samples to all those of another set."""
        return self.backend.vector_distances(self.values[rows, :], other.values, self.metric.kernel)

    def sums_by_label(self, cols: Indices, labels: Indices, k: int) -> Array:
        return self.backend.distance_sums(
            self.values, self._rows(cols), self.metric.kernel, labels, k
        )

    @property
    def _square_bytes(self) -> int:
        return 2 * self.condensed_bytes

    def _square(self, progress: bool | None) -> Array:
        return self.across(slice(0, self.n), self)


class Curves(Samples):
    """Series under DTW."""

    def take(self, indices: Indices) -> Self:
        return replace(self, values=self.values[indices], n=len(indices))

    def matrix(self, progress: bool | None) -> Array:
        return condensed_distances(self.backend, self.values, self.metric.dtw, progress)

    def between(self, rows: slice, cols: Indices) -> Array:
        return self.across(rows, self.take(cols))

    def across(self, rows: slice, other: Samples) -> Array:
        return cross_distances(self.backend, self.values[rows], other.values, self.metric.dtw)


class Table(Samples):
    """Samples known by their distances alone."""

    stored = True

    def take(self, indices: Indices) -> Self:
        block = self.backend.gather_distances(self.values, indices, indices)
        return replace(self, values=block, n=len(indices))

    def matrix(self, progress: bool | None) -> Array:
        return self.values

    def between(self, rows: slice, cols: Indices) -> Array:
        return self.backend.gather_distances(self.values, np.arange(rows.start, rows.stop), cols)

    @property
    def _square_bytes(self) -> int:
        return 2 * self.condensed_bytes * (self.values.ndim == 1)
