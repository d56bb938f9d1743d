"""Hierarchical clustering as a scikit-learn estimator."""

from typing import Any, Self

from warpcluster.algorithms.linkage import build_tree
from warpcluster.algorithms.trees import cut_tree
from warpcluster.api.samples import origin_of
from warpcluster.backends.clusters import METHODS
from warpcluster.data.arrays import HostArray
from warpcluster.data.checks import check_choice, check_n_clusters, check_nonnegative
from warpcluster.data.metrics import Checked, Metric, default_metric
from warpcluster.estimators.pairwise import PairwiseClusterer


class AgglomerativeClustering(PairwiseClusterer):
    """Build a tree with `linkage`, and `cut` it.

    Parameters
    ----------
    n_clusters : int or None, default 2
        It must be None if `distance_threshold` is given.
    linkage : {"single", "complete", "average", "weighted", "ward", "centroid", "median"}
    metric : {"euclidean", "sqeuclidean", "manhattan", "cosine", "dtw", "precomputed"}, optional
        As for `linkage`.
    distance_threshold : float, optional
        Keep a merge if it and all beneath it are at or below this height.
    window, cost, latlon
        The options of `dtw`, for `metric="dtw"` only.
    device, backend, n_jobs, progress, memory
        Where to compute and with how much, as for `dtw_pdist`.

    Attributes
    ----------
    labels_ : array of shape (n,)
        From 0, in order of first appearance.
    n_clusters_ : int
    linkage_matrix_ : ndarray of shape (n - 1, 4)
        The whole tree in SciPy's format, always NumPy float64.
    """

    def __init__(
        self,
        n_clusters: int | None = 2,
        *,
        linkage: str = "ward",
        metric: str | None = None,
        distance_threshold: float | None = None,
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
        self.linkage = linkage
        self.metric = metric
        self.distance_threshold = distance_threshold
        self.window, self.cost, self.latlon = window, cost, latlon
        self.device, self.backend, self.n_jobs = device, backend, n_jobs
        self.progress, self.memory = progress, memory

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster `X`: vectors, series or distances, as for `linkage`. `y` is ignored."""
        metric = self._measure(X)
        checked = metric.check(X)
        self._check_options(checked.n)
        with self._open(checked, metric) as samples:
            tree = build_tree(samples, self.linkage, self.progress)
        return self._keep(tree, X, checked, metric)

    def _metric_name(self, X: Any) -> str:
        return default_metric(X) if self.metric is None else self.metric

    def _check_options(self, n: int) -> None:
        check_choice("linkage", self.linkage, METHODS)
        if (self.n_clusters is None) == (self.distance_threshold is None):
            raise ValueError(
                "Exactly one of n_clusters and distance_threshold must be None; got "
                f"{self.n_clusters!r} and {self.distance_threshold!r}."
            )
        if self.n_clusters is None:
            check_nonnegative("distance_threshold", self.distance_threshold)
        else:
            check_n_clusters(self.n_clusters, n)

    def _keep(self, tree: HostArray, X: Any, checked: Checked, metric: Metric) -> Self:
        self._note_features(X, checked, metric)
        labels = cut_tree(tree, self.n_clusters, self.distance_threshold)
        self.linkage_matrix_ = tree
        self.n_clusters_ = int(labels.max()) + 1
        self.labels_ = origin_of(X, checked).restore(labels)
        return self
