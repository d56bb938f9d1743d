"""Choosing the number of clusters."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

import warpcluster
from warpcluster.algorithms.linkage import build_tree, check_room
from warpcluster.algorithms.medoids import TOO_LARGE
from warpcluster.algorithms.samples import Curves, Samples
from warpcluster.algorithms.silhouette import draw, silhouettes
from warpcluster.api.samples import check_labels, open_samples
from warpcluster.data.arrays import HostArray, Indices
from warpcluster.data.checks import check_integer, check_n_clusters, check_random_state
from warpcluster.data.dtw_options import DTWOptions
from warpcluster.data.metrics import Checked, Metric
from warpcluster.estimators.agglomerative import AgglomerativeClustering
from warpcluster.estimators.kmedoids import KMedoids
from warpcluster.estimators.pairwise import PairwiseClusterer
from warpcluster.progress import Progress


@dataclass(frozen=True, eq=False)
class Sweep:
    """The result of `sweep_k`. Its sequences are aligned with `ks`.

    Attributes
    ----------
    ks : list of int
    models : list of fitted estimators
    inertia : ndarray
        Each model's `inertia_`. For a tree it is the sum of distances to each cluster's medoid,
        estimated from the samples drawn if `sample_size` was given.
    silhouette : ndarray
        The mean silhouette; NaN for a single cluster, or for as many clusters as samples.
    best_k : int
        The k of the highest silhouette; the first among equals.
    best_model : fitted estimator
    """

    ks: list[int]
    models: list[Any] = field(repr=False)
    inertia: HostArray
    silhouette: HostArray

    @property
    def best_k(self) -> int:
        return self.ks[self._best]

    @property
    def best_model(self) -> Any:
        return self.models[self._best]

    @property
    def _best(self) -> int:
        if np.isnan(self.silhouette).all():
            raise ValueError("No k has a silhouette, which needs from 2 to n - 1 clusters in use.")
        return int(np.nanargmax(self.silhouette))


def sweep_k(
    estimator: Any,
    X: Any,
    ks: Iterable[int],
    *,
    sample_size: int | None = None,
    random_state: Any = 0,
) -> Sweep:
    """Fit a copy of `estimator` for each number of clusters, and score each.

    The silhouettes use the estimator's own metric, DTW options and device. The pairwise distances
    are computed once for all k, and so is a tree.

    Parameters
    ----------
    estimator : KMeans, DTWKMeans, KMedoids or AgglomerativeClustering
        It is left as it is. It may end a `Pipeline`, whose earlier steps are fitted once; the
        scores are then of the transformed data.
    X : whatever `estimator.fit` takes
    ks : iterable of int
    sample_size : int, optional
        Take the silhouettes from this many random samples, the same for each k. The fits use all.
    random_state : int or numpy.random.Generator, default 0
        Seeds that draw.

    Returns
    -------
    Sweep
        With `ks`, `models`, `inertia`, `silhouette`, `best_k` and `best_model`.
    """
    if isinstance(estimator, Pipeline):
        *steps, (name, last) = clone(estimator).steps
        if steps:
            head = Pipeline(steps)
            X, steps = head.fit_transform(X), head.steps
        sweep = sweep_k(last, X, ks, sample_size=sample_size, random_state=random_state)
        return replace(sweep, models=[Pipeline([*steps, (name, model)]) for model in sweep.models])
    metric = _metric_of(estimator, X)
    checked = metric.check(X)
    if not isinstance(ks, Iterable) or not (ks := [check_n_clusters(k, checked.n) for k in ks]):
        raise ValueError(f"ks must hold some numbers of clusters, as range(2, 11) does; got {ks}.")
    size = None if sample_size is None else check_integer("sample_size", sample_size, least=3)
    drawn = draw(checked.n, size, check_random_state(random_state))
    models = [clone(estimator).set_params(n_clusters=k) for k in ks]
    with open_samples(checked, metric, estimator._placement()) as samples:
        samples = _fit_all(models, samples, X, checked)
        labellings = [check_labels(model.labels_, checked.n) for model in models]
        if drawn is not None:
            samples = samples.take(drawn)
            labellings = [check_labels(labels[drawn], len(drawn)) for labels in labellings]
        scores, own_sums = silhouettes(samples, labellings, estimator.progress)
    if isinstance(estimator, AgglomerativeClustering):
        inertia = np.array(list(map(_medoid_loss, labellings, own_sums))) * (checked.n / samples.n)
    else:
        inertia = np.array([model.inertia_ for model in models])
    crowded = [labels.max() + 1 == samples.n for labels in labellings]
    return Sweep(ks, models, inertia, np.where(crowded, np.nan, scores.mean(axis=1)))


def _metric_of(estimator: Any, X: Any) -> Metric:
    if isinstance(estimator, PairwiseClusterer):
        return estimator._measure(X)
    if isinstance(estimator, warpcluster.DTWKMeans):
        return Metric("dtw", DTWOptions(estimator.window, estimator.cost, estimator.latlon))
    if isinstance(estimator, warpcluster.KMeans):
        return Metric(estimator.metric)
    raise TypeError(
        "estimator must be a KMeans, DTWKMeans, KMedoids or AgglomerativeClustering of "
        f"warpcluster; got {estimator!r}."
    )


def _fit_all(models: list[Any], samples: Samples, X: Any, checked: Checked) -> Samples:
    """Fit the models; return the samples, with any distances that had to be stored on the way."""
    first = models[0]
    if isinstance(first, PairwiseClusterer):
        for model in models:
            model._check_options(checked.n)
    if isinstance(first, AgglomerativeClustering):
        if isinstance(samples, Curves):
            check_room(samples)
            samples = samples.tabulated(first.progress)
        tree = build_tree(samples, first.linkage, first.progress)
        for model in models:
            model._keep(tree, X, checked, samples.metric)
        return samples
    whole = isinstance(first, KMedoids) and (first.sample_size or checked.n) >= checked.n
    table = samples.square(first.progress, TOO_LARGE) if whole else None
    with Progress(first.progress, "choosing k", len(models)) as bar:
        for model in models:
            if isinstance(model, KMedoids):
                model._fit_placed(samples, X, checked, None, table)
            else:
                model.fit(checked.data if isinstance(samples, Curves) else X)
            bar.advance()
    return table or samples


def _medoid_loss(labels: Indices, own_sums: HostArray) -> float:
    least = np.full(labels.max() + 1, np.inf)
    np.minimum.at(least, labels, own_sums)
    return float(least.sum())
