"""The `distances` command."""

import shutil
import sys
from argparse import Namespace
from typing import Any, BinaryIO

import numpy as np

import warpcluster as wc
from warpcluster.api.samples import open_samples
from warpcluster.backends.limits import check_fits, format_bytes
from warpcluster.cli import summary
from warpcluster.cli.flags import refuse
from warpcluster.cli.folder import open_folder
from warpcluster.cli.job import Job, read_input
from warpcluster.cli.results import write_summary
from warpcluster.cli.scheduler import on_cluster
from warpcluster.cli.tables import write_header, write_rows, write_table
from warpcluster.cli.terminal import Terminal
from warpcluster.data.arrays import HostArray, is_dask, to_host
from warpcluster.data.slicing import slices

_CELLS_AT_ONCE = 1 << 20


def run(args: Namespace, terminal: Terminal) -> None:
    if args.format == "npy" and args.out is None:
        raise ValueError("--format npy needs --out.")
    folder = open_folder(args, args.files)
    job = Job.of(args, read_input(args))
    if not job.by_dtw:
        refuse(args, "applies to distances under --metric dtw only", "scheduler")
    if (n := len(job.dataset)) < 2:
        raise ValueError(f"Distances need 2 samples, but the input was read as {job.dataset.size}.")
    summary.describe_input(job, terminal)
    if folder is None:
        _write(sys.stdout.buffer, job, _condensed(job))
        sys.stdout.buffer.flush()
        return
    matrix = None if args.format == "npy" and job.by_dtw else _condensed(job)
    with folder.writing(terminal.say) as draft:
        if args.format != "npy":
            with (draft / "distances.csv").open("wb") as file:
                _write(file, job, matrix)
        elif matrix is not None:
            np.save(draft / "distances.npy", matrix)
        else:
            _fill_file(job, draft / "distances.npy")
        if args.format == "npy":
            with (draft / "ids.csv").open("wb") as file:
                write_table(file, ["index", "id"], np.arange(n), job.dataset.ids)
        write_summary(draft, terminal)


def _condensed(job: Job, out: Any = None) -> HostArray:
    if job.by_dtw:
        with on_cluster(job) as samples:
            if not is_dask(samples):
                return wc.dtw_pdist(samples, out=out, **job.keywords)
            lazy = wc.dtw_pdist(samples, **job.keywords)
            if out is None:
                return lazy.compute()
            start = 0
            for part in lazy.blocks:
                out[start : start + len(part)] = part.compute()
                start += len(part)
            return out
    with open_samples(job.metric.check(job.X), job.metric, job.placement) as samples:
        check_fits(samples.backend, samples.condensed_bytes, "The distances", "Use fewer rows.")
        return to_host(samples.matrix(job.args.progress))


def _fill_file(job: Job, path: Any) -> None:
    """Compute straight into the file, so that the distances need not fit in memory."""
    n, dtype = len(job.X), job.X.dtype
    pairs, free = n * (n - 1) // 2, shutil.disk_usage(path.parent).free
    if pairs * dtype.itemsize > free:
        raise ValueError(
            f"The distances would take {format_bytes(pairs * dtype.itemsize)}, but the disk has "
            f"{format_bytes(free)} free."
        )
    out = np.lib.format.open_memmap(path, "w+", dtype, (pairs,))
    _condensed(job, out)
    out.flush()


def _write(file: BinaryIO, job: Job, condensed: Any) -> None:
    ids, square = np.array(job.dataset.ids, object), job.args.format == "square"
    n = len(ids)
    write_header(file, ["id", *ids] if square else ["id_1", "id_2", "distance"])
    for some in slices(n, _CELLS_AT_ONCE // n):
        rows, columns = np.arange(n)[some, None], np.arange(n)
        low, high = np.minimum(rows, columns), np.maximum(rows, columns)
        block = np.where(low < high, condensed[low * (2 * n - low - 3) // 2 + high - 1], 0)
        if square:
            write_rows(file, ids[some], block)
        else:
            first, second = np.nonzero(rows < columns)
            write_rows(file, ids[some][first], ids[second], block[first, second])
