"""The DTW primitives as kernels. Lengths are on the host, so planning never waits for the GPU."""

from collections.abc import Iterator

import numpy as np

from warpcluster.backends.cuda.launch import blocks_for, kernel
from warpcluster.backends.cuda.wavefront import REGISTER_CHANNELS, Job, Layout, best_layout
from warpcluster.backends.cuda.workspace import CupyWorkspace
from warpcluster.backends.pairs import (
    PairList,
    Pairs,
    Patch,
    Rectangle,
    Triangle,
    geometric_edges,
    plan,
)
from warpcluster.data.arrays import Array, HostArray, Indices
from warpcluster.data.dtw_options import DTWOptions
from warpcluster.data.series import Series, offsets_of

#: The widest band that `dtw_narrow.cu` holds.
NARROW_BAND = 16
_THREADS = 128
_EDGES = geometric_edges(1.5, start=32)
#: Up to this many cells, counted as if every series were the longest, take less time than the
#: launches that sorting them into buckets would add.
_UNBUCKETED_CELLS = 1 << 29
#: A `Pair` of `dtw.cuh`, in 64-bit words.
_PAIR_WORDS = 4
#: More scratch memory than this makes nothing faster.
_TABLE_BYTES, _EDGE_BYTES, _MOVE_BYTES = 1 << 27, 1 << 28, 1 << 31


class CudaDTW(CupyWorkspace):
    def dtw_costs(self, a: Series, b: Series, pairs: Pairs, options: DTWOptions) -> Array:
        costs, values = self.xp.empty(pairs.count, dtype=a.dtype), self._readable(a, b)
        for table, job in self._tables(a, b, pairs, options, costs, record=False):
            count = len(table)
            if job.band and job.band <= NARROW_BAND and a.channels <= REGISTER_CHANNELS:
                narrow = kernel("dtw_narrow", "dtw_narrow", a.dtype, a.channels, options.root)
                grid = blocks_for(count, _THREADS)
                narrow(grid, _THREADS, *values, table, count, options.radius, costs)
            else:
                self._sweep(values, table, job, self._layout(job, count), options, costs)
        return costs

    def dtw_spans(
        self, a: Series, b: Series, pairs: PairList, options: DTWOptions
    ) -> tuple[Array, Array]:
        xp, starts = self.xp, offsets_of(a.lengths[pairs.rows])
        costs, values = xp.empty(pairs.count, dtype=a.dtype), self._readable(a, b)
        spans, span_starts = xp.empty((int(starts[-1]), 2), dtype=xp.int32), self.asarray(starts)
        room = min(self.budget // 2, _MOVE_BYTES) // 8
        for table, job in self._tables(a, b, pairs, options, costs, record=True):
            # If few pairs fit at once, each needs more lanes to keep the GPU busy.
            fitting = max(1, room * 32 // (job.height * min(job.width, job.band or job.width)))
            layout = self._layout(job, min(len(table), fitting))
            teams = min(blocks_for(len(table), layout.team_pairs), room // layout.team_words) or 1
            moves = xp.empty(teams * layout.team_words, dtype=xp.uint64)
            backtrack = kernel("dtw_wavefront", "backtrack", layout.columns, layout.rows)
            for start in range(0, len(table), teams * layout.team_pairs):
                part = table[start : start + teams * layout.team_pairs]
                self._sweep(values, part, job, layout, options, costs, moves)
                backtrack(
                    *(blocks_for(len(part), _THREADS), _THREADS, part, len(part), options.radius),
                    *(layout.lanes, moves, layout.tiles, layout.steps, span_starts, spans),
                )
            del moves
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
        columns, order = a.channels + 2, np.argsort(pairs.rows, kind="stable")
        centers = pairs.rows[order]
        tile = np.repeat(np.arange(len(tiles) - 1), np.diff(tiles))[order]
        bounds = np.flatnonzero(np.diff(centers * len(tiles) + tile, prepend=-1))
        sum_starts = offsets_of(a.lengths[centers[bounds]] * columns)
        firsts = sum_starts[np.searchsorted(centers[bounds], np.arange(len(a) + 1))]
        sums = self.xp.empty(int(sum_starts[-1]), dtype=self.xp.float64)
        b_starts, span_starts, center_firsts, *segments = self._upload(
            b.offsets[pairs.cols],
            offsets_of(a.lengths[pairs.rows]),
            firsts,
            *(order, np.append(bounds, pairs.count), sum_starts),
        )
        depth = min(blocks_for(a.longest * columns, _THREADS), 1024)
        kernel("span_sums", "sum_segments", b.dtype)(
            *((len(bounds), depth), _THREADS, b.values, b.channels, b_starts, costs, spans),
            *(span_starts, self.asarray(np.asarray(weights, np.float64)), per_series),
            *(*segments, sums),
        )
        kernel("span_sums", "add_segments")(
            (len(a), depth), _THREADS, sums, center_firsts, a.device_offsets, columns, total
        )
        return total

    def _readable(self, *sides: Series) -> list[Array]:
        """Return the values of each side as the kernels read them: see dtw.cuh."""
        if sides[0].channels <= REGISTER_CHANNELS:
            return [x.values for x in sides]
        planes = [
            self.xp.empty((len(x.values) + 4 * len(x), x.channels), dtype=x.dtype) for x in sides
        ]
        for x, out in zip(sides, planes, strict=True):
            copy = kernel("dtw_pairs", "to_planes", x.dtype)
            copy(len(x), _THREADS, x.values, x.device_offsets, x.channels, out)
        return planes

    def _upload(self, *indices: Indices) -> list[Array]:
        """Copy several arrays in one transfer: a small one costs as much as a launch."""
        joined = self.asarray(np.concatenate(indices, dtype=np.int64))
        ends = offsets_of([len(part) for part in indices]).tolist()
        return [joined[ends[i] : ends[i + 1]] for i in range(len(indices))]

    def _tables(
        self, a: Series, b: Series, pairs: Pairs, options: DTWOptions, costs: Array, record: bool
    ) -> Iterator[tuple[Array, Job]]:
        """Yield each patch as a table of pairs on the device, and what there is to do for it."""
        if not pairs.count:
            return
        small = pairs.count * a.longest * b.longest <= _UNBUCKETED_CELLS
        edges = _EDGES[-1:] if small else _EDGES
        room = max(_THREADS, min(self.budget // 4, _TABLE_BYTES) // (8 * _PAIR_WORDS))
        for patch in plan(pairs, a.lengths, b.lengths, edges, lambda height, width: room):
            job = Job(
                *(a.dtype, a.channels, options.root, record, patch.height, patch.width),
                band=_widest_band(a, b, patch, options.radius),
            )
            yield self._table(a, b, pairs, patch, costs), job

    def _table(self, a: Series, b: Series, pairs: Pairs, patch: Patch, costs: Array) -> Array:
        xp, count, m, needed = self.xp, len(patch.rows), 0, None
        if patch.places is None:
            assert not isinstance(pairs, PairList)
            (rows, cols), places, m = self._upload(patch.rows, patch.cols), None, pairs.m
            count = count * (count - 1) // 2 if patch.diagonal else count * len(patch.cols)
        else:
            rows, cols, places = self._upload(patch.rows, patch.cols, patch.places)
        if isinstance(pairs, Rectangle) and pairs.needed is not None:
            needed = self.asarray(pairs.needed)
        table = (xp.empty if needed is None else xp.zeros)((count, _PAIR_WORDS), dtype=xp.int64)
        n_needed = None if needed is None else xp.zeros(1, dtype=xp.int32)
        kernel("dtw_pairs", "list_pairs", a.dtype)(
            *(blocks_for(count, _THREADS), _THREADS, a.device_offsets, b.device_offsets),
            *(rows, cols, places, len(patch.cols), patch.diagonal, isinstance(pairs, Triangle), m),
            *(needed, n_needed, a.channels > REGISTER_CHANNELS, count, table, costs),
        )
        return table

    def _layout(self, job: Job, count: int) -> Layout:
        return best_layout(job, 1 << (count - 1).bit_length(), 8 * self.multiprocessors)

    def _sweep(
        self,
        values: list[Array],
        table: Array,
        job: Job,
        layout: Layout,
        options: DTWOptions,
        costs: Array,
        moves: Array | None = None,
    ) -> None:
        block_pairs = layout.threads // layout.team_size * layout.team_pairs
        blocks = blocks_for(len(table), block_pairs)
        block_values = block_pairs * layout.slabs * layout.rows
        if block_values:
            # A smaller grid, whose blocks take several turns, needs fewer columns between tiles.
            room = min(self.budget // 4, _EDGE_BYTES) // (block_values * job.dtype.itemsize)
            blocks = min(blocks, max(room, 1))
        edges = self.xp.empty(blocks * block_values, dtype=job.dtype)
        job.kernel(layout)(
            *(blocks, layout.threads, *values, job.channels, table, len(table)),
            *(options.radius, costs, layout.lanes, edges, layout.slabs),
            *(moves, layout.tiles, layout.steps),
        )


def _widest_band(a: Series, b: Series, patch: Patch, radius: int) -> int | None:
    """Return the most cells in a row of any pair's band, or None if no cell is left out."""
    if radius >= min(patch.height, patch.width) - 1:
        return None
    n, m = a.lengths[patch.rows], b.lengths[patch.cols]
    listed = patch.places is not None
    spread = np.abs(n - m).max() if listed else max(n.max() - m.min(), m.max() - n.min())
    return 2 * radius + 1 + int(spread)
