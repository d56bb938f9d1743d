"""The primitive of k-medoids."""

from typing import Protocol

from warpcluster.data.arrays import Array, HostArray, Indices

#: A swap must gain this share of the sums that its gain is taken from, or rounding could undo it.
LEAST_GAIN = 1e-12


class MedoidPrimitives(Protocol):
    def swap_medoids(
        self, matrix: Array, weights: HostArray, medoids: Indices, candidates: Indices
    ) -> int:
        """Try each candidate in turn, and swap it in at once if that lowers the loss.

        The loss is the weighted sum of distances to the nearest medoid. A candidate replaces the
        medoid that leaves the least loss. `matrix` is square, and `medoids`, two or more, are
        changed in place. Returns the place in `candidates` of the last swap, or -1.
        """
