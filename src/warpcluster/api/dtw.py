"""Dynamic time warping: one pair, matched pairs, and matrices of distances."""

import math
from typing import Any

import numpy as np

from warpcluster.algorithms.dtw import (
    TOO_LARGE,
    DistanceMatrix,
    load,
    paired_distances,
    warping_path,
)
from warpcluster.backends.limits import check_fits
from warpcluster.backends.select import Placement, small_pair_shortcut
from warpcluster.data.arrays import Array, adopt, is_dask, namespace
from warpcluster.data.checks import check_output
from warpcluster.data.dtw_options import DTWOptions, path_terms
from warpcluster.data.series import Series, pack, pack_one


def dtw(
    a: Any,
    b: Any,
    *,
    window: int | None = None,
    cost: str = "sqeuclidean",
    latlon: bool = False,
    device: str | None = None,
    backend: str | None = None,
    n_jobs: int | None = None,
) -> float:
    """Return the DTW distance between two series.

    Parameters
    ----------
    a, b : array of shape (length,) or (length, channels)
        The lengths may differ. All channels warp together.
    window : int, optional
        The Sakoe-Chiba radius: for lengths n and m, cell (i, j) is allowed when
        `-window - max(0, n - m) <= j - i <= window + max(0, m - n)`.
    cost : {"sqeuclidean", "euclidean"}
        The cost of a step. With squared steps, the distance is the root of the path's cost;
        with plain ones, it is the path's cost itself.
    latlon : bool
        Read two channels as degrees of latitude and longitude. Distances are chords in km.
    device : {"cpu", "cuda", "cuda:N", "auto"}, optional
        Where to compute; by default, where the data is.
    backend : {"portable", "cpu", "cuda"}, optional
        By default, the fastest for the device. "portable" runs array API code on any device.
    n_jobs : int, optional
        The number of threads; by default, the cores that this process may use.
    """
    options = DTWOptions(window, cost, latlon)
    if device is None and backend is None and n_jobs is None:
        distance = small_pair_shortcut(adopt(a, "a"), adopt(b, "b"), options)
        if not math.isnan(distance):
            return distance
    x, y = pack_one(a, "a"), pack_one(b, "b")
    dtype = options.check(a=x, b=y)
    with Placement(device, backend, n_jobs).open(x.values, _work(options, x, y, 1)) as on:
        return float(paired_distances(on, x, y, options, dtype, progress=False)[0])


def dtw_path(
    a: Any,
    b: Any,
    *,
    window: int | None = None,
    cost: str = "sqeuclidean",
    latlon: bool = False,
    device: str | None = None,
    backend: str | None = None,
    n_jobs: int | None = None,
) -> tuple[Array, float]:
    """Return the best warping path between two series, and their distance.

    The options are those of `dtw`. Walking back from the end, ties go diagonal, then to i - 1,
    then to j - 1.

    Returns
    -------
    path : integer array of shape (steps, 2)
        Each row (i, j) matches `a[i]` with `b[j]`.
    distance : float
    """
    options, x, y = DTWOptions(window, cost, latlon), pack_one(a, "a"), pack_one(b, "b")
    dtype = options.check(a=x, b=y)
    with Placement(device, backend, n_jobs).open(x.values, _work(options, x, y, 1)) as on:
        rows, cols = (load(on, side, options, dtype) for side in (x, y))
        path, distance = warping_path(on, rows, cols, options)
    return x.origin.restore(path), distance


def dtw_paired(
    X: Any,
    Y: Any,
    *,
    window: int | None = None,
    cost: str = "sqeuclidean",
    latlon: bool = False,
    device: str | None = None,
    backend: str | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
    memory: int | None = None,
) -> Array:
    """Return the distance from each `X[i]` to `Y[i]`, of shape (n,).

    `X` and `Y` are data sets of n series each. The options are those of `dtw_cdist`.
    """
    options, x, y = DTWOptions(window, cost, latlon), pack(X), pack(Y, "Y")
    if len(x) != len(y):
        raise ValueError(f"X has {len(x)} series, but Y has {len(y)}; dtw_cdist takes every pair.")
    dtype = options.check(X=x, Y=y)
    placement = Placement(device, backend, n_jobs, memory)
    with placement.open(x.values, _work(options, x, y, len(x))) as on:
        return x.origin.restore(paired_distances(on, x, y, options, dtype, progress))


def dtw_cdist(
    X: Any,
    Y: Any,
    *,
    window: int | None = None,
    cost: str = "sqeuclidean",
    latlon: bool = False,
    out: Array | None = None,
    device: str | None = None,
    backend: str | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
    memory: int | None = None,
) -> Array:
    """Return the distance from each series of `X` to each of `Y`, of shape (n, m).

    Parameters
    ----------
    X, Y : data sets of n and m series
        Anything that `as_series` takes or returns. If either is a Dask array or a Dask bag of
        series, the result is a lazy Dask array.
    window, cost, latlon, device, backend, n_jobs
        As in `dtw`.
    out : C-contiguous float array of shape (n, m), optional
        Where to write the result, piece by piece. It may be a memory map.
    progress : bool, optional
        By default, a bar shows after about two seconds, on a terminal or in a notebook.
    memory : int, optional
        A budget in bytes for temporary arrays. It never changes a result.
    """
    options, placement = (
        DTWOptions(window, cost, latlon),
        Placement(device, backend, n_jobs, memory),
    )
    return _matrix({"X": X, "Y": Y}, options, placement, out, progress)


def dtw_pdist(
    X: Any,
    *,
    window: int | None = None,
    cost: str = "sqeuclidean",
    latlon: bool = False,
    out: Array | None = None,
    device: str | None = None,
    backend: str | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
    memory: int | None = None,
) -> Array:
    """Return the distances among n series in SciPy's condensed order: shape (n * (n - 1) / 2,).

    The options are those of `dtw_cdist`.
    """
    options, placement = (
        DTWOptions(window, cost, latlon),
        Placement(device, backend, n_jobs, memory),
    )
    return _matrix({"X": X}, options, placement, out, progress)


def _work(options: DTWOptions, x: Series, y: Series, pairs: int) -> float:
    return pairs * options.cells(x.mean_length, y.mean_length) * x.channels


def _matrix(
    inputs: dict[str, Any],
    options: DTWOptions,
    placement: Placement,
    out: Array | None,
    progress: bool | None,
) -> Array:
    if any(map(is_dask, inputs.values())):
        from warpcluster.api.dask_matrix import distance_matrix

        return distance_matrix(inputs, options, placement, out, progress)
    packed = {name: pack(X, name) for name, X in inputs.items()}
    dtype, x, y = options.check(**packed), packed["X"], packed.get("Y")
    shape = (len(x) * (len(x) - 1) // 2,) if y is None else (len(x), len(y))
    count = math.prod(shape)
    other = x if y is None else y
    terms = path_terms(max(x.longest, other.longest), x.channels)
    target = None if out is None else check_output(out, shape, x.extent | other.extent, terms)
    for name, X in packed.items():
        on_host = isinstance(target, np.ndarray) and isinstance(X.values, np.ndarray)
        if on_host and np.may_share_memory(target, X.values):
            raise ValueError(f"out shares memory with {name}, which it would overwrite.")
    with placement.open(x.values, _work(options, x, other, count)) as on:
        if target is None and x.origin.xp is None and not on.on_host:
            # The result is bound for the host, so the GPU need not hold all of it.
            check_fits(Placement().open(x.offsets), count * dtype.itemsize, "The result", TOO_LARGE)
            target = np.empty(count, dtype)
        flat = DistanceMatrix(on, x, y, options, dtype).compute(progress, target)
    return x.origin.restore(namespace(flat).reshape(flat, shape)) if out is None else out
