"""Medoid swaps in the array API: a block of candidates at a time, up to the first that gains."""

import math

import numpy as np

from warpcluster.backends.portable.distances import PortableDistances
from warpcluster.backends.protocol.medoids import LEAST_GAIN
from warpcluster.data.arrays import Array, HostArray, Indices, to_host

_FIRST_BLOCK = 16


class PortableMedoids(PortableDistances):
    def swap_medoids(
        self, matrix: Array, weights: HostArray, medoids: Indices, candidates: Indices
    ) -> int:
        xp, k, last, at = self.xp, len(medoids), -1, 0
        w = self.asarray(weights[:, None])
        largest = max(_FIRST_BLOCK, self.block_values // (4 * len(weights)))
        while at < len(candidates):
            if at == last + 1:
                labels, first, second = self._two_nearest(matrix, medoids)
                least_gain, size = LEAST_GAIN * float(xp.sum(w * first)), _FIRST_BLOCK
            block = self._columns(matrix, candidates[at : at + size])
            # Any sample may move to the candidate; those of the medoid that leaves must move.
            moves = xp.sum(w * xp.minimum(block - first, xp.zeros_like(first)), axis=0)
            forced = w * (xp.minimum(xp.maximum(block, first), second) - first)
            changes = self.label_sums(forced, labels[None, :], k) + moves
            gains = np.flatnonzero(to_host(xp.min(changes, axis=0)) < -least_gain)
            if gains.size:
                last = at + int(gains[0])
                medoids[int(xp.argmin(changes[:, int(gains[0])]))] = candidates[last]
            # Whatever follows a swap in its block is wasted, so blocks grow only between swaps.
            at, size = last + 1 if gains.size else at + size, min(2 * size, largest)
        return last

    def _columns(self, matrix: Array, indices: Indices) -> Array:
        rows = self.xp.take(matrix, self.asarray(indices), axis=0)
        return self.asarray(self.xp.astype(rows.T, self.xp.float64))

    def _two_nearest(self, matrix: Array, medoids: Indices) -> tuple[Indices, Array, Array]:
        """Return each sample's nearest medoid and, as columns, its distances to the nearest two."""
        xp, block = self.xp, self._columns(matrix, medoids)
        labels = xp.argmin(block, axis=1)
        own = labels[:, None] == xp.arange(len(medoids), dtype=labels.dtype, device=self.device)
        first = xp.min(block, axis=1, keepdims=True)
        second = xp.min(xp.where(own, math.inf, block), axis=1, keepdims=True)
        return to_host(labels).astype(np.int64), first, second
