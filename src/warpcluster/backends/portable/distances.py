"""Pairwise distances in the array API, over pieces of a fixed size."""

import numpy as np

from warpcluster.backends.clusters import members_by_label
from warpcluster.backends.pairs import condensed_index
from warpcluster.backends.portable.vectors import PortableVectors
from warpcluster.data.arrays import Array, Indices
from warpcluster.data.matrices import first_fault, samples_in
from warpcluster.data.slicing import slices


class PortableDistances(PortableVectors):
    block_values = 1 << 21

    def vector_distances(self, A: Array, B: Array, metric: str) -> Array:
        xp, (m, d) = self.xp, B.shape
        out = xp.empty((A.shape[0], m), dtype=A.dtype, device=self.device)
        for rows in slices(A.shape[0], self.block_values // (m * d)):
            gaps = A[rows, None, :] - B[None, :, :]
            sums = self._pairwise_sum(xp.abs(gaps) if metric == "manhattan" else gaps * gaps)
            out[rows, :] = xp.sqrt(sums) if metric == "euclidean" else sums
        return out

    def fill_condensed(self, X: Array, start: int, stop: int, metric: str, out: Array) -> None:
        n = X.shape[0]
        for rows in slices(stop, self.block_values // n, start):
            block = self.vector_distances(X[rows, :], X[rows.start :, :], metric)
            upper = np.arange(rows.stop - rows.start)[:, None] < np.arange(n - rows.start)
            first, last = (condensed_index(i, i + 1, n) for i in (rows.start, rows.stop))
            out[first:last] = block[self.asarray(upper)]

    def matrix_fault(self, matrix: Array) -> str | None:
        return first_fault(matrix)

    def gather_distances(self, matrix: Array, rows: Indices, cols: Indices) -> Array:
        xp, n, flat = self.xp, samples_in(matrix), self.xp.reshape(matrix, (-1,))
        out = xp.zeros((len(rows), len(cols)), dtype=matrix.dtype, device=self.device)
        j = self.asarray(cols)[None, :]
        for part in slices(len(rows) if flat.shape[0] else 0, self.block_values // len(cols)):
            i = self.asarray(rows[part])[:, None]
            if matrix.ndim == 2:
                places = i * n + j
            else:
                places = xp.where(i == j, 0, condensed_index(xp.minimum(i, j), xp.maximum(i, j), n))
            block = xp.reshape(xp.take(flat, xp.reshape(places, (-1,))), places.shape)
            out[part, :] = xp.where(i == j, 0.0, block)
        return out

    def label_sums(self, block: Array, labels: Indices, k: int) -> Array:
        xp, (n, width) = self.xp, block.shape
        members, offsets = members_by_label(labels, k)
        order = self.asarray(members)
        sums = xp.zeros((k, width), dtype=xp.float64, device=self.device)
        for label in np.flatnonzero(np.diff(offsets)).tolist():
            own = order[int(offsets[label]) : int(offsets[label + 1])]
            for cols in slices(width, self.block_values // n):
                rows = xp.take(block[:, cols], own, axis=0)
                sums[label, cols] = xp.cumulative_sum(rows, axis=0, dtype=xp.float64)[-1, :]
        return sums

    def distance_sums(self, A: Array, B: Array, metric: str, labels: Indices, k: int) -> Array:
        parts = [
            self.label_sums(self.vector_distances(A, B[cols, :], metric), labels, k)
            for cols in slices(B.shape[0], self.block_size // A.shape[0])
        ]
        return self.xp.concat(parts, axis=1)

    @property
    def block_size(self) -> int:
        return min(self.block_values, self.budget // 32)
