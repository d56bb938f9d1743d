from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.io.test_delimited import fuzz
from warpcluster.io import times
from warpcluster.io.cells import Kind, kind_of


def read(texts, order=None):
    ticks = times.from_cells(pa.chunked_array([texts]), order).ticks
    return ticks.astype("datetime64[us]").tolist()


SPELLINGS = ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%m/%d/%y", "%d-%b-%y"]
SPELLINGS += ["%b %d, %Y", "%d %B %Y", "%A, %B %d, %Y", "%Y年%m月%d日", "%d%b%Y"]


@fuzz
@given(
    stamps=st.lists(st.datetimes(datetime(1960, 1, 1), datetime(2040, 1, 1)), max_size=5),
    date=st.sampled_from(SPELLINGS),
    clock=st.sampled_from([" %H:%M:%S", "T%H:%M:%SZ", " %I:%M:%S %p", " %H:%M:%S.%f UTC"]),
)
def test_any_one_spelling_comes_back(stamps, date, clock):
    stamps = [stamp.replace(microsecond=0) for stamp in [datetime(1999, 12, 31, 12), *stamps]]
    texts = [stamp.strftime(date + clock) for stamp in stamps]
    assert {kind_of(text) for text in texts} == {Kind.DATE}
    assert read(texts) == stamps


@fuzz
@given(st.lists(st.text("0123/:- .TZ+janqw", max_size=14), min_size=1, max_size=3))
def test_any_text_gives_times_or_names_a_row(texts):
    try:
        row = len(times.from_cells(pa.chunked_array([texts]), None).ticks) - 1
    except times.BadTime as error:
        row = error.row
    assert 0 <= row < len(texts)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2020-03", "2020-03-01"),
        ("Mar 2020", "2020-03-01"),
        ("2020Q2", "2020-04-01"),
        ("2020M03", "2020-03-01"),
        ("2020-W02", "2020-01-06"),
        ("March 3rd, 2020", "2020-03-03"),
        ("01.02.2020", "2020-02-01"),
        ("2020-03-01T05:30:00+05:30", "2020-03-01"),
        ("2020/03/01 19:00 -0500", "2020-03-02"),
        ("2020-03-01 12:00 AM", "2020-03-01"),
    ],
)
def test_spellings(text, expected):
    assert read([text]) == [datetime.fromisoformat(expected)]


def test_day_against_month():
    texts = ["01/01/2020", "01/02/2020"]
    with pytest.raises(times.BadTime, match="'01/02/2020' could be 2020-02-01 or 2020-01-02"):
        read(texts)
    assert read(texts, "dmy")[1] == datetime(2020, 2, 1)
    assert read(texts, "mdy")[1] == datetime(2020, 1, 2)
    with pytest.raises(times.BadTime, match="not a date spelt like"):
        read(["13/01/2020", "01/13/2020"])


def test_two_digit_years():
    days = [datetime(2021, 1, 1) + timedelta(i) for i in range(20)]
    assert read([day.strftime("%d/%m/%y") for day in days]) == days
    with pytest.raises(times.BadTime, match="date_order='ymd'"):
        read([day.strftime("%y/%m/%d") for day in days])


def test_numbers_are_dates_only_if_all_are():
    dates = times.from_numbers(np.array([20200131.0, 20200201.0]))
    assert np.diff(dates.ticks) == times.DAY
    assert times.from_numbers(np.array([20200131.0, 20200132.0])).local is None
