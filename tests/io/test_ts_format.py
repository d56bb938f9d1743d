import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import warpcluster as wc
from tests.io.test_delimited import fuzz

HEAD = "# about\n@problemName x\n@classLabel true a b\n@data\n"


@fuzz
@given(
    st.lists(st.lists(st.tuples(*[st.floats(-1e9, 1e9)] * 2), min_size=1), min_size=1, max_size=4)
)
def test_series_come_back(write, series):
    lines = [":".join(",".join(map(str, c)) for c in zip(*x, strict=True)) + ":a" for x in series]
    dataset = wc.read_series(write(HEAD + "\n".join(lines), "x.ts"))
    assert [list(map(tuple, x.tolist())) for x in dataset.data] == series
    assert dataset.truth == ["a"] * len(series)


@fuzz
@given(st.text("12,:?@ \n.a#", max_size=20))
def test_any_text_gives_series_or_names_the_file(write, text):
    try:
        outcome = wc.read_series(write(HEAD + text, "x.ts"))
    except ValueError as error:
        outcome = str(error)
    assert "x.ts" in outcome if isinstance(outcome, str) else np.isfinite(outcome.data.values).all()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1,?,3:b", r"row 6, channel 1, step 2 \(series 2\): no value"),
        ("1,2:3:b", "row 6: the channels must be of one length"),
        ("1:3:b", "row 6 has 2 channel"),
        ("1,x:b", "row 6: could not convert"),
    ],
)
def test_faults(write, line, message):
    with pytest.raises(ValueError, match=message):
        wc.read_series(write(f"{HEAD}1,2:a\n{line}", "x.ts"))


def test_no_labels(write):
    dataset = wc.read_series(write("@classLabel false\n@data\n1,2:3,4\n", "x.ts"))
    assert (dataset.data[0].tolist(), dataset.truth) == ([[1, 3], [2, 4]], None)
