"""The primitives of hierarchical clustering.

Distances between clusters are those of SciPy's `linkage`, never squared. Whatever has one entry
for each cluster is on the host, since the algorithms plan with it.
"""

from collections.abc import Callable
from typing import Protocol

from warpcluster.backends.clusters import Clusters
from warpcluster.data.arrays import HostArray, Indices


class LinkagePrimitives(Protocol):
    #: The working memory of linkage from a table, in condensed matrices.
    table_copies: int

    def prefers_rounds(self, clusters: Clusters) -> bool:
        """Tell whether many merges at a time are faster here than `merge_serially`."""

    def nearest_clusters(
        self, clusters: Clusters, rows: Indices, groups: Indices | None = None
    ) -> tuple[Indices, HostArray]:
        """Return the nearest other cluster to each of `rows`, and its distance in float64.

        A table is square. Without `groups`, a tie goes to the lowest cluster. With them, the
        answer is in another group; and a row may get itself and a lower bound instead, if another
        of `rows` in its group has a neighbour as near.
        """

    def merge_clusters(self, clusters: Clusters, kept: Indices, partners: Indices) -> None:
        """Shrink `clusters` to those `kept`, each merged with its partner unless that is itself.

        A table is square, and each pair is one another's nearest.
        """

    def merge_serially(
        self, clusters: Clusters, advance: Callable[[int], None]
    ) -> tuple[Indices, HostArray]:
        """Merge until one cluster is left; return the pairs, (m - 1, 2), and their heights.

        A merged cluster goes by the first number of its pair. Centroid and median merges come in
        the tree's order; the others in any order that makes a cluster before it merges again.
        Single linkage takes a table. `advance` is told the count of merges from time to time.
        """

    def join_groups(self, pairs: Indices, count: int) -> tuple[Indices, HostArray]:
        """Join `count` groups by `pairs`, in order, on the host.

        Returns each group's new number, counted from 0 in order of first appearance, and a mask
        of the pairs whose groups were still apart.
        """

    def label_merges(self, pairs: Indices, heights: HostArray) -> HostArray:
        """Return SciPy's matrix for merges in order, where a pair names any sample of each side."""
