"""Assigning samples to centres over all blocks, and the rule for empty clusters."""

import math
from dataclasses import replace

import numpy as np

from warpcluster.algorithms.geometry import WEIGHT, Geometry, Partition
from warpcluster.algorithms.seeding import centers_at
from warpcluster.blocks.protocol import Block, Blocks
from warpcluster.data.arrays import Array, HostArray, Indices, to_host


def assign(
    blocks: Blocks, geometry: Geometry, partition: Partition, vacant: HostArray | None = None
) -> tuple[Partition, HostArray]:
    """Tally a partition, once the centre of each empty cluster has moved onto a far sample.

    `vacant`, of shape (runs, k), marks the clusters that have no centre yet.
    """
    if vacant is not None and vacant.any():
        # Until its turn comes, such a centre hides on another, where it changes no distance.
        hidden = np.where(vacant, vacant.argmin(axis=1)[:, None], np.arange(vacant.shape[1]))
        partition = replace(
            partition, centers=partition.centers[np.arange(len(vacant))[:, None], hidden]
        )
    tally = blocks.sum(geometry.tally, partition)
    if partition.labels is not None or np.count_nonzero(tally[..., WEIGHT]) == math.prod(
        tally.shape[:2]
    ):
        return partition, tally
    # A resampled centre may not hold even the sample that it moved onto, so each moves only once.
    unmoved = np.ones(tally.shape[:2], bool)
    empty = tally[..., WEIGHT] == 0 if vacant is None or not vacant.any() else vacant.copy()
    while empty.any():
        found = zip(*blocks.map(_farthest, geometry, partition), strict=True)
        costs, indices = map(np.array, found)
        hopeless = costs.max(axis=0) == 0
        unmoved[hopeless] = empty[hopeless] = False
        if len(rows := np.flatnonzero(empty.any(axis=1))):
            farthest = indices[costs.argmax(axis=0)[rows], rows, None]
            clusters, centers = empty[rows].argmax(axis=1), partition.centers.copy()
            centers[rows, clusters] = centers_at(
                blocks, geometry, partition.owners[rows], farthest
            )[:, 0]
            unmoved[rows, clusters] = empty[rows, clusters] = False
            partition = replace(partition, centers=centers)
        if not empty.any():
            # Those moves may have emptied other clusters.
            tally = blocks.sum(geometry.tally, partition)
            empty = unmoved & (tally[..., WEIGHT] == 0)
    return partition, tally


def _farthest(block: Block, geometry: Geometry, partition: Partition) -> tuple[HostArray, Indices]:
    """Return each run's greatest cost among the samples that have weight, and the first such."""
    costs = to_host(geometry.assign(block, partition)[1])
    if block.weights is not None:
        costs = costs * (block.weights[partition.owners] > 0)
    return costs.max(axis=1), block.start + costs.argmax(axis=1)


def labels_of(blocks: Blocks, geometry: Geometry, partition: Partition) -> Array:
    """Return every sample's labels, of shape (n, runs)."""
    like = np.empty((0, len(partition.runs)), np.int32)
    return blocks.gather(_labels, geometry, partition, like=like)


def _labels(block: Block, geometry: Geometry, partition: Partition) -> Array:
    return geometry.assign(block, partition)[0].T


def distances_of(blocks: Blocks, geometry: Geometry, partition: Partition) -> Array:
    """Return every sample's distances to the centres of one run, of shape (n, k)."""
    like = np.empty((0, partition.centers.shape[1]), geometry.dtype)
    return blocks.gather(_distances, geometry, partition, like=like)


def _distances(block: Block, geometry: Geometry, partition: Partition) -> Array:
    costs = geometry.costs(block, partition.owners, partition.centers)[0, ...]
    return (block.backend.xp.sqrt(costs) if geometry.squared else costs).T


def add_given_costs(
    block: Block, total: HostArray | None, geometry: Geometry, partition: Partition
) -> HostArray:
    """Add up each run's weighted costs to the centres that the given labels name."""
    assert partition.labels is not None
    labels = partition.labels[:, block.start : block.stop]
    own = np.zeros(labels.shape)
    for cluster in range(partition.centers.shape[1]):
        costs = geometry.costs(block, partition.owners, partition.centers[:, cluster : cluster + 1])
        own += np.where(labels == cluster, to_host(costs)[:, 0], 0)
    if block.weights is not None:
        own *= block.weights[partition.owners]
    if total is not None:
        own[:, 0] += total
    return own.cumsum(axis=1)[:, -1]
