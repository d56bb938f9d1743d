"""Layouts, the roles of columns, gaps and the file formats."""

import random
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest

import warpcluster as wc
from warpcluster.data.arrays import is_mapped
from warpcluster.io.options import ReadOptions
from warpcluster.io.read import read

LONG = """storm,time,lat,lon
007,2020-01-30,1.5,10
007,2020-01-31,2.5,14
007,2020-02-03,3,11
B10,2020-01-30,7,20.5
B10,2020-01-31,4,21
B9,2020-01-31,5,30
B9,2020-02-01,9,28
"""
STORMS = {
    "007": [[1.5, 10], [2.5, 14], [3, 11]],
    "B9": [[5, 30], [9, 28]],
    "B10": [[7, 20.5], [4, 21]],
}


def contents(dataset):
    return {name: x.tolist() for name, x in zip(dataset.ids, dataset.data, strict=True)}


def flat(dataset):
    return {name: np.ravel(x).tolist() for name, x in contents(dataset).items()}


def guessed(name, **options):
    return read(name, ReadOptions(**options))


@pytest.mark.parametrize("options", [{}, {"id": "STORM", "time": " Time", "values": "lat:lon"}])
def test_a_long_table_in_any_order(write, options):
    header, *rows = LONG.splitlines()
    for seed in range(4):
        random.Random(seed).shuffle(rows)
        dataset = wc.read_series(write("\n".join([header, *rows])), **options)
        assert list(contents(dataset).items()) == list(STORMS.items())
        assert dataset.columns == ["lat", "lon"]


def test_ids_with_no_time_keep_the_order_of_the_rows_and_warn(write):
    dataset = wc.read_series(write("s,date,v\na,2020-01-02,5\na,2020-01-01,3\n"), id="s")
    assert flat(dataset) == {"a": [5, 3]}
    assert "not that of date; time='date' would sort them" in str(dataset)


def test_times_are_sorted_as_times_not_as_text(write):
    text = "s,t,v\na,10,1.5\na,9,2\nb,2,4\nb,10,3\n"
    assert flat(wc.read_series(write(text), id="s", time="t")) == {"a": [2, 1.5], "b": [4, 3]}
    text = "s,date,time,v\na,2020-01-02,9:00,3\na,2020-01-01,10:00,2\na,2020-01-01,9:00,1\n"
    assert flat(wc.read_series(write(text), id="s", time="date,time")) == {"a": [1, 2, 3]}


def test_several_id_columns(write):
    rows = [f"{s},{i},2020-01-0{d},{s * i + d / 2}" for s in (1, 2) for i in (3, 4) for d in (1, 2)]
    name = write("\n".join(["store,item,date,sales", *rows]))
    expected = {"1/3": [3.5, 4], "1/4": [4.5, 5], "2/3": [6.5, 7], "2/4": [8.5, 9]}
    assert flat(wc.read_series(name, id=["store", "item"], time="date")) == expected
    assert flat(wc.read_series(name)) == expected


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("02-03", "01-31"), "row 4 repeats the time '2020-01-31' of row 3 in series 007"),
        (("2020-02-03", ""), "row 4, column 'time': the time is missing"),
        (("2020-02-03", "2020-02-30"), "row 4, column 'time': '2020-02-30' is not a date"),
        (("2.5", ""), r"data.csv, row 3, column 'lat' \(series 007\): no value.* 1 of 14 values"),
        (("storm", "name"), "no column 'storm', for id=. Its columns are name, time, lat, lon"),
        (("lat,lon", "time,lon"), "2 columns named 'time'"),
    ],
)
def test_faults_in_a_long_table(write, change, message):
    with pytest.raises(ValueError, match=message):
        wc.read_series(write(LONG.replace(*change)), id="storm", time="time")


def test_ids_only_on_the_first_row_of_each_series(write):
    with pytest.raises(ValueError, match=r"row 3, column 's': no id"):
        wc.read_series(write("s,v\na,1.5\n,2\n,7\nb,3\n,4\n,8\n"), id="s")


def test_a_long_table_leaves_out_what_is_no_measurement(write, rng):
    frame = pd.DataFrame({"when": np.tile(pd.date_range("2020-01-20", periods=30), 2)})
    frame.insert(0, "site", np.repeat(["a", "b"], 30))
    frame["Monat"], frame["n"] = frame.when.dt.month, np.tile(np.arange(30), 2)
    frame["plot"], frame["v"] = np.repeat([71, 45], 30), rng.normal(size=60)
    dataset = wc.read_series(write(frame.to_csv()))
    assert (dataset.ids, dataset.columns) == (["a", "b"], ["v"])
    assert "Monat (part of the time); n (a count of the steps); plot (the same" in str(dataset)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("", ["11", "25", "17", "40"]),
        ("Unnamed: 0", ["11", "25", "17", "40"]),
        ("CustomerID", ["11", "25", "17", "40"]),
        ("nummer", ["1", "2", "3", "4"]),
        ("plant", ["007", "025", "110", "400"]),
        ("town", ["a", "NA", "1e3", "d"]),
        ("class", ["0", "1", "1", "0"]),
        ("Jahr", ["1999", "2004", "1999", "2010"]),
        ("seen", ["2020-01-01"] * 4),
    ],
)
def test_ids_labels_and_dates_are_no_features(write, name, cells):
    rows = [f"{cell},{i % 3}.5,{i * i}" for i, cell in enumerate(cells)]
    table = wc.read_table(write("\n".join([f"{name},x,y", *rows])))
    assert table.columns == ["x", "y"]
    assert table.ids == (cells if len(set(cells)) == 4 else ["1", "2", "3", "4"])
    assert (name or "#1") in str(table)


def test_measurements_with_such_names_are_features(write):
    text = "NO,T,class,x\n1.5,20.5,0.2,1\n0.5,19.5,0.4,7\n2.5,18.1,0.1,3\n"
    assert wc.read_table(write(text)).columns == ["NO", "T", "class", "x"]


def test_a_likely_label_with_no_name_is_pointed_out(write):
    table = wc.read_table(
        write("".join(f"{i * i % 11 / 7},{i % 5 / 3},{i % 2}\n" for i in range(1, 30)))
    )
    assert "#3 is used, but holds only 2 whole numbers. If it is a label, give truth='3'" in str(
        table
    )


def test_named_roles_in_a_table(write):
    name = write("k,x,w,y,kind\n5,1.5,2,3,a\n9,2.5,1,,b\n8,0.5,3,7,b\n")
    table = wc.read_table(name, id="k", weights="w", truth="kind", missing="drop")
    assert contents(table) == {"5": [1.5, 3], "8": [0.5, 7]}
    assert (table.truth, table.weights.tolist()) == (["a", "b"], [2, 3])
    assert "Left out 1 row with gaps: 9" in str(table)
    assert wc.read_table(name, ignore="k,y").columns == ["x", "w"]
    with pytest.raises(ValueError, match="row 2, column 'kind': 'a' is not a number"):
        wc.read_table(name, values="x,kind")
    with pytest.raises(ValueError, match="is for series"):
        wc.read_table(name, missing="interpolate")


@pytest.mark.parametrize(
    ("text", "layout"),
    [
        ("x,y,kind\n1.5,2,a\n3,1,a\n2,7,b\n4,4,b\n", "table"),
        ("name,joined,x\na,2020-01-01,1.5\nb,2020-01-05,2\n", "table"),
        ("name,PC1,PC2,PC3\na,1.5,2,0\nb,3,1,5\n", "table"),
        ("name,X1990,X1991,X1992\na,1.5,2,0\nb,3,1,5\n", "rows"),
        ("name,Jan,Feb,Mar\na,1.5,2,0\nb,3,1,5\n", "rows"),
        ("date,a,b\n2020-01-01,1.5,2\n2020-01-02,3,1\n", "columns"),
        ("year,a,b\n2020,1.5,2\n2021,3,1\n", "columns"),
        ("land,year,x\na,2020,1.5\na,2021,3\nb,2020,2\nb,2021,1\n", "long"),
        ("date,00:00,06:00,12:00\n2020-01-01,1.5,2,0\n2020-01-02,3,1,5\n", "rows"),
        ("Zeit,a,b\n" + "".join(f"{i / 10},{i % 7},{i % 4}\n" for i in range(30)), "columns"),
    ],
)
def test_the_layout_is_told_from_the_columns(write, text, layout):
    assert guessed(write(text)).layout == layout


@pytest.mark.parametrize(
    "text",
    [
        "user_id,x\n1,1.5\n1,3\n2,2\n2,1\n",
        "kind,date,x\na,2020-01-01,1.5\nb,2020-01-02,3\na,2020-01-03,2\nb,2020-01-04,1\n",
    ],
)
def test_a_doubtful_layout_is_asked_about(write, text):
    with pytest.raises(ValueError, match=r"Give id='\w+' if .* layout='table'"):
        guessed(write(text))


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize(
    "columns",
    [
        "CustomerID,country,signup,age,spend",
        "CustomerID,signup,spend",
        "age,spend,signup",
        "age,sodium,time,spend",
        "country,spend,year",
    ],
)
def test_a_plain_table_with_a_date_is_not_taken_for_series(columns, seed):
    rng, n = np.random.default_rng(seed), 60
    made = {
        "CustomerID": rng.permutation(9000)[:n],
        "country": rng.choice(list("abcdefg"), n),
        "signup": pd.Timestamp("2020") + pd.to_timedelta(rng.integers(0, 900, n), "D"),
        "age": rng.integers(40, 60, n),
        "sodium": rng.integers(120, 150, n),
        "time": np.sort(rng.integers(4, 280, n)),
        "year": rng.integers(1960, 2020, n),
        "spend": rng.normal(size=n),
    }
    assert guessed(pd.DataFrame(made)[columns.split(",")]).layout == "table"


def test_classes_beside_unnamed_measurements_are_left_out(write):
    name = write("".join(f"{i % 2}{f',{i * i % 7}.5' * 5}\n" for i in range(6)))
    assert wc.read_table(name).data.shape == (6, 5)
    assert wc.read_series(name, truth="label").truth == ["0", "1"] * 3


def test_files_of_several_series_or_of_one_line(write):
    names = [
        write(LONG.replace("B", letter).replace("007", letter), f"{letter}.csv") for letter in "ab"
    ]
    with pytest.raises(ValueError, match="Give id='storm' if that column names series"):
        wc.read_series(names)
    assert len(wc.read_series(names, id="storm")) == 6
    lines = [write("5,1.5,7\n", "c.txt"), write("4,2.5\n", "d.txt")]
    assert flat(wc.read_series(lines)) == {"c": [5, 1.5, 7], "d": [4, 2.5]}


def test_unix_time_can_be_split_into_days(write):
    name = write("timestamp,v\n1600000000,5\n1600003600,1.5\n1600086400,7\n")
    assert flat(wc.read_series(name, split="day")) == {"2020-09-13": [5, 1.5], "2020-09-14": [7]}


def test_a_series_a_row(write):
    ragged = wc.read_series(write("a,5,1,7\nb,4,6\nc,2,9,3,8\n"))
    assert flat(ragged) == {"a": [5, 1, 7], "b": [4, 6], "c": [2, 9, 3, 8]}
    name = write("land,area,2004,2001,2000\na,99.5,9,,1\nb,70,,3,2\n")
    with pytest.raises(ValueError, match=r"row 2, column '2001' \(series a\)"):
        wc.read_series(name)
    assert flat(wc.read_series(name, missing="interpolate")) == {"a": [1, 3, 9], "b": [2, 3, 3]}


def test_a_series_a_column(write):
    name = write(',ID,T,none\n"Jan 5, 2021",9,,\n"Jan 2, 2021",,4.5,\n"Jan 1, 2021",1.5,2,\n')
    assert flat(wc.read_series(name, missing="drop")) == {"ID": [1.5, 9], "T": [2, 4.5]}
    filled = wc.read_series(name, missing="interpolate")
    assert flat(filled) == {"ID": [1.5, 3.375, 9], "T": [2, 4.5, 4.5]}
    assert "Gaps: 2 of 6 values (33.3%), in 2 series; interpolated" in str(filled)
    ragged = wc.read_series(write("a,b\n5,1\n3,\n"), layout="columns")
    assert flat(ragged) == {"a": [5, 3], "b": [1]}


@pytest.mark.parametrize("header", ["lat,lon\n", ""])
def test_a_series_a_file(write, header):
    for name, steps in STORMS.items():
        write(header + "".join(f"{a},{b}\n" for a, b in steps), f"in/{name}.csv")
    write("About these files", "in/README.txt")
    assert list(contents(wc.read_series("in")).items()) == list(STORMS.items())
    assert wc.read_series(["in/B9.csv", "in/007.csv"]).ids == ["B9", "007"]
    write("lat,lon\n1,2\n" if not header else "1.5,2\n", "in/odd.csv")
    with pytest.raises(ValueError, match=r"has a header \(lat, lon\), but .* has none"):
        wc.read_series("in")


def test_files_are_matched_by_column_name_and_keep_distinct_ids(write):
    names = [write("lat,lon\n1.5,2\n", "a/x.csv"), write("LON;LAT\n4,5;3\n", "b/x.csv")]
    assert contents(wc.read_series(names)) == {"a/x": [[1.5, 2]], "b/x": [[3, 4.5]]}
    with pytest.raises(ValueError, match="given twice"):
        wc.read_series(names * 2)


def test_an_unnamed_clock_in_files_is_no_channel(write, rng):
    names = [
        write("".join(f"{t / 10},{rng.normal()}\n" for t in range(30)), f"{n}.csv") for n in "ab"
    ]
    assert wc.read_series(names).columns == ["column_2"]


def test_latlon_picks_the_coordinates_by_name(write):
    name = write("s,Longitude,wind,Latitude\na,120,9.5,10\na,121,7,12\n")
    assert contents(wc.read_series(name, id="s", latlon=True)) == {"a": [[10, 120], [12, 121]]}


def test_interpolation_stays_within_each_series(write):
    name = write("s,t,x,y\na,0,1,\na,1,,5\na,4,9,\nb,0,,7\nb,1,2.5,8\nc,0,3,\n")
    options = {"id": "s", "time": "t"}
    with pytest.raises(ValueError, match=r"Series c has no step .* min_length=1"):
        wc.read_series(name, missing="interpolate", **options)
    filled = wc.read_series(name, missing="interpolate", min_length=1, **options)
    assert contents(filled) == {"a": [[1, 5], [3, 5], [9, 5]], "b": [[2.5, 7], [2.5, 8]]}
    dropped = wc.read_series(name, missing="drop", min_length=1, **options)
    assert contents(dropped) == {"b": [[2.5, 8]]}
    assert "Left out 2 series shorter than 1 step: a, c" in str(dropped)


def test_coordinates_with_hemispheres_and_a_gap_at_the_date_line(write):
    name = write("s,t,lat,lon\na,1,10.5 S,179E\na,2,,\na,3,1.5°N,179.0W\n")
    found = wc.read_series(name, id="s", time="t", latlon=True, missing="interpolate")
    assert contents(found) == {"a": [[-10.5, 179], [-4.5, 180], [1.5, -179]]}
    steady = pd.DataFrame({"lat": np.arange(30) / 2, "lon": np.arange(100, 130)})
    assert wc.read_series(steady, latlon=True).columns == ["lat", "lon"]


@pytest.mark.parametrize(
    "times",
    [["2020.2", "2020.9", "2020.10", "2020.11"], [f"170000000000000000{i}" for i in range(4)]],
)
def test_times_that_a_float_would_spoil(write, times):
    rows = [f"a,{time},{i}.5" for i, time in enumerate(times)]
    found = wc.read_series(write("\n".join(["s,when,v", *rows[::-1]])), id="s", time="when")
    assert flat(found) == {"a": [0.5, 1.5, 2.5, 3.5]}


def test_odd_ids(write):
    assert wc.read_table(write("id,x\n101,1.5\n107,2\n104A,3\n")).ids == ["101", "107", "104A"]
    assert "Left out: cap (text)" in str(wc.read_table(write("cap,x\n767K,1.5\n3.4M,2\n")))
    assert wc.read_table(write("a,b,v\nx/y,z,1.5\nx,y/z,2\n"), id="a,b").ids == ["x/y|z", "x|y/z"]


def test_split(write):
    stamps = pd.date_range("2021-01-02", periods=6, freq="12h", tz="Asia/Tokyo")
    frame = pd.DataFrame({"at": stamps, "v": [5, 1.5, 4, 2, 8, 7], "day": list("SSUUMM")})
    for source in (frame, write(frame.to_csv(index=False))):
        days = wc.read_series(source, split="day", truth="day", layout="files")
        assert flat(days) == {"2021-01-02": [5, 1.5], "2021-01-03": [4, 2], "2021-01-04": [8, 7]}
        assert days.truth == ["S", "U", "M"]
        weeks = wc.read_series(source, split="week", ignore="day")
        assert flat(weeks) == {"2020-12-28": [5, 1.5, 4, 2], "2021-01-04": [8, 7]}
    assert wc.read_series(write(LONG), split=2).ids == ["007 1", "007 2", "B9 1", "B10 1"]
    name = write("5\n1\n\n3\n8\n")
    assert flat(wc.read_series(name, split=2, missing="drop")) == {"1": [5, 1], "2": [3], "3": [8]}
    with pytest.raises(ValueError, match="needs a column of dates"):
        wc.read_series(name, split="day", missing="drop")


def test_ucr_files(write):
    names = [
        write("1\t5\t2\tNaN\n2\t7\t4\t6\n", "A_TRAIN.tsv"),
        write(" 1.0e0  3  1\n", "A_TEST.txt"),
    ]
    dataset = wc.read_series(names)
    assert flat(dataset) == {"A_TRAIN:1": [5, 2], "A_TRAIN:2": [7, 4, 6], "A_TEST:1": [3, 1]}
    assert dataset.truth == ["1", "2", "1"]
    table = wc.read_table(names[1])
    assert (table.data.tolist(), table.truth) == ([[3, 1]], ["1.0e0"])


def test_dataframes_and_parquet(write):
    frame = pd.read_csv(write(LONG), dtype={"storm": "category"}, parse_dates=["time"])
    before = frame.copy()
    for source in (frame, frame.set_index(["storm", "time"]), frame.sample(frac=1, random_state=0)):
        source.to_parquet("data.parquet")
        assert (
            contents(wc.read_series(source)) == contents(wc.read_series("data.parquet")) == STORMS
        )
    pd.testing.assert_frame_equal(frame, before)
    narrow = pd.DataFrame(np.array([[1.5, 2], [3, 1]], np.float32), index=["a", "b"])
    table = wc.read_table(narrow)
    assert (table.ids, table.data.dtype) == (["a", "b"], np.float32)


def test_workbooks(write):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Storms")
    for row in (["Storms"], [], LONG.splitlines()[0].split(",")):
        sheet.append(row)
    for name, time, lat, lon in (line.split(",") for line in LONG.splitlines()[1:]):
        sheet.append([name, datetime.fromisoformat(time), float(lat), float(lon)])
    book.save("data.xlsx")
    assert contents(wc.read_series("data.xlsx")) == STORMS
    book.copy_worksheet(sheet)["C5"] = None
    book.save("data.xlsx")
    with pytest.raises(ValueError, match=r"2 sheets of numbers \(Storms, Storms Copy\)"):
        wc.read_series("data.xlsx")
    with pytest.raises(ValueError, match="row 5, column 'lat'"):
        wc.read_series("data.xlsx", sheet="storms copy")
    sheet["XFD1000000"] = 1
    book.save("data.xlsx")
    with pytest.raises(ValueError, match="cells; the limit is"):
        wc.read_series("data.xlsx")


def test_one_npy_file_stays_on_disk(write, rng):
    X = rng.normal(size=(4, 5, 2)).astype(np.float32)
    np.save("x.npy", X)
    series = wc.read_series("x.npy").data
    assert is_mapped(series.values)
    np.testing.assert_array_equal(list(series), X)
    np.save("table.npy", X[0])
    assert is_mapped(wc.read_table("table.npy").data)
    X[1, 3:] = X[2, 1, 1] = np.nan
    np.save("gaps.npy", X)
    with pytest.raises(ValueError, match=r"gaps.npy, step 1, channel 1 \(series 2\)"):
        wc.read_series("gaps.npy")
    assert wc.read_series("gaps.npy", missing="drop").data.lengths.tolist() == [5, 3, 4, 5]


def test_several_arrays(write):
    np.savez("list.npz", [1, 2], [3, 4, 5])
    assert flat(wc.read_series("list.npz")) == {"arr_0": [1, 2], "arr_1": [3, 4, 5]}
    np.savez("xy.npz", X=[[1, 2], [3, 4]], y=[0, 1], names=["a", "b"])
    table = wc.read_table("xy.npz", truth="y", id="names")
    assert (contents(table), table.truth) == ({"a": [1, 2], "b": [3, 4]}, ["0", "1"])
    np.savez("two.npz", train=np.eye(2), test=np.ones((3, 2)))
    with pytest.raises(ValueError, match="Choose one with values="):
        wc.read_table("two.npz")
    assert len(wc.read_table("two.npz", values="test")) == 3
    np.save("a.npy", [1, 2])
    np.save("b.npy", [3])
    assert flat(wc.read_series(["a.npy", "b.npy"])) == {"a": [1, 2], "b": [3]}


def test_pickles_are_not_loaded(write):
    np.save("x.npy", np.array([{}], object))
    np.savez("x.npz", np.array([{}], object))
    for name in ("x.npy", "x.npz"):
        with pytest.raises(ValueError, match=f"{name} is not a readable NumPy file"):
            wc.read_series(name)


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "npy", "npz", "ts"])
@pytest.mark.parametrize("text", ["", LONG])
def test_a_damaged_file_is_named(write, suffix, text):
    with pytest.raises(ValueError, match=f"data.{suffix}"):
        wc.read_series(write(text, f"data.{suffix}"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sheet": "x"}, "sheet= does not apply"),
        ({"layout": "files", "id": "storm"}, "id= does not apply"),
        ({"layout": "rows", "time": "time"}, "time= does not apply"),
        ({"values": "lat,lat"}, "twice"),
        ({"id": "storm", "values": "storm"}, "both id= and values="),
        ({"truth": "lat"}, "row 3: the truth= column changes within series 007"),
        ({"split": "month"}, "day, week or a number"),
        ({"min_length": 9}, "the longest has 3 steps"),
    ],
)
def test_options_that_do_not_fit_are_refused(write, options, message):
    with pytest.raises(ValueError, match=message):
        wc.read_series(write(LONG), **options)


def test_the_real_files_values(data_dir):
    def first(name, **options):
        dataset = wc.read_series(data_dir / "files" / name, **options)
        return contents(dataset)

    expected = pd.read_csv(
        data_dir / "files/tb_prevalence_wide_years.csv", index_col=0, thousands=","
    )
    found = first("tb_prevalence_wide_years.csv")
    assert list(found) == list(expected.index)
    np.testing.assert_array_equal(np.squeeze(list(found.values())), expected)
    assert first("pl_investment_semicolon_cp1250.csv")["środki transportu"][0] == [142.6]
    assert first("jma_2017_shiftjis.csv", id="台風名", latlon=True)["MUIFA"][0] == [8.6, 143.9]
    assert first("bahrain_stocks_columns.csv", missing="drop")["AUBB"][-2:] == [[0.847], [0.845]]
    assert first("mx_mobility_long.csv", missing="drop")[""][0] == [6, 4, 6, 4, 3, -1]


@pytest.mark.parametrize("order", ["by series", "by time", "shuffled"])
def test_a_file_large_enough_for_threads_and_a_memory_map(write, rng, order):
    n, length = 1100, 400
    X = rng.integers(0, 10**4, (n, length)) / 8
    owner, step = np.divmod(np.arange(n * length), length)
    keys = {"by series": owner, "by time": step, "shuffled": rng.random(n * length)}
    rows = np.argsort(keys[order], kind="stable")
    lines = map(
        "é{},{},{}\n".format, owner[rows].tolist(), step[rows].tolist(), X.ravel()[rows].tolist()
    )
    dataset = wc.read_series(write("site,t,v\n" + "".join(lines)))
    assert dataset.ids == [f"é{i}" for i in range(n)]
    np.testing.assert_array_equal(dataset.data.values.reshape(n, length), X)


def test_a_wide_table_read_on_threads(write, rng):
    X = rng.integers(0, 999, (1500, 400)) / 4
    np.savetxt("wide.txt", X, fmt="%g")
    np.testing.assert_array_equal(wc.read_table("wide.txt").data, X)
