"""What makes a tree right, checked by brute force, and settings for trying it."""

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

quickly = settings(max_examples=20, deadline=None, derandomize=True, database=None)
SEEDS = st.integers(0, 2**31)
DTYPES = st.sampled_from([np.float64, np.float32])


def scipy_distances(X, metric="euclidean"):
    return pdist(np.asarray(X, float), {"manhattan": "cityblock"}.get(metric, metric))


def assert_same_tree(tree, expected, rtol=1e-9):
    np.testing.assert_array_equal(tree[:, [0, 1, 3]], expected[:, [0, 1, 3]])
    np.testing.assert_allclose(tree[:, 2], expected[:, 2], rtol=rtol, atol=1e-13)


def assert_valid_tree(tree, condensed, method, rtol=1e-9):
    """Replay the merges: each must join a closest pair at that step, and say how close."""
    assert hierarchy.is_valid_linkage(tree, throw=True)
    power = 2 if method in ("ward", "centroid", "median") else 1
    D = squareform(np.asarray(condensed, float)) ** power
    n, slack = len(D), rtol * D.max()
    np.fill_diagonal(D, np.inf)
    rows, sizes = list(range(n)), np.ones(n)
    for step, (left, right, height, size) in enumerate(tree):
        a, b = rows[int(left)], rows[int(right)]
        gap, na, nb = D[a, b], sizes[a], sizes[b]
        assert gap <= D.min() + slack, f"merge {step} is not of a closest pair"
        assert abs(height**power - gap) <= slack + rtol * gap, f"merge {step} has the wrong height"
        assert size == na + nb
        mean = (na * D[a] + nb * D[b]) / size
        D[a] = D[:, a] = {
            "single": np.minimum(D[a], D[b]),
            "complete": np.maximum(D[a], D[b]),
            "average": mean,
            "weighted": (D[a] + D[b]) / 2,
            "ward": ((na + sizes) * D[a] + (nb + sizes) * D[b] - sizes * gap) / (size + sizes),
            "centroid": mean - na * nb * gap / size**2,
            "median": (D[a] + D[b]) / 2 - gap / 4,
        }[method]
        D[b] = D[:, b] = D[a, a] = np.inf
        sizes[a] = size
        rows.append(a)
