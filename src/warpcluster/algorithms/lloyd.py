"""Lloyd's loop: the one k-means, for vectors and for series, for any number of runs at once."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import count

import numpy as np

from warpcluster.algorithms.assignment import assign
from warpcluster.algorithms.geometry import COST, WEIGHT, Geometry, Partition, converged
from warpcluster.blocks.protocol import Blocks
from warpcluster.data.arrays import HostArray, Indices
from warpcluster.data.series import object_array
from warpcluster.progress import Progress


@dataclass
class Outcome:
    """How each run ended. Every field has the runs along its first axis."""

    centers: HostArray
    inertia: HostArray
    n_iter: HostArray
    #: How many clusters have members.
    used: HostArray
    #: For each run, a list of each step's centres and inertia, if that was asked for.
    trail: HostArray

    @classmethod
    def join(cls, parts: list["Outcome"]) -> "Outcome":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def select(self, runs: Indices) -> "Outcome":
        return Outcome(*(field[runs] for field in vars(self).values()))


def lloyd(
    blocks: Blocks,
    geometry: Geometry,
    start: Partition,
    max_iter: int,
    tol: float,
    keep_trail: bool,
    bar: Progress,
) -> Outcome:
    """Alternate assignment and update until each run stops, which is always on an assignment."""
    runs = len(start.runs)
    trail = object_array([[] for _ in range(runs)])
    n_iter, used = np.zeros((2, runs), np.int64)
    end = Outcome(start.centers.copy(), np.full(runs, np.nan), n_iter, used, trail)
    partition, active, vacant = start, np.arange(runs), None
    seen, notes = np.empty((runs, 0), np.uint64), dict[object, object]()

    for step in count():
        partition, tally = assign(blocks, geometry, partition, vacant)
        given = partition.labels is not None
        inertia = np.full(runs, np.nan) if given else tally[..., COST].sum(axis=1)
        labelling = _fingerprint(tally)

        done = (seen == labelling).any(axis=1) | converged(end.inertia[active], inertia, tol)
        if step:
            done |= (inertia == 0) | (step == max_iter)
        end.inertia[active] = inertia
        for row, run in enumerate(active if keep_trail else ()):
            trail[run].append((partition.centers[row], inertia[row]))
        if finished := np.count_nonzero(done):
            end.centers[active[done]], end.n_iter[active[done]] = partition.centers[done], step
            end.used[active[done]] = (tally[done, :, WEIGHT] > 0).sum(axis=1)
            if finished == len(done):
                break

        going = ~done
        centers = geometry.update(blocks, partition, tally, going, notes)
        seen = np.hstack([seen, labelling]) if geometry.can_cycle else labelling
        vacant = tally[..., WEIGHT] == 0 if given else None
        if finished:
            active, seen = active[going], seen[going]
        partition = Partition(start.runs[active], start.owners[active], centers)
        bar.advance()
    return end


def _fingerprint(tally: HostArray) -> HostArray:
    """Return a hash of each run's labelling, (runs, 1), without the labels leaving the blocks."""
    bits = tally[..., :COST].reshape(len(tally), -1).view(np.uint64)
    return ((bits ^ bits >> np.uint64(32)) @ _odd_numbers(bits.shape[1]))[:, None]


@lru_cache(maxsize=4)
def _odd_numbers(size: int) -> HostArray:
    return np.random.default_rng(0).integers(2**64, size=size, dtype=np.uint64) | np.uint64(1)
