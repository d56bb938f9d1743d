import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import adjusted_rand_score

import warpcluster as wc
from warpcluster.cli.parser import make_parser
from warpcluster.cli.summary import adjusted_rand_index


def numbers(path):
    return np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2)


def files_in(folder):
    return {path.name for path in Path(folder).iterdir() if not path.name.startswith(".")}


def test_kmeans_on_series(run, tracks):
    found = run("kmeans tracks.csv -k 3 --truth kind --out result --history --silhouette")
    model = wc.DTWKMeans(3, random_state=0).fit(tracks)
    table, centers = found.table, [model.cluster_centers_[c] for c in model.labels_]
    assert list(table) == ["id", "cluster", "distance", "distance_per_step", "silhouette"]
    assert list(table.id) == [f"s{i}" for i in range(18)]
    assert_array_equal(table.cluster, model.labels_)
    assert_allclose(table.distance, wc.dtw_paired(tracks, centers))
    steps = [max(len(x), len(center)) for x, center in zip(tracks, centers, strict=True)]
    assert_allclose(table.distance_per_step, table.distance / np.sqrt(steps))
    assert_allclose(table.silhouette, wc.silhouette_samples(tracks, model.labels_, metric="dtw"))
    assert Path("result/labels.csv").read_text() == found.out
    assert_array_equal(numbers("result/centroid_1.csv"), model.cluster_centers_[1])
    assert numbers("result/history.csv")[-1, 1] == pytest.approx(model.inertia_)
    assert_array_equal(pd.read_csv("result/history_labels.csv").iloc[:, -1], model.labels_)
    last = pd.read_csv("result/history_centroids.csv").query(f"step == {model.n_iter_}")
    assert_allclose(last[["lat", "lon"]], np.concatenate(model.cluster_centers_))
    assert {"clusters.png", "history.png", "silhouettes.png", "model.npz"} < files_in("result")
    typical = table.id[table[table.cluster == 2].distance_per_step.idxmin()]
    assert re.search(rf"\n +2 +6 +[\d.]+ +{typical}\n", found.err)
    for words in ("long table", "18 series of", "Values: lat, lon", "no window", "--latlon"):
        assert words in found.err
    assert "Adjusted Rand index: 1.000" in found.err
    assert found.err.startswith(Path("result/summary.txt").read_text())


DTW = {"window": 2, "cost": "euclidean", "latlon": True}
PLACE = {"device": "cpu", "backend": "cpu", "n_jobs": 1, "memory": 500_000_000, "progress": False}
LLOYD = {"init": "random", "n_init": 2, "max_iter": 7, "tol": 0.01, "keep_history": True}
DBA = {"dba_init": "longest", "dba_max_iter": 3, "average": "series", "center_length": 5}
FLAGS = {
    "latlon": "--latlon",
    "keep_history": "--history",
    "progress": "--no-progress",
    "memory": "--memory 500MB",
}


@pytest.mark.parametrize(
    ("command", "options"),
    [
        ("kmeans tracks.csv", DTW | LLOYD | DBA),
        ("kmeans points.csv", LLOYD | {"metric": "cosine"}),
        ("kmedoids tracks.csv", DTW | {"metric": "dtw", "sample_size": 9}),
    ],
)
def test_every_option_of_an_estimator_has_a_flag(run, tracks, points, command, options):
    options = options | PLACE
    flags = [FLAGS.get(k) or f"--{k.replace('_', '-')} {v}" for k, v in options.items()]
    run(f"{command} -k 3 --seed 4 --out result --no-plot {' '.join(flags)}")
    saved = wc.load("result/model.npz").get_params()
    assert saved == options | {"n_clusters": 3, "random_state": 4}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("kmeans points.csv -k 2 --window 1", "--window is for DTW.*--metric dtw"),
        ("kmeans points.csv -k 2 --average series", "--average is for DTW"),
        ("kmeans tracks.csv -k 2 --metric euclidean --latlon", "--latlon is for DTW"),
        ("kmeans tracks.csv -k 2 --metric euclidean", "needs series of one length"),
        ("kmeans tracks.csv -k 2 --latlon --zscore series", "--zscore does not go with"),
        ("kmeans tracks.csv -k 2 --history", "--history needs --out"),
        ("kmeans tracks.csv -k 2 --no-plot", "--no-plot needs --out"),
        ("kmeans tracks.csv -k 19", "-k 19 is more than .* 18 series"),
        ("kmeans tracks.csv -k 2..4 --weights w", "--weights needs one -k"),
        ("kmeans tracks.csv -k 2..4 --scheduler tcp://127.0.0.1:1", "--scheduler needs one -k"),
        ("kmeans tracks.csv -k 2 --silhouette-sample 5", "needs --silhouette"),
        ("kmeans tracks.csv -k 2 --init kmeans", r"--init takes k-means\+\+"),
        ("kmeans tracks.csv -k 2 --init a.csv --n-init 3", "--n-init does not go"),
        ("kmeans tracks.csv -k 2 --init random --init-labels a.csv", "does not go with --init"),
        ("kmeans points.csv -k 2 --min-length 2", "--min-length does not apply"),
        ("kmeans points.csv -k 2 --id nom", "no column 'nom', for --id. Its columns are name, x"),
        ("kmeans points.csv -k 2 --missing interpolate", "Give --missing drop, or --layout rows"),
        ("kmeans nothing.csv -k 2", "nothing.csv: No such file"),
        ("linkage points.csv -k 2 --seed 1", "--seed does not apply"),
        ("linkage points.csv -k 2 --metric precomputed", "no square table"),
        ("distances points.csv --format npy", "needs --out"),
        ("distances points.csv --scheduler tcp://127.0.0.1:1", "--metric dtw only"),
        ("info --id x", "--id needs a file"),
    ],
)
def test_what_does_not_apply_is_refused(run, tracks, points, line, message):
    assert re.search(message, run(line, status=1).err)


@pytest.mark.parametrize(
    "line",
    [
        "kmeans x.csv",
        "kmeans x.csv -k 0",
        "kmeans x.csv -k 5..2",
        "kmeans x.csv -k 2..99999999",
        "kmeans x.csv -k 2 --window 1.5",
        "kmeans x.csv -k 2 --tol nan",
        "kmeans x.csv -k 2 --memory lots",
        "kmeans x.csv -k 2 --metric manhattan",
        "kmeans x.csv -k 2 --method ward",
        "kmedoids x.csv -k 2 --scheduler tcp://127.0.0.1:1",
        "linkage x.csv -k 2 --height 1",
        "linkage x.csv -k 2 --weights w",
        "predict model.npz x.csv --window 3",
    ],
)
def test_bad_flags_are_refused_before_any_file_is_read(run, line):
    assert run(line, status=2).err.startswith(f"warpcluster {line.split()[0]}: error: ")


def test_files_may_stand_among_the_flags():
    args = make_parser().parse_args(["kmeans", "a.csv", "-k", "2,4..5", "b.csv"])
    assert (args.files, args.ks) == (["a.csv", "b.csv"], [2, 4, 5])


def test_a_table_is_clustered_as_vectors_or_as_series(run, points):
    model = wc.KMeans(3, random_state=0).fit(points)
    table = run("kmeans points.csv -k 3").table
    assert list(table) == ["id", "cluster", "distance"]
    assert_allclose(table.distance, model.transform(points).min(axis=1))
    warped = run("kmeans points.csv -k 3 --metric dtw --window 1")
    assert "30 series of 3 steps" in warped.err
    assert "a window of 1 step" in warped.err
    assert_array_equal(
        warped.table.cluster, wc.DTWKMeans(3, window=1, random_state=0).fit_predict(points)
    )


def test_weights(run, tracks):
    run("kmeans tracks.csv -k 1 --weights w --out result --no-plot")
    model = wc.DTWKMeans(1, random_state=0).fit(tracks, sample_weight=1 + np.arange(18) % 4)
    assert_array_equal(numbers("result/centroid_0.csv"), model.cluster_centers_[0])


def test_a_dominant_column_is_pointed_out_and_centres_keep_their_units(run, points):
    X = points * [1000, 1, 1]
    pd.DataFrame(X, columns=["mm", "y", "z"]).to_csv("wide.csv", index=False)
    assert "mm has 99% of the variance" in run("kmeans wide.csv -k 3").err
    found = run("kmeans wide.csv -k 3 --zscore feature --out result")
    assert "variance" not in found.err
    means = [X[found.table.cluster == c].mean(axis=0) for c in range(3)]
    assert_allclose(numbers("result/centroids.csv")[:, 1:], means)


@pytest.mark.parametrize("channels", [1, 2])
def test_series_of_one_length_under_a_vector_metric(run, rng, channels):
    X = rng.normal(size=(12, 5, channels)) * [1, 100][:channels] + 50
    np.save("x.npy", X)
    found = run("kmeans x.npy -k 2 --metric euclidean --zscore feature --out result --history")
    assert_allclose(numbers("result/centroid_1.csv"), X[found.table.cluster == 1].mean(axis=0))
    assert run("predict result x.npy").out == found.out


@pytest.mark.parametrize("command", ["kmeans", "kmedoids", "linkage"])
def test_a_range_of_k(run, tracks, command):
    found = run(f"{command} tracks.csv -k 2..4 --out result")
    assert "k = 3 has the best silhouette.\n" in found.err
    assert re.search(r"\n +3 +[\d.,]+ +0\.\d+ +6, 6, 6\n", found.err)
    every = pd.read_csv("result/labels_by_k.csv")
    assert every.drop(columns="id").nunique().to_dict() == {"k2": 2, "k3": 3, "k4": 4}
    assert_array_equal(every.k3, found.table.cluster)
    expected = wc.silhouette_score(tracks, every.k4, metric="dtw")
    assert numbers("result/scores.csv")[2, 2] == pytest.approx(expected)
    assert "elbow.png" in files_in("result")
    assert "edge of the range, so a larger k" in run(f"{command} tracks.csv -k 2..3").err


def test_kmedoids_centres_are_samples_in_their_own_units(run, tracks):
    found = run("kmedoids tracks.csv -k 3 --zscore series --out result")
    medoid = wc.load("result/model.npz")[-1].medoid_indices_[0]
    assert_array_equal(numbers("result/centroid_0.csv"), tracks[medoid])
    assert found.table.distance[medoid] == 0


def test_linkage_is_ward_unless_told(run, points):
    found = run("linkage points.csv -k 3 --out result")
    assert_array_equal(numbers("result/linkage.csv"), tree := wc.linkage(points, "ward"))
    assert_array_equal(found.table.cluster, wc.cut(tree, 3))
    assert "dendrogram.png" in files_in("result")
    by_height = run("linkage points.csv --height 2.5 --method single --metric manhattan").table
    single = wc.linkage(points, "single", metric="manhattan")
    assert_array_equal(by_height.cluster, wc.cut(single, height=2.5))


@pytest.mark.parametrize(
    "name", ["tracks.csv", "points.csv", "points.csv --metric dtw", "bare.txt", "x.npy"]
)
def test_a_start_from_an_earlier_run(run, tracks, points, name):
    np.savetxt("bare.txt", points)
    np.save("x.npy", points.reshape(15, 3, 2))
    first = run(f"kmeans {name} -k 3 --seed 3 --zscore feature --out first --no-plot").table
    for start in ("--init first", "--init-labels first/labels.csv"):
        again = run(f"kmeans {name} -k 3 --zscore feature {start}")
        assert_array_equal(again.table.cluster, first.cluster)
        assert "but -k is 2" in run(f"kmeans {name} -k 2 {start}", status=1).err


def test_warnings_are_one_line(run):
    Path("same.csv").write_text("x,y\n" + "1.5,2\n" * 5)
    assert len(re.findall(r"^Warning: .*$", run("kmeans same.csv -k 2").err, re.M)) == 1


def test_the_adjusted_rand_index_is_scikit_learns(rng):
    for k, m in (3, 4), (1, 1), (1, 3), (40, 2):
        a, b = rng.integers(k, size=50), rng.integers(m, size=50)
        expected = adjusted_rand_score(a, b)
        assert adjusted_rand_index(pd.crosstab(a, b).to_numpy()) == pytest.approx(expected)


def test_the_demo_writes_tracks_that_give_the_same_clusters(run):
    found = run("demo --tracks 40 --out demo")
    assert found.table.cluster.nunique() == 5
    assert {"clusters.png", "centroid_4.csv", "labels.csv"} < files_in("demo")
    assert run("predict demo demo/tracks.csv").out == found.out
    assert run("kmeans demo/tracks.csv -k 5 --latlon --out demo --no-plot").out == found.out
    assert run("demo --tracks 40 --out demo --no-plot").out == found.out
