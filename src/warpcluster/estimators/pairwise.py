"""What the estimators that work from pairwise distances share."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from typing import Any

from warpcluster.algorithms.samples import Samples
from warpcluster.api.samples import open_samples
from warpcluster.data.dtw_options import DTWOptions
from warpcluster.data.metrics import Checked, Metric
from warpcluster.estimators.base import Clusterer


class PairwiseClusterer(Clusterer, ABC):
    metric: Any
    window: int | None
    cost: str
    latlon: bool

    def _measure(self, X: Any) -> Metric:
        return Metric(self._metric_name(X), DTWOptions(self.window, self.cost, self.latlon))

    def _metric_name(self, X: Any) -> str:
        return self.metric

    def _open(self, X: Checked, metric: Metric, *job: Any) -> AbstractContextManager[Samples]:
        return open_samples(X, metric, self._placement(), *job)

    @abstractmethod
    def _check_options(self, n: int) -> None:
        """Refuse options that do not suit n samples, before any work."""

    def _note_features(self, X: Any, checked: Checked, metric: Metric) -> None:
        if metric.name == "dtw" or checked.array.ndim == 1:
            self.__dict__.pop("feature_names_in_", None)
            self.n_features_in_ = checked.data.channels if metric.name == "dtw" else checked.n
        else:
            self._check_features(X, reset=True)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        tags.input_tags.three_d_array = self.metric == "dtw"
        return tags
