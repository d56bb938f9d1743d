"""Checks on a table of vectors."""

import math
from typing import Any

import numpy as np

from warpcluster.data.arrays import (
    Array,
    adopt,
    cast,
    namespace,
    on_own_gpu,
    to_host,
    working_dtype,
)
from warpcluster.data.checks import Extent, check_scale, first_nonfinite, safe_range
from warpcluster.data.series import Series

_CHUNK_VALUES = 1 << 20


def check_vectors(X: Any, name: str = "X", *, exact: bool = True) -> tuple[Array, Extent]:
    """Return `X` as a finite array of shape (n, d), not yet converted, and its extent.

    Unless it must be `exact`, the extent may be wider than the data.
    """
    if isinstance(X, Series) or (array := adopt(X, name)).ndim == 3:
        raise ValueError(f"{name} holds series, not vectors: use DTWKMeans, or metric='dtw'.")
    shape = tuple(array.shape)
    if len(shape) != 2:
        raise ValueError(
            f"{name} must have shape (n_samples, n_features); got {shape}. Reshape your data: "
            "one feature is .reshape(-1, 1), and one sample is .reshape(1, -1)."
        )
    if 0 in shape:
        what = "feature" if shape[0] else "sample"
        raise ValueError(
            f"{name} has 0 {what}(s) (shape={shape}) while a minimum of 1 is required."
        )
    extent = Extent.of(array) if exact else Extent.around(array)
    if not math.isfinite(extent.peak):
        row, column, what = first_nonfinite(array)
        raise ValueError(f"{name} has {what} in row {row}, column {column}.")
    return array, extent


def check_directions(X: Array, extent: Extent, name: str) -> bool:
    """Refuse vectors that have no direction, and tell whether all are of length 1 already."""
    dtype, (n, d), unit = working_dtype(X), X.shape, True
    check_scale(extent, dtype, d)
    step = max(1, _CHUNK_VALUES // d)
    for start in range(0, n, step):
        lengths = to_host(_lengths(cast(X[start : min(start + step, n), :], dtype)))
        if lengths.min() < safe_range(dtype, d)[0]:
            raise ValueError(
                f"Row {start + lengths.argmin()} of {name} is zero, or too near it for {dtype}, "
                "so it has no direction for metric='cosine'."
            )
        unit = unit and bool(_is_unit(lengths).all())
    return unit


def unit_rows(X: Array) -> Array:
    """Scale each vector along the last axis to length 1. Zero vectors stay zero.

    So do those that have length 1 to rounding: a set of unit vectors is then used with no copy.
    """
    xp, X = namespace(X), cast(X, working_dtype(X))
    lengths = _lengths(X)
    return (
        X / xp.where(_is_unit(lengths) | (lengths == 0), xp.ones_like(lengths), lengths)[..., None]
    )


@on_own_gpu
def _lengths(X: Array) -> Array:
    xp = namespace(X)
    # CuPy's vecdot is a batch of tiny matrix products, which is slow.
    return xp.sqrt(
        np.vecdot(*[np.ascontiguousarray(X)] * 2) if xp is np else xp.sum(X * X, axis=-1)
    )


def _is_unit(lengths: Array) -> Array:
    return abs(lengths - 1) <= 4 * float(np.finfo(working_dtype(lengths)).eps)
