import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import warpcluster as wc


def test_a_disc_is_filled_evenly():
    offsets = wc.datasets.disc(20_000, center=(15, -3), radius=10, random_state=0) - (15, -3)
    distances = np.hypot(*offsets.T)
    assert 9.99 < distances.max() <= 10
    assert np.mean(distances < 5) == pytest.approx(0.25, abs=0.01)
    assert_allclose(offsets.mean(axis=0), 0, atol=0.15)


def test_clouds_have_the_centres_and_the_spread_asked_for():
    centers = [[0, 0], [50, 10]]
    X, labels = wc.datasets.normal_clouds(10_001, centers, spread=2, random_state=0)
    assert_array_equal(np.bincount(labels), [5001, 5000])
    for label, center in enumerate(centers):
        assert_allclose(X[labels == label].mean(axis=0), center, atol=0.1)
        assert_allclose(X[labels == label].std(axis=0), 2, atol=0.1)


@pytest.mark.parametrize("count", [2, 3, 50])
def test_neighbouring_clouds_are_six_apart(count):
    X, labels = wc.datasets.normal_clouds(count, count, spread=0, random_state=0)
    ring = X[np.argsort(labels)]
    assert_allclose(np.hypot(*(ring - np.roll(ring, 1, axis=0)).T), 6)


def test_tracks_are_ragged_and_one_family_crosses_the_date_line():
    tracks, families = wc.datasets.storm_tracks(random_state=0)
    assert_array_equal(np.bincount(families), [40] * len(wc.datasets.STORM_FAMILIES))
    assert len({len(track) for track in tracks}) > 20
    crosses = np.array([track[:, 1].min() < 180 < track[:, 1].max() for track in tracks])
    assert crosses[families == wc.datasets.STORM_FAMILIES.index("date line")].mean() > 0.9


@pytest.mark.parametrize(
    "make",
    [
        wc.datasets.disc,
        lambda **options: wc.datasets.normal_clouds(**options)[0],
        lambda **options: np.concatenate(wc.datasets.storm_tracks(10, **options)[0]),
    ],
)
def test_the_seed_decides_the_data(make):
    assert_array_equal(make(random_state=1), make(random_state=1))
    assert not np.array_equal(make(random_state=1), make(random_state=2))


@pytest.mark.parametrize(
    ("function", "name", "value"),
    [
        ("disc", "n_samples", 0),
        ("disc", "radius", -1),
        ("disc", "center", (1, 2, 3)),
        ("normal_clouds", "centers", 2.5),
        ("normal_clouds", "centers", [[0, np.nan]]),
        ("normal_clouds", "spread", np.inf),
        ("storm_tracks", "n_tracks", 1.5),
    ],
)
def test_a_bad_option_is_named(function, name, value):
    with pytest.raises(ValueError, match=f"^{name} must"):
        getattr(wc.datasets, function)(**{name: value})
