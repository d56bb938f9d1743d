"""k-means on series, under DTW."""

from typing import Any

from warpcluster.api.spaces import SeriesSpace
from warpcluster.blocks.dataset import Dataset
from warpcluster.data.checks import check_choice, check_integer, check_nonnegative
from warpcluster.data.dtw_options import DTWOptions
from warpcluster.estimators.lloyd import LloydEstimator


class DTWKMeans(LloydEstimator):
    """k-means on series, with DTW for the distance and DBA for the centres.

    `X` is anything that `as_series` takes or returns, a Dask array or a Dask bag of series.
    Series may have any lengths, at a fit and after it.

    Parameters
    ----------
    n_clusters : int
    init : {"k-means++", "random", "random-partition"}, centres or labels
        Greedy k-means++, k random series, or random labels. Centres are a data set of
        `n_clusters` series; starting labels are a 1-D integer array.
    n_init : int or "auto"
        The restarts, of which the one of least inertia is kept. "auto" is
        `3e9 / (n_series * n_clusters * channels * cells)`, held between 1 and 10, where `cells`
        is the band of two series of the mean length; 1 for a given start.
    max_iter : int
        The most k-means updates to make.
    tol : float
        k-means, and each DBA within it, stops once its cost changes by less than this share of
        itself. k-means also stops when the labels repeat.
    dba_init : {"previous", "longest"}
        Whether each update goes on from the last centre, or starts again from the cluster's
        longest member. The first update of starting labels always does the latter.
    dba_max_iter : int
        The most DBA steps in one update.
    average : {"points", "series"}
        As in `dba`.
    center_length : int, optional
        Resample starting centres to this length. Otherwise each keeps its own.
    keep_history : bool
        Keep every step in `history_`.
    random_state : int or NumPy generator, optional
    window, cost, latlon, device, backend, n_jobs, progress, memory
        As in `dtw_cdist`.

    Attributes
    ----------
    cluster_centers_ : list of arrays of shape (length, channels)
    labels_ : array of shape (n_series,)
        The same as `predict(X)`.
    inertia_ : float
        The weighted sum of path costs to `cluster_centers_`.
    n_iter_ : int
        The number of k-means updates.
    history_ : History
        `centers[t]`, `labels[t]` and `inertia[t]` for t from 0 to `n_iter_`, with `keep_history`.
    n_features_in_ : int
        The number of channels.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 100,
        tol: float = 1e-5,
        dba_init: str = "previous",
        dba_max_iter: int = 10,
        average: str = "points",
        center_length: int | None = None,
        keep_history: bool = False,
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
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.dba_init = dba_init
        self.dba_max_iter = dba_max_iter
        self.average = average
        self.center_length = center_length
        self.keep_history = keep_history
        self.random_state = random_state
        self.window = window
        self.cost = cost
        self.latlon = latlon
        self.device = device
        self.backend = backend
        self.n_jobs = n_jobs
        self.progress = progress
        self.memory = memory

    def _space(self) -> SeriesSpace:
        length = self.center_length
        return SeriesSpace(
            DTWOptions(self.window, self.cost, self.latlon),
            self.average,
            check_integer("dba_max_iter", self.dba_max_iter),
            check_nonnegative("tol", self.tol),
            None if length is None else check_integer("center_length", length),
            check_choice("dba_init", self.dba_init, ("previous", "longest")) == "longest",
        )

    def _note_input(self, X: Any, data: Dataset, *, reset: bool) -> None:
        if reset:
            self.n_features_in_ = data.profile.channels

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags
