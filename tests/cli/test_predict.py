from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import warpcluster as wc


@pytest.mark.parametrize("command", ["kmeans", "kmedoids"])
@pytest.mark.parametrize("flags", ["--zscore feature --window 1", "--zscore series", "--latlon"])
def test_new_series_are_treated_as_the_first_were(run, tracks, command, flags):
    first = run(f"{command} tracks.csv -k 3 {flags} --out result --no-plot").table
    frame = pd.read_csv("tracks.csv", dtype=str).query("storm in ['s4', 's5']")
    frame = frame.assign(wind=np.arange(len(frame)) % 7 + 0.5).rename(columns=str.upper)
    frame.iloc[::-1, ::-1].to_csv("new.csv", index=False, sep=";")
    pd.testing.assert_frame_equal(
        run("predict result new.csv").table, first[4:6].reset_index(drop=True)
    )
    frame.query("STORM == 's5'")[["LON", "TIME", "LAT"]].to_csv("one.csv", index=False)
    one = run("predict result/model.npz one.csv").table
    assert one.values.tolist() == [["one", *first.values[5, 1:]]]


def test_a_tables_columns_are_found_by_name(run, points):
    first = run("kmeans points.csv -k 3 --zscore feature --missing drop --out result --no-plot")
    frame = pd.read_csv("points.csv", dtype=str)
    frame.loc[29, "x"] = None
    frame.iloc[:, ::-1].to_csv("new.csv", index=False)
    assert run("predict result new.csv --out new").out.split() == first.out.split()[:-1]
    assert Path("new/clusters.png").exists()
    np.save("bare.npy", points)
    assert_array_equal(run("predict result bare.npy").table.cluster, first.table.cluster)
    frame.drop(columns="y").to_csv("less.csv", index=False)
    assert "no column 'y', which the model was" in run("predict result less.csv", status=1).err
    np.save("less.npy", points[:, :2])
    assert "fitted on 30 rows of 3 features" in run("predict result less.npy", status=1).err


def test_the_model_works_from_python_and_the_reverse(run, points):
    first = run("kmeans points.csv -k 3 --zscore feature --out result --no-plot").table
    assert_array_equal(wc.load("result/model.npz").predict(points), first.cluster)
    frame = pd.DataFrame(points, columns=["x", "y", "z"])[["z", "x"]]
    wc.save(model := wc.KMeans(2, random_state=0).fit(frame), "mine.npz")
    found = run("predict mine.npz points.csv")
    assert_allclose(found.table.distance, model.transform(frame).min(axis=1))
    assert "Warning" not in found.err


def test_new_series_may_come_in_another_layout(run, points):
    np.savetxt("A_TRAIN.tsv", np.column_stack([np.arange(30) % 3, points]), delimiter="\t")
    first = run("kmeans A_TRAIN.tsv -k 3 --out result --no-plot").table
    np.savetxt("unlabelled.csv", points, delimiter=",")
    np.savetxt("columns.csv", points.T, delimiter=",")
    for source in ("A_TRAIN.tsv", "unlabelled.csv", "points.csv", "columns.csv --layout columns"):
        assert_array_equal(run(f"predict result {source}").table.distance, first.distance)


def test_what_is_no_model(run, points):
    assert "not a model" in run("predict points.csv points.csv", status=1).err
    wc.save(wc.AgglomerativeClustering().fit(points), "tree.npz")
    assert "no centres" in run("predict tree.npz points.csv", status=1).err


def test_info(run, tracks):
    assert "portable" in run("info").out
    assert "Ids: storm. Time: time. Values: lat, lon.\n" in run("info tracks.csv --latlon").out
    run("kmeans tracks.csv -k 3 --window 2 --missing drop --out result --no-plot")
    for words in ("DTWKMeans", "window of 2 steps", "values: lat, lon", "--missing drop"):
        assert words in run("info result").out
