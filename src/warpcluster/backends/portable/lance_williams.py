"""What a merge does to distances and to centres, for arrays that broadcast."""

from typing import Any

from warpcluster.backends.clusters import GEOMETRIC
from warpcluster.data.arrays import Array, namespace


def share_of_second(method: str, size_a: Any, size_b: Any) -> Any:
    """Return the weight of b in the merger of a and b."""
    return 0.5 if method in ("weighted", "median") else size_b / (size_a + size_b)


def merged_center(method: str, a: Array, b: Array, size_a: Any, size_b: Any) -> Array:
    # In this form, equal centres stay exactly equal.
    return a + (b - a) * share_of_second(method, size_a, size_b)


def merged_distances(
    method: str, to_a: Array, to_b: Array, gap: Any, size_a: Any, size_b: Any, sizes: Array
) -> Array:
    """Return the distances from clusters of `sizes` to the merger of a and b, `gap` apart."""
    xp = namespace(to_a)
    if method in ("single", "complete"):
        return xp.minimum(to_a, to_b) if method == "single" else xp.maximum(to_a, to_b)
    wa, wb = share_of_second(method, size_b, size_a), share_of_second(method, size_a, size_b)
    if method not in GEOMETRIC:
        return wa * to_a + wb * to_b
    wc = wa * wb
    if method == "ward":
        total = size_a + size_b + sizes
        wa, wb, wc = (size_a + sizes) / total, (size_b + sizes) / total, sizes / total
    # Only a cluster's distance to itself, which is never read, can come out negative.
    return xp.sqrt(xp.abs(wa * to_a * to_a + wb * to_b * to_b - wc * gap * gap))
