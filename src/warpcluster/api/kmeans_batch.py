"""Many independent k-means problems in one call."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from warpcluster.algorithms import kmeans
from warpcluster.algorithms.assignment import labels_of
from warpcluster.algorithms.geometry import Partition
from warpcluster.algorithms.history import History
from warpcluster.api.kmeans import (
    STEPS_IN_A_FIT,
    check_cluster_count,
    check_labels,
    check_settings,
    check_start,
    is_flat,
    open_blocks,
)
from warpcluster.api.problems import Problems
from warpcluster.api.spaces import VectorSpace
from warpcluster.backends.select import Placement
from warpcluster.data.arrays import Array, HostArray, Origin, adopt, namespace, to_host
from warpcluster.data.checks import check_integer, check_weights, rescale_weights


@dataclass(frozen=True, eq=False)
class KMeansBatch:
    """What `kmeans_batch` found.

    Attributes
    ----------
    centers : array of shape (problems, n_clusters, n_features)
    labels : array of shape (problems, n), or a list of arrays if the problems came as a list
    inertia, n_iter : array of shape (problems,)
    history : list of History, or None
        One for each problem, with `keep_history=True`.
    """

    centers: Array
    labels: Any
    inertia: Array
    n_iter: Array
    history: list[History] | None
    metric: str
    device: str | None
    backend: str | None
    n_jobs: int | None
    memory: int | None

    def predict(self, X: Any) -> Any:
        """Label new vectors, each with the centres of its own problem.

        `X` is (problems, m, n_features) or a list, and the labels come back in the same form. Or,
        as in product quantisation, it is (m, problems * n_features), where each row holds a vector
        for each problem in turn; the codes are then (m, problems).
        """
        count, k, d = self.centers.shape
        listed = isinstance(X, list | tuple) and not (X and is_flat(X[0]))
        if not listed and (rows := adopt(X)).ndim == 2:
            if rows.shape[1] != count * d:
                raise ValueError(
                    f"X has {rows.shape[1]} features, but {count} problems of {d} make {count * d}."
                )
            xp = namespace(rows)
            split = xp.permute_dims(xp.reshape(rows, (rows.shape[0], count, d)), (1, 0, 2))
            return Origin.of(X).restore(self.predict(split).T)
        space, placement = (
            VectorSpace(self.metric),
            Placement(self.device, self.backend, self.n_jobs, self.memory),
        )
        problems = Problems(X, space)
        if len(problems) != count:
            raise ValueError(f"X holds {len(problems)} problems, but {count} were fitted.")
        flat, both = space.read_centers(
            to_host(adopt(self.centers)).reshape(-1, d), "the fit", problems.profile
        )
        geometry = space.geometry(both)
        centers, labels = space.cast(flat, geometry, starting=False).reshape(count, k, d), []
        for group in problems.groups:
            with open_blocks(
                space, problems.padded(group), placement, None, both.dtype, k, runs=len(group)
            ) as blocks:
                labels.append(labels_of(blocks, geometry, Partition.of_centers(centers[group])))
        return problems.unpad(labels)


def kmeans_batch(
    X: Any,
    n_clusters: int,
    *,
    metric: str = "euclidean",
    init: Any = "k-means++",
    n_init: int | str = "auto",
    max_iter: int = 300,
    tol: float = 1e-6,
    keep_history: bool = False,
    random_state: Any = None,
    sample_weight: Any = None,
    device: str | None = None,
    backend: str | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
    memory: int | None = None,
) -> KMeansBatch:
    """Run k-means on many problems together; each stops on its own.

    Parameters
    ----------
    X : array of shape (problems, n, n_features), or a list of arrays of shape (n_i, n_features)
    n_clusters : int
        The same for every problem.
    init : {"k-means++", "random", "random-partition"}, centres or labels
        Centres have shape (problems, n_clusters, n_features), or (n_clusters, n_features) to
        share them. Labels are integers, in the form of the result's `labels`.
    sample_weight : array of shape (problems, n), or a list of arrays, optional
    metric, n_init, max_iter, tol, keep_history, random_state, device, backend, n_jobs, progress, \
memory
        As in `KMeans`. `n_init="auto"` sizes up all the problems together.

    Returns
    -------
    KMeansBatch
    """
    space, placement = VectorSpace(metric), Placement(device, backend, n_jobs, memory)
    problems, k = Problems(X, space), check_integer("n_clusters", n_clusters)
    profile, weights = problems.profile, _check_weights(sample_weight, problems, k)
    geometry, given = space.geometry(profile), _check_start(space, init, problems, k)
    settings = check_settings(
        *(space, space.work(profile, k), k, init if given is None else given),
        n_init=n_init,
        max_iter=max_iter,
        tol=tol,
        keep_history=keep_history,
        random_state=random_state,
        progress=progress,
    )
    fits = []
    for group in problems.groups:
        data = problems.padded(group)
        if given is not None:
            labels = None if given.labels is None else problems.pad(given.labels, group)
            settings = replace(
                settings, init=replace(Partition.of_centers(given.centers[group]), labels=labels)
            )
        runs = len(group) * settings.restarts_at_once(len(group) * data.profile.n)
        padded, units = rescale_weights(problems.padded_weights(weights, group))
        with open_blocks(
            space, data, placement, padded, profile.dtype, k, runs=runs, steps=STEPS_IN_A_FIT
        ) as blocks:
            fits.append(kmeans.fit(blocks, geometry, settings).in_units(units))

    def in_order(field: str) -> HostArray:
        return np.concatenate([getattr(fit.best, field) for fit in fits])[problems.places]

    kmeans.warn_of_empty_clusters(in_order("used"), k)
    restore, history = problems.origin.restore, None
    if settings.keep_history:
        every = [one for fit in fits for one in fit.histories or ()]
        history = [
            History(restore(every[at].centers), restore(every[at].labels[:, :n]), every[at].inertia)
            for at, n in zip(problems.places.tolist(), problems.sizes.tolist(), strict=True)
        ]
    centers, inertia, n_iter = (
        restore(in_order(name)) for name in ("centers", "inertia", "n_iter")
    )
    labels = problems.unpad([fit.labels for fit in fits])
    return KMeansBatch(
        centers, labels, inertia, n_iter, history, metric, device, backend, n_jobs, memory
    )


def _per_problem(values: Any, problems: Problems, name: str) -> Any:
    rows = (
        values if isinstance(values, list | tuple) else np.atleast_1d(to_host(adopt(values, name)))
    )
    if len(rows) != len(problems):
        raise ValueError(f"{name} has {len(rows)} rows, but X holds {len(problems)} problems.")
    return rows


def _check_weights(sample_weight: Any, problems: Problems, k: int) -> HostArray | None:
    """Check each problem's weights, and that it has k samples; return the weights end to end."""
    if sample_weight is None and problems.sizes.min() >= k:
        return None
    given = [None] * len(problems) if sample_weight is None else sample_weight
    weights = []
    for at, row in enumerate(_per_problem(given, problems, "sample_weight")):
        try:
            weights.append(check_weights(row, int(problems.sizes[at])))
            check_cluster_count(k, int(problems.sizes[at]), weights[-1])
        except ValueError as error:
            raise ValueError(f"In problem {at}: {error}") from None
    return np.concatenate(
        [np.ones(n) if w is None else w for w, n in zip(weights, problems.sizes, strict=True)]
    )


def _check_start(space: VectorSpace, init: Any, problems: Problems, k: int) -> Partition | None:
    """Return a given start, with any labels end to end."""
    if isinstance(init, str):
        return None
    count, d = len(problems), problems.profile.channels
    rows = (
        [to_host(adopt(row, "init")) for row in init]
        if isinstance(init, list | tuple)
        else list(np.atleast_1d(to_host(adopt(init, "init"))))
    )
    shapes = [row.shape for row in rows]
    shared = shapes == [(d,)] * k
    if shapes == [(n,) for n in problems.sizes] and all(row.dtype.kind in "iu" for row in rows):
        if shared:
            raise ValueError("init could be labels or centres; give each problem its own centres.")
        labels = [check_labels(row, len(row), k, f"init[{at}]") for at, row in enumerate(rows)]
        return replace(Partition.of_centers(np.empty((count, k))), labels=np.concatenate(labels))
    if not shared and shapes != [(k, d)] * count:
        raise ValueError(
            f"init must be centres of shape {count, k, d} or {k, d}, or an integer label for each "
            f"sample of each problem; got {len(rows)} item(s), the first of shape {shapes[:1]}."
        )
    start, _ = check_start(
        space, np.reshape(rows, (-1, d)), problems.profile, k if shared else count * k
    )
    assert isinstance(start, Partition)
    return Partition.of_centers(np.broadcast_to(start.centers.reshape(-1, k, d), (count, k, d)))
