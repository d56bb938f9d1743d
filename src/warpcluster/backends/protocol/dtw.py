"""The DTW primitives.

Series come from `DTWOptions.encode`: C-contiguous, on the device, of one float dtype and with the
same channels. In a pair (i, j), series `a[i]` runs down the rows and `b[j]` along the columns.
"""

from typing import Protocol

from warpcluster.backends.pairs import PairList, Pairs
from warpcluster.data.arrays import Array, HostArray, Indices
from warpcluster.data.dtw_options import DTWOptions
from warpcluster.data.series import Series


class DTWPrimitives(Protocol):
    def dtw_costs(self, a: Series, b: Series, pairs: Pairs, options: DTWOptions) -> Array:
        """Return the path cost of each pair: shape (pairs.count,), in the series' dtype.

        A pair's cost has the same bits whatever other pairs are asked for with it.
        """

    def dtw_spans(
        self, a: Series, b: Series, pairs: PairList, options: DTWOptions
    ) -> tuple[Array, Array]:
        """Return each pair's path cost, and its path as the columns that each row meets.

        The spans are int32, of shape (sum of `a.lengths[pairs.rows]`, 2): for one pair after
        another, the first and the last column of each of its rows. Ties go diagonal, then up
        (i - 1), then left (j - 1).
        """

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
        """Add up the points of `b` that `dtw_spans` aligned to each point of `a`.

        `total` is float64, of shape (steps of `a`, channels + 2); it may be updated in place, and
        is returned. For a pair of weight w, a row whose span holds c points that sum to s gains
        (w * s, w * c, 0), or (w * s / c, w, 0) if `per_series`. The first row of the pair's `a`
        also gains w * cost, in the last column.

        Tile t is the pairs `tiles[t] : tiles[t + 1]`. Each tile is summed by itself in a fixed
        order, and the tiles are added to `total` in order, so that splitting a call between
        tiles changes no bit.
        """
