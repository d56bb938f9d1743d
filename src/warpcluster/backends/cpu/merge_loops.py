"""The two loops that merge one pair at a time, over `Centers` or a `Table`.

They are `portable.serial_merges`, compiled. Each does a share of the work and returns; `counts`
holds the merges made so far and, for the chain, its length.
"""

from typing import Any

import numpy as np
from numba.extending import overload

from warpcluster.backends.cpu import center_kernels, table_kernels
from warpcluster.backends.cpu.jit import inner, kernel
from warpcluster.data.arrays import HostArray

_INLINED = {"_nrt": False, "error_model": "numpy", "forceinline": True}


def _by_state(name: str) -> Any:
    """Return a function for kernels: `name` from the module that defines its first argument."""

    def function(*args: Any) -> Any:
        raise TypeError("Only kernels can call this.")

    # Passing the state to a real call would cost more than a scan of a few hundred clusters.
    @overload(function, strict=False, jit_options=_INLINED)
    def choose(state: Any, *args: Any) -> Any:
        tabled = state.instance_class is table_kernels.Table
        return getattr(table_kernels if tabled else center_kernels, name)

    return function


_nearest, _merge = _by_state("nearest"), _by_state("merge")


@kernel
def follow_chain(
    state: Any,
    chain: HostArray,
    links: HostArray,
    scans: int,
    counts: HostArray,
    pairs: HostArray,
    heights: HostArray,
) -> None:
    """`links` is each cluster's distance from the one before it on the chain, or -1 if off it."""
    step, length = counts[0], counts[1]
    while scans > 0 and step < len(heights):
        scans, top = scans - 1, chain[length - 1]
        other, distance = _nearest(state, top, False)
        if links[other] < 0 and distance < links[top]:
            chain[length], links[other], length = other, distance, length + 1
            continue
        a = chain[length - 2]
        pairs[step, 0], pairs[step, 1], heights[step] = a, top, links[top]
        _merge(state, a, top, links[top])
        links[a] = -1 if length > 2 else np.inf
        step, length = step + 1, max(length - 2, 1)
    counts[0], counts[1] = step, length


@inner
def _set_bound(bounds: HostArray, winners: HostArray, i: int, bound: float) -> None:
    """Replay cluster i's matches in a knockout whose node 1 holds the cluster of least bound."""
    bounds[i], node = bound, (len(bounds) + i) >> 1
    while node:
        left, right = winners[2 * node], winners[2 * node + 1]
        winners[node] = right if bounds[right] < bounds[left] else left
        node >>= 1


@kernel
def merge_closest(
    state: Any,
    neighbours: HostArray,
    bounds: HostArray,
    scanned: HostArray,
    changed: HostArray,
    winners: HostArray,
    scans: int,
    counts: HostArray,
    pairs: HostArray,
    heights: HostArray,
) -> None:
    step, m = counts[0], len(bounds)
    for node in range(2 * m - 1, 0, -1):
        if node >= m:
            winners[node] = node - m
        else:
            left, right = winners[2 * node], winners[2 * node + 1]
            winners[node] = right if bounds[right] < bounds[left] else left
    while scans > 0 and step < len(heights):
        a = winners[1]
        b = neighbours[a]
        if changed[b] > scanned[a]:
            neighbours[a], bound = _nearest(state, a, True)
            _set_bound(bounds, winners, a, bound)
            scanned[a], scans = step, scans - 1
            continue
        pairs[step, 0], pairs[step, 1], heights[step] = a, b, bounds[a]
        _merge(state, a, b, bounds[a])
        step += 1
        changed[a] = changed[b] = step
        _set_bound(bounds, winners, a, -1.0)
        _set_bound(bounds, winners, b, np.inf)
    counts[0] = step
