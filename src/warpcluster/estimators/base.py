"""What the clustering estimators share."""

from typing import Any

from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import validate_data

from warpcluster.backends.select import Placement


class Clusterer(ClusterMixin, BaseEstimator):
    device: str | None
    backend: str | None
    n_jobs: int | None
    memory: int | None

    def _placement(self) -> Placement:
        return Placement(self.device, self.backend, self.n_jobs, self.memory)

    def _check_features(self, X: Any, *, reset: bool) -> None:
        """Record a checked table's feature count and names, or compare them with the record."""
        validate_data(self, X, skip_check_array=True, reset=reset)
