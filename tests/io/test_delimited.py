"""The same table, however it was saved."""

import csv
import gzip
import io
import re

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import warpcluster as wc
from warpcluster.io import limits

fuzz = settings(
    max_examples=150, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)


def clean(rows):
    """Long files and short ones are split by different code, so tests run on both."""
    names = ["Zürich", "München", "007", "NA", "Köln"]
    ids = [f"{names[i % 5]}{i if i >= 5 else ''}" for i in range(rows)]
    values = np.round(np.random.default_rng(0).normal(0, 40, (rows, 3)), 2)
    lines = [f"{name},{x},{y},{z}" for name, (x, y, z) in zip(ids, values, strict=True)]
    return "\n".join(["town,x,y,z", *lines, ""]), ids, values


def each_cell(change):
    return lambda text: re.sub(r"[^,\n]+", lambda cell: change(cell[0]), text)


def after_header(extra):
    return lambda text: text.replace("\n", f"\n{extra}\n", 1)


def with_totals(text):
    values = np.loadtxt(text.splitlines()[1:], delimiter=",", usecols=(1, 2, 3))
    means, sums = (",".join(map("{:.2f}".format, f(values, axis=0))) for f in (np.mean, np.sum))
    return f"{text}Mean,{means}\nTotal,{sums}\n"


SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "no last line end": str.rstrip,
    "tabs": lambda text: text.replace(",", "\t"),
    "bars": lambda text: text.replace(",", "|"),
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "quoted decimal commas": each_cell(lambda cell: f'"{cell.replace(".", ",")}"'),
    "quotes after spaces": each_cell(lambda cell: f' "{cell}"'),
    "spaces after commas": lambda text: text.replace(",", ", "),
    "padded": each_cell(lambda cell: f" {cell} "),
    "aligned": lambda text: each_cell(lambda cell: f'  "{cell}"')(text).replace(",", " "),
    "true minus": lambda text: text.replace("-", "\N{MINUS SIGN}"),
    "bracketed negatives": lambda text: re.sub(r"-([\d.]+)", r"(\1)", text),
    "per cent": lambda text: re.sub(r"(\.\d+)", r"\1%", text),
    "units": lambda text: re.sub(r"(\.\d+)", r"\1 kg", text),
    "title": lambda text: "Towns of 2020\n\n" + text,
    "padded title": lambda text: "Towns,,,\n,,,\n" + text,
    "details": lambda text: "Exported,2020-01-01\nRows,12\n" + text,
    "stray numbers": lambda text: "250,52,,\n" + text,
    "comments": lambda text: "# one, two, three, four\n# five\n" + text + "# end\n",
    "excel hint": lambda text: "sep=;\n" + text.replace(",", ";"),
    "group names": lambda text: ",position,position,height\n" + text,
    "units row": after_header(",km,km,[m]"),
    "empty row": after_header(",,,"),
    "blank lines": lambda text: text.replace("\n", "\n\n", 3) + "\n\n",
    "line of spaces": after_header("   "),
    "trailing separator": lambda text: text.replace("\n", ",\n"),
    "totals": with_totals,
    "footer": lambda text: text + "\nSource: a survey\n",
}


@pytest.mark.parametrize("rows", [12, 300])
@pytest.mark.parametrize("how", SAVED)
def test_a_table_saved_another_way_reads_the_same(write, how, rows):
    text, ids, values = clean(rows)
    table = wc.read_table(write(SAVED[how](text)))
    assert (table.ids, table.columns) == (ids, ["x", "y", "z"])
    np.testing.assert_array_equal(table.data, values)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"])
def test_encodings(write, encoding):
    text, ids, _ = clean(12)
    table = wc.read_table(write(text, encoding=encoding), id="town")
    assert table.ids == ids
    used = re.search(r"(\S+) text", str(table))[1]
    assert text.encode(encoding).decode(used) == text


def test_an_accent_far_down_a_file_counts(write):
    text = "name,x\n" + "".join(f"n{i},0.5\n" for i in range(30_000)) + "Zürich,1\n"
    assert wc.read_table(write(text, encoding="cp1252")).ids[-1] == "Zürich"


def test_plain_text_is_taken_for_utf8_however_late_its_first_accent(write):
    assert "(utf-8 text, separated by commas)" in str(wc.read_table(write("x,y\n1.5,2\n")))
    text = "name,x\n" + f"{'n' * 70},0.5\n" * 60_000 + "Zürich,1\n"
    assert wc.read_table(write(text), id="name").ids[-1] == "Zürich"
    with pytest.raises(ValueError, match="Give its encoding=, such as cp1252"):
        wc.read_table(write(text, encoding="cp1252"))


def test_the_encoding_can_be_given(write):
    name = write("name,x\nλθ,1\nπξ,2\n", encoding="iso8859-7")
    assert wc.read_table(name, encoding="iso8859-7").ids == ["λθ", "πξ"]
    with pytest.raises(ValueError, match="not utf-8 text"):
        wc.read_table(name, encoding="utf-8")
    with pytest.raises(ValueError, match="not a text encoding"):
        wc.read_table(name, encoding="zip")


@pytest.mark.parametrize(
    ("text", "columns", "first"),
    [
        ("1.5,2\n3,4\n", ["column_1", "column_2"], [1.5, 2]),
        ("1,2,3\n4,5,6\n7,8,9\n", ["column_1", "column_2", "column_3"], [1, 2, 3]),
        ("a,1,2\nb,5,1\n", ["column_2", "column_3"], [1, 2]),
        ("# x y\n1.5 2\n3 4\n", ["x", "y"], [1.5, 2]),
        ('"x" "y"\n"r1" 1.5 2\n"r2" 3 4\n', ["x", "y"], [1.5, 2]),
        (",0,1\n0,7,3\n1,5,9\n", ["0", "1"], [7, 3]),
        ("0,1,2,3,4\n.5,1,7,3,2\n.7,2,1,1,4\n", ["0", "1", "2", "3", "4"], [0.5, 1, 7, 3, 2]),
        ("land,1990,1995\nA,7,3\nB,5,9\n", ["1990", "1995"], [7, 3]),
        ("1990,1991,1993\n7,3,1\n5,9,2\n", ["1990", "1991", "1993"], [7, 3, 1]),
        ("id,17,4\na,7,3\nb,5,9\n", ["17", "4"], [7, 3]),
        ("value\n1,5\n2,25\n3,5\n", ["value"], [1.5]),
    ],
)
def test_header_or_data(write, text, columns, first):
    table = wc.read_table(write(text))
    assert (table.columns, table.data[0].tolist()) == (columns, first)


def test_a_gap_in_the_first_cell_is_no_blank_header(write):
    with pytest.raises(ValueError, match="row 1, column '#1': no value"):
        wc.read_table(write(",2.5\n1.5,7\n0.5,3\n"))


def test_a_first_row_that_could_be_either_is_asked_about(write):
    name = write("0,1,2\n7,3,5\n4,9,1\n")
    with pytest.raises(ValueError, match=r"\(0, 1, 2\) could be a header or data"):
        wc.read_table(name)
    assert len(wc.read_table(name, header=True)) == 2
    assert len(wc.read_table(name, header=False)) == 3


@pytest.mark.parametrize("rows", [5, 300])
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("A,1,2,3,4", "row 4 has more cells than the header"),
        ("A,1,2", "row 4, column 'z': no value"),
        ("A,1,about 2,3", "row 4, column 'y': 'about 2' is not a number"),
        ("A,1,inf,3", "row 4, column 'y': the value is infinite"),
        ('A,1,2,"3', "row 4 has a quote that is never closed"),
    ],
)
def test_a_bad_row_is_named(write, line, message, rows):
    lines = clean(rows)[0].splitlines()
    with pytest.raises(ValueError, match=f"data.csv, {message}"):
        wc.read_table(write("\n".join([*lines[:2], "", line, *lines[2:]])))


@pytest.mark.parametrize("text", ["", "\n\n", "x,y\n", "some words\nmore words\n"])
def test_a_file_with_no_numbers(write, text):
    with pytest.raises(ValueError, match=r"data.csv has no (rows of numbers|column of measure)"):
        wc.read_table(write(text))


def test_a_sample_named_total_is_kept(write):
    assert wc.read_table(write("name,x,y\nShell,1,2\nBP,3,4\nTotal,3,30\n")).ids[-1] == "Total"


def test_a_long_row_near_the_end_does_not_hide_the_header(write):
    with pytest.raises(ValueError, match="row 5 has more cells than the header"):
        wc.read_table(write("x,y\n1.5,2\n4,5\n7,8\n1,1,000\n2.5,3\n"))


def test_skip_passes_over_a_long_preamble(write):
    text, ids, _ = clean(12)
    assert wc.read_table(write("1,2,3,4\n" * 150 + text), skip=150).ids == ids


def test_compressed_text(tmp_path, monkeypatch):
    text, ids, _ = clean(12)
    path = tmp_path / "data.csv.gz"
    path.write_bytes(gzip.compress(text.encode()))
    assert wc.read_table(path).ids == ids
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(ValueError, match="not a readable gzip file"):
        wc.read_table(path)
    path.write_bytes(gzip.compress(b"1,2\n" * 10_000_000, 1))
    monkeypatch.setattr(limits, "MOST_BYTES", 1 << 24)
    with pytest.raises(ValueError, match="the limit is"):
        wc.read_table(path)


def test_input_past_the_limits_is_refused_unread(tmp_path, write):
    with open(tmp_path / "huge.csv", "wb") as file:
        file.truncate(limits.MOST_BYTES + (1 << 30))
    with pytest.raises(ValueError, match=r"17.0 GiB; the limit is 16 GiB"):
        wc.read_table("huge.csv")
    with pytest.raises(ValueError, match="columns; the limit is 1,000,000"):
        wc.read_table(write("1," * 1_000_001 + "1\n"))


@fuzz
@given(
    rows=st.lists(
        st.tuples(
            st.text('ab ,;"\t=é', max_size=6),
            *[st.floats(allow_nan=False, allow_infinity=False)] * 2,
        ),
        min_size=2,
        max_size=8,
    ),
    sep=st.sampled_from(",;\t"),
    copies=st.sampled_from([1, 60]),
)
def test_what_a_csv_writer_wrote_comes_back(write, rows, sep, copies):
    rows = [(f"s{name}{i}", x, y) for i, (name, x, y) in enumerate(rows * copies)]
    text = io.StringIO()
    csv.writer(text, delimiter=sep).writerows([("name", "x", "y"), *rows])
    table = wc.read_table(write(text.getvalue()), values="x,y", decimal=".")
    assert table.ids == [row[0] for row in rows]
    assert table.data.tolist() == [list(row[1:]) for row in rows]


CELLS = ["1", "0", "2.5", "1,234", "", "a", "id", "time", "NA", "2020-01-31", "1/2/20", "9:30"]
CELLS += ["1990", "1991", '"', "#", " ", "Total", "inf", "Jan", "é", "007", "(1)", "year", "5 kg"]


@settings(fuzz, max_examples=400)
@given(
    rows=st.lists(st.lists(st.sampled_from(CELLS), max_size=4), max_size=8),
    sep=st.sampled_from(",; \t"),
    layout=st.sampled_from([None, None, "rows", "columns", "long", "files", "ucr"]),
    missing=st.sampled_from([None, "drop", "interpolate"]),
)
def test_any_text_gives_finite_series_or_an_error_of_ours(write, rows, sep, layout, missing):
    name = write("\n".join(map(sep.join, rows)))
    try:
        outcome = wc.read_series(name, layout=layout, missing=missing)
    except ValueError as error:
        outcome = error
    if isinstance(outcome, ValueError):
        assert re.search(r"data\.csv|\w=", str(outcome))
    else:
        assert np.isfinite(outcome.data.values).all()
        assert len(outcome.ids) == len(outcome.data) == np.count_nonzero(outcome.data.lengths)
