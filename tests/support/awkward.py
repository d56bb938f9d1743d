"""Inputs on which rounds of merges crawl: ties, chains and hubs."""

import numpy as np


def awkward_points(kind, n, rng):
    if kind == "identical":
        return np.full((n, 2), 0.1)
    if kind == "duplicates":
        return rng.normal(size=(7, 2))[rng.integers(7, size=n)]
    if kind == "grid":
        return np.stack(np.divmod(np.arange(n), int(n**0.5)), axis=1).astype(float)
    if kind == "line":
        return np.cumsum(np.arange(n, dtype=float))[:, None]
    return rng.normal(size=(n, 512)) * rng.uniform(0.2, 3, size=(n, 1))
