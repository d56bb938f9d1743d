import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from warpcluster.backends.pairs import (
    PairList,
    Rectangle,
    Triangle,
    condensed_index,
    geometric_edges,
    plan,
)

lengths = st.lists(st.integers(1, 300), min_size=1, max_size=25).map(np.array)


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(
    lengths,
    lengths,
    st.sampled_from(["rectangle", "triangle", "list"]),
    st.integers(1, 99),
    st.integers(1, 8),
)
def test_a_plan_holds_each_pair_once_in_its_place(a, b, kind, room, multiple):
    if kind == "triangle":
        a = b[: len(a)]
        pairs, (rows, cols) = Triangle(len(a), len(b)), np.triu_indices(len(a), 1, len(b))
    else:
        rows, cols = np.indices((len(a), len(b))).reshape(2, -1)
        pairs = Rectangle(len(a), len(b)) if kind == "rectangle" else PairList(rows, cols)
    edges, seen = geometric_edges(3), np.zeros(pairs.count, int)
    for patch in plan(pairs, a, b, edges, lambda height, width: room, multiple):
        i, j, places = patch.listed(pairs)
        np.add.at(seen, places, 1)
        assert a[i].max() <= patch.height
        assert b[j].max() <= patch.width
        assert len(set(np.searchsorted(edges, a[i]))) == len(set(np.searchsorted(edges, b[j]))) == 1
        assert len(places) <= max(room, multiple**2)
        found = np.sort([i, j], axis=0) if kind == "triangle" else [i, j]
        assert_array_equal(found, [rows[places], cols[places]])
    assert_array_equal(seen, np.ones(len(rows)))


@pytest.mark.parametrize("n", [46_342, 65_537, 3_000_000])
def test_condensed_indices_are_exact(n):
    pairs = Triangle(n, n)
    assert pairs.count == n * (n - 1) // 2
    i, j = np.array([0, 0, 1, n - 3, n - 2]), np.array([1, n - 1, 2, n - 1, n - 1])
    expected = [0, n - 2, n - 1, pairs.count - 2, pairs.count - 1]
    assert condensed_index(i, j, n).tolist() == pairs.place(j, i).tolist() == expected
