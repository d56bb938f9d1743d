"""k-medoids as a scikit-learn estimator."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from warpcluster.algorithms.medoids import fit_medoids, least_in_rows, nearest_medoids
from warpcluster.algorithms.samples import Curves, Samples, Table, Vectors, place
from warpcluster.api.samples import origin_of
from warpcluster.backends.limits import check_fits
from warpcluster.data.arrays import (
    Array,
    HostArray,
    Origin,
    cast,
    take,
    to_host,
    working_dtype,
)
from warpcluster.data.checks import (
    check_integer,
    check_n_clusters,
    check_random_state,
    check_weights,
    rescale_weights,
)
from warpcluster.data.matrices import first_bad_entry
from warpcluster.data.metrics import Checked
from warpcluster.data.series import check_channels
from warpcluster.data.vectors import check_vectors
from warpcluster.estimators.pairwise import PairwiseClusterer


class KMedoids(ClassNamePrefixFeaturesOutMixin, TransformerMixin, PairwiseClusterer):
    """Choose k samples as centres, to lower the summed distance to the nearest one.

    From a random start, a medoid is swapped for another sample whenever that helps, until no swap
    does (FasterPAM, by Schubert and Rousseeuw).

    Parameters
    ----------
    n_clusters : int, default 8
    metric : {"euclidean", "sqeuclidean", "manhattan", "cosine", "dtw", "precomputed"}
        With "precomputed", `fit` takes a square or a condensed matrix, and the other methods take
        the distances from new samples to all the fitted ones, of shape (m, n).
    sample_size : int, optional
        Fit on five random draws of this many samples, and keep the medoids that are best for all
        of them (CLARA). By default the whole n x n matrix is held, or a `MemoryError` is raised.
    random_state : int or numpy.random.Generator, optional
    window, cost, latlon
        The options of `dtw`, for `metric="dtw"` only.
    device, backend, n_jobs, progress, memory
        Where to compute and with how much, as for `dtw_pdist`.

    Attributes
    ----------
    medoid_indices_ : array of shape (n_clusters,)
        In rising order.
    cluster_centers_ : array of shape (n_clusters, features), list of series, or None
        Copies of the medoids. Under DTW each has shape (length, channels); None if precomputed.
    labels_ : array of shape (n,)
        The nearest medoid; the lowest among equals.
    inertia_ : float
        The weighted sum of distances, not squared, to the nearest medoid.
    n_iter_ : int
        The passes over the samples in search of swaps.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        metric: str = "euclidean",
        sample_size: int | None = None,
        random_state: Any = None,
        window: int | None = None,
        cost: str = "sqeuclidean",
        latlon: bool = False,
        device: str | None = None,
        backend: str | None = None,
        n_jobs: int | None = None,
        progress: bool | None = None,
        memory: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.sample_size = sample_size
        self.random_state = random_state
        self.window, self.cost, self.latlon = window, cost, latlon
        self.device, self.backend, self.n_jobs = device, backend, n_jobs
        self.progress, self.memory = progress, memory

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster `X`: vectors of shape (n, features), n series, or distances. `y` is ignored.

        A sample whose `sample_weight`, of shape (n,), is 0 gets a label but is never a medoid.
        """
        metric = self._measure(X)
        checked = metric.check(X)
        self._check_options(checked.n)
        weights = check_weights(sample_weight, checked.n)
        if weights is not None and (count := np.count_nonzero(weights)) < self.n_clusters:
            raise ValueError(
                f"n_clusters={self.n_clusters} is more than the {count} samples of positive weight."
            )
        with self._open(checked, metric, self.sample_size) as samples:
            return self._fit_placed(samples, X, checked, weights)

    def predict(self, X: Any) -> Array:
        """Return the nearest medoid to each of m samples: shape (m,)."""
        labels, _, origin = self._assign(X)
        return origin.restore(labels)

    def transform(self, X: Any) -> Array:
        """Return the distance from each of m samples to each medoid: shape (m, n_clusters)."""
        if self.metric == "precomputed":
            return Origin.of(X).restore(self._medoid_columns(X))
        with self._beside_medoids(X) as (samples, medoids, origin):
            size = samples.n * medoids.n * samples.dtype.itemsize
            check_fits(samples.backend, size, "The distances", "Transform fewer samples at a time.")
            return origin.restore(samples.across(slice(0, samples.n), medoids))

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Return minus the weighted sum of distances to the nearest medoid. `y` is ignored."""
        _, distances, _ = self._assign(X)
        weights = check_weights(sample_weight, len(distances))
        return -float(np.multiply(distances, 1 if weights is None else weights, dtype=float).sum())

    @property
    def _n_features_out(self) -> int:
        return int(self.medoid_indices_.shape[0])

    def _check_options(self, n: int) -> None:
        k = check_n_clusters(self.n_clusters, n)
        if self.sample_size is not None:
            check_integer("sample_size", self.sample_size, least=min(k + 1, n))

    def _fit_placed(
        self,
        samples: Samples,
        X: Any,
        checked: Checked,
        weights: HostArray | None,
        table: Table | None = None,
    ) -> Self:
        k, rng = int(self.n_clusters), check_random_state(self.random_state)
        weights, unit = rescale_weights(weights)
        fit = fit_medoids(samples, k, weights, self.sample_size, rng, self.progress, table)
        if (used := np.count_nonzero(np.bincount(fit.labels))) < k:
            warnings.warn(
                f"Only {used} of the n_clusters={k} clusters have members, since some medoids "
                "are at distance 0 from each other. X may have too few distinct samples.",
                ConvergenceWarning,
                stacklevel=3,
            )
        self._note_features(X, checked, samples.metric)
        origin, data = origin_of(X, checked), checked.data
        self.cluster_centers_: Any = None
        if self.metric == "dtw":
            self.cluster_centers_ = [
                origin.restore(cast(series, checked.dtype)) for series in data[fit.medoids]
            ]
        elif self.metric != "precomputed":
            rows = take(data, fit.medoids)
            self.cluster_centers_ = origin.restore(cast(rows, checked.dtype))
        self.medoid_indices_, self.labels_ = origin.restore(fit.medoids), origin.restore(fit.labels)
        self.inertia_, self.n_iter_ = fit.loss * float(unit), fit.passes
        return self

    def _assign(self, X: Any) -> tuple[HostArray, HostArray, Origin]:
        if self.metric == "precomputed":
            return *least_in_rows(self._medoid_columns(X)), Origin.of(X)
        with self._beside_medoids(X) as (samples, medoids, origin):
            return *nearest_medoids(samples, medoids), origin

    @contextmanager
    def _beside_medoids(self, X: Any) -> Iterator[tuple[Vectors | Curves, Samples, Origin]]:
        """Place new samples and the medoids on one device, in one precision."""
        check_is_fitted(self)
        metric = self._measure(X)
        checked, medoids = metric.check(X), metric.trust(self.cluster_centers_)
        if metric.name == "dtw":
            check_channels(checked.data.channels, "X", medoids.data.channels, "the model")
        else:
            self._check_features(X, reset=False)
        dtype = np.promote_types(checked.dtype, medoids.dtype)
        with self._open(checked, metric, medoids.n, dtype) as samples:
            assert isinstance(samples, Vectors | Curves)
            yield samples, place(samples.backend, metric, medoids, dtype), origin_of(X, checked)

    def _medoid_columns(self, X: Any) -> Array:
        check_is_fitted(self)
        distances, extent = check_vectors(X)
        if distances.shape[1] != (n := self.labels_.shape[0]):
            raise ValueError(
                f"X has {distances.shape[1]} features, but KMedoids is expecting {n} features as "
                "input: the distances to each sample that it was fitted on."
            )
        if extent.low.min() < 0:
            raise ValueError(first_bad_entry(distances))
        medoids = to_host(self.medoid_indices_)
        return cast(take(distances, medoids, axis=1), working_dtype(distances))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
