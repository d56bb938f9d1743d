"""The DTW primitives on the CPU: each patch of the plan is a task for a thread."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from warpcluster.backends.cpu import dtw_kernels, threads
from warpcluster.backends.cpu.dba_kernels import sum_spans
from warpcluster.backends.cpu.dtw_kernels import CAPS, GUESSES, NOTHING
from warpcluster.backends.cpu.dtw_sweep import ROWS
from warpcluster.backends.cpu.jit import frozen
from warpcluster.backends.cpu.simd import lanes_of
from warpcluster.backends.cpu.tiles import sum_tiles
from warpcluster.backends.limits import check_fits
from warpcluster.backends.pairs import (
    PairList,
    Pairs,
    Patch,
    Rectangle,
    Triangle,
    geometric_edges,
    plan,
)
from warpcluster.backends.portable.workspace import ArrayWorkspace
from warpcluster.data.arrays import FLOAT32, FLOAT64, Array, HostArray, Indices
from warpcluster.data.checks import safe_range
from warpcluster.data.dtw_options import DTWOptions
from warpcluster.data.series import Series, offsets_of
from warpcluster.data.slicing import slices

_EDGES = geometric_edges(4, start=128)
_NO_PLACES = np.empty(0, np.int64)
_NOT_CROSSED = (0, 0, 0, False)
_NO_PATHS = (None, None, None)
_SMALL = 1 << 13
#: Pairs of so many cells take far longer to compute than to list and interleave one by one.
_LISTED_CELLS = 1 << 14
_SAFE_RANGES = {dtype: safe_range(dtype, 2 * _SMALL) for dtype in (FLOAT32, FLOAT64)}
#: A patch, the bytes of its moves, and the row at which each of its paths starts.
_PathTask = tuple[Patch, int, Indices]


class CpuDTW(ArrayWorkspace):
    cells_per_call = 1 << 33

    def dtw_costs(self, a: Series, b: Series, pairs: Pairs, options: DTWOptions) -> Array:
        if isinstance(pairs, Rectangle) and pairs.needed is not None:
            places, costs = np.flatnonzero(pairs.needed), np.full(pairs.count, np.inf, a.dtype)
            rows = places // pairs.m
            costs[places] = self.dtw_costs(a, b, PairList(rows, places - rows * pairs.m), options)
            return costs
        costs, given = _new_costs(pairs, a.dtype)
        threads.run(
            lambda patch: _align(a, b, pairs, patch, options, costs, given),
            self._plan(a, b, pairs, options),
            self.n_jobs,
            long=_is_long(a, b, options),
        )
        return costs

    def dtw_spans(
        self, a: Series, b: Series, pairs: PairList, options: DTWOptions
    ) -> tuple[Array, Array]:
        key = a.offsets.tobytes(), a.dtype, options, self.budget
        if pairs.memo.get("key") != key or pairs.memo["offsets"] is not b.offsets:
            pairs.memo.update(
                key=key, offsets=b.offsets, plan=self._plan_paths(a, b, pairs, options)
            )
        tasks, rows, n_jobs, long = pairs.memo["plan"]
        (costs, given), spans = _new_costs(pairs, a.dtype), np.empty((rows, 2), np.int32)

        def task(planned: _PathTask) -> None:
            patch, move_bytes, starts = planned
            paths = np.empty(move_bytes, np.uint8), spans, starts
            _align(a, b, pairs, patch, options, costs, given, paths)

        threads.run(task, tasks, n_jobs, long=long)
        return costs, spans

    def span_sums(
        self,
        a: Series,
        b: Series,
        pairs: PairList,
        costs: Array,
        spans: Array,
        weights: HostArray,
        tiles: Indices,
        per_series: bool,
        total: Array,
    ) -> Array:
        starts = offsets_of(a.lengths.take(pairs.rows))
        given = a.offsets, frozen(b.values), b.offsets, pairs.rows, pairs.cols, costs, spans, starts

        def fill(first: int, sums: HostArray) -> None:
            sum_spans(*given, weights, tiles[first : first + len(sums) + 1], per_series, sums)

        return sum_tiles(fill, len(tiles) - 1, total, 3 * spans.size * b.channels / 2, self.n_jobs)

    def _plan_paths(
        self, a: Series, b: Series, pairs: PairList, options: DTWOptions
    ) -> tuple[list[_PathTask], int, int, bool]:
        """Return the tasks, the rows of all paths, the threads to use, and if a task is long."""
        starts, lanes, tasks = offsets_of(a.lengths[pairs.rows]), lanes_of(a.dtype), []
        for patch in self._plan(a, b, pairs, options, slowdown=3):
            assert patch.places is not None
            count, each = len(patch.rows), _move_bytes(a, b, patch, options)
            check_fits(self, each, "A warping path", "Set a narrower window.")
            # If the moves of a full group are over the budget, some lanes stay idle.
            fitting = max(1, self.budget // each)
            for part in slices(count, count if fitting >= lanes else fitting):
                places = patch.places[part]
                some = Patch(patch.rows[part], patch.cols[part], patch.height, patch.width, places)
                tasks.append((some, each * min(lanes, len(places)) + lanes, starts[places]))
        n_jobs = max(1, min(self.n_jobs, self.budget // max(task[1] for task in tasks)))
        return tasks, int(starts[-1]), n_jobs, _is_long(a, b, options)

    def _plan(
        self, a: Series, b: Series, pairs: Pairs, options: DTWOptions, slowdown: int = 1
    ) -> Iterator[Patch]:
        lanes = lanes_of(a.dtype)
        per_cell = (
            slowdown * (0.2 + 0.2 * a.channels + 2 * (options.root and a.channels > 1)) / lanes
        )

        def nanoseconds(height: int, width: int) -> float:
            return per_cell * (options.cells(height, width) + 4 * (height + width) + 200)

        whole = pairs.count * nanoseconds(a.mean_length, b.mean_length)
        each = threads.task_size(whole, self.n_jobs)

        def capacity(height: int, width: int) -> int:
            return max(lanes, int(each / nanoseconds(height, width)))

        return plan(pairs, a.lengths, b.lengths, _EDGES, capacity, lanes)


def small_pair_distance(a: HostArray, b: HostArray, options: DTWOptions) -> float:
    """Return the distance of two small, plain series with no planning: a few microseconds.

    The answer is NaN for any other input, which then takes the general way and its checks.
    """
    dtype, plain = a.dtype, a.flags.c_contiguous and b.flags.c_contiguous and not options.latlon
    if not (plain and dtype == b.dtype and dtype in _SAFE_RANGES and a.shape[1:] == b.shape[1:]):
        return math.nan
    if not (a.ndim in (1, 2) and b.ndim and 0 < a.size <= _SMALL and 0 < b.size <= _SMALL):
        return math.nan
    n, m, lanes = len(a), len(b), lanes_of(dtype)
    a, b = frozen(a.reshape(n, -1)), frozen(b.reshape(m, -1))
    if not dtw_kernels.is_tame(a, b, *_SAFE_RANGES[dtype]):
        return math.nan
    index, cost = np.array((0, n, 0, m)), np.empty(1, dtype)
    only, scratch = index[:1], np.zeros(dtw_kernels.scratch_size(n, m, a.shape[1], lanes), dtype)
    dtw_kernels.align(
        *(a, index[:2], b, index[2:], only, only, only, NOTHING, _NOT_CROSSED, (n, m)),
        *(
            options.radius,
            options.root,
            scratch,
            np.empty(dtw_kernels.state_size(n, lanes), np.int64),
            cost,
            *_NO_PATHS,
        ),
    )
    return float(cost[0] if options.root else np.sqrt(cost[0]))


def _new_costs(pairs: Pairs, dtype: np.dtype[Any]) -> tuple[HostArray, int]:
    """Return an array for the costs, and what it tells the kernel of them."""
    if isinstance(pairs, PairList) and pairs.guesses is not None:
        return pairs.guesses.astype(dtype), GUESSES
    if isinstance(pairs, Rectangle) and pairs.caps is not None:
        return pairs.caps.repeat(pairs.n // len(pairs.caps), axis=0).ravel(), CAPS
    return np.empty(pairs.count, dtype), NOTHING


def _is_long(a: Series, b: Series, options: DTWOptions) -> bool:
    """Tell whether one group of pairs may keep a thread for a good part of a second."""
    return options.cells(a.longest, b.longest) * a.channels > 1 << 27


def _move_bytes(a: Series, b: Series, patch: Patch, options: DTWOptions) -> int:
    """Return the most that the moves of one lane can take: a byte for four cells of the band."""
    columns = patch.width
    if options.window is not None:
        excess = b.lengths[patch.cols] - a.lengths[patch.rows]
        band = 2 * options.radius + max(0, int(excess.max())) - min(0, int(excess.min()))
        columns = min(columns, band + ROWS)
    return -(-patch.height // ROWS) * columns


def _align(
    a: Series,
    b: Series,
    pairs: Pairs,
    patch: Patch,
    options: DTWOptions,
    costs: HostArray,
    given: int,
    paths: tuple[Any, Any, Any] = _NO_PATHS,
) -> None:
    rows, cols, size = patch.rows, patch.cols, (patch.height, patch.width)
    lanes, places, crossing = lanes_of(costs.dtype), _NO_PLACES, _NOT_CROSSED
    # Crossing a small triangle leaves up to half of the lanes idle.
    idle = patch.diagonal and len(rows) <= 4 * lanes and options.cells(*size) >= _LISTED_CELLS
    if isinstance(pairs, PairList) or max(len(rows), len(cols)) < lanes or idle:
        rows, cols, places = map(np.ascontiguousarray, patch.listed(pairs))
    else:
        strides = (pairs.m, 1)
        # Path costs are symmetric, so the lanes take whichever side fills them better.
        if -(-len(rows) // lanes) * len(cols) < -(-len(cols) // lanes) * len(rows):
            a, b, rows, cols, size, strides = b, a, cols, rows, size[::-1], strides[::-1]
        crossing = (*strides, pairs.m if isinstance(pairs, Triangle) else 0, patch.diagonal)
    dtw_kernels.align(
        *(frozen(a.values), a.offsets, frozen(b.values), b.offsets),
        *(rows, cols, places, given, crossing, size, options.radius, options.root),
        np.zeros(dtw_kernels.scratch_size(*size, a.channels, lanes), costs.dtype),
        np.empty(dtw_kernels.state_size(size[0], lanes), np.int64),
        costs,
        *paths,
    )
