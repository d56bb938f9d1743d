"""The starts of k-means, for several runs at once. Every random number is drawn on the host."""

import math
from dataclasses import dataclass
from functools import reduce

import numpy as np

from warpcluster.algorithms.geometry import Geometry
from warpcluster.blocks.protocol import Block, Blocks, tile_size
from warpcluster.data.arrays import Array, HostArray, Indices, to_host
from warpcluster.progress import Progress

_TINY, _BELOW_ONE = np.finfo(np.float64).smallest_normal, 1 - 2.0**-50
#: From this many centres on, a pool of candidates is twice as large, and mostly yields two.
_MANY_CENTERS = 16
#: A poor choice among the last centres cannot be made up for, so each gets a pool of its own.
_LAST_CENTERS = 4


def trials_for(k: int) -> int:
    """Return how many candidates greedy k-means++ weighs for each centre."""
    return (2 + int(math.log(k))) * (2 if k >= _MANY_CENTERS else 1)


def centers_at(blocks: Blocks, geometry: Geometry, owners: Indices, indices: Indices) -> HostArray:
    """Return centres on the samples `indices`, of shape (runs, t)."""
    centers = geometry.as_centers(blocks.take(owners.repeat(indices.shape[1]), indices.ravel()))
    return centers.reshape(*indices.shape, *centers.shape[1:])


def random_samples(blocks: Blocks, owners: Indices, k: int, rng: np.random.Generator) -> Indices:
    """Return k different samples for each run, drawn in proportion to their weights."""
    weights = blocks.weights
    odds = (None if weights is None else weights[owner] / weights[owner].sum() for owner in owners)
    return np.array([rng.choice(blocks.n, k, replace=False, p=p) for p in odds])


def random_partition(
    blocks: Blocks, owners: Indices, k: int, rng: np.random.Generator
) -> HostArray:
    """Return random labels for each run that leave no cluster empty."""
    labels = rng.integers(k, size=(len(owners), blocks.n), dtype=np.int32)
    np.put_along_axis(labels, random_samples(blocks, owners, k, rng), np.arange(k)[None], axis=1)
    return labels


def plusplus(
    blocks: Blocks,
    geometry: Geometry,
    owners: Indices,
    k: int,
    rng: np.random.Generator,
    progress: bool | None,
) -> tuple[HostArray, Indices]:
    """Return greedy k-means++ centres, (runs, k, ...), and the samples that they are on.

    Each centre is the best of a pool of candidates, drawn in proportion to their costs. Taking
    two from a larger pool halves the passes over the data, and misses fewer clusters.
    Each candidate is drawn in two stages, a tile and then a sample within it, so that only the
    tiles' sums and the candidates ever leave the blocks.
    """
    runs, tile = np.arange(len(owners)), tile_size(blocks.n)
    draws = rng.random((len(owners), k, trials_for(k)))
    chosen = np.empty((len(owners), k), np.int64)
    if blocks.weights is None:
        chosen[:, :1] = draws[:, 0, :1] * blocks.n
    else:
        chosen[:, :1] = _pick(blocks.weights[owners, None, :], draws[:, 0, :1])[0]
    indices, candidates = chosen[:, :1], centers_at(blocks, geometry, owners, chosen[:, :1])
    centers, taken = candidates.repeat(k, axis=1), np.zeros(indices.shape, bool)
    seeds = _Seeds(geometry, owners, centers[:, :0], 0, runs, tile)
    pool, cost = 0, np.full(len(owners), np.inf)
    with Progress(progress, "k-means++", k) as bar:
        for count in range(k):
            weighed = zip(*blocks.map(seeds.weigh, candidates, pool), strict=True)
            sums, starts = (np.concatenate(parts, axis=-1) for parts in weighed)
            totals = np.where(taken, np.inf, sums.sum(axis=2))
            winners = totals.argmin(axis=1)
            centers[:, count], chosen[:, count] = candidates[runs, winners], indices[runs, winners]
            bar.advance()
            if count + 1 == k:
                break
            seeds = _Seeds(geometry, owners, centers[:, : count + 1], pool, winners, tile)
            before, cost = cost, totals[runs, winners]
            # Copies of the winner tie with it. While half of the cost is left, half of the pool
            # is as good as a new draw.
            taken = totals == cost[:, None]
            stale = taken.all(axis=1) | (2 * cost < before)
            stale |= k < _MANY_CENTERS or count % 2 == 0 or k - (count + 1) <= _LAST_CENTERS
            if np.count_nonzero(stale):
                tiles, fractions = _pick(sums[runs, winners][:, None, :], draws[:, count + 1])
                drawn = reduce(np.add, blocks.map(seeds.locate, starts[tiles], fractions))
                # Once every sample is on a centre, the remaining centres repeat the first.
                drawn[cost == 0] = chosen[cost == 0, :1]
                indices, taken = np.where(stale[:, None], drawn, indices), taken & ~stale[:, None]
                candidates, pool = centers_at(blocks, geometry, owners, indices), pool + 1
    blocks.map(Block.forget)
    return centers, chosen


def _pick(masses: HostArray, draws: HostArray) -> tuple[Indices, HostArray]:
    """Turn each draw from [0, 1) into a place along the last axis of `masses`, never one of no
    mass if there is another, and into how far through that place's mass the draw fell."""
    ends = masses.cumsum(axis=-1, dtype=np.float64)
    whole = ends[..., -1]
    targets = np.minimum(draws, _BELOW_ONE) * whole
    places = (ends > targets[..., None]).argmax(axis=-1)
    flat = places + np.arange(0, ends.size, ends.shape[-1]).reshape(whole.shape)
    mass = np.maximum(masses.take(flat), _TINY)
    return places, np.maximum(1 - (ends.take(flat) - targets) / mass, 0)


@dataclass(frozen=True)
class _Seeds:
    """The centres chosen so far. Each block keeps its samples' costs to the closest of them."""

    geometry: Geometry
    owners: Indices
    centers: HostArray
    #: The number of the pool that each run's last centre came from, and its place there.
    pool: int
    winners: Indices
    tile: int

    def weigh(self, block: Block, candidates: HostArray, pool: int) -> tuple[HostArray, Indices]:
        """Return what each tile would cost with each candidate added, and where the tiles start."""
        closest, starts = self._closest(block), np.arange(block.start, block.stop, self.tile)
        costs = block.state.pop("pools", {}).get(pool)
        if costs is None and closest is not None:
            sums = self.geometry.streamed_sums(block, self.owners, candidates, closest, self.tile)
            if sums is not None:
                return to_host(sums), starts
        if costs is None:
            costs = self.geometry.costs(block, self.owners, candidates, closest)
        closest = costs[:, 0, :] if closest is None else closest
        if math.prod(candidates.shape[:2]) * self.geometry.dtype.itemsize <= block.allowance:
            block.state["pools"] = {pool: costs}
        sums = block.backend.capped_sums(
            costs, closest, self.owners, block.device_weights, self.tile
        )
        return to_host(sums), starts

    def locate(self, block: Block, starts: Indices, fractions: HostArray) -> Indices:
        """Return the sample at each fraction of the tile at each start; 0 if it is elsewhere."""
        here = (block.start <= starts) & (starts < block.stop)
        if not np.count_nonzero(here):
            return np.zeros_like(starts)
        xp, n = block.backend.xp, len(block)
        samples = (here * (starts - block.start))[..., None] + np.arange(self.tile)
        inside, samples = samples < n, np.minimum(samples, n - 1)
        places = block.backend.asarray(
            (samples + n * np.arange(len(starts))[:, None, None]).ravel()
        )
        masses = to_host(xp.take(xp.reshape(self._closest(block), (-1,)), places))
        masses = masses.reshape(samples.shape) * inside
        if block.weights is not None:
            masses = masses * block.weights[self.owners[:, None, None], samples]
        return here * (starts + _pick(masses, fractions)[0])

    def _closest(self, block: Block) -> Array:
        """Bring the block's costs up to date with the centres, and return them: (runs, n), or None
        while there is no centre."""
        xp, wanted = block.backend.xp, self.centers.shape[1]
        count, closest = block.state.get("closest", (0, None))
        tried = block.state.get("pools", {}).get(self.pool)
        while count < wanted:
            if tried is not None and count == wanted - 1:
                rows = block.backend.asarray(
                    np.arange(len(self.owners)) * tried.shape[1] + self.winners
                )
                costs = xp.take(xp.reshape(tried, (-1, len(block))), rows, axis=0)
            else:
                center = self.centers[:, count : count + 1]
                costs = self.geometry.costs(block, self.owners, center, closest)[:, 0, :]
            count, closest = count + 1, costs if closest is None else xp.minimum(closest, costs)
        block.state["closest"] = count, closest
        return closest
