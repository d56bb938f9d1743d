"""DTW with one pair in each SIMD lane.

One pair alone waits on its chain of min-then-add, so a group of pairs of similar lengths is
interleaved as [step][channel][lane] and advances in lockstep, a `sweep` at a time. Cells past the
end of a lane's series hold leftovers, which no real cell reads.

Costs only grow along a path. So under a cap, a sweep may leave out the columns at either end that
have reached it in every lane (Silva and Batista, 2016): each cell under the cap is still exact.
"""

from typing import Any

import numpy as np

from warpcluster.backends.cpu.dtw_sweep import ROWS, Layout, is_under, sweep
from warpcluster.backends.cpu.jit import inlined, inner, kernel
from warpcluster.backends.cpu.simd import (
    absolute,
    get,
    lanes,
    load,
    load_splat,
    put,
    splat,
    store,
)
from warpcluster.data.arrays import HostArray

#: The integers that a group keeps for each lane: two lengths, and where backtracking is.
STATE = 8
_HEIGHT, _WIDTH, _ROW, _COLUMN, _START = range(5)
_FAR = 1 << 40
_ALIGNMENT = 64
#: A group's cap, over the greatest of its guesses.
_MARGIN = 1.2
#: What the array of costs holds beforehand.
NOTHING, GUESSES, CAPS = range(3)


def scratch_size(height: int, width: int, channels: int, lane_count: int) -> int:
    return ((height + width + 4 * ROWS) * (channels + 1) + (ROWS + 1) * (width + 1)) * lane_count


def state_size(height: int, lane_count: int) -> int:
    """After the lanes' integers, and from the end, comes where each sweep's moves are."""
    return STATE * lane_count + height // ROWS + 1


@inlined
def _lay_out(scratch: HostArray, height: int, width: int, channels: int) -> Layout:
    W = lanes(scratch)
    costs: Any = -np.int64(scratch.ctypes.data) % _ALIGNMENT // scratch.itemsize
    b = costs + W + (height + ROWS) * channels * W
    above = b + (width + 1) * channels * W
    return Layout(
        costs, costs + W, b, above, above + width * W, above + (ROWS + 1) * (width + 1) * W
    )


@inner
def _interleave(
    scratch: HostArray,
    at: int,
    values: HostArray,
    offsets: HostArray,
    which: HostArray,
    first: int,
    count: int,
    repeated: bool,
    state: HostArray,
    slot: int,
) -> tuple[int, int]:
    """Put series `which[first + lane]` in each lane, or `which[first]` in all if `repeated`.
    Return the least and the greatest length."""
    W, channels, least, greatest = lanes(scratch), values.shape[1], _FAR, 0
    for lane in range(1 if repeated else count):
        series = get(which, first + lane)
        start = get(offsets, series)
        length = get(offsets, series + 1) - start
        least, greatest = min(least, length), max(greatest, length)
        if repeated:
            for t in range(length * channels):
                store(scratch, at + t * W, load_splat(values, start * channels + t))
            for each in range(W):
                put(state, each * STATE + slot, length)
        else:
            for t in range(length * channels):
                put(scratch, at + t * W + lane, get(values, start * channels + t))
            put(state, lane * STATE + slot, length)
    return least, greatest


@inlined
def _excess(state: HostArray, lane: int) -> int:
    return get(state, lane * STATE + _WIDTH) - get(state, lane * STATE + _HEIGHT)


@inlined
def _band(excess: int, radius: int) -> tuple[int, int]:
    return min(excess, 0) - radius, max(excess, 0) + radius


@inner
def _build_walls(
    scratch: HostArray, at: int, state: HostArray, count: int, radius: int, low: int, high: int
) -> None:
    """Fill the table for each j - i that a sweep meets: from `low - 3` to `high + 3`."""
    W, first, stop = lanes(scratch), low - ROWS + 1, high + ROWS
    for entry in range(stop - first):
        store(scratch, at + entry * W, splat(scratch, 0))
    for lane in range(count):
        lane_low, lane_high = _band(_excess(state, lane), radius)
        for offset in range(first, lane_low):
            put(scratch, at + (offset - first) * W + lane, np.inf)
        for offset in range(lane_high + 1, stop):
            put(scratch, at + (offset - first) * W + lane, np.inf)


@inlined
def _along_diagonal(scratch: HostArray, at: Layout, length: int, root: bool) -> Any:
    """Return the cost of the only path that a window of 0 leaves; a sweep would waste 3 in 4."""
    W, total = lanes(scratch), splat(scratch, 0)
    for i in range(length):
        difference = load(scratch, at.a + i * W) - load(scratch, at.b + i * W)
        total += absolute(difference) if root else difference * difference
    return total


@inner
def _fill(
    scratch: HostArray,
    at: Layout,
    state: HostArray,
    count: int,
    lengths: tuple[int, int, int, int],
    channels: int,
    radius: int,
    root: bool,
    capped: bool,
    moves: Any,
) -> bool:
    """Compute a group, and leave its path costs at `at.costs`. If it is `capped` by what is
    there, a cost that reaches its cap leaves the cap. Return whether none did."""
    W, (shortest, height, narrowest, width) = lanes(scratch), lengths
    least, most = narrowest - height, width - shortest  # of any lane's excess
    if shortest < height:
        least, most = most, least
        for lane in range(count):
            least, most = min(least, _excess(state, lane)), max(most, _excess(state, lane))
    (low, inner_high), (inner_low, high) = _band(least, radius), _band(most, radius)
    if moves is None and low == high and shortest == height and channels == 1:
        store(scratch, at.costs, _along_diagonal(scratch, at, height, root))
        return True
    low, high = max(low, -height - ROWS), min(high, width)
    if inner_low > -height - ROWS or inner_high < width:
        _build_walls(scratch, at.walls, state, count, radius, low, high)
    for j in range(width):
        store(scratch, at.above + j * W, splat(scratch, np.inf))
    span = min(width, high - low + ROWS)
    # The row above is under the cap from `first` to `last`, in some lane that has not ended.
    caps, going, whole = load(scratch, at.costs), (1 << count) - 1, True
    first, last = 0, 0 if capped else width
    for i in range(0, height, ROWS):
        start, end = max(0, i + low), min(width, i + high + ROWS)
        band = i + inner_low + ROWS - 1, i + inner_high + 1, at.walls + (ROWS - 1 - low - i) * W
        ending = i + ROWS >= shortest
        keep_from = narrowest - 1 if ending else _FAR
        move_at = (i // ROWS * span - start) * count
        put(state, len(state) - 1 - i // ROWS, move_at)
        first = max(first, start)
        columns, limit = (first, min(last + ROWS + 2, end), end), (caps, going)
        stop = sweep(
            scratch, at, channels, root, i, columns, limit, band, keep_from, moves, move_at, count
        )
        if ending and shortest == height and narrowest == width and not capped:
            last_cell = (width - 1) * ROWS + height - 1 - i
            store(scratch, at.costs, load(scratch, at.tails + last_cell * W))
        elif ending:
            for lane in range(count):
                row = get(state, lane * STATE + _HEIGHT) - 1 - i
                if 0 <= row < ROWS:
                    column = get(state, lane * STATE + _WIDTH) - 1
                    cost = get(scratch, at.tails + (column * ROWS + row) * W + lane)
                    going &= ~(1 << lane)
                    if capped and not (
                        first <= column < stop and cost < get(scratch, at.costs + lane)
                    ):
                        whole = False
                    else:
                        put(scratch, at.costs + lane, cost)
        if capped and going:
            last, limit = stop - 1, (caps, going)
            while last >= first and not is_under(load(scratch, at.above + last * W), limit):
                last -= 1
            if last < first:
                return False
            while not is_under(load(scratch, at.above + first * W), limit):
                first += 1
    return whole


@inlined
def _step_back(moves: HostArray, state: HostArray, lane: int, count: int, spans: HostArray) -> None:
    at, tops = lane * STATE, len(state) - 1
    i, j, start = get(state, at + _ROW), get(state, at + _COLUMN), get(state, at + _START)
    move = np.int64(get(moves, get(state, tops - (i >> 2)) + j * count + lane)) >> 2 * (i & 3) & 3
    # Both ends are written at every step, which needs no branch: the last write wins.
    put(spans, 2 * (start + i), j)
    j -= move != 1
    put(spans, 2 * (start + i) - 1, j)
    put(state, at + _ROW, i + (move >> 1) - 1)
    put(state, at + _COLUMN, j)


@inner
def _backtrack(
    moves: HostArray, state: HostArray, count: int, spans: HostArray, starts: HostArray, first: int
) -> None:
    """Walk every lane's path back. The lanes take turns, as each step waits for its own load."""
    nearest = _FAR
    for lane in range(count):
        at, start = lane * STATE, get(starts, first + lane)
        i, j = get(state, at + _HEIGHT) - 1, get(state, at + _WIDTH) - 1
        put(state, at + _ROW, i)
        put(state, at + _COLUMN, j)
        put(state, at + _START, start)
        put(spans, 2 * start, 0)
        put(spans, 2 * (start + i) + 1, j)
        nearest = min(nearest, i)
    for _ in range(nearest):  # no lane can reach its first row sooner
        for lane in range(count):
            _step_back(moves, state, lane, count, spans)
    walking = True
    while walking:
        walking = False
        for lane in range(count):
            if get(state, lane * STATE + _ROW):
                _step_back(moves, state, lane, count, spans)
                walking = True


@inlined
def _place(
    i: int, cols: HostArray, places: HostArray, at: int, crossing: tuple[int, int, int, bool]
) -> int:
    """Return where the cost of series i against series `cols[at]` belongs."""
    (row_stride, column_stride, m, _), j = crossing, get(cols, at)
    if len(places):
        return get(places, at)
    if m:
        return min(i, j) * (2 * m - min(i, j) - 3) // 2 + max(i, j) - 1
    return i * row_stride + j * column_stride


@kernel
def align(
    a: HostArray,
    a_offsets: HostArray,
    b: HostArray,
    b_offsets: HostArray,
    rows: HostArray,
    cols: HostArray,
    places: HostArray,
    given: int,
    crossing: tuple[int, int, int, bool],
    size: tuple[int, int],
    radius: int,
    root: bool,
    scratch: HostArray,
    state: HostArray,
    costs: HostArray,
    moves: Any,
    spans: Any,
    starts: Any,
) -> None:
    """Compute one patch: a list if it has `places`, or else each row against each column.

    `crossing` places the latter: (row stride, column stride, 0) for a rectangle, or (0, 0, m) for
    a triangle of m series, and then whether the patch is on the diagonal. With `moves` for
    scratch, the path of pair p of a list goes to `spans`, from row `starts[p]` on. `given` says
    what `costs` holds already. A group that outgrows its guesses is computed again with no cap.
    """
    W, channels, listed = lanes(scratch), a.shape[1], len(places) > 0
    at, diagonal = _lay_out(scratch, size[0], size[1], channels), crossing[3]
    for first in range(0, len(cols), W):
        count = min(W, len(cols) - first)
        widths = _interleave(scratch, at.b, b, b_offsets, cols, first, count, False, state, _WIDTH)
        repeated = True
        top, bottom = 0, first + count - 1 if diagonal else len(rows)
        if listed:
            top, bottom = first, first + 1
            for lane in range(count):
                repeated &= get(rows, first + lane) == get(rows, first)
        for p in range(top, bottom):
            heights = _interleave(
                scratch, at.a, a, a_offsets, rows, p, count, repeated, state, _HEIGHT
            )
            lengths = heights + widths
            i, capped, greatest = get(rows, p), given != NOTHING, 0.0
            for lane in range(count if capped else 0):
                cap = get(costs, _place(i, cols, places, first + lane, crossing))
                put(scratch, at.costs + lane, cap)
                greatest = max(greatest, cap)
            if given == GUESSES:
                store(scratch, at.costs, splat(scratch, _MARGIN * greatest))
            while (
                not _fill(scratch, at, state, count, lengths, channels, radius, root, capped, moves)
                and given == GUESSES
            ):
                capped = False
            if moves is not None:
                _backtrack(moves, state, count, spans, starts, first)
            for lane in range(max(0, p + 1 - first) if diagonal else 0, count):
                place = _place(i, cols, places, first + lane, crossing)
                put(costs, place, get(scratch, at.costs + lane))


@kernel
def is_tame(a: HostArray, b: HostArray, least: float, most: float) -> bool:
    """Tell whether no value is beyond `most`, or NaN, and some differ by at least `least`."""
    varied = False
    for x in (a, b):
        for step in range(x.shape[0]):
            for channel in range(x.shape[1]):
                if not abs(x[step, channel]) <= most:
                    return False
                varied |= abs(x[step, channel] - a[0, channel]) >= least
    return varied
