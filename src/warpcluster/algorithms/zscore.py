"""Standardising the columns of a matrix, and with that the channels of series."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import array_api_compat as compat
import numpy as np

from warpcluster.data.arrays import FLOAT64, Array, beside, cast, namespace, working_dtype
from warpcluster.data.series import Series

#: On the host, values go through in pieces that stay in the cache; elsewhere, in few launches.
_HOST_PIECE, _DEVICE_PIECE = 1 << 16, 1 << 24
#: Arithmetic along short rows is slow, so rows are laid side by side up to about this width.
_WIDTH = 512


class Scaling(NamedTuple):
    """How to standardise each column: three float64 arrays of shape (columns,)."""

    mean: Array
    #: What rounding took from `mean`. It matters where the offset dwarfs the spread.
    mean_residual: Array
    #: The population's standard deviation, or 1 for a constant column.
    scale: Array


def measure(values: Array, low: Array, high: Array) -> Scaling:
    """Return the scaling of `values`, of shape (rows, columns), given each column's range."""
    xp, (rows, columns) = namespace(values), values.shape
    # Measured from the least value, in units of the range, no offset cancels and no square
    # overflows or vanishes. A constant column is exactly 0.
    low = cast(beside(low, values), FLOAT64)
    unit = cast(beside(high, values), FLOAT64) - low
    unit = xp.where(unit > 0, unit, xp.ones_like(unit))
    counts, means, squares = [], [], []
    for _, piece in _map_pieces(_in_units, values, (low, unit)):
        mean = xp.sum(piece, axis=0) / piece.shape[0]
        piece -= mean
        piece *= piece
        means.append(xp.reshape(mean, (-1, columns)))
        squares.append(xp.reshape(xp.sum(piece, axis=0), (-1, columns)))
        counts += [float(piece.shape[0])] * means[-1].shape[0]
    mean, square = means[0][0, :], squares[0][0, :]
    if len(counts) > 1:  # the squares within groups of rows, and those between the groups
        count, groups = beside(np.array(counts)[:, None], values), xp.concat(means)
        mean = xp.sum(count * groups, axis=0) / rows
        square = xp.sum(xp.concat(squares) + count * (groups - mean) ** 2, axis=0)
    shift, deviation = mean * unit, xp.sqrt(square / rows) * unit
    mean = low + shift
    return Scaling(mean, shift - (mean - low), xp.where(deviation > 0, deviation, unit))


def standardize(values: Array, scaling: Scaling) -> Array:
    """Apply a scaling to `values`, of shape (rows, columns), keeping their precision."""
    return _transform(_forward, values, scaling)


def unstandardize(values: Array, scaling: Scaling) -> Array:
    """Undo `standardize`."""
    return _transform(_backward, values, scaling)


def standardize_each(X: Series) -> Series:
    """Standardise each channel of each series by itself."""
    if np.any(X.lengths[1:] < X.lengths[:-1]):
        order = np.argsort(X.lengths, kind="stable")
        return X.with_values(standardize_each(X[order])[np.argsort(order)].values)
    xp, out = namespace(X.values), _empty_like(X.values)
    for start, stop in pairwise([0, *(np.flatnonzero(np.diff(X.lengths)) + 1).tolist(), len(X)]):
        length = int(X.lengths[start])
        count = max(1, _piece_size(out) // (length * X.channels))
        for at in range(start, stop, count):
            steps = slice(int(X.offsets[at]), int(X.offsets[min(at + count, stop)]))
            # Series of one length are the columns of a matrix, once time is their first axis.
            block = xp.reshape(cast(X.values[steps, :], X.dtype), (-1, length, X.channels))
            columns = xp.reshape(xp.permute_dims(block, (1, 0, 2)), (length, -1))
            scaling = measure(columns, xp.min(columns, axis=0), xp.max(columns, axis=0))
            block = xp.reshape(standardize(columns, scaling), (length, -1, X.channels))
            out[steps, :] = xp.reshape(xp.permute_dims(block, (1, 0, 2)), (-1, X.channels))
    return X.with_values(out)


def _in_units(x: Array, low: Array, unit: Array) -> Array:
    x = x - low
    x /= unit
    return x


def _forward(x: Array, mean: Array, residual: Array, scale: Array) -> Array:
    z = x - mean
    z -= residual
    z /= scale
    return z


def _backward(z: Array, mean: Array, residual: Array, scale: Array) -> Array:
    return z * scale + residual + mean


def _transform(term: Callable[..., Array], values: Array, scaling: Scaling) -> Array:
    xp, out = namespace(values), _empty_like(values)
    for rows, piece in _map_pieces(term, values, scaling):
        out[rows, :] = xp.reshape(cast(piece, working_dtype(out)), (-1, values.shape[1]))
    return out


def _map_pieces(
    term: Callable[..., Array], values: Array, vectors: tuple[Array, ...]
) -> Iterator[tuple[slice, Array]]:
    """Yield runs of rows with their `term(rows, *vectors)`, in float64 and several side by side."""
    xp, (rows, columns) = namespace(values), values.shape
    fold = max(1, _WIDTH // columns) if rows > 8 * _WIDTH else 1
    whole, step = rows - rows % fold, fold * max(16, _piece_size(values) // (fold * columns))
    tiled = [xp.tile(vector, (fold,)) for vector in vectors] if fold > 1 else vectors
    for start in range(0, whole, step):
        some = slice(start, min(start + step, whole))
        piece = xp.reshape(cast(values[some, :], FLOAT64), (-1, fold * columns))
        yield some, term(piece, *tiled)
    if whole < rows:
        yield slice(whole, rows), term(cast(values[whole:, :], FLOAT64), *vectors)


def _piece_size(values: Array) -> int:
    return _HOST_PIECE if isinstance(values, np.ndarray) else _DEVICE_PIECE


def _empty_like(values: Array) -> Array:
    xp = namespace(values)
    dtype = getattr(xp, working_dtype(values).name)
    return xp.empty(values.shape, dtype=dtype, device=compat.device(values))
