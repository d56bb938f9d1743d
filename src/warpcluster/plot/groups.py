"""Cluster labels as pictures use them: with a name, a size and a colour each."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import hsv_to_rgb

from warpcluster.data.arrays import HostArray, Indices, is_array, is_dask, to_host

#: A cluster is shown with at least this many members, however small its share.
_LEAST_SHOWN = 5


def colors(numbers: Indices) -> HostArray:
    """Return each number's colour as RGB. A cluster has the same one in every picture."""
    # Past the usual ten, steps of the golden angle keep neighbouring numbers apart in hue.
    shade = np.array([(0.85, 0.85), (0.9, 0.55), (0.55, 0.75)])[numbers % 3]
    more = hsv_to_rgb(np.column_stack([numbers * 0.618034 % 1, shade]))
    return np.where(numbers[:, None] < 10, colormaps["tab10"](numbers % 10)[:, :3], more)


@dataclass(frozen=True)
class Groups:
    #: The distinct labels, in order.
    names: HostArray
    #: Each sample's index in `names`.
    codes: Indices

    @classmethod
    def of(cls, labels: Any, n_samples: int, n_centers: int | None = None) -> "Groups":
        """Read labels of any kind. Integers index the centres, which may have no member."""
        labels = to_host(labels) if is_array(labels) and not is_dask(labels) else np.asarray(labels)
        if labels.shape != (n_samples,):
            raise ValueError(
                f"The labels have shape {labels.shape}, but there are {n_samples} samples."
            )
        names, codes = np.unique(
            labels.astype(str) if labels.dtype == object else labels, return_inverse=True
        )
        if n_centers is None or n_centers == len(names):
            return cls(names, codes)
        if names.dtype.kind not in "iu" or names[0] < 0 or names[-1] >= n_centers:
            raise ValueError(
                f"There are {n_centers} centres, but {len(names)} labels, from {names[0]} to "
                f"{names[-1]}."
            )
        return cls(np.arange(n_centers), labels.astype(np.int64))

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def sizes(self) -> Indices:
        return np.bincount(self.codes, minlength=len(self))

    @cached_property
    def colors(self) -> HostArray:
        counted = self.names.dtype.kind in "iu" and self.names[0] >= 0
        return colors(self.names.astype(np.int64) if counted else np.arange(len(self)))

    def sample(self, count: int) -> Indices:
        """Return about `count` samples, from every cluster, shuffled so that none lies on top."""
        order = np.random.default_rng(0).permutation(len(self.codes))
        least = max(1, min(_LEAST_SHOWN, count // len(self)))
        quotas = np.maximum(self.sizes * count // len(order), least)
        codes = self.codes[order]
        by_cluster, ranks = np.argsort(codes, kind="stable"), np.empty_like(order)
        ranks[by_cluster] = np.arange(len(order)) - np.repeat(
            np.cumsum(self.sizes) - self.sizes, self.sizes
        )
        chosen = order[ranks < quotas[codes]]
        return np.random.default_rng(0).permutation(chosen)
