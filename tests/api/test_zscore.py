import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import warpcluster as wc
from warpcluster.data.arrays import to_host


def plain(x, axis=0):
    x = np.asarray(x, np.float64)
    return (x - x.mean(axis, keepdims=True)) / x.std(axis, keepdims=True)


@pytest.mark.parametrize(
    ("shape", "per", "axis"),
    [
        ((9,), "feature", 0),
        ((9,), "series", 0),
        ((7, 3), "feature", 0),
        ((40_001, 3), "feature", 0),
        ((37, 2100), "feature", 0),
        ((7, 5), "series", 1),
        ((9001, 5), "series", 1),
        ((2, 40_001), "series", 1),
        ((6, 700, 3), "feature", (0, 1)),
        ((6, 700, 3), "series", 1),
    ],
)
def test_arrays_follow_the_definition(target, rng, dtype, shape, per, axis):
    X = rng.normal(5, 3, shape).astype(dtype)
    given = target.array(X)
    scaled = target.host(wc.zscore(given, per=per, **target.options))
    assert (scaled.shape, scaled.dtype) == (shape, dtype)
    assert_allclose(scaled, plain(X, axis), atol=1e-12 if dtype is np.float64 else 1e-6)
    assert_array_equal(to_host(given), X)


@pytest.mark.parametrize("channels", [(), (1,), (3,)])
@pytest.mark.parametrize("per", ["feature", "series"])
@pytest.mark.parametrize("packed", [False, True])
def test_ragged_series_keep_their_shapes(target, rng, channels, per, packed):
    X = [rng.normal(length, 2, (length, *channels)) for length in (5, 2, 9, 5, 2, 30)]
    together = np.split(plain(np.concatenate(X)), np.cumsum([len(x) for x in X])[:-1])
    given = wc.as_series(target.series(X)) if packed else target.series(X)
    scaled = wc.zscore(given, per=per, **target.options)
    assert type(scaled) is type(given)
    for found, x, expected in zip(scaled, X, together, strict=True):
        expected = plain(x) if per == "series" else expected
        expected = expected.reshape(len(x), -1) if packed else expected
        assert_allclose(target.host(found), expected, atol=1e-12, strict=True)


@pytest.mark.parametrize("listed", [False, True])
def test_padding_is_kept_and_not_counted(target, listed):
    X = np.array([[1, 3, np.nan], [5, np.nan, np.nan], [0, 0, 3]])
    expected = [[-1, 1, np.nan], [0, np.nan, np.nan], plain([0, 0, 3])]
    given = target.series(X) if listed else target.array(X)
    scaled = wc.zscore(given, per="series", **target.options)
    assert_allclose([target.host(x) for x in scaled] if listed else target.host(scaled), expected)


@pytest.mark.parametrize("value", [0, 0.1, -1e30, 1e-30])
@pytest.mark.parametrize("per", ["feature", "series"])
def test_constants_become_zeros(target, dtype, value, per):
    X = np.stack([np.full(1001, value), np.arange(1001)], axis=1)[None]
    scaled = target.host(wc.zscore(target.array(X, dtype), per=per, **target.options))
    assert not scaled[..., 0].any()
    assert_allclose(scaled[0, :, 1], plain(np.arange(1001)), atol=1e-6)


@pytest.mark.parametrize(
    ("precision", "offset", "unit"),
    [
        (np.float64, 2.0**52, 1),
        (np.float64, 0, 1e300),
        (np.float64, 0, 1e-300),
        (np.float32, 2.0**23, 1),
        (np.float32, 0, 2.0**120),
        (np.float32, 0, 2.0**-120),
    ],
)
@pytest.mark.parametrize("per", ["feature", "series"])
def test_offset_and_unit_make_no_difference(target, rng, precision, offset, unit, per):
    steps = rng.integers(0, 4, (1, 5000, 2))
    X = target.array(offset + unit * steps, precision)
    scaled = target.host(wc.zscore(X, per=per, **target.options))
    assert_allclose(scaled, plain(steps, 1), atol=1e-12 if precision is np.float64 else 1e-6)


@pytest.mark.parametrize("per", ["feature", "series"])
def test_other_spellings_of_an_array_give_its_result(rng, per):
    X = rng.integers(-100, 100, (6, 4))
    frozen = X.astype(float)
    frozen.flags.writeable = False
    expected = wc.zscore(frozen, per=per)
    strided = np.repeat(X, 2, axis=1)[:, ::2]
    for given in X.astype(np.int8), np.asfortranarray(X), strided, X.tolist(), X.astype(object):
        assert_array_equal(wc.zscore(given, per=per), expected, strict=True)
    frame = pd.DataFrame(X, index=list("uvwxyz"), columns=list("abcd"))
    pd.testing.assert_frame_equal(wc.zscore(frame, per=per), frame * 0 + expected)


def test_a_list_of_arrays_is_series_whatever_their_lengths():
    X = np.array([[0.0, 2], [4, 6]])
    assert_allclose(wc.zscore(list(X)), plain(X, (0, 1)))
    assert_allclose(wc.zscore(pd.Series(list(X))), plain(X, (0, 1)))
    assert_allclose(wc.zscore([[0, 2], [4]])[1], plain([0, 2, 4])[2:])


@pytest.mark.parametrize(
    ("X", "per", "message"),
    [
        ([[1, 2], [3, 4]], "row", "per must be one of"),
        ([[1, 2], [np.nan, 4]], "feature", "NaN in row 1, column 0"),
        ([[1, 2], [np.nan, 4]], "series", "Series 1 of X has NaN at position 0"),
        ([[1.7e308], [-1.7e308]], "feature", "Rescale"),
        (np.zeros((2, 2, 2, 2)), "feature", r"got shape \(2, 2, 2, 2\)"),
        ([], "series", "empty"),
    ],
)
def test_bad_input_is_refused(X, per, message):
    with pytest.raises(ValueError, match=message):
        wc.zscore(X, per=per)
