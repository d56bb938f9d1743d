"""A clustering, in the terms that the tables, the pictures and the summary share."""

from dataclasses import dataclass
from typing import Any

import numpy as np

import warpcluster as wc
from warpcluster.api.silhouette import typical_members
from warpcluster.cli.job import Job
from warpcluster.data.arrays import HostArray, Indices
from warpcluster.data.metrics import Metric
from warpcluster.data.series import Series
from warpcluster.data.slicing import slices

_VALUES_AT_ONCE = 1 << 22


@dataclass
class Outcome:
    labels: Indices
    k: int
    #: From each sample to its own centre.
    distances: HostArray
    #: In the form of `Job.X`; None if the input was distances.
    centers: Any
    #: Under DTW, the distance for one step, which does not grow with a series' length.
    per_step: HostArray | None = None
    #: The samples that are the centres, if they are.
    medoids: Indices | None = None
    model: Any = None
    tree: HostArray | None = None
    sweep: Any = None
    #: NaN for a sample that was not drawn.
    silhouettes: HostArray | None = None

    @property
    def sizes(self) -> Indices:
        return np.bincount(self.labels, minlength=self.k)

    @property
    def typical(self) -> Indices:
        """Each cluster's most typical member; -1 if it has none."""
        if self.medoids is not None:
            return self.medoids
        distances = self.distances if self.per_step is None else self.per_step
        least = np.full(self.k, np.inf, distances.dtype)
        np.minimum.at(least, self.labels, distances)
        nearest = np.flatnonzero(distances == least[self.labels])[::-1]
        members = np.full(self.k, -1)
        members[self.labels[nearest]] = nearest
        return members


def around_centers(job: Job, model: Any, labels: Any) -> Outcome:
    """Measure each sample against its centre in `model`, a piece at a time."""
    X, centers, labels = job.X, model.cluster_centers_, np.asarray(labels)
    if job.by_dtw:
        centers = Series.join(list(centers))
        quiet: dict[str, Any] = job.keywords | {"progress": False}
        pieces = slices(len(X), _VALUES_AT_ONCE // (centers.longest * centers.channels))
        parts = [wc.dtw_paired(X[some], centers[labels[some]], **quiet) for some in pieces]
    else:
        pieces = slices(len(X), _VALUES_AT_ONCE // max(centers.shape))
        parts = [
            np.take_along_axis(model.transform(X[some]), labels[some, None], axis=1)[:, 0]
            for some in pieces
        ]
    return _with_steps(job, Outcome(labels, len(centers), np.concatenate(parts), centers))


def around_medoids(job: Job, labels: Any, matrix: Any = None) -> Outcome:
    """Take each cluster's medoid for its centre. `matrix` has the distances, if they are known."""
    X, metric = (job.X, job.metric) if matrix is None else (matrix, Metric("precomputed"))
    medoids, distances = typical_members(X, labels, metric, job.placement, job.args.progress)
    centers = None if job.metric.name == "precomputed" else job.X[medoids]
    outcome = Outcome(np.asarray(labels), len(medoids), distances, centers, medoids=medoids)
    return _with_steps(job, outcome)


def _with_steps(job: Job, outcome: Outcome) -> Outcome:
    if job.by_dtw:
        # A warping path has at least as many steps as the longer of its two series.
        steps = np.maximum(job.X.lengths, outcome.centers.lengths[outcome.labels])
        per_step = outcome.distances / (steps if job.metric.dtw.root else np.sqrt(steps))
        outcome.per_step = per_step.astype(outcome.distances.dtype)
    return outcome
