"""The methods of `KMeans` and `DTWKMeans`, which differ only in their space."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from warpcluster.algorithms import kmeans
from warpcluster.algorithms.assignment import distances_of, labels_of
from warpcluster.algorithms.geometry import COST, Geometry, Partition
from warpcluster.algorithms.history import History
from warpcluster.api.kmeans import (
    STEPS_IN_A_FIT,
    check_cluster_count,
    check_settings,
    check_start,
    open_blocks,
)
from warpcluster.api.spaces import Space
from warpcluster.blocks.dataset import Dataset, read_dataset
from warpcluster.blocks.protocol import Blocks
from warpcluster.data.arrays import Array, HostArray
from warpcluster.data.checks import check_weights, rescale_weights
from warpcluster.estimators.base import Clusterer


class LloydEstimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Clusterer):
    n_clusters: int
    init: Any
    n_init: int | str
    max_iter: int
    tol: float
    keep_history: bool
    random_state: Any
    progress: bool | None

    def _space(self) -> Space:
        raise NotImplementedError

    def _note_input(self, X: Any, data: Dataset, *, reset: bool) -> None:
        """Record what `X` looks like at a fit, or compare a later one with that."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster `X`, with a weight for each sample if given. `y` is ignored."""
        space, placement = self._space(), self._placement()
        data = read_dataset(X, space.read)
        profile = data.profile
        weights, unit = rescale_weights(check_weights(sample_weight, profile.n))
        k = check_cluster_count(self.n_clusters, profile.n, weights)
        init, geometry = check_start(space, self.init, profile, k)
        settings = check_settings(
            *(space, space.work(profile, k), k, init),
            n_init=self.n_init,
            max_iter=self.max_iter,
            tol=self.tol,
            keep_history=self.keep_history,
            random_state=self.random_state,
            progress=self.progress,
        )
        runs = settings.restarts_at_once(profile.n)
        with open_blocks(
            space, data, placement, weights, profile.dtype, k, runs=runs, steps=STEPS_IN_A_FIT
        ) as blocks:
            found = kmeans.fit(blocks, geometry, settings).in_units(unit)

        kmeans.warn_of_empty_clusters(found.best.used, k)
        self._note_input(X, data, reset=True)
        self.cluster_centers_ = _restore_centers(data, found.best.centers[0])
        self.labels_ = data.restore(found.labels[:, 0])
        self.inertia_, self.n_iter_ = float(found.best.inertia[0]), int(found.best.n_iter[0])
        if "history_" in vars(self):
            delattr(self, "history_")
        for steps in found.histories or ():
            centers = _restore_centers(data, steps.centers)
            self.history_ = History(centers, data.restore(steps.labels), steps.inertia)
        return self

    def predict(self, X: Any) -> Array:
        """Return the index of each sample's nearest centre; a tie goes to the lowest."""
        with self._measuring(X) as (data, blocks, geometry, centers, _):
            return data.restore(labels_of(blocks, geometry, centers)[:, 0])

    def transform(self, X: Any) -> Array:
        """Return each sample's distance to each centre, of shape (n_samples, n_clusters)."""
        with self._measuring(X, every_center=True) as (data, blocks, geometry, centers, _):
            return data.restore(distances_of(blocks, geometry, centers))

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Return minus the inertia of `X` about the fitted centres. `y` is ignored."""
        with self._measuring(X, sample_weight) as (_, blocks, geometry, centers, unit):
            return -float(blocks.sum(geometry.tally, centers)[..., COST].sum(axis=1)[0]) * unit

    @property
    def _n_features_out(self) -> int:
        centers = self.cluster_centers_
        return len(centers) if isinstance(centers, list) else centers.shape[0]

    def __sklearn_is_fitted__(self) -> bool:
        return "cluster_centers_" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    @contextmanager
    def _measuring(
        self, X: Any, sample_weight: Any = None, every_center: bool = False
    ) -> Iterator[tuple[Dataset, Blocks, Geometry, Partition, float]]:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        space, placement, k = self._space(), self._placement(), self._n_features_out
        data = read_dataset(X, space.read)
        self._note_input(X, data, reset=False)
        weights, unit = rescale_weights(check_weights(sample_weight, data.profile.n))
        centers, both = space.read_centers(self.cluster_centers_, "the model", data.profile)
        geometry = space.geometry(both)
        partition = Partition.of_centers(space.cast(centers, geometry, starting=False)[None])
        with open_blocks(
            space, data, placement, weights, both.dtype, k, outputs=2 * k * every_center
        ) as blocks:
            yield data, blocks, geometry, partition, float(unit)


def _restore_centers(data: Dataset, centers: HostArray) -> Any:
    """Return vectors as one array, and series as lists of arrays."""
    if centers.dtype != object:
        return data.restore(centers.copy())
    return [_restore_centers(data, item) for item in centers]
