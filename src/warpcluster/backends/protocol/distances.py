"""The primitives of pairwise distances, for linkage, k-medoids and the silhouette.

Vectors have shape (n, d), and are C-contiguous and of one float dtype. `metric` is "euclidean",
"sqeuclidean" or "manhattan". A distance comes from direct differences, and has the same bits in
either direction and whatever else is in the call. Indices and labels are on the host.
"""

from typing import Protocol

from warpcluster.data.arrays import Array, Indices


class DistancePrimitives(Protocol):
    #: How many distances to handle at a time, when there is no need to hold them all.
    block_values: int

    @property
    def block_size(self) -> int:
        """`block_values`, or fewer if the budget is small."""

    def vector_distances(self, A: Array, B: Array, metric: str) -> Array:
        """Return the distance from each row of `A` to each row of `B`."""

    def fill_condensed(self, X: Array, start: int, stop: int, metric: str, out: Array) -> None:
        """Write the distances i < j, for i in `start:stop`, to the condensed matrix `out`."""

    def matrix_fault(self, matrix: Array) -> str | None:
        """Return `matrices.first_fault` of a square or a condensed matrix."""

    def gather_distances(self, matrix: Array, rows: Indices, cols: Indices) -> Array:
        """Return the block `rows` by `cols` of a square or a condensed matrix."""

    def label_sums(self, block: Array, labels: Indices, k: int) -> Array:
        """Add up the rows of `block`, (n, r), by label: float64, of shape (k, r).

        `labels` has shape (labellings, n), and no two labellings share a label. A column's sums
        do not depend on the other columns, nor a label's on the other labels.
        """

    def distance_sums(self, A: Array, B: Array, metric: str, labels: Indices, k: int) -> Array:
        """Return the `label_sums` of `vector_distances`, without holding them all."""
