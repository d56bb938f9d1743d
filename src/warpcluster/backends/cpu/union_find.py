"""Union-find with path halving: the bookkeeping of trees, which is sequential on any device."""

import numpy as np

from warpcluster.backends.cpu.jit import inlined, kernel
from warpcluster.data.arrays import HostArray, Indices


@inlined
def _root(parents: HostArray, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@kernel
def _join(pairs: HostArray, parents: HostArray, apart: HostArray) -> None:
    for p in range(len(pairs)):
        a, b = _root(parents, pairs[p, 0]), _root(parents, pairs[p, 1])
        parents[max(a, b)], apart[p] = min(a, b), a != b
    # A parent is never after its child, so it has its new number by the time the child asks.
    count = 0
    for group in range(len(parents)):
        if parents[group] == group:
            parents[group], count = count, count + 1
        else:
            parents[group] = parents[parents[group]]


@kernel
def _label(pairs: HostArray, heights: HostArray, parents: HostArray, tree: HostArray) -> None:
    n = len(pairs) + 1
    for step in range(n - 1):
        a, b = _root(parents, pairs[step, 0]), _root(parents, pairs[step, 1])
        parents[a] = parents[b] = n + step
        tree[step, 0], tree[step, 1], tree[step, 2] = min(a, b), max(a, b), heights[step]
        tree[step, 3] = (tree[a - n, 3] if a >= n else 1.0) + (tree[b - n, 3] if b >= n else 1.0)


class CompiledUnionFind:
    def join_groups(self, pairs: Indices, count: int) -> tuple[Indices, HostArray]:
        numbers, apart = np.arange(count), np.empty(len(pairs), bool)
        _join(pairs, numbers, apart)
        return numbers, apart

    def label_merges(self, pairs: Indices, heights: HostArray) -> HostArray:
        tree = np.empty((len(pairs), 4))
        _label(pairs, heights, np.arange(2 * len(pairs) + 1), tree)
        return tree
