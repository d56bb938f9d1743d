"""From what users pass to samples on a device, for whatever takes a `metric`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from warpcluster.algorithms.samples import Samples, place
from warpcluster.backends.select import Placement
from warpcluster.data.arrays import Indices, Origin, is_array, to_host
from warpcluster.data.metrics import Checked, Metric
from warpcluster.data.series import Series


@contextmanager
def open_samples(
    X: Checked, metric: Metric, placement: Placement, partners: int | None = None, dtype: Any = None
) -> Iterator[Samples]:
    """Place `X` for a job that compares each sample with `partners` others, or with all."""
    with placement.open(X.array, X.n * (partners or X.n) * X.pair_work) as backend:
        yield place(backend, metric, X, dtype)


def origin_of(X: Any, checked: Checked) -> Origin:
    return checked.data.origin if isinstance(checked.data, Series) else Origin.of(X)


def check_labels(labels: Any, n: int) -> Indices:
    """Return labels of any kind as numbers from 0, in sorted order, with none unused."""
    given = to_host(labels) if is_array(labels) else np.asarray(labels)
    if given.shape != (n,):
        raise ValueError(f"labels has shape {given.shape}, but there are {n} samples.")
    if given.dtype == object:
        import pandas

        missing = pandas.isna(given)
    else:
        missing = given != given
    if missing.any():
        raise ValueError(f"labels[{missing.argmax()}] is missing; every sample needs a label.")
    return np.unique(given, return_inverse=True)[1].astype(np.int64)
