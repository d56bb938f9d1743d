"""Starting k-means from centres or from labels in a file."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from warpcluster.cli.flags import INITS, given
from warpcluster.cli.job import Job
from warpcluster.cli.tables import as_text
from warpcluster.data.series import Series
from warpcluster.io.options import ReadOptions
from warpcluster.io.order import natural_sorted
from warpcluster.io.phrases import count, shown
from warpcluster.io.read import read
from warpcluster.io.sources import read_sheet


def read_start(job: Job) -> dict[str, Any]:
    """Return the keyword `init`, if a start was given."""
    args = job.args
    if args.init_labels is not None:
        return {"init": _labels(job, Path(args.init_labels))}
    if args.init is None or args.init in INITS:
        return given(args, "init")
    if not Path(args.init).exists():
        raise ValueError(
            f"--init takes {', '.join(INITS)} or a file of centres; got {args.init!r}."
        )
    return {"init": _centers(job, Path(args.init))}


def _check_count(found: int, what: str, path: Path, job: Job) -> None:
    if found != job.args.ks[0]:
        raise ValueError(f"{path} has {count(found, what)}, but -k is {job.args.ks[0]}.")


def _labels(job: Job, path: Path) -> Any:
    sheet = read_sheet(path, ReadOptions())
    if len(sheet.columns) < 2:
        raise ValueError(f"--init-labels needs a column of ids and one of clusters; {path} has 1.")
    (column,) = sheet.select("cluster", "init_labels") if sheet.has("cluster") else [1]
    (owners, ids), (codes, names) = sheet.codes(0), sheet.codes(column)
    if len(ids) < len(sheet):
        raise ValueError(f"{path} lists the id {shown(ids[np.bincount(owners).argmax()])} twice.")
    by_id = {ids[owner]: names[code] for owner, code in zip(owners, codes, strict=True)}
    labels = []
    for name, written in zip(job.dataset.ids, as_text(job.dataset.ids).to_pylist(), strict=True):
        if not (label := by_id.get(name) or by_id.get(written)):
            raise ValueError(f"{path} gives no cluster for the id {shown(name)}.")
        labels.append(label)
    numbers = {label: i for i, label in enumerate(natural_sorted(set(labels)))}
    _check_count(len(numbers), "cluster", path, job)
    return np.array([numbers[label] for label in labels])


def _centers(job: Job, path: Path) -> Any:
    """Read centres in the units of the input, and scale them as it is."""
    dataset = job.dataset
    written = [p.name for p in path.glob("*") if re.fullmatch(r"centroid(s|_\d+)\.csv", p.name)]
    files = [path / name for name in natural_sorted(written)] or [path]
    layout = "table" if not dataset.is_series else "files" if path.is_dir() else None
    like = {"layout": dataset.layout, "roles": dataset.roles}
    options = (
        ReadOptions(layout, values=dataset.columns, header=True) if written else ReadOptions(layout)
    )
    centers = read(files, options, series=dataset.is_series, like=like)
    _check_count(len(centers), "centre", path, job)
    found, wanted = (
        d.data.channels if d.is_series else d.data.shape[1] for d in (centers, dataset)
    )
    if found != wanted:
        raise ValueError(f"{path} has {centers.size}, but the input has {dataset.size}.")
    start = job.scale(Job(job.args, centers, job.metric).unscaled)
    return list(start) if isinstance(start, Series) else start
