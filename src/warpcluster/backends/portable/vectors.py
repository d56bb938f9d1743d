"""The primitives of k-means on vectors in the array API, over pieces of a fixed size."""

from typing import Any

from warpcluster.backends.portable.workspace import ArrayWorkspace
from warpcluster.data.arrays import Array, Indices
from warpcluster.data.slicing import slices

_PIECE_VALUES = 1 << 20


class PortableVectors(ArrayWorkspace):
    def nearest_centers(
        self,
        X: Array,
        owners: Indices,
        centers: Array,
        memo: dict[str, Any] | None = None,
        slots: Indices | None = None,
    ) -> tuple[Array, Array]:
        xp, labels, costs = self.xp, [], []
        for rows in slices(X.shape[1], _PIECE_VALUES // (len(owners) * centers.shape[1])):
            piece = PortableVectors.point_costs(self, X[:, rows, :], owners, centers)
            labels.append(xp.astype(xp.argmin(piece, axis=1), xp.int32))
            costs.append(xp.min(piece, axis=1))
        return xp.concat(labels, axis=1), xp.concat(costs, axis=1)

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
        xp, (_, k, columns), parts = self.xp, total.shape, []
        clusters = xp.arange(k, dtype=xp.int32, device=self.device)[:, None]
        for runs in slices(len(owners), _PIECE_VALUES // (tile * (k + columns))):
            part, owner = total[runs, ...], self.asarray(owners[runs])
            for rows in slices(X.shape[1], tile):
                points = xp.astype(xp.take(X[:, rows, :], owner, axis=0), xp.float64)
                cost = xp.astype(costs[runs, rows], xp.float64)[..., None]
                gains = xp.concat([points, xp.ones_like(cost), cost], axis=2)
                if weights is not None:
                    gains = gains * xp.take(weights[:, rows], owner, axis=0)[..., None]
                members = labels[runs, rows][:, None, :]
                sums = [
                    xp.astype(members == clusters[some, :], xp.float64) @ gains
                    for some in slices(k, _PIECE_VALUES // tile)
                ]
                part = part + xp.concat(sums, axis=1)
            parts.append(part)
        return xp.concat(parts)

    def point_costs(self, X: Array, owners: Indices, points: Array) -> Array:
        xp, (runs, count, d) = self.xp, points.shape
        owner, pieces = self.asarray(owners), []
        for rows in slices(X.shape[1], _PIECE_VALUES // (runs * count * d)):
            difference = xp.take(X[:, rows, :], owner, axis=0)[:, None, ...] - points[:, :, None, :]
            pieces.append(self._pairwise_sum(difference * difference))
        return xp.concat(pieces, axis=2)

    def capped_sums(
        self, costs: Array, caps: Array, owners: Indices, weights: Array | None, tile: int
    ) -> Array:
        xp, (runs, count, n), parts = self.xp, costs.shape, []
        for rows in slices(n, tile * max(1, _PIECE_VALUES // (runs * count * tile))):
            capped = xp.astype(xp.minimum(costs[..., rows], caps[:, None, rows]), xp.float64)
            if weights is not None:
                capped = (
                    capped * xp.take(weights[:, rows], self.asarray(owners), axis=0)[:, None, :]
                )
            missing = -capped.shape[2] % tile
            zeros = xp.zeros((runs, count, missing), dtype=xp.float64, device=self.device)
            tiles = xp.reshape(xp.concat([capped, zeros], axis=2), (runs, count, -1, tile))
            parts.append(self._pairwise_sum(tiles))
        return xp.concat(parts, axis=2)

    def streamed_sums(
        self, X: Array, owners: Indices, points: Array, caps: Array, weights: Array, tile: int
    ) -> Array | None:
        return None

    def _pairwise_sum(self, values: Array) -> Array:
        """Sum the last axis by halving it. The order of `xp.sum` may depend on the other axes."""
        while (size := values.shape[-1]) > 1:
            half = size // 2
            folded = values[..., :half] + values[..., half : 2 * half]
            values = self.xp.concat([folded, values[..., -1:]], axis=-1) if size % 2 else folded
        return values[..., 0]
