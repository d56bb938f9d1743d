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
def _add_square(x: Any, panel: HostArray, points: HostArray, at: int, total: Any) -> Any:
    difference = x - splat_wide(panel, get(points, at))
    return fma(difference, difference, total)


@inlined
def _squared(panel: HostArray, width: int, points: HostArray, at: int, d: int) -> Any:
    """Return each lane's squared distance to the point at flat index `at`."""
    total = splat_wide(panel, 0)
    for feature in range(d):
        total = _add_square(load_wide(panel, feature * width), panel, points, at + feature, total)
    return total


@inlined
def _squared_by_four(panel: HostArray, width: int, points: HostArray, at: int, d: int) -> Any:
    """As `_squared`, for four points in a row. They share each load of a panel too large for L1."""
    a = b = c = e = splat_wide(panel, 0)
    for feature in range(d):
        x = load_wide(panel, feature * width)
        a = _add_square(x, panel, points, at + feature, a)
        b = _add_square(x, panel, points, at + d + feature, b)
        c = _add_square(x, panel, points, at + 2 * d + feature, c)
        e = _add_square(x, panel, points, at + 3 * d + feature, e)
    return a, b, c, e


@inlined
def _put_first(costs: HostArray, at: int, cost: Any, count: int, spare: HostArray) -> None:
    if count == len(spare):
        store(costs, at, cost)
    else:
        store(spare, 0, cost)
        for lane in range(count):
            put(costs, at + lane, get(spare, lane))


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
    spare = panel[d * width : (d + 1) * width]
    while first < stop:
        run, sample, count = _next_panel(X, owners, first, stop, panel, starts)
        rest = (run + 1) * t - t % 4
        for point in range(run * t, rest, 4):
            four = _squared_by_four(panel, width, points, point * d, d)
            _put_first(costs, point * n + sample, four[0], count, spare)
            _put_first(costs, (point + 1) * n + sample, four[1], count, spare)
            _put_first(costs, (point + 2) * n + sample, four[2], count, spare)
            _put_first(costs, (point + 3) * n + sample, four[3], count, spare)
        for point in range(rest, (run + 1) * t):
            cost = _squared(panel, width, points, point * d, d)
            _put_first(costs, point * n + sample, cost, count, spare)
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
