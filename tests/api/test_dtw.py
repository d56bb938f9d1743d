import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import squareform

import warpcluster as wc
from tests.support import reference
from tests.support.memory import peak_memory


def test_known_distances(target):
    def dtw(a, b, **options):
        return wc.dtw(target.array(a), target.array(b), **options, **target.options)

    assert dtw([0, 1, 2, 5], [0, 3, 1]) == np.sqrt(18)
    assert dtw([0, 1, 2, 5], [0, 3, 1], cost="euclidean") == 6
    assert dtw([0, 0, 0], [0, 2, 3]) == np.sqrt(13)
    assert dtw([1.0, 2.0, 3.0], [1.0, 2.0, 3 + 2.0**-40]) == 2.0**-40
    assert dtw([7.0, 7.0], [7.0]) == 0
    assert dtw([0, 0, 1], [0, 1, 1], window=0) == 1
    assert dtw([0, 0, 1], [0, 1, 1], window=1) == dtw([0, 0, 1], [0, 1, 1], window=10**30) == 0


@pytest.mark.parametrize("window", [None, 0, 1, 4, 1000])
@pytest.mark.parametrize("channels", [1, 3])
def test_agreement_with_tslearn(target, rng, window, channels):
    metrics = pytest.importorskip("tslearn.metrics")
    X = reference.ragged(rng, 7, 1, 30, channels)
    band = (
        {} if window is None else {"global_constraint": "sakoe_chiba", "sakoe_chiba_radius": window}
    )
    theirs = [[metrics.dtw_path(a, b, **band) for b in X] for a in X]
    expected = np.array([[distance for _, distance in row] for row in theirs])
    ours, options = target.series(X), {"window": window, **target.options}
    assert_allclose(target.host(wc.dtw_cdist(ours, ours, **options)), expected, rtol=1e-12)
    assert_allclose(squareform(target.host(wc.dtw_pdist(ours, **options))), expected, rtol=1e-12)
    paired = wc.dtw_paired(ours, ours[::-1], **options)
    assert_allclose(target.host(paired), np.fliplr(expected).diagonal(), rtol=1e-12)
    for j in range(1, 7):
        path, distance = wc.dtw_path(ours[0], ours[j], **options)
        assert_array_equal(target.host(path), theirs[0][j][0])
        assert distance == wc.dtw(ours[0], ours[j], **options) == pytest.approx(expected[0, j])


def test_the_result_has_the_wider_precision(target, dtype, rng):
    X, Y = target.array(rng.random((3, 5)), dtype), target.array(rng.random((2, 4)), np.float32)
    assert target.host(wc.dtw_cdist(X, Y, **target.options)).dtype == dtype
    assert target.host(wc.dtw_pdist(X[:1, :], **target.options)).shape == (0,)


def test_the_date_line_makes_no_difference(target, rng):
    east = [np.add(x, (20, 178)) for x in reference.ragged(rng, 6, 5, 20, channels=2)]
    wrapped = [np.stack([x[:, 0], (x[:, 1] + 180) % 360 - 180], axis=1) for x in east]
    one, other = (
        wc.dtw_pdist(target.series(X), latlon=True, **target.options) for X in (east, wrapped)
    )
    assert_allclose(target.host(one), target.host(other), rtol=1e-10)
    pole, equator = target.array([[90.0, 0]]), target.array([[0.0, 33]])
    assert wc.dtw(pole, equator, latlon=True, **target.options) == pytest.approx(6371.0088 * 2**0.5)


@pytest.mark.parametrize("memory", [1, 3000, 20_000])
def test_a_budget_changes_no_bit(target, rng, memory):
    X, Y = (target.series(reference.ragged(rng, n, 2, 8)) for n in (13, 9))
    for function, inputs in [
        (wc.dtw_pdist, [X]),
        (wc.dtw_cdist, [X, Y]),
        (wc.dtw_paired, [X * 9, Y * 13]),
    ]:
        whole, cut = (function(*inputs, memory=m, **target.options) for m in (None, memory))
        assert_array_equal(target.host(cut), target.host(whole))


def test_threads_change_no_bit(rng):
    X = reference.ragged(rng, 90, 20, 200)
    assert_array_equal(wc.dtw_pdist(X, n_jobs=1), wc.dtw_pdist(X, n_jobs=5))


def test_out_may_be_a_memory_map(target, rng, tmp_path):
    X = target.array(rng.random((12, 6)))
    for function, inputs, shape in [
        (wc.dtw_pdist, [X], (66,)),
        (wc.dtw_cdist, [X, X[:5, :]], (12, 5)),
    ]:
        path = tmp_path / f"{len(shape)}.npy"
        out = np.lib.format.open_memmap(path, "w+", np.float64, shape)
        assert function(*inputs, out=out, memory=2000, **target.options) is out
        expected = target.host(function(*inputs, **target.options))
        assert_array_equal(np.load(path), expected)
        out = target.array(np.zeros(shape), np.float32)
        function(*inputs, out=out, **target.options)
        assert_array_equal(target.host(out), expected.astype(np.float32))


def test_an_unfit_out_is_refused(rng):
    X = rng.random((4, 6))
    for out in (np.zeros((4, 3)), np.zeros((4, 4), int), [0.0] * 16):
        with pytest.raises(ValueError, match=r"out must be a float32 or float64 .* \(4, 4\)"):
            wc.dtw_cdist(X, X, out=out)
    for scale in (1e100, 1e-100):
        with pytest.raises(ValueError, match="do not fit out's float32"):
            wc.dtw_pdist(X * scale, out=np.zeros(6, np.float32))
    with pytest.raises(ValueError, match="C-contiguous"):
        wc.dtw_cdist(X, X, out=np.zeros((4, 8))[:, ::2])
    with pytest.raises(ValueError, match="shares memory with X"):
        wc.dtw_cdist(X, X, out=X.reshape(-1)[:16].reshape(4, 4))


def test_a_matrix_that_cannot_fit_is_refused_with_its_size():
    with pytest.raises(MemoryError, match=r"36.0 TB.*out="):
        wc.dtw_pdist(np.arange(3e6)[:, None])


@pytest.mark.parametrize(
    ("a", "b", "options", "message"),
    [
        ([1], [2], {"window": -1}, "window must be an integer of at least 0"),
        ([1], [2], {"window": 0.1}, "window must be an integer"),
        ([1], [2], {"window": True}, "window must be an integer"),
        ([1], [2], {"cost": "cosine"}, "cost must be one of"),
        ([1], [2], {"latlon": True}, "needs 2 channels.*has 1"),
        ([[0, 0]], [[0, 0], [91, 0]], {"latlon": True}, "latitude 91 at position 1"),
        (np.ones((3, 2)), np.ones((3, 3)), {}, "b has 3 channel.*a has 2"),
        ([1, np.nan, 2], [2.0], {}, "NaN at position 1"),
        ([1e200], [-1e200], {}, "overflow float64.*Rescale"),
        (np.float32([1e25]), np.float32([0]), {}, "overflow float32.*Rescale"),
        ([1e-200], [0.0], {}, "vanishes in float64.*Rescale"),
        (np.float32([[1, 1e-25]]), np.float32([[1, 0]]), {}, "vanishes in float32"),
    ],
)
def test_bad_input_is_named(target, a, b, options, message):
    for function in (wc.dtw, wc.dtw_path):
        with pytest.raises(ValueError, match=message):
            function(target.array(a), target.array(b), **options, **target.options)


def test_paired_sets_must_match():
    with pytest.raises(ValueError, match="X has 3 series, but Y has 2"):
        wc.dtw_paired(np.ones((3, 4)), np.ones((2, 4)))


def test_a_banded_path_takes_memory_in_proportion_to_its_band(rng):
    a, b = rng.normal(size=(2, 200_000)).cumsum(axis=1)
    wc.dtw_path(a[:9], b[:9])
    with peak_memory() as peak:
        path, distance = wc.dtw_path(a, b, window=20)
    assert peak.bytes < 1000 * len(a)
    assert np.sqrt(np.square(a[path[:, 0]] - b[path[:, 1]]).sum()) == pytest.approx(distance)


def test_a_progress_bar_shows_only_when_asked_or_watched(capsys):
    wc.dtw_pdist(np.eye(5))
    assert capsys.readouterr() == ("", "")
    wc.dtw_pdist(np.eye(5), progress=True)
    assert "DTW" in capsys.readouterr().err
