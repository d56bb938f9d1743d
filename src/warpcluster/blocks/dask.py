"""Blocks on the workers of a Dask cluster.

Each worker holds a share of the partitions and runs them as local blocks, in one task a pass.
Results come back for each partition and are added in the partitions' order, so none depends on
which worker held what. Dask rebuilds a lost share from its graph, and the blocks their state.
"""

import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import pairwise
from operator import attrgetter, methodcaller
from typing import Any

import dask
import dask.array
import dask.bag
import distributed
import numpy as np

from warpcluster.backends.select import Placement
from warpcluster.blocks.local import Demands, LocalBlocks
from warpcluster.blocks.protocol import Blocks
from warpcluster.blocks.sources import Profile, Source
from warpcluster.data.arrays import Array, HostArray, Indices, to_host
from warpcluster.data.series import check_channels, offsets_of


def current_client() -> Any:
    try:
        return distributed.get_client()
    except ValueError:
        raise RuntimeError(
            "A Dask input needs a cluster to run on. Start one with distributed.Client() first."
        ) from None


def _partitions(X: Any, name: str) -> list[Any]:
    if isinstance(X, dask.bag.Bag):
        return X.map_partitions(list).to_delayed()
    if not isinstance(X, dask.array.Array):
        raise TypeError(f"{name} must be a Dask array or a Dask bag; got {type(X).__name__}.")
    if X.ndim < 2:
        raise ValueError(f"{name} must have a row for each sample; got shape {X.shape}.")
    return list(X.rechunk(dict.fromkeys(range(1, X.ndim), -1)).to_delayed().ravel())


def _read(read: Callable[[Any, str], Source], name: str, partition: Any) -> Source | None:
    return read(partition, name) if len(partition) else None


def _profile(source: Source | None) -> Profile | None:
    return None if source is None else source.profile


class DaskDataset:
    """See `Dataset`. Each partition is checked on a worker, and stays there."""

    def __init__(self, X: Any, read: Callable[[Any, str], Source], name: str = "X") -> None:
        self.client = current_client()
        sources = [
            dask.delayed(partial(_read, read, f"partition {at} of {name}"))(partition)
            for at, partition in enumerate(_partitions(X, name))
        ]
        futures = self.client.compute(sources)
        profiles = self.client.gather(self.client.map(_profile, futures))
        filled = [at for at, profile in enumerate(profiles) if profile]
        if not filled:
            raise ValueError(f"{name} holds no samples.")
        for at in filled:
            counts = profiles[at].channels, profiles[filled[0]].channels
            check_channels(
                counts[0], f"Partition {at} of {name}", counts[1], f"partition {filled[0]}"
            )
        #: For each partition that has samples: a lazy `Source`, the same on a worker, its profile.
        self.sources, self.futures, self.profiles = (
            [part[at] for at in filled] for part in (sources, futures, profiles)
        )
        self.profile: Profile = reduce(Profile.join, self.profiles)

    @contextmanager
    def open(
        self, placement: Placement, weights: HostArray | None, demands: Demands
    ) -> Iterator[Blocks]:
        yield DaskBlocks(self, placement, weights, demands)

    def restore(self, result: Array) -> Array:
        return result


@dataclass(frozen=True)
class _Part:
    """How to open one partition as blocks."""

    placement: Placement
    weights: HostArray | None
    demands: Demands
    first: int

    def open(self, source: Source, threads: int, share: float = 1) -> LocalBlocks:
        placement = replace(self.placement, n_jobs=self.placement.n_jobs or threads)
        backend = placement.open(source.values, self.demands.work)
        return LocalBlocks(backend, source, self.weights, self.demands, self.first, share)

    def gather(
        self, function: Callable[..., Array], args: tuple[Any, ...], like: HostArray, source: Source
    ) -> HostArray:
        blocks = self.open(source, threads=1)  # Dask runs one such task on each thread
        with blocks.backend:
            return to_host(blocks.gather(function, *args, like=like))


class _Share:
    """A worker's partitions. Their blocks stay behind if it is moved or spilled."""

    def __init__(self, parts: list[_Part], *sources: Source) -> None:
        self._parts, self._sources = parts, sources
        self._opened: list[LocalBlocks] = []

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_opened": []}

    def run(self, calls: list[Callable[[LocalBlocks], Any]]) -> tuple[str, list[Any]]:
        """Make one call on each partition; return where that happened, and the results."""
        worker, results = distributed.get_worker(), []
        if not self._opened:
            whole = sum(source.profile.steps for source in self._sources)
            self._opened = [
                part.open(source, worker.state.nthreads, source.profile.steps / whole)
                for part, source in zip(self._parts, self._sources, strict=True)
            ]
        for blocks, call in zip(self._opened, calls, strict=True):
            with blocks.backend:
                results.append(call(blocks))
        return worker.address, results


class DaskBlocks:
    """See `Blocks`."""

    problems = 1

    def __init__(
        self, data: DaskDataset, placement: Placement, weights: HostArray | None, demands: Demands
    ) -> None:
        self.n, self.weights, self._data = data.profile.n, weights, data
        self._cuts = offsets_of([profile.n for profile in data.profiles])
        self._parts = [
            _Part(placement, None if weights is None else weights[:, start:stop], demands, start)
            for start, stop in pairwise(self._cuts.tolist())
        ]
        #: For each worker, the numbers of its partitions and the future of its `_Share`.
        self._shares: dict[str, tuple[list[int], Any]] = {}

    def map[Result](self, function: Callable[..., Result], *args: Any) -> list[Result]:
        call = methodcaller("map", function, *args)
        return [result for results in self._run([call] * len(self._parts)) for result in results]

    def sum(self, function: Callable[..., Array], *args: Any) -> HostArray:
        return reduce(np.add, self._run([methodcaller("sum", function, *args)] * len(self._parts)))

    def gather(self, function: Callable[..., Array], *args: Any, like: HostArray) -> Array:
        """The result is lazy, and depends on the input alone, so it outlasts the cluster."""
        pieces = [
            dask.array.from_delayed(
                dask.delayed(partial(part.gather, function, args, like))(source),
                (profile.n, *like.shape[1:]),
                meta=like,
            )
            for part, source, profile in zip(
                self._parts, self._data.sources, self._data.profiles, strict=True
            )
        ]
        return dask.array.concatenate(pieces)

    def take(self, owners: Indices, indices: Indices) -> HostArray:
        homes = np.searchsorted(self._cuts, indices, side="right") - 1
        wanted = [indices[homes == at] for at in range(len(self._parts))]
        calls = [
            methodcaller("take", 0 * some, some) if len(some) else attrgetter("n")
            for some in wanted
        ]
        found = [part for part, some in zip(self._run(calls), wanted, strict=True) if len(some)]
        return np.concatenate(found)[np.argsort(np.argsort(homes, kind="stable"))]

    def _run(self, calls: Sequence[Callable[[LocalBlocks], Any]]) -> list[Any]:
        """Return `calls[i](blocks of partition i)`, for each i."""
        shares, results = self._shares or self._deal(), dict[int, Any]()
        futures = [
            self._submit(worker, partial(_Share.run, calls=[calls[at] for at in held]), share)
            for worker, (held, share) in shares.items()
        ]
        self._shares = shares
        for (worker, (held, _)), (where, answers) in zip(
            shares.items(), self._data.client.gather(futures), strict=True
        ):
            results.update(zip(held, answers, strict=True))
            if where != worker:
                self._shares = {}  # that worker is gone, so the next pass deals again
        return [results[at] for at in range(len(calls))]

    def _deal(self) -> dict[str, tuple[list[int], Any]]:
        """Leave each partition with a worker that has it, unless that overloads the worker."""
        client, futures = self._data.client, self._data.futures
        client.wait_for_workers(1)
        threads, holders = client.nthreads(), client.who_has(futures)
        room = {
            worker: self._data.profile.steps * count / sum(threads.values())
            for worker, count in threads.items()
        }
        held: dict[str, list[int]] = {}
        for at, (future, profile) in enumerate(zip(futures, self._data.profiles, strict=True)):
            able = [
                worker
                for worker in holders.get(future.key, ())
                if room.get(worker, 0) > profile.steps / 2
            ]
            worker = max(able or room, key=room.__getitem__)
            held.setdefault(worker, []).append(at)
            room[worker] -= profile.steps
        return {
            worker: (
                some,
                self._submit(
                    worker,
                    partial(_Share, [self._parts[at] for at in some]),
                    *(futures[at] for at in some),
                ),
            )
            for worker, some in held.items()
        }

    def _submit(self, worker: str, function: Callable[..., Any], *args: Any) -> Any:
        key = f"warpcluster-{uuid.uuid4().hex}"
        return self._data.client.submit(
            function, *args, key=key, workers=[worker], allow_other_workers=True
        )
