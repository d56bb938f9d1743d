"""The inner loop of DTW on the CPU: four rows of a group of pairs, one pair in each lane.

The four rows stay in registers, and only the last goes to memory. Up to three channels nothing is
fused, so that data on a decimal grid, which ties often, has the bits and the paths of `portable`.
"""

from typing import Any, NamedTuple

import numpy as np

from warpcluster.backends.cpu.jit import inlined, inner
from warpcluster.backends.cpu.simd import (
    absolute,
    bits,
    cheaper,
    fma,
    lanes,
    less,
    load,
    select,
    splat,
    sqrt,
    store,
    store_bytes,
)
from warpcluster.data.arrays import HostArray

ROWS = 4
_FEW_CHANNELS = 3


class Layout(NamedTuple):
    """Where each part of the one scratch array starts."""

    costs: int  # each lane's path cost
    a: int  # the row series, interleaved
    b: int  # the column series, interleaved
    above: int  # the row above the sweep
    tails: int  # four rows of each column: step costs of many channels, then cells if a lane ends
    walls: int  # for each j - i, infinity in the lanes whose band leaves it out


@inlined
def _cell(step: Any, diagonal: Any, up: Any, left: Any) -> Any:
    return step + cheaper(cheaper(diagonal, left), up)  # `up` is the last to be known


@inlined
def _traced_cell(
    scratch: HostArray, step: Any, diagonal: Any, up: Any, left: Any, code: Any, bit: int
) -> Any:
    """Return a cell, and `code` plus `bit` if up beats diagonal, and twice it if left wins."""
    above = cheaper(up, diagonal)
    code = select(less(up, diagonal), code + splat(scratch, bit), code)
    code = select(less(left, above), code + splat(scratch, 2 * bit), code)
    return step + cheaper(above, left), code


@inlined
def _rows(scratch: HostArray, at: int, stride: int) -> Any:
    first, second = load(scratch, at), load(scratch, at + stride)
    return first, second, load(scratch, at + 2 * stride), load(scratch, at + 3 * stride)


@inlined
def _put_rows(scratch: HostArray, at: int, rows: Any) -> None:
    store(scratch, at, rows[0])
    store(scratch, at + lanes(scratch), rows[1])
    store(scratch, at + 2 * lanes(scratch), rows[2])
    store(scratch, at + 3 * lanes(scratch), rows[3])


@inlined
def _squares(a: Any, b: Any) -> Any:
    d0, d1, d2, d3 = a[0] - b, a[1] - b, a[2] - b, a[3] - b
    return d0 * d0, d1 * d1, d2 * d2, d3 * d3


@inlined
def _add_squares(s: Any, a: Any, b: Any, fused: bool) -> Any:
    d0, d1, d2, d3 = a[0] - b, a[1] - b, a[2] - b, a[3] - b
    if fused:
        return fma(d0, d0, s[0]), fma(d1, d1, s[1]), fma(d2, d2, s[2]), fma(d3, d3, s[3])
    return s[0] + d0 * d0, s[1] + d1 * d1, s[2] + d2 * d2, s[3] + d3 * d3


@inner
def _many_channels(
    scratch: HostArray, at: Layout, a: int, stride: int, columns: tuple[int, int]
) -> None:
    """Put a sweep's squared differences in `tails`. Two columns share each load of the rows."""
    W = lanes(scratch)
    for j in range(columns[0], columns[1], 2):
        b, rows = at.b + j * stride, _rows(scratch, a, stride)
        one, two = _squares(rows, load(scratch, b)), _squares(rows, load(scratch, b + stride))
        for channel in range(W, stride, W):
            rows = _rows(scratch, a + channel, stride)
            one = _add_squares(one, rows, load(scratch, b + channel), True)
            two = _add_squares(two, rows, load(scratch, b + stride + channel), True)
        _put_rows(scratch, at.tails + j * ROWS * W, one)
        _put_rows(scratch, at.tails + (j + 1) * ROWS * W, two)


@inlined
def _advance(
    scratch: HostArray, above: int, steps: Any, cells: Any, moves: Any, move_at: int
) -> Any:
    """Turn `cells`, which is a column from the row above the sweep down, into the next column."""
    (s0, s1, s2, s3), (corner, c0, c1, c2, c3), up = steps, cells, load(scratch, above)
    if moves is None:
        n0 = _cell(s0, corner, up, c0)
        n1 = _cell(s1, c0, n0, c1)
        n2 = _cell(s2, c1, n1, c2)
        n3 = _cell(s3, c2, n2, c3)
    else:
        n0, code = _traced_cell(scratch, s0, corner, up, c0, splat(scratch, 0), 1)
        n1, code = _traced_cell(scratch, s1, c0, n0, c1, code, 4)
        n2, code = _traced_cell(scratch, s2, c1, n1, c2, code, 16)
        n3, code = _traced_cell(scratch, s3, c2, n2, c3, code, 64)
        store_bytes(moves, move_at, code)  # the next column overwrites the unused lanes' bytes
    store(scratch, above, n3)
    return up, n0, n1, n2, n3


@inlined
def is_under(cells: Any, cap: tuple[Any, int]) -> bool:
    """Tell whether a cell is under `cap[0]` in any of the lanes that the bits of `cap[1]` name."""
    return bool(bits(less(cells, cap[0])) & cap[1])


@inlined
def sweep(
    scratch: HostArray,
    at: Layout,
    channels: int,
    root: bool,
    i: int,
    columns: tuple[int, int, int],
    cap: tuple[Any, int],
    band: tuple[int, int, int],
    keep_from: int,
    moves: Any,
    move_at: int,
    count: int,
) -> int:
    """Compute rows i to i + 3 from `columns[0]` to `columns[1]`, and on towards `columns[2]` while
    a cell is under `cap`. Return where that ended.

    `band` is the range of columns that is clear of every lane's walls, and where column 0's are.
    """
    W, (j, stop, end), clear, wall = lanes(scratch), columns, band[:2], band[2]
    stride = channels * W
    a, infinite = at.a + i * stride, splat(scratch, np.inf)
    first_channel = _rows(scratch, a, stride)
    if channels > _FEW_CHANNELS:
        _many_channels(scratch, at, a, stride, (j, end))
    corner = load(scratch, at.above + (j - 1) * W) if j else infinite if i else splat(scratch, 0)
    cells = corner, infinite, infinite, infinite, infinite
    # The commonest columns get a loop with no branch in it.
    plain_end = min(clear[1], keep_from) if channels == 1 and not root else 0
    while j < end:
        if j >= stop:
            least = cheaper(cheaper(cells[1], cells[2]), cheaper(cells[3], cells[4]))
            if not is_under(least, cap):
                break
            stop = min(end, j + ROWS)
        if clear[0] <= j < plain_end:
            plain_stop = min(stop, plain_end)
            while j < plain_stop:
                steps = _squares(first_channel, load(scratch, at.b + j * W))
                cells = _advance(
                    scratch, at.above + j * W, steps, cells, moves, move_at + j * count
                )
                j += 1
            continue
        b, tail = at.b + j * stride, at.tails + j * ROWS * W
        if channels > _FEW_CHANNELS:
            steps = _rows(scratch, tail, W)
        else:
            steps = _squares(first_channel, load(scratch, b))
            if channels > 1:
                steps = _add_squares(
                    steps, _rows(scratch, a + W, stride), load(scratch, b + W), False
                )
            if channels > 2:
                third = _rows(scratch, a + 2 * W, stride)
                steps = _add_squares(steps, third, load(scratch, b + 2 * W), False)
        s0, s1, s2, s3 = steps
        if root and channels == 1:
            x, (a0, a1, a2, a3) = load(scratch, b), first_channel
            s0, s1, s2, s3 = absolute(a0 - x), absolute(a1 - x), absolute(a2 - x), absolute(a3 - x)
        elif root:
            s0, s1, s2, s3 = sqrt(s0), sqrt(s1), sqrt(s2), sqrt(s3)
        if j < clear[0] or j >= clear[1]:
            w0, w1, w2, w3 = _rows(scratch, wall + j * W, -W)
            s0, s1, s2, s3 = s0 + w0, s1 + w1, s2 + w2, s3 + w3
        cells = _advance(
            scratch, at.above + j * W, (s0, s1, s2, s3), cells, moves, move_at + j * count
        )
        if j >= keep_from:
            _put_rows(scratch, tail, cells[1:])
        j += 1
    return j
