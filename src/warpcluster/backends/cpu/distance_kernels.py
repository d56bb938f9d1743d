"""Distances between vectors, in tiles of four rows by one panel.

One side is packed into panels, `[panel][feature][lane]`. The other's features are broadcast, and
each load of a panel serves four of its rows, so that arithmetic and not memory sets the pace.
"""

from typing import Any

import numpy as np

from warpcluster.backends.cpu.jit import inlined, kernel
from warpcluster.backends.cpu.panels import (
    REGISTERS,
    fill_panel,
    load_doubles,
    load_wide,
    splat_wide,
)
from warpcluster.backends.cpu.simd import (
    absolute,
    bits,
    fma,
    get,
    lanes,
    less,
    load,
    maximum,
    minimum,
    prefetch,
    put,
    sqrt,
    store,
)
from warpcluster.data.arrays import HostArray

EUCLIDEAN, SQEUCLIDEAN, MANHATTAN = range(3)
METRIC_CODES = {"euclidean": EUCLIDEAN, "sqeuclidean": SQEUCLIDEAN, "manhattan": MANHATTAN}
TILE_ROWS = 4
#: The rows that pass a panel while it is in the cache.
STRIPE = 32
_GATHER_SIDE = 64
SQUARE_COLUMNS, _AHEAD = 128, 24


@kernel
def pack(X: HostArray, starts: HostArray, panels: HostArray) -> None:
    (n, d), width = X.shape, len(starts)
    for first in range(0, n, width):
        count = min(width, n - first)
        for lane in range(count):
            put(starts, lane, (first + lane) * d)
        fill_panel(panels[first * d :], X, starts, count, d)


@inlined
def tile_of(
    A: HostArray, row: int, stop: int, panels: HostArray, column: int, manhattan: bool
) -> tuple[Any, Any, Any, Any]:
    """Return the sums from four rows, the last before `stop` repeated, to the panel at `column`."""
    d, width = A.shape[1], REGISTERS * lanes(panels)
    at0, at1 = row * d, min(row + 1, stop - 1) * d
    at2, at3 = min(row + 2, stop - 1) * d, min(row + 3, stop - 1) * d
    s0 = s1 = s2 = s3 = splat_wide(panels, 0)
    for feature in range(d):
        b = load_wide(panels, column * d + feature * width)
        g0 = b - splat_wide(panels, get(A, at0 + feature))
        g1 = b - splat_wide(panels, get(A, at1 + feature))
        g2 = b - splat_wide(panels, get(A, at2 + feature))
        g3 = b - splat_wide(panels, get(A, at3 + feature))
        if manhattan:
            s0, s1, s2, s3 = (
                s0 + absolute(g0),
                s1 + absolute(g1),
                s2 + absolute(g2),
                s3 + absolute(g3),
            )
        else:
            s0, s1, s2, s3 = fma(g0, g0, s0), fma(g1, g1, s1), fma(g2, g2, s2), fma(g3, g3, s3)
    return s0, s1, s2, s3


@inlined
def fill_tile(
    A: HostArray, row: int, stop: int, panels: HostArray, column: int, metric: int, tile: HostArray
) -> None:
    width = REGISTERS * lanes(panels)
    # With a constant flag in each call, no test is left in the loop.
    if metric == MANHATTAN:
        s0, s1, s2, s3 = tile_of(A, row, stop, panels, column, True)
    else:
        s0, s1, s2, s3 = tile_of(A, row, stop, panels, column, False)
    if metric == EUCLIDEAN:
        s0, s1, s2, s3 = sqrt(s0), sqrt(s1), sqrt(s2), sqrt(s3)
    store(tile, 0, s0)
    store(tile, width, s1)
    store(tile, 2 * width, s2)
    store(tile, 3 * width, s3)


@kernel
def distances(
    A: HostArray,
    first: int,
    stop: int,
    panels: HostArray,
    m: int,
    metric: int,
    condensed: bool,
    tile: HostArray,
    out: HostArray,
) -> None:
    """Write rows `first:stop` of a flat matrix of m columns, or of a condensed one."""
    width = REGISTERS * lanes(panels)
    for top in range(first, stop, STRIPE):
        bottom = min(top + STRIPE, stop)
        for column in range(top - top % width if condensed else 0, m, width):
            for row in range(top, bottom, TILE_ROWS):
                fill_tile(A, row, bottom, panels, column, metric, tile)
                for i in range(row, min(row + TILE_ROWS, bottom)):
                    at = column + (i * (2 * m - i - 3) // 2 - 1 if condensed else i * m)
                    lane, end = max(i + 1 - column, 0) if condensed else 0, min(width, m - column)
                    if end - lane == width:
                        store(out, at, load_wide(tile, (i - row) * width))
                        continue
                    while lane < end:
                        put(out, at + lane, get(tile, (i - row) * width + lane))
                        lane += 1


@inlined
def _add_row(values: HostArray, at: int, count: int, sums: HostArray, to: int) -> None:
    whole = count - count % lanes(sums)
    for lane in range(0, whole, lanes(sums)):
        store(sums, to + lane, load(sums, to + lane) + load_doubles(values, at + lane))
    while whole < count:
        put(sums, to + whole, get(sums, to + whole) + np.float64(get(values, at + whole)))
        whole += 1


@kernel
def distance_sums(
    A: HostArray,
    panels: HostArray,
    metric: int,
    labels: HostArray,
    tile: HostArray,
    sums: HostArray,
) -> None:
    """Add each row's distances to the panels to `sums[panel, label, lane]`."""
    n, k, width = len(A), sums.shape[1], REGISTERS * lanes(panels)
    for top in range(0, n, STRIPE):
        for panel in range(len(sums)):
            for row in range(top, min(top + STRIPE, n), TILE_ROWS):
                fill_tile(A, row, n, panels, panel * width, metric, tile)
                for i in range(row, min(row + TILE_ROWS, n)):
                    for run in range(len(labels)):
                        to = (panel * k + get(labels, run * n + i)) * width
                        _add_row(tile, (i - row) * width, width, sums, to)


@kernel
def label_sums(block: HostArray, first: int, stop: int, labels: HostArray, sums: HostArray) -> None:
    n, r = block.shape
    for i in range(n):
        for run in range(len(labels)):
            _add_row(block, i * r + first, stop - first, sums, get(labels, run * n + i) * r + first)


@kernel
def is_plainly_sound(
    matrix: HostArray,
    top: int,
    share: float,
    floor: float,
    bound: float,
    starts: HostArray,
    panel: HostArray,
) -> bool:
    """Compare a panel's worth of rows, transposed, with its columns. True rules out any fault."""
    n, width, doubts = len(matrix), len(starts), 0
    zero, every_lane = splat_wide(panel, 0), bits(less(splat_wide(panel, 0), splat_wide(panel, 1)))
    for left in range(top, n, SQUARE_COLUMNS):
        count = min(SQUARE_COLUMNS, n - left)
        for lane in range(width):
            put(starts, lane, (top + lane) * n + left)
        fill_panel(panel, matrix, starts, width, count)
        for j in range(count):
            for lane in range(0, width + 1, lanes(panel)):
                prefetch(matrix, (left + j + _AHEAD) * n + top + lane)
            a, b = load_wide(panel, j * width), load_wide(matrix, (left + j) * n + top)
            room = fma(splat_wide(panel, share), minimum(a, b), splat_wide(panel, floor))
            doubts |= (
                bits(less(minimum(a, b), zero)) | bits(less(absolute(a - b), room)) ^ every_lane
            )
            doubts |= bits(less(maximum(a, b), splat_wide(panel, bound))) ^ every_lane
    for i in range(top, top + width):
        doubts |= matrix[i, i] > floor
    return doubts == 0


@kernel
def gather(
    flat: HostArray, n: int, condensed: bool, rows: HostArray, cols: HostArray, out: HostArray
) -> None:
    """Go tile by tile: below the diagonal, a condensed matrix is read down its columns."""
    step = _GATHER_SIDE if condensed else len(cols)
    for top in range(0, len(rows), _GATHER_SIDE):
        for left in range(0, len(cols), step):
            for p in range(top, min(top + _GATHER_SIDE, len(rows))):
                i, q = get(rows, p), left
                while q < min(left + step, len(cols)):
                    j = get(cols, q)
                    low, high = min(i, j), max(i, j)
                    at = (low * (2 * n - low - 3) >> 1) + high - 1 if condensed else i * n + j
                    put(out, p * len(cols) + q, get(flat, at) if i != j else 0)
                    q += 1
