import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import warpcluster as wc
from tests.support import reference
from tests.support.memory import peak_memory


def dba(target, X, **options):
    return target.host(wc.dba(target.series(X), **options, **target.options))


@pytest.mark.parametrize("average", ["points", "series"])
@pytest.mark.parametrize("options", [{}, {"window": 2}, {"cost": "euclidean"}], ids=str)
def test_each_update_is_the_definition(target, rng, average, options):
    X, weights = reference.ragged(rng, 9, 4, 14, channels=2), rng.random(9)
    expected = X[0]
    for _ in range(3):
        expected = reference.dba_step(expected, X, weights, average, **options)
    found = dba(
        target, X, init=X[0], sample_weight=weights, average=average, max_iter=3, tol=0, **options
    )
    assert_allclose(found, expected, rtol=1e-11)


def test_agreement_with_tslearn(target, rng):
    barycenters = pytest.importorskip("tslearn.barycenters")
    X = reference.ragged(rng, 12, 10, 20, channels=2)
    expected = barycenters.dtw_barycenter_averaging_petitjean(
        X, init_barycenter=X[3].copy(), max_iter=4, tol=0
    )
    assert_allclose(dba(target, X, init=X[3], max_iter=4, tol=0), expected, rtol=1e-11)


def test_the_start_sets_the_length(target, rng):
    X, weights = reference.ragged(rng, 10, 5, 25), np.ones(10)
    longest = max(X, key=len)
    medoid = X[np.argmin([sum(reference.align(a, b)[1] for b in X) for a in X])]
    assert_array_equal(dba(target, X, max_iter=2), dba(target, X, init=medoid, max_iter=2))
    assert_array_equal(
        dba(target, X, init="longest", max_iter=2), dba(target, X, init=longest, max_iter=2)
    )
    assert dba(target, X, length=7, max_iter=1).shape == (7, 1)
    weights[[len(x) == len(longest) for x in X]] = 0
    assert len(dba(target, X, init="longest", sample_weight=weights, max_iter=1)) < len(longest)


def test_integer_weights_are_repeats(target, rng):
    X, counts = reference.ragged(rng, 8, 5, 12), rng.integers(0, 4, 8)
    repeated = [x for x, count in zip(X, counts, strict=True) for _ in range(count)]
    assert_allclose(dba(target, X, sample_weight=counts), dba(target, repeated), rtol=1e-11)


def test_the_size_of_the_weights_changes_nothing(rng):
    X = reference.ragged(rng, 8, 5, 12)
    assert_array_equal(wc.dba(X, sample_weight=np.full(8, 2.0**1023)), wc.dba(X))


def test_long_paths_keep_to_the_budget(rng):
    X = rng.normal(size=(16, 4000))
    expected = wc.dba(X, init=X[0], max_iter=1)
    with peak_memory() as peak:
        assert_array_equal(wc.dba(X, init=X[0], max_iter=1, memory=10**7), expected)
    assert peak.bytes < 1.5e7


def test_tol_stops_early(rng):
    X = reference.ragged(rng, 40, 30, 40)
    assert_array_equal(wc.dba(X, tol=0.99), wc.dba(X, max_iter=2, tol=0))
    assert not np.array_equal(wc.dba(X, tol=0), wc.dba(X, max_iter=2, tol=0))


def test_tracks_average_across_the_date_line(target, dtype):
    for west, middle in [(-179, 180), (181, 180)]:
        X = [np.array([[10, 179]], dtype), np.array([[10, west]], dtype)]
        center = dba(target, X, latlon=True)
        assert center.dtype == dtype
        assert_allclose(np.abs(center), [[10.0015, middle]], atol=1e-4)
    assert_allclose(dba(target, [[[0.0, 200]], [[0.0, 210]]], latlon=True), [[0, 205]], atol=1e-9)
    opposite = dba(target, [[[0.0, 0]], [[0.0, 180]]], latlon=True)
    assert_array_equal(opposite, [[0, 0]])


def test_a_budget_changes_no_bit(target, rng):
    X = reference.ragged(rng, 100, 3, 8)
    options = {"init": X[0], "max_iter": 2}
    assert_array_equal(dba(target, X, memory=1, **options), dba(target, X, **options))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"init": "mean"}, "init must be one of"),
        ({"init": np.ones((3, 2))}, "X .*has 1 channel.*init has 2"),
        ({"average": "median"}, "average must be one of"),
        ({"length": 0}, "length must be an integer"),
        ({"max_iter": 0}, "max_iter must be an integer"),
        ({"tol": -1}, "tol must be"),
        ({"sample_weight": [1, 2]}, r"shape \(2,\), but there are 3"),
        ({"sample_weight": [1, -2, 1]}, r"sample_weight\[1\] is -2"),
        ({"sample_weight": [0, 0, 0]}, "zero"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        wc.dba(np.eye(3), **options)
