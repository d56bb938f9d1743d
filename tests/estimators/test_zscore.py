import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import warpcluster as wc


@parametrize_with_checks([wc.ZScore()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_a_table_is_scaled_as_by_standard_scaler(target, rng):
    X, new = rng.normal(3, 2, (50, 4)), rng.normal(size=(5, 4))
    X[:, 2] = 7
    ours, theirs = wc.ZScore(**target.options).fit(target.array(X)), StandardScaler().fit(X)
    assert_allclose(target.host(ours.mean_), theirs.mean_)
    assert_allclose(target.host(ours.scale_), theirs.scale_)
    scaled = ours.transform(target.array(new))
    assert_allclose(target.host(scaled), theirs.transform(new))
    assert_allclose(target.host(ours.inverse_transform(scaled)), new)
    assert_allclose(ours.transform(new), theirs.transform(new))


def test_series_of_any_length_are_scaled_and_restored(target, rng, dtype):
    X = [rng.normal((0, 100), (1, 10), (length, 2)) for length in (4, 9, 6)]
    scaler = wc.ZScore(**target.options).fit(target.series(X, dtype))
    new, steps = rng.normal(size=(20, 2)), np.concatenate(X)
    (restored,) = scaler.inverse_transform(target.series([new], dtype))
    assert_allclose(target.host(restored), new * steps.std(0) + steps.mean(0), atol=1e-4)
    assert_allclose(target.host(scaler.transform([restored])[0]), new, atol=1e-5)


def test_later_input_is_read_as_the_first_was():
    scaler = wc.ZScore().fit(pd.DataFrame({"a": [0, 4], "b": [2, 8]}))
    assert_array_equal(scaler.get_feature_names_out(), ["a", "b"])
    with pytest.raises(ValueError, match="feature names"):
        scaler.transform(pd.DataFrame({"b": [0], "a": [2]}))
    with pytest.raises(ValueError, match="must be a table"):
        scaler.transform(wc.as_series([[0, 1]]))
    scaler.fit(wc.as_series([[0, 4], [4, 0]]))
    assert not hasattr(scaler, "feature_names_in_")
    assert_array_equal(scaler.transform([[0, 2, 6]]), [[-1, 0, 2]])
    with pytest.raises(ValueError, match=r"X has 3 channel\(s\), but .* has 1"):
        scaler.transform(np.zeros((1, 2, 3)))


def test_per_series_takes_any_length_and_has_no_inverse(rng):
    scaler = wc.ZScore(per="series").fit(rng.normal(size=(5, 10)))
    assert_array_equal(scaler.transform([[1, 5], [9, 7]]), [[-1, 1], [1, -1]])
    with pytest.raises(ValueError, match="cannot be inverted"):
        scaler.inverse_transform([[1, -1]])


def test_rows_scaled_as_series_keep_their_column_names():
    frame = pd.DataFrame({"may": [0.0, 9], "june": [4.0, 1]})
    scaler = wc.ZScore(per="series").set_output(transform="pandas")
    pd.testing.assert_frame_equal(scaler.fit_transform(frame), wc.zscore(frame, per="series"))
    with pytest.raises(ValueError, match="no columns to name"):
        scaler.fit([[0, 1], [1, 2, 3]]).get_feature_names_out()


def test_in_a_pipeline_it_makes_units_irrelevant():
    tracks, _ = wc.datasets.storm_tracks(20, random_state=0)
    firsts = np.array([track[0] for track in tracks])
    for last, X, other in [
        (wc.KMeans(3, random_state=0), firsts, firsts * (1024, 1)),
        (wc.DTWKMeans(3, random_state=0), tracks, [track * (1024, 1) for track in tracks]),
    ]:
        model = make_pipeline(wc.ZScore(), last)
        labels = model.fit_predict(X)
        assert_array_equal(model.fit(other).predict(other), labels)
