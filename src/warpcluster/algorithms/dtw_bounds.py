"""Sparing the pairs of a DTW assignment that cannot be nearest.

DTW is no metric, but along any one warping path it is a norm. So when a centre moves point for
point, no path's distance falls by more than the move measured along that path. A path meets each
of the centre's points once, and has at most one more step for each further point of the sample;
at worst all of those fall on the point that moved most.
"""

from dataclasses import dataclass

import numpy as np

from warpcluster.algorithms.geometry import Partition
from warpcluster.backends.pairs import PairList, Rectangle
from warpcluster.blocks.protocol import Block
from warpcluster.data.arrays import Array, HostArray, Indices
from warpcluster.data.dtw_options import DTWOptions
from warpcluster.data.series import Series, ranges


@dataclass(frozen=True)
class Bounds:
    """What the last assignment of a block found."""

    runs: Indices
    #: The encoded centres, run after run, on the host.
    centers: Series
    labels: HostArray
    #: Each sample's cost to its own centre, on the host.
    least: HostArray
    #: As `bounded_costs` returned them.
    costs: Array
    floors: Array | None


def bounded_costs(
    block: Block, partition: Partition, centers: Series, options: DTWOptions, known: Bounds | None
) -> tuple[Array, Array | None]:
    """Return the path costs, (runs, k, n), on the device. Where one is not the least it may be
    infinite instead; the second result then holds a floor under its distance."""
    backend, X, (runs, k), n = block.backend, block.samples, partition.centers.shape, len(block)
    xp, a = backend.xp, centers.with_values(backend.asarray(centers.values))
    longest = max(a.longest, known.centers.longest if known else 0)
    rounding = 2 * (longest + X.longest + X.channels) * float(np.finfo(X.dtype).eps)
    if known is None or not np.isin(partition.runs, known.runs).all():
        costs = xp.reshape(backend.dtw_costs(a, X, Rectangle(runs * k, n), options), (runs, k, n))
        return costs, None

    rows = np.argmax(partition.runs[:, None] == known.runs, axis=1)
    labels, before = known.labels[rows], known.centers[ranges(rows * k, np.full(runs, k))]
    fall = _greatest_fall(before, centers, X, options) * (1 + rounding)
    floors = options.distances(known.costs)
    if known.floors is not None:
        floors = xp.where(xp.isinf(floors), known.floors, floors)
    if not np.array_equal(partition.runs, known.runs):
        floors = xp.take(floors, backend.asarray(rows), axis=0)
    floors = floors * (1 - rounding)
    floors -= backend.asarray(fall.astype(X.dtype).reshape(runs, k, 1))

    slots = labels + k * np.arange(runs)[:, None]
    pairs = PairList(slots.ravel(), np.tile(np.arange(n), runs), known.least[rows].ravel())
    own = xp.reshape(backend.dtw_costs(a, X, pairs, options), (runs, 1, n))
    is_own = backend.asarray(labels[:, None, :]) == backend.asarray(
        np.arange(k, dtype=np.int32)[:, None]
    )
    needed = (floors <= options.distances(own) * (1 + rounding)) & ~is_own
    others = Rectangle(runs * k, n, xp.reshape(needed, (runs * k, n)))
    costs = xp.where(
        is_own, own, xp.reshape(backend.dtw_costs(a, X, others, options), (runs, k, n))
    )
    return costs, floors


def _greatest_fall(before: Series, after: Series, X: Series, options: DTWOptions) -> HostArray:
    """Return how much nearer each centre can have come to any series of `X`."""
    fall = np.full(len(after), np.inf)
    kept = np.flatnonzero(before.lengths == after.lengths)
    if len(kept):
        before, after = before[kept], after[kept]
        moves = np.square(np.subtract(after.values, before.values, dtype=np.float64)).sum(axis=1)
        moves = np.sqrt(moves) if options.root else moves
        total, most = (op.reduceat(moves, after.offsets[:-1]) for op in (np.add, np.maximum))
        # A band also limits how often a path can meet any one point.
        excess = np.maximum(X.longest - after.lengths, after.lengths - X.lengths.min())
        cost = np.minimum(total + (X.longest - 1) * most, total * (2 * options.radius + 1 + excess))
        underflow = (after.lengths + X.longest) * X.channels * np.sqrt(np.finfo(X.dtype).tiny)
        fall[kept] = options.distances(cost) + underflow
    return fall
