"""What the Lloyd loop needs to know of a kind of data: how to measure it, and how to average it.

Centres are on the host, with leading axes (runs, k): one array of vectors, or an object array of
series. A run is one restart on one problem; all runs of a call advance together.
"""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from warpcluster.blocks.protocol import Block, Blocks
from warpcluster.data.arrays import Array, HostArray, Indices

#: The last columns of a tally. The columns before them change whenever a cluster's members do.
WEIGHT, COST = -2, -1


@dataclass(frozen=True, eq=False)
class Partition:
    """A division of the samples into k clusters, for each of some runs.

    It says how to label any sample, so a block that has lost its labels can make them again.
    """

    #: A number for each run, under which blocks file what they know of it.
    runs: Indices
    #: The problem of each run.
    owners: Indices
    centers: HostArray
    #: Given labels, of shape (runs, n). Without them, each sample goes to its nearest centre.
    labels: HostArray | None = None

    @cached_property
    def key(self) -> bytes:
        """A digest of centres that are series, by which a block knows that it has their labels."""
        digest = hashlib.sha256(repr([self.centers.shape, *map(len, self.centers.flat)]).encode())
        for center in self.centers.flat:
            digest.update(center.tobytes())
        return digest.digest()

    @classmethod
    def of_centers(cls, centers: HostArray) -> "Partition":
        """One run for each problem, from centres of shape (problems, k, ...)."""
        return cls(np.arange(len(centers)), np.arange(len(centers)), centers)

    @classmethod
    def of_labels(cls, labels: HostArray, k: int) -> "Partition":
        """One run for each problem, from labels of shape (problems, n), with no centres yet."""
        return replace(cls.of_centers(np.empty((len(labels), k))), labels=labels)


class Geometry(Protocol):
    @property
    def dtype(self) -> np.dtype[Any]:
        """The precision of the centres and the costs."""

    @property
    def can_cycle(self) -> bool:
        """Whether an update can raise the inertia, so that labellings can cycle."""

    @property
    def squared(self) -> bool:
        """Whether a cost is the square of a distance."""

    def as_centers(self, samples: HostArray) -> HostArray:
        """Turn what `Blocks.take` returns into centres."""

    def costs(self, block: Block, owners: Indices, points: HostArray, caps: Array = None) -> Array:
        """Return the cost from each of the (runs, t) centres to each sample: (runs, t, n).

        A cost above its sample's in `caps`, (runs, n), may come back as that cap.
        """

    def streamed_sums(
        self, block: Block, owners: Indices, points: HostArray, caps: Array, tile: int
    ) -> Array | None:
        """Return each tile's sum of the capped costs, or None if it is quicker to hold `costs`."""

    def assign(self, block: Block, partition: Partition) -> tuple[Array, Array]:
        """Return each sample's label and cost, both (runs, n). Given labels cost nothing."""

    def tally(self, block: Block, total: Array | None, partition: Partition) -> Array:
        """Add a block to a float64 tally of each cluster, of shape (runs, k, columns)."""

    def donors(self, tally: HostArray) -> HostArray | None:
        """Return which clusters can give a sample to an empty one, or None if all can."""

    def center_on(
        self, blocks: Blocks, owners: Indices, indices: Indices, own: HostArray
    ) -> HostArray:
        """Return a centre on each of some samples, whose present centres are `own`."""

    def start(self, blocks: Blocks, partition: Partition) -> HostArray:
        """Return the centres that the first update of given labels starts from."""

    def update(
        self, blocks: Blocks, partition: Partition, tally: HostArray, going: HostArray, notes: Any
    ) -> HostArray:
        """Return the next centres of the runs where `going` is True. An empty cluster keeps its.

        `notes` is a dict that lasts for the fit.
        """


def converged(previous: HostArray, current: HostArray, tol: float) -> HostArray:
    """The stopping test of k-means and of DBA. A rise counts no less than a fall; NaN fails."""
    return abs(previous - current) < tol * previous
