import pytest
from hypothesis import given
from hypothesis import strategies as st

import warpcluster as wc
from tests.io.test_delimited import fuzz


def column(write, cells, sep, **options):
    lines = [f'r{i}{sep}"{cell}"' for i, cell in enumerate(cells)]
    return wc.read_table(write("\n".join([f"name{sep}x", *lines])), **options).data[:, 0].tolist()


@pytest.mark.parametrize(
    ("cells", "sep", "expected"),
    [
        (["1,234", "987"], ",", [1234, 987]),
        (["1,234", "987", "500", "640"], ";", [1234, 987, 500, 640]),
        (["1.234", "987", "500", "640"], "\t", [1234, 987, 500, 640]),
        (["1,234", "2.5"], ";", [1234, 2.5]),
        (["1,234", "2,5"], ",", [1.234, 2.5]),
        (["1.234", "2,5"], ";", [1234, 2.5]),
        (["1.234", "2.5"], ";", [1.234, 2.5]),
        (["1.234", "987"], ",", [1.234, 987]),
        (["1.234", "5.678"], "\t", [1.234, 5.678]),
        (["1.234", "1.234.567"], ";", [1234, 1234567]),
        (["1,234", "0,234"], ";", [1.234, 0.234]),
        (["1 234,5", "1\N{NO-BREAK SPACE}000"], ";", [1234.5, 1000]),
        (["1'234.5", "12,34,567"], ";", [1234.5, 1234567]),
        (["$1,234.50", "-$5.00", "($7.00)"], ",", [1234.5, -5, -7]),
        (["+5", "1E3", "5-", "\N{FULLWIDTH DIGIT SEVEN}"], ",", [5, 1000, -5, 7]),
    ],
)
def test_spellings(write, cells, sep, expected):
    assert column(write, cells, sep) == expected


@pytest.mark.parametrize(
    ("cell", "other", "sep"),
    [("1,234", "5,678", ","), ("1,234", "987", ";"), ("1.234", "987", ";"), ("1.234", "987", "\t")],
)
def test_decimals_or_thousands_is_asked_about(write, cell, other, sep):
    with pytest.raises(ValueError, match=f"row 2, column 'x': '{cell}' has either decimals"):
        column(write, [cell, other], sep)
    assert column(write, [cell, other], sep, decimal=cell[1])[0] == 1.234
    assert column(write, [cell, other], sep, decimal=".,".replace(cell[1], ""))[0] == 1234


def test_another_column_settles_the_mark(write):
    assert wc.read_table(write("x;y\n1.234;0,5\n2.500;7\n")).data[:, 0].tolist() == [1234, 2500]


def test_mixed_units_are_an_error(write):
    with pytest.raises(ValueError, match="'3 g' is not a number"):
        column(write, ["1 kg", "2 kg", "3 g"], ",")


def test_gap_marks(write):
    cells = ["1", "n/a", "#DIV/0!", "NaN", " ", "-999.0", "lost", "2", "3"]
    assert column(write, cells, ",", missing="drop", na=["-999", "lost"], values="x") == [1, 2, 3]


@fuzz
@given(
    cents=st.lists(st.integers(-(10**12), 10**12), min_size=2, max_size=6),
    marks=st.sampled_from([",.", ".,", " ,", "'.", " ."]),
    sep=st.sampled_from(",;\t"),
)
def test_grouped_numbers_come_back(write, cents, marks, sep):
    cells = [f"{c / 100:,.2f}".translate(str.maketrans(",.", marks)) for c in cents]
    assert column(write, cells, sep, values="x") == [c / 100 for c in cents]
