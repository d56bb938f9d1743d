"""The DTW primitives in the array API, which has no scatter: results are gathered into place."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from warpcluster.backends.pairs import PairList, Pairs, geometric_edges, plan
from warpcluster.backends.portable.wavefront import Wavefront
from warpcluster.backends.portable.workspace import ArrayWorkspace
from warpcluster.data.arrays import Array, HostArray, Indices
from warpcluster.data.dtw_options import DTWOptions
from warpcluster.data.series import Series, offsets_of, ranges

_EDGES = geometric_edges(2, start=128)
_PATCH_BYTES = 1 << 27


class PortableDTW(ArrayWorkspace):
    def dtw_costs(self, a: Series, b: Series, pairs: Pairs, options: DTWOptions) -> Array:
        costs, places = [a.values[:0, 0]], [np.empty(0, np.int64)]
        for front, at in self._wavefronts(a, b, pairs, options, record=False):
            costs.append(front.costs())
            places.append(at)
        return self._in_order(costs, places)

    def dtw_spans(
        self, a: Series, b: Series, pairs: PairList, options: DTWOptions
    ) -> tuple[Array, Array]:
        heights = a.lengths[pairs.rows]
        starts = offsets_of(heights)
        costs, places, spans, span_places = [], [], [], []
        for front, at in self._wavefronts(a, b, pairs, options, record=True):
            costs.append(front.costs(record=True))
            places.append(at)
            spans.append(front.spans())
            span_places.append(ranges(starts[at], heights[at]))
        return self._in_order(costs, places), self._in_order(spans, span_places)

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
        xp, heights = self.xp, a.lengths[pairs.rows]
        starts = offsets_of(heights)
        for start, stop in pairwise(np.unique(tiles).tolist()):
            part = slice(start, stop)
            pair = np.repeat(np.arange(start, stop), heights[part])
            series = b[pairs.cols[part]]
            span = xp.astype(spans[int(starts[start]) : int(starts[stop]), :], xp.int64)
            first = span[:, 0] + self.asarray(series.offsets[pair - start])
            counts = span[:, 1] - span[:, 0] + 1
            points = xp.astype(series.values, xp.float64)
            sums = self._range_sums(points, first, counts, series.longest)
            mass = xp.astype(counts, xp.float64)[:, None]
            if per_series:
                sums, mass = sums / mass, xp.ones_like(mass)
            cost = xp.astype(xp.take(costs, self.asarray(pair)), xp.float64)
            cost = cost * self.asarray(np.append(1.0, np.diff(pair)))
            gains = xp.concat([sums, mass, cost[:, None]], axis=1) * self.asarray(
                weights[pair, None]
            )

            targets = ranges(a.offsets[pairs.rows[part]], heights[part])
            members = np.bincount(targets, minlength=total.shape[0])
            gains = xp.take(gains, self.asarray(np.argsort(targets, kind="stable")), axis=0)
            first, counts = self.asarray(offsets_of(members)[:-1]), self.asarray(members)
            total = total + self._range_sums(gains, first, counts, int(members.max()))
        return total

    def _wavefronts(
        self, a: Series, b: Series, pairs: Pairs, options: DTWOptions, record: bool
    ) -> Iterator[tuple[Wavefront, Indices]]:
        def capacity(height: int, width: int) -> int:
            size = 16 * (height + width) * (a.channels + 4)
            if record:
                size += 2 * min(height * width, 2 * (options.radius + 1) * (height + width))
            return max(1, min(self.budget, _PATCH_BYTES) // size)

        for patch in plan(pairs, a.lengths, b.lengths, _EDGES, capacity):
            rows, cols, places = patch.listed(pairs)
            yield Wavefront(self, a, b, rows, cols, options), places

    def _in_order(self, parts: list[Array], places: list[Indices]) -> Array:
        place = np.concatenate(places)
        source = np.empty_like(place)
        source[place] = np.arange(len(place))
        return self.xp.take(self.xp.concat(parts), self.asarray(source), axis=0)

    def _range_sums(self, values: Array, first: Array, counts: Array, longest: int) -> Array:
        """Sum `counts[i]` rows of `values` from `first[i]` on, for each i.

        Each count is taken bit by bit, from sums of 1, 2, 4, ... rows. Differences of a
        cumulative sum would be quicker, but they cancel.
        """
        xp = self.xp
        sums = xp.zeros((first.shape[0], values.shape[1]), dtype=values.dtype, device=self.device)
        for bit in range(longest.bit_length()):
            if bit:
                half = 1 << (bit - 1)
                values = values[:-half, :] + values[half:, :]
            used = (counts >> bit) & 1
            picked = xp.take(values, first * used, axis=0)
            sums = xp.where((used == 1)[:, None], sums + picked, sums)
            first = first + (used << bit)
        return sums
