"""Medoid swaps on the CPU.

The loss of dropping each medoid is known beforehand. A candidate changes it only through the
samples that are nearer to it than to their second medoid, about 2 in k, which a SIMD compare finds.
"""

import numpy as np

from warpcluster.backends.cpu.jit import frozen, inlined, inner, kernel
from warpcluster.backends.cpu.panels import REGISTERS, load_wide
from warpcluster.backends.cpu.simd import bits, get, lanes, less, lowest_bit, put
from warpcluster.backends.protocol.medoids import LEAST_GAIN
from warpcluster.data.arrays import Array, HostArray, Indices


class CpuMedoids:
    def swap_medoids(
        self, matrix: Array, weights: HostArray, medoids: Indices, candidates: Indices
    ) -> int:
        n = len(matrix)
        nearest = np.zeros((2, n), np.int64), np.full((2, n), np.inf, matrix.dtype)
        losses = np.empty((2, len(medoids)))
        return _swap(frozen(matrix), weights, medoids, candidates, *nearest, *losses)


@inlined
def _offer(labels: HostArray, least: HostArray, i: int, label: int, distance: float) -> None:
    """Keep a medoid if it is one of the two nearest to sample i."""
    second = least.shape[1] + i
    if distance < get(least, i):
        put(labels, second, get(labels, i))
        put(least, second, get(least, i))
        put(labels, i, label)
        put(least, i, distance)
    elif distance < get(least, second):
        put(labels, second, label)
        put(least, second, distance)


@inner
def _removal_losses(
    weights: HostArray, labels: HostArray, least: HostArray, removal: HostArray
) -> float:
    """Work out what dropping each medoid would add to the loss, and return the loss."""
    n, loss = len(weights), 0.0
    for label in range(len(removal)):
        removal[label] = 0
    for i in range(n):
        label, first, weight = get(labels, i), np.float64(get(least, i)), get(weights, i)
        put(removal, label, get(removal, label) + weight * (get(least, n + i) - first))
        loss += weight * first
    return loss


@inner
def _replace(
    matrix: HostArray, medoids: HostArray, label: int, labels: HostArray, least: HostArray
) -> None:
    """Update each sample's two nearest, now that medoid `label` is another sample."""
    n = len(matrix)
    for i in range(n):
        distance, second = get(matrix, medoids[label] * n + i), get(least, n + i)
        lost = get(labels, i) == label or get(labels, n + i) == label
        if lost:
            if get(labels, i) == label:
                labels[0, i], least[0, i] = labels[1, i], second
            least[1, i] = np.inf
        if not lost or distance <= second:
            _offer(labels, least, i, label, distance)
            continue
        for other in range(len(medoids)):
            if other != get(labels, i):
                _offer(labels, least, i, other, get(matrix, get(medoids, other) * n + i))


@kernel
def _swap(
    matrix: HostArray,
    weights: HostArray,
    medoids: HostArray,
    candidates: HostArray,
    labels: HostArray,
    least: HostArray,
    removal: HostArray,
    changes: HostArray,
) -> int:
    n, k, width, last = len(matrix), len(medoids), REGISTERS * lanes(matrix), -1
    for label in range(k):
        for i in range(n):
            _offer(labels, least, i, label, get(matrix, get(medoids, label) * n + i))
    loss = _removal_losses(weights, labels, least, removal)
    for turn in range(len(candidates)):
        row, moves = candidates[turn] * n, 0.0
        for label in range(k):
            put(changes, label, get(removal, label))
        for start in range(0, n, width):
            if start + width <= n:
                hits = bits(less(load_wide(matrix, row + start), load_wide(least, n + start)))
            else:
                hits = (1 << n - start) - 1
            while hits:
                i, hits = start + lowest_bit(hits), hits & hits - 1
                first, second = np.float64(get(least, i)), np.float64(get(least, n + i))
                distance, label = np.float64(get(matrix, row + i)), get(labels, i)
                distance = distance if distance < second else second
                stay = distance if distance > first else first
                moves += get(weights, i) * (distance - stay)
                put(changes, label, get(changes, label) + get(weights, i) * (stay - second))
        best, change = 0, np.inf
        for label in range(k):
            if get(changes, label) < change:
                best, change = label, get(changes, label)
        if change + moves < -LEAST_GAIN * (loss + removal[best]):
            medoids[best], last = candidates[turn], turn
            _replace(matrix, medoids, best, labels, least)
            loss = _removal_losses(weights, labels, least, removal)
    return last
