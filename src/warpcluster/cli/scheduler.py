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
        with _spread(client, job.X, workers) as samples:
            yield samples


@contextmanager
def _spread(client: Any, X: Any, workers: int) -> Iterator[Any]:
    import dask
    import dask.array
    import dask.bag

    ragged = isinstance(X, Series)
    values = X.values if ragged else X
    count = max(workers, values.nbytes // _PART_BYTES)
    pieces = [X[some] for some in slices(len(X), -(-len(X) // count))]

    def send(part: Any) -> Any:
        # What travels in the graph stays with the scheduler, and so outlives a worker. A mapped
        # file may be too large for that, and goes straight to the workers a part at a time.
        if is_mapped(values):
            return client.scatter([part], hash=False)[0]
        return dask.delayed(part, traverse=False)

    # The cluster keeps a scattered part only while its future is held, as it is here.
    sent = [send(list(piece) if ragged else piece) for piece in pieces]
    if ragged:
        yield dask.bag.from_delayed(sent)
    else:
        parts = zip(sent, pieces, strict=True)
        yield dask.array.concatenate(
            [dask.array.from_delayed(s, p.shape, p.dtype) for s, p in parts]
        )
