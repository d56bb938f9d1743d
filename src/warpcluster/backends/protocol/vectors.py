"""The primitives of k-means on vectors.

`X` has shape (problems, n, d), is C-contiguous, and is float32 or float64. Several runs go through
one call: run r works on problem `owners[r]`, so restarts share their data. `weights` is float64 of
shape (problems, n), or None for ones. `owners` is on the host; all else is on the device.

A tile is `tile` consecutive samples (a power of two, at least 32); the last may be short. Each
tile is summed by itself, in float64 and in an order that nothing but its own contents decides.
"""

from typing import Any, Protocol

from warpcluster.data.arrays import Array, Indices


class VectorPrimitives(Protocol):
    def nearest_centers(
        self,
        X: Array,
        owners: Indices,
        centers: Array,
        memo: dict[str, Any] | None = None,
        slots: Indices | None = None,
    ) -> tuple[Array, Array]:
        """Return each sample's nearest centre (int32) and its squared distance, both (runs, n).

        `centers` is (runs, k, d), of X's dtype. The answer is that of direct differences, with
        ties to the lowest centre, and a sample's does not depend on the other samples.

        In `memo` a backend may keep bounds for later calls on the same `X`, filed for run r under
        `slots[r]`. They save time and never change a result.
        """

    def segment_sums(
        self,
        X: Array,
        owners: Indices,
        labels: Array,
        costs: Array,
        weights: Array | None,
        tile: int,
        total: Array,
    ) -> Array:
        """Add (w * x, w, w * cost) of each sample to the row of `total` that its label names.

        `labels` and `costs` are as `nearest_centers` returns them. `total` is float64, of shape
        (runs, k, d + 2); it may be updated in place, and is returned. Tiles are added to it in
        order, so that splitting a call between tiles changes no bit.
        """

    def point_costs(self, X: Array, owners: Indices, points: Array) -> Array:
        """Return the squared distances from `points`, (runs, t, d), to the samples: (runs, t, n).

        They come from direct differences, so a sample is at exactly 0 from itself, and each has
        the same bits whatever other points and samples are in the call.
        """

    def capped_sums(
        self, costs: Array, caps: Array, owners: Indices, weights: Array | None, tile: int
    ) -> Array:
        """Return each tile's sum of `w * minimum(costs, caps)`: float64, (runs, t, tiles).

        `costs` is (runs, t, n) and `caps` is (runs, n), of the same dtype.
        """

    def streamed_sums(
        self, X: Array, owners: Indices, points: Array, caps: Array, weights: Array, tile: int
    ) -> Array | None:
        """Return the `capped_sums` of the `point_costs`, to the bit, without holding the costs.

        Return None unless that, and computing one point's again, is quicker than holding them.
        """
