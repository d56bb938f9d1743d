"""What the clustering estimators share."""

from typing import Any

import numpy as np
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
        if type(X) is np.ndarray and X.ndim == 2 and "feature_names_in_" not in vars(self):
            # scikit-learn takes longer to find that an array has no names than a small call does.
            if reset:
                self.n_features_in_ = X.shape[1]
            if getattr(self, "n_features_in_", None) == X.shape[1]:
                return
        validate_data(self, X, skip_check_array=True, reset=reset)
