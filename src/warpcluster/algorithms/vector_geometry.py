"""k-means on vectors: a centre is the mean of its members, or under cosine their direction."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from warpcluster.algorithms.geometry import WEIGHT, Partition
from warpcluster.blocks.protocol import Block, Blocks
from warpcluster.data.arrays import Array, HostArray, Indices


@dataclass(frozen=True)
class VectorGeometry:
    """See `Geometry`. A tally holds each cluster's weighted sum, its weight and its cost."""

    dtype: np.dtype[Any]
    cosine: bool
    can_cycle = False
    squared = True

    def as_centers(self, samples: HostArray) -> HostArray:
        return samples

    def costs(self, block: Block, owners: Indices, points: HostArray, caps: Array = None) -> Array:
        return block.backend.point_costs(block.samples, owners, block.backend.asarray(points))

    def streamed_sums(
        self, block: Block, owners: Indices, points: HostArray, caps: Array, tile: int
    ) -> Array | None:
        given = block.backend.asarray(points), caps, block.device_weights, tile
        return block.backend.streamed_sums(block.samples, owners, *given)

    def assign(self, block: Block, partition: Partition) -> tuple[Array, Array]:
        backend = block.backend
        if partition.labels is not None:
            labels = partition.labels[:, block.start : block.stop]
            return backend.asarray(labels), backend.asarray(np.zeros(labels.shape, self.dtype))
        bounds_fit = len(partition.runs) * (4 + 2 * self.dtype.itemsize) <= block.allowance
        memo = block.state if bounds_fit else None
        centers = backend.asarray(partition.centers)
        return backend.nearest_centers(
            block.samples, partition.owners, centers, memo, partition.runs
        )

    def tally(self, block: Block, total: Array | None, partition: Partition) -> Array:
        backend, (runs, k), d = block.backend, partition.centers.shape[:2], block.samples.shape[2]
        if total is None:
            total = backend.xp.zeros(
                (runs, k, d + 2), dtype=backend.xp.float64, device=backend.device
            )
        labels, costs = self.assign(block, partition)
        return backend.segment_sums(
            block.samples, partition.owners, labels, costs, block.device_weights, block.tile, total
        )

    def donors(self, tally: HostArray) -> None:
        return None

    def center_on(
        self, blocks: Blocks, owners: Indices, indices: Indices, own: HostArray
    ) -> HostArray:
        return blocks.take(owners, indices)

    def start(self, blocks: Blocks, partition: Partition) -> HostArray:
        # Where there is no mean, or under cosine no direction, a sample stands in.
        owners = partition.owners
        heaviest = 0 * owners if blocks.weights is None else blocks.weights.argmax(axis=1)[owners]
        return self._means(
            blocks.sum(self.tally, partition), blocks.take(owners, heaviest)[:, None]
        )

    def update(
        self, blocks: Blocks, partition: Partition, tally: HostArray, going: HostArray, notes: Any
    ) -> HostArray:
        some = slice(None) if np.count_nonzero(going) == len(going) else going
        return self._means(tally[some], partition.centers[some])

    def _means(self, tally: HostArray, otherwise: Any) -> HostArray:
        sums, scale = tally[..., :WEIGHT], tally[..., WEIGHT, None]
        if self.cosine:
            sums = sums / np.where(scale > 0, scale, 1)
            scale = np.sqrt(np.vecdot(sums, sums))[..., None]
        if np.count_nonzero(scale) == scale.size:
            return (sums / scale).astype(self.dtype, copy=False)
        means = np.where(scale > 0, sums / np.where(scale > 0, scale, 1), otherwise)
        return means.astype(self.dtype, copy=False)
