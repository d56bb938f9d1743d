"""Every variant and layout of the DTW kernels gives the same bits, and the portable paths.

tests/backends/test_dtw.py holds the primitives to their definition; here the planner's choice is
overruled, to reach what it would pick only for other sizes or another GPU.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.cuda.standin import gpu
from tests.cuda.variants import tampered
from tests.support import reference
from warpcluster.backends.cuda import dtw, wavefront
from warpcluster.backends.cuda.wavefront import Job, best_layout
from warpcluster.backends.pairs import PairList, Rectangle, Triangle
from warpcluster.backends.select import Placement
from warpcluster.data.arrays import to_host
from warpcluster.data.dtw_options import COSTS, DTWOptions
from warpcluster.data.series import pack

pytestmark = pytest.mark.only("cuda-emulated", "cupy")
emulated = pytest.mark.only("cuda-emulated")
PORTABLE = Placement(backend="portable").open(np.zeros(1))


def use_lanes(monkeypatch, lanes):
    monkeypatch.setattr(dtw, "best_layout", lambda job, *load: job.layout(lanes))
    monkeypatch.setattr(dtw, "NARROW_BAND", 0)


def aligned(backend, A, B, options):
    """The costs of A[i] against B[i] from both primitives, and the spans."""
    a, b = (x.with_values(backend.asarray(x.values)) for x in (pack(A), pack(B)))
    pairs = PairList(np.arange(len(A)), np.arange(len(A)))
    found = backend.dtw_costs(a, b, pairs, options), *backend.dtw_spans(a, b, pairs, options)
    return list(map(to_host, found))


@pytest.mark.parametrize("channels", [1, 2, 3, 5])
@pytest.mark.parametrize("cost", COSTS)
@pytest.mark.parametrize("window", [None, 0, 3, 21])
def test_every_layout_gives_the_same_bits(target, dtype, rng, monkeypatch, channels, cost, window):
    A = reference.ragged(rng, 7, 9, 110, channels, dtype)
    spread = 8 if window == 3 else 100  # a window of 3 then fits the narrow kernel
    lengths = np.maximum([len(a) for a in A] + rng.integers(-spread, spread + 1, 7), 1)
    B = [reference.ragged(rng, 1, m, m, channels, dtype)[0] for m in lengths]
    options = DTWOptions(window, cost)
    expected, _, path = aligned(PORTABLE, A, B, options)
    with target.backend() as backend:
        first = aligned(backend, A, B, options)
        for lanes in (1, 2, 5, 32, 64):
            use_lanes(monkeypatch, lanes)
            costs, again, spans = aligned(backend, A, B, options)
            assert_array_equal([costs, again], first[:2])
            assert_array_equal(again, costs)
            assert_array_equal(spans, first[2])
    assert_allclose(costs, expected, rtol=0 if dtype == np.float64 else 1e-5)
    if dtype == np.float64:
        assert_array_equal(spans, path)


@pytest.mark.parametrize("window", range(8))
@pytest.mark.parametrize("longer", [-1, 0, 1])
def test_every_width_of_a_narrow_band(target, rng, window, longer):
    A, B = (reference.ragged(rng, 3, m, m) for m in (20, 20 + longer))
    with target.backend() as backend:
        costs = aligned(backend, A, B, DTWOptions(window))[0]
    assert_array_equal(costs, aligned(PORTABLE, A, B, DTWOptions(window))[0])


@pytest.mark.parametrize(("lanes", "window"), [(64, None), (128, 40), (256, 700)])
def test_several_warps_sweep_several_tiles(target, rng, monkeypatch, lanes, window):
    m = 8 * lanes + 300
    A, B = (reference.ragged(rng, 2, n - 9, n, 2) for n in (m if window else 150, m))
    use_lanes(monkeypatch, lanes)
    with target.backend() as backend:
        found = aligned(backend, A, B, DTWOptions(window))
    for ours, theirs in zip(found, aligned(PORTABLE, A, B, DTWOptions(window)), strict=True):
        assert_array_equal(ours, theirs)


@pytest.mark.parametrize("memory", [None, 1])
def test_buckets_and_a_grid_that_takes_turns(target, rng, monkeypatch, memory):
    monkeypatch.setattr(dtw, "_UNBUCKETED_CELLS", 0)
    use_lanes(monkeypatch, 3)
    X = reference.ragged(rng, 41, 20, 80)
    x, needed = pack(target.series(X)), rng.random((41, 41)) < 0.4
    with target.backend(memory=memory) as backend:
        triangle = to_host(backend.dtw_costs(x, x, Triangle(41, 41), DTWOptions()))
        masked = Rectangle(41, 41, backend.asarray(needed))
        square = to_host(backend.dtw_costs(x, x, masked, DTWOptions())).reshape(41, 41)
    expected = PORTABLE.dtw_costs(pack(X), pack(X), Triangle(41, 41), DTWOptions())
    assert_array_equal(triangle, expected)
    upper = np.triu_indices(41, 1)
    assert_array_equal(square[upper][needed[upper]], expected[needed[upper]])
    if backend.name == "cuda":
        assert np.isinf(square[~needed]).all()


def test_the_planner_trades_waste_for_parallel_work():
    def lanes(length, pairs, band=None):
        job = Job(np.dtype(np.float32), 1, False, False, length, length, band)
        return best_layout(job, pairs, 1056).lanes

    assert lanes(256, 1 << 20) == 8
    assert lanes(20_000, 1) == 256
    assert lanes(2048, 1 << 20, band=41) <= 2


@emulated
def test_the_inner_loop_is_tight():
    from tests.cuda.nvrtc import dtw_instructions_a_cell

    assert 3 <= dtw_instructions_a_cell(np.float32, channels=1) <= 3.6


@emulated
def test_no_primitive_waits_for_the_device(target, rng):
    a, b = (pack(target.series(reference.ragged(rng, n, 5, 40))) for n in (2, 20))
    pairs, total = PairList(np.arange(20) % 2, np.arange(20)), np.zeros((a.offsets[-1], 3))
    with target.backend() as backend, gpu.watch():
        backend.dtw_costs(
            b, a, Rectangle(20, 2, target.array(np.ones((20, 2), bool))), DTWOptions()
        )
        found = backend.dtw_spans(a, b, pairs, DTWOptions())
        tiles = np.array([0, 16, 20])
        backend.span_sums(a, b, pairs, *found, np.ones(20), tiles, False, target.array(total))
        assert (gpu.waits, gpu.launches) == (0, 7)


@emulated
def test_moves_take_memory_in_proportion_to_the_band_and_within_the_budget(target, rng):
    x = pack(target.series(reference.ragged(rng, 32, 1500, 1500)))

    def scratch(count, window, **limits):
        pairs = PairList(np.arange(count), np.arange(count)[::-1])
        with target.backend(**limits) as backend, gpu.watch():
            kept = backend.dtw_spans(x, x, pairs, DTWOptions(window))
            return kept and gpu.peak - gpu.used

    assert scratch(32, 10, memory=1 << 20) <= 1 << 20
    assert scratch(1, None) < 2 * 1500**2 / 4


@emulated
def test_the_column_between_tiles_is_as_long_as_the_band(target, rng):
    x = pack(target.series(reference.ragged(rng, 2, 5000, 5000)))
    with target.backend() as backend, gpu.watch(free=1 << 26):
        backend.dtw_costs(x, x, Rectangle(2, 2), DTWOptions(20))
        assert gpu.peak - gpu.used < x.values.nbytes


@emulated
def test_a_wrong_shuffle_offset_is_caught(target, rng, monkeypatch):
    monkeypatch.setattr(wavefront, "kernel", tampered("out.at[r], 1)", "out.at[r], 2)"))
    with pytest.raises(AssertionError, match="not equal"):
        test_every_layout_gives_the_same_bits(
            target, np.float64, rng, monkeypatch, 1, "sqeuclidean", None
        )
