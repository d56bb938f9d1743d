"""Checks on options, weights and the range of values, with the messages that users see."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property, lru_cache
from numbers import Integral, Real
from typing import Any

import numpy as np

from warpcluster.data.arrays import (
    Array,
    HostArray,
    adopt,
    cast,
    is_array,
    is_dask,
    namespace,
    on_own_gpu,
    to_host,
    working_dtype,
)

_CHUNK_VALUES, _FOLD_VALUES = 1 << 17, 1 << 10


def check_choice(name: str, value: Any, choices: Collection[str], besides: str = "") -> str:
    if not isinstance(value, str) or value not in choices:
        listed = ", ".join(map(repr, choices))
        raise ValueError(f"{name} must be one of {listed}{besides}; got {value!r}.")
    return value


def check_integer(name: str, value: Any, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be an integer of at least {least}; got {value!r}.")
    return int(value)


def check_flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False; got {value!r}.")
    return bool(value)


def check_nonnegative(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise ValueError(f"{name} must be a finite number of at least 0; got {value!r}.")
    return float(value)


def check_n_clusters(n_clusters: Any, n_samples: int) -> int:
    k = check_integer("n_clusters", n_clusters)
    if k > n_samples:
        raise ValueError(
            f"n_clusters={k} is more than the number of samples, n_samples={n_samples}."
        )
    return k


def check_weights(sample_weight: Any, n_samples: int) -> HostArray | None:
    """Return the weights as float64 on the host, or None if there are none."""
    if sample_weight is None:
        return None
    sample_weight = sample_weight.compute() if is_dask(sample_weight) else sample_weight
    weights = np.array(to_host(adopt(sample_weight, "sample_weight")), dtype=np.float64)
    if weights.shape != (n_samples,):
        raise ValueError(
            f"sample_weight has shape {weights.shape}, but there are {n_samples} samples."
        )
    bad = np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))
    if bad.size:
        raise ValueError(
            f"sample_weight[{bad[0]}] is {weights[bad[0]]}; weights must be finite, not negative."
        )
    if not weights.any():
        raise ValueError("Every sample_weight is zero; at least one must be positive.")
    return weights


def rescale_weights(weights: HostArray | None) -> tuple[HostArray | None, HostArray]:
    """Return weights whose products with data neither overflow nor vanish, and their unit.

    The unit is a power of two for each row of `weights`, so the scaling is exact. A weight under
    1e-60 of the greatest is raised to that, where it still counts for nothing beside it.
    """
    if weights is None:
        return None, np.ones(())
    units = np.ldexp(1.0, np.frexp(weights.max(axis=-1))[1] - 1)
    return np.maximum(weights / units[..., None], 2.0**-200) * (weights > 0), units


def check_output(out: Any, shape: tuple[int, ...], extent: "Extent", terms: int) -> Array:
    """Check `out` for sums of `terms` differences, and return a flat view to write through."""
    xp = namespace(out) if is_array(out) and not is_dask(out) else None
    if xp is None or out.dtype not in (xp.float32, xp.float64) or tuple(out.shape) != shape:
        found = f"{out.dtype} of shape {tuple(out.shape)}" if xp else type(out).__name__
        raise ValueError(f"out must be a float32 or float64 array of shape {shape}; got {found}.")
    info = np.finfo(working_dtype(out))
    if extent.spread * terms > float(info.max) or 0 < extent.spread < float(info.tiny):
        raise ValueError(
            f"Distances among values that differ by {extent.spread:.3g} do not fit out's "
            f"{info.dtype}. Rescale the data, or make out float64."
        )
    view = adopt(out, "out")
    flags = getattr(view, "flags", None)
    if not (getattr(flags, "c_contiguous", True) and getattr(flags, "writeable", True)):
        raise ValueError("out must be writable and C-contiguous.")
    return namespace(view).reshape(view, (-1,))


def check_random_state(random_state: Any) -> np.random.Generator:
    """Return a host generator, so that a seed means the same on every device."""
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31, size=4)
    try:
        return np.random.default_rng(random_state)
    except (TypeError, ValueError):
        raise ValueError(
            "random_state must be None, an integer of at least 0 or a NumPy generator; "
            f"got {random_state!r}."
        ) from None


@dataclass(frozen=True)
class Extent:
    """The least and the greatest value of each column. A NaN in a column shows in both."""

    low: HostArray
    high: HostArray

    @classmethod
    @on_own_gpu
    def of(cls, values: Array) -> "Extent":
        """Measure `values`, of shape (rows, columns), in pieces that stay in the cache."""
        xp, (rows, columns), dtype = namespace(values), values.shape, working_dtype(values)
        if xp is np and rows * columns <= _FOLD_VALUES:
            low, high = np.minimum.reduce(values), np.maximum.reduce(values)
            return cls(low.astype(np.float64), high.astype(np.float64))
        # Reducing a few long columns is slow, so many rows are folded side by side first.
        fold = max(1, _FOLD_VALUES // columns)
        step = max(1, _CHUNK_VALUES // (columns * fold)) * fold if xp is np else rows
        whole = rows - rows % fold
        ends: list[Array] = []
        for start in range(0, whole, step):
            piece = cast(values[start : min(start + step, whole), :], dtype)
            piece = xp.reshape(piece, (-1, columns * fold))
            low, high = xp.min(piece, axis=0), xp.max(piece, axis=0)
            ends = [xp.minimum(low, ends[0]), xp.maximum(high, ends[1])] if ends else [low, high]
        if whole < rows:
            ends.append(cast(values[whole:, :], dtype))
        extremes = np.vstack([to_host(end).reshape(-1, columns) for end in ends], dtype=np.float64)
        return cls(extremes.min(axis=0), extremes.max(axis=0))

    @classmethod
    def around(cls, values: Array) -> "Extent":
        """Return bounds that are enough for `check_scale`, at a third of the cost of `of`.

        If the first rows differ plainly, all columns get the bounds of the whole table.
        """
        rows, columns = values.shape
        step = max(2, _CHUNK_VALUES // 2 // columns)
        if rows <= 2 * step or not isinstance(values, np.ndarray):
            return cls.of(values)
        with np.errstate(invalid="ignore", over="ignore"):
            if not cls.of(values[:step]).spread > 1e-9:
                return cls.of(values)
        pieces = (values[start : start + step] for start in range(0, rows, step))
        ends = np.array([(piece.min(), piece.max()) for piece in pieces], np.float64)
        return cls(np.full(columns, ends.min()), np.full(columns, ends.max()))

    @property
    def spread(self) -> float:
        return float((self.high - self.low).max())

    @cached_property
    def peak(self) -> float:
        """The greatest magnitude: infinite or NaN if any value is."""
        return float(np.maximum(-self.low, self.high).max())

    def __or__(self, other: "Extent") -> "Extent":
        return Extent(np.minimum(self.low, other.low), np.maximum(self.high, other.high))


@lru_cache(maxsize=64)
def safe_range(dtype: np.dtype[Any], terms: int) -> tuple[float, float]:
    """Return the least spread and the greatest magnitude that a sum of `terms` squares allows."""
    info = np.finfo(dtype)
    # The margin of 2**40 in float64 leaves room for sums over samples, which are float64 too.
    ceiling = min(float(info.max), 2.0**984)
    return math.sqrt(float(info.tiny) / float(info.eps)), math.sqrt(ceiling / (16 * terms))


def check_scale(extent: Extent, dtype: np.dtype[Any], terms: int) -> None:
    """Refuse data whose sums of `terms` squared differences would overflow, or all vanish."""
    least, most = safe_range(dtype, terms)
    advice = "Rescale the data" + (", or convert it to float64." if dtype.itemsize < 8 else ".")
    if extent.peak > most:
        raise ValueError(
            f"Values as large as {extent.peak:.3g} overflow {dtype} when squared. {advice}"
        )
    if 0 < (spread := extent.spread) < least:
        raise ValueError(
            f"The values differ by at most {spread:.3g}, which vanishes in {dtype} when squared. "
            + advice
        )


def first_nonfinite(values: Array) -> tuple[int, int, str]:
    """Return the row, the column and the name of the first NaN or infinity in `values`."""
    step = max(1, _CHUNK_VALUES // values.shape[1])
    for start in range(0, values.shape[0], step):
        piece = to_host(values[start : min(start + step, values.shape[0]), :])
        bad = np.argwhere(~np.isfinite(piece))
        if bad.size:
            row, column = map(int, bad[0])
            return start + row, column, "NaN" if np.isnan(piece[row, column]) else "infinity"
    raise ValueError("The values are too large for float64. Rescale the data.")
