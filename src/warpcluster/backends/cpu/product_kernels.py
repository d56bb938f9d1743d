"""Nearest centres by dot products, for many features or many centres, with exact answers.

A product takes half the arithmetic of a direct difference, but it cancels. So it only shortlists:
whichever centres score within its rounding error of the best are compared directly. Before that,
Hamerly's bound spares a sample whose own centre is nearer than any other can have come.

Each centre c is stored as m = c - mean, in blocks of [feature][4 centres], and scores
`|m|^2 + 2 mean.m - 2 x.m`, which differs from `|x - c|^2` by the same amount for every centre.
"""

import math
from typing import Any

import numpy as np

from warpcluster.backends.cpu.jit import inlined, inner, kernel
from warpcluster.backends.cpu.panels import fill_panel, load_first, load_wide, splat_wide
from warpcluster.backends.cpu.simd import (
    fma,
    get,
    lanes,
    less,
    load,
    maximum,
    minimum,
    put,
    reduce_add,
    select,
    splat,
    store,
)
from warpcluster.data.arrays import HostArray

BLOCK = 4


@inlined
def _squared(x: HostArray, at: int, centers: HostArray, center: int, d: int) -> Any:
    W, feature = lanes(x), 0
    even = odd = splat(x, 0)
    while feature + 2 * W <= d:
        a = load(x, at + feature) - load(centers, center * d + feature)
        b = load(x, at + feature + W) - load(centers, center * d + feature + W)
        even, odd, feature = fma(a, a, even), fma(b, b, odd), feature + 2 * W
    while feature < d:
        rest = d - feature
        a = load_first(x, at + feature, rest) - load_first(centers, center * d + feature, rest)
        even, feature = fma(a, a, even), feature + W
    return reduce_add(even + odd)


@kernel
def prepare(
    centers: HostArray, mean: HostArray, factors: HostArray, constants: HostArray
) -> tuple[float, float]:
    """Lay one run's centres out for scoring; return the longest m, and the mean's length."""
    k, d = centers.shape
    longest = length = 0.0
    for feature in range(d):
        length += mean[feature] ** 2
    for center in range(k):
        at, square, cross = center // BLOCK * BLOCK * d + center % BLOCK, 0.0, 0.0
        for feature in range(d):
            m = get(centers, center * d + feature) - get(mean, feature)
            put(factors, at + feature * BLOCK, -2 * m)
            square, cross = square + m * m, cross + m * get(mean, feature)
        put(constants, center, square + 2 * cross)
        longest = max(longest, square)
    return math.sqrt(longest), math.sqrt(length)


@inlined
def _rank(scores: HostArray, at: int, score: Any, center: int, ranks: Any) -> Any:
    best, second, label = ranks
    store(scores, at, score)
    label = select(less(score, best), splat_wide(scores, center), label)
    return minimum(score, best), minimum(maximum(score, best), second), label


@inner
def _score(
    panel: HostArray,
    width: int,
    d: int,
    factors: HostArray,
    constants: HostArray,
    scores: HostArray,
) -> None:
    """Fill `scores[centre][lane]`, and leave each lane's best, second and label in the panel."""
    ranks = splat_wide(panel, np.inf), splat_wide(panel, np.inf), splat_wide(panel, 0)
    for c in range(0, len(constants), BLOCK):
        s0, s1 = splat_wide(panel, get(constants, c)), splat_wide(panel, get(constants, c + 1))
        s2, s3 = splat_wide(panel, get(constants, c + 2)), splat_wide(panel, get(constants, c + 3))
        for feature in range(d):
            x, at = load_wide(panel, feature * width), c * d + feature * BLOCK
            s0 = fma(x, splat_wide(panel, get(factors, at)), s0)
            s1 = fma(x, splat_wide(panel, get(factors, at + 1)), s1)
            s2 = fma(x, splat_wide(panel, get(factors, at + 2)), s2)
            s3 = fma(x, splat_wide(panel, get(factors, at + 3)), s3)
        ranks = _rank(scores, c * width, s0, c, ranks)
        ranks = _rank(scores, (c + 1) * width, s1, c + 1, ranks)
        ranks = _rank(scores, (c + 2) * width, s2, c + 2, ranks)
        ranks = _rank(scores, (c + 3) * width, s3, c + 3, ranks)
    store(panel, 0, ranks[0])
    store(panel, width, ranks[1])
    store(panel, 2 * width, ranks[2])


@kernel
def nearest_by_products(
    X: HostArray,
    centers: HostArray,
    factors: HostArray,
    constants: HostArray,
    lengths: tuple[float, float],
    approach: HostArray,
    eps: float,
    panel: HostArray,
    scores: HostArray,
    starts: HostArray,
    waiting: HostArray,
    labels: HostArray,
    floors: HostArray,
    costs: HostArray,
) -> None:
    """Bring `labels` and `floors` of the samples `X`, (n, d), up to date, and fill `costs`.

    `floors[i]` was no more than the distance from sample i to any centre but `labels[i]`, and no
    centre but c has since moved farther than `approach[c]`.
    """
    (n, d), k, width = X.shape, len(centers), len(starts)
    longest, mean_length = lengths
    direct_error, product_error = (d + 8) * eps, 2 * (d + 4) * eps * longest
    i = 0
    while i < n:
        count = 0
        while i < n and count < width:
            label = get(labels, i)
            cost = _squared(X, i * d, centers, label, d)
            floor = max(0.0, (get(floors, i) - get(approach, label)) * (1 - eps))
            put(costs, i, cost)
            put(floors, i, floor)
            put(waiting, count, i)
            put(starts, count, i * d)
            count += cost * (1 + 2 * direct_error) >= floor * floor
            i += 1
        if not count:
            break
        fill_panel(panel, X, starts, count, d)
        _score(panel, width, d, factors, constants, scores)
        for lane in range(count):
            sample, label = get(waiting, lane), np.int32(get(panel, 2 * width + lane))
            best, second = np.float64(get(panel, lane)), get(panel, width + lane)
            cost = get(costs, sample)
            if label != get(labels, sample):
                cost = _squared(X, sample * d, centers, label, d)
            doubt = product_error * (3 * longest + 4 * mean_length + 2 * math.sqrt(cost))
            doubt += 2 * direct_error * cost
            floor = cost + (second - best) - doubt
            if second - best <= doubt:
                floor = 0.0
                for center in range(k):
                    if get(scores, center * width + lane) - best <= doubt:
                        other = _squared(X, sample * d, centers, center, d)
                        if other < cost or (other == cost and center < label):
                            cost, label = other, np.int32(center)
            put(labels, sample, label)
            put(costs, sample, cost)
            put(floors, sample, math.sqrt(floor) * (1 - eps))
