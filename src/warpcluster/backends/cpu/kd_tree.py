"""A k-d tree that finds each point's nearest neighbour outside its group, for few features.

The tree is complete: node 1 is the root, and node v has children 2v and 2v + 1. A leaf is a few
registers of points, `[leaf][feature][lane]`, and some points appear twice to fill the leaves. A
search starts at its own leaf and climbs, and skips every node that lies wholly within its group.
"""

import numpy as np

from warpcluster.backends.cpu import threads
from warpcluster.backends.cpu.jit import inlined, kernel
from warpcluster.backends.cpu.simd import (
    absolute,
    bits,
    fma,
    get,
    lanes,
    less,
    load,
    load_splat,
    lowest_bit,
    put,
    reduce_min,
    select,
    splat,
)
from warpcluster.data.arrays import HostArray, Indices
from warpcluster.data.slicing import slices

_LEAF = 32
#: Tasks do not depend on the threads, since what a task has found prunes the rest of it.
_TASK_LEAVES = 256
#: Rows times values, beyond which a task could delay Ctrl-C.
_LONG_WORK = 10**10
#: A task remembers the shortest exit of this many groups.
_REMEMBERED = 512
_MIXED = -1
_LEAST_POINTS, _MOST_FEATURES, _PROBES = 400, 64, 64
#: A plain scan covers about this many points in the time that a search takes over one node.
_POINTS_PER_VISIT = 96


def tree_if_it_pays(X: HostArray) -> "KdTree | None":
    """Return a tree if searching it beats scanning every point.

    That depends less on the count of features than on how many the data really varies in, so a
    few searches are tried.
    """
    n, d = X.shape
    if n < _LEAST_POINTS * d or d > _MOST_FEATURES:
        return None
    tree, rows = KdTree(X), np.arange(0, n, n // _PROBES)
    tree.nearest(rows, np.arange(n), 1)
    return tree if tree.visits * _POINTS_PER_VISIT < len(rows) * n else None


class KdTree:
    def __init__(self, X: HostArray) -> None:
        n, d = X.shape
        depth = ((n - 1) // _LEAF).bit_length()
        leaves = 1 << depth
        order = np.arange(leaves * -(-n // leaves)) % n
        columns = np.ascontiguousarray(X.T).take(order, axis=1)
        #: For each node, the low corner of its box and the high one.
        self.boxes = np.empty((2 * leaves, 2, d))
        for level in range(depth + 1):
            nodes = columns.reshape(d, 1 << level, -1)
            low, high = nodes.min(axis=2).T, nodes.max(axis=2).T
            self.boxes[1 << level : 2 << level] = np.stack([low, high], axis=1)
            if level < depth:
                each, size = np.arange(1 << level), nodes.shape[2]
                halves = np.argpartition(
                    nodes[(high - low).argmax(axis=1), each], size // 2, axis=1
                )
                moves = (halves + each[:, None] * size).ravel()
                order, columns = order[moves], columns.take(moves, axis=1)
        self.order = order.reshape(leaves, -1).take(np.arange(_LEAF), axis=1, mode="clip").ravel()
        self.points = np.ascontiguousarray(X.take(self.order, axis=0).reshape(leaves, _LEAF, d).mT)
        #: The nodes that searches have looked at.
        self.visits = 0
        self.places = np.empty(n, np.int64)
        self.places[self.order] = np.arange(len(self.order))

    def nearest(self, rows: Indices, groups: Indices, n_jobs: int) -> tuple[Indices, HostArray]:
        """Return what `nearest_clusters` does, but squared."""
        places, count = self.places[rows], len(self.order)
        found, squares = np.full(count, -1), np.empty(count)
        found[places] = places
        marks, node_groups = np.empty(count), np.empty(len(self.boxes), np.int64)
        _mark(self.order, groups, marks, node_groups)
        tree = self.points, self.boxes, marks, node_groups

        visits: list[int] = []

        def task(leaves: slice) -> None:
            memory = np.full(_REMEMBERED, -1), np.empty(_REMEMBERED)
            scratch = np.empty(self.points.shape[1]), np.empty(64), np.empty(128, np.int64)
            given = *tree, leaves.start, leaves.stop, *memory, *scratch
            visits.append(_search(*given, found, squares))

        tasks = slices(len(self.points), _TASK_LEAVES)
        threads.run(task, tasks, n_jobs, long=len(rows) * self.points.size > _LONG_WORK)
        self.visits += sum(visits)
        return self.order[found[places]], squares[places]


@kernel
def _mark(order: HostArray, groups: HostArray, marks: HostArray, node_groups: HostArray) -> None:
    leaves = len(node_groups) // 2
    for leaf in range(leaves):
        first, mixed = get(groups, get(order, leaf * _LEAF)), False
        place = leaf * _LEAF
        while place < (leaf + 1) * _LEAF:
            group = get(groups, get(order, place))
            put(marks, place, group)
            mixed, place = mixed | (group != first), place + 1
        node_groups[leaves + leaf] = _MIXED if mixed else first
    for node in range(leaves - 1, 0, -1):
        same = node_groups[2 * node] == node_groups[2 * node + 1]
        node_groups[node] = node_groups[2 * node] if same else _MIXED


@inlined
def _to_box(boxes: HostArray, node: int, corners: HostArray, low: int, high: int) -> float:
    """Return the squared distance to a node from the box whose corners are at `low` and `high`."""
    d, total, feature = boxes.shape[2], 0.0, 0
    while feature < d:
        below = get(boxes, 2 * node * d + feature) - get(corners, high + feature)
        above = get(corners, low + feature) - get(boxes, (2 * node + 1) * d + feature)
        gap = below if below > above else above
        gap = gap if gap > 0 else 0.0
        total, feature = total + gap * gap, feature + 1
    return total


@inlined
def _scan_leaf(
    points: HostArray,
    marks: HostArray,
    leaf: int,
    point: HostArray,
    group: int,
    where: int,
    best: float,
) -> tuple[int, float]:
    d = len(point)
    for lane in range(0, _LEAF, lanes(points)):
        sums = splat(points, 0)
        for feature in range(d):
            gap = load(points, (leaf * d + feature) * _LEAF + lane) - load_splat(point, feature)
            sums = fma(gap, gap, sums)
        apart = absolute(load(marks, leaf * _LEAF + lane) - splat(points, group))
        sums = select(less(splat(points, 0), apart), sums, splat(points, np.inf))
        least = reduce_min(sums)
        place = leaf * _LEAF + lane + lowest_bit(~bits(less(splat(points, least), sums)))
        where, best = (place, least) if least < best else (where, best)
    return where, best


@kernel
def _search(
    points: HostArray,
    boxes: HostArray,
    marks: HostArray,
    node_groups: HostArray,
    first: int,
    stop: int,
    known: HostArray,
    exits: HostArray,
    point: HostArray,
    to_siblings: HostArray,
    stack: HostArray,
    found: HostArray,
    squares: HostArray,
) -> int:
    """Search from each place where `found` is not -1, and return the count of nodes visited.

    `exits` holds the shortest exit so far of each of the groups `known`.
    """
    leaves, d = len(points), len(point)
    depth, visits = lowest_bit(leaves), 0
    for leaf in range(first, stop):
        own, measured = leaves + leaf, False
        for place in range(leaf * _LEAF, (leaf + 1) * _LEAF):
            if get(found, place) < 0:
                continue
            for level in range(0 if measured else depth):
                sibling = (own >> level) ^ 1
                put(
                    to_siblings,
                    level,
                    _to_box(boxes, sibling, boxes, 2 * own * d, (2 * own + 1) * d),
                )
            for feature in range(d):
                put(point, feature, get(points, (leaf * d + feature - leaf) * _LEAF + place))
            group, measured = np.int64(get(marks, place)), True
            slot = group & (_REMEMBERED - 1)
            where, best = place, get(exits, slot) if get(known, slot) == group else np.inf
            level, height = 0, 1
            put(stack, 0, own)
            while True:
                while not height and level < depth:
                    put(stack, 0, (own >> level) ^ 1)
                    height, level = int(get(to_siblings, level) < best), level + 1
                if not height:
                    break
                height, visits = height - 1, visits + 1
                node = get(stack, height)
                if get(node_groups, node) == group or _to_box(boxes, node, point, 0, 0) >= best:
                    continue
                if node >= leaves:
                    where, best = _scan_leaf(
                        points, marks, node - leaves, point, group, where, best
                    )
                    continue
                left = _to_box(boxes, 2 * node, point, 0, 0)
                nearer = 2 * node + (_to_box(boxes, 2 * node + 1, point, 0, 0) < left)
                put(stack, height, nearer ^ 1)
                put(stack, height + 1, nearer)
                height += 2
            put(found, place, where)
            put(squares, place, best)
            put(known, slot, group)
            put(exits, slot, best)
    return visits
