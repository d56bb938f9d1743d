"""Quality of default DTW k-means.

The adjusted Rand index against the classes, as a mean over 5 seeds. The protocol is that of the
published results (Holder and Bagnall, KASBA, arXiv:2411.17838): TRAIN and TEST pooled, each series
z-scored, k the number of classes, no window. Those come from one k-means++ start, while our default
makes up to 10, so the mean with `n_init=1` is shown too. Inertia is compared with that of tslearn's
default fit, with the first of the seeds.
"""

import csv

import numpy as np
from sklearn.metrics import adjusted_rand_score

import warpcluster as wc
from benchmarks import inputs
from benchmarks.harness import Row, data_dir, require


def rows(seed):
    require("tslearn")
    from tslearn.clustering import TimeSeriesKMeans

    with (data_dir() / "ucr" / "published_ari.csv").open() as file:
        published = {row.pop("dataset"): row for row in csv.DictReader(file)}
    scores, ratios = {"auto": [], 1: []}, []
    for name, results in published.items():
        X, classes = inputs.ucr(name)
        k, fits = len(set(classes)), {}
        for n_init, found in scores.items():
            fits[n_init] = [
                wc.DTWKMeans(k, n_init=n_init, random_state=seed + s).fit(X) for s in range(5)
            ]
            found.append(np.mean([adjusted_rand_score(classes, m.labels_) for m in fits[n_init]]))
        theirs = TimeSeriesKMeans(k, metric="dtw", random_state=seed).fit(X)
        ours, inertia = (
            np.mean([model.inertia_ for model in fits["auto"]]),
            theirs.inertia_ * len(X),
        )
        ratios.append(ours / inertia)
        against = f"published DBA {results['DBA']}; tslearn's inertia {inertia:,.1f}"
        yield Row(name, scores["auto"][-1], None, f"inertia {ours:,.1f}", against, unit="")

    methods = next(iter(published.values()))
    means = {m: np.mean([float(row[m]) for row in published.values()]) for m in methods}
    best = max(means, key=means.get)
    against = f"published DBA {means['DBA']:.3f}; best, {best}, {means[best]:.3f}"
    yield Row(
        "Mean, default", np.mean(scores["auto"]), round(means["DBA"], 3), "", against, unit=""
    )
    yield Row("Mean, `n_init=1`", np.mean(scores[1]), None, "", against, unit="")
    yield Row("Mean inertia, over tslearn's", np.mean(ratios), 1, ceiling=True)
