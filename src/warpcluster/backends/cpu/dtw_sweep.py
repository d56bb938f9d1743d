"""The inner loop of DTW on the CPU: four rows of a group of pairs, one pair in each lane.

The four rows stay in registers, and only the last goes to memory. Up to three channels nothing is
fused, so that data on a decimal grid, which ties often, has the bits and the paths of `portable`.
"""

from typing import Any, NamedTuple

import numpy as np

from warpcluster.backends.cpu.jit import inlined
from warpcluster.backends.cpu.simd import (
    absolute,
    fma,
    lanes,
    less,
    load,
    minimum,
    select,
    splat,
    sqrt,
    store,
    store_bytes,
)
from warpcluster.data.arrays import HostArray

ROWS = 4
_UNFUSED_CHANNELS = 3


class Layout(NamedTuple):
    """Where each part of the one scratch array starts."""

    costs: int  # each lane's path cost
    a: int  # the row series, interleaved
    b: int  # the column series, interleaved
    above: int  # the row above the sweep
    tails: int  # for each column, the sweep's four rows, where some lane ends in them
    walls: int  # for each j - i, infinity in the lanes whose band leaves it out


@inlined
def _cell(step: Any, diagonal: Any, up: Any, left: Any) -> Any:
    return step + minimum(minimum(diagonal, left), up)  # `up` is the last to be known


@inlined
def _traced_cell(
    scratch: HostArray, step: Any, diagonal: Any, up: Any, left: Any, code: Any, bit: int
) -> Any:
    """Return a cell, and `code` plus `bit` if up beats diagonal, and twice it if left wins."""
    above = minimum(up, diagonal)
    code = select(less(up, diagonal), code + splat(scratch, bit), code)
    code = select(less(left, above), code + splat(scratch, 2 * bit), code)
    return step + minimum(above, left), code


@inlined
def _add_channels(scratch: HostArray, a: int, b: int, stride: int, sums: Any, fused: bool) -> Any:
    """Add the squared differences of every channel but the first, for four rows of one column."""
    (s0, s1, s2, s3), channel = sums, lanes(scratch)
    while channel < stride:
        x = load(scratch, b + channel)
        d0, d1 = load(scratch, a + channel) - x, load(scratch, a + channel + stride) - x
        d2 = load(scratch, a + channel + 2 * stride) - x
        d3 = load(scratch, a + channel + 3 * stride) - x
        if fused:
            s0, s1, s2, s3 = fma(d0, d0, s0), fma(d1, d1, s1), fma(d2, d2, s2), fma(d3, d3, s3)
        else:
            s0, s1, s2, s3 = s0 + d0 * d0, s1 + d1 * d1, s2 + d2 * d2, s3 + d3 * d3
        channel += lanes(scratch)
    return s0, s1, s2, s3


@inlined
def sweep(
    scratch: HostArray,
    at: Layout,
    channels: int,
    root: bool,
    i: int,
    columns: tuple[int, int],
    clear: tuple[int, int],
    wall: int,
    keep_from: int,
    moves: Any,
    move_at: int,
    count: int,
) -> None:
    """Compute rows i to i + 3 over `columns`. Those in `clear` are inside every lane's band."""
    W = lanes(scratch)
    stride = channels * W
    a = at.a + i * stride
    a0, a1 = load(scratch, a), load(scratch, a + stride)
    a2, a3 = load(scratch, a + 2 * stride), load(scratch, a + 3 * stride)
    c0 = c1 = c2 = c3 = splat(scratch, np.inf)
    if columns[0] > 0:
        corner = load(scratch, at.above + (columns[0] - 1) * W)
    else:
        corner = c0 if i else splat(scratch, 0)
    for j in range(columns[0], columns[1]):
        b = load(scratch, at.b + j * stride)
        d0, d1, d2, d3 = a0 - b, a1 - b, a2 - b, a3 - b
        if root and channels == 1:
            s0, s1, s2, s3 = absolute(d0), absolute(d1), absolute(d2), absolute(d3)
        else:
            s0, s1, s2, s3 = d0 * d0, d1 * d1, d2 * d2, d3 * d3
        if channels > 1:
            sums, column = (s0, s1, s2, s3), at.b + j * stride
            if channels > _UNFUSED_CHANNELS:
                s0, s1, s2, s3 = _add_channels(scratch, a, column, stride, sums, True)
            else:
                s0, s1, s2, s3 = _add_channels(scratch, a, column, stride, sums, False)
            if root:
                s0, s1, s2, s3 = sqrt(s0), sqrt(s1), sqrt(s2), sqrt(s3)
        if j < clear[0] or j >= clear[1]:
            w = wall + j * W
            s0, s1 = s0 + load(scratch, w), s1 + load(scratch, w - W)
            s2, s3 = s2 + load(scratch, w - 2 * W), s3 + load(scratch, w - 3 * W)
        up = load(scratch, at.above + j * W)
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
            # The next column overwrites the bytes of the unused lanes.
            store_bytes(moves, move_at + j * count, code)
        corner, c0, c1, c2, c3 = up, n0, n1, n2, n3
        store(scratch, at.above + j * W, c3)
        if j >= keep_from:
            tail = at.tails + j * ROWS * W
            store(scratch, tail, c0)
            store(scratch, tail + W, c1)
            store(scratch, tail + 2 * W, c2)
            store(scratch, tail + 3 * W, c3)
