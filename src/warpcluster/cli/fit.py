"""The commands that cluster: kmeans, kmedoids and linkage."""

from argparse import Namespace
from dataclasses import replace
from typing import Any

import numpy as np

import warpcluster as wc
from warpcluster.cli import summary
from warpcluster.cli.flags import DBA_FLAGS, INITS, given, refuse
from warpcluster.cli.folder import Folder, open_folder
from warpcluster.cli.job import Job, read_input
from warpcluster.cli.outcome import Outcome, around_centers, around_medoids
from warpcluster.cli.results import deliver
from warpcluster.cli.scheduler import on_cluster
from warpcluster.cli.starts import read_start
from warpcluster.cli.terminal import Terminal
from warpcluster.io.dataset import Dataset

#: Silhouettes take every pair, so beyond this many samples they are estimated from a draw.
_MOST_SCORED_SERIES, _MOST_SCORED_VECTORS = 3_000, 20_000


def kmeans(args: Namespace, terminal: Terminal) -> None:
    folder = prepare_kmeans(args, args.files)
    fit_kmeans(start(args, read_input(args), terminal), folder, terminal)


def prepare_kmeans(args: Namespace, inputs: list[str]) -> Folder | None:
    """Refuse flags that do not go together, before anything is read."""
    if args.init is not None:
        refuse(args, "does not go with --init", "init_labels")
    path = args.init_labels or (None if args.init in INITS else args.init)
    if path and len(args.ks) > 1:
        raise ValueError(f"A start from {path} needs one -k, not a range.")
    if path and args.n_init not in (None, "auto", 1):
        refuse(args, f"does not go with a start from {path}", "n_init")
    return _prepare(args, [*inputs, path] if path else inputs)


def fit_kmeans(job: Job, folder: Folder | None, terminal: Terminal) -> None:
    args = job.args
    options = given(args, "n_init", "max_iter", "tol", *DBA_FLAGS) | job.keywords
    options |= {"random_state": job.seed, "keep_history": bool(args.history)}
    options |= read_start(job)
    if job.by_dtw:
        estimator = wc.DTWKMeans(args.ks[0], **options)
    else:
        estimator = wc.KMeans(args.ks[0], metric=job.metric.name, **options)
    model, sweep = _fit(job, estimator)
    outcome = around_centers(job, model, model.labels_)
    outcome.model, outcome.sweep = model, sweep
    _finish(job, outcome, folder, terminal)


def kmedoids(args: Namespace, terminal: Terminal) -> None:
    folder = _prepare(args, args.files)
    job = start(args, read_input(args), terminal)
    options = {"sample_size": args.sample_size, "random_state": job.seed} | job.keywords
    model, sweep = _fit(job, wc.KMedoids(args.ks[0], metric=job.metric.name, **options))
    medoids = np.asarray(model.medoid_indices_)
    if job.metric.name == "precomputed":
        outcome = around_medoids(job, model.labels_)
    else:
        outcome = around_centers(job, model, model.labels_)
        outcome.medoids = medoids
    outcome.model, outcome.sweep = model, sweep
    _finish(job, outcome, folder, terminal)


def linkage(args: Namespace, terminal: Terminal) -> None:
    if not _is_scored(args):
        refuse(args, "does not apply, as linkage draws nothing at random", "seed")
    folder = _prepare(args, args.files)
    job = start(args, read_input(args), terminal)
    # DTW distances are dear, so the tree, the medoids and the scores share one set of them.
    matrix = wc.dtw_pdist(job.X, **job.keywords) if job.by_dtw else None
    X, options = _measured(job, matrix)
    if args.ks and len(args.ks) > 1:
        model, sweep = _fit(job, wc.AgglomerativeClustering(linkage=args.method, **options), X)
        tree, labels = model.linkage_matrix_, model.labels_
    else:
        tree, sweep = wc.linkage(X, args.method, **options), None
        labels = wc.cut(tree, args.ks and args.ks[0], height=args.height)
    outcome = around_medoids(job, labels, matrix)
    outcome.tree, outcome.sweep = tree, sweep
    _finish(job, outcome, folder, terminal, matrix)


def _is_scored(args: Namespace) -> bool:
    return bool(args.silhouette) or len(args.ks or ()) > 1


def _prepare(args: Namespace, inputs: list[str]) -> Folder | None:
    if len(args.ks or ()) > 1:
        refuse(args, "needs one -k, not a range", "weights", "scheduler")
    if not _is_scored(args):
        refuse(args, "needs --silhouette, or a range for -k", "silhouette_sample")
    return open_folder(args, inputs)


def start(args: Namespace, dataset: Dataset, terminal: Terminal) -> Job:
    if args.ks and args.ks[-1] > len(dataset):
        raise ValueError(
            f"-k {args.ks[-1]} is more than the number of samples: the input was read as "
            f"{dataset.size}. `warpcluster info` shows how, and --layout sets it."
        )
    job = Job.of(args, dataset)
    summary.describe_input(job, terminal)
    return job


def _measured(job: Job, matrix: Any) -> tuple[Any, dict[str, Any]]:
    """Return the data and the keywords for a call that takes a metric."""
    if matrix is None:
        return job.X, {"metric": job.metric.name, **job.keywords}
    return matrix, {"metric": "precomputed", **job.computing}


def _scored_samples(job: Job) -> int | None:
    """Return how many samples the silhouettes are taken from, or None for all of them."""
    most = _MOST_SCORED_SERIES if job.by_dtw else _MOST_SCORED_VECTORS
    size = job.args.silhouette_sample or most
    return size if size < len(job.dataset) else None


def _fit(job: Job, estimator: Any, X: Any = None) -> tuple[Any, Any]:
    """Return the fitted model and, for a range of k, the sweep that it was the best of."""
    X = job.X if X is None else X
    if len(job.args.ks) > 1:
        size = _scored_samples(job)
        sweep = wc.sweep_k(estimator, X, job.args.ks, sample_size=size, random_state=job.seed)
        return sweep.best_model, sweep
    with on_cluster(job) as samples:
        estimator.fit(samples, sample_weight=job.dataset.weights)
        # A cluster's labels are lazy, and must be fetched while it is still there.
        estimator.labels_ = np.asarray(estimator.labels_)
        if (steps := getattr(estimator, "history_", None)) is not None:
            estimator.history_ = replace(steps, labels=np.asarray(steps.labels))
    return estimator, None


def _finish(
    job: Job, outcome: Outcome, folder: Folder | None, terminal: Terminal, matrix: Any = None
) -> None:
    size = _scored_samples(job)
    if job.args.silhouette:
        X, options = _measured(job, matrix)
        options |= {"sample_size": size, "random_state": job.seed}
        outcome.silhouettes = wc.silhouette_samples(X, outcome.labels, **options)
    if size and _is_scored(job.args):
        terminal.say(f"Silhouettes are from {size:,} random samples (see --silhouette-sample).")
    deliver(job, outcome, folder, terminal)
