"""The clusters that are left at some point of building a tree."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from warpcluster.data.arrays import Array, HostArray, Indices
from warpcluster.data.series import offsets_of

METHODS = ("single", "complete", "average", "weighted", "ward", "centroid", "median")
#: A merge by these can bring a cluster closer to another, so their merges must come in order.
UNREDUCIBLE = ("centroid", "median")
#: These combine squared distances. Between Euclidean vectors, they can work from centres alone.
GEOMETRIC = ("ward", "centroid", "median")


@dataclass(eq=False)
class Clusters:
    """m clusters, known by their `centers` or by a `table` of distances, which is on the device.

    `centers` is float64, of shape (m, d). `table` is float32 or float64, square or condensed;
    no primitive writes to it, and none depends on its diagonal.
    """

    method: str
    #: The number of samples in each: float64, on the host.
    sizes: HostArray
    centers: Array | None = None
    table: Array | None = None
    #: Where a backend may keep an index of the centres, for later calls.
    memo: dict[str, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.sizes)

    @property
    def shares(self) -> HostArray:
        """The squared distance of two clusters is their centres', over the sum of their shares."""
        return 0.5 / self.sizes ** float(self.method == "ward")


def members_by_label(labels: Indices, k: int) -> tuple[Indices, Indices]:
    """Return the samples of each label, end to end and in order, and where each label starts."""
    flat = labels.ravel()
    # NumPy sorts narrow integers by radix, which is several times as fast.
    members = np.argsort(flat.astype(np.min_scalar_type(k)), kind="stable") % labels.shape[1]
    return members, offsets_of(np.bincount(flat, minlength=k))
