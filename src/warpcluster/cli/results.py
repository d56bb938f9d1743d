"""Delivering a clustering: the table on standard output, and the files of --out."""

import sys
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

import warpcluster as wc
from warpcluster.cli import summary
from warpcluster.cli.flags import given
from warpcluster.cli.folder import DEMO_INPUT, Folder
from warpcluster.cli.job import Job
from warpcluster.cli.outcome import Outcome
from warpcluster.cli.tables import write_header, write_rows, write_table
from warpcluster.cli.terminal import Terminal
from warpcluster.data.series import Series

#: How the data was treated, which `predict` repeats. How a file is spelt is each file's own.
_KEPT_FLAGS = ("missing", "split", "min_length", "na", "date_order")


def deliver(job: Job, outcome: Outcome, folder: Folder | None, terminal: Terminal) -> None:
    summary.describe_outcome(job, outcome, terminal)
    if folder is not None:
        with folder.writing(terminal.say) as draft:
            _write_files(job, outcome, draft)
            if not job.args.no_plot:
                from warpcluster.cli.pictures import draw

                draw(job, outcome, draft)
            write_summary(draft, terminal)
    # With a folder, a person at a terminal is better served by the summary alone.
    if folder is None or not sys.stdout.isatty():
        _write_labels(sys.stdout.buffer, job, outcome)
        sys.stdout.buffer.flush()


def write_summary(draft: Path, terminal: Terminal) -> None:
    (draft / "summary.txt").write_text("\n".join([*terminal.lines, ""]), "utf-8", "replace")


def _write_labels(file: BinaryIO, job: Job, outcome: Outcome) -> None:
    columns = {
        "id": job.dataset.ids,
        "cluster": outcome.labels,
        "distance": outcome.distances,
        "distance_per_step": outcome.per_step,
        "silhouette": outcome.silhouettes,
    }
    columns = {name: column for name, column in columns.items() if column is not None}
    write_table(file, list(columns), *columns.values())


def _save_table(path: Path, names: list[str], *columns: Any) -> None:
    with path.open("wb") as file:
        write_table(file, names, *columns)


def _write_files(job: Job, outcome: Outcome, draft: Path) -> None:
    dataset, model, sweep = job.dataset, outcome.model, outcome.sweep
    with (draft / "labels.csv").open("wb") as file:
        _write_labels(file, job, outcome)
    if job.args.command == "predict":
        return
    if outcome.centers is not None:
        _write_centers(job, outcome, draft)
    if model is not None and outcome.centers is not None:
        _save_model(job, model, draft / "model.npz")
    if outcome.tree is not None:
        _save_table(draft / "linkage.csv", ["left", "right", "height", "size"], outcome.tree)
    if sweep is not None:
        labels = np.stack([each.labels_ for each in sweep.models], axis=1)
        names = ["id", *(f"k{k}" for k in sweep.ks)]
        _save_table(draft / "labels_by_k.csv", names, dataset.ids, labels)
        scores = np.array(sweep.ks), sweep.inertia, sweep.silhouette
        _save_table(draft / "scores.csv", ["k", "inertia", "silhouette"], *scores)
    if getattr(job.args, "history", None):
        _write_history(job, model.history_, draft)
    if job.args.command == "demo":
        owners, steps = _positions(dataset.data)
        names, families = (np.array(x, object)[owners] for x in (dataset.ids, dataset.truth))
        header = ["storm", "hour", *dataset.columns, "family"]
        _save_table(draft / DEMO_INPUT, header, names, 6 * steps, dataset.data.values, families)


def _positions(series: Series) -> tuple[Any, Any]:
    """Return, for each row of values, its series and its step within that."""
    owners = np.repeat(np.arange(len(series)), series.lengths)
    return owners, np.arange(len(owners)) - series.offsets[owners]


def _write_centers(job: Job, outcome: Outcome, draft: Path) -> None:
    dataset, medoids = job.dataset, outcome.medoids
    centers = job.in_units(outcome.centers) if medoids is None else dataset.data[medoids]
    if not dataset.is_series:
        header = ["cluster", *dataset.columns]
        _save_table(draft / "centroids.csv", header, np.arange(outcome.k), centers)
        return
    for cluster, center in enumerate(centers):
        _save_table(draft / f"centroid_{cluster}.csv", dataset.columns, center)


def _write_history(job: Job, history: Any, draft: Path) -> None:
    dataset, steps = job.dataset, np.arange(len(history.inertia))
    labels = np.stack(list(history.labels), axis=1)
    moved = np.append(0, np.count_nonzero(np.diff(labels, axis=1), axis=0))
    scores = steps, np.asarray(history.inertia), moved
    _save_table(draft / "history.csv", ["step", "inertia", "moved"], *scores)
    names = ["id", *(f"step{step}" for step in steps)]
    _save_table(draft / "history_labels.csv", names, dataset.ids, labels)
    with (draft / "history_centroids.csv").open("wb") as file:
        write_header(file, ["step", "cluster", *["position"] * dataset.is_series, *dataset.columns])
        for step, centers in enumerate(map(job.in_units, history.centers)):
            if dataset.is_series:
                columns = [*_positions(centers), centers.values]
            else:
                columns = [np.arange(len(centers)), centers]
            write_rows(file, np.full(len(columns[0]), step), *columns)


def _save_model(job: Job, model: Any, path: Path) -> None:
    from sklearn.pipeline import Pipeline

    dataset = job.dataset
    reading = {"layout": dataset.layout, "roles": dataset.roles, "series": dataset.is_series}
    metadata = reading | {
        "columns": dataset.columns,
        "size": dataset.size,
        "flags": given(job.args, *_KEPT_FLAGS),
    }
    whole = model if job.scaler is None else Pipeline([("zscore", job.scaler), ("model", model)])
    wc.save(whole, path, metadata={"input": metadata})
