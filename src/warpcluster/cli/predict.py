"""The `predict` command, which treats new data as the model's own was."""

from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from warpcluster.cli import summary
from warpcluster.cli.flags import DTW_FLAGS, PLACEMENT_FLAGS, given
from warpcluster.cli.folder import open_folder
from warpcluster.cli.job import READ_FLAGS, Job
from warpcluster.cli.outcome import around_centers
from warpcluster.cli.results import deliver
from warpcluster.cli.terminal import Terminal
from warpcluster.data.dtw_options import DTWOptions
from warpcluster.data.metrics import Metric
from warpcluster.io.dataset import Dataset
from warpcluster.io.models import load_with_metadata
from warpcluster.io.options import ReadOptions
from warpcluster.io.phrases import count, listed
from warpcluster.io.read import read


@dataclass
class Saved:
    """A model file: the estimator, its scaler, and how its data was read."""

    estimator: Any
    scaler: Any
    #: Empty for a model that was saved from Python with no feature names.
    reading: dict[str, Any]

    @classmethod
    def load(cls, path: Path) -> "Saved":
        model, metadata = load_with_metadata(path)
        *scalers, estimator = [step for _, step in getattr(model, "steps", [("", model)])]
        if not hasattr(estimator, "labels_") or len(scalers) > 1:
            raise ValueError(f"{path} holds no clustering that the commands can use.")
        reading = metadata.get("input", {})
        names = getattr((scalers or [estimator])[0], "feature_names_in_", None)
        if not reading and names is not None:
            reading = {"layout": "table", "roles": {"values": list(names)}, "columns": list(names)}
        return cls(estimator, scalers[0] if scalers else None, reading)

    @property
    def metric(self) -> Metric:
        name = getattr(self.estimator, "metric", "dtw") or "euclidean"
        return Metric(name, DTWOptions(**given(self.estimator, *DTW_FLAGS)))


def run(args: Namespace, terminal: Terminal) -> None:
    path = Path(args.model, "model.npz") if Path(args.model).is_dir() else Path(args.model)
    folder = open_folder(args, [str(path), *args.files])
    saved = Saved.load(path)
    model, metric, reading = saved.estimator, saved.metric, saved.reading
    if getattr(model, "cluster_centers_", None) is None:
        raise ValueError(f"{path} has no centres to assign samples to; use kmeans or kmedoids.")
    flags = reading.get("flags", {}) | given(args, *READ_FLAGS) | {"latlon": metric.dtw.latlon}
    if Path(args.files[0]).suffix.lower() in (".npy", ".npz", ".ts"):
        flags = {k: v for k, v in flags.items() if k not in ("na", "date_order") or given(args, k)}
    series = reading.get("series", metric.name == "dtw")
    dataset = read(args.files, ReadOptions(**flags), series=series, like=reading or None)
    job = Job(args, dataset, metric, saved.scaler)
    _check_shape(job, saved, path)
    # Where the model was fitted says nothing of where to run it now.
    for step in filter(None, (model, saved.scaler)):
        own = step.get_params().keys() & {*PLACEMENT_FLAGS, "progress"}
        step.set_params(**{name: getattr(args, name) for name in own})
        vars(step).pop("feature_names_in_", None)
    summary.describe_input(job, terminal)
    deliver(job, around_centers(job, model, model.predict(job.X)), folder, terminal)


def _check_shape(job: Job, saved: Saved, path: Path) -> None:
    dataset: Dataset = job.dataset
    width = saved.estimator.cluster_centers_[0].shape[-1]
    found = len(dataset.columns)
    if dataset.is_series and not job.by_dtw:
        found *= dataset.data.longest
    if found != width:
        wanted = saved.reading.get("size") or count(width, "channel" if job.by_dtw else "feature")
        raise ValueError(
            f"{path} was fitted on {wanted}, but the input has {dataset.size} "
            f"({listed(dataset.columns)}). Choose its columns with --values."
        )
