"""Clusters known by their centres, which lie in float64 panels: scans, and merges in place.

A squared distance is the centres' over the sum of the two clusters' shares. A scan multiplies its
best so far by that sum instead, and divides only in the rare panel that holds a better one.
"""

from typing import Any, NamedTuple

import numpy as np

from warpcluster.backends.cpu.distance_kernels import STRIPE, TILE_ROWS, tile_of
from warpcluster.backends.cpu.jit import inlined, kernel
from warpcluster.backends.cpu.panels import REGISTERS, load_wide, splat_wide
from warpcluster.backends.cpu.simd import (
    absolute,
    bits,
    fma,
    get,
    lanes,
    less,
    lowest_bit,
    minimum,
    put,
    reduce_min,
    select,
    store,
)
from warpcluster.data.arrays import HostArray


@inlined
def _improve(like: HostArray, values: Any, column: int, where: int, best: Any) -> tuple[int, Any]:
    """Return the place and the value of the first least lane, if it is below `best`."""
    values = minimum(values, splat_wide(like, best))  # this also drops any NaN
    least = reduce_min(values)
    if least < best:
        return column + lowest_bit(~bits(less(splat_wide(like, least), values))), least
    return where, best


@kernel
def nearest_of_many(
    A: HostArray,
    rows: HostArray,
    panels: HostArray,
    shares: HostArray,
    groups: HostArray,
    tile: HostArray,
    nearest: HostArray,
    squares: HostArray,
) -> None:
    """Scan for `rows`, whose centres are `A`. `groups` are floats, and NaN in the spare lanes."""
    width = REGISTERS * lanes(panels)
    for top in range(0, len(rows), STRIPE):
        bottom = min(top + STRIPE, len(rows))
        for column in range(0, len(groups), width):
            theirs = load_wide(shares, column)
            for row in range(top, bottom, TILE_ROWS):
                s0, s1, s2, s3 = tile_of(A, row, bottom, panels, column, False)
                store(tile, 0, s0)
                store(tile, width, s1)
                store(tile, 2 * width, s2)
                store(tile, 3 * width, s3)
                for p in range(row, min(row + TILE_ROWS, bottom)):
                    i, best, sums = (
                        get(rows, p),
                        get(squares, p),
                        load_wide(tile, (p - row) * width),
                    )
                    scale = theirs + splat_wide(tile, get(shares, i))
                    if bits(less(sums, scale * splat_wide(tile, best))):
                        apart = absolute(load_wide(groups, column) - splat_wide(tile, groups[i]))
                        outside = less(splat_wide(tile, 0), apart)
                        if bits(outside):
                            values = select(outside, sums / scale, splat_wide(tile, np.inf))
                            nearest[p], squares[p] = _improve(
                                tile, values, column, nearest[p], best
                            )


class Centers(NamedTuple):
    """Live clusters fill the first `live[0]` places of the panels; a free place is at infinity."""

    panels: HostArray
    #: By place: the cluster's share, and its number.
    shares: HostArray
    numbers: HostArray
    #: By cluster.
    places: HostArray
    sizes: HostArray
    live: HostArray
    #: Scratch for one centre.
    point: HostArray
    ward: bool
    median: bool


@inlined
def _start(state: Centers, place: int) -> int:
    """Return the flat index of the first feature of the centre at `place`."""
    lane = place % (REGISTERS * lanes(state.panels))
    return (place - lane) * len(state.point) + lane


def nearest(state: Centers, i: int, lazily: bool) -> tuple[int, float]:
    panels, point, place = state.panels, state.point, state.places[i]
    d, width, own = len(point), REGISTERS * lanes(panels), _start(state, place)
    for feature in range(d):
        put(point, feature, get(panels, own + feature * width))
    panels[own] = np.inf  # so that it does not find itself
    where, best, share = 0, np.inf, splat_wide(panels, state.shares[place])
    for column in range(0, state.live[0], width):
        sums = splat_wide(panels, 0)
        for feature in range(d):
            gap = load_wide(panels, column * d + feature * width)
            gap = gap - splat_wide(panels, get(point, feature))
            sums = fma(gap, gap, sums)
        scale = load_wide(state.shares, column) + share if state.ward else share + share
        if bits(less(sums, scale * splat_wide(panels, best))):
            where, best = _improve(panels, sums / scale, column, where, best)
    panels[own] = point[0]
    return state.numbers[where], best


def merge(state: Centers, a: int, b: int, gap: float) -> None:
    """Merge b into a, and move the last live cluster to the place that b leaves."""
    panels, width, last = state.panels, REGISTERS * lanes(state.panels), state.live[0] - 1
    kept, freed, size = state.places[a], state.places[b], state.sizes[a] + state.sizes[b]
    weight = 0.5 if state.median else state.sizes[b] / size
    at_a, at_b, at_last = _start(state, kept), _start(state, freed), _start(state, last)
    for step in range(0, len(state.point) * width, width):
        old = get(panels, at_a + step)
        put(panels, at_a + step, old + (get(panels, at_b + step) - old) * weight)
        put(panels, at_b + step, get(panels, at_last + step))
    state.sizes[a], state.shares[kept] = size, 0.5 / size if state.ward else 0.5
    state.shares[freed], state.numbers[freed] = state.shares[last], state.numbers[last]
    state.places[state.numbers[last]], state.live[0], panels[at_last] = freed, last, np.inf
