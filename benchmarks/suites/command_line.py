"""Reading files, and the commands.

Readers are timed in the process, beside `pandas.read_csv`, which stops at the cells: we also find
the layout, parse the times, and group and sort the rows. Commands are timed as whole processes,
with bytecode compiled, beside the same job scripted with the fastest peer. A first run has an
empty Numba cache on both sides. Lower is better in the rows that give a multiple of pandas' time.
pandas 3.1 parses on several threads.
"""

import io
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

import warpcluster as wc
from benchmarks.harness import Row, best_time, data_dir, duration, in_turns, require

TRACKS = """
import sys, numpy as np, pandas as pd
storms = pd.read_csv(sys.argv[1]).sort_values(["storm", "time"]).groupby("storm")
ids, X = list(storms.groups), [np.ascontiguousarray(s[["lat", "lon"]]) for _, s in storms]
"""
MATRIX = """
from dtaidistance import dtw_ndim
D = dtw_ndim.distance_matrix(X, use_c=True, parallel=True, use_pruning=False)
"""
TSLEARN = """
from tslearn.clustering import TimeSeriesKMeans
from tslearn.utils import to_time_series_dataset
model = TimeSeriesKMeans(5, metric="dtw", n_init=1, random_state=0)
labels = model.fit_predict(to_time_series_dataset(X))
"""
FASTERPAM = """
import kmedoids
labels = kmedoids.fasterpam(D, 5, random_state=0).labels
"""
FASTCLUSTER = """
import fastcluster
from scipy.cluster.hierarchy import fcluster
labels = fcluster(fastcluster.linkage(D[np.triu_indices(len(D), 1)], "ward"), 5, "maxclust")
"""
NEAREST = """
from dtaidistance import dtw_ndim
centers = [np.loadtxt(f"model/centroid_{c}.csv", delimiter=",", skiprows=1) for c in range(5)]
labels = [np.argmin([dtw_ndim.distance_fast(x, c, use_pruning=False) for c in centers]) for x in X]
"""
SKLEARN = """
import sys, pandas as pd
from sklearn.cluster import KMeans
table = pd.read_csv(sys.argv[1], index_col=0)
ids, labels = table.index, KMeans(8, n_init=1, random_state=0).fit_predict(table)
"""
LABELS = 'pd.DataFrame({"id": ids, "cluster": labels}).to_csv(sys.stdout, index=False)'
SQUARE = 'pd.DataFrame(D, ids, ids).to_csv(sys.stdout, index_label="id")'


def rows(seed):
    require("tslearn", "dtaidistance", "kmedoids", "fastcluster")
    typhoons, rng = data_dir().resolve() / "typhoon" / "tracks.csv", np.random.default_rng(seed)
    with tempfile.TemporaryDirectory() as folder:
        yield from reading(Path(folder), rng)
        yield from commands(Path(folder), typhoons, rng)


def write(path, columns, header=True):
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
    with open(path, "wb") as file:
        file.write((",".join(columns) + "\n").encode() * header)
        pyarrow.csv.write_csv(pa.table(columns), file, options)


def against_pandas(work, ours, theirs, total, target=None):
    seconds, dataset = best_time(ours)
    taken, frames = best_time(theirs)
    seconds, taken = in_turns((ours, theirs), (seconds, taken))
    values = dataset.data.values if dataset.is_series else dataset.data
    np.testing.assert_allclose(values.sum(), total(frames))
    against = f"pandas {pd.__version__}, {duration(taken)}"
    return Row(work, seconds / taken, target, duration(seconds), against, ceiling=True)


def reading(folder, rng):
    path, n, length = folder / "data.csv", 20_000, 250
    owner, step = np.divmod(np.arange(n * length), length)
    names = pa.array([f"S{i:05}" for i in range(n)]).take(owner)
    start = rng.integers(0, 10**5, n)[owner]
    stamps = pa.array((start + step) * 3600 + 10**9, pa.timestamp("s")).cast(pa.string())
    values = {name: rng.normal(100, 20, len(owner)).round(2) for name in "xy"}
    dated, order = {"id": names, "time": stamps, **values}, rng.permutation(len(owner))
    for work, columns in (
        ("dates", dated),
        ("numbers only", {"id": owner, "time": step, **values}),
        ("dates, shuffled", {name: column.take(order) for name, column in dated.items()}),
    ):
        write(path, columns)
        yield against_pandas(
            f"`read_series`, long CSV of 5M rows, {work}",
            partial(wc.read_series, path, id="id", time="time"),
            partial(pd.read_csv, path),
            lambda frame: frame[["x", "y"]].to_numpy().sum(),
            None if "shuffled" in work else 1.5,
        )
    for n, width in (100, 20_000), (20_000, 500):
        write(path, {f"f{c}": x for c, x in enumerate(rng.normal(9, 1, (width, n)).round(4))})
        yield against_pandas(
            f"`read_table`, {n:,} rows of {width:,}",
            partial(wc.read_table, path),
            partial(pd.read_csv, path),
            lambda frame: frame.to_numpy().sum(),
        )
    for count in 355, 10_000:
        (many := folder / str(count)).mkdir()
        for i in range(count):
            lat, lon = rng.normal(30, 9, (2, rng.integers(3, 100))).round(1)
            write(many / f"{i}.csv", {"lat": lat, "lon": lon})
        yield against_pandas(
            f"`read_series`, {count:,} small files",
            partial(wc.read_series, many),
            lambda many=many: [pd.read_csv(file).to_numpy() for file in many.iterdir()],
            lambda arrays: np.concatenate(arrays).sum(),
        )


class Processes:
    """Runs Python with caches of its own for bytecode and for Numba."""

    def __init__(self, folder):
        self.folder, self.caches = folder, 0
        self.env = os.environ | {"PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
        self.env.pop("PYTHONDONTWRITEBYTECODE", None)
        self.empty_the_numba_cache()

    def empty_the_numba_cache(self):
        self.caches += 1
        self.env["NUMBA_CACHE_DIR"] = str(self.folder / f"numba{self.caches}")

    def once(self, *args):
        line = [sys.executable, *map(str, args)]
        start = time.perf_counter()
        done = subprocess.run(line, env=self.env, cwd=self.folder, capture_output=True, check=True)
        return time.perf_counter() - start, done.stdout

    def warm(self, *args):
        return min(self.once(*args) for _ in range(4))


def row(work, ours, name, theirs, agree, target=None):
    agree(*(pd.read_csv(io.BytesIO(output), index_col="id") for _, output in (ours, theirs)))
    against = f"{name} {duration(theirs[0])}"
    return Row(work, theirs[0] / ours[0], target, duration(ours[0]), against)


def same_ids(ours, theirs):
    """The starts are random, so the clusters themselves may differ."""
    assert list(ours.index) == list(theirs.index)
    assert ours.cluster.nunique() == theirs.cluster.nunique()


def same_clusters(ours, theirs):
    assert (ours.cluster.factorize()[0] == theirs.cluster.factorize()[0]).all()


def commands(folder, typhoons, rng):
    run, ours = Processes(folder), ("-m", "warpcluster")
    seconds, _ = run.warm(*ours, "--help")
    yield Row("`warpcluster --help`", seconds, 0.3, duration(seconds), unit=" s", ceiling=True)

    kmeans = *ours, "kmeans", typhoons, "-k", 5, "--n-init", 1
    script = "-c", TRACKS + TSLEARN + LABELS, typhoons
    run.once(*kmeans, "--out", "model", "--no-plot")
    run.once("-c", "import pandas, tslearn.clustering")
    run.empty_the_numba_cache()
    first = run.once(*kmeans), "tslearn", run.once(*script)
    yield row("`kmeans`, typhoons, first run", *first, same_ids, 1)
    second = run.warm(*kmeans), "tslearn", run.once(*script)
    yield row("`kmeans`, typhoons, second run", *second, same_ids, 8)

    for command, name, code, agree in (
        (("kmedoids", "-k", 5), "dtaidistance, FasterPAM", MATRIX + FASTERPAM + LABELS, same_ids),
        (
            ("linkage", "-k", 5),
            "dtaidistance, fastcluster",
            MATRIX + FASTCLUSTER + LABELS,
            same_clusters,
        ),
        (("distances",), "dtaidistance", MATRIX + SQUARE, np.testing.assert_allclose),
        (("predict", "model"), "dtaidistance", NEAREST + LABELS, same_clusters),
    ):
        timings = run.warm(*ours, *command, typhoons), name, run.warm("-c", TRACKS + code, typhoons)
        yield row(f"`{command[0]}`, typhoons", *timings, agree)

    n = 500_000
    X = (rng.normal(0, 3, (8, 8))[rng.integers(0, 8, n)] + rng.normal(size=(n, 8))).round(4)
    write(folder / "table.csv", {"id": np.arange(n), **{f"f{c}": x for c, x in enumerate(X.T)}})
    mine = run.warm(*ours, "kmeans", "table.csv", "-k", 8, "--n-init", 1)
    theirs = run.warm("-c", SKLEARN + LABELS, "table.csv")
    yield row(f"`kmeans`, a table of {n:,} x 8", mine, "scikit-learn", theirs, same_ids)
