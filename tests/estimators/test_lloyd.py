"""What `KMeans` and `DTWKMeans` promise alike."""

import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import warpcluster as wc

INITS = ["k-means++", "random", "random-partition"]


@pytest.fixture(params=["KMeans", "DTWKMeans"])
def kind(request):
    return getattr(wc, request.param)


@pytest.fixture
def X(rng):
    return rng.normal(size=(70, 4)) + 2 * rng.integers(0, 3, (70, 1))


@pytest.fixture
def fit(target, kind):
    def fit(X, k=3, sample_weight=None, **options):
        options = {"n_init": 1, "random_state": 0, **options, **target.options}
        if kind is wc.DTWKMeans:
            options.setdefault("dba_max_iter", 2)
        return kind(k, **options).fit(target.array(X), sample_weight=sample_weight)

    return fit


def centers(target, found):
    """Centres of either estimator, as one (k, d) array."""
    if isinstance(found, list):
        return np.stack([target.host(center)[:, 0] for center in found])
    return target.host(found)


def assert_same_fit(target, a, b):
    assert_array_equal(target.host(a.labels_), target.host(b.labels_))
    assert_array_equal(centers(target, a.cluster_centers_), centers(target, b.cluster_centers_))
    assert (a.inertia_, a.n_iter_) == (b.inertia_, b.n_iter_)


@pytest.mark.parametrize("init", INITS)
def test_a_fit_ends_on_an_assignment(target, fit, X, rng, init, dtype):
    X, weights = X.astype(dtype), rng.random(len(X))
    model = fit(X, init=init, sample_weight=weights, max_iter=2)
    distances = target.host(model.transform(target.array(X)))
    assert distances.dtype == centers(target, model.cluster_centers_).dtype == dtype
    assert_array_equal(target.host(model.labels_), distances.argmin(axis=1))
    assert_array_equal(target.host(model.labels_), target.host(model.predict(target.array(X))))
    assert model.inertia_ == pytest.approx(weights @ distances.min(axis=1) ** 2, rel=1e-5)
    assert model.score(target.array(X), sample_weight=weights) == -model.inertia_
    assert model.n_iter_ <= 2


@pytest.mark.parametrize("init", INITS)
def test_one_block_and_many_give_the_same_bits(target, fit, rng, init):
    X, weights = rng.normal(size=(70, 2)), rng.integers(0, 3, 70)
    options = {
        "init": init,
        "n_init": 2,
        "sample_weight": weights,
        "max_iter": 2,
        "keep_history": True,
    }
    whole, cut = fit(X, 2, **options), fit(X, 2, memory=1, **options)
    assert_same_fit(target, whole, cut)
    assert_array_equal(whole.history_.inertia, cut.history_.inertia)
    assert_array_equal(*(target.host(m.transform(target.array(X))) for m in (whole, cut)))


@pytest.mark.parametrize("init", INITS)
def test_the_history_runs_from_the_start_to_the_end(target, fit, X, init):
    model = fit(X, init=init, n_init=2, keep_history=True)
    history, labels = model.history_, target.host(model.history_.labels)
    assert len(history) == len(labels) == model.n_iter_ + 1
    assert_array_equal(labels[-1], target.host(model.labels_))
    last = history.centers[-1] if isinstance(history.centers, list) else history.centers[-1, ...]
    assert_array_equal(centers(target, last), centers(target, model.cluster_centers_))
    assert history.inertia[-1] == model.inertia_
    assert np.all(np.diff(history.inertia) <= 1e-9)
    assert not hasattr(model.set_params(keep_history=False).fit(target.array(X)), "history_")


def test_a_seed_means_the_same_on_every_backend(target, fit, kind, X):
    found = fit(X, n_init=3)
    plain = clone(found).set_params(backend=None).fit(X)
    assert_array_equal(target.host(found.labels_), plain.labels_)
    assert found.inertia_ == pytest.approx(plain.inertia_, rel=1e-12)


@pytest.mark.parametrize("power", [-14, 14])
def test_scale_changes_nothing(target, fit, X, power, dtype):
    plain, scaled = (fit((X * factor).astype(dtype), tol=1e-2) for factor in (1, 2.0**power))
    assert_array_equal(target.host(scaled.labels_), target.host(plain.labels_))
    assert scaled.n_iter_ == plain.n_iter_


def test_integer_weights_are_repeats(target, fit, X, rng):
    counts = rng.integers(0, 4, len(X))
    weighted = fit(X, init=X[:3], sample_weight=counts)
    repeated = fit(X.repeat(counts, axis=0), init=X[:3])
    assert_allclose(
        *(centers(target, m.cluster_centers_) for m in (weighted, repeated)), rtol=1e-10
    )
    assert weighted.inertia_ == pytest.approx(repeated.inertia_)
    assert weighted.n_iter_ == repeated.n_iter_


@pytest.mark.parametrize("init", [*INITS, [[0.0], [50.0], [60.0]]], ids=str)
def test_a_sample_of_no_weight_never_seeds_or_refills(target, fit, init):
    X, weights = [[0.0], [1], [2], [1000], [-2000]], [1, 1, 1, 0, 0]
    for seed in range(3):
        model = fit(X, init=init, sample_weight=weights, random_state=seed, keep_history=True)
        assert sorted(centers(target, model.cluster_centers_).ravel()) == [0, 1, 2]
        assert model.history_.inertia.max() == 0


def test_an_empty_cluster_moves_onto_the_farthest_sample(target, fit, X):
    model = fit([[0.0], [1], [10]], init=[[0], [5], [100]])
    assert centers(target, model.cluster_centers_).ravel().tolist() == [0, 1, 10]
    model = fit(X, init=[X[0], X[1], X[0] + 1e6])
    assert set(target.host(model.labels_)) == {0, 1, 2}


def test_starting_labels_may_leave_a_cluster_out(target, fit):
    model = fit([[0.0], [1], [10], [14], [15]], init=[1, 1, 2, 2, 2])
    assert target.host(model.labels_).tolist() == [1, 1, 0, 2, 2]


def test_a_tie_goes_to_the_lowest_center(target, fit):
    model = fit([[2.0], [0.0]], 2, init=[[2], [0]])
    assert target.host(model.predict(target.array([[1.0]]))).tolist() == [0]


@pytest.mark.parametrize("init", INITS)
def test_too_few_distinct_samples_give_one_warning(target, fit, init):
    with pytest.warns(UserWarning, match="Only 2 of the n_clusters=4") as caught:
        model = fit([[0.1, 0.7]] * 7 + [[0.3, 1.9]] * 7, 4, init=init, n_init=3)
    labels = target.host(model.labels_)
    assert len(caught) == 1
    assert len(set(labels[:7])) == len(set(labels[7:])) == 1
    assert labels[0] != labels[7]
    assert model.n_iter_ < 4
    assert np.isfinite(centers(target, model.cluster_centers_)).all()


def test_restarts_keep_the_best(kind, rng, monkeypatch):
    X = rng.normal(size=(200, 4))
    inertia = [kind(8, n_init=n, random_state=1).fit(X).inertia_ for n in (1, 3, 10, "auto")]
    assert inertia[0] >= inertia[1] >= inertia[2] == inertia[3]
    assert inertia[0] > inertia[2]
    monkeypatch.setattr("warpcluster.algorithms.kmeans._SAMPLES_AT_ONCE", 600)
    assert kind(8, n_init=10, random_state=1).fit(X).inertia_ == inertia[2]


def test_tol_and_max_iter_stop_the_loop(kind, rng):
    X = rng.normal(size=(600, 4))
    steps = [
        kind(8, init=X[:8], **rule).fit(X).n_iter_
        for rule in ({"max_iter": 1}, {"tol": 0.05}, {"tol": 0})
    ]
    assert 1 == steps[0] < steps[1] < steps[2] < 100


def test_threads_change_no_bit_and_inputs_stay_untouched(kind, rng):
    X, weights = rng.normal(size=(20_000, 20)), rng.random(20_000)
    copies = X.copy(), weights.copy()
    a, b = (
        kind(30, max_iter=2, n_init=1, random_state=0, n_jobs=n).fit(X, sample_weight=weights)
        for n in (1, 3)
    )
    assert_array_equal(a.cluster_centers_, b.cluster_centers_)
    assert a.inertia_ == b.inertia_
    assert_array_equal(X, copies[0])
    assert_array_equal(weights, copies[1])


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning", "ignore:.*fork:RuntimeWarning")
def test_fits_in_threads_and_in_a_forked_child(kind, rng):
    X = rng.normal(size=(20_000, 12))

    def inertia(_=None):
        return kind(8, max_iter=2, n_init=1, random_state=0, n_jobs=2).fit(X).inertia_

    expected = inertia()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(inertia, range(4))) == [expected] * 4
    context = multiprocessing.get_context("fork")
    results = context.Queue()
    child = context.Process(target=lambda: results.put(inertia()), daemon=True)
    child.start()
    assert results.get(timeout=120) == expected
    child.join()


def test_scikit_learn_tools(kind, X):
    pipeline = make_pipeline(StandardScaler(), kind(random_state=0))
    search = GridSearchCV(pipeline, {f"{kind.__name__.lower()}__n_clusters": [1, 3]}, cv=2).fit(X)
    assert list(search.best_params_.values()) == [3]
    assert_array_equal(pickle.loads(pickle.dumps(search)).predict(X), search.predict(X))
    assert_array_equal(clone(search.best_estimator_).fit_predict(X), search.predict(X))
    with pytest.raises(NotFittedError):
        kind().predict(X)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_clusters": 71}, "n_clusters=71 .*n_samples=70"),
        ({"n_clusters": 2.5}, "n_clusters must be an integer"),
        ({"init": "best"}, "init must be one of"),
        ({"init": np.ones((2, 4))}, "init has 2 centres, but n_clusters=3"),
        ({"init": np.full((3, 4), np.inf)}, "init has infinity"),
        ({"init": np.full((3, 4), 1e200)}, "overflow"),
        ({"init": [0, 1, 2]}, "must be 70 integers"),
        ({"init": np.arange(70)}, r"init\[3\] is 3"),
        ({"init": np.eye(3, 4), "n_init": 2}, "would repeat the start"),
        ({"n_init": 0}, "n_init must be"),
        ({"max_iter": 0}, "max_iter must be"),
        ({"tol": np.nan}, "tol must be"),
        ({"keep_history": "yes"}, "keep_history must be"),
        ({"random_state": -1}, "random_state must be"),
        ({"progress": "yes"}, "progress must be"),
        ({"n_jobs": 0}, "n_jobs must be"),
        ({"memory": "1GB"}, "memory must be"),
    ],
)
def test_bad_options_are_named(kind, X, options, message):
    with pytest.raises(ValueError, match=message):
        kind(**{"n_clusters": 3, **options}).fit(X)


def test_bad_data_is_named(fit, X):
    with pytest.raises(ValueError, match=r"shape \(3,\), but there are 70"):
        fit(X, sample_weight=[1, 1, 1])
    with pytest.raises(
        ValueError, match="n_clusters=3 is more than the 2 samples that have weight"
    ):
        fit(X, sample_weight=np.arange(70) < 2)
    for scaled in (X * 1e200, X * 1e-200, (X * 1e25).astype(np.float32)):
        with pytest.raises(ValueError, match="Rescale"):
            fit(scaled)


@pytest.mark.parametrize("init", INITS)
@pytest.mark.parametrize(
    ("scale", "weight"), [(1, 2.0**1010), (2.0**-100, 2.0**-1000), (1, 5e-324)]
)
def test_the_size_of_the_weights_changes_only_the_inertia(kind, X, init, scale, weight):
    model, ones = kind(3, init=init, random_state=0, keep_history=True), np.ones(len(X))
    plain, heavy = (clone(model).fit(X * scale, sample_weight=w) for w in (ones, ones * weight))
    assert_array_equal(heavy.cluster_centers_, plain.cluster_centers_)
    assert heavy.inertia_ == heavy.history_.inertia[-1] == plain.inertia_ * weight
    assert heavy.score(X * scale, sample_weight=ones * weight) == -heavy.inertia_


def test_a_weight_that_is_tiny_beside_another_still_counts(kind):
    X, weights = [[0.0], [1e-30], [3e-30]], [1e200, 1e-200, 1e-200]
    model = kind(3, init="random").fit(X, sample_weight=weights)
    assert_allclose(np.sort(np.ravel(model.cluster_centers_)), np.ravel(X))
