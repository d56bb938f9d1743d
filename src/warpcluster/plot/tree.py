"""The dendrogram."""

from typing import Any

import numpy as np
from matplotlib.collections import LineCollection

from warpcluster.api.linkage import cut
from warpcluster.data.arrays import HostArray, Indices, adopt, to_host
from warpcluster.data.checks import check_integer
from warpcluster.plot.groups import colors
from warpcluster.plot.panels import Panels, explain
from warpcluster.plot.subject import final_step
from warpcluster.plot.text import Lettering

_GREY = (0.35, 0.35, 0.35)
#: More leaves than this leave no room for their labels.
_MOST_LABELLED = 250


def dendrogram(
    model: Any,
    *,
    n_clusters: int | None = None,
    height: float | None = None,
    ids: Any = None,
    max_leaves: int = 60,
    ax: Any = None,
) -> Any:
    """Draw a tree of merges, with its cut marked and each cluster in its colour.

    Parameters
    ----------
    model : fitted AgglomerativeClustering, or a linkage matrix of shape (n - 1, 4)
    n_clusters, height : optional
        The cut, as for `cut`. By default the model's own; a matrix has none.
    ids : sequence of length n, optional
        The labels of the leaves; by default their positions.
    max_leaves : int
        Of a larger tree only the last merges are drawn. A leaf that stands for several samples
        is labelled with their number, in brackets.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    model = final_step(model)
    if hasattr(model, "fit") and not hasattr(model, "linkage_matrix_"):
        raise TypeError(f"A {type(model).__name__} has no tree; use AgglomerativeClustering.")
    Z = to_host(adopt(getattr(model, "linkage_matrix_", model), "Z")).astype(np.float64)
    if n_clusters is None and height is None and hasattr(model, "labels_"):
        labels, height = to_host(model.labels_), model.distance_threshold
    else:
        labels = cut(Z, n_clusters=1 if n_clusters is height is None else n_clusters, height=height)
    n, k = len(labels), int(labels.max()) + 1
    ids = range(n) if ids is None else list(ids)
    if len(ids) != n:
        raise ValueError(f"There are {len(ids)} ids, but the tree has {n} leaves.")
    first = max(n, 2 * n - check_integer("max_leaves", max_leaves, least=2))
    leaves, links = _lay_out(Z, first)
    sizes = np.append(np.ones(n), Z[:, 3]).astype(np.int64)
    texts = [ids[leaf] if leaf < n else f"({sizes[leaf]:,})" for leaf in leaves]
    texts = texts if len(texts) <= _MOST_LABELLED else []
    lettering = Lettering(texts)
    spelt = [lettering.spell(text) for text in texts]

    tall = 4.2 + 0.07 * max(map(len, spelt), default=0)
    ax = Panels(ax, 1, (max(5, 0.14 * len(leaves)), tall)).result
    # A branch and a cluster that share a sample are nested, so the sizes tell which is inside.
    nodes = np.append(np.arange(first, 2 * n - 1), leaves)
    owners = labels[_some_sample_under(Z)[nodes]]
    inside = (sizes[nodes] <= np.bincount(labels)[owners]) & (k > 1)
    shades = np.where(inside[:, None], colors(owners), _GREY)
    ax.add_collection(LineCollection(links, colors=shades[: len(links)], linewidths=1.2))
    ax.scatter(
        np.arange(len(leaves)),
        np.zeros(len(leaves)),
        12,
        color=shades[len(links) :],
        clip_on=False,
        zorder=3,
    )
    if k > 1 or height is not None:
        heights = np.append(0, Z[:, 2])
        level = heights[n - k : n - k + 2].mean() if height is None else height
        line = ax.axhline(level, color="black", linestyle="--", linewidth=0.9)
        explain(ax, line, f"{k:,} cluster{'s' * (k > 1)}")
    size = 8 if len(leaves) <= 130 else 5
    ax.set_xticks(range(len(texts)), spelt, rotation=90, fontsize=size, **lettering.style)
    ax.tick_params(axis="x", length=0, pad=5)
    ax.autoscale_view()
    ax.set(xlim=(-1, len(leaves)), ylim=(0, None), ylabel="height")
    if first > n:
        ax.set_xlabel(f"{n:,} samples; a number in brackets counts those in a branch")
    return ax


def _lay_out(Z: HostArray, first: int) -> tuple[list[int], list[Any]]:
    """Return the leaves from left to right, and a line for each merge from node `first` on."""
    n, leaves, waiting = len(Z) + 1, [], [2 * len(Z)]
    while waiting:
        node = waiting.pop()
        if node < first:
            leaves.append(node)
        else:
            waiting += [int(Z[node - n, 1]), int(Z[node - n, 0])]
    tops, links = {leaf: (float(x), 0.0) for x, leaf in enumerate(leaves)}, []
    for node, (left, right, height, _) in enumerate(Z[first - n :], first):
        a, b = tops[int(left)], tops[int(right)]
        links.append([a, (a[0], height), (b[0], height), b])
        tops[node] = (a[0] + b[0]) / 2, height
    return leaves, links


def _some_sample_under(Z: HostArray) -> Indices:
    below = np.append(np.arange(len(Z) + 1), Z[:, 0].astype(np.int64))
    while below.max() > len(Z):
        below = below[below]
    return below
