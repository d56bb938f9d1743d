"""Scaling.

`zscore` and `ZScore` beside scikit-learn's `StandardScaler` and tslearn's
`TimeSeriesScalerMeanVariance`. tslearn gets ragged series already padded; we get a list.
"""

from functools import partial

import numpy as np

import warpcluster as wc
from benchmarks.harness import Race, require


def _agree(ours, theirs):
    for index in 0, len(ours) // 2, -1:
        expected = theirs[index][: len(ours[index])].reshape(ours[index].shape)
        np.testing.assert_allclose(ours[index], expected, atol=1e-4)


def rows(seed):
    require("tslearn")
    from sklearn.preprocessing import StandardScaler
    from tslearn.preprocessing import TimeSeriesScalerMeanVariance
    from tslearn.utils import to_time_series_dataset

    rng = np.random.default_rng(seed)
    for n, d, dtype in (150, 4, "float64"), (1_000_000, 2, "float64"), (20_000, 768, "float32"):
        X = rng.normal(size=(n, d)).astype(dtype)
        ours, theirs = wc.ZScore().fit_transform, StandardScaler().fit_transform
        peers = {"scikit-learn": partial(theirs, X)}
        yield Race(f"`ZScore`, {n:,} x {d}, {dtype}", partial(ours, X), peers, _agree, 1).run()
    scaler = TimeSeriesScalerMeanVariance()
    sets = {
        "100,000 series of 24": rng.normal(size=(100_000, 24)),
        "500 series of 2,000 x 3": rng.normal(size=(500, 2000, 3)),
        "100,000 series of 5 to 30": [rng.normal(size=n) for n in rng.integers(5, 31, 100_000)],
        "1,000 series of 5 to 2,000": [rng.normal(size=n) for n in rng.integers(5, 2001, 1000)],
    }
    for name, X in sets.items():
        peers = {"tslearn": partial(scaler.fit_transform, to_time_series_dataset(X))}
        yield Race(f"`zscore`, {name}", partial(wc.zscore, X, per="series"), peers, _agree, 1).run()
