"""Large data.

Each memory figure is the peak of a new process, interpreter and libraries included: anonymous
memory for the mapped file, which is in the page cache, and all resident memory for the series. The
file holds blobs, and both fits of it are the default one. The cluster is a `LocalCluster` on the
loopback address, whose scheduler shares the cores. Needs Linux, 10 GB of memory and 4 GB of disk.
"""

import multiprocessing
import re
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

import warpcluster as wc
from benchmarks import inputs
from benchmarks.harness import Row, duration, require


def megabytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024e-6


def in_new_process(function, *args):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *args).result()


def timed_fit(model, X):
    start = time.perf_counter()
    model.fit(X)
    return time.perf_counter() - start


def fit_file(path, mmap_mode):
    X, peak = np.load(path, mmap_mode=mmap_mode), [0]

    def watch():
        while True:
            peak[0] = max(peak[0], megabytes("RssAnon"))
            time.sleep(0.01)

    threading.Thread(target=watch, daemon=True).start()
    model = wc.KMeans(16, random_state=0).fit(X[:10_000])
    return timed_fit(model, X), peak[0], model.inertia_


def mapped_rows(rng):
    with tempfile.TemporaryDirectory() as folder:
        path, means = Path(folder) / "vectors.npy", rng.normal(size=(16, 32)).astype(np.float32)
        X = np.lib.format.open_memmap(path, "w+", np.float32, (32_000_000, 32))
        for part in np.split(X, 64):
            part[:] = means[rng.integers(16, size=len(part))] + rng.standard_normal(
                part.shape, np.float32
            )
        X.flush()
        del X, part
        (mapped, peak, inertia), (loaded, _, expected) = (
            in_new_process(fit_file, path, m) for m in ("r", None)
        )
    assert inertia == expected
    work = "`KMeans(16)`, a mapped file of 4.1 GB (32M x 32)"
    yield Row(
        f"{work}: speed",
        100 * loaded / mapped,
        70,
        duration(mapped),
        f"in memory {duration(loaded)}",
        "%",
    )
    yield Row(f"{work}: memory", peak, 1000, unit=" MB", ceiling=True)


def fit_series(n, seed):
    X = np.random.default_rng(seed).normal(size=(n, 48))
    np.cumsum(X, axis=1, out=X)
    model = wc.DTWKMeans(20, n_init=1, max_iter=10, tol=0, random_state=0).fit(X[:200])
    before = megabytes("VmRSS") - X.nbytes / 1e6
    return timed_fit(model, X) / model.n_iter_, megabytes("VmHWM"), megabytes("VmHWM") - before


def series_rows(seed):
    small, large = (in_new_process(fit_series, n, seed) for n in (30_000, 300_000))
    yield Row("`DTWKMeans(20)`, 300,000 x 48: memory", large[1], 1000, unit=" MB", ceiling=True)
    times = duration(large[0]), f"30,000 series: {duration(small[0])}"
    yield Row("its time a step, over that of 30,000", large[0] / small[0], 12, *times, ceiling=True)
    sizes = f"{large[2]:.0f} MB", f"30,000 series: {small[2]:.0f} MB"
    yield Row(
        "its memory less the libraries', over that of 30,000",
        large[2] / small[2],
        12,
        *sizes,
        ceiling=True,
    )


def cluster_row(rng):
    import dask.array
    from distributed import Client, LocalCluster, wait

    X = inputs.walks(rng, [200] * 40_000)
    model = wc.DTWKMeans(20, n_init=1, max_iter=25, random_state=0, n_jobs=2).fit(X[:200])
    threads, labels = timed_fit(model, X), model.labels_
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        chunks = [
            dask.array.from_delayed(client.scatter(part), part.shape, X.dtype)
            for part in np.split(X, 8)
        ]
        wait(held := dask.array.concatenate(chunks).persist())
        model.set_params(n_jobs=None).fit(held[::200])  # the workers load their kernels
        workers = timed_fit(model, held)
        assert np.array_equal(model.labels_.compute(), labels)
    work = "`DTWKMeans(20)`, 40,000 x 200, on two one-thread Dask workers: speed"
    return Row(
        work,
        100 * threads / workers,
        75,
        duration(workers),
        f"two threads {duration(threads)}",
        "%",
    )


def rows(seed):
    require("distributed")
    rng = np.random.default_rng(seed)
    yield from mapped_rows(rng)
    yield from series_rows(seed)
    yield cluster_row(rng)
