"""Checks on a table of vectors."""

import math
from typing import Any

from warpcluster.data.arrays import FLOAT64, Array, adopt, cast, namespace, working_dtype
from warpcluster.data.checks import Extent, first_nonfinite


def check_vectors(X: Any, name: str = "X", first: int = 0) -> tuple[Array, Extent]:
    """Return `X` as a finite array of shape (n, d), not yet converted, and its extent.

    Messages count its rows from `first`.
    """
    array = adopt(X, name)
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
    extent = Extent.of(array)
    if not math.isfinite(extent.peak):
        row, column, what = first_nonfinite(array)
        raise ValueError(f"{name} has {what} in row {first + row}, column {column}.")
    return array, extent


def unit_rows(X: Array) -> Array:
    """Scale each vector along the last axis to length 1. Zero vectors stay zero."""
    xp, wide = namespace(X), cast(X, FLOAT64)
    norms = xp.sqrt(xp.vecdot(wide, wide))[..., None]
    return cast(wide / xp.where(norms > 0, norms, xp.ones_like(norms)), working_dtype(X))
