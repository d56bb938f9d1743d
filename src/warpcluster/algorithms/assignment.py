"""Assigning samples to centres over all blocks, and the rule for empty clusters."""

from dataclasses import replace

import numpy as np

from warpcluster.algorithms.geometry import WEIGHT, Geometry, Partition
from warpcluster.blocks.protocol import Block, Blocks
from warpcluster.data.arrays import Array, HostArray, Indices, to_host


def assign(
    blocks: Blocks, geometry: Geometry, partition: Partition, vacant: HostArray | None = None
) -> tuple[Partition, HostArray]:
    """Tally a partition, once the centre of each empty cluster has moved onto a far sample.

    `vacant`, of shape (runs, k), marks the clusters that have no centre yet.
    """
    vacant = vacant.copy() if vacant is not None and vacant.any() else None
    if vacant is not None:
        # Until its turn comes, such a centre hides on another, where it changes no distance.
        runs, k = vacant.shape
        hosts = np.where(vacant, vacant.argmin(axis=1)[:, None], np.arange(k))
        partition = replace(partition, centers=partition.centers[np.arange(runs)[:, None], hosts])
    tally = blocks.sum(geometry.tally, partition)
    empty = tally[..., WEIGHT] == 0 if vacant is None else vacant
    if partition.labels is not None or not np.count_nonzero(empty):
        return partition, tally

    # The run and the index of each sample that a centre has moved onto. As none is taken twice,
    # this ends, even where a centre can only come near its sample and may be displaced again.
    taken, hopeless = np.empty((2, 0), np.int64), np.zeros(len(empty), bool)
    while empty.any():
        donors = geometry.donors(tally)
        found = zip(*blocks.map(_farthest, geometry, partition, donors, taken), strict=True)
        costs, indices, labels = map(np.array, found)
        hopeless |= costs.max(axis=0) == 0
        empty[hopeless] = False
        if len(rows := np.flatnonzero(empty.any(axis=1))):
            farthest, clusters = (costs.argmax(axis=0)[rows], rows), empty[rows].argmax(axis=1)
            centers = partition.centers.copy()
            centers[rows, clusters] = geometry.center_on(
                blocks, partition.owners[rows], indices[farthest], centers[rows, labels[farthest]]
            )
            taken = np.hstack([taken, [rows, indices[farthest]]])
            empty[rows, clusters] = False
            partition = replace(partition, centers=centers)
        if donors is not None or not empty.any():
            # Those moves may have emptied other clusters, and changed which can give.
            tally = blocks.sum(geometry.tally, partition)
            empty = ~hopeless[:, None] & (tally[..., WEIGHT] == 0)
    return partition, tally


def _farthest(
    block: Block, geometry: Geometry, partition: Partition, donors: HostArray | None, taken: Indices
) -> tuple[HostArray, Indices, Indices]:
    """Return each run's greatest cost, among the samples that have weight and may leave their
    cluster; the first sample that has it; and that sample's label."""
    labels, costs = map(to_host, geometry.assign(block, partition))
    if block.weights is not None:
        costs = costs * (block.weights[partition.owners] > 0)
    if donors is not None:
        costs = costs * np.take_along_axis(donors, labels, axis=1)
    rows, indices = taken[:, (block.start <= taken[1]) & (taken[1] < block.stop)]
    if costs[rows, indices - block.start].any():
        costs = costs.copy()
        costs[rows, indices - block.start] = 0
    place = np.arange(len(costs)), costs.argmax(axis=1)
    return costs[place], block.start + place[1], labels[place]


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
