"""Sums along warping paths, for one tile of pairs at a time.

A plain loop over each span's few points would end where no branch predictor expects.
"""

import numpy as np

from warpcluster.backends.cpu.jit import inlined, kernel
from warpcluster.backends.cpu.panels import load_first_doubles
from warpcluster.backends.cpu.simd import get, lanes, put, reduce_add
from warpcluster.data.arrays import HostArray


@inlined
def _add_by_rows(
    sums: HostArray,
    at: int,
    b: HostArray,
    points: int,
    spans: HostArray,
    rows: tuple[int, int],
    weight: float,
    per_series: bool,
) -> None:
    """Add a path of one channel, where nearly every span fits one masked load."""
    for row in range(rows[0], rows[1]):
        first, last = np.int64(get(spans, 2 * row)), np.int64(get(spans, 2 * row + 1))
        count = last - first + 1
        total = reduce_add(load_first_doubles(b, points + first, count))
        for column in range(first + lanes(sums), last + 1):
            total += get(b, points + column)
        put(sums, at, get(sums, at) + (weight / count if per_series else weight) * total)
        put(sums, at + 1, get(sums, at + 1) + (weight if per_series else weight * count))
        at += 3


@inlined
def _add_by_steps(
    sums: HostArray,
    at: int,
    b: HostArray,
    points: int,
    spans: HostArray,
    rows: tuple[int, int],
    weight: float,
    per_series: bool,
) -> None:
    """Add a path a cell at a time, with no branch on where a span ends."""
    channels, (row, stop), column = b.shape[1], rows, 0
    while row < stop:
        first, last = int(get(spans, 2 * row)), int(get(spans, 2 * row + 1))
        column = max(first, column)
        share = weight / (last - first + 1) if per_series else weight
        point, channel = points + column * channels, 2
        put(sums, at, get(sums, at) + share * get(b, point))
        put(sums, at + 1, get(sums, at + 1) + share * get(b, point + 1))
        while channel < channels:
            put(sums, at + channel, get(sums, at + channel) + share * get(b, point + channel))
            channel += 1
        put(sums, at + channels, get(sums, at + channels) + share)
        ended = int(column == last)
        row, at, column = row + ended, at + ended * (channels + 2), column + 1 - ended


@kernel
def sum_spans(
    a_offsets: HostArray,
    b: HostArray,
    b_offsets: HostArray,
    rows: HostArray,
    cols: HostArray,
    costs: HostArray,
    spans: HostArray,
    starts: HostArray,
    weights: HostArray,
    tiles: HostArray,
    per_series: bool,
    sums: HostArray,
) -> None:
    """Add the pairs of tile t, in order, to `sums[t]`, of shape (steps of a, channels + 2)."""
    channels, columns = b.shape[1], sums.shape[2]
    for tile in range(len(tiles) - 1):
        for pair in range(tiles[tile], tiles[tile + 1]):
            weight, points = weights[pair], b_offsets[cols[pair]] * channels
            at = (tile * sums.shape[1] + a_offsets[rows[pair]]) * columns
            put(sums, at + channels + 1, get(sums, at + channels + 1) + weight * costs[pair])
            rows_of_pair = starts[pair], starts[pair + 1]
            if channels == 1:
                _add_by_rows(sums, at, b, points, spans, rows_of_pair, weight, per_series)
            else:
                _add_by_steps(sums, at, b, points, spans, rows_of_pair, weight, per_series)
