"""The record of a k-means fit."""

from dataclasses import dataclass
from typing import Any

from warpcluster.data.arrays import Array, HostArray


@dataclass(frozen=True, eq=False)
class History:
    """Every step of the best run, from the starting centres (step 0) to the final ones.

    Attributes
    ----------
    centers : array of shape (steps, n_clusters, n_features)
        Under DTW, a list with each step's list of centres.
    labels : array of shape (steps, n_samples)
    inertia : NumPy array of shape (steps,)
    """

    centers: Any
    labels: Array
    inertia: HostArray

    def __len__(self) -> int:
        return len(self.inertia)
