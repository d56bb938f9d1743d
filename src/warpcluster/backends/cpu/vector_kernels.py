"""Direct differences and sums for k-means on vectors.

`X` is (problems, n, d), and run r reads problem `owners[r]`. A kernel that takes `first` and
`stop` works on that range of the runs' samples laid end to end, a panel at a time.
"""

from typing import Any

import numpy as np

from warpcluster.backends.cpu.jit import inlined, kernel
from warpcluster.backends.cpu.panels import fill_panel, load_doubles, load_wide, splat_wide
from warpcluster.backends.cpu.simd import (
    fma,
    get,
    lanes,
    less,
    load,
    minimum,
    put,
    reduce_add,
    select,
    splat,
    store,
)
from warpcluster.data.arrays import HostArray


@inlined
def _next_panel(
    X: HostArray, owners: HostArray, at: int, stop: int, panel: HostArray, starts: HostArray
) -> tuple[int, int, int]:
    """Fill the panel from place `at` on; return its run, its first sample and how many it has."""
    n, d = X.shape[1:]
    run = at // n
    sample = at - run * n
    count = min(len(starts), n - sample, stop - at)
    for lane in range(count):
        put(starts, lane, (get(owners, run) * n + sample + lane) * d)
    fill_panel(panel, X, starts, count, d, get(starts, 0) + count * d)
    return run, sample, count


@inlined
def _squared(panel: HostArray, width: int, points: HostArray, at: int, d: int) -> Any:
    """Return each lane's squared distance to the point at flat index `at`."""
    difference = load_wide(panel, 0) - splat_wide(panel, get(points, at))
    total = difference * difference
    for feature in range(1, d):
        difference = load_wide(panel, feature * width) - splat_wide(
            panel, get(points, at + feature)
        )
        total = fma(difference, difference, total)
    return total


@kernel
def nearest_directly(
    X: HostArray,
    owners: HostArray,
    centers: HostArray,
    first: int,
    stop: int,
    panel: HostArray,
    starts: HostArray,
    labels: HostArray,
    costs: HostArray,
) -> None:
    (k, d), width = centers.shape[1:], len(starts)
    while first < stop:
        run, _, count = _next_panel(X, owners, first, stop, panel, starts)
        best, label = splat_wide(panel, np.inf), splat_wide(panel, 0)
        for center in range(k):
            cost = _squared(panel, width, centers, (run * k + center) * d, d)
            label = select(less(cost, best), splat_wide(panel, center), label)
            best = minimum(cost, best)
        store(panel, 0, best)
        store(panel, width, label)
        for lane in range(count):
            put(costs, first + lane, get(panel, lane))
            put(labels, first + lane, np.int32(get(panel, width + lane)))
        first += count


@kernel
def point_costs(
    X: HostArray,
    owners: HostArray,
    points: HostArray,
    first: int,
    stop: int,
    panel: HostArray,
    starts: HostArray,
    costs: HostArray,
) -> None:
    (t, d), n, width = points.shape[1:], X.shape[1], len(starts)
    while first < stop:
        run, sample, count = _next_panel(X, owners, first, stop, panel, starts)
        for point in range(run * t, (run + 1) * t):
            cost = _squared(panel, width, points, point * d, d)
            if count == width:
                store(costs, point * n + sample, cost)
            else:
                store(panel, d * width, cost)
                for lane in range(count):
                    put(costs, point * n + sample + lane, get(panel, d * width + lane))
        first += count


@kernel
def segment_sums(
    X: HostArray,
    owners: HostArray,
    labels: HostArray,
    costs: HostArray,
    weights: HostArray,
    tile: int,
    first: int,
    sums: HostArray,
) -> None:
    """Add tile `first + t` to `sums[t]`, of shape (runs, k, d + 2). No weights means ones."""
    (n, d), (tiles, runs, k), W = X.shape[1:], sums.shape[:3], lanes(sums)
    for run in range(runs):
        base = get(owners, run) * n
        for t in range(tiles):
            for i in range((first + t) * tile, min(n, (first + t + 1) * tile)):
                weight = get(weights, base + i) if weights.size else 1.0
                at, x = ((t * runs + run) * k + get(labels, run * n + i)) * (d + 2), (base + i) * d
                end = at + d
                while at + W <= end:
                    store(sums, at, fma(splat(sums, weight), load_doubles(X, x), load(sums, at)))
                    at, x = at + W, x + W
                for rest in range(W - 1):  # a constant count, which is unrolled and not vectorised
                    if at + rest >= end:
                        break
                    put(sums, at + rest, get(sums, at + rest) + weight * get(X, x + rest))
                put(sums, end, get(sums, end) + weight)
                put(sums, end + 1, get(sums, end + 1) + weight * get(costs, run * n + i))


@kernel
def capped_sums(
    costs: HostArray,
    caps: HostArray,
    owners: HostArray,
    weights: HostArray,
    tile: int,
    first: int,
    stop: int,
    sums: HostArray,
) -> None:
    """Fill `sums`, (runs, t, tiles), for a range of the runs' tiles laid end to end."""
    (t, n), tiles, W = costs.shape[1:], sums.shape[2], lanes(sums)
    for place in range(first, stop):
        run, which = divmod(place, tiles)
        cap, base, end = run * n, get(owners, run) * n, min(n, (which + 1) * tile)
        for point in range(run * t, (run + 1) * t):
            i, vector = which * tile, splat(sums, 0)
            while i + W <= end:
                capped = minimum(load_doubles(costs, point * n + i), load_doubles(caps, cap + i))
                vector += capped * load(weights, base + i) if weights.size else capped
                i += W
            total = reduce_add(vector)
            while i < end:
                weight = get(weights, base + i) if weights.size else 1.0
                total += weight * min(get(costs, point * n + i), get(caps, cap + i))
                i += 1
            put(sums, point * tiles + which, total)
