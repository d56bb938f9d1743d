"""The DTW primitives of each backend, against the definition."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.support import reference
from warpcluster.backends.pairs import PairList, Rectangle, Triangle
from warpcluster.data.arrays import to_host
from warpcluster.data.dtw_options import DTWOptions
from warpcluster.data.series import pack

RTOL = {np.float64: 1e-12, np.float32: 2e-5}
# shortest, longest, channels, window, cost
SHAPES = [
    (1, 6, 1, None, "sqeuclidean"),
    (16, 16, 1, None, "sqeuclidean"),
    (17, 17, 1, 0, "euclidean"),
    (40, 40, 2, 3, "sqeuclidean"),
    (1, 45, 1, 0, "sqeuclidean"),
    (3, 45, 3, 2, "euclidean"),
    (20, 70, 1, 25, "sqeuclidean"),
    (5, 30, 13, None, "euclidean"),
]
shapes = pytest.mark.parametrize("shape", SHAPES, ids=lambda shape: "-".join(map(str, shape)))


def path_costs(A, B, rows, cols, options):
    pairs = zip(rows, cols, strict=True)
    return [reference.align(A[i], B[j], options.window, options.cost)[1] for i, j in pairs]


def spans_of(path):
    rows = np.arange(path[-1, 0] + 1)
    first, stop = (np.searchsorted(path[:, 0], rows, side=side) for side in ("left", "right"))
    return np.stack([path[first, 1], path[stop - 1, 1]], axis=1)


@shapes
def test_costs_of_a_rectangle_a_triangle_and_a_list(target, dtype, rng, shape):
    A, B = (reference.ragged(rng, n, *shape[:3], dtype) for n in (3, 19))
    options = DTWOptions(*shape[3:])
    a, b = pack(target.series(A)), pack(target.series(B))
    rows, cols = np.indices((3, 19)).reshape(2, -1)
    some = rng.integers(0, len(rows), 21)
    with target.backend() as backend:
        wide = to_host(backend.dtw_costs(a, b, Rectangle(3, 19), options))
        tall = to_host(backend.dtw_costs(b, a, Rectangle(19, 3), options))
        listed = to_host(backend.dtw_costs(a, b, PairList(rows[some], cols[some]), options))
        triangle = to_host(backend.dtw_costs(b, b, Triangle(19, 19), options))
        top = to_host(backend.dtw_costs(b[:5], b, Triangle(5, 19), options))
    assert wide.dtype == dtype
    assert_allclose(wide, path_costs(A, B, rows, cols, options), rtol=RTOL[dtype])
    assert_allclose(triangle, path_costs(B, B, *np.triu_indices(19, 1), options), rtol=RTOL[dtype])
    assert_array_equal(tall.reshape(19, 3).T.ravel(), wide)
    assert_array_equal(listed, wide[some])
    assert_array_equal(top, triangle[: 18 + 17 + 16 + 15 + 14])


@pytest.mark.parametrize("window", [None, 0, 7, 200])
def test_long_and_lopsided_pairs(target, rng, window):
    A = [rng.integers(0, 4, (m, 1)).astype(float) for m in (1, 530, 300, 2)]
    B = [rng.integers(0, 4, (m, 1)).astype(float) for m in (500, 530, 610, 1)]
    pairs, options = PairList(np.arange(4), np.arange(4)), DTWOptions(window)
    a, b = pack(target.series(A)), pack(target.series(B))
    with target.backend() as backend:
        costs = to_host(backend.dtw_costs(a, b, pairs, options))
        again, spans = map(to_host, backend.dtw_spans(a, b, pairs, options))
    expected = [reference.align(x, y, window) for x, y in zip(A, B, strict=True)]
    assert_array_equal(costs, [cost for _, cost in expected])
    assert_array_equal(again, costs)
    assert_array_equal(spans, np.concatenate([spans_of(path) for path, _ in expected]))


def test_a_mask_may_only_spare_the_pairs_that_are_not_needed(target, rng):
    a, b = (pack(target.series(reference.ragged(rng, n, 4, 20))) for n in (30, 4))
    needed = rng.random((30, 4)) < 0.3
    with target.backend() as backend:
        full = to_host(backend.dtw_costs(a, b, Rectangle(30, 4), DTWOptions()))
        masked = Rectangle(30, 4, backend.asarray(needed))
        some = to_host(backend.dtw_costs(a, b, masked, DTWOptions()))
    assert np.all((some == full) | (np.isinf(some) & ~needed.ravel()))


@shapes
@pytest.mark.only("numpy")
@pytest.mark.parametrize("factor", [0, 0.5, 1 / 1.2, 1, 3])
def test_guesses_change_nothing_and_caps_only_what_is_above_them(target, dtype, rng, shape, factor):
    # Noisy pieces of one wave are far apart off the diagonal, so that much is left out.
    A, B = (
        [
            (x / 8 + np.sin(np.linspace(0, 7, len(x)))[:, None] * 9).round().astype(dtype)
            for x in reference.ragged(rng, 70, *shape[:3])
        ]
        for _ in range(2)
    )
    a, b, options, each = pack(A), pack(B), DTWOptions(*shape[3:]), np.arange(70)
    with target.backend() as backend:
        costs, spans = backend.dtw_spans(a, b, PairList(each, each), options)
        guessed = PairList(each, each, factor * costs.astype(float))
        assert_array_equal(backend.dtw_costs(a, b, guessed, options), costs)
        again = backend.dtw_spans(a, b, guessed, options)
        full = backend.dtw_costs(a[:6], b, Rectangle(6, 70), options).reshape(2, 3, 70)
        caps = full[:, 0] * dtype(factor)
        some = backend.dtw_costs(a[:6], b, Rectangle(6, 70, caps=caps), options).reshape(2, 3, 70)
    assert np.all((some == full) | (some == np.minimum(full, caps[:, None])))
    assert_array_equal(again[0], costs)
    assert_array_equal(again[1], spans)


def test_a_list_of_pairs_serves_again_for_other_series(target, rng):
    pairs = PairList(np.arange(9), np.arange(9))
    short, long = (pack(target.series(reference.ragged(rng, 9, n, 2 * n))) for n in (3, 20))
    with target.backend() as backend:
        for a, b in [(short, short), (short, long), (long, long)]:
            fresh = backend.dtw_spans(a, b, PairList(pairs.rows, pairs.cols), DTWOptions())[1]
            assert_array_equal(
                to_host(backend.dtw_spans(a, b, pairs, DTWOptions())[1]), to_host(fresh)
            )


@shapes
@pytest.mark.parametrize("memory", [None, 1])
def test_spans_follow_the_tie_rule(target, dtype, rng, shape, memory):
    # Small integers tie often, and their squares add exactly in either precision.
    A, B = ([x.round() for x in reference.ragged(rng, n, *shape[:3], dtype)] for n in (3, 19))
    options = DTWOptions(shape[3], shape[4] if shape[2] == 1 else "sqeuclidean")
    pairs = PairList(rng.integers(0, 3, 19), rng.permutation(19))
    a, b = pack(target.series(A)), pack(target.series(B))
    with target.backend(memory=memory) as backend:
        costs, spans = map(to_host, backend.dtw_spans(a, b, pairs, options))
    expected = [
        reference.align(A[i], B[j], options.window, options.cost)
        for i, j in zip(pairs.rows, pairs.cols, strict=True)
    ]
    assert spans.dtype == np.int32
    assert_array_equal(costs, [cost for _, cost in expected])
    assert_array_equal(spans, np.concatenate([spans_of(path) for path, _ in expected]))


@pytest.mark.parametrize("average", ["points", "series"])
@pytest.mark.parametrize("channels", [1, 3])
def test_span_sums_give_a_dba_step_however_the_tiles_are_split(
    target, dtype, rng, average, channels
):
    A, B = (reference.ragged(rng, n, 2, 25, channels, dtype) for n in (3, 40))
    a, b = pack(target.series(A)), pack(target.series(B))
    labels, weights = rng.choice([0, 2], 40), rng.random(40)

    def add(total, start, stop):
        pairs = PairList(labels[start:stop], np.arange(start, stop))
        found = backend.dtw_spans(a, b, pairs, DTWOptions())
        tiles = np.append(np.arange(0, stop - start, 16), stop - start)
        return backend.span_sums(
            a, b, pairs, *found, weights[start:stop], tiles, average == "series", total
        )

    shape = (a.offsets[-1], channels + 2)
    with target.backend() as backend:
        whole = to_host(add(target.array(np.zeros(shape)), 0, 40))
        assert_array_equal(to_host(add(add(target.array(np.zeros(shape)), 0, 16), 16, 40)), whole)
    assert not whole[a.offsets[1] : a.offsets[2]].any()
    for c in (0, 2):
        members, rows = np.flatnonzero(labels == c), whole[a.offsets[c] : a.offsets[c + 1]]
        expected = reference.dba_step(A[c], [B[i] for i in members], weights[members], average)
        assert_allclose(rows[:, :-2] / rows[:, -2:-1], expected, rtol=1e-10)
        cost = weights[members] @ path_costs(A, B, labels[members], members, DTWOptions())
        assert_allclose(rows[:, -1], [cost] + [0] * (len(rows) - 1), rtol=RTOL[dtype])


@pytest.mark.only("numpy")
@pytest.mark.parametrize("n", [9, 21, 43])
def test_a_small_triangle_of_long_series_is_half_of_their_square(target, dtype, rng, n):
    X = pack([rng.normal(size=(length, 2)).astype(dtype) for length in rng.integers(129, 200, n)])
    backend, options = target.backend(), DTWOptions()
    square = backend.dtw_costs(X, X, Rectangle(n, n), options).reshape(n, n)
    triangle = backend.dtw_costs(X, X, Triangle(n, n), options)
    assert_array_equal(triangle, square[np.triu_indices(n, 1)])
