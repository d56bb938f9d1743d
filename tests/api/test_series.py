import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import warpcluster as wc
from tests.support import reference


def test_ragged_series_are_packed_end_to_end(target, rng):
    X = reference.ragged(rng, 5, 1, 9, channels=2)
    packed = wc.as_series(target.series(X))
    assert (len(packed), packed.channels) == (5, 2)
    assert packed.values.shape == (sum(map(len, X)), 2)
    assert packed.offsets.dtype == np.int64
    for found, expected in zip(packed, X, strict=True):
        assert_array_equal(target.host(found), expected)
    assert wc.as_series(packed) is packed


def test_trailing_nan_steps_are_padding(target):
    padded = [[1, 2, np.nan], [3, np.nan, np.nan], [4, 5, 6]]
    for X in (target.array(padded), target.series(padded)):
        assert [target.host(x).ravel().tolist() for x in wc.as_series(X)] == [
            [1, 2],
            [3],
            [4, 5, 6],
        ]


def test_other_forms_give_the_clean_result(rng, tmp_path):
    clean = rng.integers(0, 50, (6, 8)).astype(float)
    np.save(tmp_path / "x.npy", clean)
    locked = clean.copy()
    locked.flags.writeable = False
    listed = np.empty(6, object)
    listed[:] = list(clean)
    forms = [
        *(clean.astype(kind) for kind in (np.uint8, np.int32, ">f8", np.longdouble, object)),
        *(locked, np.asfortranarray(clean), np.repeat(clean, 2, axis=1)[:, ::2], clean[..., None]),
        *(clean.tolist(), tuple(clean), listed, pd.DataFrame(clean), pd.Series(list(clean))),
        [clean[0], *clean[1:, :, None].astype(np.float32)],
        np.load(tmp_path / "x.npy", mmap_mode="r"),
        np.ma.masked_greater(np.hstack([clean, np.full((6, 2), 99)]), 98),
    ]
    for X in forms:
        assert_array_equal(wc.dtw_pdist(X), wc.dtw_pdist(clean), strict=True)
    assert_array_equal(
        wc.dtw_pdist(clean.astype(np.float16)), wc.dtw_pdist(clean.astype(np.float32)), strict=True
    )


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([[1, 2], [1, np.nan, 3]], "Series 1 of X has NaN at position 1"),
        ([[np.nan, 1]], "Series 0 of X has NaN at position 0"),
        ([[1, 2], [1, 2], [0, 0, -np.inf]], "Series 2 of X has infinity at position 2"),
        ([[[1, 2], [3, np.nan]]], "NaN at position 1, channel 1"),
        ([[1], []], "Series 1 of X is empty"),
        ([[]], "Series 0 of X is empty"),
        ([[1], [np.nan, np.nan]], "Series 1 of X is empty"),
        ([[np.nan]], "Series 0 of X is empty"),
        ([np.ones((4, 2)), np.ones((4, 3))], "Series 1 of X has 3 channel.*series 0 has 2"),
        ([np.ones((4, 2, 1))], r"Series 0 of X must have shape \(length,\)"),
        ([1, 2, 3], r"Series 0 of X must have shape \(length,\)"),
    ],
)
def test_bad_series_are_named(target, X, message):
    with pytest.raises(ValueError, match=message):
        wc.as_series(target.series(X, float))


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([], "holds no series"),
        (wc.as_series(np.eye(2))[1:1], "holds no series"),
        (np.ones(5), r"got shape \(5,\)"),
        (np.ones((0, 5)), "no empty axis"),
        (np.ones((2, 2), complex), "real numbers"),
        ([["a", "b"]], "must hold numbers"),
    ],
)
def test_what_is_no_data_set_is_refused(X, message):
    with pytest.raises(ValueError, match=message):
        wc.as_series(X)
