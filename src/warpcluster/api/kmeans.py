"""What `KMeans`, `DTWKMeans` and `kmeans_batch` share above the loop, and `kmeans_plusplus`."""

from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

import numpy as np

from warpcluster.algorithms.geometry import Geometry, Partition
from warpcluster.algorithms.kmeans import INITS, Settings
from warpcluster.algorithms.seeding import plusplus
from warpcluster.api.spaces import Space, VectorSpace
from warpcluster.backends.select import Placement
from warpcluster.blocks.dataset import Dataset, read_dataset
from warpcluster.blocks.local import Demands
from warpcluster.blocks.protocol import Blocks, tile_size
from warpcluster.blocks.sources import Profile
from warpcluster.data.arrays import Array, HostArray, adopt, to_host
from warpcluster.data.checks import (
    check_choice,
    check_flag,
    check_integer,
    check_n_clusters,
    check_nonnegative,
    check_random_state,
    check_weights,
    rescale_weights,
)

#: A fit is taken to cost this many assignments, when `device="auto"` sizes it up.
STEPS_IN_A_FIT = 20


def kmeans_plusplus(
    X: Any,
    n_clusters: int,
    *,
    metric: str = "euclidean",
    sample_weight: Any = None,
    random_state: Any = None,
    device: str | None = None,
    backend: str | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
    memory: int | None = None,
) -> tuple[Array, Array]:
    """Choose starting centres by greedy k-means++, as `KMeans` does with the same seed.

    The options are those of `KMeans`.

    Returns
    -------
    centers : array of shape (n_clusters, n_features)
    indices : array of shape (n_clusters,)
        The rows of `X` that were chosen.
    """
    space, placement = VectorSpace(metric), Placement(device, backend, n_jobs, memory)
    data, rng = read_dataset(X, space.read), check_random_state(random_state)
    weights, _ = rescale_weights(check_weights(sample_weight, data.profile.n))
    k, geometry = (
        check_cluster_count(n_clusters, data.profile.n, weights),
        space.geometry(data.profile),
    )
    with open_blocks(space, data, placement, weights, data.profile.dtype, k, steps=5) as blocks:
        centers, indices = plusplus(blocks, geometry, np.zeros(1, np.int64), k, rng, progress)
    return data.restore(centers[0]), data.restore(indices[0])


def check_cluster_count(n_clusters: Any, n: int, weights: HostArray | None) -> int:
    k = check_n_clusters(n_clusters, n)
    if weights is not None and k > (weighted := np.count_nonzero(weights)):
        raise ValueError(f"n_clusters={k} is more than the {weighted} samples that have weight.")
    return k


def check_settings(
    space: Space,
    work: float,
    k: int,
    init: str | Partition,
    *,
    n_init: Any,
    max_iter: Any,
    tol: Any,
    keep_history: Any,
    random_state: Any,
    progress: bool | None,
) -> Settings:
    """Check the options of a fit whose every assignment takes `work` differences."""
    if isinstance(init, str):
        check_choice("init", init, INITS, ", or centres or labels")
    if isinstance(n_init, str):
        check_choice("n_init", n_init, ["auto"], ", or an integer")
        n_init = min(10, max(1, int(space.RESTART_WORK / work))) if isinstance(init, str) else 1
    if check_integer("n_init", n_init) > 1 and not isinstance(init, str):
        raise ValueError(
            f"n_init={n_init} would repeat the start given as init; leave it at 'auto'."
        )
    rules = check_integer("max_iter", max_iter), check_nonnegative("tol", tol)
    history, rng = check_flag("keep_history", keep_history), check_random_state(random_state)
    return Settings(k, init, int(n_init), *rules, history, rng, progress)


def is_flat(init: Any) -> bool:
    """Tell a flat list or array of numbers from anything with more axes."""
    if isinstance(init, list | tuple | range):
        return len(init) > 0 and isinstance(init[0], int | float | np.number)
    return getattr(init, "ndim", None) == 1 and getattr(init.dtype, "kind", "") != "O"


def check_labels(init: Any, n: int, k: int, name: str = "init") -> HostArray:
    labels = to_host(adopt(init, name))
    if labels.dtype.kind not in "iu" or labels.shape != (n,):
        raise ValueError(
            f"A flat {name} is read as starting labels, so it must be {n} integers, one for each "
            f"sample; got {labels.dtype} of shape {labels.shape}."
        )
    if (bad := np.flatnonzero((labels < 0) | (labels >= k))).size:
        raise ValueError(f"Labels run from 0 to {k - 1}, but {name}[{bad[0]}] is {labels[bad[0]]}.")
    return labels.astype(np.int32)


def check_start(
    space: Space, init: Any, profile: Profile, k: int
) -> tuple[str | Partition, Geometry]:
    """Check `init` for one problem; return it as `Settings` takes it, and the fit's geometry."""
    geometry = space.geometry(profile)
    if isinstance(init, str):
        return init, geometry
    if is_flat(init):
        return Partition.of_labels(check_labels(init, profile.n, k)[None], k), geometry
    centers, both = space.read_centers(init, "init", profile)
    if len(centers) != k:
        raise ValueError(f"init has {len(centers)} centres, but n_clusters={k}.")
    space.geometry(replace(both, dtype=profile.dtype))  # refuses centres that would overflow
    return Partition.of_centers(space.cast(centers, geometry, starting=True)[None]), geometry


def open_blocks(
    space: Space,
    data: Dataset,
    placement: Placement,
    weights: HostArray | None,
    dtype: np.dtype[Any],
    k: int,
    *,
    runs: int = 1,
    steps: int = 1,
    outputs: int = 0,
) -> AbstractContextManager[Blocks]:
    """Open data for `steps` assignments of `runs` runs at once, with `outputs` values a sample."""
    working_bytes = (runs * space.values_per_sample(k) + outputs) * dtype.itemsize
    work = space.work(data.profile, k) * runs * steps
    demands = Demands(dtype, tile_size(data.profile.n, k), working_bytes, work)
    return data.open(placement, None if weights is None else np.atleast_2d(weights), demands)
