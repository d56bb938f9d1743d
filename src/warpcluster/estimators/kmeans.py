"""k-means on vectors."""

from typing import Any

from warpcluster.api.spaces import VectorSpace
from warpcluster.blocks.dataset import Dataset
from warpcluster.estimators.lloyd import LloydEstimator


class KMeans(LloydEstimator):
    """k-means on vectors, by Lloyd's algorithm.

    `X` has shape (n_samples, n_features). It may be a DataFrame, an array of any array API
    library, a memory map or a Dask array.

    Parameters
    ----------
    n_clusters : int
    metric : {"euclidean", "cosine"}
        "cosine" is spherical k-means: samples and centres are scaled to length 1, and distances
        are between those, so a squared distance is `2 * (1 - cos)`.
    init : {"k-means++", "random", "random-partition"}, centres or labels
        Greedy k-means++, k random samples, or random labels. Centres have shape
        (n_clusters, n_features); starting labels are a 1-D integer array.
    n_init : int or "auto"
        The restarts, of which the one of least inertia is kept. "auto" is
        `1e7 / (n_samples * n_features * n_clusters)`, held between 1 and 10; 1 for a given start.
    max_iter : int
        The most updates to make.
    tol : float
        Stop once the inertia changes by less than this share of itself. The loop also stops when
        the labels repeat.
    keep_history : bool
        Keep every step in `history_`.
    random_state : int or NumPy generator, optional
    device, backend, n_jobs, progress, memory
        As in `dtw_cdist`.

    Attributes
    ----------
    cluster_centers_ : array of shape (n_clusters, n_features)
    labels_ : array of shape (n_samples,)
        The same as `predict(X)`.
    inertia_ : float
        The weighted sum of squared distances to `cluster_centers_`.
    n_iter_ : int
        The number of updates.
    history_ : History
        `centers[t]`, `labels[t]` and `inertia[t]` for t from 0 to `n_iter_`, with `keep_history`.
    n_features_in_, feature_names_in_
        As in scikit-learn.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        metric: str = "euclidean",
        init: Any = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-6,
        keep_history: bool = False,
        random_state: Any = None,
        device: str | None = None,
        backend: str | None = None,
        n_jobs: int | None = None,
        progress: bool | None = None,
        memory: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.keep_history = keep_history
        self.random_state = random_state
        self.device = device
        self.backend = backend
        self.n_jobs = n_jobs
        self.progress = progress
        self.memory = memory

    def _space(self) -> VectorSpace:
        return VectorSpace(self.metric)

    def _note_input(self, X: Any, data: Dataset, *, reset: bool) -> None:
        self._check_features(X, reset=reset)
