"""Checks on precomputed distances: a square matrix, or its upper triangle in SciPy's order."""

import math
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from warpcluster.data.arrays import (
    Array,
    HostArray,
    adopt,
    cast,
    namespace,
    on_own_gpu,
    to_host,
    working_dtype,
)
from warpcluster.data.slicing import slices


def samples_in(matrix: Array) -> int:
    """Return the number of samples that a square or a condensed matrix is about."""
    size = int(matrix.shape[0])
    return size if matrix.ndim == 2 else (1 + math.isqrt(1 + 8 * size)) // 2


def check_matrix_shape(X: Any) -> Array:
    """Return `X` as a square or a condensed matrix, not yet converted."""
    matrix = adopt(X)
    shape = tuple(matrix.shape)
    n = samples_in(matrix) if shape else 0
    if 0 in shape or shape not in ((n, n), (n * (n - 1) // 2,)):
        raise ValueError(
            "Precomputed distances must have shape (n, n), or (n * (n - 1) / 2,) if condensed; got "
            f"{shape}. If X is one feature of n samples, pass X.reshape(-1, 1)."
        )
    return matrix


@on_own_gpu
def looks_like_distances(X: Array) -> bool:
    """Tell whether `X` is square and symmetric, with a zero diagonal."""
    if X.ndim != 2 or not X.shape[0] == X.shape[1] > 1:
        return False
    return not first_fault(namespace(X).abs(cast(X, working_dtype(X))))


def rounding_room(matrix: Array) -> tuple[float, float]:
    """Return a share and a floor: mirrored entries may differ by `share * lesser + floor`.

    Distances from matrix products, or from 1 - correlation, are symmetric only to rounding, and
    their error is in proportion to a typical distance even where they are near 0.
    """
    share, row = math.sqrt(np.finfo(working_dtype(matrix)).eps), to_host(matrix[0, 1:])
    row = np.sort(row[(row > 0) & (row < math.inf)])
    return share, share * float(row[(len(row) - 1) // 2]) if len(row) else 0.0


def greatest_distance(matrix: Array) -> float:
    """Return the bound on distances that leaves room to average them and sum them in float64."""
    return min(float(np.finfo(working_dtype(matrix)).max) / 4, 2.0**984)


@on_own_gpu
def first_fault(matrix: Array) -> str | None:
    """Say why a float matrix is not one of distances, if it is not."""
    if matrix.ndim == 1:
        return first_bad_entry(matrix)
    xp, n, (share, floor) = namespace(matrix), matrix.shape[0], rounding_room(matrix)
    for rows, cols in combinations_with_replacement(slices(n, _side(xp)), 2):
        upper, lower = matrix[rows, cols], matrix[cols, rows]
        if rows == cols:
            own = xp.eye(upper.shape[0], dtype=xp.bool, device=matrix.device)
            if not (zero := np.abs(to_host(upper[own])) <= floor).all():
                i = rows.start + int(zero.argmin())
                return f"X[{i}, {i}] is {float(matrix[i, i])}, but one's own distance must be 0."
            upper = lower = xp.where(own, 0.0, upper)
        for tile, corner in ((upper, (rows.start, cols.start)), (lower, (cols.start, rows.start))):
            if fault := _name_bad_entry(tile, corner):
                return fault
        skewed = xp.abs(upper - lower.T) > share * xp.minimum(upper, lower.T) + floor
        if xp.any(skewed):
            i, j = (np.argwhere(to_host(skewed))[0] + [rows.start, cols.start]).tolist()
            return (
                f"Precomputed distances must be symmetric, but X[{i}, {j}] is "
                f"{float(matrix[i, j])} and X[{j}, {i}] is {float(matrix[j, i])}."
            )
    return None


@on_own_gpu
def first_bad_entry(distances: Array) -> str | None:
    """Name the first of an array of distances that is negative, not finite or too large."""
    step = _side(namespace(distances)) ** 2 // math.prod(distances.shape[1:])
    for rows in slices(distances.shape[0], step):
        if fault := _name_bad_entry(distances[rows, ...], (rows.start, 0)):
            return fault
    return None


def _side(xp: Any) -> int:
    """The side of a tile: one that stays in the cache, or that is worth a wait for a device."""
    return 256 if xp is np else 4096


def _name_bad_entry(piece: Array, corner: tuple[int, int]) -> str | None:
    xp, bound = namespace(piece), greatest_distance(piece)
    if float(xp.min(piece)) >= 0 and float(xp.max(piece)) < bound:
        return None
    values: HostArray = to_host(piece)
    place = np.argwhere(~((values >= 0) & (values < bound)))[0]
    index, value = ", ".join(map(str, place + corner[: len(place)])), values[tuple(place)]
    if bound <= value < math.inf:
        return f"X[{index}] is {value:.3g}, which would overflow in a sum. Rescale the distances."
    what = "NaN" if np.isnan(value) else value
    return f"X[{index}] is {what}, but precomputed distances must be finite and not negative."
