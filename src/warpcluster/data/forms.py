"""The form that data came in, for functions that take tables and series alike."""

from itertools import pairwise
from typing import Any

import array_api_compat as compat
import numpy as np

from warpcluster.data.arrays import Array, Origin, adopt, beside, is_array, namespace, on_own_gpu
from warpcluster.data.series import Series, offsets_of, ranges


def is_listed(X: Any) -> bool:
    """Tell whether `X` lists series one by one. Nested lists that spell an array do not."""
    if isinstance(X, np.ndarray):
        return X.dtype == object and X.ndim == 1 and X.size > 0 and np.ndim(X[0]) > 0
    if not isinstance(X, list | tuple):
        return hasattr(X, "iloc") and X.ndim == 1 and is_listed(np.asarray(X))
    if not X or np.isscalar(X[0]):
        return False
    return not all(isinstance(row, list | tuple) and len(row) == len(X[0]) for row in X)


def count_axes(X: Any) -> int:
    """Return the number of axes of an array. A list of series counts as (n, length, channels)."""
    if isinstance(X, Series) or is_listed(X):
        return 3
    return len(X.shape) if hasattr(X, "shape") else adopt(X).ndim


def unpack_like(X: Any, packed: Series) -> Any:
    """Return `packed` in the form of `X`, which holds series of the same lengths.

    The result has the library, the device and the shapes of `X`, and its padding too.
    """
    if isinstance(X, Series):
        return X.with_values(beside(packed.values, X.values))
    if not is_listed(X):
        shape = tuple(X.shape if is_array(X) else np.shape(X))
        values = _pad(packed, np.full(shape[0], shape[1]))
        return Origin.of(X).restore(namespace(values).reshape(values, shape))
    shapes = [item.shape if hasattr(item, "shape") else np.shape(item) for item in X]
    lengths = np.array([shape[0] for shape in shapes])
    values = packed.origin.restore(_pad(packed, lengths))
    flat, spans = values[:, 0], pairwise(offsets_of(lengths).tolist())
    return [
        flat[start:stop] if len(shape) == 1 else values[start:stop, :]
        for shape, (start, stop) in zip(shapes, spans, strict=True)
    ]


@on_own_gpu
def _pad(packed: Series, lengths: Any) -> Array:
    """Return the values of `packed`, with NaN steps that bring each series up to its length."""
    values, offsets = packed.values, offsets_of(lengths)
    if offsets[-1] == values.shape[0]:
        return values
    xp, rows = namespace(values), np.full(offsets[-1], values.shape[0])
    rows[ranges(offsets[:-1], packed.lengths)] = np.arange(values.shape[0])
    gap = xp.full((1, packed.channels), xp.nan, dtype=values.dtype, device=compat.device(values))
    return xp.take(xp.concat([values, gap]), beside(rows, values), axis=0)
