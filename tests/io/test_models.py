import dataclasses
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

import warpcluster as wc
from warpcluster.data.arrays import is_array, to_host

X, _ = wc.datasets.normal_clouds(24, 3, random_state=0)
TRACKS = [track[::5] for track in wc.datasets.storm_tracks(8, random_state=0)[0]]
#: Files in the first format. They must always load, so never write them again.
FORMAT_1 = Path(__file__).parent / "format_1"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model"


def reloaded(model, path):
    wc.save(model, path)
    return wc.load(path)


def assert_same(loaded, saved):
    """Check everything that a model holds, at any depth. Where it computes may differ."""
    if is_array(saved) and not isinstance(saved, np.generic):
        assert type(loaded) is np.ndarray
        assert_array_equal(loaded, to_host(saved), strict=True)
    elif isinstance(saved, BaseEstimator) or dataclasses.is_dataclass(saved):
        assert type(loaded) is type(saved)
        assert vars(loaded).keys() == vars(saved).keys()
        for name in vars(saved).keys() - {"device", "backend"}:
            assert_same(getattr(loaded, name), getattr(saved, name))
    elif isinstance(saved, list | tuple):
        assert type(loaded) is type(saved)
        for pair in zip(loaded, saved, strict=True):
            assert_same(*pair)
    else:
        assert loaded == saved


MODELS = {
    "kmeans": (wc.KMeans(3, keep_history=True, random_state=0), X),
    "cosine": (wc.KMeans(3, metric="cosine", init=X[:3]), X),
    "dtw-kmeans": (wc.DTWKMeans(2, window=2, init=TRACKS[:2], keep_history=True), TRACKS),
    "latlon": (wc.DTWKMeans(2, latlon=True, n_init=1, max_iter=2, random_state=0), TRACKS),
    "kmedoids": (wc.KMedoids(3, random_state=0), X),
    "dtw-kmedoids": (wc.KMedoids(2, metric="dtw", random_state=0), TRACKS),
    "tree": (wc.AgglomerativeClustering(None, distance_threshold=5), X),
    "zscore": (wc.ZScore(), X),
    "zscore-series": (wc.ZScore(per="series"), TRACKS),
}


@pytest.mark.parametrize("name", MODELS)
def test_every_estimator_comes_back_whole_and_on_the_host(target, path, name):
    model, data = MODELS[name]
    placed = target.series(data) if data is TRACKS else target.array(data)
    model = clone(model).set_params(**target.options).fit(placed)
    loaded = reloaded(model, path)
    assert_same(loaded, model)
    if hasattr(model, "predict"):
        assert_array_equal(loaded.predict(data), target.host(model.labels_))
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("ragged", [False, True])
def test_a_batch_comes_back_whole(target, path, ragged):
    problems = [X[:9], X[9:]] if ragged else X.reshape(2, 12, 2)
    placed = target.series(problems) if ragged else target.array(problems)
    batch = wc.kmeans_batch(placed, 2, keep_history=True, random_state=0, **target.options)
    loaded = reloaded(batch, path)
    assert_same(loaded, batch)
    assert_same(loaded.predict(problems), batch.labels)


@pytest.mark.parametrize("options", [{"device": "cuda:7"}, {"backend": "cuda"}])
def test_a_model_that_asked_for_a_gpu_needs_none(path, options):
    model = wc.KMeans(3).fit(X).set_params(**options)
    loaded = reloaded(model, path)
    assert (loaded.device, loaded.backend) == ("auto", None)
    assert_array_equal(loaded.predict(X), model.labels_)


def test_a_pipeline_keeps_its_feature_names(path):
    frame = pd.DataFrame(X, columns=["größe", "007"])
    model = Pipeline([("a", wc.ZScore()), ("b", "passthrough"), ("c", wc.KMeans(3))])
    model[0].set_output(transform="pandas")
    loaded = reloaded(model.fit(frame), path)
    assert_same(loaded, model)
    assert_array_equal(loaded.predict(frame), model[-1].labels_)
    with pytest.raises(ValueError, match="feature names"):
        loaded.predict(frame[["007", "größe"]])


@pytest.mark.parametrize(
    "make",
    [
        np.int64,
        np.random.default_rng,
        np.random.RandomState,
        np.random.SeedSequence,
        np.random.MT19937,
        lambda seed: np.random.Generator(np.random.Philox(seed)),
    ],
)
def test_a_generator_goes_on_from_where_it_was(path, make):
    model = wc.KMeans(8, init="random", n_init=1, random_state=make(5)).fit(X)
    loaded = reloaded(model, path)
    assert_array_equal(loaded.fit(X).labels_, model.fit(X).labels_)


@settings(derandomize=True, deadline=None, max_examples=25, database=None)
@given(
    kind=st.sampled_from(["KMeans", "DTWKMeans", "KMedoids"]),
    k=st.integers(1, 4),
    width=st.integers(1, 3),
    dtype=st.sampled_from([np.float32, np.float64]),
    scaled=st.booleans(),
    window=st.none() | st.integers(0, 4),
    seed=st.integers(0, 2**64),
)
def test_a_loaded_model_predicts_the_same(
    tmp_path_factory, kind, k, width, dtype, scaled, window, seed
):
    rng, model = np.random.default_rng(seed), getattr(wc, kind)(k, random_state=seed)
    data = rng.normal(size=(30, width)).astype(dtype)
    if kind == "DTWKMeans":
        data = [rng.normal(size=(n, width)).astype(dtype) for n in rng.integers(1, 9, 30)]
        model.set_params(window=window, n_init=1)
    model = (make_pipeline(wc.ZScore(), model) if scaled else model).fit(data[:15])
    loaded = reloaded(model, tmp_path_factory.getbasetemp() / "drawn.npz")
    assert_same(loaded.predict(data), model.predict(data))
    assert_same(loaded.transform(data), model.transform(data))


def test_metadata_comes_back(path):
    metadata = {"type": "Pipeline", "ids": ["=1", "台", "\ud800"], "pair": (None, {"a": np.inf})}
    wc.save(wc.ZScore().fit(X), path, metadata=metadata)
    assert wc.load_with_metadata(path)[1] == metadata


@pytest.mark.parametrize("name", ["kmeans", "dtw_kmeans", "kmedoids", "tree", "batch"])
def test_files_of_the_first_format_load(name):
    model, kept = wc.load_with_metadata(FORMAT_1 / f"{name}.npz")
    if name == "tree":
        assert_array_equal(wc.cut(model.linkage_matrix_, n_clusters=3), kept["labels"])
    else:
        assert_array_equal(model.predict(kept["X"]), kept["labels"])


class Mine(wc.ZScore):
    pass


@pytest.mark.parametrize(
    ("model", "metadata", "error", "message"),
    [
        (wc.KMeans(), None, ValueError, "KMeans is not fitted"),
        (make_pipeline(wc.ZScore().fit(X), wc.KMedoids()), None, ValueError, "KMedoids is not fit"),
        (make_pipeline(StandardScaler()), None, TypeError, "step 'standardscaler'"),
        (Mine().fit(X), None, TypeError, "got a .*Mine"),
        ("model.npz", None, TypeError, "model must be"),
        (wc.ZScore().fit(X), {"a": [{1}]}, TypeError, r"metadata\.a\[0\]: it is a builtins\.set"),
        (wc.ZScore().fit(X), ["a"], TypeError, "metadata must be a dict"),
    ],
)
def test_what_cannot_be_saved_is_refused_and_nothing_is_lost(path, model, metadata, error, message):
    path.write_bytes(b"earlier")
    with pytest.raises(error, match=message):
        wc.save(model, path, metadata=metadata)
    assert path.read_bytes() == b"earlier"


@pytest.mark.parametrize(
    "write", [lambda file: None, lambda f: pickle.dump(X, f), lambda f: np.savez(f, X)]
)
def test_a_foreign_file_is_refused(path, write):
    with path.open("wb") as file:
        write(file)
    with pytest.raises(ValueError, match="model is not a model that warpcluster saved"):
        wc.load(path)


def test_damage_is_reported_or_makes_no_difference(path):
    model = wc.ZScore().fit(X)
    wc.save(model, path)
    whole = path.read_bytes()
    for at in range(2, len(whole), 3):
        path.write_bytes(whole[:at])
        with pytest.raises(ValueError, match="truncated or damaged"):
            wc.load(path)
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 2]) + whole[at + 1 :])
        try:
            assert_same(wc.load(path), model)
        except ValueError as error:
            assert str(error).startswith(str(path))  # noqa: PT017


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda m: m.update(format=2), "format 2, but .* up to 1. Upgrade"),
        (lambda m: m.update(model=[]), "holds no model"),
        (lambda m: m["model"].update(type="StandardScaler"), "not a type that a model may hold"),
        (lambda m: m["model"]["fitted"].update(transform=1), "not the attributes of a fitted"),
        (lambda m: m["model"]["fitted"]["mean_"].update(entry="gone"), "damaged.*gone"),
    ],
)
def test_a_newer_or_altered_manifest_is_refused(path, edit, message):
    wc.save(wc.ZScore().fit(X), path)
    with np.load(path) as file:
        entries = dict(file)
    manifest = json.loads(entries["warpcluster"].item())
    edit(manifest)
    with path.open("wb") as file:
        np.savez(file, **entries | {"warpcluster": json.dumps(manifest).encode()})
    with pytest.raises(ValueError, match=message):
        wc.load(path)


def test_a_pickled_entry_is_refused(path):
    wc.save(wc.ZScore().fit(X), path)
    with zipfile.ZipFile(path, "a") as archive, archive.open("extra.npy", "w") as entry:
        np.save(entry, np.array([None]))
    with pytest.raises(ValueError, match="Object arrays cannot be loaded"):
        wc.load(path)


def test_a_file_larger_than_memory_is_refused(path, monkeypatch):
    wc.save(wc.ZScore().fit(X), path)
    monkeypatch.setattr("warpcluster.io.models.free_host_memory", lambda: 100)
    with pytest.raises(ValueError, match="only 100 are free"):
        wc.load(path)
