"""The data that the suites time."""

import numpy as np

import warpcluster as wc
from benchmarks.harness import data_dir


def walks(rng, lengths, channels=1):
    """Random walks: one array if the lengths are equal, and else a list."""
    X = [rng.normal(size=(length, channels)).cumsum(axis=0) for length in lengths]
    return np.array(X) if len(set(lengths)) == 1 else X


def blobs(rng, n, d, k):
    """k well separated normal clouds."""
    side = 20 * max(1, k ** (1 / d) / 2)
    return rng.uniform(0, side, (k, d))[rng.integers(k, size=n)] + rng.normal(size=(n, d))


def ucr(name):
    """A set of equal lengths, TRAIN and TEST pooled and each series z-scored, and its classes."""
    table = np.vstack([np.loadtxt(path) for path in sorted((data_dir() / "ucr" / name).iterdir())])
    return wc.zscore(table[:, 1:], per="series")[..., None], table[:, 0]


def typhoons():
    table = np.genfromtxt(data_dir() / "typhoon" / "tracks.csv", delimiter=",", dtype=str)[1:]
    return np.split(table[:, 2:].astype(float), np.flatnonzero(table[1:, 0] != table[:-1, 0]) + 1)
