"""Clusters known by a table of distances, merged without copying it or writing down a column.

A merged cluster gets a row of its own in a pool, which is right for every cluster alive at its
birth. So the distance of a pair is always in the younger one's row, or in the table if neither has
merged, and a row catches up on the clusters born since its last use just before it is read. That
reads a fraction of the scattered entries that an eager update would write.
"""

from typing import Any, NamedTuple

import numpy as np

from warpcluster.backends.clusters import METHODS
from warpcluster.backends.cpu.jit import inlined
from warpcluster.backends.cpu.panels import REGISTERS, load_wide, splat_wide
from warpcluster.backends.cpu.simd import (
    bits,
    get,
    lanes,
    less,
    lowest_bit,
    maximum,
    minimum,
    prefetch,
    put,
    reduce_min,
    select,
    store,
)
from warpcluster.data.arrays import HostArray

_SINGLE, _COMPLETE, _AVERAGE, _WEIGHTED, _WARD, _CENTROID, _MEDIAN = range(len(METHODS))
#: The first rows of the pool hold the latest unmerged clusters to be read, in turn.
RING = 16
#: What `Table.counts` holds.
MERGES, ORIGINALS, YOUNG, FREE, LOADS = range(5)
_TIDY_EVERY = 64
#: How many entries of a column are on their way from memory at once.
_AHEAD = 128


class Table(NamedTuple):
    source: HostArray
    condensed: bool
    method: int
    #: Rows with a panel to spare, in squared distances from Ward's method on.
    pool: HostArray
    #: By cluster, in the pool's dtype: its size; 0, or infinity if it is gone; likewise if it has
    #: merged. Past the last cluster, both are infinite.
    sizes: HostArray
    gone: HostArray
    merged: HostArray
    #: By cluster: its row or -1; the count of merges at its birth, and at its row's last update.
    slots: HostArray
    born: HostArray
    updated: HostArray
    #: Lists: unmerged clusters in order (tidied now and then), merged ones by age, unused rows.
    originals: HostArray
    young: HostArray
    free: HostArray
    ring: HostArray
    counts: HostArray


@inlined
def _least(values: HostArray, at: int, mask: HostArray, j: int, n: int) -> tuple[int, Any]:
    """Return the first least of `values[at + j] + mask[j]`, from j to n."""
    width, far = REGISTERS * lanes(mask), splat_wide(mask, np.inf)
    lows, starts, end = far, splat_wide(mask, 0), min(n, values.size - at - width + 1)
    while j < end:
        row = load_wide(values, at + j) + load_wide(mask, j)
        lows, starts = minimum(row, lows), select(less(row, lows), splat_wide(mask, j), starts)
        j += width
    best = reduce_min(lows)
    starts = select(less(splat_wide(mask, best), lows), far, starts)
    start = reduce_min(starts)
    where = np.int64(start) + lowest_bit(~bits(less(splat_wide(mask, start), starts)))
    while j < n:  # a whole panel would pass the end of the table
        if get(values, at + j) + get(mask, j) < best:
            where, best = j, get(values, at + j)
        j += 1
    return where, best


@inlined
def _source_row(n: int, condensed: bool, i: int) -> int:
    return (i * (2 * n - i - 3) >> 1) - 1 if condensed else i * n


@inlined
def _row(state: Table, i: int) -> int:
    """Bring cluster i's row up to date, and return where it starts in the pool."""
    pool, source, counts, slots = state.pool, state.source, state.counts, state.slots
    n, stride, squared = len(slots), pool.shape[1], state.method >= _WARD
    if slots[i] < 0:
        slot = counts[LOADS] % RING
        counts[LOADS] += 1
        if slots[state.ring[slot]] == slot:
            slots[state.ring[slot]] = -1
        slots[i], state.ring[slot], state.updated[i] = slot, i, 0
        at, start, j = slot * stride, _source_row(n, state.condensed, i), 0
        if state.condensed:
            for p in range(counts[ORIGINALS]):
                other = get(state.originals, p)
                if other >= i:
                    break
                ahead = get(state.originals, min(p + _AHEAD, counts[ORIGINALS] - 1))
                prefetch(source, _source_row(n, state.condensed, ahead) + i)
                value = get(source, _source_row(n, state.condensed, other) + i)
                put(pool, at + other, value * value if squared else value)
            j = i + 1
        while j < min(n, len(source) - start - REGISTERS * lanes(pool) + 1):
            values = load_wide(source, start + j)
            store(pool, at + j, values * values if squared else values)
            j += REGISTERS * lanes(pool)
        while j < n:
            value = get(source, start + j)
            put(pool, at + j, value * value if squared else value)
            j += 1
        put(pool, at + i, np.inf)
    at, since = slots[i] * stride, state.updated[i]
    for p in range(counts[YOUNG] - 1, -1, -1):
        other = get(state.young, p)
        if get(state.born, other) <= since:
            break
        prefetch(pool, get(slots, get(state.young, max(p - _AHEAD, 0))) * stride + i)
        put(pool, at + other, get(pool, get(slots, other) * stride + i))
    state.updated[i] = counts[MERGES]
    return at


def nearest(state: Table, i: int, lazily: bool) -> tuple[int, float]:
    """If `lazily`, an unmerged cluster looks only at later unmerged ones, which lie in a run."""
    n = len(state.slots)
    if lazily and state.born[i] == 0:
        at = _source_row(n, state.condensed, i)
        where, best = _least(state.source, at, state.merged, i + 1, n)
        return where, np.float64(best * best if state.method >= _WARD else best)
    where, best = _least(state.pool, _row(state, i), state.gone, 0, n)
    return where, np.float64(best)


def merge(state: Table, a: int, b: int, gap: float) -> None:
    pool, counts, slots = state.pool, state.counts, state.slots
    sizes, method = state.sizes, state.method
    at_a = at_b = 0
    for turn in range(3):  # a, b, and a again in case b took its place in the ring
        at_b, at_a = at_a, _row(state, b if turn == 1 else a)
    for cluster in (a, b):
        if slots[cluster] >= RING:
            state.free[counts[FREE]] = slots[cluster]
            counts[FREE] += 1
    counts[FREE] -= 1
    slots[a], slots[b] = state.free[counts[FREE]], -1
    at, size_a, size_b = slots[a] * pool.shape[1], np.float64(sizes[a]), np.float64(sizes[b])
    share = 0.5 if method in (_WEIGHTED, _MEDIAN) else size_b / (size_a + size_b)
    rest = 0.5 if method in (_WEIGHTED, _MEDIAN) else size_a / (size_a + size_b)
    shift = splat_wide(pool, share * rest * gap if method > _WARD else 0.0)
    for j in range(0, len(slots), REGISTERS * lanes(pool)):
        to_a, to_b = load_wide(pool, at_a + j), load_wide(pool, at_b + j)
        if method == _SINGLE:
            row = minimum(to_a, to_b)
        elif method == _COMPLETE:
            row = maximum(to_a, to_b)
        elif method == _WARD:
            theirs = load_wide(sizes, j)
            with_a, with_b = theirs + splat_wide(pool, size_a), theirs + splat_wide(pool, size_b)
            unit = splat_wide(pool, 1) / (with_a + splat_wide(pool, size_b))
            row = (
                with_a * unit * to_a + with_b * unit * to_b - theirs * unit * splat_wide(pool, gap)
            )
        else:
            row = splat_wide(pool, rest) * to_a + splat_wide(pool, share) * to_b - shift
        store(pool, at + j, row)
    put(pool, at + a, np.inf)
    counts[MERGES] += 1
    sizes[a], state.born[a], state.updated[a] = size_a + size_b, counts[MERGES], counts[MERGES]
    state.gone[b] = state.merged[a] = state.merged[b] = np.inf
    _relist(state, a, b)


@inlined
def _relist(state: Table, a: int, b: int) -> None:
    counts, kept = state.counts, 0
    for p in range(counts[YOUNG]):
        cluster = get(state.young, p)
        put(state.young, kept, cluster)
        kept += (cluster != a) & (cluster != b)
    state.young[kept], counts[YOUNG] = a, kept + 1
    if counts[MERGES] % _TIDY_EVERY == 0:
        kept = 0
        for p in range(counts[ORIGINALS]):
            cluster = get(state.originals, p)
            put(state.originals, kept, cluster)
            kept += get(state.merged, cluster) == 0
        counts[ORIGINALS] = kept
