from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist, squareform

import warpcluster as wc


def test_the_three_formats(run, tracks):
    expected = wc.dtw_pdist(tracks, window=2)
    square = run("distances tracks.csv --window 2").table.set_index("id")
    assert list(square) == list(square.index) == [f"s{i}" for i in range(18)]
    assert_array_equal(square, squareform(expected))
    pairs = run("distances tracks.csv --window 2 --format pairs").table
    assert_array_equal(pairs.distance, expected)
    assert pairs.values[17, :2].tolist() == ["s1", "s2"]
    run("distances tracks.csv --window 2 --format npy --out result")
    assert_array_equal(np.load("result/distances.npy"), expected)
    assert Path("result/ids.csv").read_text().startswith("index,id\n0,s0\n")


def test_between_vectors(run, points):
    run("distances points.csv --metric manhattan --format npy --out result")
    assert_allclose(np.load("result/distances.npy"), pdist(points, "cityblock"))


@pytest.mark.parametrize("command", ["linkage", "kmedoids"])
def test_distances_can_be_clustered_later(run, tracks, command):
    direct = run(f"{command} tracks.csv -k 3").table.drop(columns="distance_per_step")
    run("distances tracks.csv --out square")
    run("distances tracks.csv --format npy --out array")
    later = run(f"{command} square/distances.csv -k 3 --metric precomputed --out result").table
    assert later[["id", "cluster"]].equals(direct[["id", "cluster"]])
    assert_allclose(later.distance, direct.distance)
    later = run(f"{command} array/distances.npy -k 3 --metric precomputed").table
    assert_array_equal(later.cluster, direct.cluster)
    refused = run(f"{command} square/distances.csv -k 3", status=1).err
    assert "--metric precomputed" in refused
