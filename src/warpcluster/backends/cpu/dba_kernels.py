"""Sums along warping paths, for one tile of pairs at a time."""

import numpy as np

from warpcluster.backends.cpu.jit import kernel
from warpcluster.backends.cpu.panels import load_first_doubles
from warpcluster.backends.cpu.simd import get, lanes, put, reduce_add
from warpcluster.data.arrays import HostArray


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
            for row in range(starts[pair], starts[pair + 1]):
                first, last = np.int64(get(spans, 2 * row)), np.int64(get(spans, 2 * row + 1))
                count = last - first + 1
                share = weight / count if per_series else weight
                point, stop = points + first * channels, points + (last + 1) * channels
                if channels == 1 and count <= lanes(sums):
                    # A loop over so few points would end where no branch predictor expects.
                    total = reduce_add(load_first_doubles(b, point, count))
                    put(sums, at, get(sums, at) + share * total)
                else:
                    while point < stop:
                        channel = 0
                        while channel < channels:
                            put(sums, at + channel, get(sums, at + channel) + share * get(b, point))
                            channel, point = channel + 1, point + 1
                mass = weight if per_series else weight * count
                put(sums, at + channels, get(sums, at + channels) + mass)
                at += columns
