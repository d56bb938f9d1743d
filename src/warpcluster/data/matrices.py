"""Checks on precomputed distances: a square matrix, or its upper triangle in SciPy's order."""

import math
from collections.abc import Iterator
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from warpcluster.data.arrays import Array, adopt, cast, namespace, to_host, working_dtype


def samples_in(matrix: Array) -> int:
    """Return the number of samples that a square or a condensed matrix is about."""
    size = int(matrix.shape[0])
    return size if matrix.ndim == 2 else (1 + math.isqrt(1 + 8 * size)) // 2


def check_distances(X: Any) -> Array:
    """Return `X` as a square or a condensed matrix of distances, not yet converted."""
    matrix = adopt(X)
    shape = tuple(matrix.shape)
    n = samples_in(matrix) if shape else 0
    if 0 in shape or shape not in ((n, n), (n * (n - 1) // 2,)):
        raise ValueError(
            "Precomputed distances must have shape (n, n), or (n * (n - 1) / 2,) if condensed; got "
            f"{shape}. If X is one feature of n samples, pass X.reshape(-1, 1)."
        )
    if matrix.ndim == 1:
        check_entries(matrix)
    elif fault := _first_fault(matrix):
        raise ValueError(fault)
    return matrix


def check_entries(distances: Array) -> None:
    """Refuse an array of distances with one that is negative or not finite."""
    xp = namespace(distances)
    step = max(1, _side(xp) ** 2 // math.prod(distances.shape[1:]))
    for start in range(0, distances.shape[0], step):
        piece = distances[start : min(start + step, distances.shape[0]), ...]
        piece = cast(piece, working_dtype(piece))
        if not (xp.min(piece) >= 0 and xp.max(piece) < math.inf):
            raise ValueError(_name_bad_entry(to_host(piece), start, 0))


def looks_like_distances(X: Array) -> bool:
    """Tell whether `X` is square and symmetric, with a zero diagonal."""
    if X.ndim != 2 or not X.shape[0] == X.shape[1] > 1:
        return False
    return not _first_fault(namespace(X).abs(cast(X, working_dtype(X))))


def _side(xp: Any) -> int:
    """The side of a tile: one that stays in the cache, or that is worth a wait for a device."""
    return 256 if xp is np else 8192


def _mirrored_tiles(matrix: Array) -> Iterator[tuple[int, int, Array, Array]]:
    n, side, dtype = matrix.shape[0], _side(namespace(matrix)), working_dtype(matrix)
    for top, left in combinations_with_replacement(range(0, n, side), 2):
        rows, cols = slice(top, min(top + side, n)), slice(left, min(left + side, n))
        yield top, left, cast(matrix[rows, cols], dtype), cast(matrix[cols, rows], dtype)


def _first_fault(matrix: Array) -> str | None:
    """Say why a square matrix is not one of distances, if it is not."""
    xp = namespace(matrix)
    # Distances from matrix products, or from 1 - correlation, are symmetric only to rounding.
    slack = math.sqrt(np.finfo(working_dtype(matrix)).eps)
    for top, left, upper, lower in _mirrored_tiles(matrix):
        sound = xp.all(upper == lower.T) and xp.min(upper) >= 0 and xp.max(upper) < math.inf
        if sound and not (
            top == left and xp.any(xp.reshape(upper, (-1,))[:: upper.shape[0] + 1] != 0)
        ):
            continue
        upper, lower = to_host(upper), to_host(lower)
        room = slack * np.abs(upper).max(initial=0, where=np.isfinite(upper))
        if top == left:
            own = np.diagonal(upper)
            if (wrong := np.flatnonzero(~(np.abs(own) <= room))).size:
                i = top + wrong[0]
                return f"X[{i}, {i}] is {own[wrong[0]]}, but a distance to oneself must be 0."
            upper = lower = upper - np.diag(own)
        if fault := _name_bad_entry(upper, top, left) or _name_bad_entry(lower, left, top):
            return fault
        if (gaps := np.abs(upper - lower.T)).max() > room:
            i, j = np.unravel_index(gaps.argmax(), gaps.shape)
            return (
                f"Precomputed distances must be symmetric, but X[{top + i}, {left + j}] is "
                f"{upper[i, j]} and X[{left + j}, {top + i}] is {lower[j, i]}."
            )
    return None


def _name_bad_entry(piece: Any, top: int, left: int) -> str | None:
    if piece.min() >= 0 and piece.max() < math.inf:
        return None
    place = np.argwhere(~((piece >= 0) & (piece < math.inf)))[0]
    index = ", ".join(str(at + start) for at, start in zip(place, (top, left), strict=False))
    value = piece[tuple(place)]
    what = "NaN" if np.isnan(value) else value
    return f"X[{index}] is {what}, but precomputed distances must be finite and not negative."
