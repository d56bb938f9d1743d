"""The two kinds of data that k-means takes: how each is read, sized up and given a geometry."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from warpcluster.algorithms.dba import AVERAGES, Averager
from warpcluster.algorithms.dtw_geometry import DTWGeometry
from warpcluster.algorithms.geometry import Geometry
from warpcluster.algorithms.seeding import trials_for
from warpcluster.algorithms.vector_geometry import VectorGeometry
from warpcluster.blocks.sources import Profile, SeriesSource, VectorSource
from warpcluster.data.arrays import HostArray, adopt, to_host
from warpcluster.data.checks import check_choice, check_scale
from warpcluster.data.dtw_options import DTWOptions, path_terms
from warpcluster.data.series import check_channels, object_array
from warpcluster.data.vectors import unit_rows


@dataclass(frozen=True)
class VectorSpace:
    metric: str = "euclidean"
    #: `n_init="auto"` makes as many restarts, from 1 to 10, as keep a step's work under this.
    RESTART_WORK: ClassVar[float] = 1e7

    def __post_init__(self) -> None:
        check_choice("metric", self.metric, ("euclidean", "cosine"), " (for DTW, use DTWKMeans)")

    def read(self, X: Any, name: str) -> VectorSource:
        return VectorSource.read(X, name, cosine=self.metric == "cosine")

    def read_centers(self, centers: Any, name: str, data: Profile) -> tuple[HostArray, Profile]:
        """Check centres that the user holds; return them, and their profile with the data's."""
        source = self.read(to_host(adopt(centers, name)), name)
        if (found := source.profile.channels) != data.channels:
            raise ValueError(f"X has {data.channels} features, but {name} has {found}.")
        return source.values[0], data.join(source.profile)

    def geometry(self, profile: Profile) -> VectorGeometry:
        check_scale(profile.extent, profile.dtype, profile.channels)
        return VectorGeometry(profile.dtype, self.metric == "cosine")

    def cast(self, centers: HostArray, geometry: Geometry, *, starting: bool) -> HostArray:
        """Return centres from `read_centers` as the geometry holds them."""
        centers = np.ascontiguousarray(centers, geometry.dtype)
        return unit_rows(centers) if starting and self.metric == "cosine" else centers

    def work(self, profile: Profile, k: int) -> float:
        """Return the differences that one assignment takes."""
        return float(profile.n) * k * profile.channels

    def values_per_sample(self, k: int) -> int:
        """Return how many temporary values one run needs for each sample of a block."""
        return trials_for(k) + 4


@dataclass(frozen=True)
class SeriesSpace:
    options: DTWOptions
    average: str
    max_iter: int
    tol: float
    length: int | None
    restart: bool = False
    RESTART_WORK: ClassVar[float] = 3e9

    def __post_init__(self) -> None:
        check_choice("average", self.average, AVERAGES)

    def read(self, X: Any, name: str) -> SeriesSource:
        return SeriesSource.read(X, name, options=self.options)

    def read_centers(self, centers: Any, name: str, data: Profile) -> tuple[HostArray, Profile]:
        source = self.read(centers, name)
        found = "X" if data.channels > 1 else "X (a single series must go in a list)"
        check_channels(data.channels, found, source.profile.channels, name)
        on_host = source.series.with_values(to_host(source.values))
        return on_host.unpack(), data.join(source.profile)

    def geometry(self, profile: Profile) -> DTWGeometry:
        terms = path_terms(max(profile.longest, self.length or 0), profile.channels)
        check_scale(profile.extent, profile.dtype, terms)
        # Centres follow the data's way of writing longitudes.
        west = 0 if self.options.latlon and profile.extent.high[1] > 180 else -180
        rules = self.average, self.max_iter, self.tol, self.length
        return DTWGeometry(Averager(self.options, profile.dtype, *rules, west), self.restart)

    def cast(self, centers: HostArray, geometry: Geometry, *, starting: bool) -> HostArray:
        centers = object_array([center.astype(geometry.dtype) for center in centers])
        return geometry.as_centers(centers) if starting else centers

    def work(self, profile: Profile, k: int) -> float:
        mean = profile.steps // profile.n
        return (
            float(profile.n) * k * self.options.cells(self.length or mean, mean) * profile.channels
        )

    def values_per_sample(self, k: int) -> int:
        return 7 * k + 16


Space = VectorSpace | SeriesSpace
