"""Handing the samples to a Dask cluster."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

from warpcluster.cli.job import Job
from warpcluster.data.arrays import is_mapped
from warpcluster.data.series import Series
from warpcluster.data.slicing import slices

_CONNECT_SECONDS = 10
_PART_BYTES = 64 << 20


@contextmanager
def on_cluster(job: Job) -> Iterator[Any]:
    """Give the samples: with `--scheduler`, as a Dask collection on that cluster."""
    address = getattr(job.args, "scheduler", None)
    if address is None:
        yield job.X
        return
    if find_spec("distributed") is None:
        raise ValueError("--scheduler needs Dask: install warpcluster[dask].")
    from distributed import Client

    try:
        client = Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise ValueError(f"--scheduler {address} cannot be reached: {error}") from None
    with client, warnings.catch_warnings():
        workers = len(client.nthreads())
        if not workers:
            raise ValueError(f"The cluster at {address} has no workers.")
        warnings.filterwarnings("ignore", "Sending large graph")
        # The cluster keeps scattered parts only for as long as their futures are held.
        held: list[Any] = []
        yield _spread(client, job.X, workers, held)


def _spread(client: Any, X: Any, workers: int, held: list[Any]) -> Any:
    import dask
    import dask.array
    import dask.bag

    values = X.values if isinstance(X, Series) else X
    count = max(workers, values.nbytes // _PART_BYTES)
    pieces = list(slices(len(X), -(-len(X) // count)))

    def send(part: Any) -> Any:
        # What travels in the graph stays with the scheduler, and so outlives a worker. A mapped
        # file may be too large for that, and goes straight to the workers a part at a time.
        if is_mapped(values):
            part = client.scatter([part], hash=False)[0]
            held.append(part)
        return dask.delayed(part, traverse=False)

    if isinstance(X, Series):
        return dask.bag.from_delayed([dask.delayed(list)(send(X[some])) for some in pieces])
    parts = [dask.array.from_delayed(send(X[some]), X[some].shape, X.dtype) for some in pieces]
    return dask.array.concatenate(parts)
