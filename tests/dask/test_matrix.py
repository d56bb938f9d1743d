import dask.array as da
import dask.bag as db
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import warpcluster as wc
from tests.support import reference


def test_no_cluster_is_an_error():
    with pytest.raises(RuntimeError, match=r"distributed\.Client"):
        wc.dtw_pdist(da.ones((3, 4)))


def test_matrices_have_the_single_process_bits(client, rng, dtype):
    X, Y = reference.ragged(rng, 41, 2, 12, dtype=dtype), rng.random((7, 5)).astype(dtype)
    bag, array = db.from_sequence(X, npartitions=3), da.from_array(Y, chunks=3)
    assert_array_equal(
        wc.dtw_pdist(bag, window=2).compute(), wc.dtw_pdist(X, window=2), strict=True
    )
    for pair in [(bag, array), (bag, Y), (X, array)]:
        assert_array_equal(wc.dtw_cdist(*pair).compute(), wc.dtw_cdist(X, Y), strict=True)


def test_out_is_filled_on_the_client(client, rng, tmp_path):
    X = rng.random((40, 5))
    out = np.lib.format.open_memmap(tmp_path / "d.npy", "w+", np.float64, (780,))
    assert wc.dtw_pdist(da.from_array(X, chunks=15), out=out) is out
    assert_array_equal(np.load(tmp_path / "d.npy"), wc.dtw_pdist(X))


def test_channels_must_match(client):
    with pytest.raises(ValueError, match=r"Y has 2 channel.*X has 1"):
        wc.dtw_cdist(da.ones((3, 4)), np.ones((3, 4, 2)))
