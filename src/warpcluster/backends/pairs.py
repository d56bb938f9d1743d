"""The sets of pairs that DTW primitives take, and the planner that cuts them up for any backend."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise, product
from math import isqrt
from typing import Any

import numpy as np

from warpcluster.data.arrays import Array, HostArray, Indices

#: So many points stay in a CPU's cache. More are too slow to fetch out of order.
_CACHED = 1 << 18


def condensed_index(i: Any, j: Any, n: int) -> Any:
    """Return the place of pair i < j in SciPy's condensed order, for Python or int64 indices."""
    return i * (2 * n - i - 3) // 2 + j - 1


@dataclass(frozen=True, eq=False)
class Rectangle:
    """Each of n series against each of m, row by row.

    Where `needed`, a boolean (n, m) array on the device, is False, a backend may give infinity
    in place of the cost. For a cost above its cap it may give the cap: `caps` is on the device, in
    the series' dtype, with m columns and a row for each of some equal groups of the n rows.
    """

    n: int
    m: int
    needed: Array | None = None
    caps: Array | None = None

    @property
    def count(self) -> int:
        return self.n * self.m

    def place(self, i: Indices, j: Indices) -> Indices:
        return i * self.m + j


@dataclass(frozen=True)
class Triangle:
    """The pairs i < j of m series, in condensed order, for i < n.

    The n series of `a` must be the first n of `b`.
    """

    n: int
    m: int

    @property
    def count(self) -> int:
        return int(condensed_index(self.n, self.n + 1, self.m))

    def place(self, i: Indices, j: Indices) -> Indices:
        return condensed_index(np.minimum(i, j), np.maximum(i, j), self.m)


@dataclass(frozen=True, eq=False)
class PairList:
    """Series `rows[p]` of `a` against series `cols[p]` of `b`.

    `guesses`, float64 on the host, are about what the path costs will be. Good ones may save a
    backend time; none can change a result.
    """

    rows: Indices
    cols: Indices
    guesses: HostArray | None = None
    #: Where a backend may keep its plan, for when the same list comes again.
    memo: dict[str, Any] = field(default_factory=dict, repr=False)

    @property
    def count(self) -> int:
        return len(self.rows)


type Pairs = Rectangle | Triangle | PairList


@dataclass(frozen=True, eq=False)
class Patch:
    """Pairs of similar lengths: none has more than `height` rows or `width` columns.

    From a list, it is `rows[p]` against `cols[p]`, whose result belongs at `places[p]`. Otherwise
    `places` is None and it is every `rows[p]` against every `cols[q]`, each in order of length,
    with p < q if it is on the `diagonal` of a triangle; `place` says where the results belong.
    """

    rows: Indices
    cols: Indices
    height: int
    width: int
    places: Indices | None = None
    diagonal: bool = False

    def listed(self, pairs: Pairs) -> tuple[Indices, Indices, Indices]:
        """Spell out the row, the column and the place of each pair."""
        if isinstance(pairs, PairList):
            assert self.places is not None
            return self.rows, self.cols, self.places
        shape = len(self.rows), len(self.cols)
        p, q = np.triu_indices(shape[0], 1) if self.diagonal else np.indices(shape).reshape(2, -1)
        return self.rows[p], self.cols[q], pairs.place(self.rows[p], self.cols[q])


def geometric_edges(growth: float, start: int = 1) -> Indices:
    """Return upper ends for buckets of length, each `growth` times the one before."""
    steps = np.arange(np.ceil(np.log(2.0**31 / start) / np.log(growth)) + 1)
    return np.unique(np.ceil(start * growth**steps).astype(np.int64))


_FINE_EDGES = geometric_edges(1.2)


def plan(
    pairs: Pairs,
    a_lengths: Indices,
    b_lengths: Indices,
    edges: Indices,
    capacity: Callable[[int, int], int],
    multiple: int = 1,
) -> Iterator[Patch]:
    """Cut `pairs` into patches that hold each pair once.

    No patch mixes lengths from two buckets, whose upper ends are `edges`. A patch holds about
    `capacity(height, width)` pairs at most, which is how a backend bounds its memory or the
    length of a task. Cuts fall on multiples of `multiple` series, which fills lanes or warps.
    """
    if isinstance(pairs, PairList):
        yield from _plan_list(pairs, a_lengths, b_lengths, edges, capacity, multiple)
        return
    own = pairs.n if isinstance(pairs, Triangle) else 0
    row_buckets = _buckets(a_lengths, 0, edges)
    for (rows, height), (cols, width) in product(row_buckets, _buckets(b_lengths, own, edges)):
        yield from _cut_rectangle(rows, cols, height, width, capacity(height, width), multiple)
    for at, (rows, height) in enumerate(row_buckets if own else []):
        yield from _cut_triangle(rows, height, capacity(height, height), multiple)
        for cols, width in row_buckets[at + 1 :]:
            yield from _cut_rectangle(rows, cols, height, width, capacity(height, width), multiple)


def _buckets(lengths: Indices, first: int, edges: Indices) -> list[tuple[Indices, int]]:
    """Return the series from `first` on, by bucket and in order of length, with each's longest."""
    order = first + np.argsort(lengths[first:], kind="stable")
    cuts = sorted({0, *np.searchsorted(lengths[order], edges, side="right").tolist()})
    return [(order[start:stop], int(lengths[order[stop - 1]])) for start, stop in pairwise(cuts)]


def _round(size: int, multiple: int) -> int:
    return max(multiple, size - size % multiple)


def _cut_rectangle(
    rows: Indices, cols: Indices, height: int, width: int, room: int, multiple: int
) -> Iterator[Patch]:
    across = min(len(cols), _round(max(isqrt(room), room // len(rows)), multiple))
    down = _round(room // across, multiple if across < multiple else 1)
    for top, left in product(range(0, len(rows), down), range(0, len(cols), across)):
        yield Patch(rows[top : top + down], cols[left : left + across], height, width)


def _cut_triangle(rows: Indices, length: int, room: int, multiple: int) -> Iterator[Patch]:
    side = _round(isqrt(room), multiple)
    for top in range(0, len(rows), side):
        part, rest = rows[top : top + side], rows[top + side :]
        if len(part) > 1:
            yield Patch(part, part, length, length, diagonal=True)
        if len(rest):
            yield from _cut_rectangle(part, rest, length, length, room, multiple)


def _plan_list(
    pairs: PairList,
    a_lengths: Indices,
    b_lengths: Indices,
    edges: Indices,
    capacity: Callable[[int, int], int],
    multiple: int,
) -> Iterator[Patch]:
    if not pairs.count:
        return
    rows, cols, order = pairs.rows, pairs.cols, np.arange(pairs.count)
    buckets = [(0, pairs.count, int(a_lengths.max()), int(b_lengths.max()))]
    if buckets[0][2:] != (int(a_lengths.min()), int(b_lengths.min())):
        heights, widths = a_lengths[rows], b_lengths[cols]
        bucket = np.searchsorted(edges, heights) * len(edges) + np.searchsorted(edges, widths)
        # Within a bucket, neighbours are as alike in both lengths as a sort can make them.
        fine = bucket * len(_FINE_EDGES) + np.searchsorted(_FINE_EDGES, heights)
        order = np.argsort((fine << 31) + widths, kind="stable")
        rows, cols, bucket = rows[order], cols[order], bucket[order]
        starts = np.flatnonzero(np.append(True, bucket[1:] != bucket[:-1]))
        longest = [np.maximum.reduceat(side[order], starts).tolist() for side in (heights, widths)]
        buckets = list(
            zip(starts.tolist(), [*starts[1:].tolist(), len(order)], *longest, strict=True)
        )
    elif pairs.guesses is not None and multiple > 1 and pairs.count * buckets[0][3] <= _CACHED:
        # Lanes leave out only the cells that the costliest of them can.
        order = np.argsort(pairs.guesses)
        rows, cols = rows[order], cols[order]
    for start, stop, height, width in buckets:
        size = _round(capacity(height, width), multiple)
        for at in range(start, stop, size):
            part = slice(at, min(at + size, stop))
            yield Patch(rows[part], cols[part], height, width, order[part])
