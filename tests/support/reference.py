"""DTW and DBA as their definitions state them, slowly, in float64."""

import numpy as np


def ragged(rng, n, shortest, longest, channels=1, dtype=np.float64):
    """Random walks of random lengths."""
    lengths = rng.integers(shortest, longest + 1, n)
    return [rng.normal(size=(m, channels)).cumsum(axis=0).astype(dtype) for m in lengths]


def align(a, b, window=None, cost="sqeuclidean"):
    """Return the path and its cost."""
    a, b = (np.asarray(x, np.float64).reshape(len(x), -1) for x in (a, b))
    n, m = len(a), len(b)
    radius = n + m if window is None else window
    steps = ((a[:, None] - b[None]) ** 2).sum(axis=2)
    steps = (np.sqrt(steps) if cost == "euclidean" else steps).tolist()
    total = [[np.inf] * (m + 1) for _ in range(n + 1)]
    total[0][0] = 0.0
    for i in range(n):
        above, row = total[i], total[i + 1]
        for j in range(max(0, i - radius - max(0, n - m)), min(m, i + radius + max(0, m - n) + 1)):
            row[j + 1] = steps[i][j] + min(above[j], above[j + 1], row[j])
    path = [(n, m)]
    while path[-1] != (1, 1):
        i, j = path[-1]
        path.append(min([(i - 1, j - 1), (i - 1, j), (i, j - 1)], key=lambda c: total[c[0]][c[1]]))
    return np.array(path[::-1]) - 1, total[n][m]


def distance(a, b, window=None, cost="sqeuclidean"):
    path_cost = align(a, b, window, cost)[1]
    return path_cost if cost == "euclidean" else np.sqrt(path_cost)


def dba_step(center, X, weights=None, average="points", **options):
    sums, mass = np.zeros(center.shape), np.zeros(len(center))
    for x, weight in zip(X, np.ones(len(X)) if weights is None else weights, strict=True):
        i, j = align(center, x, **options)[0].T
        share = weight / np.bincount(i)[i] if average == "series" else np.full(len(i), weight)
        np.add.at(sums, i, share[:, None] * x[j])
        np.add.at(mass, i, share)
    return sums / mass[:, None]
