"""A whole k-means fit: the starts, the restarts, the best of them and its history."""

import warnings
from dataclasses import dataclass, replace

import numpy as np

from warpcluster.algorithms import seeding
from warpcluster.algorithms.assignment import add_given_costs, labels_of
from warpcluster.algorithms.geometry import Geometry, Partition
from warpcluster.algorithms.history import History
from warpcluster.algorithms.lloyd import Outcome, lloyd
from warpcluster.blocks.protocol import Block, Blocks
from warpcluster.data.arrays import Array, HostArray, Indices, namespace
from warpcluster.progress import Progress

INITS = ("k-means++", "random", "random-partition")
#: Restarts run together while they hold no more samples than this between them.
_SAMPLES_AT_ONCE = 1 << 18


@dataclass(frozen=True)
class Settings:
    k: int
    #: One of `INITS`, or a start for each problem.
    init: str | Partition
    restarts: int
    max_iter: int
    tol: float
    keep_history: bool
    rng: np.random.Generator
    progress: bool | None

    def restarts_at_once(self, samples: int) -> int:
        return min(self.restarts, max(1, _SAMPLES_AT_ONCE // samples))


@dataclass(frozen=True)
class Fit:
    """The best run of each problem."""

    best: Outcome
    #: Of shape (n, problems).
    labels: Array
    histories: list[History] | None

    def in_units(self, units: HostArray) -> "Fit":
        """Restore, in place, the inertia of weights that were divided by each problem's unit."""
        with np.errstate(over="ignore", under="ignore"):
            self.best.inertia *= units
            for at, history in enumerate(self.histories or ()):
                history.inertia[:] *= units.flat[at % units.size]
        return self


def fit(blocks: Blocks, geometry: Geometry, settings: Settings) -> Fit:
    problems = np.arange(blocks.problems)
    at_once = settings.restarts_at_once(blocks.problems * blocks.n)
    outcomes, given = [], []
    for first in range(0, settings.restarts, at_once):
        if first:
            blocks.map(Block.forget)
        last = min(first + at_once, settings.restarts)
        runs = np.arange(first * len(problems), last * len(problems))
        start = _start(blocks, geometry, settings, runs, runs % len(problems))
        with Progress(settings.progress, "k-means") as bar:
            rules = settings.max_iter, settings.tol, settings.keep_history
            outcomes.append(lloyd(blocks, geometry, start, *rules, bar))
        if settings.keep_history and start.labels is not None:
            given.append(start.labels)

    every = outcomes[0] if len(outcomes) == 1 else Outcome.join(outcomes)
    winners = every.inertia.reshape(-1, len(problems)).argmin(axis=0) * len(problems) + problems
    best = every if settings.restarts == 1 else every.select(winners)
    final = Partition(winners, problems, best.centers)
    labels = labels_of(blocks, geometry, final)
    histories = None
    if settings.keep_history:
        histories = _replay(
            blocks, geometry, final, best, np.vstack(given)[winners] if given else None
        )
    return Fit(best, labels, histories)


def warn_of_empty_clusters(used: HostArray, k: int) -> None:
    if (short := np.flatnonzero(used < k)).size:
        where = f" in problem {short[0]} ({len(short)} in all fall short)" if len(used) > 1 else ""
        warnings.warn(
            f"Only {used[short[0]]} of the n_clusters={k} clusters have members{where}: there are "
            "too few distinct samples.",
            stacklevel=4,
        )


def _start(
    blocks: Blocks, geometry: Geometry, settings: Settings, runs: Indices, owners: Indices
) -> Partition:
    k, init, rng = settings.k, settings.init, settings.rng
    if init == "k-means++":
        centers, _ = seeding.plusplus(blocks, geometry, owners, k, rng, settings.progress)
        return Partition(runs, owners, centers)
    if init == "random":
        samples = seeding.random_samples(blocks, owners, k, rng)
        return Partition(runs, owners, seeding.centers_at(blocks, geometry, owners, samples))
    if isinstance(init, str):
        init = Partition.of_labels(seeding.random_partition(blocks, owners, k, rng), k)
    start = replace(init, runs=runs, owners=owners)
    return start if start.labels is None else replace(start, centers=geometry.start(blocks, start))


def _replay(
    blocks: Blocks, geometry: Geometry, final: Partition, best: Outcome, given: HostArray | None
) -> list[History]:
    """Label the samples again for each step of the best runs: the others' labels were not kept."""
    labels, inertia = [], [np.array([cost for _, cost in trail]) for trail in best.trail]
    for step in range(best.n_iter.max() + 1):
        centers = np.stack([trail[min(step, len(trail) - 1)][0] for trail in best.trail])
        partition = replace(final, centers=centers, labels=None if step else given)
        labels.append(labels_of(blocks, geometry, partition))
        if partition.labels is not None:
            first = blocks.sum(add_given_costs, geometry, partition)
            for costs, cost in zip(inertia, first, strict=True):
                costs[0] = cost
    steps = namespace(labels[0]).stack(labels)
    return [
        History(np.stack([centers for centers, _ in trail]), steps[: len(trail), :, problem], costs)
        for problem, (trail, costs) in enumerate(zip(best.trail, inertia, strict=True))
    ]
