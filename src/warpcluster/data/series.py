"""A ragged batch of multichannel series, and how users' input becomes one."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from operator import attrgetter
from typing import Any

import numpy as np

from warpcluster.data.arrays import (
    Array,
    HostArray,
    Indices,
    Origin,
    adopt,
    adopt_all,
    beside,
    concat,
    namespace,
    on_own_gpu,
    reshape,
    take,
    to_host,
    working_dtype,
)
from warpcluster.data.checks import Extent, first_nonfinite


def offsets_of(lengths: Indices | Sequence[int]) -> Indices:
    """Return where each of some runs starts when they are laid end to end, and their total."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, out=offsets[1:], dtype=np.int64)
    return offsets


def ranges(starts: Indices, lengths: Indices) -> Indices:
    """Return `arange(start, start + length)` for each start and length, end to end."""
    offsets = offsets_of(lengths)
    return np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], lengths)


def object_array(items: Sequence[Any]) -> HostArray:
    """Return a 1-D array of the items themselves, even if they are arrays of one shape."""
    return np.fromiter(items, object, len(items))


@dataclass(frozen=True, eq=False, repr=False)
class Series:
    """Series of any lengths, end to end: series i is `values[offsets[i] : offsets[i + 1]]`.

    `values` has shape (steps, channels) and lies on any device. `offsets` is int64 and stays on
    the host, so that work can be planned without waiting for a GPU.
    """

    values: Array
    offsets: Indices
    origin: Origin = field(default_factory=Origin)

    @classmethod
    def join(cls, arrays: Sequence[Array]) -> "Series":
        """Pack arrays of shape (length, channels), with no checks."""
        return cls(concat(list(arrays)), offsets_of([a.shape[0] for a in arrays]))

    @cached_property
    def lengths(self) -> Indices:
        return self.offsets[1:] - self.offsets[:-1]

    @cached_property
    def longest(self) -> int:
        return int(self.lengths.max())

    @property
    def mean_length(self) -> int:
        return int(self.offsets[-1]) // len(self)

    @cached_property
    def extent(self) -> Extent:
        return Extent.of(self.values)

    @cached_property
    def device_offsets(self) -> Array:
        """The offsets beside the values, uploaded once."""
        return beside(self.offsets, self.values)

    @property
    def channels(self) -> int:
        return int(self.values.shape[1])

    @property
    def dtype(self) -> np.dtype[Any]:
        """The precision that these series are computed in."""
        return working_dtype(self.values)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: Any) -> Any:
        """Return one series as an array, or a slice or an array of indices as a `Series`."""
        if isinstance(index, int | np.integer):
            index = range(len(self))[index]
            return self.values[int(self.offsets[index]) : int(self.offsets[index + 1]), :]
        if isinstance(index, slice) and index.step in (None, 1):
            start, stop, _ = index.indices(len(self))
            if stop - start == len(self):
                return self
            offsets = self.offsets[start : max(start, stop) + 1]
            values = self.values[int(offsets[0]) : int(offsets[-1]), :]
            return Series(values, offsets - offsets[0], self.origin)
        lengths = self.lengths[index]
        values = take(self.values, ranges(self.offsets[:-1][index], lengths))
        return Series(values, offsets_of(lengths), self.origin)

    def __iter__(self) -> Iterator[Array]:
        return (self[i] for i in range(len(self)))

    def __repr__(self) -> str:
        return (
            f"<Series: {len(self)} of {self.lengths.min()} to {self.longest} steps, "
            f"{self.channels} channel(s), {self.dtype}>"
        )

    def with_values(self, values: Array) -> "Series":
        """Return series of the same lengths that hold other values."""
        return self if values is self.values else Series(values, self.offsets, self.origin)

    def unpack(self) -> HostArray:
        """Return an object array of views, one for each series."""
        ends = pairwise(self.offsets.tolist())
        return object_array([self.values[start:stop, :] for start, stop in ends])

    def locate(self, step: int) -> tuple[int, int]:
        """Return the series that holds row `step` of `values`, and the position within it."""
        series = int(np.searchsorted(self.offsets, step, side="right")) - 1
        return series, step - int(self.offsets[series])


def pack(X: Any, name: str = "X") -> Series:
    """Check a data set and pack it."""
    if isinstance(X, Series):
        if not len(X):
            raise ValueError(f"{name} holds no series.")
        return X
    listed = isinstance(X, list | tuple) or getattr(getattr(X, "dtype", None), "kind", "") == "O"
    packed = _pack_list(list(X), name) if listed else _pack_array(X, name)
    if packed.values.shape[0] and not math.isfinite(packed.extent.peak):
        packed = _strip_padding(packed)
    if not packed.lengths.all():
        raise ValueError(f"Series {packed.lengths.argmin()} of {name} is empty.")
    if not math.isfinite(packed.extent.peak):
        step, channel, what = first_nonfinite(packed.values)
        series, position = packed.locate(step)
        raise ValueError(
            f"Series {series} of {name} has {what} at position {position}, channel "
            f"{channel}. Only trailing steps that are NaN in every channel are read as padding."
        )
    return packed


def pack_one(x: Any, name: str) -> Series:
    """Check and pack a single series, of shape (length,) or (length, channels)."""
    array = adopt(x, name)
    if array.ndim not in (1, 2):
        raise ValueError(
            f"{name} must be one series, of shape (length,) or (length, channels); got "
            f"{tuple(array.shape)}."
        )
    return replace(pack([array], name), origin=Origin.of(x)) if array is not x else pack([x], name)


def check_channels(found: int, name: str, expected: int, other: str) -> None:
    if found != expected:
        raise ValueError(f"{name} has {found} channel(s), but {other} has {expected}.")


def _pack_array(X: Any, name: str) -> Series:
    array = adopt(X, name)
    if array.ndim not in (2, 3) or 0 in array.shape:
        raise ValueError(
            f"{name} must have shape (n, length) or (n, length, channels) with no empty axis, "
            f"or be a list of series, even of one; got shape {tuple(array.shape)}."
        )
    n, length = array.shape[:2]
    values = reshape(array, (n * length, -1))
    return Series(values, np.arange(n + 1, dtype=np.int64) * length, Origin.of(X))


def _pack_list(items: list[Any], name: str) -> Series:
    if not items:
        raise ValueError(f"{name} holds no series.")
    arrays = adopt_all(items, name)
    ndims = set(map(attrgetter("ndim"), arrays))
    if not ndims <= {1, 2}:
        at = next(at for at, array in enumerate(arrays) if array.ndim not in (1, 2))
        raise ValueError(
            f"Series {at} of {name} must have shape (length,) or (length, channels); got "
            f"{tuple(arrays[at].shape)}. In a data set, even a single series goes in a list."
        )
    if len(ndims) > 1:
        arrays = [array if array.ndim == 2 else array[:, None] for array in arrays]
    try:
        values = arrays[0] if len(arrays) == 1 else concat(arrays)
    except (ValueError, RuntimeError, TypeError):
        for at, array in enumerate(arrays):
            check_channels(
                array.shape[-1], f"Series {at} of {name}", arrays[0].shape[-1], "series 0"
            )
        raise
    values = values if values.ndim == 2 else values[:, None]
    if not values.shape[1]:
        raise ValueError(f"The series of {name} have no channels.")
    # `len` takes half the time, but is not in the array API.
    lengths = map(len, arrays) if isinstance(values, np.ndarray) else (a.shape[0] for a in arrays)
    return Series(values, offsets_of(list(lengths)), Origin.of(items[0]))


@on_own_gpu
def _strip_padding(packed: Series) -> Series:
    xp, starts = namespace(packed.values), packed.offsets[:-1]
    real = np.flatnonzero(~to_host(xp.all(xp.isnan(packed.values), axis=1)))
    last_real = np.append(-1, real)[np.searchsorted(real, packed.offsets[1:])]
    lengths = np.maximum(last_real + 1 - starts, 0)
    values = xp.take(packed.values, beside(ranges(starts, lengths), packed.values), axis=0)
    return Series(values, offsets_of(lengths), packed.origin)
