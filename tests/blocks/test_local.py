"""Streaming: from a memory map on the host, and from the host to a GPU that is too small."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import warpcluster as wc
from tests.support import reference
from tests.support.memory import peak_memory
from warpcluster.data.arrays import working_dtype

on_the_stand_in = pytest.mark.only("cuda-emulated")


def kmeans(X, **options):
    model = wc.KMeans(2, n_init=1, max_iter=3, random_state=0, **options).fit(X)
    return np.r_[model.cluster_centers_.ravel(), model.labels_, model.predict(X)]


def dtw_kmeans(X, **options):
    model = wc.DTWKMeans(2, n_init=1, max_iter=1, dba_max_iter=2, random_state=0, **options).fit(X)
    return np.r_[np.ravel(model.cluster_centers_), model.labels_, model.predict(X)]


JOBS = {
    "KMeans": kmeans,
    "DTWKMeans": dtw_kmeans,
    "dba": lambda X, **options: wc.dba(X, init=X[0], max_iter=2, **options),
    "dtw_cdist": lambda X, **options: wc.dtw_cdist(X, X[:2], **options),
    "dtw_cdist, wide": lambda X, **options: wc.dtw_cdist(X[:2], X, **options),
}
jobs = pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)


@jobs
@pytest.mark.parametrize("stored", [np.float32, np.int16])
def test_a_mapped_file_is_never_loaded_whole(rng, tmp_path, job, stored):
    X = rng.integers(-99, 99, (60_000, 64)).astype(stored)
    np.save(tmp_path / "x.npy", X)
    expected = job(X)
    with peak_memory() as peak:
        found = job(np.load(tmp_path / "x.npy", mmap_mode="r"), memory=1 << 21)
    assert_array_equal(found, expected)
    assert peak.bytes < X.size * working_dtype(X).itemsize / 2


@on_the_stand_in
@jobs
def test_data_larger_than_the_gpu_is_streamed(target, rng, job):
    from tests.cuda.standin import gpu

    X = rng.normal(size=(4000, 12))
    expected = job(X, device="cuda")
    with gpu.watch(free=X.nbytes * 3 // 4):
        assert_array_equal(job(X, device="cuda"), expected)
        assert gpu.uploaded >= X.nbytes


@on_the_stand_in
def test_blocks_that_fit_stay_and_the_rest_are_copied_ahead(target, rng):
    from tests.cuda.standin import gpu

    X, copies = rng.normal(size=(4000, 32)), []
    for memory in (3 * X.nbytes, X.nbytes, X.nbytes // 8):
        with gpu.watch():
            wc.KMeans(2, init=X[:2], max_iter=3, tol=0, device="cuda", memory=memory).fit(X)
            copies.append(gpu.uploaded / X.nbytes)
            assert gpu.event_waits > 0
    # Four assignments, then the labels: five passes.
    assert copies == pytest.approx([1, 3.1, 4.8], abs=0.3)


@on_the_stand_in
@jobs
def test_running_out_of_memory_changes_nothing(target, rng, job):
    from tests.cuda.standin import gpu

    X = rng.normal(size=(200, 5))
    expected = job(X, device="cuda")
    for allocations in (0, 1, 2, 3, 5, 8, 13, 21, 34, 55, 89):
        with gpu.watch(fail_after=allocations):
            assert_array_equal(job(X, device="cuda"), expected)


@on_the_stand_in
def test_a_budget_above_what_is_free_is_halved_until_it_fits(target, rng):
    from tests.cuda.standin import gpu

    X, series = rng.normal(size=(4000, 12)), reference.ragged(rng, 100, 3, 6)
    expected = kmeans(X, device="cuda"), wc.dtw_pdist(series, device="cuda")
    with gpu.watch(free=X.nbytes // 3):
        assert_array_equal(kmeans(X, device="cuda", memory=10**9), expected[0])
    with gpu.watch(free=20_000):
        assert_array_equal(wc.dtw_pdist(series, device="cuda", memory=10**9), expected[1])
    with gpu.watch(free=100), pytest.raises(MemoryError):
        kmeans(X, device="cuda")
