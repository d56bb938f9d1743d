"""Checked data where the user left it, and how to turn a range of it into a block."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from warpcluster.backends.protocol import Backend
from warpcluster.data.arrays import (
    Array,
    HostArray,
    Indices,
    cast,
    reshape,
    take,
    to_host,
    working_dtype,
)
from warpcluster.data.checks import Extent
from warpcluster.data.dtw_options import DTWOptions
from warpcluster.data.series import Series, pack
from warpcluster.data.sphere import check_degrees
from warpcluster.data.vectors import check_directions, check_vectors, unit_rows


@dataclass(frozen=True)
class Profile:
    """The sizes and the range of a data set. A vector counts as a series of one step."""

    n: int
    steps: int
    longest: int
    channels: int
    dtype: np.dtype[Any]
    extent: Extent

    @classmethod
    def of(cls, X: Series) -> "Profile":
        return cls(len(X), int(X.offsets[-1]), X.longest, X.channels, X.dtype, X.extent)

    def join(self, other: "Profile") -> "Profile":
        """Return the profile of two data sets, of the same channels, together."""
        sizes = self.n + other.n, self.steps + other.steps, max(self.longest, other.longest)
        dtype = np.promote_types(self.dtype, other.dtype)
        return Profile(*sizes, self.channels, dtype, self.extent | other.extent)


@dataclass(frozen=True)
class _Source:
    profile: Profile

    def in_dtype(self, dtype: np.dtype[Any]) -> Self:
        return replace(self, profile=replace(self.profile, dtype=dtype))


@dataclass(frozen=True)
class VectorSource(_Source):
    #: Of shape (problems, n, d).
    values: Array
    normalise: bool = False

    @classmethod
    def read(cls, X: Any, name: str, *, cosine: bool) -> "VectorSource":
        array, extent = check_vectors(X, name, exact=False)
        n, d = array.shape
        profile = Profile(n, n, 1, d, working_dtype(array), extent)
        normalise = cosine and not check_directions(array, extent, name)
        return cls(profile, array[None, ...], normalise)

    @property
    def problems(self) -> int:
        return int(self.values.shape[0])

    def size(self, start: int, stop: int) -> int:
        """Return the bytes of a loaded range."""
        return (stop - start) * self.problems * self.profile.channels * self.profile.dtype.itemsize

    def raw(self, start: int, stop: int) -> Array:
        return self.values[:, start:stop, :]

    def convert(self, raw: Array, start: int, stop: int) -> Array:
        """Turn `raw(start, stop)`, once it is on the device, into a block's samples."""
        vectors = cast(raw, self.profile.dtype)
        return unit_rows(vectors) if self.normalise else vectors

    def take(self, backend: Backend, owners: Indices, indices: Indices) -> HostArray:
        if isinstance(self.values, np.ndarray):
            rows = self.values[owners, indices]
        else:
            flat = reshape(self.values, (-1, self.profile.channels))
            rows = take(flat, owners * self.profile.n + indices)
        return to_host(self.convert(backend.asarray(rows), 0, 0))


@dataclass(frozen=True)
class SeriesSource(_Source):
    series: Series
    options: DTWOptions
    problems = 1

    @classmethod
    def read(cls, X: Any, name: str, *, options: DTWOptions) -> "SeriesSource":
        series = pack(X, name)
        if options.latlon:
            check_degrees(series, name)
        return cls(Profile.of(series), series, options)

    @property
    def values(self) -> Array:
        return self.series.values

    def size(self, start: int, stop: int) -> int:
        steps = int(self.series.offsets[stop] - self.series.offsets[start])
        return steps * (self.profile.channels + self.options.latlon) * self.profile.dtype.itemsize

    def raw(self, start: int, stop: int) -> Array:
        return self.series[start:stop].values

    def convert(self, raw: Array, start: int, stop: int) -> Series:
        return self.options.encode(self.series[start:stop].with_values(raw), self.profile.dtype)

    def take(self, backend: Backend, owners: Indices, indices: Indices) -> HostArray:
        chosen = self.series[indices]
        return chosen.with_values(to_host(chosen.values).astype(self.profile.dtype)).unpack()


Source = VectorSource | SeriesSource
