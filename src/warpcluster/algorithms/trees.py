"""Reading a tree in SciPy's format, on the host: merge t of n samples makes node n + t."""

from typing import Any

import numpy as np

from warpcluster.data.arrays import HostArray, Indices, adopt, to_host


def check_tree(Z: Any) -> HostArray:
    tree = np.asarray(to_host(adopt(Z, "Z")), dtype=np.float64)
    if tree.ndim != 2 or tree.shape[1] != 4:
        raise ValueError(f"Z must be a linkage matrix, of shape (n - 1, 4); got {tree.shape}.")
    nodes, n = tree[:, :2], len(tree) + 1
    sound = (nodes >= 0) & (nodes < np.arange(n, 2 * n - 1)[:, None]) & (nodes == np.floor(nodes))
    if not sound.all():
        row = sound.all(axis=1).argmin()
        raise ValueError(
            f"Row {row} of Z merges {nodes[row]}, which are not clusters made by then."
        )
    uses = np.bincount(nodes.astype(np.int64).ravel(), minlength=1)
    if uses.max() > 1:
        raise ValueError(f"Z merges cluster {uses.argmax()} more than once.")
    if not (tree[:, 2] >= 0).all():
        row = (tree[:, 2] >= 0).argmin()
        raise ValueError(f"Row {row} of Z has height {tree[row, 2]}; it must be at least 0.")
    return tree


def _parents(tree: HostArray, merges: Indices) -> Indices:
    """Return each node's parent among `merges`, or the node itself if it has none."""
    parents = np.arange(2 * len(tree) + 1)
    parents[tree[merges, :2].astype(np.int64)] = len(tree) + 1 + merges[:, None]
    return parents


def peak_heights(tree: HostArray) -> HostArray:
    """Return the greatest height at or beneath each merge."""
    peaks = np.concatenate([np.zeros(len(tree) + 1), tree[:, 2]])
    above = _parents(tree, np.arange(len(tree)))
    # Each pass hands heights twice as far up as the one before.
    while (higher := np.flatnonzero(peaks > peaks[above])).size:
        np.maximum.at(peaks, above[higher], peaks[higher])
        above = above[above]
    return peaks[len(tree) + 1 :]


def cut_tree(tree: HostArray, n_clusters: int | None, height: float | None) -> HostArray:
    """Return int32 labels, numbered in order of first appearance."""
    n = len(tree) + 1
    if n_clusters is None:
        roots = _parents(tree, np.flatnonzero(peak_heights(tree) <= height))
    else:
        roots = _parents(tree, np.arange(n - n_clusters))
    while not np.array_equal(higher := roots[roots], roots):
        roots = higher
    roots, samples = roots[:n], np.arange(n)
    firsts = np.full(2 * n - 1, n)
    np.minimum.at(firsts, roots, samples)
    firsts = firsts[roots]
    return (np.cumsum(firsts == samples, dtype=np.int32) - 1)[firsts]
