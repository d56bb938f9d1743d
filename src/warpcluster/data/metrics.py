"""The metrics of linkage, k-medoids and the silhouette, and the checks on each one's input."""

import math
from dataclasses import dataclass
from operator import length_hint
from typing import Any

from warpcluster.data.arrays import Array, adopt, cast, working_dtype
from warpcluster.data.checks import check_choice, check_scale
from warpcluster.data.dtw_options import DTWOptions
from warpcluster.data.matrices import check_matrix_shape, looks_like_distances, samples_in
from warpcluster.data.series import Series, pack
from warpcluster.data.vectors import check_directions, check_vectors, unit_rows

METRICS = ("euclidean", "sqeuclidean", "manhattan", "cosine", "dtw", "precomputed")
_NO_DTW_OPTIONS = DTWOptions()


@dataclass(frozen=True)
class Checked:
    """A checked input, not yet moved or converted: vectors, `Series` or distances.

    Of distances, only the shape is checked so far: their entries are read on the device.
    """

    data: Any
    n: int
    dtype: Any
    features: int = 1

    @property
    def array(self) -> Array:
        return self.data.values if isinstance(self.data, Series) else self.data

    @property
    def pair_work(self) -> float:
        """The rough count of differences that one distance takes."""
        if isinstance(self.data, Series):
            return (self.array.shape[0] / self.n) ** 2 * self.data.channels
        return self.features


@dataclass(frozen=True)
class Metric:
    name: str
    dtw: DTWOptions = _NO_DTW_OPTIONS

    def __post_init__(self) -> None:
        check_choice("metric", self.name, METRICS)
        if self.name != "dtw" and self.dtw != _NO_DTW_OPTIONS:
            raise ValueError(
                f"window, cost and latlon apply to metric='dtw' only; got metric={self.name!r}."
            )

    def check(self, X: Any) -> Checked:
        if self.name == "dtw":
            series = pack(X)
            return Checked(series, len(series), self.dtw.check(X=series))
        _refuse_series(X)
        if self.name == "precomputed":
            matrix = check_matrix_shape(X)
            return Checked(matrix, samples_in(matrix), working_dtype(matrix))
        vectors, extent = check_vectors(X)
        (n, d), dtype = vectors.shape, working_dtype(vectors)
        if self.name == "cosine":
            check_directions(vectors, extent, "X")
        else:
            check_scale(extent, dtype, d)
        return Checked(vectors, n, dtype, d)

    def trust(self, X: Any) -> Checked:
        """Describe vectors or series that were checked before, such as a model's own."""
        data = pack(X) if self.name == "dtw" else adopt(X)
        if isinstance(data, Series):
            return Checked(data, len(data), data.dtype)
        return Checked(data, data.shape[0], working_dtype(data), data.shape[1])

    @property
    def kernel(self) -> str:
        """The metric that the primitives take between vectors from `encode`."""
        return "sqeuclidean" if self.name == "cosine" else self.name

    def encode(self, values: Array, dtype: Any) -> Array:
        """Return vectors or distances as the primitives read them."""
        if self.name != "cosine":
            return cast(values, dtype)
        # 1 - cos is half the squared distance between unit vectors, which does not cancel.
        return unit_rows(cast(values, dtype)) * math.sqrt(0.5)


def default_metric(X: Any) -> str:
    """Return what `metric=None` means for `X`."""
    _refuse_series(X)
    array = adopt(X)
    if array.ndim == 1:
        return "precomputed"
    if looks_like_distances(array):
        raise ValueError(
            "X is square and symmetric with a zero diagonal, so it looks like distances. Pass "
            "metric='precomputed' if it is, or metric='euclidean' if its rows are vectors."
        )
    return "euclidean"


def _refuse_series(X: Any) -> None:
    listed = isinstance(X, list | tuple) and len(X) > 0 and hasattr(X[0], "__len__")
    ragged = listed and len(set(map(length_hint, X))) > 1
    if ragged or isinstance(X, Series) or getattr(X, "ndim", 0) == 3:
        raise ValueError("X holds series, not vectors of one length; pass metric='dtw'.")
