"""The problems of a batch, checked and sorted into groups that run together."""

from dataclasses import replace
from typing import Any

import numpy as np

from warpcluster.api.spaces import VectorSpace
from warpcluster.blocks.dataset import LocalDataset
from warpcluster.blocks.sources import VectorSource
from warpcluster.data.arrays import (
    FLOAT64,
    Array,
    HostArray,
    Indices,
    Origin,
    adopt,
    adopt_all,
    cast,
    concat,
    reshape,
    take,
    to_host,
)
from warpcluster.data.checks import Extent, check_scale, safe_range
from warpcluster.data.series import Series, offsets_of

_GROUP_SAMPLES = 1 << 22


class Problems:
    """Problems of similar size form a group, padded to its largest with samples of weight 0."""

    def __init__(self, X: Any, space: VectorSpace) -> None:
        self._listed = isinstance(X, list | tuple)
        self._rows = self._join(X) if self._listed else self._flatten(X)
        self.origin, self.sizes = Origin.of(X[0] if self._listed else X), self._rows.lengths
        try:
            self._source = space.read(self._rows.values, "X")
        except ValueError:
            for at, problem in enumerate(self._rows):  # for a message that names the problem
                space.read(problem, f"X[{at}]")
            raise
        self.profile = self._source.profile
        self._check_scales()

        self.groups: list[Indices] = []
        octaves = np.frexp(self.sizes)[1]
        for octave in np.unique(octaves).tolist():
            members, room = np.flatnonzero(octaves == octave), max(1, _GROUP_SAMPLES >> octave)
            self.groups += np.split(members, range(room, len(members), room))
        #: Where each problem stands once the groups are laid end to end.
        self.places = np.argsort(np.concatenate(self.groups))

    def __len__(self) -> int:
        return len(self.sizes)

    def padded(self, group: Indices) -> LocalDataset:
        values, n = self._rows.values, int(self.sizes[group].max())
        if self.sizes[group].min() == n and group[-1] - group[0] == len(group) - 1:
            values = self._rows[group[0] : group[-1] + 1].values
        else:
            values = take(values, self._samples(group).ravel())
        profile = replace(self.profile, n=n, steps=n)
        values = reshape(values, (len(group), n, -1))
        return LocalDataset(VectorSource(profile, values, self._source.normalise), self.origin)

    def pad(self, values: HostArray, group: Indices) -> HostArray:
        """Pad a group's share of `values`, which has one for each sample of each problem."""
        return values[self._samples(group)]

    def padded_weights(self, weights: HostArray | None, group: Indices) -> HostArray | None:
        sizes = self.sizes[group]
        if weights is None and sizes.min() == sizes.max():
            return None
        real = np.arange(sizes.max()) < sizes[:, None]
        return real * (1.0 if weights is None else self.pad(weights, group))

    def unpad(self, labels: list[Array]) -> Any:
        """Turn each group's (n, problems) labels into the form that the problems came in."""
        if not self._listed:
            joined = concat([part.T for part in labels])
            return self.origin.restore(joined)
        parts = [self.origin.restore(part.T) for part in labels]
        rows = [part[row, :] for part in parts for row in range(part.shape[0])]
        return [
            rows[at][:n] for at, n in zip(self.places.tolist(), self.sizes.tolist(), strict=True)
        ]

    def _samples(self, group: Indices) -> Indices:
        last = self.sizes[group, None] - 1
        return self._rows.offsets[group, None] + np.minimum(np.arange(last.max() + 1), last)

    def _check_scales(self) -> None:
        """Refuse a problem whose differences vanish, though those of the others do not."""
        values, offsets, profile = self._rows.values, self._rows.offsets, self.profile
        ends = np.concatenate([offsets[:-1], offsets[1:] - 1])
        first, last = np.split(to_host(cast(take(values, ends), FLOAT64)), 2)
        # Two samples are enough to clear nearly every problem.
        spread = np.abs(first / 2 - last / 2).max(axis=1)
        for at in np.flatnonzero(spread < safe_range(profile.dtype, 1)[0]):
            check_scale(Extent.of(self._rows[at]), profile.dtype, profile.channels)

    @staticmethod
    def _flatten(X: Any) -> Series:
        array = adopt(X)
        if array.ndim != 3 or 0 in array.shape:
            raise ValueError(
                "X must have shape (problems, n, n_features) with no empty axis, or be a list of "
                f"problems; got shape {tuple(array.shape)}."
            )
        count, n, d = array.shape
        return Series(reshape(array, (count * n, d)), offsets_of([n] * count))

    @staticmethod
    def _join(X: Any) -> Series:
        if not X:
            raise ValueError("X holds no problems.")
        arrays = adopt_all(X, "X")
        for at, array in enumerate(arrays):
            if array.ndim != 2 or 0 in array.shape or array.shape[1] != arrays[0].shape[1]:
                raise ValueError(
                    "Each problem must have shape (n, n_features), with the same features and no "
                    f"empty axis; X[{at}] has {array.shape}, and X[0] {arrays[0].shape}."
                )
        return Series.join(arrays)
