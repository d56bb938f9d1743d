"""Pictures that help to choose the number of clusters."""

from typing import Any

import numpy as np
from matplotlib.collections import PolyCollection

from warpcluster.data.arrays import adopt, to_host
from warpcluster.plot.groups import Groups, colors
from warpcluster.plot.panels import Panels, explain
from warpcluster.plot.text import Lettering

_MOST_LABELLED, _MOST_IN_PROFILE = 100, 400


def silhouettes(scores: Any, labels: Any, *, ax: Any = None) -> Any:
    """Draw each cluster's silhouettes, from the best to the worst, with the mean of all.

    Parameters
    ----------
    scores : array of shape (n,)
        From `silhouette_samples`. NaN, for a sample that it did not draw, is left out.
    labels : array of shape (n,)
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    scores = to_host(adopt(scores, "scores")).astype(np.float64)
    if scores.ndim != 1 or np.isnan(scores).all() or np.any(np.abs(scores) > 1):
        raise ValueError(
            "scores must hold a number from -1 to 1 for each sample, as silhouette_samples returns."
        )
    groups, drawn = Groups.of(labels, len(scores)), ~np.isnan(scores)
    groups, scores = Groups(groups.names, groups.codes[drawn]), scores[drawn]
    k, names = len(groups), list(groups.names) if len(groups) <= _MOST_LABELLED else []
    lettering = Lettering(names)
    ax = Panels(ax, 1, (5.5, max(4.2, 0.22 * k))).result
    # A band is as tall as its cluster is large, in a slot that has room for its label.
    slots = np.maximum(groups.sizes, len(scores) * min(0.05, 1 / k)) + len(scores) / k / 8
    tops = np.cumsum(slots) - (slots + groups.sizes) / 2
    ordered = np.split(scores[np.lexsort((-scores, groups.codes))], np.cumsum(groups.sizes)[:-1])
    bands = []
    for top, values in zip(tops, ordered, strict=True):
        kept = np.linspace(0, len(values) - 1, min(len(values), _MOST_IN_PROFILE), dtype=int)
        edges = top + np.append(kept, len(values))
        bands.append(
            np.column_stack([np.append(0, np.append(values[kept].repeat(2), 0)), edges.repeat(2)])
        )
    ax.add_collection(PolyCollection(bands, color=groups.colors, linewidths=0.6))
    mean = ax.axvline(scores.mean(), color="black", linestyle="--", linewidth=0.9)
    explain(ax, mean, f"mean {scores.mean():.3f}")
    ax.axvline(0, color="0.6", linewidth=0.6)
    texts = [f"{lettering.spell(name)} ({groups.sizes[i]:,})" for i, name in enumerate(names)]
    ax.set_yticks(
        (tops + groups.sizes / 2)[: len(texts)], texts, fontsize="small", **lettering.style
    )
    ax.set(xlabel="silhouette", xlim=(min(-0.1, scores.min() - 0.02), 1))
    ax.set(ylabel="cluster (size)", ylim=(slots.sum(), 0))
    return ax


def elbow(sweep: Any, *, ax: Any = None) -> Any:
    """Draw the inertia and the mean silhouette against k, and mark the best silhouette.

    Parameters
    ----------
    sweep
        The result of `sweep_k`.
    ax : Axes, optional

    Returns
    -------
    Axes
        Those of the inertia. The silhouette has a twin on the right.
    """
    if not hasattr(sweep, "silhouette"):
        raise TypeError(f"sweep must be the result of sweep_k; got a {type(sweep).__name__}.")
    order = np.argsort(sweep.ks)
    ks = np.array(sweep.ks)[order]
    ax = Panels(ax, 1, (5.5, 3.8)).result
    right, (blue, orange) = ax.twinx(), colors(np.arange(2))
    right.spines["top"].set_visible(ax.spines["top"].get_visible())
    ax.plot(ks, sweep.inertia[order], "o-", color=blue, markersize=4)
    ax.set_ylabel("inertia", color=blue)
    right.plot(ks, sweep.silhouette[order], "s--", color=orange, markersize=4)
    right.set_ylabel("mean silhouette", color=orange)
    if not np.isnan(sweep.silhouette).all():
        line = ax.axvline(sweep.best_k, color="0.4", linestyle=":")
        explain(ax, line, f"best silhouette: k = {sweep.best_k}")
    ax.set_xlabel("number of clusters, k")
    ax.locator_params(axis="x", integer=True, nbins=12)
    return ax
