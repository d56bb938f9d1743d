"""Nearest centres by dot products, for many features or many centres, with exact answers.

A product takes half the arithmetic of a direct difference, but it cancels. So it only shortlists:
whichever centres score within its rounding error of the best are compared directly.

Bounds spare most samples of clustered data even that. A sample keeps a floor under its distance
to every centre but its own (Hamerly, 2010), which holds against all but those that moved most; and
by the triangle inequality, only the neighbours of its own centre can be nearer. If either leaves
a few rivals, they alone are measured.

Each centre c is stored as m = c - mean, in blocks of [feature][4 centres], and scores
`|m|^2 + 2 mean.m - 2 x.m`, which differs from `|x - c|^2` by the same amount for every centre.
"""

import math
from typing import Any, NamedTuple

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


class Rivals(NamedTuple):
    """Which centres may have taken a sample from its own since the last call."""

    #: Whether each centre has moved at all.
    moved: HostArray
    #: Of shape (k + 1, few + 1): each centre's nearest others, then those that moved most.
    lists: HostArray
    #: No less than the moves of that last row.
    falls: HostArray
    #: No more than the distances between centres, (k, k); or empty, if that is too much work.
    gaps: HostArray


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


@inlined
def _try_rivals(
    X: HostArray,
    centers: HostArray,
    rivals: Rivals,
    error: float,
    i: int,
    label: int,
    cost: Any,
    floor: float,
) -> tuple[int, Any, float]:
    """Return sample i's label, cost and floor; the floor is negative if it has too many rivals."""
    (k, d), few = centers.shape, rivals.falls.shape[0] - 1
    reach = math.sqrt(cost) * (1 + error)
    # Going on until the floor has most of its margin left saves scoring the sample next time.
    enough = reach + max(0.0, 0.75 * (floor - reach))
    row, count = k, 0
    if floor - get(rivals.falls, few) > reach:
        while count < few and floor - get(rivals.falls, count) <= enough:
            count += 1
        lowest = floor - get(rivals.falls, count)
    elif (
        rivals.gaps.size
        and get(rivals.gaps, label * k + get(rivals.lists, label * (few + 1) + few)) > 2 * reach
    ):
        row = label
        while (
            get(rivals.gaps, label * k + get(rivals.lists, label * (few + 1) + count)) <= 2 * reach
        ):
            count += 1
        lowest = get(rivals.gaps, label * k + get(rivals.lists, label * (few + 1) + count)) - reach
    else:
        return label, cost, -1.0
    own = label
    for place in range(row * (few + 1), row * (few + 1) + count):
        rival = get(rivals.lists, place)
        bound = get(rivals.gaps, own * k + rival) - reach if rivals.gaps.size else 0.0
        if rival == own:
            continue
        if bound <= enough:
            other = _squared(X, i * d, centers, rival, d)
            if other < cost or (other == cost and rival < label):
                cost, other, label = other, cost, rival
            bound = math.sqrt(other) * (1 - error)
        lowest = min(lowest, bound)
    return label, cost, lowest


@kernel
def nearest_by_products(
    X: HostArray,
    centers: HostArray,
    factors: HostArray,
    constants: HostArray,
    lengths: tuple[float, float],
    rivals: Rivals,
    eps: float,
    panel: HostArray,
    scores: HostArray,
    starts: HostArray,
    waiting: HostArray,
    labels: HostArray,
    costs: HostArray,
    floors: HostArray,
) -> None:
    """Bring the `labels`, `costs` and `floors` of the samples `X`, (n, d), up to date."""
    (n, d), k, width = X.shape, len(centers), len(starts)
    longest, mean_length = lengths
    direct_error, product_error = (d + 8) * eps, 2 * (d + 4) * eps * longest
    i = 0
    while i < n:
        count = 0
        while i < n and count < width:
            label: Any = np.int64(get(labels, i))
            cost = get(costs, i)
            if get(rivals.moved, label):
                cost = _squared(X, i * d, centers, label, d)
            floor: Any = np.float64(get(floors, i))
            if len(rivals.falls) > 1:
                label, cost, floor = _try_rivals(
                    X, centers, rivals, direct_error, i, label, cost, floor
                )
                put(labels, i, label)
                unsure = floor < 0
            else:  # scoring is so quick that a branch would cost more than it saves
                floor -= get(rivals.falls, 0)
                unsure = floor * abs(floor) <= cost * (1 + 2 * direct_error)
            put(costs, i, cost)
            put(floors, i, floor * (1 - eps))
            put(waiting, count, i)
            put(starts, count, i * d)
            count, i = count + unsure, i + 1
        if not count:
            break
        fill_panel(panel, X, starts, count, d, i * d)
        _score(panel, width, d, factors, constants, scores)
        for lane in range(count):
            sample, label = get(waiting, lane), np.int64(get(panel, 2 * width + lane))
            best, second = np.float64(get(panel, lane)), get(panel, width + lane)
            cost = get(costs, sample)
            if label != get(labels, sample):
                cost = _squared(X, sample * d, centers, label, d)
            doubt = product_error * (3 * longest + 4 * mean_length + 2 * math.sqrt(cost))
            doubt += 2 * direct_error * cost
            floor = cost + (second - best) - doubt
            if second - best <= doubt:
                floor = max(0.0, cost - doubt)
                for center in range(k):
                    if get(scores, center * width + lane) - best <= doubt:
                        other = _squared(X, sample * d, centers, center, d)
                        if other < cost or (other == cost and center < label):
                            cost, label = other, center
            put(labels, sample, label)
            put(costs, sample, cost)
            put(floors, sample, math.sqrt(floor) * (1 - eps))
