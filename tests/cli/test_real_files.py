"""The reference data, each set clustered by one command."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

SETS = {
    "iris.csv": "150 rows of 4 features",
    "two_discs.csv": "200 rows of 2 features",
    "typhoon/tracks.csv": "355 series of 3 to 99 steps, 2 channels",
    "files/tb_prevalence_wide_years.csv": "207 series of 18 steps, 1 channel",
    "files/sales_weekly_wide.csv": "811 rows of 52 features",
    "files/sales_weekly_wide.csv --metric dtw": "811 series of 52 steps, 1 channel",
    "files/pl_investment_semicolon_cp1250.csv": "12 series of 11 steps, 1 channel",
    "files/bahrain_stocks_columns.csv --missing drop": "34 series of 5 to 239 steps, 1 channel",
    "files/bahrain_stocks_columns.csv --missing interpolate": "34 series of 365 steps, 1 channel",
    "files/mx_mobility_long.csv --missing interpolate": "33 series of 277 steps, 6 channels",
    "files/jma_2017_shiftjis.csv --latlon": "27 series of 10 to 111 steps, 2 channels",
    "ucr/CBF": "930 series of 128 steps, 1 channel",
    "ucr/Coffee": "56 series of 286 steps, 1 channel",
    "ucr/Crop": "7,200 series of 46 steps, 1 channel",
    "ucr/DodgerLoopDay --missing interpolate": "158 series of 288 steps, 1 channel",
    "ucr/ECG200": "200 series of 96 steps, 1 channel",
    "ucr/GesturePebbleZ1": "304 series of 100 to 455 steps, 1 channel",
    "ucr/JapaneseVowels": "640 series of 7 to 29 steps, 12 channels",
    "ucr/PLAID": "1,074 series of 100 to 1,344 steps, 1 channel",
    "ucr/Plane": "210 series of 144 steps, 1 channel",
    "ucr/RacketSports": "303 series of 30 steps, 6 channels",
    "ucr/Rock": "70 series of 2,844 steps, 1 channel",
    "ucr/SwedishLeaf": "1,125 series of 128 steps, 1 channel",
    "ucr/SyntheticControl": "600 series of 60 steps, 1 channel",
    "ucr/Trace": "200 series of 275 steps, 1 channel",
}


@pytest.mark.parametrize("line", SETS)
def test_each_set(run, data_dir, line):
    name, *flags = line.split()
    if name.startswith("ucr"):
        flags += ["--truth", "label", "--dba-max-iter", "1"]
    found = run("kmeans -k 3 --n-init 1 --max-iter 1", data_dir / name, *flags)
    assert f": {SETS[line]}." in found.err
    assert len(found.table) == int(SETS[line].split()[0].replace(",", ""))
    assert ("Adjusted Rand index" in found.err) == name.startswith("ucr")


def test_the_published_typhoon_clusters_from_one_table_and_from_355_files(run, data_dir):
    table, labels = data_dir / "typhoon/tracks.csv", data_dir / "typhoon/published_labels.csv"
    Path("storms").mkdir()
    for storm, track in pd.read_csv(table, dtype=str).groupby("storm"):
        track[["lat", "lon"]].to_csv(f"storms/{storm}.csv", index=False, header=False)
    line = "kmeans -k 5 --cost euclidean --dba-init longest --dba-max-iter 10 --tol 0 --init-labels"
    found = run(line, labels, "storms", "--out", "result", "--no-plot")
    assert found.table[["id", "cluster"]].values.tolist() == pd.read_csv(labels).values.tolist()
    first = pd.read_csv("result/centroid_0.csv").values[0]
    np.testing.assert_allclose(first, [14.542635658915, 133.41240310078], atol=1e-9, rtol=0)
    flags = "--id", "storm", "--time", "time", "--values", "lat,lon"
    assert run(line, labels, table, *flags).out == found.out


def test_kmeans_and_linkage_can_be_compared_on_iris(run, data_dir):
    for command, score in (("kmeans", "0.730"), ("linkage", "0.731")):
        found = run(f"{command} -k 3 --truth species", data_dir / "iris.csv")
        assert f"Adjusted Rand index: {score}" in found.err
        assert re.search(r"setosa( +0)* +50( +0)*\n", found.err)
