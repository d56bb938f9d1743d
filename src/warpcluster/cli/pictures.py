"""The pictures of --out."""

import re
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import matplotlib
import numpy as np

import warpcluster as wc
from warpcluster.cli.job import Job
from warpcluster.cli.outcome import Outcome
from warpcluster.cli.summary import coordinates


def draw(job: Job, outcome: Outcome, folder: Path) -> None:
    matplotlib.use("agg")
    from matplotlib import pyplot

    def save(name: str, axes: Any) -> None:
        figure = np.ravel(axes)[0].figure
        figure.savefig(folder / f"{name}.png", dpi=130)
        pyplot.close(figure)

    if outcome.centers is not None:
        X, place, options = _view(job)
        fit = SimpleNamespace(labels_=outcome.labels, metric=job.metric.name)
        save("clusters", wc.plot.clusters(fit, X, centers=place(outcome.centers), **options))
        if getattr(job.args, "history", None):
            steps = outcome.model.history_
            fit.history_ = replace(steps, centers=[place(centers) for centers in steps.centers])
            save("history", wc.plot.history(fit, X, **options))
    if outcome.tree is not None:
        height = job.args.height
        cut = {"n_clusters": outcome.k} if height is None else {"height": height}
        save("dendrogram", wc.plot.dendrogram(outcome.tree, ids=job.dataset.ids, **cut))
    if outcome.sweep is not None:
        save("elbow", wc.plot.elbow(outcome.sweep))
    if outcome.silhouettes is not None:
        save("silhouettes", wc.plot.silhouettes(outcome.silhouettes, outcome.labels))


def _brief(names: list[str]) -> list[str]:
    """Drop a long ending that all the names share, as they have to fit beside their panels."""
    for ending in re.findall(r"(?=([ _].{9,}))", names[0][:200]) if len(names) > 2 else ():
        if all(name.endswith(ending) for name in names):
            return [name.removesuffix(ending) for name in names]
    return names


def _view(job: Job) -> tuple[Any, Any, dict[str, Any]]:
    """Return the samples to draw, how to put centres among them, and the kind of picture."""
    dataset = job.dataset
    if job.metric.name == "cosine":
        return (
            job.X,
            np.asarray,
            {"kind": "vectors", "names": None if dataset.is_series else dataset.columns},
        )
    # A projection of unscaled columns would show little but the one with the largest unit.
    projected = not dataset.is_series and len(dataset.columns) > 2
    if job.scaler is not None and (projected or not job.keeps_units):
        names = [f"{name} (z-score)" for name in _brief(dataset.columns)]
        kind = "series" if dataset.is_series else "vectors"
        return job.shaped(job.X), job.shaped, {"kind": kind, "names": names}
    options: dict[str, Any] = {"kind": "series" if dataset.is_series else "vectors"}
    options["names"] = _brief(dataset.columns)
    order = [0, 1] if job.metric.dtw.latlon else coordinates(dataset.columns)
    if not dataset.is_series or len(dataset.columns) != 2 or not order:
        return dataset.data, job.in_units, options

    def as_tracks(series: Any) -> Any:
        return series.with_values(series.values[:, order])

    if np.abs(dataset.data.values[:, order[0]]).max() > 90:
        return dataset.data, job.in_units, options
    options = {"kind": "tracks", "names": [dataset.columns[channel] for channel in order]}
    return as_tracks(dataset.data), lambda centers: as_tracks(job.in_units(centers)), options
